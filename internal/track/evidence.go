package track

import (
	"slices"

	"slipway/internal/cause"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// showUrgent emits the evidence that should not wait for the end.
func (w *Watcher) showUrgent(id spec.ID, items []probe.Item) {
	for _, item := range items {
		if item.Urgent {
			w.Emit(event.Event{Kind: event.Evidence, Subject: id.WithPool(item.Pool), Message: item.Message, Stockout: stockoutOf(item, items)})
		}
	}
}

// stockoutOf returns the stockout that an item tells of, with every zone in which
// the same pool met one at the same time, or nil. A cluster only repeats what its pools say.
func stockoutOf(item probe.Item, seenWith []probe.Item) *event.Stockout {
	ofPool := func(other probe.Item) bool { return isStockout(other) && other.Pool != "" }
	if !isStockout(item) || (item.Pool == "" && slices.ContainsFunc(seenWith, ofPool)) {
		return nil
	}
	stockout := new(event.Stockout)
	for _, other := range seenWith {
		if isStockout(other) && other.Pool == item.Pool && other.Zone != "" {
			stockout.Zones = append(stockout.Zones, other.Zone)
		}
	}
	return stockout
}

func isStockout(item probe.Item) bool { return item.Cause == cause.Stockout }

// showLateStockout emits a stockout that showed only in the error that work ended with.
func (w *Watcher) showLateStockout(id spec.ID, result Result) {
	if result.State != health.Failed || slices.ContainsFunc(result.Evidence, isStockout) {
		return
	}
	if item := probe.OfComplaint(id.Pool, result.Complaint); isStockout(item) {
		w.showUrgent(id, []probe.Item{item})
	}
}
