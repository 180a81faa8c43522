package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"slipway/internal/advise/stockout"
	"slipway/internal/base/clock"
	"slipway/internal/engine"
	"slipway/internal/tf/model"
	"slipway/internal/track"
	"slipway/internal/track/event"
	"slipway/internal/ui"
)

// runFlags are the flags of the commands that carry a plan out.
type runFlags struct {
	planFlags
	approval approvalFlags
	timeout  time.Duration
	wait     track.Wait
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.planFlags.register(cmd)
	f.approval.register(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "stop waiting after this long, with exit code 3; the work goes on")
}

func registerWait(cmd *cobra.Command, wait *track.Wait) {
	const usage = "verify as far as `DEPTH`: vms, nodes or workloads (default: nodes, if the endpoint answers)"
	cmd.Flags().Func("wait", usage, func(depth string) error {
		*wait = track.Wait(depth)
		if !slices.Contains([]track.Wait{track.WaitVMs, track.WaitNodes, track.WaitWorkloads}, *wait) {
			return errors.New("use vms, nodes or workloads")
		}
		return nil
	})
}

func (a *app) applyCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "apply [DIR]",
		Short: "Create or update the declared clusters, and verify that they are ready",
		Long: `Create or update the declared clusters and pools, and verify that they are ready.

There is no state file. If a run is cut short, the same command finishes the
job, from any machine. Nothing that has run is deleted unless --replace or
--prune names it. Before a pool is deleted, its pods are moved to other nodes.`,
		Example: `  slipway apply --sim examples/basic
  slipway apply --var project=my-project --auto-approve --wait workloads
  slipway apply --replace google_container_node_pool.apps`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.carryOut(cmd.Context(), folderArg(args), flags)
		},
	}
	flags.register(cmd)
	flags.registerChoices(cmd)
	registerWait(cmd, &flags.wait)
	return cmd
}

func (a *app) destroyCommand() *cobra.Command {
	flags := runFlags{planFlags: planFlags{destroy: true}}
	cmd := &cobra.Command{
		Use:   "destroy [DIR]",
		Short: "Delete the declared clusters",
		Long: `Delete the declared clusters, with their pools and all that runs on them.

A cluster that is protected, in the files or at the last apply, is left whole.
deletion_protection is true by default, and lifting it takes an apply of its own.

Disks, and some load balancers, outlive their cluster and are still billed.
destroy lists them, and slipway leftovers gives the commands that remove them.`,
		Example: `  slipway destroy
  slipway destroy --sim examples/basic --auto-approve`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.carryOut(cmd.Context(), folderArg(args), flags)
		},
	}
	flags.register(cmd)
	flags.registerDeleting(cmd)
	return cmd
}

// carryOut is apply and destroy: plan, check, ask, act, and account for it.
func (a *app) carryOut(ctx context.Context, dir string, flags runFlags) error {
	ctx = a.interruptible(ctx)
	p, err := a.propose(a.withTimeout(ctx, planningLimit(flags.timeout)), dir, flags.planFlags)
	if err != nil {
		return err
	}
	if err := a.review(ctx, p); err != nil {
		return err
	}
	if p.report.Failed() {
		return a.stopAtFindings(p)
	}
	if err := a.approvePlan(ctx, p, flags.approval); err != nil {
		return err
	}

	began := time.Now()
	result, waysOut := a.runSteps(ctx, p, flags)
	elapsed := p.connector.Clock.Since(began)
	ui.WaysOut(a.Err, a.style(a.Err), waysOut)
	outlived, err := p.outliving.Outcomes(ctx)
	ui.Outlived(a.prose(p), a.style(a.prose(p)), outlived, err)
	return a.report(ctx, p, result, waysOut, elapsed)
}

