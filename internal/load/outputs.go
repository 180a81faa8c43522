package load

import (
	"context"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/diag"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

// Outputs evaluates the root module's outputs against the clusters as this run
// has listed them. Data sources and random values stay as Load found them. An output of
// something that does not exist is unknown, with the reason.
func (s *Loaded) Outputs(ctx context.Context) ([]model.Output, hcl.Diagnostics) {
	return s.outputs(ctx, false)
}

// FreshOutputs is Outputs for a run that has changed the clusters, and lists them again.
func (s *Loaded) FreshOutputs(ctx context.Context) ([]model.Output, hcl.Diagnostics) {
	return s.outputs(ctx, true)
}

func (s *Loaded) outputs(ctx context.Context, relist bool) ([]model.Output, hcl.Diagnostics) {
	if s.loader == nil || s.loader.root == nil {
		return nil, nil
	}
	built := s.liveAttributes(ctx, relist)
	for _, r := range s.Randoms {
		values, _ := r.Attributes(r.Value)
		built[r.Address] = randomAttributes(r, values)
	}
	l := *s.loader
	l.ctx = ctx
	e := l.newEvaluation()
	evaluate := l.root.EvalOutputs
	if l.hasLateConditions {
		evaluate = l.root.Eval // Conditions that Load could not decide are checked now, wherever they are.
	}
	result, diags := evaluate(ctx, func(instance *model.Instance) *eval.Attributes {
		if attributes := built[instance.Address]; attributes != nil {
			return attributes
		}
		return e.resolve(instance)
	})
	return result.Outputs, diag.Tidy(diags)
}

// liveAttributes returns the attributes of each cluster and separate pool, by
// address. They are read from GKE when one is first asked for.
func (s *Loaded) liveAttributes(ctx context.Context, relist bool) map[string]*eval.Attributes {
	fresh := *s.loader
	fresh.ctx = ctx
	if connector := fresh.options.Connector; connector != nil && relist {
		// The first connector remembers the listings from before the apply.
		fresh.options.Connector = gcp.NewConnector(connector.Options)
	}
	prefetch := sync.OnceFunc(func() { fresh.prefetch(s.Clusters) })
	built := map[string]*eval.Attributes{}
	clusterNames, poolNames := fields.ClusterAttributeNames(), fields.PoolAttributeNames()
	add := func(c *spec.Cluster, address string, names []string, of func(have *container.Cluster, name string) (cty.Value, bool)) {
		built[address] = &eval.Attributes{Names: names, Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
			prefetch()
			have, err := fresh.liveCluster(c.Access, c.ID)
			value, _ := of(have, name)
			if err != nil {
				return value, address + " was not read: " + reason(err), fresh.failedRead(hcl.Range{}, "the clusters", err)
			}
			return value, address + " does not exist yet", nil
		}}
	}
	for _, c := range s.Clusters {
		if !c.DeclaredElsewhere {
			add(c, c.Address, clusterNames, func(have *container.Cluster, name string) (cty.Value, bool) {
				return fields.ClusterAttribute(c, have, name)
			})
		}
		for _, pool := range c.Pools {
			if pool.Kind == spec.Separate {
				add(c, pool.Address, poolNames, func(have *container.Cluster, name string) (cty.Value, bool) {
					return fields.PoolAttribute(c.ID, pool, gcp.PoolOf(have, plan.PoolName(c, pool, have)), name)
				})
			}
		}
	}
	return built
}
