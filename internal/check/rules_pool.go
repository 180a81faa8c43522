package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/lazy"
	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/spec"
)

// This file holds the rules about a pool's own settings, which need no read.

const (
	metadataArg = "node_config.metadata"
	// The API's definition gives 10 GB as the least for an update, and 12 for a new pool.
	leastDiskGB, leastNewDiskGB = 10, 12
	largestDiskGB               = 65536
	leastPods, mostPods         = 8, 512
	// mostMetadataValueBytes is GKE's limit on one value.
	mostMetadataValueBytes = 32 << 10
)

// reservedMetadata are the keys that the API's definition sets aside.
var reservedMetadata = []string{
	"cluster-location", "cluster-name", "cluster-uid", "configure-sh", "containerd-configure-sh", "enable-os-login",
	"gci-ensure-gke-docker", "gci-metrics-enabled", "gci-update-strategy", "instance-template", "kube-env", "startup-script", "user-data",
	"disable-address-manager", "windows-startup-script-ps1", "common-psm1", "k8s-node-setup-psm1", "install-ssh-psm1", "user-profile-psm1",
}

var metadataKey = lazy.Regexp(`^[a-zA-Z0-9_-]{1,127}$`)

func checkMetadata(p *pool) {
	if !p.creating {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(p.config.Metadata)) {
		switch {
		case slices.Contains(reservedMetadata, key):
			p.fail(cause.FieldInvalid, metadataArg,
				fmt.Sprintf("GKE keeps the metadata key %q for itself.", key), "Remove it. To run something on every node, use a DaemonSet.")
		case !metadataKey().MatchString(key):
			p.fail(cause.FieldInvalid, metadataArg,
				fmt.Sprintf("GKE refuses the metadata key %q.", key), "Use up to 127 letters, digits, hyphens and underscores.")
		case len(p.config.Metadata[key]) > mostMetadataValueBytes:
			p.warn(cause.FieldInvalid, metadataArg,
				fmt.Sprintf("The value of the metadata key %q is above the 32 KB that GKE documents.", key), "Keep it elsewhere, such as in a bucket.")
		}
	}
}

func checkAutoscaling(p *pool) {
	if !p.autoscaled() || !p.sends("autoscaling") {
		return
	}
	if !p.canCheckArguments(cause.FieldInvalid,
		"autoscaling.min_node_count", "autoscaling.max_node_count", "autoscaling.total_min_node_count", "autoscaling.total_max_node_count") {
		return
	}
	limits := p.api.Autoscaling
	perZone := limits.MinNodeCount != 0 || limits.MaxNodeCount != 0
	total := limits.TotalMinNodeCount != 0 || limits.TotalMaxNodeCount != 0
	argument, least, most := "autoscaling.max_node_count", limits.MinNodeCount, limits.MaxNodeCount
	if total {
		argument, least, most = "autoscaling.total_max_node_count", limits.TotalMinNodeCount, limits.TotalMaxNodeCount
	}
	switch {
	case total && perZone:
		p.fail(cause.FieldInvalid, argument, "GKE takes limits for each zone or total limits, and refuses both.",
			"Keep min_node_count and max_node_count, or else the two total_ arguments.")
	case most == 0:
		p.fail(cause.FieldInvalid, argument, "Autoscaling needs a maximum above zero.",
			"Set one, or remove the block:"+p.setNumber(argument, max(least, 3)))
	case least > most:
		p.fail(cause.FieldInvalid, argument, fmt.Sprintf("The pool's minimum, %d, is above its maximum, %d.", least, most),
			"Lower the minimum, or raise the maximum:"+p.setNumber(argument, least))
	}
}

func checkDefaultPoolSize(p *pool) {
	const argument = "initial_node_count"
	if !p.creating || p.byAutopilot || p.want.Kind != spec.Default || !p.canCheckArguments(cause.FieldInvalid, argument) {
		return
	}
	_, isNumber := p.arg(argument).Int()
	malformed := p.arg(argument) != nil && !isNumber // The reader reports that.
	if p.api.InitialNodeCount > 0 || malformed || !p.cluster.canCheckArguments(cause.FieldInvalid, "enable_autopilot", "node_pool") {
		return
	}
	p.fail(cause.FieldInvalid, argument, "GKE refuses a cluster whose default pool has no nodes.",
		"Set this on the cluster:"+p.setNumber(argument, 1))
}

func checkBootDiskSize(p *pool) {
	const argument, ampleGB = "node_config.disk_size_gb", 30
	if !p.sends(argument, "node_config.boot_disk") {
		return
	}
	switch size := p.node.BootDisk.SizeGB; {
	case size < leastDiskGB, size < leastNewDiskGB && p.creating:
		p.report(errorIf(size < leastDiskGB), cause.FieldInvalid, argument,
			fmt.Sprintf("A boot disk of %d GB is below the least that GKE documents: %d, or 15 from version 1.36.3.", size, leastNewDiskGB),
			"Make it larger:"+p.setNumber(argument, ampleGB))
	case size > largestDiskGB:
		p.fail(cause.FieldInvalid, argument,
			fmt.Sprintf("A disk has at most %d GB, and this one would have %d.", largestDiskGB, size), "Give the size in gigabytes.")
	}
}

