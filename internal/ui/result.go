package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/engine"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// Run says what a run was, for the account of it.
type Run struct {
	// Verb is "Apply" or "Destroy".
	Verb    string
	Elapsed time.Duration
	// Modelled is true if the time is the simulator's.
	Modelled bool
	// Again is the command that repeats the run, and Next the one to suggest
	// after a good one, or "".
	Again, Next string
}

// maxGood is how many clusters that ended well are listed one by one.
const maxGood = 20

// Result shows how a run left each cluster, why anything failed, and what to do next.
func Result(w io.Writer, style Style, result engine.Result, run Run) {
	fmt.Fprintln(w)
	good := 0
	// incomplete holds the clusters with a pool that did not end well.
	incomplete := map[spec.ID]bool{}
	for _, o := range result.Outcomes {
		if o.State == engine.Failed || o.State == engine.Running {
			incomplete[o.ID.WithPool("")] = true
		}
	}
	for _, o := range result.Outcomes {
		switch {
		case o.State == engine.Failed:
			fmt.Fprintf(w, "%s %s failed\n", style.Red("✗"), Subject(o.ID))
		case o.State == engine.Running:
			fmt.Fprintf(w, "%s %s: %s\n", style.Yellow("…"), Subject(o.ID), text.Join(": ", "stopped waiting", o.Message))
		case o.State == engine.Skipped && o.Message != "":
			fmt.Fprintf(w, "%s %s: %s\n", style.Yellow("-"), Subject(o.ID), o.Message)
		case o.State == engine.Ready && incomplete[o.ID]:
			fmt.Fprintf(w, "%s %s is running, but not with all of its pools\n", style.Yellow("-"), Subject(o.ID))
		case o.ID.Pool == "" && (o.State == engine.Ready || o.State == engine.Deleted):
			if good++; good > maxGood {
				continue
			}
			fmt.Fprintf(w, "%s %s %s\n", style.Green("✓"), Subject(o.ID), wentWell(o))
			for _, gap := range o.Unverified {
				fmt.Fprintln(w, style.Wrap(safe(gap), "    "))
			}
		case len(o.Notes) > 0 && o.State == engine.Ready:
			fmt.Fprintf(w, "%s %s is ready\n", style.Green("✓"), Subject(o.ID))
		}
		for _, note := range o.Notes {
			fmt.Fprintf(w, "    Note: %s\n", safe(note))
		}
	}
	if good > maxGood {
		fmt.Fprintf(w, "%s and %s more\n", style.Green("✓"), text.Count(good-maxGood, "cluster"))
	}
	for _, o := range result.Outcomes {
		if o.State == engine.Failed {
			failure(w, style, o)
		}
	}
	closing(w, style, result, run)
}

func wentWell(o *engine.Outcome) string {
	if o.State == engine.Deleted {
		return "is deleted"
	}
	counts := tallies(event.Event{Nodes: o.Nodes, Workloads: o.Workloads})
	if o.Nodes == nil && o.VMs != nil {
		counts = append([]string{fmt.Sprintf("%d of %s running", o.VMs.Ready, text.Count(o.VMs.Total, "VM"))}, counts...)
	}
	return text.Join(": ", "is ready", strings.Join(counts, ", "))
}

func failure(w io.Writer, style Style, o *engine.Outcome) {
	fmt.Fprintf(w, "\n%s %s\n%s\n", style.Red("Error:"), style.Bold(Subject(o.ID)), style.Wrap(o.Message, "  "))
	if o.Foreign {
		fmt.Fprintln(w, style.Wrap("That has changed since the plan was made. Choose another name, or take it over with `slipway adopt`.", "  "))
		return
	}
	seen(w, style, o.Evidence, o.Message)
	fmt.Fprintln(w)
	Causes(w, style, o.Causes)
	if !o.Kept || o.Action == plan.Update || o.Action == plan.Keep {
		return
	}
	words := "It was kept, and costs money while it exists."
	switch {
	case o.Rebuildable:
		words += " Once the cause is gone, the next apply rebuilds it."
	case o.Broken && o.Address != "" && o.Action != plan.Delete:
		words += " To have it deleted and built anew, apply with " + text.Command("--replace", o.Address) + "."
	}
	fmt.Fprintf(w, "\n%s\n", style.Wrap(words, ""))
}

func closing(w io.Writer, style Style, result engine.Result, run Run) {
	took := Duration(run.Elapsed)
	if run.Modelled {
		took += " (modelled)"
	}
	switch {
	case result.Any(engine.Failed):
		fmt.Fprintf(w, "\n%s Nothing was deleted because of it. Remove the cause, then run:\n  %s\n",
			style.Red(fmt.Sprintf("%s failed after %s.", run.Verb, took)), style.Cyan(run.Again))
	case result.Any(engine.Running):
		fmt.Fprintf(w, "\n%s GKE carries on with what it has begun, and stopping deleted nothing. To resume, run again:\n  %s\n",
			style.Yellow(fmt.Sprintf("Stopped waiting after %s.", took)), style.Cyan(run.Again))
	default:
		fmt.Fprintf(w, "\n%s\n", style.Green(fmt.Sprintf("%s complete in %s.", run.Verb, took)))
		if run.Next != "" {
			fmt.Fprintf(w, "Next:\n  %s\n", style.Cyan(run.Next))
		}
	}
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
