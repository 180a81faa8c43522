package survey

import (
	"slices"
	"time"

	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

// The functions here say what a survey means for the journal. They write nothing.

// Intents returns an entry for every cluster and pool that the plan may create.
func (found *Survey) Intents() []journal.Entry {
	var intents []journal.Entry
	waits := found.hasOtherWork()
	for _, s := range found.Subjects.Where((*Subject).Creates) {
		isNew := s.Action == model.Create
		if isNew && s.Exists() {
			continue // It was there first, whatever date it bears.
		}
		intents = append(intents, journal.Entry{
			Address: s.Address, ID: s.Wanted, Prefix: s.Prefix,
			Absent: isNew && s.Health == repair.Absent, Replaces: !isNew, Waits: waits,
		})
	}
	return intents
}

// hasOtherWork reports whether the apply may act on anything but clusters and pools.
func (found *Survey) hasOtherWork() bool {
	if found.Plan.Origin == tool.Foreseen {
		return slices.ContainsFunc(found.Loaded.Blocks, func(block eval.Block) bool { return !spec.IsGKE(block.Type) })
	}
	return slices.ContainsFunc(found.Plan.Changes, func(change *planfile.Change) bool { return change.Pending() && !spec.IsGKE(change.Type) })
}

// RepairEntries returns the entries to note before the repairs are made. They
// keep later runs looking at each resource until it is sound, and prove nothing.
func (all Subjects) RepairEntries() journal.Edit {
	var edit journal.Edit
	for _, s := range all {
		entry := journal.Entry{Address: s.Address, ID: s.ID, Stage: journal.Repaired, Noted: journal.Now()}
		switch {
		case s.Verdict.Has(repair.Import):
			entry.Stage = journal.Importing
			edit.Add = append(edit.Add, entry)
		case s.Exists() && !slices.ContainsFunc(s.Entries, journal.Entry.Open):
			edit.Add = append(edit.Add, entry)
		}
	}
	return edit
}

// NamedEntries records which tainted resources the plan saved at path replaces
// at the user's request, so that no repair undoes that when it is applied.
func (found *Survey) NamedEntries(path string) journal.Edit {
	var edit journal.Edit
	for _, s := range found.Subjects.Where(func(s *Subject) bool { return s.Named && s.State != nil && s.State.Tainted }) {
		edit.Add = append(edit.Add, journal.Entry{Address: s.Address, ID: s.ID, Stage: journal.Named, Noted: journal.Now(), Plan: Digest(path)})
	}
	return edit
}

// Updates brings the subjects' entries up to date. attempt is the time on the
// entries of the apply that has just ended, or zero.
func (found *Survey) Updates(attempt time.Time) journal.Edit {
	var edit journal.Edit
	for _, s := range found.Subjects {
		if s.isSettled() {
			edit.Remove = append(edit.Remove, s.Entries...)
			// Google's clock may be ahead of ours.
			closed := slices.MaxFunc([]time.Time{journal.Now(), s.Created.UTC()}, time.Time.Compare)
			edit.Add = append(edit.Add, journal.Entry{Address: s.Address, ID: s.ID, Stage: journal.Closed, Noted: closed})
			continue
		}
		for _, entry := range s.Entries {
			if s.hasNoUseFor(entry, attempt) {
				edit.Remove = append(edit.Remove, entry)
			} else {
				edit.Replace(entry, s.updated(entry, attempt))
			}
		}
	}
	return edit
}

// isSettled reports whether no later run could do more for the subject.
func (s *Subject) isSettled() bool {
	if s.Verdict.Finding != repair.KeptDefaultPool {
		return s.Verdict.Finding == repair.Sound
	}
	// A later look at the operations could show no more of where that pool came from.
	return s.Evidence.HistoryComplete && s.Health == repair.Healthy && s.Lags() && !s.State.Faulty()
}

// CreatedBy reports whether the apply whose entries bear that time made what GKE has.
func (s *Subject) CreatedBy(attempt time.Time) bool {
	return s.Exists() && slices.ContainsFunc(s.Entries, func(e journal.Entry) bool { return e.Noted.Equal(attempt) && s.ProvenBy(e) })
}

// hasNoUseFor reports whether an entry can no longer bear on any decision.
func (s *Subject) hasNoUseFor(entry journal.Entry, attempt time.Time) bool {
	// Until then it may belong to another run, which is about to send its create.
	over := entry.Noted.Equal(attempt) || entry.Lapsed(time.Now())
	switch {
	case s.Health == repair.Absent:
		return over
	case s.State != nil:
		// An import's entry has done its work once the user has had the resource replaced.
		return entry.Stage == journal.Importing && s.CreatedBy(attempt)
	case !s.Findable():
		return over && len(s.Strays) == 0
	case s.Exists() && !s.NeedsRepair():
		return over && (entry.Held || !entry.Proves(s.Created, s.At))
	}
	return false
}

// updated returns an intent with what has been learnt of its resource.
func (s *Subject) updated(entry journal.Entry, attempt time.Time) journal.Entry {
	if !s.Exists() || !s.ProvenBy(entry) {
		return entry
	}
	entry.Held = s.State != nil
	if entry.Noted.Equal(attempt) {
		entry.Failed = s.Health == repair.Broken
		if s.State != nil && s.State.Tainted {
			entry.Stage = journal.Tainted
		}
	}
	return entry
}

// Gone removes the entries of what an apply has deleted or dropped from the
// state. Those of that apply itself are for a new resource of the same name.
func (found *Survey) Gone(j *journal.Journal, attempt time.Time) journal.Edit {
	gone := map[spec.ID]bool{}
	for _, change := range found.Plan.Changes {
		leaves := change.Action() == model.Delete || change.Does(model.Forget)
		if leaves && spec.IsGKE(change.Type) && change.Deposed == "" {
			id := repair.ReadStored(change.Type, change.Before()).ID
			gone[id] = id.Complete()
		}
	}
	return journal.Edit{Remove: j.Entries(func(e journal.Entry) bool {
		return (gone[e.ID] || gone[e.ID.ClusterID()]) && !e.Noted.Equal(attempt)
	})}
}

// Held marks the entries of an interrupted apply whose resources the state holds.
func Held(j *journal.Journal, stored map[string]*repair.Stored, attempt time.Time) journal.Edit {
	var edit journal.Edit
	for _, entry := range j.Entries(func(e journal.Entry) bool { return e.Noted.Equal(attempt) }) {
		// In a replacement, the state may hold only the earlier resource.
		resource := stored[entry.Address]
		if resource == nil || (entry.Replaces && resource.Operation == "") {
			continue
		}
		entry.Held = true
		edit.Add = append(edit.Add, entry)
	}
	return edit
}
