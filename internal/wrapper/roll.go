package wrapper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/tf/model"
	"slipway/internal/ui"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/survey"
)

// This file is --roll, the one case in which the wrapper writes to GKE. Before
// Terraform's apply, each pool that it deletes gets a bridge and is drained.
// After it, each bridge gives its pods back and is deleted.

// A roll is the part of --roll that comes before one plan's apply.
type roll struct {
	// steps records, builds and verifies the bridges, and drains the pools.
	steps *plan.Plan
	// objections are reasons not to begin.
	objections []console.Problem
	// outdatesPlan is true if recording a bridge would make Terraform's own write of the labels fail.
	outdatesPlan bool
}

// planRoll plans the roll for what Terraform will do, and adds it to those steps
// so that the checks see it. It returns nil without --roll.
func (j *job) planRoll(ctx context.Context, found *survey.Survey, terraform *plan.Plan) *roll {
	if !j.options.Roll || terraform == nil || !terraform.Terraform {
		return nil
	}
	steps, err := engine.PlanBridges(ctx, j.cloud.Connector(), terraform, j.withoutRoll)
	if err != nil {
		return &roll{objections: []console.Problem{j.cannotRoll("GKE could not be read: " + gcp.Message(err))}}
	}
	terraform.IncludeRoll(steps)
	r := &roll{steps: steps}
	for _, step := range steps.Steps() {
		if recordsNewBridge(step) && writesLabels(found, step.Cluster) {
			r.outdatesPlan = true
		}
	}
	if r.outdatesPlan && found.Line.SavedPlan() != "" {
		problem := j.cannotRoll("this saved plan also changes the cluster's labels, in which a roll is recorded")
		problem.Remedies = slices.Insert(problem.Remedies, 0, console.Remedy{
			Sentence: "Let slipway make the plan:", Command: j.commands.Run(cmdline.Apply),
		})
		r.objections = append(r.objections, problem)
	}
	if r.outdatesPlan && !found.Line.Bool("refresh", true) {
		const why = "this plan also changes the cluster's labels, and with -refresh=false it would not see the roll's record in them"
		r.objections = append(r.objections, j.cannotRoll(why))
	}
	return r
}

func (j *job) cannotRoll(why string) console.Problem {
	bare := console.Command{Text: j.withoutRoll(cmdline.Apply)}
	return console.Problem{
		Reason:   "the pods cannot be moved first, because " + why + ".",
		Remedies: []console.Remedy{{Sentence: "To go on at the cost of an outage:", Command: bare}},
	}
}

// withoutRoll spells the user's command without --roll. It is a plan.Command,
// but the verb is the one that the user typed.
func (j *job) withoutRoll(string, ...string) string {
	commands := j.commands
	commands.Own = slices.DeleteFunc(slices.Clone(commands.Own), func(word string) bool { return strings.HasPrefix(word, "--roll") })
	return sameWork(commands).Text
}

// withRoll spells the user's command with --roll.
func (j *job) withRoll() console.Command {
	commands := j.commands
	commands.Own = append(slices.Clip(commands.Own), "--roll")
	return sameWork(commands)
}

// sameWork returns the command that carries out the plan which the user's command stands for.
func sameWork(commands console.Commands) console.Command {
	line := commands.Line
	switch {
	case line.SavedPlan() != "":
		return commands.Plain(cmdline.Apply, line.SavedPlan())
	case line.Destroys():
		return commands.Run(cmdline.Destroy, line.TargetFlags()...)
	}
	return commands.Run(cmdline.Apply, append(line.Flags("replace"), line.TargetFlags()...)...)
}

func recordsNewBridge(step *plan.Step) bool {
	return step.Kind == plan.RecordRoll && !owner.Read(step.Cluster.Seen.Cluster.ResourceLabels).IsBridge(step.ID.Pool)
}

// writesLabels reports whether Terraform's plan changes a cluster's labels. The
// provider then sends the fingerprint that they had when the plan was made.
func writesLabels(found *survey.Survey, c *plan.Cluster) bool {
	return found.Subjects.Any(func(s *survey.Subject) bool {
		if s.ID != c.ID || s.Action != model.Update || s.Change == nil {
			return false
		}
		before, after := s.Change.Before(), s.Change.After()
		return differs(before, after, "resource_labels") || differs(before, after, "effective_labels")
	})
}

// differs reports whether a map of strings is, or may be, different after a change.
func differs(before, after *model.Value, attribute string) bool {
	was, is := before.Get(attribute), after.Get(attribute)
	if is.Unknown() || !slices.Equal(was.Keys(), is.Keys()) {
		return true
	}
	return slices.ContainsFunc(is.Keys(), func(key string) bool {
		old, _ := was.Get(key).Text()
		planned, known := is.Get(key).Text()
		return !known || planned != old
	})
}

// objectionsOf returns the reasons not to begin a roll, which may be nil.
func objectionsOf(r *roll) []console.Problem {
	if r == nil {
		return nil
	}
	return r.objections
}

