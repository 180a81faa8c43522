package drain

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube/workload"
)

// maxReturns is how many of a workload's pods may come back to the cordoned
// nodes before we stop evicting them.
const maxReturns = 3

// survey sorts a snapshot into what concerns the drain of one pool.
type survey struct {
	snapshot
	// poolNodes holds the pool's nodes by name.
	poolNodes map[string]*workload.Node
	// groups holds each workload that has pods to move, or had them, in a fixed order.
	groups []*group
}

// group is the pods of one workload.
type group struct {
	workload.Workload
	// staying are the pods on the pool that have not been asked to go.
	staying []*workload.Pod
	// leaving are the pods on the pool that are being evicted, or are stopping.
	leaving []*workload.Pod
	// starting are the pods elsewhere that are not ready.
	starting []*workload.Pod
	// serving counts the ready pods, wherever they are, that have not been asked to go.
	serving int
	// goal is how many ready pods the workload must have before the drain is done.
	goal int
	// replicas is how many pods it is meant to have.
	replicas int
}

// memory is what a drain has learnt that a snapshot does not show.
type memory struct {
	// readyBefore holds the ready pods of each workload when the drain first met it.
	readyBefore readyCounts
	ledger      *Ledger
	// hasEvicted is true once this drain has sent an eviction.
	hasEvicted bool
	// autoscaling is the mark that holds the pool's autoscaling settings, or "".
	autoscaling string
	// seen holds the UIDs of all the pods that have been on the pool.
	seen map[string]bool
	// returns counts the pods of each workload that came to the pool after it was cordoned.
	returns map[workload.Workload]int
}

func newMemory(ledger *Ledger) *memory {
	return &memory{readyBefore: readyCounts{}, ledger: ledger, seen: map[string]bool{}, returns: map[workload.Workload]int{}}
}

