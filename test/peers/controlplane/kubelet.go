//go:build peers

package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Annotations on a pod that tell the stand-in kubelet how it behaves. Each is a
// duration such as "2s". A pod that starts after "never" stays unready.
const (
	StartsAfter = "stand-in/starts-after"
	StopsAfter  = "stand-in/stops-after"
)

// usualDelay is how long a pod without those annotations takes to start and to stop.
const usualDelay = 200 * time.Millisecond

// kubelet stands in for the kubelets of all nodes. It watches every pod, makes
// those that are scheduled ready, and removes those that are terminating.
type kubelet struct {
	plane *Plane

	mu   sync.Mutex
	pods map[types.UID]*corev1.Pod
	// ready counts the serving pods of each workload.
	ready   map[string]int
	records []*Record
	// failing holds the workloads whose new pods never become ready.
	failing map[string]bool
}

func startKubelet(p *Plane) *kubelet {
	k := &kubelet{plane: p, pods: map[types.UID]*corev1.Pod{}, ready: map[string]int{}, failing: map[string]bool{}}
	done := make(chan struct{})
	p.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		k.run(p.t.Context())
	}()
	return k
}

// run watches until ctx ends. The API server drops a watcher that falls behind,
// so each watch goes on from the last change that was seen, and none is missed.
func (k *kubelet) run(ctx context.Context) {
	version := "0"
	for ctx.Err() == nil {
		var err error
		version, err = k.watch(ctx, version)
		if err != nil && ctx.Err() == nil {
			k.plane.t.Errorf("the stand-in kubelet lost its watch: %v", err)
			return
		}
	}
}

// watch takes in the changes after a resource version, and returns that of the last.
func (k *kubelet) watch(ctx context.Context, version string) (string, error) {
	stream, err := k.plane.send(ctx, http.MethodGet, "/api/v1/pods?watch=true&resourceVersion="+version, nil)
	if err != nil {
		return version, err
	}
	defer stream.Close()
	events := json.NewDecoder(stream)
	for {
		var event struct {
			Type   string
			Object *corev1.Pod
		}
		err := events.Decode(&event)
		if errors.Is(err, io.EOF) {
			return version, nil
		}
		if err != nil {
			return version, err
		}
		k.see(event.Object, event.Type == "DELETED")
		version = event.Object.ResourceVersion
	}
}

// see takes in a pod's new state, and starts or stops the pod if that is now due.
func (k *kubelet) see(pod *corev1.Pod, deleted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	before := k.pods[pod.UID]
	if isServing(before) {
		k.ready[workloadOf(before)]--
	}
	if isServing(pod) && !deleted {
		k.ready[workloadOf(pod)]++
	}
	for _, record := range k.records {
		record.note(workloadOf(pod), k.ready[workloadOf(pod)])
	}
	if deleted {
		delete(k.pods, pod.UID)
		return
	}
	k.pods[pod.UID] = pod

	wasScheduled := before != nil && before.Spec.NodeName != ""
	wasTerminating := before != nil && before.DeletionTimestamp != nil
	switch {
	case pod.DeletionTimestamp != nil && !wasTerminating:
		time.AfterFunc(delayOf(pod, StopsAfter), func() { k.kill(pod) })
	case pod.Spec.NodeName != "" && !wasScheduled:
		becomesReady := !k.failing[workloadOf(pod)] && pod.Annotations[StartsAfter] != "never"
		time.AfterFunc(delayOf(pod, StartsAfter), func() { k.start(pod, becomesReady) })
	}
}

// FailNewPods keeps the pods of a workload that start from now on from becoming ready.
func (p *Plane) FailNewPods(workload string) {
	p.kubelet.mu.Lock()
	defer p.kubelet.mu.Unlock()
	p.kubelet.failing[workload] = true
}

// start, kill and the other writes ignore errors, since the pod may be gone by then.
func (k *kubelet) start(pod *corev1.Pod, becomesReady bool) {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !becomesReady {
		ready.Status = corev1.ConditionFalse
	}
	status := corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{ready}}
	// Endpoints need an address, and refuse loopback. This one is reserved for documentation.
	status.PodIP = "192.0.2.1"
	patch := map[string]any{"metadata": map[string]any{"uid": pod.UID}, "status": status}
	_ = k.plane.Do(http.MethodPatch, pathOf(pod)+"/status", patch, nil)
}

// kill removes a pod at once.
func (k *kubelet) kill(pod *corev1.Pod) {
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	_ = k.plane.Do(http.MethodDelete, pathOf(pod), options, nil)
}

// evict asks the Eviction API to let a pod go.
func (k *kubelet) evict(pod *corev1.Pod) {
	eviction := map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": map[string]any{"name": pod.Name}}
	_ = k.plane.Do(http.MethodPost, pathOf(pod)+"/eviction", eviction, nil)
}

// podsWhere returns the pods that meet a condition.
func (k *kubelet) podsWhere(meets func(*corev1.Pod) bool) (found []*corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, pod := range k.pods {
		if meets(pod) {
			found = append(found, pod)
		}
	}
	return found
}

func pathOf(pod *corev1.Pod) string {
	return fmt.Sprintf("/api/v1/namespaces/%s/pods/%s", pod.Namespace, pod.Name)
}

func delayOf(pod *corev1.Pod, annotation string) time.Duration {
	if delay, err := time.ParseDuration(pod.Annotations[annotation]); err == nil {
		return delay
	}
	return usualDelay
}

// workloadOf names a pod's workload as NAMESPACE/APP, by its label "app".
func workloadOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Labels["app"] }

func isServing(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil {
		return false
	}
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
