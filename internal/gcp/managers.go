package gcp

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"google.golang.org/api/compute/v1"
)

// Managers holds instance groups as read: nil for one that does not exist, and
// no entry for one that could not be read.
type Managers map[Group]*compute.InstanceGroupManager

const (
	// listAbove is how many groups of a zone are still cheaper to read one by one.
	listAbove = 8
	// crowdAbove is how many groups of a zone all callers together may be waiting for before they
	// share a listing. A fleet that read each group by name would spend minutes on Compute's pace.
	crowdAbove = 32
)

// Managers reads instance groups afresh, concurrently and in few requests.
func (c *Client) Managers(ctx context.Context, groups []Group) Managers {
	return c.readManagers(ctx, groups, c.listZoneAfresh)
}

// listZoneAfresh returns a listing that began after the call. Callers that come together share one.
func (c *Client) listZoneAfresh(ctx context.Context, zone Group) map[string]*compute.InstanceGroupManager {
	return c.listZoneSince(ctx, &c.freshZoneListings, zone, time.Now())
}

// ListedManagers is Managers, but lists a zone only once and remembers the answer, as Clusters does.
func (c *Client) ListedManagers(ctx context.Context, groups []Group) Managers {
	return c.readManagers(ctx, groups, c.ListZone)
}

// ListZone returns, by name, the instance groups in the project and zone of a
// Group that has no name. It asks once and remembers the answer, which callers share.
func (c *Client) ListZone(ctx context.Context, zone Group) map[string]*compute.InstanceGroupManager {
	return c.listZoneSince(ctx, &c.zoneListings, zone, anyTime)
}

// zoneListings holds the instance groups of each zone, by name.
type zoneListings = memo[Group, map[string]*compute.InstanceGroupManager]

func (c *Client) listZoneSince(
	ctx context.Context, listings *zoneListings, zone Group, since time.Time,
) map[string]*compute.InstanceGroupManager {
	listed, _ := listings.get(ctx, zone, since, func() (map[string]*compute.InstanceGroupManager, error) {
		return c.listManagers(ctx, zone), ctx.Err()
	})
	return listed
}

type zoneLister func(context.Context, Group) map[string]*compute.InstanceGroupManager

func (c *Client) readManagers(ctx context.Context, groups []Group, list zoneLister) Managers {
	byZone := map[Group][]Group{}
	for _, group := range groups {
		zone := Group{Project: group.Project, Zone: group.Zone}
		byZone[zone] = append(byZone[zone], group)
	}
	var (
		mu    sync.Mutex
		reads sync.WaitGroup
		found = make(Managers, len(groups))
	)
	read := func(group Group, listed *compute.InstanceGroupManager) {
		manager, err := c.manager(ctx, group, listed)
		if err == nil || IsNotFound(err) {
			mu.Lock()
			defer mu.Unlock()
			found[group] = manager
		}
	}
	for zone, groups := range byZone {
		crowded := c.awaitedGroups.add(zone, len(groups)) > crowdAbove
		defer c.awaitedGroups.add(zone, -len(groups))
		reads.Go(func() {
			var listed map[string]*compute.InstanceGroupManager
			if len(groups) > listAbove || crowded {
				listed = list(ctx, zone)
			}
			for _, group := range groups {
				reads.Go(func() { read(group, listed[group.Name]) })
			}
		})
	}
	reads.Wait()
	return found
}

// groupCounts counts instance groups by their zone. It is safe for concurrent use.
type groupCounts struct {
	mu     sync.Mutex
	byZone map[Group]int
}

// add changes a zone's count, and returns the new count.
func (g *groupCounts) add(zone Group, change int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byZone == nil {
		g.byZone = map[Group]int{}
	}
	g.byZone[zone] += change
	return g.byZone[zone]
}

// manager returns a group with its size: as it was listed, or if listed is nil as read by name.
func (c *Client) manager(ctx context.Context, group Group, listed *compute.InstanceGroupManager) (*compute.InstanceGroupManager, error) {
	manager := listed
	if manager == nil {
		var err error
		manager, err = Send[compute.InstanceGroupManager](asOptionalRead(ctx, "group"), c, group.Request(http.MethodGet))
		if err != nil {
			return nil, err
		}
	}
	if manager.TargetSize == 0 {
		manager = new(*manager) // A listed one may be shared.
		manager.TargetSize = c.impliedSize(ctx, group, manager)
	}
	return manager, nil
}

// impliedSize tells a group of size 0 from a reply that left the size out, by
// the VMs that the group has or is making and is not getting rid of.
func (c *Client) impliedSize(ctx context.Context, group Group, manager *compute.InstanceGroupManager) (size int64) {
	if a := manager.CurrentActions; a != nil {
		return a.None + a.Creating + a.Verifying + a.Recreating + a.Refreshing + a.Restarting
	}
	members, _ := c.Members(ctx, group) // Without them, 0 stands.
	for _, member := range members {
		if member.CurrentAction != "DELETING" && member.CurrentAction != "ABANDONING" {
			size++
		}
	}
	return size
}

// listManagers returns as many of a zone's groups as can be listed.
func (c *Client) listManagers(ctx context.Context, zone Group) map[string]*compute.InstanceGroupManager {
	listed := map[string]*compute.InstanceGroupManager{}
	request := ComputeRequest(http.MethodGet, zone.Project, "zones", zone.Zone, "instanceGroupManagers")
	request.Query = url.Values{"fields": {"items(name,targetSize,currentActions,status/isStable),nextPageToken"}}
	// What is not listed is read by name.
	managers, _ := Pages(asOptionalRead(ctx, "groups"), c, request,
		func(page *compute.InstanceGroupManagerList) ([]*compute.InstanceGroupManager, string) {
			return Present(page.Items), page.NextPageToken
		})
	for _, manager := range managers {
		listed[manager.Name] = manager
	}
	return listed
}
