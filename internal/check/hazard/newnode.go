package hazard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/machine"
)

// This file foresees the node that GKE would make from a pool's settings.

// The labels that GKE derives from a pool's settings.
const (
	machineFamilyLabel = "cloud.google.com/machine-family"
	spotLabel          = "cloud.google.com/gke-spot"
	preemptibleLabel   = "cloud.google.com/gke-preemptible"
	provisioningLabel  = "cloud.google.com/gke-provisioning"
	distributionLabel  = "cloud.google.com/gke-os-distribution"
	acceleratorLabel   = "cloud.google.com/gke-accelerator"
)

// unnamed stands for a name that is not known yet. No selector can ask for it.
const unnamed = "(new)"

// derivedLabels returns the labels that follow from a pool's settings. The
// value is "" for one that its nodes do not have.
func derivedLabels(pool *container.NodePool, zone string) map[string]string {
	config := configOf(pool)
	hardware := machine.NodeOf(config)
	labels := map[string]string{
		kube.PoolLabel:                    cmp.Or(pool.Name, unnamed),
		corev1.LabelHostname:              unnamed,
		corev1.LabelTopologyZone:          zone,
		corev1.LabelFailureDomainBetaZone: zone,
		workload.DiskZoneLabel:            zone,
		corev1.LabelInstanceTypeStable:    string(hardware.Type),
		corev1.LabelInstanceType:          string(hardware.Type),
		machineFamilyLabel:                string(hardware.Type.Family()),
		corev1.LabelArchStable:            "amd64",
		corev1.LabelOSStable:              "linux",
		distributionLabel:                 "cos",
		provisioningLabel:                 "standard",
		spotLabel:                         "",
		preemptibleLabel:                  "",
		acceleratorLabel:                  "",
	}
	if hardware.Type.Family().IsArm() {
		labels[corev1.LabelArchStable] = "arm64"
	}
	switch {
	case config.Spot:
		labels[spotLabel], labels[provisioningLabel] = "true", "spot"
	case config.Preemptible:
		labels[preemptibleLabel], labels[provisioningLabel] = "true", "preemptible"
	}
	switch image := strings.ToUpper(config.ImageType); {
	case strings.HasPrefix(image, "WINDOWS"):
		labels[corev1.LabelOSStable], labels[distributionLabel] = "windows", "windows_ltsc"
	case strings.HasPrefix(image, "UBUNTU"):
		labels[distributionLabel] = "ubuntu"
	}
	for _, gpu := range hardware.AllGPUs() {
		labels[acceleratorLabel] = gpu.Type
	}
	return labels
}

// automaticDomains are those whose labels GKE, the kubelet or a node agent puts
// on every new node by itself.
var automaticDomains = []string{"kubernetes.io", "k8s.io", "google.com", "gke.io", "nvidia.com", "cilium.io", "projectcalico.org"}

// isAutomaticLabel reports whether a new node gets a label without anyone's help.
func isAutomaticLabel(key string) bool {
	domain, _, hasDomain := strings.Cut(key, "/")
	// The kubelet may not set these two, so only people do.
	if !hasDomain || domain == "node-role.kubernetes.io" || strings.HasSuffix(domain, "node-restriction.kubernetes.io") {
		return false
	}
	if strings.HasPrefix(domain, "topology.") {
		// CSI drivers label nodes with their own topology.
		return true
	}
	return slices.ContainsFunc(automaticDomains, func(automatic string) bool {
		return domain == automatic || strings.HasSuffix(domain, "."+automatic)
	})
}

// foreseeNode returns the labels and taints of the node that a pool would get in
// a zone. sample is a present node of the pool that it comes from, or nil.
func foreseeNode(change *PoolChange, pool *container.NodePool, zone string, sample *workload.Node) *workload.Node {
	node := &workload.Node{Name: unnamed, Labels: map[string]string{}, Taints: taintsOf(configOf(pool))}
	derived := derivedLabels(pool, zone)
	if sample != nil {
		node.Labels = inheritedLabels(sample, change.Live)
		// Where the settings stay, the present node knows better.
		before := derivedLabels(change.Live, sample.Zone())
		maps.DeleteFunc(derived, func(key, value string) bool { return before[key] == value })
	}
	for key, value := range derived {
		node.Labels[key] = value
		if value == "" {
			delete(node.Labels, key)
		}
	}
	node.Labels[corev1.LabelHostname] = unnamed
	maps.Copy(node.Labels, configOf(pool).Labels)
	if getsArmTaint(pool, change.Live, sample) {
		node.Taints = append(node.Taints, armTaint)
	}
	return node
}

// armTaint is what GKE puts on Arm nodes, to keep images for x86 off them.
var armTaint = corev1.Taint{Key: corev1.LabelArchStable, Value: "arm64", Effect: corev1.TaintEffectNoSchedule}

// getsArmTaint reports whether GKE would taint a pool's new nodes for their architecture.
// If the pool was on Arm before, its present node shows whether GKE does.
func getsArmTaint(pool, live *container.NodePool, sample *workload.Node) bool {
	isArm := func(pool *container.NodePool) bool { return machine.NodeOf(configOf(pool)).Type.Family().IsArm() }
	setting := configOf(pool).TaintConfig
	switch {
	case !isArm(pool), setting != nil && setting.ArchitectureTaintBehavior == "NONE":
		return false
	case sample != nil && isArm(live):
		return slices.ContainsFunc(sample.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&armTaint) })
	}
	return true
}

// inheritedLabels returns the labels of a pool's node that come neither from
// the pool's own list nor from someone's hand.
func inheritedLabels(node *workload.Node, pool *container.NodePool) map[string]string {
	inherited := map[string]string{}
	for key, value := range node.Labels {
		if _, listed := configOf(pool).Labels[key]; !listed && isAutomaticLabel(key) {
			inherited[key] = value
		}
	}
	return inherited
}

// relabel returns a present node with the labels and taints that its pool is changed to.
func relabel(node *workload.Node, change *PoolChange) *workload.Node {
	before, after := configOf(change.Live), configOf(change.After)
	changed := *node
	changed.Labels = map[string]string{}
	maps.Copy(changed.Labels, node.Labels)
	for key := range before.Labels {
		delete(changed.Labels, key)
	}
	maps.Copy(changed.Labels, after.Labels)

	old := taintsOf(before)
	changed.Taints = taintsOf(after)
	for _, taint := range node.Taints {
		fromPool := slices.ContainsFunc(old, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
		if !fromPool && !isPassing(taint) {
			changed.Taints = append(changed.Taints, taint)
		}
	}
	return &changed
}

// isPassing reports whether a taint tells of a state that a node comes out of,
// such as not being ready yet.
func isPassing(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/") ||
		strings.HasSuffix(taint.Key, "agent-not-ready")
}

var taintEffects = map[string]corev1.TaintEffect{
	"NO_SCHEDULE":        corev1.TaintEffectNoSchedule,
	"PREFER_NO_SCHEDULE": corev1.TaintEffectPreferNoSchedule,
	"NO_EXECUTE":         corev1.TaintEffectNoExecute,
}

// taintsOf returns the taints in a pool's settings, in Kubernetes' spelling.
func taintsOf(config *container.NodeConfig) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range config.Taints {
		if taint != nil && taintEffects[taint.Effect] != "" {
			taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taintEffects[taint.Effect]})
		}
	}
	return taints
}

// isDerivedLabel reports whether derivedLabels decides a label.
func isDerivedLabel(key string) bool {
	_, derived := derivedLabels(&container.NodePool{}, "")[key]
	return derived
}
