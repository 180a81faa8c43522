// Package plan works out the steps from what is wanted and what is observed.
// It is pure: it reads nothing and writes nothing.
package plan

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// World is what was observed. Nothing that could not be read is in it as absent.
type World struct {
	// Clusters has an entry for every cluster of the stack, and for every
	// other cluster in their projects.
	Clusters map[spec.ID]Observed
	// Partial is true if undeclared clusters may be missing from Clusters.
	Partial  bool
	Managers gcp.Managers
	At       time.Time
	Clock    clock.Clock
}

// Observed is one cluster as it was seen.
type Observed struct {
	// Cluster is nil if it does not exist.
	Cluster *container.Cluster
	// Operations are those on the cluster and its pools, oldest first.
	Operations []*container.Operation
	// VMs counts the machines of each pool in ERROR, where that could be done.
	VMs    map[string]gcp.VMs
	Access *spec.Access
}

// Named is what the user has named for deletion.
type Named struct {
	// Replace holds addresses.
	Replace []string
	// Prune holds the names of clusters and pools that are no longer declared.
	Prune []string
}

// Action is what a step does.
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
	// Refused comes with an error in Plan.Problems.
	Refused Action = "refused"
)

// Builds reports whether the action ends in a new resource.
func (a Action) Builds() bool { return a == Create || a == Rebuild || a == Replace }

// Step is what will be done to one cluster or pool.
type Step struct {
	ID spec.ID `json:"id"`
	// Address is "" for what is not declared.
	Address string `json:"address,omitempty"`
	Action  Action `json:"action"`
	// Reason is one line that is safe to show.
	Reason  string        `json:"reason,omitempty"`
	Changes []spec.Change `json:"changes,omitempty"`
	// Unsettled is true if the resource is still coming up, so that what it
	// lacks is known only afterwards and may all be set in place.
	Unsettled bool `json:"-"`
}

// Plan is all that a run will do.
type Plan struct {
	Stack    string     `json:"stack"`
	Destroy  bool       `json:"destroy,omitempty"`
	Clusters []*Cluster `json:"clusters"`
	// Undeclared lists what the stack has and no longer declares. It is kept.
	Undeclared []spec.ID `json:"undeclared"`
	// Problems holds notes, and the errors that forbid carrying the plan out.
	Problems hcl.Diagnostics `json:"-"`
}

// Cluster is the steps for one cluster and its pools.
type Cluster struct {
	Step
	// Pools are the declared pools, then those to delete.
	Pools []*Pool `json:"pools,omitempty"`
	// Relabel is true if the cluster's labels are to be written.
	Relabel bool `json:"-"`
	// Want is nil for a cluster that is pruned.
	Want *spec.Cluster `json:"-"`
	Seen Observed      `json:"-"`
}

// Pool is the step for one pool.
type Pool struct {
	Step
	// Inline is true if the pool is part of the call that creates its cluster.
	Inline bool `json:"with_cluster,omitempty"`
	// Temporary is true for a default pool that is built only because GKE
	// creates no cluster without a pool.
	Temporary bool `json:"temporary,omitempty"`
	// GoesFirst is true for a default pool that is deleted before the declared
	// pools are created, and not after.
	GoesFirst bool `json:"-"`
	// Stepwise is true if autoscaling is turned on only after the create.
	Stepwise bool `json:"-"`
	// Supersedes names the pools that are deleted once this one is ready.
	Supersedes []string `json:"supersedes,omitempty"`
	// Want is nil for an undeclared pool, and Have for one that does not exist.
	Want *spec.Pool          `json:"-"`
	Have *container.NodePool `json:"-"`
}

// Idle reports whether there is nothing to do for the cluster but to verify it.
func (c *Cluster) Idle() bool {
	return c.Action == Keep && !slices.ContainsFunc(c.Pools, func(p *Pool) bool { return p.Action != Keep })
}

// Empty reports whether everything is as declared.
func (p *Plan) Empty() bool {
	return !slices.ContainsFunc(p.Clusters, func(c *Cluster) bool { return !c.Idle() })
}

// Pending reports whether anything is not as declared. GKE's own work on what
// is, such as an auto-upgrade, does not count.
func (p *Plan) Pending() bool {
	pending := func(step Step) bool { return step.Action != Keep && (step.Action != Attach || step.Reason != routine) }
	return slices.ContainsFunc(p.Clusters, func(c *Cluster) bool {
		return pending(c.Step) || slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pending(pool.Step) })
	})
}

// Tally counts a plan's steps as Terraform would.
type Tally struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Wait    int `json:"wait"`
}

// Writes reports whether there is anything to approve.
func (t Tally) Writes() bool { return t.Add+t.Change+t.Destroy > 0 }

// Tally counts the steps. A pool that is written inside its cluster counts only
// when it does not come or go with it.
func (p *Plan) Tally() Tally {
	var t Tally
	count := func(step Step) {
		switch step.Action {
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
	for _, c := range p.Clusters {
		count(c.Step)
		for _, pool := range c.Pools {
			if pool.Want != nil && pool.Want.Kind != spec.Separate && (c.Action.Builds() || c.Action == Delete) {
				continue
			}
			count(pool.Step)
			if pool.Action != Replace {
				t.Destroy += len(pool.Supersedes)
			}
		}
	}
	return t
}

// Rebuilds returns a test for what the plan deletes and creates again.
func (p *Plan) Rebuilds() func(spec.ID) bool {
	again := map[spec.ID]bool{}
	for _, c := range p.Clusters {
		again[c.ID] = c.Action.Builds() && c.Seen.Cluster != nil
		for _, pool := range c.Pools {
			again[pool.ID] = again[c.ID] || pool.Action.Builds() && pool.Have != nil
		}
	}
	return func(id spec.ID) bool { return again[id] }
}
