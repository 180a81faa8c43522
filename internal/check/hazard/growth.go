package hazard

import (
	"google.golang.org/api/container/v1"

	"slipway/internal/kube/workload"
)

// NewNodes returns the node that GKE would add to a live pool, in each of its zones.
func NewNodes(pool *container.NodePool) []*workload.Node {
	var nodes []*workload.Node
	for _, zone := range pool.Locations {
		node := foreseeNode(&PoolChange{Live: pool}, pool, zone, nil)
		node.Allocatable = estimateAllocatable(pool)
		nodes = append(nodes, node)
	}
	return nodes
}
