package wrapper

import (
	"context"
	"fmt"
	"slices"

	"slipway/internal/advise/leftover"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/plan"
	"slipway/internal/tf/model"
	"slipway/internal/ui"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// inspection is what slipway has to say of a plan before it is approved.
type inspection struct {
	moment  repair.Moment
	repairs survey.Subjects
	// steps is what Terraform will do to GKE once the repairs are made. It is nil if that is nothing.
	steps *plan.Plan
	// roll is what slipway does before the apply. It is nil without --roll.
	roll   *roll
	report check.Report
	// outliving is what may remain of the clusters that the steps delete.
	outliving leftover.Forecasts
	// warnings are worth knowing, and objections are reasons not to go on.
	warnings, objections []console.Problem
	// advice holds the warnings that follow from the impact, and are shown after it.
	advice []console.Problem
}

// inspect judges a surveyed plan. It prints nothing.
func (j *job) inspect(ctx context.Context, found *survey.Survey, past *history) inspection {
	result := inspection{moment: found.Moment, repairs: found.Repairs()}
	if j.options.Roll && found.Loaded != nil && !hasWorkToCheck(found) {
		// The steps name the clusters in which an earlier run may have left a bridge.
		result.steps = j.stepsOf(ctx, found)
	}
	if hasWorkToCheck(found) {
		anticipateRepairs(found)
		result.steps = j.stepsOf(ctx, found)
		result.roll = j.planRoll(ctx, found, result.steps)
		result.report = j.check(ctx, found, result.steps)
		result.outliving = leftover.ForeseePlan(ctx, j.cloud.Connector(), result.steps)
	}
	result.warnings = j.warnings(found, past)
	result.advice = slices.Concat(j.suggestRoll(ctx, result), warningsOf(result.roll))
	result.objections = slices.Concat(
		j.objectToVerdicts(found),
		j.objectToUnseenLosses(found, result.steps),
		j.objectToNewDeletes(found, past),
		j.objectToFindings(result.report),
		objectionsOf(result.roll),
	)
	return result
}

func hasWorkToCheck(found *survey.Survey) bool {
	// A plan that Terraform refused is checked once the repairs let it be made.
	if found.Plan.Origin == tool.Probed && (found.Plan.Errored || found.Destroying()) {
		return false
	}
	return found.Subjects.Any(func(s *survey.Subject) bool { return s.Changes() || s.Verdict.Has(repair.Rebuild) })
}

// anticipateRepairs makes the loaded plan say what it will after the repairs.
// What is imported or untainted is not built after all, and must not count twice.
func anticipateRepairs(found *survey.Survey) {
	for _, s := range found.Repairs() {
		if s.Cluster == nil || found.Destroying() {
			continue
		}
		planned := s.Cluster.Planned
		if s.Pool != nil {
			planned = s.Pool.Planned
		}
		keeps := s.Verdict.Has(repair.Import) || s.Verdict.Has(repair.Untaint) || s.Verdict.Has(repair.Complete)
		switch {
		case s.Verdict.Has(repair.Rebuild) && s.State != nil:
			planned.Action = model.Replace
		case keeps && !s.Verdict.Has(repair.Rebuild):
			planned.Action = model.NoOp
		}
	}
}

// stepsOf reads what Terraform will do into the steps that the rest of slipway knows.
func (j *job) stepsOf(ctx context.Context, found *survey.Survey) *plan.Plan {
	world := engine.Survey(ctx, j.cloud.Connector(), found.Loaded.Stack)
	if found.Plan.Origin == tool.Foreseen {
		return plan.Preview(found.Loaded.Stack, world)
	}
	return plan.FromTerraform(found.Loaded.Stack, world)
}

// check runs the checks and adds the impact. It drops the findings that a repair is about to cure.
func (j *job) check(ctx context.Context, found *survey.Survey, steps *plan.Plan) check.Report {
	options := check.Options{Connector: j.cloud.Connector(), Files: found.Loaded.Files, Skip: j.options.Skip, RollCommand: j.withRoll().Text}
	report := check.Run(ctx, found.Loaded.Stack, steps, options)
	report.AddImpact(ctx, found.Loaded.Stack, steps, options)
	curable := []cause.ID{cause.AlreadyExists, cause.DeletionProtection, cause.StoredOperationStuck}
	// For what is kept broken, slipway's own objection gives a way on that works.
	handled := found.Subjects.Where(func(s *survey.Subject) bool { return s.NeedsRepair() || isBlockedByProtection(s) }).ByAddress()
	report.Findings = slices.DeleteFunc(report.Findings, func(finding check.Finding) bool {
		return handled[finding.Address] != nil && slices.Contains(curable, finding.Cause)
	})
	return report
}

// The headings above a list of repairs. The %s is for their number.
const (
	repairsFirst    = "First, %s:"
	repairsForeseen = "An apply would first make %s:"
)

// show prints an inspection, but for its objections and for what an earlier
// round has said. heading goes above its repairs.
func (j *job) show(result inspection, heading string) {
	j.showWarnings(result.warnings)
	j.showRepairs(result.repairs, result.moment, heading)

	// The impact is that of this very plan, so it is shown with each.
	ui.Impact(j.console.Err, j.console.Style, result.report)
	ui.Outliving(j.console.Err, j.console.Style, result.outliving)
	j.showWarnings(result.advice)

	unsaid := result.report
	unsaid.Findings = slices.DeleteFunc(slices.Clone(unsaid.Findings), func(finding check.Finding) bool {
		return !j.console.FirstMention(finding.Address, finding.Message)
	})
	unsaid.Unchecked = slices.DeleteFunc(slices.Clone(unsaid.Unchecked), func(unchecked check.Unchecked) bool {
		return !j.console.FirstMention(string(unchecked.Cause), unchecked.Reason)
	})
	if len(unsaid.Findings)+len(unsaid.Unchecked) > 0 {
		fmt.Fprintln(j.console.Err)
		ui.Findings(j.console.Err, j.console.Style, unsaid)
	}
}

func (j *job) showWarnings(warnings []console.Problem) {
	for _, warning := range warnings {
		if j.console.FirstMention(warning.Reason) {
			j.console.Report(j.console.Style.Yellow("Warning:"), warning)
		}
	}
}

// stop ends a run that slipway will not let go on.
func (j *job) stop(past *history, objections ...console.Problem) error {
	j.tool.Release()
	heading := "Stopped, with nothing changed:"
	if past.changedSomething() {
		heading = "Stopped:"
	}
	for _, objection := range objections {
		j.console.Report(j.console.Style.Red(heading), objection)
		j.console.Diagnostic("slipway stopped: " + objection.Reason)
	}
	return failed
}
