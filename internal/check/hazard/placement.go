package hazard

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway/internal/base/text"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/spec"
)

// A moment is a point in a change at which the cluster has fewer nodes, or other ones.
type moment int

const (
	// afterwards is when the change is done.
	afterwards moment = iota
	// onBridge is while temporary pools hold the pods of replaced ones.
	onBridge
	// midUpgrade is while drained nodes have no new ones standing by.
	midUpgrade
)

// A setback is a pod that has nowhere to run at some moment.
type setback struct {
	leaver
	lack   lack
	moment moment
}

// findSetbacks tries every moment of the change. A pod counts for the first
// that fails it.
func (s *scene) findSetbacks() []setback {
	if spec.Autopilot(s.Cluster) {
		// GKE makes whatever node a pod asks for.
		return nil
	}
	var setbacks []setback
	failed := map[*workload.Pod]bool{}
	try := func(at moment, l *layout) {
		for _, misfit := range l.misfits() {
			if failed[misfit.pod] || s.autoprovisioningHelps(misfit) {
				continue
			}
			failed[misfit.pod] = true
			node := s.nodes[misfit.pod.Node]
			pod := leaver{Pod: misfit.pod, node: node, pool: s.poolChange(node.Pool())}
			if at == midUpgrade {
				// The node comes back as it was, so all that the pod lacks is room meanwhile.
				misfit.lack = noRoom
			}
			setbacks = append(setbacks, setback{pod, misfit.lack, at})
		}
	}

	try(afterwards, s.newLayout(s.Pools, nil))
	if s.anyPool(func(p *PoolChange) bool { return p.Bridge != nil }) {
		try(onBridge, s.newLayout(withBridges(s.Pools), nil))
	}
	for _, pool := range s.Pools {
		if pool.Departure == Upgrade && pool.Unavailable > 0 {
			try(midUpgrade, s.newLayout(nil, s.busiestRound(pool)))
		}
	}
	return setbacks
}

// autoprovisioningHelps reports whether GKE might make a new pool for the pod.
func (s *scene) autoprovisioningHelps(m misfit) bool {
	enabled := s.Cluster.Autoscaling != nil && s.Cluster.Autoscaling.EnableNodeAutoprovisioning
	keys := m.pod.Placement.LabelKeys()
	return enabled && !slices.Contains(keys, kube.PoolLabel) && !slices.Contains(keys, corev1.LabelHostname)
}

// withBridges returns the changes with each bridge in the place of its pool.
func withBridges(changes []*PoolChange) []*PoolChange {
	var bridged []*PoolChange
	for _, change := range changes {
		if change.Bridge != nil {
			change = &PoolChange{Live: change.Live, After: change.Bridge, NodesPerZone: change.NodesPerZone, Departure: Drain}
		}
		bridged = append(bridged, change)
	}
	return bridged
}

// busiestRound returns the nodes whose absence during an upgrade would be felt most.
func (s *scene) busiestRound(pool *PoolChange) []*workload.Node {
	nodes := s.busiestLast(s.nodesOf[pool.Live.Name])
	var round []*workload.Node
	for _, node := range slices.Backward(nodes) {
		if node.Zone() == nodes[len(nodes)-1].Zone() && int64(len(round)) < pool.Unavailable {
			round = append(round, node)
		}
	}
	return round
}

// setbacksFor returns the setbacks of one kind.
func (s *scene) setbacksFor(lack lack) []setback {
	return slices.DeleteFunc(slices.Clone(s.outlook()), func(b setback) bool { return b.lack != lack })
}

// missingRoom finds the workloads whose pods would not all fit on the nodes that are left.
func missingRoom(s *scene) []Hazard {
	byWorkload := map[workload.Workload][]setback{}
	for _, setback := range s.setbacksFor(noRoom) {
		byWorkload[setback.Workload()] = append(byWorkload[setback.Workload()], setback)
	}
	var hazards []Hazard
	for _, setbacks := range byWorkload {
		first := setbacks[0]
		when, fix := "on the nodes that are left", "Keep more nodes or larger ones, raise an autoscaler's maximum, or lower the pods' requests."
		if slices.ContainsFunc(first.Exclusions, func(e *workload.Exclusion) bool { return e.HostPort == "" }) {
			fix += " A required anti-affinity can be made a preferred one."
		}
		if first.moment == midUpgrade {
			when = "while GKE has " + text.Count(int(first.pool.Unavailable), "node") + " out for the upgrade"
			fix = "Have GKE add each new node first, with max_surge = 1 and max_unavailable = 0 in upgrade_settings."
		}
		hazards = append(hazards, first.obstacle(
			fmt.Sprintf("there is no room for %s %s. %s", text.Count(len(setbacks), "pod"), when, s.describeNeeds(first.Pod)), fix))
	}
	return hazards
}

