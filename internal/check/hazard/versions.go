package hazard

import (
	"cmp"
	"fmt"

	"slipway/internal/kube/workload"
	"slipway/internal/spec"
)

// zonalControlPlane warns that a zonal cluster has only one replica of its API server.
func zonalControlPlane(s *scene) []Hazard {
	if !spec.IsZone(cmp.Or(s.Cluster.Location, s.Cluster.Zone)) {
		return nil
	}
	return []Hazard{{
		Subject: s.Cluster.Name,
		Message: "this zonal cluster's Kubernetes API is down for several minutes while its control plane restarts. " +
			"Pods keep running, but none is scheduled, scaled or deployed.",
		Fix: "Apply this when no deploy is under way. A regional cluster's API stays up.",
	}}
}

// trailingPools finds the pools that an upgrade of the control plane leaves too
// far behind. GKE does not always refuse such an upgrade.
func trailingPools(s *scene) []Hazard {
	var hazards []Hazard
	for _, pool := range s.Cluster.NodePools {
		if pool == nil || spec.Autopilot(s.Cluster) {
			continue
		}
		change := s.poolChange(pool.Name)
		if change != nil && (change.After == nil || change.newVersion() != "") {
			continue
		}
		version := spec.Version(pool.Version)
		behind := s.Version.Minor() - version.Minor()
		if !version.Valid() || behind <= spec.MaxSkew {
			continue
		}
		hazards = append(hazards, Hazard{
			Subject: "pool " + pool.Name,
			Message: fmt.Sprintf("its nodes run %s, which is %d minor versions behind the control plane's new %s. GKE supports %d.",
				version, behind, s.Version, spec.MaxSkew),
			Fix: fmt.Sprintf("Upgrade the pool to %s or later first.", spec.MinorVersion(s.Version.Minor()-spec.MaxSkew)),
		})
	}
	return hazards
}

// removedAPIs finds the API versions that clients call and the new control plane does not serve.
func removedAPIs(s *scene) []Hazard {
	var hazards []Hazard
	for _, api := range s.facts.DeprecatedAPIs {
		removal := spec.Version(api.RemovedIn)
		if !removal.Valid() || removal.Minor() > s.Version.Minor() {
			continue
		}
		hazards = append(hazards, Hazard{
			Subject: api.String(),
			Message: fmt.Sprintf("a client still calls this API, which Kubernetes %s no longer serves.", removal),
			Fix: "Move the client to a later version of the API first. This query in Cloud Logging finds it:\n" +
				fmt.Sprintf(`  resource.type="k8s_cluster" labels."k8s.io/removed-release"="%s"`, spec.MinorVersion(removal.Minor())),
		})
	}
	return hazards
}

// volumeRemovals gives the first minor version that cannot mount a type of volume.
var volumeRemovals = map[workload.VolumeType]struct {
	minor int
	fix   string
}{
	workload.FlockerVolume:   {25, useCSI},
	workload.QuobyteVolume:   {25, useCSI},
	workload.StorageOSVolume: {25, useCSI},
	workload.GlusterVolume:   {26, useCSI},
	workload.CephVolume:      {31, useCSI},
	workload.RBDVolume:       {31, useCSI},
	workload.GitRepoVolume:   {33, "Clone the repository into an emptyDir from an init container instead."},
}

const useCSI = "Move the volume to its storage system's CSI driver first."

// removedVolumeTypes finds pods with a volume that their nodes' next version
// cannot mount. Nodes follow their control plane sooner or later, so its
// upgrade counts for all of them.
func removedVolumeTypes(s *scene) []Hazard {
	var hazards []Hazard
	for _, pool := range s.Cluster.NodePools {
		if pool == nil {
			continue
		}
		from, to := spec.Version(pool.Version).Minor(), s.Version.Minor()
		// The hazard belongs to the pool's change if it has one, and else to the cluster's.
		changedPool := ""
		if change := s.poolChange(pool.Name); change != nil && change.newVersion() != "" {
			to, changedPool = max(to, change.newVersion().Minor()), pool.Name
		}
		for _, pod := range s.userPodsOn(pool.Name) {
			for _, hazard := range s.volumesRemovedBetween(pod, from, to) {
				hazard.Pool = changedPool
				hazards = append(hazards, hazard)
			}
		}
	}
	return hazards
}

func (s *scene) volumesRemovedBetween(pod *workload.Pod, fromMinor, toMinor int) []Hazard {
	var types []workload.VolumeType
	for _, volume := range pod.Volumes {
		types = append(types, volume.Type)
	}
	for _, disk := range s.disksOf(pod) {
		types = append(types, disk.Type)
	}
	var hazards []Hazard
	for _, volumeType := range types {
		removal, removed := volumeRemovals[volumeType]
		if removed && fromMinor < removal.minor && removal.minor <= toMinor {
			hazards = append(hazards, Hazard{
				Subject: pod.Workload().String(),
				Message: fmt.Sprintf("it has a %s volume, which nodes of version %s and later do not mount.", volumeType,
					spec.MinorVersion(removal.minor)),
				Fix: removal.fix,
			})
		}
	}
	return hazards
}
