package wrapper

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/explain"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/repair"
)

// verifiers is how many clusters are verified at once.
const verifiers = 32

// readiness is how the subjects of one cluster turned out.
type readiness struct {
	of  subjects
	err error
}

// verify waits until what this run has built, repaired or changed in GKE is
// ready. Only what it has built or repaired can fail the run.
func (r *run) verify(ctx context.Context, work subjects) error {
	if r.destroying() {
		return nil
	}
	changed := work.where(func(s *subject) bool {
		_, operated := r.seen.evidence[s.ID]
		return operated && r.touched[s.Address] == nil && s.change.Does("update")
	})
	byCluster := map[spec.ID]*readiness{}
	var all []*readiness
	for _, s := range append(r.worked(), changed...).where(func(s *subject) bool { return s.findable() }) {
		id := s.ID.WithPool("")
		if byCluster[id] == nil {
			byCluster[id] = new(readiness)
			all = append(all, byCluster[id])
		}
		byCluster[id].of = append(byCluster[id].of, s)
	}

	limited, cancel := r.waiting(ctx)
	defer cancel()
	var running errgroup.Group
	running.SetLimit(verifiers)
	for _, one := range all {
		running.Go(func() error { one.err = r.verifyCluster(limited, one.of); return nil })
	}
	_ = running.Wait()

	var outcome error
	for _, one := range all {
		built := slices.ContainsFunc(one.of, func(s *subject) bool { return r.touched[s.Address] != nil })
		switch {
		case one.err == nil:
		case track.Detached(limited, one.err):
			return r.detached(cmp.Or(context.Cause(limited), one.err))
		default:
			r.explainWork(ctx, one.err.Error(), one.of[:1])
			if built {
				r.say("%s finished, but %s is not ready. Nothing is deleted, and whatever exists costs money.", r.product(), one.of[0].ID.Cluster)
				r.diagnostic("slipway: " + one.of[0].ID.Cluster + " is not ready: " + probe.Brief(one.err.Error()))
				outcome = exit(1)
			}
		}
	}
	return outcome
}

// verifyCluster verifies subjects of one cluster. What cannot be read is not
// verified, which is no failure.
func (r *run) verifyCluster(ctx context.Context, of subjects) error {
	id := of[0].ID.WithPool("")
	var cluster *container.Cluster
	w, err := r.watcher(ctx, of[0])
	if err == nil {
		reading, cancel := context.WithTimeout(ctx, readTime)
		defer cancel()
		cluster, err = w.Client.Cluster(reading, id)
		cluster = w.Client.WithPools(reading, id, cluster)
	}
	if err != nil {
		r.progress.Emit(event.Event{Kind: event.Note, Subject: id, Message: "not verified: " + gcp.Message(err)})
		return context.Cause(ctx)
	}

	whole := slices.ContainsFunc(of, func(s *subject) bool { return !s.isPool }) && cluster != nil && (cluster.Autopilot == nil || !cluster.Autopilot.Enabled)
	var pools []*container.NodePool
	if whole {
		pools = gcp.Present(cluster.NodePools)
	}
	troubles := trouble(id, health.OfCluster(cluster))
	for _, s := range of.where(func(s *subject) bool { return s.ID.Pool != "" && cluster != nil }) {
		pool := gcp.PoolOf(cluster, s.ID.Pool)
		if troubles = append(troubles, trouble(s.ID, health.OfPool(pool))...); pool != nil && !whole {
			pools = append(pools, pool)
		}
	}

	w.Emit(event.Event{Kind: event.Started, Subject: id, Action: "verifying"})
	var ready track.Readiness
	if len(troubles) > 0 {
		err = &track.Failure{Complaint: strings.Join(troubles, "; ")}
	} else {
		ready, err = w.Verify(ctx, id, cluster, pools, r.Wait)
	}
	for _, reason := range ready.Unverified {
		w.Emit(event.Event{Kind: event.Note, Subject: id, Message: reason})
	}
	switch {
	case err == nil:
		w.Emit(event.Event{Kind: event.Finished, Subject: id, Message: "ready", Nodes: cmp.Or(ready.Nodes, ready.VMs), Workloads: ready.Workloads})
	case track.Detached(ctx, err):
		w.Emit(event.Event{Kind: event.Detached, Subject: id})
	default:
		w.Emit(event.Event{Kind: event.Failed, Subject: id, Message: probe.Brief(err.Error())})
	}
	return err
}

func trouble(id spec.ID, condition health.Health) []string {
	switch {
	case !condition.Exists:
		return []string{id.Name() + " does not exist"}
	case condition.Troubled():
		return []string{strings.TrimSuffix(id.Name()+" is in "+condition.Status+": "+condition.Message, ": ")}
	}
	return nil
}

// mostExplained is how many failed subjects get the live checks that explain them.
const mostExplained = 3

// explainWork shows the causes of a complaint about subjects, from its words,
// from the evidence gathered while they were watched, and from the project.
func (r *run) explainWork(ctx context.Context, complaint string, about subjects) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	var causes []explain.Cause
	for _, s := range about[:min(len(about), mostExplained)] {
		failed := explain.Run{Error: complaint + "\n" + s.Complaint, Evidence: r.seen.evidence[s.ID], ID: s.ID, Cluster: s.live}
		if failed.Cluster == nil && s.cluster != nil {
			failed.Cluster = s.cluster.API
		}
		if client, err := r.client(ctx, s); err == nil && s.findable() {
			failed.Client = client
			failed.Evidence = append(failed.Evidence, probe.NewGatherer(client, s.ID, r.noted).Gather(ctx, s.live).New...)
		}
		for _, found := range explain.Failure(ctx, failed) {
			if !slices.ContainsFunc(causes, func(c explain.Cause) bool { return c.Cause == found.Cause && c.Message == found.Message }) {
				causes = append(causes, found)
			}
		}
	}
	r.showCauses(causes)
}

// explainApply ends a failed apply with its causes, what it has left, and the next step.
func (r *run) explainApply(ctx context.Context, failed *failure, work, broken subjects) {
	about := append(slices.Clone(broken), work.where(func(s *subject) bool {
		return !slices.Contains(broken, s) && r.made[s.Address] == nil && failed.mentions(s.Address)
	})...)
	if len(about) == 0 || failed.locked() {
		return
	}
	failed.explained = true
	r.explainWork(ctx, failed.errors, about)
	for _, s := range broken {
		if s.Health == repair.Broken {
			r.say("%s is kept for you to look into, and costs money. Once the cause is mended, the next apply rebuilds it.", s.Address)
		} else {
			r.say("%s exists (%s), and costs money.", s.Address, s.Status)
		}
	}
	if len(broken) > 0 {
		r.showCommand(r.command(false, cmdline.Apply, r.line.TargetFlags()...))
	}
}
