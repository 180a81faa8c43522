package wrapper

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/track"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// verify looks at what came of an apply. It returns a line to plan next if a
// repair, or another run, has left work to do, and otherwise nil.
func (j *job) verify(ctx context.Context, result applied, past *history) (next *cmdline.Line, err error) {
	switch {
	case ctx.Err() != nil || result.failure.Halted():
		j.afterInterrupt(ctx, result)
		return nil, result.err()
	case result.failure.Stale() && result.before.Plan.Origin == tool.Shown:
		j.console.Say(overtakenNote)
		return result.before.Line, nil
	case result.failure == nil:
		j.record(ctx, result.before.Gone(j.journal, result.attempt))
		j.noteApplied(result.before)
	}
	after, err := j.review(ctx, result)
	if err != nil {
		return nil, err
	}
	if result.failure != nil {
		return j.recoverFromFailure(ctx, result, after, past)
	}
	if result.before.Destroying() {
		return nil, nil
	}
	j.showWarnings(j.keptDefaultPools(after))
	return nil, j.awaitReady(ctx, j.toVerify(after, past), past)
}

// afterInterrupt notes what the state has kept of the creates that were under way.
func (j *job) afterInterrupt(ctx context.Context, result applied) {
	if len(result.before.Intents()) == 0 || !j.journal.HasOpen() {
		return
	}
	j.tool.Supervisor.Resume()
	if current, err := j.tool.State(); err == nil {
		j.record(ctx, survey.Held(j.journal, repair.StoredIn(current), result.attempt))
	}
	j.console.Say("GKE goes on with what it has started, and the journal has it. To pick it up:")
	j.console.Suggest(j.commands.Again(result.before.Destroying()))
}

// review surveys what the apply has left, and brings the journal up to date. With
// no open entry there is nothing to look at, and the earlier survey stands.
func (j *job) review(ctx context.Context, result applied) (*survey.Survey, error) {
	if !j.journal.HasOpen() || result.before.Plan.Unread {
		return result.before, nil
	}
	if result.failure != nil && result.before.Plan.Origin == tool.Foreseen {
		if probe, err := j.tool.Probe(result.before.Line); err == nil {
			result.before.AttachPlan(probe)
		}
	}
	after, err := j.surveyor.After(ctx, result.before, result.failure)
	if err != nil {
		return nil, err
	}
	if after.StateErr != nil && result.before.StateErr == nil {
		j.console.Warn("The state could not be read back, so the journal's entries stay open: %s", tool.Reason(after.StateErr))
	}
	j.record(ctx, after.Updates(result.attempt))
	return after, nil
}

func (j *job) keptDefaultPools(after *survey.Survey) []console.Problem {
	var warnings []console.Problem
	for _, s := range after.Subjects.Where(func(s *survey.Subject) bool { return s.Verdict.Finding == repair.KeptDefaultPool }) {
		warnings = append(warnings, keptDefaultPool(s, s.Verdict.Refusal.String()))
	}
	return warnings
}

// recoverFromFailure repairs the creates that the provider only took for failures.
// The user approved those very creates, and a repair does no more than complete them.
func (j *job) recoverFromFailure(ctx context.Context, result applied, after *survey.Survey, past *history) (*cmdline.Line, error) {
	created := after.Subjects.Where(func(s *survey.Subject) bool { return s.CreatedBy(result.attempt) })
	repairs := created.Where((*survey.Subject).NeedsRepair)
	unsound := created.Where(func(s *survey.Subject) bool { return !s.NeedsRepair() && (s.State == nil || s.State.Tainted) })
	if len(repairs) > 0 {
		j.showRepairs(repairs, after.Moment, j.tool.Product()+" reported a failure, but GKE shows otherwise. Making %s:")
		if err := j.repair(ctx, after, repairs, past); err != nil {
			return nil, err
		}
	}
	if len(repairs) == 0 || len(unsound) > 0 {
		// A failure deletes nothing, so another plan is for a later run.
		return nil, j.explainApply(ctx, result, after, unsound, past)
	}

	replaced := created.ByAddress()
	for address := range replaced {
		past.consent.WithdrawDelete(address)
	}
	line := after.Line.WithoutReplacing(func(address string) bool { return replaced[model.ParseAddress(address).Canonical] != nil })
	if rest := line.Values("replace"); len(rest) > 0 && line.SavedPlan() == "" {
		return nil, j.stop(past, console.Problem{
			Reason: "the repair is made, but to plan again with -replace might replace " + console.Few(rest) + " twice.",
			Remedies: []console.Remedy{
				{Sentence: "Carry on, with -replace for whatever still needs it:", Command: j.commands.Run(cmdline.Apply)},
			},
		})
	}
	return j.afterRepair(line, past)
}

