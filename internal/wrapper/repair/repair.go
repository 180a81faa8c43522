// Package repair decides what is wrong between a Terraform state and GKE, and
// what may be done about it. It is pure: facts in, a verdict out.
package repair

import (
	"slices"
	"time"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/stateedit"
)

// Health is how a cluster or pool stands in GKE.
type Health int

// The kinds of health.
const (
	// Unknown means that we could not look, which is not absence.
	Unknown Health = iota
	Absent
	// Busy is still being created, or still settling.
	Busy
	Healthy
	// Ailing is neither healthy nor beyond use.
	Ailing
	// Broken is a create that demonstrably failed, still in ERROR after settling;
	// for a pool, with no VM running.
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

// Sight is what GKE shows of a cluster or pool.
type Sight struct {
	Health Health
	// Status is GKE's word for it, or why we could not look.
	Status string
	// Created is zero if GKE does not say.
	Created time.Time
	// Create is how the operation that made it ended, after Took, saying Complaint.
	Create    Outcome
	Took      time.Duration
	Complaint string
	// Stored is how the operation stored in the state ended.
	Stored Outcome
	// DefaultPool is true if a cluster still has the pool that it was created with.
	DefaultPool bool
	// Owner is the slipway stack whose labels a cluster carries.
	Owner string
	// Differences are how a resource that the state lacks differs from the plan.
	Differences []spec.Change
}

// Exists reports whether GKE has the resource.
func (s Sight) Exists() bool { return s.Health > Absent }

// Subject is everything known of one cluster or pool.
type Subject struct {
	Address string
	ID      spec.ID
	// Action is what a plan in normal mode does to it, or "" if it is not declared.
	Action model.Action
	// Named is true if the user asked for its replacement with -replace.
	Named bool
	// RemovesDefaultPool is the declared remove_default_node_pool.
	RemovesDefaultPool bool
	// Provisioned is true if it has provisioners.
	Provisioned bool
	// Unrecorded holds declared arguments that an import could not read back.
	Unrecorded []stateedit.Setting

	// State is nil if the state lacks it.
	State *stateedit.Instance
	// Entries are the journal's entries that concern it.
	Entries []journal.Entry
	Sight
}

// Kind is a kind of repair.
type Kind string

// The repairs.
const (
	Import Kind = "import"
	// Complete gives an imported resource the arguments that GKE does not keep.
	Complete       Kind = "complete"
	Untaint        Kind = "untaint"
	ClearOperation Kind = "clear-operation"
	// Rebuild taints a failed create and lifts its protection, so that
	// Terraform's next plan replaces or destroys it.
	Rebuild Kind = "rebuild"
	// RemoveDefaultPool records that the default pool is still there, so that
	// Terraform's next plan removes it.
	RemoveDefaultPool Kind = "remove-default-pool"
)

// Moment is when in a run a verdict is asked for.
type Moment int

// The moments.
const (
	BeforeApply Moment = iota
	BeforeDestroy
	// AfterApply follows the apply that tried to create the subject.
	AfterApply
)

// Finding is something to be said or done that is not a repair.
type Finding int

// The findings.
const (
	Nothing Finding = iota
	// Sound closes the subject's entries.
	Sound
	// Orphan is ours, but neither declared nor in the state.
	Orphan
	// Unjudged would be replaced for a taint that we could not look into.
	Unjudged
	// Doomed was imported, and the plan would replace it.
	Doomed
)

// Verdict is what to do about a subject.
type Verdict struct {
	Repairs []Kind
	// Unproven is true if the repairs need the user's word that it is theirs.
	Unproven bool
	Finding  Finding
}

// Has reports whether the verdict calls for a repair.
func (v Verdict) Has(kind Kind) bool { return slices.Contains(v.Repairs, kind) }

// Decide returns the verdict on a subject.
func Decide(s Subject, moment Moment) Verdict {
	if s.State == nil {
		return s.missing(moment)
	}
	return s.held(moment)
}

func (s Subject) missing(moment Moment) Verdict {
	switch {
	case !s.Exists():
		return Verdict{}
	case s.Action == "" && s.Proven():
		return Verdict{Finding: Orphan}
	case s.Action == "", moment == AfterApply && s.failed():
		return Verdict{}
	}
	v := Verdict{Repairs: []Kind{Import}, Unproven: !s.Proven()}
	switch {
	case s.failed():
		v.Repairs = append(v.Repairs, Rebuild)
	case s.RemovesDefaultPool && s.DefaultPool && moment != BeforeDestroy:
		v.Repairs = append(v.Repairs, RemoveDefaultPool)
	}
	return v
}

func (s Subject) held(moment Moment) Verdict {
	var v Verdict
	// add is for the repairs that change what Terraform would delete.
	add := func(kind Kind) { v.Repairs, v.Unproven = append(v.Repairs, kind), !s.Proven() }
	keeping := moment != BeforeDestroy && s.Action != model.Delete && !s.Named

	if s.Health == Unknown {
		switch {
		case !keeping:
		case s.State.Tainted && s.open() && !s.closed():
			v.Finding = Unjudged
		case s.Action == model.Replace && slices.ContainsFunc(s.Entries, isImport):
			v.Finding = Doomed
		}
		return v
	}
	if s.State.Operation != "" && (s.Stored == Failed || s.Stored == Expired) {
		v.Repairs = append(v.Repairs, ClearOperation)
	}
	if !s.Exists() {
		return v
	}
	if s.failed() {
		// A failure deletes nothing: the rebuild is for a later run.
		if moment != AfterApply && (s.State.Protected || !s.State.Tainted && keeping) {
			add(Rebuild)
		}
		return v
	}

	// The entry's date is no guide: GKE may have given none at the time.
	imported := slices.ContainsFunc(s.Entries, isImport)
	if imported && len(s.Unrecorded) > 0 {
		v.Repairs = append(v.Repairs, Complete)
	}
	untaint := s.State.Tainted && keeping && s.Health != Ailing && s.Health != Broken && s.taintedByCreate(moment)
	if untaint {
		add(Untaint)
	}
	leftover := s.DefaultPool && (s.State.RemovesDefaultPool || s.RemovesDefaultPool) && !s.closed()
	stays := untaint || !s.State.Tainted && s.Action != model.Replace
	if leftover && s.State.RemovesDefaultPool && keeping && stays {
		add(RemoveDefaultPool)
	}

	switch {
	case len(v.Repairs) > 0:
	case imported && s.Action == model.Replace && keeping:
		v.Finding = Doomed
	case s.open() && s.Health == Healthy && !s.State.Tainted && s.State.Operation == "" && !leftover && (!imported || keeping):
		v.Finding = Sound
	}
	return v
}

// Lags reports whether the state may not match GKE, so that s is worth a look.
func (s Subject) Lags() bool {
	return s.open() || s.State != nil && (s.State.Tainted || s.State.Operation != "")
}

func isImport(e journal.Entry) bool { return e.Stage == journal.Importing }

func (s Subject) open() bool { return slices.ContainsFunc(s.Entries, journal.Entry.Open) }

// Proven reports whether the journal shows that the resource in GKE is ours.
func (s Subject) Proven() bool { return s.proof(journal.Entry.Open) }

func (s Subject) proof(also func(journal.Entry) bool) bool {
	return slices.ContainsFunc(s.Entries, func(e journal.Entry) bool {
		// Terraform sets no owner labels, so only an adoption claims a cluster that has them.
		return also(e) && e.Proves(s.Created) && (s.Owner == "" || s.State != nil || isImport(e))
	})
}

// closed reports whether this very resource has been sound in state, or tainted
// by the user, since it was created.
func (s Subject) closed() bool {
	return slices.ContainsFunc(s.Entries, func(c journal.Entry) bool {
		return c.Stage == journal.Closed && !s.Created.After(c.Noted) && !s.proof(func(e journal.Entry) bool { return e.Noted.After(c.Noted) })
	})
}

// failed reports whether the create demonstrably failed, and left nothing that runs.
func (s Subject) failed() bool {
	watched := s.proof(func(e journal.Entry) bool { return !isImport(e) })
	return s.Health == Broken && s.Create == Failed && (watched || !s.closed())
}

// taintedByCreate tells a taint that a create left from a user's or a provisioner's.
func (s Subject) taintedByCreate(moment Moment) bool {
	switch {
	case s.closed():
		return false
	case s.State.NeverRead, s.Create == Failed, s.State.CreateTimeout > 0 && s.Took > s.State.CreateTimeout:
		return true
	case s.Provisioned:
		return false
	case moment == AfterApply && s.Proven():
		return true
	}
	// A replacement that was cut short leaves the old resource's taint on the new one.
	return s.proof(func(e journal.Entry) bool { return e.Stage == journal.Tainted || e.Replaces })
}
