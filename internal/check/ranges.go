package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
)

// This file holds the rules about the ranges that a cluster takes from its network.

const (
	masterArg = "private_cluster_config.master_ipv4_cidr_block"
	// The sizes of pod range that GKE picks.
	standardPodBits  = 14
	autopilotPodBits = 17
	// secondaryRangeCap is how many ranges a subnet holds. Google has raised it before.
	secondaryRangeCap = 170
)

func within(prefix netip.Prefix, blocks string) bool {
	return slices.ContainsFunc(strings.Fields(blocks), func(cidr string) bool {
		block := netip.MustParsePrefix(cidr)
		return block.Bits() <= prefix.Bits() && block.Contains(prefix.Addr())
	})
}

const (
	// privateBlocks are the ranges that Google counts as not public.
	privateBlocks = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4"
	// unusableBlocks can be in no network.
	unusableBlocks = "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 224.0.0.0/4"
)

func (c *cluster) allocation() *container.IPAllocationPolicy {
	return cmp.Or(c.api.IpAllocationPolicy, &container.IPAllocationPolicy{})
}

func (c *cluster) routesBased() bool {
	if c.whyUnknown("networking_mode", "ip_allocation_policy") != "" {
		return false
	}
	return c.allocation().UseRoutes || c.api.IpAllocationPolicy == nil && c.api.ClusterIpv4Cidr != "" && !c.want.External
}

// podBlock returns the argument that asks for a pod range of its own, and its value.
func (c *cluster) podBlock() (argument, block string) {
	const modern = "ip_allocation_policy.cluster_ipv4_cidr_block"
	if c.arg(modern) == nil && (c.arg("cluster_ipv4_cidr") != nil || c.routesBased()) {
		return "cluster_ipv4_cidr", cmp.Or(c.api.ClusterIpv4Cidr, c.allocation().ClusterIpv4CidrBlock)
	}
	return modern, cmp.Or(c.allocation().ClusterIpv4CidrBlock, c.api.ClusterIpv4Cidr)
}

// sizeOnly reads a range that is written as "/14".
func sizeOnly(block string) (bits int, ok bool) {
	digits, ok := strings.CutPrefix(block, "/")
	bits, err := strconv.Atoi(digits)
	return bits, ok && err == nil && bits >= 0 && bits <= 32
}

func (c *cluster) masterBlock() string {
	return cmp.Or(c.api.PrivateClusterConfig, &container.PrivateClusterConfig{}).MasterIpv4CidrBlock
}

func checkRanges(c *cluster) {
	if !c.creating {
		return
	}
	argument, pods := c.podBlock()
	claim(c, &c.subject, argument, pods, podRange)
	claim(c, &c.subject, "ip_allocation_policy.services_ipv4_cidr_block", c.allocation().ServicesIpv4CidrBlock, serviceRange)
	claim(c, &c.subject, masterArg, c.masterBlock(), masterRange)
}

// claim checks a range that GKE is asked to make, and takes it from the network.
func claim(c *cluster, s *subject, argument, block string, use rangeUse) {
	id := use.conflict()
	if _, sized := sizeOnly(block); !s.knows(id, argument) || block == "" || sized && use != masterRange {
		return
	}
	written, err := netip.ParsePrefix(block)
	prefix := written.Masked()
	instead := func(bits int) string {
		if free, ok := c.space().vacancy(bits, use); ok {
			return "Use a range that is free, such as:" + s.setText(argument, free.String())
		}
		return "Use a range that is free."
	}
	switch {
	case err != nil || !prefix.Addr().Is4():
		s.fail(cause.FieldInvalid, argument, fmt.Sprintf("%q is not an IPv4 range in CIDR notation.", block), instead([...]int{standardPodBits, 20, 28}[use]))
		return
	case use == masterRange && (prefix.Bits() != 28 || prefix != written):
		s.fail(id, argument, fmt.Sprintf("The control plane's range must be a whole /28, and %s is not.", block), instead(28))
		return
	case prefix != written:
		s.warn(cause.FieldInvalid, argument, fmt.Sprintf("%s is not the start of its range, which Compute Engine refuses.", block), "Write it so:"+s.setText(argument, prefix.String()))
	case within(prefix, unusableBlocks):
		s.fail(id, argument, fmt.Sprintf("No network can use the range %s.", block), instead(prefix.Bits()))
	case !within(prefix, privateBlocks):
		s.warn(id, argument, fmt.Sprintf("The %s range %s is not private address space. GKE has refused such ranges, and at best it hides those addresses of the internet from the cluster.", use, block), instead(prefix.Bits()))
	}
	space := c.space()
	if taken, by, overlaps := space.overlap(prefix); overlaps {
		s.report(errorIf(!by.doubtful), id, argument, fmt.Sprintf("The %s range %s overlaps %s, which is taken by %s.", use, block, taken, by.name), instead(prefix.Bits()))
	}
	for _, why := range space.unread {
		s.skip(why, id)
	}
	space.take(prefix, holder{fmt.Sprintf("the %s range of %s", use, cmp.Or(s.Address, "the instance")), s.maybe != ""})
}

