package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
)

// global stands where a region would for the quotas of a whole project.
const global = "global"

// metricsOf returns the quotas that a region, or the project, reports.
func metricsOf(scope string) []string {
	if scope == global {
		return []string{"CPUS_ALL_REGIONS", "GPUS_ALL_REGIONS", "FIREWALLS", "NETWORKS", "SUBNETWORKS", "ROUTES"}
	}
	metrics := []string{
		"CPUS", "N2_CPUS", "N2D_CPUS", "T2D_CPUS", "T2A_CPUS", "C2_CPUS", "C2D_CPUS", "C3_CPUS", "A2_CPUS", "PREEMPTIBLE_CPUS",
		"DISKS_TOTAL_GB", "SSD_TOTAL_GB", "LOCAL_SSD_TOTAL_GB", "IN_USE_ADDRESSES", "INSTANCES", "INSTANCE_GROUP_MANAGERS",
	}
	for _, a := range accelerators {
		metrics = append(metrics, a.metric, "PREEMPTIBLE_"+a.metric)
	}
	return metrics
}

// quota returns a limit, ample unless the project overrides it, and its whole usage.
func (p *project) quota(scope, metric string) Quota {
	q, ok := p.Quotas[scope+"/"+metric]
	if !ok {
		q, ok = p.Quotas[metric]
	}
	if !ok {
		q.Limit = defaultLimit(metric)
	}
	q.Usage += p.usage[scope+"/"+metric]
	// Spot VMs count against PREEMPTIBLE_CPUS if the project has any, and otherwise against the ordinary quota.
	spot := p.usage[scope+"/"+spotPrefix+metric]
	switch {
	case metric == "PREEMPTIBLE_CPUS" && q.Limit == 0:
		q.Usage = 0
	case spot > 0 && p.quota(scope, "PREEMPTIBLE_CPUS").Limit == 0:
		q.Usage += spot
	}
	return q
}

func defaultLimit(metric string) float64 {
	switch {
	case metric == "PREEMPTIBLE_CPUS":
		return 0 // With none of this quota, Spot VMs count against the ordinary one.
	case strings.HasSuffix(metric, "_GB"):
		return 20_000_000
	}
	return 500_000
}

// spotPrefix marks the CPUs of Spot VMs under the quota that they fall back on.
const spotPrefix = "spot:"

func (p *project) quotas(scope string) (all []*compute.Quota) {
	for _, metric := range metricsOf(scope) {
		q := p.quota(scope, metric)
		all = append(all, &compute.Quota{Metric: metric, Limit: q.Limit, Usage: q.Usage, ForceSendFields: []string{"Limit", "Usage"}})
	}
	return all
}

// usage returns the quota that the cluster takes, by SCOPE/METRIC.
func (c *cluster) usage() map[string]float64 {
	usage, region := map[string]float64{}, regionOf(c.Location)+"/"
	for _, pool := range c.Resource.NodePools {
		n, config := c.Nodes[pool.Name], orZero(pool.Config)
		usage[region+"INSTANCE_GROUP_MANAGERS"] += float64(len(n.Sizes))
		if n.Down {
			continue
		}
		add := func(metric string, each int64) { usage[metric] += float64(each * n.total()) }
		add(region+"INSTANCES", 1)
		if !orZero(pool.NetworkConfig).EnablePrivateNodes {
			add(region+"IN_USE_ADDRESSES", 1)
		}
		const localSSDSize = 375
		add(region+"LOCAL_SSD_TOTAL_GB", localSSDSize*config.LocalSsdCount)
		switch config.DiskType {
		case "pd-standard":
			add(region+"DISKS_TOTAL_GB", config.DiskSizeGb)
		case "pd-balanced", "pd-ssd":
			add(region+"SSD_TOTAL_GB", config.DiskSizeGb)
		}

		m, _ := findMachine(config.MachineType)
		cpus, gpuPrefix := strings.ToUpper(m.family)+"_CPUS", ""
		if slices.Contains([]string{"e2", "n1", "f1", "g1"}, m.family) {
			cpus = "CPUS"
		}
		if config.Spot || config.Preemptible {
			add(region+"PREEMPTIBLE_CPUS", m.cpus)
			cpus, gpuPrefix = spotPrefix+cpus, "PREEMPTIBLE_"
		}
		add(region+cpus, m.cpus)
		add(global+"/CPUS_ALL_REGIONS", m.cpus)
		for _, card := range config.Accelerators {
			a, _ := findAccelerator(card.AcceleratorType)
			add(region+gpuPrefix+a.metric, card.AcceleratorCount)
			add(global+"/GPUS_ALL_REGIONS", card.AcceleratorCount)
		}
	}
	return usage
}

// quotaNeeded returns how much more of each quota a change takes, by SCOPE/METRIC.
func (p *project) quotaNeeded(after, before *cluster) map[string]float64 {
	need := after.usage()
	if before != nil {
		for key, amount := range before.usage() {
			need[key] -= amount
		}
	}
	region := regionOf(after.Location)
	if p.quota(region, "PREEMPTIBLE_CPUS").Limit > 0 {
		return need
	}
	delete(need, region+"/PREEMPTIBLE_CPUS")
	for _, key := range slices.Collect(maps.Keys(need)) {
		if metric, isSpot := strings.CutPrefix(key, region+"/"+spotPrefix); isSpot {
			need[region+"/"+metric] += need[key]
		}
	}
	return need
}

// checkQuota refuses a change that needs more than is left. before is nil for a new cluster.
func (p *project) checkQuota(after, before *cluster) error {
	const message = "Insufficient %s quota to satisfy request: resource %q: request requires '%.1f' and is short '%.1f'. " +
		"project has a quota of '%.1f' with '%.1f' available."
	need := p.quotaNeeded(after, before)
	var short []string
	for _, key := range slices.Sorted(maps.Keys(need)) {
		scope, metric, _ := strings.Cut(key, "/")
		q := p.quota(scope, metric)
		left := max(q.Limit-q.Usage, 0)
		if need[key] <= left {
			continue
		}
		kind := "regional"
		if scope == global {
			kind = "project"
		}
		short = append(short, fmt.Sprintf(message, kind, metric, need[key], need[key]-left, q.Limit, left))
	}
	switch len(short) {
	case 0:
		return nil
	case 1:
		return forbidden("%s", short[0])
	}
	for i := range short {
		short[i] = fmt.Sprintf("(%d) %s", i+1, short[i])
	}
	return forbidden("%s", strings.Join(short, " "))
}
