package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/lazy"
	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// This file holds the rules about what fails only when the Google provider makes the requests.

// providerMayBe says whether the provider may be older than a major version,
// and whether it may be that or newer. With no version named, it may be either.
func (s *subject) providerMayBe(major int) (older, newer bool) {
	if s.Provider == nil {
		return true, true
	}
	constraints, err := version.NewConstraint(s.Provider.Version)
	if err != nil {
		return true, true
	}
	// Constraints can only be tested against a version. So try those that they
	// name, and the lowest and highest version on each side of major.
	candidates := versionsIn().FindAllString(s.Provider.Version, -1)
	candidates = append(candidates, "0.1", fmt.Sprintf("%d.999", major-1), fmt.Sprint(major), "999")
	for _, candidate := range candidates {
		if v, err := version.NewVersion(candidate); err == nil && constraints.Check(v) {
			older = older || v.Segments()[0] < major
			newer = newer || v.Segments()[0] >= major
		}
	}
	if !older && !newer {
		return true, true
	}
	return older, newer
}

var versionsIn = lazy.Regexp(`[0-9]+(\.[0-9]+)*`)

// createdByProvider reports whether Terraform creates the cluster.
func (c *cluster) createdByProvider() bool { return c.creating && c.underTerraform() }

// checkProviderCreate is for what the provider refuses itself, some of it only once it is applying.
func checkProviderCreate(c *cluster) {
	if !c.createdByProvider() {
		return
	}
	c.checkNodeVersionOnCreate()
	written := c.asWritten()
	if !c.fromPlan() && spec.IsZone(c.id.Location) && slices.Contains(written.texts("node_locations"), c.id.Location) {
		c.fail(cause.FieldInvalid, "node_locations",
			fmt.Sprintf("The provider refuses a zonal cluster's own zone, %s, in node_locations.", c.id.Location), "List only the other zones.")
	}
	mayProvisionNodes := c.autopilot() || c.autoProvisions() || c.whyUnknown("enable_autopilot", "cluster_autoscaling.enabled") != ""
	if len(c.texts(autoConfigTagsArg)) > 0 && !mayProvisionNodes {
		c.fail(cause.FieldInvalid, autoConfigTagsArg,
			"The provider refuses network tags in node_pool_auto_config without Autopilot or node auto-provisioning.",
			"Set tags in each pool's node_config.")
	}
	c.checkOuterPodBlock()
}

// rfc1918Blocks are the only ranges that the provider takes for cluster_ipv4_cidr.
var rfc1918Blocks = blocksOf("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")

func (c *cluster) checkOuterPodBlock() {
	written := c.asWritten()
	block := written.text(outerPodBlockArg)
	if c.fromPlan() || block == "" {
		return
	}
	fix := "Use the argument of ip_allocation_policy:" + c.setText(podBlockArg, block)
	switch prefix := prefixOf(block); {
	case written.has("ip_allocation_policy"):
		written.fail(cause.FieldInvalid, outerPodBlockArg, "The provider refuses cluster_ipv4_cidr beside ip_allocation_policy.", fix)
	case prefix.IsValid() && !rfc1918Blocks.hold(prefix):
		written.fail(cause.FieldInvalid, outerPodBlockArg, "The provider takes only an RFC 1918 range for cluster_ipv4_cidr.", fix)
	}
}

func (c *cluster) checkNodeVersionOnCreate() {
	const argument = "node_version"
	// The provider compares the two without their -gke suffixes.
	kubernetesPart := func(version string) string { return strings.Split(version, "-")[0] }
	switch node := c.text(argument); {
	case node == "":
	case c.removesDefaultPool():
		c.fail(cause.FieldInvalid, argument,
			"The provider refuses node_version beside remove_default_node_pool.", "Remove it, and set version on the pools.")
	case c.whyUnknown(masterVersionArg) == "" && kubernetesPart(node) != kubernetesPart(c.text(masterVersionArg)):
		c.fail(cause.VersionSkew, argument,
			"The provider creates a cluster only if node_version is unset or the same as min_master_version.",
			"Remove it, or make the two the same:"+c.setText(masterVersionArg, node))
	}
}

// checkServicesBesideConfigs is for the older and the newer way to set logging and
// monitoring. The provider sends both in one create, and GKE refuses any mix of them.
func checkServicesBesideConfigs(c *cluster) {
	if !c.createdByProvider() {
		return
	}
	written := c.asWritten()
	for _, service := range []string{"logging_service", "monitoring_service"} {
		for _, config := range []string{"logging_config", "monitoring_config"} {
			if written.text(service) == "" || !written.has(config) {
				continue
			}
			// A refusal is on record only for a block that lists components.
			written.report(errorIf(len(written.texts(config+".enable_components")) > 0), cause.FieldInvalid, service,
				fmt.Sprintf("The provider sends %s and %s in one request, and GKE refuses the two together.", service, config),
				"Remove "+service+", and choose what is collected with enable_components.")
			break
		}
	}
}

