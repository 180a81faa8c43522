package track

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/track/event"
)

// While GKE recreates nodes, it waits up to an hour on each for a disruption
// budget, and does not say for which. This file finds that budget.

// upgradeNodes is the type of the operations that recreate nodes.
const upgradeNodes = "UPGRADE_NODES"

const (
	// stallPoll is the pause between looks, in modelled time.
	stallPoll = 20 * time.Second
	// leastStallPoll is the same in real time, for a fast clock.
	leastStallPoll = 200 * time.Millisecond
	// stallLooks is how many looks in a row must find a pod held before its
	// budget is called a problem. Any drain spends budgets for a moment.
	stallLooks = 6
)

// heldPod is a pod on a cordoned node that its budget does not let go.
type heldPod struct {
	pod    *workload.Pod
	budget *workload.Budget
}

// watchBudgets shows which budgets hold GKE up, until ctx ends. A Kubernetes
// API that cannot be read leaves nothing to show.
func (m *monitor) watchBudgets(ctx context.Context) {
	cluster, err := m.Client.Cluster(ctx, m.id)
	if err != nil || cluster == nil {
		return
	}
	api, err := kube.Connect(ctx, cluster, m.Client)
	if err != nil {
		return
	}
	defer api.Close()

	clock := m.Client.Clock
	looksByPod := map[string]int{}
	for {
		held, err := heldPods(ctx, api, m.id.Pool)
		if kube.IsDeniedOrAbsent(err) {
			return
		}
		if err == nil {
			looksByPod = m.showHeld(held, looksByPod)
		}
		if clock.Sleep(ctx, max(stallPoll, clock.Modelled(leastStallPoll))) != nil {
			return
		}
	}
}

// showHeld reports the budgets that hold pods. It takes and returns how many
// looks in a row have found each pod held, by UID.
func (m *monitor) showHeld(held []heldPod, looksBefore map[string]int) map[string]int {
	looks, budgets := map[string]int{}, map[string]bool{}
	for _, h := range held {
		looks[h.pod.UID] = looksBefore[h.pod.UID] + 1
		budgets[h.budget.String()] = true
		if h.budget.NeverAllows() || looks[h.pod.UID] >= stallLooks {
			m.Emit(event.Event{Kind: event.Evidence, Subject: m.id, Message: h.problem()})
		}
	}
	message := ""
	if len(budgets) > 0 {
		message = "waiting for the disruption budget " + text.List(slices.Sorted(maps.Keys(budgets)))
	}
	if len(looks)+len(looksBefore) > 0 {
		m.update(func(e *event.Event) { e.Message = message })
	}
	return looks
}

func (h heldPod) problem() string {
	return fmt.Sprintf("%s: its disruption budget %s allows no eviction now. GKE waits up to an hour on each node, then kills the pod.\n"+
		"Add a replica, repair the pods that are not ready, or let the budget spare one pod: `%s`.",
		h.pod.Workload(), h.budget, text.Command("kubectl", "--namespace", h.budget.Namespace, "edit", "pdb", h.budget.Name))
}

// heldPods returns the pods that budgets keep on the cordoned nodes of a pool,
// or with "" of any pool. It reads only the pods in the namespaces of spent budgets.
func heldPods(ctx context.Context, api *kube.Client, pool string) (held []heldPod, err error) {
	spent, err := spentBudgets(ctx, api)
	if err != nil || len(spent) == 0 {
		return nil, err
	}
	cordoned, err := cordonedNodes(ctx, api, pool)
	if err != nil || len(cordoned) == 0 {
		return nil, err
	}
	for _, namespace := range slices.Sorted(maps.Keys(spent)) {
		index := workload.IndexBudgets(spent[namespace])
		err := kube.Each(ctx, api, kube.Query{Resource: kube.Pods, Namespace: namespace}, func(pod *workload.Pod) {
			for _, budget := range index.Selecting(pod) {
				if cordoned[pod.Node] && pod.Moves() && budget.Guards(pod) {
					held = append(held, heldPod{pod, budget})
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// spentBudgets returns the budgets that allow no eviction now, by namespace.
func spentBudgets(ctx context.Context, api *kube.Client) (map[string][]*workload.Budget, error) {
	spent := map[string][]*workload.Budget{}
	err := kube.Each(ctx, api, kube.Query{Resource: kube.Budgets}, func(budget *workload.Budget) {
		if budget.Allowed == 0 {
			spent[budget.Namespace] = append(spent[budget.Namespace], budget)
		}
	})
	return spent, err
}

func cordonedNodes(ctx context.Context, api *kube.Client, pool string) (map[string]bool, error) {
	query := kube.Query{Resource: kube.Nodes}
	if pool != "" {
		query.Labels = kube.PoolLabel + "=" + pool
	}
	cordoned := map[string]bool{}
	err := kube.Each(ctx, api, query, func(node *workload.Node) {
		if node.Cordoned {
			cordoned[node.Name] = true
		}
	})
	return cordoned, err
}