// runSteps runs the plan under a view of its progress. If the run ends badly, it also returns the ways out of any stockout.
func (a *app) runSteps(ctx context.Context, p *proposal, flags runFlags) (engine.Result, []stockout.Advice) {
	progress := a.progress(p.connector.Clock, flags.json)
	defer progress.Close()
	advisor := stockout.NewAdvisor(p.connector, p.Plan, ui.NoteWayOut(progress.Emit))
	emit := func(e event.Event) {
		progress.Emit(e)
		advisor.Hear(ctx, e)
	}
	result := engine.Run(a.withTimeout(ctx, flags.timeout), p.Plan, engine.Options{
		Connector: p.connector, Emit: emit, Wait: flags.wait, Patient: flags.timeout > 0,
	})
	waysOut := advisor.Wait()
	if exitCodeOf(result) == nil {
		return result, nil
	}
	return result, waysOut
}

// stopAtFindings ends a run that the checks have found an error in.
func (a *app) stopAtFindings(p *proposal) error {
	fmt.Fprintln(a.Err, "\nNothing was changed. Fix the errors above, or overrule one with --skip CAUSE.")
	if p.Rolls() {
		fmt.Fprintf(a.Err, "Where they only stand in the way of moving the pods, you can accept an outage instead:\n  %s\n",
			a.style(a.Err).Cyan(p.WithoutRoll()))
	}
	return exitFailed
}

// approvePlan asks for approval if the plan writes anything.
func (a *app) approvePlan(ctx context.Context, p *proposal, flags approvalFlags) error {
	if !p.Tally().Writes() {
		return nil
	}
	if p.flags.json && !flags.auto {
		ui.Plan(a.Err, a.style(a.Err), p.Plan)
		ui.Impact(a.Err, a.style(a.Err), p.report)
	}
	return a.approve(ctx, flags, "Do you want to perform these actions?")
}

// planningLimit lets --timeout end a planning that hangs, but not one that is
// merely longer than a short wait.
func planningLimit(timeout time.Duration) time.Duration {
	if timeout <= 0 {
		return 0
	}
	const least = 30 * time.Second
	return max(timeout, least)
}

// report shows how a run ended, and returns its exit code.
func (a *app) report(ctx context.Context, p *proposal, result engine.Result, waysOut []stockout.Advice, elapsed time.Duration) error {
	code := exitCodeOf(result)
	var outputs []model.Output
	if code == nil && !p.Destroy {
		read := p.loaded.FreshOutputs
		if p.OnlyVerifies() {
			read = p.loaded.Outputs
		}
		var diags hcl.Diagnostics
		outputs, diags = read(ctx)
		if diags.HasErrors() {
			code = diags
		}
	}
	run := a.describeRun(p, elapsed)
	if p.flags.json {
		a.printJSON(struct {
			Event string `json:"event"`
			engine.Result
			Outputs   map[string]ui.OutputJSON `json:"outputs"`
			Stockouts []stockout.Advice        `json:"stockouts,omitempty"`
		}{"result", result, ui.OutputsJSON(outputs), waysOut})
	}
	if p.flags.json || code != nil {
		ui.Result(a.Err, a.style(a.Err), result, run)
		return code
	}
	if len(outputs) > 0 {
		fmt.Fprint(a.Out, "\nOutputs:\n")
		ui.Outputs(a.Out, outputs)
	}
	ui.Result(a.Out, a.style(a.Out), result, run)
	return nil
}

func exitCodeOf(result engine.Result) error {
	switch {
	case result.Any(engine.Failed):
		return exitFailed
	case result.Any(engine.Running):
		return exitRunning
	}
	return nil
}

func (a *app) describeRun(p *proposal, elapsed time.Duration) ui.Run {
	run := ui.Run{
		Verb: "Apply", Elapsed: elapsed, Modelled: p.connector.Clock.Speed > 0,
		Again: append([]string{"slipway"}, a.Args...), CloudFlags: p.flags.simWords(),
	}
	switch {
	case p.Destroy:
		run.Verb = "Destroy"
	case len(p.Clusters) > 0:
		run.Next = p.commandFor("kubeconfig")
	}
	return run
}

// progress starts the view of a run's events. The caller closes it.
func (a *app) progress(c clock.Clock, json bool) *ui.Progress {
	if json {
		return ui.NewProgress(a.Out, ui.ProgressOptions{Clock: c, JSON: true})
	}
	return ui.NewProgress(a.Err, ui.ProgressOptions{Clock: c, Style: a.style(a.Err)})
}
