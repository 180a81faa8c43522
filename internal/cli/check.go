package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/tf/planfile"
	"slipway/internal/ui"
)

type checkFlags struct {
	folderFlags
	plan    string
	offline bool
	skip    []cause.ID
	format  string
}

func (a *app) checkCommand() *cobra.Command {
	flags := checkFlags{format: "text"}
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Say what would fail before anything is created, and how to fix it",
		Long: `Check reads any Terraform folder, or a plan, and compares what it would add or
change with the project's quota, policies, permissions, networks and versions.
It writes nothing and does not run Terraform. It exits 1 if it finds an error.`,
		Example: `  slipway check                               this folder, against the live project
  slipway check --offline infra/prod          without credentials
  terraform show -json tfplan | slipway check --plan -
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
	registerSkip(cmd, &flags.skip)
	cmd.Flags().StringVar(&flags.plan, "plan", "", "check the `FILE` that terraform show -json wrote, or - for standard input; DIR then only supplies lines")
	cmd.Flags().BoolVar(&flags.offline, "offline", false, "read nothing from Google, and need no credentials")
	cmd.Flags().Func("format", "print as `FORMAT`: text (the default), json or sarif", func(format string) error {
		if !slices.Contains([]string{"text", "json", "sarif"}, format) {
			return errors.New("use text, json or sarif")
		}
		flags.format = format
		return nil
	})
	cmd.Flags().BoolFunc("json", "the same as --format json", func(string) error {
		flags.format = "json"
		return nil
	})
	return cmd
}

func (a *app) check(ctx context.Context, dir string, flags checkFlags) error {
	var connector *gcp.Connector
	if !flags.offline {
		var err error
		if connector, err = a.connector(flags.cloudFlags); err != nil {
			return err
		}
	}
	loaded, diags, err := a.loadForCheck(ctx, a.stackOptions(dir, flags.folderFlags, fields.Lenient, connector), flags.plan)
	if err != nil {
		return err
	}
	a.show(loaded)
	options := check.Options{Connector: connector, Skip: flags.skip, Files: loaded.Files}
	report := check.Run(ctx, loaded.Stack, options)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.diagnose(report.AddDiagnostics(options, diags))
	switch flags.format {
	case "json":
		err = ui.ReportJSON(a.Out, report)
	case "sarif":
		err = ui.ReportSARIF(a.Out, report, version())
	default:
		ui.Report(a.Out, a.style(a.Out), report)
	}
	if err == nil && report.Failed() {
		return exitFailed
	}
	return err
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
	plan, err := planfile.Read(input, load.Keep)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	loaded, diags := load.FromPlan(plan, options)
	return loaded, diags, nil
}
