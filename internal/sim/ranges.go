package sim

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"
	"google.golang.org/api/container/v1"
)

// managedServices is the range that GKE gives the Services of every cluster that names none.
const managedServices = "34.118.224.0/20"

// subnets returns the network's subnets, the automatic ones included.
func (n *Network) subnets(name string) []*Subnet {
	all := slices.Clone(n.Subnets)
	for i, region := range regions {
		if n.Auto && !slices.ContainsFunc(n.Subnets, func(s *Subnet) bool { return s.Name == name && s.Region == region.name }) {
			all = append(all, &Subnet{Name: name, Region: region.name, Range: fmt.Sprintf("10.%d.0.0/20", 128+2*i)})
		}
	}
	return all
}

// findSubnet returns a subnet and the name of its network, or nil.
func (p *Project) findSubnet(region, name string) (*Subnet, string) {
	for _, network := range slices.Sorted(maps.Keys(p.Networks)) {
		for _, s := range p.Networks[network].subnets(network) {
			if s.Region == region && s.Name == name {
				return s, network
			}
		}
	}
	return nil, ""
}

// site is where a cluster sits. In a lenient project its parts may be made up.
type site struct {
	host    *project
	name    string // the network's
	network *Network
	subnet  *Subnet
}

func (s site) networkPath() string { return "projects/" + s.host.ID + "/global/networks/" + s.name }

func (s site) subnetPath() string { return subnetPath(s.host.ID, s.subnet) }

func subnetPath(project string, s *Subnet) string {
	return "projects/" + project + "/regions/" + s.Region + "/subnetworks/" + s.Name
}

// findSite resolves the names or paths of a network and a subnet.
func (w *world) findSite(p *project, region, network, subnet string) (site, error) {
	s := site{host: w.project(cmp.Or(segmentAfter(network, "projects"), p.ID)), name: cmp.Or(lastSegment(network), "default")}
	s.network = s.host.Networks[s.name]
	if s.network == nil {
		if !p.Lenient {
			return s, invalid("Project %q has no network named %q.", s.host.ID, s.name)
		}
		s.network = &Network{Auto: true}
	}
	if subnet == "" && !s.network.Auto {
		return s, invalid("Network %q uses manual subnet mode and requires specifying a subnetwork.", s.name)
	}
	name := cmp.Or(lastSegment(subnet), s.name)
	inRegion := cmp.Or(segmentAfter(subnet, "regions"), region) == region
	for _, candidate := range s.network.subnets(s.name) {
		if inRegion && candidate.Region == region && candidate.Name == name {
			s.subnet = candidate
			return s, nil
		}
	}
	if !p.Lenient {
		return s, invalid("Subnetwork %q is not valid for Network %q in region %q.", name, s.name, region)
	}
	s.subnet = &Subnet{Name: name, Region: region, Range: "172.31.0.0/20"}
	return s, nil
}

// siteOf returns where an existing cluster sits, which may since have gone.
func (w *world) siteOf(record *cluster) (site, error) {
	config := orZero(record.Resource.NetworkConfig)
	return w.findSite(w.project(record.Project), regionOf(record.Location), config.Network, config.Subnetwork)
}

// placeInNetwork puts a new cluster in its network and gives it its ranges.
func (w *world) placeInNetwork(record *cluster) error {
	p, r := w.project(record.Project), record.Resource
	policy := ensure(&r.IpAllocationPolicy)
	if policy.UseRoutes && policy.UseIpAliases {
		return invalid("Ip_allocation_policy.use_routes and use_ip_aliases cannot both be true.")
	}
	s, err := w.findSite(p, regionOf(record.Location), r.Network, r.Subnetwork)
	if err != nil {
		return err
	}
	r.Network, r.Subnetwork = s.name, s.subnet.Name
	r.NetworkConfig.Network, r.NetworkConfig.Subnetwork = s.networkPath(), s.subnetPath()

	pods := cmp.Or(policy.ClusterIpv4CidrBlock, policy.ClusterIpv4Cidr, r.ClusterIpv4Cidr)
	if r.ClusterIpv4Cidr != "" && r.ClusterIpv4Cidr != pods {
		return invalid("Cluster.cluster_ipv4_cidr and ip_allocation_policy.cluster_ipv4_cidr_block must not differ.")
	}
	services := cmp.Or(policy.ServicesIpv4CidrBlock, policy.ServicesIpv4Cidr)
	podsName, servicesName := policy.ClusterSecondaryRangeName, policy.ServicesSecondaryRangeName
	if podsName != "" && podsName == servicesName {
		return invalid("Pod secondary range name (%s) should not be the same as service secondary range name.", podsName)
	}
	r.ClusterIpv4Cidr, err = w.pickRange(record, s, "Pod", podsName, cmp.Or(pods, "/14"))
	if err != nil {
		return err
	}
	// A bare size of /20 is met by GKE's own range.
	r.ServicesIpv4Cidr = managedServices
	if servicesName != "" || (services != "" && services != "/20") {
		r.ServicesIpv4Cidr, err = w.pickRange(record, s, "Services", servicesName, cmp.Or(services, "/20"))
		if err != nil {
			return err
		}
		policy.ServicesSecondaryRangeName = cmp.Or(servicesName, record.managedRangeName("services"))
	}
	if policy.UseRoutes {
		r.IpAllocationPolicy, r.NodeIpv4CidrSize = &container.IPAllocationPolicy{UseRoutes: true}, 24
		return nil
	}
	record.completeVPCNative(s)
	return nil
}

