package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/explain"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Run says what a run was, for the account of it.
type Run struct {
	// Verb is "Apply" or "Destroy".
	Verb    string
	Elapsed time.Duration
	// Modelled is true if the time is the simulator's.
	Modelled bool
	// Again is the command that repeats the run.
	Again []string
	// Next is the command to suggest after a good run, or "".
	Next string
	// CloudFlags make any other command reach the same cloud.
	CloudFlags []string
}

// maxGood is how many clusters that ended well are listed one by one.
const maxGood = 20

// Result shows how a run left each cluster, why anything failed, and what to do next.
func Result(w io.Writer, style Style, result engine.Result, run Run) {
	fmt.Fprintln(w)
	listOutcomes(w, style, result.Outcomes)
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.State == engine.Failed:
			failure(w, style, outcome)
		case outcome.Undrained != nil:
			DrainStopped(w, style, outcome.Undrained, run.Again, run.CloudFlags...)
			advise(w, style, outcome.Advice, "")
		}
	}
	closing(w, style, result, run)
}

// listOutcomes prints a line for each cluster, and for each pool of which there is something to say.
func listOutcomes(w io.Writer, style Style, outcomes []*engine.Outcome) {
	// incomplete holds the clusters with a pool that did not end well.
	incomplete := map[spec.ID]bool{}
	for _, outcome := range outcomes {
		if outcome.State == engine.Failed || outcome.State == engine.Running {
			incomplete[outcome.ID.ClusterID()] = true
		}
	}
	listed, unlisted := 0, 0
	for _, outcome := range outcomes {
		endedWell := outcome.State == engine.Ready || outcome.State == engine.Deleted
		if endedWell && outcome.ID.Pool == "" && !incomplete[outcome.ID] {
			if listed < maxGood || len(outcome.NotReady) > 0 {
				listGoodCluster(w, style, outcome)
				listed++
			} else {
				unlisted++
			}
			continue
		}
		if line := outcomeLine(style, outcome); line != "" {
			fmt.Fprintln(w, line)
		}
		listNotes(w, outcome)
	}
	if unlisted > 0 {
		fmt.Fprintf(w, "%s and %s more\n", style.Green("✓"), text.Count(unlisted, "cluster"))
	}
}

func listGoodCluster(w io.Writer, style Style, outcome *engine.Outcome) {
	fmt.Fprintf(w, "%s %s %s\n", style.Green("✓"), Subject(outcome.ID), wentWell(outcome))
	for _, gap := range outcome.Unverified {
		fmt.Fprintln(w, style.Wrap(safe(gap), "    "))
	}
	listNotes(w, outcome)
}

func listNotes(w io.Writer, outcome *engine.Outcome) {
	if len(outcome.NotReady) > 0 && outcome.State != engine.Failed {
		fmt.Fprintf(w, "    Warning: %s.\n", track.NoLongerReady(outcome.NotReady))
	}
	for _, note := range outcome.Notes {
		fmt.Fprintf(w, "    Note: %s\n", safe(note))
	}
}

// outcomeLine returns the line for a pool, or for a cluster that did not end well. It is "" if there is nothing to say.
func outcomeLine(style Style, outcome *engine.Outcome) string {
	subject := Subject(outcome.ID)
	switch {
	case outcome.State == engine.Failed:
		return style.Red("✗") + " " + subject + " failed"
	case outcome.Undrained != nil:
		return style.Yellow("…") + " " + subject + " is not drained, and is kept"
	case outcome.State == engine.Running:
		return style.Yellow("…") + " " + text.Join(": ", subject, "stopped waiting", outcome.Message)
	case outcome.State == engine.Skipped && outcome.Message != "":
		return style.Yellow("-") + " " + subject + ": " + outcome.Message
	case outcome.State == engine.Ready && outcome.ID.Pool == "":
		return style.Yellow("-") + " " + subject + " is running, but not with all of its pools"
	case outcome.State == engine.Ready && len(outcome.Notes) > 0:
		return style.Green("✓") + " " + subject + " is ready"
	}
	return ""
}

