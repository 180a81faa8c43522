package facts

import (
	"net/url"
	"path"
)

// This file reads what decides where a network's traffic can go.

// Route is a static or subnet route. Those learnt by BGP are not listed.
type Route struct {
	Name, Network, DestRange       string
	NextHopGateway, NextHopNetwork string
	NextHopPeering, Type           string
	NextHopIP, NextHopInstance     string
	NextHopILB, NextHopVpnTunnel   string
	// NextHopHub is a Network Connectivity Center hub.
	NextHopHub string
	Priority   int64
	Tags       []string
}

// Elsewhere reports whether the route leads to an appliance, a tunnel, a peer or a hub.
func (r Route) Elsewhere() bool {
	return r.NextHopIP+r.NextHopInstance+r.NextHopILB+r.NextHopVpnTunnel+r.NextHopPeering+r.NextHopHub != ""
}

// Routes lists the routes of all of a project's networks.
func (c Cloud) Routes(project string) Fact[[]Route] {
	return list[Route](c, computeRequest("compute.routes.list", project, "global/routes"))
}

// PeeringRoutes lists the routes that a network takes from one peer.
func (c Cloud) PeeringRoutes(project, network, peering, region string) Fact[[]Route] {
	r := computeRequest("compute.networks.listPeeringRoutes", project, "global/networks", network, "listPeeringRoutes")
	return list[Route](c, r.withQuery(url.Values{"peeringName": {peering}, "direction": {"INCOMING"}, "region": {region}}))
}

// Router is a Cloud Router.
type Router struct {
	Network        string
	Nats, BgpPeers []struct{}
}

// Routers lists the routers of a region.
func (c Cloud) Routers(project, region string) Fact[[]Router] {
	return list[Router](c, computeRequest("compute.routers.list", project, "regions", region, "routers"))
}

// AllRouters lists a project's routers in every region.
func (c Cloud) AllRouters(project string) Fact[[]Router] {
	r := computeRequest("compute.routers.list", project, "aggregated/routers")
	return listAggregated(c, r, func(region struct{ Routers []Router }) []Router { return region.Routers })
}

// ForwardingRule is a global forwarding rule.
type ForwardingRule struct{ Network, Target string }

// ToGoogleAPIs reports whether the rule is a Private Service Connect endpoint for Google's APIs.
func (r ForwardingRule) ToGoogleAPIs() bool {
	bundle := path.Base(r.Target)
	return bundle == "all-apis" || bundle == "vpc-sc"
}

// ForwardingRules lists a project's global forwarding rules.
func (c Cloud) ForwardingRules(project string) Fact[[]ForwardingRule] {
	return list[ForwardingRule](c, computeRequest("compute.globalForwardingRules.list", project, "global/forwardingRules"))
}

// Spoke joins a network to a Network Connectivity Center hub, from which it may learn routes.
type Spoke struct {
	// LinkedVpcNetwork is empty for a spoke of another kind.
	LinkedVpcNetwork struct{ URI string }
}

// Spokes lists a project's global spokes, which are those of whole networks.
func (c Cloud) Spokes(project string) Fact[[]Spoke] {
	type page struct {
		Spokes        []Spoke
		NextPageToken string
	}
	r := request{
		service: "networkconnectivity", permission: "networkconnectivity.spokes.list",
		path: pathOf("v1/projects", project, "locations/global/spokes"),
	}
	return listPages(c, r, func(p *page) ([]Spoke, string) { return p.Spokes, p.NextPageToken })
}

// Firewall is a VPC firewall rule.
type Firewall struct {
	Name, Direction                   string
	Disabled                          bool
	Priority                          *int64
	Allowed, Denied                   []Traffic
	SourceRanges, DestinationRanges   []string
	TargetTags, TargetServiceAccounts []string
}

// Traffic is a protocol, on some ports or with none named on all.
type Traffic struct {
	IPProtocol string
	Ports      []string
}

// Firewalls is what filters a network's traffic.
type Firewalls struct {
	Firewalls []Firewall
	// FirewallPolicys, so spelt by the API, may overrule them.
	FirewallPolicys []struct{}
}

// Firewalls reads the rules in force in a network.
func (c Cloud) Firewalls(project, network string) Fact[Firewalls] {
	r := computeRequest("compute.networks.getEffectiveFirewalls", project, "global/networks", network, "getEffectiveFirewalls")
	return get(c, r, wholeReply[Firewalls])
}
