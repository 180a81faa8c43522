package ui

import (
	"fmt"
	"io"

	"slipway/internal/advise/scaffold"
	"slipway/internal/base/text"
)

// NewFolder says what `slipway new` wrote and why, and ends with the commands to run next.
func NewFolder(w io.Writer, style Style, path string, folder scaffold.Folder, next []string) {
	id := folder.Cluster
	headline := fmt.Sprintf("Wrote %s: cluster %s in %s, project %s.", path, id.Cluster, id.Location, id.Project)
	fmt.Fprintln(w, style.Bold(text.Line(headline)))
	if len(folder.Reasons) > 0 {
		fmt.Fprint(w, "\nIt avoids these:\n")
	}
	for _, reason := range folder.Reasons {
		fmt.Fprintln(w, "  - "+text.Line(reason))
	}
	fmt.Fprint(w, "\nNext:\n")
	for _, command := range next {
		fmt.Fprintln(w, "  "+style.Cyan(command))
	}
}
