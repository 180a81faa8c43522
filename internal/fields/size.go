package fields

import (
	"reflect"
	"slices"
	"strconv"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// size compares node_count and initial_node_count. While an autoscaler runs
// the pool, both are only its starting size.
func (c *comparison) size(want *spec.Pool, have *container.NodePool, nodesPerZone *int64) {
	autoscaling := c.table.byName["autoscaling"]
	stopsAutoscaling := slices.ContainsFunc(c.differences, func(d difference) bool { return d.argument == autoscaling })
	staysAutoscaled := autoscaling.on(c.have) && !stopsAutoscaling
	if want.Args.Get("autoscaling") != nil || staysAutoscaled {
		return
	}
	if want.NodeCount != nil && nodesPerZone != nil {
		c.count("node_count", *nodesPerZone, *want.NodeCount)
	}
	// A resize by anyone rewrites initialNodeCount, so a difference counts
	// only when it is the file that changed. The cluster's labels record, as a
	// key, the count that the file had at the last apply.
	key := initialCountKey(want)
	fileChanged := key != "" && !c.wasDeclared(key)
	// GKE leaves a count of 0 out, as it may any field.
	liveCountKnown := have.InitialNodeCount != 0 || c.wasDeclared(initialCountPrefix+"0")
	if fileChanged && liveCountKnown && !stopsAutoscaling {
		c.count("initial_node_count", have.InitialNodeCount, want.Final.InitialNodeCount)
	}
}

func (c *comparison) count(name string, from, to int64) {
	if from != to {
		c.add(difference{
			argument: c.table.byName[name], declared: c.source.Args.Get(name),
			from: reflect.ValueOf(from), to: reflect.ValueOf(to), next: reflect.ValueOf(to),
		})
	}
}

const initialCountPrefix = "initial_node_count="

// initialCountKey returns the key that records the pool's initial_node_count,
// or "" if that is not what sets its size.
func initialCountKey(pool *spec.Pool) string {
	count, known := pool.Args.Get("initial_node_count").Int()
	if !known || pool.NodeCount != nil || pool.Args.Get("autoscaling") != nil || ignored(pool.Source, "initial_node_count") {
		return ""
	}
	return initialCountPrefix + strconv.FormatInt(count, 10)
}
