package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// fleet indexes the declared clusters, to find each pool's.
type fleet struct {
	byAddress map[string]*spec.Cluster
	// byBlock is for the references in a plan, which may lack their keys.
	byBlock map[string][]*spec.Cluster
	byID    map[spec.ID]*spec.Cluster
	byName  map[string][]*spec.Cluster
}

func newFleet() *fleet {
	return &fleet{
		byAddress: map[string]*spec.Cluster{}, byBlock: map[string][]*spec.Cluster{},
		byID: map[spec.ID]*spec.Cluster{}, byName: map[string][]*spec.Cluster{},
	}
}

// add indexes a cluster. It returns the one that already has its identity, if any.
func (f *fleet) add(c *spec.Cluster) (twin *spec.Cluster) {
	f.byAddress[c.Address] = c
	f.byBlock[model.BlockAddress(c.Address)] = append(f.byBlock[model.BlockAddress(c.Address)], c)
	if c.ID.Cluster == "" {
		return nil
	}
	f.byName[c.ID.Cluster] = append(f.byName[c.ID.Cluster], c)
	if !c.ID.Complete() {
		return nil
	}
	if twin = f.byID[c.ID]; twin == nil {
		f.byID[c.ID] = c
	}
	return twin
}

// target is what a pool says about its cluster.
type target struct {
	project, location, name setting
	// fullID is true if the cluster argument holds all three, in which case the
	// provider ignores the pool's own.
	fullID bool
	refs   []model.Ref
}

func targetOf(pool *spec.Pool) target {
	cluster := pool.Args.Get("cluster")
	t := target{project: placed(pool.Source, "project"), location: placed(pool.Source, "location"), name: written(cluster)}
	if cluster != nil {
		t.refs = cluster.Refs
	}
	if id, ok := spec.ParseID(t.name.value); ok {
		t.fullID = true
		t.project, t.location, t.name = setting{value: id.Project}, setting{value: id.Location}, setting{value: id.Cluster}
	} else if t.name.why != "" && slices.ContainsFunc(t.refs, func(ref model.Ref) bool { return ref.Attribute == "id" || ref.Attribute == "self_link" }) {
		t.fullID, t.project, t.location = true, t.name, t.name
	}
	return t
}

// placed returns the project or location that a declaration has of its own.
func placed(source spec.Source, name string) setting { return written(source.Args.Get(name)).short() }

// id returns the cluster that the provider would look for.
func (t target) id(p *provider) spec.ID {
	return spec.ID{Project: t.project.or(p.project).value, Location: t.location.or(p.location()).value, Cluster: t.name.value}
}

// agree reports whether two parts of an ID may be the same.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

// find returns the declared clusters that a pool may belong to: none if its
// cluster is external, several if it does not say which.
func (f *fleet) find(t target, p *provider) []*spec.Cluster {
	var referred []*spec.Cluster
	for _, ref := range t.refs {
		c := f.byAddress[ref.Address]
		if c == nil && t.name.value == "" {
			if instances := f.byBlock[model.BlockAddress(ref.Address)]; len(instances) == 1 {
				c = instances[0]
			}
		}
		if c != nil && slices.Contains([]string{"", "name", "id", "self_link"}, ref.Attribute) &&
			agree(t.name.value, c.ID.Cluster) && (len(referred) == 0 || referred[len(referred)-1] != c) {
			referred = append(referred, c)
		}
	}
	exact := f.byID[t.id(p)]
	switch {
	case exact != nil && (t.fullID || len(referred) == 0 || slices.Contains(referred, exact)):
		return []*spec.Cluster{exact}
	case len(referred) == 1 && (!t.fullID || !t.id(p).Complete() || !referred[0].ID.Complete()):
		return referred
	case len(referred) > 1:
		return t.narrow(referred)
	}
	return t.narrow(f.byName[t.name.value])
}