func checkLocalSSDKinds(p *pool) {
	if !p.creating {
		return
	}
	var kinds []string
	if p.config.LocalSsdCount > 0 {
		kinds = append(kinds, "local_ssd_count")
	}
	if ephemeral := p.config.EphemeralStorageLocalSsdConfig; ephemeral != nil && ephemeral.LocalSsdCount > 0 {
		kinds = append(kinds, "ephemeral_storage_local_ssd_config")
	}
	if raw := p.config.LocalNvmeSsdBlockConfig; raw != nil && raw.LocalSsdCount > 0 {
		kinds = append(kinds, "local_nvme_ssd_block_config")
	}
	if len(kinds) > 1 {
		p.fail(cause.FieldInvalid, "node_config."+kinds[1],
			fmt.Sprintf("A node has one kind of local SSD, and the pool sets %s.", text.List(kinds)), "Keep one of them.")
	}
}

// checkProvisioningModel is about Spot, preemptible and queued VMs. It only warns, since the refusals are not on record.
func checkProvisioningModel(p *pool) {
	if !p.creating {
		return
	}
	const queuedArg = "queued_provisioning.enabled"
	interruptible := p.config.Spot || p.config.Preemptible
	switch {
	case p.config.Spot && p.config.Preemptible:
		p.warn(cause.FieldInvalid, "node_config.preemptible",
			"GKE takes spot or preemptible, and is likely to refuse both.", "Remove preemptible, which spot replaces.")
	case interruptible && reservationAffinity(p.config) == specificReservation:
		p.warn(cause.FieldInvalid, "node_config.reservation_affinity",
			"Spot and preemptible VMs cannot come out of a reservation.", "Remove the one or the other.")
	case p.isTrue(queuedArg) && p.arg("autoscaling") == nil:
		p.warn(cause.FieldInvalid, queuedArg, "Queued provisioning gets its nodes through the autoscaler, which the pool does not have.",
			"Give it limits:"+p.setNumber("autoscaling.total_max_node_count", 1))
	}
}

func checkMaxPods(p *pool) {
	const argument, modest = "max_pods_per_node", 32
	if !p.creating || p.byAutopilot {
		return
	}
	if pods := maxPods(p.cluster.api, p.api); pods < leastPods || pods > mostPods {
		p.report(errorIf(pods > mostPods), cause.FieldInvalid, argument,
			fmt.Sprintf("GKE takes a limit of %d to %d pods on a node, and this one is %d.", leastPods, mostPods, pods),
			"Use a limit such as:"+p.setNumber(argument, modest))
	}
	if p.has(argument) && p.cluster.routesBased() {
		p.report(errorIf(p.cluster.text("networking_mode") != ""), cause.FieldInvalid, argument,
			"Only a VPC-native cluster can limit the pods on a node, and this one is routes-based.", "Remove the argument.")
	}
}

// kubeletLimits are the ranges that the API's definition gives.
var kubeletLimits = []struct {
	name        string
	least, most int64
}{
	{"pod_pids_limit", 1024, 4194304},
	{"container_log_max_files", 2, 10},
	{"image_gc_low_threshold_percent", 10, 85},
	{"image_gc_high_threshold_percent", 10, 85},
	{"eviction_max_pod_grace_period_seconds", 0, 300},
	{"max_parallel_image_pulls", 2, 5},
}

func checkKubeletLimits(p *pool) {
	for _, limit := range kubeletLimits {
		argument := kubeletPrefix + limit.name
		value, _ := p.arg(argument).Int() // Zero is not sent.
		if value > 0 && p.sends(argument) && (value < limit.least || value > limit.most) {
			p.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("GKE takes %d to %d for %s, not %d.", limit.least, limit.most, limit.name, value),
				"Keep it within that:"+p.setNumber(argument, min(max(value, limit.least), limit.most)))
		}
	}
}

func checkSurgeSettings(p *pool) {
	const argument = "upgrade_settings.max_surge"
	surge, surgeKnown := p.arg(argument).Int()
	unavailable, unavailableKnown := p.arg("upgrade_settings.max_unavailable").Int()
	bothZero := surgeKnown && unavailableKnown && surge == 0 && unavailable == 0
	bySurge := cmp.Or(p.text("upgrade_settings.strategy"), "SURGE") == "SURGE" && p.whyUnknown("upgrade_settings.strategy") == ""
	if bothZero && bySurge && p.sends("upgrade_settings") && !p.mayHaveExpiringNodes() {
		p.warn(cause.FieldInvalid, argument,
			"With max_surge and max_unavailable both 0, no node could ever be upgraded, and GKE is likely to refuse that.",
			"Allow one or the other:"+p.set(argument, cty.NumberIntVal(1)))
	}
}
