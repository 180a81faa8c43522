package spec

const (
	// RegionalZones is how many zones GKE picks for a regional cluster.
	RegionalZones = 3
	// MaxSkew is how many minor versions GKE lets nodes trail their control plane.
	MaxSkew = 2
)
