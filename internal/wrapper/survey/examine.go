package survey

import (
	"context"
	"maps"
	"slices"

	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

// examine adds the state, the journal and GKE to the subjects that may need
// repair, and decides on each. It adds the subjects that only those know of.
func (v *Surveyor) examine(ctx context.Context, found *Survey) error {
	found.State, found.StateErr = v.Tool.State()
	if found.StateErr != nil {
		return context.Cause(ctx)
	}
	found.stored = repair.StoredIn(found.State)
	found.attachState()
	found.Subjects = append(found.Subjects, found.unreached()...)
	attachEntries(v.Journal, found.Subjects)
	found.Subjects = append(found.Subjects, v.unclaimed(found)...)

	suspects := found.Subjects.Where(found.isSuspect)
	v.nameGenerated(ctx, found, suspects)
	if err := v.observeAtRest(ctx, found, suspects); err != nil {
		return err
	}
	for _, s := range suspects {
		v.decide(found, s)
	}
	found.dropNeedlessImports()
	v.findStrays(ctx, found)
	return nil
}

// isSuspect reports whether a subject is worth a look at GKE.
func (found *Survey) isSuspect(s *Subject) bool {
	switch {
	case s.Lags():
		return true
	case found.Moment == repair.AfterApply:
		return false
	case found.Moment == repair.InRepair, found.Moment == repair.InAskedRepair:
		return s.Creates() || s.RemovesDefaultPool || s.Named
	}
	return s.Creates() || deletesProtected(s)
}

// attachState gives each subject what the state holds for it.
func (found *Survey) attachState() {
	movedAway := map[string]bool{}
	for _, change := range found.Plan.Changes {
		if change.StateAddress() != change.Address {
			movedAway[change.StateAddress()] = true
		}
	}
	for _, s := range found.Subjects {
		if found.Moment == repair.AfterApply {
			// Terraform records a move before it applies anything.
			s.StateAddress = s.Address
		}
		s.State = found.stored[s.StateAddress]
		if s.Action == model.Create && movedAway[s.Address] && found.Moment != repair.AfterApply {
			s.State = nil
		}
		switch {
		case s.State != nil:
			s.ID, s.Protection.LastApplied = s.State.ID, s.State.Protection
		case s.Creates():
			s.ID = s.Wanted
		}
	}
}

// unreached returns the faulty resources in the state that a failed plan did not get to.
func (found *Survey) unreached() Subjects {
	refusal := found.Plan.Refusal
	if refusal == nil {
		return nil
	}
	reached := map[string]bool{}
	for _, s := range found.Subjects {
		reached[s.StateAddress] = true
	}
	named := canonical(found.Line.Values("replace"))
	var rest Subjects
	for _, address := range slices.Sorted(maps.Keys(found.stored)) {
		stored := found.stored[address]
		inScope := !found.Line.Narrowed() || refusal.Says(address)
		if reached[address] || !stored.Faulty() || !inScope {
			continue
		}
		s := newSubject(address, stored.ID)
		s.State, s.Action, s.Access, s.Named = stored, model.NoOp, found.anyAccess(), named[address]
		// What the files say of it is not known, so nothing may delete it.
		s.Protection.InFile, s.Protection.LastApplied = owner.PreventDestroy, stored.Protection
		rest = append(rest, s)
	}
	return rest
}

// anyAccess is for a subject that the plan says nothing about. It may be nil.
func (found *Survey) anyAccess() *spec.Access {
	for _, s := range found.Subjects {
		if s.Access != nil {
			return s.Access
		}
	}
	return nil
}

// attachEntries gives each subject the journal's entries that concern it.
func attachEntries(j *journal.Journal, all Subjects) {
	byAddress, byID := map[string][]journal.Entry{}, map[spec.ID][]journal.Entry{}
	for _, entry := range j.Entries(func(journal.Entry) bool { return true }) {
		byAddress[entry.Address] = append(byAddress[entry.Address], entry)
		byID[entry.ID] = append(byID[entry.ID], entry)
	}
	for _, s := range all {
		s.Entries = nil
		for _, entry := range slices.Concat(byAddress[s.Address], byID[s.ID]) {
			if entry.Concerns(s.Address, s.ID) && !slices.Contains(s.Entries, entry) {
				s.Entries = append(s.Entries, entry)
			}
		}
	}
}

// unclaimed returns a subject for each open entry whose resource is neither in
// a whole plan nor in the state.
func (v *Surveyor) unclaimed(found *Survey) Subjects {
	if found.Plan.Partial {
		return nil
	}
	claimed, accounted := map[journal.Entry]bool{}, found.storedIDs()
	for _, s := range found.Subjects {
		// The new half of a replacement under a generated name is not the pool in the state.
		hasNewHalf := s.Action == model.Replace && s.State != nil && !s.State.Tainted
		for _, entry := range s.Entries {
			claimed[entry] = entry.Prefix == "" || !hasNewHalf
		}
	}
	for _, change := range found.Plan.Changes {
		if change.Importing && spec.IsGKE(change.Type) {
			accounted[repair.ReadStored(change.Type, change.Before()).ID] = true
		}
	}
	var rest Subjects
	for _, entry := range v.Journal.Entries(journal.Entry.Open) {
		s := newSubject(entry.Address, entry.ID)
		if claimed[entry] || (accounted[entry.ID] && !s.isUnnamedPool()) {
			continue
		}
		s.Entries, s.Prefix, s.Access = []journal.Entry{entry}, entry.Prefix, found.anyAccess()
		rest = append(rest, s)
	}
	return rest
}

// observeAtRest observes the suspects, after waiting for those that GKE is still
// working on and that are worth it.
func (v *Surveyor) observeAtRest(ctx context.Context, found *Survey, suspects Subjects) error {
	for {
		forEach(ctx, suspects, v.Cloud.observe)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		found.identifyDefaultPools(suspects)
		busy := suspects.Where(func(s *Subject) bool { return s.Health == repair.Busy && v.worthWaitingFor(found, s) })
		if len(busy) == 0 {
			return nil
		}
		if err := v.Cloud.await(ctx, busy); err != nil {
			return err
		}
	}
}

// worthWaitingFor is true of what is this state's, or about to be. A refusal comes at once.
func (v *Surveyor) worthWaitingFor(found *Survey, s *Subject) bool {
	switch {
	case found.Line.Subcommand == cmdline.Plan:
		return false
	case s.Action != "" && s.Proven(), s.State != nil && s.State.Operation != "":
		return true
	case s.Named && deletesProtected(s):
		return true
	}
	claimed := v.Adopt || found.Line.Subcommand == cmdline.Repair
	return claimed && len(repair.Decide(s.Subject, found.Moment).Repairs) > 0
}

// identifyDefaultPools tells the pool that came with a cluster from a resource
// that happens to be called default-pool.
func (found *Survey) identifyDefaultPools(suspects Subjects) {
	held := found.storedIDs()
	declared := map[spec.ID]*Subject{}
	for _, s := range found.Subjects {
		declared[s.ID] = s
	}
	for _, s := range suspects.Where(func(s *Subject) bool { return s.DefaultPool.Exists }) {
		id := s.ID.WithPool(spec.DefaultPoolName)
		pool := declared[id]
		switch {
		case held[id]:
			s.DefaultPool.Exists = false
		case pool == nil:
		case s.RemovesDefaultPool && s.Lags():
			// The cluster's create was cut short, so the declared pool has yet to be made.
			pool.Observed = repair.Observed{Health: repair.Absent}
		default:
			s.DefaultPool.Exists = false
		}
	}
}

// decide sets a subject's verdict, less what the command line rules out.
func (v *Surveyor) decide(found *Survey, s *Subject) {
	refusal := found.Plan.Refusal
	if refusal.Says("prevent_destroy") && refusal.Says(s.Address) {
		s.Protection.InFile = owner.PreventDestroy
	}
	if s.State != nil && s.Imported() && found.Moment != repair.AfterApply {
		s.Unrecorded = repair.Unrecorded(s.Subject, s.Declared, s.State.Attributes, found.Moment)
	}
	s.Verdict = repair.Decide(s.Subject, found.Moment)

	// A saved plan may come with a backend of its own, whose state this is not.
	wrongState := s.State == nil && s.Action != "" && s.Action != model.Create
	if wrongState {
		s.Verdict = repair.Verdict{}
	}
	if s.Verdict.Unproven && v.LeaveUnproven && !v.Adopt {
		s.Verdict.Unproven = false
		s.Verdict.Repairs = slices.DeleteFunc(s.Verdict.Repairs, func(kind repair.Kind) bool { return kind != repair.ClearOperation })
	}
	// Only a real plan that covers an import shows that it is kept.
	if s.Verdict.Finding == repair.Sound && s.Imported() && (found.Plan.Origin == tool.Probed || s.Action == "") {
		s.Verdict.Finding = repair.Nothing
	}
}

// dropNeedlessImports cancels the verdict on what only looks lost. Either the
// state holds it at another address, or it is a pool of a cluster that is about to go.
func (found *Survey) dropNeedlessImports() {
	held, going := found.storedIDs(), map[spec.ID]bool{}
	for _, s := range found.Subjects.Where(func(s *Subject) bool { return !s.IsPool }) {
		saved := s.Verdict.Has(repair.Untaint) || s.Verdict.Has(repair.Complete)
		if found.Destroying() || s.Verdict.Has(repair.Rebuild) || (s.Deletes() && !saved) {
			going[s.ID] = true
		}
	}
	for _, s := range found.Subjects.Where(func(s *Subject) bool { return s.State == nil }) {
		if held[s.ID] || (s.IsPool && going[s.ID.ClusterID()]) {
			s.Verdict = repair.Verdict{}
		}
	}
}
