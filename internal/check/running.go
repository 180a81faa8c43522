package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/check/hazard"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/plan/impact"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file adds to a report what a plan does to the clusters that are running.

// AddImpact adds the plan's impact on running nodes, and the hazards to what
// runs on them. It reads nothing for a plan that touches no node.
func (r *Report) AddImpact(ctx context.Context, stack *spec.Stack, p *plan.Plan, options Options) {
	r.Impact = impact.Of(p)
	if countNodes(ctx, options.Connector, p.World, r.Impact) {
		r.Impact = impact.Of(p)
	}

	results := make([]hazard.Result, len(r.Impact.Clusters))
	var looks errgroup.Group
	looks.SetLimit(readsAtOnce)
	for i, cluster := range r.Impact.Clusters {
		looks.Go(func() error {
			results[i] = lookForHazards(ctx, options.Connector, cluster)
			return nil
		})
	}
	_ = looks.Wait() // No look returns an error.

	var findings []found
	for i, result := range results {
		for _, h := range result.Hazards {
			// Its fix would be to upgrade the pools towards a version that does not exist.
			if h.Cause == cause.VersionSkew && r.RefusesUpgrade(r.Impact.Clusters[i].Plan) {
				continue
			}
			if h.StopsDrain && (options.Applying || p.Terraform) {
				h.Fix += "\nOr accept an outage:\n  " + p.WithoutRoll()
			}
			if h.DrainHelps {
				h.Fix += options.waysToMovePods(p, r.Impact.Clusters[i], h.Pool)
			}
			findings = append(findings, hazardFinding(r.Impact.Clusters[i], h))
		}
		for id, reason := range result.Unchecked {
			r.AddUnchecked(options, id, reason)
		}
	}
	r.addFound(stack, options, findings)
}

// waysToMovePods returns the end of a fix: the commands that move a pool's pods before the change.
func (o Options) waysToMovePods(p *plan.Plan, cluster *impact.Cluster, pool string) string {
	simFlag := o.Connector.CloudFlags()
	id := cluster.Plan.ID.WithPool(pool)
	drain := slices.Concat([]string{"slipway", "drain", id.Name(), "--project", id.Project, "--location", id.Location}, simFlag)
	ways := " To move them to the cluster's other pools:\n  " + text.Command(drain...)
	if p.Terraform && entryFor(cluster, pool).Effect >= impact.PoolReplaced {
		roll := slices.Concat([]string{"slipway", "terraform"}, simFlag, []string{"--roll", "apply"})
		ways += "\nOr have slipway move them during the apply:\n  " + cmp.Or(o.RollCommand, text.Command(roll...))
	}
	return ways
}

// RefusesUpgrade reports whether a cluster is to be upgraded to a version that GKE does not offer.
func (r *Report) RefusesUpgrade(c *plan.Cluster) bool {
	upgrades := slices.ContainsFunc(c.Changes, func(change spec.Change) bool { return change.Argument == masterVersionArg })
	return upgrades && slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Cause == cause.VersionUnsupported && f.Severity == Error && f.Address == c.Address
	})
}

