package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/check"
	"slipway/internal/plan/impact"
	"slipway/internal/spec"
)

// mostHazardsOfACause bounds the warnings of one cause that are spelt out under an entry.
const mostHazardsOfACause = 8

// Impact shows, after a blank line, what a plan does to running nodes: the gravest
// change first, each with its hazards. A harmless plan gets one line, and an
// empty plan none.
func Impact(w io.Writer, style Style, report check.Report) {
	if report.Impact.Changes {
		fmt.Fprintln(w)
		printImpact(w, style, report)
	}
}

func printImpact(w io.Writer, style Style, report check.Report) {
	hazards := hazardsByEntry(report.Findings)
	var shown []*impact.Entry
	for _, entry := range report.Impact.Entries {
		if isWorthTelling(entry) || len(hazards[entry]) > 0 {
			shown = append(shown, entry)
		}
	}
	growth := describeGrowth(report.Impact.Growth)
	if len(shown) == 0 {
		fmt.Fprintln(w, style.Dim(style.Wrap(text.Join(" ", "Impact: no running node is touched.", growth), "")))
		return
	}

	fmt.Fprintln(w, style.Bold("Impact on what is running:"))
	for _, entry := range shown {
		fmt.Fprintln(w)
		printEntry(w, style, entry)
		printHazards(w, style, hazards[entry])
	}
	fmt.Fprintf(w, "\n%s\n", style.Wrap(cmp.Or(growth, "In all: no change in nodes, vCPUs, memory or GPUs."), "  "))
}

// isWorthTelling reports whether an entry needs more words than the totals.
func isWorthTelling(entry *impact.Entry) bool {
	return entry.Effect > impact.NodesAdded && !entry.WithCluster
}

func hazardsByEntry(findings []check.Finding) map[*impact.Entry][]check.Finding {
	byEntry := map[*impact.Entry][]check.Finding{}
	for _, finding := range findings {
		if finding.HazardOf != nil {
			byEntry[finding.HazardOf] = append(byEntry[finding.HazardOf], finding)
		}
	}
	return byEntry
}

func printEntry(w io.Writer, style Style, entry *impact.Entry) {
	paint := style.Yellow
	if entry.Effect >= impact.PoolReplaced {
		paint = style.Red
	}
	name := text.Line(entry.ID.Name())
	line := style.Wrap(name+": "+describeEffect(entry), "  ")
	fmt.Fprintln(w, strings.Replace(line, name+":", paint(style.Bold(name+":")), 1))
	if because := describeBecause(entry); because != "" {
		fmt.Fprintln(w, style.Wrap("because of "+because, "    "))
	}
	for _, detail := range describeDetails(entry) {
		fmt.Fprintln(w, style.Wrap(detail, "    "))
	}
}

// printHazards lists an entry's hazards, a cause at a time.
func printHazards(w io.Writer, style Style, hazards []check.Finding) {
	for _, alike := range byCause(hazards) {
		shown := alike[:min(len(alike), mostHazardsOfACause)]
		for i, hazard := range shown {
			printHazard(w, style, hazard)
			// A fix is given once for the hazards that share it. That of an error is left to Findings.
			nextSharesFix := i+1 < len(shown) && shown[i+1].Fix == hazard.Fix
			if hazard.Severity != check.Error && !nextSharesFix {
				printFix(w, style, hazard.Fix)
			}
		}
		if more := len(alike) - len(shown); more > 0 {
			fmt.Fprintf(w, "      and %d more of this kind, which --json lists\n", more)
		}
	}
}

// byCause splits sorted findings into runs of the same cause and severity.
func byCause(findings []check.Finding) [][]check.Finding {
	var runs [][]check.Finding
	for i, finding := range findings {
		if i == 0 || finding.Cause != findings[i-1].Cause || finding.Severity != findings[i-1].Severity {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], finding)
	}
	return runs
}

func printHazard(w io.Writer, style Style, hazard check.Finding) {
	mark := style.Yellow("!")
	if hazard.Severity == check.Error {
		mark = style.Red("x")
	}
	wrapped := style.Wrap(hazard.Message+" ["+string(hazard.Cause)+"]", "      ")
	fmt.Fprintln(w, "    "+mark+" "+strings.TrimLeft(wrapped, " "))
}

func printFix(w io.Writer, style Style, fix string) {
	var plain strings.Builder
	narrower := style
	narrower.Width = max(0, style.Width-4)
	remedy(&plain, narrower, fix)
	for line := range strings.Lines(plain.String()) {
		fmt.Fprint(w, "    "+line)
	}
}

// Support says, after a blank line, when support for each cluster's version ends
// and what GKE will upgrade it to.
func Support(w io.Writer, style Style, supports []check.Support) {
	if lines := describeSupports(supports); len(lines) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Wrap(strings.Join(lines, "\n"), ""))
	}
}

// describeSupports returns a sentence for each group of clusters of which GKE told the same.
func describeSupports(supports []check.Support) []string {
	var told []string
	clusters := map[string][]string{}
	for _, support := range supports {
		words := describeSupport(support)
		if words == "" {
			continue
		}
		if clusters[words] == nil {
			told = append(told, words)
		}
		clusters[words] = append(clusters[words], text.Line(support.ID.Cluster))
	}
	var lines []string
	for _, words := range told {
		lines = append(lines, text.List(clusters[words])+": "+words+".")
	}
	return lines
}

func describeSupport(support check.Support) string {
	var ends, target string
	if !support.Ends.IsZero() {
		kind, verb := "standard", "ends"
		if support.Extended {
			kind = "extended"
		}
		if support.Ends.Before(time.Now()) {
			verb = "ended"
		}
		ends = fmt.Sprintf("%s support for %s %s on %s", kind, spec.MinorVersion(support.Version.Minor()), verb,
			support.Ends.Format(time.DateOnly))
	}
	if support.Target != "" {
		target = fmt.Sprintf("GKE will upgrade to %s", support.Target)
		if support.Paused {
			target += " once automatic upgrades resume"
		}
	}
	return text.Join("; ", ends, target)
}
