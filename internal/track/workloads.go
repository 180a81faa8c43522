package track

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/kube"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// GKE calls an upgrade done whether or not the pods on the new nodes came up.
// This file compares the workloads before and after.

// Each of these is modelled time, with the least that it lasts in real time.
const (
	// recoveryLimit is how long a workload gets to be ready again.
	recoveryLimit, leastRecoveryLimit = 5 * time.Minute, 8 * time.Second
	// recoveryPoll is the pause between looks. It also comes before the first,
	// since a controller takes a moment to notice the pods that it has lost.
	recoveryPoll, leastRecoveryPoll = 5 * time.Second, 250 * time.Millisecond
)

// Baseline is the workloads of a cluster that were ready before a change.
type Baseline struct {
	id      spec.ID
	cluster *container.Cluster
	// ready holds each as NAMESPACE/NAME.
	ready map[string]bool
}

// TakeBaseline reads which workloads of a cluster are ready. Call it before a
// change that recreates nodes or upgrades the control plane. If the Kubernetes
// API cannot be read, which costs about three seconds, it emits a note and returns nil.
func (w *Watcher) TakeBaseline(ctx context.Context, id spec.ID, cluster *container.Cluster) *Baseline {
	baseline := &Baseline{id: id.ClusterID(), cluster: cluster}
	var err error
	baseline.ready, err = w.readWorkloads(ctx, cluster)
	if err != nil {
		w.Emit.Note(baseline.id, "workloads will not be verified: "+kube.Reason(err))
		return nil
	}
	return baseline
}

// readWorkloads returns whether each workload has rolled out.
func (w *Watcher) readWorkloads(ctx context.Context, cluster *container.Cluster) (map[string]bool, error) {
	api, err := kube.Connect(ctx, cluster, w.Client)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	ready := map[string]bool{}
	err = api.EachWorkload(ctx, kube.AllWorkloads, func(name string, rolledOut bool) {
		// Two kinds of workload may share a name. It counts as ready if both are.
		otherKindReady, shared := ready[name]
		ready[name] = rolledOut && (otherKindReady || !shared)
	})
	return ready, err
}

// AwaitBaseline waits for the workloads that were ready before to be ready
// again, and returns those that are not, as NAMESPACE/NAME. It names each in
// an Evidence event, inside work that the caller has opened on the cluster.
// A nil baseline gives nothing.
func (w *Watcher) AwaitBaseline(ctx context.Context, before *Baseline) (down []string) {
	if before == nil {
		return nil
	}
	clock := w.Client.Clock
	deadline := time.Now().Add(max(clock.Wall(recoveryLimit), leastRecoveryLimit))
	var err error
	for time.Now().Before(deadline) {
		if clock.Sleep(ctx, max(recoveryPoll, clock.Modelled(leastRecoveryPoll))) != nil {
			return nil
		}
		var now map[string]bool
		now, err = w.readWorkloads(ctx, before.cluster)
		if err != nil {
			continue
		}
		tally := before.compare(now)
		down = tally.Waiting
		if len(down) == 0 {
			return nil
		}
		w.Emit(event.Event{Kind: event.Progress, Subject: before.id, Stage: "workloads", Workloads: tally})
	}
	if err != nil {
		w.Emit.Note(before.id, "workloads not verified: "+kube.Reason(err))
		return nil
	}
	w.Emit(event.Event{Kind: event.Evidence, Subject: before.id, Message: NoLongerReady(down)})
	return down
}

// compare counts the workloads that were ready before and still exist.
func (b *Baseline) compare(now map[string]bool) *event.Tally {
	tally := &event.Tally{}
	for name, isReady := range now {
		if !b.ready[name] {
			continue
		}
		tally.Total++
		if isReady {
			tally.Ready++
		} else {
			tally.Waiting = append(tally.Waiting, name)
		}
	}
	slices.Sort(tally.Waiting)
	return tally
}

// NoLongerReady words what AwaitBaseline returned, as a clause.
func NoLongerReady(down []string) string {
	return fmt.Sprintf("ready before this change, and not ready now: %s. See why with `kubectl get pods --all-namespaces`",
		text.Line(text.Join(", ", down...)))
}
