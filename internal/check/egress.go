package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file holds the rules on whether nodes can reach Google's APIs and their
// control plane. Nodes that cannot never register, and GKE waits long to say so.

const (
	privateAPIs = "199.36.153.8/30"
	neverJoin   = "They would never register, which GKE reports only after a long wait."
)

// reachesAPIs reports whether a range holds one of the ways to Google's APIs:
// the two private ranges, or an address of the public ones.
func reachesAPIs(cidr string) bool {
	return slices.ContainsFunc([]string{"199.36.153.8", "199.36.153.4", "142.250.0.1"}, func(address string) bool {
		return prefixOf(cidr).Contains(netip.MustParseAddr(address))
	})
}

// tagged reports whether something meant for some tags applies to the pool's
// nodes, which GKE also gives a tag of its own.
func (p *pool) tagged(tags []string) answer {
	if len(tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(p.config.Tags, tag) }) {
		return yes
	}
	if p.whyUnknown("node_config.tags") != "" || slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, "gke-") }) {
		return perhaps
	}
	return no
}

// beside returns the resources of a type that the run may put in the cluster's network.
func (c *cluster) beside(resourceType string) []*model.Instance {
	v, d := c.network(), c.pass.declared
	return slices.DeleteFunc(d.pending(resourceType), func(instance *model.Instance) bool {
		network := instance.Body.Get("network")
		elsewhere := !network.Unknown() || d.referred(network, networkType) != nil
		return network != nil && elsewhere && !v.isOwn(d, network)
	})
}

// routers reports whether the network has, in the cluster's region, a router that matches.
func (c *cluster) routers(matches func(facts.Router) bool) answer {
	v := c.network()
	routers := v.cloud.Routers(v.project, c.region())
	if slices.ContainsFunc(routers.Value, func(r facts.Router) bool { return v.holds(r.Network) && matches(r) }) {
		return yes
	}
	return min(answerOf(withheld(routers)), perhaps)
}

// exit is what bears on traffic that leaves a network.
type exit struct {
	// routes are those that lead to Google's APIs. listed is true if the network
	// has any route at all, and why says why they are not known.
	routes []facts.Route
	listed bool
	why    string
	// routed is true if the run adds a route, which is taken to be the right one.
	routed bool
	// rules are the egress rules that the network will have, and overruled is
	// true if something that was not read may come before them.
	rules     []egressRule
	overruled bool
}

func (c *cluster) exit() *exit {
	v := c.network()
	key := cmp.Or(v.key, c.Address)
	if e := c.pass.exits[key]; e != nil {
		return e
	}
	routes := v.cloud.Routes(v.project)
	e := &exit{why: routes.Why, routed: len(c.beside("google_compute_route")) > 0}
	for _, route := range routes.Value {
		if route.Network == "" || route.DestRange == "" {
			e.why = "the list of routes was incomplete"
		}
		e.listed = e.listed || v.holds(route.Network)
		if v.holds(route.Network) && reachesAPIs(route.DestRange) {
			e.routes = append(e.routes, route)
		}
	}
	e.rules, e.overruled = c.egressRules()
	c.pass.exits[key] = e
	return e
}

func checkRoutes(p *pool) {
	c, d := p.cluster, p.pass.declared
	v := c.network()
	if !p.builds() || (v.live.Absent || !v.live.Known && v.subnet.live.Absent) && v.declared == nil || c.exit().routed {
		return
	}
	fix := "Route Google's APIs through the internet gateway, and point googleapis.com at that range in DNS; or restore the default route:" +
		gcloud("compute", "routes", "create", "default-internet", "--project="+v.project, "--network="+v.name, "--destination-range=0.0.0.0/0", "--next-hop-gateway=default-internet-gateway")
	say := func(severity Severity, message string) {
		if p.unless(d.unread, cause.NodesNoEgress) && p.pass.first("routes", v.key, c.Address) {
			c.report(severity, cause.NodesNoEgress, "network", message, fix)
		}
	}
	if v.declared != nil && !v.live.Known {
		if deleted, _ := v.declared.Body.Get("delete_default_routes_on_create").Bool(); deleted {
			say(Warning, v.declared.Address+" deletes its default route and nothing here adds another, so nodes may not reach Google's APIs. "+neverJoin)
		}
		return
	}
	e := c.exit()
	if !p.unless(e.why, cause.NodesNoEgress) {
		return
	}
	var best *facts.Route
	for _, route := range e.routes {
		if p.tagged(route.Tags) == no {
			continue
		}
		if route.NextHopGateway != "" && prefixOf(route.DestRange).Bits() > 0 {
			return
		}
		if best == nil || route.Priority < best.Priority || route.Priority == best.Priority && route.NextHopGateway != "" {
			best = &route
		}
	}
	switch {
	case best == nil:
		// Routes that come by BGP or from a peer are not in the list.
		learnt := c.routers(func(r facts.Router) bool { return len(r.BgpPeers) > 0 }) != no ||
			slices.ContainsFunc(v.live.Value.Peerings, func(peering facts.Peering) bool { return peering.ImportCustomRoutes })
		say(errorIf(e.listed && !learnt), fmt.Sprintf("Network %s lists no route by which nodes could reach Google's APIs. %s", v.name, neverJoin))
	case best.Elsewhere():
		say(Warning, fmt.Sprintf("In network %s, the route %s sends traffic for Google's APIs elsewhere than the internet gateway. If that does not pass it on, nodes never register.", v.name, best.Name))
	}
}

// checkGoogleAccess is for Shared VPC. Elsewhere GKE turns the access on itself.
func checkGoogleAccess(p *pool) {
	c := p.cluster
	v := c.network()
	private, _ := p.private()
	if !p.builds() || !private || !v.shared(c) || v.subnet.googleAccess == nil || *v.subnet.googleAccess || len(p.pass.declared.pending("google_compute_router_nat")) > 0 {
		return
	}
	nat := c.routers(func(r facts.Router) bool { return len(r.Nats) > 0 })
	if nat != yes && p.pass.first("google access", v.subnet.key) && p.unless(p.pass.declared.unread, cause.NodesNoEgress) {
		c.warn(cause.NodesNoEgress, "subnetwork",
			fmt.Sprintf("Subnet %s has Private Google Access off and no NAT was found, so private nodes may not reach Google's APIs. %s", v.subnet.name, neverJoin),
			"Turn it on:"+gcloud("compute", "networks", "subnets", "update", v.subnet.name, "--project="+v.project, "--region="+v.subnet.region, "--enable-private-ip-google-access"))
	}
}
