package survey

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/repair"
)

// Subject is a cluster or pool that a run has to do with, and the verdict on it.
type Subject struct {
	repair.Subject
	Verdict repair.Verdict

	IsPool bool
	// StateAddress differs from Address if the plan moves it.
	StateAddress string
	// Change is its entry in the plan, or nil.
	Change *planfile.Change
	// Declared holds the attributes that the files give it, or is nil.
	Declared *model.Value
	// Wanted is the ID that the plan gives it. ID is that of what is there now.
	Wanted spec.ID
	// Prefix is how the provider will start the name of a pool that has none.
	Prefix string

	// Access is nil if the plan does not say how to reach it.
	Access *spec.Access
	// Cluster is the declared cluster, or the pool's. Both are nil if it is not declared.
	Cluster *spec.Cluster
	Pool    *spec.Pool
	// Live is its cluster as last seen.
	Live *container.Cluster
	// Strays may be what an earlier run created for it, if its name is not known.
	Strays []spec.ID

	// reportedUnhealthy is true if the apply that has just ended failed on it with an error that tends to pass.
	reportedUnhealthy bool
}

func newSubject(address string, id spec.ID) *Subject {
	return &Subject{
		Subject:      repair.Subject{Address: address, ID: id},
		IsPool:       model.ParseAddress(address).Type == spec.PoolType,
		StateAddress: address,
		Wanted:       id,
	}
}

// Creates reports whether the plan builds the subject, anew or again.
func (s *Subject) Creates() bool { return s.Action == model.Create || s.Action == model.Replace }

// Deletes reports whether the plan deletes what is there now.
func (s *Subject) Deletes() bool { return s.Action == model.Delete || s.Action == model.Replace }

// Changes reports whether the plan does anything to it.
func (s *Subject) Changes() bool { return s.Action != "" && s.Action != model.NoOp }

// Findable reports whether enough of the ID is known to look for the subject.
func (s *Subject) Findable() bool { return s.ID.Complete() && (!s.isUnnamedPool() || s.Prefix != "") }

func (s *Subject) isUnnamedPool() bool { return s.IsPool && s.ID.Pool == "" }

// NeedsRepair reports whether the verdict calls for any repair.
func (s *Subject) NeedsRepair() bool { return len(s.Verdict.Repairs) > 0 }

// Subjects is a list of subjects.
type Subjects []*Subject

// Where returns those that keep accepts.
func (all Subjects) Where(keep func(*Subject) bool) Subjects {
	return slices.DeleteFunc(slices.Clone(all), func(s *Subject) bool { return !keep(s) })
}

// Any reports whether match accepts one of them.
func (all Subjects) Any(match func(*Subject) bool) bool { return slices.ContainsFunc(all, match) }

// Needing returns those whose verdict calls for a repair of that kind.
func (all Subjects) Needing(kind repair.Kind) Subjects {
	return all.Where(func(s *Subject) bool { return s.Verdict.Has(kind) })
}

// Addresses returns their addresses.
func (all Subjects) Addresses() []string {
	var addresses []string
	for _, s := range all {
		addresses = append(addresses, s.Address)
	}
	return addresses
}

// ByAddress indexes them.
func (all Subjects) ByAddress() map[string]*Subject {
	index := map[string]*Subject{}
	for _, s := range all {
		index[s.Address] = s
	}
	return index
}

// Confirm reports whether each of the earlier subjects is still the same
// instance, and needs just the same repairs.
func (all Subjects) Confirm(earlier Subjects) bool {
	now := all.Where((*Subject).NeedsRepair).ByAddress()
	return !earlier.Any(func(was *Subject) bool {
		is := now[was.Address]
		if is == nil || is.ID != was.ID || is.Evidence.Instance.Differs(was.Evidence.Instance) {
			return true
		}
		return !slices.Equal(is.Verdict.Repairs, was.Verdict.Repairs)
	})
}
