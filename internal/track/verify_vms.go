package track

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

const (
	// vmsLimit is how long VMs may take to appear after GKE has called the work done.
	vmsLimit = 3 * time.Minute
	// doomedLimit takes its place once Google has said why a VM cannot be made.
	doomedLimit = 10 * time.Second
)

// A census is one count of the pools' VMs.
type census struct {
	total gcp.VMs
	// shortages has a sentence for each pool in short, which lacks VMs.
	short, shortages []string
	// uncounted names the pools whose instance groups could not be read.
	uncounted []string
	// belowMinimum has a sentence for each autoscaled pool that is smaller than its limits allow.
	belowMinimum []string
}

// awaitVMs waits until each pool whose VMs can be counted has enough of them.
func (v *verification) awaitVMs(ctx context.Context) error {
	began, clock := time.Now(), v.Client.Clock
	// An old error helps to explain. Only a recent one says that waiting is in vain.
	var all, recent *probe.Gatherer
	for {
		count := v.countVMs(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if len(count.uncounted) < len(v.Pools) {
			v.ready.VMs = tally(count.total)
		}
		if len(count.short) == 0 {
			v.ready.Remarks = count.belowMinimum
			if len(count.uncounted) > 0 {
				v.ready.Unverified = []string{"VMs not verified: cannot read the instance groups of " + strings.Join(count.uncounted, ", ")}
			}
			return nil
		}

		if all == nil {
			all, recent = probe.NewGatherer(v.Client, v.ID, time.Time{}), probe.NewGatherer(v.Client, v.ID, began)
		}
		v.Emit(event.Event{Kind: event.Progress, Subject: v.ID, Stage: "waiting for VMs", Nodes: v.ready.VMs})
		v.showUrgent(v.ID, all.Gather(ctx, v.Cluster).New)
		if clock.Since(began) > v.patience(ctx, count, all, recent) {
			return &Failure{Complaint: strings.Join(count.shortages, "; "), Evidence: all.Items()}
		}
		if err := clock.Sleep(ctx, max(firstGather, clock.Modelled(minGather))); err != nil {
			return err
		}
	}
}

// patience returns how long the missing VMs are waited for in all.
func (v *verification) patience(ctx context.Context, count census, all, recent *probe.Gatherer) time.Duration {
	dooms := func(item probe.Item) bool { return item.Urgent && slices.Contains(count.short, item.Pool) }
	if slices.ContainsFunc(recent.Items(), dooms) {
		return doomedLimit
	}
	if len(all.Items()) > 0 {
		recent.Gather(ctx, v.Cluster)
	}
	return vmsLimit
}

// countVMs counts the pools' VMs, and sets how many nodes are expected of each.
func (v *verification) countVMs(ctx context.Context) census {
	managers := v.currentManagers(ctx)
	var count census
	v.expected = make(map[string]int, len(v.Pools))
	for _, pool := range v.Pools {
		vms, counted := v.Client.VMs(ctx, pool, managers)
		if !counted || managers.Gone(pool) {
			count.uncounted = append(count.uncounted, pool.Name)
			continue
		}
		count.total.Running += vms.Running
		count.total.Wanted += vms.Wanted
		v.expected[pool.Name] = enough(pool, vms.Wanted)
		if vms.Running < v.expected[pool.Name] {
			count.short = append(count.short, pool.Name)
			count.shortages = append(count.shortages, fmt.Sprintf("pool %s has %d of its %d VMs", pool.Name, vms.Running, vms.Wanted))
		}
		if spec.Autoscaled(pool) && vms.Wanted < minimum(pool) {
			count.belowMinimum = append(count.belowMinimum, fmt.Sprintf(
				"pool %s has %d nodes, below its minimum of %d; GKE's autoscaler adds nodes only for pods that need them",
				pool.Name, vms.Wanted, minimum(pool)))
		}
	}
	return count
}

// currentManagers returns the pools' instance groups. Those that the caller has
// just read serve for the first count, and only the others are asked for.
func (v *verification) currentManagers(ctx context.Context) gcp.Managers {
	managers := gcp.Managers{}
	var unread []gcp.Group
	for _, group := range gcp.GroupsOf(v.Pools...) {
		if manager, read := v.Managers[group]; read {
			managers[group] = manager
		} else {
			unread = append(unread, group)
		}
	}
	v.Managers = nil
	if len(unread) > 0 {
		maps.Copy(managers, v.Client.Managers(ctx, unread))
	}
	return managers
}
