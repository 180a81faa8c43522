// Package plan works out the steps from what is wanted and what is observed.
// It is pure: it reads nothing and writes nothing.
//
// A plan has two levels. A Decision says what becomes of one cluster or pool,
// and is what the user approves. The Steps say how, and in what order. Checks,
// impact and the engine all read the same steps.
//
// Apply and Destroy make plans for slipway to run. Preview and FromTerraform
// make plans that are only looked at.
package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// Plan is all that a run will do.
type Plan struct {
	Stack    string      `json:"stack"`
	Owner    owner.Owner `json:"-"`
	Destroy  bool        `json:"destroy,omitempty"`
	Clusters []*Cluster  `json:"clusters"`
	// Undeclared lists what the stack has and no longer declares. It is kept.
	Undeclared []spec.ID `json:"undeclared"`
	// Problems holds notes, and the errors that forbid carrying the plan out.
	Problems hcl.Diagnostics `json:"-"`
	// Terraform is true if the clusters are Terraform's. It then takes the steps
	// itself, in its own order, unless they are those of a roll around its apply.
	Terraform bool `json:"-"`
	// World is what the plan was made from.
	World World `json:"-"`

	named Named
}

// Action is what becomes of a cluster or pool.
type Action string

// The actions.
const (
	Keep   Action = "keep"
	Create Action = "create"
	// Attach waits for work that is already running.
	Attach Action = "attach"
	Update Action = "update"
	// Rebuild deletes what never came up and creates it again.
	Rebuild Action = "rebuild"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Broken is for what is in trouble that only a deletion could end, where
	// the user has not named it.
	Broken Action = "broken"
	// Refused comes with an error in Plan.Problems. The steps of what was
	// refused stay in the plan, so that their impact can be shown.
	Refused Action = "refused"
)

// Builds reports whether the action ends in a new resource.
func (a Action) Builds() bool { return a == Create || a == Rebuild || a == Replace }

// Decision is what becomes of one cluster or pool, and why.
type Decision struct {
	ID spec.ID `json:"id"`
	// Address is "" for what is not declared.
	Address string `json:"address,omitempty"`
	Action  Action `json:"action"`
	// Reason is one line for display. No decision reads it.
	Reason  string        `json:"reason,omitempty"`
	Changes []spec.Change `json:"changes,omitempty"`
	// Unsettled is true if the resource is still coming up, so that what it
	// lacks is known only afterwards and may all be set in place.
	Unsettled bool `json:"-"`
	// Unconsented is true for a replacement that the user has not agreed to yet.
	Unconsented bool `json:"-"`

	// Advice says, for something Broken, why it is kept and how to have it replaced.
	Advice string `json:"advice,omitempty"`

	// settles marks a Rebuild that first gets the rest of its time to recover.
	settles bool
	// routine marks a wait for GKE's own work, such as an auto-upgrade.
	routine bool
	// refused turns Action into Refused once the steps have been made.
	refused bool
	// prunedInstance is the ID that the user gave in --prune NAME@ID, or "".
	prunedInstance health.Instance
	// first and ready are the steps that begin its work and that leave it as
	// declared. Either is nil if there is no such step.
	first, ready *Step
}

// pending reports whether the resource is not as declared.
func (d *Decision) pending() bool {
	if d.Action == Attach {
		return !d.routine
	}
	return d.Action != Keep
}

// Cluster is the plan for one cluster and its pools.
type Cluster struct {
	Decision
	// Pools are the declared pools, then those to delete.
	Pools []*Pool `json:"pools,omitempty"`
	// Steps lists the work on the cluster and its pools.
	Steps []*Step `json:"-"`
	// Relabel is true if the cluster's labels are to be written.
	Relabel bool `json:"-"`
	// LabelsLeft is how many more resource_labels fit. It is set when labels are to be written.
	LabelsLeft *int `json:"labels_left,omitempty"`
	// Want is nil for a cluster that is not declared.
	Want *spec.Cluster `json:"-"`
	// Before is the cluster as Terraform's state has it, in a plan from Terraform.
	Before *spec.Cluster `json:"-"`
	Seen   Observed      `json:"-"`
}

