package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about Compute Engine's quotas. quota_use.go says what one node takes of them.

// firewallsPerCluster is how many rules GKE asks room for.
const firewallsPerCluster = 3

// quota is one limit of one project. region is "" for one that holds across regions.
type quota struct{ project, region, metric string }

func (c *cluster) quota(metric string) quota {
	if strings.HasSuffix(metric, "_ALL_REGIONS") {
		return quota{c.id.Project, "", metric}
	}
	return quota{c.id.Project, c.region(), metric}
}

func (q quota) where() string {
	if q.region == "" {
		return "across regions"
	}
	return "in " + q.region
}

// askForMore returns the end of a fix that has the quota raised to limit.
func (q quota) askForMore(limit int64) string {
	flags := []string{"--project=" + q.project, "--service=" + computeAPI}
	id := strings.ReplaceAll(q.metric, "_", "-") + "-per-project"
	if q.region != "" {
		id += "-region"
		flags = append(flags, "--dimensions=region="+q.region)
	}
	flags = append(flags, "--quota-id="+id, fmt.Sprintf("--preferred-value=%d", limit), "--email=YOUR_EMAIL")
	return "ask for more:" + gcloud("beta quotas preferences create", flags...)
}

func checkQuota(p *pass) {
	demands := map[quota]demand{}
	for _, m := range p.moves {
		if m.removes || m.pool.byAutopilot || (m.role == fullSize && m.nodes.total == 0) {
			continue
		}
		for _, u := range m.addedNodeUses() {
			q := m.cluster.quota(u.metric)
			demands[q] = append(demands[q], charge{move: m, each: u.each, unit: u.unit})
		}
	}
	if len(demands) > 0 {
		p.addReturns(demands)
	}
	for q, d := range demands {
		checkDemand(q, d)
	}
}

// addedNodeUses returns what each node that a move adds is known to take.
func (m *move) addedNodeUses() []use {
	p, c := m.pool, m.cluster
	ids := []cause.ID{cause.QuotaCPU, cause.QuotaSSD, cause.QuotaExternalIP, cause.QuotaOther}
	if len(p.node.GPUs) > 0 {
		ids = append(ids, cause.QuotaGPU)
	}
	if why := cmp.Or(p.whyUnknown("node_count", "initial_node_count"), p.whyZonesUnknown()); why != "" {
		p.notChecked(why, ids...)
	}
	// These reads start now, and not once the region's is in.
	c.local.ProjectQuotas(c.id.Project)
	uses := p.knownUses()
	if m.live != nil {
		uses = c.liveUses(m.live)
	}
	if !p.canCheckFact(c.regionFact(), ids...) {
		return nil
	}
	return uses
}

// addReturns adds to the demands what comes back from the nodes that the run removes.
func (p *pass) addReturns(demands map[quota]demand) {
	for _, m := range p.moves {
		if !m.removes {
			continue
		}
		for _, u := range m.cluster.liveUses(m.live) {
			if q := m.cluster.quota(u.metric); demands[q] != nil {
				demands[q] = append(demands[q], charge{move: m, each: u.each})
			}
		}
	}
}

func checkDemand(q quota, d demand) {
	available, limited := q.supply(d[0].pool)
	if !limited {
		return
	}
	if _, short := d.against(available); !short {
		return
	}
	whyReservationsUnknown := ""
	if heldByReservations(q.metric) && available.used > 0 {
		d, whyReservationsUnknown = d.withReservations()
	}
	s, short := d.against(available)
	if !short {
		return
	}
	free := available.String()
	if s.returned > 0 {
		free += fmt.Sprintf(". The nodes that are replaced or deleted give back %d", s.returned)
	}
	doubt := cmp.Or(whyReservationsUnknown, d[0].cluster.pass.whyQuotaMayGrow())
	if !countedForCertain(q.metric) {
		doubt = "Google does not document that these nodes count against it."
	}
	argument, advice := s.adviceOn(q)
	s.report(cause.OfQuota(q.metric), argument,
		fmt.Sprintf("%s %d of the quota %s %s, where %s.", s.needs(), s.needed, q.metric, q.where(), free), doubt,
		advice+q.askForMore(available.used-s.returned+s.needed))
}

// supply reads a quota for a pool that draws on it. It reports false if there is no limit to go by.
func (q quota) supply(p *pool) (available supply, limited bool) {
	id, quotas := cause.OfQuota(q.metric), p.cluster.regionFact().Value.Quotas
	if q.region == "" {
		global := p.cluster.local.ProjectQuotas(q.project)
		p.noteFailure(global, id)
		quotas = global.Value
	}
	limit, used, listed := quotas.Find(q.metric)
	alwaysListed := q.region != "" && q.metric != instancesMetric && countedForCertain(q.metric)
	if !listed && alwaysListed {
		p.notChecked("Compute Engine did not give the quota "+q.metric+" "+q.where(), id)
	}
	// A limit of zero on a quota that may be out of use says that it is.
	unused := limit == 0 && !countedForCertain(q.metric)
	return supply{limit, used}, listed && !unused
}

