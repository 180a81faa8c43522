package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"slipway/internal/advise/leftover"
	"slipway/internal/base/text"
	"slipway/internal/explain"
	"slipway/internal/gcp"
)

// LeftoversJSON writes what deleted clusters left as one JSON document.
func LeftoversJSON(w io.Writer, report leftover.Report) error { return jsonDocument(w, report) }

// Leftovers shows what deleted clusters left, the commands that remove it, and what is in doubt.
func Leftovers(w io.Writer, style Style, report leftover.Report) {
	project := text.Line(report.Project)
	if len(report.Leftovers) == 0 {
		fmt.Fprintf(w, "No leftovers of deleted clusters were found in project %s.\n", project)
	} else {
		headline := fmt.Sprintf("Deleted clusters left %s in project %s.", text.Count(len(report.Leftovers), "resource"), project)
		fmt.Fprintln(w, style.Bold(headline))
		removableLeftovers(w, style, report.Leftovers)
	}
	if len(report.Unasked) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Wrap("These live clusters could not be asked for their volumes: "+text.List(report.Unasked)+
			". Before you delete a disk, make sure that none of them was given it.", ""))
	}
	doubtfulLeftovers(w, "Not proven to be leftovers, so no command is given:", report.Doubtful)
	unreadLists(w, style, report.Unread)
}

// NetworkBlockers shows everything that keeps networks or subnets from being deleted.
// err is why the rest is not known, or nil.
func NetworkBlockers(w io.Writer, style Style, all []leftover.Blocked, err error) {
	for _, blocked := range all {
		blockersOf(w, style, blocked.Network, blocked.Report)
	}
	if err != nil {
		fmt.Fprintf(w, "\nCompute Engine names one blocker at a time. The others could not be listed: %s\n", text.Line(gcp.Message(err)))
	}
}

// ExplanationJSON writes what a log comes to, with the blockers of any network that it names.
func ExplanationJSON(w io.Writer, result explain.Result, blocked []leftover.Blocked) error {
	return jsonDocument(w, struct {
		explain.Result
		Blocked []leftover.Blocked `json:"blocked_networks,omitempty"`
	}{result, blocked})
}

func blockersOf(w io.Writer, style Style, network string, report leftover.Report) {
	if blockers := len(report.Leftovers) + len(report.Doubtful); blockers > 0 {
		headline := fmt.Sprintf("%s cannot be deleted before %s.", text.Line(network), text.Count(blockers, "resource"))
		fmt.Fprintf(w, "\n%s\n", style.Bold(headline))
	}
	if len(report.Leftovers) > 0 {
		removableLeftovers(w, style, report.Leftovers)
	}
	doubtfulLeftovers(w, "These are in the way too. See whose they are before you delete them:", report.Doubtful)
	unreadLists(w, style, report.Unread)
}

// Outliving shows, before clusters are deleted, what will or may remain of them.
func Outliving(w io.Writer, style Style, forecasts leftover.Forecasts) {
	for _, forecast := range forecasts {
		outliving(w, style, forecast)
	}
}

// Outlived shows, after clusters are deleted, what did remain. err is why the rest is not known, or nil.
func Outlived(w io.Writer, style Style, reports []leftover.Report, err error) {
	for _, report := range reports {
		fmt.Fprintln(w)
		Leftovers(w, style, report)
	}
	if err != nil {
		fmt.Fprintf(w, "\nWhat outlived the clusters could not be read: %s. `slipway leftovers` lists it.\n", text.Line(gcp.Message(err)))
	}
}

func outliving(w io.Writer, style Style, forecast *leftover.Forecast) {
	if len(forecast.Disks) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Yellow(fmt.Sprintf("GKE keeps %s, of %d GB in all, and goes on billing for that:",
			text.Count(len(forecast.Disks), "disk"), totalGB(forecast.Disks))))
		leftoverTable(w, forecast.Disks)
	}
	if len(forecast.LoadBalancers) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Yellow("These parts of load balancers can outlive their cluster. To be sure that they go, "+
			"delete their Services and Ingresses first:"))
		leftoverTable(w, forecast.LoadBalancers)
	}
	if slices.ContainsFunc(forecast.Unread, leftover.Unread.MayHide) {
		fmt.Fprintf(w, "\n%s\n", style.Dim("Not checked: which disks and load balancers outlive the cluster. Not all could be listed."))
	}
}

func totalGB(items []leftover.Item) (total int64) {
	for _, item := range items {
		total += item.SizeGB
	}
	return total
}

func removableLeftovers(w io.Writer, style Style, items []leftover.Item) {
	fmt.Fprintln(w)
	leftoverTable(w, items)
	fmt.Fprint(w, "\nTo remove them, run these in this order:\n\n")
	for _, item := range items {
		fmt.Fprintln(w, "  "+style.Cyan(item.Command))
	}
	if slices.ContainsFunc(items, func(item leftover.Item) bool { return item.Kind == leftover.Disk }) {
		fmt.Fprintf(w, "\nThe disks hold %d GB. Their data goes with them, so take a snapshot of any that you may need.\n", totalGB(items))
	}
}

func doubtfulLeftovers(w io.Writer, heading string, items []leftover.Item) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n\n", heading)
		leftoverTable(w, items)
	}
}

func leftoverTable(w io.Writer, items []leftover.Item) {
	rows := [][]string{{"  KIND", "NAME", "LOCATION", "CLUSTER", "NOTE"}}
	for _, item := range items {
		rows = append(rows, []string{"  " + string(item.Kind), item.Name, item.Location, cmp.Or(item.Cluster, "-"), leftoverNote(item)})
	}
	table(w, rows)
}

func leftoverNote(item leftover.Item) string {
	var size, blocks string
	if item.SizeGB > 0 {
		size = fmt.Sprintf("%d GB", item.SizeGB)
	}
	if item.Blocks != "" {
		blocks = "blocks the delete of network " + item.Blocks
	}
	return text.Join("; ", item.Doubt, size, item.MadeFor, blocks)
}

// unreadLists names the kinds that could not be listed, with one line for each reason.
func unreadLists(w io.Writer, style Style, unread []leftover.Unread) {
	var reasons []string
	kinds := map[string][]string{}
	for _, list := range unread {
		if kinds[list.Reason] == nil {
			reasons = append(reasons, list.Reason)
		}
		kinds[list.Reason] = append(kinds[list.Reason], string(list.Kind))
	}
	if len(reasons) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Yellow("Not read, so there may be more:"))
	}
	for _, reason := range reasons {
		fmt.Fprintf(w, "  %s: %s\n", strings.Join(kinds[reason], ", "), reason)
	}
}
