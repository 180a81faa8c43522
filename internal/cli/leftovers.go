package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"slipway/internal/advise/leftover"
	"slipway/internal/ui"
)

// leftoversFlags are the flags of `slipway leftovers`.
type leftoversFlags struct {
	cloudFlags
	account accountFlags
	json    bool
}

func (a *app) leftoversCommand() *cobra.Command {
	var flags leftoversFlags
	cmd := &cobra.Command{
		Use:   "leftovers",
		Short: "List the disks and load balancers that deleted clusters left, with the commands that remove them",
		Long: `List what deleted clusters left in a project: disks, and the parts of load balancers.

It deletes nothing. A resource gets a command only if it is tied to a cluster
that is gone and nothing else uses it.`,
		Example: `  slipway leftovers --project my-project
  slipway leftovers --sim=leftovers`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listLeftovers(cmd.Context(), flags) },
	}
	flags.register(cmd)
	flags.account.register(cmd)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON on standard output")
	return cmd
}

func (a *app) listLeftovers(ctx context.Context, flags leftoversFlags) error {
	client, project, err := a.clientFor(ctx, flags.account, flags.cloudFlags)
	if err != nil {
		return err
	}
	report, err := leftover.Find(ctx, client, project)
	if err != nil {
		err = fmt.Errorf("nothing is listed, because it is not known which clusters exist: %w", err)
	}
	if flags.json {
		return errors.Join(err, ui.LeftoversJSON(a.Out, report))
	}
	if err == nil {
		ui.Leftovers(a.Out, a.style(a.Out), report)
	}
	return err
}
