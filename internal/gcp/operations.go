package gcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// The operation types that begin and end a resource's life.
const (
	CreateCluster = "CREATE_CLUSTER"
	CreatePool    = "CREATE_NODE_POOL"
	DeleteCluster = "DELETE_CLUSTER"
	DeletePool    = "DELETE_NODE_POOL"
)

// Done reports whether an operation has ended, well or badly.
func Done(op *container.Operation) bool {
	return op.Status == "DONE" || (op.Status == "" && op.EndTime != "")
}

// Complaint returns what an ended operation says went wrong, or "". op may be nil.
func Complaint(op *container.Operation) string {
	if op == nil || !Done(op) {
		return ""
	}
	if op.Error != nil && op.Error.Message != "" {
		return op.Error.Message
	}
	words := cmp.Or(op.StatusMessage, Conditions(slices.Concat(op.ClusterConditions, op.NodepoolConditions)))
	if words == "" && op.Error != nil && op.Error.Code != 0 {
		return fmt.Sprintf("the operation failed with code %d", op.Error.Code)
	}
	return words
}

// Conditions returns the distinct messages of conditions as one text.
func Conditions(conditions []*container.StatusCondition) string {
	var messages []string
	for _, condition := range Present(conditions) {
		if condition.Message != "" && !slices.Contains(messages, condition.Message) {
			messages = append(messages, condition.Message)
		}
	}
	return strings.Join(messages, "\n")
}

// Time reads a timestamp of the API. It is zero if absent or malformed.
func Time(stamp string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, stamp)
	return t
}

// History is the operations that GKE still remembers in one project. Callers
// share it and must not change it. A nil History holds none.
type History struct {
	byName    map[string]*container.Operation
	byCluster map[spec.ID][]*container.Operation
	// Complete is false if GKE may have left operations out.
	Complete bool
}

// Of returns the operations on a cluster and on its pools, oldest first.
func (h *History) Of(id spec.ID) []*container.Operation {
	if h == nil {
		return nil
	}
	// Operations name the project by number, and all here are of one project.
	return h.byCluster[spec.ID{Location: id.Location, Cluster: id.Cluster}]
}

// Target returns the pool that an operation works on, or "" for the cluster.
func Target(op *container.Operation) (pool string) {
	id, _ := spec.ParseID(op.TargetLink)
	return id.Pool
}

// Operations lists a project's operations. The list is asked for after the
// call began, or at most maxAge (modelled) before; concurrent callers share it.
func (c *Client) Operations(ctx context.Context, project string, maxAge time.Duration) (*History, error) {
	earliest := time.Now().Add(-c.Clock.Wall(maxAge))
	return c.operations.get(ctx, project, earliest, func() (*History, error) { return c.listOperations(ctx, project) })
}

func (c *Client) listOperations(ctx context.Context, project string) (*History, error) {
	reply, err := c.GKE.Projects.Locations.Operations.List(everywhere(project)).Context(asOptionalRead(ctx, "operations")).Do()
	if err != nil {
		return nil, fmt.Errorf("listing the operations of project %s: %w", project, err)
	}
	history := &History{
		byName:    map[string]*container.Operation{},
		byCluster: map[spec.ID][]*container.Operation{},
		Complete:  len(reply.MissingZones) == 0,
	}
	for _, op := range Present(reply.Operations) {
		history.byName[op.Name] = op
		if target, ok := spec.ParseID(op.TargetLink); ok {
			key := spec.ID{Location: target.Location, Cluster: target.Cluster}
			history.byCluster[key] = append(history.byCluster[key], op)
		} else {
			history.Complete = false
		}
	}
	for _, ops := range history.byCluster {
		slices.SortStableFunc(ops, func(a, b *container.Operation) int { return Time(a.StartTime).Compare(Time(b.StartTime)) })
	}
	return history, nil
}

// Clusters returns the clusters that have operations, those since removed
// included, in no order. Their IDs have no Project.
func (h *History) Clusters() []spec.ID {
	if h == nil {
		return nil
	}
	return slices.Collect(maps.Keys(h.byCluster))
}
