package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/lazy"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// This file picks the pools that come in the call that creates their cluster.

// An obstacle is a reason not to create a pool with its cluster. One missing VM
// fails a whole create, so what is scarce must not be part of it. Nor is what
// GKE is not known to accept there.
type obstacle string

const (
	noObstacle      obstacle = ""
	hasAccelerators obstacle = "accelerators can be out of stock"
	hasReservation  obstacle = "its reservation can be used up"
	isSoleTenant    obstacle = "its sole-tenant nodes can be full"
	isQueued        obstacle = "its VMs are queued for"
	needsLinuxPool  obstacle = "GKE needs an ordinary Linux pool first"
	hasPodRange     obstacle = "it has a pod range of its own"
	hasOwnSubnet    obstacle = "its subnet is attached after the cluster is created"
	isSpot          obstacle = "Spot VMs can be out of stock"
)

// decideNewPools plans the pools of a cluster that is to be built.
func (p *planner) decideNewPools(c *Cluster) {
	for _, want := range c.Want.Pools {
		pool := c.addPool(want, nextName(c.Want, want, nil), Create)
		obstacle := obstacleOf(c.Want, want.API)
		pool.Inline, pool.Reason = obstacle == noObstacle, string(obstacle)
	}
	if !spec.Autopilot(c.Want.API) && !slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Inline }) {
		chooseFirstPool(c)
	}
	for _, pool := range c.Pools {
		pool.AutoscaleLater = c.Action != Replace && autoscaleLater(c.Seen.Operations, pool)
	}
	if c.Action == Replace {
		listPoolsThatGo(c)
	}
}

func obstacleOf(cluster *spec.Cluster, pool *container.NodePool) obstacle {
	config := cmp.Or(pool.Config, &container.NodeConfig{})
	network := cmp.Or(pool.NetworkConfig, &container.NodeNetworkConfig{})
	queued := pool.QueuedProvisioning != nil && pool.QueuedProvisioning.Enabled
	switch {
	case accelerated(config):
		return hasAccelerators
	case config.ReservationAffinity != nil && config.ReservationAffinity.ConsumeReservationType == "SPECIFIC_RESERVATION":
		return hasReservation
	case config.SoleTenantConfig != nil && len(config.SoleTenantConfig.NodeAffinities) > 0:
		return isSoleTenant
	case config.FlexStart || queued:
		return isQueued
	case strings.HasPrefix(strings.ToUpper(config.ImageType), "WINDOWS") || sandboxed(config):
		return needsLinuxPool
	case network.CreatePodRange || network.PodRange != "":
		return hasPodRange
	case network.Subnetwork != "" && path.Base(network.Subnetwork) != path.Base(cluster.API.Subnetwork):
		return hasOwnSubnet
	case config.Spot || config.Preemptible:
		return isSpot
	}
	return noObstacle
}

// acceleratorFamily matches the machine types that come with GPUs or TPUs.
var acceleratorFamily = lazy.Regexp(`(?i)^(ct|tpu|[ag]\d)`)

// accelerated reports whether nodes have GPUs or TPUs. config may be nil.
func accelerated(config *container.NodeConfig) bool {
	return config != nil && (len(config.Accelerators) > 0 || acceleratorFamily().MatchString(config.MachineType))
}

func sandboxed(config *container.NodeConfig) bool {
	return config.SandboxConfig != nil && config.SandboxConfig.Type != ""
}

// chooseFirstPool picks the pool to create a cluster with when none is ordinary.
// An empty cluster has nothing to lose to a Spot pool. The others are too scarce,
// or are accepted only beside a pool such as the default one.
func chooseFirstPool(c *Cluster) {
	first := slices.IndexFunc(c.Pools, func(pool *Pool) bool { return canBeOnlyPoolAtCreate(c.Want, pool.Want) })
	switch {
	case first >= 0:
		c.Pools[first].Inline, c.Pools[first].Reason = true, ""
	case c.Want.RemovedDefaultPool != nil:
		smallest, request := *c.Want.RemovedDefaultPool, *c.Want.RemovedDefaultPool.API
		config := *request.Config
		config.ResourceLabels = owner.MarkTemporaryPool(config.ResourceLabels)
		request.InitialNodeCount, request.Config = 1, &config
		smallest.API = &request
		addTemporaryPool(c, &smallest)
	case len(c.Pools) > 0:
		c.Pools[0].Inline, c.Pools[0].Reason = true, ""
	}
}

// canBeOnlyPoolAtCreate reports whether a cluster can be created with this pool alone.
func canBeOnlyPoolAtCreate(cluster *spec.Cluster, pool *spec.Pool) bool {
	obstacle := obstacleOf(cluster, pool.API)
	return obstacle == noObstacle || obstacle == isSpot || pool.API.Name == spec.DefaultPoolName
}

func addTemporaryPool(c *Cluster, want *spec.Pool) {
	pool := c.addPool(want, spec.DefaultPoolName, Create)
	pool.Inline, pool.Temporary = true, true
	pool.Reason = "GKE creates no cluster without a pool; this one is deleted again"
}

// defaultPoolThatGoesFirst returns a new cluster's default pool if it is to be
// deleted before the declared pools are created, or else nil. That is so when
// all of those have accelerators. GKE taints such a pool if it is added beside an
// ordinary one, which would leave the system's pods no node once that one is gone.
func defaultPoolThatGoesFirst(c *Cluster) *Pool {
	var leaving *Pool
	for _, pool := range c.Pools {
		switch {
		case pool.GoesWithCluster:
		case pool.Temporary || pool.removal == TemporaryDefault:
			leaving = pool
		case pool.Action != Create || !accelerated(pool.Want.API.Config) || sandboxed(pool.Want.API.Config):
			return nil
		}
	}
	return leaving
}
