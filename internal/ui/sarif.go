package ui

import (
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"slipway/internal/cause"
	"slipway/internal/check"
)

// ReportSARIF prints a report as SARIF 2.1.0: a rule for each cause, a result
// for each finding, and a notification for what was not checked.
func ReportSARIF(w io.Writer, report check.Report, version string) error {
	driver := sarif.NewToolComponent().WithName("slipway").WithVersion(version)
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(driver))
	ruleIndex := map[cause.ID]int{}
	for _, f := range report.Findings {
		if _, listed := ruleIndex[f.Cause]; !listed {
			ruleIndex[f.Cause] = len(driver.Rules)
			driver.AddRule(sarifRule(f.Cause))
		}
		run.AddResult(sarifResult(f).WithRuleIndex(ruleIndex[f.Cause]))
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(true)
	for _, u := range report.Unchecked {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(sarif.LevelNote).
			WithMessage(sarif.NewMessage().WithText(string(u.Cause) + " was not checked: " + u.Reason)))
	}
	log := sarif.NewReport()
	log.AddRun(run.AddInvocation(invocation))
	if err := log.PrettyWrite(w); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func sarifRule(id cause.ID) *sarif.ReportingDescriptor {
	entry, _ := cause.Lookup(id)
	return sarif.NewReportingDescriptor().WithID(string(id)).
		WithShortDescription(sarif.NewMultiformatMessageString().WithText(entry.Title)).
		WithFullDescription(sarif.NewMultiformatMessageString().WithText(entry.Happens)).
		WithHelp(sarif.NewMultiformatMessageString().WithText(entry.Fix))
}

func sarifResult(f check.Finding) *sarif.Result {
	return sarif.NewResult().WithRuleID(string(f.Cause)).WithLevel(string(f.Severity)).
		WithMessage(sarif.NewMessage().WithText(f.Message + "\nFix: " + f.Fix)).
		AddLocation(sarifLocation(f))
}

func sarifLocation(f check.Finding) *sarif.Location {
	location := sarif.NewLocation()
	if f.Address != "" {
		location.AddLogicalLocation(sarif.NewLogicalLocation().WithFullyQualifiedName(f.Address).WithKind("resource"))
	}
	if f.File == "" {
		return location
	}
	physical := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewArtifactLocation().WithURI(fileURI(f.File)))
	if f.Line > 0 {
		physical.WithRegion(sarif.NewRegion().WithStartLine(f.Line))
	}
	return location.WithPhysicalLocation(physical)
}

// fileURI names a file relative to the working directory where it can, since
// code scanning matches results to the repository by such paths.
func fileURI(file string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return uri.String()
}
