package survey

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

const (
	// ReadTime bounds one look at GKE, with readTimeEach more for every subject.
	// Not knowing never holds Terraform up for long.
	ReadTime     = 30 * time.Second
	readTimeEach = 100 * time.Millisecond
	// readers is how many subjects are looked at at once.
	readers = 16
)

// forEach calls look for all subjects, some at a time, within the time for one look.
func forEach(ctx context.Context, all Subjects, look func(context.Context, *Subject)) {
	ctx, cancel := context.WithTimeout(ctx, ReadTime+time.Duration(len(all))*readTimeEach)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(readers)
	for _, s := range all {
		group.Go(func() error {
			look(ctx, s)
			return nil
		})
	}
	_ = group.Wait()
}

// anyExists reports whether GKE already has something that the plan creates.
func (v *Surveyor) anyExists(ctx context.Context, creating Subjects) bool {
	forEach(ctx, creating, func(ctx context.Context, s *Subject) { v.Cloud.locate(ctx, s) })
	return creating.Any(func(s *Subject) bool {
		mayHaveLostName := v.Adopt && s.isUnnamedPool() && s.Live != nil
		return s.Exists() || mayHaveLostName
	})
}

// locate reads a subject's cluster, and sets its Health to Unknown, Absent, or
// Busy if there is more to see. It returns nil for Unknown.
func (c *Cloud) locate(ctx context.Context, s *Subject) *gcp.Client {
	s.Live, s.Observed = nil, repair.Observed{}
	if !s.Findable() {
		s.Status = "its name is not known until it is applied"
		return nil
	}
	cluster := s.ID.ClusterID()
	client, err := c.Client(ctx, s)
	if err == nil {
		s.Live, err = client.Lookup(ctx, cluster)
	}
	if err != nil {
		s.Status = probe.Brief(gcp.Message(err))
		return nil
	}
	s.Live = client.WithPools(ctx, cluster, s.Live)
	s.At, s.Health = time.Now(), repair.Busy
	if s.Live == nil || (s.IsPool && gcp.PoolOf(s.Live, s.ID.Pool) == nil) {
		s.Health = repair.Absent
	}
	return client
}

// observe sets what GKE shows of a subject.
func (c *Cloud) observe(ctx context.Context, s *Subject) {
	client := c.locate(ctx, s)
	if client == nil || (s.Health == repair.Absent && !s.Lags()) {
		return
	}
	reading := health.Reading{Cluster: s.Live, At: s.At, Clock: client.Clock, Waited: c.hasWaited(s.ID)}
	reading.Operations, reading.HistoryComplete = s.readOperations(ctx, client)
	create := ownCreate(reading.Operations, s.ID.Pool)
	if s.Health == repair.Absent {
		// A create may be running before its resource shows.
		running := create != nil && health.Unfinished(reading.Operations, s.ID.Pool) == create
		if running && !s.isUnnamedPool() && !reading.Waited {
			s.Health, s.Created = repair.Busy, gcp.Time(create.StartTime)
		}
		return
	}

	pool := gcp.PoolOf(s.Live, s.ID.Pool)
	if s.IsPool && pool.Status == health.Error {
		if vms, counted := client.FailedPoolVMs(ctx, s.ID, pool); counted {
			reading.VMs = map[string]gcp.VMs{pool.Name: vms}
		}
	}
	s.Evidence = health.Examine(reading, s.ID.Pool)
	if !s.Evidence.CreateFound {
		create = nil // It was that of an earlier resource of this name.
	}
	s.describeCreate(create, reading.HistoryComplete)
	s.Status = s.Evidence.Status
	s.Health = s.judge(create, reading)
	if s.State == nil {
		s.Differences = s.differences(s.Live, s.ID.Pool)
	}
	if !s.IsPool {
		s.Owner = owner.Read(s.Live.ResourceLabels).Stack
		s.DefaultPool = health.Examine(reading, spec.DefaultPoolName)
		s.DefaultPool.Exists = s.DefaultPool.Exists && s.DefaultPool.Status != health.Stopping
	}
}

// ownCreate returns the latest operation that created a cluster, or that added a
// pool to one. It is nil if there is none.
func ownCreate(ops []*container.Operation, pool string) *container.Operation {
	create := health.LatestCreate(ops, pool)
	if create != nil && pool != "" && create.OperationType != gcp.CreatePool {
		return nil
	}
	return create
}

