package check

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/redact"
	"slipway/internal/cause"
	"slipway/internal/fields"
	"slipway/internal/load"
)

// AddDiagnostics takes into the report what came of reading the files: an
// error as a finding, and an argument that was passed over as not checked. It
// returns the notes that are neither.
func (r *Report) AddDiagnostics(options Options, diags hcl.Diagnostics) (notes hcl.Diagnostics) {
	// Where a rule has found an error, it says more than the reader does.
	hasError := map[line]bool{}
	for _, f := range r.Findings {
		if f.Severity == Error && f.Line > 0 {
			hasError[line{f.File, f.Line}] = true
		}
	}
	for _, d := range diags {
		where := diag.Range(d)
		switch {
		case d.Severity == hcl.DiagError:
			if !hasError[line{where.Filename, where.Start.Line}] {
				r.Add(options, findingOf(d))
			}
		case d.Extra != fields.Unchecked:
			notes = append(notes, d)
		case where.Filename == "":
			r.AddUnchecked(options, cause.FieldInvalid, messageOf(d))
		default:
			r.AddUnchecked(options, cause.FieldInvalid, diag.Place(where)+": "+messageOf(d))
		}
	}
	r.Sort()
	return notes
}

func messageOf(d *hcl.Diagnostic) string {
	return redact.String(strings.TrimSpace(strings.TrimSuffix(d.Summary, ".") + ". " + d.Detail))
}

// findingOf returns the finding for a mistake in the files.
func findingOf(d *hcl.Diagnostic) Finding {
	where := diag.Range(d)
	entry, _ := cause.Lookup(cause.ConfigInvalid)
	finding := Finding{Cause: entry.ID, Severity: Error, File: where.Filename, Line: where.Start.Line, Message: messageOf(d), Fix: entry.Fix}
	if d.Summary == load.DuplicateName {
		finding.Cause, finding.Fix = cause.AlreadyExists, "Rename one of the two."
	}
	if finding.Line == 0 {
		finding.Fix = "Correct that, and run the check again."
	}
	return finding
}
