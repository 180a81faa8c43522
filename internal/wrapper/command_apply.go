package wrapper

import (
	"context"
	"errors"

	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/consent"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
)

// history is what one round of a run leaves for the next.
type history struct {
	consent consent.Consent
	// repairs holds the repairs made so far, by address.
	repairs map[string][]repair.Kind
	// built holds what the run has created or repaired, by address. It has to end up ready.
	built map[string]*survey.Subject
	// applied is true once an apply has been started.
	applied bool
	// triedPrerequisites is true once a plan has been set aside for what an import refers to.
	triedPrerequisites bool
	// rolled holds the steps of --roll that the run has begun.
	rolled []*plan.Step
	// baselines holds the workloads that were ready before the run, by cluster.
	baselines map[spec.ID]*baseline
}

func newHistory() *history {
	return &history{repairs: map[string][]repair.Kind{}, built: map[string]*survey.Subject{}, baselines: map[spec.ID]*baseline{}}
}

// changedSomething reports whether the run has written to the state or to GKE.
func (h *history) changedSomething() bool { return h.applied || len(h.repairs)+len(h.rolled) > 0 }

// applyCommand is apply and destroy.
func (j *job) applyCommand(ctx context.Context, line *cmdline.Line) error {
	if done, err := j.applyIfUnchanged(line); done {
		return err
	}
	past := newHistory()
	next, err := j.applyIfFirstBuild(ctx, line, past)
	if err != nil {
		return err
	}
	return j.applyInRounds(ctx, next, past)
}

// maxRounds is far more than any repair needs, or any queue of runs for one lock.
const maxRounds = 100

func (j *job) applyInRounds(ctx context.Context, line *cmdline.Line, past *history) error {
	for round := 0; line != nil; round++ {
		if round == maxRounds {
			return errors.New("the state or GKE changed after every plan that was made")
		}
		var err error
		line, err = j.round(ctx, line, past)
		if err != nil {
			return err
		}
	}
	return nil
}

// round plans once, and then either repairs or applies. It returns the line to
// plan next, or nil when the run is over.
func (j *job) round(ctx context.Context, line *cmdline.Line, past *history) (next *cmdline.Line, err error) {
	found, err := j.plan(ctx, line, past)
	if err != nil {
		return nil, err
	}
	if prerequisites := j.prerequisites(found, past); prerequisites != nil {
		return line, j.applyPrerequisites(ctx, prerequisites, past)
	}

	inspection := j.inspect(ctx, found, past)
	if j.overtaken(found, inspection) {
		return line, nil
	}
	j.show(inspection, repairsFirst)
	if len(inspection.objections) > 0 {
		return nil, j.stop(past, inspection.objections...)
	}

	found, stillHolds, err := j.approve(ctx, found, past)
	if err != nil || !stillHolds {
		return line, err
	}
	if repairs := found.Repairs(); len(repairs) > 0 {
		if err := j.repair(ctx, found, repairs, past); err != nil {
			return nil, err
		}
		return j.afterRepair(line, past)
	}
	return j.applyAndVerify(ctx, found, inspection, past)
}

// applyAndVerify has Terraform apply a plan, and sees to all that comes after.
func (j *job) applyAndVerify(ctx context.Context, found *survey.Survey, inspection inspection, past *history) (*cmdline.Line, error) {
	j.noteWorkloads(ctx, inspection.steps, past)
	if err := j.movePodsAside(ctx, inspection.roll, past); err != nil {
		return nil, err
	}
	if inspection.roll != nil && inspection.roll.outdatesPlan {
		j.console.Say("The roll is now on record in the cluster's labels, which that plan changes too. Planning again.")
		return found.Line, nil
	}

	var next *cmdline.Line
	result, err := j.applyWithAdvice(ctx, found, inspection, past)
	j.keepBridgesOnRecord(ctx, inspection.steps)
	if err == nil {
		next, err = j.verify(ctx, result, past)
	}
	if err != nil {
		j.reportUnfinishedRoll(found, past)
		return nil, err
	}
	if next != nil {
		return next, nil
	}

	if err := j.removeBridges(ctx, found, inspection.steps, past); err != nil {
		return nil, err
	}
	return nil, j.checkWorkloads(ctx, past)
}
