package cli

import (
	"context"

	"github.com/spf13/cobra"

	"slipway/internal/base/redact"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/tf/eval"
)

// folderFlags are the flags of every command that reads Terraform files.
type folderFlags struct {
	cloudFlags
	vars  []eval.Var
	stack string
	// buildsNothing is set by commands that only look or delete. It becomes load.Options.Existing.
	buildsNothing bool
	// outputsOnly is set by a command that makes no plan.
	outputsOnly bool
}

func (f *folderFlags) register(cmd *cobra.Command) {
	f.cloudFlags.register(cmd)
	flags := cmd.Flags()
	flags.Func("var", "set a variable, as `NAME=VALUE`", func(assignment string) error {
		f.vars = append(f.vars, eval.Var{Assignment: assignment})
		return nil
	})
	flags.Func("var-file", "read variables from `FILE`", func(file string) error {
		f.vars = append(f.vars, eval.Var{File: file})
		return nil
	})
	const stackUsage = "the `NAME` that marks clusters as this folder's (default: SLIPWAY_STACK, slipway.hcl, or the folder itself)"
	flags.Func("stack", stackUsage, func(name string) error {
		f.stack = name
		return owner.CheckStack(name)
	})
}

// folderArg returns the folder that a command's arguments name.
func folderArg(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	return "."
}

// stackOptions returns how to read dir. connector is nil offline.
func (a *app) stackOptions(dir string, flags folderFlags, mode fields.Mode, connector *gcp.Connector) load.Options {
	return load.Options{
		Dir: dir, Vars: flags.vars, Environ: a.Environ, Name: flags.stack,
		Mode: mode, Connector: connector, Simulated: flags.simulated(), Existing: flags.buildsNothing,
		ReadAhead: mode == fields.Strict && !flags.outputsOnly,
	}
}

// load reads a folder and prints the notes on it. If there are errors, it
// returns them with the notes instead.
func (a *app) load(ctx context.Context, dir string, flags folderFlags, mode fields.Mode, connector *gcp.Connector) (*load.Loaded, error) {
	return a.loadStack(ctx, a.stackOptions(dir, flags, mode, connector))
}

func (a *app) loadStack(ctx context.Context, options load.Options) (*load.Loaded, error) {
	a.debug.Hold()
	loaded, diags := load.Load(ctx, options)
	a.show(loaded)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case diags.HasErrors():
		return nil, diags
	}
	a.diagnose(diags)
	return loaded, nil
}

// show makes what is printed from now on fit a folder: diagnostics quote its
// files, and the values of its sensitive variables are masked.
func (a *app) show(loaded *load.Loaded) {
	a.files = loaded.Files
	if len(loaded.Secrets) > 0 {
		a.Out, a.Err = redact.NewWriter(a.Out, loaded.Secrets), redact.NewWriter(a.Err, loaded.Secrets)
	}
	a.debug.Resume(a.Err)
}
