package handover

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/state"
)

// terraformState is what the state that is being adopted says of clusters and pools.
type terraformState struct {
	byAddress state.Index
	byID      map[spec.ID]state.Instance
}

func indexState(instances []state.Instance) terraformState {
	s := terraformState{byAddress: state.NewIndex(instances), byID: map[spec.ID]state.Instance{}}
	for _, instance := range instances {
		if id, ok := identify(instance); ok {
			s.byID[id] = instance
		}
	}
	return s
}

// identify returns the cluster or pool that an entry in a state stands for.
func identify(instance state.Instance) (spec.ID, bool) {
	if !spec.IsGKE(instance.Type) {
		return spec.ID{}, false
	}
	attributes := instance.Attributes()
	return spec.StoredID(instance.Type, func(name string) string { return attributes.Get(name).TextOrEmpty() }), true
}

// protection returns how the state protects a cluster, which is how it was last applied.
func (s terraformState) protection(id spec.ID) owner.Protection {
	instance, held := s.byID[id]
	if !held {
		return owner.Unprotected
	}
	attributes := instance.Attributes()
	deletionProtection, _ := attributes.Get("deletion_protection").Bool()
	policy := attributes.Get("deletion_policy").TextOrEmpty()
	return owner.ProtectionOf(deletionProtection, policy == "PREVENT" || policy == "ABANDON")
}

// poolName returns the name that the state has for a declared pool at its own address, or "".
func (s terraformState) poolName(c *spec.Cluster, pool *spec.Pool) string {
	if pool.Kind == spec.Separate {
		instance, _ := s.byAddress.Find(pool.Instance)
		if id, _ := identify(instance); id.ClusterID() == c.ID {
			return id.Pool
		}
		return ""
	}
	instance, held := s.byID[c.ID]
	if !held {
		return ""
	}
	// The provider matches node_pool blocks by position.
	position := slices.Index(inlinePools(c), pool)
	return instance.Attributes().At("node_pool." + strconv.Itoa(position) + ".name").TextOrEmpty()
}

func inlinePools(c *spec.Cluster) []*spec.Pool {
	return slices.DeleteFunc(slices.Clone(c.Pools), func(pool *spec.Pool) bool { return pool.Kind != spec.Inline })
}

// findAdoptedPools sets AdoptedPools. Terraform makes up the end of a
// name_prefix pool's name, and another tool's pool may have a name of the same
// form, so the state decides wherever it can.
func (c *Cluster) findAdoptedPools(held terraformState) error {
	var unsettled []*spec.Pool
	for _, pool := range c.Want.Pools {
		if !pool.Generated {
			continue
		}
		name := held.poolName(c.Want, pool)
		if plan.NamedByTerraform(pool, name) && gcp.PoolOf(c.Have, name) != nil {
			c.adoptPool(pool, name)
		} else {
			unsettled = append(unsettled, pool)
		}
	}
	// Today's labels record every adopted pool, so nothing is left to guess.
	hasRecord := c.Record.Stack != "" && !c.Record.FirstFormat()
	if hasRecord || len(unsettled) == 0 {
		return nil
	}
	return c.guessAdoptedPools(unsettled, held)
}

// guessAdoptedPools adopts pools by the form of their names, if that leaves no doubt.
func (c *Cluster) guessAdoptedPools(unsettled []*spec.Pool, held terraformState) error {
	_, stateHasCluster := held.byID[c.Want.ID]
	narrowed := *withLabels(c.Have, nil)
	narrowed.NodePools = slices.DeleteFunc(slices.Clone(c.Have.NodePools), func(live *container.NodePool) bool {
		_, inState := held.byID[c.Want.ID.WithPool(live.Name)]
		isAdopted := slices.ContainsFunc(c.AdoptedPools, func(pool owner.Pool) bool { return pool.Name == live.Name })
		return isAdopted || (stateHasCluster && !inState)
	})
	want := *c.Want
	want.Pools = slices.DeleteFunc(slices.Clone(want.Pools), func(pool *spec.Pool) bool {
		return pool.Generated && !slices.Contains(unsettled, pool)
	})
	matched := plan.Match(&want, &narrowed)
	leftOver := unmatched(narrowed.NodePools, matched)
	for _, pool := range unsettled {
		if len(matched[pool]) == 0 || !plan.NamedByTerraform(pool, matched[pool][0].Name) {
			continue
		}
		name := matched[pool][0].Name
		rival := slices.IndexFunc(leftOver, func(live *container.NodePool) bool { return plan.NamedByTerraform(pool, live.Name) })
		if rival >= 0 {
			return fmt.Errorf("%s could be the pool %s or %s, and a name proves nothing: add --state FILE with Terraform's state, "+
				"or write the pool's name in place of its name_prefix", plan.PoolAddress(pool), name, leftOver[rival].Name)
		}
		c.adoptPool(pool, name)
	}
	return nil
}

func unmatched(pools []*container.NodePool, matched map[*spec.Pool][]*container.NodePool) []*container.NodePool {
	taken := slices.Concat(slices.Collect(maps.Values(matched))...)
	return slices.DeleteFunc(slices.Clone(pools), func(live *container.NodePool) bool { return slices.Contains(taken, live) })
}

func (c *Cluster) adoptPool(pool *spec.Pool, name string) {
	c.AdoptedPools = append(c.AdoptedPools, owner.Pool{Name: name, AdoptedAt: plan.PoolAddress(pool)})
}

// keepMatchedPools sets AdoptedPools to the pools named by Terraform that are
// matched now, so that they stay matched under other labels.
func (c *Cluster) keepMatchedPools() {
	for pool, live := range c.Pools {
		if pool.Generated && plan.NamedByTerraform(pool, live.Name) {
			c.adoptPool(pool, live.Name)
		}
	}
}
