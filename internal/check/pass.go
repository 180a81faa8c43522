package check

import (
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// pass is one evaluation of every rule against the facts at hand.
type pass struct {
	*run
	facts *facts.Set
	// world is what the plan was made from, with more pools' sizes.
	world plan.World
	// clusters are those that are declared, or that a declared pool refers to.
	clusters []*cluster
	// deleted holds the clusters that go for good.
	deleted []*cluster
	// deletions are the steps that delete what exists now, and toBeDeleted holds the
	// clusters and pools that those take away.
	deletions   []*plan.Step
	toBeDeleted map[spec.ID]bool
	// moves are the nodes that the steps add and remove.
	moves []*move

	found     []found
	unchecked map[Unchecked]bool
	// said holds the keys that firstTime has been given.
	said map[string]bool
	// addressSpaces and egresses hold what the clusters of one network share, by its key.
	addressSpaces map[string]*addressSpace
	egresses      map[string]*egress
}

func newPass(r *run, set *facts.Set) *pass {
	return &pass{
		run: r, facts: set, toBeDeleted: map[spec.ID]bool{}, unchecked: map[Unchecked]bool{}, said: map[string]bool{},
		addressSpaces: map[string]*addressSpace{}, egresses: map[string]*egress{},
	}
}

func (p *pass) evaluate() {
	p.world = p.readSizes()
	p.readPlan()
	for _, c := range p.clusters {
		if c.active() {
			p.checkCluster(c)
		}
	}
	for _, rule := range p.rules.whole {
		rule(p)
	}
}

func (p *pass) checkCluster(c *cluster) {
	for _, rule := range p.rules.cluster {
		rule(c)
	}
	for _, pool := range c.pools {
		if !pool.active() {
			continue
		}
		for _, rule := range p.rules.pool {
			rule(pool)
		}
	}
}

// firstTime reports whether a key is new to this pass. Rules use it to say
// once what holds for many clusters.
func (p *pass) firstTime(key ...string) bool {
	joined := strings.Join(key, "\x00")
	if p.said[joined] {
		return false
	}
	p.said[joined] = true
	return true
}

// deletesSomething reports whether a cluster or pool that exists will be deleted.
// What that frees is not always known, so rules about what is taken are then less sure.
func (p *pass) deletesSomething() bool { return len(p.deletions) > 0 }

// removesNodes reports whether any node that exists will go.
func (p *pass) removesNodes() bool {
	return slices.ContainsFunc(p.moves, func(m *move) bool { return m.removes })
}

// report returns what the pass found, as it is shown.
func (p *pass) report() Report {
	report := Report{Findings: []Finding{}, Unchecked: []Unchecked{}, Clusters: len(p.clusters)}
	comments, mask := readIgnoreComments(p.options.Files), maskFor(p.stack)
	report.Add(p.options, comments.mistakes...)
	report.addFiltered(p.options, comments, mask, p.found)
	for unchecked := range p.unchecked {
		report.AddUnchecked(p.options, unchecked.Cause, mask.Replace(unchecked.Reason))
	}
	for _, unread := range p.stack.Unread {
		report.AddUnchecked(p.options, cause.ConfigInvalid, "not read: "+unread)
	}
	for _, c := range p.clusters {
		if !c.active() {
			report.Unchanged++
		}
	}
	report.Sort()
	return report
}
