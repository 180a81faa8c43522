package engine

import (
	"context"
	"slices"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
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

// observeAfresh reads the clusters that a Terraform plan keeps, and returns their IDs too.
func observeAfresh(ctx context.Context, connector *gcp.Connector, terraform *plan.Plan) (plan.World, []spec.ID, error) {
	stack := &spec.Stack{}
	var ids []spec.ID
	for _, c := range terraform.Clusters {
		stays := c.Action == plan.Keep || c.Action == plan.Update
		if stays && c.ID.Complete() && !slices.Contains(ids, c.ID) {
			stack.Clusters = append(stack.Clusters, &spec.Cluster{ID: c.ID, Access: c.Seen.Access})
			ids = append(ids, c.ID)
		}
	}
	// The first connector remembers the listings from before.
	world, err := Observe(ctx, gcp.NewConnector(connector.Options), stack)
	return world, ids, err
}