// whyQuotaMayGrow is a sentence on what else in the run may leave more quota free, or "".
func (p *pass) whyQuotaMayGrow() string {
	raisers := p.declared.pending("google_cloud_quotas_quota_preference", "google_service_usage_consumer_quota_override")
	if len(raisers) > 0 {
		return raisers[0].Address + " may raise it in time."
	}
	holders := p.declared.deletedByPlan("google_compute_instance", "google_compute_instance_from_template", "google_compute_reservation",
		"google_compute_instance_group_manager", "google_compute_region_instance_group_manager",
		"google_compute_disk", "google_compute_address")
	if len(holders) > 0 {
		return "Deleting " + holders[0].Address + " may free enough in time."
	}
	return ""
}

// adviceOn returns the argument to blame for a shortfall of quota, and the start of the fix.
func (s shortfall) adviceOn(q quota) (argument, advice string) {
	greatest := s.greatest()
	p := greatest.pool
	switch id := cause.OfQuota(q.metric); {
	case p.pass.controller != nil:
		return "", "Use another region, or "
	case greatest.role == fullSize:
		return "", "Lower the maximum or the surge, or "
	case greatest.role == surge:
		return "", "Let GKE take a node away before it adds one, with max_surge = 0 and:" +
			p.set("upgrade_settings.max_unavailable", cty.NumberIntVal(1)) + "\nOr "
	case greatest.role == blueGreen:
		return "", "Use surge upgrades, or "
	case (greatest.role == successor || greatest.role == bridge) && !p.underTerraform():
		return "", "Accept an outage with --no-roll, which deletes the old nodes first, or "
	case isBootDiskMetric(q.metric):
		return "node_config.disk_size_gb", "Use smaller disks (disk_size_gb) or fewer nodes, or "
	case id == cause.QuotaCPU:
		return "", "Use smaller machines or fewer nodes, or "
	case id == cause.QuotaExternalIP:
		return "", "Use private nodes (enable_private_nodes), which take no address, or fewer nodes, or "
	}
	return "", "Use fewer nodes, or "
}

// reservedShape is the VMs of one machine type in one zone of a project.
type reservedShape struct{ project, zone, machineType string }

// withReservations returns the demand without the nodes that unused reservations
// will hold, since those have their quota already. doubt is set if some could not be read.
func (d demand) withReservations() (reduced demand, doubt string) {
	reduced = slices.Clone(d)
	// Full sizes are an alternative to the other charges, so they draw on the reservations afresh.
	taken := map[bool]map[reservedShape]int64{false: {}, true: {}}
	for i, c := range reduced {
		if c.live != nil || !c.pool.mayUseAnyReservation() {
			continue
		}
		reserved, why := c.takeReserved(taken[c.role == fullSize])
		reduced[i].reserved, doubt = reserved, cmp.Or(doubt, why)
	}
	return reduced, doubt
}

// takeReserved returns how many of a charge's nodes come out of reservations, and adds them to taken.
func (c charge) takeReserved(taken map[reservedShape]int64) (reserved int64, doubt string) {
	p := c.pool
	zones, _ := p.candidateZones()
	perZone := (c.nodes.total + p.zoneCount() - 1) / p.zoneCount()
	for _, zone := range zones {
		shape := reservedShape{c.cluster.id.Project, zone, string(p.node.Type)}
		reservations := c.cluster.local.Reservations(shape.project, zone)
		if reservations.Withheld() || (reservations.Failed() && p.config.ReservationAffinity != nil) {
			doubt = "An unused reservation may hold that quota for these nodes, which is not known: " + reservations.Why + "."
		}
		count := min(perZone, c.nodes.total-reserved, unusedOf(reservations.Value, shape.machineType)-taken[shape])
		if count <= 0 {
			continue
		}
		reserved += count
		if c.until == never || c.role == fullSize {
			taken[shape] += count
		}
	}
	return reserved, doubt
}

// unusedOf returns how many VMs of a machine type are reserved for any pool to take.
func unusedOf(reservations []facts.Reservation, machineType string) (unused int64) {
	for _, r := range reservations {
		if !r.SpecificReservationRequired && (r.MachineType() == machineType || r.MachineType() == "") {
			unused += r.Unused()
		}
	}
	return unused
}

// checkFirewallQuota counts the rules that GKE adds to each new cluster's network.
func checkFirewallQuota(p *pass) {
	byProject := map[string][]*cluster{}
	for _, c := range p.clusters {
		if !c.creating || c.live.Known || c.mayNotBeBuilt != "" {
			continue
		}
		if project := c.network().project; project != "" {
			byProject[project] = append(byProject[project], c)
		}
	}
	for project, clusters := range byProject {
		c, q := clusters[0], quota{project: project, metric: "FIREWALLS"}
		quotas := c.cloud.ProjectQuotas(project)
		limit, used, limited := quotas.Value.Find(q.metric)
		needed := int64(firewallsPerCluster * len(clusters))
		if !c.canCheckFact(quotas, cause.QuotaOther) || !limited || needed <= limit-used {
			continue
		}
		// In a Shared VPC, GKE goes on without the rules that it cannot make.
		mayFit := c.usesSharedVPC() || p.deletesSomething() ||
			len(p.declared.deletedByPlan(firewallType)) > 0 || p.whyQuotaMayGrow() != ""
		c.report(errorIf(!mayFit), cause.QuotaOther, "",
			fmt.Sprintf("This needs %d of the quota FIREWALLS in project %s, where %s.\n%s x %d rules = %d",
				needed, project, supply{limit, used}, text.Count(len(clusters), "cluster"), firewallsPerCluster, needed),
			"Delete rules that old clusters left behind, or "+q.askForMore(used+needed))
	}
}
