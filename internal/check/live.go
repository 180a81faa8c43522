package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file finds the live cluster that goes with a wanted one, and the sizes of its pools.

// plannedTo reports whether an instance comes from a Terraform plan that takes this action on it.
func plannedTo(instance *model.Instance, action model.Action) bool {
	return instance.Planned != nil && instance.Planned.Action == action
}

// sourceOf returns a resource as it is written.
func sourceOf(instance *model.Instance) spec.Source {
	return spec.Source{Instance: instance, Args: instance.Body}
}

// newCluster returns a wanted cluster with the live one of its name, but with no steps yet.
func (p *pass) newCluster(want *spec.Cluster) *cluster {
	c := &cluster{subject: p.newSubject(want.Source), want: want, id: want.ID.ClusterID()}
	c.cloud = c.projectCloud()
	c.local = c.cloud
	if c.id.Location == "" {
		c.local = c.cloud.Without(cmp.Or(c.whyUnknown("location"), "the location is not known"))
	}
	c.live = c.findLive()
	c.api = cmp.Or(want.API, c.live.Value, &container.Cluster{})
	return c
}

// projectCloud returns what can be read about the cluster's project.
func (c *cluster) projectCloud() facts.Cloud {
	cloud, project := c.pass.facts.As(c.want.Access), c.id.Project
	if project == "" {
		const advice = "the project is not known; set it in the provider block or in GOOGLE_PROJECT"
		return cloud.Without(cmp.Or(c.whyUnknown("project"), advice))
	}
	if cloud.Project(project).Failed() && c.pass.declared.has("google_project", "project_id", project) {
		return cloud.Without("the project is created in the same run")
	}
	return cloud
}

// findLive returns the cluster that has the name now.
func (c *cluster) findLive() facts.Fact[*container.Cluster] {
	seen := c.pass.plan.World.Clusters[c.id]
	switch {
	case c.id.Location == "" || c.id.Cluster == "":
		return c.findWithoutName()
	case seen.Unread != "":
		return facts.Fact[*container.Cluster]{Why: seen.Unread}
	}
	return facts.Fact[*container.Cluster]{Value: seen.Cluster, Known: seen.Cluster != nil, Absent: seen.Cluster == nil}
}

// findWithoutName is findLive for a cluster whose name or location is unknown.
// It is absent if no cluster of the project could be it, and otherwise unknown.
func (c *cluster) findWithoutName() facts.Fact[*container.Cluster] {
	listing := c.cloud.Clusters(c.id.Project)
	if !listing.Known {
		return facts.Fact[*container.Cluster]{Pending: listing.Pending, Why: listing.Why}
	}
	prefix := c.id.Cluster
	if name := c.arg("name"); !c.want.DeclaredElsewhere && name.Unknown() && name.Cty.Type() == cty.String {
		prefix = name.Cty.Range().StringPrefix()
	}
	mayExist := !listing.Value.Complete
	for id := range listing.Value.Clusters {
		mayBeThere := c.id.Location == "" || c.id.Location == id.Location
		if mayBeThere && strings.HasPrefix(id.Cluster, prefix) {
			mayExist = true
		}
	}
	why := cmp.Or(c.whyUnknown("name", "cluster", "location"), "its name or location is not known")
	return facts.Fact[*container.Cluster]{Absent: !mayExist, Why: why}
}

// readSizes returns the plan's world with the size of each pool of the clusters
// whose nodes the steps may change. The plan holds only the sizes that it needed.
func (p *pass) readSizes() plan.World {
	type scope struct {
		project string
		access  *spec.Access
	}
	missing := map[scope][]gcp.Group{}
	for _, c := range p.plan.Clusters {
		if c.Seen.Cluster == nil || !slices.ContainsFunc(c.Steps, mayChangeNodes) {
			continue
		}
		in := scope{c.ID.Project, c.Seen.Access}
		for _, group := range gcp.GroupsOf(c.Seen.Cluster.NodePools...) {
			if _, read := p.plan.World.Managers[group]; !read {
				missing[in] = append(missing[in], group)
			}
		}
	}
	world := p.plan.World
	world.Managers = gcp.Managers{}
	maps.Copy(world.Managers, p.plan.World.Managers)
	for in, groups := range missing {
		maps.Copy(world.Managers, p.facts.As(in.access).Managers(in.project, groups).Value)
	}
	return world
}

func mayChangeNodes(step *plan.Step) bool {
	switch step.Kind {
	case plan.CreatePool, plan.DeletePool, plan.DeleteCluster:
		return true
	case plan.UpdatePool:
		return slices.ContainsFunc(step.Changes, func(change spec.Change) bool {
			return change.Disruption != spec.Undisruptive || isWithin(change.Argument, "autoscaling")
		})
	}
	return false
}
