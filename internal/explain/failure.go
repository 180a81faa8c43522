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
	causes := explainText(run.Error, known).Causes
	causes = rank(withEvidence(causes, run.Evidence, known))
	if run.Client != nil && run.ID.Project != "" && worthChecking(causes) {
		causes = withChecks(ctx, run, causes)
	}
	for i := range causes {
		causes[i].Line = 0 // There is no file for it to be a line of.
	}
	return rank(causes)
}

// withEvidence adds the causes that the VMs' own errors point to.
func withEvidence(causes []Cause, evidence []probe.Item, known recognize.Context) []Cause {
	for _, item := range evidence {
		for _, match := range recognize.Find(item.Message, known) {
			// The run's error often quotes the VM's own, and with more particulars.
			alreadyFound := slices.ContainsFunc(causes, func(c Cause) bool { return c.Cause == match.Cause && c.strength >= match.Strength })
			if !alreadyFound {
				causes = append(causes, fromMatch(match))
			}
		}
	}
	return causes
}

// worthChecking reports whether the project may say more than the causes do.
func worthChecking(causes []Cause) bool {
	switch {
	case len(causes) == 1 && causes[0].Cause == cause.ClientTimeout:
		return false // Only the wait ended. The work has not failed.
	case len(causes) > 0 && causes[0].Cause == cause.NodesNoEgress:
		return true // A node knows that it is cut off, but not by which route or rule.
	}
	return !anyConclusive(causes)
}

// withChecks adds what the live checks find, and drops the suspects that they clear.
func withChecks(ctx context.Context, run Run, causes []Cause) []Cause {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	report := check.Project(ctx, run.Client, run.ID.ClusterID(), run.Cluster)
	found := causesOfFindings(report.Findings, run, causes)
	agentChecked := !slices.ContainsFunc(report.Unchecked, func(u check.Unchecked) bool { return u.Cause == cause.ServiceAgentRoleMissing })
	remaining := slices.DeleteFunc(causes, func(c Cause) bool {
		cleared := c.Suspected && c.Cause == cause.ServiceAgentRoleMissing && agentChecked
		return cleared || indexOf(found, c.Cause) >= 0
	})
	return append(found, remaining...)
}

// causesOfFindings returns the findings that explain a run, given the causes that its words point to.
func causesOfFindings(findings []check.Finding, run Run, fromWords []Cause) []Cause {
	var causes []Cause
	for _, finding := range findings {
		i := indexOf(fromWords, finding.Cause)
		// A warning says what may go wrong. It counts only if the failure looks like it.
		if i < 0 && (finding.Severity != check.Error || anyConclusive(fromWords)) {
			continue
		}
		found := fromMatch(recognize.Match{
			Cause: finding.Cause, Strength: recognize.Specific, Message: finding.Message, Fix: finding.Fix,
			Excerpt: "found by checking project " + recognize.Brief(run.ID.Project) + " as it is now",
		})
		// Words that we do not understand may be about something else altogether.
		found.Suspected = len(fromWords) == 0 && run.Error != ""
		if i >= 0 && fromWords[i].strength == recognize.Specific {
			found.Evidence = fromWords[i].Evidence
		}
		causes = append(causes, found)
	}
	return causes
}

func indexOf(causes []Cause, id cause.ID) int {
	return slices.IndexFunc(causes, func(c Cause) bool { return c.Cause == id })
}
