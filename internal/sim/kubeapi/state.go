package kubeapi

import (
	"slices"
	"time"
)

// State is what the user runs on a cluster, and what clients have written to
// it. The simulator keeps it as JSON with its world.
type State struct {
	Apps []*App `json:"apps,omitempty"`
	Pods []*Pod `json:"pods,omitempty"`
	// Marks holds what clients have written on nodes, by the node's name.
	Marks map[string]Marks `json:"marks,omitempty"`
	// NamespaceAnnotations holds what clients have written on namespaces, by their names.
	NamespaceAnnotations map[string]map[string]string `json:"namespaceAnnotations,omitempty"`
	// DiskZones holds the zone of each StatefulSet pod's disk, by NAMESPACE/POD.
	DiskZones map[string]string `json:"diskZones,omitempty"`
	// Created counts the pods that there have been.
	Created int `json:"created,omitempty"`
	// Broken records each time that a ready pod was lost against its budget.
	Broken []BrokenBudget `json:"broken,omitempty"`
	// Fewest holds, by NAMESPACE/NAME, the fewest ready pods of each app that has lost any.
	Fewest map[string]int `json:"fewest,omitempty"`
}

// Marks is what clients have written on a node.
type Marks struct {
	Cordoned    bool              `json:"cordoned,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// App is a workload of the user's, with its budgets.
type App struct {
	// Kind is Deployment, StatefulSet, DaemonSet or BarePod.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Replicas counts for a Deployment or StatefulSet.
	Replicas int               `json:"replicas,omitempty"`
	Budgets  []Budget          `json:"budgets,omitempty"`
	Requests Resources         `json:"requests,omitzero"`
	Selector map[string]string `json:"selector,omitempty"`
	// ToleratesAll lets its pods onto tainted and cordoned nodes. A DaemonSet always does.
	ToleratesAll bool `json:"toleratesAll,omitempty"`
	// ZonalDisk gives each pod of a StatefulSet a disk in the zone where it first runs.
	ZonalDisk bool `json:"zonalDisk,omitempty"`
	// EmptyDir is where its pods mount an emptyDir volume, or "".
	EmptyDir string `json:"emptyDir,omitempty"`
	// FailsOnRestart keeps every pod but its first ones from becoming ready.
	FailsOnRestart bool `json:"failsOnRestart,omitempty"`
}

// String returns NAMESPACE/NAME.
func (a *App) String() string { return a.Namespace + "/" + a.Name }

// Budget is a PodDisruptionBudget over the pods of one app.
type Budget struct {
	Name string `json:"name"`
	// MinAvailable is the rule if it is above zero, and otherwise MaxUnavailable is.
	MinAvailable   int `json:"minAvailable,omitempty"`
	MaxUnavailable int `json:"maxUnavailable,omitempty"`
}

// desired returns how many of an app's pods must stay ready.
func (b Budget) desired(app *App) int {
	if b.MinAvailable > 0 {
		return b.MinAvailable
	}
	return max(app.Replicas-b.MaxUnavailable, 0)
}

// BrokenBudget is a moment at which fewer pods were ready than a budget asks for.
type BrokenBudget struct {
	// Budget is NAMESPACE/NAME.
	Budget  string    `json:"budget"`
	Ready   int       `json:"ready"`
	Desired int       `json:"desired"`
	Time    time.Time `json:"time"`
}

// Pod is one pod of an app.
type Pod struct {
	// App is NAMESPACE/NAME.
	App    string `json:"app"`
	Name   string `json:"name"`
	Serial int    `json:"serial"`
	// Node is "" while the pod is pending.
	Node    string    `json:"node,omitempty"`
	Created time.Time `json:"created"`
	// ReadyAt is zero if it will not become ready.
	ReadyAt time.Time `json:"readyAt,omitzero"`
	// GoneAt is set once the pod is terminating.
	GoneAt time.Time `json:"goneAt,omitzero"`
}

func (p *Pod) isTerminating() bool { return !p.GoneAt.IsZero() }

func (p *Pod) isReadyAt(now time.Time) bool {
	return !p.isTerminating() && !p.ReadyAt.IsZero() && !now.Before(p.ReadyAt)
}

func (s *State) app(name string) *App {
	return s.Apps[slices.IndexFunc(s.Apps, func(app *App) bool { return app.String() == name })]
}

func (s *State) podsOf(app *App) []*Pod {
	name := app.String()
	return slices.DeleteFunc(slices.Clone(s.Pods), func(pod *Pod) bool { return pod.App != name })
}

// Ready counts the ready pods of an app.
func (s *State) Ready(app *App, now time.Time) int {
	return len(slices.DeleteFunc(s.podsOf(app), func(pod *Pod) bool { return !pod.isReadyAt(now) }))
}

// budgetAllows reports whether the Eviction API would let a pod with at most one budget go.
func (s *State) budgetAllows(pod *Pod, now time.Time) bool {
	app := s.app(pod.App)
	if len(app.Budgets) == 0 || pod.Node == "" || pod.isTerminating() {
		return true
	}
	ready, desired := s.Ready(app, now), app.Budgets[0].desired(app)
	if pod.isReadyAt(now) {
		return ready > desired
	}
	return ready >= desired
}

// stop makes a pod terminate, to be gone at goneAt, and records what that costs its app.
func (s *State) stop(pod *Pod, now, goneAt time.Time) {
	wasReady := pod.isReadyAt(now)
	if !pod.isTerminating() || goneAt.Before(pod.GoneAt) {
		pod.GoneAt = goneAt
	}
	if !wasReady {
		return
	}
	app := s.app(pod.App)
	ready := s.Ready(app, now)
	if fewest, recorded := s.Fewest[pod.App]; !recorded || ready < fewest {
		s.Fewest = with(s.Fewest, pod.App, ready)
	}
	for _, budget := range app.Budgets {
		if desired := budget.desired(app); ready < desired {
			s.Broken = append(s.Broken, BrokenBudget{app.Namespace + "/" + budget.Name, ready, desired, now})
		}
	}
}

// with sets an entry of a map that may be nil.
func with[V any](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}
