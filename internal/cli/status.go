package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/spec"
	"slipway/internal/ui"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		flags    planFlags
		detailed bool
		timeout  time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status [DIR]",
		Short: "Show how the declared clusters and pools are doing",
		Example: `  slipway status
  slipway status infra --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := a.limited(a.interruptible(cmd.Context()), timeout)
			flags.existing = true
			p, err := a.propose(ctx, folderArg(args), flags)
			if err != nil {
				return err
			}
			rows := engine.Status(ctx, p.connector, p.Plan)
			support := check.ReadSupport(ctx, p.connector, p.Plan)
			if flags.json {
				a.printJSON(struct {
					Stack      string          `json:"stack"`
					Resources  []engine.Row    `json:"resources"`
					Undeclared []spec.ID       `json:"undeclared"`
					Support    []check.Support `json:"support"`
				}{p.Stack, rows, p.Undeclared, support})
				return pending(p, detailed)
			}
			ui.Status(a.Out, a.style(a.Out), rows, p.Plan)
			ui.Support(a.Out, a.style(a.Out), support)
			if !p.Empty() {
				fmt.Fprintf(a.Out, "\nTo see what apply would do:\n  %s\n", a.style(a.Out).Cyan(p.commandFor("plan")))
			}
			return pending(p, detailed)
		},
	}
	flags.register(cmd)
	registerDetailed(cmd, &detailed)
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long")
	return cmd
}
