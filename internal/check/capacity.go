package check

import (
	"cmp"
	"fmt"
	"math/bits"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/spec"
)

// This file holds the rules on whether a cluster's ranges have room for its nodes.

const (
	defaultMaxPods   = 110
	autopilotMaxPods = 32
	// reservedAddresses is how many of a subnet's addresses Google keeps.
	reservedAddresses = 4
)

func sizeOf(prefixBits int) int64 { return 1 << (32 - prefixBits) }

// bitsFor returns the length of the least prefix that has so many addresses.
func bitsFor(addresses int64) int { return max(32-bits.Len64(uint64(max(addresses, 1)-1)), 0) }

// nodeBlock returns how many pod addresses a node takes, and its limit on pods.
func nodeBlock(cluster *container.Cluster, pool *container.NodePool) (addresses, pods int64) {
	pods = defaultMaxPods
	for _, constraint := range []*container.MaxPodsConstraint{cluster.DefaultMaxPodsConstraint, pool.MaxPodsConstraint} {
		if constraint != nil && constraint.MaxPodsPerNode > 0 {
			pods = min(constraint.MaxPodsPerNode, 1<<16)
		}
	}
	tight := cluster.IpAllocationPolicy != nil && exact(cluster.IpAllocationPolicy.PodCidrOverprovisionConfig) ||
		pool.NetworkConfig != nil && exact(pool.NetworkConfig.PodCidrOverprovisionConfig)
	if tight {
		return sizeOf(bitsFor(pods)), pods
	}
	return sizeOf(bitsFor(2 * pods)), pods
}

func exact(config *container.PodCIDROverprovisionConfig) bool { return config != nil && config.Disable }

// reservoir is a range that nodes draw on.
type reservoir struct {
	key, name string
	size      int64
	primary   bool
	// argument is how to ask for a wider one, if the pool's cluster can.
	argument string
}

// podReservoir returns the range of the pool's pods, or says why its size is
// unknown. Both are zero if GKE may take addresses from elsewhere too.
func (p *pool) podReservoir() (r reservoir, why string) {
	c := p.cluster
	subnet := c.network().subnet
	named := func(name string) (reservoir, string) {
		if prefix := subnet.secondary[name]; prefix.IsValid() {
			return reservoir{key: subnet.key + " " + name, name: fmt.Sprintf("%s (%s)", name, prefix), size: sizeOf(prefix.Bits())}, ""
		}
		return reservoir{}, subnet.why
	}
	sized := func(key, block string) reservoir {
		length, ok := sizeOnly(block)
		if prefix := prefixOf(block); prefix.IsValid() && prefix.Addr().Is4() {
			length, ok = prefix.Bits(), true
		}
		if !ok {
			return reservoir{}
		}
		return reservoir{key: key, name: block, size: sizeOf(length)}
	}
	if why := p.whyUnknown("network_config.pod_range", "network_config.pod_ipv4_cidr_block", "max_pods_per_node"); why != "" {
		return r, why
	}
	if own := p.api.NetworkConfig; own != nil && own.CreatePodRange {
		return sized(p.describe(), own.PodIpv4CidrBlock), ""
	} else if own != nil && own.PodRange != "" {
		return named(own.PodRange)
	}
	if !p.throwaway && c.hasMorePodRanges() {
		return r, ""
	}
	if live := c.kept(); live != nil {
		return sized(c.id.Path(), rangesOf(live)["pods"]), ""
	}
	argument, block := c.podBlock()
	if name := c.allocation().ClusterSecondaryRangeName; name != "" && c.whyUnknown("default_max_pods_per_node") == "" {
		return named(name)
	}
	if why := cmp.Or(c.whyOpaque(), c.whyUnknown(argument, podRangeArg, "default_max_pods_per_node")); why != "" || !c.creating {
		return r, why
	}
	r = sized(c.Address, cmp.Or(block, fmt.Sprintf("/%d", standardPodBits)))
	r.argument = argument
	return r, ""
}

func (c *cluster) hasMorePodRanges() bool {
	if live := c.kept(); live != nil && live.IpAllocationPolicy != nil {
		if policy := live.IpAllocationPolicy; policy.AdditionalPodRangesConfig != nil && len(policy.AdditionalPodRangesConfig.PodRangeNames) > 0 ||
			policy.AutoIpamConfig != nil && policy.AutoIpamConfig.Enabled {
			return true
		}
	}
	return c.hasMoreSubnets() || c.arg("ip_allocation_policy.additional_pod_ranges_config.pod_range_names").List() != nil ||
		c.is("ip_allocation_policy.auto_ipam_config.enabled", true)
}

