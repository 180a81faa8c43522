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
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file words what a plan refuses. Each refusal ends with the way on.

// noPlace is the place of a problem that is in no file.
var noPlace hcl.Range

func (p *planner) refuse(where hcl.Range, summary, detail string) {
	p.Problems = append(p.Problems, diag.New(hcl.DiagError, where, summary, detail))
}

func (p *planner) note(where hcl.Range, summary, detail string) {
	p.Problems = append(p.Problems, diag.New(hcl.DiagWarning, where, summary, detail))
}

// markRefused shows as Refused what an error forbids. Its steps stay.
func (p *planner) markRefused() {
	for _, c := range p.Clusters {
		if c.refused {
			c.Action, c.Pools = Refused, nil
		}
		for _, pool := range c.Pools {
			if !pool.refused {
				continue
			}
			if pool.replaces != "" {
				pool.ID.Pool, pool.Have = pool.replaces, gcp.PoolOf(c.Seen.Cluster, pool.replaces)
			}
			pool.Action, pool.Supersedes, pool.Bridge = Refused, nil, ""
		}
	}
}

// Owned returns why the cluster, as read, is not stack's to touch, or nil. The
// engine asks again, on a fresh read, before it writes.
func (c *Cluster) Owned(stack owner.Owner, live *container.Cluster) error {
	record := owner.Read(live.ResourceLabels)
	var addresses []string
	if c.Want != nil && !c.Want.DeclaredElsewhere {
		addresses = c.Want.Addresses()
	}
	if relation := record.RelationTo(stack, addresses...); relation != owner.Ours {
		return errors.New(record.Explain(relation, stack))
	}
	if c.Want == nil && !record.OnlyOf(stack) {
		return errors.New("another folder may own it")
	}
	return nil
}

// mayTouch refuses a cluster that is someone else's, or that pools need and is not there.
func (p *planner) mayTouch(c *Cluster) bool {
	subject := fmt.Sprintf("Cluster %s in %s, project %s,", c.ID.Cluster, c.ID.Location, c.ID.Project)
	if c.Seen.Cluster == nil && c.Want.DeclaredElsewhere {
		c.Action = Refused
		p.refuse(c.Want.Where("cluster"), subject+" does not exist",
			"These files do not declare it either. Check the pool's cluster and location.")
		return false
	}
	if c.Seen.Cluster == nil {
		return true
	}
	err := c.Owned(p.Owner, c.Seen.Cluster)
	if err == nil {
		return true
	}
	c.Action = Refused
	p.refuse(c.Want.Range, subject+" already exists and is not ours", text.Sentence(err.Error())+" "+p.wayPastOwner(c))
	return false
}

// wayPastOwner says what to do about a declared cluster that is someone else's.
func (p *planner) wayPastOwner(c *Cluster) string {
	if c.Want.DeclaredElsewhere {
		return "A folder of pools needs the same stack as the folder of their cluster: give both the same --stack. " +
			"Or declare the cluster here and take it over with `slipway adopt`, or add the pool with `slipway terraform apply`."
	}
	record := recordOf(c.Seen.Cluster)
	adopt, from := ":\n  "+p.command("adopt"), ""
	if record.RelationTo(p.Owner) == owner.OtherStack {
		from = fmt.Sprintf(", which takes it away from stack %q", record.Stack)
	}
	if slip := p.likelySlip(c, record); slip != "" {
		return "It is left alone.\n" + slip + "\nOnly if it is meant to change hands, adopt it" + from + adopt
	}
	if p.Destroy {
		return "It is left alone. To make it this folder's" + from + adopt
	}
	return "Choose another name, or take it over" + from + adopt
}

// likelySlip returns the mistake on the command line that would explain why a
// run declares another stack's cluster, or "" if nothing points to one.
func (p *planner) likelySlip(c *Cluster, record owner.Record) string {
	if record.RelationTo(p.Owner) != owner.OtherStack {
		return ""
	}
	var ours []string
	for id, seen := range p.World.Clusters {
		if other := recordOf(seen.Cluster); other.OnlyOf(p.Owner) && other.At(c.Want.Addresses()...) {
			ours = append(ours, fullName(id))
		}
	}
	switch {
	case len(ours) > 0:
		return fmt.Sprintf("This stack's cluster at that address is %s, so the variables are probably wrong: check --var-file and --var.",
			slices.Min(ours))
	case record.NamesStack():
		return fmt.Sprintf("If you meant that stack, run this with --stack %s. If you meant another cluster, check its name and the variables.",
			record.Stack)
	}
	return ""
}

// source returns the target's declaration, or an empty one.
func (t target) source() spec.Source {
	switch {
	case t.want != nil:
		return t.want.Source
	case t.pool == "" && t.cluster.Want != nil:
		return t.cluster.Want.Source
	}
	return spec.Source{Instance: &model.Instance{}}
}

// String returns "Cluster main" or "Pool main/web".
func (t target) String() string {
	if t.pool == "" {
		return "Cluster " + t.cluster.ID.Cluster
	}
	return "Pool " + t.cluster.ID.WithPool(t.pool).Name()
}

// refuseReplacement says which arguments cannot change in place.
func (p *planner) refuseReplacement(d *Decision, t target) {
	d.refused = true
	var arguments []string
	for _, change := range d.Changes {
		if change.Replaces {
			arguments = append(arguments, change.Argument)
		}
	}
	detail := fmt.Sprintf("GKE cannot change %s in place. Undo the edit, or have it replaced:\n  %s",
		strings.Join(arguments, ", "), p.Again("--replace", d.Address))
	if t.want != nil && t.want.Kind != spec.Separate {
		detail += "\nThat replaces this pool alone. For the whole cluster, as Terraform would:\n  " + p.Again("--replace", t.cluster.Address)
	}
	p.refuse(t.source().Where(strings.Split(arguments[0], ".")...), d.Address+" would have to be replaced", detail)
}

