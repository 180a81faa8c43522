package check

import (
	"cmp"
	"net/netip"
	"path"
	"slices"

	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file finds the subnet of a cluster or pool, in the cloud and among the declarations.

const (
	subnetType    = "google_compute_subnetwork"
	poolSubnetArg = "network_config.subnetwork"
)

// subnet is a subnetwork as it will be.
type subnet struct {
	project, region, name string
	// key is the same for all that use the subnet.
	key string
	// implied is true if the cluster names none, and gets its auto-mode network's.
	implied  bool
	declared *model.Instance
	live     facts.Fact[facts.Subnet]
	primary  netip.Prefix
	// secondary maps names to ranges. One that is unknown is not valid.
	secondary map[string]netip.Prefix
	// whyRangesUnknown says why the subnet may have more ranges than these, or is "".
	whyRangesUnknown string
	// googleAccess is whether Private Google Access is on.
	googleAccess facts.Answer
}

// missing reports whether the subnet neither exists nor is declared.
func (s subnet) missing() bool { return s.live.Absent && s.declared == nil }

// displayName returns how a message names the subnet.
func (s subnet) displayName() string { return cmp.Or(s.name, s.key) }

// gcloud returns a line of a fix that runs a command on the subnet.
func (s subnet) gcloud(verb string, flags ...string) string {
	return gcloud("compute networks subnets "+verb, append([]string{s.name, "--project=" + s.project, "--region=" + s.region}, flags...)...)
}

// subnet returns the subnet of the pool's nodes: its own, or else the cluster's.
func (p *pool) subnet() subnet {
	v := p.cluster.network()
	if !p.hasOwnSubnet() {
		return v.subnet
	}
	return p.cluster.findSubnet(v, reference{p.arg(poolSubnetArg), p.ownSubnetLink(), p.whyUnknown(poolSubnetArg)})
}

func (p *pool) ownSubnetLink() string {
	if p.api.NetworkConfig == nil {
		return ""
	}
	return p.api.NetworkConfig.Subnetwork
}

// hasOwnSubnet reports whether the pool names a subnet. In a plan, one that names none has an unknown one too.
func (p *pool) hasOwnSubnet() bool {
	return p.ownSubnetLink() != "" || p.pass.declared.referred(p.arg(poolSubnetArg), subnetType) != nil
}

// hasMoreSubnets reports whether GKE may put a pool in a subnet other than the cluster's own.
func (c *cluster) hasMoreSubnets() bool {
	if live := c.liveIfKept(); live != nil && live.IpAllocationPolicy != nil && len(live.IpAllocationPolicy.AdditionalIpRangesConfigs) > 0 {
		return true
	}
	return c.arg("ip_allocation_policy.additional_ip_ranges_config") != nil
}

// subnetIsCertain reports whether the pool's nodes can be only in p.subnet().
func (p *pool) subnetIsCertain() bool { return p.hasOwnSubnet() || !p.cluster.hasMoreSubnets() }

func (c *cluster) findSubnet(v *vpc, ref reference) subnet {
	s := subnet{
		project: cmp.Or(stepAfter(ref.link, "projects"), v.project), region: cmp.Or(stepAfter(ref.link, "regions"), c.region()),
		secondary: map[string]netip.Prefix{}, googleAccess: facts.Perhaps,
	}
	referred := c.pass.declared.referred(ref.argument, subnetType)
	switch {
	case ref.whyUnknown != "" && referred != nil:
		s.name, s.project = referred.Body.Get("name").TextOrEmpty(), cmp.Or(c.projectOf(referred), s.project)
		s.declared = referred
	case ref.whyUnknown != "":
	case ref.link == "":
		s.name, s.implied = v.name, true
	default:
		s.name = path.Base(ref.link)
	}
	if s.declared == nil {
		s.declared = c.declarationOf(s, referred)
	}

	cloud := c.local
	if s.name == "" || s.project == "" {
		cloud = cloud.Without(cmp.Or(ref.whyUnknown, v.live.Why))
	}
	s.key = path.Join(v.key, s.region, s.name)
	s.takeLive(cloud.Subnet(c.id.Project, s.project, s.region, s.name))
	if s.declared != nil {
		s.takeDeclared()
	}
	return s
}

// declarationOf returns the resource that declares a named subnet, or nil. One
// that the argument refers to comes before others of the same name.
func (c *cluster) declarationOf(s subnet, referred *model.Instance) *model.Instance {
	if referred != nil && referred.Body.Get("name").TextOrEmpty() == s.name {
		return referred
	}
	namesakes := c.declaredIn(s.project, subnetType, "name", s.name)
	inRegion := func(instance *model.Instance) bool { return mayBe(instance.Body.Get("region"), s.region) }
	if i := slices.IndexFunc(namesakes, inRegion); i >= 0 {
		return namesakes[i]
	}
	return nil
}

// takeLive takes from the cloud what the subnet has now.
func (s *subnet) takeLive(live facts.Fact[facts.Subnet]) {
	s.live, s.primary = live, prefixOf(live.Value.IPCIDRRange)
	if access := live.Value.PrivateIPGoogleAccess; access != nil {
		s.googleAccess = facts.AnswerOf(*access)
	}
	for _, r := range live.Value.SecondaryIPRanges {
		s.secondary[r.RangeName] = prefixOf(r.IPCIDRRange)
	}
	if _, nameless := s.secondary[""]; nameless || !s.primary.IsValid() {
		s.whyRangesUnknown = cmp.Or(live.Why, "the subnet's ranges are not known")
	}
}

// takeDeclared takes from the subnet's declaration what it will have.
func (s *subnet) takeDeclared() {
	body := s.declared.Body
	s.key, s.primary, s.whyRangesUnknown = s.declared.Address, prefixOf(body.Get("ip_cidr_range").TextOrEmpty()), ""

	access := body.Get("private_ip_google_access")
	switch on, known := access.Bool(); {
	case known:
		s.googleAccess = facts.AnswerOf(on)
	case access != nil:
		s.googleAccess = facts.Perhaps
	case !s.live.Known:
		s.googleAccess = facts.No
	}
	for _, r := range body.Get("secondary_ip_range").List() {
		name, known := r.Get("range_name").Text()
		if !known {
			s.whyRangesUnknown = "the secondary ranges of " + s.declared.Address + " are not known"
			continue
		}
		s.secondary[name] = prefixOf(r.Get("ip_cidr_range").TextOrEmpty())
	}
}