// toVerify returns what the run has built, repaired or changed in GKE. It brings
// past.built up to date, since only the apply has made some names known.
func (j *job) toVerify(after *survey.Survey, past *history) survey.Subjects {
	var updated survey.Subjects
	for _, s := range after.Subjects {
		_, operated := j.cloud.Evidence(s.ID)
		// An empty plan is no success while what this state created has yet to work.
		neverWorked := s.Health == repair.Broken && s.State != nil && s.Lags()
		switch {
		case neverWorked, past.built[s.Address] != nil:
			past.built[s.Address] = s
		case operated && s.Action == model.Update:
			updated = append(updated, s)
		}
	}
	// Terraform's own plan may have differed from one that slipway rehearsed or foresaw.
	madeOwnPlan := after.Plan.Origin == tool.Rehearsed || after.Plan.Origin == tool.Foreseen
	maps.DeleteFunc(past.built, func(address string, _ *survey.Subject) bool {
		neverBuilt := madeOwnPlan && after.State != nil && after.Stored()[address] == nil
		return neverBuilt || after.Deletes(address)
	})
	built := slices.SortedFunc(maps.Values(past.built), func(a, b *survey.Subject) int { return cmp.Compare(a.Address, b.Address) })
	return append(built, updated...)
}

// verifiers is how many clusters are verified at once.
const verifiers = 32

// awaitReady waits until the subjects are ready. Only what the run has built or repaired can fail it.
func (j *job) awaitReady(ctx context.Context, subjects survey.Subjects, past *history) error {
	clusters := byCluster(subjects.Where((*survey.Subject).Findable))
	limited, cancel := j.cloud.Limit(ctx)
	defer cancel()
	errs := make([]error, len(clusters))
	var group errgroup.Group
	group.SetLimit(verifiers)
	for i, cluster := range clusters {
		group.Go(func() error {
			errs[i] = j.verifyCluster(limited, cluster)
			return nil
		})
	}
	_ = group.Wait()

	var outcome error
	for i, cluster := range clusters {
		if errs[i] == nil {
			continue
		}
		if track.StoppedWaiting(limited, errs[i]) {
			return &survey.DetachedError{Cause: cmp.Or(context.Cause(limited), errs[i])}
		}
		j.explainWork(ctx, errs[i].Error(), cluster[:1])
		if cluster.Any(func(s *survey.Subject) bool { return past.built[s.Address] != nil }) {
			j.reportNotReady(cluster, errs[i])
			outcome = failed
		}
	}
	return outcome
}

// byCluster groups subjects, in the order in which their clusters first come.
func byCluster(subjects survey.Subjects) []survey.Subjects {
	var groups []survey.Subjects
	index := map[spec.ID]int{}
	for _, s := range subjects {
		id := s.ID.ClusterID()
		if _, seen := index[id]; !seen {
			index[id] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[id]] = append(groups[index[id]], s)
	}
	return groups
}

// verifyCluster verifies subjects of one cluster. What cannot be read is not verified, which is no failure.
func (j *job) verifyCluster(ctx context.Context, subjects survey.Subjects) error {
	watcher, err := j.cloud.Watcher(ctx, subjects[0])
	if err != nil {
		j.console.Say("%s is not verified: %s", subjects[0].ID.Cluster, gcp.Message(err))
		return context.Cause(ctx)
	}
	var ids []spec.ID
	for _, s := range subjects {
		ids = append(ids, s.ID)
	}
	_, err = watcher.VerifyWithEvents(ctx, ids, j.options.Wait)
	return err
}

func (j *job) reportNotReady(subjects survey.Subjects, err error) {
	name := subjects[0].ID.Cluster
	j.console.Say("%s finished, but %s is not ready. Nothing is deleted, and whatever exists costs money.", j.tool.Product(), name)
	for _, s := range subjects.Where(func(s *survey.Subject) bool { return s.Health == repair.Broken }) {
		j.adviseOnBroken(s)
	}
	j.console.Diagnostic("slipway: " + name + " is not ready: " + probe.Brief(err.Error()))
}
