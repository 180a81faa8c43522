package track

import (
	"context"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

const (
	// scoutEvery is how often a project's operations are listed, but never more
	// often than scoutLeast in wall time.
	scoutEvery = 3 * time.Second
	scoutLeast = 200 * time.Millisecond
	// scoutLinger is how long it may take to see the end of what has ended already.
	scoutLinger = 1200 * time.Millisecond
)

// Scout shows the operations that another program, such as Terraform, starts in a project.
type Scout struct {
	*Watcher
	Project string
	// Wanted reports whether an operation on a cluster, or on one of its pools, is to be shown.
	Wanted func(cluster spec.ID, op *container.Operation) bool
	// Ended is told how each shown operation went. It may be called concurrently.
	Ended func(spec.ID, Result)

	// shown holds the names of operations, and busy the IDs on which one is being shown.
	shown   map[string]bool
	busy    sync.Map
	showing sync.WaitGroup
}

// Run looks for operations until ctx ends. It returns early only if the project's
// operations cannot be listed.
func (s *Scout) Run(ctx context.Context) error {
	clock := s.Client.Clock
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		timer := time.AfterFunc(max(clock.Wall(scoutLinger), scoutLeast), stopFollowing)
		s.showing.Wait()
		timer.Stop()
		stopFollowing()
	}()
	s.shown = map[string]bool{}
	for clock.Sleep(ctx, max(scoutEvery, clock.Modelled(scoutLeast))) == nil {
		history, err := s.Client.Operations(ctx, s.Project, 0)
		if err != nil && !gcp.IsTransient(err) && ctx.Err() == nil {
			return err
		}
		for _, cluster := range history.Clusters() {
			cluster.Project = s.Project
			for _, op := range history.Of(cluster) {
				s.consider(following, cluster, op)
			}
		}
	}
	return nil
}

// consider starts to show an operation if it is new, running and wanted. One on
// a resource that is still being shown waits for a later round.
func (s *Scout) consider(ctx context.Context, cluster spec.ID, op *container.Operation) {
	running := op.Status != "" && !gcp.Done(op)
	if !running || s.shown[op.Name] || !s.Wanted(cluster, op) {
		return
	}
	id := cluster.WithPool(gcp.Target(op))
	if _, taken := s.busy.LoadOrStore(id, true); taken {
		return
	}
	s.shown[op.Name] = true
	s.showing.Go(func() {
		defer s.busy.Delete(id)
		result, _ := s.FollowWithEvents(ctx, id, op) // An error means only that the watching was stopped.
		s.Ended(id, result)
	})
}
