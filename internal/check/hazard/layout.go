package hazard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube/workload"
)

// A layout is the nodes that a cluster has at one moment of a change.
type layout struct {
	*scene
	groups []*group
	// byLikeness finds the group for a present node.
	byLikeness map[string]*group
	// labelKeys are the node labels that some pod's rules read.
	labelKeys []string
	// agents has one pod of each DaemonSet.
	agents []*workload.Pod

	// declared holds the domains with a pod that declares an exclusion, and selected those with a pod that it selects.
	declared, selected domains

	// replacements gives, for a present node that goes, the new node that takes its place.
	replacements map[*workload.Node]*host
	// gone lists the present nodes that the layout lacks.
	gone []*workload.Node
	// relabelled lists the present nodes that stay, but may repel their pods.
	relabelled []*workload.Node
}

// A group is nodes that no pod's rules can tell apart.
type group struct {
	node *workload.Node
	// labelsGuessed is true if no present node shows which labels GKE gives these.
	labelsGuessed bool
	hosts         []*host
	// spare counts the nodes that can still be added, each with emptyRoom. The
	// zones of a pool that has a total limit share the counter.
	spare     *int64
	emptyRoom workload.Resources
}

// A host is one node, with the room that is left on it.
type host struct {
	group *group
	free  workload.Resources
}

// newLayout returns the cluster's nodes once changes are made to some of its
// pools, and without the nodes in away.
func (s *scene) newLayout(changes []*PoolChange, away []*workload.Node) *layout {
	l := &layout{scene: s, byLikeness: map[string]*group{}, replacements: map[*workload.Node]*host{}, gone: slices.Clone(away)}
	l.declared, l.selected = domains{}, domains{}
	l.surveyPods()

	handled := map[string]bool{}
	for _, change := range changes {
		if change.Live != nil {
			handled[change.Live.Name] = true
		}
		l.addPool(change, away)
	}
	for _, pool := range s.Cluster.NodePools {
		if pool != nil && !handled[pool.Name] {
			handled[pool.Name] = true
			l.addPool(&PoolChange{Live: pool, After: pool}, away)
		}
	}
	for _, node := range s.facts.Nodes {
		if !handled[node.Pool()] {
			l.keepNode(node, &PoolChange{})
		}
	}
	return l
}

// surveyPods fills in labelKeys and agents.
func (l *layout) surveyPods() {
	keys := map[string]bool{}
	agents := map[workload.Owner]bool{}
	read := func(placement *workload.Placement) {
		for _, key := range placement.LabelKeys() {
			keys[key] = true
		}
	}
	for _, pod := range l.facts.Pods {
		read(pod.Placement)
		read(l.diskPlacement(pod))
		for _, exclusion := range pod.Exclusions {
			// Every host is a domain of its own for the hostname, also within a group.
			if exclusion.TopologyKey != corev1.LabelHostname {
				keys[exclusion.TopologyKey] = true
			}
		}
		if pod.Owner.Kind == "DaemonSet" && !agents[pod.Owner] {
			agents[pod.Owner] = true
			l.agents = append(l.agents, pod)
		}
	}
	l.labelKeys = slices.Sorted(maps.Keys(keys))
}

// diskPlacement returns the rule of a pod's first disk that only some zones can attach.
func (s *scene) diskPlacement(pod *workload.Pod) *workload.Placement {
	for _, disk := range s.disksOf(pod) {
		if disk.Placement != nil && !disk.OnNode() {
			return disk.Placement
		}
	}
	return nil
}

func (l *layout) addPool(change *PoolChange, away []*workload.Node) {
	var zones []zoneNodes
	var sample *workload.Node
	if change.Live != nil {
		zones = l.zonesOf(change.Live.Name)
	}
	if len(zones) > 0 {
		sample = zones[0].nodes[0]
	}
	if change.After != nil {
		zones = withZones(zones, l.locationsOf(change.After))
	}

	var added []*group
	var size int64
	for _, zone := range zones {
		if change.leavesZone(zone.name) {
			l.gone = append(l.gone, zone.nodes...)
			continue
		}
		fresh := l.newGroup(change, zone.name, sample)
		zoneSize := l.fillZone(change, zone, fresh, away)
		fresh.spare = new(l.spareInZone(change, zoneSize, sample != nil))
		added = append(added, fresh)
		size += zoneSize
	}
	if limits := autoscalingOf(change.After); limits.TotalMaxNodeCount > 0 {
		shared := max(0, limits.TotalMaxNodeCount-size)
		for _, fresh := range added {
			fresh.spare = &shared
		}
	}
}

// locationsOf returns a pool's zones, which by default are its cluster's.
func (s *scene) locationsOf(pool *container.NodePool) []string {
	if len(pool.Locations) > 0 {
		return pool.Locations
	}
	return s.Cluster.Locations
}

// withZones adds the zones that have no node yet.
func withZones(zones []zoneNodes, names []string) []zoneNodes {
	for _, name := range names {
		if !slices.ContainsFunc(zones, func(zone zoneNodes) bool { return zone.name == name }) {
			zones = append(zones, zoneNodes{name: name})
		}
	}
	return zones
}

