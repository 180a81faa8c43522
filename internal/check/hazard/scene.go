package hazard

import (
	"slices"
	"sync"

	"slipway/internal/kube/workload"
)

// A scene is a change laid over the facts, with the indexes that rules share.
type scene struct {
	Change
	facts *workload.Facts

	nodes   map[string]*workload.Node
	nodesOf map[string][]*workload.Node
	// podsOn holds the pods that take room on each node, by its name.
	podsOn  map[string][]*workload.Pod
	budgets *workload.BudgetIndex
	// selecting gives the exclusions that select a pod.
	selecting map[*workload.Pod][]*workload.Exclusion
	// leaving lists the user's pods that have to leave their nodes, or may have to.
	leaving []leaver
	// outlook is where those pods would end up. It is worked out on first use.
	outlook func() []setback
}

// A leaver is a pod on a node that goes.
type leaver struct {
	*workload.Pod
	node *workload.Node
	pool *PoolChange
	// perhaps is true if GKE picks at random which nodes of the zone go.
	perhaps bool
	// nodesAtOnce is how many nodes of the zone go at the same time.
	nodesAtOnce int
}

func newScene(change Change, facts *workload.Facts) *scene {
	s := &scene{
		Change:  change,
		facts:   facts,
		nodes:   map[string]*workload.Node{},
		nodesOf: map[string][]*workload.Node{},
		podsOn:  map[string][]*workload.Pod{},
		budgets: workload.IndexBudgets(facts.Budgets),

		selecting: workload.ExclusionsSelecting(facts.Pods),
	}
	s.outlook = sync.OnceValue(s.findSetbacks)
	for _, node := range facts.Nodes {
		s.nodes[node.Name] = node
		s.nodesOf[node.Pool()] = append(s.nodesOf[node.Pool()], node)
	}
	for _, pod := range facts.Pods {
		if pod.Node != "" && !pod.Finished() && !pod.Terminating {
			s.podsOn[pod.Node] = append(s.podsOn[pod.Node], pod)
		}
	}
	for _, pool := range change.Pools {
		if pool.Departure != Stay {
			s.addLeavers(pool)
		}
	}
	return s
}

func (s *scene) addLeavers(pool *PoolChange) {
	for _, zone := range s.zonesOf(pool.Live.Name) {
		going := pool.nodesGoing(zone)
		if going == 0 {
			continue
		}
		atOnce := going
		if pool.Departure == Upgrade {
			atOnce = int(pool.AtOnce)
		}
		for _, node := range zone.nodes {
			for _, pod := range s.podsOn[node.Name] {
				if pod.Moves() && !pod.System() {
					s.leaving = append(s.leaving, leaver{Pod: pod, node: node, pool: pool, perhaps: going < len(zone.nodes), nodesAtOnce: atOnce})
				}
			}
		}
	}
}

// zoneNodes is the nodes that one pool has in one zone.
type zoneNodes struct {
	name  string
	nodes []*workload.Node
}

// zonesOf returns the nodes of a pool by zone.
func (s *scene) zonesOf(pool string) []zoneNodes {
	var zones []zoneNodes
	for _, node := range s.nodesOf[pool] {
		i := slices.IndexFunc(zones, func(zone zoneNodes) bool { return zone.name == node.Zone() })
		if i < 0 {
			i = len(zones)
			zones = append(zones, zoneNodes{name: node.Zone()})
		}
		zones[i].nodes = append(zones[i].nodes, node)
	}
	return zones
}

// nodesGoing returns how many of a zone's present nodes go.
func (p *PoolChange) nodesGoing(zone zoneNodes) int {
	switch {
	case p.Departure == Stay:
		return 0
	case p.losesAllNodes(), p.leavesZone(zone.name):
		return len(zone.nodes)
	case p.NodesPerZone == nil:
		return 0
	}
	return max(0, len(zone.nodes)-int(*p.NodesPerZone))
}

// leavesZone reports whether the pool has a zone now and will not have it afterwards.
func (p *PoolChange) leavesZone(zone string) bool {
	if p.After == nil {
		return true
	}
	had := p.Live != nil && slices.Contains(p.Live.Locations, zone)
	return had && len(p.After.Locations) > 0 && !slices.Contains(p.After.Locations, zone)
}

// userPodsOn returns the user's pods on a pool, with those of DaemonSets.
func (s *scene) userPodsOn(pool string) []*workload.Pod {
	var pods []*workload.Pod
	for _, node := range s.nodesOf[pool] {
		for _, pod := range s.podsOn[node.Name] {
			if !pod.System() {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// disksOf returns the persistent volumes that a pod has claimed.
func (s *scene) disksOf(pod *workload.Pod) []*workload.Disk {
	var disks []*workload.Disk
	for _, volume := range pod.Volumes {
		if volume.Type != workload.ClaimVolume {
			continue
		}
		if disk := s.facts.Disks[workload.Name{Namespace: pod.Namespace, Name: volume.Claim}]; disk != nil {
			disks = append(disks, disk)
		}
	}
	return disks
}

// hazard returns a hazard to the pod's workload.
func (l leaver) hazard(message, fix string) Hazard {
	return Hazard{Pool: l.pool.Live.Name, Subject: l.Workload().String(), Message: message, Fix: fix}
}

// obstacle is hazard for what would also stop slipway's own drain.
func (l leaver) obstacle(message, fix string) Hazard {
	hazard := l.hazard(message, fix)
	hazard.StopsDrain = l.pool.Departure == Drain
	return hazard
}

// nodeGoes returns a clause that says how sure it is that the pod's node goes.
func (l leaver) nodeGoes() string {
	if l.perhaps {
		return "if GKE picks its node for removal"
	}
	return "when its node goes"
}
