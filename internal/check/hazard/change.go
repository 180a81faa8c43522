package hazard

import (
	"slices"

	"google.golang.org/api/container/v1"
	corev1 "k8s.io/api/core/v1"

	"slipway/internal/spec"
)

// Change is what is about to happen to one running cluster.
type Change struct {
	// Cluster is the cluster as it is now.
	Cluster *container.Cluster
	// Pools lists the pools that change, go or are added. The others stay as they are.
	Pools []*PoolChange
	// Uncordoned names the pools whose cordoned nodes take pods again.
	Uncordoned []string
	// DeletesCluster is true if the cluster is deleted or replaced.
	DeletesCluster       bool
	RestartsControlPlane bool
	// Version is what the control plane is upgraded to, or "".
	Version spec.Version
	// EnablesNetworkPolicy is true if the change turns enforcement on.
	EnablesNetworkPolicy bool
	// DiskDriver is the new state of the persistent disk CSI driver, if that changes.
	DiskDriver *bool
}

// PoolChange is what happens to one pool.
type PoolChange struct {
	// Live is nil for a new pool.
	Live *container.NodePool
	// After is the pool that takes Live's place, which may have another name.
	// It is nil if none does.
	After *container.NodePool
	// NodesPerZone is the size of After. It is nil if the size stays, or if that
	// of a new pool is not known.
	NodesPerZone *int64
	// Bridge is the temporary pool that holds the pods until After exists.
	Bridge *container.NodePool

	Departure Departure
	// AtOnce is how many nodes of a zone an Upgrade drains together, and
	// Unavailable how many of those have no new node standing by.
	AtOnce, Unavailable int64
}

// Departure is the way in which pods leave a pool's present nodes.
type Departure int

// The departures.
const (
	// Stay means that no node goes. Labels and taints may still change.
	Stay Departure = iota
	// Resize means that GKE drains the nodes that are no longer wanted.
	Resize
	// Upgrade means that GKE drains and recreates every node, a few at a time.
	Upgrade
	// Deletion means that GKE deletes every node at once, and ignores disruption budgets.
	Deletion
	// PatientDeletion is a Deletion that honours disruption budgets for an hour.
	PatientDeletion
	// Drain means that slipway moves the pods, and never forces one.
	Drain
)

// Draining returns the change that slipway makes when it drains pools and puts
// nothing in their place.
func Draining(cluster *container.Cluster, pools ...string) Change {
	change := Change{Cluster: cluster}
	for _, pool := range cluster.NodePools {
		if pool != nil && slices.Contains(pools, pool.Name) {
			change.Pools = append(change.Pools, &PoolChange{Live: pool, Departure: Drain})
		}
	}
	return change
}

// losesAllNodes reports whether every present node of the pool goes.
func (p *PoolChange) losesAllNodes() bool { return p.Departure != Stay && p.Departure != Resize }

// repelsPods reports whether the pool's nodes stay, but lose a label or gain a
// taint, so that a pod that runs there might not be scheduled there again.
func (p *PoolChange) repelsPods() bool {
	if p.Live == nil || p.After == nil {
		return false
	}
	before, after := configOf(p.Live), configOf(p.After)
	for key, value := range before.Labels {
		if now, kept := after.Labels[key]; !kept || now != value {
			return true
		}
	}
	return len(p.addedTaints()) > 0
}

// addedTaints returns the taints that a live pool gains.
func (p *PoolChange) addedTaints() []corev1.Taint {
	had := taintsOf(configOf(p.Live))
	return slices.DeleteFunc(taintsOf(configOf(p.After)), func(taint corev1.Taint) bool { return slices.Contains(had, taint) })
}

// newVersion returns the version that the pool's nodes go to, or "" if it stays.
func (p *PoolChange) newVersion() spec.Version {
	if p.Live == nil || p.After == nil || p.After.Version == p.Live.Version {
		return ""
	}
	return spec.Version(p.After.Version)
}

func (c Change) anyPool(test func(*PoolChange) bool) bool { return slices.ContainsFunc(c.Pools, test) }

func (c Change) deletesCluster() bool { return c.DeletesCluster }

func (c Change) restartsControlPlane() bool { return c.RestartsControlPlane }

// movesPods reports whether any running node goes while the cluster stays.
func (c Change) movesPods() bool {
	return c.anyPool(func(p *PoolChange) bool { return p.Departure != Stay })
}

// changesPlacement reports whether some pod may have fewer nodes to choose from.
func (c Change) changesPlacement() bool {
	return c.movesPods() || c.anyPool((*PoolChange).repelsPods)
}

// raisesMinor reports whether the control plane goes to a later minor version.
func (c Change) raisesMinor() bool { return c.Version.Minor() > c.servedVersion().Minor() }

// raisesAnyMinor reports whether the control plane or a pool does.
func (c Change) raisesAnyMinor() bool {
	return c.raisesMinor() || c.anyPool(func(p *PoolChange) bool {
		return p.newVersion() != "" && p.newVersion().Minor() > spec.Version(p.Live.Version).Minor()
	})
}

// servedVersion returns the version whose APIs the control plane serves now.
// During the soak of a two-step upgrade, that is the older, emulated one.
func (c Change) servedVersion() spec.Version {
	if emulated := spec.Version(c.Cluster.CurrentEmulatedVersion); emulated.Valid() {
		return emulated
	}
	return spec.Version(c.Cluster.CurrentMasterVersion)
}

// poolChange returns the change of the live pool with a name, or nil.
func (c Change) poolChange(name string) *PoolChange {
	for _, pool := range c.Pools {
		if pool.Live != nil && pool.Live.Name == name {
			return pool
		}
	}
	return nil
}

// configOf returns a pool's node settings, which GKE may leave out.
func configOf(pool *container.NodePool) *container.NodeConfig {
	if pool == nil || pool.Config == nil {
		return &container.NodeConfig{}
	}
	return pool.Config
}
