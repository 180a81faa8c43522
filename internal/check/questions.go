package check

import (
	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file answers single questions for other packages, as the rules would.

// LocationAllowed reports whether the policy gcp.resourceLocations may allow a
// region or zone, and whether it is certain to.
func LocationAllowed(policy facts.Policy, location string) (allowed, certain bool) {
	answer := policy.PermitsLocation(location)
	return answer != facts.No, answer == facts.Yes
}

// QuotaFits reports whether a project's CPU and GPU quotas have room for more
// nodes in a zone, and whether all of those quotas could be read.
func QuotaFits(cloud facts.Cloud, project, zone string, config *container.NodeConfig, nodes int64) (fits, known bool) {
	c := &cluster{id: spec.ID{Project: project, Location: zone}, cloud: cloud, local: cloud}
	regional, global := c.regionFact(), cloud.ProjectQuotas(project)
	fits, known = true, regional.Known
	for _, u := range c.vm(config, []string{zone}, true).uses() {
		if id := cause.OfQuota(u.metric); (id != cause.QuotaCPU && id != cause.QuotaGPU) || !countedForCertain(u.metric) {
			continue
		}
		quotas, acrossRegions := regional.Value.Quotas, c.quota(u.metric).region == ""
		if acrossRegions {
			quotas = global.Value
		}
		switch limit, used, limited := quotas.Find(u.metric); {
		case limited && u.each > 0:
			fits = fits && u.each*nodes <= limit-used
		case !acrossRegions:
			known = false
		}
	}
	return fits, known || !fits
}
