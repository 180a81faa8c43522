package kubeapi

import (
	"slices"
	"time"
)

// Cluster is what a cluster's API shows at one moment.
type Cluster struct {
	// ID differs between clusters, also between two that had the same name.
	ID string
	// Version is GKE's, such as "1.33.5-gke.1080000".
	Version string
	Created time.Time
	// Now is the moment, and Speed how many modelled seconds pass in a real one.
	Now   time.Time
	Speed float64

	Nodes []Node
	// Workloads are GKE's own. They follow from the age of the nodes.
	Workloads []Workload
	// ConfigConnector is the Google service account of namespace config-control,
	// or "" if Config Connector is not installed.
	ConfigConnector string

	// State is the part that requests and the passing of time change.
	State  State
	Extras Extras
}

// Extras are served as they are, and never change.
type Extras struct {
	// Objects are whole Kubernetes objects. One replaces a simulated object of its kind and name.
	Objects []map[string]any `json:"objects,omitempty"`
	// Metrics are lines of /metrics.
	Metrics []string `json:"metrics,omitempty"`
}

// Node is a VM that has registered.
type Node struct {
	Name, Pool, Zone, Version string
	Ready                     bool
	// ReadyAt is when the node became Ready, or will.
	ReadyAt time.Time
	// Labels are those beside the name, the pool and the zone.
	Labels map[string]string
	Taints []Taint
	// Taint is the key of a passing NoSchedule taint of GKE's, or "".
	Taint       string
	Allocatable Resources
	// Removal is set while GKE deletes or recreates the node's pool.
	Removal *Removal
}

// Taint keeps pods off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Resources is what a node offers or a pod requests.
type Resources struct {
	MilliCPU  int64 `json:"milliCPU,omitempty"`
	MemoryMiB int64 `json:"memoryMiB,omitempty"`
	GPUs      int64 `json:"gpus,omitempty"`
}

func (r Resources) plus(other Resources) Resources {
	return Resources{r.MilliCPU + other.MilliCPU, r.MemoryMiB + other.MemoryMiB, r.GPUs + other.GPUs}
}

func (r Resources) fitsIn(limit Resources) bool {
	return r.MilliCPU <= limit.MilliCPU && r.MemoryMiB <= limit.MemoryMiB && r.GPUs <= limit.GPUs
}

// Removal is GKE emptying a node. It cordons the node at From, and the VM stops at Until.
type Removal struct {
	From, Until time.Time
	// Evicts is true if GKE honours disruption budgets until the VM stops.
	// Otherwise it deletes every pod at From.
	Evicts bool
}

// ActiveAt reports whether GKE is emptying the node. r may be nil.
func (r *Removal) ActiveAt(now time.Time) bool {
	return r != nil && !now.Before(r.From) && now.Before(r.Until)
}

// The kinds of workload.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
	// BarePod is a pod with no controller, which nothing starts again.
	BarePod = "Pod"
)

// Workload is one of GKE's controllers. It has one pod, which is on no node.
type Workload struct {
	Kind, Namespace, Name string
	Ready                 bool
}

// allLabels returns the node's labels as the API shows them.
func (n Node) allLabels() map[string]string {
	all := map[string]string{
		"kubernetes.io/hostname":        n.Name,
		"cloud.google.com/gke-nodepool": n.Pool,
		"topology.kubernetes.io/zone":   n.Zone,
	}
	for key, value := range n.Labels {
		all[key] = value
	}
	return all
}

// allTaints returns the node's taints, the passing one included.
func (n Node) allTaints() []Taint {
	if n.Taint == "" {
		return n.Taints
	}
	return append(slices.Clone(n.Taints), Taint{Key: n.Taint, Value: "true", Effect: "NoSchedule"})
}

// node returns the node with a name, or nil.
func (c *Cluster) node(name string) *Node {
	if i := slices.IndexFunc(c.Nodes, func(n Node) bool { return n.Name == name }); i >= 0 {
		return &c.Nodes[i]
	}
	return nil
}

// isCordoned reports whether a client or GKE has cordoned a node.
func (c *Cluster) isCordoned(n Node, now time.Time) bool {
	return c.State.Marks[n.Name].Cordoned || n.Removal.ActiveAt(now)
}

// wall returns how long the modelled duration d really takes.
func (c *Cluster) wall(d time.Duration) time.Duration {
	if c.Speed <= 0 {
		return d
	}
	return time.Duration(float64(d) / c.Speed)
}
