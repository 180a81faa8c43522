package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// This file is Compute Engine's geography and hardware. It is a plausible
// sample, not a record of what Google offers where.

// regions lists each region with the letters of its zones. A region's place
// fixes the range of its automatic subnet, so new ones go at the end.
var regions = []struct{ name, zones string }{
	{"us-central1", "abcf"}, {"europe-west1", "bcd"}, {"us-west1", "abc"}, {"asia-east1", "abc"},
	{"us-east1", "bcd"}, {"asia-northeast1", "abc"}, {"asia-southeast1", "abc"}, {"us-east4", "abc"},
	{"australia-southeast1", "abc"}, {"europe-west2", "abc"}, {"europe-west3", "abc"}, {"southamerica-east1", "abc"},
	{"asia-south1", "abc"}, {"northamerica-northeast1", "abc"}, {"europe-west4", "abc"}, {"europe-north1", "abc"},
	{"us-west2", "abc"}, {"asia-east2", "abc"}, {"europe-west6", "abc"}, {"asia-northeast2", "abc"},
	{"asia-northeast3", "abc"}, {"us-west3", "abc"}, {"us-west4", "abc"}, {"asia-southeast2", "abc"},
	{"europe-central2", "abc"}, {"northamerica-northeast2", "abc"}, {"asia-south2", "abc"}, {"australia-southeast2", "abc"},
	{"southamerica-west1", "abc"}, {"europe-west8", "abc"}, {"europe-west9", "abc"}, {"us-east5", "abc"},
	{"europe-southwest1", "abc"}, {"us-south1", "abc"}, {"me-west1", "abc"}, {"europe-west12", "abc"},
	{"me-central1", "abc"}, {"europe-west10", "abc"}, {"me-central2", "abc"}, {"africa-south1", "abc"},
	{"northamerica-south1", "abc"}, {"europe-north2", "abc"},
}

var zonesByRegion = sync.OnceValue(func() map[string][]string {
	zones := map[string][]string{}
	for _, region := range regions {
		for _, letter := range region.zones {
			zones[region.name] = append(zones[region.name], region.name+"-"+string(letter))
		}
	}
	return zones
})

func isRegion(location string) bool { return zonesByRegion()[location] != nil }

func isZone(location string) bool {
	return slices.Contains(zonesByRegion()[regionOf(location)], location)
}

// regionOf returns a zone's region, or a region itself.
func regionOf(location string) string {
	if n := len(location); n > 2 && location[n-2] == '-' {
		return location[:n-2]
	}
	return location
}

// zonesIn returns a region's zones, a zone itself, or for "-" every zone.
func zonesIn(location string) (zones []string) {
	switch {
	case isZone(location):
		return []string{location}
	case location != "-":
		return slices.Clone(zonesByRegion()[location])
	}
	for _, region := range regions {
		zones = append(zones, zonesByRegion()[region.name]...)
	}
	return zones
}

// defaultZones are where a cluster that names none puts its nodes.
func defaultZones(location string) []string {
	zones := zonesIn(location)
	return zones[:min(3, len(zones))]
}

type machine struct {
	name, family   string
	cpus, memoryMB int64
	sharedCore     bool
	hyperdiskOnly  bool
	gpu            string
	gpus           int64
	// zones are the zones and regions that have it; nil means all.
	zones []string
}

type accelerator struct {
	name string
	// family is that of the machines it attaches to.
	family string
	metric string
	// maxEach is the most that one VM takes.
	maxEach int64
	zones   []string
}

var accelerators = []accelerator{
	{"nvidia-tesla-t4", "n1", "NVIDIA_T4_GPUS", 4, []string{
		"us-central1", "us-east1-c", "us-east1-d", "us-east4", "us-west1-a", "us-west1-b", "us-west2-b",
		"us-west2-c", "us-west4-a", "us-west4-b", "europe-west1", "europe-west2-a", "europe-west2-b", "europe-west3-b",
		"europe-west4", "asia-east1-a", "asia-east1-c", "asia-northeast1-a", "asia-northeast1-c", "asia-south1", "asia-southeast1",
	}},
	{"nvidia-tesla-v100", "n1", "NVIDIA_V100_GPUS", 8, []string{
		"us-central1", "us-east1-c", "us-west1-a", "us-west1-b", "europe-west4", "asia-east1-c",
	}},
	{"nvidia-tesla-p100", "n1", "NVIDIA_P100_GPUS", 4, []string{
		"us-central1-c", "us-central1-f", "us-east1-b", "us-east1-c", "us-west1-a", "us-west1-b", "europe-west1-b",
		"europe-west1-d", "europe-west4-a",
	}},
	{"nvidia-tesla-p4", "n1", "NVIDIA_P4_GPUS", 4, []string{
		"us-central1-a", "us-central1-c", "us-east4", "us-west2-b", "us-west2-c", "europe-west4-b", "europe-west4-c",
	}},
	{"nvidia-l4", "g2", "NVIDIA_L4_GPUS", 8, []string{
		"us-central1-a", "us-central1-b", "us-central1-c", "us-east1", "us-east4-a", "us-east4-c", "us-west1",
		"us-west4-a", "us-west4-c", "europe-west1-b", "europe-west1-c", "europe-west4", "asia-east1", "asia-southeast1",
	}},
	{"nvidia-tesla-a100", "a2", "NVIDIA_A100_GPUS", 16, []string{
		"us-central1", "us-east1-b", "us-west1-b", "europe-west4-a", "europe-west4-b", "asia-southeast1-b", "asia-southeast1-c",
	}},
	{"nvidia-a100-80gb", "a2", "NVIDIA_A100_80GB_GPUS", 8, []string{
		"us-central1-a", "us-central1-c", "us-east4-c", "europe-west4-a",
	}},
	{"nvidia-h100-80gb", "a3", "NVIDIA_H100_GPUS", 8, []string{
		"us-central1-a", "us-central1-b", "us-central1-c", "us-east4", "us-west1-a", "us-west1-b", "europe-west1-b",
		"europe-west4-b", "europe-west4-c",
	}},
}

