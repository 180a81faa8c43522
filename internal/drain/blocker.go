package drain

import (
	"fmt"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/kube/workload"
)

// BlockerKind is why a workload holds a drain up.
type BlockerKind string

// These last until someone changes the workload or the cluster.
const (
	BudgetAllowsNothing BlockerKind = "budget-allows-nothing"
	SeveralBudgets      BlockerKind = "several-budgets"
	BarePod             BlockerKind = "bare-pod"
	NoNode              BlockerKind = "no-node"
	NoRoom              BlockerKind = "no-room"
	IgnoresCordon       BlockerKind = "ignores-cordon"
	EvictionRefused     BlockerKind = "eviction-refused"
)

// These are part of any drain, and are a problem only if they last.
const (
	NotReady     BlockerKind = "not-ready"
	BudgetSpent  BlockerKind = "budget-spent"
	LastReplicas BlockerKind = "last-replicas"
	Stopping     BlockerKind = "stopping"
)

// mayPass reports whether waiting is likely to end a blocker of this kind.
func (k BlockerKind) mayPass() bool {
	_, passes := stallLimits[k]
	return passes
}

// Blocker is one workload that holds a drain up.
type Blocker struct {
	Kind     BlockerKind
	Workload workload.Workload
	// Pod names the pod that shows the problem, if one does.
	Pod string
	// Budgets names the disruption budgets involved, in the workload's namespace.
	Budgets []string
	// Detail is what Kubernetes says about it, uncleaned, or "".
	Detail string
}

// Message says what is wrong, as a clean clause that starts with NAMESPACE/NAME.
func (b Blocker) Message() string {
	return text.Line(text.Join(": ", b.Workload.String(), b.problem(), b.Detail))
}

func (b Blocker) problem() string {
	var budgets []string
	for _, name := range b.Budgets {
		budgets = append(budgets, b.Workload.Namespace+"/"+name)
	}
	budget := strings.Join(budgets, " and ")
	switch b.Kind {
	case BudgetAllowsNothing:
		return fmt.Sprintf("its disruption budget %s allows no eviction", budget)
	case SeveralBudgets:
		return fmt.Sprintf("its pods have more than one disruption budget (%s), so Kubernetes evicts none of them", budget)
	case BarePod:
		return "this pod has no controller, so nothing would start it again"
	case NoNode:
		return "no ready node outside the pool suits its selector, tolerations and disks"
	case NoRoom:
		return "the nodes outside the pool have no room for its pods"
	case IgnoresCordon:
		return "its pods tolerate the cordon, and come back to the pool"
	case EvictionRefused:
		return "the eviction of pod " + b.Pod + " was refused"
	case BudgetSpent:
		return text.Join(" ", "its disruption budget", budget, "has no room until more of its pods are ready")
	case LastReplicas:
		return "it has no disruption budget, and too few of its other pods are ready"
	case Stopping:
		return "pod " + b.Pod + " is still stopping"
	}
	if b.Pod == "" {
		return "its controller has not replaced the pods that were evicted"
	}
	return "pod " + b.Pod + " is not ready"
}

// Fix says what to do about it, in clean prose. A command follows on an indented line of its own.
func (b Blocker) Fix() string {
	kubectl := func(words ...string) string {
		return "\n  " + text.Line(text.Command(append([]string{"kubectl", "--namespace", b.Workload.Namespace}, words...)...))
	}
	controller := strings.ToLower(b.Workload.Kind) + "/" + b.Workload.Name
	switch b.Kind {
	case BudgetAllowsNothing:
		return "Add a replica, or let the budget spare one pod:" + kubectl(append([]string{"edit", "pdb"}, b.Budgets...)...)
	case SeveralBudgets:
		return "Delete or narrow all but one of them:" + kubectl(append([]string{"edit", "pdb"}, b.Budgets...)...)
	case BarePod:
		return "Wait for it to finish, or end it yourself:" + kubectl("delete", "pod", b.Pod)
	case NoNode:
		return "Add a node that it can run on, in the zone of its disk if it has one, or change its selector."
	case NoRoom:
		return "Add nodes to another pool, or turn on that pool's autoscaler."
	case IgnoresCordon:
		return "Narrow its tolerations so that they leave out node.kubernetes.io/unschedulable:" + kubectl("edit", controller)
	case EvictionRefused:
		return "Have the webhook or role that refuses it allow evictions."
	case BudgetSpent, LastReplicas:
		return "Repair its pods that are not ready, or add a replica. To see them:" + kubectl("get", "pods")
	}
	if b.Pod == "" {
		return "See why:" + kubectl("get", "events")
	}
	return "See why:" + kubectl("describe", "pod", b.Pod)
}
