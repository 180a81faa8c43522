package plan

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// planner holds what every decision of one plan is made from.
type planner struct {
	*Plan
	// consents holds what the user has named, by address.
	consents map[string]consent
	// preview is true for a plan that is only looked at, and refuses nothing.
	preview bool
}

func newPlanner(stack *spec.Stack, world World, named Named) *planner {
	return &planner{Plan: &Plan{
		Stack: stack.Owner.Stack, Owner: stack.Owner, Clusters: []*Cluster{}, Undeclared: []spec.ID{}, World: world, named: named,
	}}
}

// Apply plans the way from world to what stack declares.
func Apply(stack *spec.Stack, world World, named Named) *Plan {
	p := newPlanner(stack, world, named)
	if len(named.Replace) > 0 {
		p.readConsents("--replace", named.Replace, declaredAddresses(stack))
	}
	for _, want := range stack.Clusters {
		p.decideAll(p.add(want))
	}
	p.noteNeverLowered()
	p.decidePrune()
	p.order()
	p.markRefused()
	return p.Plan
}

// declaredAddresses returns all that --replace could name.
func declaredAddresses(stack *spec.Stack) []string {
	var addresses []string
	for _, want := range stack.Clusters {
		if !want.DeclaredElsewhere {
			addresses = append(addresses, want.Address)
		}
		for _, pool := range want.Pools {
			addresses = append(addresses, PoolAddress(pool))
		}
	}
	return addresses
}

func (p *planner) add(want *spec.Cluster) *Cluster {
	c := &Cluster{Decision: Decision{ID: want.ID, Action: Keep}, Want: want, Seen: p.World.Clusters[want.ID]}
	if !want.DeclaredElsewhere {
		c.Address = want.Address
	}
	p.Clusters = append(p.Clusters, c)
	return c
}

// decideAll decides what becomes of a declared cluster, its pools and its labels.
func (p *planner) decideAll(c *Cluster) {
	if !p.preview && !p.mayTouch(c) {
		return
	}
	if !c.Want.DeclaredElsewhere {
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
	p.checkEmulation(c)
	if !c.refused && !p.preview {
		p.decideLabels(c)
	}
}

const onceDeleted = "once GKE has finished deleting the old one"

// decideCluster decides what becomes of the cluster itself.
func (p *planner) decideCluster(c *Cluster) {
	live := c.Seen.Cluster
	condition := health.OfCluster(live)
	switch {
	case !condition.Exists:
		c.Action = Create
	case condition.Status == health.Stopping:
		c.Action, c.Reason = Create, onceDeleted
	default:
		c.Changes = fields.DiffCluster(c.Want, live, owner.Read(live.ResourceLabels).ClusterDeclared)
		p.noteUnseen(c.ID, c.Want.Source, condition, fields.Unseen(c.Want, live))
		p.decideExisting(&c.Decision, target{cluster: c}, condition)
	}
}

// decideExisting picks the action for a cluster or pool that exists, from its Changes.
func (p *planner) decideExisting(d *Decision, t target, condition health.Health) {
	if p.decideRebuild(d, t, condition) || p.decideNamed(d, t) {
		return
	}
	seen := t.cluster.Seen
	settling := p.settling(seen, t.pool, condition)
	isCluster := t.pool == ""
	switch {
	case condition.Status == health.Provisioning:
		// What is still coming up may lack what it will have.
		d.Action, d.Reason, d.Unsettled = Attach, "it is still being created", true
		d.Changes = slices.DeleteFunc(d.Changes, forces)
	case slices.ContainsFunc(d.Changes, forces):
		d.Action, d.Unconsented = Replace, true
		p.refuseReplacement(d, t)
	case settling:
		d.Action, d.Reason = Attach, "GKE called it unhealthy, and it may yet recover"
	case isCluster && condition.Status == health.Error:
		d.Changes = nil
		p.markBroken(d, t, condition)
	case condition.InFlux() || p.running(seen, t.pool, condition) != nil:
		d.Action, d.Reason, d.routine = Attach, "GKE is working on it", true
	case !condition.Troubled() || len(d.Changes) > 0:
		p.noteStuck(d.ID, seen, condition)
	case isCluster:
		// A degraded cluster's pools can still be worked on. Verifying reports it.
		d.Reason = probe.Brief(condition.Message)
	default:
		p.markBroken(d, t, condition)
	}
	if len(d.Changes) > 0 && (d.Action == Keep || d.Action == Attach) {
		d.Action = Update
	}
}

// decideRebuild rebuilds a create that is proven to have failed, and reports whether it does.
func (p *planner) decideRebuild(d *Decision, t target, condition health.Health) bool {
	if condition.Status != health.Error {
		return false
	}
	verdict := p.ask(t, gate.Request{Ground: gate.FailedCreate})
	if !verdict.AllowedOrLater() {
		return false
	}
	failure := probe.Brief(gcp.Complaint(health.LatestCreate(t.cluster.Seen.Operations, t.pool)))
	d.Action, d.Reason, d.Changes = Rebuild, "its create failed: "+failure, nil
	if verdict == gate.MayRecover {
		d.Reason, d.settles = "only if it has not recovered 5 minutes after GKE reported: "+failure, true
	}
	return true
}

// decideNamed replaces what --replace names, and reports whether it does. An
// address alone covers only what is broken or what the files force, and an ID
// only its own instance, so that the same command can be run again.
func (p *planner) decideNamed(d *Decision, t target) bool {
	consent := p.consents[d.Address]
	if !consent.given() {
		return false
	}
	named := p.namedInstance(d.Address, t)
	if named == "" && !consent.toAddress {
		if !midRoll(t) {
			p.note(t.source().Range, d.Address+" is not the instance that --replace names",
				"It has been replaced already, or GKE does not say which instance it is. It is left as it is.")
		}
		return false
	}
	switch verdict := p.ask(t, gate.Request{Ground: gate.Replace, Named: named}); verdict {
	case gate.MayRecover:
		return false
	case gate.NothingToReplace:
		if !midRoll(t) {
			p.noteNothingToReplace(d, t)
		}
		return false
	case gate.Allowed:
	default:
		p.refuseDeletion(d, t, verdict)
	}
	d.Action, d.Reason = Replace, "as requested"
	return true
}

func (p *planner) markBroken(d *Decision, t target, condition health.Health) {
	d.Action, d.Reason = Broken, probe.Brief(condition.Message)
	d.Advice = p.advice(d, t, p.World.reading(t.cluster.Seen))
}

// settling reports whether GKE has just called the cluster, or the named pool,
// unhealthy, so that it may yet recover.
func (p *planner) settling(seen Observed, pool string, condition health.Health) bool {
	return condition.Status != health.Running && health.Examine(p.World.reading(seen), pool).Settling
}

// running returns the operation that is worth waiting for on the cluster or the named pool, or nil.
func (p *planner) running(seen Observed, pool string, condition health.Health) *container.Operation {
	op := health.Unfinished(seen.Operations, pool)
	if health.Stuck(op, condition, p.World.At, p.World.Clock) {
		return nil
	}
	return op
}

// noteStuck mentions an operation that is not waited for.
func (p *planner) noteStuck(id spec.ID, seen Observed, condition health.Health) {
	if op := health.Unfinished(seen.Operations, id.Pool); health.Stuck(op, condition, p.World.At, p.World.Clock) {
		p.note(noPlace, "An old operation on "+id.Name()+" has not ended",
			fmt.Sprintf("GKE has listed %s as running since %s. %s is RUNNING, so slipway does not wait for it.",
				op.OperationType, op.StartTime, id.Name()))
	}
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
