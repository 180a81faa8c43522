// Package gate allows or refuses every delete, taint and lifting of protection
// that slipway makes. It is pure. It needs positive evidence, so the zero value
// of every fact about the resource refuses.
package gate

import (
	"time"

	"slipway/internal/health"
	"slipway/internal/owner"
)

// MaxRebuildAge is the age from which a failed create goes only by name.
const MaxRebuildAge = 24 * time.Hour

// Ground is why a cluster or pool would go. Tainting it, lifting its protection
// and importing it ahead of a destroy all lead to its deletion, so they need the
// same ground as the deletion itself.
type Ground int

// The grounds.
const (
	// Destroy is the destroy command, for something that the files declare.
	Destroy Ground = iota + 1
	// Replace is --replace ADDRESS or ADDRESS@ID.
	Replace
	// Prune is --prune NAME, for something that the files no longer declare.
	Prune
	// FailedCreate is the rebuild of something that nobody named.
	FailedCreate
	// DefaultPool is remove_default_node_pool. It includes the temporary pool
	// that slipway builds because GKE creates no cluster without one.
	DefaultPool
	// Superseded is an older generation of a pool whose address --replace names.
	Superseded
	// Bridge is the temporary pool that held another's pods during a roll.
	Bridge
	// ControllerDelete is `controller delete NAME`.
	ControllerDelete
)

// Request is a proposed deletion.
type Request struct {
	Ground Ground
	// Named is the ID that the user gave in ADDRESS@ID or NAME@ID, or "".
	Named health.Instance
	// Planned is the instance that the approved plan showed. It is "" while planning.
	Planned health.Instance
}

// Ownership is whose a cluster or pool is.
type Ownership int

// The kinds of ownership.
const (
	// OwnerUnknown means that the labels or the journal could not be read.
	OwnerUnknown Ownership = iota
	// Ours is proven by the cluster's labels, or under Terraform by the journal.
	Ours
	// InState is held by Terraform's state, though the journal does not prove its create.
	InState
	// NotOurs is everything else. That includes what only --adopt claims.
	NotOurs
)

// Protection is what keeps a cluster or pool from deletion.
type Protection struct {
	InFile owner.Protection
	// LastApplied comes from the cluster's labels, or from Terraform's state.
	LastApplied owner.Protection
}

// Facts are what a fresh read shows of the cluster or pool.
type Facts struct {
	// Evidence comes from health.Examine.
	health.Evidence
	Ownership  Ownership
	Protection Protection
	// PoolProtection is the strongest protection among the pools that would go with a cluster.
	PoolProtection Protection
	// Declared is true if the files declare it. It matters to Prune and DefaultPool.
	Declared bool
	// Forced is true if it differs from the files in a way that GKE cannot change in place.
	Forced bool
	// Recorded is true for a pool that slipway's own record ties to the ground.
	// A bridge is in the cluster's labels. A superseded pool has a name derived
	// from its address, or is in the labels as adopted.
	Recorded bool
	// SuccessorReady is true once the pool that takes over from a superseded
	// pool or a bridge is ready.
	SuccessorReady bool
}

// Decide returns Allowed, or the first reason to refuse.
func Decide(request Request, facts Facts) Decision {
	switch {
	case !facts.Exists:
		return NotSeen
	case request.Planned.Differs(facts.Instance):
		return ChangedSincePlan
	case request.Ground == ControllerDelete:
		// An instance has no owner and no protection, and the user typed its name.
		return Allowed
	case facts.Ownership == OwnerUnknown:
		return OwnershipUnknown
	case facts.Ownership == NotOurs:
		return SomeoneElses
	case request.Named.Differs(facts.Instance):
		return OtherInstance
	case request.Named != "" && !request.Named.Same(facts.Instance):
		return InstanceUnknown
	}

	switch request.Ground {
	case Destroy:
		return decideDestroy(request, facts)
	case Replace:
		return decideReplace(request, facts)
	case Prune:
		return decidePrune(request, facts)
	case FailedCreate:
		return decideFailedCreate(facts)
	case DefaultPool:
		return decideDefaultPool(facts)
	case Superseded, Bridge:
		return decideRetired(facts)
	default:
		return NoGround
	}
}

func decideDestroy(request Request, facts Facts) Decision {
	if namesBrokenInstance(request, facts) {
		facts = withoutLastApplied(facts)
	}
	if neverRan(facts) == Allowed {
		facts.Protection.LastApplied = withoutDeletionProtection(facts.Protection.LastApplied)
	}
	return unprotected(facts)
}

