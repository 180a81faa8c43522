package probe

import (
	"context"
	"net/http"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// groupFaults returns why a pool's instance groups could not make their VMs.
func (g *Gatherer) groupFaults(ctx context.Context, pool *container.NodePool, managers gcp.Managers) []fault {
	var faults []fault
	for _, group := range gcp.GroupsOf(pool) {
		if manager, read := managers[group]; read && manager == nil {
			continue // The group does not exist.
		}
		for _, message := range append(g.memberErrors(ctx, group), g.recentErrors(ctx, group)...) {
			faults = append(faults, fault{source: InstanceGroup, pool: pool.Name, message: message, zone: group.Zone})
		}
	}
	return faults
}

// memberErrors returns the errors of the last attempt to make each VM that does not run.
func (g *Gatherer) memberErrors(ctx context.Context, group gcp.Group) []string {
	var messages []string
	for _, member := range g.members(ctx, group) {
		if member.InstanceStatus == "RUNNING" || member.LastAttempt == nil || member.LastAttempt.Errors == nil {
			continue
		}
		for _, problem := range gcp.Present(member.LastAttempt.Errors.Errors) {
			messages = append(messages, withCode(problem.Code, problem.Message))
		}
	}
	return messages
}

// recentErrors returns the errors that a group has logged since the work began.
func (g *Gatherer) recentErrors(ctx context.Context, group gcp.Group) []string {
	list, ok := tryRead(g, readErrors, func() (*compute.InstanceGroupManagersListErrorsResponse, error) {
		return gcp.Send[compute.InstanceGroupManagersListErrorsResponse](ctx, g.client, group.Request(http.MethodGet, "listErrors"))
	})
	if !ok {
		return nil
	}
	earliest := g.since.Add(-g.client.Clock.Wall(clockSkew))
	var messages []string
	for _, item := range gcp.Present(list.Items) {
		at := gcp.Time(item.Timestamp)
		tooOld := !at.IsZero() && at.Before(earliest)
		if item.Error != nil && !tooOld {
			messages = append(messages, withCode(item.Error.Code, item.Error.Message))
		}
	}
	return messages
}

func (g *Gatherer) members(ctx context.Context, group gcp.Group) []*compute.ManagedInstance {
	members, _ := tryRead(g, readMembers, func() ([]*compute.ManagedInstance, error) { return g.client.Members(ctx, group) })
	return members
}

// tryRead makes a read unless its kind has been refused before, and reports whether it worked.
func tryRead[T any](g *Gatherer, kind readKind, read func() (T, error)) (result T, ok bool) {
	g.mu.Lock()
	refused := g.refused[kind]
	g.mu.Unlock()
	if refused {
		return result, false
	}
	result, err := read()
	if gcp.Code(err) == http.StatusForbidden && !gcp.IsTransient(err) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.refused[kind] = true
	}
	return result, err == nil
}
