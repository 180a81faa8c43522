package load

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// The limits on the clusters and pools of one run, each far above real use.
// docs/reference/files.md lists them.
const (
	// maxClustersAndPools counts node_pool blocks too.
	maxClustersAndPools = 20_000
	maxPoolsPerCluster  = 1000
	// maxResourceSize bounds the model.Value.Size of one resource, and
	// maxStackSize that of all.
	maxResourceSize = 100_000
	maxStackSize    = 3_000_000
	maxProblems     = 30_000
)

// usage is how much of each limit has been used.
type usage struct {
	clustersAndPools, size int
	// exceeded is the error about the first limit that was passed.
	exceeded *hcl.Diagnostic
}

// countAgainstLimits counts a cluster or a pool before it is decoded, and returns
// whether it fits. The first limit that is passed gives an error, and nothing fits after it.
func (e *evaluation) countAgainstLimits(instance *model.Instance) bool {
	if e.usage.exceeded != nil {
		return false
	}
	size := instance.Body.Size()
	e.usage.size += size
	e.usage.clustersAndPools += 1 + len(instance.Body.Get("node_pool").List())
	switch {
	case size > maxResourceSize:
		e.exceed(instance, "A cluster or a pool may hold %d arguments, blocks and elements.", maxResourceSize)
	case e.usage.size > maxStackSize:
		e.exceed(instance, "Clusters and pools may hold %d arguments, blocks and elements in all.", maxStackSize)
	case e.usage.clustersAndPools > maxClustersAndPools:
		e.exceed(instance, "There may be %d clusters and pools in all.", maxClustersAndPools)
	}
	return e.usage.exceeded == nil
}

// addProblems records what decoding a cluster or a pool found.
func (e *evaluation) addProblems(instance *model.Instance, diags hcl.Diagnostics) {
	e.diags = append(e.diags, diags...)
	if len(diags) > 0 && len(e.diags) > maxProblems {
		e.exceed(instance, "The clusters and pools may have %d errors and notes in all.", maxProblems)
		e.usage.exceeded.Detail += " Its first is: " + diags[0].Detail
	}
}

func (e *evaluation) checkPoolCount(c *spec.Cluster) {
	if len(c.Pools) > maxPoolsPerCluster && e.usage.exceeded == nil {
		e.exceed(c.Instance, "A cluster may have %d pools.", maxPoolsPerCluster)
	}
}

// exceed reports a limit, which is an error for a check too.
func (e *evaluation) exceed(instance *model.Instance, format string, limit int) {
	detail := fmt.Sprintf("%.200s is past a limit. ", instance.Address) + fmt.Sprintf(format, limit)
	e.usage.exceeded = diag.Error(instance.Range, "Limit exceeded", detail)
}
