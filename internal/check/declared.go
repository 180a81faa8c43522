package check

import (
	"cmp"
	"maps"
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
	// byName holds the instances of a type by the value of an argument, "" for
	// one that is unknown. It is filled as it is asked.
	byName map[[2]string]map[string][]*model.Instance
	// deleted holds what a plan deletes, by type.
	deleted map[string][]*model.Instance
	// granted maps each role that the run grants to its members. "" stands for a
	// role or member that may be any. It is filled on first use.
	granted map[string]map[string]bool
	// unread says that something which may declare anything was not read, or is "".
	unread string
}

func declare(stack *spec.Stack) *declarations {
	d := &declarations{
		byAddress: map[string]*model.Instance{}, byType: map[string][]*model.Instance{},
		byName: map[[2]string]map[string][]*model.Instance{}, deleted: map[string][]*model.Instance{},
	}
	for _, instance := range stack.Others {
		d.byAddress[instance.Address] = instance
		d.byType[instance.Type] = append(d.byType[instance.Type], instance)
	}
	for _, instance := range stack.Deleted {
		d.deleted[instance.Type] = append(d.deleted[instance.Type], instance)
	}
	if len(stack.Unread) > 0 {
		d.unread = "what was not read may provide it (" + stack.Unread[0] + ")"
	}
	return d
}

