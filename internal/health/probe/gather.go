package probe

import (
	"context"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

const (
	// patience is the real time that a round may take.
	patience = 10 * time.Second
	// skew allows for Google's clock being behind ours.
	skew = 30 * time.Second
	// lately covers one attempt to make VMs, which GKE gives up after 35 minutes.
	lately = time.Hour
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
	refused map[read]bool
	// serialDue is when each pool's serial port is next worth reading.
	serialDue map[string]time.Time
}

// read is a kind of request that needs a permission of its own.
type read int

const (
	readErrors read = iota
	readMembers
	readSerial
)

// NewGatherer returns a Gatherer for work that began at since, on a cluster
// with all its pools or on the one pool that id names. If since is zero, what
// has happened lately counts.
func NewGatherer(client *gcp.Client, id spec.ID, since time.Time) *Gatherer {
	if since.IsZero() {
		since = time.Now().Add(-client.Clock.Wall(lately))
	}
	return &Gatherer{client: client, id: id, since: since, seen: map[string]bool{}, refused: map[read]bool{}, serialDue: map[string]time.Time{}}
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
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	pools := slices.DeleteFunc(slices.Clone(gcp.Present(cluster.NodePools)), func(pool *container.NodePool) bool {
		return g.id.Pool != "" && pool.Name != g.id.Pool
	})
	managers := g.client.Managers(ctx, gcp.GroupsOf(pools...))
	found := make([]poolFacts, len(pools))
	var reads sync.WaitGroup
	for i, pool := range pools {
		reads.Go(func() { found[i] = g.pool(ctx, cluster, pool, managers) })
	}
	reads.Wait()

	if g.id.Pool == "" {
		report.New = g.keep(conditions("", cluster.Status, cluster.StatusMessage, cluster.Conditions))
	}
	for i, facts := range found {
		report.New = append(report.New, g.keep(facts.sightings)...)
		if facts.counted {
			report.VMs[pools[i].Name] = facts.vms
		}
	}
	return report
}

// sighting is a fault in Google's words, which may have been seen before.
type sighting struct {
	source        Source
	pool, message string
}

type poolFacts struct {
	sightings []sighting
	vms       gcp.VMs
	counted   bool
}

func (g *Gatherer) pool(ctx context.Context, cluster *container.Cluster, pool *container.NodePool, managers gcp.Managers) poolFacts {
	facts := poolFacts{sightings: conditions(pool.Name, pool.Status, pool.StatusMessage, pool.Conditions)}
	facts.vms, facts.counted = g.client.VMs(ctx, pool, managers)
	if !facts.counted || facts.vms.Running < facts.vms.Wanted || failed(pool.Status) || cluster.Status == "ERROR" {
		for _, group := range gcp.GroupsOf(pool) {
			if manager, read := managers[group]; read && manager == nil {
				continue
			}
			for _, message := range g.groupErrors(ctx, group) {
				facts.sightings = append(facts.sightings, sighting{InstanceGroup, pool.Name, message})
			}
		}
	}
	if unregistered(cluster, pool) && (!facts.counted || facts.vms.Running > 0) {
		if summary := g.registration(ctx, pool, failed(pool.Status) || failed(cluster.Status)); summary != "" {
			facts.sightings = append(facts.sightings, sighting{SerialPort, pool.Name, summary})
		}
	}
	return facts
}

func failed(status string) bool { return strings.HasSuffix(status, "ERROR") || status == "DEGRADED" }

// conditions returns what a cluster or pool says is wrong with it.
func conditions(pool, status, statusMessage string, list []*container.StatusCondition) []sighting {
	var found []sighting
	for _, condition := range gcp.Present(list) {
		if message := coded(condition.Code, condition.Message); message != "" {
			found = append(found, sighting{Condition, pool, message})
		}
	}
	// In any other status this is a word on progress.
	if len(found) == 0 && statusMessage != "" && failed(status) {
		found = append(found, sighting{Condition, pool, statusMessage})
	}
	return found
}

// coded puts an error's code before its message, as GKE does.
func coded(code, message string) string {
	if code == "" || code == "UNKNOWN" || strings.Contains(message, code) {
		return message
	}
	return strings.TrimSuffix("["+code+"]: "+message, ": ")
}

// groupErrors returns why an instance group could not make its VMs.
func (g *Gatherer) groupErrors(ctx context.Context, group gcp.Group) []string {
	var messages []string
	for _, member := range g.members(ctx, group) {
		if member.LastAttempt != nil && member.LastAttempt.Errors != nil && member.InstanceStatus != "RUNNING" {
			for _, fault := range gcp.Present(member.LastAttempt.Errors.Errors) {
				messages = append(messages, coded(fault.Code, fault.Message))
			}
		}
	}
	var list *compute.InstanceGroupManagersListErrorsResponse
	if g.try(readErrors, func() (err error) {
		list, err = gcp.Send[compute.InstanceGroupManagersListErrorsResponse](ctx, g.client, group.Request(http.MethodGet, "listErrors"))
		return err
	}) {
		earliest := g.since.Add(-g.client.Clock.Wall(skew))
		for _, item := range gcp.Present(list.Items) {
			if at := gcp.Time(item.Timestamp); item.Error != nil && (at.IsZero() || !at.Before(earliest)) {
				messages = append(messages, coded(item.Error.Code, item.Error.Message))
			}
		}
	}
	return messages
}

func (g *Gatherer) members(ctx context.Context, group gcp.Group) (members []*compute.ManagedInstance) {
	g.try(readMembers, func() (err error) {
		members, err = g.client.Members(ctx, group)
		return err
	})
	return members
}

// vmName returns a member's name. Its URL is parsed, never followed.
func vmName(member *compute.ManagedInstance) string {
	if member.Name != "" || member.Instance == "" {
		return member.Name
	}
	return path.Base(member.Instance)
}

// try makes a read unless its kind has been refused, and reports whether it worked.
func (g *Gatherer) try(kind read, call func() error) bool {
	g.mu.Lock()
	refused := g.refused[kind]
	g.mu.Unlock()
	if refused {
		return false
	}
	err := call()
	if gcp.Code(err) == http.StatusForbidden && !gcp.IsTransient(err) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.refused[kind] = true
	}
	return err == nil
}

// incidental is what differs between two reports of one fault: the VM's name
// and how long it has been tried for.
var incidental = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Instance '[^']*'|\bgk[e3]-[a-z0-9-]+|after [\d.hms]+`)
})

// keep records the sightings that are new, and returns them as items.
func (g *Gatherer) keep(sightings []sighting) []Item {
	g.mu.Lock()
	defer g.mu.Unlock()
	var added []Item
	for _, s := range sightings {
		key := s.pool + "\n" + incidental().ReplaceAllString(s.message, "")
		if s.message == "" || g.seen[key] || len(g.items) >= maxItems {
			continue
		}
		g.seen[key] = true
		item := newItem(s.source, s.pool, s.message)
		g.items, added = append(g.items, item), append(added, item)
	}
	return added
}
