package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/track/event"
)

// This file words events, for both the live view and the log.

// tallies returns "2 of 3 nodes" and "12 of 15 workloads", where known.
func tallies(e event.Event) []string {
	var parts []string
	if t := e.Nodes; t != nil {
		parts = append(parts, fmt.Sprintf("%d of %s", t.Ready, text.Count(t.Total, "node")))
	}
	if t := e.Pods; t != nil {
		parts = append(parts, fmt.Sprintf("%d of %s moved", t.Ready, text.Count(t.Total, "pod")))
	}
	if t := e.Workloads; t != nil {
		parts = append(parts, fmt.Sprintf("%d of %s", t.Ready, text.Count(t.Total, "workload")))
	}
	return parts
}

// waitingFor names the first few things that are not ready, or returns "".
func waitingFor(e event.Event) string {
	const most = 3
	var names []string
	for _, t := range []*event.Tally{e.Nodes, e.Workloads, e.Pods} {
		if t != nil {
			names = append(names, t.Waiting...)
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("waiting for %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return "waiting for " + strings.Join(names, ", ")
	}
}

// outcome returns the words for an event that closes a subject's work.
func outcome(e event.Event) string {
	switch e.Kind {
	case event.Failed:
		return text.Join(": ", text.Join(" while ", "failed", e.Action), e.Message)
	case event.Detached:
		return text.Join(": ", "still "+cmp.Or(e.Action, "running"), e.Message)
	}
	done := map[string]string{event.Creating: "created", event.Updating: "updated", event.Deleting: "deleted", event.Draining: "drained"}
	words := cmp.Or(e.Message, done[e.Action], "done")
	return text.Join(", ", append([]string{words}, tallies(e)...)...)
}

// others sums up work that there is no room to list: "and 40 more: 38 creating, 2 verifying".
func others(rest []*work) string {
	counts := map[string]int{}
	for _, w := range rest {
		counts[cmp.Or(w.Action, event.Waiting)]++
	}
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[action], action))
	}
	return fmt.Sprintf("and %d more: %s", len(rest), strings.Join(parts, ", "))
}
