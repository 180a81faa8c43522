package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// listUndeclaredClusters adds the clusters that the files do not name, and that can be nobody else's.
func (p *planner) listUndeclaredClusters() {
	declared := make(map[spec.ID]bool, len(p.Clusters))
	for _, c := range p.Clusters {
		declared[c.ID] = true
	}
	for id, seen := range p.World.Clusters {
		if !declared[id] && recordOf(seen.Cluster).OnlyOf(p.Owner) {
			p.Undeclared = append(p.Undeclared, id)
		}
	}
	slices.SortFunc(p.Undeclared, func(a, b spec.ID) int { return cmp.Compare(a.Path(), b.Path()) })
}

// MayBeOfACopy reports whether an undeclared cluster was applied under a named
// stack, at an address where these files declare another. A rename looks like
// that, but so does a copy of the folder, whose original still declares the cluster.
func (p *Plan) MayBeOfACopy(id spec.ID) bool {
	if !p.Owner.Named || id.Pool != "" {
		return false
	}
	record := recordOf(p.World.Clusters[id].Cluster)
	return slices.ContainsFunc(p.Clusters, func(c *Cluster) bool {
		return c.Want != nil && !c.Want.DeclaredElsewhere && record.At(c.Want.Addresses()...)
	})
}

func fullName(id spec.ID) string { return id.Project + "/" + id.Location + "/" + id.Name() }

// answersTo reports whether name, without any @ID, is the end of PROJECT/LOCATION/CLUSTER[/POOL].
func answersTo(id spec.ID, name string) bool {
	name, _ = splitInstance(name)
	return strings.HasSuffix("/"+fullName(id), "/"+name)
}

// PruneName returns the shortest name for --prune that means id and nothing else undeclared.
func (p *Plan) PruneName(id spec.ID) string {
	for _, name := range []string{id.Name(), id.Location + "/" + id.Name()} {
		if !slices.ContainsFunc(p.Undeclared, func(other spec.ID) bool { return other != id && answersTo(other, name) }) {
			return name
		}
	}
	return fullName(id)
}

// keepsUndeclaredPool reports whether c has an undeclared pool that --prune does not name.
func (p *planner) keepsUndeclaredPool(c *Cluster) bool {
	// c's pools are the last to have been listed.
	for _, id := range slices.Backward(p.Undeclared) {
		if id.ClusterID() != c.ID {
			break
		}
		if !slices.ContainsFunc(p.named.Prune, func(name string) bool { return answersTo(id, name) }) {
			return true
		}
	}
	return false
}

// decidePrune moves what --prune names from the undeclared to the deleted.
func (p *planner) decidePrune() {
	p.listUndeclaredClusters()
	pruned := map[spec.ID]bool{}
	// An instance says more than a name alone, so those that have one come first.
	withInstanceFirst := func(a, b string) int { return cmp.Compare(strings.Count(b, "@"), strings.Count(a, "@")) }
	for _, value := range slices.SortedStableFunc(slices.Values(p.named.Prune), withInstanceFirst) {
		name, instance := splitInstance(value)
		found := slices.DeleteFunc(slices.Clone(p.Undeclared), func(id spec.ID) bool { return !answersTo(id, name) })
		_, err := health.ParseInstance(instance)
		switch {
		case name != value && err != nil:
			p.refuse(noPlace, fmt.Sprintf("--prune %s names no instance", value), text.Sentence(err.Error()))
		case len(found) > 1:
			p.refuse(noPlace, fmt.Sprintf("--prune %s is ambiguous", name), "Name one of: "+strings.Join(p.pruneNames(found), ", ")+".")
		case len(found) == 0:
			p.explainUnprunable(name)
		case !pruned[found[0]]:
			pruned[found[0]] = true
			p.prune(found[0], health.Instance(instance))
		}
	}
	p.Undeclared = slices.DeleteFunc(p.Undeclared, func(id spec.ID) bool { return pruned[id] })
}

