package engine

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/drain"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/kube"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// PlanApply observes the cloud and plans an apply. It only reads.
func PlanApply(ctx context.Context, connector *gcp.Connector, stack *spec.Stack, named plan.Named) (*plan.Plan, error) {
	world, err := Observe(ctx, connector, stack)
	if err != nil {
		return nil, err
	}
	return planTwice(ctx, connector, world, func() *plan.Plan { return plan.Apply(stack, world, named) }), nil
}

// PlanDestroy observes the cloud and plans a destroy. It only reads.
func PlanDestroy(ctx context.Context, connector *gcp.Connector, stack *spec.Stack, named plan.Named) (*plan.Plan, error) {
	world, err := Observe(ctx, connector, stack)
	if err == nil {
		err = confirmAbsence(ctx, connector, stack, world)
	}
	if err != nil {
		return nil, err
	}
	return planTwice(ctx, connector, world, func() *plan.Plan { return plan.Destroy(stack, world, named) }), nil
}

// planTwice makes a draft plan, reads more about the clusters whose nodes it changes,
// and plans again. The new facts go into the maps of world, which makePlan must read.
// A plan with no change thus costs no further request.
func planTwice(ctx context.Context, connector *gcp.Connector, world plan.World, makePlan func() *plan.Plan) *plan.Plan {
	draft := makePlan()
	changing := map[*spec.Access][]*plan.Cluster{}
	for _, c := range draft.Clusters {
		if c.Seen.Cluster != nil && slices.ContainsFunc(c.Steps, touchesNodes) {
			changing[c.Seen.Access] = append(changing[c.Seen.Access], c)
		}
	}
	if len(changing) == 0 {
		return draft
	}
	o := &observer{connector: connector, world: world}
	alreadyRead := maps.Clone(world.Managers)
	var reads sync.WaitGroup
	for access, clusters := range changing {
		client, err := connector.Client(ctx, access)
		if err != nil {
			continue
		}
		groups := unreadGroups(clusters, alreadyRead)
		reads.Go(func() { o.addManagers(client.Managers(ctx, groups)) })
		for _, c := range clusters {
			if movesPods(c) {
				reads.Go(func() { o.askKubernetes(ctx, client, c) })
			}
		}
	}
	reads.Wait()
	return makePlan()
}

func touchesNodes(step *plan.Step) bool {
	return step.Kind != plan.Verify && step.Kind != plan.WriteLabels && step.Kind != plan.Await && step.Kind != plan.ReportBroken
}

func unreadGroups(clusters []*plan.Cluster, read gcp.Managers) []gcp.Group {
	var groups []gcp.Group
	for _, c := range clusters {
		groups = append(groups, gcp.GroupsOf(c.Seen.Cluster.NodePools...)...)
	}
	return slices.DeleteFunc(groups, func(group gcp.Group) bool {
		_, found := read[group]
		return found
	})
}

func (o *observer) addManagers(managers gcp.Managers) {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.Copy(o.world.Managers, managers)
}

// movesPods reports whether the cluster's steps depend on what its Kubernetes API says.
func movesPods(c *plan.Cluster) bool {
	return slices.ContainsFunc(c.Steps, func(step *plan.Step) bool {
		return step.Kind == plan.Drain || step.Kind == plan.Uncordon
	})
}

// drainsBrokenPool reports whether step drains a pool in ERROR, which is needed only if it turns out to hold pods.
func drainsBrokenPool(step *plan.Step) bool {
	return step.Kind == plan.Drain && health.OfPool(gcp.PoolOf(step.Cluster.Seen.Cluster, step.ID.Pool)).Status == health.Error
}

// checkDrainable returns why a cluster cannot be drained, or nil. The listing
// may have left out how to reach it, so it is read again before that is believed.
func checkDrainable(ctx context.Context, client *gcp.Client, id spec.ID, listed *container.Cluster) error {
	err := drain.Check(ctx, client, listed)
	if err == nil {
		return nil
	}
	fresh, _ := client.Cluster(ctx, id) // Without it, the first answer stands.
	if fresh == nil || sameEndpoints(listed, fresh) {
		return err
	}
	return drain.Check(ctx, client, fresh)
}

func sameEndpoints(a, b *container.Cluster) bool {
	waysIn := func(c *container.Cluster) container.Cluster {
		return container.Cluster{
			Endpoint: c.Endpoint, MasterAuth: c.MasterAuth,
			ControlPlaneEndpointsConfig: c.ControlPlaneEndpointsConfig, PrivateClusterConfig: c.PrivateClusterConfig,
		}
	}
	return reflect.DeepEqual(waysIn(a), waysIn(b))
}

// askKubernetes finds out whether the cluster can be drained, and where it matters which pools hold pods.
func (o *observer) askKubernetes(ctx context.Context, client *gcp.Client, c *plan.Cluster) {
	seen := c.Seen
	if err := checkDrainable(ctx, client, c.ID, seen.Cluster); err != nil {
		seen.Unreachable = kube.Reason(err)
	} else if slices.ContainsFunc(c.Steps, drainsBrokenPool) {
		pools, err := drain.ReadStates(ctx, client, seen.Cluster)
		seen.Occupied = map[string]bool{}
		for _, pool := range seen.Cluster.NodePools {
			// Pods that cannot be listed may well be there.
			seen.Occupied[pool.Name] = err != nil || (pools[pool.Name].Ready > 0 && pools[pool.Name].Pods > 0)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.world.Clusters[c.ID] = seen
}

// confirmAbsence asks by name for each cluster of the stack that the listing
// lacked, since destroy takes absence for success.
func confirmAbsence(ctx context.Context, connector *gcp.Connector, stack *spec.Stack, world plan.World) error {
	absent := slices.DeleteFunc(slices.Clone(stack.Clusters), func(want *spec.Cluster) bool { return world.Clusters[want.ID].Cluster != nil })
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
			seen := world.Clusters[want.ID]
			seen.Cluster = cluster
			world.Clusters[want.ID] = seen
			return err
		})
	}
	return reads.Wait()
}