func decideReplace(request Request, facts Facts) Decision {
	// ADDRESS alone must be safe to repeat, so it covers only what a replacement cures.
	needsTrouble := request.Named == "" && !facts.Forced
	switch {
	case needsTrouble && !facts.Troubled():
		return NothingToReplace
	case needsTrouble && facts.Settling:
		return MayRecover
	}
	if namesBrokenInstance(request, facts) {
		facts = withoutLastApplied(facts)
	}
	if neverRan(facts) == Allowed {
		facts = overridingDeletionProtection(facts)
	}
	return unprotected(facts)
}

func decidePrune(request Request, facts Facts) Decision {
	if facts.Declared {
		return StillDeclared
	}
	if namesBrokenInstance(request, facts) {
		facts = withoutLastApplied(facts)
	}
	return unprotected(facts)
}

func decideFailedCreate(facts Facts) Decision {
	if facts.Ownership != Ours {
		return NotProvenOurs
	}
	proof := neverRan(facts)
	if !proof.AllowedOrLater() {
		return proof
	}
	if protection := unprotected(overridingDeletionProtection(facts)); protection != Allowed {
		return protection
	}
	return proof
}

// neverRan returns Allowed only if all that shows a failed create is known.
func neverRan(facts Facts) Decision {
	switch {
	case facts.Status != health.Error:
		return NotInError
	case facts.AgeKnown && facts.Age >= MaxRebuildAge:
		return TooOld
	case !facts.HistoryComplete:
		return HistoryUnknown
	case !facts.CreateFound:
		return CreateNotOnRecord
	case facts.CreateError == "":
		return CreateDidNotFail
	case !facts.AgeKnown:
		return AgeUnknown
	case facts.OtherWork:
		return OtherWorkSince
	case !facts.ReportsCreateError:
		return OtherError
	case facts.Recovered:
		return Recovered
	case facts.HasWorkloads:
		return HasWorkloads
	case facts.IsPool && !facts.VMsCounted:
		return VMsUnknown
	case facts.IsPool && facts.VMsRunning > 0:
		return VMsRunning
	case facts.Settling:
		return MayRecover
	}
	return Allowed
}

func decideDefaultPool(facts Facts) Decision {
	switch {
	case facts.Ownership != Ours:
		return NotProvenOurs
	case facts.Declared:
		return StillDeclared
	case facts.Origin == health.AddedLater:
		return AddedLater
	case facts.Origin != health.CameWithCluster:
		return OriginUnknown
	}
	return unprotected(facts)
}

// decideRetired decides on a pool that another has taken over from.
func decideRetired(facts Facts) Decision {
	if !facts.Recorded {
		return NotRecorded
	}
	if protection := unprotected(facts); protection != Allowed {
		return protection
	}
	if !facts.SuccessorReady {
		return SuccessorNotReady
	}
	return Allowed
}

func unprotected(facts Facts) Decision {
	switch {
	case facts.Protection.InFile != owner.Unprotected:
		return ProtectedInFile
	case facts.PoolProtection.InFile != owner.Unprotected:
		return PoolProtectedInFile
	case facts.Protection.LastApplied != owner.Unprotected:
		return ProtectedAtLastApply
	case facts.PoolProtection.LastApplied != owner.Unprotected:
		return PoolProtectedAtLastApply
	}
	return Allowed
}

// namesBrokenInstance reports whether the files alone decide on protection.
// Something broken may accept no update, so no apply could lift it.
func namesBrokenInstance(request Request, facts Facts) bool {
	return request.Named != "" && facts.Troubled()
}

func withoutLastApplied(facts Facts) Facts {
	facts.Protection.LastApplied = owner.Unprotected
	facts.PoolProtection.LastApplied = owner.Unprotected
	return facts
}

// overridingDeletionProtection sets deletion_protection aside, and leaves
// prevent_destroy and deletion_policy in force.
func overridingDeletionProtection(facts Facts) Facts {
	facts.Protection.InFile = withoutDeletionProtection(facts.Protection.InFile)
	facts.Protection.LastApplied = withoutDeletionProtection(facts.Protection.LastApplied)
	return facts
}

func withoutDeletionProtection(protection owner.Protection) owner.Protection {
	if protection == owner.DeletionProtection {
		return owner.Unprotected
	}
	return protection
}
