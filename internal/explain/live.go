package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
)

// Diagnosis is what the live project says of one cluster.
type Diagnosis struct {
	Result
	Cluster spec.ID `json:"cluster"`
	// Status is GKE's, or Gone, or "" if it could not be read.
	Status string `json:"status"`
	// Troubled is true if something has failed, whether or not its cause is known.
	Troubled bool `json:"troubled"`
	// Operations are those that failed and still matter, and those under way.
	Operations []Operation `json:"operations,omitempty"`
	// Notes say what could not be read, and what has since passed.
	Notes []string `json:"notes,omitempty"`
}

// Gone is the Status of a cluster of which only operations remain.
const Gone = "GONE"

// Operation is a GKE operation in brief.
type Operation struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Pool string `json:"pool,omitempty"`
	// Error is "" for an operation that is still running.
	Error string `json:"error,omitempty"`
}

// Cluster explains what is wrong with a cluster, even one that Google has
// already removed. id.Location may be "". It only reads.
func Cluster(ctx context.Context, client *gcp.Client, id spec.ID) (Diagnosis, error) {
	live, err := readLive(ctx, client, id)
	if err != nil {
		return Diagnosis{}, err
	}
	d := Diagnosis{Result: Result{Causes: []Cause{}}, Cluster: live.id, Status: live.status(), Notes: live.unread()}
	complaints, since := d.reviewOperations(live.cluster, live.operations)
	gatherer := probe.NewGatherer(client, live.id, since)
	d.reviewPools(live.cluster, gatherer.Gather(ctx, live.cluster).VMs)
	items := gatherer.Items()
	if len(complaints) > 0 || len(items) > 0 || health.OfCluster(live.cluster).Troubled() {
		d.Troubled = true
	}
	if d.Troubled {
		d.Causes = Failure(ctx, Run{Error: asLog(complaints), Evidence: items, Client: client, ID: live.id, Cluster: live.cluster})
	}
	for _, item := range items {
		checkerFoundNothing := item.Source == probe.SerialPort && item.Cause == cause.NodesUnregisteredOther
		if item.Cause == "" || checkerFoundNothing {
			d.Unexplained = append(d.Unexplained, item.Message)
		}
	}
	return d, nil
}

// reviewPools notes the pools that are in trouble or short of VMs.
func (d *Diagnosis) reviewPools(cluster *container.Cluster, vms map[string]gcp.VMs) {
	if cluster == nil {
		return
	}
	for _, pool := range gcp.Present(cluster.NodePools) {
		count, troubled := vms[pool.Name], health.OfPool(pool).Troubled()
		if troubled || count.Running < count.Wanted {
			d.Notes = append(d.Notes, poolNote(pool, count))
		}
		d.Troubled = d.Troubled || troubled
	}
}

func poolNote(pool *container.NodePool, count gcp.VMs) string {
	note := "Pool " + text.Line(pool.Name)
	if pool.Status != "" {
		note += " is " + text.Line(pool.Status) + " and"
	}
	if count.Wanted == 0 {
		return strings.TrimSuffix(note, " and") + "."
	}
	return fmt.Sprintf("%s has %d of %s running.", note, count.Running, text.Count(count.Wanted, "VM"))
}

// asLog makes each complaint an error of its own.
func asLog(complaints []string) string {
	var log strings.Builder
	for _, complaint := range complaints {
		log.WriteString("Error: " + recognize.Tidy(complaint) + "\n")
	}
	return log.String()
}

// reviewOperations notes the operations that matter. It returns the complaints
// that still stand, latest first, and when the first of that work began.
func (d *Diagnosis) reviewOperations(cluster *container.Cluster, ops []*container.Operation) (complaints []string, since time.Time) {
	for i, op := range ops {
		complaint := gcp.Complaint(op)
		succeeded := gcp.Done(op) && complaint == ""
		if succeeded || wasRepeated(op, ops[i+1:]) {
			continue
		}
		brief := Operation{
			Name: text.Line(op.Name), Type: text.Line(op.OperationType), Pool: text.Line(gcp.Target(op)), Error: recognize.Brief(complaint),
		}
		if complaint != "" && recovered(op, cluster) {
			d.Notes = append(d.Notes, fmt.Sprintf("%s ended with an error, but what it worked on is RUNNING: %s", brief.Type, brief.Error))
			continue
		}
		if complaint != "" {
			complaints = append(complaints, complaint)
		}
		d.Operations = append(d.Operations, brief)
		since = earlier(since, gcp.Time(op.StartTime))
	}
	slices.Reverse(complaints)
	return complaints, since
}

// wasRepeated reports whether the same work on the same target has since been done again.
func wasRepeated(op *container.Operation, later []*container.Operation) bool {
	return slices.ContainsFunc(later, func(other *container.Operation) bool {
		return other.OperationType == op.OperationType && gcp.Target(other) == gcp.Target(op) && gcp.Done(other)
	})
}

// recovered reports whether an operation that failed did its work all the
// same. After a failed update, RUNNING alone does not show that.
func recovered(op *container.Operation, cluster *container.Cluster) bool {
	condition := health.OfCluster(cluster)
	if pool := gcp.Target(op); pool != "" {
		condition = health.OfPool(gcp.PoolOf(cluster, pool))
	}
	isCreate := op.OperationType == gcp.CreateCluster || op.OperationType == gcp.CreatePool
	return condition.Status == health.Running && (isCreate || health.MaySettle(gcp.Complaint(op)))
}

// earlier returns the earlier of two times, of which either may be unknown.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
