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
)

// Findings prints a report beside other work: the findings, and one line if
// something was not checked. It prints nothing if everything passed.
func Findings(w io.Writer, style Style, report check.Report) {
	findings(w, style, report, "slipway check")
}

// findings is Findings with the command or flag that gives the whole report.
func findings(w io.Writer, style Style, report check.Report, whole string) {
	printFindings(w, style, report.Findings)
	if groups := byReason(report.Unchecked); len(groups) > 0 {
		words := fmt.Sprintf("Not checked: %s (%s)", strings.Join(groups[0].causes, ", "), groups[0].reason)
		if len(groups) > 1 {
			words += fmt.Sprintf(", and more for %s that `%s` lists", text.Count(len(groups)-1, "other reason"), whole)
		}
		fmt.Fprintf(w, "%s\n\n", style.Dim(style.Wrap(words+".", "")))
	}
}

// Report prints the whole of a report, and ends with its verdict.
func Report(w io.Writer, style Style, report check.Report) {
	printFindings(w, style, report.Findings)
	groups := byReason(report.Unchecked)
	if len(groups) > 0 {
		fmt.Fprintln(w, style.Bold("Not checked"))
		for _, group := range groups {
			reason := group.reason
			if reason == facts.Offline {
				reason = "--offline reads nothing from Google"
			}
			fmt.Fprintf(w, "%s\n%s\n", style.Wrap(reason, "  "), style.Dim(style.Wrap(strings.Join(group.causes, ", "), "    ")))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, verdict(style, report))
}

func verdict(style Style, report check.Report) string {
	errors, warnings := report.Count(check.Error), report.Count(check.Warning)
	var words string
	switch {
	case errors > 0:
		words = style.Red(text.Count(errors, "error")) + ", " + text.Count(warnings, "warning")
	case warnings > 0:
		words = "No errors, " + style.Yellow(text.Count(warnings, "warning"))
	case report.Clusters == 0:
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
	causes := slices.CompactFunc(slices.Clone(report.Unchecked), func(a, b check.Unchecked) bool { return a.Cause == b.Cause })
	if len(causes) > 0 {
		words += fmt.Sprintf("; %s not checked", text.Count(len(causes), "cause"))
	}
	return words + "."
}

// printFindings shows once what a block's instances share.
func printFindings(w io.Writer, style Style, findings []check.Finding) {
	anonymous := func(f check.Finding) check.Finding {
		f.Address = ""
		return f
	}
	sharers := map[check.Finding]int{}
	for _, f := range findings {
		sharers[anonymous(f)]++
	}
	for _, f := range findings {
		n := sharers[anonymous(f)]
		if n == 0 {
			continue
		}
		delete(sharers, anonymous(f))
		label := style.Yellow("Warning:")
		if f.Severity == check.Error {
			label = style.Red("Error:")
		}
		fmt.Fprintf(w, "%s %s %s\n", label, style.Bold(title(f)), style.Dim("["+string(f.Cause)+"]"))
		if place := placeOf(f, n-1); place != "" {
			fmt.Fprintln(w, "  "+place)
		}
		headline, sums, _ := strings.Cut(f.Message, "\n")
		fmt.Fprintln(w, style.Wrap(headline, "  "))
		for line := range strings.Lines(sums) {
			fmt.Fprintln(w, "    "+strings.TrimSpace(line))
		}
		remedy(w, style, f.Fix)
		fmt.Fprintln(w)
	}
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

// byReason groups what was not checked, the reason that hides most first.
func byReason(unchecked []check.Unchecked) (groups []sharedReason) {
	index := map[string]int{}
	for _, u := range unchecked {
		i, seen := index[u.Reason]
		if !seen {
			i, index[u.Reason] = len(groups), len(groups)
			groups = append(groups, sharedReason{reason: u.Reason})
		}
		groups[i].causes = append(groups[i].causes, string(u.Cause))
	}
	slices.SortStableFunc(groups, func(a, b sharedReason) int { return len(b.causes) - len(a.causes) })
	return groups
}

// ReportJSON prints a report as one JSON document.
func ReportJSON(w io.Writer, report check.Report) error {
	report.Findings = append([]check.Finding{}, report.Findings...)
	report.Unchecked = append([]check.Unchecked{}, report.Unchecked...)
	return jsonDocument(w, report)
}
