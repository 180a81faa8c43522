package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"go4.org/netipx"

	"slipway/internal/base/text"
	"slipway/internal/cause"
)

// This file holds the rules about the ranges that GKE makes for a cluster or pool.

const (
	podBlockArg      = "ip_allocation_policy.cluster_ipv4_cidr_block"
	outerPodBlockArg = "cluster_ipv4_cidr"
	servicesBlockArg = "ip_allocation_policy.services_ipv4_cidr_block"
	masterBlockArg   = "private_cluster_config.master_ipv4_cidr_block"
	poolBlockArg     = "network_config.pod_ipv4_cidr_block"

	// The prefix lengths that GKE picks, or for the control plane requires.
	standardPodBits  = 14
	autopilotPodBits = 17
	servicesBits     = 20
	masterBits       = 28
	// mostSecondaryRanges is how many ranges a subnet holds. Google has raised it before.
	mostSecondaryRanges = 170
)

var (
	// podSearchBlock is where GKE has looked for a pod range in auto-mode networks.
	podSearchBlock = netip.MustParsePrefix("10.0.0.0/9")
	// widestPodSearchBlock is where it may look in other networks.
	widestPodSearchBlock = netip.MustParsePrefix("10.0.0.0/8")
)

// rangeUse is what a range is for.
type rangeUse struct {
	name     string
	conflict cause.ID
	// usualBits and suggestFrom are the size and the place of a range that a fix suggests.
	usualBits   int
	suggestFrom netip.Prefix
}

var (
	podRange     = rangeUse{"pod", cause.CIDRConflict, standardPodBits, podSearchBlock}
	serviceRange = rangeUse{"service", cause.CIDRConflict, servicesBits, podSearchBlock}
	masterRange  = rangeUse{"control plane", cause.MasterCIDRConflict, masterBits, netip.MustParsePrefix("172.16.0.0/16")}
)

// podBlock returns the argument that asks for a pod range of the cluster's own, and its value.
func (c *cluster) podBlock() (argument, block string) {
	if c.arg(podBlockArg) == nil && (c.arg(outerPodBlockArg) != nil || c.routesBased()) {
		return outerPodBlockArg, cmp.Or(c.api.ClusterIpv4Cidr, c.allocation().ClusterIpv4CidrBlock)
	}
	return podBlockArg, cmp.Or(c.allocation().ClusterIpv4CidrBlock, c.api.ClusterIpv4Cidr)
}

// sizeOnly reads a range that is written as "/14", and leaves GKE to place it.
func sizeOnly(block string) (bits int, ok bool) {
	digits, ok := strings.CutPrefix(block, "/")
	bits, err := strconv.Atoi(digits)
	return bits, ok && err == nil && bits >= 0 && bits <= 32
}

func checkClusterRanges(c *cluster) {
	if !c.creating {
		return
	}
	argument, pods := c.podBlock()
	c.claimRange(&c.subject, argument, pods, podRange)
	if services := c.allocation().ServicesIpv4CidrBlock; !isManagedServiceRange(services) {
		c.claimRange(&c.subject, servicesBlockArg, services, serviceRange)
	}
	c.claimRange(&c.subject, masterBlockArg, rangesOf(c.api).master, masterRange)
}

// rangeClaim is a range that GKE is asked to make.
type rangeClaim struct {
	*subject
	space           *addressSpace
	argument, block string
	use             rangeUse
}

// claimRange checks a range that GKE is asked to make, and takes it from the
// network. s is the cluster or one of its pools.
func (c *cluster) claimRange(s *subject, argument, block string, use rangeUse) {
	if !s.canCheckArguments(use.conflict, argument) || block == "" {
		return
	}
	if _, sized := sizeOnly(block); sized && use != masterRange {
		return
	}
	claim := rangeClaim{s, c.addressSpace(), argument, block, use}
	if !claim.checkForm() {
		return
	}
	prefix := prefixOf(block)
	if taken, by, overlaps := claim.space.overlap(prefix); overlaps {
		s.report(errorIf(!by.doubtful), use.conflict, argument,
			fmt.Sprintf("The %s range %s overlaps %s, which is taken by %s.", use.name, block, taken, by.name),
			claim.suggestFree(prefix.Bits()))
	}
	for _, why := range claim.space.unread {
		s.notChecked(why, use.conflict)
	}
	claim.space.take(prefix, holder{fmt.Sprintf("the %s range of %s", use.name, cmp.Or(s.Address, "the instance")), s.mayNotBeBuilt != ""})
}

// checkForm reports what is wrong with the range by itself. It returns false if the range cannot be used at all.
func (r rangeClaim) checkForm() bool {
	written, _ := netip.ParsePrefix(r.block)
	prefix := written.Masked()
	switch {
	case !isIPv4(prefix):
		r.fail(cause.FieldInvalid, r.argument, fmt.Sprintf("%q is not an IPv4 range in CIDR notation.", r.block), r.suggestFree(r.use.usualBits))
		return false
	case r.use == masterRange && (prefix.Bits() != masterBits || prefix != written):
		r.fail(r.use.conflict, r.argument,
			fmt.Sprintf("The control plane's range must be a whole /28, and %s is not.", r.block), r.suggestFree(masterBits))
		return false
	case prefix != written:
		r.warn(cause.FieldInvalid, r.argument,
			fmt.Sprintf("%s is not the start of its range, which Compute Engine refuses.", r.block),
			"Write it so:"+r.setText(r.argument, prefix.String()))
	case unusableBlocks.hold(prefix):
		r.fail(r.use.conflict, r.argument, fmt.Sprintf("No network can use the range %s.", r.block), r.suggestFree(prefix.Bits()))
	case !privateBlocks.hold(prefix):
		r.warn(r.use.conflict, r.argument,
			fmt.Sprintf("The %s range %s is not private address space. GKE has refused such ranges, "+
				"and at best it hides those addresses of the internet from the cluster.", r.use.name, r.block),
			r.suggestFree(prefix.Bits()))
	}
	return true
}

