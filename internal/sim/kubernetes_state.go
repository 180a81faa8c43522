package sim

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"slipway/internal/sim/kubeapi"
)

// The world's records of a cluster's Kubernetes, each followed by /PROJECT/LOCATION/NAME/ID.
const (
	kubernetesStateRecord  = "kubernetes"
	kubernetesExtrasRecord = "kubernetes-extras"
)

// How often a watch looks for changes that nothing announces.
const (
	// recheckEvery is modelled time, for VMs that come up and operations that end.
	recheckEvery = 30 * time.Second
	// These bound it in real time. The upper bound is for a world that another process may change.
	fastestRecheck       = 20 * time.Millisecond
	slowestSharedRecheck = 250 * time.Millisecond
)

// keptKubernetes is the record of what runs on a cluster.
type keptKubernetes struct {
	// At is the moment that State describes.
	At    time.Time     `json:"at"`
	State kubeapi.State `json:"state"`
}

func (c *cluster) recordKey(kind string) string {
	return strings.Join([]string{kind, c.Project, c.key(), c.Resource.Id}, "/")
}

// kubernetesWorld is the Cloud as a kubeapi.World. A cluster's key is PROJECT/LOCATION/NAME.
type kubernetesWorld struct{ cloud *Cloud }

func (w kubernetesWorld) Use(key string, fn func(*kubeapi.Cluster)) (serving bool) {
	err := w.cloud.transact(func(now time.Time) error {
		record := w.cloud.world.find(key)
		serving = record != nil && record.Resource.Status != provisioning
		if serving {
			w.cloud.useKubernetes(record, now, func(state *kubeapi.Cluster) {
				w.cloud.deployScenarios(record, state)
				fn(state)
			})
		}
		return nil
	})
	return serving && err == nil
}

func (w kubernetesWorld) Changed() <-chan struct{} {
	w.cloud.mu.Lock()
	defer w.cloud.mu.Unlock()
	if w.cloud.kubernetesChanged == nil {
		w.cloud.kubernetesChanged = make(chan struct{})
	}
	return w.cloud.kubernetesChanged
}

func (w kubernetesWorld) Recheck() time.Duration {
	every := max(w.cloud.wall(recheckEvery), fastestRecheck)
	if w.cloud.options.Dir != "" {
		return min(every, slowestSharedRecheck)
	}
	return every
}

// useKubernetes brings a cluster's Kubernetes up to now, runs fn on it, and keeps what changed.
func (c *Cloud) useKubernetes(record *cluster, now time.Time, fn func(*kubeapi.Cluster)) {
	project := c.world.project(record.Project)
	state := record.kubernetes(project.running[record.key()], now)
	state.Speed = c.options.Speed
	if name, hosts := strings.CutPrefix(record.Name, hostClusterPrefix); hosts {
		if h := c.world.host(hostID{record.Project, record.Location, name}, now); h != nil {
			h.install(&state, project.Number, now)
		}
	}
	// A cluster without these records runs nothing of the user's.
	var kept keptKubernetes
	_ = decode(c.world.records[record.recordKey(kubernetesStateRecord)], &kept)
	_ = decode(c.world.records[record.recordKey(kubernetesExtrasRecord)], &state.Extras)

	before := encode(kept.State)
	state.State = kept.State
	state.Advance(kept.At)
	fn(&state)
	if !bytes.Equal(encode(state.State), before) {
		c.keepKubernetes(record, kubernetesStateRecord, keptKubernetes{now, state.State})
	}
}

// keepKubernetes puts one of a cluster's records in the world, and wakes the watches.
func (c *Cloud) keepKubernetes(record *cluster, kind string, value any) {
	c.world.commit(change{Records: map[string]json.RawMessage{record.recordKey(kind): encode(value)}})
	if c.kubernetesChanged != nil {
		close(c.kubernetesChanged)
		c.kubernetesChanged = nil
	}
}

// advanceKubernetes plays out what happened on a cluster's present nodes until
// now. It is called before an operation changes those nodes.
func (c *Cloud) advanceKubernetes(id clusterID, now time.Time) {
	record := c.world.project(id.Project).clusters[id.key()]
	if record == nil || c.world.records[record.recordKey(kubernetesStateRecord)] == nil {
		return
	}
	c.useKubernetes(record, now, func(state *kubeapi.Cluster) {
		c.keepKubernetes(record, kubernetesStateRecord, keptKubernetes{now, state.State})
	})
}

// deployScenarios gives a cluster the apps of the chosen scenarios that it
// lacks, once it is at rest and has a node. They then stay with the world.
func (c *Cloud) deployScenarios(record *cluster, state *kubeapi.Cluster) {
	busy := len(c.world.project(record.Project).running[record.key()]) > 0
	hasNode := slices.ContainsFunc(state.Nodes, func(node kubeapi.Node) bool { return node.Ready })
	if busy || !hasNode || strings.HasPrefix(record.Name, hostClusterPrefix) {
		return
	}
	for _, scenario := range c.world.scenarios {
		for _, app := range scenario.apps {
			if !slices.ContainsFunc(state.State.Apps, func(other *kubeapi.App) bool { return other.String() == app.String() }) {
				state.Deploy(app)
			}
		}
	}
}
