package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
)

// checkPool holds the rules that a normalised pool meets after a create and after each update.
func (c *cluster) checkPool(pool *container.NodePool, p *Project) error {
	config, upgrade, management := pool.Config, pool.UpgradeSettings, orZero(pool.Management)
	swap := orZero(config.LinuxNodeConfig).SwapConfig
	maxPods := orZero(pool.MaxPodsConstraint).MaxPodsPerNode
	switch {
	case pool.InitialNodeCount < 0 || pool.InitialNodeCount > maxZoneNodes:
		return invalid("Node_pool.initial_node_count must be between 0 and %d.", maxZoneNodes)
	case config.DiskSizeGb < 10 || config.DiskSizeGb > 65536:
		return invalid("Disk size must be between 10 and 65536 GB, got %d.", config.DiskSizeGb)
	case config.Spot && config.Preemptible:
		return invalid("Spot and preemptible cannot both be enabled.")
	case pool.MaxPodsConstraint != nil && (maxPods < 8 || maxPods > 512):
		return invalid("Max pods per node must be between 8 and 512, got %d.", maxPods)
	case orZero(config.WorkloadMetadataConfig).Mode == "GKE_METADATA" && orZero(c.Resource.WorkloadIdentityConfig).WorkloadPool == "":
		return invalid("Workload metadata mode GKE_METADATA requires Workload Identity to be enabled on the cluster.")
	case !management.AutoUpgrade && c.offeredChannel() != "":
		return invalid("Auto_upgrade cannot be false when release_channel %s is set.", c.offeredChannel())
	case upgrade.MaxSurge < 0 || upgrade.MaxUnavailable < 0:
		return invalid("Upgrade_settings.max_surge and max_unavailable cannot be negative.")
	case swap != nil && !swap.Enabled && string(encode(swap)) != "{}":
		return invalid("Swap is disabled, no other swapConfig fields can be set.")
	}
	if err := c.checkZones(pool.Locations); err != nil {
		return err
	}
	return cmp.Or(checkAutoscaling(orZero(pool.Autoscaling)), checkResourceLabels(config.ResourceLabels),
		checkNodeLabels(config), checkHardware(pool, p))
}

// maxZoneNodes is the most nodes that a pool has in one zone.
const maxZoneNodes = 1000

func checkAutoscaling(a *container.NodePoolAutoscaling) error {
	perZone := a.MinNodeCount != 0 || a.MaxNodeCount != 0
	total := a.TotalMinNodeCount != 0 || a.TotalMaxNodeCount != 0
	switch {
	case !a.Enabled:
		return nil
	case a.MaxNodeCount == 0 && a.TotalMaxNodeCount == 0:
		return invalid("Node_pool_autoscaling.max_node_count and node_pool_autoscaling.total_max_node_count cannot be both set to zero.")
	case perZone && total:
		return invalid("Node_pool_autoscaling cannot have both per-zone and total limits.")
	case a.MinNodeCount < 0 || a.TotalMinNodeCount < 0 || a.MinNodeCount > a.MaxNodeCount || a.TotalMinNodeCount > a.TotalMaxNodeCount:
		return invalid("Node_pool_autoscaling.min_node_count must be between zero and max_node_count.")
	}
	return nil
}

func checkNodeLabels(config *container.NodeConfig) error {
	for _, key := range slices.Sorted(maps.Keys(config.Labels)) {
		if isReservedLabel(key) {
			return invalid("Applying kubernetes label is not allowed: %s.", key)
		}
		if !nodeKeyPattern().MatchString(key) || !nodeValuePattern().MatchString(config.Labels[key]) {
			return invalid("Invalid Kubernetes label %q=%q.", key, config.Labels[key])
		}
	}
	for i, taint := range config.Taints {
		if !nodeKeyPattern().MatchString(taint.Key) || !nodeValuePattern().MatchString(taint.Value) {
			return invalid("Invalid Kubernetes taint %q=%q.", taint.Key, taint.Value)
		}
		same := func(other *container.NodeTaint) bool { return other.Key == taint.Key && other.Effect == taint.Effect }
		if slices.ContainsFunc(config.Taints[:i], same) {
			return duplicateTaint(taint.Key, taint.Effect)
		}
	}
	return nil
}

// isReservedLabel reports whether Kubernetes forbids a kubelet to give its own node a label.
func isReservedLabel(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	under := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
	if !qualified || under("node.kubernetes.io") || under("kubelet.kubernetes.io") {
		return false
	}
	return under("kubernetes.io") || under("k8s.io")
}

func duplicateTaint(key, effect string) error {
	return invalid("Found more than one taint with key %s and effect %s.", key, effect)
}

func checkBootDisk(config *container.NodeConfig) error {
	disk := orZero(config.BootDisk)
	sizesDiffer := config.DiskSizeGb != 0 && disk.SizeGb != 0 && config.DiskSizeGb != disk.SizeGb
	typesDiffer := config.DiskType != "" && disk.DiskType != "" && config.DiskType != disk.DiskType
	if sizesDiffer || typesDiffer {
		return invalid("Boot_disk must agree with disk_size_gb and disk_type when both are specified.")
	}
	return nil
}

func checkImage(pool *container.NodePool, offer *container.ServerConfig) error {
	switch image := pool.Config.ImageType; {
	case slices.Contains(offer.ValidImageTypes, image) || image == "CUSTOM_CONTAINERD":
		return nil
	case slices.Contains(offer.ValidImageTypes, image+"_CONTAINERD"):
		return invalid("Creation of node pools using node images based on Docker container runtimes is not supported in GKE v1.24+ " +
			"clusters as Dockershim has been removed in Kubernetes v1.24.")
	default:
		return invalid("Image type %q is unsupported.", image)
	}
}

func isWindows(image string) bool { return strings.HasPrefix(strings.ToUpper(image), "WINDOWS") }

// checkOffered refuses a machine type or an accelerator that one of the pool's zones lacks.
func checkOffered(pool *container.NodePool, p *Project) error {
	if p.Lenient {
		return nil
	}
	config := pool.Config
	machine, known := findMachine(config.MachineType)
	for _, zone := range pool.Locations {
		if !known || !p.offers(zone, config.MachineType, machine.zones) {
			return invalid("Invalid machine type %q in zone %q: GCE_NOT_FOUND", config.MachineType, zone)
		}
		for _, card := range config.Accelerators {
			if a, known := findAccelerator(card.AcceleratorType); !known || !p.offers(zone, a.name, a.zones) {
				return invalid("Accelerator type %q does not exist in zone %s.", card.AcceleratorType, zone)
			}
		}
	}
	return nil
}

// checkHardware refuses hardware that is not offered, or whose parts do not go together.
func checkHardware(pool *container.NodePool, p *Project) error {
	if err := checkOffered(pool, p); err != nil {
		return err
	}
	config := pool.Config
	m, _ := findMachine(config.MachineType)
	switch {
	case config.MachineType == "f1-micro":
		return invalid("Node pools of f1-micro machines are not supported due to insufficient memory.")
	case m.hyperdiskOnly && strings.HasPrefix(config.DiskType, "pd-"):
		return invalid("%s disk type cannot be used by %s machine type.", config.DiskType, config.MachineType)
	}
	for _, card := range config.Accelerators {
		if a, known := findAccelerator(card.AcceleratorType); known && m.family != "" && a.family != m.family {
			return invalid("Accelerator type %q is not supported by machine type %q.", a.name, config.MachineType)
		}
	}
	return nil
}
