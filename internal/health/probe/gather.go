package probe

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/lazy"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

const (
	// roundTimeout is the real time that a round may take.
	roundTimeout = 10 * time.Second
	// clockSkew allows for Google's clock being behind ours.
	clockSkew = 30 * time.Second
	// defaultLookBack covers one attempt to make VMs, which GKE gives up after 35 minutes.
	defaultLookBack = time.Hour
	// maxItems bounds what is kept of a fault that takes ever new words.
	maxItems = 50
)

// Gatherer collects the evidence of one piece of work. It is safe for
// concurrent use.
type Gatherer struct {
	client *gcp.Client
	id     spec.ID
	since  time.Time

	mu    sync.Mutex
	items []Item
	seen  map[string]bool
	// refused holds the kinds of read that we may not make.
	refused map[readKind]bool
	// serialDue is when each pool's serial port is next worth reading.
	serialDue map[string]time.Time
}

// readKind is a kind of request that needs a permission of its own.
type readKind int

const (
	readErrors readKind = iota
	readMembers
	readSerial
)

// NewGatherer returns a Gatherer for work that began at since, on a cluster
// with all its pools or on the one pool that id names. If since is zero, what
// has happened lately counts.
func NewGatherer(client *gcp.Client, id spec.ID, since time.Time) *Gatherer {
	if since.IsZero() {
		since = time.Now().Add(-client.Clock.Wall(defaultLookBack))
	}
	return &Gatherer{
		client: client, id: id, since: since,
		seen: map[string]bool{}, refused: map[readKind]bool{}, serialDue: map[string]time.Time{},
	}
}

// Items returns everything gathered so far. g may be nil.
func (g *Gatherer) Items() []Item {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.items)
}

// Gather looks once, given the cluster as last read, which may be nil. It
// costs one request for each instance group, and three more for each group of
// a pool that lacks machines.
func (g *Gatherer) Gather(ctx context.Context, cluster *container.Cluster) Report {
	report := Report{VMs: map[string]gcp.VMs{}}
	if cluster == nil {
		return report
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()

	pools := slices.DeleteFunc(slices.Clone(gcp.Present(cluster.NodePools)), func(pool *container.NodePool) bool {
		return g.id.Pool != "" && pool.Name != g.id.Pool
	})
	managers := g.client.Managers(ctx, gcp.GroupsOf(pools...))
	found := make([]poolFacts, len(pools))
	var reads sync.WaitGroup
	for i, pool := range pools {
		reads.Go(func() { found[i] = g.inspectPool(ctx, cluster, pool, managers) })
	}
	reads.Wait()

	if g.id.Pool == "" {
		report.New = g.keepNew(conditions("", cluster.Status, cluster.StatusMessage, cluster.Conditions))
	}
	for i, facts := range found {
		report.New = append(report.New, g.keepNew(facts.faults)...)
		if facts.counted {
			report.VMs[pools[i].Name] = facts.vms
		}
	}
	return report
}

// fault is a fault in Google's words, which may have been seen before.
type fault struct {
	source        Source
	pool, message string
	// zone is "" unless the fault is an instance group's.
	zone string
}

type poolFacts struct {
	faults  []fault
	vms     gcp.VMs
	counted bool
}

// inspectPool counts a pool's VMs, and looks for faults if it lacks any or has failed.
func (g *Gatherer) inspectPool(ctx context.Context, cluster *container.Cluster, pool *container.NodePool, managers gcp.Managers) poolFacts {
	facts := poolFacts{faults: conditions(pool.Name, pool.Status, pool.StatusMessage, pool.Conditions)}
	facts.vms, facts.counted = g.client.VMs(ctx, pool, managers)

	mayLackVMs := !facts.counted || facts.vms.Running < facts.vms.Wanted
	if mayLackVMs || failed(pool.Status) || cluster.Status == "ERROR" {
		facts.faults = append(facts.faults, g.groupFaults(ctx, pool, managers)...)
	}
	mayHaveVMs := !facts.counted || facts.vms.Running > 0
	if mayHaveVMs && awaitsNodes(cluster, pool) && g.serialIsDue(pool, failed(pool.Status) || failed(cluster.Status)) {
		facts.faults = append(facts.faults, fault{source: SerialPort, pool: pool.Name, message: g.registrationSummary(ctx, pool)})
	}
	return facts
}

func failed(status string) bool { return strings.HasSuffix(status, "ERROR") || status == "DEGRADED" }

// conditions returns what a cluster or pool says is wrong with it.
func conditions(pool, status, statusMessage string, list []*container.StatusCondition) []fault {
	var found []fault
	for _, condition := range gcp.Present(list) {
		if message := withCode(condition.Code, condition.Message); message != "" {
			found = append(found, fault{source: Condition, pool: pool, message: message})
		}
	}
	// In any other status this is a word on progress.
	if len(found) == 0 && statusMessage != "" && failed(status) {
		found = append(found, fault{source: Condition, pool: pool, message: statusMessage})
	}
	return found
}

// withCode puts an error's code before its message, as GKE does.
func withCode(code, message string) string {
	if code == "" || code == "UNKNOWN" || strings.Contains(message, code) {
		return message
	}
	return strings.TrimSuffix("["+code+"]: "+message, ": ")
}

// incidental is what differs between two reports of one fault: the VM's name
// and how long it has been tried for.
var incidental = lazy.Regexp(`Instance '[^']*'|\bgk[e3]-[a-z0-9-]+|after [\d.hms]+`)

// keepNew records the faults that are new, and returns them as items.
func (g *Gatherer) keepNew(faults []fault) []Item {
	g.mu.Lock()
	defer g.mu.Unlock()
	var added []Item
	for _, f := range faults {
		key := f.pool + "\n" + f.zone + "\n" + incidental().ReplaceAllString(f.message, "")
		if f.message == "" || g.seen[key] || len(g.items) >= maxItems {
			continue
		}
		g.seen[key] = true
		item := newItem(f)
		g.items, added = append(g.items, item), append(added, item)
	}
	return added
}