// noteNothingToReplace says why an address alone does not replace something healthy.
func (p *planner) noteNothingToReplace(d *Decision, t target) {
	detail := "It is not broken, and no change forces its replacement, so it is left as it is."
	if instance := p.instance(t); instance != "" {
		detail += " To replace it all the same, name this instance:\n  " + p.Again("--replace", d.Address+"@"+string(instance))
	} else {
		detail += " GKE does not say which instance it is. To replace it all the same, remove it from the files until you have run:\n  " +
			p.command("apply", "--prune", p.PruneName(d.ID))
	}
	p.note(t.source().Range, d.Address+" needs no replacing", detail)
}

// refuseDeletion reports the gate's refusal to delete a target.
func (p *planner) refuseDeletion(d *Decision, t target, verdict gate.Decision) {
	d.refused = true
	facts := p.facts(t, p.World.reading(t.cluster.Seen))
	where, summary := t.source().Range, t.String()+" is protected from deletion"
	switch {
	case verdict == gate.OtherInstance || verdict == gate.InstanceUnknown:
		p.refuse(where, t.String()+" cannot be deleted", text.Sentence(verdict.String())+" It is left whole. Name it without @ID to go on.")
		return
	case !verdict.Protected():
		summary = t.String() + " cannot be deleted"
	case verdict == gate.ProtectedInFile && facts.Protection.InFile == owner.DeletionProtection:
		where = t.source().Where("deletion_protection")
	}
	p.refuse(where, summary, text.Sentence(verdict.String())+" It is left whole. "+p.wayPastProtection(d, facts))
}

// wayPastProtection says how to lift what protects a target, and ends with the commands to run.
func (p *Plan) wayPastProtection(d *Decision, facts gate.Facts) string {
	edit := liftingEdit(facts)
	protectedAtLastApply := max(facts.Protection.LastApplied, facts.PoolProtection.LastApplied) != owner.Unprotected
	switch {
	case d.Address == "" && facts.Troubled():
		return "It is broken, and may accept no update. To delete it all the same, name this instance:\n  " + p.namingCommand(d, facts.Instance)
	case d.Address == "":
		return "Declare it again without its protection (deletion_protection = false, and no prevent_destroy or deletion_policy), and run:\n  " +
			p.command("apply") + "\nThen remove it from the files, and run:\n  " + p.Again()
	case !protectedAtLastApply:
		return instruction(edit, "run") + "\n  " + p.Again()
	case facts.Troubled():
		// What is broken may accept no update, so no apply could lift its protection.
		return instruction(edit, "name this instance") + "\n  " + p.namingCommand(d, facts.Instance)
	}
	lift := "lift the protection with an apply of its own"
	if facts.Forced {
		lift = "undo the edit that forces a replacement, and " + lift
	}
	if facts.PoolProtection.LastApplied != owner.Unprotected {
		lift = "with every protected pool declared, " + lift
	}
	return instruction(edit, lift) + "\n  " + p.command("apply") + "\nAfter that, run:\n  " + p.Again()
}

// instruction joins what to do into a sentence that leads up to a command.
func instruction(clauses ...string) string {
	return strings.TrimSuffix(text.Sentence(text.Join(", then ", clauses...)), ".") + ":"
}

// liftingEdit returns the edit that takes a target's protection out of the files, or "".
func liftingEdit(facts gate.Facts) string {
	const lifecycle = "remove lifecycle.prevent_destroy and any deletion_policy that keeps "
	switch {
	case facts.Protection.InFile == owner.DeletionProtection:
		return "set deletion_protection = false (it is true by default)"
	case facts.Protection.InFile == owner.PreventDestroy:
		return lifecycle + "it"
	case facts.PoolProtection.InFile != owner.Unprotected:
		return lifecycle + "its pools"
	}
	return ""
}

// namingCommand returns the command that deletes one instance by name.
func (p *Plan) namingCommand(d *Decision, instance health.Instance) string {
	switch {
	case d.Address == "":
		return p.Again("--prune", p.PruneName(d.ID)+"@"+string(instance))
	case p.Destroy:
		return p.Again("--instance", d.Address+"@"+string(instance))
	}
	return p.Again("--replace", d.Address+"@"+string(instance))
}

// Advice says what can be done about the declared cluster or pool that step
// serves, which reading shows to be in trouble.
func (p *Plan) Advice(step *Step, reading health.Reading) string {
	return p.advice(step.Decision(), target{cluster: step.Cluster, pool: step.ID.Pool, want: step.WantPool()}, reading)
}

func (p *Plan) advice(d *Decision, t target, reading health.Reading) string {
	facts := p.facts(t, reading)
	rebuild := gate.Decide(gate.Request{Ground: gate.FailedCreate}, facts)
	if rebuild.AllowedOrLater() {
		return "Once the cause is gone, the next apply rebuilds it."
	}
	why := "It is not rebuilt unasked: " + rebuild.String() + ". To have it deleted and built anew"
	if rebuild == gate.NotInError {
		why = "To have it deleted and built anew"
	}
	if !gate.Decide(gate.Request{Ground: gate.Replace}, facts).Protected() {
		return why + ":\n  " + p.Again("--replace", d.Address)
	}
	return text.Join(", ", why, text.Join(", then ", liftingEdit(facts), "name this instance:")) + "\n  " + p.namingCommand(d, facts.Instance)
}
