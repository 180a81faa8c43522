package facts

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Path returns a link or resource name from "projects/" on, which is how
// networks and subnets are told apart.
func Path(link string) string {
	if i := strings.Index(link, "projects/"); i >= 0 {
		return link[i:]
	}
	return link
}

// Network is a VPC network.
type Network struct {
	AutoCreateSubnetworks *bool
	Subnetworks           []string
	Peerings              []Peering
	// RoutingConfig says whether routes that are learnt by BGP hold in their REGIONAL or GLOBAL scope.
	RoutingConfig struct{ RoutingMode string }
}

// Peering joins a network to another.
type Peering struct {
	Name, State        string
	ImportCustomRoutes bool
}

// Network reads a network.
func (c Cloud) Network(project, name string) Fact[Network] {
	unlisted := func() Fact[bool] {
		names := c.Networks(project)
		return confirmsIf(names, lacksName(names.Value, name))
	}
	return getResource[Network](c, project, resourceRequest("compute.networks.get", project, "global/networks", name), unlisted)
}

// Networks lists the names of a project's networks.
func (c Cloud) Networks(project string) Fact[[]string] {
	return listNames(c, computeRequest("compute.networks.list", project, "global/networks"))
}

// Subnet is a subnetwork.
type Subnet struct {
	Name, Network, SelfLink string
	IPCIDRRange             string
	SecondaryIPRanges       []SecondaryRange
	PrivateIPGoogleAccess   *bool
}

// SecondaryRange is a named range of a subnet.
type SecondaryRange struct {
	RangeName, IPCIDRRange string
	// Status says what GKE uses it for. Only UsableSubnets gives it.
	Status string
}

// Is reports whether a listed subnet is the one of that region and name.
func (s Subnet) Is(region, name string) bool {
	return strings.HasSuffix(s.SelfLink, "/regions/"+region+"/subnetworks/"+name)
}

// Subnet reads a subnetwork of host, for a cluster of project.
func (c Cloud) Subnet(project, host, region, name string) Fact[Subnet] {
	requestFor := func(name string) request {
		return resourceRequest("compute.subnetworks.get", host, "regions", region, "subnetworks", name)
	}
	notUsable := func() Fact[bool] {
		usable, routes := c.UsableSubnets(project, host), c.Routes(host)
		if usable.Known && len(usable.Value) == 0 {
			// An empty list is believed only of a project without networks, which has no route at all.
			return confirmsIf(routes, len(routes.Value) == 0)
		}
		mayBeIt := func(s Subnet) bool { return s.SelfLink == "" || s.Is(region, name) }
		return confirmsIf(usable, !slices.ContainsFunc(usable.Value, mayBeIt))
	}
	defaultFound := siblingFound(func() Fact[Subnet] { return get(c, requestFor("default"), wholeReply[Subnet]) })
	return getResource[Subnet](c, host, requestFor(name), notUsable, defaultFound)
}

// UsableSubnets lists the subnetworks of host in which GKE lets the caller put a cluster of project.
func (c Cloud) UsableSubnets(project, host string) Fact[[]Subnet] {
	type page struct {
		Subnetworks []struct {
			Subnet
			Subnetwork string
		}
		NextPageToken string
	}
	r := request{service: "container", path: pathOf("v1/projects", project, "aggregated/usableSubnetworks")}
	if host != project {
		r = r.withQuery(url.Values{"filter": {"networkProjectId=" + host}})
	}
	return listPages(c, r, func(p *page) (subnets []Subnet, next string) {
		for _, usable := range p.Subnetworks {
			usable.Name, usable.SelfLink = path.Base(usable.Subnetwork), usable.Subnetwork
			subnets = append(subnets, usable.Subnet)
		}
		return subnets, p.NextPageToken
	})
}

// Subnets lists a project's subnetworks in every region.
func (c Cloud) Subnets(project string) Fact[[]Subnet] {
	r := computeRequest("compute.subnetworks.list", project, "aggregated/subnetworks")
	return listAggregated(c, r, func(region struct{ Subnetworks []Subnet }) []Subnet { return region.Subnetworks })
}

// Address is a global address, which may reserve a range of a network.
type Address struct {
	Name, Network, Address string
	PrefixLength           int
	// Purpose is PRIVATE_SERVICE_CONNECT for the address of an endpoint for Google's APIs.
	Purpose string
}

// Addresses lists a project's global addresses.
func (c Cloud) Addresses(project string) Fact[[]Address] {
	return list[Address](c, computeRequest("compute.globalAddresses.list", project, "global/addresses"))
}

// SharedVPCHost returns the project whose Shared VPC a project is attached to, or "" for none.
func (c Cloud) SharedVPCHost(project string) Fact[string] {
	return get(c, computeRequest("compute.projects.get", project, "getXpnHost"), func(host struct{ Name string }) (string, bool) {
		return host.Name, true
	})
}
