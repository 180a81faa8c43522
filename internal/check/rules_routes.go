package check

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules on whether nodes have a way to Google's APIs.
// Nodes without one never register, and GKE waits long to say so.

const (
	// privateAPIRange is the range of private.googleapis.com.
	privateAPIRange = "199.36.153.8/30"
	neverRegister   = "They would never register, which GKE reports only after a long wait."
)

// apiAddresses has an address of private.googleapis.com, of restricted.googleapis.com, and of the public APIs.
var apiAddresses = []netip.Addr{
	netip.MustParseAddr("199.36.153.8"), netip.MustParseAddr("199.36.153.4"), netip.MustParseAddr("142.250.0.1"),
}

// reachesAPIs reports whether a range holds one of the ways to Google's APIs.
func reachesAPIs(cidr string) bool { return slices.ContainsFunc(apiAddresses, prefixOf(cidr).Contains) }

// egress is what bears on traffic that leaves a network.
type egress struct {
	// routes are those that lead to Google's APIs.
	routes []facts.Route
	// hasAnyRoute is false if the list had no route of the network at all, which a real one never lacks.
	hasAnyRoute bool
	// whyRoutesUnknown says why routes may be incomplete, or is "".
	whyRoutesUnknown string
	// runAddsRoute is true if the run adds a route, which is taken to be the right one.
	runAddsRoute bool
	// firewalls are the egress rules that the network will have.
	firewalls []egressRule
	// mayBeOverruled is true if something that was not read may come before those rules.
	mayBeOverruled bool
}

// egress returns what bears on traffic that leaves the cluster's network.
func (c *cluster) egress() *egress {
	if e := c.pass.egresses[c.networkKey()]; e != nil {
		return e
	}
	v := c.network()
	routes := v.cloud.Routes(v.project)
	e := &egress{whyRoutesUnknown: routes.Why, runAddsRoute: len(c.pendingInNetwork("google_compute_route")) > 0}
	for _, route := range routes.Value {
		if route.Network == "" || route.DestRange == "" {
			e.whyRoutesUnknown = "the list of routes was incomplete"
		}
		if !v.isNamedBy(route.Network) {
			continue
		}
		e.hasAnyRoute = true
		if reachesAPIs(route.DestRange) {
			e.routes = append(e.routes, route)
		}
	}
	e.firewalls, e.mayBeOverruled = c.egressRules()
	c.pass.egresses[c.networkKey()] = e
	return e
}

// matchesTags says whether a route or rule for some tags, or with none for all VMs, applies to the pool's nodes.
func (p *pool) matchesTags(tags []string) facts.Answer {
	if len(tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(p.config.Tags, tag) }) {
		return facts.Yes
	}
	// GKE also gives the nodes a tag of its own.
	mayBeGKEs := slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, "gke-") })
	if mayBeGKEs || p.whyUnknown("node_config.tags") != "" {
		return facts.Perhaps
	}
	return facts.No
}

func checkRoutes(p *pool) {
	c := p.cluster
	if !p.makesVMs() || c.network().missing() || c.egress().runAddsRoute {
		return
	}
	if v := c.network(); v.declared != nil && !v.live.Known {
		// The files declare the network, and there is no live one to list the routes of.
		deletesDefault, _ := v.declared.Body.Get("delete_default_routes_on_create").Bool()
		if deletesDefault && !c.runAddsWayOut() {
			p.reportNoRoute(Warning, v.declared.Address+
				" deletes its default route and nothing here adds another, so nodes may not reach Google's APIs. "+neverRegister)
		}
		return
	}
	if p.canCheck(c.egress().whyRoutesUnknown, cause.NodesNoEgress) {
		p.checkLiveRoutes()
	}
}

func (p *pool) checkLiveRoutes() {
	c := p.cluster
	route, found := p.routeToAPIs()
	if found && !route.Elsewhere() {
		return
	}
	if c.runAddsWayOut() || c.hasAPIEndpoint() == facts.Yes {
		return
	}
	name := c.network().name
	if found {
		p.reportNoRoute(Warning, fmt.Sprintf("In network %s, the route %s sends traffic for Google's APIs elsewhere than the internet gateway. "+
			"If that does not pass it on, nodes never register.", name, route.Name))
		return
	}
	message := fmt.Sprintf("Network %s lists no route by which nodes could reach Google's APIs. %s", name, neverRegister)
	unlisted := c.hasAPIEndpoint().Or(c.learnsRoutes())
	if unlisted != facts.No {
		message += " That does not matter if BGP, a peer, a hub or a Private Service Connect endpoint gives them a way."
	}
	p.reportNoRoute(errorIf(unlisted == facts.No && c.egress().hasAnyRoute), message)
}

// routeToAPIs returns the listed route that the pool's nodes would take to Google's APIs.
func (p *pool) routeToAPIs() (best facts.Route, found bool) {
	for _, route := range p.cluster.egress().routes {
		if p.matchesTags(route.Tags) == facts.No {
			continue
		}
		toGateway := route.NextHopGateway != ""
		if toGateway && prefixOf(route.DestRange).Bits() > 0 {
			return route, true // It is there for the APIs, and more specific than a default route.
		}
		if !found || route.Priority < best.Priority || (route.Priority == best.Priority && toGateway) {
			best, found = route, true
		}
	}
	return best, found
}

