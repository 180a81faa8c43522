package gcp

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// Group names the managed instance group that holds a pool's VMs in one zone.
type Group struct{ Project, Zone, Name string }

// ParseGroup reads an entry of instanceGroupUrls. The URL is never followed.
func ParseGroup(link string) (Group, bool) {
	_, path, _ := strings.Cut(link, "projects/")
	steps := strings.Split(path, "/")
	if len(steps) != 5 || steps[1] != "zones" {
		return Group{}, false
	}
	return Group{Project: steps[0], Zone: steps[2], Name: steps[4]}, true
}

// Request returns a request for the group, or for one of its methods.
func (g Group) Request(method string, verb ...string) Request {
	return ComputeRequest(method, g.Project, append([]string{"zones", g.Zone, "instanceGroupManagers", g.Name}, verb...)...)
}

// GroupsOf returns the instance groups of pools.
func GroupsOf(pools ...*container.NodePool) []Group {
	var groups []Group
	for _, pool := range pools {
		for _, link := range pool.InstanceGroupUrls {
			if group, ok := ParseGroup(link); ok {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// NodesPerZone returns a pool's node_count as the provider works it out, or
// nil if that is not known.
func (m Managers) NodesPerZone(pool *container.NodePool) *int64 {
	var nodes, zones int64
	for _, group := range GroupsOf(pool) {
		manager, read := m[group]
		if !read {
			return nil
		}
		if manager != nil {
			nodes, zones = nodes+manager.TargetSize, zones+1
		}
	}
	if zones == 0 {
		return nil
	}
	return new(nodes / zones)
}

// Members lists the VMs that an instance group has or is trying to make.
func (c *Client) Members(ctx context.Context, group Group) ([]*compute.ManagedInstance, error) {
	return Pages(asOptionalRead(ctx, "members"), c, group.Request(http.MethodPost, "listManagedInstances"),
		func(page *compute.InstanceGroupManagersListManagedInstancesResponse) ([]*compute.ManagedInstance, string) {
			return Present(page.ManagedInstances), page.NextPageToken
		})
}

// VMs counts the machines of a pool.
type VMs struct{ Running, Wanted int }

// VMs counts a pool's machines, starting from its groups as read in m. It
// reports false if they cannot be counted.
func (c *Client) VMs(ctx context.Context, pool *container.NodePool, m Managers) (VMs, bool) {
	var count VMs
	groups := GroupsOf(pool)
	for _, group := range groups {
		manager, read := m[group]
		switch {
		case !read:
			return VMs{}, false
		case manager == nil:
			continue
		}
		running, counted := c.running(ctx, group, manager)
		if !counted {
			return VMs{}, false
		}
		count.Running, count.Wanted = count.Running+running, count.Wanted+int(manager.TargetSize)
	}
	return count, len(groups) > 0
}

// FailedPoolVMs counts the machines of a pool in ERROR, in the cluster id. One
// that failed before it had a group has none: a second read tells that from a
// reply that merely left the groups out.
func (c *Client) FailedPoolVMs(ctx context.Context, id spec.ID, pool *container.NodePool) (VMs, bool) {
	if len(pool.InstanceGroupUrls) > 0 {
		return c.VMs(ctx, pool, c.Managers(ctx, GroupsOf(pool)))
	}
	again, err := c.Pool(ctx, id.WithPool(pool.Name))
	return VMs{}, err == nil && again != nil && len(again.InstanceGroupUrls) == 0
}

// running counts one group's running machines. The group's own summary is taken
// if it shows a stable, full group, and otherwise only where the list of its
// members tells nothing.
func (c *Client) running(ctx context.Context, group Group, manager *compute.InstanceGroupManager) (running int, counted bool) {
	stable := manager.Status != nil && manager.Status.IsStable
	// idle counts the VMs that the group has and is doing nothing to.
	idle := 0
	if manager.CurrentActions != nil {
		idle = int(manager.CurrentActions.None)
	}
	full := idle >= max(int(manager.TargetSize), 1)
	if stable && full {
		return idle, true
	}
	members, err := c.Members(ctx, group)
	switch {
	case err != nil:
		return idle, full
	case len(members) == 0 && stable && manager.CurrentActions == nil:
		return int(manager.TargetSize), true
	case len(members) == 0:
		return idle, true
	}
	for _, member := range members {
		switch {
		case member.InstanceStatus == "RUNNING", member.InstanceStatus == "" && member.CurrentAction == "NONE":
			running++
		case member.InstanceStatus == "" && member.CurrentAction == "" && member.LastAttempt == nil:
			return idle, full // The reply says nothing of this VM.
		}
	}
	return running, true
}

// Gone reports whether a pool names groups and none of them exists.
func (m Managers) Gone(pool *container.NodePool) bool {
	groups := GroupsOf(pool)
	return len(groups) > 0 && !slices.ContainsFunc(groups, func(group Group) bool {
		manager, read := m[group]
		return !read || manager != nil
	})
}
