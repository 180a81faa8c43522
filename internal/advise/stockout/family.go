package stockout

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/check"
	"slipway/internal/machine"
)

// nearFamilies lists the families that can stand in for each, the most alike first.
// They share its CPU architecture, so that the same images run.
var nearFamilies = map[machine.Family][]machine.Family{
	"e2":  {"n2d", "n2", "t2d", "n1"},
	"n1":  {"n2", "n2d", "e2"},
	"n2":  {"n2d", "n1", "e2"},
	"n2d": {"n2", "t2d", "e2"},
	"t2d": {"n2d", "n2", "e2"},
	"n4":  {"c4", "n2", "n2d"},
	"c2":  {"c2d", "n2", "n2d"},
	"c2d": {"c2", "n2d", "n2"},
	"c3":  {"c3d", "n2", "n2d"},
	"c3d": {"c3", "n2d", "n2"},
	"c4":  {"c4d", "n4", "c3"},
	"c4d": {"c4", "c3d", "n4"},
	"t2a": {"c4a"},
	"c4a": {"t2a"},
}

// otherMachine returns the nearest type of another family that every zone of the pool
// offers and that is known to fit the quota, or "". A GPU ties a pool to its family.
func (s shortage) otherMachine() machine.Type {
	if len(s.node.AllGPUs()) > 0 || len(s.zones) == 0 {
		return ""
	}
	config := *cmp.Or(s.step.WantPool().API.Config, &container.NodeConfig{})
	for _, family := range nearFamilies[s.node.Type.Family()] {
		candidate := sameSizeIn(family, s.node.Type.Size())
		if candidate == "" || refusesSettings(family, &config, s.node) {
			continue
		}
		config.MachineType = string(candidate)
		lacking := slices.ContainsFunc(s.zones, func(zone string) bool { return !s.offers(zone, candidate) })
		fits, known := check.QuotaFits(s.cloud, s.project(), s.zones[0], &config, s.nodes())
		if !lacking && fits && known {
			return candidate
		}
	}
	return ""
}

// sameSizeIn returns the family's type with as many vCPUs and about as much memory, or "".
func sameSizeIn(family machine.Family, size machine.Size) machine.Type {
	// Families differ in memory for each vCPU by up to a fifth.
	enoughMemory := size.MemoryMiB * 4 / 5
	for _, class := range []string{"highcpu", "standard", "highmem"} {
		candidate := machine.Type(fmt.Sprintf("%s-%s-%d", family, class, max(size.CPUs, 2)))
		if size.MemoryMiB > 0 && candidate.Size().MemoryMiB >= enoughMemory {
			return candidate
		}
	}
	return ""
}

// refusesSettings reports whether changing only the machine type would break another of the pool's settings.
func refusesSettings(family machine.Family, config *container.NodeConfig, node machine.Node) bool {
	switch {
	case family.RefusesBootDisk(node.BootDisk.Type):
		return true
	case node.LocalSSDs > 0 && family.RefusesLocalSSD():
		return true
	case config.ConfidentialNodes != nil && config.ConfidentialNodes.Enabled && family.RefusesConfidentialNodes():
		return true
	}
	return config.MinCpuPlatform != "" && family.RefusesPlatform(config.MinCpuPlatform)
}

// nodes returns how many nodes the pool needs in all its zones.
func (s shortage) nodes() int64 {
	perZone := s.step.WantPool().API.InitialNodeCount
	if s.step.Request != nil {
		perZone = s.step.Request.InitialNodeCount
	}
	if count := s.step.WantPool().NodeCount; count != nil {
		perZone = max(perZone, *count)
	}
	return max(perZone, 1) * int64(len(s.zones))
}
