package drain

import (
	"context"
	"encoding/json"

	"google.golang.org/api/container/v1"

	"slipway/internal/health"
	"slipway/internal/kube"
)

// A node's annotations go with it, and a pool that was drained by hand may stay
// through an upgrade or be resized to nothing. So a spare copy of its autoscaling
// settings is kept on a namespace that every cluster has. That needs rights which
// a drain can do without.

const spareNamespace = "kube-system"

// spareCopy is the value of that annotation, which is a stored format.
type spareCopy struct {
	// Instance tells the pool from a later one of the same name.
	Instance    health.Instance                `json:"instance"`
	Autoscaling *container.NodePoolAutoscaling `json:"autoscaling"`
}

func (p *livePool) spareMark() string { return autoscalingMark + "." + p.id.Pool }

func (p *livePool) instance() health.Instance {
	return health.Examine(health.Reading{Cluster: p.cluster}, p.id.Pool).Instance
}

// saveSpare writes the spare copy, or says that there is none.
func (p *livePool) saveSpare(ctx context.Context, settings *container.NodePoolAutoscaling) {
	encoded, err := json.Marshal(spareCopy{Instance: p.instance(), Autoscaling: settings})
	if err == nil {
		err = p.api.AnnotateNamespace(ctx, spareNamespace, p.spareMark(), new(string(encoded)))
	}
	if err != nil && ctx.Err() == nil {
		const note = "only its nodes hold its autoscaler's settings, so undo the drain before they are recreated: "
		p.watcher.Emit.Note(p.id, note+kube.Reason(err))
	}
}

// readSpare returns the settings in the spare copy, and whether there is a copy.
// The settings are nil if the copy is damaged, or is that of an earlier pool.
func (p *livePool) readSpare(ctx context.Context) (settings *container.NodePoolAutoscaling, exists bool, err error) {
	var annotations map[string]string
	err = p.persist(ctx, func() (err error) {
		annotations, err = p.api.NamespaceAnnotations(ctx, spareNamespace)
		return err
	})
	if err != nil && !kube.IsDeniedOrAbsent(err) {
		return nil, false, err
	}
	encoded, exists := annotations[p.spareMark()]
	var spare spareCopy
	readable := json.Unmarshal([]byte(encoded), &spare) == nil
	if !readable || spare.Instance.Differs(p.instance()) {
		return nil, exists, nil
	}
	return spare.Autoscaling, true, nil
}

// removeSpare removes the spare copy, unless the cluster does not let us.
func (p *livePool) removeSpare(ctx context.Context) error {
	err := p.persist(ctx, func() error { return p.api.AnnotateNamespace(ctx, spareNamespace, p.spareMark(), nil) })
	if kube.IsDeniedOrAbsent(err) {
		return nil
	}
	return err
}
