package fields

import (
	"context"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// A route is the way in which an argument, and all inside it, changes in place.
type route struct {
	// A generic route copies the value of its owner, whole, into the field
	// called name of the resource's update request.
	name  string
	owner *argument
	field location
	// alone keeps a pool's update from carrying anything else.
	alone bool

	// Any other route builds its call from next, the object as it should be.
	// The arguments that share such a route share the call.
	cluster func(next, have *container.Cluster) sender
	pool    func(next *container.NodePool) sender
	// elsewhere is for what the caller sends.
	elsewhere bool

	// rank moves a cluster's call before (-1) or after (+1) the others.
	rank func(next *container.Cluster) int
}

func (r *route) apply(a *argument) { a.route = r }

func (r *route) generic() bool { return r.cluster == nil && r.pool == nil && !r.elsewhere }

// isMachine reports whether a pool's generic route carries its machine type or
// its boot disk, which GKE changes together.
func (r *route) isMachine() bool {
	switch r.owner.name {
	case "machine_type", "disk_size_gb", "disk_type", "boot_disk", "storage_pools":
		return true
	}
	return false
}

// update returns the generic route to the request field that the naming rule
// finds: the API field's own name, which for a cluster starts with "desired".
func update() *route { return &route{} }

// updateAs returns the generic route to the request field at a dotted path.
func updateAs(path string) *route { return &route{name: path} }

// putCluster sends an update, which GKE refuses if the cluster is no longer have.
func putCluster(update *container.ClusterUpdate, have *container.Cluster) sender {
	update.Etag = have.Etag
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.Update(id.Path(), &container.UpdateClusterRequest{Update: update}).Context(ctx).Do()
	}
}

// viaUpdate returns a route whose update the table cannot describe.
func viaUpdate(build func(next, have *container.Cluster) *container.ClusterUpdate) *route {
	return &route{cluster: func(next, have *container.Cluster) sender { return putCluster(build(next, have), have) }}
}

// upgradeMaster takes one step, since a control plane moves one minor version at a time.
func upgradeMaster(next, have *container.Cluster) *container.ClusterUpdate {
	goal, current := spec.Version(next.InitialClusterVersion), spec.Version(have.CurrentMasterVersion)
	if current.Minor() > 0 && goal.Minor() > current.Minor()+1 {
		goal = spec.MinorVersion(current.Minor() + 1)
	}
	return &container.ClusterUpdate{DesiredMasterVersion: string(goal)}
}

// moveZones adds zones before it removes any, which GKE cannot do at once.
func moveZones(next, have *container.Cluster) *container.ClusterUpdate {
	if added := without(next.Locations, have.Locations); len(added) > 0 {
		return &container.ClusterUpdate{DesiredLocations: slices.Concat(have.Locations, added)}
	}
	return &container.ClusterUpdate{DesiredLocations: next.Locations}
}

func setEndpoints(next, _ *container.Cluster) *container.ClusterUpdate {
	return &container.ClusterUpdate{DesiredControlPlaneEndpointsConfig: next.ControlPlaneEndpointsConfig}
}

func setServices(next, _ *container.Cluster) *container.ClusterUpdate {
	return &container.ClusterUpdate{DesiredLoggingService: next.LoggingService, DesiredMonitoringService: next.MonitoringService}
}

func changePodRanges(next, have *container.Cluster) *container.ClusterUpdate {
	names := func(c *container.Cluster) []string {
		return orZero(orZero(c.IpAllocationPolicy).AdditionalPodRangesConfig).PodRangeNames
	}
	update := &container.ClusterUpdate{}
	if added := without(names(next), names(have)); len(added) > 0 {
		update.AdditionalPodRangesConfig = &container.AdditionalPodRangesConfig{PodRangeNames: added}
	}
	if removed := without(names(have), names(next)); len(removed) > 0 {
		update.RemovedAdditionalPodRangesConfig = &container.AdditionalPodRangesConfig{PodRangeNames: removed}
	}
	return update
}

// addBetaAPIs names only the new APIs, since GKE refuses one that is already on.
func addBetaAPIs(next, have *container.Cluster) *container.ClusterUpdate {
	added := without(orZero(next.EnableK8sBetaApis).EnabledApis, orZero(have.EnableK8sBetaApis).EnabledApis)
	return &container.ClusterUpdate{DesiredK8sBetaApis: &container.K8sBetaAPIConfig{EnabledApis: added}}
}

func setLegacyAbac(next, _ *container.Cluster) sender {
	request := &container.SetLegacyAbacRequest{Enabled: orZero(next.LegacyAbac).Enabled, ForceSendFields: []string{"Enabled"}}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.SetLegacyAbac(id.Path(), request).Context(ctx).Do()
	}
}

func setNetworkPolicy(next, _ *container.Cluster) sender {
	request := &container.SetNetworkPolicyRequest{NetworkPolicy: new(orZero(next.NetworkPolicy))}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.SetNetworkPolicy(id.Path(), request).Context(ctx).Do()
	}
}

// setMaintenancePolicy carries the resourceVersion that was read.
func setMaintenancePolicy(next, _ *container.Cluster) sender {
	request := &container.SetMaintenancePolicyRequest{MaintenancePolicy: next.MaintenancePolicy}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.SetMaintenancePolicy(id.Path(), request).Context(ctx).Do()
	}
}

// early ranks a prerequisite of other settings: it is turned on before them,
// and off after them.
func early(on bool) int {
	if on {
		return -1
	}
	return 1
}

func putPool(request *container.UpdateNodePoolRequest) sender {
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.NodePools.Update(id.Path(), request).Context(ctx).Do()
	}
}

// carryStoragePools treats the storage pools as GKE does, as part of the disk:
// an update of the machine or the disk sets them too, and clears them if it has none.
func carryStoragePools(request *container.UpdateNodePoolRequest, next, have container.NodeConfig) {
	switch {
	case len(next.StoragePools) == 0 && len(have.StoragePools) > 0:
		request.DiskType, request.ForceSendFields = next.DiskType, append(request.ForceSendFields, "StoragePools")
	case request.MachineType != "" || request.DiskType != "" || request.DiskSizeGb != 0 || request.BootDisk != nil:
		request.StoragePools = next.StoragePools
	}
}

func setAutoscaling(next *container.NodePool) sender {
	request := &container.SetNodePoolAutoscalingRequest{Autoscaling: next.Autoscaling}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.NodePools.SetAutoscaling(id.Path(), request).Context(ctx).Do()
	}
}

func setManagement(next *container.NodePool) sender {
	request := &container.SetNodePoolManagementRequest{Management: next.Management}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.NodePools.SetManagement(id.Path(), request).Context(ctx).Do()
	}
}

func setSize(next *container.NodePool) sender {
	request := &container.SetNodePoolSizeRequest{NodeCount: next.InitialNodeCount, ForceSendFields: []string{"NodeCount"}}
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		return s.Projects.Locations.Clusters.NodePools.SetSize(id.Path(), request).Context(ctx).Do()
	}
}
