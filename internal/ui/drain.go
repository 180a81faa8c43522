package ui

import (
	"fmt"
	"io"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/check/hazard"
	"slipway/internal/drain"
	"slipway/internal/kube"
	"slipway/internal/spec"
)

// mostProblemsShown is how many hazards or blockers are listed before the rest are counted.
const mostProblemsShown = 20

// DrainPlan says what draining a pool will do, and which workloads would suffer or block it.
func DrainPlan(w io.Writer, style Style, id spec.ID, pool *container.NodePool, state drain.State, hazards []hazard.Hazard) {
	fmt.Fprintf(w, "Draining %s will:\n", style.Bold(text.Line(id.Name())))
	if spec.Autoscaled(pool) {
		fmt.Fprintf(w, "  turn off its autoscaler (%s)\n", limitsOf(pool.Autoscaling))
	}
	fmt.Fprintf(w, "  cordon %s\n", text.Count(state.Nodes, "node"))
	fmt.Fprintf(w, "  move %s to the cluster's other nodes, within their disruption budgets\n", text.Count(state.Pods, "pod"))
	listProblems(w, style, len(hazards), func(i int) (label, message, fix string) {
		label = style.Yellow("Warning:")
		if hazards[i].StopsDrain {
			label = style.Red("Blocks the drain:")
		}
		return label, hazards[i].Message, hazards[i].Fix
	})
}

// DrainNotBegun reports a drain whose pods have nowhere to go. again is the command that repeats it.
func DrainNotBegun(w io.Writer, style Style, id spec.ID, state drain.State, again []string) {
	fmt.Fprintln(w, style.Yellow("The drain of "+text.Line(id.Name())+" cannot finish, so nothing was cordoned or changed."))
	reason := "No node outside the pool could take its " + text.Count(state.Pods, "pod") + ", and no autoscaler would add one."
	fmt.Fprintln(w, style.Wrap(reason, ""))
	fmt.Fprintf(w, "\nAdd a pool that has room for them and suits their selectors and tolerations, or grow one. Then run:\n  %s\n",
		style.Cyan(text.Command(again...)))
}

// listProblems prints the first of count problems, each with its fix.
func listProblems(w io.Writer, style Style, count int, problem func(i int) (label, message, fix string)) {
	for i := range min(count, mostProblemsShown) {
		label, message, fix := problem(i)
		fmt.Fprintf(w, "\n%s %s\n", label, message)
		remedy(w, style, fix)
	}
	if count > mostProblemsShown {
		fmt.Fprintf(w, "\nThere are %d more.\n", count-mostProblemsShown)
	}
}

// Drained reports a drain that finished. wayBack is the command that undoes it.
func Drained(w io.Writer, style Style, id spec.ID, result drain.Result, wayBack []string) {
	fmt.Fprintf(w, "%s %s moved, and every workload is as ready as before.\n",
		style.Green("Drained "+text.Line(id.Name())+"."), text.Count(result.Moved, "pod"))
	fmt.Fprintf(w, "The pool can be deleted now. To put it back in service instead:\n  %s\n", style.Cyan(text.Command(wayBack...)))
}

// UndoDrainCommand returns the command that lifts a pool's cordons and restores its autoscaler.
func UndoDrainCommand(id spec.ID, flags ...string) []string {
	return append([]string{"slipway", "drain", "--undo", id.Name(), "--project", id.Project, "--location", id.Location}, flags...)
}

// DrainStopped reports a drain that did not finish: what blocks it, the way on
// and the way back. wayOn is the command to run again, or nil for "the same
// one". undoFlags, such as --sim, are added to the command that undoes the drain.
func DrainStopped(w io.Writer, style Style, stopped *drain.Unfinished, wayOn []string, undoFlags ...string) {
	heading := "The drain of " + text.Line(stopped.Pool.Name()) + " did not finish."
	fmt.Fprintf(w, "\n%s %s\n", style.Yellow(heading), text.Sentence(kube.Reason(stopped.Cause)))
	if stopped.Moved+stopped.Left > 0 {
		fmt.Fprintf(w, "%d of %s moved. ", stopped.Moved, text.Count(stopped.Moved+stopped.Left, "pod"))
	}
	fmt.Fprintln(w, "The pool was not deleted, and the pods on it are still running.")
	listProblems(w, style, len(stopped.Blockers), func(i int) (label, message, fix string) {
		return style.Red("Blocked by"), stopped.Blockers[i].Message(), stopped.Blockers[i].Fix()
	})
	if wayOn == nil {
		fmt.Fprintln(w, "\nTo go on, run the same command again, on any machine.")
	} else {
		fmt.Fprintf(w, "\nTo go on, run this again, on any machine:\n  %s\n", style.Cyan(text.Command(wayOn...)))
	}
	fmt.Fprintf(w, "To go back, lift the cordons and restore the autoscaler:\n  %s\n",
		style.Cyan(text.Command(UndoDrainCommand(stopped.Pool, undoFlags...)...)))
}

// DrainUndone reports what undoing a drain changed.
func DrainUndone(w io.Writer, style Style, id spec.ID, undone drain.Undone) {
	name := text.Line(id.Name())
	if undone == (drain.Undone{}) {
		fmt.Fprintf(w, "%s has no cordon of slipway's and no paused autoscaler.\n", name)
		return
	}
	fmt.Fprintf(w, "%s %s uncordoned.", style.Green(name+" is back in service."), text.Count(undone.Uncordoned, "node"))
	if undone.Autoscaling != nil {
		fmt.Fprintf(w, " Its autoscaler is on again, with %s.", limitsOf(undone.Autoscaling))
	}
	fmt.Fprintln(w, " Pods that moved stay where they are.")
}

func limitsOf(settings *container.NodePoolAutoscaling) string {
	if settings.TotalMaxNodeCount > 0 {
		return fmt.Sprintf("%d to %d nodes in all", settings.TotalMinNodeCount, settings.TotalMaxNodeCount)
	}
	return fmt.Sprintf("%d to %d nodes in each zone", settings.MinNodeCount, settings.MaxNodeCount)
}
