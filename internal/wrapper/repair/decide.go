// Package repair decides what is wrong between a Terraform state and GKE, and
// what may be done about it. It is pure: facts in, a verdict out.
package repair

import (
	"slices"

	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/journal"
)

// Kind is a kind of repair.
type Kind string

// The repairs.
const (
	Import Kind = "import"
	// Complete gives an imported resource the arguments that GKE does not keep.
	Complete       Kind = "complete"
	Untaint        Kind = "untaint"
	ClearOperation Kind = "clear-operation"
	// Rebuild taints the resource and lifts its deletion_protection, so that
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
	// InRepair is `repair -auto-approve`.
	InRepair
	// InAskedRepair is `repair` where the user approves each resource by its address.
	InAskedRepair
)

// Finding is something to be said or done that is not a repair.
type Finding int

// The findings.
const (
	Nothing Finding = iota
	// Sound closes the subject's entries.
	Sound
	// Orphan was created by this state, which does not have it and will not get it.
	Orphan
	// Unjudged would be replaced for a taint that slipway could not look into.
	Unjudged
	// ReplacesImport was imported, and the plan would replace it.
	ReplacesImport
	// KeptBroken is broken, and the gate refuses its rebuild.
	KeptBroken
	// KeptDefaultPool still has a default pool, whose removal the gate refuses.
	KeptDefaultPool
)

// Verdict is what to do about a subject.
type Verdict struct {
	Repairs []Kind
	// Unproven is true if an import or untaint needs the user's word that it is theirs.
	Unproven bool
	Finding  Finding
	// Refusal is the gate's reason, for KeptBroken and KeptDefaultPool.
	Refusal gate.Decision
}

// Has reports whether the verdict calls for a repair.
func (v Verdict) Has(kind Kind) bool { return slices.Contains(v.Repairs, kind) }

// Decide returns the verdict on a subject.
func Decide(s Subject, moment Moment) Verdict {
	switch {
	case s.State == nil:
		return s.decideMissing(moment)
	case s.Health == Unknown:
		return s.decideUnread(moment)
	}
	var v Verdict
	if s.State.Operation != "" && (s.StoredOperation == Failed || s.StoredOperation == Expired) {
		v.Repairs = append(v.Repairs, ClearOperation)
	}
	if s.Exists() && s.Imported() && len(s.Unrecorded) > 0 {
		v.Repairs = append(v.Repairs, Complete)
	}
	switch s.Health {
	case Absent:
		return v
	case Broken:
		return s.decideBroken(v, moment)
	}
	return s.decideWorking(v, moment)
}

// decideMissing decides on what the state lacks.
func (s Subject) decideMissing(moment Moment) Verdict {
	switch {
	case !s.Exists():
		return Verdict{}
	case moment == AfterApply && s.Health == Broken:
		// A failure deletes nothing, so its rebuild is for a later run.
		return Verdict{}
	case s.Action == "":
		return s.leftOut()
	}
	v := Verdict{Repairs: []Kind{Import}, Unproven: !s.Proven()}
	switch {
	case s.Health == Broken && s.AskToRebuild(moment) == gate.Allowed:
		v.Repairs = append(v.Repairs, Rebuild)
	case moment == BeforeDestroy && s.askToDestroy() != gate.Allowed:
		return s.leftOut()
	case moment != BeforeDestroy && s.mayRemoveDefaultPool(moment):
		v.Repairs = append(v.Repairs, RemoveDefaultPool)
	}
	return v
}

// leftOut is the verdict on what exists and will not be imported.
func (s Subject) leftOut() Verdict {
	if s.Proven() {
		return Verdict{Finding: Orphan}
	}
	return Verdict{}
}

// decideUnread decides on what the state holds and GKE could not be asked about.
func (s Subject) decideUnread(moment Moment) Verdict {
	switch {
	case !s.meantToStay(moment):
		return Verdict{}
	case s.State.Tainted && s.hasOpenEntry() && !s.closed():
		return Verdict{Finding: Unjudged}
	case s.Action == model.Replace && s.Imported():
		return Verdict{Finding: ReplacesImport}
	}
	return Verdict{}
}

// decideBroken adds to v the decision on what the state holds and is broken.
func (s Subject) decideBroken(v Verdict, moment Moment) Verdict {
	plannedToGo := s.State.Tainted || s.Action == model.Replace || !s.meantToStay(moment)
	goesUnaided := plannedToGo && s.State.Protection == owner.Unprotected
	decision := s.AskToRebuild(moment)
	switch {
	case moment == AfterApply:
		// A failure deletes nothing, so its rebuild is for a later run.
	case decision == gate.Allowed && !goesUnaided:
		v.Repairs = append(v.Repairs, Rebuild)
	case decision != gate.Allowed && s.replacesImport(moment) && !v.Has(Complete):
		v.Finding = ReplacesImport
	case goesUnaided:
		// That is in Terraform's own plan, which is the user's to approve.
	default:
		v.Finding, v.Refusal = KeptBroken, decision
	}
	return v
}

// decideWorking adds to v the decision on what the state holds and is healthy, or may become so.
func (s Subject) decideWorking(v Verdict, moment Moment) Verdict {
	if s.State.Tainted && s.meantToStay(moment) && s.taintedByCreate(moment) {
		v.Repairs = append(v.Repairs, Untaint)
		v.Unproven = !s.Proven()
	}
	replaced := !v.Has(Untaint) && (s.State.Tainted || s.Action == model.Replace)
	leftover := s.hasLeftoverPool() && !s.closed() && s.meantToStay(moment) && !replaced
	removal := s.askToRemoveDefaultPool(moment)
	// While the state says false, Terraform's own plan removes the pool.
	if leftover && s.State.RemovesDefaultPool && removal == gate.Allowed {
		v.Repairs = append(v.Repairs, RemoveDefaultPool)
	}

	switch {
	case len(v.Repairs) > 0:
	case s.replacesImport(moment):
		v.Finding = ReplacesImport
	case leftover && s.State.RemovesDefaultPool:
		v.Finding, v.Refusal = KeptDefaultPool, removal
	case !leftover && s.isSound(moment):
		v.Finding = Sound
	}
	return v
}

// meantToStay reports whether the user has asked for neither its deletion nor its replacement.
func (s Subject) meantToStay(moment Moment) bool {
	return moment != BeforeDestroy && s.Action != model.Delete && !s.Named
}

func (s Subject) replacesImport(moment Moment) bool {
	return s.Imported() && s.Action == model.Replace && s.meantToStay(moment)
}

// hasLeftoverPool reports whether a cluster has a default pool although remove_default_node_pool is set.
func (s Subject) hasLeftoverPool() bool {
	storedRemoval := s.State != nil && s.State.RemovesDefaultPool
	return s.DefaultPool.Exists && (s.RemovesDefaultPool || storedRemoval)
}

// isSound reports whether its open entries have nothing more to do.
func (s Subject) isSound(moment Moment) bool {
	if s.Imported() && !s.meantToStay(moment) {
		return false
	}
	return s.hasOpenEntry() && s.Health == Healthy && !s.State.Faulty()
}

// taintedByCreate tells a taint that a create left from a user's or a provisioner's.
func (s Subject) taintedByCreate(moment Moment) bool {
	switch {
	case s.closed():
		return false
	case s.State.NeverRead, s.Create == Failed, s.outlastedTimeout():
		return true
	case s.Provisioned:
		return false
	case moment == AfterApply && s.Proven():
		return true
	}
	// A replacement that was cut short leaves the old resource's taint on the new one.
	return s.provenByAny(func(e journal.Entry) bool { return e.Stage == journal.Tainted || e.Replaces })
}
