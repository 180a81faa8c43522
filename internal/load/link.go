package load

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// link puts each separate pool under its cluster, adding those declared elsewhere to
// the stack as needed.
func (e *evaluation) link() {
	external := map[spec.ID]*spec.Cluster{}
	for _, pool := range e.pools {
		t := targetOf(pool, e.providers.of(pool.Provider))
		found := e.fleet.find(t)
		var c *spec.Cluster
		switch id := t.id(); {
		case len(found) == 1:
			c = found[0]
			e.checkPlace(pool, t, c)
		case len(found) > 1:
			e.refuse(diag.Error(pool.Where("cluster"), "Ambiguous cluster",
				fmt.Sprintf("%s could belong to %s or to %s. Set cluster to the id of the one it belongs to.",
					pool.Address, found[0].Address, found[1].Address)))
			c = e.addExternal(pool, t, spec.ID{Cluster: id.Cluster})
		case id.Complete() && external[id] != nil:
			c = external[id]
		default:
			c = e.addExternal(pool, t, id)
			external[id] = c
			// A cluster argument that has an error might have given the project and location.
			if cluster := pool.Args.Get("cluster"); cluster == nil || !cluster.Failed {
				e.refuse(requirePlace(pool.Source, t.project, t.location, t.provider)...)
			}
		}
		c.Pools = append(c.Pools, pool)
	}
}

func (e *evaluation) addExternal(pool *spec.Pool, t target, id spec.ID) *spec.Cluster {
	c := &spec.Cluster{Source: pool.Source, ID: id, Access: t.provider.access, DeclaredElsewhere: true}
	e.stack.Clusters = append(e.stack.Clusters, c)
	return c
}

// checkPlace reports a pool that does not say the same as its cluster about
// where that is.
func (e *evaluation) checkPlace(pool *spec.Pool, t target, c *spec.Cluster) {
	if t.provider.access != c.Access && e.strict() {
		e.diags = append(e.diags, diag.Warning(pool.Range, "A pool is reached as its cluster is",
			fmt.Sprintf("This pool's provider has other credentials or endpoints than that of %s. slipway uses the cluster's for both.", c.Address)))
	}
	named := t.id()
	if !e.stack.Terraform {
		meant := t.meantPlace(e.fleet.providers[c])
		named.Project = cmp.Or(ownPlace(pool.Source, "project").value, meant.Project)
		named.Location = cmp.Or(ownPlace(pool.Source, "location").value, meant.Location)
	}
	check := func(argument, ofPool, ofCluster, hint string) {
		if mayEqual(ofPool, ofCluster) {
			return
		}
		pool.Elsewhere = c.ID
		pool.Elsewhere.Project, pool.Elsewhere.Location = cmp.Or(named.Project, c.ID.Project), cmp.Or(named.Location, c.ID.Location)
		source, fix := "", "Remove the argument, or make the two the same."
		if pool.Args.Get(argument) == nil {
			source, fix = " from its provider", "Give it the cluster's provider, or set cluster to the id of the one it belongs to."
		}
		e.refuse(diag.Error(pool.Where(argument), "A pool must be in its cluster's "+argument,
			fmt.Sprintf("%s has %s %q%s, but its cluster %s has %q. %s%s", pool.Address, argument, ofPool, source, c.Address, ofCluster, fix, hint)))
	}
	check("project", named.Project, c.ID.Project, "")
	check("location", named.Location, c.ID.Location, " To choose a pool's zones, use node_locations.")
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
			detail := fmt.Sprintf("%s has no %s. %s", model.BlockAddress(source.Address), name, hint)
			diags = append(diags, diag.Error(source.Range, "No "+name, detail))
		}
	}
	require("project", project, p.project, "Set project here or in the provider block, or set GOOGLE_PROJECT.")
	require("location", location, p.location(),
		"Set location here, or region or zone in the provider block, or set GOOGLE_REGION or GOOGLE_ZONE.")
	return diags
}

// checkPoolNames reports pools of one cluster that have one name.
func (e *evaluation) checkPoolNames(c *spec.Cluster) {
	names := map[string]*spec.Pool{}
	for _, pool := range c.Pools {
		if pool.API == nil || pool.API.Name == "" {
			continue
		}
		if first := names[pool.API.Name]; first != nil {
			e.duplicate(pool.Source, first.Source, "pool "+c.ID.WithPool(pool.API.Name).Name())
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