// checkNetworkPolicyAddon is for a cluster that turns network policy on, which GKE does only once the add-on is on.
func checkNetworkPolicyAddon(c *cluster) {
	const addonOffArg = "addons_config.network_policy_config.disabled"
	live := c.liveIfKept()
	if !c.underTerraform() || live == nil || !c.isTrue("network_policy.enabled") || !c.sends("network_policy.enabled") {
		return
	}
	addons := live.AddonsConfig
	offNow := addons != nil && addons.NetworkPolicyConfig != nil && addons.NetworkPolicyConfig.Disabled
	if offNow && !c.isFalse(addonOffArg) && c.canCheckArguments(cause.UpdateOutOfOrder, addonOffArg) {
		c.fail(cause.UpdateOutOfOrder, "network_policy",
			"GKE turns network policy on only once its add-on is on, and the provider does not see to that.",
			"Turn the add-on on too:"+c.set(addonOffArg, cty.False))
	}
}

// checkDefaultPoolUpdate knows that the provider sends a change to a cluster's
// own node settings to the pool named default-pool.
func checkDefaultPoolUpdate(c *cluster) {
	if !c.underTerraform() || c.creating || c.want.DeclaredElsewhere || c.mayHaveDefaultPool() {
		return
	}
	for _, argument := range []string{"node_version", "node_config"} {
		if c.arg(argument) == nil || !c.changesOwnNodes(argument) {
			continue
		}
		// It is an error only for a planned change of version, on a cluster that was seen to lack the pool.
		sure := c.fromPlan() && c.liveIfKept() != nil && argument == "node_version"
		c.report(errorIf(sure), cause.BadUpdateRequest, argument,
			fmt.Sprintf("The provider sends a change to the cluster's own %s to default-pool, which this cluster does not have.", argument),
			"Make the change on the pools, and leave the cluster's alone:"+c.ignoreChanges(argument))
	}
}

// changesOwnNodes reports whether node_version or node_config changes. The steps
// show that on the default pool if one is declared, and otherwise on the cluster.
func (c *cluster) changesOwnNodes(argument string) bool {
	onPool := argument
	if argument == "node_version" {
		onPool = "version"
	}
	return c.sends(argument) || slices.ContainsFunc(c.pools, func(p *pool) bool {
		return p.want.Kind == spec.Default && p.sends(argument, onPool)
	})
}

func (c *cluster) mayHaveDefaultPool() bool {
	live := c.liveIfKept()
	if live == nil {
		return !c.removesDefaultPool()
	}
	// A reply with no pools at all may have left them out.
	return len(live.NodePools) == 0 || gcp.PoolOf(live, spec.DefaultPoolName) != nil
}

// checkProviderCrashes knows the settings on which the provider has crashed.
func checkProviderCrashes(c *cluster) {
	if !c.underTerraform() || c.want.DeclaredElsewhere {
		return
	}
	const groupsArg, filterArg = "authenticator_groups_config", "notification_config.pubsub.filter"
	noGroup := c.text(securityGroupArg) == "" && c.whyUnknown(securityGroupArg) == ""
	if !c.fromPlan() && c.asWritten().has(groupsArg) && c.sends(groupsArg) && noGroup {
		c.warn(cause.ProviderCrash, groupsArg,
			"Versions of the provider have crashed on an authenticator_groups_config with no group.", "Remove the block.")
	}
	if c.has(filterArg) && c.sends(filterArg) && len(c.arg(filterArg+".event_type").List()) == 0 {
		c.warn(cause.ProviderCrash, filterArg,
			"Versions of the provider have crashed on a notification filter with no event type.",
			"Remove the filter block, which lets every event through.")
	}
	if c.Provider == nil || !c.creating {
		return
	}
	if pinned := spec.Version(strings.TrimLeft(c.Provider.Version, "= v")); pinned.Valid() && pinned.Compare("2.11") < 0 {
		c.warn(cause.ProviderCrash, "",
			fmt.Sprintf("Version %s of the provider crashes on reading a new cluster, and loses it from the state.", pinned),
			"Use version 2.11 or later, and then run:"+command("terraform", "init", "-upgrade"))
	}
}
