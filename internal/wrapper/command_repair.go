package wrapper

import (
	"context"
	"maps"
	"slices"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
)

// repairRun is what `repair` has come to so far.
type repairRun struct {
	*history
	// declined holds the addresses that the user has said no to. left adds those that are broken and kept.
	declined, left map[string]bool
	// unfinished are the addresses whose repair takes an apply.
	unfinished []string
}

// repairCommand offers each repair by itself, and applies nothing but what finishes them.
func (j *job) repairCommand(ctx context.Context, line *cmdline.Line) error {
	run := &repairRun{history: newHistory(), declined: map[string]bool{}, left: map[string]bool{}}
	for again := true; again; {
		var err error
		again, err = j.offerRepairs(ctx, line, run)
		if err != nil {
			return err
		}
	}
	if len(run.unfinished) > 0 {
		j.console.Say("The state is repaired. %s now finishes the repairs in GKE.", j.tool.Product())
		if err := j.applyInRounds(ctx, line.Targeting(run.unfinished), run.history); err != nil {
			return err
		}
	}
	switch {
	case len(run.left) > 0:
		j.console.Say("Not repaired: %s.", console.Few(slices.Sorted(maps.Keys(run.left))))
		return failed
	case len(run.repairs) == 0:
		j.console.Say("There is nothing to repair.")
	default:
		j.console.Say("Repaired. To carry on:")
		j.console.Suggest(j.commands.Run(cmdline.Apply))
	}
	return nil
}

// offerRepairs surveys once, and makes the repairs that the user accepts. again is
// true if another survey may bring more to light.
func (j *job) offerRepairs(ctx context.Context, line *cmdline.Line, run *repairRun) (again bool, err error) {
	found, err := j.surveyProbe(ctx, line, nil)
	switch {
	case err != nil:
		return false, err
	case found.StateErr != nil:
		return false, found.StateErr
	case found.Plan.Refusal != nil && !j.stateHolds((*repair.Stored).Faulty):
		return false, found.Plan.Refusal
	}
	j.showWarnings(j.warnings(found, run.history))
	j.reportKept(found, run)
	accepted, err := j.accept(ctx, found, run)
	if err != nil {
		return false, err
	}
	if len(accepted) == 0 {
		j.record(ctx, found.Updates(time.Time{}))
		return false, nil
	}
	if !line.AutoApprove() {
		found, err = j.surveyor.Before(ctx, line, found.Plan)
		if err != nil {
			return false, err
		}
		if !found.Subjects.Confirm(accepted) {
			j.console.Say("GKE has changed since that was shown. Looking again.")
			return true, nil
		}
	}
	if err := j.repair(ctx, found, accepted, run.history); err != nil {
		return false, err
	}
	run.unfinished = slices.Concat(run.unfinished,
		accepted.Needing(repair.Rebuild).Addresses(), accepted.Needing(repair.RemoveDefaultPool).Addresses())
	// An import shows the pools of a cluster whose id was not known.
	return len(accepted.Needing(repair.Import)) > 0, nil
}

// reportKept says what is broken and stays so.
func (j *job) reportKept(found *survey.Survey, run *repairRun) {
	for _, s := range found.Subjects.Where(func(s *survey.Subject) bool { return s.Verdict.Finding == repair.KeptBroken }) {
		run.left[s.Address] = true
		j.showWarnings([]console.Problem{j.keptBroken(s, found.Moment)})
	}
}

// accept returns the repairs that the user approves. A yes to a repair whose
// evidence is on screen is the user's word that the resource is theirs.
func (j *job) accept(ctx context.Context, found *survey.Survey, run *repairRun) (survey.Subjects, error) {
	offered := found.Repairs().Where(func(s *survey.Subject) bool { return !run.declined[s.Address] })
	if found.Line.AutoApprove() {
		j.showRepairs(offered, found.Moment, "Making %s:")
		// What the state already holds needs no more than this command to claim it.
		unproven := offered.Where(func(s *survey.Subject) bool { return s.Verdict.Unproven && s.State == nil })
		if len(unproven) > 0 && !j.options.Adopt {
			return nil, j.stop(run.history, j.unproven(found, unproven))
		}
		return offered, nil
	}
	var accepted survey.Subjects
	for _, s := range offered {
		yes, err := j.askToRepair(ctx, s, found.Moment, run.history)
		if err != nil {
			return nil, err
		}
		if yes {
			accepted = append(accepted, s)
		} else {
			run.declined[s.Address], run.left[s.Address] = true, true
		}
	}
	return accepted, nil
}

func (j *job) askToRepair(ctx context.Context, s *survey.Subject, moment repair.Moment, past *history) (bool, error) {
	if !past.isNewRepair(s) {
		return true, nil
	}
	j.showRepairs(survey.Subjects{s}, moment, "It needs %s:")
	question := console.Question{
		Query:       "Do you want to repair " + text.Line(s.Address) + "?",
		Description: "Only 'yes' will be accepted to approve.",
		Refusal:     "Skipped.",
	}
	if !s.Proven() {
		question.Description = "Nothing proves that this state created it, so check the evidence above.\n" + question.Description
	}
	return j.console.Ask(ctx, question)
}
