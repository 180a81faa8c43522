package check

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Project checks the surroundings of a cluster that has failed or is gone: what
// in its project or network would make it fail. known is the cluster as it was
// last seen or wanted, and may be nil.
func Project(ctx context.Context, client *gcp.Client, id spec.ID, known *container.Cluster) Report {
	source := spec.Source{Instance: &model.Instance{Address: id.Name()}}
	want := &spec.Cluster{Source: source, ID: id.ClusterID(), API: &container.Cluster{}}
	chosen := rules{cluster: projectRules()}
	if known != nil {
		want.API, want.Pools = asRequested(known), poolsToCheck(known, id.Pool, source)
		chosen = rules{cluster: slices.Concat(projectRules(), networkRules()), pool: vmRules()}
	}
	r := runForNew(want, chosen)
	r.afterFailure = true
	r.connect = func(context.Context, *spec.Access) (*gcp.Client, error) { return client, nil }
	return r.execute(ctx)
}

// asRequested returns the request that would create a cluster like a known one.
func asRequested(known *container.Cluster) *container.Cluster {
	request := *known
	if network := known.NetworkConfig; network != nil {
		request.Network, request.Subnetwork = cmp.Or(network.Network, known.Network), cmp.Or(network.Subnetwork, known.Subnetwork)
	}
	// The ranges that GKE made for the cluster went with it, so they are not looked for.
	routesBased := known.IpAllocationPolicy != nil && known.IpAllocationPolicy.UseRoutes
	request.IpAllocationPolicy = &container.IPAllocationPolicy{UseRoutes: routesBased}
	request.InitialClusterVersion = cmp.Or(known.CurrentMasterVersion, known.InitialClusterVersion)
	return &request
}

// poolsToCheck returns the named pool of a known cluster, or with "" all of them.
func poolsToCheck(known *container.Cluster, name string, source spec.Source) (pools []*spec.Pool) {
	if spec.Autopilot(known) {
		return nil
	}
	for _, pool := range gcp.Present(known.NodePools) {
		if pool.Config != nil && (name == "" || name == pool.Name) {
			pools = append(pools, &spec.Pool{Source: source, Kind: spec.Inline, API: pool})
		}
	}
	return pools
}
