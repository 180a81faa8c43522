package sim

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim/kubeapi"
)

// nodeReadyShare is how long a node takes to be Ready, as a share of the time that its VM took.
const nodeReadyShare = 0.25

// What GKE keeps of a node for itself. The shares are rough.
const (
	reservedMilliCPU      = 70
	sharedCoreMilliCPU    = 940
	allocatableMemoryPart = 0.75
)

// kubernetes returns what follows from a cluster's VMs: a node for each that
// has registered, and GKE's own workloads. running are its unfinished operations.
func (c *cluster) kubernetes(running []*operation, now time.Time) kubeapi.Cluster {
	state := kubeapi.Cluster{ID: c.Resource.Id, Version: c.Resource.CurrentMasterVersion, Now: now}
	state.Created, _ = time.Parse(time.RFC3339Nano, c.Resource.CreateTime)
	var first *nodes
	for group := range c.groups() {
		vms := group.nodes()
		if !vms.runningAt(now) || vms.Unregistered != "" {
			continue
		}
		for i := range group.size() {
			state.Nodes = append(state.Nodes, group.node(i, now))
		}
		runsPods := group.size() > 0 || c.autopilot()
		if runsPods && (first == nil || vms.Up.Before(first.Up)) {
			first = vms
		}
	}
	for _, op := range running {
		c.markRemovals(state.Nodes, op)
	}
	state.Workloads = systemWorkloads(first, now)
	return state
}

// systemWorkloads come up one by one after the first VMs, which may be nil. The
// last is up only after the create has ended.
func systemWorkloads(first *nodes, now time.Time) []kubeapi.Workload {
	workloads := []kubeapi.Workload{
		{Kind: kubeapi.DaemonSet, Name: "pdcsi-node"},
		{Kind: kubeapi.Deployment, Name: "konnectivity-agent"},
		{Kind: kubeapi.Deployment, Name: "kube-dns"},
		{Kind: kubeapi.Deployment, Name: "l7-default-backend"},
		{Kind: kubeapi.Deployment, Name: "metrics-server"},
	}
	for i := range workloads {
		workloads[i].Namespace = "kube-system"
		workloads[i].Ready = first != nil && !now.Before(first.upFor(0.5+0.1*float64(i)))
	}
	return workloads
}

// upFor returns when the VMs have been up for a share of the time that they took to come up.
func (n *nodes) upFor(share float64) time.Time {
	return n.Up.Add(time.Duration(share * float64(max(n.Up.Sub(n.Created), 0))))
}

// node returns the node of the group's ith VM.
func (g groupRef) node(i int64, now time.Time) kubeapi.Node {
	pool := g.cluster.pool(g.pool)
	config := orZero(pool.Config)
	node := kubeapi.Node{
		Name: g.instance(i), Pool: g.pool, Zone: g.zone, Version: pool.Version,
		ReadyAt: g.nodes().upFor(nodeReadyShare), Labels: nodeLabels(config, g.zone), Allocatable: allocatable(config),
	}
	node.Ready = !now.Before(node.ReadyAt)
	effects := map[string]string{"PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
	for _, taint := range config.Taints {
		node.Taints = append(node.Taints, kubeapi.Taint{Key: taint.Key, Value: taint.Value, Effect: cmp.Or(effects[taint.Effect], "NoSchedule")})
	}
	return node
}

func nodeLabels(config *container.NodeConfig, zone string) map[string]string {
	family, _, _ := strings.Cut(config.MachineType, "-")
	labels := map[string]string{
		"kubernetes.io/os":                 "linux",
		"kubernetes.io/arch":               "amd64",
		"node.kubernetes.io/instance-type": config.MachineType,
		"cloud.google.com/machine-family":  family,
		"topology.kubernetes.io/region":    regionOf(zone),
		"topology.gke.io/zone":             zone,
	}
	if family == "t2a" || family == "c4a" {
		labels["kubernetes.io/arch"] = "arm64"
	}
	if config.Spot {
		labels["cloud.google.com/gke-spot"] = "true"
	}
	if config.Preemptible {
		labels["cloud.google.com/gke-preemptible"] = "true"
	}
	for _, gpu := range config.Accelerators {
		labels["cloud.google.com/gke-accelerator"] = gpu.AcceleratorType
	}
	maps.Copy(labels, config.Labels)
	return labels
}

func allocatable(config *container.NodeConfig) kubeapi.Resources {
	m, known := findMachine(config.MachineType)
	if !known {
		m, _ = findMachine("e2-standard-4")
	}
	offered := kubeapi.Resources{
		MilliCPU:  1000*m.cpus - reservedMilliCPU,
		MemoryMiB: int64(allocatableMemoryPart * float64(m.memoryMB)),
		GPUs:      m.gpus,
	}
	if m.sharedCore {
		offered.MilliCPU = sharedCoreMilliCPU
	}
	for _, gpu := range config.Accelerators {
		offered.GPUs = max(offered.GPUs, gpu.AcceleratorCount)
	}
	return offered
}

// markRemovals says when and how an operation takes the pods off its pool's
// nodes. A delete empties them all at once, and ignores disruption budgets
// unless the pool asks for them. An upgrade gives each node an equal turn.
func (c *cluster) markRemovals(all []kubeapi.Node, op *operation) {
	turn := op.Start
	for i := range all {
		switch {
		case all[i].Pool != op.Pool:
		case op.Type == deletePoolOp:
			respects := orZero(c.pool(op.Pool).NodeDrainConfig).RespectPdbDuringNodePoolDeletion
			all[i].Removal = &kubeapi.Removal{From: op.Start, Until: op.End, Evicts: respects}
		case op.Nodes > 0: // An upgrade, which recreates that many nodes.
			next := turn.Add(op.End.Sub(op.Start) / time.Duration(op.Nodes))
			all[i].Removal = &kubeapi.Removal{From: turn, Until: next, Evicts: true}
			turn = next
		}
	}
}
