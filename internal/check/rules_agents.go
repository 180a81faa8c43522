package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about the roles of Google's own service agents.
//
// A missing role's doubt is a sentence on why the agent may have the permissions
// after all, or "". With a doubt, the finding is a warning that ends with it.

const (
	serviceAgentRole = "roles/container.serviceAgent"
	hostAgentRole    = "roles/container.hostServiceAgentUser"
	networkUserRole  = "roles/compute.networkUser"
)

// In each of these lists, the first role is the usual one and the others would do.
var (
	vmCreatorRoles = []string{
		"roles/editor", "roles/owner", "roles/compute.instanceGroupManagerServiceAgent",
		"roles/compute.admin", "roles/compute.instanceAdmin.v1", "roles/compute.instanceAdmin",
	}
	hostAgentRoles   = []string{hostAgentRole, serviceAgentRole, "roles/container.admin", "roles/editor", "roles/owner"}
	networkUserRoles = []string{
		networkUserRole, serviceAgentRole, "roles/editor", "roles/owner", "roles/compute.admin", "roles/compute.networkAdmin",
		"roles/compute.instanceAdmin", "roles/compute.instanceAdmin.v1", "roles/compute.loadBalancerAdmin", "roles/composer.sharedVpcAgent",
	}
)

// gkeAgent returns GKE's service agent in the project of that number.
func gkeAgent(number string) string {
	return memberOf("service-" + number + "@container-engine-robot.iam.gserviceaccount.com")
}

// apisAgent returns the Google APIs service agent, which makes the VMs of instance groups.
func apisAgent(number string) string { return memberOf(number + "@cloudservices.gserviceaccount.com") }

// computeAgent returns Compute Engine's service agent, which encrypts disks.
func computeAgent(number string) string {
	return memberOf("service-" + number + "@compute-system.iam.gserviceaccount.com")
}

func checkServiceAgents(c *cluster) {
	project := c.id.Project
	if !c.makesVMs() || !c.pass.firstTime("agents", project) {
		return
	}
	number := c.cloud.Number(project)
	if !c.canCheckFact(number, cause.ServiceAgentRoleMissing) {
		return
	}
	c.cloud.ProjectGrants(project) // This read starts now, and not once the state of the API is in.
	if !c.mayBeOff(containerAPI) {
		c.checkGKEAgent(gkeAgent(number.Value))
		c.checkAPIsAgent(apisAgent(number.Value))
	}
}

func (c *cluster) checkGKEAgent(agent string) {
	project := c.id.Project
	query := roleQuery{project: project, member: agent, roles: []string{serviceAgentRole}}
	missing, lacking := c.lacksRole(cause.ServiceAgentRoleMissing, query)
	if !lacking {
		return
	}
	message := fmt.Sprintf(`The GKE service agent %s lacks %s, so the create will fail, often with only "Failed to create cluster".`,
		emailOf(agent), serviceAgentRole)
	if len(missing.others) > 0 {
		// Google grants the role on the project itself. Another one there shows
		// that it was swapped, whatever cannot be seen further up.
		message += fmt.Sprintf(" It has %s, which is not enough.", text.List(missing.others))
		missing.mayInherit = false
	}
	missing.mayHaveIndirectly = missing.mayHaveIndirectly || slices.Contains(missing.others, "roles/owner")
	c.failUnless(missing.doubt(), cause.ServiceAgentRoleMissing, "", message, "Grant the role:"+grantCommand(project, agent, serviceAgentRole))
}

func (c *cluster) checkAPIsAgent(agent string) {
	project := c.id.Project
	missing, lacking := c.lacksRole(cause.ServiceAgentRoleMissing, roleQuery{project: project, member: agent, roles: vmCreatorRoles})
	if !lacking {
		return
	}
	message := fmt.Sprintf("The Google APIs service agent %s, which makes the nodes' VMs, has no role that lets it, "+
		"so they may fail with PERMISSIONS_ERROR.", emailOf(agent))
	c.warn(cause.ServiceAgentRoleMissing, "", addToHeadline(message, missing.doubt()),
		"Give it back its role:"+grantCommand(project, agent, vmCreatorRoles[0]))
}

const askHostAdministrator = "Have the host project's administrator run:"

func checkSharedVPC(c *cluster) {
	if !c.creating || !c.usesSharedVPC() {
		return
	}
	v := c.network()
	if !c.pass.firstTime("shared vpc", c.id.Project, v.key, v.subnet.key) {
		return
	}
	number := c.cloud.Number(c.id.Project)
	if !c.canCheckFact(number, cause.SharedVPCPermission) {
		return
	}
	c.checkHostAgentUser(gkeAgent(number.Value))
	if v.subnet.name == "" || c.id.Location == "" {
		c.notChecked(cmp.Or(v.subnet.whyRangesUnknown, "the subnet is not known"), cause.SharedVPCPermission)
		return
	}
	c.checkNetworkUser(gkeAgent(number.Value), Error)
	c.checkNetworkUser(apisAgent(number.Value), Warning)
}

func (c *cluster) checkHostAgentUser(agent string) {
	host := c.network().project
	missing, lacking := c.lacksRole(cause.SharedVPCPermission, roleQuery{project: host, member: agent, roles: hostAgentRoles})
	if !lacking {
		return
	}
	c.failUnless(missing.doubt(), cause.SharedVPCPermission, "network",
		fmt.Sprintf("The GKE service agent %s needs %s in the host project %s, and %s.",
			emailOf(agent), hostAgentRole, host, c.howLacking(host, agent, hostAgentRole)),
		askHostAdministrator+grantCommand(host, agent, hostAgentRole))
}

// checkNetworkUser reports an agent that may not use the subnet, with severity if there is no doubt.
func (c *cluster) checkNetworkUser(agent string, severity Severity) {
	host, s := c.network().project, c.network().subnet
	onSubnet := c.local.SubnetGrants(host, c.region(), s.name)
	query := roleQuery{project: host, member: agent, roles: networkUserRoles, nearer: []facts.Fact[[]facts.Binding]{onSubnet}}
	missing, lacking := c.lacksRole(cause.SharedVPCPermission, query)
	if !lacking {
		return
	}
	missing.mayHaveIndirectly = missing.mayHaveIndirectly || slices.ContainsFunc(missing.others, mayUseSubnets)
	if missing.doubt() != "" {
		severity = Warning
	}
	message := fmt.Sprintf("%s needs %s on subnet %s or in the host project %s, and %s.",
		emailOf(agent), networkUserRole, s.name, host, c.howLacking(host, agent, networkUserRole))
	c.report(severity, cause.SharedVPCPermission, "subnetwork", addToHeadline(message, missing.doubt()),
		askHostAdministrator+s.gcloud("add-iam-policy-binding", "--member="+agent, "--role="+networkUserRole))
}

// mayUseSubnets reports whether a role that is not among networkUserRoles may include the use of subnets. Many do.
func mayUseSubnets(role string) bool {
	return role != hostAgentRole && role != "roles/compute.securityAdmin" && !strings.HasSuffix(strings.ToLower(role), "viewer")
}

// howLacking says how a member comes to be without a role.
func (c *cluster) howLacking(project, member, role string) string {
	if grant := c.pass.declared.revoker(project, member, role); grant != nil {
		return "this plan takes it away by destroying " + grant.Address
	}
	return "does not have it"
}