func (p *pool) reportNoRoute(severity Severity, message string) {
	c, v := p.cluster, p.cluster.network()
	if !p.canCheck(p.pass.declared.whyIncomplete, cause.NodesNoEgress) || !p.pass.firstTime("routes", v.key, c.Address) {
		return
	}
	c.report(severity, cause.NodesNoEgress, "network", message,
		"Route Google's APIs through the internet gateway, and point googleapis.com at that range in DNS; or restore the default route:"+
			gcloud("compute routes create default-internet", "--project="+v.project, "--network="+v.name,
				"--destination-range=0.0.0.0/0", "--next-hop-gateway=default-internet-gateway"))
}

// runAddsWayOut reports whether the run adds something other than a route by which nodes may reach Google's APIs.
func (c *cluster) runAddsWayOut() bool {
	for _, rule := range c.pendingInNetwork("google_compute_global_forwarding_rule") {
		if target := rule.Body.Get("target"); mayHold(target, "all-apis") || mayHold(target, "vpc-sc") {
			// A load balancer's target is unknown too, but it names no network.
			if rule.Body.Get("network") != nil {
				return true
			}
		}
	}
	return len(c.pendingInNetwork("google_compute_router_peer", "google_compute_network_peering",
		"google_network_connectivity_spoke", "google_network_connectivity_policy_based_route")) > 0
}

// anyListed says whether a list has an item that matches. One that could not be read may.
func anyListed[T any](list facts.Fact[[]T], matches func(T) bool) facts.Answer {
	switch {
	case slices.ContainsFunc(list.Value, matches):
		return facts.Yes
	case list.Known:
		return facts.No
	}
	return facts.Perhaps
}

// mayBe reports whether a link in a reply names the network, or was left out.
func (v *vpc) mayBe(link string) bool { return link == "" || v.isNamedBy(link) }

// hasAPIEndpoint says whether the network has a Private Service Connect endpoint for Google's APIs, which needs no route.
func (c *cluster) hasAPIEndpoint() facts.Answer {
	v := c.network()
	endpoint := anyListed(v.cloud.ForwardingRules(v.project), func(rule facts.ForwardingRule) bool {
		return rule.ToGoogleAPIs() && v.mayBe(rule.Network)
	})
	if endpoint != facts.Perhaps {
		return endpoint
	}
	// Every endpoint has an address, so without one there is none.
	return facts.Perhaps.And(anyListed(v.cloud.Addresses(v.project), func(address facts.Address) bool {
		return address.PrefixLength == 0 && v.isNamedBy(address.Network)
	}))
}

// learnsRoutes says whether the network gets routes that its list does not show: from a peer, by BGP, or from a hub.
func (c *cluster) learnsRoutes() facts.Answer {
	v := c.network()
	fromPeer := facts.AnswerOf(slices.ContainsFunc(v.live.Value.Peerings, func(p facts.Peering) bool { return p.ImportCustomRoutes }))
	if !v.live.Known {
		fromPeer = facts.Perhaps
	}
	routers := v.cloud.Routers(v.project, c.region())
	if v.live.Value.RoutingConfig.RoutingMode != "REGIONAL" {
		routers = v.cloud.AllRouters(v.project)
	}
	byBGP := anyListed(routers, func(r facts.Router) bool { return len(r.BgpPeers) > 0 && v.mayBe(r.Network) })
	fromHub := anyListed(v.cloud.Spokes(v.project), func(spoke facts.Spoke) bool {
		// A spoke may name the network's project by its number.
		return strings.HasSuffix(spoke.LinkedVpcNetwork.URI, "/networks/"+v.name)
	})
	return fromPeer.Or(byBGP).Or(fromHub)
}

// checkGoogleAccess is for Shared VPC. Elsewhere GKE turns Private Google Access on itself.
func checkGoogleAccess(p *pool) {
	c, d := p.cluster, p.pass.declared
	private, _ := p.private()
	if !p.makesVMs() || !private || !c.usesSharedVPC() {
		return
	}
	v, s := c.network(), p.subnet()
	if s.googleAccess != facts.No || len(d.pending("google_compute_router_nat")) > 0 {
		return
	}
	nat := anyListed(v.cloud.Routers(v.project, c.region()), func(r facts.Router) bool { return len(r.Nats) > 0 && v.isNamedBy(r.Network) })
	if nat == facts.Yes || !p.pass.firstTime("google access", s.key) || !p.canCheck(d.whyIncomplete, cause.NodesNoEgress) {
		return
	}
	about, argument := &c.subject, "subnetwork"
	if p.hasOwnSubnet() {
		about, argument = &p.subject, poolSubnetArg
	}
	about.warn(cause.NodesNoEgress, argument,
		fmt.Sprintf("Subnet %s has Private Google Access off and no NAT was found, so private nodes may not reach Google's APIs. %s",
			s.displayName(), neverRegister),
		"Turn it on:"+s.gcloud("update", "--enable-private-ip-google-access"))
}
