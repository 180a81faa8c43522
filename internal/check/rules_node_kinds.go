package check

import (
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about pools that cannot run the cluster's system pods, and so need another beside them.

func isWindows(config *container.NodeConfig) bool {
	return config != nil && strings.HasPrefix(strings.ToUpper(config.ImageType), "WINDOWS")
}

func isSandboxed(config *container.NodeConfig) bool {
	return config != nil && config.SandboxConfig != nil && strings.EqualFold(config.SandboxConfig.Type, "gvisor")
}

func checkWindows(p *pool) {
	if !p.creating || !isWindows(p.config) {
		return
	}
	if p.cluster.routesBased() {
		p.fail(cause.FieldInvalid, imageArg, "Windows nodes need a VPC-native cluster, and this one is routes-based.", p.cluster.makeVPCNative())
	}
	const message = "GKE refuses a Windows pool in a cluster that has no Linux pool."
	switch linux, comesFirst := p.ordinaryPool(isWindows); {
	case comesFirst == facts.No && linux == nil:
		p.fail(cause.FieldInvalid, imageArg, message, "Add a Linux pool, and name it in this pool's depends_on.")
	case comesFirst == facts.No && p.underTerraform():
		p.warn(cause.FieldInvalid, imageArg,
			message+" Nothing makes this one wait for "+linux.Address+".", "Name that pool in this one's depends_on.")
	}
}

func checkSandbox(p *pool) {
	if !p.creating || !isSandboxed(p.config) {
		return
	}
	if image := strings.ToUpper(p.config.ImageType); image != "" && !strings.HasPrefix(image, "COS") {
		p.fail(cause.FieldInvalid, imageArg, "GKE Sandbox runs only on the image COS_CONTAINERD.",
			"Use that:"+p.setText(imageArg, "COS_CONTAINERD"))
	}
	if other, comesFirst := p.ordinaryPool(isSandboxed); other == nil && comesFirst == facts.No {
		p.warn(cause.FieldInvalid, "node_config.sandbox_config",
			"GKE documents that a cluster needs a pool without GKE Sandbox for its system pods, and this one has none.", "Add such a pool.")
	}
}

// ordinaryPool looks for a pool that is not special, and so can run the system pods.
// comesFirst says whether the cluster has one by the time p is created. If it has
// none, planned is one that the run creates but that p does not wait for, or nil.
func (p *pool) ordinaryPool(special func(*container.NodeConfig) bool) (planned *pool, comesFirst facts.Answer) {
	c := p.cluster
	if slices.ContainsFunc(c.keptPools(), func(live *container.NodePool) bool { return !special(live.Config) }) {
		return nil, facts.Yes
	}
	if c.mayHaveOtherPools() {
		return nil, facts.Perhaps
	}
	for _, other := range c.pools {
		// A temporary default pool is gone before Terraform creates the separate ones.
		if special(other.config) || (other.temporary && p.want.Kind == spec.Separate) {
			continue
		}
		comesWithCluster := other.want.Kind != spec.Separate
		if comesWithCluster || p.pass.declared.waitsFor(p.Instance, other.Instance) {
			return nil, facts.Yes
		}
		planned = other
	}
	return planned, facts.No
}

// mayHaveOtherPools reports whether the cluster may have pools that are neither declared here nor seen.
func (c *cluster) mayHaveOtherPools() bool {
	if c.autopilot() || c.autoProvisions() || c.pass.declared.whyIncomplete != "" {
		return true
	}
	if !c.creating {
		return c.liveIfKept() == nil || len(c.liveIfKept().NodePools) == 0 // The reply may have left them out.
	}
	ofUnknownCluster := func(other *cluster) bool { return other.want.DeclaredElsewhere && other.id.Cluster == "" }
	return c.whyUnknown("remove_default_node_pool", "node_pool", "cluster_autoscaling.enabled") != "" ||
		slices.ContainsFunc(c.pass.clusters, ofUnknownCluster)
}
