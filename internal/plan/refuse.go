package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

func (p *planner) problem(severity hcl.DiagnosticSeverity, where hcl.Range, summary, detail string) {
	p.Problems = append(p.Problems, diag.New(severity, where, summary, detail))
}

func (p *planner) refuse(where hcl.Range, summary, detail string) {
	p.problem(hcl.DiagError, where, summary, detail)
}

func (p *planner) note(where hcl.Range, summary, detail string) {
	p.problem(hcl.DiagWarning, where, summary, detail)
}

// Owned returns why the step may not touch the cluster as read, or nil. The
// engine asks again, on a fresh read, before it writes or deletes.
func (c *Cluster) Owned(stack owner.Owner, have *container.Cluster) error {
	record := owner.Read(have.ResourceLabels)
	var addresses []string
	if c.Want != nil && !c.Want.External {
		addresses = c.Want.Addresses()
	}
	if relation := record.RelationTo(stack, addresses...); relation != owner.Ours {
		return errors.New(record.Explain(relation, stack))
	}
	if c.Want == nil && record.Protection != owner.Unprotected {
		return errors.New("it was protected from deletion when it was last declared: declare it again with deletion_protection = false, apply, and then remove it")
	}
	return nil
}

// mayTouch refuses a cluster that is someone else's, or that pools need and is not there.
func (p *planner) mayTouch(c *Cluster) bool {
	where := fmt.Sprintf("%s in %s, project %s,", c.ID.Cluster, c.ID.Location, c.ID.Project)
	if c.Seen.Cluster == nil {
		if c.Want.External {
			c.Action = Refused
			p.refuse(c.Want.Where("cluster"), "Cluster "+where+" does not exist", "These files do not declare it either. Check the pool's cluster and location.")
		}
		return !c.Want.External
	}
	err := c.Owned(p.Owner, c.Seen.Cluster)
	if err == nil {
		return true
	}
	c.Action = Refused
	way := "Choose another name, or take it over with `slipway adopt`."
	switch {
	case p.Destroy:
		way = "It is left alone. `slipway adopt` would make it this folder's."
	case c.Want.External:
		way = "Declare it here and take it over with `slipway adopt`, or add the pool with `slipway terraform apply`."
	}
	p.refuse(c.Want.Range, "Cluster "+where+" already exists and is not ours", text.Sentence(err.Error())+" "+way)
	return false
}

// checkDeletable refuses to delete a protected cluster, or one with a protected
// pool. deletion_protection does not cover a cluster that never came up.
func (p *planner) checkDeletable(c *Cluster, hasRun bool) {
	before := len(p.Problems)
	summary := fmt.Sprintf("Cluster %s is protected from deletion", c.ID.Cluster)
	if c.Want.PreventDestroy || c.Want.Abandon {
		p.refuse(c.Want.Range, summary, "It has lifecycle.prevent_destroy or a deletion_policy that keeps it. Remove that to let it be deleted.")
	}
	if c.Want.DeletionProtection && hasRun {
		p.refuse(c.Want.Where("deletion_protection"), summary,
			"deletion_protection is true, as it is by default. The cluster and its pools are left whole. To delete it, set:\n  deletion_protection = false")
	}
	matched := Match(c.Want, c.Seen.Cluster)
	for _, pool := range c.Want.Pools {
		if pool.Kind == spec.Separate && pool.PreventDestroy && len(matched[pool]) > 0 {
			p.refuse(pool.Range, fmt.Sprintf("Cluster %s has a pool that is protected from deletion", c.ID.Cluster),
				pool.Address+" would go with it, and has lifecycle.prevent_destroy or a deletion_policy that keeps it.")
		}
	}
	if len(p.Problems) > before {
		c.refused = true
	}
}

func (p *planner) checkPoolDeletable(pool *Pool) {
	if pool.Want.PreventDestroy || pool.Want.Abandon || pool.Want.Lifecycle.PreventDestroy {
		pool.refused = true
		p.refuse(pool.Want.Range, fmt.Sprintf("Pool %s is protected from deletion", pool.ID.Name()),
			"It has lifecycle.prevent_destroy or a deletion_policy that keeps it. Remove that to let it be deleted.")
	}
}

// refuseReplacement says which arguments cannot change in place. cluster is
// the address of a pool's cluster.
func (p *planner) refuseReplacement(step *Decision, source spec.Source, cluster string) {
	step.refused = true
	var arguments []string
	for _, change := range step.Changes {
		if change.Replaces {
			arguments = append(arguments, change.Argument)
		}
	}
	detail := fmt.Sprintf("GKE cannot change %s in place. Undo the edit, or have it deleted and built anew by adding:\n  %s",
		strings.Join(arguments, ", "), text.Command("--replace", step.Address))
	if cluster != "" && source.Address == cluster {
		detail += fmt.Sprintf("\nThat replaces this pool alone. For the whole cluster, as Terraform would:\n  %s", text.Command("--replace", cluster))
	}
	p.refuse(source.Where(strings.Split(arguments[0], ".")...), step.Address+" would have to be replaced", detail)
}

// checkReplace refuses a --replace that names nothing.
func (p *planner) checkReplace() {
	for _, address := range p.named.Replace {
		if address == "" || !slices.Contains(p.addresses, address) {
			p.refuse(hcl.Range{}, fmt.Sprintf("--replace %s names no declared cluster or pool", address),
				"It takes an address such as google_container_node_pool.main[0]."+text.DidYouMean(address, p.addresses))
		}
	}
}

// checkLabels refuses a label of the user's that could pass for one of ours.
func (p *planner) checkLabels(c *Cluster) {
	for name := range c.Want.API.ResourceLabels {
		if owner.Reserved(name) {
			p.refuse(c.Want.Where("resource_labels"), fmt.Sprintf("The label %s is reserved", name), "slipway records who owns a cluster in it. Choose another key.")
		}
	}
}
