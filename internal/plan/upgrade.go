package plan

import (
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/spec"
)

const masterVersion = "min_master_version"

// orderPreparations adds the steps that must precede a cluster's update. The
// control plane moves one minor version at a time, and before each move the
// pools that would fall too far behind it catch up.
func orderPreparations(steps *sequence) {
	c := steps.cluster
	// expected is the cluster as it will be after the steps so far.
	expected := *c.Seen.Cluster
	poolVersions := map[*Pool]string{}
	var others []string
	for _, change := range c.Changes {
		if change.Argument != masterVersion {
			others = append(others, change.Argument)
		}
	}
	orderCatchUp(steps, others, &expected, poolVersions)

	from, goal := spec.Version(expected.CurrentMasterVersion).Minor(), spec.Version(c.Want.Final.InitialClusterVersion).Minor()
	if !changes(c.Changes, masterVersion) || from == 0 {
		return
	}
	const mostMinors = 50 // This bounds the plan for a version that is a typing mistake.
	for minor := from + 1; minor < min(goal, from+mostMinors); minor++ {
		orderCatchUp(steps, []string{masterVersion}, &expected, poolVersions)
		step := steps.add(UpdateCluster, Preparing)
		step.Version = spec.MinorVersion(minor)
		step.Changes = []spec.Change{versionChange(spec.ClusterType, masterVersion, expected.CurrentMasterVersion, string(step.Version))}
		expected.CurrentMasterVersion, expected.CurrentEmulatedVersion = string(step.Version), ""
	}
	orderCatchUp(steps, []string{masterVersion}, &expected, poolVersions)
}

// orderCatchUp adds the updates that pools need before the cluster's arguments
// may change. poolVersions holds the versions that earlier such steps lead to.
func orderCatchUp(steps *sequence, arguments []string, expected *container.Cluster, poolVersions map[*Pool]string) {
	var added []*Step
	for _, pool := range steps.cluster.Pools {
		if pool.Action != Update || pool.Have == nil {
			continue
		}
		live := *pool.Have
		if version, upgraded := poolVersions[pool]; upgraded {
			live.Version = version
		}
		calls := fields.CatchUp(fields.Call{Arguments: arguments}, expected, pool.Want, &live)
		if len(calls) == 0 {
			continue
		}
		first := pool.first
		step := steps.branch(pool).add(UpdatePool, Preparing)
		pool.first = first // The pool depends on its cluster, which this step precedes.
		step.Prepares = arguments
		step.Changes = slices.DeleteFunc(slices.Clone(pool.Changes), func(change spec.Change) bool {
			return !slices.Contains(calls[0].Arguments, change.Argument)
		})
		if slices.Contains(arguments, masterVersion) {
			change := versionChange(spec.PoolType, "version", live.Version, expected.CurrentMasterVersion)
			step.Changes, poolVersions[pool] = []spec.Change{change}, expected.CurrentMasterVersion
		}
		added = append(added, step)
	}
	if len(added) > 0 {
		steps.last = added
	}
}

func versionChange(resourceType, argument, from, to string) spec.Change {
	disruption := fields.DisruptionOf(resourceType, argument)
	return spec.Change{
		Argument: argument, From: strconv.Quote(from), To: strconv.Quote(to),
		Disruption: disruption, RecreatesNodes: disruption.RecreatesNodes(),
	}
}

// noteNeverLowered says, once for the plan, that pools keep a later version than they declare.
func (p *planner) noteNeverLowered() {
	var ahead []*Pool
	for _, c := range p.Clusters {
		for _, pool := range c.Pools {
			if pool.Stays() && pool.Have != nil && !pool.Action.Builds() && fields.AheadOfDeclared(pool.Want, pool.Have) {
				ahead = append(ahead, pool)
			}
		}
	}
	if len(ahead) == 0 {
		return
	}
	first := ahead[0]
	detail := fmt.Sprintf("Pool %s declares %s, and stays at %s.", first.ID.Name(), first.Want.Final.Version, first.Have.Version)
	if len(ahead) > 1 {
		detail += fmt.Sprintf(" The same goes for %s.", text.Count(len(ahead)-1, "other pool"))
	}
	p.note(first.Want.Where("version"), "A version is never lowered", detail)
}
