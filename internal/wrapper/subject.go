package wrapper

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/changes"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// subject is a cluster or pool that a run has to do with.
type subject struct {
	repair.Subject
	verdict repair.Verdict

	// held is its address in the state, which differs if the plan moves it.
	held   string
	isPool bool
	// change is its entry in plan.
	change changes.Resource
	plan   *changes.Plan
	// unfinished is true if the plan itself shows signs of an interrupted create.
	unfinished bool
	// wanted is the ID that the plan gives it. ID is that of what is there now.
	wanted spec.ID
	// prefix is how the provider will start the name of a pool that has none.
	prefix string

	access *spec.Access
	// cluster is the wanted cluster, or the pool's. Both are nil if it is not declared.
	cluster *spec.Cluster
	pool    *spec.Pool
	// live is its cluster as last seen.
	live *container.Cluster
	// reported is what the apply that has just ended said, if it failed on the subject.
	reported string
	// witnessed is its create as we saw it end, if GKE has no record of it.
	witnessed *container.Operation
	// strays may be what an earlier run created for it, if its name is not known.
	strays []spec.ID
}

// creates reports whether the plan builds the subject, anew or again.
func (s *subject) creates() bool { return s.Action == model.Create || s.Action == model.Replace }

// findable reports whether enough of the ID is known to look for the subject.
func (s *subject) findable() bool {
	return s.ID.Complete() && (!s.isPool || s.ID.Pool != "" || s.prefix != "")
}

func (s *subject) entriesAt(stage journal.Stage) []journal.Entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e journal.Entry) bool { return e.Stage != stage })
}

func newSubject(address string, id spec.ID) *subject {
	return &subject{
		Subject: repair.Subject{Address: address, ID: id},
		held:    address, wanted: id, isPool: stateedit.ParseAddress(address).Type == spec.PoolType,
	}
}

type subjects []*subject

func (all subjects) where(keep func(*subject) bool) subjects {
	return slices.DeleteFunc(slices.Clone(all), func(s *subject) bool { return !keep(s) })
}

func (all subjects) repairable() subjects {
	return all.where(func(s *subject) bool { return len(s.verdict.Repairs) > 0 })
}

// confirm reports whether each of the earlier subjects still needs just the same repairs.
func (all subjects) confirm(earlier subjects) bool {
	type key struct {
		address string
		id      spec.ID
	}
	needed := map[key][]repair.Kind{}
	for _, s := range all {
		needed[key{s.Address, s.ID}] = s.verdict.Repairs
	}
	return !slices.ContainsFunc(earlier, func(s *subject) bool { return !slices.Equal(needed[key{s.Address, s.ID}], s.verdict.Repairs) })
}

// stuck reports whether a stored operation would make a plan fail.
func (all subjects) stuck() bool {
	return slices.ContainsFunc(all, func(s *subject) bool { return s.verdict.Has(repair.ClearOperation) })
}
