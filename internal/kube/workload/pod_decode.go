package workload

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"slipway/internal/kube"
)

// UnmarshalJSONFrom reads a pod as the Kubernetes API sends it.
func (p *Pod) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return decodeInto(decoder, p, (*podObject).pod)
}

func listPods(ctx context.Context, client *kube.Client) ([]*Pod, error) {
	var pods []*Pod
	shared, exclusions, replicas := placements{}, sharedExclusions{}, firstReplicas{}
	err := kube.Each(ctx, client, kube.Query{Resource: kube.Pods}, func(pod *Pod) {
		pod.Placement = shared.get(pod.Placement)
		exclusions.share(pod)
		replicas.share(pod)
		pods = append(pods, pod)
	})
	if err != nil {
		return nil, err
	}
	return pods, nil
}

// firstReplicas holds the first pod that was read of each controller.
type firstReplicas map[Owner]*Pod

// share makes a pod use its first replica's copy of all that is the same in both,
// which is most of the memory that a pod takes.
func (f firstReplicas) share(pod *Pod) {
	first, found := f[pod.Owner]
	if !found {
		f[pod.Owner] = pod
		return
	}
	pod.Owner = first.Owner
	if maps.Equal(pod.Labels, first.Labels) {
		pod.Labels = first.Labels
	}
	if slices.Equal(pod.Images, first.Images) {
		pod.Images = first.Images
	}
	if reflect.DeepEqual(pod.Volumes, first.Volumes) {
		pod.Volumes = first.Volumes
	}
}

