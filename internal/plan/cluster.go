package plan

import (
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// planner holds what every decision of one plan is made from.
type planner struct {
	*Plan
	named Named
	// preview is true for a plan that is only looked at, and refuses nothing.
	preview bool
	// addresses collects all that --replace could name.
	addresses []string
}

func newPlanner(stack *spec.Stack, world World, named Named) *planner {
	return &planner{Plan: &Plan{Stack: stack.Owner.Stack, Owner: stack.Owner, Clusters: []*Cluster{}, Undeclared: []spec.ID{}, World: world}, named: named}
}

// Apply plans the way from world to what stack declares.
func Apply(stack *spec.Stack, world World, named Named) *Plan {
	p := newPlanner(stack, world, named)
	for _, want := range stack.Clusters {
		p.decideAll(p.add(want))
	}
	p.checkReplace()
	p.planPrune()
	p.order()
	p.markRefused()
	return p.Plan
}

func (p *planner) add(want *spec.Cluster) *Cluster {
	c := &Cluster{Decision: Decision{ID: want.ID, Action: Keep}, Want: want, Seen: p.World.Clusters[want.ID]}
	if !want.External {
		c.Address = want.Address
	}
	p.Clusters = append(p.Clusters, c)
	return c
}

// decideAll decides what becomes of a declared cluster, its pools and its labels.
func (p *planner) decideAll(c *Cluster) {
	p.addresses = append(p.addresses, c.Address)
	for _, pool := range c.Want.Pools {
		p.addresses = append(p.addresses, PoolAddress(pool))
	}
	if !p.preview && !p.mayTouch(c) {
		return
	}
	if !c.Want.External {
		p.decideCluster(c)
	}
	switch {
	case c.Action == Broken:
		return
	case c.Action.Builds():
		p.decideNewPools(c)
	default:
		p.decidePools(c)
	}
	if !c.Want.External && !c.refused {
		p.decideLabels(c)
	}
}

// decideCluster decides what becomes of the cluster itself.
func (p *planner) decideCluster(c *Cluster) {
	have := c.Seen.Cluster
	condition := health.OfCluster(have)
	if !condition.Exists {
		c.Action = Create
		return
	}
	if condition.Status == health.Stopping {
		c.Action, c.Reason = Create, onceDeleted
		return
	}
	c.Changes = fields.DiffCluster(c.Want, have, owner.Read(have.ResourceLabels).Was(""))
	p.noteUnseen(c.ID, c.Want.Source, condition, fields.Unseen(c.Want, have))
	p.decide(&c.Decision, c.Seen, condition, health.FailedCreate(c.Seen.Operations, "", condition), c.Want.PreventDestroy)
	switch {
	case c.Unconsented:
		p.refuseReplacement(&c.Decision, c.Want.Source, "")
	case c.Action.Builds():
		p.checkDeletable(c, c.Action == Replace)
	}
}

const onceDeleted = "once GKE has finished deleting the old one"

// decide picks the action for a cluster or pool that exists, from its Changes.
// failure is why its create failed, if that allows rebuilding it.
func (p *planner) decide(d *Decision, seen Observed, condition health.Health, failure string, protected bool) {
	named := slices.Contains(p.named.Replace, d.Address)
	forced := slices.ContainsFunc(d.Changes, forces)
	settling := p.settling(seen, d.ID.Pool, condition)
	if settling && protected {
		failure = "" // It may not be rebuilt, but it can still be waited for.
	}

	switch {
	case condition.Status == health.Provisioning && (!named || !forced):
		// If it was named, this is the replacement that an earlier run began.
		// What is still coming up may lack what it will have.
		d.Action, d.Reason, d.Unsettled = Attach, "it is still being created", true
		d.Changes = slices.DeleteFunc(d.Changes, forces)
	case failure != "" && settling:
		d.Action, d.Reason, d.Changes = Rebuild, "only if it has not recovered 5 minutes after GKE reported: "+probe.Brief(failure), nil
	case failure != "":
		d.Action, d.Reason, d.Changes = Rebuild, "its create failed: "+probe.Brief(failure), nil
	case named:
		d.Action, d.Reason = Replace, "as requested"
	case forced:
		d.Action, d.Unconsented = Replace, true
	case condition.Status == health.Error && d.ID.Pool == "" && !settling:
		d.Action, d.Reason, d.Changes = Broken, probe.Brief(condition.Message), nil
	case settling:
		d.Action, d.Reason = Attach, "GKE called it unhealthy, and it may yet recover"
	case p.running(seen, d.ID.Pool, condition) != nil || condition.InFlux():
		d.Action, d.Reason, d.routine = Attach, "GKE is working on it", true
	case condition.Troubled() && len(d.Changes) == 0:
		d.Action, d.Reason = Broken, probe.Brief(condition.Message)
		if d.ID.Pool == "" {
			// A degraded cluster's pools can still be worked on; verifying reports it.
			d.Action = Keep
		}
	}
	if len(d.Changes) > 0 && (d.Action == Keep || d.Action == Attach) {
		d.Action = Update
	}
}

// settling reports whether GKE has just called the cluster, or the named pool,
// unhealthy, so that it may yet recover.
func (p *planner) settling(seen Observed, pool string, condition health.Health) bool {
	last := health.Latest(seen.Operations, pool)
	if last == nil {
		return false
	}
	sinceEnd := p.World.Clock.Modelled(p.World.At.Sub(gcp.Time(last.EndTime)))
	return health.Outcome(health.Present, last, condition, sinceEnd).State == health.Settling
}

// running returns the operation that is worth waiting for on the cluster or the named pool, or nil.
func (p *planner) running(seen Observed, pool string, condition health.Health) *container.Operation {
	op := health.Unfinished(seen.Operations, pool)
	if health.Stuck(op, condition, p.World.At, p.World.Clock) {
		return nil
	}
	return op
}

// noteUnseen says what could not be compared, so that "no change" does not pass for "as declared".
func (p *planner) noteUnseen(id spec.ID, source spec.Source, condition health.Health, arguments []string) {
	if len(arguments) > 0 && condition.Status == health.Running {
		p.note(source.Where(strings.Split(arguments[0], ".")...), "Part of "+id.Name()+" was not compared",
			"GKE's reply says nothing about "+strings.Join(arguments, ", ")+", so a change there is not applied.")
	}
}

func forces(change spec.Change) bool { return change.Replaces }

func troubled(pool *container.NodePool) bool { return health.OfPool(pool).Troubled() }

// markRefused shows as Refused what an error forbids. Its steps stay.
func (p *planner) markRefused() {
	for _, c := range p.Clusters {
		if c.refused {
			c.Action, c.Pools = Refused, nil
		}
		for _, pool := range c.Pools {
			if !pool.refused {
				continue
			}
			if pool.Have == nil && len(pool.Supersedes) > 0 {
				pool.ID.Pool = pool.Supersedes[len(pool.Supersedes)-1]
				pool.Have = gcp.PoolOf(c.Seen.Cluster, pool.ID.Pool)
			}
			pool.Action, pool.Supersedes, pool.Bridge = Refused, nil, ""
		}
	}
}
