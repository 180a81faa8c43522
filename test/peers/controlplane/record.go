//go:build peers

package controlplane

import (
	"fmt"
	"maps"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// A workload is named NAMESPACE/APP, after the label "app" of its pods. A pod
// counts as ready until its deletion begins.

// Ready returns how many pods of a workload are ready.
func (p *Plane) Ready(workload string) int {
	p.kubelet.mu.Lock()
	defer p.kubelet.mu.Unlock()
	return p.kubelet.ready[workload]
}

// AwaitReady waits until a workload has this many ready pods.
func (p *Plane) AwaitReady(t testing.TB, workload string, pods int) {
	t.Helper()
	p.Await(t, fmt.Sprintf("%d ready pods of %s", pods, workload), func() bool { return p.Ready(workload) == pods })
}

// AwaitBudgets waits until the controller has counted all the pods of each budget in a namespace as healthy.
func (p *Plane) AwaitBudgets(t testing.TB, namespace string) {
	t.Helper()
	p.Await(t, "the budgets of "+namespace, func() bool {
		var budgets struct {
			Items []struct {
				Status struct{ ExpectedPods, CurrentHealthy int }
			}
		}
		must(t, p.Do(http.MethodGet, "/apis/policy/v1/namespaces/"+namespace+"/poddisruptionbudgets", nil, &budgets))
		for _, budget := range budgets.Items {
			if budget.Status.ExpectedPods == 0 || budget.Status.CurrentHealthy < budget.Status.ExpectedPods {
				return false
			}
		}
		return true
	})
}

// Pods returns the pods of a workload.
func (p *Plane) Pods(workload string) []*corev1.Pod {
	return p.kubelet.podsWhere(func(pod *corev1.Pod) bool { return workloadOf(pod) == workload })
}

// Record holds the fewest ready pods that each workload has had since it began.
// It sees every change that the API server does.
type Record struct {
	kubelet *kubelet
	fewest  map[string]int
}

// Record begins a record. Wait for the workloads to be ready first.
func (p *Plane) Record() *Record {
	k := p.kubelet
	k.mu.Lock()
	defer k.mu.Unlock()
	record := &Record{kubelet: k, fewest: maps.Clone(k.ready)}
	k.records = append(k.records, record)
	return record
}

// Fewest returns the fewest ready pods that a workload has had.
func (r *Record) Fewest(workload string) int {
	r.kubelet.mu.Lock()
	defer r.kubelet.mu.Unlock()
	return r.fewest[workload]
}

func (r *Record) note(workload string, ready int) {
	r.fewest[workload] = min(r.fewest[workload], ready)
}
