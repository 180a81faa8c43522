package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about cluster settings that need, or exclude, each other.

// prerequisite is something that other settings need the cluster to have.
type prerequisite struct {
	name string
	has  func(*cluster) facts.Answer
	fix  func(*cluster) string
}

var (
	workloadIdentity  = prerequisite{"Workload Identity", (*cluster).hasWorkloadIdentity, (*cluster).addWorkloadIdentity}
	dataplaneV2       = prerequisite{"Dataplane V2", (*cluster).hasDataplaneV2, (*cluster).addDataplaneV2}
	vpcNative         = prerequisite{"VPC-native networking", (*cluster).isVPCNative, (*cluster).makeVPCNative}
	httpLoadBalancing = prerequisite{"the HTTP load balancing add-on", (*cluster).hasHTTPLoadBalancing, (*cluster).addHTTPLoadBalancing}
)

// dependentSettings lists the values that need something else. Where the severity
// is Warning, Google documents the need, but a refusal is not on record.
var dependentSettings = []struct {
	argument, value string
	needs           prerequisite
	severity        Severity
}{
	{"addons_config.config_connector_config.enabled", "true", workloadIdentity, Error},
	{"addons_config.gcs_fuse_csi_driver_config.enabled", "true", workloadIdentity, Warning},
	{"addons_config.gke_backup_agent_config.enabled", "true", workloadIdentity, Warning},
	{"secret_manager_config.enabled", "true", workloadIdentity, Warning},
	{"mesh_certificates.enable_certificates", "true", workloadIdentity, Warning},
	{"enable_multi_networking", "true", dataplaneV2, Error},
	{"enable_fqdn_network_policy", "true", dataplaneV2, Error},
	{"ip_allocation_policy.stack_type", "IPV4_IPV6", dataplaneV2, Error},
	{"enable_cilium_clusterwide_network_policy", "true", dataplaneV2, Warning},
	{"in_transit_encryption_config", "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT", dataplaneV2, Warning},
	{"monitoring_config.advanced_datapath_observability_config.enable_relay", "true", dataplaneV2, Warning},
	{"datapath_provider", "ADVANCED_DATAPATH", vpcNative, Error},
	{"gateway_api_config.channel", "CHANNEL_STANDARD", vpcNative, Warning},
	{"gateway_api_config.channel", "CHANNEL_STANDARD", httpLoadBalancing, Warning},
	{"enable_l4_ilb_subsetting", "true", httpLoadBalancing, Warning},
	{"addons_config.cloudrun_config.disabled", "false", httpLoadBalancing, Warning},
}

func checkPrerequisites(c *cluster) {
	for _, setting := range dependentSettings {
		if !c.sends(setting.argument) || !strings.EqualFold(c.text(setting.argument), setting.value) {
			continue
		}
		switch setting.needs.has(c) {
		case facts.No:
			c.report(setting.severity, cause.FieldInvalid, setting.argument,
				fmt.Sprintf("%s = %s needs %s, which the cluster does not have.", setting.argument, setting.value, setting.needs.name),
				setting.needs.fix(c))
		case facts.Perhaps:
			c.notChecked("whether the cluster has "+setting.needs.name+" is not known", cause.FieldInvalid)
		}
	}
}

func (c *cluster) hasDataplaneV2() facts.Answer {
	const advanced = "ADVANCED_DATAPATH"
	live := c.liveIfKept()
	switch {
	case c.autopilot(), c.api.NetworkConfig != nil && c.api.NetworkConfig.DatapathProvider == advanced:
		return facts.Yes
	case live != nil && live.NetworkConfig != nil:
		return facts.AnswerOf(live.NetworkConfig.DatapathProvider == advanced)
	case !c.creating || c.whyUnknown("datapath_provider", "enable_autopilot") != "":
		return facts.Perhaps
	}
	return facts.No
}

func (c *cluster) addDataplaneV2() string {
	return "Remove the setting, or add:" + c.setText("datapath_provider", "ADVANCED_DATAPATH")
}

func (c *cluster) isVPCNative() facts.Answer { return facts.AnswerOf(!c.routesBased()) }

func (c *cluster) makeVPCNative() string {
	return "Move the cluster's cluster_ipv4_cidr, if it is set, into ip_allocation_policy as cluster_ipv4_cidr_block, and set:" +
		c.setText("networking_mode", "VPC_NATIVE")
}

