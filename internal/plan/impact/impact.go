// Package impact says what the steps of a plan do to running nodes. It is pure,
// and gives the same answer for a plan of slipway's and for one of Terraform's.
package impact

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Impact is what a plan does to the clusters that exist, and which pools it adds.
type Impact struct {
	// Changes is true if the plan changes anything that is known, with an entry or without.
	Changes bool
	// Entries has the gravest first.
	Entries  []*Entry
	Clusters []*Cluster
	Growth   Growth
	// Unknown lists the clusters that could not be read, so that nothing can be
	// said of what their files would change.
	Unknown []Unknown
}

// Entry is what happens to one cluster or pool.
type Entry struct {
	// Address is the Terraform address. A pool that is written inside its cluster
	// has the cluster's, and what is not declared has its name instead.
	Address string
	ID      spec.ID
	// Source is the declaration. It is empty for what is not declared.
	Source spec.Source
	Effect Effect
	// Uncertain is true if nodes only may be recreated: Google does not say.
	Uncertain bool
	// Because lists the arguments that bring the effect about.
	Because []Argument
	// Pools says what happens to the nodes of each pool concerned.
	Pools []*Pool
	// Window is set if the nodes wait for the cluster's maintenance window.
	Window *Window
	// RestartsControlPlane may hold beside a graver effect.
	RestartsControlPlane bool
	// WithCluster is true for a pool that comes or goes because its cluster does.
	WithCluster bool
	// Unconsented is true for a replacement that the user has not agreed to yet.
	Unconsented bool
	// Refused is true if the plan may not be carried out for it.
	Refused bool
	// EndsRoll is true if all that goes is what an earlier run's roll left.
	EndsRoll bool
}

// Argument is an argument that changes, and where it is written.
type Argument struct {
	Name string
	// Range is empty if the files were not read.
	Range hcl.Range
}

// Unknown is a cluster whose impact cannot be told.
type Unknown struct {
	Address string `json:"address"`
	Reason  string `json:"reason"`
	// Named is true if the files say which cluster it is, so that it could be looked for.
	Named bool `json:"-"`
}

// Of returns the impact of a plan.
func Of(p *plan.Plan) Impact {
	var impact Impact
	for _, planned := range p.Clusters {
		if isGuessed(planned) {
			address := cmp.Or(planned.Address, planned.Want.Address)
			impact.Unknown = append(impact.Unknown, Unknown{Address: address, Reason: planned.Seen.Unread, Named: planned.ID.Complete()})
			continue
		}
		cluster := assess(p, planned)
		impact.Changes = impact.Changes || len(cluster.Entries) > 0 || planned.Action == plan.Create || planned.Action == plan.Update
		if len(cluster.Entries) == 0 {
			continue
		}
		impact.Clusters = append(impact.Clusters, cluster)
		impact.Entries = append(impact.Entries, cluster.Entries...)
		for _, pool := range cluster.Pools {
			impact.Growth.add(pool)
		}
	}
	slices.SortStableFunc(impact.Entries, func(a, b *Entry) int { return cmp.Compare(b.Effect, a.Effect) })
	return impact
}

// isGuessed reports whether a cluster's steps rest on the guess that it is new.
// A plan from Terraform knows what exists without asking Google.
func isGuessed(c *plan.Cluster) bool {
	return c.Seen.Unread != "" && c.Want != nil && c.Want.Planned == nil
}

// Gravest returns the gravest effect.
func (i Impact) Gravest() Effect {
	if len(i.Entries) == 0 {
		return None
	}
	return i.Entries[0].Effect
}

// AtLeast returns the entries whose effect is the given one or graver.
func (i Impact) AtLeast(effect Effect) []*Entry {
	return slices.DeleteFunc(slices.Clone(i.Entries), func(e *Entry) bool { return e.Effect < effect })
}

// Nodes counts the running nodes that go or are recreated.
func (e *Entry) Nodes() Count {
	return e.sum(func(pool *Pool) Count { return pool.Going })
}

// Running counts all the running nodes of the pools concerned.
func (e *Entry) Running() Count {
	return e.sum(func(pool *Pool) Count { return pool.Before })
}

// Remaining counts the nodes that those pools have in the end.
func (e *Entry) Remaining() Count {
	return e.sum(func(pool *Pool) Count { return pool.Remaining })
}

// Rounds counts the rounds in which GKE recreates the nodes.
func (e *Entry) Rounds() Count {
	return e.sum(func(pool *Pool) Count { return pool.Rounds })
}

func (e *Entry) sum(count func(*Pool) Count) Count {
	var total Count
	for _, pool := range e.Pools {
		total = total.plus(count(pool))
	}
	return total
}
