// Package probe gathers what Google shows of a cluster's faults while work
// is under way, since a cluster that fails is removed and its traces with it.
//
// Gathering is best effort: a read that is refused or fails is no evidence,
// and never an error.
package probe

import (
	"cmp"
	"slices"

	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
	"slipway/internal/gcp"
)

// Source is where an item was seen.
type Source string

// The sources of evidence.
const (
	Condition     Source = "condition"
	InstanceGroup Source = "instance group"
	SerialPort    Source = "serial port"
)

// Item is one fault that was seen.
type Item struct {
	Source Source `json:"source"`
	// Pool is "" for the cluster itself.
	Pool string `json:"pool,omitempty"`
	// Zone is that of the instance group, else the one that the message names, else "".
	Zone string `json:"zone,omitempty"`
	// Message is one line, safe to show.
	Message string `json:"message"`
	// Cause is "" if the message is not recognised.
	Cause cause.ID `json:"cause,omitempty"`
	// Urgent is true for a stockout and for a fault that cannot heal by itself,
	// such as quota, policy or address space. Show these at once.
	Urgent bool `json:"urgent,omitempty"`
}

// Report is what one round of gathering found.
type Report struct {
	// New holds the items that no earlier round returned.
	New []Item
	// VMs has an entry for each pool whose machines could be counted.
	VMs map[string]gcp.VMs
}

// Total returns the machines of all counted pools, and whether there are any such pools.
func (r Report) Total() (gcp.VMs, bool) {
	var total gcp.VMs
	for _, count := range r.VMs {
		total.Running += count.Running
		total.Wanted += count.Wanted
	}
	return total, len(r.VMs) > 0
}

// Brief returns a server's message as one short line that is safe to show,
// without its stack trace.
func Brief(message string) string { return recognize.Brief(message) }

// transientCauses are the causes that go away without anyone acting.
var transientCauses = []cause.ID{cause.NetworkBusy, cause.OperationInProgress, cause.RateLimited, cause.DrainBlocked, cause.AlreadyExists}

func newItem(f fault) Item {
	message := f.message
	item := Item{Source: f.source, Pool: f.pool, Zone: cmp.Or(f.zone, recognize.Zone(message)), Message: Brief(message)}
	matches := recognize.Find(message, recognize.Context{})
	if len(matches) == 0 {
		return item
	}
	best := matches[0]
	item.Cause = best.Cause
	if best.Strength <= recognize.Vague {
		return item
	}
	item.Urgent = !slices.Contains(transientCauses, best.Cause)
	if shortened := item.Message != recognize.Tidy(message); shortened {
		item.Message = best.Excerpt // The words that name the cause must not be lost.
	}
	return item
}

// OfComplaint returns the error that work on a pool, or with "" a cluster, ended with, as an item.
func OfComplaint(pool, complaint string) Item {
	return newItem(fault{source: Condition, pool: pool, message: complaint})
}