// countNodes adds to world the sizes that an impact lacks. It reports whether it read any.
func countNodes(ctx context.Context, connector *gcp.Connector, world plan.World, assessed impact.Impact) bool {
	if connector == nil || world.Managers == nil {
		return false
	}
	missing := map[*spec.Access][]gcp.Group{}
	for _, cluster := range assessed.Clusters {
		access := cluster.Plan.Seen.Access
		for _, pool := range cluster.Pools {
			isNeeded := pool.Method != impact.Kept || !pool.KeepsSize()
			if cluster.Live != nil && pool.Before.Unknown && isNeeded {
				missing[access] = append(missing[access], gcp.GroupsOf(pool.Live)...)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, advisoryLimit)
	defer cancel()
	for access, groups := range missing {
		if client, err := connector.Client(ctx, access); err == nil {
			maps.Copy(world.Managers, client.Managers(ctx, groups))
		}
	}
	return len(missing) > 0
}

// lookForHazards judges the change of one cluster, by what runs there if that can be read.
func lookForHazards(ctx context.Context, connector *gcp.Connector, cluster *impact.Cluster) hazard.Result {
	change := changeOf(cluster)
	seen := cluster.Plan.Seen
	switch {
	case change.Cluster == nil:
		// The cluster is new.
		return hazard.Result{}
	case connector == nil:
		return hazard.Blind(change, errors.New(facts.Offline))
	case cluster.Live == nil:
		return hazard.Blind(change, errors.New(cmp.Or(seen.Unread, "cluster "+change.Cluster.Name+" was not found")))
	case seen.Unreachable != "":
		// The endpoint has been waited for once already.
		return hazard.Blind(change, errors.New(seen.Unreachable))
	}
	client, err := connector.Client(ctx, seen.Access)
	if err != nil {
		return hazard.Blind(change, err)
	}
	return hazard.ReadAndJudge(ctx, client, change)
}

var departures = map[impact.Method]hazard.Departure{
	impact.Kept:             hazard.Stay,
	impact.Shrunk:           hazard.Resize,
	impact.Surge:            hazard.Upgrade,
	impact.BlueGreen:        hazard.Upgrade,
	impact.Deleted:          hazard.Deletion,
	impact.DeletedPatiently: hazard.PatientDeletion,
	impact.Drained:          hazard.Drain,
}

// changeOf describes a cluster's impact as the rules about hazards take it.
func changeOf(cluster *impact.Cluster) hazard.Change {
	change := hazard.Change{Cluster: cluster.Present(), DeletesCluster: cluster.Deleted, Version: cluster.Version()}
	if cluster.Entries[0].Effect >= impact.ClusterReplaced {
		// Where the pods would go does not arise.
		return change
	}
	change.Uncordoned = cluster.Uncordoned
	change.RestartsControlPlane = cluster.Entries[0].RestartsControlPlane
	if cluster.Changed("network_policy") {
		policy := cluster.Plan.Want.Final.NetworkPolicy
		change.EnablesNetworkPolicy = policy != nil && policy.Enabled
	}
	if cluster.Changed("addons_config.gce_persistent_disk_csi_driver_config") {
		change.DiskDriver = new(hazard.HasDiskDriver(cluster.Plan.Want.Final))
	}
	for _, pool := range cluster.Pools {
		departure := departures[pool.Method]
		if pool.Before.IsZero() {
			// No pod has to leave a pool that has no node.
			departure = hazard.Stay
		}
		change.Pools = append(change.Pools, &hazard.PoolChange{
			Live: pool.Live, After: pool.After, NodesPerZone: pool.NodesPerZone, Bridge: pool.Bridge,
			Departure: departure, AtOnce: pool.AtOnce, Unavailable: pool.Unavailable,
		})
	}
	return change
}

// hazardFinding places a hazard at the argument that brings it about.
func hazardFinding(cluster *impact.Cluster, h hazard.Hazard) found {
	entry := entryFor(cluster, h.Pool)
	finding := Finding{Cause: h.Cause, Severity: Warning, Address: entry.Address, Message: h.Message, Fix: h.Fix, HazardOf: entry}
	if h.StopsDrain {
		finding.Severity = Error
	}
	if entry.Source.Instance == nil {
		return found{Finding: finding, source: spec.Source{Instance: &model.Instance{}}}
	}
	place := entry.Source.Where()
	if len(entry.Because) > 0 {
		place = entry.Because[0].Range
	}
	return foundAt(entry.Source, place, finding)
}

// entryFor returns the gravest entry that concerns a live pool, or for "" that
// of the cluster. If there is no such entry, it returns the cluster's gravest.
func entryFor(cluster *impact.Cluster, pool string) *impact.Entry {
	concerned := slices.DeleteFunc(slices.Clone(cluster.Entries), func(entry *impact.Entry) bool {
		if pool == "" {
			return entry.ID.Pool != ""
		}
		return !slices.ContainsFunc(entry.Pools, func(p *impact.Pool) bool { return p.Live != nil && p.Live.Name == pool })
	})
	if len(concerned) == 0 {
		concerned = cluster.Entries
	}
	return slices.MaxFunc(concerned, func(a, b *impact.Entry) int { return cmp.Compare(a.Effect, b.Effect) })
}

func foundAt(source spec.Source, place hcl.Range, finding Finding) found {
	finding.File, finding.Line = place.Filename, place.Start.Line
	return found{Finding: finding, source: source}
}

// addFound adds findings that were made after the run, as the run's own are:
// without those that a comment ignores, and without sensitive values.
func (r *Report) addFound(stack *spec.Stack, options Options, findings []found) {
	if len(findings) > 0 {
		r.addFiltered(options, readIgnoreComments(options.Files), maskFor(stack), findings)
	}
	r.Sort()
}
