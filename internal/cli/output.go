package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/tf/model"
	"slipway/internal/ui"
)

type outputFlags struct {
	folderFlags
	json, raw bool
}

func (a *app) outputCommand() *cobra.Command {
	var flags outputFlags
	cmd := &cobra.Command{
		Use:   "output [DIR] [NAME]",
		Short: "Print the folder's outputs, from the clusters as they are now",
		Long:  "Print the folder's outputs, from the clusters as they are now.\nA sensitive output is shown only when it is asked for by name.",
		Example: `  slipway output
  slipway output --raw endpoint
  slipway output infra --json`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, name := outputArgs(args)
			return a.output(a.interruptible(cmd.Context()), dir, name, flags)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.raw, "raw", false, "print one string, number or bool as it is")
	cmd.MarkFlagsMutuallyExclusive("json", "raw")
	return cmd
}

// outputArgs takes a lone argument for an output's name, as Terraform does,
// unless it can only be a folder.
func outputArgs(args []string) (dir, name string) {
	switch len(args) {
	case 0:
		return ".", ""
	case 2:
		return args[0], args[1]
	}
	if canOnlyBeFolder(args[0]) {
		return args[0], ""
	}
	return ".", args[0]
}

// canOnlyBeFolder reports whether arg cannot be an output's name, or is a folder while there are no Terraform files here.
func canOnlyBeFolder(arg string) bool {
	if !hclsyntax.ValidIdentifier(arg) {
		return true
	}
	filesHere, _ := filepath.Glob("*.tf*") // The pattern is well formed.
	info, err := os.Stat(arg)
	return err == nil && info.IsDir() && len(filesHere) == 0
}

func (a *app) output(ctx context.Context, dir, name string, flags outputFlags) error {
	if flags.raw && name == "" {
		return errors.New("--raw needs the name of one output")
	}
	// Loading masks sensitive values in all output, but one that is asked for by name is shown.
	unmasked := a.Out
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return err
	}
	// This command only looks at clusters that exist, and needs none of the reads that a plan makes.
	flags.buildsNothing = true
	flags.outputsOnly = true
	loaded, err := a.load(ctx, dir, flags.folderFlags, fields.Strict, connector)
	if err != nil {
		return err
	}
	outputs, diags := loaded.Outputs(ctx)
	if diags.HasErrors() {
		return diags
	}
	switch {
	case name != "":
		a.Out = unmasked
		return a.namedOutput(outputs, name, flags)
	case flags.json:
		a.printJSON(ui.OutputsJSON(outputs))
	case len(outputs) == 0:
		fmt.Fprintln(a.Err, "The folder declares no outputs.")
	default:
		ui.Outputs(a.Out, outputs)
	}
	return nil
}

func (a *app) namedOutput(outputs []model.Output, name string, flags outputFlags) error {
	var names []string
	for _, output := range outputs {
		names = append(names, output.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Errorf("there is no output named %q.%s", name, text.DidYouMean(name, names))
	}
	value, _ := outputs[i].Value.UnmarkDeep()
	switch {
	case !value.IsWhollyKnown():
		return fmt.Errorf("output %q is not known yet: %s", name, outputs[i].Why)
	case flags.json:
		encoded, err := ui.ValueJSON(value)
		if err != nil {
			return err
		}
		a.printJSON(encoded)
	case flags.raw:
		return a.printRaw(name, value)
	default:
		fmt.Fprintln(a.Out, ui.Literal(value))
	}
	return nil
}

// printRaw prints a value as it is. On a terminal, escapes are taken out of it.
func (a *app) printRaw(name string, value cty.Value) error {
	converted, err := convert.Convert(value, cty.String)
	if err != nil || converted.IsNull() {
		return fmt.Errorf("output %q is not a string, number or bool; use --json", name)
	}
	raw := converted.AsString()
	if a.style(a.Out).Terminal {
		raw = text.Clean(raw)
	}
	fmt.Fprint(a.Out, raw)
	return nil
}
