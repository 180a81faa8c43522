package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/plan/impact"
	"slipway/internal/tf/planfile"
	"slipway/internal/ui"
)

type checkFlags struct {
	folderFlags
	plan    string
	offline bool
	skip    []cause.ID
	format  string
	// failOn is nil unless --fail-on is given.
	failOn *impact.Effect
}

func (a *app) checkCommand() *cobra.Command {
	flags := checkFlags{format: "text"}
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Say what would fail, and what a change does to running nodes",
		Long: `Check reads any Terraform folder, or a plan, and compares what it would add or
change with the project's quota, policies, permissions, networks and versions.
It says which running nodes would go, and which workloads would suffer.

It writes nothing and does not run Terraform. It exits 1 if it finds an error,
or an effect at or above --fail-on.`,
		Example: `  slipway check                               this folder, against the live project
  slipway check --offline infra/prod          without credentials
  terraform show -json tfplan | slipway check --plan -
  slipway check --plan plan.json --format markdown --fail-on nodes-recreated
  slipway check --format sarif > slipway.sarif`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("plan") && flags.plan == "" {
				return errors.New("--plan needs a file, or - for standard input")
			}
			return a.check(cmd.Context(), folderArg(args), flags)
		},
	}
	flags.register(cmd)
	return cmd
}

func (f *checkFlags) register(cmd *cobra.Command) {
	f.folderFlags.register(cmd)
	registerSkip(cmd, &f.skip)
	flags := cmd.Flags()
	flags.StringVar(&f.plan, "plan", "",
		"check the `FILE` that terraform show -json wrote, or - for standard input; DIR then only supplies lines")
	flags.BoolVar(&f.offline, "offline", false, "read nothing from Google, and need no credentials")
	flags.Func("fail-on", "exit with 1 at `EFFECT` or a graver one, such as nodes-recreated or pool-replaced", func(name string) error {
		effect, err := impact.ParseEffect(name)
		f.failOn = &effect
		return err
	})
	flags.Func("format", "print as `FORMAT`: text (the default), json, sarif or markdown", func(format string) error {
		if !slices.Contains([]string{"text", "json", "sarif", "markdown"}, format) {
			return errors.New("use text, json, sarif or markdown")
		}
		f.format = format
		return nil
	})
	flags.BoolFunc("json", "the same as --format json", func(string) error {
		f.format = "json"
		return nil
	})
}

// check reads the folder or plan, judges it, prints the report, and gives the exit code.
func (a *app) check(ctx context.Context, dir string, flags checkFlags) error {
	connector, err := a.connectorUnlessOffline(flags)
	if err != nil {
		return err
	}
	loaded, diags, err := a.loadForCheck(ctx, a.stackOptions(dir, flags.folderFlags, fields.Lenient, connector), flags.plan)
	if err != nil {
		return err
	}
	a.show(loaded)

	makePlan := plan.Preview
	if flags.plan != "" {
		makePlan = plan.FromTerraform
	}
	limited, cancel := context.WithTimeout(ctx, check.TimeLimit)
	defer cancel()
	planned := makePlan(loaded.Stack, engine.Survey(limited, connector, loaded.Stack))
	options := check.Options{Connector: connector, Skip: flags.skip, Files: loaded.Files}
	report := check.Run(limited, loaded.Stack, planned, options)
	report.AddImpact(ctx, loaded.Stack, planned, options)
	report.AddSupport(ctx, loaded.Stack, planned, options)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.diagnose(report.AddDiagnostics(options, diags))

	if err := a.printReport(report, flags.format); err != nil {
		return err
	}
	if flags.failOn != nil {
		if objection := objectionTo(report.Impact, loaded.Unread, *flags.failOn); objection != "" {
			fmt.Fprintf(a.Err, "Failing for --fail-on %s: %s.\n", flags.failOn, text.Line(objection))
			return exitFailed
		}
	}
	if report.Failed() {
		return exitFailed
	}
	return nil
}

// connectorUnlessOffline returns nil for --offline.
func (a *app) connectorUnlessOffline(flags checkFlags) (*gcp.Connector, error) {
	if flags.offline {
		return nil, nil
	}
	return a.connector(flags.cloudFlags)
}

func (a *app) printReport(report check.Report, format string) error {
	switch format {
	case "json":
		return ui.ReportJSON(a.Out, report)
	case "sarif":
		return ui.ReportSARIF(a.Out, report, version())
	case "markdown":
		return ui.ReportMarkdown(a.Out, report)
	}
	ui.Report(a.Out, a.style(a.Out), report)
	return nil
}

// objectionTo says why an impact does not pass --fail-on, or returns "". An impact
// that is not known does not pass, or the gate would open whenever a read fails.
// unread lists the parts of the folder that could not be read.
func objectionTo(assessed impact.Impact, unread []string, limit impact.Effect) string {
	var reached []string
	for _, summary := range assessed.Summaries() {
		if summary.Effect >= limit {
			reached = append(reached, fmt.Sprintf("%s has the effect %s", summary.Address, summary.Effect))
		}
	}
	if len(reached) > 0 {
		return text.List(reached)
	}
	for _, cluster := range assessed.Unknown {
		unread = append(slices.Clip(unread), fmt.Sprintf("%s (%s)", cluster.Address, cluster.Reason))
	}
	if len(unread) > 0 {
		return "the impact is not known without " + text.List(unread) + ". Give --plan the output of `terraform show -json`"
	}
	return ""
}

// loadForCheck reads the folder, or the plan if one is named.
func (a *app) loadForCheck(ctx context.Context, options load.Options, planFile string) (*load.Loaded, hcl.Diagnostics, error) {
	if planFile == "" {
		a.debug.Hold()
		loaded, diags := load.Load(ctx, options)
		return loaded, diags, nil
	}
	input, name := a.In, "standard input"
	if planFile != "-" {
		file, err := os.Open(planFile)
		if err != nil {
			return nil, nil, err
		}
		defer file.Close()
		input, name = file, planFile
	}
	written, err := planfile.Read(input, load.Keep)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	loaded, diags := load.FromPlan(written, options)
	return loaded, diags, nil
}
