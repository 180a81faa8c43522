package check

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"

	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file finds a cluster's network, in the cloud and among the declarations.

const networkType = "google_compute_network"

// vpc is the network that a cluster will be in.
type vpc struct {
	// project and name are "" if they are unknown.
	project, name string
	// key is the same for all clusters in the network, and "" if it is unknown.
	key string
	// declared is the network's resource, if the folder or plan has one.
	declared *model.Instance
	live     facts.Fact[facts.Network]
	// cloud answers questions about the network, unless it is unknown.
	cloud facts.Cloud
	// subnet is the cluster's own.
	subnet subnet
}

// reference is how a cluster or pool names a network or a subnet.
type reference struct {
	argument *model.Value
	// link is a name, a path or a URL. It is "" for the default, and if whyUnknown is set.
	link       string
	whyUnknown string
}

// network returns the cluster's network and subnet.
func (c *cluster) network() *vpc {
	if c.vpc != nil {
		return c.vpc
	}
	network := reference{c.arg("network"), c.api.Network, c.whySettingUnknown("network")}
	subnet := reference{c.arg("subnetwork"), c.api.Subnetwork, c.whySettingUnknown("subnetwork")}
	if live := c.liveIfKept(); live != nil && live.NetworkConfig != nil && live.NetworkConfig.Network != "" {
		network, subnet = reference{link: live.NetworkConfig.Network}, reference{link: live.NetworkConfig.Subnetwork}
	}
	c.vpc = c.findNetwork(network)
	c.vpc.subnet = c.findSubnet(c.vpc, subnet)
	c.vpc.crossCheck()
	return c.vpc
}

func (c *cluster) findNetwork(ref reference) *vpc {
	v := &vpc{cloud: c.cloud}
	referred := c.pass.declared.referred(ref.argument, networkType)
	switch {
	case ref.whyUnknown == "":
		v.project, v.name = cmp.Or(stepAfter(ref.link, "projects"), c.id.Project), path.Base(cmp.Or(ref.link, "default"))
		if namesakes := c.declaredIn(v.project, networkType, "name", v.name); len(namesakes) > 0 {
			v.declared = preferring(referred, namesakes)
		}
	case referred != nil:
		v.declared, v.project, v.name = referred, c.projectOf(referred), referred.Body.Get("name").TextOrEmpty()
	}
	switch {
	case v.declared != nil && (v.name == "" || v.project == ""):
		v.key = v.declared.Address
	case v.name != "":
		v.key = "projects/" + v.project + "/global/networks/" + v.name
	}
	if v.name == "" || v.project == "" {
		v.cloud = v.cloud.Without(cmp.Or(ref.whyUnknown, "the network's project is not known"))
	}
	v.live = v.cloud.Network(v.project, v.name)
	return v
}

// preferring returns wanted if it is among the candidates, and otherwise the first of them.
func preferring(wanted *model.Instance, candidates []*model.Instance) *model.Instance {
	if slices.Contains(candidates, wanted) {
		return wanted
	}
	return candidates[0]
}

// crossCheck corrects a read of the network that failed or found nothing, by what its subnet and the routes say.
func (v *vpc) crossCheck() {
	if v.live.Known || v.live.Pending || v.declared != nil {
		return
	}
	s, routes := v.subnet, v.cloud.Routes(v.project)
	hasRoutes := slices.ContainsFunc(routes.Value, func(r facts.Route) bool { return v.isNamedBy(r.Network) })
	hasSubnet := s.live.Known && (s.implied || v.isNamedBy(s.live.Value.Network))
	seemsToExist := hasSubnet || (hasRoutes && !s.live.Absent)
	if v.live.Absent && seemsToExist && !v.cloud.Networks(v.project).Known {
		v.live = v.live.Doubted()
		return
	}
	// Every subnet has a route, so a network without routes has no subnet that the cluster could use.
	allAttributed := routes.Known && !slices.ContainsFunc(routes.Value, func(r facts.Route) bool { return r.Network == "" })
	if s.implied && s.missing() && allAttributed && !hasRoutes {
		v.live = facts.Fact[facts.Network]{Absent: true}
	}
}

// isNamedBy reports whether a link names the network.
func (v *vpc) isNamedBy(link string) bool { return v.key != "" && facts.Path(link) == v.key }

// displayName returns how a message names the network.
func (v *vpc) displayName() string { return cmp.Or(v.name, v.key) }

// missing reports whether the network neither exists nor is declared.
func (v *vpc) missing() bool {
	return v.declared == nil && (v.live.Absent || (!v.live.Known && v.subnet.live.Absent))
}

// customMode reports whether the network is known to have no automatic subnets.
func (v *vpc) customMode() bool {
	if v.declared != nil {
		auto, known := v.declared.Body.Get("auto_create_subnetworks").Bool()
		return known && !auto
	}
	return v.live.Value.AutoCreateSubnetworks != nil && !*v.live.Value.AutoCreateSubnetworks
}

// subnetsIn lists the names of the live network's subnets in a region.
func (v *vpc) subnetsIn(region string) (names []string) {
	for _, link := range v.live.Value.Subnetworks {
		if stepAfter(link, "regions") == region {
			names = append(names, path.Base(link))
		}
	}
	return names
}

// usesSharedVPC reports whether the cluster's network is known to be in another project.
func (c *cluster) usesSharedVPC() bool { return differentProjects(c.network().project, c.id.Project) }

// networkKey returns the key under which the clusters of one network share what is known of it.
func (c *cluster) networkKey() string { return cmp.Or(c.network().key, c.Address) }

// inNetwork says whether a declared resource, which has an argument "network", is in the cluster's.
func (c *cluster) inNetwork(instance *model.Instance) facts.Answer {
	v, argument := c.network(), instance.Body.Get("network")
	referred := c.pass.declared.referred(argument, networkType)
	written, known := argument.Text()
	switch {
	case referred != nil && referred == v.declared:
		return facts.Yes
	case known && strings.Contains(written, "/"):
		return facts.AnswerOf(v.isNamedBy(written))
	case known:
		return facts.AnswerOf(written == v.name && !differentProjects(c.projectOf(instance), v.project))
	case referred != nil:
		return facts.No
	}
	return facts.Perhaps
}

// pendingInNetwork returns the resources of some types that the run may put in the cluster's network.
func (c *cluster) pendingInNetwork(types ...string) []*model.Instance {
	return slices.DeleteFunc(c.pass.declared.pending(types...), func(instance *model.Instance) bool {
		return c.inNetwork(instance) == facts.No
	})
}

// stepAfter returns the name that follows a collection in a resource's path, or "".
func stepAfter(link, collection string) string {
	steps := strings.Split(link, "/")
	if i := slices.Index(steps, collection); i >= 0 && i+1 < len(steps) {
		return steps[i+1]
	}
	return ""
}

// prefixOf reads a range. The result is not valid if cidr is malformed.
func prefixOf(cidr string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(cidr)
	return prefix.Masked()
}

func isIPv4(prefix netip.Prefix) bool { return prefix.IsValid() && prefix.Addr().Is4() }
