package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about Compute Engine's quotas.

const (
	localSSDGB = 375
	// firewallsPerCluster is how many rules GKE asks room for.
	firewallsPerCluster = 3
)

func quotaCauses() []cause.ID {
	return []cause.ID{cause.QuotaCPU, cause.QuotaSSD, cause.QuotaExternalIP, cause.QuotaOther}
}

// meter is one quota of one project. region is "" for a global one.
type meter struct{ project, region, metric string }

// use is what one node takes of one quota.
type use struct {
	metric string
	each   int64
	unit   string
}

func isGlobal(metric string) bool { return strings.HasSuffix(metric, "_ALL_REGIONS") }

// confirmed reports whether nodes are known to count against a metric as they are counted here.
func confirmed(metric string) bool { return metric != "E2_CPUS" && metric != "LOCAL_SSD_TOTAL_GB" }

func quotaOf(quotas []facts.Quota, metric string) (limit, usage int64, ok bool) {
	i := slices.IndexFunc(quotas, func(q facts.Quota) bool { return q.Metric == metric })
	if i < 0 || quotas[i].Limit == nil || *quotas[i].Limit < 0 || *quotas[i].Limit > math.MaxInt64/2 {
		return 0, 0, false
	}
	return int64(*quotas[i].Limit), int64(quotas[i].Usage), true
}

// gpuMetric returns NVIDIA_T4_GPUS for nvidia-tesla-t4.
func gpuMetric(accelerator string) string {
	return strings.ToUpper(strings.ReplaceAll(strings.Replace(accelerator, "tesla-", "", 1), "-", "_")) + "_GPUS"
}

// uses returns what a node takes. zone is any that it may be in, or "".
func (c *cluster) uses(config *container.NodeConfig, zone string, private bool) []use {
	quotas := c.local.Region(c.id.Project, c.region()).Value.Quotas
	// Spot VMs draw on a quota of their own only where the project has been given one.
	spot := func(metric string) bool {
		limit, _, _ := quotaOf(quotas, "PREEMPTIBLE_"+metric)
		return (config.Spot || config.Preemptible) && limit > 0
	}
	var uses []use
	if !private {
		uses = append(uses, use{"IN_USE_ADDRESSES", 1, ""})
	}
	switch disk, size := diskOf(config); disk {
	case "pd-balanced", "pd-ssd":
		uses = append(uses, use{"SSD_TOTAL_GB", size, fmt.Sprintf("%d GB of %s", size, disk)})
	case "pd-standard":
		uses = append(uses, use{"DISKS_TOTAL_GB", size, fmt.Sprintf("%d GB of %s", size, disk)})
	}
	if reserved(config) {
		return uses // The reservation holds the rest already.
	}
	uses = append(uses, use{"INSTANCES", 1, ""})
	if ssds, _ := localSSDs(config); ssds > 0 && !spot("LOCAL_SSD_GB") {
		uses = append(uses, use{"LOCAL_SSD_TOTAL_GB", ssds * localSSDGB, fmt.Sprintf("%d x %d GB", ssds, localSSDGB)})
	}

	machine := cmp.Or(config.MachineType, defaultMachine)
	var shape facts.MachineType
	if zone != "" {
		shape = c.local.MachineType(c.id.Project, zone, machine).Value
	}
	cpus := cmp.Or(shape.GuestCpus, cpusIn(machine))
	metrics := []string{strings.ToUpper(family(machine)) + "_CPUS", "CPUS_ALL_REGIONS"}
	switch kind := family(machine); {
	case spot("CPUS"):
		metrics = []string{"PREEMPTIBLE_CPUS"}
	case oneOf(kind, "a2 a3 a4 g2 g4") || strings.HasPrefix(kind, "ct"):
		metrics = nil // Their accelerators' quota covers them.
	case kind == "e2":
		metrics = append(metrics, "CPUS")
	case oneOf(kind, "n1 f1 g1"):
		metrics[0] = "CPUS"
	}
	for _, metric := range metrics {
		uses = append(uses, use{metric, cpus, fmt.Sprintf("%s (%s)", text.Count(int(cpus), "vCPU"), machine)})
	}

	gpus := gpusOf(config)
	if len(gpus) == 0 {
		for _, builtIn := range shape.Accelerators {
			gpus = append(gpus, &container.AcceleratorConfig{AcceleratorType: builtIn.GuestAcceleratorType, AcceleratorCount: builtIn.GuestAcceleratorCount})
		}
	}
	for _, gpu := range gpus {
		metric, unit := gpuMetric(gpu.AcceleratorType), fmt.Sprintf("%d %s", gpu.AcceleratorCount, gpu.AcceleratorType)
		if spot(metric) {
			metric = "PREEMPTIBLE_" + metric
		}
		uses = append(uses, use{metric, gpu.AcceleratorCount, unit}, use{"GPUS_ALL_REGIONS", gpu.AcceleratorCount, unit})
	}
	return uses
}