func (p *planner) pruneNames(ids []spec.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = p.PruneName(id)
	}
	return names
}

// prune plans the deletion of something undeclared. named is the instance that the user gave for it, or "".
func (p *planner) prune(id spec.ID, named health.Instance) {
	var c *Cluster
	var decision *Decision
	if id.Pool == "" {
		c = &Cluster{Decision: Decision{ID: id, Action: Delete}, Seen: p.World.Clusters[id]}
		p.Clusters = append(p.Clusters, c)
		listPoolsThatGo(c)
		decision = &c.Decision
	} else {
		c = p.Clusters[slices.IndexFunc(p.Clusters, func(c *Cluster) bool { return c.ID == id.ClusterID() })]
		pool := c.addPool(nil, id.Pool, Delete)
		pool.Have, pool.removal = gcp.PoolOf(c.Seen.Cluster, id.Pool), Pruning
		// The record of a bridge goes with it.
		c.Relabel = c.Relabel || recordOf(c.Seen.Cluster).IsBridge(id.Pool)
		decision = &pool.Decision
	}
	decision.Reason, decision.prunedInstance = "no longer declared, and named by --prune", named
	t := target{cluster: c, pool: id.Pool}
	if verdict := p.ask(t, gate.Request{Ground: gate.Prune, Named: named}); verdict != gate.Allowed {
		p.refuseDeletion(decision, t, verdict)
	}
}

// explainUnprunable refuses a name of something that exists. One that is gone
// is only noted, so that the same command can be run again.
func (p *planner) explainUnprunable(name string) {
	if p.declaredInEveryCluster(name) {
		p.refuse(noPlace, fmt.Sprintf("Pool %s cannot be pruned", name), "It is still declared. Remove it from the files first.")
		return
	}
	switch id, exists := p.find(name); {
	case exists && id.Pool == "" && !p.declares(id):
		p.refuse(noPlace, name+" cannot be pruned", fmt.Sprintf(
			"--prune takes only what belongs to stack %q alone, and another folder or tool may own this cluster. "+
				"Delete it from there, or declare it here and take it over:\n  %s", p.Stack, p.command("adopt")))
	case exists:
		p.refuse(noPlace, name+" cannot be pruned",
			"It is still declared, or GKE manages it. --prune takes only what the plan lists as undeclared.")
	case p.World.Partial:
		p.refuse(noPlace, fmt.Sprintf("--prune %s cannot be found", name),
			"GKE did not list every cluster, so it may still exist. Try again later.")
	default:
		suggestion := strings.TrimSpace(text.DidYouMean(name, p.pruneNames(p.Undeclared)))
		p.note(noPlace, fmt.Sprintf("--prune %s matches nothing that is undeclared", name), suggestion)
	}
}

func (p *planner) declares(id spec.ID) bool {
	return slices.ContainsFunc(p.Clusters, func(c *Cluster) bool { return c.ID == id && c.Want != nil })
}

// declaredInEveryCluster reports whether each cluster declares a pool of that
// name. Where one does not, an earlier run may have pruned it there.
func (p *planner) declaredInEveryCluster(name string) bool {
	lacksIt := func(c *Cluster) bool {
		return !slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Want != nil && pool.ID.Pool == name })
	}
	return len(p.Clusters) > 0 && !slices.ContainsFunc(p.Clusters, lacksIt)
}

// find returns a live cluster that answers to name, or a pool of a declared
// cluster. A pool's bare name does not count, since it may well recur.
func (p *planner) find(name string) (spec.ID, bool) {
	for id, seen := range p.World.Clusters {
		if seen.Cluster == nil {
			continue
		}
		if answersTo(id, name) {
			return id, true
		}
		for _, pool := range seen.Cluster.NodePools {
			if strings.Contains(name, "/") && answersTo(id.WithPool(pool.Name), name) && p.declares(id) {
				return id.WithPool(pool.Name), true
			}
		}
	}
	return spec.ID{}, false
}
