package plan

import (
	"slices"

	"slipway/internal/spec"
)

// MayUpsetWorkloads reports whether GKE carries the step out by recreating nodes
// or upgrading the control plane, after which a workload may not come back.
func (s *Step) MayUpsetWorkloads() bool {
	updates := s.Kind == UpdateCluster || s.Kind == UpdatePool
	if !updates || s.Cluster.Action.Builds() {
		return false
	}
	return slices.ContainsFunc(s.Changes, func(change spec.Change) bool {
		return mayRecreateNodes(change) || change.Argument == "min_master_version"
	})
}

// mayRecreateNodes reports whether a change replaces nodes at once, in a maintenance window, or perhaps.
func mayRecreateNodes(change spec.Change) bool {
	return change.RecreatesNodes || change.Disruption.RecreatesNodes() || change.Disruption == spec.MayRecreate
}
