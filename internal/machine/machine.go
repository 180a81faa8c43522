// Package machine holds what is known of Compute Engine's machine types, GPUs
// and disks without asking Google.
//
// Google keeps adding machine types. So a size that is not known here is zero,
// and a family that is not known here is not said to lack anything.
package machine

import (
	"slices"
	"strconv"
	"strings"

	"slipway/internal/base/text"
)

// Type is the name of a machine type, such as n2-standard-4.
type Type string

// DefaultType is what GKE gives a pool that names no machine type.
const DefaultType Type = "e2-medium"

const mibPerGiB = 1024

// Size is what one VM has. A number that is not known is zero.
type Size struct {
	CPUs      int64
	MemoryMiB int64
	// GPU is the accelerator that is part of the machine type, if it has one.
	GPU GPU
}

// sizesByName holds the machine types whose size does not follow from their name.
var sizesByName = map[Type]Size{
	"e2-micro":       {CPUs: 2, MemoryMiB: 1024},
	"e2-small":       {CPUs: 2, MemoryMiB: 2048},
	"e2-medium":      {CPUs: 2, MemoryMiB: 4096},
	"f1-micro":       {CPUs: 1, MemoryMiB: 614},
	"g1-small":       {CPUs: 1, MemoryMiB: 1740},
	"a2-megagpu-16g": {CPUs: 96, MemoryMiB: 1360 * mibPerGiB, GPU: GPU{"nvidia-tesla-a100", 16}},
}

// sizePerGPU holds the classes whose names end in a number of GPUs, as a2-highgpu-4g does.
var sizePerGPU = map[string]Size{
	"a2-highgpu":  {CPUs: 12, MemoryMiB: 85 * mibPerGiB, GPU: GPU{"nvidia-tesla-a100", 1}},
	"a2-ultragpu": {CPUs: 12, MemoryMiB: 170 * mibPerGiB, GPU: GPU{"nvidia-a100-80gb", 1}},
	"a3-highgpu":  {CPUs: 26, MemoryMiB: 234 * mibPerGiB, GPU: GPU{"nvidia-h100-80gb", 1}},
	"a3-edgegpu":  {CPUs: 26, MemoryMiB: 234 * mibPerGiB, GPU: GPU{"nvidia-h100-80gb", 1}},
	"a3-megagpu":  {CPUs: 26, MemoryMiB: 234 * mibPerGiB, GPU: GPU{"nvidia-h100-mega-80gb", 1}},
	"a3-ultragpu": {CPUs: 28, MemoryMiB: 369 * mibPerGiB, GPU: GPU{"nvidia-h200-141gb", 1}},
	"a4-highgpu":  {CPUs: 28, MemoryMiB: 496 * mibPerGiB, GPU: GPU{"nvidia-b200", 1}},
}

// gibPerCPU holds the classes whose memory is in proportion to their vCPUs.
var gibPerCPU = map[string]float64{
	"e2-standard": 4, "e2-highmem": 8, "e2-highcpu": 1,
	"n1-standard": 3.75, "n1-highmem": 6.5, "n1-highcpu": 0.9,
	"n2-standard": 4, "n2-highmem": 8, "n2-highcpu": 1,
	"n2d-standard": 4, "n2d-highmem": 8, "n2d-highcpu": 1,
	"n4-standard": 4, "n4-highmem": 8, "n4-highcpu": 2,
	"n4a-standard": 4, "n4a-highmem": 8, "n4a-highcpu": 2,
	"n4d-standard": 4, "n4d-highmem": 8, "n4d-highcpu": 2,
	"c2d-standard": 4, "c2d-highmem": 8, "c2d-highcpu": 2,
	"c3-standard": 4, "c3-highmem": 8, "c3-highcpu": 2,
	"c3d-standard": 4, "c3d-highmem": 8, "c3d-highcpu": 2,
	"c4-standard": 3.75, "c4-highmem": 7.75, "c4-highcpu": 2,
	"c4a-standard": 4, "c4a-highmem": 8, "c4a-highcpu": 2,
	"c2-standard": 4, "t2a-standard": 4, "t2d-standard": 4, "g2-standard": 4, "h3-standard": 4,
}

