package check

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/machine"
)

// This file holds the rules about what a machine family cannot do. They need no read.

const (
	machineTypeArg = "node_config.machine_type"
	diskTypeArg    = "node_config.disk_type"
	gpuArg         = "node_config.guest_accelerator"
)

// choosesHardware reports whether the pool's hardware is sent to GKE, and its machine type is known.
// An unknown machine type is noted as not checked.
func (p *pool) choosesHardware() bool {
	touched := p.sends(machineTypeArg, gpuArg, diskTypeArg,
		"node_config.boot_disk", "node_config.linux_node_config", "node_config.confidential_nodes")
	return !p.byAutopilot && touched && p.canCheckArguments(cause.MachineIncompatible, machineTypeArg)
}

func checkMachineFeatures(p *pool) {
	if !p.choosesHardware() {
		return
	}
	family := p.node.Type.Family()
	// With no machine type named, GKE may pick one that has the feature.
	named := p.text(machineTypeArg) != ""
	// Refusals are on record only for E2. For other families they follow from Google's tables.
	onRecord := family == "e2"

	if p.node.Type == "f1-micro" {
		p.reportMachine(Error, "fit a node into the memory of", "e2-small")
	}
	for _, gpu := range p.node.GPUs {
		if family.RefusesGPU(gpu.Type) {
			host, _ := machine.HostFor(gpu.Type)
			p.reportMachine(Error, "attach "+cmp.Or(gpu.Type, "a GPU")+" to", cmp.Or(host, "n1-standard-4"))
		}
	}
	if platform := p.config.MinCpuPlatform; family.RefusesPlatform(platform) {
		p.reportMachine(errorIf(named), "require the CPU platform "+platform+" of", machineWith(platform))
	}
	if usesGigabytePages(p.config) && family.RefusesGigabytePages() {
		p.reportMachine(errorIf(onRecord), "set up 1 GB huge pages on", "c3-standard-4")
	}
	if p.confidential() && family.RefusesConfidentialNodes() {
		p.reportMachine(errorIf(named && onRecord), "run confidential nodes on", "n2d-standard-2")
	}
	if p.node.LocalSSDs > 0 && family.RefusesLocalSSD() {
		p.reportMachine(errorIf(named && onRecord), "attach local SSDs to", "n2-standard-2")
	}
	if p.isTrue("node_config.advanced_machine_features.enable_nested_virtualization") && family.Is("e2", "t2a", "t2d", "n2d") {
		p.reportMachine(Warning, "use nested virtualization on", "n2-standard-2")
	}
	if p.text("placement_policy.type") == "COMPACT" && family.RefusesCompactPlacement() {
		p.reportMachine(errorIf(named && onRecord), "use compact placement with", "n2-standard-2")
	}
}

// reportMachine reports that GKE cannot do something with the pool's machine type, as it could with another.
func (p *pool) reportMachine(severity Severity, action string, instead machine.Type) {
	name := string(p.node.Type)
	if p.text(machineTypeArg) == "" {
		name = "the default machine type, " + name
	}
	p.report(severity, cause.MachineIncompatible, machineTypeArg,
		fmt.Sprintf("GKE cannot %s %s.", action, name),
		"Use a machine type that can, such as:"+p.setText(machineTypeArg, string(instead)))
}

// machineWith returns a small machine type that has a CPU platform's maker.
func machineWith(platform string) machine.Type {
	if strings.HasPrefix(platform, "AMD") {
		return "n2d-standard-2"
	}
	return "n2-standard-2"
}

func usesGigabytePages(config *container.NodeConfig) bool {
	linux := config.LinuxNodeConfig
	return linux != nil && linux.Hugepages != nil && linux.Hugepages.HugepageSize1g > 0
}

func (p *pool) confidential() bool {
	enabled := func(nodes *container.ConfidentialNodes) bool { return nodes != nil && nodes.Enabled }
	return enabled(p.cluster.api.ConfidentialNodes) || enabled(p.config.ConfidentialNodes)
}

func checkDiskType(p *pool) {
	family, disk := p.node.Type.Family(), p.node.BootDisk.Type
	if !p.choosesHardware() || !family.RefusesBootDisk(disk) {
		return
	}
	onRecord := family.Is("n4", "n4d", "c4", "c4a")
	p.report(errorIf(onRecord), cause.MachineIncompatible, diskTypeArg,
		fmt.Sprintf("Machine type %s cannot boot from a %s disk.", p.node.Type, disk),
		"Remove the argument, so that GKE picks a type that fits, or set:"+p.setText(diskTypeArg, family.DefaultDiskType()))
}
