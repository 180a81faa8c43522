package workload

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube"
)

// Pod is a Kubernetes pod.
type Pod struct {
	Namespace string
	Name      string
	UID       string
	Created   time.Time
	// Node is "" until the pod is scheduled.
	Node   string
	Labels map[string]string
	// Owner is the pod's controller. It is empty for a bare pod.
	Owner Owner
	Phase corev1.PodPhase
	Ready bool
	// ReadyChanged is when Ready last changed, if the pod says so.
	ReadyChanged time.Time
	// Terminating is true once the pod's deletion has begun.
	Terminating bool
	// Mirror is true for the API's copy of a static pod, which belongs to its node.
	Mirror bool
	// Unschedulable is the scheduler's message, while it finds no node.
	Unschedulable string
	// Waiting is why a container is not running, such as "CrashLoopBackOff".
	Waiting  string
	Requests Resources
	// Placement is shared by the pods of one Facts that have the same rules.
	Placement *Placement
	// Exclusions keep the pod apart from others.
	Exclusions []*Exclusion
	// Volumes leaves out those that the API fills, such as secrets.
	Volumes []Volume
	Images  []Image
	// Disposable is true if the pod tells the autoscaler that it is safe to evict.
	Disposable bool
}

// Owner is the controller of a pod.
type Owner struct {
	Kind, Name, UID string
}

// Image is the image of one container.
type Image struct {
	Name string
	// NeverPulled is true if the node must already have the image.
	NeverPulled bool
}

// Workload is what people call the thing that a pod is a replica of.
type Workload struct {
	// Kind is such as "Deployment" or "StatefulSet", and "Pod" for a bare pod.
	Kind      string
	Namespace string
	Name      string
}

// String returns NAMESPACE/NAME.
func (w Workload) String() string { return w.Namespace + "/" + w.Name }

// templateHashLabels gives, for each kind that manages ReplicaSets, the label
// whose value ends their names.
var templateHashLabels = []struct{ kind, label string }{
	{"Deployment", "pod-template-hash"},
	{"Rollout", "rollouts-pod-template-hash"},
}

// Workload returns the pod's controller, or the Deployment behind that.
func (p *Pod) Workload() Workload {
	if p.Owner.Kind == "" {
		return Workload{Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
	}
	if p.Owner.Kind == "ReplicaSet" {
		for _, manager := range templateHashLabels {
			if name, ok := strings.CutSuffix(p.Owner.Name, "-"+p.Labels[manager.label]); ok {
				return Workload{Kind: manager.kind, Namespace: p.Namespace, Name: name}
			}
		}
	}
	return Workload{Kind: p.Owner.Kind, Namespace: p.Namespace, Name: p.Owner.Name}
}

// Finished reports whether all the pod's containers have ended for good.
func (p *Pod) Finished() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }

// BelongsToNode reports whether the pod comes and goes with its node, as those
// of a DaemonSet and static pods do.
func (p *Pod) BelongsToNode() bool {
	return p.Mirror || p.Owner.Kind == "DaemonSet" || p.Owner.Kind == "Node"
}

// Moves reports whether a drain has to take the pod off its node.
func (p *Pod) Moves() bool { return !p.BelongsToNode() && !p.Finished() }

// Bare reports whether nothing will start the pod again once it has ended.
func (p *Pod) Bare() bool { return p.Owner.Kind == "" && !p.Mirror }

// Serving reports whether the pod is ready and not on its way out.
func (p *Pod) Serving() bool { return p.Ready && !p.Terminating && !p.Finished() }

// System reports whether the pod is one of GKE's own.
func (p *Pod) System() bool { return kube.IsSystemNamespace(p.Namespace) }

func (p *Pod) hasClaim() bool {
	return slices.ContainsFunc(p.Volumes, func(v Volume) bool { return v.Type == ClaimVolume })
}
