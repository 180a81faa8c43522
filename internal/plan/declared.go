package plan

import (
	"slices"

	"slipway/internal/spec"
)

// This file is for looking at a folder whose clusters slipway did not build.

// provisionedLabel is what Terraform's provider puts on a cluster that it creates.
const provisionedLabel = "goog-terraform-provisioned"

// builtByTerraform reports whether Terraform built one of the stack's clusters,
// and slipway has not adopted it since. Terraform will then make the next change too.
func builtByTerraform(stack *spec.Stack, world World) bool {
	return slices.ContainsFunc(stack.Clusters, func(want *spec.Cluster) bool {
		live := world.Clusters[want.ID].Cluster
		return live != nil && !want.DeclaredElsewhere && live.ResourceLabels[provisionedLabel] != "" && recordOf(live).Stack == ""
	})
}

// setOnlyByFiles lists the arguments of a pool that GKE never sets by itself,
// and that Terraform takes back when the files no longer have them.
var setOnlyByFiles = []string{
	"node_config.resource_labels", "node_config.labels", "node_config.tags", "node_config.spot", "node_config.preemptible",
}

// WasDeclared returns the test for the arguments that a pool of c had at its
// last apply. A Terraform plan tells by its state, and slipway by the cluster's labels.
// With neither, only the arguments that GKE never sets count as declared.
func (p *Plan) WasDeclared(c *Cluster, pool *spec.Pool) func(key string) bool {
	if pool.Planned != nil {
		return wasStored
	}
	record := recordOf(c.Seen.Cluster)
	// A folder that declares only pools of a cluster does not label it with a stack.
	hasRecord := record.Stack != "" || (c.Want.DeclaredElsewhere && !p.Terraform)
	if hasRecord {
		return record.Was(PoolKey(pool))
	}
	return func(key string) bool { return overlapsAny(key, setOnlyByFiles) }
}
