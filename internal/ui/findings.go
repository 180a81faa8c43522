package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/check/facts"
	"slipway/internal/plan/impact"
)

// Findings prints a report beside other work: the findings, and one line if
// something was not checked. It prints nothing if everything passed. Hazards
// that are only warnings are left to Impact.
func Findings(w io.Writer, style Style, report check.Report) {
	findings(w, style, report, "slipway check")
}

// findings is Findings with the command or flag that gives the whole report.
func findings(w io.Writer, style Style, report check.Report, wholeReport string) {
	printFindings(w, style, report.Findings)
	groups := byReason(report.Unchecked)
	if len(groups) == 0 {
		return
	}
	words := fmt.Sprintf("Not checked: %s (%s)", strings.Join(groups[0].causes, ", "), groups[0].reason)
	if len(groups) > 1 {
		words += fmt.Sprintf(", and more for %s that `%s` lists", text.Count(len(groups)-1, "other reason"), wholeReport)
	}
	fmt.Fprintf(w, "%s\n\n", style.Dim(style.Wrap(words+".", "")))
}

// Report prints the whole of a report, and ends with its verdict.
func Report(w io.Writer, style Style, report check.Report) {
	printFindings(w, style, report.Findings)
	if report.Impact.Changes {
		printImpact(w, style, report)
		fmt.Fprintln(w)
	}
	if lines := describeSupports(report.Support); len(lines) > 0 {
		fmt.Fprintf(w, "%s\n\n", style.Wrap(strings.Join(lines, "\n"), ""))
	}
	printUnchecked(w, style, report)
	fmt.Fprintln(w, verdict(style, report))
}

func printUnchecked(w io.Writer, style Style, report check.Report) {
	unknownImpact := describeUnknown(report.Impact)
	if len(report.Unchecked) == 0 && unknownImpact == "" {
		return
	}
	fmt.Fprintln(w, style.Bold("Not checked"))
	for _, group := range byReason(report.Unchecked) {
		fmt.Fprintln(w, style.Wrap(group.explanation(), "  "))
		fmt.Fprintln(w, style.Dim(style.Wrap(strings.Join(group.causes, ", "), "    ")))
	}
	if unknownImpact != "" {
		fmt.Fprintln(w, style.Wrap(unknownImpact, "  "))
	}
	fmt.Fprintln(w)
}

func verdict(style Style, report check.Report) string {
	errors, warnings := report.Count(check.Error), report.Count(check.Warning)
	var words string
	switch {
	case errors > 0:
		words = style.Red(text.Count(errors, "error")) + ", " + text.Count(warnings, "warning")
	case warnings > 0:
		words = "No errors, " + style.Yellow(text.Count(warnings, "warning"))
	case report.Clusters == 0 && len(report.Impact.Entries) == 0:
		return "No GKE cluster or node pool was found to check."
	case len(report.Unchecked) > 0:
		words = "Nothing found"
	default:
		words = style.Green("Nothing found")
	}
	if report.Clusters > 0 {
		words += " in " + text.Count(report.Clusters, "cluster")
	}
	if report.Unchanged > 0 {
		words += fmt.Sprintf(" (%d unchanged)", report.Unchanged)
	}
	if report.Ignored > 0 {
		words += fmt.Sprintf("; %s ignored", text.Count(report.Ignored, "finding"))
	}
	if len(report.Unchecked) > 0 {
		words += fmt.Sprintf("; %s not checked", text.Count(causesIn(report.Unchecked), "cause"))
	}
	return text.Join(" ", describeUnread(style, report), words+".")
}

// describeUnread returns the sentence that keeps "nothing found" from passing for a clean bill, or "".
func describeUnread(style Style, report check.Report) string {
	unread := slices.DeleteFunc(slices.Clone(report.Impact.Unknown), func(cluster impact.Unknown) bool {
		return !cluster.Named || cluster.Reason == facts.Offline
	})
	switch {
	case len(unread) == 0 || report.Failed():
		return ""
	case len(unread) < report.Clusters:
		return style.Yellow(text.Count(len(unread), "cluster") + " could not be read.")
	}
	return style.Yellow("The project could not be read, so this check is incomplete.")
}

// causesIn counts the different causes. One may be unchecked for several reasons.
func causesIn(unchecked []check.Unchecked) int {
	causes := map[cause.ID]bool{}
	for _, u := range unchecked {
		causes[u.Cause] = true
	}
	return len(causes)
}

