package wrapper

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/changes"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// generatedPrefix starts the name of a pool that has neither name nor name_prefix.
const generatedPrefix = "terraform-"

func (r *run) destroying() bool { return r.line.Destroys() || r.saved.Destroys }

func (r *run) moment() repair.Moment {
	if r.destroying() {
		return repair.BeforeDestroy
	}
	return repair.BeforeApply
}

// forget drops what has been read from the state and from GKE.
func (r *run) forget() { r.state, r.Connector = nil, gcp.NewConnector(r.Connector.Options) }

// survey gathers the facts about a plan's clusters and pools, and decides on
// each. When nothing is wrong it runs no command, and when the plan creates
// nothing it reads nothing from Google either.
func (r *run) survey(ctx context.Context, p *plan) (subjects, error) {
	found := r.planned(p)
	if !p.probe && !r.destroying() && len(r.openEntries()) == 0 && !slices.ContainsFunc(found, func(s *subject) bool {
		return s.Action != model.NoOp || s.unfinished
	}) {
		return found, nil
	}
	if err := r.describe(p, found); err != nil {
		return nil, err
	}
	if r.destroying() && !p.probe && r.mayMissSome(ctx, p, found) {
		var err error
		if found, err = r.withDeclared(found); err != nil {
			return nil, err
		}
	}
	return r.examine(ctx, p, found, r.moment())
}

// planned returns the subjects in a plan.
func (r *run) planned(p *plan) subjects {
	var found subjects
	blocks := p.Blocks()
	named := map[string]bool{}
	for _, address := range append(r.line.Values("replace"), r.namedIn(p)...) {
		named[stateedit.ParseAddress(address).Canonical] = true
	}
	for _, change := range p.Resources {
		// What the user imports or forgets is the user's business.
		if change.Mode != "managed" || !spec.IsGKE(change.Type) || change.Deposed != "" || change.Importing != nil || change.Does("forget") {
			continue
		}
		prior := change.Prior()
		s := newSubject(change.Address, stateedit.IDOf(change.Type, prior))
		s.unfinished = stateedit.Unfinished(prior)
		s.change, s.held, s.Action = change, cmp.Or(change.Previous, change.Address), actionOf(change.Change)
		s.plan, s.Named = p.Plan, named[change.Address] || change.Reason == "replace_by_request"
		s.Provisioned = blocks[stateedit.ParseAddress(change.Address).Block].Provisioned
		s.RemovesDefaultPool = change.Declared()["remove_default_node_pool"] == true
		found = append(found, s)
	}
	return found
}

func actionOf(c changes.Change) model.Action {
	switch {
	case c.Does("create") && c.Does("delete"):
		return model.Replace
	case c.Does("create"):
		return model.Create
	case c.Does("delete"):
		return model.Delete
	case c.Does("update"):
		return model.Update
	}
	return model.NoOp
}

// describe adds what the plan wants each subject to be, and how to reach it.
func (r *run) describe(p *plan, found subjects) error {
	loaded, err := r.stackOf(p)
	if err != nil {
		return err
	}
	byAddress := map[string]*subject{}
	for _, s := range found {
		byAddress[s.Address] = s
	}
	for _, cluster := range loaded.Clusters {
		if s := byAddress[cluster.Address]; s != nil && !cluster.External {
			s.cluster, s.access, s.wanted = cluster, cluster.Access, cluster.ID
		}
		for _, pool := range cluster.Pools {
			if s := byAddress[pool.Address]; s != nil && pool.Kind == spec.Separate {
				s.cluster, s.pool, s.access = cluster, pool, cluster.Access
				s.wanted = cmp.Or(pool.Elsewhere, cluster.ID).WithPool(pool.API.Name)
				if pool.Generated && s.creates() {
					s.wanted.Pool, s.prefix = "", cmp.Or(pool.NamePrefix, generatedPrefix)
				}
			}
		}
	}
	accesses := map[*model.Provider]*spec.Access{}
	for _, deleted := range loaded.Deleted {
		if s := byAddress[deleted.Address]; s != nil && s.access == nil {
			if accesses[deleted.Provider] == nil {
				accesses[deleted.Provider] = load.AccessOf(deleted, r.Environ)
			}
			s.access = accesses[deleted.Provider]
		}
	}
	for _, s := range found {
		if s.Action == model.Create {
			s.ID = s.wanted
		}
	}
	return nil
}

