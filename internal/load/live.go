package load

import (
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// liveCluster returns a cluster as it is now, or nil if it does not exist.
func (l *loader) liveCluster(access *spec.Access, id spec.ID) (*container.Cluster, error) {
	if !id.Complete() {
		return nil, unknownError("its project, location or name is not known")
	}
	client, err := l.client(access)
	if err != nil {
		return nil, err
	}
	return client.Lookup(l.ctx, id)
}

// A site is a project, or a location in one, with the way to reach it.
type site struct {
	access            *spec.Access
	project, location string
}

// prefetch lists the projects of clusters all at once. Evaluation is
// sequential, and would wait for them one by one.
func (l *loader) prefetch(clusters []*spec.Cluster) {
	seen := map[site]bool{}
	var reads sync.WaitGroup
	for _, c := range clusters {
		if in := (site{access: c.Access, project: c.ID.Project}); in.project != "" && !seen[in] {
			seen[in] = true
			reads.Go(func() { l.listClusters(in) })
		}
	}
	reads.Wait()
}

// listClusters has the client list a project. It keeps the listing, or the
// error, for whoever needs it.
func (l *loader) listClusters(in site) {
	if client, err := l.client(in.access); err == nil {
		_, _ = client.Clusters(l.ctx, in.project)
	}
}

// fleetSize is the number of clusters in one location from which reading ahead
// saves time, and from which their instance groups would be listed anyway.
const fleetSize = 10

// readAhead carries out Options.ReadAhead, once a cluster completes a fleet.
func (e *evaluation) readAhead(c *spec.Cluster) {
	if !e.options.ReadAhead || !c.ID.Complete() {
		return
	}
	in := site{c.Access, c.ID.Project, c.ID.Location}
	e.clustersIn[in]++
	if e.clustersIn[in] != fleetSize || e.diags.HasErrors() {
		return
	}
	client, err := e.client(in.access)
	if err != nil {
		return
	}
	go e.listClusters(in)
	if spec.IsZone(in.location) {
		go client.ListZone(e.ctx, gcp.Group{Project: in.project, Zone: in.location})
	}
}
