package hazard

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/base/text"
	"slipway/internal/kube/workload"
)

// replicasGoingTogether finds the workloads that would have no replica left for a while.
func replicasGoingTogether(s *scene) []Hazard {
	var hazards []Hazard
	for _, replicas := range s.wholeWorkloadsAmong(s.leaving) {
		if s.stopTogether(replicas) {
			hazards = append(hazards, allReplicasHazard(replicas))
		}
	}
	return hazards
}

// wholeWorkloadsAmong groups pods by workload, and keeps the workloads whose ready
// replicas are all among them. One with a single replica is left out, since any drain stops it.
func (s *scene) wholeWorkloadsAmong(pods []leaver) map[workload.Workload][]leaver {
	serving := map[workload.Workload]int{}
	for _, pod := range s.facts.Pods {
		if pod.Serving() {
			serving[pod.Workload()]++
		}
	}
	whole := map[workload.Workload][]leaver{}
	for _, pod := range pods {
		if pod.Serving() && pod.Owner.Kind != "Job" {
			whole[pod.Workload()] = append(whole[pod.Workload()], pod)
		}
	}
	maps.DeleteFunc(whole, func(owner workload.Workload, replicas []leaver) bool {
		return len(replicas) < 2 || len(replicas) < serving[owner]
	})
	return whole
}

// stopTogether reports whether some pods could all be stopped at the same moment.
func (s *scene) stopTogether(pods []leaver) bool {
	for _, pod := range pods {
		// slipway's own drain keeps a replica ready even without a budget.
		if pod.pool.Departure == Drain {
			return false
		}
		if pod.pool.Departure != Deletion && s.keepsAReplica(pod.Pod) {
			return false
		}
	}
	return nodesGoTogether(pods)
}

// keepsAReplica reports whether a budget keeps at least one of the pod's kind ready.
func (s *scene) keepsAReplica(pod *workload.Pod) bool {
	return slices.ContainsFunc(s.budgets.Selecting(pod), func(budget *workload.Budget) bool {
		allowsAll := budget.Observed && budget.Expected > 0 && budget.Allowed >= budget.Expected
		return !allowsAll
	})
}

// nodesGoTogether reports whether GKE could drain all the pods' nodes in one round.
func nodesGoTogether(pods []leaver) bool {
	type poolZone struct {
		pool *PoolChange
		zone string
	}
	counted := map[*workload.Node]bool{}
	nodesIn := map[poolZone]int{}
	for _, pod := range pods {
		if !counted[pod.node] {
			counted[pod.node] = true
			nodesIn[poolZone{pod.pool, pod.node.Zone()}]++
		}
	}
	for _, pod := range pods {
		// An upgrade takes one zone of one pool at a time.
		if pod.pool.Departure == Upgrade && len(nodesIn) > 1 {
			return false
		}
		if nodesIn[poolZone{pod.pool, pod.node.Zone()}] > pod.nodesAtOnce {
			return false
		}
	}
	return true
}

func allReplicasHazard(pods []leaver) Hazard {
	first := pods[0]
	replicas := fmt.Sprintf("all %d replicas", len(pods))
	if first.pool.Departure == Deletion {
		h := first.hazard(
			replicas+" stop at once, because GKE ignores disruption budgets when it deletes a pool.",
			"Move the pods before the pool is deleted.")
		h.DrainHelps = true
		return h
	}
	where := "are on nodes that GKE may drain at the same time"
	if !slices.ContainsFunc(pods, func(pod leaver) bool { return pod.node != first.node }) {
		where = "are on node " + first.node.Name
	}
	return first.hazard(
		fmt.Sprintf("%s %s, and no disruption budget keeps one running.", replicas, where),
		"Give it a PodDisruptionBudget with maxUnavailable: 1, and spread its replicas with topologySpreadConstraints.")
}

// evictingTaints returns the NoExecute taints that a pool's running nodes gain.
func (p *PoolChange) evictingTaints() []corev1.Taint {
	if p.Live == nil || p.losesAllNodes() {
		return nil
	}
	return slices.DeleteFunc(p.addedTaints(), func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectNoExecute })
}

func (c Change) addsEvictingTaint() bool {
	return c.anyPool(func(p *PoolChange) bool { return len(p.evictingTaints()) > 0 })
}

// replicasEvictedByTaint finds the workloads that a new NoExecute taint stops
// altogether. Kubernetes deletes such pods without asking their budgets.
func replicasEvictedByTaint(s *scene) []Hazard {
	var evicted []leaver
	for _, pool := range s.Pools {
		taints := pool.evictingTaints()
		if len(taints) == 0 {
			continue
		}
		for _, pod := range s.userPodsOn(pool.Live.Name) {
			if pod.Moves() && !pod.Placement.ToleratesAll(taints) {
				evicted = append(evicted, leaver{Pod: pod, pool: pool})
			}
		}
	}
	var hazards []Hazard
	for _, replicas := range s.wholeWorkloadsAmong(evicted) {
		h := replicas[0].hazard(
			fmt.Sprintf("the new NO_EXECUTE taint may evict all %d replicas at once, whatever their disruption budget.", len(replicas)),
			"Use NO_SCHEDULE, give the pods a toleration, or move them first.")
		h.DrainHelps = true
		hazards = append(hazards, h)
	}
	return hazards
}

// workloadsGoingWithCluster names, in one hazard, all that runs on a cluster that is deleted.
func workloadsGoingWithCluster(s *scene) []Hazard {
	var names []string
	for _, pod := range s.facts.Pods {
		if pod.Moves() && !pod.System() {
			names = append(names, pod.Workload().String())
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) == 0 {
		return nil
	}
	return []Hazard{{
		Subject: s.Cluster.Name,
		Message: fmt.Sprintf("every workload goes with the cluster, and nothing brings it back: %s.", text.List(names)),
		Fix:     "Deploy them to another cluster first, and back up what is in their volumes.",
	}}
}
