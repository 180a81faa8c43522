package ui

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// table writes rows of clean cells in aligned columns, with no space at the ends of lines.
func table(w io.Writer, rows [][]string) {
	var page strings.Builder
	columns := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	for line := range strings.Lines(page.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}