// occupied returns how many nodes the kept cluster has, and how many addresses
// of its default pod range they take, leaving out what the run deletes.
func (c *cluster) occupied() (nodes, addresses int64) {
	live := c.kept()
	if live == nil {
		return 0, 0
	}
	for _, pool := range live.NodePools {
		count, counted := c.nodesOf(pool)
		if !counted || c.pass.going[c.id.WithPool(pool.Name)] {
			continue
		}
		nodes += count
		if own := pool.NetworkConfig; own == nil || own.PodIpv4CidrBlock == "" || own.PodIpv4CidrBlock == rangesOf(live)["pods"] {
			block, _ := nodeBlock(live, pool)
			addresses += count * block
		}
	}
	return nodes, addresses
}

func checkAddressSpace(p *pass) {
	demands, used := map[reservoir]demand{}, map[reservoir]int64{}
	for _, c := range p.clusters {
		if !c.active() {
			continue
		}
		nodes, addresses := c.occupied()
		for _, pool := range c.pools {
			if pool.peak.count == 0 && !pool.managed {
				continue
			}
			if subnet := c.network().subnet; subnet.primary.IsValid() && subnet.primary.Addr().Is4() && !c.hasMoreSubnets() {
				r := reservoir{key: subnet.key, name: fmt.Sprintf("%s (%s)", cmp.Or(subnet.name, subnet.key), subnet.primary), size: sizeOf(subnet.primary.Bits()) - reservedAddresses, primary: true}
				demands[r], used[r], nodes = append(demands[r], share{pool, 1, ""}), used[r]+nodes, 0
			}
			r, why := pool.podReservoir()
			if !pool.unless(why, cause.PodRangeExhausted) || r.size == 0 {
				continue
			}
			block, pods := nodeBlock(cmp.Or(c.kept(), c.api), pool.api)
			if pool.managed {
				block, pods = 2*autopilotMaxPods, autopilotMaxPods
				pool.adds = spread(1, 1)
			}
			if r.key == c.id.Path() {
				used[r] = addresses
			}
			demands[r] = append(demands[r], share{pool, block, fmt.Sprintf("%d addresses (a /%d for %d pods)", block, bitsFor(block), pods)})
		}
	}
	for r, d := range demands {
		if s, short := d.against(r.size - used[r]); short {
			s.reportRange(r, used[r])
		}
	}
}

func (s shortfall) reportRange(r reservoir, used int64) {
	p := s.blamed
	free := fmt.Sprintf("has %d", r.size)
	if used > 0 {
		free = fmt.Sprintf("has %d of %d free", max(r.size-used, 0), r.size)
	}
	outcome := "Nodes would fail with IP_SPACE_EXHAUSTED."
	if s.later {
		outcome = "Growth would stop short with IP_SPACE_EXHAUSTED."
	}
	if r.primary {
		subnet := p.cluster.network().subnet
		s.report(true, cause.PodRangeExhausted, "", fmt.Sprintf("%s %d node addresses, and subnet %s %s. %s", s.verb(), s.needed, r.name, free, outcome),
			"Use fewer nodes, or widen the subnet:"+gcloud("compute", "networks", "subnets", "expand-ip-range", subnet.name,
				"--project="+subnet.project, "--region="+subnet.region, fmt.Sprintf("--prefix-length=%d", bitsFor(s.needed+used+reservedAddresses))))
		return
	}
	limit, wider := "max_pods_per_node", fmt.Sprintf("/%d", bitsFor(s.needed+used))
	if p.want.Kind == spec.Default {
		limit = "default_max_pods_per_node"
	}
	fix := fmt.Sprintf("Use a pod range of %s or wider, or give each node a smaller block by lowering %s; 32 pods take a /26.", wider, limit)
	if r.argument != "" {
		fix = fmt.Sprintf("Give each node a smaller block by lowering %s, or ask for a wider range on the cluster:%s", limit, p.setText(r.argument, wider))
	}
	s.report(true, cause.PodRangeExhausted, "max_pods_per_node", fmt.Sprintf("%s %d pod addresses, and the range %s %s. %s", s.verb(), s.needed, r.name, free, outcome), fix)
}
