package engine

import (
	"context"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/kube"
	"slipway/internal/plan"
	"slipway/internal/track"
)

// GKE reports an upgrade as done whether or not the workloads came back. So those
// that are ready are noted before the first such change, and looked at again in the end.

// noteWorkloads reads which workloads are ready, if step is the cluster's first that may upset them.
func (j *job) noteWorkloads(step *plan.Step) {
	if j.options.Wait == track.WaitVMs || !step.MayUpsetWorkloads() {
		return
	}
	j.baseline.Store(j.takeBaseline())
}

// checkWorkloads names the workloads that were ready before the run and are not
// now. That fails the run only under --wait workloads.
func (j *job) checkWorkloads(ctx context.Context) error {
	down := j.watcher.AwaitBaseline(ctx, j.baseline.Load())
	if len(down) == 0 {
		return nil
	}
	j.change(j.cluster.ID, func(outcome *Outcome) { outcome.NotReady = down })
	if j.options.Wait == track.WaitWorkloads {
		return &track.Failure{Complaint: track.NoLongerReady(down)}
	}
	return nil
}

// workloadsLookLimit is how long a cluster in ERROR gets to list its workloads, in wall time.
const workloadsLookLimit = 2 * time.Second

// failedWithWorkloads reports whether a cluster in ERROR shows a workload that is not Google's. cluster may be nil.
// One whose create failed seldom answers, so silence is not held against a rebuild.
func failedWithWorkloads(ctx context.Context, client *gcp.Client, cluster *container.Cluster) (found bool) {
	if health.OfCluster(cluster).Status != health.Error {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, workloadsLookLimit)
	defer cancel()
	api, err := kube.Connect(ctx, cluster, client)
	if err != nil {
		return false
	}
	defer api.Close()
	_ = api.EachWorkload(ctx, kube.AllWorkloads, func(name string, _ bool) { // What was listed before an error still counts.
		namespace, _, _ := strings.Cut(name, "/")
		found = found || !kube.IsSystemNamespace(namespace)
	})
	return found
}