// mayMissSome reports whether something declared may exist and yet be missing
// from the state, which a plan to destroy would not show.
func (r *run) mayMissSome(ctx context.Context, p *plan, found subjects) bool {
	if len(r.openEntries()) > 0 {
		return true
	}
	if slices.Contains(r.Skip, cause.AlreadyExists) {
		return false
	}
	held, ids := map[string]bool{}, map[spec.ID]bool{}
	for _, s := range found {
		held[stateedit.ParseAddress(s.Address).Block], ids[s.ID] = true, true
	}
	clusters := slices.ContainsFunc(found, func(s *subject) bool { return !s.isPool })
	for address, block := range p.Blocks() {
		// A pool goes with its cluster.
		if !held[address] && (block.Type == spec.ClusterType || block.Type == spec.PoolType && !clusters) {
			return true
		}
	}
	// One instance of a block may be missing, if the project has a cluster to spare.
	return slices.ContainsFunc(found, func(s *subject) bool {
		if s.isPool || s.Address == stateedit.ParseAddress(s.Address).Block {
			return false
		}
		listing, err := r.listing(ctx, s)
		return err == nil && slices.ContainsFunc(slices.Collect(maps.Keys(listing.Clusters)), func(id spec.ID) bool { return !ids[id] })
	})
}

// withDeclared adds to the subjects of a plan to destroy those that are declared.
func (r *run) withDeclared(found subjects) (subjects, error) {
	p, err := r.probe()
	if p == nil {
		return nil, err
	}
	declared := r.planned(p)
	if err := r.describe(p, declared); err != nil {
		return nil, err
	}
	going := map[string]*subject{}
	clusters := map[spec.ID]bool{}
	for _, s := range found {
		going[s.Address], clusters[s.ID] = s, true
	}
	for _, d := range declared {
		if s := going[d.Address]; s != nil {
			s.change.After = d.change.After
		} else if d.Action == model.Create && (!d.isPool || !clusters[d.ID.WithPool("")]) {
			found = append(found, d)
		}
	}
	return found, nil
}

// examine adds the journal, the state and GKE to the subjects that need them,
// and decides. It returns found with the subjects that only those know of.
func (r *run) examine(ctx context.Context, p *plan, found subjects, moment repair.Moment) (subjects, error) {
	r.attachEntries(found)
	creating := found.where(func(s *subject) bool { return s.Action == model.Create && moment != repair.AfterApply })
	doubtful := p.probe || len(r.openEntries()) > 0 || r.anyExists(ctx, creating) || slices.ContainsFunc(found, func(s *subject) bool {
		return s.Action == model.Replace || s.unfinished || s.protectedDelete()
	})
	if !doubtful {
		return found, context.Cause(ctx)
	}

	current, err := r.pull()
	if err != nil {
		return nil, err
	}
	found = r.attachState(p, found, current, moment)
	r.attachEntries(found)
	found = append(found, r.unclaimed(p, found, current)...)
	suspects := found.where(func(s *subject) bool {
		return s.Lags() || s.creates() && moment != repair.AfterApply || s.unfinished || p.probe && s.RemovesDefaultPool
	})
	r.nameGenerated(ctx, suspects, current)

	// Waiting is for what is ours, or about to be: a refusal comes at once.
	waits := r.line.Subcommand != cmdline.Plan
	err = r.lookAtAll(ctx, suspects, found, current, func(s *subject) bool {
		v := repair.Decide(s.Subject, moment)
		resuming := s.State != nil && s.State.Operation != ""
		claimed := r.Adopt || r.line.Subcommand == cmdline.Repair
		return waits && s.Action != "" && s.Proven() || waits && (resuming || claimed && len(v.Repairs) > 0)
	})
	if err != nil {
		return nil, err
	}
	for _, s := range suspects {
		if s.State != nil && len(s.entriesAt(journal.Importing)) > 0 && moment != repair.AfterApply {
			s.Unrecorded = repair.Unrecorded(s.Subject, s.declared(), s.State.Attributes())
		}
		s.verdict = r.allowed(p, s, repair.Decide(s.Subject, moment))
	}
	dropNeedlessImports(found, current)
	r.findStrays(ctx, found, current)
	return found, nil
}

// dropNeedlessImports cancels the import of what only looks lost: the state holds it at
// another address, or it is a pool of a cluster that is about to be replaced.
func dropNeedlessImports(found subjects, current *stateedit.State) {
	taken, going := current.IDs(), map[spec.ID]bool{}
	for _, s := range found {
		mended := s.verdict.Has(repair.Untaint) || s.verdict.Has(repair.Complete)
		going[s.ID] = going[s.ID] || s.verdict.Has(repair.Rebuild) || s.Action == model.Replace && !mended
	}
	for _, s := range found {
		if s.State == nil && (taken[s.ID] || s.isPool && going[s.ID.WithPool("")]) {
			s.verdict = repair.Verdict{}
		}
	}
}

