package machine

import (
	"slices"
	"strings"
)

// Family is a series of machine types, such as n2.
type Family string

var (
	intelFamilies = []Family{"n1", "n2", "n4", "c2", "c3", "c4", "m1", "m2", "m3", "a2", "a3", "g2"}
	amdFamilies   = []Family{"n2d", "n4d", "c2d", "c3d", "c4d", "t2d"}
	armFamilies   = []Family{"t2a", "c4a", "n4a", "a4x"}
	// hyperdiskFamilies take no Persistent Disk.
	hyperdiskFamilies = []Family{"n4", "n4a", "n4d", "c4", "c4a", "c4d", "m4", "x4", "a4", "a4x", "g4", "h4d"}
	familiesWithGPUs  = []Family{"a2", "a3", "a4", "a4x", "g2", "g4"}
	familiesWithNoGPU = []Family{
		"e2", "f1", "g1", "n2", "n2d", "n4", "n4a", "n4d", "c2", "c2d", "c3", "c3d", "c4", "c4a", "c4d",
		"t2a", "t2d", "m1", "m2", "m3", "h3", "z3",
	}
)

// Is reports whether the family is one of those given.
func (f Family) Is(families ...Family) bool { return slices.Contains(families, f) }

// Known reports whether anything is known here of the family.
func (f Family) Known() bool {
	return f.Is(slices.Concat(intelFamilies, hyperdiskFamilies, familiesWithNoGPU)...)
}

// IsArm reports whether the family's CPUs are Arm ones.
func (f Family) IsArm() bool { return f.Is(armFamilies...) }

// IsTPU reports whether the family's machines are TPU hosts.
func (f Family) IsTPU() bool {
	return strings.HasPrefix(string(f), "ct") || strings.HasPrefix(string(f), "tpu")
}

// HasAccelerators reports whether every machine of the family comes with GPUs or TPUs.
func (f Family) HasAccelerators() bool { return f.Is(familiesWithGPUs...) || f.IsTPU() }

// NeedsHyperdisk reports whether the family can boot only from a Hyperdisk.
func (f Family) NeedsHyperdisk() bool { return f.Is(hyperdiskFamilies...) }

// RefusesGPU reports whether it is known that no machine of the family takes a type of GPU.
func (f Family) RefusesGPU(gpuType string) bool {
	if f.Is(familiesWithNoGPU...) {
		return true
	}
	host, known := HostFor(gpuType)
	return known && host.Family() != f && f.Is("n1", "a2", "a3", "g2")
}

// RefusesPlatform reports whether it is known that the family cannot be held to
// a minimum CPU platform, such as "Intel Ice Lake".
func (f Family) RefusesPlatform(platform string) bool {
	switch {
	case strings.HasPrefix(platform, "Intel"):
		return f == "e2" || f.Is(amdFamilies...)
	case strings.HasPrefix(platform, "AMD"):
		return f == "e2" || f.Is(intelFamilies...)
	}
	return false
}

// RefusesLocalSSD reports whether it is known that the family takes no local SSD.
func (f Family) RefusesLocalSSD() bool { return f.Is("e2", "f1", "g1", "t2a", "t2d", "n4") }

// RefusesConfidentialNodes reports whether it is known that the family has no Confidential VMs.
func (f Family) RefusesConfidentialNodes() bool {
	return f.Is("e2", "f1", "g1", "n1", "n2", "c2", "t2a", "t2d", "m1", "m2", "a2", "g2")
}

// RefusesGigabytePages reports whether it is known that GKE sets up no 1 GB huge pages on the family.
func (f Family) RefusesGigabytePages() bool { return f.Is("e2", "n1", "n2", "n2d", "t2d") }

// RefusesBootDisk reports whether it is known that the family cannot boot from a type of disk.
func (f Family) RefusesBootDisk(diskType string) bool {
	switch {
	case strings.HasPrefix(diskType, "hyperdisk-"):
		return f.Is("e2", "n1")
	case diskType == "pd-standard":
		return f.NeedsHyperdisk() || f.Is("c3", "c3d")
	case strings.HasPrefix(diskType, "pd-"):
		return f.NeedsHyperdisk()
	}
	return false
}

// DefaultDiskType returns the type of boot disk that GKE gives the family.
func (f Family) DefaultDiskType() string {
	if f.NeedsHyperdisk() {
		return "hyperdisk-balanced"
	}
	return "pd-balanced"
}

// RefusesCompactPlacement reports whether it is known that the family's VMs cannot be placed close together.
func (f Family) RefusesCompactPlacement() bool { return f.Is("e2", "f1", "g1", "n1", "t2a", "t2d") }