func (s *scene) describeNeeds(pod *workload.Pod) string {
	var needs []string
	if cpu := pod.Requests.MilliCPU; cpu > 0 {
		needs = append(needs, resource.NewMilliQuantity(cpu, resource.DecimalSI).String()+" CPU")
	}
	if memory := pod.Requests.Memory; memory > 0 {
		needs = append(needs, resource.NewQuantity(memory, resource.BinarySI).String()+" of memory")
	}
	if gpus := pod.Requests.GPUs; gpus > 0 {
		needs = append(needs, text.Count(int(gpus), "GPU"))
	}
	needs = append(needs, s.exclusionNeeds(pod)...)
	if len(needs) == 0 {
		return ""
	}
	return "Each needs " + text.List(needs) + "."
}

// strandedDisks finds pods whose disks are in a zone that has no node left for them.
func strandedDisks(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.setbacksFor(noNodeByDisk) {
		disks := s.disksOf(pod.Pod)
		disk := disks[slices.IndexFunc(disks, func(d *workload.Disk) bool { return d.Placement == s.diskPlacement(pod.Pod) })]
		zone := pod.node.Zone()
		hazards = append(hazards, pod.obstacle(
			fmt.Sprintf("its volume %s is in %s, where no node is left that pod %s may run on.", disk.Name, zone, pod.Name),
			fmt.Sprintf("Keep %s among the node_locations of a pool that it may run on, or restore a snapshot of the disk in another zone.", zone)))
	}
	return hazards
}

// lostSelectors finds pods whose selector, affinity and tolerations would allow no node.
func lostSelectors(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.setbacksFor(noAllowedNode) {
		reason, fix := s.whyNotAllowed(pod.leaver, pod.moment)
		outcome := "it would stay Pending"
		if pod.pool.Departure == Stay {
			outcome = "once its pods stop, they cannot be scheduled again"
		}
		hazards = append(hazards, pod.obstacle(fmt.Sprintf("%s; %s.", reason, outcome), fix))
	}
	return hazards
}

// lostNodeAgents finds DaemonSets that run on a pool now, and would not on its new nodes.
func lostNodeAgents(s *scene) []Hazard {
	var hazards []Hazard
	for _, pool := range s.Pools {
		if !pool.losesAllNodes() || pool.After == nil || spec.Autopilot(s.Cluster) {
			continue
		}
		for _, agent := range s.nodeAgentsOn(pool) {
			if agent.Placement.Allows(foreseeNode(pool, pool.After, agent.node.Zone(), agent.node)) {
				continue
			}
			reason, fix := s.whyNotAllowed(agent, afterwards)
			hazards = append(hazards, agent.hazard(reason+"; this DaemonSet would be missing from the new nodes.", fix))
		}
	}
	return hazards
}

// whyNotAllowed explains what a pod's present node has that the next lacks.
func (s *scene) whyNotAllowed(pod leaver, at moment) (reason, fix string) {
	next := pod.nextNode(at)
	if next != nil && pod.Placement.Selects(next) {
		if taint, repelled := pod.Placement.Untolerated(next); repelled {
			return "it does not tolerate the taint " + taint.ToString(), "Give its pods a toleration for that taint first."
		}
	}

	var lost []string
	for _, key := range pod.Placement.LabelKeys() {
		value, has := pod.node.Labels[key]
		if has && (next == nil || next.Labels[key] != value) {
			lost = append(lost, key+"="+value)
		}
	}
	if len(lost) == 0 {
		return "no node is left that its selector, affinity and tolerations allow",
			"Keep a pool that it may run on, or give its pods the tolerations that another pool needs."
	}
	reason = fmt.Sprintf("it selects %s, which no node that it may use would have", text.List(lost))
	key, _, _ := strings.Cut(lost[0], "=")
	_, inPoolSettings := configOf(pod.pool.Live).Labels[key]
	switch {
	case key == kube.PoolLabel && at == onBridge:
		return fmt.Sprintf("it selects its pool by name (%s), and the temporary pool that holds the pods has another", lost[0]), selectOwnLabel
	case key == kube.PoolLabel:
		return reason, selectOwnLabel
	case !inPoolSettings && !isAutomaticLabel(key):
		return reason, "That label was put on the nodes by hand. Add it to the pool's node_config.labels, so that new nodes get it."
	}
	return reason, "Change its selector first, or keep a pool whose nodes have that label."
}

const selectOwnLabel = "Select a label from the pool's node_config.labels instead of the pool's name."

// nextNode returns what would stand in the place of the pod's node, or nil.
func (l leaver) nextNode(at moment) *workload.Node {
	switch {
	case at == onBridge && l.pool.Bridge != nil:
		return foreseeNode(l.pool, l.pool.Bridge, l.node.Zone(), l.node)
	case l.pool.leavesZone(l.node.Zone()):
		return nil
	case l.pool.losesAllNodes():
		return foreseeNode(l.pool, l.pool.After, l.node.Zone(), l.node)
	case l.pool.Departure == Resize && !l.pool.repelsPods():
		return nil
	}
	return relabel(l.node, l.pool)
}