// completeVPCNative fills in what GKE reports of a VPC-native cluster whose ranges have been chosen.
func (c *cluster) completeVPCNative(s site) {
	r, policy := c.Resource, c.Resource.IpAllocationPolicy
	policy.UseIpAliases, policy.StackType = true, cmp.Or(policy.StackType, "IPV4")
	policy.ClusterIpv4Cidr, policy.ClusterIpv4CidrBlock = r.ClusterIpv4Cidr, r.ClusterIpv4Cidr
	policy.ServicesIpv4Cidr, policy.ServicesIpv4CidrBlock = r.ServicesIpv4Cidr, r.ServicesIpv4Cidr
	policy.ClusterSecondaryRangeName = cmp.Or(policy.ClusterSecondaryRangeName, c.managedRangeName("pods"))
	ensure(&policy.PodCidrOverprovisionConfig)
	tier := ensure(&policy.NetworkTierConfig)
	tier.NetworkTier = cmp.Or(tier.NetworkTier, "NETWORK_TIER_DEFAULT")
	limit := ensure(&r.DefaultMaxPodsConstraint)
	limit.MaxPodsPerNode = cmp.Or(limit.MaxPodsPerNode, 110)

	ip := r.ControlPlaneEndpointsConfig.IpEndpointsConfig
	if r.PrivateClusterConfig.MasterIpv4CidrBlock != "" {
		ip.PrivateEndpointSubnetwork = fmt.Sprintf("gke-%s-%s-pe-subnet", c.Name, r.Id[:8])
	}
	if ip.PrivateEndpointSubnetwork != "" {
		ip.PrivateEndpointSubnetwork = subnetPath(s.host.ID, &Subnet{
			Name: lastSegment(ip.PrivateEndpointSubnetwork), Region: s.subnet.Region,
		})
	}
}

func (c *cluster) managedRangeName(use string) string {
	return fmt.Sprintf("gke-%s-%s-%.8s", c.Name, use, c.Resource.Id)
}

// placePoolInNetwork gives a new pool its subnet and pod range.
func (w *world) placePoolInNetwork(record *cluster, pool *container.NodePool) error {
	r, config := record.Resource, pool.NetworkConfig
	config.Subnetwork = cmp.Or(config.Subnetwork, orZero(r.NetworkConfig).Subnetwork)
	if !vpcNative(r) {
		return nil
	}
	policy := orZero(r.IpAllocationPolicy)
	config.NetworkTierConfig = clone(policy.NetworkTierConfig)
	creates := config.CreatePodRange
	config.CreatePodRange = false // It is input only.
	if !creates && (config.PodRange == "" || config.PodRange == policy.ClusterSecondaryRangeName) {
		config.PodRange, config.PodIpv4CidrBlock = policy.ClusterSecondaryRangeName, r.ClusterIpv4Cidr
		return nil
	}
	s, err := w.findSite(w.project(record.Project), regionOf(record.Location), orZero(r.NetworkConfig).Network, config.Subnetwork)
	if err != nil {
		return err
	}
	existing := config.PodRange
	if creates {
		existing, config.PodRange = "", cmp.Or(config.PodRange, record.managedRangeName(pool.Name+"-pods"))
	}
	config.PodIpv4CidrBlock, err = w.pickRange(record, s, "Pod", existing, cmp.Or(config.PodIpv4CidrBlock, "/14"))
	return err
}

// checkPodRanges refuses names that are not secondary ranges of the cluster's subnet.
func (w *world) checkPodRanges(record *cluster, names []string) error {
	s, err := w.siteOf(record)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := w.pickRange(record, s, "Pod", name, "/14"); err != nil {
			return err
		}
	}
	return nil
}

