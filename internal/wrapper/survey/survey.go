// Package survey gathers what the plan, the state, the journal and GKE say of
// each cluster and pool, and has package repair decide on it. It only reads.
package survey

import (
	"context"
	"slices"

	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/tf/state"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

// Surveyor makes the surveys of one run.
type Surveyor struct {
	Tool    *tool.Tool
	Journal *journal.Journal
	Cloud   *Cloud
	// Adopt is the user's word that what the journal cannot prove is theirs.
	Adopt bool
	// LeaveUnproven is the user's wish that it be left alone instead.
	LeaveUnproven bool
	// AlwaysLoad loads even a plan that leaves GKE alone.
	AlwaysLoad bool
	// Hide is given the sensitive values of each plan or folder, before anything is done with them.
	Hide func(secrets []string)
}

// Survey is what is known of a plan's clusters and pools.
type Survey struct {
	Line   *cmdline.Line
	Plan   *tool.Plan
	Moment repair.Moment
	// Loaded is what the plan wants. It is nil if the plan leaves GKE alone and nothing is amiss.
	Loaded *load.Loaded
	// State is the state that the verdicts rest on. It is nil if nothing called for it.
	State *state.State
	// StateErr is why the state could not be read. There are then no verdicts.
	StateErr error
	Subjects Subjects

	// stored holds the clusters and pools in State, by address.
	stored map[string]*repair.Stored
}

// Destroying reports whether the plan is a destroy.
func (found *Survey) Destroying() bool { return found.Moment == repair.BeforeDestroy }

// Repairs returns the subjects that need repair.
func (found *Survey) Repairs() Subjects { return found.Subjects.Where((*Subject).NeedsRepair) }

// Stuck reports whether a stored operation would make a plan fail.
func (found *Survey) Stuck() bool { return len(found.Subjects.Needing(repair.ClearOperation)) > 0 }

// Deletes reports whether the plan deletes the resource at address for good.
func (found *Survey) Deletes(address string) bool {
	return slices.ContainsFunc(found.Plan.Changes, func(change *planfile.Change) bool {
		return change.Address == address && change.Deposed == "" && change.Action() == model.Delete
	})
}

// Stored returns the clusters and pools in State, by address.
func (found *Survey) Stored() map[string]*repair.Stored { return found.stored }

// storedIDs returns the set of clusters and pools that State holds.
func (found *Survey) storedIDs() map[spec.ID]bool {
	ids := map[spec.ID]bool{}
	for _, stored := range found.stored {
		ids[stored.ID] = true
	}
	return ids
}

// Before surveys a plan that has yet to be applied. When nothing is wrong it runs
// no command, and when the plan creates nothing it reads nothing from Google either.
func (v *Surveyor) Before(ctx context.Context, line *cmdline.Line, plan *tool.Plan) (*Survey, error) {
	v.Cloud.Forget()
	found := &Survey{Line: line, Plan: plan, Moment: MomentOf(line, plan), Subjects: v.subjectsIn(line, plan)}
	suspicious := plan.Origin == tool.Probed || v.Journal.HasOpen() || found.Subjects.Any(holdsOperation)
	// Only with both --adopt and -target does a destroy take what the journal does not prove.
	adoptsToDestroy := found.Destroying() && v.Adopt && line.Narrowed()
	if !suspicious && !adoptsToDestroy && !v.AlwaysLoad && !found.Subjects.Any((*Subject).Changes) {
		return found, nil
	}
	found.Loaded = v.describe(plan, found.Subjects)

	// A plan to destroy shows neither what the state lacks nor what the files say.
	namesProtected := line.Narrowed() && found.Subjects.Any(deletesProtected)
	if found.Destroying() && (suspicious || adoptsToDestroy || namesProtected) {
		if err := v.addDeclared(found); err != nil {
			return nil, err
		}
	}
	risky := found.Subjects.Any(func(s *Subject) bool { return s.Deletes() || s.startsRemovingDefaultPool() })
	if !suspicious && !risky && !v.anyExists(ctx, found.Subjects.Where((*Subject).Creates)) {
		return found, context.Cause(ctx)
	}
	return found, v.examine(ctx, found)
}

// MomentOf returns the moment of a survey that comes before a plan is applied.
func MomentOf(line *cmdline.Line, plan *tool.Plan) repair.Moment {
	switch {
	case line.Destroys(), plan.Origin == tool.Saved && plan.Destroys():
		return repair.BeforeDestroy
	case line.Subcommand != cmdline.Repair || line.Derived:
		return repair.BeforeApply
	case line.AutoApprove():
		return repair.InRepair
	}
	return repair.InAskedRepair
}

// After surveys what an apply has left of the subjects that it was to keep or
// build. failure is nil if Terraform succeeded.
func (v *Surveyor) After(ctx context.Context, before *Survey, failure *tool.Failure) (*Survey, error) {
	v.Cloud.Forget()
	v.Cloud.forgetWaits()
	plan := *before.Plan
	plan.Partial = true
	found := &Survey{Line: before.Line, Plan: &plan, Moment: repair.AfterApply, Loaded: before.Loaded}
	for _, earlier := range before.Subjects {
		if earlier.Action == "" || earlier.Action == model.Delete {
			continue
		}
		s := *earlier
		s.Verdict, s.Unrecorded, s.Observed = repair.Verdict{}, nil, repair.Observed{}
		s.reportedUnhealthy = failure.Mentions(s.Address) && mayPass(failure)
		if s.Action == model.Replace {
			s.Action, s.Named = model.Create, false
		}
		found.Subjects = append(found.Subjects, &s)
	}
	return found, v.examine(ctx, found)
}
