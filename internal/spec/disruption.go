package spec

import "strings"

// Disruption is what GKE does to a running cluster to make one change in place.
type Disruption uint8

// The kinds of disruption.
const (
	// MayRecreate means that Google does not say. It is the zero value, so that
	// a change about which nothing is known is never taken for harmless.
	MayRecreate Disruption = iota
	// Undisruptive leaves the running nodes and the Kubernetes API alone.
	Undisruptive
	// RestartsControlPlane leaves the nodes alone.
	RestartsControlPlane
	// Resizes adds or removes nodes.
	Resizes
	// Recreates replaces a pool's nodes at once, by the pool's upgrade strategy.
	Recreates
	// RecreatesBySurge does so by surge upgrade, even in a blue-green pool.
	RecreatesBySurge
	// RecreatesAutoprovisioned does so for the pools that GKE made itself, which
	// on Autopilot are all.
	RecreatesAutoprovisioned
	// RecreatesInWindow replaces the nodes of every pool, by surge upgrade, in
	// the next maintenance window.
	RecreatesInWindow
	// RestartsThenRecreatesInWindow first restarts the control plane.
	RestartsThenRecreatesInWindow
)

// RecreatesNodes reports whether nodes are known to be replaced, now or later.
func (d Disruption) RecreatesNodes() bool {
	switch d {
	case Recreates, RecreatesBySurge, RecreatesAutoprovisioned, RecreatesInWindow, RestartsThenRecreatesInWindow:
		return true
	}
	return false
}

// InWindow reports whether the nodes wait for the maintenance window.
func (d Disruption) InWindow() bool {
	return d == RecreatesInWindow || d == RestartsThenRecreatesInWindow
}

// RestartsControlPlane reports whether the control plane restarts at once.
func (d Disruption) RestartsControlPlane() bool {
	return d == RestartsControlPlane || d == RestartsThenRecreatesInWindow
}

// Within reports whether the change is of an argument, or of one inside it.
func (c Change) Within(argument string) bool {
	return c.Argument == argument || strings.HasPrefix(c.Argument, argument+".")
}