// uses returns what a node of the pool is known to take.
func (p *pool) uses() []use {
	zone := ""
	if zones, _ := p.candidates(); len(zones) > 0 {
		zone = zones[0]
	}
	private, whyPublic := p.private()
	return slices.DeleteFunc(p.cluster.uses(p.config, zone, private), func(u use) bool {
		id := cause.OfQuota(u.metric)
		switch {
		case id == cause.QuotaExternalIP:
			return !p.unless(whyPublic, id)
		case id == cause.QuotaCPU || id == cause.QuotaGPU:
			return !p.knows(id, "node_config.machine_type", "node_config.spot", "node_config.preemptible", "node_config.reservation_affinity") ||
				u.each == 0 && !p.unless("the size of machine type "+p.machine()+" could not be read", id)
		case strings.HasSuffix(u.metric, "_TOTAL_GB"):
			return !p.knows(id, "node_config.disk_size_gb", "node_config.disk_type", "node_config.boot_disk.size_gb", "node_config.boot_disk.disk_type")
		}
		return false
	})
}

func (c *cluster) meter(metric string) meter {
	if isGlobal(metric) {
		return meter{c.id.Project, "", metric}
	}
	return meter{c.id.Project, c.region(), metric}
}

func checkQuota(p *pass) {
	demands := map[meter]demand{}
	var order []meter
	for _, c := range p.clusters {
		for _, pool := range c.pools {
			if !pool.builds() && pool.peak.count == 0 || pool.managed {
				continue
			}
			ids := quotaCauses()
			if len(gpusOf(pool.config)) > 0 {
				ids = append(ids, cause.QuotaGPU)
			}
			if why := cmp.Or(pool.whyUnknown("node_count", "initial_node_count", "node_locations"), c.whyUnknown("node_locations")); why != "" {
				pool.skip(why, ids...)
			}
			c.local.ProjectQuotas(c.id.Project)
			if !read(&pool.subject, c.local.Region(c.id.Project, c.region()), ids...) {
				pool.uses() // The machine type is asked for meanwhile.
				continue
			}
			for _, u := range pool.uses() {
				m := c.meter(u.metric)
				if demands[m] == nil {
					order = append(order, m)
				}
				demands[m] = append(demands[m], share{pool, u.each, u.unit})
			}
		}
	}
	var refunds map[meter]int64
	if len(order) > 0 {
		refunds = p.refunds()
	}
	for _, m := range order {
		checkMeter(m, demands[m], refunds[m])
	}
	checkFirewallQuota(p)
}

// refunds returns the quota that comes back from what the run deletes.
func (p *pass) refunds() map[meter]int64 {
	refunds := map[meter]int64{}
	for _, r := range p.released {
		c := r.holder
		if r.pool == nil {
			continue
		}
		zone := ""
		if len(r.pool.Locations) > 0 {
			zone = r.pool.Locations[0]
		}
		for _, u := range c.uses(cmp.Or(r.pool.Config, &container.NodeConfig{}), zone, privateNodes(c.live.Value, r.pool)) {
			refunds[c.meter(u.metric)] += u.each * r.nodes
		}
	}
	return refunds
}