// Pool is the plan for one pool.
type Pool struct {
	Decision
	// Inline is true if the pool is part of the call that creates its cluster.
	Inline bool `json:"with_cluster,omitempty"`
	// Temporary is true for a default pool that is built only because GKE
	// creates no cluster without a pool.
	Temporary bool `json:"temporary,omitempty"`
	// Supersedes names the pools that are deleted once this one is ready.
	Supersedes []string `json:"supersedes,omitempty"`
	// Bridge names the temporary pool that holds this one's pods while it is replaced.
	Bridge string `json:"bridge,omitempty"`
	// GoesWithCluster is true if the pool is lost because its cluster is deleted.
	// It has no step of its own.
	GoesWithCluster bool `json:"-"`
	// AutoscaleLater is true if autoscaling is turned on only after the create.
	AutoscaleLater bool `json:"-"`
	// Want is nil for an undeclared pool, and Have for one that does not exist.
	Want *spec.Pool          `json:"-"`
	Have *container.NodePool `json:"-"`
	// Before is the pool as Terraform's state has it, in a plan from Terraform.
	Before *spec.Pool `json:"-"`

	// removal is why a pool whose Action is Delete goes.
	removal Purpose
	// replaces names the generation that a Replace with a generated name takes the place of.
	replaces string
	// deletesFirst names the superseded pools that --no-roll deletes before this one is created.
	deletesFirst []string
	// abandonsRoll is true if the files have gone back to this pool from its successor.
	abandonsRoll bool
}

// Stays reports whether the pool is declared and is meant to exist in the end.
func (p *Pool) Stays() bool { return p.Want != nil && p.Action != Delete && !p.Temporary }

// Idle reports whether there is nothing to do for the cluster but to verify it.
func (c *Cluster) Idle() bool {
	return c.Action == Keep && !slices.ContainsFunc(c.Pools, func(p *Pool) bool { return p.Action != Keep })
}

// OnlyVerifies reports whether the cluster's one step is to verify it.
func (c *Cluster) OnlyVerifies() bool { return len(c.Steps) == 1 && c.Steps[0].Kind == Verify }

// OnlyVerifies reports whether running the plan writes nothing and waits for no work.
func (p *Plan) OnlyVerifies() bool {
	return !slices.ContainsFunc(p.Clusters, func(c *Cluster) bool { return !c.OnlyVerifies() })
}

// Empty reports whether everything is as declared, and at rest.
func (p *Plan) Empty() bool {
	return !slices.ContainsFunc(p.Clusters, func(c *Cluster) bool { return !c.Idle() })
}

// Pending reports whether anything is not as declared. GKE's own work on what
// is, such as an auto-upgrade, does not count.
func (p *Plan) Pending() bool {
	return slices.ContainsFunc(p.Clusters, func(c *Cluster) bool {
		return c.pending() || slices.ContainsFunc(c.Pools, (*Pool).pending)
	})
}

// Tally counts a plan's decisions as Terraform would.
type Tally struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Wait    int `json:"wait"`
}

// Writes reports whether there is anything to approve.
func (t Tally) Writes() bool { return t.Add+t.Change+t.Destroy > 0 }

// Tally counts the decisions. A pool that is written inside its cluster counts
// only when it does not come or go with it.
func (p *Plan) Tally() Tally {
	var tally Tally
	for _, c := range p.Clusters {
		tally.count(c.Action)
		comesOrGoes := c.Action.Builds() || c.Action == Delete
		for _, pool := range c.Pools {
			writtenInside := pool.Want != nil && pool.Want.Kind != spec.Separate
			if writtenInside && comesOrGoes {
				continue
			}
			tally.count(pool.Action)
			if pool.Action != Replace {
				tally.Destroy += len(pool.Supersedes)
			}
			if pool.Action != Replace && hasBridge(pool) {
				tally.Destroy++
			}
		}
	}
	return tally
}

func (t *Tally) count(action Action) {
	switch action {
	case Create:
		t.Add++
	case Update:
		t.Change++
	case Rebuild, Replace:
		t.Add++
		t.Destroy++
	case Delete:
		t.Destroy++
	case Attach:
		t.Wait++
	}
}
