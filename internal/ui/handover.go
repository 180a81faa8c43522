package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/handover"
	"slipway/internal/owner"
	"slipway/internal/plan"
)

// Adoption shows what adopt would take over, and how that differs from the files.
func Adoption(w io.Writer, style Style, a *handover.Adoption) {
	if len(a.Clusters) == 0 {
		fmt.Fprintf(w, "The clusters that exist already belong to stack %q.\n", a.Owner.Stack)
	} else {
		fmt.Fprintf(w, "slipway will give these clusters the labels of stack %q, and change nothing else:\n\n", a.Owner.Stack)
	}
	for _, c := range a.Clusters {
		fmt.Fprintf(w, "  %s %s as %s\n", style.Yellow("~"), Subject(c.Want.ID), style.Bold(text.Line(c.Want.Address)))
		if c.Record.Stack != "" && !c.Want.DeclaredElsewhere && c.Record.RelationTo(a.Owner, c.Want.Address) != owner.Ours {
			fmt.Fprintln(w, "    "+style.Red(text.Line(fmt.Sprintf("# taken from stack %q, where it is %s", c.Record.Stack, c.Record.Address))))
		}
		for _, pool := range c.AdoptedPools {
			fmt.Fprintf(w, "    with its pool %s as %s\n", text.Line(pool.Name), text.Line(pool.AdoptedAt))
		}
	}
	if len(a.Randoms) > 0 {
		fmt.Fprintf(w, "\nThe labels keep these values from Terraform's state: %s.\n", text.Line(strings.Join(a.Randoms, ", ")))
	}
	adoptionDifferences(w, style, a.Differences)
}

// adoptionDifferences shows what the first apply after an adoption would do.
func adoptionDifferences(w io.Writer, style Style, differences *plan.Plan) {
	if differences.Empty() {
		fmt.Fprintf(w, "\n%s The clusters match the configuration.\n", style.Green("No differences."))
	} else {
		fmt.Fprintln(w, "\nThe clusters differ from the configuration. Adopting leaves that for the next apply:")
	}
	replace := func(step plan.Decision) plan.Decision {
		if step.Action == plan.Refused {
			step.Action, step.Reason = plan.Replace, "only with --replace; without it apply stops, so change the files to match"
		}
		return step
	}
	for _, c := range differences.Clusters {
		if c.Action != plan.Keep {
			planHeading(w, style, replace(c.Decision), "")
		}
		for _, pool := range c.Pools {
			if pool.Action != plan.Keep && c.Action != plan.Create {
				planHeading(w, style, replace(pool.Decision), "")
			}
		}
	}
	undeclared(w, style, differences)
}

// Adopted says how to finish an adoption in dir. next is the command to end with.
func Adopted(w io.Writer, style Style, a *handover.Adoption, dir, next string) {
	if len(a.Clusters) > 0 {
		fmt.Fprintf(w, "\n%s %s.\n", style.Green("Adopted"), text.Count(len(a.Clusters), "cluster"))
	}
	if len(a.Held) > 0 {
		where := "Terraform's state still holds them."
		switch {
		case a.StateUnseen:
			where = "Terraform's state may still hold them: `terraform state list` says."
		case a.StateElsewhere:
			where, dir = "In the folder that the state is from, remove their blocks.", "."
		}
		fmt.Fprintf(w, "\n%s\n", style.Wrap(where+" Release them, which deletes nothing (with OpenTofu, type tofu):", ""))
		lines := []string{terraformCommand(dir, "state", "rm")}
		for _, address := range a.Held {
			lines = append(lines, text.Command(address))
		}
		fmt.Fprintf(w, "  %s\n", style.Cyan(strings.Join(lines, " \\\n    ")))
	}
	if len(a.Leftovers) > 0 {
		fmt.Fprintln(w, "\nThese are about Terraform's state. Once it has let go, remove them:")
	}
	for _, block := range a.Leftovers {
		fmt.Fprintf(w, "  %s: %s\n", Place(block.Range), text.Line(block.Kind))
	}
	fmt.Fprintf(w, "\nNext:\n  %s\n", style.Cyan(next))
}

// Export shows what export would write and release.
func Export(w io.Writer, style Style, e *handover.Export) {
	if len(e.Files) > 0 {
		fmt.Fprintf(w, "slipway will write these files, for Terraform to import %s:\n\n", text.Count(len(e.Imports), "resource"))
	}
	for _, file := range e.Files {
		sign := style.Yellow("~")
		if file.New() {
			sign = style.Green("+")
		}
		fmt.Fprintf(w, "  %s %s  %s\n", sign, text.Line(file.Path), style.Dim("# "+text.Line(file.Purpose)))
	}
	if len(e.Files) > 0 && len(e.Clusters) > 0 {
		fmt.Fprintln(w)
	}
	if len(e.Clusters) > 0 {
		fmt.Fprintf(w, "slipway will remove the labels of stack %q from these clusters, and change nothing else:\n\n", e.Owner.Stack)
	}
	for _, c := range e.Clusters {
		fmt.Fprintf(w, "  %s %s\n", style.Yellow("~"), Subject(c.Want.ID))
	}
	if len(e.Files)+len(e.Clusters) == 0 {
		fmt.Fprintln(w, "The files are written and the labels are released already.")
	}
	if len(e.Notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range e.Notes {
		fmt.Fprintln(w, style.Wrap("Note: "+text.Line(note), ""))
	}
}

// Exported says how to finish an export in dir. variables are Terraform's flags
// for the variables that were given. Only slipway can lead Terraform to a simulated cluster.
func Exported(w io.Writer, style Style, dir string, variables []string, simulated bool) {
	apply := terraformCommand(dir, append([]string{"apply"}, variables...)...)
	if simulated {
		apply = "slipway terraform --sim" + strings.TrimPrefix(apply, "terraform")
	}
	fmt.Fprintf(w, "\n%s Commit the files, then have Terraform import (with OpenTofu, type tofu):\n  %s\n  %s\n", style.Green("Exported."),
		style.Cyan(terraformCommand(dir, "init")), style.Cyan(apply))
}

func terraformCommand(dir string, args ...string) string {
	if dir != "." {
		args = slices.Insert(args, 0, "-chdir="+dir)
	}
	return text.Command(append([]string{"terraform"}, args...)...)
}
