// Package diag makes and orders the problems that are reported in users' files.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// New returns a problem. It has no subject if the range names no file.
func New(severity hcl.DiagnosticSeverity, at hcl.Range, summary, detail string) *hcl.Diagnostic {
	d := &hcl.Diagnostic{Severity: severity, Summary: summary, Detail: detail}
	if at.Filename != "" {
		d.Subject = &at
	}
	return d
}

// Error returns a problem that stops the run.
func Error(at hcl.Range, summary, detail string) *hcl.Diagnostic {
	return New(hcl.DiagError, at, summary, detail)
}

// Warning returns a problem that does not stop the run.
func Warning(at hcl.Range, summary, detail string) *hcl.Diagnostic {
	return New(hcl.DiagWarning, at, summary, detail)
}

// Range returns where a problem is, which is the zero range if it has no subject.
func Range(d *hcl.Diagnostic) hcl.Range { return *cmp.Or(d.Subject, &hcl.Range{}) }

// Place returns "main.tf:12", or as much of that as the range has.
func Place(at hcl.Range) string {
	if at.Filename == "" || at.Start.Line == 0 {
		return at.Filename
	}
	return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line)
}

// Tidy returns the problems in the order of their files and lines, without
// repeats: the instances of one block share its mistakes.
func Tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	type identity struct {
		at              hcl.Range
		summary, detail string
	}
	seen := map[identity]bool{}
	var kept hcl.Diagnostics
	for _, d := range diags {
		id := identity{Range(d), d.Summary, d.Detail}
		if !seen[id] {
			seen[id] = true
			kept = append(kept, d)
		}
	}
	slices.SortStableFunc(kept, func(a, b *hcl.Diagnostic) int {
		first, second := Range(a), Range(b)
		return cmp.Or(cmp.Compare(first.Filename, second.Filename), cmp.Compare(first.Start.Byte, second.Start.Byte))
	})
	return kept
}