// survey sorts a snapshot, and remembers the workloads and pods that are new
// in it. The caller holds the ledger's lock.
func (m *memory) survey(pool string, now snapshot) *survey {
	s := &survey{snapshot: now, poolNodes: map[string]*workload.Node{}}
	for _, node := range now.nodes {
		if node.Pool() == pool {
			s.poolNodes[node.Name] = node
		}
	}
	groups := map[workload.Workload]*group{}
	for w := range m.readyBefore {
		groups[w] = &group{Workload: w}
	}
	for _, pod := range now.pods {
		if s.poolNodes[pod.Node] != nil && pod.Moves() {
			groups[pod.Workload()] = &group{Workload: pod.Workload()}
			m.meet(pod)
		}
	}
	for _, pod := range now.pods {
		if g := groups[pod.Workload()]; g != nil && pod.Moves() {
			m.file(g, pod, s.poolNodes[pod.Node])
		}
	}
	for _, g := range groups {
		m.size(g, now.replicas)
	}
	s.groups = slices.SortedFunc(maps.Values(groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return s
}

// recall takes in what an earlier run wrote on the pool's nodes.
func (m *memory) recall(pool string, nodes []*workload.Node) {
	for _, node := range nodes {
		if node.Pool() != pool {
			continue
		}
		m.autoscaling = cmp.Or(m.autoscaling, node.Annotations[autoscalingMark])
		for w, ready := range savedReadyCounts(node) {
			m.readyBefore[w] = max(m.readyBefore[w], ready)
		}
	}
}

// meet notes a pod that is on the pool.
func (m *memory) meet(pod *workload.Pod) {
	_, knownWorkload := m.readyBefore[pod.Workload()]
	if !m.seen[pod.UID] && knownWorkload && m.hasEvicted && toleratesCordon(pod) {
		m.returns[pod.Workload()]++
	}
	m.seen[pod.UID] = true
}

func toleratesCordon(pod *workload.Pod) bool {
	return pod.Placement.Tolerates(corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// keepsReturning reports whether evicting more of a workload's pods would only restart them.
func (m *memory) keepsReturning(w workload.Workload) bool { return m.returns[w] >= maxReturns }

// file puts a pod in its place in a group. poolNode is nil for a pod that is not on the pool.
func (m *memory) file(g *group, pod *workload.Pod, poolNode *workload.Node) {
	goes := pod.Terminating || m.ledger.has(pod.UID)
	if pod.Serving() && !goes {
		g.serving++
	}
	switch {
	case poolNode == nil:
		if !goes && !pod.Ready {
			g.starting = append(g.starting, pod)
		}
	case pod.Terminating && !poolNode.Ready:
		// No kubelet is there to confirm that it has stopped.
	case goes:
		g.leaving = append(g.leaving, pod)
	case pod.System() && m.keepsReturning(g.Workload):
		// GKE's own pods cannot be changed, so they end with their node as a DaemonSet's do.
	default:
		g.staying = append(g.staying, pod)
	}
}

// size works out how many pods a workload should have, and how many must be ready.
func (m *memory) size(g *group, asksFor map[workload.Workload]int) {
	slices.SortFunc(g.staying, func(a, b *workload.Pod) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(g.starting, func(a, b *workload.Pod) int { return cmp.Compare(a.Name, b.Name) })
	if _, known := m.readyBefore[g.Workload]; !known {
		m.readyBefore[g.Workload] = g.serving
	}
	before := m.readyBefore[g.Workload]
	replicas, sized := asksFor[g.Workload]
	switch {
	case g.Kind == "Job" || g.Kind == "Pod":
		// These run to an end and serve nobody, so no replacement is waited for.
	case sized:
		g.goal, g.replicas = min(before, replicas), replicas
	default:
		g.goal, g.replicas = before, max(before, g.serving+len(g.starting))
	}
}

// expectFewer lowers the goal of each workload of unknown size that is short of
// pods and is starting none. It is called after a long wait, when the likely
// reason is that the controller no longer wants them.
func (m *memory) expectFewer(s *survey) {
	for _, g := range s.groups {
		_, sized := s.replicas[g.Workload]
		if sized || len(g.starting)+len(g.leaving) > 0 {
			continue
		}
		goal := g.serving
		if len(g.staying) > 0 {
			// Its new pods may instead be refused, so its last ready one still has to stay.
			goal = max(goal, 2)
		}
		m.readyBefore[g.Workload] = min(m.readyBefore[g.Workload], goal)
	}
}

// left counts the pods that are still on the pool.
func (s *survey) left() (pods int) {
	for _, g := range s.groups {
		pods += len(g.staying) + len(g.leaving)
	}
	return pods
}

// missing counts the ready pods that the workloads lack.
func (s *survey) missing() (pods int) {
	for _, g := range s.groups {
		pods += max(g.goal-g.serving, 0)
	}
	return pods
}

// stepsLeft counts what has yet to happen: each pod is evicted, stops, and has its replacement become ready.
func (s *survey) stepsLeft() int {
	const stepsPerPod = 3
	steps := s.missing()
	for _, g := range s.groups {
		steps += stepsPerPod*len(g.staying) + len(g.leaving)
	}
	return steps
}

// isPrepared reports whether every node of the pool is cordoned and marked.
func (s *survey) isPrepared() bool {
	for _, node := range s.poolNodes {
		if !isPrepared(node) {
			return false
		}
	}
	return true
}

// isDone reports whether the pool is empty, and every workload is as ready as it was.
func (s *survey) isDone() bool { return s.isPrepared() && s.left() == 0 && s.missing() == 0 }

// countsByNode returns what to write on each of the pool's nodes.
func (m *memory) countsByNode(s *survey) map[string]readyCounts {
	byNode := map[string]readyCounts{}
	for _, g := range s.groups {
		for _, pod := range slices.Concat(g.staying, g.leaving) {
			if byNode[pod.Node] == nil {
				byNode[pod.Node] = readyCounts{}
			}
			byNode[pod.Node][g.Workload] = m.readyBefore[g.Workload]
		}
	}
	return byNode
}
