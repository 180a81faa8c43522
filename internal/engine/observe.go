package engine

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Observe reads all that planning needs: a project's clusters and operations
// in one request each, then the instance groups whose size matters. It fails
// rather than take a cluster that it cannot read for absent.
func Observe(ctx context.Context, connector *gcp.Connector, stack *spec.Stack) (plan.World, error) {
	scopes, declaring := map[scope][]*spec.Cluster{}, map[string]bool{}
	for _, want := range stack.Clusters {
		key := scope{want.ID.Project, want.Access}
		scopes[key], declaring[key.project] = append(scopes[key], want), true
	}
	for project, access := range stack.Projects {
		if !declaring[project] {
			scopes[scope{project, access}] = nil
		}
	}

	o := &observer{world: plan.World{Clusters: map[spec.ID]plan.Observed{}, Managers: gcp.Managers{}, At: time.Now(), Clock: connector.Clock}}
	reads, ctx := errgroup.WithContext(ctx)
	for key, wanted := range scopes {
		reads.Go(func() error {
			client, err := connector.Client(ctx, key.access)
			if err != nil && len(wanted) > 0 {
				return err
			}
			if err != nil {
				return nil //nolint:nilerr // A provider that no cluster uses only adds to what is listed.
			}
			return o.project(ctx, client, key.project, key.access, wanted)
		})
	}
	err := reads.Wait()
	return o.world, err
}

type scope struct {
	project string
	access  *spec.Access
}

type observer struct {
	lenient bool
	mu      sync.Mutex
	world   plan.World
}

func (o *observer) project(ctx context.Context, client *gcp.Client, project string, access *spec.Access, wanted []*spec.Cluster) error {
	var history *gcp.History
	var first sync.WaitGroup
	// Without the operations, each resource's own status has to do.
	first.Go(func() { history, _ = client.Operations(ctx, project, 0) })
	listing, _ := client.Clusters(ctx, project) // Lookup reports this error where it matters.
	first.Wait()

	seen := make([]plan.Observed, len(wanted))
	lookups, lookupCtx := errgroup.WithContext(ctx)
	for i, want := range wanted {
		lookups.Go(func() (err error) {
			seen[i] = plan.Observed{Operations: history.Of(want.ID), Access: access}
			if seen[i].Cluster, err = lookUp(lookupCtx, client, want.ID); err == nil {
				seen[i].VMs = failedPoolVMs(lookupCtx, client, want.ID, seen[i].Cluster)
			}
			if err != nil && o.lenient {
				seen[i].Unread, err = gcp.Message(err), nil
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return err
	}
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
	managers := client.Managers(ctx, groups)

	o.mu.Lock()
	defer o.mu.Unlock()
	maps.Copy(o.world.Managers, managers)
	if listing == nil && len(wanted) > 0 || listing != nil && !listing.Complete {
		o.world.Partial = true
	}
	if listing != nil {
		for id, cluster := range listing.Clusters {
			if _, known := o.world.Clusters[id]; !known {
				o.world.Clusters[id] = plan.Observed{Cluster: cluster, Operations: history.Of(id), Access: access}
			}
		}
	}
	for i, want := range wanted {
		o.world.Clusters[want.ID] = seen[i]
	}
	return context.Cause(ctx)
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

// failedPoolVMs counts the machines of a cluster's pools that are in ERROR.
func failedPoolVMs(ctx context.Context, client *gcp.Client, id spec.ID, cluster *container.Cluster) map[string]gcp.VMs {
	if cluster == nil {
		return nil
	}
	var counts map[string]gcp.VMs
	for _, pool := range cluster.NodePools {
		if pool.Status != health.Error {
			continue
		}
		if vms, counted := client.FailedPoolVMs(ctx, id, pool); counted {
			if counts == nil {
				counts = map[string]gcp.VMs{}
			}
			counts[pool.Name] = vms
		}
	}
	return counts
}

// ConfirmAbsence asks by name for each cluster of the stack that the listing
// lacked, since destroy takes absence for success.
func ConfirmAbsence(ctx context.Context, connector *gcp.Connector, stack *spec.Stack, world plan.World) error {
	var absent []*spec.Cluster
	for _, want := range stack.Clusters {
		if world.Clusters[want.ID].Cluster == nil {
			absent = append(absent, want)
		}
	}
	var mu sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	for _, want := range absent {
		reads.Go(func() error {
			client, err := connector.Client(ctx, want.Access)
			if err != nil {
				return err
			}
			cluster, err := client.Cluster(ctx, want.ID)
			mu.Lock()
			defer mu.Unlock()
			world.Clusters[want.ID] = plan.Observed{Cluster: cluster, Access: want.Access}
			return err
		})
	}
	return reads.Wait()
}
