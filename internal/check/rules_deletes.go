package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file holds the rules about the clusters that a Terraform plan deletes.

func checkProtection(p *pass) {
	deleted := p.declared.deletedByPlan(spec.ClusterType)
	for _, c := range p.clusters {
		if !c.want.DeclaredElsewhere && plannedTo(c.Instance, model.Replace) {
			deleted = append(deleted, c.Instance)
		}
	}
	for _, instance := range deleted {
		stored := instance.Planned.Before
		protected, _ := stored.Get("deletion_protection").Bool()
		if protected && stored.Get("deletion_policy").TextOrEmpty() != "ABANDON" {
			s := &subject{Source: sourceOf(instance), pass: p}
			s.reportProtected()
		}
	}
}

func (s *subject) reportProtected() {
	action := "destroys"
	switch planned := s.Planned; {
	case planned.Action == model.Replace && len(planned.ForcedBy) > 0:
		action = "changes " + text.List(planned.ForcedBy) + " and so replaces"
	case planned.Action == model.Replace:
		action = "replaces"
	}
	fix := "If that is meant, first apply this on its own, since it is the state's value that counts:" +
		s.set("deletion_protection", cty.False)
	if s.Planned.Reason == "replace_because_tainted" {
		fix = "The cluster is tainted. If it is sound, keep it:" + command("terraform", "untaint", s.Address) + "\n" + fix
	}
	s.fail(cause.DeletionProtection, "deletion_protection",
		fmt.Sprintf("The plan %s the cluster, whose state has deletion_protection on. "+
			"The provider will refuse, after destroying what depends on the cluster, its pools included.", action), fix)
}

// checkLeftovers looks for what Kubernetes made for a cluster's Services and
// Ingresses. It can outlive the cluster, and then blocks deleting the network.
func checkLeftovers(p *pass) {
	for _, c := range p.deleted {
		if !c.canCheckFact(c.live, cause.LeftoverResources) {
			continue
		}
		v := c.network()
		firewalls := v.cloud.Firewalls(v.project, v.name)
		c.noteFailure(firewalls, cause.LeftoverResources)
		var left []string
		for _, rule := range firewalls.Value.Firewalls {
			if c.isLoadBalancerRule(rule) {
				left = append(left, rule.Name)
			}
		}
		if len(left) > 0 {
			c.warn(cause.LeftoverResources, "",
				fmt.Sprintf("The cluster still has load balancers, whose parts (%s) can outlive it, use up quota and block deleting network %s.",
					text.List(left), v.name),
				"Delete its Ingresses and its Services of type LoadBalancer first. This lists them:\n  kubectl get ingress,service --all-namespaces")
		}
	}
}

// isLoadBalancerRule reports whether Kubernetes made a firewall rule for the cluster's nodes, whose tag is gke-NAME-HASH-node.
func (c *cluster) isLoadBalancerRule(rule facts.Firewall) bool {
	return strings.HasPrefix(rule.Name, "k8s") && slices.ContainsFunc(rule.TargetTags, func(tag string) bool {
		hash, ours := strings.CutPrefix(strings.TrimSuffix(tag, "-node"), "gke-"+c.id.Cluster+"-")
		return ours && !strings.Contains(hash, "-")
	})
}
