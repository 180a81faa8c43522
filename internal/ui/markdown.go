package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/check"
	"slipway/internal/plan/impact"
	"slipway/internal/spec"
)

// GitHub takes a comment of up to 65,536 characters. Each section has its own
// share of bytes, so that a long one cannot crowd out another.
const (
	errorsRoom    = 22_000
	impactRoom    = 18_000
	warningsRoom  = 16_000
	notesRoom     = 5_000
	mostTableRows = 50
)

// ReportMarkdown prints a report as a comment for a pull request, worst first.
func ReportMarkdown(w io.Writer, report check.Report) error {
	errors := slices.DeleteFunc(slices.Clone(report.Findings), func(f check.Finding) bool { return f.Severity != check.Error })
	warnings := slices.DeleteFunc(slices.Clone(report.Findings), func(f check.Finding) bool { return f.Severity == check.Error })
	page := text.Join("\n",
		"### slipway: "+markdownVerdict(report)+"\n",
		findingsSection("Errors", errors, errorsRoom),
		impactSection(report.Impact),
		findingsSection("Warnings", warnings, warningsRoom),
		notesSection(report))
	_, err := io.WriteString(w, page)
	return err
}

// headlines words the gravest effect of a plan.
var headlines = map[impact.Effect]string{
	impact.None:            "no running node is touched",
	impact.NodesAdded:      "no running node is touched",
	impact.ControlPlane:    "the control plane restarts",
	impact.NodesRemoved:    "nodes are removed",
	impact.NodesRecreated:  "nodes are recreated",
	impact.PoolReplaced:    "a node pool is replaced",
	impact.PoolDeleted:     "a node pool is deleted",
	impact.ClusterReplaced: "a cluster is replaced",
	impact.ClusterDeleted:  "a cluster is deleted",
}

func markdownVerdict(report check.Report) string {
	gravest := report.Impact.Gravest()
	effect := headlines[gravest]
	isCertain := func(entry *impact.Entry) bool { return !entry.Uncertain }
	switch {
	case gravest <= impact.NodesAdded && len(report.Impact.Unknown) > 0:
		effect = "impact not known"
	case gravest == impact.NodesRecreated && !slices.ContainsFunc(report.Impact.AtLeast(gravest), isCertain):
		effect = "may recreate nodes"
	}
	count := func(severity check.Severity) string {
		if report.Count(severity) == 0 {
			return ""
		}
		return text.Count(report.Count(severity), string(severity))
	}
	return text.Join(", ", count(check.Error), effect, count(check.Warning))
}

func impactSection(assessed impact.Impact) string {
	var rows []string
	for _, entry := range assessed.AtLeast(impact.NodesAdded) {
		rows = append(rows, impactRow(entry))
	}
	table := ""
	if len(rows) > 0 {
		shown := fitting(rows[:min(len(rows), mostTableRows)], impactRoom)
		table = "| Effect | Resource | Nodes | What happens | Because of |\n|---|---|--:|---|---|\n" + strings.Join(shown, "") +
			leftOut(len(rows)-len(shown), "milder change")
	}
	harmless := ""
	if count := len(assessed.Entries) - len(rows); count > 0 {
		harmless = "Changed without touching a node: " + text.Count(count, "resource") + "."
	}
	closing := prose(text.Join(" ", harmless, describeGrowth(assessed.Growth), describeUnknown(assessed)))
	if closing != "" {
		closing += "\n"
	}
	return text.Join("\n", table, closing)
}

func impactRow(entry *impact.Entry) string {
	nodes := "not counted"
	if count := entry.Nodes(); !count.Unknown {
		nodes = strconv.FormatInt(count.N, 10)
	}
	effect := entry.Effect.String()
	if entry.Effect >= impact.NodesRemoved {
		effect = "**" + effect + "**"
	}
	resource := codeSpan(entry.Address)
	if entry.Source.Instance != nil && entry.Source.Type == spec.ClusterType && entry.ID.Pool != "" {
		resource += ", pool " + codeSpan(entry.ID.Pool)
	}
	happens := text.Join("; ", append([]string{describeEffect(entry)}, describeDetails(entry)...)...)
	cells := []string{effect, resource, nodes, prose(text.Sentence(happens)), prose(describeBecause(entry))}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func findingsSection(heading string, findings []check.Finding, room int) string {
	if len(findings) == 0 {
		return ""
	}
	// What would hurt running workloads goes before the rest, and no cause crowds out the others.
	slices.SortStableFunc(findings, hazardsFirst)
	var items []string
	for _, alike := range byCause(findings) {
		for _, finding := range alike[:min(len(alike), mostHazardsOfACause)] {
			items = append(items, findingItem(finding))
		}
	}
	shown := fitting(items, room)
	return "#### " + heading + "\n\n" + strings.Join(shown, "") + leftOut(len(findings)-len(shown), "more finding")
}

func hazardsFirst(a, b check.Finding) int {
	gravity := func(f check.Finding) int {
		if f.HazardOf == nil {
			return -1
		}
		return int(f.HazardOf.Effect)
	}
	return cmp.Compare(gravity(b), gravity(a))
}

// findingItem returns a list item that shows what is wrong, and folds the fix away.
func findingItem(finding check.Finding) string {
	headline, arithmetic, _ := strings.Cut(finding.Message, "\n")
	var item strings.Builder
	fmt.Fprintf(&item, "- **%s** (%s). %s\n", prose(title(finding)), codeSpan(string(finding.Cause)), prose(headline))
	item.WriteString("  <details><summary>Where, and how to fix it</summary>\n\n")
	if place := placeOf(finding, 0); place != "" {
		item.WriteString("  " + prose(text.Sentence(place)) + "\n\n")
	}
	for line := range strings.Lines(codeBlock(text.Join("\n", arithmetic, finding.Fix))) {
		item.WriteString("  " + line)
	}
	item.WriteString("\n  </details>\n")
	return item.String()
}

// notesSection holds the support dates, and what was not checked.
func notesSection(report check.Report) string {
	var notes []string
	for _, group := range byReason(report.Unchecked) {
		notes = append(notes, "- "+prose(fmt.Sprintf("Not checked: %s (%s).", strings.Join(group.causes, ", "), group.explanation()))+"\n")
	}
	for _, line := range describeSupports(report.Support) {
		notes = append(notes, "- "+prose(line)+"\n")
	}
	if len(notes) == 0 {
		return ""
	}
	summary := "Support dates"
	if len(report.Unchecked) > 0 {
		summary = text.Count(causesIn(report.Unchecked), "cause") + " not checked"
	}
	shown := fitting(notes, notesRoom)
	return "<details><summary>" + summary + "</summary>\n\n" + strings.Join(shown, "") + leftOut(len(notes)-len(shown), "more note") +
		"\n</details>\n"
}

// fitting returns the first items that together are no longer than room.
func fitting(items []string, room int) []string {
	for i, item := range items {
		room -= len(item)
		if room < 0 {
			return items[:i]
		}
	}
	return items
}

func leftOut(count int, noun string) string {
	if count == 0 {
		return ""
	}
	return "\nLeft out for length: " + text.Count(count, noun) + ". `slipway check --format json` lists all.\n"
}
