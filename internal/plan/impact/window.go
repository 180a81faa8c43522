package impact

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// Window is when GKE gets to the work that waits for maintenance.
type Window struct {
	// Open is true if the cluster has no maintenance window, so that any time will do.
	Open bool
	// Exclusion names a maintenance exclusion that holds the work back now, until Until.
	Exclusion string
	Until     time.Time
}

func windowOf(cluster *container.Cluster, now time.Time) *Window {
	if cluster == nil {
		return &Window{}
	}
	if cluster.MaintenancePolicy == nil || cluster.MaintenancePolicy.Window == nil {
		return &Window{Open: true}
	}
	policy := cluster.MaintenancePolicy.Window
	window := &Window{Open: policy.DailyMaintenanceWindow == nil && policy.RecurringWindow == nil}
	for _, name := range slices.Sorted(maps.Keys(policy.MaintenanceExclusions)) {
		exclusion := policy.MaintenanceExclusions[name]
		start, end := gcp.Time(exclusion.StartTime), gcp.Time(exclusion.EndTime)
		inForce := !start.After(now) && end.After(now)
		if inForce && holdsNodes(exclusion) && end.After(window.Until) {
			window.Exclusion, window.Until = name, end
		}
	}
	return window
}

// holdsNodes reports whether an exclusion's scope covers work on nodes.
func holdsNodes(exclusion container.TimeWindow) bool {
	options := exclusion.MaintenanceExclusionOptions
	return options == nil || options.Scope != "NO_MINOR_UPGRADES"
}
