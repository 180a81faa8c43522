package fields

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Call is one request that changes a cluster or a pool in place. It is built
// from one read, so after it has finished the next has to be built afresh. It
// may settle only some of its arguments, but always at least one.
type Call struct {
	// Arguments are the paths of the arguments that it changes.
	Arguments []string
	// Send takes the ID of the cluster, or of the pool.
	Send sender
}

type sender = func(context.Context, *container.Service, spec.ID) (*container.Operation, error)

// ClusterCalls returns the calls that make DiffCluster's changes, in a safe
// order. It leaves out what needs a replacement, and resource_labels: see Labels.
func ClusterCalls(want *spec.Cluster, have *container.Cluster, was func(key string) bool) []Call {
	c := compareCluster(want, have, was)
	batches := c.batches(func(r *route) *route { return r })
	if len(batches) == 0 {
		return nil
	}
	next := clone(c.haveCluster)
	c.merge(reflect.ValueOf(next))
	tidyCluster(next)
	rank := func(b batch) int {
		if b.route.rank == nil {
			return 0
		}
		return b.route.rank(next)
	}
	slices.SortStableFunc(batches, func(a, b batch) int { return cmp.Compare(rank(a), rank(b)) })

	var calls []Call
	for _, b := range batches {
		if b.route.generic() {
			update := &container.ClusterUpdate{}
			b.fill(update, next)
			calls = append(calls, b.call(putCluster(update, have)))
		} else if b.route.cluster != nil {
			calls = append(calls, b.call(b.route.cluster(next, c.haveCluster)))
		}
	}
	return calls
}

// PoolCalls is ClusterCalls for a pool. Whatever one update can carry goes in
// one, so that the nodes are recreated at most once.
func PoolCalls(want *spec.Pool, have *container.NodePool, nodesPerZone *int64, was func(key string) bool) []Call {
	c := comparePool(want, have, nodesPerZone, was)
	rolls := slices.ContainsFunc(c.differences, func(d difference) bool { return c.disruption(d).RecreatesNodes() })
	combined := &route{}
	batches := c.batches(func(r *route) *route {
		if !r.generic() || r.alone {
			return r
		}
		if rolls && r.owner.path == "upgrade_settings" {
			return r // They go ahead of a rollout, so that they govern it.
		}
		return combined
	})
	if len(batches) == 0 {
		return nil
	}
	next := clone(have)
	c.merge(reflect.ValueOf(next))
	tidyPool(next, have)
	next.InitialNodeCount = orZero(want.NodeCount) // Only setSize reads it.

	var calls []Call
	for _, b := range batches {
		if b.route.pool != nil {
			calls = append(calls, b.call(b.route.pool(next)))
			continue
		}
		send := b.updatePool(next, have)
		if first := b.firstGroup(); len(first.differences) < len(b.differences) {
			send = withFallback(send, first.updatePool(next, have))
		}
		calls = append(calls, b.call(send))
	}
	return calls
}

// updatePool returns the sender of one update that carries the whole batch.
func (b batch) updatePool(next, have *container.NodePool) sender {
	request := &container.UpdateNodePoolRequest{Etag: have.Etag}
	b.fill(request, next)
	if slices.ContainsFunc(b.differences, func(d difference) bool { return d.route.isMachine() }) {
		carryStoragePools(request, orZero(next.Config), orZero(have.Config))
	}
	return putPool(request)
}

// firstGroup returns the differences that the provider would send in the same
// update as the batch's first.
func (b batch) firstGroup() batch {
	first := b.differences[0].route
	group := batch{route: first}
	for _, d := range b.differences {
		if d.route == first || (d.route.isMachine() && first.isMachine()) {
			group.differences = append(group.differences, d)
		}
	}
	return group
}

// withFallback sends part of an update if GKE refuses the whole of it. GKE does
// not document which fields may be combined, and its own clients combine none.
// The rest is still a difference at the next read.
func withFallback(whole, part sender) sender {
	return func(ctx context.Context, s *container.Service, id spec.ID) (*container.Operation, error) {
		operation, err := whole(ctx, s, id)
		if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Code == http.StatusBadRequest {
			return part(ctx, s, id)
		}
		return operation, err
	}
}

// A batch is the differences that one call settles.
type batch struct {
	route       *route
	differences []difference
}

// batches groups the differences that can be settled in place, in the table's order.
func (c *comparison) batches(groupOf func(*route) *route) []batch {
	var batches []batch
	for _, d := range c.differences {
		if d.replaces {
			continue
		}
		r := groupOf(d.route)
		i := slices.IndexFunc(batches, func(b batch) bool { return b.route == r })
		if i < 0 {
			i, batches = len(batches), append(batches, batch{route: r})
		}
		batches[i].differences = append(batches[i].differences, d)
	}
	return batches
}

func (b batch) call(send sender) Call {
	call := Call{Send: send}
	for _, d := range b.differences {
		call.Arguments = append(call.Arguments, d.path)
	}
	return call
}

// fill copies into a request the values that the batch's routes carry.
func (b batch) fill(request, next any) {
	to := reflect.ValueOf(request)
	for _, d := range b.differences {
		r := d.route
		v := r.owner.read(reflect.ValueOf(next))
		if r.owner.kind == aBlock && v.IsNil() {
			v = reflect.New(v.Type().Elem())
		}
		r.field.set(to, v)
		r.field.forceSend(to)
	}
}

// merge turns next, a copy of the live object, into the wanted one. Most
// updates replace a whole object, and this keeps in it what others have set.
func (c *comparison) merge(next reflect.Value) {
	for _, d := range c.differences {
		if d.replaces || d.is(noField) {
			continue
		}
		d.field.set(next, cloneValue(d.next))
		d.field.forceSend(next)
		if d.switchField != nil {
			d.field.open(next)
			d.switchField.forceSend(next)
		}
		for a := d.argument; a != nil && !empty(d.next); a = a.parent {
			for _, name := range a.excludes {
				a.parent.byName[name].field.clear(next)
			}
		}
	}
	c.prepare(c.table, c.source.Args, next)
}

// prepare makes the block in next fit to be sent: without what only GKE may
// set, and with each false or 0 that is meant.
func (c *comparison) prepare(block *argument, declared *model.Value, next reflect.Value) {
	for _, child := range block.children {
		v := declared.Get(child.name)
		switch {
		case child.is(noField | uncompared):
		case child.is(output):
			child.field.clear(next)
		case child.kind == aBlock:
			c.prepare(child, v, next)
		case v != nil:
			child.field.forceSend(next)
		case child.is(explicit) && (block.on(c.have) || block.is(atomic)):
			child.field.forceSend(next)
		}
	}
}
