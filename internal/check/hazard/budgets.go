package hazard

import (
	"fmt"
	"slices"
	"strconv"

	"slipway/internal/base/text"
	"slipway/internal/kube/workload"
)

// blockingBudgets finds the pods that the Eviction API would refuse to evict.
func blockingBudgets(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.leaving {
		if !pod.HeldByBudgets() {
			continue
		}
		budgets := s.budgets.Selecting(pod.Pod)
		switch {
		case len(budgets) > 1:
			hazards = append(hazards, severalBudgets(pod, budgets))
		case len(budgets) == 0 || !budgets[0].Guards(pod.Pod):
			// The pod may go at any time.
		case budgets[0].NeverAllows():
			hazards = append(hazards, closedBudget(pod, budgets[0]))
		case budgets[0].Observed && budgets[0].Allowed == 0:
			hazards = append(hazards, spentBudget(pod, budgets[0]))
		}
	}
	return hazards
}

func severalBudgets(pod leaver, budgets []*workload.Budget) Hazard {
	var names []string
	for _, budget := range budgets {
		names = append(names, budget.String())
	}
	slices.Sort(names)
	return pod.obstacle(
		fmt.Sprintf("%d disruption budgets select its pods (%s), and Kubernetes evicts no pod that has more than one; %s.",
			len(names), text.List(names), whenBlocked(pod.pool.Departure)),
		"Delete all but one of them, or narrow their selectors:"+kubectl("get", "pdb", "-n", pod.Namespace, "-o", "wide"))
}

func closedBudget(pod leaver, budget *workload.Budget) Hazard {
	fix := "Add a replica, or let the budget give up one pod at a time:" +
		kubectl("patch", "pdb", budget.Name, "-n", budget.Namespace, "--type=merge", "-p", `{"spec":{"minAvailable":null,"maxUnavailable":1}}`)
	if budget.Failure != "" {
		fix = fmt.Sprintf("Kubernetes cannot count the budget's pods (%.200s). Correct the budget:", text.Line(budget.Failure)) +
			kubectl("edit", "pdb", budget.Name, "-n", budget.Namespace)
	}
	return pod.obstacle(
		fmt.Sprintf("its disruption budget %sallows no eviction; %s.", budgetName(pod, budget), whenBlocked(pod.pool.Departure)), fix)
}

// spentBudget is for a budget that would have room if its pods were ready. It
// does not count as stopping a drain: in the middle of one, every budget is spent.
func spentBudget(pod leaver, budget *workload.Budget) Hazard {
	return pod.hazard(
		fmt.Sprintf("its disruption budget %sallows no eviction now, with %d of %d pods ready; if that lasts, %s.",
			budgetName(pod, budget), budget.Healthy, budget.Expected, whenBlocked(pod.pool.Departure)),
		"Find out why the other pods are not ready:"+kubectl("get", "pods", "-n", pod.Namespace, "-l", budget.Selector.String()))
}

// budgetName returns the budget's name and a space, unless the workload's name says it all.
func budgetName(pod leaver, budget *workload.Budget) string {
	if budget.Name == pod.Workload().Name {
		return ""
	}
	return budget.String() + " "
}

// whenBlocked says what becomes of a pod that cannot be evicted.
func whenBlocked(departure Departure) string {
	switch departure {
	case Drain:
		return "the drain cannot finish"
	case Deletion:
		return "GKE ignores budgets when it deletes a pool, and kills it at once"
	}
	return "GKE waits an hour, then kills it"
}

// replicasGoingTogether finds the workloads that would have no replica left for a while.
func replicasGoingTogether(s *scene) []Hazard {
	serving := map[workload.Workload]int{}
	for _, pod := range s.facts.Pods {
		if pod.Serving() {
			serving[pod.Workload()]++
		}
	}
	leaving := map[workload.Workload][]leaver{}
	for _, pod := range s.leaving {
		if pod.Serving() && pod.Owner.Kind != "Job" {
			leaving[pod.Workload()] = append(leaving[pod.Workload()], pod)
		}
	}

	var hazards []Hazard
	for owner, pods := range leaving {
		if len(pods) < 2 || len(pods) < serving[owner] || !s.stopTogether(pods) {
			continue
		}
		hazards = append(hazards, allReplicasHazard(pods))
	}
	return hazards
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
	replicas := "all " + strconv.Itoa(len(pods)) + " replicas"
	if first.pool.Departure == Deletion {
		return first.hazard(
			replicas+" stop at once, because GKE ignores disruption budgets when it deletes a pool.",
			"Move the pods before the pool is deleted. `slipway apply` and `slipway terraform --roll apply` do that, and so does `slipway drain`.")
	}
	where := "are on nodes that GKE may drain at the same time"
	if !slices.ContainsFunc(pods, func(pod leaver) bool { return pod.node != first.node }) {
		where = "are on node " + first.node.Name
	}
	return first.hazard(
		fmt.Sprintf("%s %s, and no disruption budget keeps one running.", replicas, where),
		"Give it a PodDisruptionBudget with maxUnavailable: 1, and spread its replicas with topologySpreadConstraints.")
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
