package explain

import (
	"context"
	"slices"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
	"slipway/internal/check"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
)

// Run is what is known of work that failed. Any part may be missing.
type Run struct {
	// Error is the whole error, or a log that holds it.
	Error    string
	Evidence []probe.Item
	// Client is used, with ID, to look at the project when nothing above names a cause.
	Client *gcp.Client
	ID     spec.ID
	// Cluster is the cluster as last read or as wanted.
	Cluster *container.Cluster
}

// checkTime is the real time that the live checks may take.
const checkTime = 20 * time.Second

// Failure explains a failed run, likeliest cause first. The result is empty,
// never nil, if no cause is known.
func Failure(ctx context.Context, run Run) []Cause {
	known := recognize.Context{Project: run.ID.Project, Location: run.ID.Location, Cluster: run.ID.Cluster}
	causes := read(run.Error, known).Causes
	for _, item := range run.Evidence {
		for _, match := range recognize.Find(item.Message, known) {
			// The error often quotes the VM's own, and with more particulars.
			if !slices.ContainsFunc(causes, func(c Cause) bool { return c.Cause == match.Cause && c.strength >= match.Strength }) {
				causes = append(causes, fromMatch(match))
			}
		}
	}
	if causes = rank(causes); run.Client != nil && run.ID.Project != "" && worthChecking(causes) {
		causes = withChecks(ctx, run, causes)
	}
	for i := range causes {
		causes[i].Line = 0 // There is no file for it to be a line of.
	}
	return rank(causes)
}

// worthChecking reports whether the project may say more than the causes do.
func worthChecking(causes []Cause) bool {
	switch {
	case len(causes) == 1 && causes[0].Cause == cause.ClientTimeout:
		return false // Nothing has failed but our patience.
	case len(causes) > 0 && causes[0].Cause == cause.NodesNoEgress:
		return true // A node knows that it is cut off, but not by which route or rule.
	}
	return !conclusive(causes)
}

// withChecks adds what the live checks find, and drops the suspects that they clear.
func withChecks(ctx context.Context, run Run, causes []Cause) []Cause {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	report := check.Project(ctx, run.Client, run.ID.WithPool(""), run.Cluster)
	var found []Cause
	for _, finding := range report.Findings {
		c := fromMatch(recognize.Match{
			Cause: finding.Cause, Strength: recognize.Specific, Message: finding.Message, Fix: finding.Fix,
			Excerpt: "found by checking project " + recognize.Brief(run.ID.Project) + " as it is now",
		})
		// Words that we do not understand may be about something else altogether.
		c.Suspected = len(causes) == 0 && run.Error != ""
		seen := slices.IndexFunc(causes, func(seen Cause) bool { return seen.Cause == c.Cause })
		if seen >= 0 && causes[seen].strength == recognize.Specific {
			c.Evidence = causes[seen].Evidence
		}
		// A warning says what may go wrong. It counts once the failure looks like it.
		if seen >= 0 || finding.Severity == check.Error && !conclusive(causes) {
			found = append(found, c)
		}
	}
	causes = slices.DeleteFunc(causes, func(c Cause) bool {
		return slices.ContainsFunc(found, func(better Cause) bool { return better.Cause == c.Cause })
	})
	causes = slices.DeleteFunc(causes, func(c Cause) bool {
		return c.Suspected && c.Cause == cause.ServiceAgentRoleMissing &&
			!slices.ContainsFunc(report.Unchecked, func(u check.Unchecked) bool { return u.Cause == c.Cause })
	})
	return append(found, causes...)
}
