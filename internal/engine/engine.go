// Package engine observes the cloud and runs the steps of a plan. It keeps no
// state: every write follows a fresh read, so a run that is cut short at any
// point is finished by the next. It emits events and prints nothing.
package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Options says how to carry a plan out.
type Options struct {
	Connector *gcp.Connector
	Emit      event.Sink
	Wait      track.Wait
	// Patient lets a drain that makes no progress go on for as long as the context lasts.
	Patient bool
}

// Run takes the steps of a plan that has no errors. Each starts as soon as
// those that it waits for have ended, so a failure stops only what needs it.
// When ctx ends, Run stops waiting and starts nothing more.
func Run(ctx context.Context, p *plan.Plan, options Options) Result {
	jobs := newJobs(ctx, p, options)
	steps := p.Steps()
	tasks := make(tasks, len(steps))
	for _, step := range steps {
		tasks[step] = &task{ended: make(chan struct{})}
	}

	var running sync.WaitGroup
	for place, step := range steps {
		running.Go(func() {
			defer close(tasks[step].ended)
			job := jobs[step.Cluster]
			if unmet := tasks.await(step); unmet != nil || ctx.Err() != nil {
				job.skip(ctx, step, unmet)
				return
			}
			// Steps that become ready together start in the plan's order, so a run on a fake clock repeats exactly.
			time.Sleep(time.Duration(place) * time.Nanosecond)
			tasks[step].succeeded = job.take(ctx, step)
		})
	}
	running.Wait()

	for _, job := range jobs {
		running.Go(func() { job.finish(ctx) })
	}
	running.Wait()
	return resultOf(p, jobs)
}

// A task is the progress of one step.
type task struct {
	ended chan struct{}
	// succeeded may be read once ended is closed.
	succeeded bool
}

type tasks map[*plan.Step]*task

// await waits for all that step waits for. It returns a needed step that did not succeed, or nil.
func (t tasks) await(step *plan.Step) (unmet *plan.Step) {
	for _, earlier := range step.After {
		<-t[earlier].ended
	}
	for _, needed := range step.Needs {
		<-t[needed].ended
		if unmet == nil && !t[needed].succeeded {
			unmet = needed
		}
	}
	return unmet
}

// perform does the work of one step.
func (j *job) perform(ctx context.Context, step *plan.Step) error {
	switch step.Kind {
	case plan.CreateCluster:
		return j.createCluster(ctx)
	case plan.CreatePool:
		return j.createPool(ctx, step)
	case plan.UpdateCluster:
		return j.updateCluster(ctx, step)
	case plan.UpdatePool:
		return j.updatePool(ctx, step)
	case plan.Reconcile:
		return j.reconcile(ctx, step)
	case plan.DeleteCluster, plan.DeletePool:
		return j.remove(ctx, step)
	case plan.Drain:
		return j.drain(ctx, step)
	case plan.RespectBudgets:
		return j.respectBudgets(ctx, step)
	case plan.Uncordon:
		return j.uncordon(ctx, step)
	case plan.WriteLabels, plan.RecordRoll:
		return j.writeLabels(ctx, step)
	case plan.Await:
		return j.await(ctx, step)
	case plan.Verify:
		return j.verify(ctx, step)
	case plan.ReportBroken:
		return j.reportBroken(ctx, step)
	}
	return fmt.Errorf("a step of kind %q cannot be run", step.Kind)
}

// newJobs returns a job for each cluster. Those that are reached in the same way
// share a watcher, and one read of their instance groups.
func newJobs(ctx context.Context, p *plan.Plan, options Options) map[*plan.Cluster]*job {
	byAccess := map[*spec.Access][]*plan.Cluster{}
	for _, c := range p.Clusters {
		byAccess[c.Seen.Access] = append(byAccess[c.Seen.Access], c)
	}
	jobs := make(map[*plan.Cluster]*job, len(p.Clusters))
	for access, clusters := range byAccess {
		client, err := options.Connector.Client(ctx, access)
		watcher := &track.Watcher{Client: client, Emit: options.Emit}
		idleManagers := once(func() gcp.Managers { return readIdleManagers(ctx, client, clusters, p.World.Managers) })
		for _, c := range clusters {
			jobs[c] = &job{
				plan: p, cluster: c, options: options, client: client, noClient: err, watcher: watcher, idleManagers: idleManagers,
				live: newLiveState(c.Seen.Cluster), account: newAccount(c, options.Emit), labelling: newTurn(),
			}
			jobs[c].takeBaseline = once(func() *track.Baseline { return watcher.TakeBaseline(ctx, c.ID, c.Seen.Cluster) })
		}
	}
	return jobs
}

// readIdleManagers returns the instance groups that the plan has read, with the
// rest of those of the clusters that are only verified.
func readIdleManagers(ctx context.Context, client *gcp.Client, clusters []*plan.Cluster, read gcp.Managers) gcp.Managers {
	idle := slices.DeleteFunc(slices.Clone(clusters), func(c *plan.Cluster) bool { return !c.OnlyVerifies() || c.Seen.Cluster == nil })
	managers := client.ListedManagers(ctx, unreadGroups(idle, read))
	maps.Copy(managers, read)
	return managers
}
