package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file runs the rules for clusters that no file declares.

// ControllerSpec is a Config Controller instance to be created.
type ControllerSpec struct {
	Access                  *spec.Access
	Project, Location, Name string
	FullManagement          bool
	// Network and Subnet are as typed, "" for the default.
	Network, Subnet string
	// The ranges are those that the request will carry, "" for none.
	MasterCIDR, ClusterCIDR, ServicesCIDR string
	ClusterRange, ServicesRange           string
}

const longestControllerName = 24

// controllerRegions are those that gcloud's help names.
func controllerRegions() []string {
	return strings.Fields(`us-central1 us-east1 us-east4 us-east5 us-west2 northamerica-northeast1 northamerica-northeast2
		europe-north1 europe-west1 europe-west3 europe-west6 australia-southeast1 australia-southeast2
		asia-northeast1 asia-northeast2 asia-southeast1`)
}

// controllerFlag returns the flag that stands for an argument of a cluster, or "".
func controllerFlag(argument string) string {
	return map[string]string{
		"location": "--location", "network": "--network", "subnetwork": "--subnet", masterArg: "--master-ipv4-cidr-block",
		"ip_allocation_policy.cluster_ipv4_cidr_block":  "--cluster-ipv4-cidr-block",
		"ip_allocation_policy.services_ipv4_cidr_block": "--services-ipv4-cidr-block",
		podRangeArg: "--cluster-named-range", servicesRangeArg: "--services-named-range",
	}[argument]
}

// Controller checks the creation of a Config Controller instance that does not exist yet.
func Controller(ctx context.Context, want ControllerSpec, options Options) Report {
	r := &run{
		stack: &spec.Stack{Clusters: []*spec.Cluster{want.cluster()}}, options: options, connect: options.connect(), controller: &want,
		rules: rules{
			cluster: slices.Concat([]func(*cluster){checkController}, surroundings(), []func(*cluster){checkRanges}),
			pool:    nodeSurroundings(),
			whole:   []func(*pass){checkQuota},
		},
	}
	return r.settle(ctx)
}

// cluster describes the private cluster behind the instance. A standard one has
// been seen to ask for three nodes; Autopilot starts with what its workloads need.
func (s ControllerSpec) cluster() *spec.Cluster {
	source := spec.Source{Instance: &model.Instance{Address: s.Name}}
	nodes := &container.NodePool{InitialNodeCount: 1, Config: &container.NodeConfig{MachineType: "e2-standard-4"}}
	if s.FullManagement {
		nodes.Locations = []string{""} // One zone, whichever it is.
		nodes.Config = &container.NodeConfig{ShieldedInstanceConfig: &container.ShieldedInstanceConfig{EnableSecureBoot: true}}
	}
	return &spec.Cluster{
		Source: source, Access: s.Access, ID: spec.ID{Project: s.Project, Location: s.Location, Cluster: "krmapihost-" + s.Name},
		Pools: []*spec.Pool{{Source: source, Kind: spec.Default, API: nodes}},
		API: &container.Cluster{
			Network: s.Network, Subnetwork: s.Subnet,
			PrivateClusterConfig: &container.PrivateClusterConfig{EnablePrivateNodes: true, MasterIpv4CidrBlock: s.MasterCIDR},
			IpAllocationPolicy: &container.IPAllocationPolicy{
				ClusterIpv4CidrBlock: s.ClusterCIDR, ServicesIpv4CidrBlock: s.ServicesCIDR,
				ClusterSecondaryRangeName: s.ClusterRange, ServicesSecondaryRangeName: s.ServicesRange,
			},
		},
	}
}

func checkController(c *cluster) {
	want := c.pass.controller
	checkName(&c.subject, want.Name, longestControllerName)
	if !want.FullManagement {
		c.warn(cause.ControllerStandardTimeout, "", "Standard instances have been seen to time out while being created, and then to be removed by Google.",
			"Have it run on Autopilot:\n  --full-management")
	}
	// A mistyped region is reported once, and the rest is checked for the region
	// that it stands for, so that one run names everything in the way.
	location, supported := want.Location, controllerRegions()
	if slices.Contains(supported, location) {
		return
	}
	nearest := text.Nearest(location, supported)
	switch {
	case isRegion(location) && (slices.Contains(facts.KnownRegions(), location) || c.cloud.Region(want.Project, location).Known):
		// gcloud's list may lag behind the service, so --skip must leave the rest in force.
		c.fail(cause.LocationUnknown, "location", fmt.Sprintf("Config Controller is not offered in %s.%s", location, text.DidYouMean(location, supported)),
			"Use one of "+strings.Join(supported, ", ")+". If Google has added the region since, pass --skip "+string(cause.LocationUnknown)+".")
		return
	case isRegion(spec.Region(location)) && spec.IsZone(location):
		nearest = spec.Region(location)
	}
	c.misplaced(Error, "location", fmt.Sprintf("%q is not a region.", location), nearest)
	if c.id.Location = nearest; nearest == "" {
		c.local = c.local.Without("the location does not exist")
	}
}

// Project checks the surroundings of a cluster that has failed or is gone: what
// in its project or network would make it fail. known is the cluster as it was
// last seen or wanted, and may be nil.
func Project(ctx context.Context, client *gcp.Client, id spec.ID, known *container.Cluster) Report {
	source := spec.Source{Instance: &model.Instance{Address: id.Name()}}
	want := &spec.Cluster{Source: source, ID: id.WithPool(""), API: &container.Cluster{}}
	chosen := rules{cluster: []func(*cluster){checkLocation, checkProject, checkAPIs, checkBilling, checkServiceAgents, checkLocationPolicy}}
	if known != nil {
		api := *known
		if network := known.NetworkConfig; network != nil {
			api.Network, api.Subnetwork = cmp.Or(network.Network, api.Network), cmp.Or(network.Subnetwork, api.Subnetwork)
		}
		// What GKE made for the cluster went with it, and it chose the version.
		api.IpAllocationPolicy = &container.IPAllocationPolicy{UseRoutes: known.IpAllocationPolicy != nil && known.IpAllocationPolicy.UseRoutes}
		api.InitialClusterVersion = cmp.Or(known.CurrentMasterVersion, known.InitialClusterVersion)
		want.API, chosen = &api, rules{cluster: surroundings(), pool: nodeSurroundings()}
		for _, pool := range gcp.Present(known.NodePools) {
			if pool.Config != nil && (id.Pool == "" || id.Pool == pool.Name) && (known.Autopilot == nil || !known.Autopilot.Enabled) {
				want.Pools = append(want.Pools, &spec.Pool{Source: source, Kind: spec.Inline, API: pool})
			}
		}
	}
	connect := func(context.Context, *spec.Access) (*gcp.Client, error) { return client, nil }
	r := &run{stack: &spec.Stack{Clusters: []*spec.Cluster{want}}, rules: chosen, connect: connect, hindsight: true}
	return r.settle(ctx)
}
