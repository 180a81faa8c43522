package fields

import (
	"fmt"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/spec"
)

// CatchUp returns the calls that a pool needs before next, a call of its cluster:
//
//   - Before the control plane gains another minor version, a pool that trails
//     it by spec.MaxSkew is upgraded, if it is declared to go at least that far.
//   - Before the cluster leaves Workload Identity, so does a pool that is declared to.
func CatchUp(next Call, cluster *container.Cluster, want *spec.Pool, have *container.NodePool) []Call {
	switch {
	case slices.Contains(next.Arguments, "workload_identity_config.workload_pool"):
		return leaveIdentity(want, have)
	case slices.Contains(next.Arguments, "min_master_version"):
		return closeSkew(NodeVersionCap(cluster), want, have)
	}
	return nil
}

func closeSkew(limit spec.Version, want *spec.Pool, have *container.NodePool) []Call {
	current, goal := spec.Version(have.Version), spec.Version(want.Final.Version)
	trails := current.Minor() > 0 && limit.Minor()-current.Minor() >= spec.MaxSkew
	goesThatFar := goal.Minor() > 0 && goal.Compare(limit) >= 0
	if !trails || !goesThatFar {
		return nil
	}
	request := &container.UpdateNodePoolRequest{NodeVersion: string(limit), Etag: have.Etag}
	return []Call{{Arguments: []string{"version"}, Send: putPool(request)}}
}

func leaveIdentity(want *spec.Pool, have *container.NodePool) []Call {
	const path = "node_config.workload_metadata_config.mode"
	metadata := orZero(want.Final.Config).WorkloadMetadataConfig
	leaves := orZero(metadata).Mode == "GCE_METADATA" && orZero(orZero(have.Config).WorkloadMetadataConfig).Mode == "GKE_METADATA"
	if !leaves || ignored(want.Source, path) {
		return nil
	}
	request := &container.UpdateNodePoolRequest{WorkloadMetadataConfig: metadata, Etag: have.Etag}
	return []Call{{Arguments: []string{path}, Send: putPool(request)}}
}

// AheadOfDeclared reports whether a pool runs a later version than any that its declared one stands for.
func AheadOfDeclared(want *spec.Pool, have *container.NodePool) bool {
	declared := spec.Version(orZero(want.Final).Version)
	return declared.Valid() && !ignored(want.Source, "version") && spec.Version(have.Version).Compare(declared) > 0
}

// Emulates reports whether a control plane is between the two steps of a minor
// upgrade: it runs the new version, but still behaves as the one before.
func Emulates(cluster *container.Cluster) bool {
	emulated := spec.Version(orZero(cluster).CurrentEmulatedVersion).Minor()
	return emulated > 0 && emulated < spec.Version(cluster.CurrentMasterVersion).Minor()
}

// NodeVersionCap returns the highest version that the cluster's nodes may have now.
func NodeVersionCap(cluster *container.Cluster) spec.Version {
	if Emulates(cluster) {
		return spec.Version(cluster.CurrentEmulatedVersion)
	}
	return spec.Version(cluster.CurrentMasterVersion)
}

// EmulationError says that GKE refuses a version until an upgrade is completed.
type EmulationError struct {
	// Cluster is the one whose control plane runs Binary and emulates Emulated.
	Cluster          spec.ID
	Binary, Emulated spec.Version
	// Argument is "min_master_version" or "version", and Wanted its value.
	Argument string
	Wanted   spec.Version
}

func (e *EmulationError) Error() string {
	return fmt.Sprintf("the control plane runs %s but emulates %s, so %s = %q has to wait until its upgrade is completed",
		e.Binary, e.Emulated, e.Argument, e.Wanted)
}

// Command returns the command that completes the upgrade, after which it cannot be rolled back.
func (e *EmulationError) Command() string {
	return text.Command("gcloud", "container", "clusters", "complete-control-plane-upgrade", e.Cluster.Cluster,
		"--location", e.Cluster.Location, "--project", e.Cluster.Project)
}

// MasterBlockedByEmulation returns an error if want needs a minor upgrade of a
// control plane that has not completed its last one, and otherwise nil.
func MasterBlockedByEmulation(want *spec.Cluster, live *container.Cluster) *EmulationError {
	wanted := spec.Version(orZero(want.Final).InitialClusterVersion)
	if !Emulates(live) || ignored(want.Source, "min_master_version") {
		return nil
	}
	if wanted.Minor() <= spec.Version(live.CurrentMasterVersion).Minor() {
		return nil
	}
	return emulationError(want.ID, live, "min_master_version", wanted)
}

// PoolBlockedByEmulation returns an error if a pool of the cluster may not be
// created at, or upgraded to, a version yet, and otherwise nil.
func PoolBlockedByEmulation(cluster spec.ID, live *container.Cluster, wanted spec.Version) *EmulationError {
	if !Emulates(live) || wanted.Minor() <= NodeVersionCap(live).Minor() {
		return nil
	}
	return emulationError(cluster, live, "version", wanted)
}

func emulationError(cluster spec.ID, live *container.Cluster, argument string, wanted spec.Version) *EmulationError {
	return &EmulationError{
		Cluster: cluster, Binary: spec.Version(live.CurrentMasterVersion), Emulated: NodeVersionCap(live),
		Argument: argument, Wanted: wanted,
	}
}
