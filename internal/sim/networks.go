package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
)

func networkRoutes() []route {
	const (
		network = computePath + "/global/networks/{name}"
		subnet  = computePath + "/regions/{region}/subnetworks/{name}"
	)
	return slices.Concat(
		collection("/global/networks", "networks", (*Cloud).networks, func(n *compute.Network) string { return n.Name }),
		collection("/regions/{region}/subnetworks", "subnetworks", (*Cloud).subnetworks,
			func(s *compute.Subnetwork) string { return s.Name }),
		collection("/global/routes", "routes", (*Cloud).routes, func(r *compute.Route) string { return r.Name }),
		collection("/global/firewalls", "firewalls", (*Cloud).firewalls, func(f *compute.Firewall) string { return f.Name }),
		collection("/global/addresses", "globalAddresses", (*Cloud).addresses, func(a *compute.Address) string { return a.Name }),
		collection("/regions/{region}/routers", "routers", (*Cloud).routers, func(r *compute.Router) string { return r.Name }),
		[]route{
			{
				pattern: "GET " + computePath + "/aggregated/subnetworks", name: "subnetworks.aggregatedList",
				permission: "compute.subnetworks.list", handle: (*Cloud).aggregateSubnetworks,
			},
			{
				pattern: "GET " + subnet + "/getIamPolicy", name: "subnetworks.getIamPolicy",
				permission: "compute.subnetworks.getIamPolicy", handle: (*Cloud).getSubnetPolicy,
			},
			{
				pattern: "GET " + network + "/getEffectiveFirewalls", name: "networks.getEffectiveFirewalls",
				permission: "compute.networks.getEffectiveFirewalls", handle: (*Cloud).getEffectiveFirewalls,
			},
			{
				pattern: "GET " + network + "/listPeeringRoutes", name: "networks.listPeeringRoutes",
				permission: "compute.networks.listPeeringRoutes", handle: (*Cloud).listPeeringRoutes,
			},
		},
	)
}

func (p *Project) networkNames() []string { return slices.Sorted(maps.Keys(p.Networks)) }

func (p *Project) networkLink(name string) string { return p.link("/global/networks/" + name) }

func (c *Cloud) networks(call *call) (all []*compute.Network) {
	p := call.project
	for _, name := range p.networkNames() {
		n := p.Networks[name]
		view := &compute.Network{
			Kind: "compute#network", Name: name, SelfLink: p.networkLink(name), AutoCreateSubnetworks: n.Auto,
			RoutingConfig:                         &compute.NetworkRoutingConfig{RoutingMode: "REGIONAL"},
			NetworkFirewallPolicyEnforcementOrder: "AFTER_CLASSIC_FIREWALL",
			ForceSendFields:                       []string{"AutoCreateSubnetworks"},
		}
		for _, s := range n.subnets(name) {
			view.Subnetworks = append(view.Subnetworks, computeBase+subnetPath(p.ID, s))
		}
		for _, peer := range slices.Sorted(maps.Keys(n.Peers)) {
			view.Peerings = append(view.Peerings, &compute.NetworkPeering{
				Name: peer, Network: p.networkLink(peer), State: "ACTIVE", ExchangeSubnetRoutes: true,
			})
		}
		all = append(all, view)
	}
	return all
}

// clustersBySubnet groups the project's clusters by their subnet's path.
func (p *project) clustersBySubnet() map[string][]*cluster {
	found := map[string][]*cluster{}
	for _, record := range p.clustersIn("-") {
		path := orZero(record.Resource.NetworkConfig).Subnetwork
		found[path] = append(found[path], record)
	}
	return found
}

