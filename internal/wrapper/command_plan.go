package wrapper

import (
	"context"
	"errors"

	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// planCommand plans, and says what an apply would repair or refuse. It never
// writes the state. Its exit code is Terraform's, with repairs counting as changes.
func (j *job) planCommand(ctx context.Context, line *cmdline.Line) error {
	past := newHistory()
	found, err := j.plan(ctx, line, past)
	if err != nil {
		return err
	}
	outcome := j.printPlan(found)
	succeeded := outcome == nil || errors.Is(outcome, changesPending)
	if path := line.Value("out"); path != "" && succeeded {
		j.noteSavedPlan(ctx, found, j.dir.Resolve(path))
	}

	inspection := j.inspect(ctx, found, past)
	j.show(inspection, repairsForeseen)
	for _, objection := range inspection.objections {
		j.console.Report(j.console.Style.Yellow("An apply would stop:"), objection)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case succeeded && len(inspection.repairs) > 0 && line.Bool("detailed-exitcode", false):
		return changesPending
	}
	return outcome
}

// printPlan sees to it that the user has the output of the plan that they asked
// for, and returns what that command ends with.
func (j *job) printPlan(found *survey.Survey) error {
	plan := found.Plan
	switch {
	case plan.Origin == tool.Rehearsed:
		err := j.tool.RunUsersCommand(nil)
		if failure := tool.AsFailure(err); failure != nil && failure.Code == tool.ChangesPending {
			return changesPending
		}
		return err
	case plan.Origin == tool.Probed && !found.Stuck():
		return j.printRefusal()
	case plan.Origin == tool.Probed:
		j.console.Warn("Refreshing would fail on a stored operation, so this plan is made with -refresh=false. " +
			"An apply will repair the state and plan again.")
		var err error
		plan, err = j.tool.Plan(found.Line.WithoutRefresh())
		if err != nil {
			return err
		}
	}
	j.tool.Release()
	if plan.Idle {
		return nil
	}
	if !found.Line.JSON() && found.Line.Value("out") == "" && j.options.getenv("TF_IN_AUTOMATION") == "" {
		j.console.NoteUnsavedPlan(j.tool.Product(), j.options.Tool)
	}
	if found.Line.Bool("detailed-exitcode", false) {
		return changesPending
	}
	return nil
}

// printRefusal sees to it that the user has Terraform's own words on why it cannot plan.
func (j *job) printRefusal() error {
	if j.tool.Splits(j.tool.Line) {
		return failed // That plan was made in the user's sight.
	}
	return j.tool.RunUsersCommand(nil)
}

// noteSavedPlan records what the apply of a saved plan needs to know and the file does not show.
func (j *job) noteSavedPlan(ctx context.Context, found *survey.Survey, path string) {
	j.record(ctx, found.NamedEntries(path))
	if !j.options.Connector.Simulated {
		return
	}
	if err := j.options.markSimulatedPlan(path); err != nil {
		j.console.Warn("This plan cannot be applied under --sim: %s", err)
		return
	}
	// Terraform has just suggested a bare apply, which would go to Google.
	j.console.Advise(console.Remedy{
		Sentence: "This plan was made on the simulator. Apply it only there:",
		Command:  j.commands.Plain(cmdline.Apply, found.Line.Value("out")),
	})
}