func wentWell(outcome *engine.Outcome) string {
	if outcome.State == engine.Deleted {
		return "is deleted"
	}
	counts := tallies(event.Event{Nodes: outcome.Nodes, Workloads: outcome.Workloads})
	if vms := outcome.VMs; outcome.Nodes == nil && vms != nil {
		counts = slices.Insert(counts, 0, fmt.Sprintf("%d of %s running", vms.Ready, text.Count(vms.Total, "VM")))
	}
	return text.Join(": ", "is ready", strings.Join(counts, ", "))
}

func failure(w io.Writer, style Style, outcome *engine.Outcome) {
	fmt.Fprintf(w, "\n%s %s\n%s\n", style.Red("Error:"), style.Bold(Subject(outcome.ID)), style.Wrap(outcome.Message, "  "))
	if outcome.Foreign {
		fmt.Fprintln(w, style.Wrap("That has changed since the plan was made. Choose another name, or take it over with `slipway adopt`.", "  "))
		return
	}
	seen(w, style, outcome.Evidence, outcome.Message)
	fmt.Fprintln(w)
	Causes(w, style, withoutEvidenceIn(outcome.Message, outcome.Causes))
	kept := ""
	if outcome.Kept && outcome.Action != plan.Update && outcome.Action != plan.Keep {
		kept = "It was kept, and costs money while it exists."
	}
	if advice := text.Join(" ", kept, outcome.Advice); advice != "" {
		fmt.Fprintln(w)
		advise(w, style, advice, "")
	}
}

// withoutEvidenceIn returns the causes without the evidence that only repeats what has been said.
func withoutEvidenceIn(said string, causes []explain.Cause) []explain.Cause {
	causes = slices.Clone(causes)
	for i, c := range causes {
		if strings.Contains(said, strings.Trim(c.Evidence, "…")) {
			causes[i].Evidence = ""
		}
	}
	return causes
}

func closing(w io.Writer, style Style, result engine.Result, run Run) {
	took := Duration(run.Elapsed)
	if run.Modelled {
		took += " (modelled)"
	}
	again := style.Cyan(text.Command(run.Again...))
	stillWaiting := slices.ContainsFunc(result.Outcomes, func(outcome *engine.Outcome) bool {
		return outcome.State == engine.Running && outcome.Undrained == nil
	})
	switch {
	case result.Any(engine.Failed):
		fmt.Fprintf(w, "\n%s %s Remove the cause, then run:\n  %s\n",
			style.Red(fmt.Sprintf("%s failed after %s.", run.Verb, took)), deleted(result.Removed), again)
	case stillWaiting:
		fmt.Fprintf(w, "\n%s %s GKE carries on with what it has begun. To resume, run again:\n  %s\n",
			style.Yellow(fmt.Sprintf("Stopped waiting after %s.", took)), deleted(result.Removed), again)
	case result.Any(engine.Running):
		fmt.Fprintf(w, "\n%s %s\n", style.Yellow(fmt.Sprintf("Stopped after %s.", took)), deleted(result.Removed))
	default:
		fmt.Fprintf(w, "\n%s\n", style.Green(fmt.Sprintf("%s complete in %s.", run.Verb, took)))
		if run.Next != "" {
			fmt.Fprintf(w, "Next:\n  %s\n", style.Cyan(run.Next))
		}
	}
}

// deleted returns a sentence that says what a run that did not end well has deleted.
func deleted(removed []spec.ID) string {
	if len(removed) == 0 {
		return "Nothing was deleted."
	}
	names := make([]string, len(removed))
	for i, id := range removed {
		names[i] = "cluster " + id.Name()
		if id.Pool != "" {
			names[i] = "pool " + id.Name()
		}
	}
	return "Before that, it deleted " + text.Line(strings.Join(names, ", ")) + "."
}

// seen prints the first of the evidence, but for what the error already says.
func seen(w io.Writer, style Style, items []probe.Item, said string) {
	const most = 4
	for _, item := range items[:min(len(items), most)] {
		if !strings.Contains(said, item.Message) {
			fmt.Fprintln(w, style.Dim(style.Wrap(fmt.Sprintf("Seen (%s): %s", item.Source, item.Message), "  ")))
		}
	}
}