// pickRange returns the secondary range with a name, or else the range that block gives or sizes.
func (w *world) pickRange(record *cluster, s site, use, name, block string) (string, error) {
	p := w.project(record.Project)
	if name != "" {
		if cidr, ok := s.subnet.Secondary[name]; ok {
			return cidr, nil
		}
		if !p.Lenient {
			return "", invalid("%s secondary range %q not found in network %q, subnetwork %q.",
				use, name, computeBase+s.networkPath(), s.subnet.Name)
		}
	}
	size, sized := strings.CutPrefix(block, "/")
	if !sized {
		if prefix, err := netip.ParsePrefix(block); err != nil || prefix != prefix.Masked() {
			return "", invalid("%s range %q is not a valid CIDR range.", use, block)
		}
		return block, nil
	}
	bits, err := strconv.Atoi(size)
	if err != nil || bits < 8 || bits > 29 {
		return "", invalid("%s range %q is not a valid netmask size.", use, block)
	}

	taken := append(p.rangesIn(s), record.ownRanges(s.subnet)...)
	for _, space := range p.PodSpace {
		if block, found := freeBlock(parseRange(space), taken, bits); found {
			return block.String(), nil
		}
	}
	return "", invalid("The network %q does not have available private IP space in %s to reserve a /%d block "+
		"for containers for cluster %s.", s.name, strings.Join(p.PodSpace, ", "), bits, record.Name)
}

// freeBlock returns the first block of a size, within a space, that overlaps nothing taken.
func freeBlock(space netip.Prefix, taken []takenRange, bits int) (netip.Prefix, bool) {
	var free netipx.IPSetBuilder
	free.AddPrefix(space)
	for _, t := range taken {
		if t.prefix.Overlaps(space) {
			free.RemovePrefix(t.prefix)
		}
	}
	// Leave the start of 10.0.0.0/8 alone, where people tend to put their own ranges.
	free.RemovePrefix(parseRange("10.0.0.0/14"))
	set, _ := free.IPSet() // A malformed PodSpace entry is simply empty.
	for _, prefix := range set.Prefixes() {
		if prefix.Bits() <= bits {
			return netip.PrefixFrom(prefix.Addr(), bits), true
		}
	}
	return netip.Prefix{}, false
}

// parseRange returns the zero Prefix, which overlaps nothing, for what is not a range.
func parseRange(text string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}

// takenRange is address space in use in a network.
type takenRange struct {
	prefix netip.Prefix
	// name is set for a secondary range that GKE made.
	name string
}

// ownRanges returns the ranges that GKE made for the cluster, rather than found in its subnet.
func (c *cluster) ownRanges(subnet *Subnet) (own []takenRange) {
	r, policy := c.Resource, orZero(c.Resource.IpAllocationPolicy)
	add := func(name, cidr string) {
		taken := takenRange{parseRange(cidr), name}
		_, inSubnet := subnet.Secondary[name]
		takesSpace := cidr != "" && cidr != managedServices
		if takesSpace && !inSubnet && !slices.Contains(own, taken) {
			own = append(own, taken)
		}
	}
	add(policy.ClusterSecondaryRangeName, r.ClusterIpv4Cidr)
	add(policy.ServicesSecondaryRangeName, r.ServicesIpv4Cidr)
	add("", orZero(r.PrivateClusterConfig).MasterIpv4CidrBlock)
	for _, pool := range r.NodePools {
		if config := orZero(pool.NetworkConfig); config.PodRange != policy.ClusterSecondaryRangeName {
			add(config.PodRange, config.PodIpv4CidrBlock)
		}
	}
	return own
}

// rangesIn returns what is in use in a network: its own ranges, and those of the project's clusters there.
func (p *project) rangesIn(s site) (taken []takenRange) {
	cidrs := slices.Collect(maps.Values(s.network.Reserved))
	for _, subnet := range s.network.subnets(s.name) {
		cidrs = slices.AppendSeq(append(cidrs, subnet.Range), maps.Values(subnet.Secondary))
	}
	for _, peer := range s.network.Peers {
		cidrs = append(cidrs, peer...)
	}
	for _, cidr := range cidrs {
		taken = append(taken, takenRange{prefix: parseRange(cidr)})
	}
	path := s.networkPath()
	for _, other := range p.clusters {
		if orZero(other.Resource.NetworkConfig).Network == path {
			taken = append(taken, other.ownRanges(s.subnet)...)
		}
	}
	return taken
}
