package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// surveyLimit is how long Survey waits for Google.
const surveyLimit = 6 * time.Second

// Survey is Observe for a plan that is only looked at. It never fails: a cluster
// that it cannot read, or whose ID is not wholly known, is marked Unread. It reads
// the size of every pool. connector is nil offline.
func Survey(ctx context.Context, connector *gcp.Connector, stack *spec.Stack) plan.World {
	world := plan.World{Clusters: map[spec.ID]plan.Observed{}, Managers: gcp.Managers{}, At: time.Now()}
	scopes := map[scope][]*spec.Cluster{}
	for _, want := range surveyed(stack) {
		switch {
		case connector == nil:
			world.Clusters[want.ID] = plan.Observed{Unread: "offline", Access: want.Access}
		case !want.ID.Complete():
			world.Clusters[want.ID] = plan.Observed{Unread: "its project, location or name is not known", Access: want.Access}
		default:
			key := scope{want.ID.Project, want.Access}
			scopes[key] = append(scopes[key], want)
		}
	}
	if connector == nil {
		return world
	}
	world.Clock = connector.Clock

	ctx, cancel := context.WithTimeout(ctx, surveyLimit)
	defer cancel()
	o := &observer{world: world, lenient: true}
	var reads sync.WaitGroup
	for key, wanted := range scopes {
		reads.Go(func() {
			client, err := connector.Client(ctx, key.access)
			if err == nil {
				_ = o.project(ctx, client, key.project, key.access, wanted) // A lenient observer marks what it cannot read.
				return
			}
			unread := map[spec.ID]plan.Observed{}
			for _, want := range wanted {
				unread[want.ID] = plan.Observed{Unread: gcp.Message(err), Access: want.Access}
			}
			o.mu.Lock()
			defer o.mu.Unlock()
			maps.Copy(o.world.Clusters, unread)
		})
	}
	reads.Wait()
	return o.world
}

// surveyed returns the stack's clusters, and those that a Terraform plan deletes
// or deletes a pool of.
func surveyed(stack *spec.Stack) []*spec.Cluster {
	var clusters []*spec.Cluster
	listed := map[spec.ID]bool{}
	access := map[string]*spec.Access{}
	maps.Copy(access, stack.Projects)
	for _, want := range stack.Clusters {
		clusters = append(clusters, want)
		listed[want.ID] = true
		access[want.ID.Project] = want.Access
	}
	instances := slices.Clone(stack.Deleted)
	for _, want := range stack.Clusters {
		instances = append(instances, want.Instance)
	}
	for _, instance := range instances {
		stored, found := plan.StoredID(instance)
		id := stored.WithPool("")
		if found && !listed[id] && access[id.Project] != nil {
			clusters = append(clusters, &spec.Cluster{ID: id, Access: access[id.Project]})
			listed[id] = true
		}
	}
	return clusters
}
