package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file holds the rule on whether firewalls let nodes out.

const (
	firewallType    = "google_compute_firewall"
	defaultPriority = 1000
	httpsPort       = 443
	everywhere      = "0.0.0.0/0"
)

// egressRule is a firewall rule on what leaves the nodes.
type egressRule struct {
	facts.Firewall
	// partlyUnknown is true if a value in its declaration is not known.
	partlyUnknown bool
	// declared is nil for a rule that exists and stays as it is.
	declared *model.Instance
}

// priority is lower for a rule that comes earlier.
func (r egressRule) priority() int64 {
	if r.Priority == nil {
		return defaultPriority
	}
	return *r.Priority
}

func (r egressRule) coversEveryDestination() bool {
	return len(r.DestinationRanges) == 0 || slices.Contains(r.DestinationRanges, everywhere)
}

func coversHTTPS(traffic []facts.Traffic) bool {
	return slices.ContainsFunc(traffic, func(t facts.Traffic) bool {
		tcp := slices.Contains([]string{"all", "tcp", "6"}, strings.ToLower(t.IPProtocol))
		return tcp && (len(t.Ports) == 0 || slices.ContainsFunc(t.Ports, holdsHTTPSPort))
	})
}

// holdsHTTPSPort reads a port, or a range such as "400-500".
func holdsHTTPSPort(ports string) bool {
	from, to, _ := strings.Cut(ports, "-")
	low, _ := strconv.Atoi(from)
	high, _ := strconv.Atoi(cmp.Or(to, from))
	return low <= httpsPort && httpsPort <= high
}

// declaredRule reads a google_compute_firewall.
func declaredRule(instance *model.Instance) egressRule {
	body := instance.Body
	r := egressRule{declared: instance}
	r.Name, r.Direction = instance.Address, strings.ToUpper(body.Get("direction").TextOrEmpty())
	if body.Get("direction").Unknown() {
		r.Direction, r.partlyUnknown = "EGRESS", true
	}
	if body.Get("priority").Unknown() || body.Get("disabled").Unknown() || instance.Uncertain != "" {
		r.partlyUnknown = true
	}
	r.Disabled, _ = body.Get("disabled").Bool()
	if priority, known := body.Get("priority").Int(); known {
		r.Priority = &priority
	}
	r.Allowed, r.Denied = r.readTraffic(body.Get("allow")), r.readTraffic(body.Get("deny"))
	r.SourceRanges, r.DestinationRanges = r.readList(body.Get("source_ranges")), r.readList(body.Get("destination_ranges"))
	r.TargetTags, r.TargetServiceAccounts = r.readList(body.Get("target_tags")), r.readList(body.Get("target_service_accounts"))
	return r
}

// readList returns the strings in an argument, and marks the rule if one is unknown.
func (r *egressRule) readList(argument *model.Value) (all []string) {
	for _, element := range argument.List() {
		written, known := element.Text()
		all = append(all, written)
		r.partlyUnknown = r.partlyUnknown || !known
	}
	return all
}

func (r *egressRule) readTraffic(blocks *model.Value) (all []facts.Traffic) {
	for _, block := range blocks.List() {
		protocol := strings.Join(r.readList(block.Get("protocol")), "")
		all = append(all, facts.Traffic{IPProtocol: protocol, Ports: r.readList(block.Get("ports"))})
	}
	return all
}

// egressRules returns the rules that the network will have, and whether policies may overrule them.
func (c *cluster) egressRules() (rules []egressRule, mayBeOverruled bool) {
	v, d := c.network(), c.pass.declared
	superseded := map[string]bool{}
	for _, instance := range d.deletedByPlan(firewallType) {
		superseded[instance.Body.Get("name").TextOrEmpty()] = true
	}
	for _, instance := range c.pendingInNetwork(firewallType) {
		superseded[instance.Body.Get("name").TextOrEmpty()] = true
		rules = append(rules, declaredRule(instance))
	}
	mayBeOverruled = len(d.pending("google_compute_network_firewall_policy_rule", "google_compute_firewall_policy_rule")) > 0
	if !v.live.Absent {
		live := v.cloud.Firewalls(v.project, v.name)
		c.noteFailure(live, cause.NodesNoEgress)
		for _, firewall := range live.Value.Firewalls {
			if !superseded[firewall.Name] {
				rules = append(rules, egressRule{Firewall: firewall})
			}
		}
		unread := live.Failed() && v.declared == nil
		mayBeOverruled = mayBeOverruled || unread || len(live.Value.FirewallPolicys) > 0
	}
	return slices.DeleteFunc(rules, func(r egressRule) bool { return r.Direction != "EGRESS" || r.Disabled }), mayBeOverruled
}

