package repair

import "slipway/internal/plan/gate"

// Each repair that leads to a deletion is put to the gate here.

func (s Subject) facts() gate.Facts {
	return gate.Facts{Evidence: s.Evidence, Ownership: s.ownership(), Protection: s.Protection, PoolProtection: s.PoolProtection}
}

// ownership says whose the resource is. --adopt has no part in that.
func (s Subject) ownership() gate.Ownership {
	switch {
	case s.Proven() && !s.closed():
		return gate.Ours
	case s.State != nil:
		return gate.InState
	case s.Named:
		// The state will hold it, once the user has also agreed to the import.
		return gate.InState
	}
	return gate.NotOurs
}

// AskToRebuild asks whether a broken resource may be tainted and lose its deletion_protection.
func (s Subject) AskToRebuild(moment Moment) gate.Decision {
	facts := s.facts()
	if moment == InAskedRepair && facts.Ownership == gate.InState {
		// The user will be shown the evidence, and asked about this very address.
		facts.Ownership = gate.Ours
	}
	unnamed := gate.Decide(gate.Request{Ground: gate.FailedCreate}, facts)
	if unnamed == gate.Allowed || !s.Named {
		return unnamed
	}
	// In Terraform an address names one instance: the one that the state holds.
	request := gate.Request{Ground: gate.Replace, Named: s.Evidence.Instance}
	if moment == BeforeDestroy {
		request.Ground = gate.Destroy
	}
	return gate.Decide(request, facts)
}

// WouldRebuildIfNamed reports whether -replace would be enough, with the files as they are.
func (s Subject) WouldRebuildIfNamed(moment Moment) bool {
	s.Named = true
	return s.AskToRebuild(moment) == gate.Allowed
}

// askToDestroy asks whether something may be imported so that a destroy deletes it.
func (s Subject) askToDestroy() gate.Decision {
	return gate.Decide(gate.Request{Ground: gate.Destroy}, s.facts())
}

// askToRemoveDefaultPool asks whether a cluster's default pool may be deleted.
func (s Subject) askToRemoveDefaultPool(moment Moment) gate.Decision {
	facts := gate.Facts{Evidence: s.DefaultPool, Ownership: s.ownership()}
	// The files name the pool. To run `repair` is to ask that they be carried out
	// for what the state holds, unless it holds it only through an import.
	askedFor := moment == InAskedRepair || (moment == InRepair && !s.Imported())
	if askedFor && s.State != nil {
		facts.Ownership = gate.Ours
	}
	return gate.Decide(gate.Request{Ground: gate.DefaultPool}, facts)
}

func (s Subject) mayRemoveDefaultPool(moment Moment) bool {
	return s.hasLeftoverPool() && s.askToRemoveDefaultPool(moment) == gate.Allowed
}
