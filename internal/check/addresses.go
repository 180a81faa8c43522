package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"
	"google.golang.org/api/container/v1"

	"slipway/internal/check/facts"
	"slipway/internal/plan"
)

// This file collects the address ranges that are taken in a network.

const globalAddressType = "google_compute_global_address"

// addressSpace is the addresses that are taken in one network.
type addressSpace struct {
	// holders maps each taken range to its holder, and inside maps each wider
	// range to one taken range within it. Two ranges overlap only if one holds
	// the other, so a look-up takes 32 steps however many there are.
	holders map[netip.Prefix]holder
	inside  map[netip.Prefix]netip.Prefix
	// taken is all that is taken, and existing is the part that the run's clusters do not add.
	taken, existing netipx.IPSetBuilder
	// routed is what static routes lead elsewhere, which GKE may avoid when it picks a range.
	routed netipx.IPSetBuilder
	// freed holds the ranges of what the run deletes.
	freed map[netip.Prefix]bool
	// unread says why more may be taken than is known.
	unread []string
}

// holder is what has a range.
type holder struct {
	name string
	// doubtful is true if it may never be built, or may be gone in time.
	doubtful bool
}

// take gives a range to a holder, unless another has it.
func (s *addressSpace) take(prefix netip.Prefix, by holder) {
	if _, taken := s.holders[prefix]; taken || !isIPv4(prefix) {
		return
	}
	s.holders[prefix] = by
	s.taken.AddPrefix(prefix)
	for bits := range prefix.Bits() {
		wider := netip.PrefixFrom(prefix.Addr(), bits).Masked()
		if _, noted := s.inside[wider]; !noted {
			s.inside[wider] = prefix
		}
	}
}

// addExisting notes a range that is there before the run's clusters are created.
func (s *addressSpace) addExisting(cidr string, by holder) {
	if prefix := prefixOf(cidr); prefix.IsValid() && !s.freed[prefix] {
		s.take(prefix, by)
		s.existing.AddPrefix(prefix)
	}
}

// noteFailure records why a list of ranges could not be read, if it could not.
func (s *addressSpace) noteFailure(fact anyFact) {
	if _, why := fact.Outcome(); why != "" {
		s.unread = append(s.unread, why)
	}
}

// overlap returns a taken range that overlaps prefix.
func (s *addressSpace) overlap(prefix netip.Prefix) (netip.Prefix, holder, bool) {
	for bits := prefix.Bits(); bits >= 0; bits-- {
		wider := netip.PrefixFrom(prefix.Addr(), bits).Masked()
		if by, taken := s.holders[wider]; taken {
			return wider, by, true
		}
	}
	inner, found := s.inside[prefix]
	return inner, s.holders[inner], found
}

// remainder returns what is left of a block without the taken addresses.
func remainder(block netip.Prefix, taken ...*netipx.IPSetBuilder) *netipx.IPSet {
	var free netipx.IPSetBuilder
	free.AddPrefix(block)
	for _, builder := range taken {
		set, _ := builder.IPSet() // Only valid prefixes went in.
		free.RemoveSet(set)
	}
	set, _ := free.IPSet()
	return set
}

// clusterRanges are the ranges of a live cluster.
type clusterRanges struct{ pods, services, master string }

func rangesOf(live *container.Cluster) clusterRanges {
	policy := cmp.Or(live.IpAllocationPolicy, &container.IPAllocationPolicy{})
	return clusterRanges{
		pods:     cmp.Or(live.ClusterIpv4Cidr, policy.ClusterIpv4CidrBlock),
		services: cmp.Or(live.ServicesIpv4Cidr, policy.ServicesIpv4CidrBlock),
		master:   cmp.Or(live.PrivateClusterConfig, &container.PrivateClusterConfig{}).MasterIpv4CidrBlock,
	}
}