func checkMeter(m meter, d demand, refund int64) {
	first, id := d[0].pool, cause.OfQuota(m.metric)
	local, where := first.cluster.local, "in "+m.region
	quotas := local.Region(m.project, first.cluster.region()).Value.Quotas
	if isGlobal(m.metric) {
		global := local.ProjectQuotas(m.project)
		read(&first.subject, global, id)
		quotas, where = global.Value, "across regions"
	}
	limit, usage, listed := quotaOf(quotas, m.metric)
	switch {
	case !listed && !isGlobal(m.metric) && confirmed(m.metric) && m.metric != "INSTANCES":
		first.skip("Compute Engine did not give the quota "+m.metric+" "+where, id)
		return
	case !listed, limit == 0 && !confirmed(m.metric):
		return
	}
	refund = min(refund, usage)
	s, short := d.against(limit - usage + refund)
	if !short {
		return
	}
	free := fmt.Sprintf("%d of %d is free", max(limit-usage, 0), limit)
	if refund > 0 {
		free += fmt.Sprintf(", and %d comes back from what is deleted", refund)
	}
	p := s.blamed
	argument, smaller := "", "Use fewer nodes"
	switch {
	case p.pass.controller != nil:
		smaller = "Use another region"
	case s.later:
		smaller = "Lower the maximum or the surge"
	case strings.HasSuffix(m.metric, "_TOTAL_GB") && m.metric != "LOCAL_SSD_TOTAL_GB":
		argument, smaller = "node_config.disk_size_gb", "Use smaller disks (disk_size_gb) or fewer nodes"
	case id == cause.QuotaCPU:
		smaller = "Use smaller machines or fewer nodes"
	case id == cause.QuotaExternalIP:
		smaller = "Use private nodes (enable_private_nodes), which take no address, or fewer nodes"
	}
	s.report(confirmed(m.metric), id, argument,
		fmt.Sprintf("%s %d of the quota %s %s, where %s.", s.verb(), s.needed, m.metric, where, free),
		smaller+", or "+raise(m, usage-refund+s.needed))
}

// raise returns the end of a fix that asks for more quota.
func raise(m meter, limit int64) string {
	words := []string{"beta", "quotas", "preferences", "create", "--project=" + m.project, "--service=" + computeAPI}
	id := strings.ReplaceAll(m.metric, "_", "-") + "-per-project"
	if m.region != "" {
		id += "-region"
		words = append(words, "--dimensions=region="+m.region)
	}
	return "ask for more:" + gcloud(append(words, "--quota-id="+id, fmt.Sprintf("--preferred-value=%d", limit), "--email=YOUR_EMAIL")...)
}

// checkFirewallQuota counts the rules that GKE adds to each new cluster's network.
func checkFirewallQuota(p *pass) {
	added := map[string][]*cluster{}
	for _, c := range p.clusters {
		if c.creating && !c.live.Known && c.maybe == "" && c.network().project != "" {
			added[c.network().project] = append(added[c.network().project], c)
		}
	}
	for project, clusters := range added {
		c := clusters[0]
		quotas := c.cloud.ProjectQuotas(project)
		limit, usage, listed := quotaOf(quotas.Value, "FIREWALLS")
		needed := int64(firewallsPerCluster * len(clusters))
		if read(&c.subject, quotas, cause.QuotaOther) && listed && needed > limit-usage {
			c.report(errorIf(project == c.id.Project && len(p.released) == 0), cause.QuotaOther, "",
				fmt.Sprintf("This needs %d of the quota FIREWALLS in project %s, where %d of %d is free.\n%s x %d rules = %d",
					needed, project, max(limit-usage, 0), limit, text.Count(len(clusters), "cluster"), firewallsPerCluster, needed),
				"Delete rules that old clusters left behind, or "+raise(meter{project, "", "FIREWALLS"}, usage+needed))
		}
	}
}
