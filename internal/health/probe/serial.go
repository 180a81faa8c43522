package probe

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

const (
	// overdue is how long the registration checker on a node sleeps before it reports.
	overdue = 7 * time.Minute
	// serialInterval spaces out reads of a serial port, which holds up to 1 MB.
	serialInterval = time.Minute
	// serialVMs is how many of a pool's machines are asked in one round.
	serialVMs = 3
)

// unregistered reports whether GKE may still be waiting, or have given up
// waiting, for a pool's nodes.
func unregistered(cluster *container.Cluster, pool *container.NodePool) bool {
	return pool.Status == "PROVISIONING" || failed(pool.Status) || cluster.Status == "PROVISIONING" || cluster.Status == "ERROR"
}

// registration returns why a node of the pool says that it did not register, or "".
func (g *Gatherer) registration(ctx context.Context, pool *container.NodePool, hasFailed bool) string {
	if !g.serialIsDue(pool, hasFailed) {
		return ""
	}
	asked := 0
	for _, group := range gcp.GroupsOf(pool) {
		for _, member := range g.members(ctx, group) {
			name := vmName(member)
			if name == "" || member.InstanceStatus != "RUNNING" && member.InstanceStatus != "" {
				continue
			}
			if asked++; asked > serialVMs {
				return ""
			}
			var output *compute.SerialPortOutput
			if g.try(readSerial, func() (err error) {
				request := gcp.ComputeRequest(http.MethodGet, group.Project, "zones", group.Zone, "instances", name, "serialPort")
				request.Query = url.Values{"port": {"1"}}
				output, err = gcp.Send[compute.SerialPortOutput](ctx, g.client, request)
				return err
			}) {
				if summary := summarise(name, output.Contents); summary != "" {
					return summary
				}
			}
		}
	}
	return ""
}

// serialIsDue reports whether to read a serial port of the pool now. A pool
// that has failed is read at once, since it may soon be gone.
func (g *Gatherer) serialIsDue(pool *container.NodePool, hasFailed bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	due, asked := g.serialDue[pool.Name]
	if !asked {
		due = g.since.Add(g.client.Clock.Wall(overdue))
	}
	if g.refused[readSerial] || time.Now().Before(due) && !hasFailed {
		return false
	}
	g.serialDue[pool.Name] = time.Now().Add(g.client.Clock.Wall(serialInterval))
	return true
}

var (
	summaryRow = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)(\w+)[ \t]+(true|false|N/A)[ \t]+(true|false)\b`)
	})
	deadAccount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Service Account: ([\w@.-]+) - enabled: false`) })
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
	for _, row := range summaryRow().FindAllStringSubmatch(report, 16) {
		switch {
		case strings.EqualFold(row[2], "false"):
			unresolved = append(unresolved, row[1])
		case strings.EqualFold(row[3], "false"):
			unreachable = append(unreachable, row[1])
		}
	}
	if len(unresolved) > 0 {
		faults = append(faults, "cannot resolve "+strings.Join(unresolved, ", "))
	}
	if len(unreachable) > 0 {
		faults = append(faults, "cannot reach "+strings.Join(unreachable, ", "))
	}
	// The checker tests the account over the network, so without one it proves nothing.
	if account := deadAccount().FindStringSubmatch(report); account != nil && len(unresolved) == 0 {
		faults = append(faults, "finds that service account "+account[1]+" is disabled or deleted")
	}
	if len(faults) == 0 {
		faults = []string{"reached every service, yet the node did not register"}
	}
	return "The registration checker on " + vm + " " + strings.Join(faults, " and ") + "."
}
