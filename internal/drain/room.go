package drain

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/check/hazard"
	"slipway/internal/health"
	"slipway/internal/kube/workload"
	"slipway/internal/spec"
)

// A prospect is where a pod's replacement would run.
type prospect int

const (
	// onOpenNode means that a ready node has room for it now.
	onOpenNode prospect = iota
	// onNewNode means that an autoscaler would have to add a node.
	onNewNode
	// nowhereForRoom means that the nodes that suit it are full.
	nowhereForRoom
	// nowhere means that no node suits it.
	nowhere
)

// room is what the nodes outside a pool can take. It keeps a drain from
// evicting a pod that would then have nowhere to run.
type room struct {
	open   []*openNode
	growth growth
	// disks holds the persistent volumes by their claim. One that is not there can be attached anywhere.
	disks map[workload.Name]*workload.Disk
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

func (n *openNode) fits(pod *workload.Pod) bool {
	sizeUnknown := n.Allocatable == workload.Resources{}
	return sizeUnknown || pod.Requests.FitsIn(n.free)
}

// growth is what the cluster's autoscaler can add outside the drained pool.
type growth struct {
	// pools names the working pools that are autoscaled, and newNodes holds the nodes that they would get.
	pools    []string
	newNodes []*workload.Node
	// makesPools is true under node auto-provisioning.
	makesPools bool
}

func growthOf(cluster *container.Cluster, drained string) growth {
	g := growth{makesPools: cluster.Autoscaling != nil && cluster.Autoscaling.EnableNodeAutoprovisioning}
	for _, pool := range cluster.NodePools {
		if pool.Name != drained && spec.Autoscaled(pool) && pool.Status == health.Running {
			g.pools = append(g.pools, pool.Name)
			g.newNodes = append(g.newNodes, hazard.NewNodes(pool)...)
		}
	}
	return g
}

// reserve finds a place for a pod's replacement, and sets the room aside if that is on an open node.
func (r *room) reserve(pod *workload.Pod) prospect {
	for _, node := range r.open {
		if node.fits(pod) && r.suits(node.Node, pod) {
			node.free = node.free.Minus(pod.Requests)
			return onOpenNode
		}
	}
	for _, node := range r.growth.newNodes {
		if pod.Requests.FitsIn(node.Allocatable) && r.suits(node, pod) {
			return onNewNode
		}
	}
	best := nowhere
	for _, full := range r.open {
		switch {
		case !r.suits(full.Node, pod):
		case r.growth.makesPools || slices.Contains(r.growth.pools, full.Pool()):
			return onNewNode
		default:
			best = nowhereForRoom
		}
	}
	return best
}

// anyPodCanLeave reports whether a node outside the pool, now or to come, could take one of its pods.
func anyPodCanLeave(facts *workload.Facts, cluster *container.Cluster, pool string) bool {
	s := &survey{snapshot: snapshot{nodes: facts.Nodes, pods: facts.Pods}, poolNodes: map[string]*workload.Node{}}
	for _, node := range facts.Nodes {
		if node.Pool() == pool {
			s.poolNodes[node.Name] = node
		}
	}
	r := room{open: openNodes(s), growth: growthOf(cluster, pool)}
	gainsNodes := func(other *container.NodePool) bool { return other.Name != pool && health.OfPool(other).InFlux() }
	if r.growth.makesPools || slices.ContainsFunc(cluster.NodePools, gainsNodes) {
		return true
	}
	return slices.ContainsFunc(facts.Pods, func(pod *workload.Pod) bool {
		return pod.Moves() && s.poolNodes[pod.Node] != nil && r.reserve(pod) <= onNewNode
	})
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
