package check

import (
	"cmp"
	"fmt"
	"math/bits"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// This file holds the rule on whether a cluster's ranges have room for its nodes.

const (
	defaultMaxPods   = 110
	autopilotMaxPods = 32
	// reservedAddresses is how many of a subnet's addresses Google keeps.
	reservedAddresses = 4
)

// sizeOf returns how many addresses an IPv4 prefix of that length has.
func sizeOf(prefixBits int) int64 { return 1 << (32 - prefixBits) }

// bitsFor returns the length of the smallest IPv4 prefix that has so many addresses.
func bitsFor(addresses int64) int { return max(32-bits.Len64(uint64(max(addresses, 1)-1)), 0) }

// maxPods returns the limit on pods for each node of a pool.
func maxPods(cluster *container.Cluster, pool *container.NodePool) int64 {
	const absurd = 1 << 16 // It keeps the arithmetic from overflowing.
	for _, constraint := range []*container.MaxPodsConstraint{pool.MaxPodsConstraint, cluster.DefaultMaxPodsConstraint} {
		if constraint != nil && constraint.MaxPodsPerNode > 0 {
			return min(constraint.MaxPodsPerNode, absurd)
		}
	}
	return defaultMaxPods
}

// podAddressesPerNode returns the size of each node's block. GKE gives it twice
// as many addresses as pods, unless that is turned off.
func podAddressesPerNode(cluster *container.Cluster, pool *container.NodePool) int64 {
	off := func(config *container.PodCIDROverprovisionConfig) bool { return config != nil && config.Disable }
	offInCluster := cluster.IpAllocationPolicy != nil && off(cluster.IpAllocationPolicy.PodCidrOverprovisionConfig)
	offInPool := pool.NetworkConfig != nil && off(pool.NetworkConfig.PodCidrOverprovisionConfig)
	if offInCluster || offInPool {
		return sizeOf(bitsFor(maxPods(cluster, pool)))
	}
	return sizeOf(bitsFor(2 * maxPods(cluster, pool)))
}

// sizedRange is a range that nodes draw on. The zero value is for one whose size is unknown or sets no limit.
type sizedRange struct {
	key, name string
	size      int64
	// forNodes is true for a subnet's primary range, and false for a pod range.
	forNodes bool
	// argument is how the cluster can ask for a wider one, or "".
	argument string
}

// rangeOfSize returns the range that is written as a CIDR, or as a size such as "/14".
func rangeOfSize(key, block string) sizedRange {
	length, ok := sizeOnly(block)
	if prefix := prefixOf(block); isIPv4(prefix) {
		length, ok = prefix.Bits(), true
	}
	if !ok {
		return sizedRange{}
	}
	return sizedRange{key: key, name: block, size: sizeOf(length)}
}

// nodeRange returns the subnet's primary range.
func (s subnet) nodeRange() sizedRange {
	if !isIPv4(s.primary) {
		return sizedRange{}
	}
	name := fmt.Sprintf("%s (%s)", s.displayName(), s.primary)
	return sizedRange{key: s.key, name: name, size: sizeOf(s.primary.Bits()) - reservedAddresses, forNodes: true}
}

// namedRange returns one of the subnet's secondary ranges, or says why its size is unknown.
func (s subnet) namedRange(name string) (r sizedRange, whyUnknown string) {
	prefix := s.secondary[name]
	if !isIPv4(prefix) {
		return sizedRange{}, s.whyRangesUnknown
	}
	return sizedRange{key: s.key + " " + name, name: fmt.Sprintf("%s (%s)", name, prefix), size: sizeOf(prefix.Bits())}, ""
}

// podRange returns the range of the pool's pods, or says why its size is unknown.
func (p *pool) podRange() (r sizedRange, whyUnknown string) {
	if why := p.whyUnknown(poolRangeArg, poolBlockArg, "max_pods_per_node"); why != "" {
		return sizedRange{}, why
	}
	switch own := cmp.Or(p.api.NetworkConfig, &container.NodeNetworkConfig{}); {
	case own.CreatePodRange:
		return rangeOfSize(p.describe(), own.PodIpv4CidrBlock), ""
	case own.PodRange != "":
		return p.subnet().namedRange(own.PodRange)
	case !p.temporary && p.cluster.hasMorePodRanges():
		return sizedRange{}, "" // GKE may take the addresses from any of them.
	}
	return p.cluster.defaultPodRange()
}

func (c *cluster) defaultPodRange() (r sizedRange, whyUnknown string) {
	if live := c.liveIfKept(); live != nil {
		return rangeOfSize(c.id.Path(), rangesOf(live).pods), ""
	}
	if name := c.allocation().ClusterSecondaryRangeName; name != "" && c.whyUnknown("default_max_pods_per_node") == "" {
		return c.network().subnet.namedRange(name)
	}
	argument, block := c.podBlock()
	if why := c.whySettingUnknown(argument, podRangeArg, "default_max_pods_per_node"); why != "" || !c.creating {
		return sizedRange{}, why
	}
	r = rangeOfSize(c.Address, cmp.Or(block, fmt.Sprintf("/%d", standardPodBits)))
	r.argument = argument
	return r, ""
}

// hasMorePodRanges reports whether GKE may give a pool another pod range than the cluster's default one.
func (c *cluster) hasMorePodRanges() bool {
	if live := c.liveIfKept(); live != nil && live.IpAllocationPolicy != nil {
		additional, auto := live.IpAllocationPolicy.AdditionalPodRangesConfig, live.IpAllocationPolicy.AutoIpamConfig
		if (additional != nil && len(additional.PodRangeNames) > 0) || (auto != nil && auto.Enabled) {
			return true
		}
	}
	return c.hasMoreSubnets() || c.isTrue("ip_allocation_policy.auto_ipam_config.enabled") ||
		c.arg("ip_allocation_policy.additional_pod_ranges_config.pod_range_names").List() != nil
}

// rangeLedger holds what is used of each range now, and what the run asks of it.
type rangeLedger struct {
	used    map[sizedRange]int64
	demands map[sizedRange]demand
}

// checkAddressSpace holds each range to the nodes that the run adds and removes, in
// order. A cluster that gains no node is left out.
func checkAddressSpace(p *pass) {
	ledger := rangeLedger{used: map[sizedRange]int64{}, demands: map[sizedRange]demand{}}
	gainsNodes := map[*cluster]bool{}
	for _, m := range p.moves {
		if !m.removes && m.nodes.total > 0 && !gainsNodes[m.cluster] {
			gainsNodes[m.cluster] = true
			ledger.addUsage(m.cluster)
		}
	}
	for _, m := range p.moves {
		if !gainsNodes[m.cluster] || m.nodes.total == 0 {
			continue
		}
		for r, c := range m.rangeCharges() {
			if r.size > 0 {
				ledger.demands[r] = append(ledger.demands[r], c)
			}
		}
	}
	for r, d := range ledger.demands {
		available := supply{limit: r.size, used: ledger.used[r]}
		if s, short := d.against(available); short {
			s.reportRange(r, available)
		}
	}
}

// addUsage counts the addresses that a kept cluster's nodes have now.
func (l rangeLedger) addUsage(c *cluster) {
	if c.liveIfKept() == nil {
		return
	}
	for _, live := range gcp.Present(c.liveIfKept().NodePools) {
		nodes, _ := c.pass.world.Nodes(live)
		for r, each := range c.rangesOfLiveNode(live) {
			l.used[r] += nodes * each
		}
	}
}

// rangesOfLiveNode returns how many addresses a node of a live pool has in each range that is known.
func (c *cluster) rangesOfLiveNode(live *container.NodePool) map[sizedRange]int64 {
	kept := c.liveIfKept()
	if kept == nil {
		return nil
	}
	ranges := map[sizedRange]int64{}
	if !c.hasMoreSubnets() {
		ranges[c.network().subnet.nodeRange()] = 1
	}
	own := cmp.Or(live.NetworkConfig, &container.NodeNetworkConfig{})
	pods, _ := c.network().subnet.namedRange(own.PodRange)
	sharesClusterRange := own.PodIpv4CidrBlock == "" || own.PodIpv4CidrBlock == rangesOf(kept).pods
	if sharesClusterRange {
		pods, _ = c.defaultPodRange()
	}
	ranges[pods] = podAddressesPerNode(kept, live)
	return ranges
}

// rangeCharges returns what a move takes from each range, or gives back.
func (m *move) rangeCharges() map[sizedRange]charge {
	charges := map[sizedRange]charge{}
	if m.live != nil {
		for r, each := range m.cluster.rangesOfLiveNode(m.live) {
			charges[r] = charge{move: m, each: each}
		}
		return charges
	}
	p, c := m.pool, m.cluster
	if p.subnetIsCertain() {
		charges[p.subnet().nodeRange()] = charge{move: m, each: 1}
	}
	pods, why := p.podRange()
	if m.role == bridge && p.api.NetworkConfig != nil && p.api.NetworkConfig.CreatePodRange {
		pods, why = c.defaultPodRange() // The range that the pool creates can belong to only one pool.
	}
	if !p.canCheck(why, cause.PodRangeExhausted) {
		return charges
	}
	settings := cmp.Or(c.liveIfKept(), c.api)
	addresses, limit := podAddressesPerNode(settings, p.api), maxPods(settings, p.api)
	if p.byAutopilot {
		addresses, limit = 2*autopilotMaxPods, autopilotMaxPods
	}
	unit := fmt.Sprintf("%d addresses (a /%d for %d pods)", addresses, bitsFor(addresses), limit)
	charges[pods] = charge{move: m, each: addresses, unit: unit}
	return charges
}

func (s shortfall) reportRange(r sizedRange, available supply) {
	p, used := s.greatest().pool, available.used-s.returned
	has := fmt.Sprintf("has %d", r.size)
	if used > 0 {
		has = fmt.Sprintf("has %d of %d free", max(r.size-used, 0), r.size)
	}
	outcome := "Nodes would fail with IP_SPACE_EXHAUSTED."
	if s.likelihood == whenGrown {
		outcome = "Growth would stop short with IP_SPACE_EXHAUSTED."
	}
	if r.forNodes {
		length := fmt.Sprintf("--prefix-length=%d", bitsFor(s.needed+used+reservedAddresses))
		s.report(cause.PodRangeExhausted, "",
			fmt.Sprintf("%s %d node addresses, and subnet %s %s. %s", s.needs(), s.needed, r.name, has, outcome), "",
			"Use fewer nodes, or widen the subnet:"+p.subnet().gcloud("expand-ip-range", length))
		return
	}
	limit, wider := "max_pods_per_node", fmt.Sprintf("/%d", bitsFor(s.needed+used))
	if p.want.Kind == spec.Default {
		limit = "default_max_pods_per_node"
	}
	fix := fmt.Sprintf("Use a pod range of %s or wider, or give each node a smaller block by lowering %s; 32 pods take a /26.", wider, limit)
	if r.argument != "" {
		fix = fmt.Sprintf("Give each node a smaller block by lowering %s, or ask for a wider range on the cluster:%s",
			limit, p.setText(r.argument, wider))
	}
	s.report(cause.PodRangeExhausted, "max_pods_per_node",
		fmt.Sprintf("%s %d pod addresses, and the range %s %s. %s", s.needs(), s.needed, r.name, has, outcome), "", fix)
}
