package kcc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/kube"
	"slipway/internal/plan/gate"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

const (
	// workloadLimit is how long workloads are waited for once the instance runs.
	workloadLimit = 30 * time.Minute
	// clusterLimit is how long GKE may trail a create in showing the cluster.
	clusterLimit = 15 * time.Second
	// identifyLimit keeps GKE, which a delete does not otherwise need, from holding it up. It is real time.
	identifyLimit = 5 * time.Second
)

// Run is one command's work on one instance. Its exported results hold what
// was last seen, whether or not the work succeeded.
type Run struct {
	Client *gcp.Client
	ID     ID
	Emit   event.Sink

	// Instance is nil if it does not exist.
	Instance *Instance
	// Operation is nil if none was started or found.
	Operation *Operation
	// Cluster is the backing cluster, kept even after Google has removed it.
	Cluster *container.Cluster
	// Workloads is nil if they could not be looked at.
	Workloads *event.Tally

	backing backingCluster
}

// DetachedError means that we stopped waiting for work that may go on.
type DetachedError struct{ Cause error }

func (e *DetachedError) Error() string { return gcp.Message(e.Cause) }
func (e *DetachedError) Unwrap() error { return e.Cause }

// Observe reads the instance.
func (r *Run) Observe(ctx context.Context) error {
	instance, err := Get(ctx, r.Client, r.ID)
	if err == nil {
		r.Instance = instance
	}
	return err
}

// Deleting reports whether the instance, as last seen, is on its way out.
func (r *Run) Deleting() bool { return r.Instance != nil && r.Instance.State == deleting }

// Conflict returns a *ConflictError if the instance, as last seen, has other settings.
func (r *Run) Conflict(settings Settings) error {
	if r.Instance == nil {
		return nil
	}
	return settings.conflict(r.ID, r.Instance)
}

// Create asks for the instance unless it has been seen, and does not wait.
// Either way, Operation is then the work under way, if that can be found.
func (r *Run) Create(ctx context.Context, settings Settings) error {
	r.Operation = nil
	query := url.Values{"krmApiHostId": {r.ID.Name}, "requestId": {uuid.NewString()}}
	if r.Instance == nil {
		err := r.submit(ctx, func() (err error) {
			if r.Instance == nil {
				r.Operation, err = call[Operation](ctx, r.Client, http.MethodPost, r.ID.parent()+"/krmApiHosts", query, settings.request())
			}
			return err
		})
		if err != nil || r.Operation != nil {
			return err
		}
	}
	if err := r.Conflict(settings); err != nil {
		return err
	}
	if r.Instance.State != running {
		r.Operation = unfinished(ctx, r.Client, r.ID)
	}
	return nil
}

// Identify tells the instance from an earlier or later one of its name, by its
// backing cluster. It returns "" if that cannot be read.
func (r *Run) Identify(ctx context.Context) health.Instance {
	ctx, cancel := context.WithTimeout(ctx, identifyLimit)
	defer cancel()
	cluster, _ := r.Client.Cluster(ctx, r.ID.Cluster())
	return health.ClusterInstance(cluster)
}

// Delete asks for the instance to be deleted unless that is under way or done,
// and does not wait. confirmed is what Identify gave before the user was asked.
func (r *Run) Delete(ctx context.Context, confirmed health.Instance) error {
	query := url.Values{"requestId": {uuid.NewString()}}
	return r.submit(ctx, func() (err error) {
		if r.Instance == nil {
			return nil
		}
		if r.Deleting() {
			r.Operation = unfinished(ctx, r.Client, r.ID)
			return nil
		}
		fresh := health.Evidence{Health: r.health(health.Present), Instance: r.Identify(ctx)}
		decision := gate.Decide(gate.Request{Ground: gate.ControllerDelete, Planned: confirmed}, gate.Facts{Evidence: fresh})
		if decision != gate.Allowed {
			return &KeptError{Name: r.ID.Name, Decision: decision}
		}
		r.Operation, err = call[Operation](ctx, r.Client, http.MethodDelete, r.ID.path(), query, nil)
		if gcp.IsNotFound(err) {
			r.Instance = nil
			return nil
		}
		return err
	})
}

// KeptError means that the gate refused to delete an instance.
type KeptError struct {
	Name     string
	Decision gate.Decision
}

func (e *KeptError) Error() string {
	return fmt.Sprintf("instance %s was left alone, because %s; to delete it, run the same command again", e.Name, e.Decision)
}

