package kcc

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/explain"
	"slipway/internal/explain/logparse"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/track"
)

// Explanation is what can be said of a failure, in a few lines.
type Explanation struct {
	// Message is the error on one line, or "" if the causes quote it.
	Message string
	// Evidence is the evidence that was not shown as it came.
	Evidence []probe.Item
	// Causes come likeliest first.
	Causes []explain.Cause
}

// Explain explains an error from the run. Fixes that would change the backing
// cluster, which is Google's to configure, are replaced by what the user of an
// instance can do.
func (r *Run) Explain(ctx context.Context, err error) Explanation {
	failure := explain.Run{Error: gcp.Message(err), Client: r.Client, ID: r.ID.Cluster(), Cluster: r.Cluster}
	if failed, ok := errors.AsType[*track.Failure](err); ok {
		failure.Error, failure.Evidence = failed.Complaint, failed.Evidence
	}
	causes := explain.Failure(ctx, failure)
	for i := range causes {
		c := &causes[i]
		c.Address = "" // The address is in Google's own Terraform, and means nothing to the user.
		switch c.Cause {
		case cause.PolicyVPCPeering:
			c.Fix = "Have an organisation policy administrator allow peering with Google, " +
				"which takes about five minutes to apply. This prints the command:\n  " +
				text.Command("slipway", "controller", "create", r.ID.Name, "--location", r.ID.Location, "--project", r.ID.Project, "--check")
		case cause.Stockout:
			c.Fix = "Try again later, or choose another --location."
		}
	}
	e := Explanation{Causes: causes}
	// Urgent evidence was shown while the run waited.
	e.Evidence = slices.DeleteFunc(slices.Clone(failure.Evidence), func(item probe.Item) bool { return item.Urgent })
	// A cause that the error names quotes it. One that is only suspected does not.
	isQuoted := slices.ContainsFunc(causes, func(c explain.Cause) bool { return !c.Suspected })
	if !isQuoted {
		e.Message = gist(failure.Error)
	}
	return e
}

// gist returns a complaint on one line. Of one that embeds Google's own
// Terraform log, that is the log's last error.
func gist(complaint string) string {
	var log logparse.Scanner
	_, _ = io.WriteString(&log, complaint)
	if found := log.Summary().Errors; len(found) > 0 && strings.Contains(complaint, "\n") {
		complaint = strings.TrimPrefix(found[len(found)-1].Text, "Error: ")
	}
	return probe.Brief(complaint)
}

// LocationHint returns what is wrong with a location, with a leading space, or "".
func LocationHint(ctx context.Context, location string) string {
	if location == "" || location == "-" {
		return ""
	}
	report := check.Controller(ctx, check.ControllerSpec{Name: "any", Location: location}, check.Options{})
	for _, finding := range report.Findings {
		if finding.Cause == cause.LocationUnknown {
			return " " + finding.Message
		}
	}
	return ""
}
