package explain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause/recognize"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/spec"
)

// liveCluster is what could be read of a cluster that exists or once did.
type liveCluster struct {
	id spec.ID
	// cluster is nil if it is gone or could not be read.
	cluster *container.Cluster
	// operations leaves out those on earlier clusters of the same name.
	operations                []*container.Operation
	clusterErr, operationsErr error
}

// readLive finds and reads a cluster and its operations. It fails if neither tells anything.
func readLive(ctx context.Context, client *gcp.Client, id spec.ID) (liveCluster, error) {
	readHistory := sync.OnceValues(func() (*gcp.History, error) { return client.Operations(ctx, id.Project, 0) })
	go func() { _, _ = readHistory() }() // It is read while the cluster is, and its result is taken below.

	live := liveCluster{id: id}
	if id.Location == "" {
		listing, listingErr := client.Clusters(ctx, id.Project)
		history, historyErr := readHistory()
		location, err := locate(id, listing, history, errors.Join(listingErr, historyErr))
		if err != nil {
			return live, err
		}
		live.id.Location = location
	}
	live.cluster, live.clusterErr = client.Cluster(ctx, live.id)
	history, err := readHistory()
	live.operations, live.operationsErr = sinceLatestCreate(history.Of(live.id)), err
	return live, live.whyUnknown()
}

// whyUnknown returns an error if there is neither a cluster nor an operation to explain.
func (l liveCluster) whyUnknown() error {
	switch {
	case l.cluster != nil, len(l.operations) > 0:
		return nil
	case l.clusterErr != nil:
		return l.clusterErr
	case l.operationsErr != nil:
		return fmt.Errorf("cluster %s does not exist, and its operations could not be read: %w", l.id.Cluster, l.operationsErr)
	}
	return fmt.Errorf("project %s has no cluster %s in %s, and GKE remembers no operation on one; leave out --location to look everywhere",
		l.id.Project, l.id.Cluster, l.id.Location)
}

func (l liveCluster) status() string {
	switch {
	case l.cluster != nil:
		return text.Line(l.cluster.Status)
	case l.clusterErr != nil:
		return ""
	}
	return Gone
}

// unread returns a note for each read that failed.
func (l liveCluster) unread() []string {
	var notes []string
	if l.clusterErr != nil {
		notes = append(notes, "The cluster could not be read: "+recognize.Brief(gcp.Message(l.clusterErr)))
	}
	if l.operationsErr != nil {
		notes = append(notes, "Operations could not be read: "+recognize.Brief(gcp.Message(l.operationsErr)))
	}
	return notes
}

// locate returns the one location in which a cluster of id's name is, or failing that was.
func locate(id spec.ID, listing *gcp.Listing, history *gcp.History, readErr error) (string, error) {
	var existing []spec.ID
	if listing != nil {
		existing = slices.Collect(maps.Keys(listing.Clusters))
	}
	locations := locationsOf(id.Cluster, existing)
	if len(locations) == 0 {
		locations = locationsOf(id.Cluster, history.Clusters())
	}
	switch {
	case len(locations) == 1:
		return locations[0], nil
	case len(locations) > 1:
		return "", fmt.Errorf("project %s has had a cluster %s in %s; choose one with --location",
			id.Project, id.Cluster, strings.Join(locations, " and in "))
	case readErr != nil:
		return "", readErr
	case !listing.Complete:
		return "", fmt.Errorf("cluster %s is not among those that GKE could list in project %s; give its --location", id.Cluster, id.Project)
	}
	var names []string
	for _, other := range slices.Concat(existing, history.Clusters()) {
		names = append(names, other.Cluster)
	}
	return "", fmt.Errorf("project %s has no cluster %s, and GKE remembers no operation on one.%s",
		id.Project, id.Cluster, text.DidYouMean(id.Cluster, names))
}

func locationsOf(name string, clusters []spec.ID) []string {
	var locations []string
	for _, cluster := range clusters {
		if cluster.Cluster == name {
			locations = append(locations, cluster.Location)
		}
	}
	slices.Sort(locations)
	return locations
}

func sinceLatestCreate(ops []*container.Operation) []*container.Operation {
	return ops[max(0, slices.Index(ops, health.LatestCreate(ops, ""))):]
}
