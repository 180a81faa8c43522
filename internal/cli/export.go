package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"slipway/internal/handover"
	"slipway/internal/load"
	"slipway/internal/tf/eval"
	"slipway/internal/ui"
)

func (a *app) exportCommand() *cobra.Command {
	var flags handoverFlags
	cmd := &cobra.Command{
		Use:     "export [DIR]",
		Short:   "Hand clusters to Terraform, with nothing replaced",
		Example: "  slipway export && terraform init && terraform plan",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.export(a.interruptible(cmd.Context()), folderArg(args), flags)
		},
	}
	flags.register(cmd)
	return cmd
}

func (a *app) export(ctx context.Context, dir string, flags handoverFlags) error {
	h, err := a.beginHandover(ctx, dir, flags, load.Handover{})
	if err != nil {
		return err
	}
	export, err := handover.PlanExport(h.loaded, h.world, h.receipt)
	if err != nil {
		return err
	}
	ui.Export(a.Out, a.style(a.Out), export)
	if len(export.Files)+len(export.Clusters) > 0 {
		if err := a.carryOutHandover(ctx, flags, "Do you want to hand these clusters to Terraform?", h.connector, export.Run); err != nil {
			return err
		}
	}
	ui.Exported(a.Out, a.style(a.Out), dir, terraformVariables(dir, flags.vars), flags.simulated())
	return nil
}

// terraformVariables spells variables as Terraform takes them when run in dir.
func terraformVariables(dir string, vars []eval.Var) []string {
	var words []string
	for _, v := range vars {
		absolute, err := filepath.Abs(v.File)
		switch {
		case v.File == "":
			words = append(words, "-var", v.Assignment)
		case dir != "." && err == nil:
			words = append(words, "-var-file", absolute)
		default:
			words = append(words, "-var-file", v.File)
		}
	}
	return words
}
