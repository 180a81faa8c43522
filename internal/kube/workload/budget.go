package workload

import (
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is a PodDisruptionBudget.
type Budget struct {
	Namespace string
	Name      string
	Selector  labels.Selector
	// At most one of these is set.
	MinAvailable, MaxUnavailable *intstr.IntOrString
	// EvictsUnready is true if pods that are not ready may always be evicted.
	EvictsUnready bool

	// Observed is false while the counts below describe an older spec, or none.
	Observed bool
	// Allowed is how many evictions the budget grants now.
	Allowed int
	// Expected is how many pods there should be, Healthy how many are ready, and
	// Desired how many must stay ready.
	Expected, Healthy, Desired int
	// Failure is the controller's message if it cannot count the budget's pods.
	// Such a budget allows no eviction.
	Failure string
}

// String returns NAMESPACE/NAME.
func (b *Budget) String() string { return b.Namespace + "/" + b.Name }

// NeverAllows reports whether the budget grants no eviction even when all its
// pods are ready, so that waiting will not help.
func (b *Budget) NeverAllows() bool {
	if b.Failure != "" {
		return true
	}
	if !b.Observed {
		return b.forbidsAtAnySize()
	}
	// Healthy is no guide: an eviction lowers Allowed at once, and Healthy only later.
	return b.Allowed == 0 && b.Desired >= b.Expected
}

func (b *Budget) forbidsAtAnySize() bool {
	if b.MaxUnavailable != nil {
		return b.MaxUnavailable.String() == "0" || b.MaxUnavailable.String() == "0%"
	}
	return b.MinAvailable != nil && b.MinAvailable.String() == "100%"
}

// KeepsAllOf reports whether the budget's spec wants every one of so many pods to stay.
// It tells what NeverAllows cannot while the budget is not Observed.
func (b *Budget) KeepsAllOf(pods int) bool {
	if b.MinAvailable == nil {
		return false
	}
	const roundUp = true
	kept, err := intstr.GetScaledValueFromIntOrPercent(b.MinAvailable, pods, roundUp)
	return err == nil && kept >= pods
}

// Guards reports whether the Eviction API would spend this budget on a pod that
// it selects. It lets the others go freely.
func (b *Budget) Guards(pod *Pod) bool {
	if !pod.HeldByBudgets() {
		return false
	}
	if pod.Ready {
		return true
	}
	enoughAreHealthy := b.Healthy >= b.Desired && b.Desired > 0
	return !b.EvictsUnready && !enoughAreHealthy
}

// HeldByBudgets reports whether the Eviction API looks at budgets at all before
// it lets the pod go.
func (p *Pod) HeldByBudgets() bool {
	return p.Phase != corev1.PodPending && !p.Finished() && !p.Terminating
}

// UnmarshalJSONFrom reads a budget as the Kubernetes API sends it.
func (b *Budget) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return decodeInto(decoder, b, (*budgetObject).budget)
}

type budgetObject struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Selector       *metav1.LabelSelector `json:"selector"`
		MinAvailable   *intstr.IntOrString   `json:"minAvailable"`
		MaxUnavailable *intstr.IntOrString   `json:"maxUnavailable"`
		UnreadyPolicy  string                `json:"unhealthyPodEvictionPolicy"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64       `json:"observedGeneration"`
		Allowed            *int        `json:"disruptionsAllowed"`
		Expected           int         `json:"expectedPods"`
		Healthy            int         `json:"currentHealthy"`
		Desired            int         `json:"desiredHealthy"`
		Conditions         []condition `json:"conditions"`
	} `json:"status"`
}

func (o *budgetObject) budget() *Budget {
	budget := &Budget{
		Namespace:      o.Metadata.Namespace,
		Name:           o.Metadata.Name,
		Selector:       selectorOf(o.Spec.Selector),
		MinAvailable:   o.Spec.MinAvailable,
		MaxUnavailable: o.Spec.MaxUnavailable,
		EvictsUnready:  o.Spec.UnreadyPolicy == "AlwaysAllow",
		Observed:       o.isObserved(),
		Expected:       o.Status.Expected,
		Healthy:        o.Status.Healthy,
		Desired:        o.Status.Desired,
	}
	if o.Status.Allowed != nil {
		budget.Allowed = *o.Status.Allowed
	}
	if allowed := conditionOf(o.Status.Conditions, "DisruptionAllowed"); allowed.Reason == "SyncFailed" {
		budget.Failure = allowed.Message
	}
	return budget
}

// isObserved reports whether the status has counts, and they are for the present spec.
func (o *budgetObject) isObserved() bool {
	if o.Status.ObservedGeneration == 0 && o.Status.Expected > 0 {
		return true // The reply has the counts, and leaves out which spec they are for.
	}
	hasCounts := o.Status.Allowed != nil || o.Status.Expected > 0
	return hasCounts && o.Status.ObservedGeneration >= o.Metadata.Generation
}

// selectorOf reads a selector as Kubernetes does: an empty one selects every
// pod, and one that is absent or invalid selects none.
func selectorOf(written *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// BudgetIndex finds the budgets that select a pod without trying each of them.
type BudgetIndex struct{ index selectorIndex[*Budget] }

// IndexBudgets returns the index of some budgets.
func IndexBudgets(budgets []*Budget) *BudgetIndex {
	index := selectorIndex[*Budget]{}
	for _, budget := range budgets {
		index.add(budget.Namespace, budget.Selector, budget)
	}
	return &BudgetIndex{index}
}

// Selecting returns the budgets that select a pod, in no particular order.
// The Eviction API refuses a pod that has more than one.
func (x *BudgetIndex) Selecting(pod *Pod) []*Budget {
	return x.index.matching(pod.Namespace, pod.Labels)
}
