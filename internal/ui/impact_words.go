package ui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/check/facts"
	"slipway/internal/plan/impact"
)

// This file words an impact, for the terminal and for Markdown alike.

// describeEffect says in one clause what happens to an entry's nodes.
func describeEffect(entry *impact.Entry) string {
	switch entry.Effect {
	case impact.NodesAdded:
		return describeAdding(entry)
	case impact.ControlPlane:
		return "the control plane restarts now; nodes and pods keep running"
	case impact.NodesRemoved:
		return describeShrinking(entry)
	case impact.NodesRecreated:
		return describeRecreation(entry)
	case impact.PoolReplaced:
		if entry.EndsRoll {
			return "this pool is left from an earlier roll, and " + allNodes(entry.Nodes(), "goes", "go")
		}
		return "the pool is replaced" + consent(entry) + ", and " + allNodes(entry.Nodes(), "goes", "go")
	case impact.PoolDeleted:
		return describeDeletion("pool", entry)
	case impact.ClusterReplaced:
		return "the cluster is replaced" + consent(entry) + ", and " + allNodes(entry.Nodes(), "goes", "go")
	case impact.ClusterDeleted:
		return describeDeletion("cluster", entry)
	}
	return "no running node is touched"
}

func describeDeletion(kind string, entry *impact.Entry) string {
	if entry.Refused {
		return "the " + kind + " would be deleted, and " + allNodes(entry.Nodes(), "would go", "would go")
	}
	return "the " + kind + " is deleted, and " + allNodes(entry.Nodes(), "goes", "go")
}

func consent(entry *impact.Entry) string {
	if entry.Unconsented {
		return " if you agree to that"
	}
	return ""
}

// allNodes returns a clause about all the nodes of a pool or cluster, with the verb that fits their number.
func allNodes(nodes impact.Count, singular, plural string) string {
	switch {
	case nodes.Unknown:
		return "all its nodes (not counted) " + plural
	case nodes.N == 0:
		return "no running node " + singular
	case nodes.N == 1:
		return "its 1 node " + singular
	}
	return fmt.Sprintf("all %d nodes %s", nodes.N, plural)
}

func describeAdding(entry *impact.Entry) string {
	before, after := entry.Running(), entry.Remaining()
	if before.Unknown || after.Unknown {
		return "nodes are added (not counted)"
	}
	return "it gains " + text.Count(int(after.N-before.N), "node")
}

func describeShrinking(entry *impact.Entry) string {
	going, running := entry.Nodes(), entry.Running()
	switch {
	case going.Unknown:
		return "it is resized now, and may lose nodes (not counted)"
	case going.N == running.N:
		return allNodes(going, "is", "are") + " removed now"
	case going.N == 1:
		return fmt.Sprintf("1 of %d nodes is removed now", running.N)
	}
	return fmt.Sprintf("%d of %d nodes are removed now", going.N, running.N)
}

func describeRecreation(entry *impact.Entry) string {
	nodes := entry.Nodes()
	if entry.Uncertain {
		return "may recreate nodes; Google does not say whether " + allNodes(nodes, "stays", "stay")
	}
	words := allNodes(nodes, "is", "are") + " recreated " + describeWindow(entry.Window)
	if nodes.IsZero() || nodes == (impact.Count{N: 1}) {
		return words
	}
	if len(entry.Pools) == 1 {
		words += ", " + describePace(entry.Pools[0])
	}
	if rounds := entry.Rounds(); !rounds.Unknown {
		words += " (" + text.Count(int(rounds.N), "round") + ")"
	}
	return words
}

func describeWindow(window *impact.Window) string {
	switch {
	case window == nil:
		return "now"
	case window.Exclusion != "":
		return fmt.Sprintf("in the first maintenance window after %s, when exclusion %s ends",
			window.Until.Format(time.DateOnly), text.Line(window.Exclusion))
	case window.Open:
		return "whenever GKE chooses, as no maintenance window is set"
	}
	return "in the next maintenance window"
}

func describePace(pool *impact.Pool) string {
	pace := "one at a time"
	if pool.AtOnce > 1 {
		pace = fmt.Sprintf("%d at a time", pool.AtOnce)
	}
	if pool.Method == impact.BlueGreen {
		return "by blue-green upgrade, " + pace
	}
	return pace
}

