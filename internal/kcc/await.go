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
	// lookEvery is how often the backing cluster is read, in modelled time. At
	// first it is read more often, since an early failure is soon cleaned up.
	lookEvery = 5 * time.Second
	// knockEvery is how often an endpoint that did not answer is tried again.
	knockEvery = 3 * time.Minute
	// lookLimit keeps progress from holding up the wait, in real time.
	lookLimit = 15 * time.Second
)

// await polls until the one judge of outcomes has a verdict.
func (r *Run) await(ctx context.Context, goal health.Goal) error {
	var verdict health.Verdict
	var ended time.Time
	began, clock := time.Now(), r.Client.Clock
	err := r.Client.Poll(ctx, func() (_ bool, err error) {
		if r.Operation, err = refresh(ctx, r.Client, r.ID, r.Operation); err != nil {
			return false, err
		}
		if goal == health.Present && clock.Since(r.backing.looked) >= min(lookEvery, clock.Since(began)/20) {
			r.look(ctx)
		}
		unfinished := r.Operation != nil && !r.Operation.Done
		if unfinished && r.Operation.Metadata.CreateTime != "" {
			return false, nil
		}
		if err := r.Observe(ctx); err != nil {
			return false, err
		}
		// An operation that says nothing of itself may never say that it is done.
		if unfinished && !r.reached(goal) {
			return false, nil
		}
		condition := r.health(goal)
		if ended.IsZero() || r.Operation == nil && condition.InFlux() {
			ended = time.Now()
		}
		verdict = health.Outcome(goal, r.Operation.forJudge(), condition, clock.Since(ended))
		return verdict.State == health.Succeeded || verdict.State == health.Failed, nil
	})
	switch {
	case err != nil:
		// Whatever stopped us from watching has not stopped Google.
		return &DetachedError{err}
	case verdict.State == health.Failed:
		if goal == health.Present {
			r.look(ctx)
		}
		return &track.Failure{Complaint: verdict.Complaint, Evidence: r.backing.gatherer.Items()}
	case verdict.Complaint != "":
		r.tell(event.Note, "the work was done, though Google complained: "+probe.Brief(verdict.Complaint))
	}
	return nil
}

// reached reports whether the instance, as last seen, is plainly where goal wants it.
func (r *Run) reached(goal health.Goal) bool {
	if goal == health.Absent {
		return r.Instance == nil
	}
	return r.Instance != nil && r.Instance.State == running
}

// forJudge returns the operation in GKE's terms. o may be nil.
func (o *Operation) forJudge() *container.Operation {
	if o == nil {
		return nil
	}
	return &container.Operation{Status: "DONE", StatusMessage: o.complaint()}
}

// health returns the instance's state in GKE's terms. If neither it nor an
// operation says how things stand, the backing cluster does.
func (r *Run) health(goal health.Goal) health.Health {
	if r.Instance == nil {
		return health.Health{}
	}
	status := r.Instance.State
	switch status {
	case creating:
		status = health.Provisioning
	case updating:
		status = health.Reconciling
	case deleting:
		status = health.Stopping
	case "", "STATE_UNSPECIFIED":
		switch {
		case goal == health.Absent:
			status = health.Stopping
		case r.Operation != nil:
			status = ""
		case r.backing.absent:
			status = health.Provisioning
		default:
			status = health.OfCluster(r.Cluster).Status
		}
	}
	return health.Health{Exists: true, Status: status}
}

// backing is what is remembered of the backing cluster between looks.
type backing struct {
	since, looked, knocked time.Time
	gatherer               *probe.Gatherer
	// absent is true if the last look found no cluster.
	absent bool
	// building is the name of GKE's operation that creates the cluster.
	building string
	kube     *kube.Client
}

func (b *backing) connect(ctx context.Context, r *Run) (err error) {
	if b.kube == nil {
		b.knocked = time.Now()
		b.kube, err = kube.Connect(ctx, r.Cluster, r.Client)
	}
	return err
}

func (b *backing) close() {
	if b.kube != nil {
		b.kube.Close()
	}
}

// look reports progress from the backing cluster, since the instance's own
// operation has none, and keeps the evidence that Google's clean-up will remove.
// Whatever cannot be read is left out.
func (r *Run) look(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	b, id := &r.backing, r.ID.Cluster()
	defer func() { b.looked = time.Now() }()
	cluster, err := r.Client.Cluster(ctx, id)
	if err != nil {
		return
	}
	if b.absent = cluster == nil; !b.absent {
		r.Cluster = cluster
	}
	if b.gatherer == nil {
		b.gatherer = probe.NewGatherer(r.Client, id, b.since)
	}
	r.gather(ctx, cluster)

	progress := event.Event{Kind: event.Progress, Subject: id}
	switch condition := health.OfCluster(cluster); {
	case r.Cluster == nil:
		r.buildProgress(ctx)
		progress.Stage = "preparing"
	case !condition.Exists || condition.Status == health.Stopping || condition.Status == health.Error:
		r.buildProgress(ctx)
		progress.Stage = "cleaning up"
	case condition.Status == health.Provisioning || condition.Status == "" && cluster.Endpoint == "":
		progress.Stage, progress.Percent = r.buildProgress(ctx)
	default:
		progress.Stage = "installing"
		if b.kube != nil || r.Client.Clock.Since(b.knocked) >= knockEvery && b.connect(ctx, r) == nil {
			if tally, err := b.kube.Workloads(ctx, kube.AllWorkloads); err == nil && tally.Total > 0 {
				r.Workloads = &tally
			}
		}
		progress.Workloads = r.Workloads
	}
	r.Emit(progress)
}

func (r *Run) gather(ctx context.Context, cluster *container.Cluster) {
	for _, item := range r.backing.gatherer.Gather(ctx, cluster).New {
		if item.Urgent {
			r.tell(event.Evidence, item.Message)
		}
	}
}

// buildProgress returns how far GKE is with the cluster. GKE's complaint about
// this create, which outlives the cluster, is kept as evidence.
func (r *Run) buildProgress(ctx context.Context) (stage string, percent *int) {
	b := &r.backing
	history, _ := r.Client.Operations(ctx, r.ID.Project, 0)
	switch birth := health.Birth(history.Of(r.ID.Cluster()), ""); {
	case birth == nil:
	case !gcp.Done(birth):
		b.building = birth.Name
		return track.Progress(birth)
	case birth.Name == b.building, !b.since.IsZero() && !gcp.Time(birth.StartTime).Before(b.since):
		r.gather(ctx, &container.Cluster{Status: health.Error, StatusMessage: gcp.Complaint(birth)})
	}
	return "", nil
}