// secondaryRanges returns a subnet's secondary ranges with those that GKE made there, and how each is used.
func secondaryRanges(s *Subnet, clusters []*cluster) (all []*container.UsableSubnetworkSecondaryRange) {
	var made []*container.UsableSubnetworkSecondaryRange
	uses := map[string]string{}
	for _, record := range clusters {
		policy := orZero(record.Resource.IpAllocationPolicy)
		uses[policy.ClusterSecondaryRangeName] = "IN_USE_SHAREABLE_POD"
		uses[policy.ServicesSecondaryRangeName] = "IN_USE_SERVICE"
		for _, own := range record.ownRanges(s) {
			status := "IN_USE_MANAGED_POD"
			if own.name == policy.ServicesSecondaryRangeName {
				status = "IN_USE_SERVICE"
			}
			if own.name != "" {
				made = append(made, &container.UsableSubnetworkSecondaryRange{
					RangeName: own.name, IpCidrRange: own.prefix.String(), Status: status,
				})
			}
		}
	}
	for _, name := range union(slices.Clone(s.Order), slices.Sorted(maps.Keys(s.Secondary))) {
		all = append(all, &container.UsableSubnetworkSecondaryRange{
			RangeName: name, IpCidrRange: s.Secondary[name], Status: cmp.Or(uses[name], "UNUSED"),
		})
	}
	return append(all, made...)
}

// subnetworks returns those of the region in the call's path, or of every region.
func (c *Cloud) subnetworks(call *call) (all []*compute.Subnetwork) {
	p, clusters := call.project, call.project.clustersBySubnet()
	for _, network := range p.networkNames() {
		for _, s := range p.Networks[network].subnets(network) {
			region, regional := call.vars["region"]
			if (regional && region != s.Region) || !call.wanted(s.Name) {
				continue
			}
			view := &compute.Subnetwork{
				Kind: "compute#subnetwork", Name: s.Name, Network: p.networkLink(network), Region: p.link("/regions/" + s.Region),
				IpCidrRange: s.Range, GatewayAddress: parseRange(s.Range).Addr().Next().String(),
				PrivateIpGoogleAccess: s.PrivateGoogleAccess,
				Purpose:               "PRIVATE", StackType: "IPV4_ONLY", PrivateIpv6GoogleAccess: "DISABLE_GOOGLE_ACCESS",
				SelfLink:        computeBase + subnetPath(p.ID, s),
				ForceSendFields: []string{"PrivateIpGoogleAccess"},
			}
			for _, r := range secondaryRanges(s, clusters[subnetPath(p.ID, s)]) {
				view.SecondaryIpRanges = append(view.SecondaryIpRanges, &compute.SubnetworkSecondaryRange{
					RangeName: r.RangeName, IpCidrRange: r.IpCidrRange,
				})
			}
			all = append(all, view)
		}
	}
	return all
}

func (c *Cloud) aggregateSubnetworks(call *call) (any, error) {
	query, err := parseListQuery(call)
	if err != nil {
		return nil, err
	}
	page, next := pageOf(query, c.subnetworks(call), func(s *compute.Subnetwork) *compute.Subnetwork { return s })
	return aggregate(page, next, "subnetworks", func(s *compute.Subnetwork) string { return "regions/" + lastSegment(s.Region) }), nil
}

func (c *Cloud) listUsableSubnetworks(call *call) (any, error) {
	host := call.project
	if id, ok := strings.CutPrefix(strings.ReplaceAll(call.Query.Get("filter"), " ", ""), "networkProjectId="); ok {
		host = c.world.project(strings.Trim(id, `"`))
	}
	reply, clusters := &container.ListUsableSubnetworksResponse{}, call.project.clustersBySubnet()
	if host != call.project && host.ID != call.project.Host {
		return reply, nil
	}
	for _, network := range host.networkNames() {
		for _, s := range host.Networks[network].subnets(network) {
			path := subnetPath(host.ID, s)
			reply.Subnetworks = append(reply.Subnetworks, &container.UsableSubnetwork{
				Subnetwork: path, Network: site{host: host, name: network}.networkPath(),
				IpCidrRange: s.Range, SecondaryIpRanges: secondaryRanges(s, clusters[path]),
			})
		}
	}
	return reply, nil
}

func (c *Cloud) getSubnetPolicy(call *call) (any, error) {
	s, _ := call.project.findSubnet(call.vars["region"], call.vars["name"])
	if s == nil {
		return nil, call.resourceNotFound()
	}
	return s.Bindings.policy(), nil
}

