package probe

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/lazy"
	"slipway/internal/gcp"
)

const (
	// checkerDelay is how long the registration checker on a node sleeps before it reports.
	checkerDelay = 7 * time.Minute
	// serialInterval spaces out reads of a serial port, which holds up to 1 MB.
	serialInterval = time.Minute
	// serialVMs is how many of a pool's machines are asked in one round.
	serialVMs = 3
)

// awaitsNodes reports whether GKE may still be waiting, or have given up
// waiting, for a pool's nodes to register.
func awaitsNodes(cluster *container.Cluster, pool *container.NodePool) bool {
	return pool.Status == "PROVISIONING" || failed(pool.Status) || cluster.Status == "PROVISIONING" || cluster.Status == "ERROR"
}

// registrationSummary returns why a node of the pool says that it did not register, or "".
func (g *Gatherer) registrationSummary(ctx context.Context, pool *container.NodePool) string {
	asked := 0
	for _, group := range gcp.GroupsOf(pool) {
		for _, name := range runningVMs(g.members(ctx, group)) {
			summary := summarise(name, g.serialPort(ctx, group, name))
			asked++
			if summary != "" || asked == serialVMs {
				return summary
			}
		}
	}
	return ""
}

// runningVMs returns the names of the members that run, or whose status is not given.
func runningVMs(members []*compute.ManagedInstance) []string {
	var names []string
	for _, member := range members {
		switch {
		case member.InstanceStatus != "RUNNING" && member.InstanceStatus != "":
		case member.Name != "":
			names = append(names, member.Name)
		case member.Instance != "":
			names = append(names, path.Base(member.Instance)) // The URL is parsed, never followed.
		}
	}
	return names
}

// serialPort returns what a VM has written to its first serial port, or "".
func (g *Gatherer) serialPort(ctx context.Context, group gcp.Group, vm string) string {
	request := gcp.ComputeRequest(http.MethodGet, group.Project, "zones", group.Zone, "instances", vm, "serialPort")
	request.Query = url.Values{"port": {"1"}}
	output, ok := tryRead(g, readSerial, func() (*compute.SerialPortOutput, error) {
		return gcp.Send[compute.SerialPortOutput](ctx, g.client, request)
	})
	if !ok {
		return ""
	}
	return output.Contents
}

// serialIsDue reports whether to read a serial port of the pool now. A pool
// that has failed is read at once, since it may soon be gone.
func (g *Gatherer) serialIsDue(pool *container.NodePool, hasFailed bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	due, asked := g.serialDue[pool.Name]
	if !asked {
		due = g.since.Add(g.client.Clock.Wall(checkerDelay))
	}
	tooSoon := time.Now().Before(due) && !hasFailed
	if tooSoon || g.refused[readSerial] {
		return false
	}
	g.serialDue[pool.Name] = time.Now().Add(g.client.Clock.Wall(serialInterval))
	return true
}

var (
	// summaryRow captures a service, whether its name resolves, and whether it can be reached.
	summaryRow      = lazy.Regexp(`(?im)(\w+)[ \t]+(true|false|N/A)[ \t]+(true|false)\b`)
	disabledAccount = lazy.Regexp(`Service Account: ([\w@.-]+) - enabled: false`)
)

// summarise reads the registration checker's last report on a serial port.
// Nothing else of the port's output is kept, for it may hold secrets.
func summarise(vm, contents string) string {
	start := strings.LastIndex(contents, "summary of the checks performed")
	if start < 0 || strings.Contains(contents[start:], "Node ready and registered") {
		return ""
	}
	report, _, _ := strings.Cut(contents[start:], "Completed running")
	var unresolved, unreachable, faults []string
	const mostRows = 16
	for _, row := range summaryRow().FindAllStringSubmatch(report, mostRows) {
		service, resolves, reachable := row[1], row[2], row[3]
		switch {
		case strings.EqualFold(resolves, "false"):
			unresolved = append(unresolved, service)
		case strings.EqualFold(reachable, "false"):
			unreachable = append(unreachable, service)
		}
	}
	if len(unresolved) > 0 {
		faults = append(faults, "cannot resolve "+strings.Join(unresolved, ", "))
	}
	if len(unreachable) > 0 {
		faults = append(faults, "cannot reach "+strings.Join(unreachable, ", "))
	}
	// The checker tests the account over the network, so without one it proves nothing.
	if account := disabledAccount().FindStringSubmatch(report); account != nil && len(unresolved) == 0 {
		faults = append(faults, "finds that service account "+account[1]+" is disabled or deleted")
	}
	if len(faults) == 0 {
		faults = []string{"reached every service, yet the node did not register"}
	}
	return "The registration checker on " + vm + " " + strings.Join(faults, " and ") + "."
}