// allowed takes from a verdict what the files or the command line rule out.
func (r *run) allowed(p *plan, s *subject, v repair.Verdict) repair.Verdict {
	skipped := v.Unproven && !r.Adopt && slices.Contains(r.Skip, cause.AlreadyExists)
	prevented := s.preventsDestroy() || strings.Contains(p.refusal, "prevent_destroy") && strings.Contains(p.refusal, s.Address)
	v.Repairs = slices.DeleteFunc(v.Repairs, func(kind repair.Kind) bool {
		return kind == repair.Rebuild && prevented || skipped && kind != repair.ClearOperation
	})
	v.Unproven = v.Unproven && slices.ContainsFunc(v.Repairs, func(kind repair.Kind) bool { return kind != repair.ClearOperation })
	// A probe or a partial plan does not show that the plan to come keeps an import.
	if v.Finding == repair.Sound && len(s.entriesAt(journal.Importing)) > 0 && (p.probe || s.Action == "") {
		v.Finding = repair.Nothing
	}
	return v
}

func (s *subject) preventsDestroy() bool {
	if s.pool != nil {
		return s.pool.PreventDestroy
	}
	return s.cluster != nil && s.cluster.PreventDestroy
}

// protectedDelete reports whether the plan deletes a cluster that the provider
// will refuse to delete.
func (s *subject) protectedDelete() bool {
	if s.isPool || s.Action != model.Delete && s.Action != model.Replace {
		return false
	}
	prior := s.change.Prior()
	return prior["deletion_protection"] == true && prior["deletion_policy"] != "ABANDON"
}

// attachEntries gives each subject the journal's entries that concern it.
func (r *run) attachEntries(found subjects) {
	byAddress, byID := map[string][]journal.Entry{}, map[spec.ID][]journal.Entry{}
	for _, e := range r.entries {
		byAddress[e.Address], byID[e.ID] = append(byAddress[e.Address], e), append(byID[e.ID], e)
	}
	for _, s := range found {
		s.Entries = nil
		for _, e := range slices.Concat(byAddress[s.Address], byID[s.ID]) {
			if e.Concerns(s.Address, s.ID) && !slices.Contains(s.Entries, e) {
				s.Entries = append(s.Entries, e)
			}
		}
	}
}

// attachState gives each subject what the state holds at its address, and adds
// the faulty instances that a failed plan did not reach.
func (r *run) attachState(p *plan, found subjects, current *stateedit.State, moment repair.Moment) subjects {
	seen := map[string]bool{}
	for _, s := range found {
		if moment == repair.AfterApply && current.Instances[s.Address] != nil {
			s.held = s.Address
		}
		seen[s.held] = true
		if s.State = current.Instances[s.held]; s.State != nil {
			s.ID = s.State.ID
		} else if s.creates() {
			s.ID = s.wanted
		}
	}
	if !p.probe || p.refusal == "" {
		return found
	}
	for _, address := range slices.Sorted(maps.Keys(current.Instances)) {
		instance := current.Instances[address]
		if !seen[address] && faulty(instance) && (!r.line.Narrowed() || strings.Contains(p.refusal, address)) {
			s := newSubject(address, instance.ID)
			s.State, s.Action, s.access = instance, model.NoOp, r.someAccess(found)
			found = append(found, s)
		}
	}
	return found
}

// unclaimed returns a subject for each resource that the journal has an open
// entry for, and that is neither in a whole plan nor in the state.
func (r *run) unclaimed(p *plan, found subjects, current *stateedit.State) subjects {
	if p.partial {
		return nil
	}
	claimed, held := map[journal.Entry]bool{}, current.IDs()
	for _, s := range found {
		for _, e := range s.Entries {
			// The new half of a replacement under a made-up name is not the pool in the state.
			claimed[e] = e.Prefix == "" || s.State == nil || s.Action != model.Replace || s.State.Tainted
		}
	}
	for _, change := range p.Resources {
		if change.Importing != nil && spec.IsGKE(change.Type) {
			held[stateedit.IDOf(change.Type, change.Prior())] = true
		}
	}
	var rest subjects
	for _, e := range r.openEntries() {
		if claimed[e] || held[e.ID] {
			continue
		}
		s := newSubject(e.Address, e.ID)
		s.Entries, s.prefix, s.access = []journal.Entry{e}, e.Prefix, r.someAccess(found)
		rest = append(rest, s)
	}
	return rest
}

// someAccess is for a subject that the plan says nothing about.
func (r *run) someAccess(found subjects) *spec.Access {
	for _, s := range found {
		if s.access != nil {
			return s.access
		}
	}
	return r.defaultAccess()
}
