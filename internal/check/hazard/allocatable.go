package hazard

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/kube/workload"
	"slipway/internal/machine"
)

// foreseeAllocatable returns what a new node of a pool would give its pods. A
// present node with the same hardware shows that better than an estimate does.
func (s *scene) foreseeAllocatable(pool *container.NodePool) workload.Resources {
	for _, present := range s.Cluster.NodePools {
		if present == nil || len(s.nodesOf[present.Name]) == 0 || !sameHardware(present, pool) {
			continue
		}
		has := allocatableOf(s.nodesOf[present.Name][0])
		if limit := maxPodsOf(pool); limit != maxPodsOf(present) {
			has.Pods = cmp.Or(limit, plenty)
		}
		if slices.ContainsFunc(configOf(pool).Accelerators, isShared) {
			has.GPUs = plenty
		}
		return has
	}
	return estimateAllocatable(pool)
}

func sameHardware(a, b *container.NodePool) bool {
	first, second := machine.NodeOf(configOf(a)), machine.NodeOf(configOf(b))
	return first.Type == second.Type && slices.Equal(first.AllGPUs(), second.AllGPUs())
}

// plenty stands for an amount that is not known, so that it never runs out.
const plenty = math.MaxInt64 / 4

// allocatableOf returns what a present node can give.
func allocatableOf(node *workload.Node) workload.Resources {
	has := node.Allocatable
	if has == (workload.Resources{}) {
		return workload.Resources{MilliCPU: plenty, Memory: plenty, GPUs: plenty, Pods: plenty}
	}
	return workload.Resources{MilliCPU: cmp.Or(has.MilliCPU, plenty), Memory: cmp.Or(has.Memory, plenty), GPUs: has.GPUs,
		Pods: cmp.Or(has.Pods, plenty)}
}

// A tier is a slice of a machine's CPU or memory, of which GKE reserves a share.
type tier struct {
	size  int64
	share float64
}

// What GKE keeps back from pods, as its page on node sizes gives it.
var (
	reservedMilliCPU  = []tier{{1000, 0.06}, {1000, 0.01}, {2000, 0.005}, {plenty, 0.0025}}
	reservedMemoryMiB = []tier{{4 << 10, 0.25}, {4 << 10, 0.20}, {8 << 10, 0.10}, {112 << 10, 0.06}, {plenty, 0.02}}
)

const (
	evictionThresholdMiB = 100
	// sharedCoreMilliCPU is what pods get of an e2-micro, e2-small or e2-medium.
	sharedCoreMilliCPU = 940
)

// estimateAllocatable returns what a node of a pool would give its pods.
func estimateAllocatable(pool *container.NodePool) workload.Resources {
	hardware := machine.NodeOf(configOf(pool))
	size := hardware.Type.Size()
	has := workload.Resources{MilliCPU: plenty, Memory: plenty, Pods: cmp.Or(maxPodsOf(pool), plenty)}
	if size.CPUs > 0 {
		has.MilliCPU = afterReserve(size.CPUs*1000, reservedMilliCPU)
	}
	if slices.Contains([]machine.Type{"e2-micro", "e2-small", "e2-medium"}, hardware.Type) {
		has.MilliCPU = sharedCoreMilliCPU
	}
	if size.MemoryMiB > 0 {
		has.Memory = (afterReserve(size.MemoryMiB, reservedMemoryMiB) - evictionThresholdMiB) << 20
	}
	for _, gpu := range hardware.AllGPUs() {
		has.GPUs += gpu.Count
	}
	unknownGPUs := has.GPUs == 0 && hardware.Type.Family().HasAccelerators()
	if unknownGPUs || slices.ContainsFunc(configOf(pool).Accelerators, isShared) {
		has.GPUs = plenty
	}
	return has
}

// isShared reports whether each GPU is offered to pods as several.
func isShared(gpu *container.AcceleratorConfig) bool {
	return gpu != nil && (gpu.GpuPartitionSize != "" || gpu.GpuSharingConfig != nil)
}

func afterReserve(amount int64, tiers []tier) int64 {
	left, reserved := amount, 0.0
	for _, tier := range tiers {
		part := min(left, tier.size)
		reserved += float64(part) * tier.share
		left -= part
	}
	return amount - int64(reserved)
}

// maxPodsOf returns a pool's limit of pods on a node, or 0.
func maxPodsOf(pool *container.NodePool) int64 {
	if pool.MaxPodsConstraint == nil {
		return 0
	}
	return pool.MaxPodsConstraint.MaxPodsPerNode
}
