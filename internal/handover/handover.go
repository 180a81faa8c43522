// Package handover passes clusters between slipway and Terraform. In the cloud
// it changes nothing but slipway's own labels.
package handover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/gcp"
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
	// Owner is what its labels say now.
	Owner owner.Record
	// Pools holds the declared pools that exist.
	Pools map[*spec.Pool]*container.NodePool
}

// existing returns the stack's clusters that exist, external ones included.
func existing(stack *spec.Stack, world plan.World) ([]*Cluster, error) {
	var clusters []*Cluster
	for _, want := range stack.Clusters {
		have := world.Clusters[want.ID].Cluster
		if have == nil {
			continue
		}
		c := &Cluster{Want: want, Have: have, Owner: owner.Read(have.ResourceLabels), Pools: map[*spec.Pool]*container.NodePool{}}
		if err := c.Owner.Readable(); err != nil {
			return nil, fmt.Errorf("cluster %s: %w", want.ID.Cluster, err)
		}
		for pool, found := range plan.Match(want, have) {
			c.Pools[pool] = found[len(found)-1]
		}
		clusters = append(clusters, c)
	}
	return clusters, nil
}

// absent says where the first of the clusters, none of which exists, was looked for.
func absent(loaded *load.Loaded) string {
	if len(loaded.Clusters) == 0 {
		return "these files declare no cluster"
	}
	id := loaded.Clusters[0].ID
	return fmt.Sprintf("none of the declared clusters exists: there is no %s in %s, project %s", id.Cluster, id.Location, id.Project)
}

// claimed returns a cluster's labels with ours as an apply would write them.
// The user's own stay as they are, even where the files differ.
func claimed(stack owner.Owner, want *spec.Cluster, have *container.Cluster) map[string]string {
	ours := owner.Read(have.ResourceLabels).RelationTo(stack) == owner.Ours
	theirs := owner.Release(have.ResourceLabels)
	if !ours {
		unclaimed := *have
		unclaimed.ResourceLabels = theirs
		have = &unclaimed
	}
	labels, _ := plan.Labels(stack, want, have, ours) // The plan of the differences reports labels that do not fit.
	maps.DeleteFunc(labels, func(name, _ string) bool { return !owner.Reserved(name) })
	maps.Copy(labels, theirs)
	return labels
}

// differences returns what an apply would do if all the clusters were the stack's.
func differences(stack *spec.Stack, world plan.World, clusters []*Cluster) *plan.Plan {
	world.Clusters = maps.Clone(world.Clusters)
	for _, c := range clusters {
		if !c.Want.External {
			seen, adopted := world.Clusters[c.Want.ID], *c.Have
			adopted.ResourceLabels = claimed(stack.Owner, c.Want, c.Have)
			seen.Cluster = &adopted
			world.Clusters[c.Want.ID] = seen
		}
	}
	return plan.Apply(stack, world, plan.Named{})
}

// relabel gives each cluster the labels that are worked out from a fresh read
// of it, and reports outcome for it. One failure does not stop the others.
func relabel(
	ctx context.Context, connector *gcp.Connector, emit event.Sink, clusters []*Cluster, outcome string,
	labels func(*Cluster, *container.Cluster) map[string]string,
) error {
	errs := make([]error, len(clusters))
	var running sync.WaitGroup
	for i, c := range clusters {
		running.Go(func() {
			id := c.Want.ID
			emit(event.Event{Kind: event.Started, Subject: id, Action: "updating", Stage: "labels"})
			client, err := connector.Client(ctx, c.Want.Access)
			if err == nil {
				err = engine.Relabel(ctx, &track.Watcher{Client: client, Emit: emit}, id, func(fresh *container.Cluster, _ []*container.Cluster) (map[string]string, error) {
					next := labels(c, fresh)
					return next, c.checkOwner(fresh, next)
				})
			}
			switch errs[i] = err; {
			case err == nil:
				emit(event.Event{Kind: event.Finished, Subject: id, Message: outcome})
			case ctx.Err() != nil:
				emit(event.Event{Kind: event.Detached, Subject: id})
			default:
				emit(event.Event{Kind: event.Failed, Subject: id, Message: gcp.Message(err)})
			}
		})
	}
	running.Wait()
	failed := len(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
	if failed > 0 {
		return fmt.Errorf("%d of %s may not have been %s; run the same command again to finish", failed, text.Count(len(clusters), "cluster"), outcome)
	}
	return nil
}

// checkOwner refuses a cluster whose owner is neither the one that the user was
// shown nor the one that next is to give it.
func (c *Cluster) checkOwner(fresh *container.Cluster, next map[string]string) error {
	now := owner.Read(fresh.ResourceLabels)
	for _, expected := range []owner.Record{c.Owner, owner.Read(next)} {
		if now.Stack == expected.Stack && now.Address == expected.Address {
			return now.Readable()
		}
	}
	return errors.New("its owner has changed since it was shown")
}