// budgetTerms says, for each method, how pods and their disruption budgets are treated.
var budgetTerms = map[impact.Method]string{
	impact.Shrunk:           "GKE picks the nodes, and honours disruption budgets for up to an hour",
	impact.Surge:            "GKE honours disruption budgets for up to an hour a node",
	impact.BlueGreen:        "GKE doubles the pool meanwhile, and honours disruption budgets until the soak ends",
	impact.Deleted:          "GKE ignores disruption budgets: every pod stops at once",
	impact.DeletedPatiently: "GKE honours disruption budgets for up to an hour, then stops the pods that are left",
	impact.Drained:          "slipway moves the pods first, within their disruption budgets",
}

// describeDetails returns the clauses that say how an entry's change is made.
func describeDetails(entry *impact.Entry) []string {
	var details []string
	add := func(applies bool, detail string) {
		if applies && detail != "" && !slices.Contains(details, detail) {
			details = append(details, detail)
		}
	}
	add(entry.RestartsControlPlane && entry.Effect != impact.ControlPlane, "the control plane restarts now")
	for _, pool := range entry.Pools {
		if pool.Going.IsZero() || entry.Uncertain {
			continue
		}
		add(true, budgetTerms[pool.Method])
		add(pool.Bridge != nil, "a temporary pool holds the pods meanwhile, so they move twice")
		add(pool.Passes > 1, fmt.Sprintf("each node is recreated %d times, to keep up with the control plane", pool.Passes))
		add(pool.Unavailable > 0, fmt.Sprintf("a zone is up to %s short meanwhile", text.Count(int(pool.Unavailable), "node")))
	}
	before, after := entry.Running(), entry.Remaining()
	keepsNodes := entry.Effect == impact.NodesRecreated || (entry.Effect == impact.PoolReplaced && !entry.EndsRoll)
	add(keepsNodes && !before.Unknown && !after.Unknown && before != after, "it ends with "+text.Count(int(after.N), "node"))
	return details
}

// describeBecause lists an entry's arguments with their places.
func describeBecause(entry *impact.Entry) string {
	var arguments []string
	for _, argument := range entry.Because {
		arguments = append(arguments, text.Join(", at ", text.Line(argument.Name), Place(argument.Range)))
	}
	return text.Join("; ", arguments...)
}

// describeGrowth gives the change in the totals as a sentence, or "" if there is none.
func describeGrowth(growth impact.Growth) string {
	signed := func(n int64, noun string) string {
		switch {
		case n > 0:
			return "+" + text.Count(int(n), noun)
		case n < 0:
			return "-" + text.Count(int(-n), noun)
		}
		return ""
	}
	memory := ""
	if growth.MemoryMiB != 0 {
		gibibytes := math.Round(float64(growth.MemoryMiB)/1024*100) / 100
		memory = strconv.FormatFloat(gibibytes, 'f', -1, 64) + " GiB of memory"
		if gibibytes > 0 {
			memory = "+" + memory
		}
	}
	changes := text.Join(", ", signed(growth.Nodes, "node"), signed(growth.CPUs, "vCPU"), memory, signed(growth.GPUs, "GPU"))
	if changes != "" {
		changes = "In all: " + changes + "."
	}
	if len(growth.Uncounted) == 0 {
		return changes
	}
	return text.Join(" ", changes, text.Line("The totals leave out "+text.List(growth.Uncounted)+", which could not be counted."))
}

// describeUnknown says whose impact could not be told and why, or returns "".
func describeUnknown(assessed impact.Impact) string {
	if len(assessed.Unknown) == 0 {
		return ""
	}
	reason := assessed.Unknown[0].Reason
	if reason == facts.Offline {
		return "The impact on running nodes is not known: offline, only a plan (--plan) tells what would change."
	}
	var addresses []string
	for _, unknown := range assessed.Unknown {
		addresses = append(addresses, unknown.Address)
	}
	return text.Line(fmt.Sprintf("The impact on %s is not known: %s", text.List(addresses), reason))
}
