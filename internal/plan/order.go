package plan

import (
	"slices"

	"slipway/internal/gcp"
	"slipway/internal/health"
)

// This file turns decisions into the steps that slipway takes.

// order adds the steps of every cluster, and what they wait for in other clusters.
func (p *planner) order() {
	for _, c := range p.Clusters {
		switch {
		case c.Action == Refused:
		case c.Action == Delete:
			p.orderDelete(c)
		case p.Destroy:
			p.orderPoolDeletes(c)
		default:
			p.orderApply(c)
		}
	}
	if p.Destroy {
		p.linkDependents()
		return
	}
	p.linkDependencies()
	p.shrinkBeforeGrowing()
}

func (p *planner) orderDelete(c *Cluster) {
	purpose := Destroying
	if c.Want == nil {
		purpose = Pruning
	}
	c.ready = p.addRemoval(&sequence{cluster: c}, "", DeleteCluster, purpose)
}

// orderPoolDeletes adds the steps that destroy the pools of a cluster that stays.
func (p *planner) orderPoolDeletes(c *Cluster) {
	for _, pool := range c.Pools {
		p.orderRemoval(&sequence{cluster: c, pool: pool}, pool.ID.Pool, pool.removal)
	}
	if c.Relabel {
		deletes := slices.Clone(c.Steps)
		(&sequence{cluster: c}).add(WriteLabels, AsDeclared).After = deletes
	}
}

// orderApply adds the steps that take a cluster and its pools to what is
// declared. What is deleted for good goes last, once all that takes its place is ready.
func (p *planner) orderApply(c *Cluster) {
	steps := &sequence{cluster: c}
	if c.Action == Broken {
		c.ready = steps.add(ReportBroken, AsDeclared)
		return
	}
	p.orderCluster(steps)
	c.ready = steps.end()
	clusterSteps := len(c.Steps)

	early := defaultPoolThatGoesFirst(c)
	if early != nil {
		steps.last = p.orderLeavingPool(steps.branch(early), nil)
	}
	var declared []*Step
	for _, pool := range c.Pools {
		if pool.Stays() {
			declared = append(declared, p.orderPool(steps.branch(pool))...)
		}
	}
	p.orderRemovals(steps, declared, early)

	// The record comes last, so that it forgets an argument only once that is reverted.
	poolSteps := slices.Clone(c.Steps[clusterSteps:])
	if c.Relabel || c.Action.Builds() || slices.ContainsFunc(c.Pools, hasBridge) {
		steps.add(WriteLabels, AsDeclared).After = poolSteps
	}
	steps.add(Verify, AsDeclared).After = poolSteps
}

// orderCluster adds the steps that leave the cluster itself at rest and as declared.
func (p *planner) orderCluster(steps *sequence) {
	c := steps.cluster
	condition := health.OfCluster(c.Seen.Cluster)
	if c.Action.Builds() {
		purpose := p.orderWayClear(steps, &c.Decision, condition)
		steps.add(CreateCluster, purpose).Changes = c.Changes
		steps.add(Reconcile, AsDeclared)
		return
	}
	p.orderAwait(steps, &c.Decision, condition)
	if p.needsSafeguards(c) {
		steps.add(WriteLabels, Preparing)
	}
	if changes := slices.DeleteFunc(slices.Clone(c.Changes), forces); len(changes) > 0 {
		orderPreparations(steps)
		steps.add(UpdateCluster, AsDeclared).Changes = changes
	}
	if c.Unsettled {
		steps.add(Reconcile, AsDeclared)
	}
}

// orderPool adds the steps that leave a declared pool at rest and as declared.
// It returns the steps after which that is so.
func (p *planner) orderPool(steps *sequence) []*Step {
	c, pool := steps.cluster, steps.pool
	switch {
	case pool.Action == Broken:
		steps.add(ReportBroken, AsDeclared)
	case pool.Action.Builds():
		p.orderBuild(steps)
	default:
		p.orderAwait(steps, &pool.Decision, health.OfPool(pool.Have))
		if pool.abandonsRoll {
			orderUncordon(steps)
		}
		if len(pool.Changes) > 0 {
			steps.add(UpdatePool, AsDeclared).Changes = pool.Changes
		}
		// A change to the cluster, such as of its zones, can move its pools too.
		if pool.Unsettled || c.Unsettled || len(c.Changes) > 0 {
			steps.add(Reconcile, AsDeclared)
		}
	}
	pool.ready = steps.end()
	if hasBridge(pool) {
		p.orderBridgeRemoval(steps, !pool.Action.Builds())
	}
	return steps.last
}

