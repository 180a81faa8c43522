package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"slipway/internal/check/facts"
)

// subnet is an existing subnet that the project may use.
type subnet struct {
	region string
	// network and name are as a cluster's arguments give them: short in the
	// project's own network, and whole in a Shared VPC.
	network, name string
	shared        bool
	// assumed is true if the project's subnets could not be listed.
	assumed bool
	// spareRanges are its secondary ranges that GKE reports as unused.
	spareRanges []string
}

// network is one way to give the cluster its addresses. The zero value is a network that the folder declares.
type network struct {
	subnet *subnet
	// podBlock is a range or a size for GKE to allocate. podRange names an existing
	// secondary range instead. With neither, GKE chooses.
	podBlock, podRange string
}

func (n network) declared() bool { return n.subnet == nil }

// podBlocks are tried in turn where GKE's usual /14 does not fit. The last two lie
// outside 10.0.0.0/8, which is where GKE looks.
var podBlocks = []string{"/17", "/20", "172.20.0.0/17", "100.64.0.0/17"}

// subnets returns the subnets that a cluster of the project may be put in, those of the default network first.
func (p *project) subnets(cloud facts.Cloud) []subnet {
	own := cloud.UsableSubnets(p.Project, p.Project)
	if len(own.Value) == 0 {
		own = cloud.Subnets(p.Project)
	}
	var all []subnet
	for _, s := range own.Value {
		all = append(all, newSubnet(s, false))
	}
	if host := cloud.SharedVPCHost(p.Project).Value; host != "" {
		for _, s := range cloud.UsableSubnets(p.Project, host).Value {
			all = append(all, newSubnet(s, true))
		}
	}
	// A subnet cannot be named without its network, which a reply may leave out.
	all = slices.DeleteFunc(all, func(s subnet) bool { return s.network == "" })
	order := func(s subnet) string {
		if s.network == "default" {
			return ""
		}
		return s.network + "/" + s.name
	}
	slices.SortStableFunc(all, func(a, b subnet) int { return cmp.Compare(order(a), order(b)) })
	return all
}

func newSubnet(listed facts.Subnet, shared bool) subnet {
	_, afterRegions, _ := strings.Cut(listed.SelfLink, "/regions/")
	region, _, _ := strings.Cut(afterRegions, "/")
	s := subnet{region: region, name: listed.Name, shared: shared}
	if listed.Network != "" {
		s.network = path.Base(listed.Network)
	}
	if shared {
		s.network, s.name = facts.Path(listed.Network), facts.Path(listed.SelfLink)
	}
	for _, secondary := range listed.SecondaryIPRanges {
		if secondary.Status == "UNUSED" {
			s.spareRanges = append(s.spareRanges, secondary.RangeName)
		}
	}
	return s
}

// networks returns the ways to give a cluster in the region its addresses, the least intrusive first.
func (p *project) networks(cloud facts.Cloud, region string) []network {
	// A project with very many subnets is not searched through.
	const maxSubnetsTried = 5
	subnets := slices.DeleteFunc(p.subnets(cloud), func(s subnet) bool { return s.region != region })
	listed := cloud.Subnets(p.Project)
	incomplete := listed.Failed() || slices.ContainsFunc(listed.Value, func(s facts.Subnet) bool { return s.Network == "" })
	if incomplete && len(subnets) == 0 {
		// Most projects have this one.
		subnets = []subnet{{region: region, network: "default", name: "default", assumed: true}}
	}
	var ways []network
	for _, s := range subnets[:min(len(subnets), maxSubnetsTried)] {
		ways = append(ways, s.ways()...)
	}
	return append(ways, network{})
}

func (s subnet) ways() []network {
	var existing []network
	for _, pods := range s.spareRanges {
		existing = append(existing, network{subnet: &s, podRange: pods})
	}
	if s.shared {
		// GKE makes no range in a Shared VPC.
		return existing
	}
	ways := append([]network{{subnet: &s}}, existing...)
	for _, block := range podBlocks {
		ways = append(ways, network{subnet: &s, podBlock: block})
	}
	return ways
}
