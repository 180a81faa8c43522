package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file finds a cluster's network and subnet, and holds the rules on whether they exist.

const (
	networkType = "google_compute_network"
	subnetType  = "google_compute_subnetwork"
)

// vpc is the network that a cluster will be in.
type vpc struct {
	project, name string
	// key is the same for all clusters in the network, and "" if it is unknown.
	key string
	// declared is the network's resource, if the folder or plan has one.
	declared *model.Instance
	live     facts.Fact[facts.Network]
	// cloud answers questions about the network, unless it is unknown.
	cloud  facts.Cloud
	subnet subnet
}

// subnet is a subnetwork as it will be.
type subnet struct {
	project, region, name, key string
	// implied is true if the cluster names none, and gets its auto-mode network's.
	implied  bool
	declared *model.Instance
	live     facts.Fact[facts.Subnet]
	primary  netip.Prefix
	// secondary maps names to ranges. One that is unknown is not valid.
	secondary map[string]netip.Prefix
	// why says why the subnet may have more ranges than these, or is "".
	why string
	// googleAccess is nil if it is unknown.
	googleAccess *bool
}

func (v *vpc) shared(c *cluster) bool {
	return v.project != "" && c.id.Project != "" && v.project != c.id.Project && mayBeID(v.project) && mayBeID(c.id.Project)
}

// mayBeID reports whether a project is named by its ID, since a number may be any project's.
func mayBeID(project string) bool { return strings.Trim(project, "0123456789") != "" }

// holds reports whether a link names the network.
func (v *vpc) holds(link string) bool { return v.key != "" && facts.Path(link) == v.key }

// isOwn reports whether a resource's argument names the network.
func (v *vpc) isOwn(d *declarations, argument *model.Value) bool {
	if written, known := argument.Text(); known {
		return written == v.name || v.holds(written)
	}
	return v.declared != nil && d.referred(argument, networkType) == v.declared
}

// after returns the step that follows a collection's name in a resource's path.
func after(link, collection string) string {
	steps := strings.Split(link, "/")
	if i := slices.Index(steps, collection); i >= 0 && i+1 < len(steps) {
		return steps[i+1]
	}
	return ""
}

func prefixOf(cidr string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(cidr)
	return prefix.Masked()
}

// network returns the cluster's network and subnet.
func (c *cluster) network() *vpc {
	if c.vpc != nil {
		return c.vpc
	}
	d := c.pass.declared
	link, subnetLink := c.api.Network, c.api.Subnetwork
	why, whySubnet := cmp.Or(c.whyOpaque(), c.whyUnknown("network")), cmp.Or(c.whyOpaque(), c.whyUnknown("subnetwork"))
	if live := c.kept(); live != nil && live.NetworkConfig != nil && live.NetworkConfig.Network != "" {
		link, subnetLink, why, whySubnet = live.NetworkConfig.Network, live.NetworkConfig.Subnetwork, "", ""
	}
	v := &vpc{project: cmp.Or(after(link, "projects"), c.id.Project), name: path.Base(cmp.Or(link, "default")), cloud: c.cloud}
	c.vpc = v
	if why == "" {
		v.declared = d.named(networkType, "name", v.name)
	} else if v.declared, v.project, v.name = d.referred(c.arg("network"), networkType), "", ""; v.declared != nil {
		v.project, v.name = projectOf(v.declared, c), textOf(v.declared.Body.Get("name"))
	}
	switch {
	case v.name != "":
		v.key = "projects/" + v.project + "/global/networks/" + v.name
	case v.declared != nil:
		v.key = v.declared.Address
	}
	if v.name == "" || v.project == "" {
		v.cloud = v.cloud.Without(cmp.Or(why, "the network's project is not known"))
	}
	v.live = v.cloud.Network(v.project, v.name)
	v.subnet = c.findSubnet(v, subnetLink, whySubnet)
	v.reconcile()
	return v
}

// reconcile holds the read of the network to what its subnet and the routes say of it.
func (v *vpc) reconcile() {
	if v.live.Known || v.live.Pending || v.declared != nil {
		return
	}
	s, routes := v.subnet, v.cloud.Routes(v.project)
	routed := slices.ContainsFunc(routes.Value, func(r facts.Route) bool { return v.holds(r.Network) })
	unattributed := slices.ContainsFunc(routes.Value, func(r facts.Route) bool { return r.Network == "" })
	switch {
	case v.live.Absent && (routed && !s.live.Absent || s.live.Known && (s.implied || v.holds(s.live.Value.Network))) && !v.cloud.Networks(v.project).Known:
		v.live = v.live.Doubted()
	case s.implied && s.live.Absent && s.declared == nil && routes.Known && !routed && !unattributed:
		// Every subnet has a route, so such a network has at best none.
		v.live = facts.Fact[facts.Network]{Absent: true}
	}
}