// podObject holds the fields of a pod's JSON that are read. The rest, which
// is most of it, is skipped without being stored.
type podObject struct {
	Metadata struct {
		Namespace   string                  `json:"namespace"`
		Name        string                  `json:"name"`
		UID         string                  `json:"uid"`
		Created     time.Time               `json:"creationTimestamp"`
		Labels      map[string]string       `json:"labels"`
		Owners      []metav1.OwnerReference `json:"ownerReferences"`
		Deleted     string                  `json:"deletionTimestamp"`
		Annotations struct {
			Mirror          *string `json:"kubernetes.io/config.mirror"`
			SafeToEvict     string  `json:"cluster-autoscaler.kubernetes.io/safe-to-evict"`
			SafeToEvictData string  `json:"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		NodeName       string                       `json:"nodeName"`
		NodeSelector   map[string]string            `json:"nodeSelector"`
		Affinity       affinityObject               `json:"affinity"`
		Tolerations    []corev1.Toleration          `json:"tolerations"`
		InitContainers []containerObject            `json:"initContainers"`
		Containers     []containerObject            `json:"containers"`
		Overhead       corev1.ResourceList          `json:"overhead"`
		Resources      *corev1.ResourceRequirements `json:"resources"`
		Volumes        []volumeObject               `json:"volumes"`
	} `json:"spec"`
	Status struct {
		Phase          corev1.PodPhase   `json:"phase"`
		Conditions     []condition       `json:"conditions"`
		InitContainers []containerStatus `json:"initContainerStatuses"`
		Containers     []containerStatus `json:"containerStatuses"`
	} `json:"status"`
}

type affinityObject struct {
	Node struct {
		Required *corev1.NodeSelector `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	} `json:"nodeAffinity"`
	AwayFromPods struct {
		Required []corev1.PodAffinityTerm `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	} `json:"podAntiAffinity"`
}

type containerObject struct {
	Image         string                         `json:"image"`
	PullPolicy    corev1.PullPolicy              `json:"imagePullPolicy"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
	Ports         []corev1.ContainerPort         `json:"ports"`
	Resources     struct {
		Requests corev1.ResourceList `json:"requests"`
	} `json:"resources"`
	Mounts []struct {
		Name     string `json:"name"`
		Path     string `json:"mountPath"`
		ReadOnly bool   `json:"readOnly"`
	} `json:"volumeMounts"`
}

type containerStatus struct {
	State struct {
		Waiting struct {
			Reason string `json:"reason"`
		} `json:"waiting"`
	} `json:"state"`
}

func (o *podObject) pod() *Pod {
	ready := conditionOf(o.Status.Conditions, "Ready")
	pod := &Pod{
		Namespace:    o.Metadata.Namespace,
		Name:         o.Metadata.Name,
		UID:          o.Metadata.UID,
		Created:      o.Metadata.Created,
		Waiting:      o.waitingReason(),
		Node:         o.Spec.NodeName,
		Labels:       o.Metadata.Labels,
		Owner:        o.controller(),
		Phase:        o.Status.Phase,
		Ready:        ready.isTrue(),
		ReadyChanged: ready.Since,
		Terminating:  o.Metadata.Deleted != "",
		Mirror:       o.Metadata.Annotations.Mirror != nil,
		Requests:     o.requests(),
		Exclusions:   o.exclusions(),
		Volumes:      o.volumes(),
		Images:       o.images(),
		Disposable:   o.Metadata.Annotations.SafeToEvict == "true",
	}
	if scheduled := conditionOf(o.Status.Conditions, "PodScheduled"); scheduled.Reason == corev1.PodReasonUnschedulable {
		pod.Unschedulable = scheduled.Message
	}
	affinity := o.Spec.Affinity.Node.Required
	if pod.BelongsToNode() {
		// The DaemonSet controller replaces the affinity with the name of one node.
		affinity = nil
	}
	pod.Placement = NewPlacement(o.Spec.NodeSelector, affinity, o.Spec.Tolerations)
	return pod
}

func (o *podObject) controller() Owner {
	for _, owner := range o.Metadata.Owners {
		if owner.Controller != nil && *owner.Controller {
			return Owner{Kind: owner.Kind, Name: owner.Name, UID: string(owner.UID)}
		}
	}
	return Owner{}
}

func (o *podObject) waitingReason() string {
	for _, status := range slices.Concat(o.Status.InitContainers, o.Status.Containers) {
		if reason := status.State.Waiting.Reason; reason != "" {
			return reason
		}
	}
	return ""
}

// requests returns what the scheduler reserves for the pod, which takes init
// containers, sidecars and overhead into account.
func (o *podObject) requests() Resources {
	typed := func(containers []containerObject) []corev1.Container {
		list := make([]corev1.Container, len(containers))
		for i, c := range containers {
			list[i].RestartPolicy = c.RestartPolicy
			list[i].Resources.Requests = c.Resources.Requests
		}
		return list
	}
	pod := corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: typed(o.Spec.InitContainers),
		Containers:     typed(o.Spec.Containers),
		Overhead:       o.Spec.Overhead,
		Resources:      o.Spec.Resources,
	}}
	requests := resourcesOf(resourcehelper.PodRequests(&pod, resourcehelper.PodResourcesOptions{}))
	requests.Pods = 1
	return requests
}

func (o *podObject) images() []Image {
	var images []Image
	for _, c := range slices.Concat(o.Spec.InitContainers, o.Spec.Containers) {
		images = append(images, Image{Name: c.Image, NeverPulled: c.PullPolicy == corev1.PullNever})
	}
	return images
}

func (o *podObject) volumes() []Volume {
	var volumes []Volume
	for _, source := range o.Spec.Volumes {
		volume, kept := source.volume()
		if !kept {
			continue
		}
		volume.WrittenAt = o.writablePaths(volume.Name)
		volume.Disposable = slices.Contains(strings.Split(o.Metadata.Annotations.SafeToEvictData, ","), volume.Name)
		volumes = append(volumes, volume)
	}
	return volumes
}

// writablePaths returns where the pod's long-running containers can write to a volume.
func (o *podObject) writablePaths(volume string) []string {
	var paths []string
	for _, c := range o.Spec.Containers {
		for _, mount := range c.Mounts {
			if mount.Name == volume && !mount.ReadOnly {
				paths = append(paths, mount.Path)
			}
		}
	}
	return paths
}
