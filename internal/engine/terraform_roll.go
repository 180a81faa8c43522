package engine

import (
	"context"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// PlanBridges plans the half of a roll that comes before the apply of terraform,
// a plan from plan.FromTerraform. It only reads. command spells the commands that advice suggests.
func PlanBridges(ctx context.Context, connector *gcp.Connector, terraform *plan.Plan, command plan.Command) (*plan.Plan, error) {
	world, _, err := observeAfresh(ctx, connector, terraform)
	if err != nil {
		return nil, err
	}
	return planTwice(ctx, connector, world, func() *plan.Plan { return plan.Bridges(terraform, world, command) }), nil
}

// PlanUnbridge plans the half that comes after it: the removal of every bridge
// that is on record in terraform's clusters, whichever run made it. It only reads.
func PlanUnbridge(ctx context.Context, connector *gcp.Connector, terraform *plan.Plan, command plan.Command) (*plan.Plan, error) {
	world, ids, err := observeAfresh(ctx, connector, terraform)
	if err != nil {
		return nil, err
	}
	return planTwice(ctx, connector, world, func() *plan.Plan { return plan.Unbridge(ids, world, command) }), nil
}

// RestoreBridges puts back the records of a cluster's bridges that Terraform has
// removed from its labels. It writes nothing if none is missing.
func RestoreBridges(ctx context.Context, client *gcp.Client, id spec.ID) error {
	restored := func(fresh *container.Cluster, again []*container.Cluster) (map[string]string, error) {
		// Any one reply may leave out a pool's labels.
		whole := *fresh
		for _, read := range again {
			whole.NodePools = slices.Concat(whole.NodePools, read.NodePools)
		}
		return plan.WithBridgesRestored(&whole), nil
	}
	return Relabel(ctx, &track.Watcher{Client: client, Emit: func(event.Event) {}}, id, restored)
}

// observeAfresh reads the clusters that a Terraform plan keeps, and returns their IDs too.
func observeAfresh(ctx context.Context, connector *gcp.Connector, terraform *plan.Plan) (plan.World, []spec.ID, error) {
	stack := &spec.Stack{}
	var ids []spec.ID
	for _, c := range terraform.Clusters {
		if c.MayHoldBridge() && !slices.Contains(ids, c.ID) {
			stack.Clusters = append(stack.Clusters, &spec.Cluster{ID: c.ID, Access: c.Seen.Access})
			ids = append(ids, c.ID)
		}
	}
	// The first connector remembers the listings from before.
	world, err := Observe(ctx, gcp.NewConnector(connector.Options), stack)
	return world, ids, err
}
