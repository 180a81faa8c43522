package impact

import (
	"slices"
	"strconv"

	"slipway/internal/machine"
)

// Count is a number that may not be known. Its zero value is a known 0.
type Count struct {
	N       int64
	Unknown bool
}

var unknown = Count{Unknown: true}

func (c Count) plus(other Count) Count {
	if c.Unknown || other.Unknown {
		return unknown
	}
	return Count{N: c.N + other.N}
}

func (c Count) times(factor int64) Count { return Count{N: c.N * factor, Unknown: c.Unknown} }

// IsZero reports whether the count is known to be 0.
func (c Count) IsZero() bool { return c == Count{} }

// MarshalJSON writes null for a count that is not known.
func (c Count) MarshalJSON() ([]byte, error) {
	if c.Unknown {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, c.N, 10), nil
}

// Growth is the change in what all the clusters have together. A loss is negative.
type Growth struct {
	Nodes     int64 `json:"nodes"`
	CPUs      int64 `json:"vcpus"`
	MemoryMiB int64 `json:"memory_mib"`
	GPUs      int64 `json:"gpus"`
	// Uncounted names the pools that are left out, wholly or in part, because
	// their size or that of their machine type is not known.
	Uncounted []string `json:"uncounted,omitempty"`
}

func (g *Growth) add(pool *Pool) {
	before, after := hardwareOf(pool.Live), hardwareOf(pool.After)
	sameMachines := before.Type == after.Type && slices.Equal(before.AllGPUs(), after.AllGPUs())
	if sameMachines && (pool.KeepsSize() || (pool.Before == pool.Remaining && !pool.Before.Unknown)) {
		return
	}
	if pool.Before.Unknown || pool.Remaining.Unknown {
		g.Uncounted = append(g.Uncounted, pool.Name())
		return
	}
	g.Nodes += pool.Remaining.N - pool.Before.N
	if !isSized(before, pool.Before) || !isSized(after, pool.Remaining) {
		g.Uncounted = append(g.Uncounted, pool.Name())
		return
	}
	g.addMachines(before, -pool.Before.N)
	g.addMachines(after, pool.Remaining.N)
}

// isSized reports whether it is known what some machines amount to.
func isSized(hardware machine.Node, machines Count) bool {
	size := hardware.Type.Size()
	return machines.IsZero() || (size.CPUs > 0 && size.MemoryMiB > 0)
}

func (g *Growth) addMachines(hardware machine.Node, machines int64) {
	size := hardware.Type.Size()
	g.CPUs += machines * size.CPUs
	g.MemoryMiB += machines * size.MemoryMiB
	for _, gpu := range hardware.AllGPUs() {
		g.GPUs += machines * gpu.Count
	}
}
