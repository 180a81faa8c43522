package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway/internal/health"
	"slipway/internal/kcc"
)

func (a *app) controllerDeleteCommand() *cobra.Command {
	var flags controllerWriteFlags
	cmd := a.instanceCommand(&cobra.Command{
		Use:     "delete",
		Short:   "Delete an instance, after asking",
		Example: "  slipway controller delete kcc --location us-east4 --quiet",
	}, &flags.controllerFlags, func(ctx context.Context, call instanceCall) error {
		return a.deleteInstance(ctx, call, flags)
	})
	flags.registerWaiting(cmd)
	return cmd
}

func (a *app) deleteInstance(ctx context.Context, call instanceCall, flags controllerWriteFlags) error {
	run := a.instanceRun(call, flags.json)
	if err := run.Observe(ctx); err != nil {
		return err
	}
	var confirmed health.Instance
	toBeDeleted := run.Instance != nil && !run.Deleting()
	if run.Instance != nil {
		confirmed = run.Identify(ctx)
	}
	if toBeDeleted && !flags.quiet && !call.promptsOff {
		if err := a.confirmDeletion(ctx, call.id); err != nil {
			return err
		}
	}
	ctx = a.withTimeout(ctx, flags.timeout)
	if run.Instance != nil {
		if err := run.Delete(ctx, confirmed); err != nil {
			return a.instanceFailed(ctx, call, run, err)
		}
	}
	switch {
	case run.Instance == nil:
		fmt.Fprintf(a.Err, "Nothing to delete: %s\n", call.missing(ctx))
		return nil
	case flags.async:
		return a.leaveRunning(run, flags.format)
	}
	if err := run.AwaitDeletion(ctx); err != nil {
		return a.instanceFailed(ctx, call, run, err)
	}
	fmt.Fprintf(a.Err, "Deleted instance %s.\n", call.id.Name)
	return nil
}

// confirmDeletion takes gcloud's answers, but never silence or Enter for a yes.
func (a *app) confirmDeletion(ctx context.Context, id kcc.ID) error {
	fmt.Fprintf(a.Err, "Instance %s in %s of project %s will be deleted, with its cluster and the configuration in it.\n"+
		"The Google Cloud resources that it manages will stay.\n\n", id.Name, id.Location, id.Project)
	fmt.Fprint(a.Err, a.style(a.Err).Bold("Do you want to continue (y/N)?")+" ")
	answer, err := a.readLine(ctx)
	fmt.Fprintln(a.Err)
	switch {
	case strings.EqualFold(answer, "y"), strings.EqualFold(answer, "yes"):
		return nil
	case answer == "" && err != nil && ctx.Err() == nil:
		return errors.New("approval is needed and there is nobody to ask, so nothing was deleted; add --quiet")
	}
	return errNotApproved
}
