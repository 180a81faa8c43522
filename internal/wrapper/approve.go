package wrapper

import (
	"context"
	"slices"

	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// approve gets the user's approval of a plan and of the repairs before it, unless
// it has been given already. It returns the survey to act on. stillHolds is false
// if GKE has changed while the user was being asked.
func (j *job) approve(ctx context.Context, found *survey.Survey, past *history) (fresh *survey.Survey, stillHolds bool, err error) {
	if ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	}
	question, needed := j.questionFor(found, past)
	asks := needed && !found.Line.Unattended()
	if asks {
		j.tool.Release()
		approved, err := j.console.Ask(ctx, question)
		if err != nil {
			return nil, false, err
		}
		if !approved {
			return nil, false, failed
		}
	}
	if found.Plan.Origin != tool.Probed {
		past.consent.Approve(found.Plan.Plan)
	}
	if !asks || found.Plan.Unread {
		return found, true, nil
	}

	// The answer may have taken hours.
	fresh, err = j.surveyor.Before(ctx, found.Line, found.Plan)
	if err != nil {
		return nil, false, err
	}
	if len(fresh.Repairs()) != len(found.Repairs()) || !fresh.Subjects.Confirm(found.Repairs()) {
		j.console.Say("GKE has changed since that plan was made. Planning again.")
		return nil, false, nil
	}
	return fresh, true, nil
}

// questionFor returns what to ask before acting on a survey, and whether there is anything to ask.
func (j *job) questionFor(found *survey.Survey, past *history) (question console.Question, needed bool) {
	question = console.ApplyQuestion(j.tool.Product(), j.dir.Workspace, found.Line.Destroys())
	if found.Plan.Origin == tool.Probed {
		question.Query = "Do you want to make these repairs?"
	}
	if found.Repairs().Any(past.isNewRepair) {
		question.Description = "slipway will make the repairs described above. " + j.tool.Product() + " will then plan again,\n" +
			"and you will be asked again if it would do anything not shown here.\nOnly 'yes' will be accepted to approve."
		return question, true
	}
	// Of any other plan, Terraform asks its own question.
	if found.Plan.Origin != tool.Shown || found.Plan.Idle {
		return question, false
	}
	if found.Plan.Unread {
		return question, true
	}
	// Behind a script, the exit code does not show that a plan is empty.
	empty := j.tool.Program.Script && found.Plan.Empty()
	return question, !empty && !past.consent.Covers(found.Plan.Plan)
}

// isNewRepair is false for a repair that only finishes an import approved in this run.
func (h *history) isNewRepair(s *survey.Subject) bool {
	finishesImport := slices.Equal(s.Verdict.Repairs, []repair.Kind{repair.Complete})
	return !finishesImport || !slices.Contains(h.repairs[s.Address], repair.Import)
}
