package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file holds the rules about a cluster's own settings, which need no read.

const longestName = 40

var (
	nameForm  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`) })
	notInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^a-z0-9]+`) })
	labelForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`) })
)

func checkName(s *subject, name string, longest int) {
	if !s.creating || !s.knows(cause.NameInvalid, "name") || name == "" || nameForm().MatchString(name) && len(name) <= longest {
		return
	}
	message := fmt.Sprintf("The name %q must have only lower-case letters, digits and hyphens, start with a letter and not end with a hyphen.", name)
	if nameForm().MatchString(name) {
		message = fmt.Sprintf("The name %q has %d characters, and the most is %d.", name, len(name), longest)
	}
	mended := strings.Trim(notInName().ReplaceAllString(strings.ToLower(name), "-"), "-")
	if !nameForm().MatchString(mended) {
		mended = "gke-" + mended
	}
	mended = strings.TrimRight(mended[:min(len(mended), longest)], "-")
	s.fail(cause.NameInvalid, "name", message, "Use a name such as "+mended+"."+s.setText("name", mended))
}

func checkClusterName(c *cluster) { checkName(&c.subject, c.id.Cluster, longestName) }

func checkPoolName(p *pool) {
	if !p.want.Generated && p.want.Kind != spec.Default {
		checkName(&p.subject, p.api.Name, longestName)
	}
}

func checkResourceLabels(s *subject, argument string, labels map[string]string) {
	if !s.touches(argument) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !labelForm().MatchString(key) || key == "" || strings.ContainsAny(key[:1], "0123456789_-") || !labelForm().MatchString(labels[key]) {
			s.fail(cause.FieldInvalid, argument, fmt.Sprintf("Google refuses the label %s = %q.", key, labels[key]),
				"Use up to 63 lower-case letters, digits, hyphens and underscores in its key and its value, and start the key with a letter.")
		}
	}
}

func (c *cluster) dataplaneV2() bool {
	return c.api.NetworkConfig != nil && c.api.NetworkConfig.DatapathProvider == "ADVANCED_DATAPATH"
}

func (c *cluster) workloadPool() string {
	return cmp.Or(c.api.WorkloadIdentityConfig, &container.WorkloadIdentityConfig{}).WorkloadPool
}

func checkClusterFields(c *cluster) {
	if c.want.External {
		return
	}
	checkResourceLabels(&c.subject, "resource_labels", c.api.ResourceLabels)
	if c.touches("network_policy", "datapath_provider") && c.is("network_policy.enabled", true) && c.dataplaneV2() {
		c.fail(cause.FieldInvalid, "network_policy", "GKE refuses network_policy beside ADVANCED_DATAPATH, which enforces network policies itself.", "Remove the network_policy block.")
	}
	const poolArg = "workload_identity_config.workload_pool"
	if own, project := c.workloadPool(), c.id.Project; c.touches(poolArg) && own != "" && mayBeID(project) && !strings.Contains(project, ":") && own != project+".svc.id.goog" {
		c.warn(cause.FieldInvalid, poolArg, fmt.Sprintf("GKE takes only the workload pool of the cluster's own project, not %q.", own), "Use that one:"+c.setText(poolArg, project+".svc.id.goog"))
	}
	if !c.pass.stack.Terraform || !c.creating {
		return
	}
	// The provider refuses these itself, and for the second only once it is applying.
	if node := c.text("node_version"); node != "" && c.want.Throwaway != nil {
		c.fail(cause.FieldInvalid, "node_version", "The provider refuses node_version beside remove_default_node_pool.", "Remove it, and set version on the pools.")
	} else if master := c.text("min_master_version"); node != "" && c.whyUnknown("min_master_version") == "" && strings.Split(node, "-")[0] != strings.Split(master, "-")[0] {
		c.fail(cause.VersionSkew, "node_version", "The provider creates a cluster only if node_version is unset or the same as min_master_version.",
			"Remove it, or make the two the same:"+c.setText("min_master_version", node))
	}
	if spec.IsZone(c.id.Location) && lists(c.Body.Get("node_locations"), c.id.Location) && c.Planned == nil {
		c.fail(cause.FieldInvalid, "node_locations", fmt.Sprintf("The provider refuses a zonal cluster's own zone, %s, in node_locations.", c.id.Location), "List only the other zones.")
	}
}

// checkIdentityRemoval is for a cluster that turns Workload Identity off, which its pools must give up first.
func checkIdentityRemoval(c *cluster) {
	const argument = "workload_identity_config"
	live := c.kept()
	if live == nil || !hasWorkloadPool(live) || !c.touches(argument) || c.arg(argument) == nil || c.workloadPool() != "" || c.whyUnknown(argument+".workload_pool") != "" {
		return
	}
	// A declared mode replaces the live one.
	uses := map[string]bool{}
	for _, pool := range live.NodePools {
		uses[pool.Name] = usesIdentity(pool.Config) && !c.pass.going[c.id.WithPool(pool.Name)]
	}
	for _, p := range c.pools {
		if p.config.WorkloadMetadataConfig != nil {
			uses[cmp.Or(p.live, p.api).Name] = usesIdentity(p.config)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(uses)), true) {
		c.fail(cause.FieldInvalid, argument, "GKE does not turn Workload Identity off while a pool uses GKE_METADATA.",
			"First apply this to every pool:"+c.setText("node_config.workload_metadata_config.mode", "GCE_METADATA"))
	}
}

func usesIdentity(config *container.NodeConfig) bool {
	return config != nil && config.WorkloadMetadataConfig != nil && config.WorkloadMetadataConfig.Mode == "GKE_METADATA"
}

func lists(list *model.Value, value string) bool {
	return slices.ContainsFunc(list.List(), func(element *model.Value) bool { return textOf(element) == value })
}

func checkPrivateConfig(c *cluster) {
	const endpointArg, networksArg = "private_cluster_config.enable_private_endpoint", "master_authorized_networks_config"
	if c.want.External || !c.touches("private_cluster_config", networksArg, "control_plane_endpoints_config") {
		return
	}
	private := c.is("private_cluster_config.enable_private_nodes", true)
	if private && c.routesBased() {
		c.fail(cause.PrivateConfigInvalid, "private_cluster_config.enable_private_nodes", "Private nodes need a VPC-native cluster, and this one is routes-based.",
			"Move cluster_ipv4_cidr, if it is set, into ip_allocation_policy as cluster_ipv4_cidr_block, and set:"+c.setText("networking_mode", "VPC_NATIVE"))
	}
	const subnetArg = "private_cluster_config.private_endpoint_subnetwork"
	if c.creating && c.masterBlock() != "" && (c.text(subnetArg) != "" || c.pass.declared.referred(c.arg(subnetArg), subnetType) != nil) {
		c.fail(cause.PrivateConfigInvalid, subnetArg, "GKE takes the control plane's addresses from master_ipv4_cidr_block or from private_endpoint_subnetwork, and refuses both.", "Remove one of the two.")
	}
	if written := version(c.api.InitialClusterVersion); c.creating && private && !c.autopilot() && c.arg(masterArg) == nil && c.arg(subnetArg) == nil && written.valid() && written.minor() <= lastPeeredMinor {
		c.warn(cause.PrivateConfigInvalid, "private_cluster_config", "Before version 1.29, a private cluster needs a range for its control plane.", "Give it a /28 that is free:"+c.setText(masterArg, "172.16.0.0/28"))
	}
	if !c.is(endpointArg, true) || c.is("control_plane_endpoints_config.ip_endpoints_config.enabled", false) {
		return
	}
	if c.arg(networksArg) == nil {
		c.fail(cause.PrivateConfigInvalid, endpointArg, "A cluster with only a private endpoint needs authorized networks turned on.",
			"Add the block, with the internal ranges that may reach it:"+c.setText(networksArg+".cidr_blocks.cidr_block", "10.0.0.0/8"))
	}
	if c.is(networksArg+".gcp_public_cidrs_access_enabled", true) {
		c.fail(cause.PrivateConfigInvalid, networksArg+".gcp_public_cidrs_access_enabled", "GKE refuses access from Google Cloud's public addresses to a cluster with only a private endpoint.",
			"Turn it off:"+c.set(networksArg+".gcp_public_cidrs_access_enabled", cty.False))
	}
	for _, block := range c.arg(networksArg + ".cidr_blocks").List() {
		if prefix := prefixOf(textOf(block.Get("cidr_block"))); prefix.IsValid() && prefix.Addr().Is4() && !within(prefix, privateBlocks) {
			c.at(block).fail(cause.PrivateConfigInvalid, "cidr_block", fmt.Sprintf("%s is not a private range, so GKE refuses to authorize it on a cluster with only a private endpoint.", prefix),
				"Remove the range, or keep the public endpoint:"+c.set(endpointArg, cty.False))
		}
	}
}

// at returns the subject as seen from one of its blocks, for a finding on that block's line.
func (s subject) at(block *model.Value) *subject {
	s.Args = block
	return &s
}

// conflictsWithAutopilot lists the arguments that the provider refuses beside enable_autopilot.
func conflictsWithAutopilot() []string {
	return strings.Fields(`node_pool remove_default_node_pool default_max_pods_per_node enable_shielded_nodes network_policy
		enable_intranode_visibility binary_authorization.enabled cluster_autoscaling.enabled cluster_autoscaling.resource_limits
		addons_config.network_policy_config addons_config.dns_cache_config addons_config.stateful_ha_config`)
}

// plannedBesideAutopilot reports whether a plan's value for a conflicting
// argument must have been written. A plan also holds defaults and what GKE set.
func (c *cluster) plannedBesideAutopilot(argument string) bool {
	if c.Planned.Action != model.Create {
		return false
	}
	on, _ := c.Body.Get("network_policy", "enabled").Bool()
	pods, _ := c.Body.Get("default_max_pods_per_node").Int()
	return argument == "network_policy" && on || argument == "default_max_pods_per_node" && pods > 0
}

func checkAutopilot(c *cluster) {
	if c.want.External && !c.autopilot() {
		return
	}
	if c.creating && (c.autopilot() || c.Planned == nil && c.is("enable_autopilot", false) && c.pass.stack.Terraform) {
		for _, argument := range conflictsWithAutopilot() {
			switch v := c.Body.Get(steps(argument)...); {
			case v == nil || v.Unknown():
			case c.Planned != nil && !c.plannedBesideAutopilot(argument):
			case c.autopilot():
				c.at(c.Body).fail(cause.AutopilotIncompatible, argument, fmt.Sprintf("Autopilot manages what %s sets, so the two are refused together.", argument), "Remove "+argument+".")
			default:
				c.fail(cause.AutopilotIncompatible, "enable_autopilot", fmt.Sprintf("The provider refuses %s beside enable_autopilot, even when that is false.", argument),
					"Leave enable_autopilot out, or make it null:"+c.set("enable_autopilot", cty.NullVal(cty.Bool)))
			}
		}
	}
	if !c.autopilot() {
		return
	}
	if c.creating && spec.IsZone(c.id.Location) && isRegion(c.region()) {
		c.fail(cause.AutopilotIncompatible, "location", fmt.Sprintf("An Autopilot cluster must be regional, and %s is a zone.", c.id.Location), "Use its region:"+c.setText("location", c.region()))
	}
	const kubeletArg = "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled"
	if c.touches(kubeletArg) && c.text(kubeletArg) != "" {
		c.fail(cause.AutopilotIncompatible, kubeletArg, "Autopilot refuses kubelet settings under node_pool_defaults.",
			"Move it to where Autopilot takes it:"+c.setText("node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled", c.text(kubeletArg)))
	}
	for _, p := range c.pools {
		if p.creating && p.want.Kind == spec.Separate {
			p.fail(cause.AutopilotIncompatible, "cluster", "Autopilot makes its own nodes and refuses a node pool.", "Remove the pool, or use a Standard cluster.")
		}
	}
}

func checkSecurityGroup(c *cluster) {
	const argument, prefix = "authenticator_groups_config.security_group", "gke-security-groups@"
	group := c.text(argument)
	if group == "" || !c.touches(argument) {
		return
	}
	_, domain, _ := strings.Cut(group, "@")
	switch {
	case !strings.HasPrefix(strings.ToLower(group), prefix):
		c.fail(cause.ReferenceMissing, argument, fmt.Sprintf("GKE takes only a group named gke-security-groups, not %q.", group),
			"Create that group with yours as a member, and name it:"+c.setText(argument, prefix+cmp.Or(domain, "DOMAIN")))
	case oneOf(domain, "example.com yourdomain.com your-domain.com"):
		c.warn(cause.ReferenceMissing, argument, fmt.Sprintf("%s looks like a placeholder, and GKE refuses a group that does not exist.", group), "Name the group of your own domain, or remove the block.")
	default:
		c.skip("whether a group exists can be read only in its own Workspace domain", cause.ReferenceMissing)
	}
}

// checkProviderFaults knows the settings on which the stock provider has crashed.
func checkProviderFaults(c *cluster) {
	if !c.pass.stack.Terraform || c.want.External {
		return
	}
	if block := c.Body.Get("authenticator_groups_config"); block != nil && !block.Unknown() && c.touches("authenticator_groups_config") &&
		c.text("authenticator_groups_config.security_group") == "" && c.whyUnknown("authenticator_groups_config.security_group") == "" && c.Planned == nil {
		c.warn(cause.ProviderCrash, "authenticator_groups_config", "Versions of the provider have crashed on an authenticator_groups_config with no group.", "Remove the block.")
	}
	const filterArg = "notification_config.pubsub.filter"
	if filter := c.arg(filterArg); filter != nil && !filter.Unknown() && c.touches(filterArg) && len(filter.Get("event_type").List()) == 0 {
		c.warn(cause.ProviderCrash, filterArg, "Versions of the provider have crashed on a notification filter with no event type.", "Remove the filter block, which lets every event through.")
	}
	if c.Provider == nil || !c.creating {
		return
	}
	pinned := version(strings.TrimLeft(c.Provider.Version, "= v"))
	if pinned.valid() && pinned.compare("2.11") < 0 {
		c.warn(cause.ProviderCrash, "", fmt.Sprintf("Version %s of the provider crashes on reading a new cluster, and loses it from the state.", pinned),
			"Use version 2.11 or later, and then run:\n  terraform init -upgrade")
	}
}