// freedRanges returns the ranges that go with what the run deletes.
func (p *pass) freedRanges() map[netip.Prefix]bool {
	freed := map[netip.Prefix]bool{}
	for _, step := range p.deletions {
		if step.Kind == plan.DeleteCluster {
			ranges := rangesOf(step.LiveCluster)
			freed[prefixOf(ranges.pods)], freed[prefixOf(ranges.services)], freed[prefixOf(ranges.master)] = true, true, true
		}
		for _, pool := range deletedPools(step) {
			if pool.NetworkConfig != nil {
				freed[prefixOf(pool.NetworkConfig.PodIpv4CidrBlock)] = true
			}
		}
	}
	return freed
}

// addressSpace returns what is taken in the cluster's network, with what
// earlier clusters of the run have claimed.
func (c *cluster) addressSpace() *addressSpace {
	if space := c.pass.addressSpaces[c.networkKey()]; space != nil {
		return space
	}
	space := &addressSpace{holders: map[netip.Prefix]holder{}, inside: map[netip.Prefix]netip.Prefix{}, freed: c.pass.freedRanges()}
	c.pass.addressSpaces[c.networkKey()] = space
	declared := c.addDeclaredRanges(space)
	if !c.network().live.Absent {
		c.addClusterRanges(space)
		c.addSubnetRanges(space, declared)
		c.addReservedRanges(space, declared)
		c.addRoutedRanges(space)
		c.addPeeredRanges(space)
	}
	return space
}

// addDeclaredRanges adds the ranges that the folder or plan gives the network.
// It returns the names of the resources whose live ranges no longer count.
func (c *cluster) addDeclaredRanges(space *addressSpace) map[string]bool {
	d, names := c.pass.declared, map[string]bool{}
	for _, instance := range d.byType[subnetType] {
		if instance != c.network().subnet.declared && c.inNetwork(instance) != facts.Yes {
			continue
		}
		body, doubtful := instance.Body, instance.Uncertain != ""
		names[body.Get("name").TextOrEmpty()] = true
		space.addExisting(body.Get("ip_cidr_range").TextOrEmpty(), holder{instance.Address, doubtful})
		for _, r := range body.Get("secondary_ip_range").List() {
			space.addExisting(r.Get("ip_cidr_range").TextOrEmpty(), holder{"a secondary range of " + instance.Address, doubtful})
		}
	}
	for _, instance := range d.byType[globalAddressType] {
		if body := instance.Body; c.inNetwork(instance) == facts.Yes {
			names[body.Get("name").TextOrEmpty()] = true
			cidr := body.Get("address").TextOrEmpty() + "/" + body.Get("prefix_length").TextOrEmpty()
			space.addExisting(cidr, holder{instance.Address, instance.Uncertain != ""})
		}
	}
	for _, instance := range d.deletedByPlan(subnetType, globalAddressType) {
		names[instance.Body.Get("name").TextOrEmpty()] = true
	}
	return names
}

func (c *cluster) addClusterRanges(space *addressSpace) {
	listing := c.cloud.Clusters(c.id.Project)
	space.noteFailure(listing)
	if !listing.Known {
		return
	}
	for _, id := range sortedIDs(listing.Value) {
		live := listing.Value.Clusters[id]
		if !c.sharesNetworkWith(live) {
			continue
		}
		ranges, stopping := rangesOf(live), live.Status == "STOPPING"
		space.addExisting(ranges.pods, holder{"the pods of cluster " + id.Cluster, stopping})
		space.addExisting(ranges.master, holder{"the control plane of cluster " + id.Cluster, stopping})
		if !isManagedServiceRange(ranges.services) {
			space.addExisting(ranges.services, holder{"the services of cluster " + id.Cluster, stopping})
		}
	}
}

// sharesNetworkWith reports whether a live cluster of the same project is in the cluster's network.
func (c *cluster) sharesNetworkWith(live *container.Cluster) bool {
	v := c.network()
	if live.NetworkConfig != nil {
		return v.isNamedBy(live.NetworkConfig.Network)
	}
	return v.name != "" && live.Network == v.name && !c.usesSharedVPC()
}

