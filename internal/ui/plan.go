package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// argumentIndent is the column at which a resource's arguments start.
const argumentIndent = 6

// Plan shows what a run would do, the way Terraform does.
func Plan(out io.Writer, style Style, p *plan.Plan) {
	w := new(strings.Builder)
	switch {
	case p.Empty() && p.Destroy:
		fmt.Fprintf(w, "%s There is nothing to destroy.\n", style.Green("No changes."))
	case len(p.Clusters) == 0:
		fmt.Fprintf(w, "%s The files declare no cluster and no pool.\n", style.Green("No changes."))
	case p.Empty():
		fmt.Fprintf(w, "%s The clusters match the configuration.\n", style.Green("No changes."))
	default:
		fmt.Fprint(w, "slipway will perform the following actions:\n")
		for _, c := range p.Clusters {
			planCluster(w, style, c)
		}
		planTally(w, style, p.Tally())
	}
	if slices.ContainsFunc(p.Clusters, func(c *plan.Cluster) bool { return c.Relabel && c.Idle() }) {
		fmt.Fprintln(w, "An apply rewrites the labels that release 0.1.0 left, in today's format.")
	}
	undeclared(w, style, p)
	fmt.Fprint(out, w.String())
}

func planTally(w io.Writer, style Style, tally plan.Tally) {
	fmt.Fprintf(w, "\n%s %d to add, %d to change, %d to destroy", style.Bold("Plan:"), tally.Add, tally.Change, tally.Destroy)
	if tally.Wait > 0 {
		fmt.Fprintf(w, ", %d to wait for", tally.Wait)
	}
	fmt.Fprintln(w, ".")
}

func undeclared(w io.Writer, style Style, p *plan.Plan) {
	if len(p.Undeclared) == 0 {
		return
	}
	fmt.Fprintf(w, "\nNot declared here, but part of stack %q. They are kept unless you apply with --prune:\n", p.Stack)
	for _, id := range p.Undeclared {
		way := style.Cyan(text.Command("--prune", p.PruneName(id)))
		if p.MayBeOfACopy(id) {
			way = style.Yellow("may belong to a folder that this one was copied from")
		}
		fmt.Fprintf(w, "  %s  %s\n", Subject(id), way)
	}
	if p.Owner.Named {
		fmt.Fprintln(w, style.Wrap("Another folder that names this stack may still declare them. "+
			"A copy of a folder needs a stack name of its own.", ""))
	}
}

// Subject returns "cluster c (us-east1, project p)" or "pool c/n (…)".
func Subject(id spec.ID) string {
	kind := "cluster"
	if id.Pool != "" {
		kind = "pool"
	}
	return text.Line(fmt.Sprintf("%s %s (%s, project %s)", kind, id.Name(), id.Location, id.Project))
}

func planCluster(w io.Writer, style Style, c *plan.Cluster) {
	if c.Action != plan.Keep {
		planHeading(w, style, c.Decision, "")
		if c.Action == plan.Create {
			arguments(w, style, c.Want.Args, argumentIndent)
		}
		if c.LabelsLeft != nil {
			const room = "room for %d more resource_labels: GKE allows %d, and slipway's own count"
			planComment(w, style, fmt.Sprintf(room, *c.LabelsLeft, owner.MaxLabels))
		}
		planSteps(w, style, c, nil)
	}
	for _, pool := range c.Pools {
		if pool.Action != plan.Keep {
			planPool(w, style, c, pool)
		}
	}
}

func planPool(w io.Writer, style Style, c *plan.Cluster, pool *plan.Pool) {
	creates := pool.Action == plan.Create
	when := ""
	switch {
	case creates && pool.Inline:
		when = " in the same call as its cluster"
	case creates && c.Action.Builds():
		when = " after its cluster"
	}
	planHeading(w, style, pool.Decision, when)
	if creates && !pool.Temporary {
		shownWithCluster := pool.Want.Kind != spec.Separate && c.Action == plan.Create
		if !shownWithCluster {
			arguments(w, style, pool.Want.Args, argumentIndent)
		}
	}
	if pool.AutoscaleLater {
		planComment(w, style, "created without autoscaling, which is then turned on in place")
	}
	planSteps(w, style, c, pool)
}

func planComment(w io.Writer, style Style, words string) {
	fmt.Fprintln(w, style.Dim(strings.Repeat(" ", argumentIndent)+"# "+text.Line(words)))
}

// planHeading shows what becomes of one cluster or pool, why, and which arguments change.
func planHeading(w io.Writer, style Style, decision plan.Decision, when string) {
	sign, verb := signAndVerb(style, decision.Action)
	fmt.Fprintf(w, "\n  %s %s%s\n", style.Bold("# "+text.Line(cmp.Or(decision.Address, decision.ID.Name()))), verb, when)
	if decision.Reason != "" {
		fmt.Fprintf(w, "  # (%s)\n", probe.Brief(decision.Reason))
	}
	fmt.Fprintf(w, "  %s %s\n", sign, Subject(decision.ID))
	width := 0
	for _, change := range decision.Changes {
		width = max(width, len(change.Argument))
	}
	for _, change := range decision.Changes {
		values := fmt.Sprintf("%s = %s -> %s", Pad(text.Line(change.Argument), width), oneLine(change.From), oneLine(change.To))
		fmt.Fprintf(w, "      %s %s\n", style.Yellow("~"), text.Join(" ", values, consequence(style, change)))
	}
	advise(w, style, decision.Advice, "      ")
}

func signAndVerb(style Style, action plan.Action) (sign, verb string) {
	both := style.Red("-") + "/" + style.Green("+")
	switch action {
	case plan.Create:
		return style.Green("+"), "will be created"
	case plan.Attach:
		return style.Cyan("…"), "will be waited for"
	case plan.Rebuild:
		return both, "will be rebuilt"
	case plan.Replace:
		return both, "will be replaced"
	case plan.Delete:
		return style.Red("-"), "will be destroyed"
	case plan.Broken:
		return style.Red("!"), "is broken, and is kept unless --replace names it"
	case plan.Refused:
		return style.Red("!"), "cannot be changed as asked (see the error)"
	}
	return style.Yellow("~"), "will be updated in-place"
}

// consequence returns the comment on a change that disturbs nodes, or "".
func consequence(style Style, change spec.Change) string {
	switch {
	case change.Replaces:
		return style.Red("# forces replacement")
	case change.RecreatesNodes:
		return style.Yellow("# recreates nodes")
	case change.Disruption == spec.MayRecreate:
		return style.Yellow("# may recreate nodes")
	}
	return ""
}

// advise prints advice. Its prose is wrapped, and its commands, which are indented, are not.
func advise(w io.Writer, style Style, advice, indent string) {
	for line := range strings.Lines(safe(advice)) {
		line = strings.TrimSuffix(line, "\n")
		if command, indented := strings.CutPrefix(line, "  "); indented {
			fmt.Fprintf(w, "%s  %s\n", indent, style.Cyan(command))
		} else {
			fmt.Fprintln(w, style.Wrap(line, indent))
		}
	}
}

func oneLine(value string) string { return strings.ReplaceAll(safe(value), "\n", " ") }