// printFindings prints each finding, but once only where the instances of a block share it.
func printFindings(w io.Writer, style Style, findings []check.Finding) {
	withoutAddress := func(f check.Finding) check.Finding {
		f.Address = ""
		return f
	}
	instances := map[check.Finding]int{}
	for _, f := range findings {
		instances[withoutAddress(f)]++
	}
	for _, f := range findings {
		count := instances[withoutAddress(f)]
		shownWithImpact := f.HazardOf != nil && f.Severity != check.Error
		if count == 0 || shownWithImpact {
			continue
		}
		delete(instances, withoutAddress(f))
		printFinding(w, style, f, count-1)
	}
}

// printFinding prints a finding that a number of other instances have too.
func printFinding(w io.Writer, style Style, f check.Finding, others int) {
	label := style.Yellow("Warning:")
	if f.Severity == check.Error {
		label = style.Red("Error:")
	}
	fmt.Fprintf(w, "%s %s %s\n", label, style.Bold(title(f)), style.Dim("["+string(f.Cause)+"]"))
	if place := placeOf(f, others); place != "" {
		fmt.Fprintln(w, "  "+place)
	}
	headline, arithmetic, _ := strings.Cut(f.Message, "\n")
	fmt.Fprintln(w, style.Wrap(headline, "  "))
	for line := range strings.Lines(arithmetic) {
		fmt.Fprintln(w, "    "+strings.TrimSpace(line))
	}
	remedy(w, style, f.Fix)
	fmt.Fprintln(w)
}

func title(f check.Finding) string {
	entry, _ := cause.Lookup(f.Cause)
	return entry.Title
}

func placeOf(f check.Finding, others int) string {
	var parts []string
	if f.File != "" {
		parts = append(parts, "on "+Place(hcl.Range{Filename: f.File, Start: hcl.Pos{Line: f.Line}}))
	}
	if f.Address != "" {
		parts = append(parts, "in "+f.Address)
	}
	if others > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", others))
	}
	return strings.Join(parts, ", ")
}

// sharedReason is the causes that were not checked for one reason.
type sharedReason struct {
	reason string
	causes []string
}

// explanation returns the reason in words that stand alone.
func (s sharedReason) explanation() string {
	if s.reason == facts.Offline {
		return "--offline reads nothing from Google"
	}
	return s.reason
}

// byReason groups what was not checked, with the reason that hides most causes first.
func byReason(unchecked []check.Unchecked) []sharedReason {
	var groups []sharedReason
	position := map[string]int{}
	for _, u := range unchecked {
		if _, seen := position[u.Reason]; !seen {
			position[u.Reason] = len(groups)
			groups = append(groups, sharedReason{reason: u.Reason})
		}
		group := &groups[position[u.Reason]]
		group.causes = append(group.causes, string(u.Cause))
	}
	slices.SortStableFunc(groups, func(a, b sharedReason) int { return len(b.causes) - len(a.causes) })
	return groups
}

// ReportFields holds the keys that the JSON of check and that of plan share. No list is null.
type ReportFields struct {
	Findings  []check.Finding   `json:"findings"`
	Unchecked []check.Unchecked `json:"unchecked"`
	Impact    []impact.Summary  `json:"impact"`
	Growth    impact.Growth     `json:"growth"`
	// UnknownImpact lists the clusters that Impact says nothing of, because they could not be read.
	UnknownImpact []impact.Unknown `json:"unknown_impact,omitempty"`
}

// FieldsOf returns a report's ReportFields.
func FieldsOf(report check.Report) ReportFields {
	return ReportFields{
		Findings:      append([]check.Finding{}, report.Findings...),
		Unchecked:     append([]check.Unchecked{}, report.Unchecked...),
		Impact:        report.Impact.Summaries(),
		Growth:        report.Impact.Growth,
		UnknownImpact: report.Impact.Unknown,
	}
}

// ReportJSON prints a report as one JSON document.
func ReportJSON(w io.Writer, report check.Report) error {
	return jsonDocument(w, struct {
		ReportFields
		Clusters  int             `json:"clusters"`
		Unchanged int             `json:"unchanged"`
		Ignored   int             `json:"ignored"`
		Support   []check.Support `json:"support,omitempty"`
	}{FieldsOf(report), report.Clusters, report.Unchanged, report.Ignored, report.Support})
}
