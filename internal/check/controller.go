package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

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
var controllerRegions = []string{
	"us-central1", "us-east1", "us-east4", "us-east5", "us-west2", "northamerica-northeast1", "northamerica-northeast2",
	"europe-north1", "europe-west1", "europe-west3", "europe-west6", "australia-southeast1", "australia-southeast2",
	"asia-northeast1", "asia-northeast2", "asia-southeast1",
}

// controllerFlags holds the flag that stands for each argument of a cluster.
var controllerFlags = map[string]string{
	"location":       "--location",
	"network":        "--network",
	"subnetwork":     "--subnet",
	masterBlockArg:   "--master-ipv4-cidr-block",
	podBlockArg:      "--cluster-ipv4-cidr-block",
	servicesBlockArg: "--services-ipv4-cidr-block",
	podRangeArg:      "--cluster-named-range",
	servicesRangeArg: "--services-named-range",
}

// Controller checks the creation of a Config Controller instance that does not exist yet.
func Controller(ctx context.Context, want ControllerSpec, options Options) Report {
	own := []func(*cluster){checkControllerSettings, checkControllerRegion}
	r := runForNew(want.cluster(), rules{
		cluster: slices.Concat(own, projectRules(), networkRules(), []func(*cluster){checkClusterRanges}),
		pool:    vmRules(),
		whole:   []func(*pass){checkQuota, checkFirewallQuota},
	})
	r.options, r.connect, r.controller = options, options.connect(), &want
	return r.execute(ctx)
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

func checkControllerSettings(c *cluster) {
	want := c.pass.controller
	c.checkName(want.Name, longestControllerName)
	if !want.FullManagement {
		c.warn(cause.ControllerStandardTimeout, "",
			"Standard instances have been seen to time out while being created, and then to be removed by Google.",
			"Have it run on Autopilot:\n  --full-management")
	}
}

// checkControllerRegion reports a mistyped region once. The other rules then check
// the region that it stands for, so that one run names everything in the way.
func checkControllerRegion(c *cluster) {
	location := c.id.Location
	if slices.Contains(controllerRegions, location) {
		return
	}
	if isRegion(location) && (slices.Contains(facts.KnownRegions(), location) || c.regionFact().Known) {
		// gcloud's list may lag behind the service, so --skip must leave the other rules in force.
		c.fail(cause.LocationUnknown, "location",
			fmt.Sprintf("Config Controller is not offered in %s.%s", location, text.DidYouMean(location, controllerRegions)),
			fmt.Sprintf("Use one of %s. If Google has added the region since, pass --skip %s.",
				strings.Join(controllerRegions, ", "), cause.LocationUnknown))
		return
	}
	nearest := text.Nearest(location, controllerRegions)
	if spec.IsZone(location) && isRegion(spec.Region(location)) {
		nearest = spec.Region(location)
	}
	c.reportLocation(Error, "location", fmt.Sprintf("%q is not a region.", location), nearest)
	c.id.Location = nearest
	if nearest == "" {
		c.forgetLocation()
	}
}