// projectOf returns the project of a resource beside a cluster, or "" if it is unknown.
func projectOf(instance *model.Instance, c *cluster) string {
	if project := instance.Body.Get("project"); project != nil {
		return textOf(project)
	}
	if p := instance.Provider; p != nil && p != c.Provider && p.Body.Get("project") != nil {
		return textOf(p.Body.Get("project"))
	}
	return c.id.Project
}

func (c *cluster) findSubnet(v *vpc, link, why string) subnet {
	d := c.pass.declared
	s := subnet{project: cmp.Or(after(link, "projects"), v.project), region: cmp.Or(after(link, "regions"), c.region()), secondary: map[string]netip.Prefix{}}
	switch {
	case why != "":
		if s.declared = d.referred(c.arg("subnetwork"), subnetType); s.declared != nil {
			s.name = textOf(s.declared.Body.Get("name"))
		}
	case link == "":
		s.name, s.implied = v.name, true
	default:
		s.name = path.Base(link)
	}
	if s.declared == nil && s.name != "" {
		namesakes := d.all(subnetType, "name", s.name)
		if i := slices.IndexFunc(namesakes, func(n *model.Instance) bool { return mayBe(n.Body.Get("region"), s.region) }); i >= 0 {
			s.declared = namesakes[i]
		} else if len(namesakes) > 0 && d.referred(c.arg("subnetwork"), subnetType) != nil {
			s.declared = namesakes[0]
		}
	}
	cloud := c.local
	if s.name == "" || s.project == "" {
		cloud = cloud.Without(cmp.Or(why, v.live.Why))
	}
	s.key = path.Join(v.key, s.region, s.name)
	s.live = cloud.Subnet(c.id.Project, s.project, s.region, s.name)
	if live := s.live.Value; s.live.Known {
		s.primary, s.googleAccess = prefixOf(live.IPCIDRRange), live.PrivateIPGoogleAccess
		for _, r := range live.SecondaryIPRanges {
			s.secondary[r.RangeName] = prefixOf(r.IPCIDRRange)
		}
	}
	if _, nameless := s.secondary[""]; nameless || !s.primary.IsValid() {
		s.why = cmp.Or(s.live.Why, "the subnet's ranges are not known")
	}
	if s.declared != nil {
		s.key = s.declared.Address
		s.overlay(s.declared.Body)
	}
	return s
}

// overlay takes from a subnet's declaration what it will have.
func (s *subnet) overlay(body *model.Value) {
	s.primary, s.why = prefixOf(textOf(body.Get("ip_cidr_range"))), ""
	s.googleAccess = nil
	if access, known := body.Get("private_ip_google_access").Bool(); known || body.Get("private_ip_google_access") == nil {
		s.googleAccess = &access
	}
	for _, r := range body.Get("secondary_ip_range").List() {
		if name, known := r.Get("range_name").Text(); known {
			s.secondary[name] = prefixOf(textOf(r.Get("ip_cidr_range")))
		} else {
			s.why = "the secondary ranges of " + s.declared.Address + " are not known"
		}
	}
}

// custom reports whether the network is known to be in custom mode.
func (v *vpc) custom() bool {
	if v.declared != nil {
		auto, known := v.declared.Body.Get("auto_create_subnetworks").Bool()
		return known && !auto
	}
	return v.live.Value.AutoCreateSubnetworks != nil && !*v.live.Value.AutoCreateSubnetworks
}

// subnetsIn lists the names of the live network's subnets in a region.
func (v *vpc) subnetsIn(region string) (names []string) {
	for _, link := range v.live.Value.Subnetworks {
		if after(link, "regions") == region {
			names = append(names, path.Base(link))
		}
	}
	return names
}

func (c *cluster) makesSubnet() bool {
	return c.api.IpAllocationPolicy != nil && c.api.IpAllocationPolicy.CreateSubnetwork || c.Body.Get("ip_allocation_policy", "create_subnetwork") != nil
}

