package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/check/facts"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file works out what a run will add, change and delete.

// cluster is a wanted cluster, with what will happen to it.
type cluster struct {
	subject
	want *spec.Cluster
	id   spec.ID
	// api is the wanted cluster; for an external one, the live one. It is never nil.
	api *container.Cluster
	// live is the cluster that has the name now.
	live facts.Fact[*container.Cluster]
	// cloud answers questions about the project, and local those that also
	// need the location. Where either is unknown, so is every answer.
	cloud, local facts.Cloud
	pools        []*pool
	// sizes holds the instance groups of live.
	sizes gcp.Managers
	vpc   *vpc
}

// kept returns the live cluster if it will stay, or nil.
func (c *cluster) kept() *container.Cluster {
	if c.creating {
		return nil
	}
	return c.live.Value
}

func (c *cluster) active() bool {
	return c.creating || len(c.changes) > 0 || slices.ContainsFunc(c.pools, (*pool).active)
}

// builds reports whether any VM will be made.
func (c *cluster) builds() bool {
	return c.creating || slices.ContainsFunc(c.pools, (*pool).builds)
}

func (c *cluster) autopilot() bool { return spec.Autopilot(c.api) }

func (c *cluster) region() string { return spec.Region(c.id.Location) }

// release is a live cluster or pool that will be deleted, so that what it
// holds comes back. pool is nil for the cluster's own share.
type release struct {
	holder *cluster
	pool   *container.NodePool
	nodes  int64
}

// survey fills in the clusters. It reports false while it is still unknown
// which exist, since that decides what is worth reading.
func (p *pass) survey() bool {
	settled := true
	for _, want := range p.stack.Clusters {
		c := p.locate(want)
		settled = settled && !c.live.Pending
		p.clusters = append(p.clusters, c)
	}
	p.deleted = p.deletions()
	for _, c := range p.deleted {
		settled = settled && !c.live.Pending
	}
	if !settled {
		return false
	}
	measure(slices.Concat(p.clusters, p.deleted))
	for _, c := range p.clusters {
		c.decide()
	}
	for _, c := range p.deleted {
		c.release(c.want.ID.Pool)
	}
	return true
}

// locate finds out whether a cluster exists.
func (p *pass) locate(want *spec.Cluster) *cluster {
	c := &cluster{subject: subject{Source: want.Source, pass: p}, want: want, id: want.ID.WithPool(""), cloud: p.facts.As(want.Access)}
	if want.Uncertain != "" {
		c.maybe = "It is not known whether this will be built: " + want.Uncertain + "."
	}
	switch project := c.id.Project; {
	case project == "":
		c.cloud = c.cloud.Without(cmp.Or(c.whyUnknown("project"), "the project is not known; set it in the provider block or in GOOGLE_PROJECT"))
	case c.cloud.Project(project).Failed() && p.declared.named("google_project", "project_id", project) != nil:
		c.cloud = c.cloud.Without("the project is created in the same run")
	}
	if c.local = c.cloud; c.id.Location == "" {
		c.local = c.cloud.Without(cmp.Or(c.whyUnknown("location"), "the location is not known"))
	}
	switch {
	case p.hindsight || p.controller != nil:
		c.live.Absent = true
	case c.id.Location != "" && c.id.Cluster != "":
		c.live = c.cloud.Cluster(c.id)
	default:
		c.live = c.anyLike()
	}
	c.api = cmp.Or(want.API, c.live.Value, &container.Cluster{})
	return c
}

// anyLike is the live cluster for one whose name or location is unknown: it is
// absent if no cluster of the project could be it.
func (c *cluster) anyLike() facts.Fact[*container.Cluster] {
	listing := c.cloud.Clusters(c.id.Project)
	if !listing.Known {
		return facts.Fact[*container.Cluster]{Pending: listing.Pending, Why: listing.Why}
	}
	prefix := c.id.Cluster
	if name := c.arg("name"); !c.want.External && name.Unknown() && name.Cty.Type() == cty.String {
		prefix = name.Cty.Range().StringPrefix()
	}
	possible := !listing.Value.Complete
	for id := range listing.Value.Clusters {
		possible = possible || strings.HasPrefix(id.Cluster, prefix) && (c.id.Location == "" || c.id.Location == id.Location)
	}
	return facts.Fact[*container.Cluster]{Absent: !possible, Why: cmp.Or(c.whyUnknown("name", "cluster", "location"), "its name or location is not known")}
}

// deletions returns the clusters that a plan deletes, or deletes a pool of.
func (p *pass) deletions() (deleted []*cluster) {
	access := map[string]*spec.Access{}
	maps.Copy(access, p.stack.Projects)
	for _, c := range p.stack.Clusters {
		access[c.ID.Project] = c.Access
	}
	for _, instance := range p.stack.Deleted {
		if id, ok := stateID(instance); ok && access[id.Project] != nil {
			deleted = append(deleted, p.locate(&spec.Cluster{Source: sourceOf(instance), ID: id, Access: access[id.Project]}))
		}
	}
	return deleted
}

