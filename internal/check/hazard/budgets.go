package hazard

import (
	"fmt"
	"slices"
	"sync"

	"slipway/internal/base/text"
	"slipway/internal/kube/workload"
)

// blockingBudgets finds the pods that the Eviction API would refuse to evict.
func blockingBudgets(s *scene) []Hazard {
	podsOf := sync.OnceValue(s.countPodsByBudget)
	isClosed := func(budget *workload.Budget) bool {
		return budget.NeverAllows() || (!budget.Observed && budget.KeepsAllOf(podsOf()[budget]))
	}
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
		case isClosed(budgets[0]):
			hazards = append(hazards, closedBudget(pod, budgets[0]))
		case budgets[0].Observed && budgets[0].Allowed == 0:
			hazards = append(hazards, spentBudget(pod, budgets[0]))
		}
	}
	return hazards
}

func (s *scene) countPodsByBudget() map[*workload.Budget]int {
	counts := map[*workload.Budget]int{}
	for _, pod := range s.facts.Pods {
		if pod.Finished() {
			continue
		}
		for _, budget := range s.budgets.Selecting(pod) {
			counts[budget]++
		}
	}
	return counts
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
