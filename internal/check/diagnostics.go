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
	ruled := map[line]bool{}
	for _, f := range r.Findings {
		if f.Severity == Error && f.Line > 0 {
			ruled[line{f.File, f.Line}] = true
		}
	}
	for _, d := range diags {
		where := diag.Range(d)
		words := redact.String(strings.TrimSpace(strings.TrimSuffix(d.Summary, ".") + ". " + d.Detail))
		switch {
		case d.Severity == hcl.DiagError && ruled[line{where.Filename, where.Start.Line}]:
		case d.Severity == hcl.DiagError:
			entry, _ := cause.Lookup(cause.ConfigInvalid)
			if d.Summary == load.DuplicateName {
				entry.ID, entry.Fix = cause.AlreadyExists, "Rename one of the two."
			}
			if where.Start.Line == 0 {
				entry.Fix = "Mend that, and run the check again."
			}
			r.Add(options, Finding{Cause: entry.ID, Severity: Error, File: where.Filename, Line: where.Start.Line, Message: words, Fix: entry.Fix})
		case d.Extra != fields.Unchecked:
			notes = append(notes, d)
		case where.Filename != "":
			r.AddUnchecked(options, cause.FieldInvalid, diag.Place(where)+": "+words)
		default:
			r.AddUnchecked(options, cause.FieldInvalid, words)
		}
	}
	r.Sort()
	return notes
}
