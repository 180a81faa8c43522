package survey

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Cloud is a run's way to GKE. It is safe for concurrent use.
type Cloud struct {
	// DefaultAccess is how the environment alone says to reach Google.
	DefaultAccess func() *spec.Access

	// Emit receives the progress of GKE's work.
	Emit event.Sink
	// timeout limits each wait. Zero is no limit.
	timeout time.Duration

	mu        sync.Mutex
	connector *gcp.Connector
	watchers  map[*gcp.Client]*track.Watcher
	// evidence has an entry for whatever an operation was followed on.
	evidence map[spec.ID][]probe.Item
	// waited holds what has been given its time to settle.
	waited map[spec.ID]bool
	// listener also hears the watchers' events, if it is not nil.
	listener event.Sink
}

// NewCloud returns a Cloud that reports progress to emit.
func NewCloud(connector *gcp.Connector, environ []string, emit event.Sink, timeout time.Duration) *Cloud {
	return &Cloud{
		DefaultAccess: sync.OnceValue(func() *spec.Access { return load.EnvAccess(environ) }),
		Emit:          emit, timeout: timeout, connector: connector,
		watchers: map[*gcp.Client]*track.Watcher{}, evidence: map[spec.ID][]probe.Item{}, waited: map[spec.ID]bool{},
	}
}

// Connector returns the connector, whose clients remember the lists that they have read.
func (c *Cloud) Connector() *gcp.Connector {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.connector
}

// Forget makes every later read a fresh one.
func (c *Cloud) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.connector = gcp.NewConnector(c.connector.Options)
}

// Client returns the client for a subject's project.
func (c *Cloud) Client(ctx context.Context, s *Subject) (*gcp.Client, error) {
	if s.Access == nil {
		return c.Connector().Client(ctx, c.DefaultAccess())
	}
	return c.Connector().Client(ctx, s.Access)
}

// Watcher returns the watcher for a subject's project.
func (c *Cloud) Watcher(ctx context.Context, s *Subject) (*track.Watcher, error) {
	client, err := c.Client(ctx, s)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchers[client] == nil {
		c.watchers[client] = &track.Watcher{Client: client, Emit: c.tell}
	}
	return c.watchers[client], nil
}

// WatcherFor returns the watcher that acts with access, which may be nil.
func (c *Cloud) WatcherFor(ctx context.Context, access *spec.Access) (*track.Watcher, error) {
	return c.Watcher(ctx, &Subject{Access: access})
}

// Listen has listener hear every event of the watchers, until stop is called.
func (c *Cloud) Listen(listener event.Sink) (stop func()) {
	c.setListener(listener)
	return func() { c.setListener(nil) }
}

func (c *Cloud) setListener(listener event.Sink) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listener = listener
}

func (c *Cloud) tell(e event.Event) {
	c.Emit(e)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener != nil {
		c.listener(e)
	}
}

// Evidence returns what was gathered while work on id was followed, and whether any was followed.
func (c *Cloud) Evidence(id spec.ID) (items []probe.Item, followed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	items, followed = c.evidence[id]
	return items, followed
}

func (c *Cloud) keepEvidence(id spec.ID, result track.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evidence[id] = append(c.evidence[id], result.Evidence...)
}

func (c *Cloud) hasWaited(id spec.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waited[id]
}

func (c *Cloud) forgetWaits() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.waited)
}

// DetachedError says that slipway has stopped waiting for work which goes on.
type DetachedError struct{ Cause error }

func (e *DetachedError) Error() string { return gcp.Message(e.Cause) }

// Limit returns the context of one of slipway's own waits.
func (c *Cloud) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("the --timeout of %s has passed", c.timeout))
}

// await waits for GKE to finish with the subjects, and gives them the time to
// recover that a complaint may call for.
func (c *Cloud) await(ctx context.Context, busy Subjects) error {
	ctx, cancel := c.Limit(ctx)
	defer cancel()
	defer c.Forget()
	var group errgroup.Group
	for _, s := range busy {
		group.Go(func() error {
			watcher, err := c.Watcher(ctx, s)
			if err != nil {
				return err
			}
			history, _ := watcher.Client.Operations(ctx, s.ID.Project, time.Second)
			op := health.Unfinished(history.Of(s.ID), s.ID.Pool)
			if !s.Evidence.CreateFound {
				op = cmp.Or(op, s.reportedCreate())
			}
			result, err := watcher.FollowWithEvents(ctx, s.ID, op)
			c.keepEvidence(s.ID, result)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.waited[s.ID] = true
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return &DetachedError{cmp.Or(context.Cause(ctx), err)}
	}
	return nil
}

// Watch shows GKE's side of the work while Terraform applies it, until stop is
// called. blind is told of each project whose operations cannot be listed.
func (c *Cloud) Watch(ctx context.Context, work Subjects, blind func(project string, err error)) (stop func()) {
	type scope struct {
		access  *spec.Access
		project string
	}
	scopes := map[scope]Subjects{}
	for _, s := range work {
		if key := (scope{s.Access, cmp.Or(s.Wanted.Project, s.ID.Project)}); key.project != "" {
			scopes[key] = append(scopes[key], s)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var scouts sync.WaitGroup
	for key, subjects := range scopes {
		wanted := operationsOf(subjects, time.Now())
		scouts.Go(func() {
			watcher, err := c.Watcher(ctx, subjects[0])
			if err != nil {
				return // Verifying will say so.
			}
			scout := &track.Scout{Watcher: watcher, Project: key.project, Wanted: wanted, Ended: c.keepEvidence}
			if err := scout.Run(ctx); err != nil {
				blind(key.project, err)
			}
		})
	}
	return func() {
		cancel()
		scouts.Wait()
	}
}

// operationsOf returns a test for the operations on the subjects' clusters. A name
// that only the apply makes known is taken to be any cluster that is created in
// its location from now on.
func operationsOf(work Subjects, now time.Time) func(spec.ID, *container.Operation) bool {
	clusters := map[spec.ID]bool{}
	for _, s := range work {
		clusters[s.ID.ClusterID()], clusters[s.Wanted.ClusterID()] = true, true
	}
	return func(id spec.ID, op *container.Operation) bool {
		expected := clusters[spec.ID{Project: id.Project, Location: id.Location}] || clusters[spec.ID{Project: id.Project}]
		isNew := op.OperationType == gcp.CreateCluster && !gcp.Time(op.StartTime).Before(now.Truncate(time.Second))
		if expected && isNew {
			clusters[id] = true
		}
		return clusters[id]
	}
}