const httpLoadBalancingOffArg = "addons_config.http_load_balancing.disabled"

func (c *cluster) hasHTTPLoadBalancing() facts.Answer {
	return facts.AnswerOf(!c.isTrue(httpLoadBalancingOffArg))
}

func (c *cluster) addHTTPLoadBalancing() string {
	return "Remove the setting, or turn the add-on on:" + c.set(httpLoadBalancingOffArg, cty.False)
}

func checkDataplane(c *cluster) {
	if c.want.DeclaredElsewhere {
		return
	}
	advanced := c.text("datapath_provider") == "ADVANCED_DATAPATH"
	if advanced && c.isTrue("network_policy.enabled") && c.sends("network_policy", "datapath_provider") {
		c.fail(cause.FieldInvalid, "network_policy",
			"GKE refuses network_policy beside ADVANCED_DATAPATH, which enforces network policies itself.", "Remove the network_policy block.")
	}
	if c.creating && c.routesBased() && c.usesSharedVPC() {
		c.fail(cause.FieldInvalid, "network", "A Shared VPC takes only VPC-native clusters, and this one is routes-based.", c.makeVPCNative())
	}
}

// requiredWhen lists the arguments that GKE needs once another has a value.
var requiredWhen = []struct{ argument, value, needs string }{
	{"database_encryption.state", "ENCRYPTED", "database_encryption.key_name"},
	{"notification_config.pubsub.enabled", "true", "notification_config.pubsub.topic"},
}

func checkIncompleteBlocks(c *cluster) {
	for _, rule := range requiredWhen {
		missing := c.text(rule.needs) == "" && c.whyUnknown(rule.needs) == ""
		if missing && c.sends(rule.argument, rule.needs) && c.text(rule.argument) == rule.value {
			c.fail(cause.FieldInvalid, rule.argument,
				fmt.Sprintf("GKE refuses %s = %s without %s.", rule.argument, rule.value, c.nameOf(rule.needs)),
				"Set "+rule.needs+", or remove the block.")
		}
	}
}

// checkAutoProvisioning is for node auto-provisioning, which needs limits on the whole cluster.
func checkAutoProvisioning(c *cluster) {
	const argument = "cluster_autoscaling.resource_limits"
	if c.autopilot() || !c.isTrue("cluster_autoscaling.enabled") || !c.sends("cluster_autoscaling.enabled", argument) {
		return
	}
	lacking := []string{"cpu", "memory"}
	for _, block := range c.arg(argument).List() {
		limit := c.at(block)
		if !limit.canCheckArguments(cause.FieldInvalid, "resource_type") {
			return
		}
		resource := limit.text("resource_type")
		lacking = slices.DeleteFunc(lacking, func(name string) bool { return strings.EqualFold(name, resource) })
		least, _ := limit.arg("minimum").Int()
		if most, known := limit.arg("maximum").Int(); known && most > 0 && least > most {
			limit.fail(cause.FieldInvalid, "maximum",
				fmt.Sprintf("The minimum for %s, %d, is above its maximum, %d.", resource, least, most), "Lower the minimum, or raise the maximum.")
		}
	}
	if len(lacking) == 0 {
		return
	}
	doubt := ""
	if c.arg("cluster_autoscaling.default_compute_class_enabled") != nil && !c.isFalse("cluster_autoscaling.default_compute_class_enabled") {
		doubt = "A default compute class may do without."
	}
	c.failUnless(doubt, cause.FieldInvalid, "cluster_autoscaling.enabled",
		"GKE refuses node auto-provisioning without resource_limits for both cpu and memory, "+
			"and the cluster has none for "+text.List(lacking)+".",
		"Add a block with a maximum for each, or to scale only your own pools, use their autoscaling blocks and set:"+
			c.set("cluster_autoscaling.enabled", cty.False))
}

// checkComponents is for logs and metrics, of which GKE collects none without those of the system.
func checkComponents(c *cluster) {
	const system = "SYSTEM_COMPONENTS"
	for _, argument := range []string{"logging_config.enable_components", "monitoring_config.enable_components"} {
		components := c.texts(argument)
		if len(components) > 0 && !slices.Contains(components, system) && c.sends(argument) && c.canCheckArguments(cause.FieldInvalid, argument) {
			c.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("GKE refuses %s without %s.", text.List(components), system),
				"Add it:"+c.setList(argument, append([]string{system}, components...)))
		}
	}
}
