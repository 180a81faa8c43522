package wrapper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// readTime bounds one look at GKE. Not knowing never holds Terraform up for long.
const readTime = 30 * time.Second

// readers is how many subjects are looked at at once.
const readers = 16

func (r *run) client(ctx context.Context, s *subject) (*gcp.Client, error) {
	return r.Connector.Client(ctx, cmp.Or(s.access, r.defaultAccess()))
}

// listing returns the clusters of a subject's project, read once for all.
func (r *run) listing(ctx context.Context, s *subject) (*gcp.Listing, error) {
	client, err := r.client(ctx, s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	return client.Clusters(ctx, s.ID.Project)
}

// find sets a subject's live cluster from the shared listing, and its health to
// Absent or Unknown if there is no more to see.
func (r *run) find(ctx context.Context, s *subject) (exists bool) {
	s.live, s.Sight = nil, repair.Sight{}
	err := errUnnamed
	if s.findable() {
		var client *gcp.Client
		if client, err = r.client(ctx, s); err == nil {
			s.live, err = client.Lookup(ctx, s.ID.WithPool(""))
			s.live = client.WithPools(ctx, s.ID, s.live)
		}
	}
	switch {
	case err != nil:
		s.Status = probe.Brief(gcp.Message(err))
	case s.live == nil, s.ID.Pool != "" && gcp.PoolOf(s.live, s.ID.Pool) == nil, s.isPool && s.ID.Pool == "" && len(madeUp(s.live, s.prefix)) == 0:
		s.Health = repair.Absent
	default:
		return true
	}
	return false
}

// each calls do for all subjects, some at a time, within one readTime.
func each(ctx context.Context, all subjects, do func(context.Context, *subject)) {
	ctx, cancel := context.WithTimeout(ctx, readTime+time.Duration(len(all))*100*time.Millisecond)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(readers)
	for _, s := range all {
		group.Go(func() error { do(ctx, s); return nil })
	}
	_ = group.Wait()
}

// anyExists reports whether GKE already has something that the plan creates.
func (r *run) anyExists(ctx context.Context, creating subjects) bool {
	each(ctx, creating, func(ctx context.Context, s *subject) { r.find(ctx, s) })
	return slices.ContainsFunc(creating, func(s *subject) bool { return s.Health != repair.Absent && s.live != nil })
}

func forcesReplacement(differences []spec.Change) bool {
	return slices.ContainsFunc(differences, func(c spec.Change) bool { return c.Replaces })
}

// differences compares the plan with the live cluster, or with its pool of that name.
func (s *subject) differences(pool string) []spec.Change {
	never := func(string) bool { return false }
	switch {
	case s.pool != nil:
		return fields.DiffPool(s.pool, gcp.PoolOf(s.live, pool), nil, never)
	case s.cluster != nil && !s.isPool:
		return fields.DiffCluster(s.cluster, s.live, never)
	}
	return nil
}

// lookAtAll sets each suspect's Sight. It waits for those that GKE is still
// working on and that worthWaiting accepts.
func (r *run) lookAtAll(ctx context.Context, suspects, all subjects, current *stateedit.State, worthWaiting func(*subject) bool) error {
	for {
		each(ctx, suspects, r.look)
		markDefaultPools(suspects, all, current.IDs())
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		busy := suspects.where(func(s *subject) bool { return s.Health == repair.Busy && worthWaiting(s) })
		if len(busy) == 0 {
			return nil
		}
		if err := r.settle(ctx, busy); err != nil {
			return err
		}
		r.Connector = gcp.NewConnector(r.Connector.Options)
	}
}

// markDefaultPools tells the pool that came with a cluster from a declared one
// that happens to be called default-pool, which a narrowed plan may not show.
func markDefaultPools(suspects, all subjects, held map[spec.ID]bool) {
	declared := map[spec.ID]*subject{}
	for _, s := range all {
		if s.ID.Pool == spec.DefaultPoolName {
			declared[s.ID.WithPool("")] = s
		}
	}
	for _, s := range suspects {
		switch pool := declared[s.ID]; {
		case held[s.ID.WithPool(spec.DefaultPoolName)]:
			s.DefaultPool = false
		case pool == nil || !s.DefaultPool:
		case pool.State == nil && s.RemovesDefaultPool && s.Lags():
			pool.Sight = repair.Sight{Health: repair.Absent}
		default:
			s.DefaultPool = false
		}
	}
}

// look sets a subject's Sight.
func (r *run) look(ctx context.Context, s *subject) {
	exists := r.find(ctx, s)
	if exists && s.isPool && s.ID.Pool == "" {
		exists, s.Health = false, repair.Absent // No pool with a made-up name is this one.
	}
	if !exists && (s.Health == repair.Unknown || !s.Lags()) {
		return
	}
	client, _ := r.client(ctx, s) // find has had it.
	ops, remembered := r.operations(ctx, client, s)
	birth := health.Birth(ops, s.ID.Pool)
	if s.isPool && birth != nil && birth.OperationType != gcp.CreatePool {
		birth = nil
	}
	if !exists {
		if birth != nil && health.Unfinished(ops, s.ID.Pool) == birth && !r.settled[s.ID] {
			s.Health, s.Created = repair.Busy, gcp.Time(birth.StartTime)
		}
		return
	}

	condition := health.OfCluster(s.live)
	s.Created, s.Owner = gcp.Time(s.live.CreateTime), owner.Read(s.live.ResourceLabels).Stack
	if s.isPool {
		condition, s.Owner, s.Created = health.OfPool(gcp.PoolOf(s.live, s.ID.Pool)), "", time.Time{}
		if s.prefix != "" {
			s.Created = madeUp(s.live, s.prefix)[s.ID.Pool]
		}
	} else if pool := gcp.PoolOf(s.live, spec.DefaultPoolName); pool != nil && pool.Status != health.Stopping {
		later := health.Birth(ops, spec.DefaultPoolName)
		s.DefaultPool = later == nil || later.OperationType != gcp.CreatePool
	}
	s.Status, s.Create = condition.Status, outcome(birth, remembered)
	var sinceEnd time.Duration
	if birth != nil {
		started, ended := gcp.Time(birth.StartTime), gcp.Time(birth.EndTime)
		s.Complaint = probe.Brief(gcp.Complaint(birth))
		if s.Created.IsZero() {
			s.Created = started
		}
		if !started.IsZero() && !ended.IsZero() {
			s.Took, sinceEnd = ended.Sub(started), client.Clock.Since(ended)
		}
	}
	if s.State == nil {
		s.Differences = s.differences(s.ID.Pool)
	}

	if s.witnessed = nil; birth == nil && condition.Status == health.Error {
		if s.witnessed = r.witnessedCreate(s, condition); s.witnessed != nil {
			birth, ops = s.witnessed, s.withCreate(ops, s.witnessed)
		}
	}

	verdict := health.Outcome(health.Present, birth, condition, sinceEnd)
	settled := r.settled[s.ID]
	switch {
	case !settled && (verdict.State == health.Pending || verdict.State == health.Settling || condition.Status == health.Stopping):
		s.Health = repair.Busy
	case verdict.State == health.Succeeded, condition.Status == health.Running, condition.Status == health.Reconciling:
		s.Health = repair.Healthy
	case condition.Status == "":
		s.Status = "it gives no status"
	default:
		s.Health = repair.Ailing
	}
	if failure := health.FailedCreate(ops, s.ID.Pool, condition); failure != "" && s.Health == repair.Ailing {
		s.Create, s.Complaint = repair.Failed, probe.Brief(failure)
		if !s.isPool || idle(ctx, client, s) {
			s.Health = repair.Broken
		}
	}
}

// witnessedCreate stands in for the record of a create that GKE does not give,
// if this run or an earlier one saw that create end in ERROR. Otherwise it is nil.
func (r *run) witnessedCreate(s *subject, condition health.Health) *container.Operation {
	// A provisioner's failure taints too, and says nothing of the create.
	reported := s.reported != "" && (s.State == nil || s.State.Tainted && (!s.Provisioned || s.State.NeverRead))
	for _, e := range s.Entries {
		op := &container.Operation{Status: "DONE", StartTime: e.Noted.Format(time.RFC3339Nano)}
		switch {
		case !e.Proves(s.Created):
			continue
		case e.Failed:
			op.StatusMessage = "ERROR, as an earlier run saw"
		case !reported || !e.Noted.Equal(r.noted):
			continue
		case health.MaySettle(s.reported):
			op.StatusMessage = "a component is unhealthy"
		default:
			op.StatusMessage = cmp.Or(condition.Message, health.Error)
		}
		return op
	}
	return nil
}

// withCreate returns ops, in order, with op as the subject's own create.
func (s *subject) withCreate(ops []*container.Operation, op *container.Operation) []*container.Operation {
	op.OperationType, op.TargetLink = gcp.CreateCluster, s.ID.Path()
	if s.isPool {
		op.OperationType = gcp.CreatePool
	}
	ops = append(slices.Clone(ops), op)
	slices.SortStableFunc(ops, func(a, b *container.Operation) int { return gcp.Time(a.StartTime).Compare(gcp.Time(b.StartTime)) })
	return ops
}

// operations returns those on a subject's cluster, with the one stored in the
// state, and whether GKE has told of all that it remembers. It sets s.Stored.
func (r *run) operations(ctx context.Context, client *gcp.Client, s *subject) (ops []*container.Operation, complete bool) {
	history, err := client.Operations(ctx, s.ID.Project, time.Second)
	ops, complete = history.Of(s.ID.WithPool("")), err == nil && history.Complete
	if s.State == nil || s.State.Operation == "" {
		return ops, complete
	}
	stored, err := client.GKE.Projects.Locations.Operations.Get(s.ID.Parent() + "/operations/" + s.State.Operation).Context(ctx).Do()
	if err != nil {
		s.Stored = outcome(nil, gcp.IsNotFound(err))
		return ops, complete || s.Stored == repair.Expired
	}
	s.Stored = outcome(stored, true)
	if !slices.ContainsFunc(ops, func(op *container.Operation) bool { return op.Name == stored.Name }) {
		// The provider stores nothing but the resource's own create.
		ops = s.withCreate(ops, stored)
	}
	return ops, complete
}

func outcome(op *container.Operation, wouldKnow bool) repair.Outcome {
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

// idle reports whether a pool in ERROR is known to have no VM running.
func idle(ctx context.Context, client *gcp.Client, s *subject) bool {
	vms, counted := client.FailedPoolVMs(ctx, s.ID, gcp.PoolOf(s.live, s.ID.Pool))
	return counted && vms.Running == 0
}

var errUnnamed = errors.New("its name is not known until it is applied")