// pickedBits returns the size of the pod range that GKE is left to find, or false if it is not.
func (c *cluster) pickedBits() (int, bool) {
	argument, block := c.podBlock()
	if !c.creating || c.allocation().ClusterSecondaryRangeName != "" || c.whyUnknown(argument, podRangeArg) != "" {
		return 0, false
	}
	switch {
	case block != "":
		return sizeOnly(block)
	case c.autopilot():
		return autopilotPodBits, true
	}
	return standardPodBits, true
}

// checkFreeBlocks looks for room for the pod ranges that GKE picks. It has
// searched 10.0.0.0/9 in auto-mode networks; whether it looks further in others
// is not known, nor in what order it serves clusters that are created together.
func checkFreeBlocks(p *pass) {
	type room struct{ before, left *netipx.IPSet }
	rooms := map[*space]*room{}
	for _, c := range p.clusters {
		bits, picked := c.pickedBits()
		if !picked {
			continue
		}
		s := c.space()
		for _, why := range s.unread {
			c.skip(why, cause.NoFreePodBlock)
		}
		if rooms[s] == nil {
			searched := "10.0.0.0/9"
			if c.network().custom() {
				searched = "10.0.0.0/8"
			}
			rooms[s] = &room{remainder(searched, &s.existing), remainder("10.0.0.0/9", &s.all, &s.routed)}
		}
		r := rooms[s]
		_, left, fits := r.left.RemoveFreePrefix(uint8(bits))
		if r.left = left; fits || !p.first("no block", c.network().key, strconv.Itoa(bits)) {
			continue
		}
		_, _, fitsAlone := r.before.RemoveFreePrefix(uint8(bits))
		message := fmt.Sprintf("GKE must find a /%d for pods in 10.0.0.0/9, and network %s has none free.", bits, cmp.Or(c.network().name, c.network().key))
		if fitsAlone {
			message = fmt.Sprintf("GKE must find a /%d for pods in 10.0.0.0/9, and network %s may have none left beside its routes and this run's other clusters.", bits, cmp.Or(c.network().name, c.network().key))
		}
		argument, _ := c.podBlock()
		c.report(errorIf(!fitsAlone && len(p.released) == 0), cause.NoFreePodBlock, argument, message,
			"Name a free range elsewhere, or ask for a smaller one; a /20 holds 16 nodes of 110 pods:"+c.setText(argument, "/20"))
	}
}

// remainder returns what is left of a block without the taken addresses.
func remainder(block string, taken ...*netipx.IPSetBuilder) *netipx.IPSet {
	var free netipx.IPSetBuilder
	free.AddPrefix(netip.MustParsePrefix(block))
	for _, builder := range taken {
		set, _ := builder.IPSet() // Only valid prefixes went in.
		free.RemoveSet(set)
	}
	set, _ := free.IPSet()
	return set
}

// rangesMade returns how many secondary ranges GKE will add to the subnet. It
// adds none for services unless asked to.
func (c *cluster) rangesMade() int {
	if !c.creating || c.routesBased() || c.whyUnknown(podRangeArg, "ip_allocation_policy") != "" {
		return 0
	}
	made := 0
	if c.allocation().ClusterSecondaryRangeName == "" {
		made++
	}
	if c.allocation().ServicesIpv4CidrBlock != "" {
		made++
	}
	return made
}

// checkCrowding looks at the subnets to which GKE must add ranges.
func checkCrowding(p *pass) {
	sharing := map[string][]*cluster{}
	for _, c := range p.clusters {
		if c.rangesMade() > 0 && !c.live.Known && c.network().key != "" && c.network().subnet.name != "" {
			sharing[c.network().subnet.key] = append(sharing[c.network().subnet.key], c)
		}
	}
	for _, clusters := range sharing {
		c, made := clusters[0], 0
		subnet := c.network().subnet
		for _, other := range clusters {
			made += other.rangesMade()
		}
		if c.unless(subnet.why, cause.SecondaryRangeLimit) && len(subnet.secondary)+made > secondaryRangeCap {
			c.warn(cause.SecondaryRangeLimit, "subnetwork",
				fmt.Sprintf("Subnet %s has %s and GKE would add %d, past the limit of %d.", subnet.name, text.Count(len(subnet.secondary), "secondary range"), made, secondaryRangeCap),
				"Use another subnet, or name a range that exists:"+c.setText(podRangeArg, "RANGE"))
		}
		if len(clusters) > 1 {
			c.warn(cause.NetworkBusy, "subnetwork",
				fmt.Sprintf("%s would add their ranges to subnet %s at once. Creates have failed in that race with \"is not ready\".", text.Count(len(clusters), "cluster"), subnet.name),
				"If one does, run again. To avoid it, give each cluster its own subnet, or name ranges that exist:"+c.setText(podRangeArg, "RANGE"))
		}
	}
}
