package ui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/plan/impact"
	"slipway/internal/spec"
)

// outsideCode returns a line of Markdown without its code spans, found as CommonMark finds them.
func outsideCode(line string) string {
	runs := backticks.FindAllStringIndex(line, -1)
	var outside strings.Builder
	from := 0
	for i := 0; i < len(runs); i++ {
		for j := i + 1; j < len(runs); j++ {
			if runs[j][1]-runs[j][0] == runs[i][1]-runs[i][0] {
				outside.WriteString(line[from:runs[i][0]])
				from, i = runs[j][1], j
				break
			}
		}
	}
	return outside.String() + line[from:]
}

func FuzzProseHoldsNoMarkup(f *testing.F) {
	for _, seed := range []string{
		"@octocat see #12 and https://example.com or www.example.com", "<img src=x> [a](b) **c** _d_ :tada:", "a`b ``c` `d e`. ` ```",
		"run `slipway apply`, then (`this`).", "x\n# heading\n| a |", "\x1b[31mred", `back\`, "&amp; $x$", "` ` @a ` `",
	} {
		f.Add(seed)
	}
	markup := regexp.MustCompile("[@#<>\\[\\]*_`|\\\\&$~/\n\x1b]|www\\.\\w|:\\w+:")
	f.Fuzz(func(t *testing.T, s string) {
		if got := prose(s); markup.MatchString(outsideCode(got)) {
			t.Errorf("%q gives %q", s, got)
		}
	})
}

func TestACommentOfAnySizeFitsAndKeepsTheWorst(t *testing.T) {
	var report check.Report
	long := strings.Repeat("a|`b ", 2000)
	for i := range 3000 {
		effect := impact.NodesRecreated
		if i == 0 {
			effect = impact.ClusterDeleted
		}
		report.Impact.Entries = append(report.Impact.Entries, &impact.Entry{
			Address: fmt.Sprint("resource", i, long), ID: spec.ID{Cluster: "c"}, Effect: effect, Because: []impact.Argument{{Name: long}}})
		report.Impact.Growth.Uncounted = append(report.Impact.Growth.Uncounted, long[:50])
		report.Unchecked = append(report.Unchecked, check.Unchecked{Cause: cause.BarePod, Reason: fmt.Sprint(i)})
	}
	for _, entry := range cause.All()[:40] {
		for _, severity := range []check.Severity{check.Error, check.Warning} {
			report.Findings = append(report.Findings, check.Finding{Cause: entry.ID, Severity: severity, Message: long, Fix: "```\n" + long})
		}
	}
	var page strings.Builder
	if err := ReportMarkdown(&page, report); err != nil {
		t.Fatal(err)
	}
	if page.Len() > 65536 {
		t.Errorf("the comment has %d bytes", page.Len())
	}
	inOrder := `(?s)^### slipway: 40 errors, a cluster is deleted, 40 warnings\n.*#### Errors\n\n- .*\| \*\*cluster-deleted\*\* .*` +
		`Left out for length: \d+ milder changes.*#### Warnings\n\n- .*1 cause not checked`
	if !regexp.MustCompile(inOrder).MatchString(page.String()) {
		t.Errorf("got %.3000s", page.String())
	}
	for line := range strings.Lines(page.String()) {
		if cells := strings.Count(line, "|") - strings.Count(line, `\|`) - 1; strings.HasPrefix(line, "| ") && cells != 5 {
			t.Errorf("a row has %d cells", cells)
		}
	}
}
