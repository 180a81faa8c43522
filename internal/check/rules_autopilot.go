package check

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/cause"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file holds the rules about what Autopilot manages itself.

// conflictsWithAutopilot lists the arguments that the provider refuses beside enable_autopilot.
var conflictsWithAutopilot = []string{
	"node_pool", "remove_default_node_pool", "default_max_pods_per_node", "enable_shielded_nodes", "network_policy",
	"enable_intranode_visibility", "binary_authorization.enabled", "cluster_autoscaling.enabled", "cluster_autoscaling.resource_limits",
	"addons_config.network_policy_config", "addons_config.dns_cache_config", "addons_config.stateful_ha_config",
}

func checkAutopilotConflicts(c *cluster) {
	// The provider's rule holds for false too. A plan has passed it already.
	writtenFalse := c.isFalse("enable_autopilot") && c.underTerraform() && !c.fromPlan()
	if !c.creating || (!c.autopilot() && !writtenFalse) {
		return
	}
	for _, argument := range conflictsWithAutopilot {
		switch {
		case !c.wrote(argument):
		case c.autopilot():
			c.asWritten().fail(cause.AutopilotIncompatible, argument,
				fmt.Sprintf("Autopilot manages what %s sets, so the two are refused together.", argument), "Remove "+argument+".")
		default:
			c.fail(cause.AutopilotIncompatible, "enable_autopilot",
				fmt.Sprintf("The provider refuses %s beside enable_autopilot, even when that is false.", argument),
				"Leave enable_autopilot out, or make it null:"+c.set("enable_autopilot", cty.NullVal(cty.Bool)))
		}
	}
}

// wrote reports whether the user is known to have set an argument that conflicts with
// Autopilot. A plan also holds defaults and what GKE set, so there only two values prove it.
func (c *cluster) wrote(argument string) bool {
	written := c.asWritten()
	switch {
	case !c.fromPlan():
		return written.has(argument)
	case c.Planned.Action != model.Create:
		return false
	case argument == "network_policy":
		return written.isTrue("network_policy.enabled")
	case argument == "default_max_pods_per_node":
		pods, _ := written.arg(argument).Int()
		return pods > 0
	}
	return false
}

func checkAutopilotSettings(c *cluster) {
	if !c.autopilot() {
		return
	}
	if c.creating && isZone(c.id.Location) {
		c.fail(cause.AutopilotIncompatible, "location",
			fmt.Sprintf("An Autopilot cluster must be regional, and %s is a zone.", c.id.Location),
			"Use its region:"+c.setText("location", c.region()))
	}
	const kubeletArg = "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled"
	if c.sends(kubeletArg) && c.text(kubeletArg) != "" {
		c.fail(cause.AutopilotIncompatible, kubeletArg, "Autopilot refuses kubelet settings under node_pool_defaults.",
			"Move it to where Autopilot takes it:"+
				c.setText("node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled", c.text(kubeletArg)))
	}
	c.checkIgnoredAccount()
	for _, p := range c.pools {
		if p.creating && p.want.Kind == spec.Separate {
			p.fail(cause.AutopilotIncompatible, "cluster",
				"Autopilot makes its own nodes and refuses a node pool.", "Remove the pool, or use a Standard cluster.")
		}
	}
}

// checkIgnoredAccount is for node_config.service_account, which Autopilot accepts and does not use.
func (c *cluster) checkIgnoredAccount() {
	const instead = provisioningDefaultsArg + ".service_account"
	if c.want.DeclaredElsewhere || !c.sends(accountArg) || !c.namesNodeAccount() || c.maySet(instead) {
		return
	}
	written := c.asWritten()
	email := written.text(accountArg)
	fix := "Move it to " + instead + "."
	if email != "" {
		fix = "Move it to auto_provisioning_defaults.service_account:" + c.setText(instead, email)
	}
	written.warn(cause.AutopilotIncompatible, accountArg,
		"Autopilot ignores node_config, so the nodes would run as Compute Engine's default account and not as this one.", fix)
}

// namesNodeAccount reports whether the cluster's own node_config names an account other than the default one.
func (c *cluster) namesNodeAccount() bool {
	account := c.asWritten().arg(accountArg)
	if email := account.TextOrEmpty(); email != "" && email != "default" {
		return true
	}
	if c.pass.declared.referred(account, accountType) != nil {
		return true
	}
	// In a plan, an account that is not set is unknown too.
	return account.Unknown() && !c.fromPlan()
}

// maySet reports whether an argument is set, even if to a value that is not known yet.
func (c *cluster) maySet(argument string) bool {
	value := c.arg(argument)
	if c.fromPlan() && value.Unknown() {
		// A plan also shows as unknown what is left to the provider, which refers to nothing.
		return len(value.Refs) > 0
	}
	return value != nil
}