// newGroup adds a group, still empty, for the new nodes of a pool in a zone.
func (l *layout) newGroup(change *PoolChange, zone string, sample *workload.Node) *group {
	node := foreseeNode(change, change.After, zone, sample)
	fresh := &group{node: node, labelsGuessed: sample == nil, emptyRoom: l.foreseeAllocatable(change.After)}
	for _, agent := range l.agents {
		if agent.Placement.Allows(node) && l.agentRunsOn(agent, sample) {
			fresh.emptyRoom = fresh.emptyRoom.Minus(agent.Requests)
		}
	}
	l.groups = append(l.groups, fresh)
	return fresh
}

// agentRunsOn reports whether a node has a pod of the agent's DaemonSet. The pod
// does not show its DaemonSet's affinity, so only that is sure to follow a new node.
func (s *scene) agentRunsOn(agent *workload.Pod, node *workload.Node) bool {
	return node != nil && slices.ContainsFunc(s.podsOn[node.Name], func(pod *workload.Pod) bool { return pod.Owner == agent.Owner })
}

// fillZone gives a pool's zone its nodes, and returns how many it is meant to have.
func (l *layout) fillZone(change *PoolChange, zone zoneNodes, fresh *group, away []*workload.Node) (size int64) {
	size = int64(len(zone.nodes))
	if change.NodesPerZone != nil {
		size = *change.NodesPerZone
	} else if len(zone.nodes) == 0 && l.joinsZone(change, zone.name) {
		size = l.nodesPerZone(change.Live)
	}
	for i, node := range l.busiestLast(zone.nodes) {
		switch {
		case slices.Contains(away, node):
		case int64(i) >= size:
			l.gone = append(l.gone, node)
		case change.losesAllNodes():
			l.gone = append(l.gone, node)
			l.replacements[node] = fresh.addHost(fresh.emptyRoom)
		default:
			l.keepNode(node, change)
		}
	}
	// No more new nodes can be of use than there are pods.
	for range min(size-int64(len(zone.nodes)), int64(len(l.facts.Pods))) {
		fresh.addHost(fresh.emptyRoom)
	}
	return size
}

// joinsZone reports whether a live pool gets a zone that it does not have now.
func (s *scene) joinsZone(change *PoolChange, zone string) bool {
	return change.Live != nil && !slices.Contains(s.locationsOf(change.Live), zone)
}

// nodesPerZone returns the size of a live pool's largest zone.
func (s *scene) nodesPerZone(pool *container.NodePool) (size int64) {
	for _, zone := range s.zonesOf(pool.Name) {
		size = max(size, int64(len(zone.nodes)))
	}
	return size
}

// spareInZone returns how many nodes a pool's zone could gain.
func (l *layout) spareInZone(change *PoolChange, size int64, hasNodes bool) int64 {
	sizeUnknown := change.Live == nil && change.NodesPerZone == nil
	comingUp := change.Live != nil && !hasNodes && (change.Live.Status == "PROVISIONING" || change.Live.Status == "RECONCILING")
	if sizeUnknown || comingUp {
		return plenty
	}
	return max(0, autoscalingOf(change.After).MaxNodeCount-size)
}

// autoscalingOf returns a pool's limits, which are zero without an autoscaler.
func autoscalingOf(pool *container.NodePool) container.NodePoolAutoscaling {
	if pool == nil || pool.Autoscaling == nil || !pool.Autoscaling.Enabled {
		return container.NodePoolAutoscaling{}
	}
	return *pool.Autoscaling
}

// busiestLast orders nodes by the CPU that their pods request.
func (s *scene) busiestLast(nodes []*workload.Node) []*workload.Node {
	load := map[*workload.Node]int64{}
	for _, node := range nodes {
		for _, pod := range s.podsOn[node.Name] {
			load[node] += pod.Requests.MilliCPU
		}
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *workload.Node) int { return cmp.Compare(load[a], load[b]) })
}

// keepNode adds a present node that stays, with its pods. A cordoned one takes no more.
func (l *layout) keepNode(present *workload.Node, change *PoolChange) {
	if change.repelsPods() {
		l.relabelled = append(l.relabelled, present)
	}
	if present.Cordoned && !slices.Contains(l.Uncordoned, present.Pool()) {
		return
	}
	node := relabel(present, change)
	likeness := l.likeness(node)
	if l.byLikeness[likeness] == nil {
		l.byLikeness[likeness] = &group{node: node, spare: new(int64(0))}
		l.groups = append(l.groups, l.byLikeness[likeness])
	}
	host := l.byLikeness[likeness].addHost(allocatableOf(present))
	for _, pod := range l.podsOn[present.Name] {
		l.take(pod, host)
	}
}

// likeness returns the same text for nodes that the same pods may run on.
func (l *layout) likeness(node *workload.Node) string {
	var likeness strings.Builder
	for _, key := range l.labelKeys {
		value, has := node.Labels[key]
		fmt.Fprintf(&likeness, "%q %t,", value, has)
	}
	for _, taint := range node.Taints {
		likeness.WriteString(taint.ToString() + ",")
	}
	return likeness.String()
}

func (g *group) addHost(free workload.Resources) *host {
	g.hosts = append(g.hosts, &host{group: g, free: free})
	return g.hosts[len(g.hosts)-1]
}
