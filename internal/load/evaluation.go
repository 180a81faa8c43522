package load

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/diag"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/random"
)

// evaluation gathers a stack from instances, in dependency order.
type evaluation struct {
	*loader
	stack   *spec.Stack
	fleet   *fleet
	pools   []*spec.Pool
	randoms []Random
	secrets []string
	// prefetched counts the clusters whose projects have been listed.
	prefetched int
	// instances holds every instance by address.
	instances map[string]*model.Instance
	// deleted holds the clusters and pools that a plan deletes.
	deleted map[spec.ID]bool
	usage   usage
	// clustersIn counts the clusters in each location so far.
	clustersIn map[site]int
	diags      hcl.Diagnostics
}

func (l *loader) newEvaluation() *evaluation {
	return &evaluation{
		loader: l, stack: &spec.Stack{Owner: l.owner, Terraform: l.terraform, Dependencies: map[string][]string{}},
		fleet: newFleet(), instances: map[string]*model.Instance{}, clustersIn: map[site]int{},
	}
}

// evaluate evaluates the folder.
func (l *loader) evaluate() *evaluation {
	e := l.newEvaluation()
	result, diags := l.root.Eval(l.ctx, e.resolve)
	e.diags = append(diags, e.diags...)
	e.finish()
	e.secrets, e.stack.Projects = result.Secrets, l.providers.projects(result.Providers)
	l.hasLateConditions = len(result.Undecided) > 0
	if l.strict() {
		for _, condition := range result.Undecided {
			if condition.Kind != "postcondition" {
				e.diags = append(e.diags, diag.Warning(condition.Range, "A "+condition.Kind+" cannot be decided yet",
					"It depends on something that has not been built. slipway decides it after the apply."))
			}
		}
	}
	return e
}

// refuse reports what stops an apply, and is merely unknown to a check.
func (e *evaluation) refuse(diags ...*hcl.Diagnostic) {
	if e.strict() {
		e.diags = append(e.diags, diags...)
	}
}

// resolve takes in an instance, and returns what expressions see of it.
func (e *evaluation) resolve(instance *model.Instance) *eval.Attributes {
	e.instances[instance.Address] = instance
	switch {
	case instance.Data:
		e.stack.Dependencies[instance.Address] = instance.DependsOn
		return e.data(instance)
	case spec.IsGKE(instance.Type) && !e.countAgainstLimits(instance):
		return nil
	case instance.Type == spec.ClusterType:
		return e.addCluster(instance)
	case instance.Type == spec.PoolType:
		return e.addPool(instance)
	}
	e.stack.Others = append(e.stack.Others, instance)
	if random.Derivable(instance.Type) || random.Secret(instance.Type) {
		return e.random(instance)
	}
	return nil
}

func (e *evaluation) addCluster(instance *model.Instance) *eval.Attributes {
	e.dropUnservedVersions(instance.Body)
	c, diags := fields.Cluster(instance, e.options.Mode)
	e.addProblems(instance, diags)
	p := e.providers.of(instance.Provider)
	project, location := ownPlace(c.Source, "project"), ownPlace(c.Source, "location")
	unplaced := requirePlace(c.Source, project, location, p)
	e.refuse(unplaced...)
	c.ID.Project, c.ID.Location, c.Access = project.or(p.project).value, location.or(p.location()).value, p.access
	if twin := e.fleet.add(c, p); twin != nil {
		e.duplicate(c.Source, twin.Source, "cluster "+c.ID.Cluster+" in "+c.ID.Location)
	}
	e.stack.Clusters = append(e.stack.Clusters, c)
	e.readAhead(c)

	look := sync.OnceValues(func() (*container.Cluster, error) {
		e.prefetch(e.stack.Clusters[e.prefetched:])
		e.prefetched = len(e.stack.Clusters)
		return e.liveCluster(c.Access, c.ID)
	})
	return &eval.Attributes{Names: fields.ClusterAttributeNames(), Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
		value, why := e.attribute(instance, look, func(have *container.Cluster) (cty.Value, bool) {
			return fields.ClusterAttribute(c, have, name)
		})
		if why != "" && e.strict() {
			// Naming the cause keeps each use of the value from being an error of its own.
			return value, why, unplaced
		}
		return value, why, nil
	}}
}

func (e *evaluation) addPool(instance *model.Instance) *eval.Attributes {
	e.dropUnservedVersions(instance.Body)
	pool, diags := fields.Pool(instance, e.options.Mode)
	e.addProblems(instance, diags)
	p := e.providers.of(instance.Provider)
	e.pools = append(e.pools, pool)

	return &eval.Attributes{Names: fields.PoolAttributeNames(), Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
		t := targetOf(pool, p)
		id, access := t.id(), p.access
		if found := e.fleet.find(t); len(found) == 1 {
			id, access = found[0].ID, found[0].Access
		}
		look := func() (*container.Cluster, error) {
			if pool.Generated {
				return nil, unknownError("its name is generated, so only outputs can use what GKE computes for it")
			}
			return e.liveCluster(access, id)
		}
		value, why := e.attribute(instance, look, func(have *container.Cluster) (cty.Value, bool) {
			return fields.PoolAttribute(id, pool, gcp.PoolOf(have, pool.API.Name), name)
		})
		return value, why, nil
	}}
}

// attribute returns an attribute of a cluster or pool: from the files if they
// settle it, and otherwise from the cluster, if that exists already.
func (e *evaluation) attribute(
	instance *model.Instance, look func() (*container.Cluster, error), of func(*container.Cluster) (cty.Value, bool),
) (value cty.Value, why string) {
	value, ok := of(nil)
	if !ok || isWhollyKnown(value) {
		return value, ""
	}
	have, err := look()
	if err != nil {
		return value, instance.Address + " was not read: " + reason(err)
	}
	value, _ = of(have)
	return value, instance.Address + " does not exist yet"
}

func isWhollyKnown(value cty.Value) bool {
	bare, _ := value.UnmarkDeep()
	return bare.IsWhollyKnown()
}

// finish does what needs all the instances.
func (e *evaluation) finish() {
	e.link()
	for _, c := range e.stack.Clusters {
		if c.Planned != nil && c.Planned.Action != model.Create {
			dropMirroredPools(c, e.deleted)
		}
		e.checkPoolCount(c)
		e.checkPoolNames(c)
		fields.Complete(c)
	}
	if e.usage.exceeded != nil {
		// Part of a stack would be taken for the whole of it.
		e.stack.Clusters, e.stack.Others, e.stack.Deleted = nil, nil, nil
		e.diags = hcl.Diagnostics{e.usage.exceeded}
		return
	}
	e.keepRandoms()
}

// dropMirroredPools removes the inline pools that only echo separate ones: in
// a plan, an existing cluster's node_pool lists every pool that it has.
func dropMirroredPools(c *spec.Cluster, deleted map[spec.ID]bool) {
	separate := map[string]bool{}
	for _, pool := range c.Pools {
		if pool.Kind == spec.Separate {
			separate[pool.API.Name] = true
			if pool.Planned != nil {
				separate[written(pool.Planned.Before.Get("name")).value] = true
			}
		}
	}
	c.Pools = slices.DeleteFunc(c.Pools, func(pool *spec.Pool) bool {
		name := pool.API.Name
		return pool.Kind != spec.Separate && name != "" && (separate[name] || deleted[c.ID.WithPool(name)])
	})
}
