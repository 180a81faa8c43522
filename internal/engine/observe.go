package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// A scope is a project, with the way in which it is reached.
type scope struct {
	project string
	access  *spec.Access
}

// An observer reads projects into one world. It is safe for concurrent use.
type observer struct {
	connector *gcp.Connector
	// lenient marks a cluster that cannot be read as Unread, and reads the size of every pool.
	lenient bool

	mu    sync.Mutex
	world plan.World
}

func newObserver(connector *gcp.Connector) *observer {
	o := &observer{connector: connector, world: plan.World{Clusters: map[spec.ID]plan.Observed{}, Managers: gcp.Managers{}, At: time.Now()}}
	if connector != nil {
		o.world.Clock = connector.Clock
	}
	return o
}

// Observe reads all that planning needs: a project's clusters and operations
// in one request each, then the instance groups whose size matters. It fails
// rather than take a cluster that it cannot read for absent.
func Observe(ctx context.Context, connector *gcp.Connector, stack *spec.Stack) (plan.World, error) {
	scopes, declaring := map[scope][]*spec.Cluster{}, map[string]bool{}
	for _, want := range stack.Clusters {
		key := scope{want.ID.Project, want.Access}
		scopes[key] = append(scopes[key], want)
		declaring[key.project] = true
	}
	for project, access := range stack.Projects {
		if !declaring[project] {
			scopes[scope{project, access}] = nil
		}
	}
	o := newObserver(connector)
	err := o.readAll(ctx, scopes)
	return o.world, err
}

// surveyLimit is how long Survey waits for Google.
const surveyLimit = 6 * time.Second

// Survey is Observe for a plan that is only looked at. It never fails: a cluster
// that it cannot read, or whose ID is not wholly known, is marked Unread. It reads
// the size of every pool. connector is nil offline.
func Survey(ctx context.Context, connector *gcp.Connector, stack *spec.Stack) plan.World {
	o := newObserver(connector)
	o.lenient = true
	scopes := map[scope][]*spec.Cluster{}
	for _, want := range surveyed(stack) {
		switch {
		case connector == nil:
			o.markUnread("offline", want)
		case !want.ID.Complete():
			o.markUnread("its project, location or name is not known", want)
		default:
			key := scope{want.ID.Project, want.Access}
			scopes[key] = append(scopes[key], want)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, surveyLimit)
	defer cancel()
	_ = o.readAll(ctx, scopes) // What could not be read is marked so.
	return o.world
}

// surveyed returns the stack's clusters, and those that a Terraform plan deletes or deletes a pool of.
func surveyed(stack *spec.Stack) []*spec.Cluster {
	clusters, instances := slices.Clone(stack.Clusters), slices.Clone(stack.Deleted)
	listed := map[spec.ID]bool{}
	access := map[string]*spec.Access{}
	maps.Copy(access, stack.Projects)
	for _, want := range stack.Clusters {
		listed[want.ID], access[want.ID.Project] = true, want.Access
		instances = append(instances, want.Instance)
	}
	for _, instance := range instances {
		stored, found := plan.StoredID(instance)
		id := stored.ClusterID()
		if found && !listed[id] && access[id.Project] != nil {
			clusters = append(clusters, &spec.Cluster{ID: id, Access: access[id.Project]})
			listed[id] = true
		}
	}
	return clusters
}

func (o *observer) markUnread(why string, wanted ...*spec.Cluster) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, want := range wanted {
		o.world.Clusters[want.ID] = plan.Observed{Unread: why, Access: want.Access}
	}
}

// readAll reads each scope, with the clusters that are wanted in it.
func (o *observer) readAll(ctx context.Context, scopes map[scope][]*spec.Cluster) error {
	reads, ctx := errgroup.WithContext(ctx)
	for key, wanted := range scopes {
		reads.Go(func() error {
			client, err := o.connector.Client(ctx, key.access)
			switch {
			case err == nil:
				return o.read(ctx, client, key, wanted)
			case o.lenient:
				o.markUnread(gcp.Message(err), wanted...)
			case len(wanted) > 0:
				return err
			}
			// A provider that no cluster uses only adds to what is listed.
			return nil
		})
	}
	return reads.Wait()
}

