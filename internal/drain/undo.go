package drain

import (
	"context"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/track"
)

// Undone is what Undo changed.
type Undone struct {
	Uncordoned int `json:"uncordoned"`
	// Autoscaling holds the settings that were put back, or is nil.
	Autoscaling *container.NodePoolAutoscaling `json:"autoscaling,omitempty"`
}

// Undo lifts the cordons that a drain set and restores the pool's autoscaler.
// Pods that have moved stay where they are. It is safe to repeat, and does
// nothing to a pool that is absent or was never drained.
func Undo(ctx context.Context, watcher *track.Watcher, id spec.ID) (Undone, error) {
	pool, err := open(ctx, watcher, id)
	if err != nil || pool == nil {
		return Undone{}, err
	}
	defer pool.api.Close()
	nodes, err := pool.nodes(ctx)
	if err != nil {
		return Undone{}, err
	}
	state := stateOf(nodes)
	if !state.Marked() {
		return Undone{}, nil
	}
	// The cordons go first, since pods may be waiting for these nodes.
	if err := pool.patchNodes(ctx, release); err != nil {
		return Undone{}, err
	}
	undone := Undone{Uncordoned: state.Cordoned}
	if state.SavedAutoscaling == nil {
		return undone, nil
	}
	restored, err := pool.resumeAutoscaler(ctx, state.SavedAutoscaling)
	if restored {
		undone.Autoscaling = state.SavedAutoscaling
	}
	return undone, err
}
