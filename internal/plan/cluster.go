package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// planner holds what every step of one plan is decided from.
type planner struct {
	*Plan
	world World
	named Named
	// addresses collects all that --replace could name.
	addresses []string
}

func newPlanner(stack *spec.Stack, world World, named Named) *planner {
	return &planner{Plan: &Plan{Stack: stack.Name, Clusters: []*Cluster{}, Undeclared: []spec.ID{}}, world: world, named: named}
}

func (p *planner) add(want *spec.Cluster) *Cluster {
	c := &Cluster{Step: Step{ID: want.ID, Address: want.Address, Action: Keep}, Want: want, Seen: p.world.Clusters[want.ID]}
	if want.External {
		c.Address = ""
	}
	p.Clusters = append(p.Clusters, c)
	return c
}

// Apply plans the way from world to what stack declares.
func Apply(stack *spec.Stack, world World, named Named) *Plan {
	p := newPlanner(stack, world, named)
	for _, want := range stack.Clusters {
		c := p.add(want)
		p.addresses = append(p.addresses, c.Address)
		for _, pool := range want.Pools {
			p.addresses = append(p.addresses, PoolAddress(pool))
		}
		if !p.mayTouch(c) {
			continue
		}
		if !want.External {
			p.planCluster(c)
		}
		switch {
		case c.Action.Builds():
			p.planNewPools(c)
		case c.Action != Broken && c.Action != Refused:
			p.planPools(c)
		}
		orderDefaultPool(c)
		if !want.External && c.Action != Broken && c.Action != Refused {
			p.planLabels(c)
		}
	}
	p.checkReplace()
	p.planPrune()
	return p.Plan
}

// planCluster decides the step for the cluster itself.
func (p *planner) planCluster(c *Cluster) {
	have, condition := c.Seen.Cluster, health.OfCluster(c.Seen.Cluster)
	if !condition.Exists {
		c.Action = Create
		return
	}
	if condition.Status == health.Stopping {
		c.Action, c.Reason = Create, "once GKE has finished deleting the old one"
		return
	}
	c.Changes = fields.DiffCluster(c.Want, have, owner.Read(have.ResourceLabels).Was(""))
	p.noteUnseen(c.ID, c.Want.Source, condition, fields.Unseen(c.Want, have))
	p.decide(&c.Step, c.Seen, condition, health.FailedCreate(c.Seen.Operations, "", condition), c.Want.PreventDestroy)
	switch c.Action {
	case Rebuild:
		p.checkDeletable(c, false)
	case Replace:
		p.checkDeletable(c, true)
	case Refused:
		p.refuseReplacement(c.Step, c.Want.Source, "")
	}
}

// decide picks the action for a cluster or pool that exists, from its Changes.
// failure is why its create failed, if that allows rebuilding it.
func (p *planner) decide(step *Step, seen Observed, condition health.Health, failure string, protected bool) {
	named := slices.Contains(p.named.Replace, step.Address)
	forced := slices.ContainsFunc(step.Changes, forces)
	running := health.Unfinished(seen.Operations, step.ID.Pool)
	last := health.Latest(seen.Operations, step.ID.Pool)
	settling := last != nil && health.Outcome(health.Present, last, condition, p.world.Clock.Modelled(p.world.At.Sub(gcp.Time(last.EndTime)))).State == health.Settling
	if settling && protected {
		failure = "" // It may not be rebuilt, but it can still be waited for.
	}

	switch {
	case condition.Status == health.Provisioning && (!named || !forced):
		// If it was named, this is the replacement that an earlier run began.
		// What is still coming up may lack what it will have.
		step.Action, step.Reason, step.Unsettled = Attach, "it is still being created", true
		step.Changes = slices.DeleteFunc(step.Changes, forces)
	case failure != "" && settling:
		step.Action, step.Reason, step.Changes = Rebuild, "only if it has not recovered 5 minutes after GKE reported: "+probe.Brief(failure), nil
	case failure != "":
		step.Action, step.Reason, step.Changes = Rebuild, "its create failed: "+probe.Brief(failure), nil
	case named:
		step.Action, step.Reason = Replace, "as requested"
	case forced:
		step.Action = Refused
	case condition.Status == health.Error && step.ID.Pool == "" && !settling:
		step.Action, step.Reason, step.Changes = Broken, probe.Brief(condition.Message), nil
	case settling:
		step.Action, step.Reason = Attach, "GKE called it unhealthy, and it may yet recover"
	case running != nil || condition.InFlux():
		step.Action, step.Reason = Attach, routine
	case condition.Troubled() && len(step.Changes) == 0:
		step.Action, step.Reason = Broken, probe.Brief(condition.Message)
		if step.ID.Pool == "" {
			// A degraded cluster's pools can still be worked on; verifying reports it.
			step.Action = Keep
		}
	}
	if len(step.Changes) > 0 && (step.Action == Keep || step.Action == Attach) {
		step.Action = Update
	}
}

// routine is the Reason for waiting on work that asks nothing of us, such as an auto-upgrade.
const routine = "GKE is working on it"

// noteUnseen says what could not be compared, so that "no change" does not pass for "as declared".
func (p *planner) noteUnseen(id spec.ID, source spec.Source, condition health.Health, arguments []string) {
	if len(arguments) > 0 && condition.Status == health.Running {
		p.note(source.Where(strings.Split(arguments[0], ".")...), "Part of "+id.Name()+" was not compared",
			"GKE's reply says nothing about "+strings.Join(arguments, ", ")+", so a change there is not applied.")
	}
}

func forces(change spec.Change) bool { return change.Replaces }

// planLabels notes whether our own labels need writing.
func (p *planner) planLabels(c *Cluster) {
	have := c.Seen.Cluster
	if c.Action.Builds() {
		have = nil
	}
	// What is on record for a pool that is kept, though undeclared, is not worth a write to forget.
	labels, dropped := labels(p.Stack, c.Want, have, c.Idle() && p.keepsUndeclaredPool(c))
	if dropped > 0 {
		p.note(c.Want.Range, fmt.Sprintf("Cluster %s declares more than its labels can record", c.ID.Cluster),
			fmt.Sprintf("Removing one of the last %d optional arguments or map keys of its pools will leave the setting as it is. Set it to its default instead.", dropped))
	}
	p.checkLabels(c)
	if c.Relabel = have != nil && !maps.Equal(labels, have.ResourceLabels); c.Relabel && (c.Action == Keep || c.Action == Attach) {
		c.Action, c.Reason = Update, "only slipway's labels, which record what is declared"
	}
}
