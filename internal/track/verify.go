package track

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// Wait is how deep verifying goes.
type Wait string

// The depths.
const (
	// WaitDefault waits for nodes if the Kubernetes endpoint answers.
	WaitDefault Wait = ""
	// WaitVMs never contacts the Kubernetes endpoint.
	WaitVMs Wait = "vms"
	// WaitNodes and WaitWorkloads fail if the endpoint does not answer.
	WaitNodes     Wait = "nodes"
	WaitWorkloads Wait = "workloads"
)

// Readiness is what was seen to be up. A tally is nil if it was not taken.
type Readiness struct {
	VMs       *event.Tally `json:"vms,omitempty"`
	Nodes     *event.Tally `json:"nodes,omitempty"`
	Workloads *event.Tally `json:"workloads,omitempty"`
	// Unverified says what could not be looked at, and why.
	Unverified []string `json:"not_verified,omitempty"`
	// Remarks says what is odd about a cluster that is ready nonetheless.
	Remarks []string `json:"-"`
}

// Subject is what to verify.
type Subject struct {
	// ID is what events are about: the cluster, or its one pool.
	ID      spec.ID
	Cluster *container.Cluster
	Pools   []*container.NodePool
	// Managers holds the pools' instance groups, if they have just been read.
	Managers gcp.Managers
}

// A verification is one run of Verify.
type verification struct {
	*Watcher
	Subject
	ready Readiness
	// expected is how many nodes each pool must have, if its VMs could be counted.
	expected map[string]int
}

// Verify is VerifySubject for pools whose instance groups have not been read.
func (w *Watcher) Verify(
	ctx context.Context, id spec.ID, cluster *container.Cluster, pools []*container.NodePool, wait Wait,
) (Readiness, error) {
	return w.VerifySubject(ctx, Subject{ID: id, Cluster: cluster, Pools: pools}, wait)
}

// VerifySubject waits until the given pools of a running cluster have their VMs
// and, as far as wait asks, their nodes and the system workloads are ready. What
// stays down gives a *Failure.
func (w *Watcher) VerifySubject(ctx context.Context, subject Subject, wait Wait) (Readiness, error) {
	v := &verification{Watcher: w, Subject: subject}
	if err := v.awaitVMs(ctx); err != nil || wait == WaitVMs {
		return v.ready, err
	}
	err := v.awaitKubernetes(ctx, wait)
	unverified, unreachable := errors.AsType[*kube.NotVerifiedError](err)
	switch {
	case !unreachable:
		return v.ready, err
	case wait != WaitDefault:
		return v.ready, &Failure{Complaint: fmt.Sprintf("--wait %s needs the Kubernetes endpoint: %s", wait, unverified.Reason)}
	}
	v.ready.Unverified = append(v.ready.Unverified, "nodes not verified: "+unverified.Reason)
	return v.ready, nil
}

// minimum returns the fewest nodes that an autoscaled pool is meant to have.
func minimum(pool *container.NodePool) int {
	zones := int64(len(gcp.GroupsOf(pool)))
	return int(max(pool.Autoscaling.TotalMinNodeCount, zones*pool.Autoscaling.MinNodeCount))
}

// enough returns how many of the VMs that a pool wants it must have. What the
// autoscaler asks for beyond the pool's minimum and starting size comes and goes.
func enough(pool *container.NodePool, wanted int) int {
	if !spec.Autoscaled(pool) {
		return wanted
	}
	starting := len(gcp.GroupsOf(pool)) * int(pool.InitialNodeCount)
	return min(wanted, max(1, minimum(pool), starting))
}
