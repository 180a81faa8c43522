package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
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
	// Instance is the ID that --replace ADDRESS@ID takes.
	Instance health.Instance `json:"instance,omitempty"`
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
	// live holds the pools that exist, by how they are reached and by their row.
	live := map[*spec.Access]map[int]*container.NodePool{}
	for _, c := range p.Clusters {
		rows = append(rows, clusterRow(p, c))
		if live[c.Seen.Access] == nil {
			live[c.Seen.Access] = map[int]*container.NodePool{}
		}
		for _, decision := range poolDecisions(c) {
			row := newRow(p, c, decision)
			if pool := gcp.PoolOf(c.Seen.Cluster, decision.ID.Pool); pool != nil {
				row.Version = text.Line(pool.Version)
				live[c.Seen.Access][len(rows)] = pool
			}
			rows = append(rows, row)
		}
	}
	for access, pools := range live {
		if client, err := connector.Client(ctx, access); err == nil {
			countVMs(ctx, client, pools, rows)
		}
	}
	return rows
}

// poolDecisions returns the pools to list for a cluster. A temporary one is listed only while it exists.
func poolDecisions(c *plan.Cluster) []plan.Decision {
	var decisions []plan.Decision
	for _, pool := range c.Pools {
		if !pool.Temporary || gcp.PoolOf(c.Seen.Cluster, pool.ID.Pool) != nil {
			decisions = append(decisions, pool.Decision)
		}
		if pool.Bridge != "" && gcp.PoolOf(c.Seen.Cluster, pool.Bridge) != nil {
			decisions = append(decisions, plan.Decision{ID: c.ID.WithPool(pool.Bridge), Action: plan.Delete})
		}
	}
	return decisions
}

// countVMs fills in the VMs of each pool's row.
func countVMs(ctx context.Context, client *gcp.Client, pools map[int]*container.NodePool, rows []Row) {
	managers := client.Managers(ctx, gcp.GroupsOf(slices.Collect(maps.Values(pools))...))
	var counts sync.WaitGroup
	for row, pool := range pools {
		counts.Go(func() {
			if vms, counted := client.VMs(ctx, pool, managers); counted {
				rows[row].VMs = &event.Tally{Ready: vms.Running, Total: vms.Wanted}
			}
		})
	}
	counts.Wait()
}

func clusterRow(p *plan.Plan, c *plan.Cluster) Row {
	row := newRow(p, c, c.Decision)
	if live := c.Seen.Cluster; live != nil {
		row.Version = text.Line(live.CurrentMasterVersion)
		if err := c.Owned(p.Owner, live); err != nil {
			row.Message = "not ours: " + err.Error()
		}
	}
	return row
}

func newRow(p *plan.Plan, c *plan.Cluster, decision plan.Decision) Row {
	id, operations := decision.ID, c.Seen.Operations
	condition := healthOf(c.Seen.Cluster, id)
	row := Row{
		ID: id, Address: decision.Address, Instance: p.Instance(c, id.Pool), Action: decision.Action,
		Status: cmp.Or(text.Line(condition.Status), "UNKNOWN"),
	}
	if !condition.Exists {
		row.Status = "ABSENT"
	}
	if condition.Troubled() {
		row.Message = probe.Brief(cmp.Or(condition.Message, gcp.Complaint(health.Latest(operations, id.Pool))))
	}
	if op := health.Unfinished(operations, id.Pool); op != nil {
		row.Operation = text.Line(op.OperationType)
		row.Stage, row.Percent = track.Progress(op)
	}
	return row
}
