package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// listUndeclaredClusters adds the stack's clusters that the files do not name.
func (p *planner) listUndeclaredClusters() {
	declared := map[spec.ID]bool{}
	for _, c := range p.Clusters {
		declared[c.ID] = true
	}
	for id, seen := range p.World.Clusters {
		if !declared[id] && seen.Cluster != nil && owner.Read(seen.Cluster.ResourceLabels).OnlyOf(p.Owner) {
			p.Undeclared = append(p.Undeclared, id)
		}
	}
	slices.SortFunc(p.Undeclared, func(a, b spec.ID) int { return cmp.Compare(a.Path(), b.Path()) })
}

func fullName(id spec.ID) string { return id.Project + "/" + id.Location + "/" + id.Name() }

// answersTo reports whether name is the end of PROJECT/LOCATION/CLUSTER[/POOL].
func answersTo(id spec.ID, name string) bool { return strings.HasSuffix("/"+fullName(id), "/"+name) }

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
		if id.WithPool("") != c.ID {
			break
		}
		if !slices.ContainsFunc(p.named.Prune, func(name string) bool { return answersTo(id, name) }) {
			return true
		}
	}
	return false
}

// planPrune moves what --prune names from the undeclared to the deleted.
func (p *planner) planPrune() {
	p.listUndeclaredClusters()
	pruned := map[spec.ID]bool{}
	for _, name := range p.named.Prune {
		var found []spec.ID
		var names []string
		for _, id := range p.Undeclared {
			if answersTo(id, name) {
				found, names = append(found, id), append(names, p.PruneName(id))
			}
		}
		switch {
		case len(found) > 1:
			p.refuse(hcl.Range{}, fmt.Sprintf("--prune %s is ambiguous", name), "Name one of: "+strings.Join(names, ", ")+".")
		case len(found) == 0:
			p.explainUnprunable(name)
		case !pruned[found[0]]:
			pruned[found[0]] = true
			p.prune(found[0])
		}
	}
	p.Undeclared = slices.DeleteFunc(p.Undeclared, func(id spec.ID) bool { return pruned[id] })
}

func (p *planner) prune(id spec.ID) {
	const reason = "no longer declared, and named by --prune"
	seen := p.World.Clusters[id.WithPool("")]
	if id.Pool != "" {
		c := p.Clusters[slices.IndexFunc(p.Clusters, func(c *Cluster) bool { return c.ID == id.WithPool("") })]
		pool := c.addPool(nil, id.Pool, Delete)
		pool.Have, pool.Reason, pool.removal = gcp.PoolOf(seen.Cluster, id.Pool), reason, Pruning
		return
	}
	c := &Cluster{Decision: Decision{ID: id, Action: Delete, Reason: reason}, Seen: seen}
	p.Clusters = append(p.Clusters, c)
	if err := c.Owned(p.Owner, seen.Cluster); err != nil {
		c.Action = Refused
		p.refuse(hcl.Range{}, fmt.Sprintf("Cluster %s cannot be pruned", id.Cluster), text.Sentence(err.Error()))
		return
	}
	listPoolsThatGo(c)
}

// explainUnprunable refuses a name of something that exists. One that is gone
// is only noted, so that the same command can be run again.
func (p *planner) explainUnprunable(name string) {
	var known []string
	// Where one cluster lacks a pool of that name, an earlier run may have pruned it there.
	lacksIt := func(c *Cluster) bool {
		return !slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Want != nil && pool.ID.Pool == name })
	}
	if len(p.Clusters) > 0 && !slices.ContainsFunc(p.Clusters, lacksIt) {
		p.refuse(hcl.Range{}, fmt.Sprintf("Pool %s cannot be pruned", name), "It is still declared. Remove it from the files first.")
		return
	}
	for id, seen := range p.World.Clusters {
		if seen.Cluster == nil {
			continue
		}
		ids := []spec.ID{id}
		for _, pool := range seen.Cluster.NodePools {
			ids = append(ids, id.WithPool(pool.Name))
		}
		// A bare pool name may well recur in clusters that have nothing to do with us.
		if answersTo(id, name) || owner.Read(seen.Cluster.ResourceLabels).OnlyOf(p.Owner) && strings.Contains(name, "/") &&
			slices.ContainsFunc(ids, func(id spec.ID) bool { return answersTo(id, name) }) {
			p.refuse(hcl.Range{}, fmt.Sprintf("%s cannot be pruned", name),
				fmt.Sprintf("--prune takes only what belongs to stack %q and is no longer declared.", p.Stack))
			return
		}
	}
	if p.World.Partial {
		p.refuse(hcl.Range{}, fmt.Sprintf("--prune %s cannot be found", name), "GKE did not list every cluster, so it may still exist. Try again later.")
		return
	}
	for _, id := range p.Undeclared {
		known = append(known, p.PruneName(id))
	}
	p.note(hcl.Range{}, fmt.Sprintf("--prune %s matches nothing that is undeclared", name), strings.TrimSpace(text.DidYouMean(name, known)))
}
