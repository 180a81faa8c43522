package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) planCommand() *cobra.Command {
	var (
		flags    planFlags
		detailed bool
		timeout  time.Duration
	)
	cmd := &cobra.Command{
		Use:   "plan [DIR]",
		Short: "Show what apply would do, and what would make it fail",
		Example: `  slipway plan
  slipway plan infra --var-file prod.tfvars --detailed-exitcode`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := a.withTimeout(a.interruptible(cmd.Context()), timeout)
			p, err := a.propose(ctx, folderArg(args), flags)
			if err != nil {
				return err
			}
			if err := a.review(ctx, p); err != nil {
				return err
			}
			if p.report.Failed() {
				fmt.Fprintln(a.Err, "\nApply would stop at the errors above, before changing anything.")
			}
			return exitIfPending(p, detailed)
		},
	}
	flags.register(cmd)
	flags.registerChoices(cmd)
	registerDetailed(cmd, &detailed)
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long")
	cmd.Flags().Bool("input", true, "accepted as Terraform does; plan never asks")
	return cmd
}

func registerDetailed(cmd *cobra.Command, detailed *bool) {
	cmd.Flags().BoolVar(detailed, "detailed-exitcode", false, "exit with 2 if anything is not as declared")
}

// exitIfPending returns the exit code of a command that only looks.
func exitIfPending(p *proposal, detailed bool) error {
	if detailed && p.Pending() {
		return exitPending
	}
	return nil
}
