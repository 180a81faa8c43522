package leftover

import (
	"context"
	"path"
	"slices"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// Forecast is what may outlive some clusters of one project. It also remembers
// their marks, most of which cannot be learnt once the clusters are deleted.
type Forecast struct {
	Project string
	// Disks are kept by GKE, and go on being billed.
	Disks []Item
	// LoadBalancers are the parts that GKE tries to remove, and does not always.
	LoadBalancers []Item
	Unread        []Unread

	client   *gcp.Client
	clusters []deletedCluster
}

// foresee reads what may outlive the clusters, which are all of one project and
// are about to be deleted.
func foresee(ctx context.Context, client *gcp.Client, project string, doomed []spec.ID) (*Forecast, error) {
	s := &survey{project: project, inventory: readInventory(ctx, client, project)}
	for _, id := range doomed {
		api, err := client.Lookup(ctx, id)
		if err != nil {
			return nil, err
		}
		if api != nil {
			s.live = append(s.live, &liveCluster{id: id, api: api})
		}
	}
	if slices.ContainsFunc(s.resources, mayOutliveCluster) {
		readContents(ctx, client, s.live)
	}

	forecast := &Forecast{Project: project, Unread: s.unread, client: client}
	byMark := map[mark]*liveCluster{}
	for _, c := range s.live {
		forecast.clusters = append(forecast.clusters, deletedCluster{name: c.id.Cluster, marks: c.marks()})
		for _, m := range c.marks() {
			byMark[m] = c
		}
	}
	owners := map[*family]*liveCluster{}
	for _, m := range s.members() {
		c, known := owners[m.family]
		if !known {
			c = forecast.adopt(m.family, byMark)
			owners[m.family] = c
		}
		if c == nil && m.is(Disk) {
			c = s.clusterWithVolume(m.Name)
		}
		if c != nil && !m.goesWithCluster {
			forecast.add(m.item(c.id.Cluster))
		}
	}
	return forecast, nil
}

func mayOutliveCluster(r *resource) bool {
	c := cluesOf(r)
	return c.madeByCluster && !c.goesWithCluster
}

// adopt returns the cluster that a family belongs to, or nil, and remembers the family's marks as that cluster's.
func (f *Forecast) adopt(members *family, byMark map[mark]*liveCluster) *liveCluster {
	for _, m := range members.marks {
		if c := byMark[m]; c != nil {
			f.clusters = append(f.clusters, deletedCluster{name: c.id.Cluster, marks: members.marks})
			return c
		}
	}
	return nil
}

// clusterWithVolume returns the cluster that has a volume on the disk, or nil.
func (s *survey) clusterWithVolume(disk string) *liveCluster {
	for _, c := range s.live {
		if c.contents != nil && slices.ContainsFunc(c.contents.Disks, func(used string) bool { return path.Base(used) == disk }) {
			return c
		}
	}
	return nil
}

func (f *Forecast) add(item Item) {
	if item.Kind == Disk {
		f.Disks = append(f.Disks, item)
	} else {
		f.LoadBalancers = append(f.LoadBalancers, item)
	}
}

// Empty reports whether nothing is expected to outlive the clusters.
func (f *Forecast) Empty() bool { return len(f.Disks)+len(f.LoadBalancers) == 0 }

// outcome lists those of the foreseen resources that did outlive their cluster.
func (f *Forecast) outcome(ctx context.Context) (Report, error) {
	s, err := takeSurvey(ctx, f.client, f.Project, f.clusters)
	if err != nil {
		return emptyReport(f.Project), err
	}
	foreseen := map[key]bool{}
	for _, item := range slices.Concat(f.Disks, f.LoadBalancers) {
		foreseen[item.key] = true
	}
	unforeseen := func(item Item) bool { return !foreseen[item.key] }
	report := s.report()
	report.Leftovers = slices.DeleteFunc(report.Leftovers, unforeseen)
	report.Doubtful = slices.DeleteFunc(report.Doubtful, unforeseen)
	return report, nil
}
