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

// egressRule is a firewall rule on what leaves the nodes.
type egressRule struct {
	facts.Firewall
	// vague is true if a part of it is unknown.
	vague bool
	// declared is nil for a rule that exists and stays as it is.
	declared *model.Instance
}

func (r egressRule) priority() int64 { return *cmp.Or(r.Priority, new(int64(1000))) }

func coversHTTPS(traffic []facts.Traffic) bool {
	return slices.ContainsFunc(traffic, func(t facts.Traffic) bool {
		return oneOf(strings.ToLower(t.IPProtocol), "all tcp 6") && (len(t.Ports) == 0 || slices.ContainsFunc(t.Ports, func(ports string) bool {
			from, to, _ := strings.Cut(ports, "-")
			low, _ := strconv.Atoi(from)
			high, _ := strconv.Atoi(cmp.Or(to, from))
			return low <= 443 && 443 <= high
		}))
	})
}

// declaredRule reads a google_compute_firewall.
func declaredRule(instance *model.Instance) (r egressRule) {
	body := instance.Body
	r.declared = instance
	texts := func(v *model.Value) (all []string) {
		for _, element := range v.List() {
			written, known := element.Text()
			all, r.vague = append(all, written), r.vague || !known
		}
		return all
	}
	traffic := func(name string) (all []facts.Traffic) {
		for _, block := range body.Get(name).List() {
			all = append(all, facts.Traffic{IPProtocol: strings.Join(texts(block.Get("protocol")), ""), Ports: texts(block.Get("ports"))})
		}
		return all
	}
	r.Name, r.Direction = instance.Address, strings.ToUpper(strings.Join(texts(body.Get("direction")), ""))
	if body.Get("direction").Unknown() {
		r.Direction = "EGRESS"
	}
	r.Disabled, _ = body.Get("disabled").Bool()
	if priority, known := body.Get("priority").Int(); known {
		r.Priority = &priority
	}
	r.Allowed, r.Denied = traffic("allow"), traffic("deny")
	r.DestinationRanges, r.TargetTags, r.TargetServiceAccounts = texts(body.Get("destination_ranges")), texts(body.Get("target_tags")), texts(body.Get("target_service_accounts"))
	r.vague = r.vague || body.Get("priority").Unknown() || body.Get("disabled").Unknown() || instance.Uncertain != ""
	return r
}

// egressRules returns the rules that the network will have, and whether policies may overrule them.
func (c *cluster) egressRules() (rules []egressRule, overruled bool) {
	v, d := c.network(), c.pass.declared
	replaced := map[string]bool{}
	for _, instance := range d.deleted["google_compute_firewall"] {
		replaced[textOf(instance.Body.Get("name"))] = true
	}
	for _, instance := range c.beside("google_compute_firewall") {
		rules, replaced[textOf(instance.Body.Get("name"))] = append(rules, declaredRule(instance)), true
	}
	if !v.live.Absent {
		live := v.cloud.Firewalls(v.project, v.name)
		read(&c.subject, live, cause.NodesNoEgress)
		for _, firewall := range live.Value.Firewalls {
			if !replaced[firewall.Name] {
				rules = append(rules, egressRule{Firewall: firewall})
			}
		}
		overruled = len(live.Value.FirewallPolicys) > 0 || live.Failed() && v.declared == nil
	}
	overruled = overruled || len(d.pending("google_compute_network_firewall_policy_rule", "google_compute_firewall_policy_rule")) > 0
	return slices.DeleteFunc(rules, func(r egressRule) bool { return r.Direction != "EGRESS" || r.Disabled }), overruled
}

// targets reports whether a rule applies to the pool's nodes.
func (p *pool) targets(r egressRule) answer {
	if len(r.TargetServiceAccounts) > 0 && !slices.Contains(r.TargetServiceAccounts, p.config.ServiceAccount) {
		return min(answerOf(r.vague || !strings.Contains(p.config.ServiceAccount, "@")), perhaps)
	}
	if r.vague {
		return perhaps
	}
	return p.tagged(r.TargetTags)
}

func checkFirewalls(p *pool) {
	if !p.builds() {
		return
	}
	c := p.cluster
	rules, overruled := c.exit().rules, c.exit().overruled
	if !slices.ContainsFunc(rules, func(r egressRule) bool { return len(r.Denied) > 0 }) {
		return
	}
	// late reports whether Terraform makes a rule only after the cluster.
	late := func(r egressRule) bool {
		return r.declared != nil && c.creating && p.pass.declared.waitsFor(r.declared, func(address string) bool { return address == c.Address })
	}
	master := prefixOf(cmp.Or(c.masterBlock(), rangesOf(cmp.Or(c.kept(), c.api))["control plane"]))
	for _, goal := range []struct {
		name, cidr string
		reached    func(cidr string) bool
	}{
		{"Google's APIs", privateAPIs, reachesAPIs},
		{"the control plane", master.String(), func(cidr string) bool { return prefixOf(cidr).Overlaps(master) }},
	} {
		everywhere := func(r egressRule) bool {
			return len(r.DestinationRanges) == 0 || slices.Contains(r.DestinationRanges, "0.0.0.0/0")
		}
		var deny *egressRule
		for _, r := range rules {
			if coversHTTPS(r.Denied) && everywhere(r) && !late(r) && p.targets(r) == yes && (deny == nil || r.priority() < deny.priority()) {
				deny = &r
			}
		}
		if deny == nil || !prefixOf(goal.cidr).IsValid() {
			continue
		}
		opens := slices.DeleteFunc(slices.Clone(rules), func(r egressRule) bool {
			return len(r.Allowed) == 0 || !r.vague && (!coversHTTPS(r.Allowed) || r.priority() >= deny.priority() || p.targets(r) == no)
		})
		reaching := slices.DeleteFunc(slices.Clone(opens), func(r egressRule) bool {
			return !r.vague && !everywhere(r) && !slices.ContainsFunc(r.DestinationRanges, goal.reached)
		})
		if slices.ContainsFunc(reaching, func(r egressRule) bool { return !late(r) }) || !p.unless(p.pass.declared.unread, cause.NodesNoEgress) {
			continue
		}
		v := c.network()
		message := fmt.Sprintf("The firewall rule %s keeps the nodes from %s on port 443. %s", deny.Name, goal.name, neverJoin)
		fix := "Let them through:" + gcloud("compute", "firewall-rules", "create", "allow-gke-egress", "--project="+v.project, "--network="+v.name, "--direction=EGRESS",
			"--action=ALLOW", "--rules=tcp:443", "--destination-ranges="+goal.cidr, fmt.Sprintf("--priority=%d", max(deny.priority()-1, 0)))
		if len(reaching) > 0 {
			message += fmt.Sprintf(" %s would let them through, but depends on the cluster and so comes too late.", reaching[0].Name)
			fix = "Write " + reaching[0].Name + " without referring to the cluster."
		}
		// Any other opening may lead to a proxy or a private endpoint. A rule made
		// in the same run may not be there yet when the nodes start.
		sure := len(opens) == 0 && !overruled && deny.declared == nil
		p.report(errorIf(sure), cause.NodesNoEgress, "node_config.tags", message, fix)
		return
	}
}
