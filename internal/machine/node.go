package machine

import (
	"cmp"

	"google.golang.org/api/container/v1"
)

const (
	// DefaultDiskGB is the size of boot disk that GKE gives a pool that names none.
	DefaultDiskGB = 100
	// LocalSSDGB is the size of one local SSD.
	LocalSSDGB = 375
)

// Node is the hardware of each node of a pool, with GKE's defaults filled in.
type Node struct {
	Type Type
	// GPUs are those that the pool asks for. Type.Size has those that come with the machine.
	GPUs      []GPU
	BootDisk  Disk
	LocalSSDs int64
}

// Disk is a boot disk.
type Disk struct {
	Type   string
	SizeGB int64
}

// NodeOf returns the hardware of a wanted or live pool. config may be nil.
func NodeOf(config *container.NodeConfig) Node {
	config = cmp.Or(config, &container.NodeConfig{})
	node := Node{Type: cmp.Or(Type(config.MachineType), DefaultType), LocalSSDs: localSSDs(config)}
	boot := cmp.Or(config.BootDisk, &container.BootDisk{})
	node.BootDisk = Disk{
		Type:   cmp.Or(boot.DiskType, config.DiskType, node.Type.Family().DefaultDiskType()),
		SizeGB: cmp.Or(boot.SizeGb, config.DiskSizeGb, DefaultDiskGB),
	}
	for _, gpu := range config.Accelerators {
		if gpu != nil && gpu.AcceleratorCount > 0 {
			node.GPUs = append(node.GPUs, GPU{gpu.AcceleratorType, gpu.AcceleratorCount})
		}
	}
	return node
}

func localSSDs(config *container.NodeConfig) int64 {
	count := max(config.LocalSsdCount, 0)
	if ephemeral := config.EphemeralStorageLocalSsdConfig; ephemeral != nil {
		count += max(ephemeral.LocalSsdCount, 0)
	}
	if raw := config.LocalNvmeSsdBlockConfig; raw != nil {
		count += max(raw.LocalSsdCount, 0)
	}
	return count
}

// AllGPUs returns the GPUs that the pool asks for, or else those that come with its machine type.
func (n Node) AllGPUs() []GPU {
	if builtIn := n.Type.Size().GPU; len(n.GPUs) == 0 && builtIn.Count > 0 {
		return []GPU{builtIn}
	}
	return n.GPUs
}
