package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/gcp"
)

// This file holds what is known of machine families without asking. Every
// table names what is known not to work, so a new family raises nothing.

// family returns "n2" for n2-standard-4. A bare custom type is an N1.
func family(machine string) string {
	name, _, _ := strings.Cut(machine, "-")
	if name == "custom" {
		return "n1"
	}
	return name
}

func oneOf(name, names string) bool { return slices.Contains(strings.Fields(names), name) }

const (
	intelFamilies     = "n1 n2 n4 c2 c3 c4 m1 m2 m3 a2 a3 g2"
	amdFamilies       = "n2d n4d c2d c3d c4d t2d"
	hyperdiskFamilies = "n4 n4a n4d c4 c4a c4d m4 x4 a4 a4x g4 h4d"
	// plainFamilies take no GPU.
	plainFamilies = "e2 f1 g1 n2 n2d n4 n4a n4d c2 c2d c3 c3d c4 c4a c4d t2a t2d m1 m2 m3 h3 z3"
	// machineClasses are the middle parts of the names of machine types.
	machineClasses = "standard highmem highcpu micro small medium custom megamem ultramem hypermem highgpu megagpu ultragpu edgegpu"
)

// gpuHost returns a machine type that takes a GPU, or "" for a GPU that is not known here.
func gpuHost(accelerator string) string {
	switch strings.TrimSuffix(accelerator, "-vws") {
	case "nvidia-tesla-t4", "nvidia-tesla-p4", "nvidia-tesla-p100", "nvidia-tesla-v100", "nvidia-tesla-k80":
		return "n1-standard-4"
	case "nvidia-l4":
		return "g2-standard-4"
	case "nvidia-tesla-a100":
		return "a2-highgpu-1g"
	case "nvidia-a100-80gb":
		return "a2-ultragpu-1g"
	case "nvidia-h100-80gb":
		return "a3-highgpu-8g"
	}
	return ""
}

// cpusIn returns the vCPUs that a machine type's name gives away, or 0.
func cpusIn(machine string) int64 {
	parts := strings.Split(machine, "-")
	if family(machine) == "e2" && oneOf(parts[len(parts)-1], "micro small medium") {
		return 2
	}
	for i, part := range parts[:len(parts)-1] {
		if oneOf(part, "standard highmem highcpu custom megamem ultramem") {
			cpus, _ := strconv.ParseInt(parts[i+1], 10, 16)
			return cpus
		}
	}
	return 0
}

// respelt returns a machine type with its class spelt right, or "" if it already is or cannot be.
func respelt(machine string) string {
	parts := strings.Split(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(machine)), "_", "-"), "-")
	if len(parts) > 1 && parts[0] != "custom" && !strings.HasPrefix(parts[0], "ct") && len(parts[1]) > 4 {
		if class := text.Nearest(parts[1], strings.Fields(machineClasses)); class != "" {
			parts[1] = class
		}
	}
	if mended := strings.Join(parts, "-"); mended != machine {
		return mended
	}
	return ""
}

// localSSDs returns how many local SSDs a node has, and the arguments that ask for them.
func localSSDs(config *container.NodeConfig) (count int64, kinds []string) {
	add := func(kind string, n int64) {
		if n > 0 {
			count, kinds = count+n, append(kinds, kind)
		}
	}
	add("local_ssd_count", config.LocalSsdCount)
	if c := config.EphemeralStorageLocalSsdConfig; c != nil {
		add("ephemeral_storage_local_ssd_config", c.LocalSsdCount)
	}
	if c := config.LocalNvmeSsdBlockConfig; c != nil {
		add("local_nvme_ssd_block_config", c.LocalSsdCount)
	}
	return count, kinds
}