// isTargetOf says whether a rule applies to the pool's nodes.
func (p *pool) isTargetOf(r egressRule) facts.Answer {
	account := p.config.ServiceAccount
	someSourcesOnly := len(r.SourceRanges) > 0 && !slices.Contains(r.SourceRanges, everywhere)
	switch {
	case r.partlyUnknown:
		return facts.Perhaps
	case len(r.TargetServiceAccounts) > 0 && !strings.Contains(account, "@"):
		return facts.Perhaps // The nodes' account is unknown, or the default one.
	case len(r.TargetServiceAccounts) > 0 && !slices.Contains(r.TargetServiceAccounts, account):
		return facts.No
	case someSourcesOnly:
		return facts.Perhaps.And(p.matchesTags(r.TargetTags))
	}
	return p.matchesTags(r.TargetTags)
}

// comesTooLate reports whether Terraform makes a rule only after the cluster that needs it.
func (c *cluster) comesTooLate(r egressRule) bool {
	return r.declared != nil && c.creating && c.pass.declared.waitsFor(r.declared, c.Instance)
}

// destination is something that nodes must reach on the HTTPS port.
type destination struct {
	name, cidr string
	// isIn reports whether a rule's range holds it.
	isIn func(cidr string) bool
}

func (c *cluster) destinations() []destination {
	all := []destination{{"Google's APIs", privateAPIRange, reachesAPIs}}
	masterRange := rangesOf(c.api).master
	if live := c.liveIfKept(); masterRange == "" && live != nil {
		masterRange = rangesOf(live).master
	}
	master := prefixOf(masterRange)
	if master.IsValid() {
		all = append(all, destination{"the control plane", master.String(), func(cidr string) bool { return prefixOf(cidr).Overlaps(master) }})
	}
	return all
}

func checkFirewalls(p *pool) {
	if !p.makesVMs() {
		return
	}
	deny, denied := p.firstDenial()
	if !denied {
		return
	}
	c, openings := p.cluster, p.openingsBefore(deny)
	for _, goal := range c.destinations() {
		toGoal := slices.DeleteFunc(slices.Clone(openings), func(r egressRule) bool {
			return !r.partlyUnknown && !r.coversEveryDestination() && !slices.ContainsFunc(r.DestinationRanges, goal.isIn)
		})
		inTime := slices.ContainsFunc(toGoal, func(r egressRule) bool { return !c.comesTooLate(r) })
		if inTime || !p.canCheck(p.pass.declared.whyIncomplete, cause.NodesNoEgress) {
			continue
		}
		// Any other opening may lead to a proxy or a private endpoint. A denial that
		// is made in the same run may not be there yet when the nodes start.
		sure := len(openings) == 0 && !c.egress().mayBeOverruled && deny.declared == nil
		p.reportDenial(errorIf(sure), deny, goal, toGoal)
		return
	}
}

// firstDenial returns the earliest rule that is sure to deny the pool's nodes all HTTPS traffic.
func (p *pool) firstDenial() (first egressRule, found bool) {
	for _, r := range p.cluster.egress().firewalls {
		deniesAll := coversHTTPS(r.Denied) && r.coversEveryDestination()
		if !deniesAll || p.cluster.comesTooLate(r) || p.isTargetOf(r) != facts.Yes {
			continue
		}
		if !found || r.priority() < first.priority() {
			first, found = r, true
		}
	}
	return first, found
}

// openingsBefore returns the rules that may allow the pool's nodes some HTTPS traffic in spite of a denial.
func (p *pool) openingsBefore(deny egressRule) (openings []egressRule) {
	for _, r := range p.cluster.egress().firewalls {
		opens := coversHTTPS(r.Allowed) && r.priority() < deny.priority() && p.isTargetOf(r) != facts.No
		if opens || (r.partlyUnknown && len(r.Allowed) > 0) {
			openings = append(openings, r)
		}
	}
	return openings
}

// reportDenial reports a rule that keeps nodes from a destination. late holds the rules that would let them through.
func (p *pool) reportDenial(severity Severity, deny egressRule, goal destination, late []egressRule) {
	v := p.cluster.network()
	message := fmt.Sprintf("The firewall rule %s keeps the nodes from %s on port 443. %s", deny.Name, goal.name, neverRegister)
	fix := "Let them through:" + gcloud("compute firewall-rules create allow-gke-egress", "--project="+v.project, "--network="+v.name,
		"--direction=EGRESS", "--action=ALLOW", "--rules=tcp:443", "--destination-ranges="+goal.cidr,
		fmt.Sprintf("--priority=%d", max(deny.priority()-1, 0)))
	if len(late) > 0 {
		message += fmt.Sprintf(" %s would let them through, but depends on the cluster and so comes too late.", late[0].Name)
		fix = "Write " + late[0].Name + " without referring to the cluster."
	}
	p.report(severity, cause.NodesNoEgress, "node_config.tags", message, fix)
}