// pending returns the instances of some types that may change the cloud. What
// a plan leaves alone is already there to be read.
func (d *declarations) pending(types ...string) (instances []*model.Instance) {
	for _, name := range types {
		for _, instance := range d.byType[name] {
			if instance.Planned == nil || instance.Planned.Action != model.NoOp {
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

// all returns the instances of a type whose argument has the value, or with "" an unknown one.
func (d *declarations) all(resourceType, argument, value string) []*model.Instance {
	index := d.byName[[2]string{resourceType, argument}]
	if index == nil {
		index = map[string][]*model.Instance{}
		for _, instance := range d.byType[resourceType] {
			name := textOf(instance.Body.Get(argument))
			index[name] = append(index[name], instance)
		}
		d.byName[[2]string{resourceType, argument}] = index
	}
	return index[value]
}

// named returns an instance of a type whose argument has the value, or nil.
func (d *declarations) named(resourceType, argument, value string) *model.Instance {
	if instances := d.all(resourceType, argument, value); len(instances) > 0 && value != "" {
		return instances[0]
	}
	return nil
}

// referred returns the instance of a type that v is made of, or nil if there
// is none or a choice of several.
func (d *declarations) referred(v *model.Value, resourceType string) (found *model.Instance) {
	if v == nil {
		return nil
	}
	for _, ref := range v.Refs {
		if instance := d.byAddress[ref.Address]; instance != nil && instance.Type == resourceType {
			if found != nil && found != instance {
				return nil
			}
			found = instance
		}
	}
	return found
}

// mayCreate says why the run may create a resource of a type under any name, or returns "".
func (d *declarations) mayCreate(resourceType, argument string) string {
	if nameless := d.all(resourceType, argument, ""); len(nameless) > 0 {
		return nameless[0].Address + " may provide it, but its " + argument + " is not known"
	}
	return d.unread
}

// mayBe reports whether an argument is unset, unknown or value.
func mayBe(v *model.Value, value string) bool {
	written, known := v.Text()
	return !known || written == "" || value == "" || written == value
}

// mayHold reports whether a string or list of strings is unknown in part or has a matching element.
func mayHold(v *model.Value, matches func(string) bool) bool {
	return slices.ContainsFunc(v.List(), func(element *model.Value) bool {
		written, known := element.Text()
		return !known || matches(written)
	})
}

// enables reports whether the run enables an API in a project.
func (d *declarations) enables(project, service string) bool {
	return slices.ContainsFunc(d.pending("google_project_service", "google_project_services"), func(instance *model.Instance) bool {
		named := cmp.Or(instance.Body.Get("service"), instance.Body.Get("services"))
		return mayBeProject(instance.Body.Get("project"), project) && mayHold(named, func(name string) bool { return name == service })
	})
}

// mayBeProject is mayBe for an argument that takes a project's ID, name or number.
func mayBeProject(v *model.Value, project string) bool {
	written := strings.TrimPrefix(textOf(v), "projects/")
	return written == project || strings.Trim(written, "0123456789") == ""
}

// grantTypes are the resources that grant roles where checks look for them.
func grantTypes() (types []string) {
	for _, on := range []string{"project", "folder", "organization", "compute_subnetwork", "service_account", "kms_crypto_key", "kms_key_ring"} {
		types = append(types, "google_"+on+"_iam_member", "google_"+on+"_iam_binding", "google_"+on+"_iam_policy")
	}
	return types
}

func membersOf(grant *model.Instance) *model.Value {
	return cmp.Or(grant.Body.Get("member"), grant.Body.Get("members"))
}

func isCustomRole(role string) bool { return !strings.HasPrefix(role, "roles/") }

// grants reports whether the run may give a member one of the roles. A member
// of "" is anybody, and no roles are any role.
func (d *declarations) grants(member string, roles ...string) bool {
	if d.granted == nil {
		d.indexGrants()
	}
	anyOf := func(holders map[string]bool) bool {
		return holders[""] || holders[strings.ToLower(member)] || member == "" && len(holders) > 0
	}
	if len(roles) == 0 {
		return slices.ContainsFunc(slices.Collect(maps.Values(d.granted)), anyOf)
	}
	return anyOf(d.granted[""]) || slices.ContainsFunc(roles, func(role string) bool { return anyOf(d.granted[role]) })
}

func (d *declarations) indexGrants() {
	d.granted = map[string]map[string]bool{}
	for _, grant := range d.pending(grantTypes()...) {
		role := textOf(grant.Body.Get("role"))
		if isCustomRole(role) {
			role = ""
		}
		if d.granted[role] == nil {
			d.granted[role] = map[string]bool{}
		}
		if strings.HasSuffix(grant.Type, "_policy") {
			d.granted[role][""] = true
		}
		for _, member := range membersOf(grant).List() {
			d.granted[role][strings.ToLower(textOf(member))] = true
		}
	}
}

// revoker returns the instance whose deletion takes a role from a member, or nil.
func (d *declarations) revoker(project, member, role string) *model.Instance {
	for _, resourceType := range grantTypes() {
		for _, grant := range d.deleted[resourceType] {
			if textOf(grant.Body.Get("role")) == role && textOf(grant.Body.Get("project")) == project &&
				mayHold(membersOf(grant), func(name string) bool { return name == member }) {
				return grant
			}
		}
	}
	return nil
}

// mayChangePolicy says why the run may change a constraint, or returns "".
func (d *declarations) mayChangePolicy(constraint string) string {
	types := []string{"google_org_policy_policy", "google_project_organization_policy", "google_folder_organization_policy", "google_organization_policy"}
	policies := d.pending(types...)
	for _, resourceType := range types {
		policies = append(policies, d.deleted[resourceType]...)
	}
	for _, policy := range policies {
		if mayHold(cmp.Or(policy.Body.Get("constraint"), policy.Body.Get("name")), func(name string) bool { return strings.HasSuffix(name, constraint) }) {
			return policy.Address + " may change the policy"
		}
	}
	return d.unread
}

// waitsFor reports whether Terraform builds an instance only after one that matches.
func (d *declarations) waitsFor(instance *model.Instance, matches func(address string) bool) bool {
	seen := map[string]bool{}
	for queue := slices.Clone(instance.DependsOn); len(queue) > 0; queue = queue[1:] {
		if matches(queue[0]) {
			return true
		}
		if next := d.byAddress[queue[0]]; next != nil && !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, next.DependsOn...)
		}
	}
	return false
}
