package drain

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/kube/workload"
)

// room is what the nodes outside a pool can take. It keeps a drain from
// evicting a pod that would then have nowhere to run.
type room struct {
	open []*openNode
	// disks holds the persistent volumes by their claim. One that is not there can be attached anywhere.
	disks map[workload.Name]*workload.Disk
	// canGrow is true if an autoscaler would add nodes for pods that do not fit.
	canGrow bool
}

// openNode is a node that takes new pods.
type openNode struct {
	*workload.Node
	free workload.Resources
}

func openNodes(s *survey) []*openNode {
	used := map[string]workload.Resources{}
	for _, pod := range s.pods {
		if !pod.Finished() {
			used[pod.Node] = used[pod.Node].Plus(pod.Requests)
		}
	}
	var open []*openNode
	for _, node := range s.nodes {
		if node.Ready && !node.Cordoned && s.poolNodes[node.Name] == nil {
			open = append(open, &openNode{node, node.Allocatable.Minus(used[node.Name])})
		}
	}
	return open
}

// canGrow reports whether anything but the given pool is autoscaled.
func canGrow(cluster *container.Cluster, pool string) bool {
	if cluster.Autoscaling != nil && cluster.Autoscaling.EnableNodeAutoprovisioning {
		return true
	}
	return slices.ContainsFunc(gcp.Present(cluster.NodePools), func(other *container.NodePool) bool {
		return other.Name != pool && other.Autoscaling != nil && other.Autoscaling.Enabled
	})
}

// reserve sets room aside for a pod's replacement. It returns NoNode or NoRoom if it cannot, and otherwise "".
func (r *room) reserve(pod *workload.Pod) BlockerKind {
	suited := false
	for _, node := range r.open {
		sizeUnknown := node.Allocatable == workload.Resources{}
		fits := sizeUnknown || pod.Requests.FitsIn(node.free)
		if suited && !fits {
			continue
		}
		if !r.suits(node.Node, pod) {
			continue
		}
		if fits {
			node.free = node.free.Minus(pod.Requests)
			return ""
		}
		suited = true
	}
	switch {
	case !suited:
		return NoNode
	case !r.canGrow:
		return NoRoom
	}
	return ""
}

// suits reports whether a pod may run on a node, and can attach its disks there.
func (r *room) suits(node *workload.Node, pod *workload.Pod) bool {
	for _, volume := range pod.Volumes {
		disk := r.disks[workload.Name{Namespace: pod.Namespace, Name: volume.Claim}]
		if disk != nil && !disk.Placement.Selects(node) {
			return false
		}
	}
	return pod.Placement.Allows(node)
}
