package check

import (
	"cmp"
	"slices"
	"strings"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// declarations indexes the other resources of a folder or plan, which are
// taken as they will be and not as the cloud has them now.
type declarations struct {
	byAddress map[string]*model.Instance
	byType    map[string][]*model.Instance
	// changing is byType without what a plan leaves alone, which is already there to be read.
	changing map[string][]*model.Instance
	// deleted holds what a plan deletes, by type.
	deleted map[string][]*model.Instance
	// byValue holds the instances of a type by the value of an argument, with ""
	// for one that is unknown. It is filled as it is asked.
	byValue map[typeArgument]map[string][]*model.Instance
	// grants is filled when it is first needed.
	grants       grantIndex
	dependencies *dependencies
	// whyIncomplete says that something which may declare anything was not read, or is "".
	whyIncomplete string
}

type typeArgument struct{ resourceType, argument string }

func indexDeclarations(stack *spec.Stack) *declarations {
	d := &declarations{
		byAddress: map[string]*model.Instance{}, byType: map[string][]*model.Instance{},
		changing: map[string][]*model.Instance{}, deleted: map[string][]*model.Instance{},
		byValue: map[typeArgument]map[string][]*model.Instance{}, dependencies: &dependencies{stack: stack},
	}
	for _, instance := range stack.Others {
		d.byAddress[instance.Address] = instance
		d.byType[instance.Type] = append(d.byType[instance.Type], instance)
		if !plannedTo(instance, model.NoOp) {
			d.changing[instance.Type] = append(d.changing[instance.Type], instance)
		}
	}
	for _, instance := range stack.Deleted {
		d.deleted[instance.Type] = append(d.deleted[instance.Type], instance)
	}
	if len(stack.Unread) > 0 {
		d.whyIncomplete = "what was not read may provide it (" + stack.Unread[0] + ")"
	}
	return d
}

// pending returns the instances of some types that the run may create or change.
func (d *declarations) pending(types ...string) []*model.Instance { return ofTypes(d.changing, types) }

// deletedByPlan returns the instances of some types that a plan deletes.
func (d *declarations) deletedByPlan(types ...string) []*model.Instance {
	return ofTypes(d.deleted, types)
}

func ofTypes(byType map[string][]*model.Instance, types []string) (instances []*model.Instance) {
	for _, name := range types {
		instances = append(instances, byType[name]...)
	}
	return instances
}

// withValue returns the instances of a type whose argument has the value, or with "" an unknown one.
func (d *declarations) withValue(resourceType, argument, value string) []*model.Instance {
	key := typeArgument{resourceType, argument}
	if d.byValue[key] == nil {
		index := map[string][]*model.Instance{}
		for _, instance := range d.byType[resourceType] {
			written := instance.Body.Get(argument).TextOrEmpty()
			index[written] = append(index[written], instance)
		}
		d.byValue[key] = index
	}
	return d.byValue[key][value]
}

// has reports whether an instance of a type has the value for an argument.
func (d *declarations) has(resourceType, argument, value string) bool {
	return value != "" && len(d.withValue(resourceType, argument, value)) > 0
}

// referred returns the instance of a type that an argument is made of, or nil
// if there is none or a choice of several.
func (d *declarations) referred(argument *model.Value, resourceType string) (only *model.Instance) {
	if argument == nil {
		return nil
	}
	for _, ref := range argument.Refs {
		instance := d.byAddress[ref.Address]
		if instance == nil || instance.Type != resourceType {
			continue
		}
		if only != nil && only != instance {
			return nil
		}
		only = instance
	}
	return only
}

// mayCreate says why the run may create a resource of a type under any name, or returns "".
func (d *declarations) mayCreate(resourceType, nameArgument string) string {
	if nameless := d.withValue(resourceType, nameArgument, ""); len(nameless) > 0 {
		return nameless[0].Address + " may provide it, but its " + nameArgument + " is not known"
	}
	return d.whyIncomplete
}

// enablers returns the resources that may enable an API in a project.
func (d *declarations) enablers(project, api string) []*model.Instance {
	return slices.DeleteFunc(d.pending("google_project_service", "google_project_services"), func(instance *model.Instance) bool {
		services := cmp.Or(instance.Body.Get("service"), instance.Body.Get("services"))
		return !mayBeProject(instance.Body.Get("project"), project) || !mayHold(services, api)
	})
}

// mayChangePolicy says why the run may change a constraint, or returns "".
func (d *declarations) mayChangePolicy(constraint string) string {
	types := []string{
		"google_org_policy_policy", "google_project_organization_policy", "google_folder_organization_policy", "google_organization_policy",
	}
	for _, policy := range append(d.pending(types...), d.deletedByPlan(types...)...) {
		name, known := cmp.Or(policy.Body.Get("constraint"), policy.Body.Get("name")).Text()
		if !known || strings.HasSuffix(name, constraint) {
			return policy.Address + " may change the policy"
		}
	}
	if tags := d.pending("google_tags_tag_binding"); len(tags) > 0 {
		return tags[0].Address + " may bind a tag that the policy exempts"
	}
	return d.whyIncomplete
}

// mayBe reports whether an argument is unset, unknown or value. Any argument may be a value that is unknown.
func mayBe(argument *model.Value, value string) bool {
	written := argument.TextOrEmpty()
	return written == "" || value == "" || written == value
}

// mayHold reports whether a string or a list of strings has the value, or is unknown in part.
func mayHold(argument *model.Value, value string) bool {
	return slices.ContainsFunc(argument.List(), func(element *model.Value) bool {
		written, known := element.Text()
		return !known || written == value
	})
}

// mayBeProject is mayBe for an argument that takes a project's ID, name or number.
func mayBeProject(argument *model.Value, project string) bool {
	return !differentProjects(strings.TrimPrefix(argument.TextOrEmpty(), "projects/"), project)
}

// differentProjects reports whether two projects are known not to be the same.
func differentProjects(a, b string) bool { return a != b && isProjectID(a) && isProjectID(b) }

// isProjectID reports whether a project is known by its ID. A number may be any project's.
func isProjectID(project string) bool { return strings.Trim(project, "0123456789") != "" }

// projectOf returns the project of a resource that is declared beside the cluster, or "" if it is unknown.
func (c *cluster) projectOf(instance *model.Instance) string {
	if project := instance.Body.Get("project"); project != nil {
		return project.TextOrEmpty()
	}
	if project := providerProject(instance); project != nil {
		return project.TextOrEmpty()
	}
	// The resource is in the environment's project. So is the cluster, unless it says otherwise.
	if c.arg("project") == nil && providerProject(c.Instance) == nil {
		return c.id.Project
	}
	return ""
}

func providerProject(instance *model.Instance) *model.Value {
	if instance.Provider == nil {
		return nil
	}
	return instance.Provider.Body.Get("project")
}

// declaredIn returns the resources of a type that have a name and may be in a
// project. If some are known to be there, it leaves out those whose project is unknown.
func (c *cluster) declaredIn(project, resourceType, nameArgument, name string) []*model.Instance {
	if name == "" {
		return nil
	}
	var there, mayBeThere []*model.Instance
	for _, instance := range c.pass.declared.withValue(resourceType, nameArgument, name) {
		switch own := c.projectOf(instance); {
		case own == project:
			there = append(there, instance)
		case !differentProjects(own, project):
			mayBeThere = append(mayBeThere, instance)
		}
	}
	if len(there) > 0 {
		return there
	}
	return mayBeThere
}
