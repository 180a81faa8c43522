package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/ui"
)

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

// registerChoices adds the flags that shape what plan and apply would do.
func (f *planFlags) registerChoices(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.named.Replace, "replace", nil, "delete and build anew the cluster or pool at `ADDRESS`")
	flags.StringArrayVar(&f.named.Prune, "prune", nil, "delete the cluster or pool `NAME`, which is no longer declared")
	registerSkip(cmd, &f.skip)
	flags.BoolVar(&f.destroy, "destroy", false, "delete the declared clusters, as slipway destroy does")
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
}

// propose reads the folder, observes the cloud and plans. It writes nothing.
func (a *app) propose(ctx context.Context, dir string, flags planFlags) (*proposal, error) {
	a.jsonErrors = flags.json
	if flags.destroy && len(flags.named.Replace)+len(flags.named.Prune) > 0 {
		return nil, errors.New("--destroy takes neither --replace nor --prune")
	}
	flags.existing = flags.existing || flags.destroy
	p := &proposal{dir: dir, flags: flags}
	var err error
	if p.connector, err = a.connector(flags.cloudFlags); err != nil {
		return nil, err
	}
	if p.loaded, err = a.load(ctx, dir, flags.folderFlags, fields.Strict, p.connector); err != nil {
		return nil, err
	}
	world, err := engine.Observe(ctx, p.connector, p.loaded.Stack)
	if err == nil && flags.destroy {
		err = engine.ConfirmAbsence(ctx, p.connector, p.loaded.Stack, world)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, unobserved{err}
	case flags.destroy:
		p.Plan = plan.Destroy(p.loaded.Stack, world, flags.named)
	default:
		p.Plan = plan.Apply(p.loaded.Stack, world, flags.named)
	}
	return p, nil
}

// unobserved is a failure to read the cloud, which may have a known cause.
type unobserved struct{ error }

func (u unobserved) Unwrap() error { return u.error }

// review runs the checks on what the plan creates or changes, and shows both.
// It returns an error if the plan itself may not be carried out.
func (a *app) review(ctx context.Context, p *proposal) error {
	options := check.Options{Connector: p.connector, Skip: p.flags.skip, Files: p.loaded.Files, Rebuild: p.Rebuilds()}
	if tally := p.Tally(); tally.Add+tally.Change > 0 && !p.Problems.HasErrors() {
		p.report = check.Run(ctx, p.loaded.Stack, options)
	}
	p.report.AddImpact(ctx, p.loaded.Stack, p.Plan, options)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.flags.json {
		a.printJSON(struct {
			Event string `json:"event"`
			*plan.Plan
			Changes plan.Tally `json:"changes"`
			ui.ReportFields
		}{"plan", p.Plan, p.Tally(), ui.FieldsOf(p.report)})
	} else {
		ui.Plan(a.Out, a.style(a.Out), p.Plan)
		ui.Impact(a.Out, a.style(a.Out), p.report)
	}
	if len(p.report.Findings)+len(p.report.Unchecked)+len(p.Problems) > 0 {
		fmt.Fprintln(a.Err)
	}
	ui.Findings(a.Err, a.style(a.Err), p.report)
	if p.Problems.HasErrors() {
		return p.Problems
	}
	a.diagnose(p.Problems)
	return nil
}

// printJSON prints one line of JSON on standard output.
func (a *app) printJSON(value any) {
	_ = ui.JSONLine(a.Out, value) // A closed pipe ends the process.
}

// printErrors prints each error as an event.
func (a *app) printErrors(diags hcl.Diagnostics) {
	type errorEvent struct {
		Event   string `json:"event"`
		Message string `json:"message"`
		Detail  string `json:"detail,omitempty"`
		File    string `json:"file,omitempty"`
		Line    int    `json:"line,omitempty"`
	}
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		e := errorEvent{Event: "error", Message: redact.String(text.Clean(diag.Summary)), Detail: redact.String(text.Clean(diag.Detail))}
		if diag.Subject != nil {
			e.File, e.Line = diag.Subject.Filename, diag.Subject.Start.Line
		}
		a.printJSON(e)
	}
}

// commandFor returns another command on the same folder, variables and stack.
func (p *proposal) commandFor(verb string, extra ...string) string {
	words := append([]string{"slipway", verb}, extra...)
	if p.dir != "." {
		words = append(words, p.dir)
	}
	return text.Command(slices.Concat(words, p.flags.words())...)
}

// words returns the flags as they would be typed again.
func (f *folderFlags) words() []string {
	var words []string
	for _, v := range f.vars {
		if v.File != "" {
			words = append(words, "--var-file", v.File)
		} else {
			words = append(words, "--var", v.Assignment)
		}
	}
	if f.stack != "" {
		words = append(words, "--stack", f.stack)
	}
	switch {
	case f.scenario != "" && f.scenario != plainSim:
		words = append(words, "--sim="+f.scenario)
	case f.simulated():
		words = append(words, "--sim")
	}
	return words
}
