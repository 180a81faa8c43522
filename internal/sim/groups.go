package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
)

func groupRoutes() []route {
	const (
		groups = computePath + "/zones/{zone}/instanceGroupManagers"
		get    = "compute.instanceGroupManagers.get"
		list   = "compute.instanceGroupManagers.list"
	)
	return []route{
		{pattern: "GET " + groups, name: "instanceGroupManagers.list", permission: list, handle: (*Cloud).listGroups},
		{
			pattern:    "GET " + computePath + "/aggregated/instanceGroupManagers",
			name:       "instanceGroupManagers.aggregatedList",
			permission: list, handle: (*Cloud).listGroups,
		},
		{pattern: "GET " + groups + "/{group}", name: "instanceGroupManagers.get", permission: get, handle: withGroup(groupRef.manager)},
		{
			pattern:    "POST " + groups + "/{group}/listManagedInstances",
			name:       "instanceGroupManagers.listManagedInstances",
			permission: get, reads: true, handle: withGroup(groupRef.instances),
		},
		{
			pattern: "GET " + groups + "/{group}/listErrors", name: "instanceGroupManagers.listErrors",
			permission: get, handle: withGroup(groupRef.errors),
		},
		{
			pattern:    "GET " + computePath + "/zones/{zone}/instances/{instance}/serialPort",
			name:       "instances.getSerialPortOutput",
			permission: "compute.instances.getSerialPortOutput", handle: (*Cloud).getSerialPort,
		},
	}
}

// groupRef is the instance group of a pool in one zone.
type groupRef struct {
	cluster          *cluster
	pool, zone, name string
}

func (c *cluster) group(pool, zone string) groupRef {
	prefix := "gke"
	if c.autopilot() {
		prefix = "gk3"
	}
	// GKE shortens both names so that a VM's stays within its limit.
	poolPart := pool[:min(len(pool), max(16, 32-len(c.Name)))]
	clusterPart := c.Name[:min(len(c.Name), 32-len(poolPart))]
	name := fmt.Sprintf("%s-%s-%s-%s-grp", prefix, clusterPart, poolPart, digest(8, c.Resource.Id, pool, zone, c.Nodes[pool].Seed))
	return groupRef{c, pool, zone, name}
}

func (g groupRef) key() string   { return g.zone + "/" + g.name }
func (g groupRef) nodes() *nodes { return g.cluster.Nodes[g.pool] }
func (g groupRef) size() int64   { return g.nodes().Sizes[g.zone] }
func (g groupRef) base() string  { return strings.TrimSuffix(g.name, "-grp") }

func (g groupRef) zoneLink() string {
	return computeBase + "projects/" + g.cluster.Project + "/zones/" + g.zone
}

func (g groupRef) link(collection string) string {
	return g.zoneLink() + "/" + collection + "/" + g.name
}

func (g groupRef) instanceLink(i int64) string { return g.zoneLink() + "/instances/" + g.instance(i) }

// instance names the group's ith VM.
func (g groupRef) instance(i int64) string { return fmt.Sprintf("%s-n%03d", g.base(), i) }

// describe returns an error's message for the group's ith VM.
func (g groupRef) describe(e *VMError, i int64) string {
	names := strings.NewReplacer("{project}", g.cluster.Project, "{region}", regionOf(g.zone),
		"{zone}", g.zone, "{instance}", g.instance(i))
	return names.Replace("Instance '{instance}' creation failed: " + e.Message)
}

// errorAt returns the error that the group shows at now, or nil.
func (g groupRef) errorAt(now time.Time) *VMError {
	if n := g.nodes(); n.Error != nil && n.Error.showsIn(g.zone) && !now.Before(n.ErrorFrom) {
		return n.Error
	}
	return nil
}

