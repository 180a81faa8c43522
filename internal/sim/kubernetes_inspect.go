package sim

import (
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"slipway/internal/sim/kubeapi"
)

// The methods in this file are for tests, and follow the rules of inspect.go.

// Kubernetes returns what a cluster's API shows now, or nothing if there is no
// such cluster. Its State has the cordons, the broken budgets and the fewest ready pods.
func (c *Cloud) Kubernetes(ref string) (shown kubeapi.Cluster) {
	c.inspect(func(now time.Time) {
		if record := c.world.find(ref); record != nil {
			c.useKubernetes(record, now, func(state *kubeapi.Cluster) { shown = *state })
		}
	})
	return shown
}

// Deploy runs apps on a cluster, or changes those that it has. New pods that find a node are ready at once.
func (c *Cloud) Deploy(ref string, apps ...kubeapi.App) {
	c.EditKubernetes(ref, func(state *kubeapi.Cluster) { state.Deploy(apps...) })
}

// EditKubernetes changes the State of a cluster's Kubernetes.
func (c *Cloud) EditKubernetes(ref string, edit func(*kubeapi.Cluster)) {
	c.inspect(func(now time.Time) { c.useKubernetes(c.world.editable(ref, ""), now, edit) })
}

// AddObjects has a cluster serve the objects of a YAML manifest just as they are written.
func (c *Cloud) AddObjects(ref, manifest string) {
	c.editExtras(ref, func(extras *kubeapi.Extras) {
		for document := range strings.SplitSeq(manifest, "\n---") {
			var object map[string]any
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				panic(fmt.Sprintf("sim: %v", err))
			}
			if object != nil {
				extras.Objects = append(extras.Objects, object)
			}
		}
	})
}

// AddMetrics adds lines to what a cluster serves at /metrics.
func (c *Cloud) AddMetrics(ref string, lines ...string) {
	c.editExtras(ref, func(extras *kubeapi.Extras) { extras.Metrics = append(extras.Metrics, lines...) })
}

func (c *Cloud) editExtras(ref string, edit func(*kubeapi.Extras)) {
	c.inspect(func(now time.Time) {
		record := c.world.editable(ref, "")
		c.useKubernetes(record, now, func(state *kubeapi.Cluster) {
			edit(&state.Extras)
			c.keepKubernetes(record, kubernetesExtrasRecord, state.Extras)
		})
	})
}