// narrow keeps the clusters that fit what the pool writes. Failing any, it
// keeps those in the same region: a zone for a region, or the reverse, is a
// slip, and no sign of another cluster by the same name.
func (t target) narrow(clusters []*spec.Cluster) []*spec.Cluster {
	var fitting, near []*spec.Cluster
	for _, c := range clusters {
		switch here, there := t.location.value, c.ID.Location; {
		case !agree(t.project.value, c.ID.Project):
		case agree(here, there):
			fitting = append(fitting, c)
		case !t.fullID && (spec.Region(here) == there || here == spec.Region(there)):
			near = append(near, c)
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return near
}

// link puts each separate pool under its cluster, adding external clusters to
// the stack as needed.
func (e *evaluation) link() {
	external := map[spec.ID]*spec.Cluster{}
	for _, pool := range e.pools {
		var c *spec.Cluster
		t, p := targetOf(pool), e.providers.of(pool.Provider)
		switch found := e.fleet.find(t, p); {
		case len(found) == 1:
			c = found[0]
			e.checkPlace(pool, t, c)
		case len(found) > 1:
			e.refuse(diag.Error(pool.Where("cluster"), "Ambiguous cluster",
				fmt.Sprintf("%s could belong to %s or to %s. Set cluster to the id of the one it belongs to.",
					pool.Address, found[0].Address, found[1].Address)))
			c = &spec.Cluster{Source: pool.Source, ID: spec.ID{Cluster: t.name.value}, Access: p.access, External: true}
			e.stack.Clusters = append(e.stack.Clusters, c)
		default:
			id := t.id(p)
			if c = external[id]; c == nil || !id.Complete() {
				c = &spec.Cluster{Source: pool.Source, ID: id, Access: p.access, External: true}
				external[id], e.stack.Clusters = c, append(e.stack.Clusters, c)
				// A cluster argument that has an error might have given both.
				if cluster := pool.Args.Get("cluster"); cluster == nil || !cluster.Failed {
					e.refuse(requirePlace(pool.Source, t.project, t.location, p)...)
				}
			}
		}
		c.Pools = append(c.Pools, pool)
	}
}

// checkPlace reports a pool that does not say the same as its cluster about
// where that is.
func (e *evaluation) checkPlace(pool *spec.Pool, t target, c *spec.Cluster) {
	p := e.providers.of(pool.Provider)
	named := spec.ID{Project: placed(pool.Source, "project").value, Location: placed(pool.Source, "location").value}
	if e.stack.Terraform {
		named = t.id(p)
	}
	if p.access != c.Access && e.strict() {
		e.diags = append(e.diags, diag.Warning(pool.Range, "A pool is reached as its cluster is",
			fmt.Sprintf("This pool's provider has other credentials or endpoints than that of %s. slipway uses the cluster's for both.", c.Address)))
	}
	for _, part := range [][3]string{{"project", named.Project, c.ID.Project}, {"location", named.Location, c.ID.Location}} {
		if name, ours, theirs := part[0], part[1], part[2]; !agree(ours, theirs) {
			pool.Elsewhere = spec.ID{Project: cmp.Or(named.Project, c.ID.Project), Location: cmp.Or(named.Location, c.ID.Location), Cluster: c.ID.Cluster}
			e.refuse(diag.Error(pool.Where(name), "A pool must be in its cluster's "+name,
				fmt.Sprintf("%s has %s %q, but its cluster %s has %q. Remove the argument, or make the two the same.%s",
					pool.Address, name, ours, c.Address, theirs, map[string]string{"location": " To choose a pool's zones, use node_locations."}[name])))
		}
	}
}

// requirePlace reports a project or location that neither a declaration nor
// its provider gives.
func requirePlace(source spec.Source, project, location setting, p *provider) (diags hcl.Diagnostics) {
	require := func(name string, own, fallback setting, hint string) {
		switch {
		case own.given() || fallback.value != "":
		case len(fallback.failed) > 0:
			diags = append(diags, fallback.failed...)
		case fallback.why != "":
			diags = append(diags, fallback.unknown(source.Range, "Unknown "+name, name))
		default:
			diags = append(diags, diag.Error(source.Range, "No "+name, fmt.Sprintf("%s has no %s. %s", model.BlockAddress(source.Address), name, hint)))
		}
	}
	require("project", project, p.project, "Set project here or in the provider block, or set GOOGLE_PROJECT.")
	require("location", location, p.location(), "Set location here, or region or zone in the provider block, or set GOOGLE_REGION or GOOGLE_ZONE.")
	return diags
}

// checkPoolNames reports pools of one cluster that have one name.
func (e *evaluation) checkPoolNames(c *spec.Cluster) {
	names := map[string]*spec.Pool{}
	for _, pool := range c.Pools {
		if pool.API == nil || pool.API.Name == "" {
			continue
		}
		if twin := names[pool.API.Name]; twin != nil {
			e.duplicate(pool.Source, twin.Source, "pool "+c.ID.WithPool(pool.API.Name).Name())
		}
		names[pool.API.Name] = pool
	}
}

// DuplicateName is the summary of the error for two declarations of one thing.
const DuplicateName = "Duplicate name"

// duplicate reports two declarations of one thing. Terraform would fail on the
// second, so it is an error for a check too, unless one of them may not exist.
func (e *evaluation) duplicate(second, first spec.Source, what string) {
	if second.Uncertain != "" || first.Uncertain != "" {
		return
	}
	place := ""
	if where := first.Where("name"); where.Filename != "" {
		place = " (" + diag.Place(where) + ")"
	}
	e.diags = append(e.diags, diag.Error(second.Where("name"), DuplicateName,
		fmt.Sprintf("%s declares the %s, and so does %s%s. Give each a name of its own.", second.Address, what, first.Address, place)))
}
