package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about organisation policy.

const acceptedThenFails = "GKE accepts the request and then cannot make the VMs."

// policyDoubt is a sentence on why a constraint on VMs may not stop the pool, or "".
func (p *pool) policyDoubt(k constraint) string {
	if p.startsEmpty() {
		return "The pool starts with no nodes, so that shows only when it grows."
	}
	return k.doubt()
}

// settingDoubt is policyDoubt for a setting that Config Controller chooses itself.
func (p *pool) settingDoubt(k constraint) string {
	if p.pass.controller != nil {
		return "Google does not document whether Config Controller's nodes meet it."
	}
	return p.policyDoubt(k)
}

// setOrElse returns the start of a fix that sets an argument, and leads on to an exemption.
func (p *pool) setOrElse(advice, argument string, value cty.Value) string {
	if p.pass.controller != nil {
		return "No flag changes that, so "
	}
	return advice + p.set(argument, value) + "\nOr "
}

func checkExternalIPPolicy(p *pool) {
	if !p.makesVMs() && !p.sends(poolPrivateArg) {
		return
	}
	k := p.cluster.constraint("compute.vmExternalIpAccess")
	private, whyUnknown := p.private()
	if private || !k.forbidsNodes() || !p.canCheck(whyUnknown, k.cause) {
		return
	}
	argument := clusterPrivateArg
	if !p.cluster.creating || p.isFalse(poolPrivateArg) {
		argument = poolPrivateArg
	}
	p.failUnless(p.policyDoubt(k), k.cause, argument,
		"The nodes would have external addresses, which the organisation policy "+k.name+" forbids. "+acceptedThenFails,
		p.setOrElse("Make the nodes private, with Cloud NAT if they must reach the internet:", argument, cty.True)+k.reset())
}

func checkShieldedPolicy(p *pool) {
	const argument = "node_config.shielded_instance_config.enable_secure_boot"
	k := p.cluster.constraint("compute.requireShieldedVm")
	secureBoot := p.config.ShieldedInstanceConfig != nil && p.config.ShieldedInstanceConfig.EnableSecureBoot
	if live := p.keptConfig(); p.arg(argument) == nil && live.ShieldedInstanceConfig != nil {
		secureBoot = secureBoot || live.ShieldedInstanceConfig.EnableSecureBoot
	}
	if !p.makesVMs() || secureBoot || !k.enforced() || !p.canCheckArguments(k.cause, argument) {
		return
	}
	p.failUnless(p.settingDoubt(k), k.cause, argument,
		"The nodes would lack Secure Boot, which the organisation policy "+k.name+" requires. "+acceptedThenFails,
		p.setOrElse("Turn it on; enable_shielded_nodes is something else:", argument, cty.True)+k.stopEnforcing())
}

func checkCMEKPolicy(p *pool) {
	// A key that is still unknown is a key all the same.
	if !p.creating || p.config.BootDiskKmsKey != "" || p.arg(bootKeyArg).Unknown() {
		return
	}
	k := p.cluster.constraint("gcp.restrictNonCmekServices")
	if !k.forbidsValue(func(api string) facts.Answer { return facts.AnswerOf(api == containerAPI || api == computeAPI) }) {
		return
	}
	key := kmsKey{"PROJECT", p.cluster.region(), "RING", "KEY"}
	p.failUnless(p.settingDoubt(k), k.cause, bootKeyArg,
		"The nodes' boot disks would have no key of yours, which the organisation policy "+k.name+" requires.",
		p.setOrElse("Name a key:", p.nodeArgument("boot_disk_kms_key"), cty.StringVal(key.path()))+k.reset())
}

func checkForwardingPolicy(p *pool) {
	c := p.cluster
	k := c.constraint("compute.vmCanIpForward")
	if !p.makesVMs() || !k.forbidsNodes() {
		return
	}
	fix := "To let them, " + k.allow("under:projects/"+c.id.Project)
	if c.routesBased() {
		p.failUnless(p.policyDoubt(k), k.cause, "",
			"The nodes of a routes-based cluster forward IP packets, which the organisation policy "+k.name+" forbids.", fix)
		return
	}
	p.warn(k.cause, "",
		"The organisation policy "+k.name+" forbids IP forwarding, which GKE's nodes have asked for. "+
			"Those of a VPC-native cluster may do without.", fix)
}

func checkSerialPolicy(p *pool) {
	const key = "serial-port-logging-enable"
	k := p.cluster.constraint("compute.disableSerialPortLogging")
	turnedOff := strings.EqualFold(cmp.Or(p.config.Metadata[key], p.keptConfig().Metadata[key]), "false")
	if !p.makesVMs() || turnedOff || !k.enforced() || !p.canCheckArguments(k.cause, metadataArg) {
		return
	}
	if p.byAutopilot || p.pass.controller != nil {
		p.warn(k.cause, "",
			"The organisation policy "+k.name+" has kept Google's managed clusters from making any node, since theirs log to the serial port.",
			"To be safe, "+k.stopEnforcing())
		return
	}
	metadata := cty.MapVal(map[string]cty.Value{"disable-legacy-endpoints": cty.StringVal("true"), key: cty.StringVal("false")})
	p.failUnless(p.policyDoubt(k), k.cause, metadataArg,
		"The nodes would log to the serial port, which the organisation policy "+k.name+" forbids, so none would be made.",
		p.setOrElse("Add this to their metadata:", metadataArg, metadata)+k.stopEnforcing())
}

