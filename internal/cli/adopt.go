package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/handover"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/track/event"
	"slipway/internal/ui"
)

// handoverFlags are the flags of adopt and export.
type handoverFlags struct {
	folderFlags
	approval approvalFlags
	timeout  time.Duration
}

func (f *handoverFlags) register(cmd *cobra.Command) {
	f.folderFlags.register(cmd)
	f.approval.register(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "stop waiting for a busy cluster after this long, with exit code 3 (default: no limit)")
}

func (a *app) adoptCommand() *cobra.Command {
	var flags handoverFlags
	var state string
	cmd := &cobra.Command{
		Use:   "adopt [DIR]",
		Short: "Take over clusters that exist, changing only their labels",
		Long: `Make the declared clusters this stack's, changing only their labels.

That includes a cluster that belongs to another stack or folder, which loses it:
its own apply and destroy are refused from then on.`,
		Example: `  slipway adopt
  slipway adopt --stack shop --state ../pulled.tfstate`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.adopt(a.interruptible(cmd.Context()), folderArg(args), flags, state)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&state, "state", "", "read Terraform's state from `FILE`, as \"terraform state pull\" prints it")
	return cmd
}

func (a *app) adopt(ctx context.Context, dir string, flags handoverFlags, state string) error {
	h, err := a.beginHandover(ctx, dir, flags, load.Handover{Adopt: true, StateFile: state})
	if err != nil {
		return err
	}
	adoption, err := handover.PlanAdoption(h.loaded, h.world)
	if err != nil {
		return err
	}
	ui.Adoption(a.Out, a.style(a.Out), adoption)
	if len(adoption.Clusters) > 0 {
		if err := a.carryOutHandover(ctx, flags, "Do you want to adopt these clusters?", h.connector, adoption.Run); err != nil {
			return err
		}
	}
	next := &proposal{dir: dir, flags: planFlags{folderFlags: flags.folderFlags}}
	ui.Adopted(a.Out, a.style(a.Out), adoption, dir, next.commandFor("plan"))
	return nil
}

// handoverRun is a folder that is about to change hands, and its clusters as they are.
type handoverRun struct {
	connector *gcp.Connector
	receipt   handover.Receipt
	loaded    *load.Loaded
	world     plan.World
}

// beginHandover reads the folder, the receipt of an earlier export, and the clusters.
func (a *app) beginHandover(ctx context.Context, dir string, flags handoverFlags, kind load.Handover) (handoverRun, error) {
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return handoverRun{}, err
	}
	receipt, err := handover.ReadReceipt(dir)
	if err != nil {
		return handoverRun{}, err
	}
	kind.Released = receipt.RandomsOf
	options := a.stackOptions(dir, flags.folderFlags, fields.Strict, connector)
	options.Handover = &kind
	loaded, err := a.loadStack(ctx, options)
	if err != nil {
		return handoverRun{}, err
	}
	world, err := engine.Observe(ctx, connector, loaded.Stack)
	if err != nil {
		return handoverRun{}, unobserved{err}
	}
	return handoverRun{connector: connector, receipt: receipt, loaded: loaded, world: world}, nil
}

// carryOutHandover asks the question, and then runs with progress shown.
func (a *app) carryOutHandover(
	ctx context.Context, flags handoverFlags, question string,
	connector *gcp.Connector, run func(context.Context, *gcp.Connector, event.Sink) error,
) error {
	if err := a.approve(ctx, flags.approval, question); err != nil {
		return err
	}
	ctx = a.withTimeout(ctx, flags.timeout)
	progress := a.progress(connector.Clock, false)
	err := run(ctx, connector, progress.Emit)
	progress.Close()
	if err != nil && ctx.Err() != nil {
		a.note(err.Error())
		return exitRunning
	}
	return err
}
