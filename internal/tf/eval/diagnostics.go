package eval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
)

func errorAt(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return diag.Error(at, summary, fmt.Sprintf(format, args...))
}

func warningAt(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return diag.Warning(at, summary, fmt.Sprintf(format, args...))
}

// sentence is a diagnostic on one line, for a Why.
func sentence(d *hcl.Diagnostic) string {
	s := d.Summary
	if d.Detail != "" {
		s += ": " + d.Detail
	}
	if d.Subject != nil {
		s = diag.Place(*d.Subject) + ": " + s
	}
	return s
}

// tidy is diag.Tidy, but keeps only a few of the problems that differ just in
// their details, as those of a block's instances do.
func tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	type kind struct {
		at      hcl.Range
		summary string
	}
	const perPlace = 3
	seen := map[kind]int{}
	return slices.DeleteFunc(diag.Tidy(diags), func(d *hcl.Diagnostic) bool {
		k := kind{diag.Range(d), d.Summary}
		seen[k]++
		return d.Subject != nil && seen[k] > perPlace
	})
}

// withoutDetails returns diags without any detail that could quote a value.
func withoutDetails(diags hcl.Diagnostics) hcl.Diagnostics {
	safe := make(hcl.Diagnostics, len(diags))
	for i, d := range diags {
		safe[i] = d
		switch d.Summary {
		case "Unsupported attribute", "Invalid operand", "Call to unknown function",
			"Not enough function arguments", "Too many function arguments":
		default:
			hidden := *d
			hidden.Detail = "The details are not shown, because the expression uses a sensitive value."
			safe[i] = &hidden
		}
	}
	return safe
}

// withoutContext returns copies of diags without the expression and its
// context, from which HCL's printer would show values.
func withoutContext(diags hcl.Diagnostics) hcl.Diagnostics {
	copies := make(hcl.Diagnostics, len(diags))
	for i, d := range diags {
		copies[i] = &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary, Detail: d.Detail, Subject: d.Subject}
	}
	return copies
}

// nearest is text.Nearest for a module's first few mistakes. Each costs a pass
// over every name, and one rename can break a whole fleet.
func (m *module) nearest(name string, names []string) string {
	const maxComparisons = 100_000
	m.suggested += len(names)
	if m.suggested > maxComparisons {
		return ""
	}
	return text.Nearest(name, names)
}

// suggest is text.DidYouMean within the same bound.
func (m *module) suggest(name string, names []string) string {
	if nearest := m.nearest(name, names); nearest != "" {
		return text.DidYouMean(name, []string{nearest})
	}
	return ""
}
