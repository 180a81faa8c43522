package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/machine"
)

// This file says what one node takes of each of Compute Engine's quotas.

const (
	addressesMetric    = "IN_USE_ADDRESSES"
	instancesMetric    = "INSTANCES"
	ssdMetric          = "SSD_TOTAL_GB"
	standardDiskMetric = "DISKS_TOTAL_GB"
	localSSDMetric     = "LOCAL_SSD_TOTAL_GB"
	spotPrefix         = "PREEMPTIBLE_"
)

func isBootDiskMetric(metric string) bool { return metric == ssdMetric || metric == standardDiskMetric }

// countedForCertain reports whether nodes are known to count against a metric as they are counted here.
// Google's documents leave that open for these two.
func countedForCertain(metric string) bool { return metric != "E2_CPUS" && metric != localSSDMetric }

// heldByReservations reports whether a reservation takes a quota in advance, for the VMs that will use it.
func heldByReservations(metric string) bool {
	return metric != addressesMetric && !isBootDiskMetric(metric)
}

// use is what one node takes of one quota.
type use struct {
	metric string
	each   int64
	// unit is how to write each, or "" for one of something.
	unit string
}

// vm is a node, with all that decides which quotas it draws on.
type vm struct {
	machine.Node
	private, spot bool
	// reserved is true if it comes out of a named reservation.
	reserved bool
	// offered is its machine type as Compute Engine describes it, if that was read.
	offered facts.MachineType
	// quotas are those of its region.
	quotas facts.Quotas
}

// vm returns a node of the cluster. zones are those that it may be in.
func (c *cluster) vm(config *container.NodeConfig, zones []string, private bool) vm {
	config = cmp.Or(config, &container.NodeConfig{})
	v := vm{
		Node: machine.NodeOf(config), private: private, spot: config.Spot || config.Preemptible,
		reserved: reservationAffinity(config) == specificReservation, quotas: c.regionFact().Value.Quotas,
	}
	if len(zones) > 0 && !v.reserved {
		v.offered = c.local.MachineType(c.id.Project, zones[0], string(v.Type)).Value
	}
	return v
}

// liveUses returns what a node of a live pool takes.
func (c *cluster) liveUses(live *container.NodePool) []use {
	return c.vm(live.Config, live.Locations, hasPrivateNodes(c.live.Value, live)).uses()
}

// knownUses returns what a node of the pool is known to take. The rest is noted as not checked.
func (p *pool) knownUses() []use {
	zones, _ := p.candidateZones()
	private, _ := p.private()
	return slices.DeleteFunc(p.cluster.vm(p.config, zones, private).uses(), func(u use) bool {
		return !p.canCheck(p.whyUseUnknown(u), cause.OfQuota(u.metric))
	})
}

func (p *pool) whyUseUnknown(u use) string {
	if u.metric == addressesMetric {
		_, why := p.private()
		return why
	}
	if isBootDiskMetric(u.metric) {
		why := p.whyUnknown("node_config.disk_size_gb", diskTypeArg, "node_config.boot_disk.size_gb", "node_config.boot_disk.disk_type")
		if p.arg(diskTypeArg) == nil {
			why = cmp.Or(why, p.whyUnknown(machineTypeArg)) // The machine type decides the disk's.
		}
		return why
	}
	if id := cause.OfQuota(u.metric); id != cause.QuotaCPU && id != cause.QuotaGPU {
		return ""
	}
	if why := p.whyUnknown(machineTypeArg, "node_config.spot", "node_config.preemptible", "node_config.reservation_affinity"); why != "" {
		return why
	}
	if u.each == 0 {
		return "the size of machine type " + string(p.node.Type) + " could not be read"
	}
	return ""
}

func (v vm) uses() (uses []use) {
	if !v.private {
		uses = append(uses, use{addressesMetric, 1, ""})
	}
	disk := fmt.Sprintf("%d GB of %s", v.BootDisk.SizeGB, v.BootDisk.Type)
	switch v.BootDisk.Type {
	case "pd-balanced", "pd-ssd":
		uses = append(uses, use{ssdMetric, v.BootDisk.SizeGB, disk})
	case "pd-standard":
		uses = append(uses, use{standardDiskMetric, v.BootDisk.SizeGB, disk})
	}
	if v.reserved {
		return uses // The reservation holds the rest already.
	}
	uses = append(uses, use{instancesMetric, 1, ""})
	if v.LocalSSDs > 0 && !v.usesSpotQuota("LOCAL_SSD_GB") {
		uses = append(uses, use{localSSDMetric, v.LocalSSDs * machine.LocalSSDGB, fmt.Sprintf("%d x %d GB", v.LocalSSDs, machine.LocalSSDGB)})
	}
	cpus := cmp.Or(v.offered.GuestCpus, v.Type.Size().CPUs)
	for _, metric := range v.cpuMetrics() {
		uses = append(uses, use{metric, cpus, fmt.Sprintf("%s (%s)", text.Count(int(cpus), "vCPU"), v.Type)})
	}
	for _, gpu := range v.gpus() {
		unit := fmt.Sprintf("%d %s", gpu.Count, gpu.Type)
		uses = append(uses, use{v.gpuMetric(gpu.Type), gpu.Count, unit}, use{"GPUS_ALL_REGIONS", gpu.Count, unit})
	}
	return uses
}

// usesSpotQuota reports whether the VM draws on the Spot twin of a metric.
// Spot VMs do so only where the project has been given some.
func (v vm) usesSpotQuota(metric string) bool {
	limit, _, _ := v.quotas.Find(spotPrefix + metric)
	return v.spot && limit > 0
}

func (v vm) cpuMetrics() []string {
	const general, allRegions = "CPUS", "CPUS_ALL_REGIONS"
	family := v.Type.Family()
	own := strings.ToUpper(string(family)) + "_CPUS"
	switch {
	case v.usesSpotQuota(general):
		return []string{spotPrefix + general}
	case family.HasAccelerators():
		return nil // The accelerators' quota covers the vCPUs.
	case family == "e2":
		return []string{own, general, allRegions}
	case family.Is("n1", "f1", "g1"):
		return []string{general, allRegions}
	}
	return []string{own, allRegions}
}

// gpus returns those that the pool asks for, or else those that come with its machine type.
func (v vm) gpus() (gpus []machine.GPU) {
	if len(v.GPUs) > 0 || len(v.offered.Accelerators) == 0 {
		return v.AllGPUs()
	}
	for _, builtIn := range v.offered.Accelerators {
		gpus = append(gpus, machine.GPU{Type: builtIn.GuestAcceleratorType, Count: builtIn.GuestAcceleratorCount})
	}
	return gpus
}

// gpuMetric returns NVIDIA_T4_GPUS for nvidia-tesla-t4.
func (v vm) gpuMetric(gpuType string) string {
	metric := strings.ToUpper(strings.ReplaceAll(strings.Replace(gpuType, "tesla-", "", 1), "-", "_")) + "_GPUS"
	if v.usesSpotQuota(metric) {
		return spotPrefix + metric
	}
	return metric
}