// read reads one project.
func (o *observer) read(ctx context.Context, client *gcp.Client, in scope, wanted []*spec.Cluster) error {
	// The operations are needed last, so they are read beside all else. Without
	// them, each resource's own status has to do.
	var history *gcp.History
	var operations sync.WaitGroup
	operations.Go(func() { history, _ = client.Operations(ctx, in.project, 0) })
	defer operations.Wait()

	listing, _ := client.Clusters(ctx, in.project) // Looking a cluster up reports this error where it matters.
	seen, err := o.lookUpAll(ctx, client, wanted)
	if err != nil {
		return err
	}
	managers := client.ListedManagers(ctx, o.groupsToRead(wanted, seen))
	operations.Wait()

	o.mu.Lock()
	defer o.mu.Unlock()
	add := func(id spec.ID, seen plan.Observed) {
		seen.Access, seen.Operations, seen.HistoryComplete = in.access, history.Of(id), history != nil && history.Complete
		o.world.Clusters[id] = seen
	}
	maps.Copy(o.world.Managers, managers)
	if listing == nil {
		o.world.Partial = o.world.Partial || len(wanted) > 0
		listing = &gcp.Listing{Complete: true}
	}
	o.world.Partial = o.world.Partial || !listing.Complete
	for id, cluster := range listing.Clusters {
		if _, known := o.world.Clusters[id]; !known {
			add(id, plan.Observed{Cluster: cluster})
		}
	}
	for i, want := range wanted {
		add(want.ID, seen[i])
	}
	return context.Cause(ctx)
}

// lookUpAll returns what there is of each wanted cluster, in the same order.
func (o *observer) lookUpAll(ctx context.Context, client *gcp.Client, wanted []*spec.Cluster) ([]plan.Observed, error) {
	seen := make([]plan.Observed, len(wanted))
	lookups, ctx := errgroup.WithContext(ctx)
	for i, want := range wanted {
		lookups.Go(func() error {
			cluster, err := lookUp(ctx, client, want.ID)
			if err != nil && o.lenient {
				seen[i].Unread = gcp.Message(err)
				return nil
			}
			seen[i].Cluster, seen[i].VMs = cluster, failedPoolVMs(ctx, client, want.ID, cluster)
			seen[i].HasWorkloads = !o.lenient && failedWithWorkloads(ctx, client, cluster)
			return err
		})
	}
	return seen, lookups.Wait()
}

// groupsToRead returns the instance groups of the pools whose size is compared, or if lenient of all pools.
func (o *observer) groupsToRead(wanted []*spec.Cluster, seen []plan.Observed) []gcp.Group {
	var groups []gcp.Group
	for i, want := range wanted {
		if o.lenient && seen[i].Cluster != nil {
			groups = append(groups, gcp.GroupsOf(seen[i].Cluster.NodePools...)...)
			continue
		}
		for pool, existing := range plan.Match(want, seen[i].Cluster) {
			if plan.Sized(pool) {
				groups = append(groups, gcp.GroupsOf(existing...)...)
			}
		}
	}
	return groups
}

// lookUp finds a declared cluster. Whose it is and which pools it has decide the
// whole plan, so a listing that shows no label or no pool is not the last word.
func lookUp(ctx context.Context, client *gcp.Client, id spec.ID) (*container.Cluster, error) {
	cluster, err := client.Lookup(ctx, id)
	if err != nil || cluster == nil {
		return nil, err
	}
	if len(cluster.ResourceLabels) == 0 {
		if fresh, err := client.Cluster(ctx, id); err == nil {
			cluster = fresh
		}
	}
	return client.WithPools(ctx, id, cluster), nil
}

// failedPoolVMs counts the machines of a cluster's pools that are in ERROR. cluster may be nil.
func failedPoolVMs(ctx context.Context, client *gcp.Client, id spec.ID, cluster *container.Cluster) map[string]gcp.VMs {
	if cluster == nil {
		return nil
	}
	// A pool with no instance group has no VM, unless the reply shows no pool's groups.
	if len(gcp.GroupsOf(cluster.NodePools...)) == 0 {
		return nil
	}
	counts := map[string]gcp.VMs{}
	for _, pool := range cluster.NodePools {
		if pool.Status != health.Error {
			continue
		}
		if vms, counted := client.FailedPoolVMs(ctx, id, pool); counted {
			counts[pool.Name] = vms
		}
	}
	return counts
}
