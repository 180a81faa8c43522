package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/check/hazard"
	"slipway/internal/drain"
	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
	"slipway/internal/ui"
)

type drainFlags struct {
	cloudFlags
	placeFlags
	approval approvalFlags
	timeout  time.Duration
	undo     bool
}

func (a *app) drainCommand() *cobra.Command {
	var flags drainFlags
	cmd := &cobra.Command{
		Use:   "drain CLUSTER/POOL",
		Short: "Move a pool's pods to the cluster's other nodes, within their disruption budgets",
		Long: `Turn off a pool's autoscaler, cordon its nodes, evict their pods, and wait until
these are ready elsewhere. It never forces a pod out, and deletes no pool.

A drain that was stopped can be finished or undone from any machine.`,
		Example: `  slipway drain prod/old-pool --project my-project
  slipway drain --undo prod/old-pool --project my-project`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.drain(a.interruptible(cmd.Context()), flags, args[0])
		},
	}
	flags.cloudFlags.register(cmd)
	flags.placeFlags.register(cmd)
	flags.approval.register(cmd)
	const timeoutUsage = "wait for this `DURATION`, then exit with code 3 (default: until no pod has moved for a while)"
	cmd.Flags().DurationVar(&flags.timeout, "timeout", 0, timeoutUsage)
	cmd.Flags().BoolVar(&flags.undo, "undo", false, "lift the cordons that a drain set, and restore the autoscaler")
	return cmd
}

// poolToDrain is the pool that `slipway drain` names.
type poolToDrain struct {
	id      spec.ID
	client  *gcp.Client
	cluster *container.Cluster
	pool    *container.NodePool
}

func (a *app) drain(ctx context.Context, flags drainFlags, name string) error {
	target, err := a.findPool(ctx, flags, name)
	if err != nil {
		return err
	}
	state, err := target.look(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("nothing was changed, because %s", kube.Reason(err))
	case flags.undo:
		return a.undoDrain(ctx, flags, target)
	case state.Nodes == 0:
		fmt.Fprintf(a.Out, "%s has no node in the cluster, so there is nothing to drain.\n", text.Line(target.id.Name()))
		return nil
	case state.Stranded && !state.Marked():
		ui.DrainNotBegun(a.Out, a.style(a.Out), target.id, state, append([]string{"slipway"}, a.Args...))
		return exitRunning
	}

	hazards := hazard.ReadAndJudge(ctx, target.client, hazard.Draining(target.cluster, target.id.Pool))
	ui.DrainPlan(a.Out, a.style(a.Out), target.id, target.pool, state, hazards.Hazards)
	if err := a.approve(ctx, flags.approval, "Do you want to drain this pool?"); err != nil {
		return err
	}
	fmt.Fprintln(a.Out)
	return a.drainPool(a.withTimeout(ctx, flags.timeout), flags, target)
}

// findPool finds the pool CLUSTER/POOL.
func (a *app) findPool(ctx context.Context, flags drainFlags, name string) (poolToDrain, error) {
	clusterName, poolName, _ := strings.Cut(name, "/")
	if clusterName == "" || poolName == "" || strings.Contains(poolName, "/") {
		return poolToDrain{}, fmt.Errorf("%q does not name a pool; write it as CLUSTER/POOL", name)
	}
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return poolToDrain{}, err
	}
	found, err := a.namedCluster(ctx, connector, flags.clusterID(clusterName))
	if err != nil {
		return poolToDrain{}, err
	}
	cluster := found.client.WithPools(ctx, found.id, found.resource)
	if spec.Autopilot(cluster) {
		return poolToDrain{}, fmt.Errorf("%s is an Autopilot cluster, whose nodes only GKE can drain", clusterName)
	}
	pool := gcp.PoolOf(cluster, poolName)
	if pool == nil {
		var names []string
		for _, other := range cluster.NodePools {
			names = append(names, other.Name)
		}
		return poolToDrain{}, fmt.Errorf("cluster %s has no pool %q; it has %s", clusterName, poolName, cmp.Or(text.List(names), "none"))
	}
	return poolToDrain{found.id.WithPool(poolName), found.client, cluster, pool}, nil
}

// look returns the pool's state, or an error if it cannot be drained from here.
func (p poolToDrain) look(ctx context.Context) (drain.State, error) {
	if err := drain.Check(ctx, p.client, p.cluster); err != nil {
		return drain.State{}, err
	}
	return drain.ReadState(ctx, p.client, p.cluster, p.id.Pool)
}

func (a *app) drainPool(ctx context.Context, flags drainFlags, target poolToDrain) error {
	progress := ui.NewProgress(a.Err, ui.ProgressOptions{Style: a.style(a.Err), Clock: target.client.Clock})
	watcher := &track.Watcher{Client: target.client, Emit: progress.Emit}
	result, err := drain.PoolWithEvents(ctx, watcher, target.id, drain.Options{UntilDone: flags.timeout > 0, PoolStays: true})
	progress.Close()

	simFlag := flags.simWords()
	if stopped, ok := errors.AsType[*drain.Unfinished](err); ok {
		ui.DrainStopped(a.Out, a.style(a.Out), stopped, append([]string{"slipway"}, a.Args...), simFlag...)
		return exitRunning
	}
	if err == nil {
		ui.Drained(a.Out, a.style(a.Out), target.id, result, ui.UndoDrainCommand(target.id, simFlag...))
	}
	return err
}

// undoDrain asks for no approval, since it only puts back what a drain changed.
func (a *app) undoDrain(ctx context.Context, flags drainFlags, target poolToDrain) error {
	ctx = a.withTimeout(ctx, flags.timeout)
	progress := ui.NewProgress(a.Err, ui.ProgressOptions{Style: a.style(a.Err), Clock: target.client.Clock})
	watcher := &track.Watcher{Client: target.client, Emit: progress.Emit}
	watcher.Emit.Start(target.id, event.Updating)
	undone, err := drain.Undo(ctx, watcher, target.id)
	track.EmitEnd(ctx, watcher.Emit, target.id, err)
	progress.Close()

	if track.StoppedWaiting(ctx, err) {
		fmt.Fprintf(a.Out, "The drain is not wholly undone yet: %s. Run the same command again.\n", kube.Reason(err))
		return exitRunning
	}
	if err == nil {
		ui.DrainUndone(a.Out, a.style(a.Out), target.id, undone)
	}
	return err
}
