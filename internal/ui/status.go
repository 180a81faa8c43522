package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/plan"
)

// longestInCell is the length from which a message goes below the table.
const longestInCell = 60

// Status shows a table of clusters and their pools, then what is undeclared.
func Status(w io.Writer, style Style, rows []engine.Row, p *plan.Plan) {
	var page strings.Builder
	var footnotes []string
	table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tLOCATION\tSTATUS\tVERSION\tVMS\tNOTE")
	for _, row := range rows {
		vms, percent := "", ""
		if row.VMs != nil {
			vms = fmt.Sprintf("%d/%d", row.VMs.Ready, row.VMs.Total)
		}
		if row.Percent != nil {
			percent = fmt.Sprintf("%d%%", *row.Percent)
		}
		message := text.Line(row.Message)
		if len(message) > longestInCell {
			if !slices.Contains(footnotes, message) {
				footnotes = append(footnotes, message)
			}
			message = fmt.Sprintf("see [%d]", slices.Index(footnotes, message)+1)
		}
		note := text.Join("; ", text.Join(" ", row.Operation, row.Stage, percent), message, statusNote(row.Action))
		cells := []string{row.ID.Name(), row.ID.Location, row.Status, row.Version, vms, note}
		for i, cell := range cells {
			cells[i] = text.Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	for line := range strings.Lines(page.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
	for i, message := range footnotes {
		fmt.Fprintf(w, "\n%s\n", style.Wrap(fmt.Sprintf("[%d] %s", i+1, message), ""))
	}
	undeclared(w, style, p)
}

func statusNote(action plan.Action) string {
	switch action {
	case plan.Create:
		return "to be created"
	case plan.Update:
		return "differs from the files"
	case plan.Rebuild:
		return "apply rebuilds it"
	case plan.Delete:
		return "to be removed"
	case plan.Refused:
		return "apply would refuse"
	}
	return ""
}