func checkNetwork(c *cluster) {
	if !c.creating {
		return
	}
	v, d := c.network(), c.pass.declared
	switch {
	case v.declared != nil:
	case v.live.Absent:
		if c.awaits(computeAPI) || !c.unless(d.mayCreate(networkType, "name"), cause.NetworkMissing) {
			return
		}
		others := v.cloud.Networks(v.project).Value
		if slices.Contains(others, v.name) {
			return
		}
		create := gcloud("compute", "networks", "create", v.name, "--project="+v.project, "--subnet-mode=auto")
		fix := "Create it:" + create
		if len(others) > 0 {
			fix = fmt.Sprintf("Name one that it has (%s), with one of its subnets:%s\nOr create it:%s", some(others), c.setText("network", cmp.Or(text.Nearest(v.name, others), others[0])), create)
		}
		c.fail(cause.NetworkMissing, "network", fmt.Sprintf("Project %s has no network named %q.%s", v.project, v.name, text.DidYouMean(v.name, others)), fix)
		return
	default:
		read(&c.subject, v.live, cause.NetworkMissing)
	}
	if !c.makesSubnet() {
		checkSubnet(c, v)
	}
}

func checkSubnet(c *cluster, v *vpc) {
	const argument = "subnetwork"
	s, d := v.subnet, c.pass.declared
	choose := func() string {
		if choices := v.subnetsIn(c.region()); len(choices) > 0 {
			return fmt.Sprintf("Name one of the network's subnets in %s (%s):%s", c.region(), some(choices), c.setText(argument, cmp.Or(text.Nearest(s.name, choices), choices[0])))
		}
		return "Create one in the cluster's region, and name it:" + gcloud("compute", "networks", "subnets", "create", cmp.Or(s.name, "SUBNET"),
			"--project="+v.project, "--network="+v.name, "--region="+c.region(), "--range=CIDR")
	}
	region := s.region
	if s.declared != nil {
		region = path.Base(cmp.Or(textOf(s.declared.Body.Get("region")), region))
	}
	switch {
	case s.implied && v.custom():
		c.fail(cause.NetworkMissing, "network", fmt.Sprintf("Network %s is in custom mode, so the cluster must name its subnet with %s.", cmp.Or(v.name, v.key), c.name(argument)), choose())
	case s.implied && v.live.Failed() && s.live.Absent && s.declared == nil && v.declared == nil && !c.awaits(computeAPI):
		c.warn(cause.NetworkMissing, "network", fmt.Sprintf("The cluster names no subnet, and %s has none called %s, so that network seems to be missing or in custom mode.", c.region(), v.name), choose())
	case s.implied:
	case isRegion(region) && isRegion(c.region()) && region != c.region():
		c.fail(cause.NetworkMissing, argument, fmt.Sprintf("Subnet %s is in %s, and the cluster in %s.", cmp.Or(s.name, s.key), region, c.region()), "Put the two in one region.")
	case s.declared != nil:
		if holder := d.referred(s.declared.Body.Get("network"), networkType); holder != nil && c.arg("network") == nil && textOf(holder.Body.Get("name")) != "" && holder != v.declared {
			c.fail(cause.NetworkMissing, argument, fmt.Sprintf("The subnet belongs to %s, but the cluster names no network and so gets \"default\".", holder.Address),
				"Name the network too:"+c.setText("network", textOf(holder.Body.Get("name"))))
		}
	case s.live.Absent:
		if choices := v.subnetsIn(c.region()); !slices.Contains(choices, s.name) && v.declared == nil && !c.awaits(computeAPI) && c.unless(d.mayCreate(subnetType, "name"), cause.NetworkMissing) {
			c.fail(cause.NetworkMissing, argument, fmt.Sprintf("Project %s has no subnet %q in %s.%s", s.project, s.name, s.region, text.DidYouMean(s.name, choices)), choose())
		}
	case !read(&c.subject, s.live, cause.NetworkMissing):
	case v.name != "" && s.live.Value.Network != "" && path.Base(s.live.Value.Network) != v.name:
		c.fail(cause.NetworkMissing, argument, fmt.Sprintf("Subnet %s belongs to network %s, and the cluster is in %s.", s.name, path.Base(s.live.Value.Network), v.name),
			"Name the subnet's own network:"+c.setText("network", facts.Path(s.live.Value.Network)))
	}
}
