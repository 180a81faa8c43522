package repair

import (
	"slices"
	"time"

	"slipway/internal/health"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/state"
	"slipway/internal/wrapper/journal"
)

// Health is how a cluster or pool stands in GKE.
type Health int

// The kinds of health.
const (
	// Unknown means that slipway could not look, which is not absence.
	Unknown Health = iota
	Absent
	// Busy is still being created, or still settling.
	Busy
	Healthy
	// Broken has come to rest short of RUNNING.
	Broken
)

// Outcome is what GKE says of an operation.
type Outcome int

// The outcomes.
const (
	// Untold means that there is no such operation to ask about, or no answer.
	Untold Outcome = iota
	// Expired means that GKE has no record of it.
	Expired
	Running
	Succeeded
	Failed
)

// Observed is what GKE shows of a cluster or pool.
type Observed struct {
	// At is when slipway looked.
	At     time.Time
	Health Health
	// Status is GKE's word for it, or why slipway could not look.
	Status string
	// Created is zero if GKE does not say.
	Created time.Time
	// Create is how the operation that made it ended, after Took, saying Complaint.
	Create    Outcome
	Took      time.Duration
	Complaint string
	// StoredOperation is how the operation that the state holds ended.
	StoredOperation Outcome
	// Owner is the slipway stack whose labels a cluster carries.
	Owner string
	// Differences are how a resource that the state lacks differs from the plan.
	Differences []spec.Change
	// Evidence is what the gate is told of it, and DefaultPool of a cluster's
	// pool called default-pool, unless that is a resource of its own.
	Evidence, DefaultPool health.Evidence
}

// Exists reports whether GKE has the resource.
func (o Observed) Exists() bool { return o.Health > Absent }

// Subject is everything known of one cluster or pool.
type Subject struct {
	Address string
	ID      spec.ID
	// Action is what a plan does to it, or "" if it is not declared.
	Action model.Action
	// Named is true if the user has named it with -replace, or with -target in a plan that deletes it.
	Named bool
	// RemovesDefaultPool is the declared remove_default_node_pool.
	RemovesDefaultPool bool
	// Provisioned is true if it has provisioners.
	Provisioned bool
	// Protection is its own, and PoolProtection the strongest among a cluster's pools.
	Protection, PoolProtection gate.Protection
	// Unrecorded holds declared arguments that an import could not read back.
	Unrecorded []state.Setting

	// State is nil if the state lacks it.
	State *Stored
	// Entries are the journal's entries that concern it.
	Entries []journal.Entry
	Observed
}

// Lags reports whether the state may not match GKE, so that s is worth a look.
func (s Subject) Lags() bool { return s.hasOpenEntry() || (s.State != nil && s.State.Faulty()) }

func (s Subject) hasOpenEntry() bool { return slices.ContainsFunc(s.Entries, journal.Entry.Open) }

// Imported reports whether slipway has begun to import it, and no plan has kept it yet.
func (s Subject) Imported() bool {
	return slices.ContainsFunc(s.Entries, func(e journal.Entry) bool { return e.Stage == journal.Importing })
}

// Misfits reports whether it differs from the plan in a way that would force its replacement.
func (s Subject) Misfits() bool {
	return slices.ContainsFunc(s.Differences, func(c spec.Change) bool { return c.Replaces })
}

// Proven reports whether the journal shows that this state created what GKE has.
func (s Subject) Proven() bool { return slices.ContainsFunc(s.Entries, s.ProvenBy) }

// ProvenBy reports whether one entry shows that.
func (s Subject) ProvenBy(e journal.Entry) bool {
	switch {
	case !e.Proves(s.Created, s.At):
		return false
	case s.State != nil:
		return true
	case e.Held:
		// The state had it, so someone has removed it since.
		return false
	case s.Owner != "":
		// Terraform sets no owner labels, so `slipway apply` made it.
		return false
	}
	return !s.Misfits()
}

// provenByAny reports whether an entry that match accepts is proof.
func (s Subject) provenByAny(match func(journal.Entry) bool) bool {
	return slices.ContainsFunc(s.Entries, func(e journal.Entry) bool { return match(e) && s.ProvenBy(e) })
}

// closed reports whether this very resource has been sound in state, or tainted
// by the user, since it was created.
func (s Subject) closed() bool {
	return slices.ContainsFunc(s.Entries, func(closing journal.Entry) bool {
		if closing.Stage != journal.Closed || s.Created.After(closing.Noted) {
			return false
		}
		createdAgain := s.provenByAny(func(e journal.Entry) bool { return e.Noted.After(closing.Noted) })
		return !createdAgain
	})
}

// outlastedTimeout reports whether its create took longer than timeouts.create.
func (s Subject) outlastedTimeout() bool {
	return s.State != nil && s.State.CreateTimeout > 0 && s.Took > s.State.CreateTimeout
}
