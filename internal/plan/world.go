package plan

import (
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/spec"
)

// World is what was observed. The zero World is that of an offline run.
type World struct {
	// Clusters has an entry for every cluster of the stack, and for every
	// other cluster in their projects.
	Clusters map[spec.ID]Observed
	// Partial is true if undeclared clusters may be missing from Clusters.
	Partial bool
	// Managers holds the instance groups that were read, which give pools' sizes.
	Managers gcp.Managers
	At       time.Time
	Clock    clock.Clock
}

// Observed is one cluster as it was seen.
type Observed struct {
	// Cluster is nil if it does not exist, or if Unread is set.
	Cluster *container.Cluster
	// Unread says why it is not known whether the cluster exists. Only a plan
	// that will not be run is made from such a cluster, and takes it for new.
	Unread string
	// Operations are those on the cluster and its pools, oldest first.
	Operations []*container.Operation
	// HistoryComplete is true if GKE listed its operations, and left no zone out.
	HistoryComplete bool
	// VMs counts the machines of each pool in ERROR, where that could be done.
	VMs map[string]gcp.VMs
	// HasWorkloads is true if Kubernetes shows a workload that is not Google's. It is read only for a cluster in ERROR.
	HasWorkloads bool
	// Unreachable says why the Kubernetes API cannot be used for a drain. It is ""
	// if it can be, or was not asked.
	Unreachable string
	// Occupied says of each pool whether it runs pods that would have to move. It is
	// read only for the sake of pools in ERROR, and is nil if Kubernetes did not say.
	Occupied map[string]bool
	Access   *spec.Access
}

// mayRunPods reports whether a pool in ERROR may still be serving. Where
// Kubernetes has not said, only a count of no running VM shows that it is not.
func (o Observed) mayRunPods(pool string) bool {
	if occupied, known := o.Occupied[pool]; known {
		return occupied
	}
	vms, counted := o.VMs[pool]
	return !counted || vms.Running > 0
}

// Nodes returns how many nodes a live pool has or is making, in all its zones,
// and whether that was read. pool may be nil.
func (w World) Nodes(pool *container.NodePool) (nodes int64, counted bool) {
	if pool == nil {
		return 0, false
	}
	for _, group := range gcp.GroupsOf(pool) {
		manager, read := w.Managers[group]
		if !read {
			return 0, false
		}
		if manager != nil {
			nodes += manager.TargetSize
			counted = true
		}
	}
	return nodes, counted
}

// reading returns what was seen of a cluster, as the evidence that the gate decides on.
func (w World) reading(seen Observed) health.Reading {
	return health.Reading{
		Cluster: seen.Cluster, Operations: seen.Operations, HistoryComplete: seen.HistoryComplete, VMs: seen.VMs,
		HasWorkloads: seen.HasWorkloads, At: w.At, Clock: w.Clock,
	}
}
