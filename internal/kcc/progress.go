package kcc

import (
	"context"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/kube"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

const (
	// reconnectEvery is how often an endpoint that did not answer is tried again, in modelled time.
	reconnectEvery = 3 * time.Minute
	// readLimit keeps a report of progress from holding up the wait, in real time.
	readLimit = 15 * time.Second
)

// backingCluster is what is remembered of the instance's GKE cluster between reads.
type backingCluster struct {
	// workBegan is when the instance's operation began, if that is known.
	workBegan   time.Time
	lastRead    time.Time
	lastConnect time.Time
	gatherer    *probe.Gatherer
	// absent is true if the last read found no cluster.
	absent bool
	// createOperation is the name of GKE's operation that creates the cluster.
	createOperation string
	kube            *kube.Client
}

// connect opens the cluster's Kubernetes API, unless that is open.
func (r *Run) connect(ctx context.Context) (err error) {
	if r.backing.kube == nil {
		r.backing.lastConnect = time.Now()
		r.backing.kube, err = kube.Connect(ctx, r.Cluster, r.Client)
	}
	return err
}

func (r *Run) disconnect() {
	if r.backing.kube != nil {
		r.backing.kube.Close()
	}
}

// reportProgress reads the backing cluster, since the instance's own operation
// tells no progress. It also keeps the evidence that Google's clean-up will
// remove. Whatever cannot be read is left out.
func (r *Run) reportProgress(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	defer func() { r.backing.lastRead = time.Now() }()
	id := r.ID.Cluster()
	cluster, err := r.Client.Cluster(ctx, id)
	if err != nil {
		return
	}
	r.backing.absent = cluster == nil
	if cluster != nil {
		r.Cluster = cluster
	}
	if r.backing.gatherer == nil {
		r.backing.gatherer = probe.NewGatherer(r.Client, id, r.backing.workBegan)
	}
	r.gatherEvidence(ctx, cluster)

	progress := event.Event{Kind: event.Progress, Subject: id}
	condition := health.OfCluster(cluster)
	lacksStatusAndEndpoint := condition.Exists && condition.Status == "" && cluster.Endpoint == ""
	switch {
	case r.Cluster == nil:
		r.followClusterCreate(ctx)
		progress.Stage = "preparing"
	case !condition.Exists, condition.Status == health.Stopping, condition.Status == health.Error:
		r.followClusterCreate(ctx)
		progress.Stage = "cleaning up"
	case condition.Status == health.Provisioning, lacksStatusAndEndpoint:
		progress.Stage, progress.Percent = r.followClusterCreate(ctx)
	default:
		r.countWorkloads(ctx)
		progress.Stage, progress.Workloads = "installing", r.Workloads
	}
	r.Emit(progress)
}

// countWorkloads updates Workloads, if the cluster's endpoint answers.
func (r *Run) countWorkloads(ctx context.Context) {
	triedLately := r.Client.Clock.Since(r.backing.lastConnect) < reconnectEvery
	if r.backing.kube == nil && triedLately {
		return
	}
	if r.connect(ctx) != nil {
		return
	}
	if tally, err := r.backing.kube.Workloads(ctx, kube.AllWorkloads); err == nil && tally.Total > 0 {
		r.Workloads = &tally
	}
}

func (r *Run) gatherEvidence(ctx context.Context, cluster *container.Cluster) {
	for _, item := range r.backing.gatherer.Gather(ctx, cluster).New {
		if item.Urgent {
			r.Emit(event.Event{Kind: event.Evidence, Subject: r.ID.Cluster(), Message: item.Message})
		}
	}
}

// followClusterCreate returns how far GKE is with the cluster. Once that create
// has ended, its error is kept as evidence, since it outlives the cluster.
func (r *Run) followClusterCreate(ctx context.Context) (stage string, percent *int) {
	history, _ := r.Client.Operations(ctx, r.ID.Project, 0)
	create := health.LatestCreate(history.Of(r.ID.Cluster()), "")
	if create == nil {
		return "", nil
	}
	if !gcp.Done(create) {
		r.backing.createOperation = create.Name
		return track.Progress(create)
	}
	began := r.backing.workBegan
	beganSince := !began.IsZero() && !gcp.Time(create.StartTime).Before(began)
	if create.Name == r.backing.createOperation || beganSince {
		r.gatherEvidence(ctx, &container.Cluster{Status: health.Error, StatusMessage: gcp.Complaint(create)})
	}
	return "", nil
}
