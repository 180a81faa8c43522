package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// autoscalingReads is how often a pool is read before we believe that its
// autoscaler is off. Any field may be missing from a reply.
const autoscalingReads = 3

// pauseAutoscaler turns the pool's autoscaler off, so that it adds no node for
// the evicted pods. The settings are saved on the nodes first.
func (p *livePool) pauseAutoscaler(ctx context.Context, options Options) error {
	if err := p.awaitRest(ctx); err != nil {
		return err
	}
	settings, err := p.autoscaling(ctx)
	if err != nil || settings == nil {
		return err
	}
	p.watcher.Emit.Stage(p.id, "stopping autoscaler")
	encoded, err := settings.MarshalJSON()
	if err != nil {
		return err
	}
	if err := p.markAutoscaling(ctx, new(string(encoded))); err != nil {
		return err
	}
	if options.PoolStays {
		p.saveSpare(ctx, settings)
	}
	err = p.setAutoscaling(ctx, &container.NodePoolAutoscaling{ForceSendFields: []string{"Enabled"}})
	if errors.Is(err, errRefused) {
		return p.withAutoscalerOn(ctx, err, options)
	}
	return err
}

// errRefused means that no request to change the autoscaler can have landed.
var errRefused = errors.New("GKE refused")

// withAutoscalerOn deals with GKE's refusal to turn the autoscaler off. A pool in
// ERROR may accept no update at all, so its drain goes on. Any other stops.
func (p *livePool) withAutoscalerOn(ctx context.Context, refusal error, options Options) error {
	if err := p.markAutoscaling(ctx, nil); err != nil {
		return err
	}
	if options.PoolStays {
		// One try is enough: while the autoscaler is on, Undo leaves it as it is.
		_ = p.api.AnnotateNamespace(ctx, spareNamespace, p.spareMark(), nil)
	}
	if health.OfPool(gcp.PoolOf(p.cluster, p.id.Pool)).Status != health.Error {
		return refusal
	}
	p.watcher.Emit.Note(p.id, "its autoscaler stays on, and any node that it adds is drained too: "+gcp.Message(refusal))
	return nil
}

// resumeAutoscaler puts saved settings back and then removes them from the
// nodes. An autoscaler that someone has turned on meanwhile keeps its settings.
func (p *livePool) resumeAutoscaler(ctx context.Context, saved *container.NodePoolAutoscaling) (restored bool, err error) {
	if err := p.awaitRest(ctx); err != nil {
		return false, err
	}
	current, err := p.autoscaling(ctx)
	if err != nil {
		return false, err
	}
	if current == nil {
		p.watcher.Emit.Stage(p.id, "restoring autoscaler")
		if err := p.setAutoscaling(ctx, saved); err != nil {
			return false, err
		}
	}
	return current == nil, p.markAutoscaling(ctx, nil)
}

// awaitRest waits for GKE's work on the pool, which may be a change to its
// autoscaler that an earlier run asked for.
func (p *livePool) awaitRest(ctx context.Context) error {
	_, err := p.watcher.Follow(ctx, p.id, health.Present, nil)
	return err
}

// markAutoscaling writes the settings on every node, or with nil removes them.
func (p *livePool) markAutoscaling(ctx context.Context, settings *string) error {
	return p.patchNodes(ctx, func(node *workload.Node) *kube.NodePatch {
		if settings == nil && !hasMark(node, autoscalingMark) {
			return nil
		}
		return &kube.NodePatch{Annotations: map[string]*string{autoscalingMark: settings}}
	})
}

// autoscaling returns the pool's settings if its autoscaler is on, or else nil.
// They are put together from several reads, so that none of them is lost.
func (p *livePool) autoscaling(ctx context.Context) (*container.NodePoolAutoscaling, error) {
	var settings container.NodePoolAutoscaling
	for range autoscalingReads {
		pool, err := p.watcher.Client.Pool(ctx, p.id)
		if err != nil {
			return nil, err
		}
		if pool != nil && pool.Autoscaling != nil {
			overlay(&settings, pool.Autoscaling)
		}
	}
	if !settings.Enabled {
		return nil, nil
	}
	return &settings, nil
}

// overlay copies the fields that a read has into settings.
func overlay(settings, read *container.NodePoolAutoscaling) {
	if encoded, err := read.MarshalJSON(); err == nil {
		_ = json.Unmarshal(encoded, settings) // It has just been encoded from the same type.
	}
}

// setAutoscaling turns the autoscaler on or off, and confirms that by reading.
func (p *livePool) setAutoscaling(ctx context.Context, wanted *container.NodePoolAutoscaling) error {
	op, err := p.submitAutoscaling(ctx, wanted)
	if err != nil {
		return fmt.Errorf("changing the autoscaler of %s: %w", p.id.Name(), err)
	}
	// The verdict is not used: the autoscaler of a pool in trouble can still be changed.
	quiet := &track.Watcher{Client: p.watcher.Client, Emit: func(event.Event) {}}
	result, err := quiet.Follow(ctx, p.id, health.Present, op)
	if err != nil {
		return err
	}
	done, err := p.autoscalerIs(ctx, wanted.Enabled)
	if err != nil || done {
		return err
	}
	return &track.Failure{Complaint: text.Join(": ", "GKE did not change the autoscaler of "+p.id.Name(), gcp.Complaint(result.Op))}
}

// submitAutoscaling gets GKE to accept the change. op is nil if it turns out to have been made.
func (p *livePool) submitAutoscaling(ctx context.Context, wanted *container.NodePoolAutoscaling) (op *container.Operation, err error) {
	client := p.watcher.Client
	mayHaveLanded := false
	err = client.Submit(ctx, func() error {
		done, err := p.autoscalerIs(ctx, wanted.Enabled)
		if err != nil || done {
			return err
		}
		request := &container.SetNodePoolAutoscalingRequest{Autoscaling: wanted}
		op, err = client.GKE.Projects.Locations.Clusters.NodePools.SetAutoscaling(p.id.Path(), request).Context(ctx).Do()
		mayHaveLanded = mayHaveLanded || (gcp.IsTransient(err) && !gcp.IsBusy(err))
		return err
	}, func(error) { p.watcher.Emit.Stage(p.id, "waiting for other work on the cluster") })
	if gcp.Code(err) != 0 && !mayHaveLanded {
		return nil, fmt.Errorf("%w: %w", errRefused, err)
	}
	return op, err
}

func (p *livePool) autoscalerIs(ctx context.Context, on bool) (bool, error) {
	current, err := p.autoscaling(ctx)
	return err == nil && on == (current != nil), err
}
