package hazard

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/spec"
)

// The minor versions at which the software on GKE's nodes changes.
const (
	// containerd2Minor is the first in which some patch brings containerd 2.
	containerd2Minor = 31
	// cgroupMigrationMinor moves a pool to cgroup v2 unless it asks for v1.
	cgroupMigrationMinor = 33
)

func (c Change) changesNodeVersion() bool {
	return c.anyPool(func(p *PoolChange) bool { return p.newVersion() != "" })
}

// runtimeSocketUsers finds pods that talk to containerd 1 on nodes that may get containerd 2.
func runtimeSocketUsers(s *scene) []Hazard {
	mountsSocket := func(v workload.Volume) bool { return strings.HasSuffix(v.HostPath, "containerd.sock") }
	var hazards []Hazard
	for _, pool := range s.Pools {
		if pool.newVersion().Minor() < containerd2Minor {
			continue
		}
		for _, pod := range s.userPodsOn(pool.Live.Name) {
			if strings.HasPrefix(s.nodes[pod.Node].Runtime, "containerd://1.") && slices.ContainsFunc(pod.Volumes, mountsSocket) {
				hazards = append(hazards, leaver{Pod: pod, pool: pool}.hazard(
					"it mounts containerd's socket, and the new nodes may run containerd 2, which no longer serves CRI v1alpha2.",
					"Check that its version supports containerd 2 before the upgrade."))
			}
		}
	}
	return hazards
}

// newGPUDrivers finds GPU pods on a pool that takes the newest driver of each version.
func newGPUDrivers(s *scene) []Hazard {
	takesLatest := func(gpu *container.AcceleratorConfig) bool {
		return gpu != nil && gpu.GpuDriverInstallationConfig != nil && gpu.GpuDriverInstallationConfig.GpuDriverVersion == "LATEST"
	}
	var hazards []Hazard
	for _, pod := range s.leaving {
		if pod.Requests.GPUs > 0 && pod.pool.newVersion() != "" && slices.ContainsFunc(configOf(pod.pool.After).Accelerators, takesLatest) {
			hazards = append(hazards, pod.hazard(
				"its pool installs the LATEST GPU driver, so the new version may bring one that rejects CUDA libraries pinned in its image.",
				"Try the image on one node of the new version first."))
		}
	}
	return hazards
}

func (c Change) leavesCgroupV1() bool { return c.anyPool((*PoolChange).leavesCgroupV1) }

// leavesCgroupV1 reports whether nodes with cgroup v1 give way to nodes with v2.
func (p *PoolChange) leavesCgroupV1() bool {
	const v1, v2 = "CGROUP_MODE_V1", "CGROUP_MODE_V2"
	declared := func(pool *container.NodePool) string {
		if linux := configOf(pool).LinuxNodeConfig; linux != nil {
			return linux.CgroupMode
		}
		return ""
	}
	usesV1 := declared(p.Live) == v1 || configOf(p.Live).EffectiveCgroupMode == "EFFECTIVE_"+v1
	if !usesV1 || p.After == nil || !p.losesAllNodes() || declared(p.After) == v1 {
		return false
	}
	migrated := spec.Version(p.Live.Version).Minor() < cgroupMigrationMinor && p.newVersion().Minor() >= cgroupMigrationMinor
	return declared(p.After) == v2 || migrated
}

// cgroupMigrations names, in one hazard a pool, the workloads that move to cgroup v2.
func cgroupMigrations(s *scene) []Hazard {
	workloads := map[*PoolChange][]string{}
	for _, pod := range s.leaving {
		workloads[pod.pool] = append(workloads[pod.pool], pod.Workload().String())
	}
	var hazards []Hazard
	for pool, names := range workloads {
		if !pool.leavesCgroupV1() {
			continue
		}
		slices.Sort(names)
		hazards = append(hazards, Hazard{
			Pool:    pool.Live.Name,
			Subject: "pool " + pool.Live.Name,
			Message: "its new nodes use cgroup v2. There an old JVM misreads its memory limit, and running out of memory kills " +
				fmt.Sprintf("every process of a container. It runs %s.", text.List(slices.Compact(names))),
			Fix: "Check that their runtimes know cgroup v2, as JDK 8u372, 11.0.16 and 15 do. " +
				"kubelet_config.single_process_oom_kill = true keeps the old way of killing.",
		})
	}
	return hazards
}

// enforcingLabel marks the nodes on which GKE runs Calico, which enforces network policies.
const enforcingLabel = "projectcalico.org/ds-ready"

// mayStartEnforcing reports whether new nodes could be the first to enforce
// network policies. Turning enforcement on reaches a node only when it is recreated.
func (c Change) mayStartEnforcing() bool {
	enabled := c.Cluster.NetworkPolicy != nil && c.Cluster.NetworkPolicy.Enabled
	return c.EnablesNetworkPolicy || (enabled && c.movesPods())
}

// dormantPolicies finds network policies that exist, but have had no effect so far.
func dormantPolicies(s *scene) []Hazard {
	enforcing := slices.ContainsFunc(s.facts.Nodes, func(node *workload.Node) bool { return node.Labels[enforcingLabel] != "" })
	if enforcing && !s.EnablesNetworkPolicy {
		return nil
	}
	var names []string
	for _, policy := range s.facts.NetworkPolicies {
		if !kube.IsSystemNamespace(policy.Namespace) {
			names = append(names, policy.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []Hazard{{
		Subject: s.Cluster.Name,
		Message: fmt.Sprintf("network policies that have had no effect so far start to block traffic on each new node: %s.", text.List(names)),
		Fix:     "Check that they allow all the traffic that is needed, DNS included:" + kubectl("get", "networkpolicy", "--all-namespaces"),
	}}
}
