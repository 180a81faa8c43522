package plan

import (
	"fmt"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// Destroy plans the deletion of what stack declares, and of the clusters that named prunes.
func Destroy(stack *spec.Stack, world World, named Named) *Plan {
	p := newPlanner(stack, world, named)
	p.Destroy = true
	p.readConsents("--instance", named.Instances, declaredAddresses(stack))
	for _, want := range stack.Clusters {
		p.decideDestroy(p.add(want))
	}
	p.decidePrune()
	p.refuseMisplaced()
	p.refuseMisplacedPools()
	p.order()
	p.markRefused()
	return p.Plan
}

const abandoned = `Its deletion_policy is "ABANDON".`

func (p *planner) decideDestroy(c *Cluster) {
	switch {
	case c.Seen.Cluster == nil || !p.mayTouch(c):
	case c.Want.DeclaredElsewhere:
		p.destroyPools(c)
	case c.Want.Abandon:
		p.note(c.Want.Where("deletion_policy"), "Cluster "+c.ID.Cluster+" is left as it is", abandoned)
	default:
		c.Action = Delete
		listPoolsThatGo(c)
		if c.Seen.Cluster.Status != health.Stopping {
			p.checkDestroy(&c.Decision, target{cluster: c})
		}
	}
}

// destroyPools plans the deletion of pools whose cluster is declared elsewhere.
func (p *planner) destroyPools(c *Cluster) {
	matched := Match(c.Want, c.Seen.Cluster)
	for _, want := range c.Want.Pools {
		for _, live := range matched[want] {
			if want.Abandon {
				p.note(want.Where("deletion_policy"), "Pool "+live.Name+" is left as it is", abandoned)
				continue
			}
			pool := c.addPool(want, live.Name, Delete)
			pool.Have, pool.removal = live, Destroying
			p.checkDestroy(&pool.Decision, target{cluster: c, pool: live.Name, want: want})
		}
		if bridge, recorded := recordOf(c.Seen.Cluster).BridgeFor(want.API.Name); recorded && !want.Abandon {
			pool := c.addPool(nil, bridge.Name, Delete)
			pool.Reason, pool.removal, c.Relabel = "the bridge of pool "+bridge.Pool, Destroying, true
		}
	}
}

func (p *planner) checkDestroy(d *Decision, t target) {
	named := p.namedInstance(d.Address, t)
	if verdict := p.ask(t, gate.Request{Ground: gate.Destroy, Named: named}); verdict != gate.Allowed {
		p.refuseDeletion(d, t, verdict)
	}
}

// refuseMisplaced refuses to call a destroy done while our cluster lives on under
// the name or location that the files had before.
func (p *planner) refuseMisplaced() {
	planned := map[spec.ID]bool{}
	absent := map[string]*Cluster{}
	for _, c := range p.Clusters {
		planned[c.ID] = true
		if c.Seen.Cluster != nil || c.Want.DeclaredElsewhere {
			continue
		}
		for _, address := range c.Want.Addresses() {
			absent[owner.AddressValue(address)] = c
		}
	}
	located := map[*Cluster]bool{}
	for id, seen := range p.World.Clusters {
		record := recordOf(seen.Cluster)
		c := absent[record.Address]
		if c == nil || planned[id] || seen.Cluster.Status == health.Stopping {
			continue
		}
		way := "Put its name and location back in the files"
		switch {
		case record.OnlyOf(p.Owner) && p.Owner.Named:
			way = "If this folder is a copy, that cluster is the original's: give this one a stack of its own. " +
				"Otherwise check the variables, or put the name and location back in the files, then run:\n  " + p.Again()
		case record.OnlyOf(p.Owner):
			way += ", or delete it by name:\n  " + p.Again("--prune", p.PruneName(id))
		case record.RelationTo(p.Owner) == owner.Ours && id.Cluster == c.ID.Cluster:
			way += ", then run:\n  " + p.Again()
		default:
			continue
		}
		p.refuse(c.Want.Range, fmt.Sprintf("%s was applied as cluster %s in %s, project %s", c.Address, id.Cluster, id.Location, id.Project),
			fmt.Sprintf("That cluster still exists. The files now name %s in %s, which does not. %s", c.ID.Cluster, c.ID.Location, way))
		located[c] = true
	}
	for _, c := range p.Clusters {
		if absent[owner.AddressValue(c.Address)] == c && !located[c] && !wasDeleted(c.Seen) {
			p.explainNotFound(c)
		}
	}
}

// refuseMisplacedPools is refuseMisplaced for the pools of a cluster that is declared elsewhere.
func (p *planner) refuseMisplacedPools() {
	for _, c := range p.Clusters {
		if c.Want == nil || !c.Want.DeclaredElsewhere || c.Seen.Cluster != nil || wasDeleted(c.Seen) {
			continue
		}
		for id, seen := range p.World.Clusters {
			namesake := id.Cluster == c.ID.Cluster && !p.declares(id) && recordOf(seen.Cluster).RelationTo(p.Owner) == owner.Ours
			if namesake && len(Match(c.Want, seen.Cluster)) > 0 {
				p.refuse(c.Want.Where("cluster"), "The declared pools are in cluster "+fullName(id),
					fmt.Sprintf("The files name %s in %s, which does not exist. If they were edited, put the location back, then run:\n  %s",
						c.ID.Cluster, c.ID.Location, p.Again()))
			}
		}
	}
}

// wasDeleted reports whether GKE's record shows that a cluster of that name and location existed, and was deleted.
func wasDeleted(seen Observed) bool {
	return slices.ContainsFunc(seen.Operations, func(op *container.Operation) bool { return op.OperationType == gcp.DeleteCluster })
}

// explainNotFound says where a cluster that is to be destroyed could still be. A
// project that the files do not name is not searched: one folder may serve several.
func (p *planner) explainNotFound(c *Cluster) {
	absence := fmt.Sprintf("There is no cluster %s in %s, project %s", c.ID.Cluster, c.ID.Location, c.ID.Project)
	if !p.World.Partial {
		p.note(c.Want.Range, absence, "If it was applied in another project, it still exists. Put that project back, and destroy again.")
		return
	}
	p.refuse(c.Want.Range, c.Address+" may still exist",
		absence+". But GKE did not list every cluster, and it may have been applied under another name or location. "+
			"If you know that it is gone, remove it from the files. Otherwise, once all clusters can be listed, run:\n  "+p.Again())
}

// listPoolsThatGo adds the pools that are lost with a cluster and are not built again.
func listPoolsThatGo(c *Cluster) {
	live := c.Seen.Cluster
	if live == nil || spec.Autopilot(live) {
		return
	}
	declared := declarations(c.Want, live)
	for _, existing := range live.NodePools {
		want := declared[existing.Name]
		builtAgain := want != nil && slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Want == want && pool.Action == Create })
		if !builtAgain {
			goWithCluster(c.addPool(want, existing.Name, Delete))
		}
	}
}

func goWithCluster(pool *Pool) {
	pool.Action, pool.Reason, pool.GoesWithCluster = Delete, "with its cluster", true
}
