package drain

import (
	"maps"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

// holds keeps a drain from asking again for what has just been refused.
type holds struct {
	// pause is how long a hold lasts.
	pause time.Duration
	// inUse holds the budgets under which an eviction awaits its reply, by NAMESPACE/NAME.
	inUse map[string]bool
	// stale holds copies of budgets that promise more than the server now
	// grants. The watch replaces a copy when its budget changes, which ends the hold.
	stale map[*workload.Budget]time.Time
	// refused holds the pods whose last eviction was refused, by UID.
	refused map[string]refusal
}

type refusal struct {
	Blocker
	until time.Time
}

func newHolds(pause time.Duration) *holds {
	return &holds{pause: pause, inUse: map[string]bool{}, stale: map[*workload.Budget]time.Time{}, refused: map[string]refusal{}}
}

// budgetRests reports whether no eviction should be sent under a budget, which may be nil.
func (h *holds) budgetRests(budget *workload.Budget) bool {
	return budget != nil && (h.inUse[budget.String()] || time.Now().Before(h.stale[budget]))
}

// podRests reports whether a pod's eviction was refused a moment ago.
func (h *holds) podRests(pod *workload.Pod) bool { return time.Now().Before(h.refused[pod.UID].until) }

// isInDoubt reports whether a pod may be on its way out although its eviction
// gave an error, as when the reply was lost. The watch will soon tell.
func (h *holds) isInDoubt(pod *workload.Pod) bool {
	return h.podRests(pod) && h.refused[pod.UID].Kind == EvictionRefused
}

// sent notes that an eviction awaits its reply.
func (h *holds) sent(e eviction) {
	if e.budget != nil {
		h.inUse[e.budget.String()] = true
	}
}

// answered notes the reply to an eviction, and reports whether the pod may be on its way out.
func (h *holds) answered(e eviction, err error) (goes bool) {
	now := time.Now()
	maps.DeleteFunc(h.stale, func(_ *workload.Budget, until time.Time) bool { return now.After(until) })
	until := now.Add(h.pause)
	if e.budget != nil {
		delete(h.inUse, e.budget.String())
	}
	delete(h.refused, e.pod.UID)
	byBudget := apierrors.HasStatusCause(err, "DisruptionBudget")
	switch code := kube.StatusCode(err); {
	case err == nil:
		if e.budget != nil && e.budget.Allowed == 1 {
			h.stale[e.budget] = until
		}
		return true
	case code == http.StatusNotFound, apierrors.HasStatusCause(err, "NamespaceTerminating"):
		return true
	case byBudget && e.budget != nil:
		h.stale[e.budget] = until
	case byBudget:
		h.refused[e.pod.UID] = refusal{Blocker{Kind: BudgetSpent}, until}
	default:
		h.refused[e.pod.UID] = refusal{Blocker{Kind: EvictionRefused, Detail: kube.Reason(err)}, until}
	}
	return false
}
