package cli

import (
	"context"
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
			ctx := a.withTimeout(a.interruptible(cmd.Context()), timeout)
			flags.buildsNothing = true
			p, err := a.propose(ctx, folderArg(args), flags)
			if err != nil {
				return err
			}
			a.showStatus(ctx, p)
			return exitIfPending(p, detailed)
		},
	}
	flags.register(cmd)
	registerDetailed(cmd, &detailed)
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long")
	return cmd
}

func (a *app) showStatus(ctx context.Context, p *proposal) {
	rows := engine.Status(ctx, p.connector, p.Plan)
	support := check.ReadSupport(ctx, p.connector, p.Plan)
	if p.flags.json {
		a.printJSON(struct {
			Stack      string          `json:"stack"`
			Resources  []engine.Row    `json:"resources"`
			Undeclared []spec.ID       `json:"undeclared"`
			Support    []check.Support `json:"support"`
		}{p.Stack, rows, p.Undeclared, support})
		return
	}
	style := a.style(a.Out)
	ui.Status(a.Out, style, rows, p.Plan)
	ui.Support(a.Out, style, support)
	if !p.Empty() {
		fmt.Fprintf(a.Out, "\nTo see what apply would do:\n  %s\n", style.Cyan(p.commandFor("plan")))
	}
}
