package load

import (
	"slices"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// fleet indexes the declared clusters, to find each pool's.
type fleet struct {
	byAddress map[string]*spec.Cluster
	// byBlock is for the references in a plan, which may lack their keys.
	byBlock map[string][]*spec.Cluster
	byID    map[spec.ID]*spec.Cluster
	byName  map[string][]*spec.Cluster
	// providers holds the provider of each cluster.
	providers map[*spec.Cluster]*provider
}

func newFleet() *fleet {
	return &fleet{
		byAddress: map[string]*spec.Cluster{}, byBlock: map[string][]*spec.Cluster{},
		byID: map[spec.ID]*spec.Cluster{}, byName: map[string][]*spec.Cluster{},
		providers: map[*spec.Cluster]*provider{},
	}
}

// add indexes a cluster. It returns the one that already has its identity, if any.
func (f *fleet) add(c *spec.Cluster, p *provider) (duplicate *spec.Cluster) {
	block := model.BlockAddress(c.Address)
	f.byAddress[c.Address], f.providers[c] = c, p
	f.byBlock[block] = append(f.byBlock[block], c)
	if c.ID.Cluster == "" {
		return nil
	}
	duplicate = f.byID[c.ID]
	if duplicate != nil {
		return duplicate
	}
	f.byName[c.ID.Cluster] = append(f.byName[c.ID.Cluster], c)
	if c.ID.Complete() {
		f.byID[c.ID] = c
	}
	return nil
}

// target is what a pool says about its cluster.
type target struct {
	// project and location are the pool's own, and name is its cluster argument.
	project, location, name setting
	// fullID is true if the cluster argument holds all three, in which case the
	// provider ignores the pool's own.
	fullID   bool
	refs     []model.Ref
	provider *provider
}

func targetOf(pool *spec.Pool, p *provider) target {
	cluster := pool.Args.Get("cluster")
	t := target{project: ownPlace(pool.Source, "project"), location: ownPlace(pool.Source, "location"), name: written(cluster), provider: p}
	if cluster != nil {
		t.refs = cluster.Refs
	}
	isID := func(ref model.Ref) bool { return ref.Attribute == "id" || ref.Attribute == "self_link" }
	if id, ok := spec.ParseID(t.name.value); ok {
		t.fullID = true
		t.project, t.location, t.name = setting{value: id.Project}, setting{value: id.Location}, setting{value: id.Cluster}
	} else if t.name.why != "" && slices.ContainsFunc(t.refs, isID) {
		// It is an id that is not known yet.
		t.fullID, t.project, t.location = true, t.name, t.name
	}
	return t
}

// ownPlace returns the project or location that a declaration has of its own.
func ownPlace(source spec.Source, name string) setting { return written(source.Args.Get(name)).short() }

// id returns the cluster that the provider would look for. What is not known is "".
func (t target) id() spec.ID {
	return spec.ID{
		Project:  t.project.or(t.provider.project).value,
		Location: t.location.or(t.provider.location()).value,
		Cluster:  t.name.value,
	}
}

// meantPlace returns the project and location in which a pool means its cluster
// to be, each "" if it leaves that to the cluster. A pool does so by writing
// none, if its provider has the same default as the cluster's provider.
func (t target) meantPlace(clusterProvider *provider) spec.ID {
	place := spec.ID{Project: t.project.value, Location: t.location.value}
	if t.provider.project.value != clusterProvider.project.value {
		place.Project = t.id().Project
	}
	if t.provider.location().value != clusterProvider.location().value {
		place.Location = t.id().Location
	}
	return place
}

// mayEqual reports whether two parts of an ID may be the same. One that is "" is not known.
func mayEqual(a, b string) bool { return a == "" || b == "" || a == b }

// find returns the declared clusters that a pool may belong to: none if its
// cluster is external, several if it does not say which.
func (f *fleet) find(t target) []*spec.Cluster {
	referred := f.referredTo(t)
	if exact := f.byID[t.id()]; exact != nil {
		if t.fullID || len(referred) == 0 || slices.Contains(referred, exact) {
			return []*spec.Cluster{exact}
		}
	}
	if len(referred) > 1 {
		return f.fitting(t, referred)
	}
	if len(referred) == 1 {
		idIsAnother := t.fullID && t.id().Complete() && referred[0].ID.Complete()
		if !idIsAnother {
			return referred
		}
	}
	// A bare name means a cluster in the pool's project, or else in its provider's.
	t.project = t.project.or(t.provider.project)
	return f.fitting(t, f.byName[t.name.value])
}

// referredTo returns the clusters whose name or id the cluster argument is made of.
func (f *fleet) referredTo(t target) []*spec.Cluster {
	var referred []*spec.Cluster
	for _, ref := range t.refs {
		c := f.byAddress[ref.Address]
		if c == nil && t.name.value == "" {
			if instances := f.byBlock[model.BlockAddress(ref.Address)]; len(instances) == 1 {
				c = instances[0]
			}
		}
		if c == nil || !slices.Contains([]string{"", "name", "id", "self_link"}, ref.Attribute) {
			continue
		}
		if mayEqual(t.name.value, c.ID.Cluster) {
			referred = append(referred, c)
		}
	}
	return slices.Compact(referred)
}

// fitting keeps the clusters that are where the pool means. Failing any, it
// keeps those in the same region: a zone written for its region, or the
// reverse, is a mistake, and no sign of another cluster by the same name.
func (f *fleet) fitting(t target, clusters []*spec.Cluster) []*spec.Cluster {
	const enough = 2 // Any more are just as ambiguous.
	var fitting, near []*spec.Cluster
	for _, c := range clusters {
		meant := t.meantPlace(f.providers[c])
		if !mayEqual(meant.Project, c.ID.Project) {
			continue
		}
		if mayEqual(meant.Location, c.ID.Location) {
			fitting = append(fitting, c)
		} else if !t.fullID && isZoneOrRegionOf(meant.Location, c.ID.Location) {
			near = append(near, c)
		}
		if len(fitting) == enough {
			break
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return near
}

func isZoneOrRegionOf(a, b string) bool { return spec.Region(a) == b || a == spec.Region(b) }
