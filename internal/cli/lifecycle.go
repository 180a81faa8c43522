package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"slipway/internal/advise/leftover"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/ui"
)

// This file holds what plan, apply, destroy and status share: making a plan, and showing it.

// planFlags are the flags of every command that makes a plan.
type planFlags struct {
	folderFlags
	named   plan.Named
	skip    []cause.ID
	destroy bool
	json    bool
}

func (f *planFlags) register(cmd *cobra.Command) {
	f.folderFlags.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON on standard output, one object a line")
	registerTerraformFlags(cmd)
}

// registerDeleting adds the flags of every command that may delete.
func (f *planFlags) registerDeleting(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.named.Prune, "prune", nil, "delete the cluster or pool `NAME`, which is no longer declared")
	flags.BoolVar(&f.named.NoRoll, "no-roll", false,
		"accept an outage: delete pools without moving their pods, and before building any in their place")
	flags.StringArrayVar(&f.named.Instances, "instance", nil,
		"in a destroy, delete the broken `ADDRESS@ID` although it was protected at the last apply")
	registerSkip(cmd, &f.skip)
}

// registerChoices adds the flags that shape what plan and apply would do.
func (f *planFlags) registerChoices(cmd *cobra.Command) {
	f.registerDeleting(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.named.Replace, "replace", nil,
		"replace the cluster or pool at `ADDRESS` if it is broken or the files force that; ADDRESS@ID replaces that instance in any case")
	flags.BoolVar(&f.destroy, "destroy", false, "delete the declared clusters, as slipway destroy does")
}

// validate refuses flags that do not go together.
func (f *planFlags) validate() error {
	switch {
	case f.destroy && len(f.named.Replace) > 0:
		return errors.New("--destroy does not take --replace")
	case !f.destroy && len(f.named.Instances) > 0:
		return errors.New("--instance is for a destroy; to replace an instance, use --replace ADDRESS@ID")
	}
	return nil
}

func registerSkip(cmd *cobra.Command, skip *[]cause.ID) {
	cmd.Flags().Func("skip", "do not check for `CAUSE`; repeat it, or separate ids with commas", func(value string) error {
		ids, err := check.ParseSkip([]string{value})
		*skip = append(*skip, ids...)
		return err
	})
}

// proposal is a plan with all that it was made from.
type proposal struct {
	*plan.Plan
	dir       string
	flags     planFlags
	connector *gcp.Connector
	loaded    *load.Loaded
	report    check.Report
	// outliving is what may remain of the clusters that the plan deletes.
	outliving leftover.Forecasts
}

// propose reads the folder, observes the cloud and plans. It writes nothing.
func (a *app) propose(ctx context.Context, dir string, flags planFlags) (*proposal, error) {
	a.jsonErrors = flags.json
	if err := flags.validate(); err != nil {
		return nil, err
	}
	flags.buildsNothing = flags.buildsNothing || flags.destroy
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return nil, err
	}
	loaded, err := a.load(ctx, dir, flags.folderFlags, fields.Strict, connector)
	if err != nil {
		return nil, err
	}

	p := &proposal{dir: dir, flags: flags, connector: connector, loaded: loaded}
	makePlan, named := engine.PlanApply, flags.named
	if flags.destroy {
		makePlan = engine.PlanDestroy
	}
	named.Command = p.commandFor
	p.Plan, err = makePlan(ctx, connector, loaded.Stack, named)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, unobserved{err}
	}
	return p, nil
}

// unobserved is a failure to read the cloud, which may have a known cause.
type unobserved struct{ error }

func (u unobserved) Unwrap() error { return u.error }

// review runs the checks on what the plan creates or changes, and shows both.
// It returns an error if the plan itself may not be carried out, or could not be shown.
func (a *app) review(ctx context.Context, p *proposal) error {
	options := check.Options{Connector: p.connector, Skip: p.flags.skip, Files: p.loaded.Files, Applying: true}
	if tally := p.Tally(); tally.Add+tally.Change > 0 && !p.Problems.HasErrors() {
		p.report = check.Run(ctx, p.loaded.Stack, p.Plan, options)
	}
	p.report.AddImpact(ctx, p.loaded.Stack, p.Plan, options)
	p.outliving = leftover.ForeseePlan(ctx, p.connector, p.Plan)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch {
	case p.flags.json:
		a.printJSON(struct {
			Event string `json:"event"`
			*plan.Plan
			Changes plan.Tally `json:"changes"`
			ui.ReportFields
		}{"plan", p.Plan, p.Tally(), ui.FieldsOf(p.report)})
	case !p.onlyUpgradesInVain():
		ui.Plan(a.Out, a.style(a.Out), p.Plan)
		ui.Impact(a.Out, a.style(a.Out), p.report)
	}
	ui.Outliving(a.prose(p), a.style(a.prose(p)), p.outliving)
	if len(p.report.Findings)+len(p.report.Unchecked)+len(p.Problems) > 0 {
		fmt.Fprintln(a.Err)
	}
	ui.Findings(a.Err, a.style(a.Err), p.report)
	if p.Problems.HasErrors() {
		return p.Problems
	}
	a.diagnose(p.Problems)
	return a.outputError()
}

// onlyUpgradesInVain reports whether every cluster that would change is to get a version that GKE does not offer.
func (p *proposal) onlyUpgradesInVain() bool {
	changesOtherwise := func(c *plan.Cluster) bool { return !c.Idle() && !p.report.RefusesUpgrade(c) }
	return !p.Empty() && !slices.ContainsFunc(p.Clusters, changesOtherwise)
}

// prose returns the stream for results that are only text. Under --json, standard output has none.
func (a *app) prose(p *proposal) io.Writer {
	if p.flags.json {
		return a.Err
	}
	return a.Out
}
