package plan

import (
	"fmt"
	"maps"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// Labels returns all the labels that a cluster should have: the user's, other
// tools' and ours. have is nil for a new cluster. unfinished keeps on record
// the arguments whose removal may not have been carried out.
func Labels(stack owner.Owner, want *spec.Cluster, have *container.Cluster, unfinished bool) map[string]string {
	all, _ := labels(stack, want, have, unfinished)
	return all
}

func labels(stack owner.Owner, want *spec.Cluster, have *container.Cluster, unfinished bool) (all map[string]string, err error) {
	claim := owner.Claim{
		Owner: stack, Address: want.Address, Randoms: want.Randoms, Unfinished: unfinished,
		Protection: owner.ProtectionOf(want.DeletionProtection, want.PreventDestroy || want.Abandon),
	}
	for _, name := range fields.Keys(want) {
		claim.Keys = append(claim.Keys, owner.Key{Name: name})
	}
	for _, pool := range want.Pools {
		key := PoolKey(pool)
		for _, name := range fields.PoolKeys(pool) {
			claim.Keys = append(claim.Keys, owner.Key{Pool: key, Name: name})
		}
	}
	if have == nil {
		return owner.Stamp(want.API.ResourceLabels, claim)
	}
	return owner.Stamp(fields.Labels(want, have, owner.Read(have.ResourceLabels).Was("")), claim)
}

// PoolKey is what a pool's arguments are recorded under in its cluster's labels.
func PoolKey(pool *spec.Pool) string {
	if pool.Generated {
		return PoolAddress(pool)
	}
	return pool.API.Name
}

// decideLabels notes whether our own labels need writing.
func (p *planner) decideLabels(c *Cluster) {
	have := c.Seen.Cluster
	if c.Action.Builds() {
		have = nil
	}
	// What is on record for a pool that is kept, though undeclared, is not worth a write to forget.
	labels, err := labels(p.Owner, c.Want, have, c.Idle() && p.keepsUndeclaredPool(c))
	if err != nil {
		p.refuse(c.Want.Where("resource_labels"), fmt.Sprintf("The labels of cluster %s do not fit", c.ID.Cluster), text.Sentence(err.Error()))
	}
	p.checkLabels(c)
	c.Relabel = have != nil && !maps.Equal(labels, have.ResourceLabels)
	if c.Relabel && (c.Action == Keep || c.Action == Attach) {
		c.Action, c.Reason = Update, "only slipway's labels, which record what is declared"
	}
}