// suggestFree returns a fix with a private range of a size that nothing known has taken.
func (r rangeClaim) suggestFree(bits int) string {
	free, _, found := remainder(r.use.suggestFrom, &r.space.taken).RemoveFreePrefix(uint8(bits))
	if !found {
		return "Use a range that is free."
	}
	return "Use a range that is free, such as:" + r.setText(r.argument, free.String())
}

// podBitsToPick returns the size of the pod range that GKE is left to find, or false if it is not.
func (c *cluster) podBitsToPick() (int, bool) {
	argument, block := c.podBlock()
	switch {
	case !c.creating || c.allocation().ClusterSecondaryRangeName != "" || c.whyUnknown(argument, podRangeArg) != "":
		return 0, false
	case block != "":
		return sizeOnly(block)
	case c.autopilot():
		return autopilotPodBits, true
	}
	return standardPodBits, true
}

// checkFreeBlocks looks for room for the pod ranges that GKE picks. It is not known
// in what order GKE serves clusters that are created together, nor whether it avoids
// static routes. So it is an error only if a range would not fit without those.
func checkFreeBlocks(p *pass) {
	left := map[*addressSpace]*netipx.IPSet{}
	for _, c := range p.clusters {
		bits, picked := c.podBitsToPick()
		if !picked {
			continue
		}
		space := c.addressSpace()
		for _, why := range space.unread {
			c.notChecked(why, cause.NoFreePodBlock)
		}
		if left[space] == nil {
			left[space] = remainder(podSearchBlock, &space.taken, &space.routed)
		}
		_, rest, fits := left[space].RemoveFreePrefix(uint8(bits))
		left[space] = rest
		if !fits && p.firstTime("no free block", c.network().key, strconv.Itoa(bits)) {
			c.reportNoFreeBlock(bits)
		}
	}
}

func (c *cluster) reportNoFreeBlock(bits int) {
	v, searched := c.network(), podSearchBlock
	if v.customMode() {
		searched = widestPodSearchBlock
	}
	_, _, fitsAlone := remainder(searched, &c.addressSpace().existing).RemoveFreePrefix(uint8(bits))
	state := "has none free"
	if fitsAlone {
		state = "may have none left beside its routes and this run's other clusters"
	}
	argument, _ := c.podBlock()
	c.report(errorIf(!fitsAlone && !c.pass.deletesSomething()), cause.NoFreePodBlock, argument,
		fmt.Sprintf("GKE must find a /%d for pods in %s, and network %s %s.", bits, podSearchBlock, v.displayName(), state),
		"Name a free range elsewhere, or ask for a smaller one; a /20 holds 16 nodes of 110 pods:"+c.setText(argument, "/20"))
}

// rangesToAdd returns how many secondary ranges GKE will add to the cluster's subnet.
func (c *cluster) rangesToAdd() (count int) {
	if !c.creating || c.routesBased() || c.whyUnknown(podRangeArg, "ip_allocation_policy") != "" {
		return 0
	}
	if c.allocation().ClusterSecondaryRangeName == "" {
		count++
	}
	if services := c.allocation().ServicesIpv4CidrBlock; services != "" && !isManagedServiceRange(services) {
		count++
	}
	return count
}

// checkSubnetsToExtend looks at the subnets to which GKE must add ranges.
func checkSubnetsToExtend(p *pass) {
	bySubnet := map[string][]*cluster{}
	for _, c := range p.clusters {
		if c.rangesToAdd() == 0 || c.live.Known {
			continue
		}
		if v := c.network(); v.key != "" && v.subnet.name != "" {
			bySubnet[v.subnet.key] = append(bySubnet[v.subnet.key], c)
		}
	}
	for _, clusters := range bySubnet {
		checkRangeLimit(clusters)
		checkSubnetRace(clusters)
	}
}

func checkRangeLimit(sharing []*cluster) {
	c, added := sharing[0], 0
	for _, other := range sharing {
		added += other.rangesToAdd()
	}
	s := c.network().subnet
	if c.canCheck(s.whyRangesUnknown, cause.SecondaryRangeLimit) && len(s.secondary)+added > mostSecondaryRanges {
		c.warn(cause.SecondaryRangeLimit, "subnetwork",
			fmt.Sprintf("Subnet %s has %s and GKE would add %d, past the limit of %d.",
				s.name, text.Count(len(s.secondary), "secondary range"), added, mostSecondaryRanges),
			"Use another subnet, or name a range that exists:"+c.setText(podRangeArg, "RANGE"))
	}
}

func checkSubnetRace(sharing []*cluster) {
	c, d := sharing[0], sharing[0].pass.declared
	together := 1
	for _, other := range sharing[1:] {
		if !d.waitsFor(other.Instance, c.Instance) && !d.waitsFor(c.Instance, other.Instance) {
			together++
		}
	}
	if together > 1 {
		c.warn(cause.NetworkBusy, "subnetwork",
			fmt.Sprintf(`%s would add their ranges to subnet %s at once. Creates have failed in that race with "is not ready".`,
				text.Count(together, "cluster"), c.network().subnet.name),
			"If one does, run again. To avoid it, give each cluster its own subnet, or name ranges that exist:"+c.setText(podRangeArg, "RANGE"))
	}
}