func (c *cluster) addSubnetRanges(space *addressSpace, except map[string]bool) {
	v := c.network()
	subnets := v.cloud.Subnets(v.project)
	space.noteFailure(subnets)
	if subnets.Failed() {
		subnets = v.cloud.UsableSubnets(c.id.Project, v.project)
	}
	own := v.subnet.live.Value
	own.Name, own.Network = v.subnet.name, cmp.Or(own.Network, v.key)
	for _, subnet := range append([]facts.Subnet{own}, subnets.Value...) {
		if !v.isNamedBy(subnet.Network) || except[subnet.Name] {
			continue
		}
		space.addExisting(subnet.IPCIDRRange, holder{name: "subnet " + subnet.Name})
		for _, r := range subnet.SecondaryIPRanges {
			space.addExisting(r.IPCIDRRange, holder{name: fmt.Sprintf("the range %s of subnet %s", r.RangeName, subnet.Name)})
		}
	}
}

func (c *cluster) addReservedRanges(space *addressSpace, except map[string]bool) {
	v := c.network()
	addresses := v.cloud.Addresses(v.project)
	space.noteFailure(addresses)
	for _, address := range addresses.Value {
		if v.isNamedBy(address.Network) && address.PrefixLength > 0 && !except[address.Name] {
			space.addExisting(fmt.Sprintf("%s/%d", address.Address, address.PrefixLength), holder{name: "the reserved range " + address.Name})
		}
	}
}

func (c *cluster) addRoutedRanges(space *addressSpace) {
	const widestRange = 8 // A wider route is a default one, and takes nothing.
	v := c.network()
	for _, route := range v.cloud.Routes(v.project).Value {
		prefix := prefixOf(route.DestRange)
		if !v.isNamedBy(route.Network) || prefix.Bits() < widestRange {
			continue
		}
		if route.NextHopPeering != "" {
			space.addExisting(route.DestRange, c.peer(route.NextHopPeering))
		} else if route.NextHopNetwork == "" {
			space.routed.AddPrefix(prefix)
		}
	}
}

func (c *cluster) addPeeredRanges(space *addressSpace) {
	v := c.network()
	for _, peering := range v.live.Value.Peerings {
		if peering.State != "ACTIVE" || c.local.ReadsNothing() {
			continue
		}
		routes := v.cloud.PeeringRoutes(v.project, v.name, peering.Name, c.region())
		space.noteFailure(routes)
		for _, route := range routes.Value {
			if route.Type == "SUBNET_PEERING_ROUTE" {
				space.addExisting(route.DestRange, c.peer(peering.Name))
			}
		}
	}
}

// peer returns the holder of a peered network's ranges. They are free again if the plan deletes the peering.
func (c *cluster) peer(peering string) holder {
	return holder{"the network peered by " + peering, len(c.pass.declared.deletedByPlan("google_compute_network_peering")) > 0}
}

// addressBlocks is a set of well-known ranges.
type addressBlocks []netip.Prefix

func blocksOf(cidrs ...string) (blocks addressBlocks) {
	for _, cidr := range cidrs {
		blocks = append(blocks, netip.MustParsePrefix(cidr))
	}
	return blocks
}

// hold reports whether prefix lies wholly within one of the blocks.
func (blocks addressBlocks) hold(prefix netip.Prefix) bool {
	return slices.ContainsFunc(blocks, func(block netip.Prefix) bool {
		return block.Bits() <= prefix.Bits() && block.Contains(prefix.Addr())
	})
}

var (
	// privateBlocks are the ranges that Google counts as not public.
	privateBlocks = blocksOf("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24",
		"198.51.100.0/24", "203.0.113.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4")
	// unusableBlocks can be in no network.
	unusableBlocks = blocksOf("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4")
	// managedServiceBlocks is the range that GKE gives to the services of any number of clusters.
	managedServiceBlocks = blocksOf("34.118.224.0/20")
)

// isManagedServiceRange reports whether a range for services is GKE's own, which takes nothing from the network.
func isManagedServiceRange(cidr string) bool { return managedServiceBlocks.hold(prefixOf(cidr)) }
