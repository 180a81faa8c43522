package spec

import "google.golang.org/api/container/v1"

// The resource types that slipway looks after.
const (
	ClusterType = "google_container_cluster"
	PoolType    = "google_container_node_pool"
)

// IsGKE reports whether resourceType is a cluster's or a pool's.
func IsGKE(resourceType string) bool { return resourceType == ClusterType || resourceType == PoolType }

// Autopilot reports whether a cluster, which may be nil, is in Autopilot mode.
func Autopilot(cluster *container.Cluster) bool {
	return cluster != nil && cluster.Autopilot != nil && cluster.Autopilot.Enabled
}

// Autoscaled reports whether the cluster autoscaler decides the size of a pool, which may be nil.
func Autoscaled(pool *container.NodePool) bool {
	return pool != nil && pool.Autoscaling != nil && pool.Autoscaling.Enabled
}