// describeCreate sets when the subject was made, and how that went. create may be nil.
func (s *Subject) describeCreate(create *container.Operation, historyComplete bool) {
	s.Create = outcomeOf(create, historyComplete)
	if s.IsPool {
		s.Created = timeInName(s.ID.Pool, s.Prefix)
	} else {
		s.Created = gcp.Time(s.Live.CreateTime)
	}
	if create == nil {
		return
	}
	s.Complaint = probe.Brief(gcp.Complaint(create))
	started, ended := gcp.Time(create.StartTime), gcp.Time(create.EndTime)
	if s.Created.IsZero() {
		s.Created = started
	}
	if !started.IsZero() && !ended.IsZero() {
		s.Took = ended.Sub(started)
	}
}

// judge returns the health of a subject that exists. create may be nil.
func (s *Subject) judge(create *container.Operation, reading health.Reading) repair.Health {
	var sinceEnd time.Duration
	switch {
	case create != nil && create.EndTime != "":
		sinceEnd = reading.Clock.Since(gcp.Time(create.EndTime))
	case create == nil && s.Evidence.Age >= gate.MaxRebuildAge:
		sinceEnd = s.Evidence.Age
	case create == nil:
		create = s.reportedCreate()
	}
	outcome := health.Outcome(health.Present, create, s.Evidence.Health, sinceEnd).State
	atWork := outcome == health.Pending || outcome == health.Settling || s.Status == health.Stopping
	switch {
	case atWork && !reading.Waited:
		return repair.Busy
	case outcome == health.Succeeded, s.Status == health.Running, s.Status == health.Reconciling:
		return repair.Healthy
	case s.Status == "":
		s.Status = "it gives no status"
		return repair.Unknown
	}
	return repair.Broken
}

func mayPass(failure *tool.Failure) bool { return health.MaySettle(failure.Unwrapped()) }

// reportedCreate stands in for a create of which GKE gives no record, if Terraform
// has just reported an error from it that tends to pass. It serves only to wait.
func (s *Subject) reportedCreate() *container.Operation {
	if !s.reportedUnhealthy {
		return nil
	}
	return s.asOwnCreate(&container.Operation{Status: "DONE", StatusMessage: "a component is unhealthy"})
}

func (s *Subject) asOwnCreate(op *container.Operation) *container.Operation {
	op.OperationType, op.TargetLink = gcp.CreateCluster, s.ID.Path()
	if s.IsPool {
		op.OperationType = gcp.CreatePool
	}
	return op
}

// readOperations returns the operations on a subject's cluster, with the one that
// the state holds, and whether the list was read whole. It sets StoredOperation.
func (s *Subject) readOperations(ctx context.Context, client *gcp.Client) (ops []*container.Operation, complete bool) {
	history, err := client.Operations(ctx, s.ID.Project, time.Second)
	ops, complete = history.Of(s.ID.ClusterID()), err == nil && history.Complete
	if s.State == nil || s.State.Operation == "" {
		return ops, complete
	}
	stored, err := client.GKE.Projects.Locations.Operations.Get(s.ID.Parent() + "/operations/" + s.State.Operation).Context(ctx).Do()
	if err != nil {
		s.StoredOperation = outcomeOf(nil, gcp.IsNotFound(err))
		return ops, complete
	}
	s.StoredOperation = outcomeOf(stored, true)
	if slices.ContainsFunc(ops, func(op *container.Operation) bool { return op.Name == stored.Name }) {
		return ops, complete
	}
	// The provider stores nothing but the resource's own create. A list that lacks it may lack more.
	ops = append(slices.Clone(ops), s.asOwnCreate(stored))
	slices.SortStableFunc(ops, func(a, b *container.Operation) int { return gcp.Time(a.StartTime).Compare(gcp.Time(b.StartTime)) })
	return ops, false
}

// outcomeOf says how op ended. wouldKnow is true if GKE would have told of one that it remembers.
func outcomeOf(op *container.Operation, wouldKnow bool) repair.Outcome {
	switch {
	case op == nil && wouldKnow:
		return repair.Expired
	case op == nil:
		return repair.Untold
	case !gcp.Done(op):
		return repair.Running
	case gcp.Complaint(op) != "":
		return repair.Failed
	}
	return repair.Succeeded
}

// differences compares what is declared with a live cluster, or with its pool of that name.
func (s *Subject) differences(live *container.Cluster, pool string) []spec.Change {
	neverDeclared := func(string) bool { return false }
	switch {
	case s.Pool != nil:
		return fields.DiffPool(s.Pool, gcp.PoolOf(live, pool), nil, neverDeclared)
	case s.Cluster != nil:
		return fields.DiffCluster(s.Cluster, live, neverDeclared)
	}
	return nil
}
