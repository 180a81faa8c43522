package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// writeLabels gives the cluster the labels that a WriteLabels or RecordRoll step asks for.
func (j *job) writeLabels(ctx context.Context, step *plan.Step) error {
	progress := j.progress()
	// GKE does not record a recovery. Without a record, a later fault could pass for the failed create.
	rebuildWasNeedless := j.cluster.Action == plan.Rebuild && j.live.ownCreate() == nil
	progress.Recovered = rebuildWasNeedless || gcp.Complaint(j.live.createOperation()) != ""
	if j.cluster.Action.Builds() && j.hasLabels(step, progress) {
		return nil // The create call has set them.
	}
	wanted := func(fresh *container.Cluster, again []*container.Cluster) (map[string]string, error) {
		if err := j.checkOwner(fresh); err != nil {
			return nil, err
		}
		progress := progress
		progress.Unfinished = progress.Unfinished || j.unreverted(fresh) || slices.ContainsFunc(again, j.unreverted)
		return j.plan.LabelsFor(step, fresh, progress)
	}
	// Writes that overlap would fail each other's fingerprints.
	defer j.labelling.take()()
	return j.withProgress(j.cluster.ID, event.Updating, func() error {
		j.emit.Stage(j.cluster.ID, "labels")
		ctx, cancel := within(ctx, j.client, timeoutsOf(step).Update)
		defer cancel()
		err := Relabel(ctx, j.watcher, j.cluster.ID, wanted)
		if err != nil && step.ID != j.cluster.ID {
			// The failure is put down to the bridge, so the work on the cluster is closed here.
			j.setOpen(j.cluster.ID, false)
			track.EmitEnd(ctx, j.emit, j.cluster.ID, err)
		}
		return err
	})
}

// hasLabels reports whether the cluster, as last read, has the labels that step asks for.
func (j *job) hasLabels(step *plan.Step, progress plan.Progress) bool {
	live := j.live.cluster()
	labels, err := j.plan.LabelsFor(step, live, progress)
	return err == nil && maps.Equal(labels, live.ResourceLabels)
}

// unreverted reports whether the cluster as read still has a setting that was removed from the files.
func (j *job) unreverted(live *container.Cluster) bool {
	record := owner.Read(live.ResourceLabels)
	if len(fields.ClusterCalls(j.cluster.Want, live, record.ClusterDeclared)) > 0 {
		return true
	}
	return slices.ContainsFunc(j.cluster.Pools, func(pool *plan.Pool) bool {
		livePool := gcp.PoolOf(live, pool.ID.Pool)
		return pool.Stays() && livePool != nil && len(fields.PoolCalls(pool.Want, livePool, nil, record.Was(plan.PoolKey(pool.Want)))) > 0
	})
}

// WantedLabels returns all the labels that a cluster is to have, given a fresh
// read of it and the further reads from which its labels were completed.
type WantedLabels = func(fresh *container.Cluster, again []*container.Cluster) (map[string]string, error)

// Relabel gives a cluster the wanted labels, unless it has them, and confirms that by reading.
func Relabel(ctx context.Context, watcher *track.Watcher, id spec.ID, wanted WantedLabels) error {
	// giveUp is set once there is no point in sending again.
	var giveUp error
	w := write{id: id, prepare: func(ctx context.Context) (send, error) {
		request, err := labelRequest(ctx, watcher.Client, id, wanted)
		if err != nil || request == nil {
			return nil, err
		}
		if giveUp != nil {
			return nil, giveUp
		}
		return func(ctx context.Context) (*container.Operation, error) {
			return watcher.Client.GKE.Projects.Locations.Clusters.SetResourceLabels(id.Path(), request).Context(ctx).Do()
		}, nil
	}}
	for round := 1; ; round++ {
		result, sent, err := w.do(ctx, watcher)
		if !sent {
			return err
		}
		// Labels can be set on a cluster that is in trouble, and only they count here.
		if err != nil && !track.IsFailure(err) {
			return err
		}
		if round >= rereads || gcp.Complaint(result.Op) != "" {
			giveUp = &track.Failure{Complaint: text.Join(": ", "GKE did not keep the labels", result.Complaint)}
		}
	}
}

// labelRequest reads a cluster afresh, and returns the request that gives it the wanted labels, or nil if it has them.
func labelRequest(ctx context.Context, client *gcp.Client, id spec.ID, wanted WantedLabels) (*container.SetLabelsRequest, error) {
	var fresh *container.Cluster
	// The call replaces all labels, so a reply that omits them must not be built on.
	err := reread(ctx, client, func() (satisfied bool, err error) {
		fresh, err = client.Cluster(ctx, id)
		return fresh == nil || (len(fresh.ResourceLabels) > 0 && fresh.LabelFingerprint != ""), err
	})
	if err != nil || fresh == nil {
		return nil, cmp.Or(err, errGone)
	}
	again, err := completeLabels(ctx, client, id, fresh)
	if err != nil {
		return nil, err
	}
	labels, err := wanted(client.WithPools(ctx, id, fresh), again)
	if err != nil || maps.Equal(labels, fresh.ResourceLabels) {
		return nil, err
	}
	return &container.SetLabelsRequest{
		ResourceLabels: labels, LabelFingerprint: fresh.LabelFingerprint, ForceSendFields: []string{"ResourceLabels"},
	}, nil
}

// completeLabels reads the cluster some more times, and gives fresh and those
// reads every label that any of them shows. The write replaces all labels, so
// one that a reply left out would be lost for good. If the labels have changed
// meanwhile, fresh's fingerprint fails the write.
func completeLabels(ctx context.Context, client *gcp.Client, id spec.ID, fresh *container.Cluster) ([]*container.Cluster, error) {
	if fresh.ResourceLabels == nil {
		fresh.ResourceLabels = map[string]string{}
	}
	var again []*container.Cluster
	for range rereads {
		read, err := client.Cluster(ctx, id)
		if err != nil || read == nil {
			return nil, cmp.Or(err, errGone)
		}
		maps.Copy(fresh.ResourceLabels, read.ResourceLabels)
		read.ResourceLabels = fresh.ResourceLabels
		again = append(again, read)
	}
	return again, nil
}