// manager is the part of compute.InstanceGroupManager that is simulated. The
// library's type is slow to encode with its zeros, and fleets list thousands.
type manager struct {
	Kind              string `json:"kind"`
	Name              string `json:"name"`
	Zone              string `json:"zone"`
	SelfLink          string `json:"selfLink"`
	InstanceGroup     string `json:"instanceGroup"`
	InstanceTemplate  string `json:"instanceTemplate"`
	BaseInstanceName  string `json:"baseInstanceName"`
	CreationTimestamp string `json:"creationTimestamp"`
	TargetSize        int64  `json:"targetSize"`
	CurrentActions    struct {
		None     int64 `json:"none"`
		Creating int64 `json:"creating"`
		Deleting int64 `json:"deleting"`
	} `json:"currentActions"`
	Status struct {
		IsStable bool `json:"isStable"`
	} `json:"status"`
}

func (g groupRef) manager(now time.Time) *manager {
	m := &manager{
		Kind: "compute#instanceGroupManager", Name: g.name, Zone: g.zoneLink(), SelfLink: g.link("instanceGroupManagers"),
		InstanceGroup: g.link("instanceGroups"), BaseInstanceName: g.base(),
		CreationTimestamp: timestamp(g.nodes().Created), TargetSize: g.size(),
		InstanceTemplate: computeBase + "projects/" + g.cluster.Project + "/regions/" + regionOf(g.zone) + "/instanceTemplates/" + g.base(),
	}
	if g.nodes().runningAt(now) || g.size() == 0 {
		m.CurrentActions.None, m.Status.IsStable = g.size(), true
	} else {
		m.CurrentActions.Creating = g.size()
	}
	return m
}

func (g groupRef) instances(now time.Time) *compute.InstanceGroupManagersListManagedInstancesResponse {
	reply := &compute.InstanceGroupManagersListManagedInstancesResponse{}
	for i := range g.size() {
		vm := &compute.ManagedInstance{Name: g.instance(i), Instance: g.instanceLink(i), CurrentAction: "CREATING"}
		if g.nodes().runningAt(now) {
			vm.CurrentAction, vm.InstanceStatus = "NONE", running
		} else if e := g.errorAt(now); e != nil {
			vm.LastAttempt = &compute.ManagedInstanceLastAttempt{Errors: &compute.ManagedInstanceLastAttemptErrors{
				Errors: []*compute.ManagedInstanceLastAttemptErrorsErrors{{Code: e.Code, Message: g.describe(e, i)}},
			}}
		}
		reply.ManagedInstances = append(reply.ManagedInstances, vm)
	}
	return reply
}

func (g groupRef) errors(now time.Time) *compute.InstanceGroupManagersListErrorsResponse {
	reply := &compute.InstanceGroupManagersListErrorsResponse{}
	e := g.errorAt(now)
	if e == nil {
		return reply
	}
	for i := range g.size() {
		reply.Items = append(reply.Items, &compute.InstanceManagedByIgmError{
			Error:                 &compute.InstanceManagedByIgmErrorManagedInstanceError{Code: e.Code, Message: g.describe(e, i)},
			InstanceActionDetails: &compute.InstanceManagedByIgmErrorInstanceActionDetails{Action: "CREATING", Instance: g.instanceLink(i)},
			Timestamp:             timestamp(g.nodes().ErrorFrom),
		})
	}
	return reply
}

// withGroup serves a view of the group in the call's path.
func withGroup[T any](view func(groupRef, time.Time) T) handler {
	return func(_ *Cloud, call *call) (any, error) {
		g, ok := call.project.groups[call.vars["zone"]+"/"+call.vars["group"]]
		if !ok {
			return nil, call.resourceNotFound()
		}
		return deferred(func() any { return view(g, call.now) }), nil
	}
}

func (c *Cloud) listGroups(call *call) (any, error) {
	zone, zonal := call.vars["zone"]
	groups := slices.Collect(maps.Values(call.project.groups))
	if zonal {
		groups = slices.DeleteFunc(groups, func(g groupRef) bool { return g.zone != zone })
	}
	query, err := parseListQuery(call)
	return deferred(func() any {
		slices.SortFunc(groups, func(a, b groupRef) int { return strings.Compare(a.name, b.name) })
		page, next := pageOf(query, groups, func(g groupRef) *manager { return g.manager(call.now) })
		if zonal {
			return list[*manager]{page, next}
		}
		return aggregate(page, next, "instanceGroupManagers", func(m *manager) string { return "zones/" + lastSegment(m.Zone) })
	}), err
}
