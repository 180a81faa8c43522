package drain

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// maxInFlight is how many cordons or evictions are sent at once.
const maxInFlight = 32

// livePool is a pool that exists, with the ways to reach it.
type livePool struct {
	id      spec.ID
	watcher *track.Watcher
	cluster *container.Cluster
	api     *kube.Client
}

// open connects to a pool's cluster. It returns nil if the pool does not exist.
func open(ctx context.Context, watcher *track.Watcher, id spec.ID) (*livePool, error) {
	client := watcher.Client
	found, err := client.Pool(ctx, id)
	if err != nil || found == nil {
		return nil, err
	}
	pool := &livePool{id: id, watcher: watcher}
	err = pool.persist(ctx, func() (err error) {
		// The cluster is read each time, since a reply may lack the endpoint or the CA.
		pool.cluster, err = client.Cluster(ctx, id)
		if err != nil || pool.cluster == nil {
			return err
		}
		pool.api, err = kube.Connect(ctx, pool.cluster, client)
		return err
	})
	if err != nil || pool.cluster == nil {
		return nil, err
	}
	return pool, nil
}

// wallTime returns how long a delay really lasts.
func (p *livePool) wallTime(d delay) time.Duration {
	return max(p.watcher.Client.Clock.Wall(d.modelled), d.atLeast)
}

// persist calls attempt again for as long as the Kubernetes API is away, up to outageLimit.
func (p *livePool) persist(ctx context.Context, attempt func() error) error {
	began := time.Now()
	for {
		err := attempt()
		if !mayPass(err) || time.Since(began) > p.wallTime(outageLimit) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(p.wallTime(retryDelay)):
		}
	}
}

// mayPass reports whether err is a fault of the Kubernetes API that waiting may cure.
// Package kube wraps every such fault in a NotVerifiedError.
func mayPass(err error) bool {
	_, fromAPI := errors.AsType[*kube.NotVerifiedError](err)
	return fromAPI && !kube.IsDeniedOrAbsent(err) && !errors.Is(err, errRightMissing)
}

// stoppedBy returns the error of a drain that has made its first write. It is
// *Unfinished unless GKE refused something, which running again will not cure.
func (p *livePool) stoppedBy(ctx context.Context, err error) error {
	_, fromAPI := errors.AsType[*kube.NotVerifiedError](err)
	if fromAPI || track.StoppedWaiting(ctx, err) {
		return &Unfinished{Pool: p.id, Cause: err}
	}
	return err
}

// nodes reads the pool's nodes afresh.
func (p *livePool) nodes(ctx context.Context) (nodes []*workload.Node, err error) {
	err = p.persist(ctx, func() (err error) {
		nodes, err = p.listNodes(ctx)
		return err
	})
	return nodes, err
}

func (p *livePool) listNodes(ctx context.Context) (nodes []*workload.Node, err error) {
	query := kube.Query{Resource: kube.Nodes, Labels: kube.PoolLabel + "=" + p.id.Pool}
	err = kube.Each(ctx, p.api, query, func(node *workload.Node) {
		if node.Pool() == p.id.Pool {
			nodes = append(nodes, node)
		}
	})
	return nodes, err
}

// patchNodes gives each of the pool's nodes the patch that it needs, which may
// be nil. A node that has changed since it was read is read and judged again,
// so that a cordon which someone else has just set is never taken for ours.
func (p *livePool) patchNodes(ctx context.Context, needed func(*workload.Node) *kube.NodePatch) error {
	return p.persist(ctx, func() error {
		nodes, err := p.listNodes(ctx)
		if err != nil {
			return err
		}
		var patches errgroup.Group
		patches.SetLimit(maxInFlight)
		for _, node := range nodes {
			if patch := needed(node); patch != nil {
				patches.Go(func() error { return p.patchNode(ctx, node, *patch) })
			}
		}
		return patches.Wait()
	})
}

func (p *livePool) patchNode(ctx context.Context, node *workload.Node, patch kube.NodePatch) error {
	err := p.api.PatchNode(ctx, node.Name, node.ResourceVersion, patch)
	if kube.StatusCode(err) == http.StatusNotFound {
		return nil
	}
	return err
}
