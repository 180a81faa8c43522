package workload

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube"
)

// Node is a Kubernetes node.
type Node struct {
	Name            string
	UID             string
	ResourceVersion string
	Labels          map[string]string
	Annotations     map[string]string
	Taints          []corev1.Taint
	// Cordoned is spec.unschedulable.
	Cordoned    bool
	Ready       bool
	Allocatable Resources
	// Kubelet is a version such as "v1.33.4-gke.100".
	Kubelet string
	// Runtime is a name and version such as "containerd://1.7.27".
	Runtime string
}

// Pool returns the name of the node's pool.
func (n *Node) Pool() string { return n.Labels[kube.PoolLabel] }

// Zone returns the node's zone.
func (n *Node) Zone() string { return n.Labels[corev1.LabelTopologyZone] }

// UnmarshalJSONFrom reads a node as the Kubernetes API sends it.
func (n *Node) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return decodeInto(decoder, n, (*nodeObject).node)
}

type nodeObject struct {
	Metadata struct {
		Name            string            `json:"name"`
		UID             string            `json:"uid"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
		Annotations     map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool           `json:"unschedulable"`
		Taints        []corev1.Taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Allocatable corev1.ResourceList `json:"allocatable"`
		Conditions  []condition         `json:"conditions"`
		NodeInfo    struct {
			Kubelet string `json:"kubeletVersion"`
			Runtime string `json:"containerRuntimeVersion"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

func (o *nodeObject) node() *Node {
	return &Node{
		Name:            o.Metadata.Name,
		UID:             o.Metadata.UID,
		ResourceVersion: o.Metadata.ResourceVersion,
		Labels:          withZoneLabels(o.Metadata.Labels),
		Annotations:     o.Metadata.Annotations,
		Taints:          o.Spec.Taints,
		Cordoned:        o.Spec.Unschedulable,
		Ready:           conditionOf(o.Status.Conditions, "Ready").isTrue(),
		Allocatable:     resourcesOf(o.Status.Allocatable),
		Kubelet:         o.Status.NodeInfo.Kubelet,
		Runtime:         o.Status.NodeInfo.Runtime,
	}
}

// DiskZoneLabel is the label by which the persistent disk CSI driver names a node's zone.
const DiskZoneLabel = "topology.gke.io/zone"

// ZoneLabels all give a node's zone. A volume's affinity may use any of them.
var ZoneLabels = []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, DiskZoneLabel}

// withZoneLabels adds those of ZoneLabels that a node lacks, as it does until the CSI driver has registered.
func withZoneLabels(labels map[string]string) map[string]string {
	zone := ""
	for _, key := range ZoneLabels {
		zone = cmp.Or(zone, labels[key])
	}
	if zone == "" {
		return labels
	}
	for _, key := range ZoneLabels {
		labels[key] = cmp.Or(labels[key], zone)
	}
	return labels
}
