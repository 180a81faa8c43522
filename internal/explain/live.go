package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	var (
		history    *gcp.History
		historyErr error
		reads      sync.WaitGroup
	)
	reads.Go(func() { history, historyErr = client.Operations(ctx, id.Project, 0) })
	if id.Location == "" {
		listing, err := client.Clusters(ctx, id.Project)
		reads.Wait()
		if id, err = locate(id, listing, history, errors.Join(err, historyErr)); err != nil {
			return Diagnosis{}, err
		}
	}
	cluster, clusterErr := client.Cluster(ctx, id)
	reads.Wait()
	ops := sinceBirth(history.Of(id))

	d := Diagnosis{Cluster: id}
	switch {
	case cluster != nil:
		d.Status = text.Line(cluster.Status)
	case clusterErr != nil && len(ops) == 0:
		return d, clusterErr
	case clusterErr != nil:
		d.Notes = append(d.Notes, "The cluster could not be read: "+recognize.Brief(gcp.Message(clusterErr)))
	case len(ops) == 0 && historyErr != nil:
		return d, fmt.Errorf("cluster %s does not exist, and its operations could not be read: %w", id.Cluster, historyErr)
	case len(ops) == 0:
		return d, fmt.Errorf("project %s has no cluster %s in %s, and GKE remembers no operation on one; leave out --location to look everywhere", id.Project, id.Cluster, id.Location)
	default:
		d.Status = Gone
	}
	if historyErr != nil {
		d.Notes = append(d.Notes, "Operations could not be read: "+recognize.Brief(gcp.Message(historyErr)))
	}

	complaints, since := d.review(cluster, ops)
	gatherer := probe.NewGatherer(client, id, since)
	vms := gatherer.Gather(ctx, cluster).VMs
	items := gatherer.Items()
	d.Troubled = len(complaints) > 0 || len(items) > 0 || health.OfCluster(cluster).Troubled()
	if cluster != nil {
		for _, pool := range gcp.Present(cluster.NodePools) {
			if count := vms[pool.Name]; count.Running < count.Wanted || health.OfPool(pool).Troubled() {
				d.Notes = append(d.Notes, poolNote(pool, count))
			}
			d.Troubled = d.Troubled || health.OfPool(pool).Troubled()
		}
	}
	d.Causes = []Cause{}
	if d.Troubled {
		d.Causes = Failure(ctx, Run{Error: asLog(complaints), Evidence: items, Client: client, ID: id, Cluster: cluster})
	}
	for _, item := range items {
		if item.Cause == "" || item.Cause == cause.NodesUnregisteredOther && item.Source == probe.SerialPort {
			d.Unexplained = append(d.Unexplained, item.Message)
		}
	}
	return d, nil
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

// locate finds the one location in which a cluster of id's name is or was.
func locate(id spec.ID, listing *gcp.Listing, history *gcp.History, readErr error) (spec.ID, error) {
	var live []spec.ID
	if listing != nil {
		for known := range listing.Clusters {
			live = append(live, known)
		}
	}
	var names []string
	for _, known := range [][]spec.ID{live, history.Clusters()} {
		var locations []string
		for _, other := range known {
			if names = append(names, other.Cluster); other.Cluster == id.Cluster {
				locations = append(locations, other.Location)
			}
		}
		if slices.Sort(locations); len(locations) > 1 {
			return id, fmt.Errorf("project %s has had a cluster %s in %s; choose one with --location", id.Project, id.Cluster, strings.Join(locations, " and in "))
		}
		if len(locations) == 1 {
			id.Location = locations[0]
			return id, nil
		}
	}
	switch {
	case readErr != nil:
		return id, readErr
	case !listing.Complete:
		return id, fmt.Errorf("cluster %s is not among those that GKE could list in project %s; give its --location", id.Cluster, id.Project)
	}
	return id, fmt.Errorf("project %s has no cluster %s, and GKE remembers no operation on one.%s", id.Project, id.Cluster, text.DidYouMean(id.Cluster, names))
}

// sinceBirth drops the operations on earlier clusters of the same name.
func sinceBirth(ops []*container.Operation) []*container.Operation {
	return ops[max(0, slices.Index(ops, health.Birth(ops, ""))):]
}

// review notes the operations that matter. It returns the complaints that
// still stand, and when the first of that work began, if there is any.
func (d *Diagnosis) review(cluster *container.Cluster, ops []*container.Operation) (complaints []string, since time.Time) {
	for i, op := range ops {
		complaint, pool := gcp.Complaint(op), gcp.Target(op)
		condition := health.OfCluster(cluster)
		if pool != "" {
			condition = health.OfPool(gcp.PoolOf(cluster, pool))
		}
		retried := slices.ContainsFunc(ops[i+1:], func(later *container.Operation) bool {
			return later.OperationType == op.OperationType && gcp.Target(later) == pool && gcp.Done(later)
		})
		brief := Operation{Name: text.Line(op.Name), Type: text.Line(op.OperationType), Pool: text.Line(pool), Error: recognize.Brief(complaint)}
		isCreate := op.OperationType == gcp.CreateCluster || op.OperationType == gcp.CreatePool
		switch {
		case gcp.Done(op) && complaint == "", retried:
			continue
		case complaint != "" && condition.Status == health.Running && (isCreate || health.MaySettle(complaint)):
			d.Notes = append(d.Notes, fmt.Sprintf("%s ended with an error, but what it worked on is RUNNING: %s", brief.Type, brief.Error))
			continue
		case complaint != "":
			complaints = append(complaints, complaint)
		}
		d.Operations = append(d.Operations, brief)
		if start := gcp.Time(op.StartTime); !start.IsZero() && (since.IsZero() || start.Before(since)) {
			since = start
		}
	}
	slices.Reverse(complaints)
	return complaints, since
}
