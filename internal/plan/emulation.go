package plan

import (
	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/spec"
)

// checkEmulation refuses the versions that GKE does not take while a control
// plane is between the two steps of a minor upgrade: it runs the new version,
// but emulates the old one, so that it can still be rolled back.
func (p *planner) checkEmulation(c *Cluster) {
	live := c.Seen.Cluster
	if c.Action.Builds() || !fields.Emulates(live) {
		return
	}
	if blocked := fields.MasterBlockedByEmulation(c.Want, live); blocked != nil {
		p.refuseUntilCompleted(c.Want.Where(blocked.Argument), blocked)
	}
	for _, pool := range c.Pools {
		if pool.Want == nil {
			continue
		}
		sendsVersion := pool.Action.Builds() || changes(pool.Changes, "version")
		blocked := fields.PoolBlockedByEmulation(c.ID, live, spec.Version(pool.Want.Final.Version))
		if sendsVersion && blocked != nil {
			p.refuseUntilCompleted(pool.Want.Where(blocked.Argument), blocked)
		}
	}
}

func (p *planner) refuseUntilCompleted(where hcl.Range, blocked *fields.EmulationError) {
	p.refuse(where, "Cluster "+blocked.Cluster.Cluster+" has not completed its last upgrade",
		text.Sentence(blocked.Error())+" GKE completes it when its soak time is over. "+
			"To complete it now, which ends the chance of a rollback:\n  "+blocked.Command())
}