// checkImagePolicy only warns, since GKE's own images are exempt in some projects.
func checkImagePolicy(p *pool) {
	source := "projects/gke-node-images"
	switch {
	case isWindows(p.config):
		source = "projects/gke-windows-node-images"
	case strings.HasPrefix(strings.ToUpper(p.config.ImageType), "UBUNTU"):
		source = "projects/ubuntu-os-gke-cloud"
	}
	k := p.cluster.constraint("compute.trustedImageProjects")
	isSource := func(value string) facts.Answer { return facts.AnswerOf(value == source) }
	if p.makesVMs() && k.forbidsValue(isSource) && p.pass.firstTime("images", p.cluster.id.Project, source) {
		p.warn(k.cause, imageArg,
			fmt.Sprintf("The organisation policy %s does not trust %s, where the nodes' image comes from. Their VMs may be refused.",
				k.name, source),
			"If they are, "+k.allow(source))
	}
}

const (
	// googleOrganisation holds the projects in which GKE runs control planes.
	googleOrganisation = "organizations/433637338589"
	// lastPeeredMinor is the last minor version whose private clusters peer with
	// their control plane's network. Later ones use Private Service Connect.
	lastPeeredMinor = 28
)

func checkPeeringPolicy(c *cluster) {
	if !c.creating || !privateByDefault(c.api) {
		return
	}
	k := c.constraint("compute.restrictVpcPeering")
	exemption := k.allow("under:" + googleOrganisation)
	if c.pass.controller != nil {
		if k.forbidsValue(c.coversControlPlanes) {
			c.failUnless(k.doubt(), k.cause, "",
				"Config Controller peers your network with one of Google's, which the organisation policy "+k.name+" forbids. "+
					"The create fails after some nine minutes, and Google removes what it made.",
				"To allow peering with Google, "+exemption+"\nTo try regardless, pass --skip "+string(k.cause)+".")
		}
		return
	}
	version, whyUnknown := c.masterVersion()
	if c.canCheck(whyUnknown, k.cause) && version.Minor() <= lastPeeredMinor && k.forbidsValue(c.coversControlPlanes) {
		c.failUnless(k.doubt(), k.cause, "private_cluster_config",
			fmt.Sprintf("A private cluster of version %s peers with a network of Google's, which the organisation policy %s forbids. "+
				"The create fails after several minutes.", version, k.name),
			"Use version 1.29 or later, which needs no peering. Or "+exemption)
	}
}

// coversControlPlanes says whether a value of the peering policy stands for the networks of GKE's control planes.
func (c *cluster) coversControlPlanes(value string) facts.Answer {
	holder, under := strings.CutPrefix(value, "under:")
	switch {
	case holder == googleOrganisation:
		return facts.Yes
	case strings.Contains(value, "projects/gke-prod-"):
		return facts.Perhaps
	case under && strings.HasPrefix(holder, "folders/") && c.isUnder(holder) != facts.Yes:
		return facts.Perhaps // A folder that is not the user's own may be Google's.
	}
	return facts.No
}

func checkLocationPolicy(c *cluster) {
	if !c.makesVMs() {
		return
	}
	k := c.constraint("gcp.resourceLocations")
	if c.local.ReadsNothing() {
		c.noteFailure(c.local.Policy(c.id.Project, k.name), k.cause)
		return
	}
	if c.creating && k.forbidsLocation(c.id.Location) {
		k.reportLocation(&c.subject, "location", c.id.Location)
		return
	}
	for _, p := range c.pools {
		if !p.makesVMs() {
			continue
		}
		for _, zone := range p.zones() {
			if spec.Region(zone) == c.region() && k.forbidsLocation(zone) {
				k.reportLocation(&p.subject, "node_locations", zone)
				break
			}
		}
	}
}

func (k constraint) forbidsLocation(location string) bool {
	return k.forbids(func(policy facts.Policy) facts.Answer { return policy.PermitsLocation(location) })
}

func (k constraint) reportLocation(s *subject, argument, location string) {
	choose := "Choose another location."
	if allowed := k.policy().Value.Allowed; len(allowed) > 0 {
		choose = "Choose a location that it allows: " + text.List(allowed) + "."
	}
	s.failUnless(k.doubt(), k.cause, argument,
		fmt.Sprintf("The organisation policy %s does not allow %s.", k.name, location),
		choose+" Or "+k.allow("in:"+spec.Region(location)+"-locations"))
}