// warningsOf says which clusters cannot be drained. r may be nil.
func warningsOf(r *roll) (warnings []console.Problem) {
	if r == nil || r.steps == nil {
		return nil
	}
	for _, c := range r.steps.Clusters {
		if c.Seen.Unreachable != "" {
			warnings = append(warnings, console.Problem{
				Reason:   fmt.Sprintf("The pools of %s cannot be drained, because %s.", c.ID.Name(), c.Seen.Unreachable),
				Remedies: []console.Remedy{{Sentence: "GKE is asked to respect disruption budgets instead, for an hour at most."}},
			})
		}
	}
	return warnings
}

// movePodsAside takes the steps that come before Terraform's apply. r may be nil.
func (j *job) movePodsAside(ctx context.Context, r *roll, past *history) error {
	if r == nil || len(r.steps.Clusters) == 0 {
		return nil
	}
	j.tool.Release()
	past.rolled = append(past.rolled, r.steps.Steps()...)
	j.keepBridgesOnRecord(ctx, r.steps)
	j.console.Say("Moving the pods off the pools that %s will delete.", j.tool.Product())
	return j.runSteps(ctx, r.steps, sameWork(j.commands))
}

// keepBridgesOnRecord writes the record of each bridge again if Terraform has
// removed it, in this run or in one that was killed. steps may be nil.
func (j *job) keepBridgesOnRecord(ctx context.Context, steps *plan.Plan) {
	if !j.options.Roll || steps == nil {
		return
	}
	for _, c := range steps.Clusters {
		if !c.MayHoldBridge() {
			continue
		}
		watcher, err := j.cloud.WatcherFor(ctx, c.Seen.Access)
		if err == nil {
			err = engine.RestoreBridges(ctx, watcher.Client, c.ID)
		}
		if err != nil && ctx.Err() == nil {
			j.console.Warn("The record of any temporary pool in %s could not be confirmed: %s", c.ID.Name(), gcp.Message(err))
		}
	}
}

// removeBridges takes the steps that come after Terraform's apply. They also
// finish a roll that an earlier run began.
func (j *job) removeBridges(ctx context.Context, found *survey.Survey, terraform *plan.Plan, past *history) error {
	if !j.options.Roll || terraform == nil {
		return nil
	}
	steps, err := engine.PlanUnbridge(ctx, j.cloud.Connector(), terraform, j.withoutRoll)
	if err != nil {
		return &survey.DetachedError{Cause: err}
	}
	for _, problem := range steps.Problems {
		j.console.Warn("%s. %s", problem.Summary, problem.Detail)
	}
	if len(steps.Clusters) == 0 {
		return nil
	}
	for _, step := range steps.Steps() {
		// A drain was approved. If the API is away for a moment, the drain waits for it.
		if step.Kind == plan.RespectBudgets && past.drained(step.Cluster) {
			step.Kind = plan.Drain
		}
	}
	j.console.Say("Moving the pods back, and deleting the temporary pools.")
	// The plan has been applied, so neither a saved plan nor -replace is to be repeated.
	return j.runSteps(ctx, steps, j.commands.Again(found.Destroying()))
}

// drained reports whether this run has drained a pool of a cluster.
func (h *history) drained(c *plan.Cluster) bool {
	return slices.ContainsFunc(h.rolled, func(step *plan.Step) bool { return step.Kind == plan.Drain && step.Cluster.ID == c.ID })
}

// runSteps runs half of a roll. If that does not end well, it says why, and that again goes on from there.
func (j *job) runSteps(ctx context.Context, steps *plan.Plan, again console.Command) error {
	ctx, cancel := j.cloud.Limit(ctx)
	defer cancel()
	defer j.cloud.Forget()
	connector, began := j.cloud.Connector(), time.Now()
	result := engine.Run(ctx, steps, engine.Options{
		Connector: connector, Emit: j.cloud.Emit, Wait: j.options.Wait, Patient: j.options.Timeout > 0,
	})
	if !result.Any(engine.Failed) && !result.Any(engine.Running) {
		return nil
	}

	run := ui.Run{Verb: "The roll", Elapsed: connector.Clock.Since(began), Modelled: connector.Clock.Speed > 0}
	run.Again, _ = shellwords.Parse(again.Text) // It was quoted from words.
	run.CloudFlags = connector.CloudFlags()
	ui.Result(j.console.Err, j.console.Style, result, run)
	j.console.Diagnostic("slipway stopped: the roll did not finish")
	if result.Any(engine.Failed) {
		return failed
	}
	return stillRunning
}

// reportUnfinishedRoll says what is left of a roll whose apply did not end well.
func (j *job) reportUnfinishedRoll(found *survey.Survey, past *history) {
	if len(past.rolled) == 0 {
		return
	}
	problem := console.Problem{
		Reason:   "the pods stay where they were moved to, and a temporary pool costs money while it exists.",
		Remedies: []console.Remedy{{Sentence: "To finish it, once the cause is removed:", Command: j.commands.Again(found.Destroying())}},
	}
	for _, step := range past.rolled {
		if step.Kind == plan.Drain {
			problem.Remedies = append(problem.Remedies, console.Remedy{
				Sentence: fmt.Sprintf("To put %s back in service, if it still exists:", step.ID.Name()),
				Command:  console.Command{Text: text.Command(ui.UndoDrainCommand(step.ID, j.options.Connector.CloudFlags()...)...)},
			})
		}
	}
	j.console.Report(j.console.Style.Yellow("The roll is not finished:"), problem)
}
