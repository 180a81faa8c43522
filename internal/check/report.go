package check

import (
	"cmp"
	"slices"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/plan/impact"
)

// Severity is how sure a finding is to stop the work.
type Severity string

// The severities.
const (
	// Error is what Google, or Terraform's provider, is known to refuse.
	Error Severity = "error"
	// Warning is what may fail, or will fail only later.
	Warning Severity = "warning"
)

// Finding is one thing that would go wrong. Its text is safe to print.
type Finding struct {
	Cause    cause.ID `json:"cause"`
	Severity Severity `json:"severity"`
	Address  string   `json:"address"`
	// File is "" and Line 0 when there is no source, as for a bare plan.
	File string `json:"file"`
	Line int    `json:"line"`
	// Message says what will happen. Its lines after the first hold arithmetic.
	Message string `json:"message"`
	// Fix is prose, followed by commands or HCL on lines indented by two spaces.
	Fix string `json:"fix"`
	// HazardOf is the change that would hurt a running workload, if this finding is such a hazard.
	HazardOf *impact.Entry `json:"-"`
}

// Unchecked is a cause that could be neither found nor ruled out.
type Unchecked struct {
	Cause  cause.ID `json:"cause"`
	Reason string   `json:"reason"`
}

// Report is the outcome of a run. What it does not mention has passed.
type Report struct {
	// Findings has errors first, and then follows the files.
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked"`
	// Clusters is how many clusters were looked at, and Unchanged how many of
	// them exist as declared.
	Clusters  int `json:"clusters"`
	Unchanged int `json:"unchanged"`
	// Ignored counts the findings that Options.Skip or a comment silenced.
	Ignored int `json:"ignored"`
	// Impact and Support are filled in by AddImpact and AddSupport.
	Impact  impact.Impact `json:"-"`
	Support []Support     `json:"support,omitempty"`
}

// Count returns the number of findings of a severity.
func (r Report) Count(severity Severity) int {
	n := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

// Failed reports whether there is an error.
func (r Report) Failed() bool { return r.Count(Error) > 0 }

// Add adds findings, unless their cause is skipped.
func (r *Report) Add(options Options, findings ...Finding) {
	for _, finding := range findings {
		if slices.Contains(options.Skip, finding.Cause) {
			r.Ignored++
			continue
		}
		finding.Address, finding.File = text.Line(finding.Address), text.Clean(finding.File)
		finding.Message, finding.Fix = text.Clean(finding.Message), text.Clean(finding.Fix)
		r.Findings = append(r.Findings, finding)
	}
}

// addFiltered adds findings without those that a comment silences, and without sensitive values.
func (r *Report) addFiltered(options Options, comments *ignoreComments, mask *redact.Mask, findings []found) {
	for _, f := range findings {
		if comments.silences(f) {
			r.Ignored++
			continue
		}
		f.Message, f.Fix = mask.Replace(f.Message), mask.Replace(f.Fix)
		r.Add(options, f.Finding)
	}
}

// AddUnchecked notes that a cause was not checked, unless it is skipped.
func (r *Report) AddUnchecked(options Options, id cause.ID, reason string) {
	if !slices.Contains(options.Skip, id) {
		r.Unchecked = append(r.Unchecked, Unchecked{id, redact.String(text.Line(reason))})
	}
}

// Sort puts the report in the order in which it is shown, without repeats.
func (r *Report) Sort() {
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Address, b.Address), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Message, b.Message))
	})
	r.Findings = slices.Compact(r.Findings)
	slices.SortFunc(r.Unchecked, func(a, b Unchecked) int {
		return cmp.Or(cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Reason, b.Reason))
	})
	r.Unchecked = slices.Compact(r.Unchecked)
}
