package engine

import (
	"cmp"
	"context"
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Row is how one cluster or pool is doing.
type Row struct {
	ID      spec.ID `json:"id"`
	Address string  `json:"address,omitempty"`
	// Status is GKE's, or ABSENT, or UNKNOWN if GKE gave none.
	Status  string `json:"status"`
	Version string `json:"version,omitempty"`
	Message string `json:"message,omitempty"`
	// VMs is nil if they could not be counted.
	VMs *event.Tally `json:"vms,omitempty"`
	// Operation, Stage and Percent describe work under way.
	Operation string `json:"operation,omitempty"`
	Stage     string `json:"stage,omitempty"`
	Percent   *int   `json:"percent,omitempty"`
	// Action is what apply would do.
	Action plan.Action `json:"action"`
}

// Status looks once, without waiting, at all that a plan covers: each cluster,
// followed by its pools.
func Status(ctx context.Context, connector *gcp.Connector, p *plan.Plan) []Row {
	rows := []Row{}
	type counted struct {
		row  int
		pool *container.NodePool
	}
	toCount := map[*spec.Access][]counted{}
	for _, c := range p.Clusters {
		row := newRow(c.Decision, c.Seen, health.OfCluster(c.Seen.Cluster))
		if have := c.Seen.Cluster; have != nil {
			row.Version = text.Line(have.CurrentMasterVersion)
			if err := c.Owned(p.Owner, have); err != nil {
				row.Message = "not ours: " + err.Error()
			}
		}
		rows = append(rows, row)
		for _, pool := range c.Pools {
			have := gcp.PoolOf(c.Seen.Cluster, pool.ID.Pool)
			row := newRow(pool.Decision, c.Seen, health.OfPool(have))
			if have != nil {
				row.Version = text.Line(have.Version)
				toCount[c.Seen.Access] = append(toCount[c.Seen.Access], counted{len(rows), have})
			}
			if have != nil || !pool.Temporary {
				rows = append(rows, row)
			}
		}
	}
	var counts sync.WaitGroup
	for access, pools := range toCount {
		client, err := connector.Client(ctx, access)
		if err != nil {
			continue
		}
		var groups []gcp.Group
		for _, c := range pools {
			groups = append(groups, gcp.GroupsOf(c.pool)...)
		}
		managers := client.Managers(ctx, groups)
		for _, c := range pools {
			counts.Go(func() {
				if vms, ok := client.VMs(ctx, c.pool, managers); ok {
					rows[c.row].VMs = &event.Tally{Ready: vms.Running, Total: vms.Wanted}
				}
			})
		}
	}
	counts.Wait()
	return rows
}

func newRow(step plan.Decision, seen plan.Observed, condition health.Health) Row {
	row := Row{ID: step.ID, Address: step.Address, Action: step.Action, Status: cmp.Or(text.Line(condition.Status), "UNKNOWN")}
	if !condition.Exists {
		row.Status = "ABSENT"
	}
	if condition.Troubled() {
		row.Message = probe.Brief(cmp.Or(condition.Message, gcp.Complaint(health.Latest(seen.Operations, step.ID.Pool))))
	}
	if op := health.Unfinished(seen.Operations, step.ID.Pool); op != nil {
		row.Operation = text.Line(op.OperationType)
		row.Stage, row.Percent = track.Progress(op)
	}
	return row
}