// submit reads the instance before each try, since a write whose reply was lost may have landed.
func (r *Run) submit(ctx context.Context, write func() error) error {
	err := r.Client.Submit(ctx, func() error {
		if err := r.Observe(ctx); err != nil {
			return err
		}
		return write()
	}, func(busy error) {
		r.Emit.Note(r.ID.Cluster(), "waiting for other work: "+probe.Brief(gcp.Message(busy)))
	})
	if err != nil && (ctx.Err() != nil || gcp.IsTransient(err)) {
		return &DetachedError{err}
	}
	return err
}

// AwaitDeletion follows a delete to its end.
func (r *Run) AwaitDeletion(ctx context.Context) error {
	if r.Operation == nil && r.Deleting() {
		r.Operation = unfinished(ctx, r.Client, r.ID)
	}
	r.start(event.Deleting)
	return r.finish(r.await(ctx, health.Absent), "")
}

// AwaitReady follows a create to its end, and then the workloads until all are
// up. An endpoint that cannot be reached leaves them unverified, with a note.
func (r *Run) AwaitReady(ctx context.Context) error {
	defer r.disconnect()
	var lag time.Duration
	if !r.reached(health.Present) {
		r.start(event.Creating)
		if err := r.finish(r.await(ctx, health.Present), ""); err != nil {
			return err
		}
		lag = clusterLimit
	}
	r.Emit.Start(r.ID.Cluster(), event.Verifying)
	err := r.verify(ctx, lag)
	if unverified, ok := errors.AsType[*kube.NotVerifiedError](err); ok {
		r.Workloads = nil
		return r.finish(nil, "running; its workloads are not verified, because "+unverified.Reason)
	}
	if err == nil {
		r.Emit(event.Event{Kind: event.Finished, Subject: r.ID.Cluster(), Message: "ready", Workloads: r.Workloads})
		return nil
	}
	return r.finish(err, "")
}

// verify checks the backing cluster and waits for its workloads.
func (r *Run) verify(ctx context.Context, lag time.Duration) error {
	cluster, err := r.awaitEndpoint(ctx, lag)
	switch {
	case ctx.Err() != nil:
		return &DetachedError{context.Cause(ctx)}
	case err != nil:
		return &kube.NotVerifiedError{Reason: "of an error in " + probe.Brief(gcp.Message(err)), Err: err}
	case cluster == nil && r.Cluster == nil:
		return &kube.NotVerifiedError{Reason: "GKE does not show its cluster"}
	case cluster == nil:
		r.Cluster = nil
		return &track.Failure{Complaint: "the instance says that it is running, but its cluster has been deleted"}
	}
	r.Cluster = cluster
	if condition := health.OfCluster(cluster); condition.Status == health.Error {
		return &track.Failure{Complaint: "the instance says that it is running, but its cluster is in ERROR: " + condition.Message}
	}
	return r.awaitWorkloads(ctx)
}

// awaitEndpoint reads the backing cluster until it shows an endpoint, for at most lag.
func (r *Run) awaitEndpoint(ctx context.Context, lag time.Duration) (*container.Cluster, error) {
	began := time.Now()
	for {
		cluster, err := r.Client.Cluster(ctx, r.ID.Cluster())
		hasEndpoint := cluster != nil && cluster.Endpoint != ""
		if err != nil || hasEndpoint || r.Client.Clock.Since(began) >= lag {
			return cluster, err
		}
		if err := r.Client.Clock.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (r *Run) awaitWorkloads(ctx context.Context) error {
	tooSlow := fmt.Errorf("some workloads are not up after %.0f minutes", workloadLimit.Minutes())
	ctx, cancel := context.WithTimeoutCause(ctx, max(r.Client.Clock.Wall(workloadLimit), readLimit), tooSlow)
	defer cancel()
	err := r.connect(ctx)
	if err == nil {
		var state kube.State
		state, err = r.backing.kube.Wait(ctx, kube.Goal{Workloads: kube.AllWorkloads}, r.Client.Clock, r.ID.Cluster(), r.Emit)
		r.Workloads = state.Workloads
	}
	if err != nil && ctx.Err() != nil {
		return &DetachedError{context.Cause(ctx)}
	}
	return err
}

// start opens work on the instance.
func (r *Run) start(action string) {
	started := event.Event{Kind: event.Started, Subject: r.ID.Cluster(), Action: action}
	if r.Operation != nil {
		started.Since = gcp.Time(r.Operation.Metadata.CreateTime)
	}
	r.backing.workBegan = started.Since
	r.Emit(started)
}

// finish closes the open work as err says, and returns err.
func (r *Run) finish(err error, success string) error {
	_, detached := errors.AsType[*DetachedError](err)
	switch {
	case err == nil:
		r.Emit.Finish(r.ID.Cluster(), success)
	case detached:
		r.Emit.Detach(r.ID.Cluster(), err.Error())
	default:
		r.Emit.Fail(r.ID.Cluster(), "")
	}
	return err
}
