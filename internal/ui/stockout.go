package ui

import (
	"fmt"
	"io"
	"strings"

	"slipway/internal/advise/stockout"
	"slipway/internal/base/text"
	"slipway/internal/track/event"
)

// WaysOut shows, for each pool that met a stockout, what else could be tried.
func WaysOut(w io.Writer, style Style, all []stockout.Advice) {
	for _, advice := range all {
		fmt.Fprintf(w, "\n%s\n", style.Bold("Ways out of the stockout in "+text.Line(advice.Pool.Name())))
		for _, line := range wayOutLines(advice) {
			fmt.Fprintln(w, "  "+line)
		}
	}
}

// NoteWayOut returns a function that shows advice at once, among a run's progress.
func NoteWayOut(emit event.Sink) func(stockout.Advice) {
	return func(advice stockout.Advice) { emit.Note(advice.Pool, strings.Join(wayOutLines(advice), "\n")) }
}

// wayOutLines returns the advice on one stockout as clean lines.
func wayOutLines(advice stockout.Advice) []string {
	hardware := text.Join(" with ", string(advice.Machine), strings.Join(advice.GPUs, " and "))
	lines := []string{fmt.Sprintf("No other zone of the region is known to offer %s and be allowed.", hardware)}
	if len(advice.Zones) > 0 {
		lines[0] = fmt.Sprintf("%s is also offered in %s. Google does not say which has stock.", hardware, strings.Join(advice.Zones, ", "))
	}
	if advice.OtherMachine != "" {
		lines = append(lines, fmt.Sprintf("The nearest machine type of another family that fits the quota is %s.", advice.OtherMachine))
	}
	for i, edit := range advice.Edits {
		lead := "To try again"
		if i > 0 {
			lead = "Or"
		}
		lines = append(lines, fmt.Sprintf("%s, %s:", lead, editPlace(edit)))
		for line := range strings.SplitSeq(edit.HCL, "\n") {
			lines = append(lines, "    "+line)
		}
		lines = append(lines, "  "+editConsequence(edit.Consequence))
	}
	if len(advice.Edits) == 0 {
		lines = append(lines, "Try again later, or in another region.")
	}
	for i, line := range lines {
		lines[i] = text.Clean(line)
	}
	return lines
}

func editPlace(edit stockout.Edit) string {
	switch {
	case edit.File == "":
		return "set this in " + edit.Address
	case edit.Adds:
		return fmt.Sprintf("add this to the block at %s:%d", edit.File, edit.Line)
	}
	return fmt.Sprintf("change %s:%d to", edit.File, edit.Line)
}

func editConsequence(consequence stockout.Consequence) string {
	switch consequence {
	case stockout.MovesNodes:
		return "This replaces no pool. Nodes in the zones that are left out are removed."
	case stockout.RecreatesNodes:
		return "This replaces no pool, but GKE recreates each of its nodes."
	case stockout.MakesNewCluster:
		return "This replaces the cluster: another location is another cluster, and the old one has to be deleted."
	}
	return "This replaces nothing that has run."
}
