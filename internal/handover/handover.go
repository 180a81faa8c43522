// Package handover passes clusters between slipway and Terraform. In the cloud
// it changes nothing but slipway's own labels.
package handover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Cluster is a declared cluster that exists.
type Cluster struct {
	Want *spec.Cluster
	Have *container.Cluster
	// Record is what its labels say now.
	Record owner.Record
	// Pools holds the declared pools that exist.
	Pools map[*spec.Pool]*container.NodePool
	// AdoptedPools are the pools that Terraform named, and that an adoption puts on record.
	AdoptedPools []owner.Pool

	// protectionInState is how Terraform's state protects the cluster.
	protectionInState owner.Protection
}

// existingClusters returns the stack's clusters that exist, those declared elsewhere included.
func existingClusters(stack *spec.Stack, world plan.World) ([]*Cluster, error) {
	var clusters []*Cluster
	for _, want := range stack.Clusters {
		have := world.Clusters[want.ID].Cluster
		if have == nil {
			continue
		}
		c := &Cluster{Want: want, Have: have, Record: owner.Read(have.ResourceLabels)}
		if err := c.Record.Readable(); err != nil {
			return nil, fmt.Errorf("cluster %s: %w", want.ID.Cluster, err)
		}
		c.matchPools(have)
		clusters = append(clusters, c)
	}
	return clusters, nil
}

// matchPools sets Pools to the newest live pool of each declaration.
func (c *Cluster) matchPools(live *container.Cluster) {
	c.Pools = map[*spec.Pool]*container.NodePool{}
	for pool, generations := range plan.Match(c.Want, live) {
		c.Pools[pool] = generations[len(generations)-1]
	}
}

// whereLookedFor says where the first of the clusters, none of which exists, was looked for.
func whereLookedFor(loaded *load.Loaded) string {
	if len(loaded.Clusters) == 0 {
		return "these files declare no cluster"
	}
	id := loaded.Clusters[0].ID
	return fmt.Sprintf("none of the declared clusters exists: there is no %s in %s, project %s", id.Cluster, id.Location, id.Project)
}

func withLabels(cluster *container.Cluster, labels map[string]string) *container.Cluster {
	relabelled := *cluster
	relabelled.ResourceLabels = labels
	return &relabelled
}

// ownedLabels returns the labels of live, a read of the cluster, once it is the
// stack's. The user's own labels stay as they are, even where the files differ.
// The error says that they do not fit.
func (c *Cluster) ownedLabels(stack owner.Owner, live *container.Cluster) (map[string]string, error) {
	// A list of protected pools that has lost a part is made whole first. KeepProtection says whether the labels fit in the end.
	whole, _ := owner.StampPools(live.ResourceLabels, plan.ProtectedPools(live))
	live = withLabels(live, whole)
	labels, _ := owner.StampPools(live.ResourceLabels, c.AdoptedPools)
	if c.Want.DeclaredElsewhere {
		return owner.KeepProtection(labels, live.ResourceLabels, owner.Unprotected)
	}
	labels = owner.TakeOver(labels, stack, c.Want.Address)
	applied, err := plan.Labels(stack, c.Want, withLabels(live, labels), true)
	if err != nil {
		return applied, err
	}
	maps.DeleteFunc(applied, func(key, _ string) bool { return !owner.Reserved(key) })
	maps.Copy(applied, owner.Release(live.ResourceLabels))
	return owner.KeepProtection(applied, live.ResourceLabels, c.protectionInState)
}

// differences returns what an apply would do if all the clusters were the stack's.
func differences(stack *spec.Stack, world plan.World, clusters []*Cluster) *plan.Plan {
	world.Clusters = maps.Clone(world.Clusters)
	for _, c := range clusters {
		labels, _ := c.ownedLabels(stack.Owner, c.Have) // Labels that do not fit can still be compared.
		seen := world.Clusters[c.Want.ID]
		seen.Cluster = withLabels(c.Have, labels)
		world.Clusters[c.Want.ID] = seen
	}
	return plan.Apply(stack, world, plan.Named{})
}

// relabelling gives clusters new labels.
type relabelling struct {
	connector *gcp.Connector
	emit      event.Sink
	// outcome is what a cluster has been once it has them: "adopted" or "released".
	outcome string
	// labels works them out from a fresh read of the cluster.
	labels func(c *Cluster, fresh *container.Cluster) (map[string]string, error)
}

// run relabels the clusters concurrently. One failure does not stop the others.
func (r relabelling) run(ctx context.Context, clusters []*Cluster) error {
	var failures atomic.Int64
	var running sync.WaitGroup
	for _, c := range clusters {
		running.Go(func() {
			id := c.Want.ID
			r.emit(event.Event{Kind: event.Started, Subject: id, Action: event.Updating, Stage: "labels"})
			err := r.write(ctx, c)
			if err == nil {
				r.emit.Finish(id, r.outcome)
				return
			}
			failures.Add(1)
			track.EmitEnd(ctx, r.emit, id, err)
		})
	}
	running.Wait()
	if failed := failures.Load(); failed > 0 {
		return fmt.Errorf("%d of %s may not have been %s; run the same command again to finish",
			failed, text.Count(len(clusters), "cluster"), r.outcome)
	}
	return nil
}

func (r relabelling) write(ctx context.Context, c *Cluster) error {
	client, err := r.connector.Client(ctx, c.Want.Access)
	if err != nil {
		return err
	}
	wanted := func(fresh *container.Cluster, _ []*container.Cluster) (map[string]string, error) {
		next, err := r.labels(c, fresh)
		if err != nil {
			return nil, err
		}
		return next, c.checkUnchanged(fresh, next)
	}
	return engine.Relabel(ctx, &track.Watcher{Client: client, Emit: r.emit}, c.Want.ID, wanted)
}

// checkUnchanged refuses a cluster that is not the one that the user was shown,
// or whose owner is neither the one shown nor the one that next is to give it.
func (c *Cluster) checkUnchanged(fresh *container.Cluster, next map[string]string) error {
	if health.ClusterInstance(c.Have).Differs(health.ClusterInstance(fresh)) {
		return errors.New("it has been built anew since it was shown")
	}
	now := owner.Read(fresh.ResourceLabels)
	for _, expected := range []owner.Record{c.Record, owner.Read(next)} {
		if now.Stack == expected.Stack && now.Address == expected.Address {
			return now.Readable()
		}
	}
	return errors.New("its owner has changed since it was shown")
}
