package ui

import (
	"fmt"
	"io"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Plan shows what a run would do, the way Terraform does.
func Plan(out io.Writer, style Style, p *plan.Plan) {
	w := new(strings.Builder)
	defer func() { fmt.Fprint(out, w.String()) }()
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
		tally := p.Tally()
		fmt.Fprintf(w, "\n%s %d to add, %d to change, %d to destroy", style.Bold("Plan:"), tally.Add, tally.Change, tally.Destroy)
		if tally.Wait > 0 {
			fmt.Fprintf(w, ", %d to wait for", tally.Wait)
		}
		fmt.Fprintln(w, ".")
	}
	undeclared(w, style, p)
}

func undeclared(w io.Writer, style Style, p *plan.Plan) {
	if len(p.Undeclared) > 0 {
		fmt.Fprintf(w, "\nNot declared here, but part of stack %q. They are kept unless you apply with --prune:\n", p.Stack)
	}
	for _, id := range p.Undeclared {
		fmt.Fprintf(w, "  %s  %s\n", Subject(id), style.Cyan(text.Command("--prune", p.PruneName(id))))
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
			arguments(w, style, c.Want.Args, 6)
		}
	}
	for _, pool := range c.Pools {
		switch {
		case pool.Action == plan.Keep:
		case pool.Action == plan.Create && pool.Inline:
			planHeading(w, style, pool.Decision, " in the same call as its cluster")
		case pool.Action == plan.Create && c.Action.Builds():
			planHeading(w, style, pool.Decision, " after its cluster")
		default:
			planHeading(w, style, pool.Decision, "")
		}
		if pool.Action == plan.Create && !pool.Temporary && (pool.Want.Kind == spec.Separate || c.Action != plan.Create) {
			arguments(w, style, pool.Want.Args, 6)
		}
		if pool.AutoscaleLater {
			fmt.Fprintln(w, style.Dim("      # created without autoscaling, which is then turned on in place"))
		}
		for _, name := range pool.Supersedes {
			fmt.Fprintf(w, "  %s %s, once the new pool is ready\n", style.Red("-"), Subject(pool.ID.WithPool(name)))
		}
	}
}

func planHeading(w io.Writer, style Style, step plan.Decision, when string) {
	sign, verb := style.Yellow("~"), "will be updated in-place"
	switch step.Action {
	case plan.Create:
		sign, verb = style.Green("+"), "will be created"
	case plan.Attach:
		sign, verb = style.Cyan("…"), "will be waited for"
	case plan.Rebuild:
		sign, verb = style.Red("-")+"/"+style.Green("+"), "will be rebuilt"
	case plan.Replace:
		sign, verb = style.Red("-")+"/"+style.Green("+"), "will be replaced"
	case plan.Delete:
		sign, verb = style.Red("-"), "will be destroyed"
	case plan.Broken:
		sign, verb = style.Red("!"), "is broken, and is kept unless --replace names it"
	case plan.Refused:
		sign, verb = style.Red("!"), "cannot be changed as asked (see the error)"
	}
	name := step.Address
	if name == "" {
		name = step.ID.Name()
	}
	fmt.Fprintf(w, "\n  %s %s%s\n", style.Bold("# "+text.Line(name)), verb, when)
	if step.Reason != "" {
		fmt.Fprintf(w, "  # (%s)\n", probe.Brief(step.Reason))
	}
	fmt.Fprintf(w, "  %s %s\n", sign, Subject(step.ID))
	width := 0
	for _, change := range step.Changes {
		width = max(width, len(change.Argument))
	}
	for _, change := range step.Changes {
		line := fmt.Sprintf("      %s %s = %s -> %s", style.Yellow("~"), Pad(text.Line(change.Argument), width), oneLine(change.From), oneLine(change.To))
		switch {
		case change.Replaces:
			line += " " + style.Red("# forces replacement")
		case change.RecreatesNodes:
			line += " " + style.Yellow("# recreates nodes")
		}
		fmt.Fprintln(w, line)
	}
}

func oneLine(value string) string { return strings.ReplaceAll(safe(value), "\n", " ") }
