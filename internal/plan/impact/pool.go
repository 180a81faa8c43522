package impact

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/machine"
)

// Pool is what happens to the nodes of one pool.
type Pool struct {
	// Live is the pool as it is, or offline as Terraform's state has it. It is nil for a new pool.
	Live *container.NodePool
	// After is the pool that is there in the end, with its zones. It is nil if none is.
	After *container.NodePool
	// NodesPerZone is the size of After. It is nil if the size stays or is not known.
	NodesPerZone *int64
	// Bridge is the temporary pool that holds the pods until After exists.
	Bridge *container.NodePool

	Method Method
	// Before counts the running nodes, Going those of them that are removed or
	// recreated, and Remaining the nodes in the end.
	Before, Going, Remaining Count

	// AtOnce is how many nodes of a zone an upgrade drains together, and
	// Unavailable how many of those have no new node standing by.
	AtOnce, Unavailable int64
	// Rounds counts the batches of an upgrade, and Passes how often it goes
	// over all the nodes.
	Rounds Count
	Passes int64

	// size is the pool's present size.
	size size
}

// Method is how a pool's running nodes go.
type Method int

// The methods. Those up to Shrunk leave some nodes as they are; the others leave none.
const (
	// Kept means that they stay.
	Kept Method = iota
	// Shrunk means that GKE drains some, and honours budgets for an hour.
	Shrunk
	// Surge means that GKE recreates them in rounds, and honours budgets for an hour a node.
	Surge
	// BlueGreen means that GKE doubles the pool, and honours budgets until the soak ends.
	BlueGreen
	// Deleted means that GKE deletes them all at once, and ignores budgets.
	Deleted
	// DeletedPatiently is Deleted with budgets honoured for an hour.
	DeletedPatiently
	// Drained means that slipway moves the pods first, and never breaks a budget.
	Drained
)

// Name returns the pool's present name, or else its new one.
func (p *Pool) Name() string {
	if p.Live != nil {
		return p.Live.Name
	}
	return cmp.Or(p.After.Name, "(new pool)")
}

// KeepsSize reports whether the pool has as many nodes in the end as now, however many that is.
func (p *Pool) KeepsSize() bool {
	if p.Live == nil || p.After == nil || p.NodesPerZone != nil {
		return false
	}
	return p.Remaining == p.Before && len(p.After.Locations) == len(p.size.zones)
}

// size is how many nodes a pool has in each of its zones.
type size struct {
	zones []string
	// nodes is nil if they could not be counted.
	nodes map[string]int64
}

func (s size) total() Count {
	if s.nodes == nil {
		return unknown
	}
	var total Count
	for _, nodes := range s.nodes {
		total.N += nodes
	}
	return total
}

// resize works out the nodes that go and remain when a pool moves to After's
// zones and to NodesPerZone.
func (p *Pool) resize() {
	zones := p.After.Locations
	if p.size.nodes == nil {
		p.resizeUncounted()
		return
	}
	p.Going, p.Remaining = Count{}, Count{}
	var largest int64
	for zone, nodes := range p.size.nodes {
		largest = max(largest, nodes)
		kept := nodes
		switch {
		case slices.Contains(p.size.zones, zone) && !slices.Contains(zones, zone):
			kept = 0
		case p.NodesPerZone != nil:
			kept = *p.NodesPerZone
		}
		p.Going.N += max(0, nodes-kept)
		p.Remaining.N += kept
	}
	// A new zone gets as many nodes as the others have.
	perNewZone := *cmp.Or(p.NodesPerZone, &largest)
	p.Remaining.N += perNewZone * int64(len(without(zones, p.size.zones)))
	if p.Going.N > 0 {
		p.Method = Shrunk
	}
}

// resizeUncounted is resize for a pool whose present size is not known. A new
// size may then be a smaller one.
func (p *Pool) resizeUncounted() {
	p.Going, p.Remaining = Count{}, unknown
	if p.NodesPerZone != nil && len(p.After.Locations) > 0 {
		p.Remaining = Count{N: *p.NodesPerZone * int64(len(p.After.Locations))}
	}
	if p.NodesPerZone != nil || len(without(p.size.zones, p.After.Locations)) > 0 {
		p.Going, p.Method = unknown, Shrunk
	}
}

// grows reports whether the pool gains nodes.
func (p *Pool) grows() bool {
	if p.Before.Unknown || p.Remaining.Unknown {
		return len(without(p.After.Locations, p.size.zones)) > 0
	}
	return p.Remaining.N > p.Before.N-p.Going.N
}

// maxNodesAtOnce is the most nodes that GKE upgrades together.
const maxNodesAtOnce = 100

// recreateOnceBySurge is how a change to the cluster replaces a pool's nodes, whatever the pool's strategy.
func (p *Pool) recreateOnceBySurge(settings *container.UpgradeSettings) {
	p.recreate(settings, true, 1)
}

// recreate works out how GKE replaces every node, passes times over. With
// bySurge it does so by surge upgrade even in a blue-green pool.
func (p *Pool) recreate(settings *container.UpgradeSettings, bySurge bool, passes int64) {
	if settings == nil {
		settings = &container.UpgradeSettings{}
	}
	p.Going, p.Passes = p.Before, passes
	if settings.Strategy == "BLUE_GREEN" && !bySurge {
		p.Method, p.AtOnce = BlueGreen, batchSize(settings.BlueGreenSettings, p.Before.N)
		p.Rounds = Count{N: divideUp(p.Before.N, p.AtOnce), Unknown: p.Before.Unknown}.times(passes)
		return
	}
	p.Method, p.Unavailable = Surge, max(0, settings.MaxUnavailable)
	p.AtOnce = min(max(1, settings.MaxSurge+settings.MaxUnavailable), maxNodesAtOnce)
	// The settings hold for each zone, and GKE takes the zones one after another.
	rounds := Count{Unknown: p.Before.Unknown}
	var largest int64
	for _, nodes := range p.size.nodes {
		rounds.N += divideUp(nodes, p.AtOnce)
		largest = max(largest, nodes)
	}
	if largest > 0 {
		p.AtOnce = min(p.AtOnce, largest)
	}
	p.Rounds = rounds.times(passes)
}

// batchSize returns how many old nodes a blue-green upgrade drains together.
func batchSize(settings *container.BlueGreenSettings, nodes int64) int64 {
	if settings == nil || settings.StandardRolloutPolicy == nil {
		return 1
	}
	policy := settings.StandardRolloutPolicy
	return max(1, policy.BatchNodeCount, int64(math.Floor(policy.BatchPercentage*float64(nodes))))
}

func divideUp(total, parts int64) int64 { return (total + parts - 1) / parts }

// without returns the zones of all that are not among some.
func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(zone string) bool { return slices.Contains(some, zone) })
}

func hardwareOf(pool *container.NodePool) machine.Node {
	if pool == nil {
		return machine.Node{}
	}
	return machine.NodeOf(pool.Config)
}