// orderBuild adds the steps that create a pool, in place of any that has its name.
func (p *planner) orderBuild(steps *sequence) {
	pool := steps.pool
	if pool.Action == Replace && hasBridge(pool) && !p.named.NoRoll {
		p.orderBridge(steps, p.request(steps.cluster, pool))
	}
	purpose := p.orderWayClear(steps, &pool.Decision, health.OfPool(pool.Have))
	for _, old := range pool.deletesFirst {
		p.orderRemoval(steps, old, Replacing)
	}
	if len(pool.outlasting()) > 0 {
		purpose = ReplacingCreateFirst
	}
	create := steps.add(CreatePool, purpose)
	create.Changes, create.Inline, create.Request = pool.Changes, pool.Inline, p.request(steps.cluster, pool)
	if slices.Contains(pool.outlasting(), pool.replaces) {
		create.InPlaceOf = &Step{
			Kind: DeletePool, Purpose: Replacing, ID: pool.ID.WithPool(pool.replaces), Cluster: steps.cluster, Pool: pool,
			Deletion: p.deletion(steps, pool.replaces, Replacing),
		}
	}
	steps.add(Reconcile, AsDeclared)
}

// orderWayClear adds the steps that free the name of what is to be built. It
// returns the purpose of the create that follows.
func (p *planner) orderWayClear(steps *sequence, d *Decision, condition health.Health) Purpose {
	deletion := DeleteCluster
	if steps.pool != nil {
		deletion = DeletePool
	}
	switch {
	case !condition.Exists && d.Action == Replace:
		return Replacing
	case !condition.Exists:
		return AsDeclared
	case d.Action == Create:
		steps.add(deletion, Vacating)
		return AsDeclared
	case d.Action == Rebuild:
		// A create that GKE called unhealthy gets the rest of its time to recover.
		if d.settles {
			steps.add(Await, Rebuilding)
		}
		p.addRemoval(steps, d.ID.Pool, deletion, Rebuilding)
		return Rebuilding
	case steps.pool != nil:
		p.orderRemoval(steps, d.ID.Pool, Replacing)
	default:
		p.addRemoval(steps, "", DeleteCluster, Replacing)
	}
	return Replacing
}

// orderAwait adds a wait for the work that is under way on a resource, if there is any.
func (p *planner) orderAwait(steps *sequence, d *Decision, condition health.Health) {
	running := p.running(steps.cluster.Seen, d.ID.Pool, condition)
	if d.Action == Attach || d.Unsettled || condition.InFlux() || running != nil {
		steps.add(Await, AsDeclared).Operation = running
	}
}

// orderRemovals adds the steps that delete pools for good. declared holds the
// steps after which the declared pools are ready, and early has its steps already.
func (p *planner) orderRemovals(steps *sequence, declared []*Step, early *Pool) {
	// proof returns the one step that shows all declared pools to be ready.
	var verified []*Step
	proof := func() []*Step {
		if verified == nil {
			verify := steps.branch(nil).add(Verify, Preparing)
			verify.Needs = append(verify.Needs, declared...)
			verified = []*Step{verify}
		}
		return verified
	}
	for _, pool := range steps.cluster.Pools {
		switch {
		case pool == early || pool.GoesWithCluster:
		case pool.Temporary:
			// It has run nothing, so it goes whether or not the others came up.
			p.orderLeavingPool(steps.branch(pool), declared)
		case pool.Action == Delete:
			p.orderLeavingPool(&sequence{cluster: steps.cluster, pool: pool, last: proof()}, nil)
		default:
			for _, old := range pool.outlasting() {
				p.orderRemoval(&sequence{cluster: steps.cluster, pool: pool, last: proof()}, old, ReplacingCreateFirst)
			}
		}
	}
}

// outlasting returns the pools that a successor supersedes and that are still there when it is created.
func (p *Pool) outlasting() []string {
	return slices.DeleteFunc(slices.Clone(p.Supersedes), func(old string) bool { return slices.Contains(p.deletesFirst, old) })
}

// orderLeavingPool adds the steps of a pool that is temporary or is to be deleted.
// A temporary one is deleted once the steps in after have ended.
func (p *planner) orderLeavingPool(steps *sequence, after []*Step) []*Step {
	pool := steps.pool
	if !pool.Temporary {
		p.orderRemoval(steps, pool.ID.Pool, pool.removal)
		return steps.last
	}
	create := steps.add(CreatePool, TemporaryDefault)
	create.Inline, create.Request = true, p.request(steps.cluster, pool)
	p.addRemoval(steps, pool.ID.Pool, DeletePool, TemporaryDefault).After = after
	return steps.last
}

// orderRemoval adds the steps that move the pods off the named pool and delete it.
func (p *planner) orderRemoval(steps *sequence, name string, purpose Purpose) {
	c := steps.cluster
	if purpose != TemporaryDefault && p.drains(c, gcp.PoolOf(c.Seen.Cluster, name)) {
		p.addRemoval(steps, name, drainKind(c), purpose)
	}
	p.addRemoval(steps, name, DeletePool, purpose)
}

// addRemoval adds a step that drains or deletes the named pool, or with "" the
// cluster. It is the only way to make such a step that the engine will run.
func (p *planner) addRemoval(steps *sequence, name string, kind Kind, purpose Purpose) *Step {
	step := steps.addOn(name, kind, purpose)
	step.Deletion = p.deletion(steps, name, purpose)
	if purpose == Replacing || purpose == ReplacingCreateFirst {
		step.Changes = step.Decision().Changes
	}
	return step
}