func sourceOf(instance *model.Instance) spec.Source {
	return spec.Source{Instance: instance, Args: instance.Body}
}

// stateID returns the cluster or pool that a plan's instance starts from.
func stateID(instance *model.Instance) (spec.ID, bool) {
	if instance.Planned == nil || !spec.IsGKE(instance.Type) {
		return spec.ID{}, false
	}
	id := spec.StoredID(instance.Type, func(name string) string { return textOf(instance.Planned.Before.Get(name)) })
	if cluster, isPath := spec.ParseID(id.Cluster); isPath {
		id = cluster.WithPool(id.Pool)
	}
	return id, id.Complete()
}

// measure reads the sizes of the clusters' pools, with one read for a project.
func measure(clusters []*cluster) {
	groups := map[string][]gcp.Group{}
	for _, c := range clusters {
		if c.live.Known {
			groups[c.id.Project] = append(groups[c.id.Project], gcp.GroupsOf(c.live.Value.NodePools...)...)
		}
	}
	for _, c := range clusters {
		if c.live.Known && len(groups[c.id.Project]) > 0 {
			c.sizes = c.cloud.Managers(c.id.Project, groups[c.id.Project]).Value
		}
	}
}

// nodesOf returns how many nodes a live pool has, and whether that was read.
func (c *cluster) nodesOf(pool *container.NodePool) (int64, bool) {
	if perZone := c.sizes.NodesPerZone(pool); perZone != nil {
		return *perZone * int64(len(pool.InstanceGroupUrls)), true
	}
	return pool.InitialNodeCount * int64(max(len(pool.Locations), len(pool.InstanceGroupUrls), 1)), false
}

// release notes that a live pool goes, or with "" the whole live cluster.
func (c *cluster) release(name string) {
	live := c.live.Value
	if live == nil {
		return
	}
	if name == "" && !c.pass.going[c.id] {
		c.pass.going[c.id] = true
		c.pass.released = append(c.pass.released, release{holder: c})
	}
	for _, pool := range live.NodePools {
		if id := c.id.WithPool(pool.Name); (name == "" || name == pool.Name) && !c.pass.going[id] {
			c.pass.going[id] = true
			nodes, _ := c.nodesOf(pool)
			c.pass.released = append(c.pass.released, release{c, pool, nodes})
		}
	}
}

// decide works out what will happen to the cluster and its pools.
func (c *cluster) decide() {
	switch live := c.live.Value; {
	case c.want.External:
	case c.Planned != nil:
		c.follow(c.Planned, c.Planned.Before, c.Body)
		if old, ok := stateID(c.Instance); ok && c.creating && !c.Lifecycle.CreateBeforeDestroy {
			c.replace(old)
		}
	case live == nil:
		c.creating = true
	default:
		c.compare(c.id, live.Status, fields.DiffCluster(c.want, live, owner.Read(live.ResourceLabels).Was("")))
		if c.creating {
			c.release("")
		}
	}
	// Offline, or with no project to look in, the question is what a first run would meet.
	if c.live.Failed() && !c.cloud.Blind() && (c.Planned == nil || c.Planned.Action == model.Replace) {
		c.unseen = "That does not matter if the cluster exists already, which is not known: " + c.live.Why + "."
	}
	c.addPools()
}

// replace releases what a plan's replacement deletes, which may have another name.
func (c *cluster) replace(old spec.ID) {
	holder := c
	if old.WithPool("") != c.id {
		holder = c.pass.locate(&spec.Cluster{Source: c.Source, ID: old, Access: c.want.Access})
	}
	holder.release(old.Pool)
}

// follow takes what will happen from a plan.
func (s *subject) follow(planned *model.Planned, before, after *model.Value) {
	s.creating = planned.Action == model.Create || planned.Action == model.Replace
	if planned.Action == model.Update {
		s.changes = differences("", before, after)
	}
}

// compare takes what will happen from the differences to the live resource.
func (s *subject) compare(id spec.ID, status string, changes []spec.Change) {
	rebuild := s.pass.options.Rebuild
	s.creating = rebuild == nil && status == "ERROR" || rebuild != nil && rebuild(id)
	for _, change := range changes {
		s.changes = append(s.changes, change.Argument)
		// Without a plan, neither Terraform's state nor the user's consent is known.
		if rebuild == nil && change.Replaces && !s.creating {
			s.creating, s.unseen = true, "That matters only if it is replaced, as the change to "+change.Argument+" would require."
		}
	}
}

// differences lists the arguments at or below path that a plan changes.
func differences(path string, before, after *model.Value) (changed []string) {
	if after.Unknown() || before.Absent() != after.Absent() {
		return []string{path}
	}
	was, now := before.List(), after.List()
	if len(was) != len(now) {
		return []string{path}
	}
	for i := range now {
		keys := slices.Concat(was[i].Keys(), now[i].Keys())
		if len(keys) == 0 && (now[i].Unknown() || textOf(was[i]) != textOf(now[i])) {
			return []string{path}
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			changed = append(changed, differences(strings.TrimPrefix(path+"."+key, "."), was[i].Get(key), now[i].Get(key))...)
		}
	}
	return changed
}