func findAccelerator(name string) (accelerator, bool) {
	for _, a := range accelerators {
		if a.name == name {
			return a, true
		}
	}
	return accelerator{}, false
}

// families are the machine families whose types come in the standard, highmem and highcpu shapes.
var families = []struct {
	name string
	cpus []int64
	// Memory for each CPU of the standard, highmem and highcpu shapes; 0 where there is none.
	memoryMB [3]int64
}{
	{"e2", []int64{2, 4, 8, 16, 32}, [3]int64{4096, 8192, 1024}},
	{"n1", []int64{2, 4, 8, 16, 32, 64, 96}, [3]int64{3840, 6656, 922}},
	{"n2", []int64{2, 4, 8, 16, 32, 48, 64, 80, 96, 128}, [3]int64{4096, 8192, 1024}},
	{"n2d", []int64{2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224}, [3]int64{4096, 8192, 1024}},
	{"n4", []int64{2, 4, 8, 16, 32, 48, 64, 80}, [3]int64{4096, 8192, 2048}},
	{"t2d", []int64{1, 2, 4, 8, 16, 32, 48, 60}, [3]int64{4096}},
	{"t2a", []int64{1, 2, 4, 8, 16, 32, 48}, [3]int64{4096}},
	{"c2", []int64{4, 8, 16, 30, 60}, [3]int64{4096}},
	{"c2d", []int64{2, 4, 8, 16, 32, 56, 112}, [3]int64{4096, 8192, 2048}},
	{"c3", []int64{4, 8, 22, 44, 88, 176}, [3]int64{4096, 8192, 2048}},
	{"c3d", []int64{4, 8, 16, 30, 60, 90, 180, 360}, [3]int64{4096, 8192, 2048}},
	{"c4", []int64{2, 4, 8, 16, 32, 48, 96, 192}, [3]int64{3840, 7936, 2048}},
	{"c4a", []int64{1, 2, 4, 8, 16, 32, 48, 64, 72}, [3]int64{4096, 8192, 2048}},
	{"c4d", []int64{2, 4, 8, 16, 32, 48, 64, 96}, [3]int64{3968, 8064, 1920}},
}

// machines holds every predefined machine type, by name.
var machines = sync.OnceValue(func() map[string]machine {
	all := map[string]machine{}
	add := func(m machine) {
		m.family, _, _ = strings.Cut(m.name, "-")
		m.hyperdiskOnly = slices.Contains([]string{"n4", "c4", "c4a", "c4d"}, m.family)
		if a, ok := findAccelerator(m.gpu); ok {
			m.zones = a.zones
		}
		all[m.name] = m
	}
	for _, family := range families {
		for i, shape := range []string{"standard", "highmem", "highcpu"} {
			for _, cpus := range family.cpus {
				if family.memoryMB[i] > 0 {
					add(machine{name: fmt.Sprintf("%s-%s-%d", family.name, shape, cpus), cpus: cpus, memoryMB: cpus * family.memoryMB[i]})
				}
			}
		}
	}
	add(machine{name: "n1-standard-1", cpus: 1, memoryMB: 3840})
	add(machine{name: "f1-micro", cpus: 1, memoryMB: 614, sharedCore: true})
	add(machine{name: "g1-small", cpus: 1, memoryMB: 1740, sharedCore: true})
	for i, size := range []string{"micro", "small", "medium"} {
		add(machine{name: "e2-" + size, cpus: 2, memoryMB: 1024 << i, sharedCore: true})
	}
	for cpus, gpus := range map[int64]int64{4: 1, 8: 1, 12: 1, 16: 1, 24: 2, 32: 1, 48: 4, 96: 8} {
		add(machine{name: fmt.Sprint("g2-standard-", cpus), cpus: cpus, memoryMB: cpus * 4096, gpu: "nvidia-l4", gpus: gpus})
	}
	for _, n := range []int64{1, 2, 4, 8} {
		add(machine{name: fmt.Sprintf("a2-highgpu-%dg", n), cpus: 12 * n, memoryMB: 87040 * n, gpu: "nvidia-tesla-a100", gpus: n})
		add(machine{name: fmt.Sprintf("a2-ultragpu-%dg", n), cpus: 12 * n, memoryMB: 174080 * n, gpu: "nvidia-a100-80gb", gpus: n})
		add(machine{name: fmt.Sprintf("a3-highgpu-%dg", n), cpus: 26 * n, memoryMB: 239616 * n, gpu: "nvidia-h100-80gb", gpus: n})
	}
	return all
})

var customPattern = lazyPattern(`(?:(e2|n1|n2|n2d|n4)-)?custom-(\d{1,3})-(\d{1,7})(?:-ext)?`)

// findMachine knows the predefined types and the custom ones.
func findMachine(name string) (machine, bool) {
	if m, ok := machines()[name]; ok {
		return m, true
	}
	parts := customPattern().FindStringSubmatch(name)
	if parts == nil {
		return machine{}, false
	}
	m := machine{name: name, family: parts[1], hyperdiskOnly: parts[1] == "n4"}
	if m.family == "" {
		m.family = "n1"
	}
	m.cpus, _ = strconv.ParseInt(parts[2], 10, 64)
	m.memoryMB, _ = strconv.ParseInt(parts[3], 10, 64)
	return m, true
}

func defaultDiskType(machineType string) string {
	if m, _ := findMachine(machineType); m.hyperdiskOnly {
		return "hyperdisk-balanced"
	}
	return "pd-balanced"
}