func (c *Cloud) routes(call *call) (all []*compute.Route) {
	p := call.project
	for _, name := range p.networkNames() {
		n := p.Networks[name]
		routes := clone(n.Routes)
		if !n.NoDefaultRoute {
			routes = append(routes, &compute.Route{
				DestRange: "0.0.0.0/0", Priority: 1000,
				NextHopGateway: p.link("/global/gateways/default-internet-gateway"),
			})
		}
		for _, s := range n.subnets(name) {
			routes = append(routes, &compute.Route{DestRange: s.Range, NextHopNetwork: p.networkLink(name)})
		}
		for _, r := range routes {
			r.Kind, r.Network, r.Name = "compute#route", p.networkLink(name), cmp.Or(r.Name, "default-route-"+digest(16, name, r.DestRange))
			r.SelfLink = p.link("/global/routes/" + r.Name)
		}
		all = append(all, routes...)
	}
	return all
}

func (p *Project) firewallsOf(network string) []*compute.Firewall {
	rules := clone(p.Networks[network].Firewalls)
	for _, f := range rules {
		f.Kind, f.Network, f.SelfLink = "compute#firewall", p.networkLink(network), p.link("/global/firewalls/"+f.Name)
	}
	return rules
}

func (c *Cloud) firewalls(call *call) (all []*compute.Firewall) {
	for _, name := range call.project.networkNames() {
		all = append(all, call.project.firewallsOf(name)...)
	}
	return append(all, resourcesIn[compute.Firewall](call.project.Project, "global", "firewalls")...)
}

func (c *Cloud) getEffectiveFirewalls(call *call) (any, error) {
	if call.project.Networks[call.vars["name"]] == nil {
		return nil, call.resourceNotFound()
	}
	return &compute.NetworksGetEffectiveFirewallsResponse{Firewalls: call.project.firewallsOf(call.vars["name"])}, nil
}

func (c *Cloud) listPeeringRoutes(call *call) (any, error) {
	n := call.project.Networks[call.vars["name"]]
	if n == nil {
		return nil, call.resourceNotFound()
	}
	var reply list[*compute.ExchangedPeeringRoute]
	for _, cidr := range n.Peers[call.Query.Get("peeringName")] {
		if call.Query.Get("direction") != "OUTGOING" {
			reply.Items = append(reply.Items, &compute.ExchangedPeeringRoute{
				DestRange: cidr, Type: "SUBNET_PEERING_ROUTE", Imported: true, NextHopRegion: call.Query.Get("region"),
			})
		}
	}
	return reply, nil
}

func (c *Cloud) addresses(call *call) (all []*compute.Address) {
	p := call.project
	for _, network := range p.networkNames() {
		reserved := p.Networks[network].Reserved
		for _, name := range slices.Sorted(maps.Keys(reserved)) {
			prefix := parseRange(reserved[name])
			all = append(all, &compute.Address{
				Kind: "compute#address", Name: name, Address: prefix.Addr().String(),
				PrefixLength: int64(prefix.Bits()), AddressType: "INTERNAL",
				Purpose: "VPC_PEERING", Status: "RESERVED", Network: p.networkLink(network), SelfLink: p.link("/global/addresses/" + name),
			})
		}
	}
	return append(all, resourcesIn[compute.Address](p.Project, "global", "addresses")...)
}

func (c *Cloud) routers(call *call) (all []*compute.Router) {
	p, region := call.project, call.vars["region"]
	for _, network := range p.networkNames() {
		if slices.Contains(p.Networks[network].NAT, region) {
			all = append(all, &compute.Router{
				Kind: "compute#router", Name: network + "-router", Network: p.networkLink(network), Region: p.link("/regions/" + region),
				SelfLink: p.link("/regions/" + region + "/routers/" + network + "-router"),
				Nats: []*compute.RouterNat{{
					Name: network + "-nat", NatIpAllocateOption: "AUTO_ONLY",
					SourceSubnetworkIpRangesToNat: "ALL_SUBNETWORKS_ALL_IP_RANGES",
				}},
			})
		}
	}
	return append(all, resourcesIn[compute.Router](p.Project, "regions/"+region, "routers")...)
}