func checkMachine(p *pool) {
	const argument = "node_config.machine_type"
	if p.managed || !p.touches(argument, "node_config.guest_accelerator", "node_config.disk_type", "node_config.boot_disk", "node_config.linux_node_config", "node_config.confidential_nodes") ||
		!p.knows(cause.MachineIncompatible, argument) {
		return
	}
	machine, kind := p.machine(), family(p.machine())
	named := machine
	if p.text(argument) == "" {
		named = "the default machine type, " + machine
	}
	cannot := func(severity Severity, what, instead string) {
		p.report(severity, cause.MachineIncompatible, argument, fmt.Sprintf("GKE cannot %s %s.", what, named), "Use a machine type that can, such as:"+p.setText(argument, instead))
	}
	if machine == "f1-micro" {
		cannot(Error, "fit a node into the memory of", "e2-small")
	}
	for _, gpu := range gpusOf(p.config) {
		host := gpuHost(gpu.AcceleratorType)
		if oneOf(kind, plainFamilies) || host != "" && family(host) != kind && oneOf(kind, "n1 a2 a3 g2") {
			cannot(Error, "attach "+cmp.Or(gpu.AcceleratorType, "a GPU")+" to", cmp.Or(host, "n1-standard-4"))
		}
	}
	switch platform := p.config.MinCpuPlatform; {
	case strings.HasPrefix(platform, "Intel") && (oneOf(kind, amdFamilies) || kind == "e2"):
		cannot(errorIf(p.text(argument) != ""), "require the CPU platform "+platform+" of", "n2-standard-2")
	case strings.HasPrefix(platform, "AMD") && (oneOf(kind, intelFamilies) || kind == "e2"):
		cannot(errorIf(p.text(argument) != ""), "require the CPU platform "+platform+" of", "n2d-standard-2")
	}
	if linux := p.config.LinuxNodeConfig; linux != nil && linux.Hugepages != nil && linux.Hugepages.HugepageSize1g > 0 && oneOf(kind, "e2 n1 n2 n2d t2d") {
		cannot(errorIf(kind == "e2"), "set up 1 GB huge pages on", "c3-standard-4")
	}
	if (confidential(p.cluster.api.ConfidentialNodes) || confidential(p.config.ConfidentialNodes)) && oneOf(kind, "e2 f1 g1 n1 n2 c2 t2a t2d m1 m2 a2 g2") {
		cannot(errorIf(p.text(argument) != "" && kind == "e2"), "run confidential nodes on", "n2d-standard-2")
	}
	if count, _ := localSSDs(p.config); count > 0 && oneOf(kind, "e2 f1 g1 t2a t2d n4") {
		cannot(errorIf(p.text(argument) != "" && kind == "e2"), "attach local SSDs to", "n2-standard-2")
	}
	checkDiskType(p, kind)
}

func confidential(nodes *container.ConfidentialNodes) bool { return nodes != nil && nodes.Enabled }

func gpusOf(config *container.NodeConfig) []*container.AcceleratorConfig {
	return slices.DeleteFunc(gcp.Present(config.Accelerators), func(gpu *container.AcceleratorConfig) bool { return gpu.AcceleratorCount <= 0 })
}

// diskOf returns the type and size of a node's boot disk. An unset type suits the machine.
func diskOf(config *container.NodeConfig) (kind string, gigabytes int64) {
	boot := cmp.Or(config.BootDisk, &container.BootDisk{})
	fitting := "pd-balanced"
	if oneOf(family(config.MachineType), hyperdiskFamilies) {
		fitting = "hyperdisk-balanced"
	}
	return cmp.Or(boot.DiskType, config.DiskType, fitting), cmp.Or(boot.SizeGb, config.DiskSizeGb, defaultDiskGB)
}

func checkDiskType(p *pool, kind string) {
	disk, _ := diskOf(p.config)
	instead, severity := "pd-balanced", Warning
	switch {
	case strings.HasPrefix(disk, "pd-") && oneOf(kind, hyperdiskFamilies):
		// These are the families whose refusal is on record.
		instead, severity = "hyperdisk-balanced", errorIf(oneOf(kind, "n4 n4d c4 c4a"))
	case disk == "pd-standard" && oneOf(kind, "c3 c3d"), strings.HasPrefix(disk, "hyperdisk-") && oneOf(kind, "e2 n1"):
	default:
		return
	}
	const argument = "node_config.disk_type"
	p.report(severity, cause.MachineIncompatible, argument, fmt.Sprintf("Machine type %s cannot boot from a %s disk.", p.machine(), disk),
		"Remove the argument, so that GKE picks a type that fits, or set:"+p.setText(argument, instead))
}
