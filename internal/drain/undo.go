package drain

import (
	"cmp"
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
	// The cordons go first, since pods may be waiting for these nodes.
	state := stateOf(nodes)
	if state.Marked() {
		if err := pool.patchNodes(ctx, release); err != nil {
			return Undone{}, err
		}
	}
	restored, err := pool.restoreAutoscaler(ctx, state.SavedAutoscaling)
	return Undone{Uncordoned: state.Cordoned, Autoscaling: restored}, err
}

// restoreAutoscaler puts back the settings that the nodes hold, which may be nil,
// or else those of the spare copy. It returns what it has put back, or nil.
func (p *livePool) restoreAutoscaler(ctx context.Context, onNodes *container.NodePoolAutoscaling) (*container.NodePoolAutoscaling, error) {
	spare, hasSpare, err := p.readSpare(ctx)
	if err != nil {
		return nil, err
	}
	var restored *container.NodePoolAutoscaling
	if saved := cmp.Or(onNodes, spare); saved != nil {
		changed, err := p.resumeAutoscaler(ctx, saved)
		if changed {
			restored = saved
		}
		if err != nil {
			return restored, err
		}
	}
	if !hasSpare {
		return restored, nil
	}
	return restored, p.removeSpare(ctx)
}