// l4sByCPUs holds how many L4 GPUs a G2 machine of each size has.
var l4sByCPUs = map[int64]int64{4: 1, 8: 1, 12: 1, 16: 1, 24: 2, 32: 1, 48: 4, 96: 8}

// A class is the middle part of a machine type's name. The name of a class in
// cpuClasses is followed by the number of vCPUs.
var (
	cpuClasses   = []string{"standard", "highmem", "highcpu", "megamem", "ultramem", "hypermem"}
	otherClasses = []string{"micro", "small", "medium", "custom", "highgpu", "megagpu", "ultragpu", "edgegpu"}
)

// Family returns n2 for n2-standard-4. A custom type that names no family is an N1.
func (t Type) Family() Family {
	name, _, _ := strings.Cut(string(t), "-")
	if name == "custom" {
		return "n1"
	}
	return Family(name)
}

// Custom reports whether the name gives the vCPUs and memory, as n2-custom-4-8192 does.
func (t Type) Custom() bool { return strings.Contains(string(t), "custom-") }

// Size returns as much of the machine type's size as its name tells.
func (t Type) Size() Size {
	if size, found := sizesByName[t]; found {
		return size
	}
	size := t.predefinedSize()
	if t.Custom() {
		size = t.customSize()
	}
	if count := l4sByCPUs[size.CPUs]; count > 0 && t.Family() == "g2" {
		size.GPU = GPU{"nvidia-l4", count}
	}
	return size
}

// predefinedSize reads a name of the form FAMILY-CLASS-NUMBER.
func (t Type) predefinedSize() Size {
	parts := strings.Split(string(t), "-")
	if len(parts) < 3 {
		return Size{}
	}
	class := parts[0] + "-" + parts[1]
	if each, found := sizePerGPU[class]; found {
		gpus := number(strings.TrimSuffix(parts[2], "g"))
		return Size{CPUs: each.CPUs * gpus, MemoryMiB: each.MemoryMiB * gpus, GPU: GPU{each.GPU.Type, gpus}}
	}
	if !slices.Contains(cpuClasses, parts[1]) {
		return Size{}
	}
	cpus := number(parts[2])
	return Size{CPUs: cpus, MemoryMiB: int64(gibPerCPU[class] * mibPerGiB * float64(cpus))}
}

// customSize reads a name that ends in custom-CPUS-MEMORY. A shared-core E2 has
// micro, small or medium in place of the number.
func (t Type) customSize() Size {
	_, shape, _ := strings.Cut(strings.TrimSuffix(string(t), "-ext"), "custom-")
	cpus, memory, _ := strings.Cut(shape, "-")
	if sharedCore, found := sizesByName[Type("e2-"+cpus)]; found {
		return Size{CPUs: sharedCore.CPUs, MemoryMiB: number(memory)}
	}
	return Size{CPUs: number(cpus), MemoryMiB: number(memory)}
}

// number reads a part of a name. It returns 0 for anything but a plausible number.
func number(digits string) int64 {
	n, err := strconv.ParseUint(digits, 10, 24)
	if err != nil {
		return 0
	}
	return int64(n)
}

// Corrected returns the name with its case, hyphens and class spelt right, and
// whether that differs from what was written.
func (t Type) Corrected() (Type, bool) {
	const longestGuess = 4 // A class of so few letters is too near to too many others.
	lower := strings.ToLower(strings.TrimSpace(string(t)))
	parts := strings.Split(strings.ReplaceAll(lower, "_", "-"), "-")
	hasClass := len(parts) > 1 && parts[0] != "custom" && !Family(parts[0]).IsTPU()
	if hasClass && len(parts[1]) > longestGuess {
		if class := text.Nearest(parts[1], slices.Concat(cpuClasses, otherClasses)); class != "" {
			parts[1] = class
		}
	}
	corrected := Type(strings.Join(parts, "-"))
	return corrected, corrected != t
}
