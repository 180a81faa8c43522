package gcp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// Listing is the clusters of one project. Callers share it and must not change it.
type Listing struct {
	Clusters map[spec.ID]*container.Cluster
	// Complete is false if GKE may have left clusters out.
	Complete bool
}

// Clusters lists a project's clusters. It asks GKE once and remembers the answer.
func (c *Client) Clusters(ctx context.Context, project string) (*Listing, error) {
	return c.listings.get(ctx, project, anyTime, func() (*Listing, error) { return c.ListClusters(ctx, project) })
}

// ListClusters lists a project's clusters afresh.
func (c *Client) ListClusters(ctx context.Context, project string) (*Listing, error) {
	// The official client would copy the reply, which for a fleet is many megabytes, and pass over it twice.
	request := Request{Method: http.MethodGet, URL: c.GKE.BasePath + "v1/" + everywhere(url.PathEscape(project)) + "/clusters"}
	request.Query = url.Values{"alt": {"json"}, "prettyPrint": {"false"}}
	reply, err := Send[container.ListClustersResponse](ctx, c, request)
	if err != nil {
		return nil, fmt.Errorf("listing the clusters of project %s: %w", project, err)
	}
	listing := &Listing{Clusters: make(map[spec.ID]*container.Cluster, len(reply.Clusters)), Complete: len(reply.MissingZones) == 0}
	for _, cluster := range Present(reply.Clusters) {
		link, _ := spec.ParseID(cluster.SelfLink)
		location := cmp.Or(cluster.Location, link.Location, cluster.Zone)
		id := spec.ID{Project: project, Location: location, Cluster: cmp.Or(cluster.Name, link.Cluster)}
		if id.Location == "" || id.Cluster == "" {
			listing.Complete = false
			continue
		}
		listing.Clusters[id] = withNamedPools(cluster)
	}
	return listing, nil
}

// everywhere is the parent that stands for all of a project's locations.
func everywhere(project string) string { return spec.ID{Project: project, Location: "-"}.Parent() }

// Lookup returns a cluster from the remembered listing, asking for it by name
// if the listing cannot tell. It returns nil only for one that does not exist.
func (c *Client) Lookup(ctx context.Context, id spec.ID) (*container.Cluster, error) {
	listing, err := c.Clusters(ctx, id.Project)
	// A caller who may not list clusters may still read one. An outage or a lost connection would fail that read too.
	if err != nil && (IsTransient(err) || Code(err) == 0) {
		return nil, err
	}
	if err == nil {
		if cluster := listing.Clusters[id.ClusterID()]; cluster != nil || listing.Complete {
			return cluster, nil
		}
	}
	return c.Cluster(ctx, id)
}

// Cluster reads a cluster afresh. It returns nil only for one that does not exist.
func (c *Client) Cluster(ctx context.Context, id spec.ID) (*container.Cluster, error) {
	cluster, err := c.GKE.Projects.Locations.Clusters.Get(id.ClusterID().Path()).Context(ctx).Do()
	if err != nil {
		return nil, unlessAbsent(err, "cluster "+id.Cluster)
	}
	return withNamedPools(cluster), nil
}

// Pool reads a pool afresh. It returns nil only for one that does not exist.
func (c *Client) Pool(ctx context.Context, id spec.ID) (*container.NodePool, error) {
	pool, err := c.GKE.Projects.Locations.Clusters.NodePools.Get(id.Path()).Context(ctx).Do()
	if err != nil {
		return nil, unlessAbsent(err, "pool "+id.Name())
	}
	pool.Name = id.Pool
	return pool, nil
}

// WithPools returns cluster, or if it shows no pool a copy with the pools that
// GKE lists for it, since a reply may leave them out.
func (c *Client) WithPools(ctx context.Context, id spec.ID, cluster *container.Cluster) *container.Cluster {
	if cluster == nil || len(cluster.NodePools) > 0 || spec.Autopilot(cluster) {
		return cluster
	}
	reply, err := c.GKE.Projects.Locations.Clusters.NodePools.List(id.ClusterID().Path()).Context(asOptionalRead(ctx, "pools")).Do()
	if err != nil {
		return cluster // Each declared pool is still asked for by name before it is created.
	}
	whole := *cluster
	whole.NodePools = reply.NodePools
	return withNamedPools(&whole)
}

// unlessAbsent returns the error of a read, or nil if it only says that the thing does not exist.
func unlessAbsent(err error, what string) error {
	if IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("reading %s: %w", what, err)
}

// withNamedPools makes a cluster's pools safe to range over and to find by name.
func withNamedPools(cluster *container.Cluster) *container.Cluster {
	cluster.NodePools = Present(cluster.NodePools)
	for _, pool := range cluster.NodePools {
		if pool.Name == "" {
			link, _ := spec.ParseID(pool.SelfLink)
			pool.Name = link.Pool
		}
	}
	return cluster
}

// PoolOf returns the pool of cluster with that name, or nil. cluster may be nil.
func PoolOf(cluster *container.Cluster, name string) *container.NodePool {
	if cluster != nil {
		for _, pool := range cluster.NodePools {
			if pool.Name == name {
				return pool
			}
		}
	}
	return nil
}

// Present returns a list from a reply without its nulls.
func Present[T any](list []*T) []*T {
	present := make([]*T, 0, len(list))
	for _, item := range list {
		if item != nil {
			present = append(present, item)
		}
	}
	return present
}
