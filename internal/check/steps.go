package check

import (
	"cmp"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file turns a plan into what the rules look at: each cluster and pool
// learns from its steps whether it is created, and which arguments change.

func (p *pass) readPlan() {
	clusters, pools := map[*plan.Cluster]*cluster{}, map[*plan.Pool]*pool{}
	for _, planned := range p.plan.Clusters {
		c := p.addCluster(planned)
		clusters[planned] = c
		for _, decision := range planned.Pools {
			if planned.Want != nil && decision.Want != nil && decision.Action != plan.Delete {
				pools[decision] = c.addPlannedPool(decision)
			}
		}
	}
	steps := p.plan.Steps()
	for _, step := range steps {
		p.readStep(step, clusters[step.Cluster], pools[step.Pool])
	}
	for _, c := range p.clusters {
		c.addImpliedPools()
		c.noteDoubts()
	}
	timeline := newTimeline(p)
	for _, step := range steps {
		timeline.add(step, clusters[step.Cluster], pools[step.Pool])
	}
	timeline.finish()
}

// addCluster returns the cluster that a decision is about. One that is not
// declared is there only because it, or a pool of it, is deleted.
func (p *pass) addCluster(planned *plan.Cluster) *cluster {
	if planned.Want != nil {
		c := p.newCluster(planned.Want)
		c.mayExist = onlyIfReplaced(planned.Decision)
		p.clusters = append(p.clusters, c)
		return c
	}
	source := spec.Source{Instance: &model.Instance{Address: cmp.Or(planned.Address, planned.ID.Name())}}
	if planned.Before != nil {
		source = sourceOf(planned.Before.Instance)
	}
	c := p.newCluster(&spec.Cluster{Source: source, ID: planned.ID, Access: planned.Seen.Access})
	if planned.Action == plan.Delete {
		p.deleted = append(p.deleted, c)
	}
	return c
}

// onlyIfReplaced returns the doubt about a replacement that nobody has agreed to, or "".
func onlyIfReplaced(decision plan.Decision) string {
	forcing := slices.IndexFunc(decision.Changes, func(change spec.Change) bool { return change.Replaces })
	if !decision.Unconsented || forcing < 0 {
		return ""
	}
	return "That matters only if it is replaced, as the change to " + decision.Changes[forcing].Argument + " would require."
}

func (c *cluster) addPlannedPool(decision *plan.Pool) *pool {
	p := c.addPool(decision.Want)
	p.live, p.temporary, p.mayExist = decision.Have, decision.Temporary, onlyIfReplaced(decision.Decision)
	return p
}

// readStep notes what one step does. target is nil unless the step serves a declared pool.
func (p *pass) readStep(step *plan.Step, c *cluster, target *pool) {
	switch step.Kind {
	case plan.CreateCluster:
		c.creating = true
	case plan.UpdateCluster:
		c.changes = append(c.changes, step.Changes...)
	case plan.CreatePool:
		if target != nil {
			target.creating = true
		}
	case plan.UpdatePool:
		if target != nil {
			target.changes = append(target.changes, step.Changes...)
		}
	case plan.ReportBroken:
		// An apply explains that itself, and must not be kept from its other work.
		if !p.options.Applying {
			c.markBroken(target)
		}
	case plan.DeleteCluster, plan.DeletePool:
		p.noteDeletion(step)
	}
}

// markBroken marks one pool, or with nil the cluster and all its pools.
func (c *cluster) markBroken(only *pool) {
	if only != nil {
		only.broken = true
		return
	}
	c.broken = true
	if len(c.pools) == 0 {
		for _, want := range c.want.Pools {
			c.addPool(want)
		}
	}
	for _, p := range c.pools {
		p.broken = true
	}
}

func (p *pass) noteDeletion(step *plan.Step) {
	pools := deletedPools(step)
	wholeCluster := step.Kind == plan.DeleteCluster && step.LiveCluster != nil
	if len(pools) == 0 && !wholeCluster {
		return // It deletes what the same run creates, or what could not be read.
	}
	p.deletions = append(p.deletions, step)
	p.toBeDeleted[step.ID] = true
	for _, pool := range pools {
		p.toBeDeleted[step.ID.WithPool(pool.Name)] = true
	}
}

// deletedPools returns the live pools that a deleting step takes away.
func deletedPools(step *plan.Step) []*container.NodePool {
	switch {
	case step.Kind == plan.DeleteCluster && step.LiveCluster != nil:
		return gcp.Present(step.LiveCluster.NodePools)
	case step.Kind == plan.DeletePool && step.LivePool != nil:
		return []*container.NodePool{step.LivePool}
	}
	return nil
}

// addImpliedPools adds the nodes that a new cluster may get without any step for them.
func (c *cluster) addImpliedPools() {
	if !c.creating {
		return
	}
	if c.autopilot() {
		p := c.addPool(c.autopilotNodes())
		p.creating, p.byAutopilot = true, true
		return
	}
	hasTemporary := slices.ContainsFunc(c.pools, func(p *pool) bool { return p.temporary })
	if !c.pass.options.Applying && c.removesDefaultPool() && !hasTemporary {
		p := c.addPool(c.want.RemovedDefaultPool)
		p.creating, p.temporary, p.onlyUnderTerraform = true, true, true
		p.mayNotBeBuilt = cmp.Or(p.mayNotBeBuilt, "slipway apply leaves that pool out.")
	}
}

// noteDoubts records why an error about the cluster or its pools may not come true.
func (c *cluster) noteDoubts() {
	// Offline, or with no project to look in, the question is what a first run would meet.
	unread := c.live.Failed() && !c.cloud.ReadsNothing()
	if unread && (!c.fromPlan() || c.Planned.Action == model.Replace) {
		c.mayExist = "That does not matter if the cluster exists already, which is not known: " + c.live.Why + "."
	}
	c.noteScript()
	for _, p := range c.pools {
		p.mayNotBeBuilt = cmp.Or(p.mayNotBeBuilt, c.mayNotBeBuilt)
		p.mayExist = cmp.Or(p.mayExist, c.mayExist)
		if p.creating && p.mayBeAmongLivePools() {
			p.mayExist = "That does not matter if the pool is one of those that the cluster has, which cannot be told."
		}
		p.noteScript()
		p.mayBeProvided = cmp.Or(p.mayBeProvided, c.mayBeProvided)
	}
}

// mayBeAmongLivePools reports whether a pool that the steps create may in truth exist,
// because its name is known only to Terraform's state or the reply left the pools out.
func (p *pool) mayBeAmongLivePools() bool {
	live := p.cluster.liveIfKept()
	if live == nil || p.fromPlan() || p.live != nil {
		return false
	}
	if len(live.NodePools) == 0 {
		return live.CurrentNodeCount > 0
	}
	namedBySlipway := p.want.Generated && !p.pass.stack.Terraform
	return p.api.Name == "" && !namedBySlipway
}

// noteScript records that Terraform builds the subject after a resource of a kind
// that runs scripts, which may create whatever seems to be missing.
func (s *subject) noteScript() {
	declared := s.pass.declared
	scripts := declared.pending("null_resource", "terraform_data")
	if i := slices.IndexFunc(scripts, func(script *model.Instance) bool { return declared.waitsFor(s.Instance, script) }); i >= 0 {
		s.mayBeProvided = "That does not matter if " + scripts[i].Address + ", which comes first, sees to it."
	}
}
