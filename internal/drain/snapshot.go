package drain

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

// snapshot is the cluster at one moment.
type snapshot struct {
	nodes   []*workload.Node
	pods    []*workload.Pod
	budgets []*workload.Budget
	// replicas is how many pods each Deployment and StatefulSet asks for.
	replicas map[workload.Workload]int
}

// controller is a Deployment or a StatefulSet.
type controller struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int `json:"replicas"`
	} `json:"spec"`
}

// mirrors keeps copies of all that a drain looks at.
type mirrors struct {
	nodes   *kube.Mirror[workload.Node]
	pods    *kube.Mirror[workload.Pod]
	budgets *kube.Mirror[workload.Budget]
	// controllers has a mirror for each kind of workload.
	controllers map[string]*kube.Mirror[controller]
	// changed has a value whenever a copy has changed since it was last received from.
	changed chan struct{}
}

func newMirrors() *mirrors {
	m := &mirrors{changed: make(chan struct{}, 1)}
	controllerKey := func(c *controller) string { return c.Metadata.Namespace + "/" + c.Metadata.Name }
	m.nodes = newMirror(m, kube.Nodes, func(node *workload.Node) string { return node.Name })
	m.pods = newMirror(m, kube.Pods, func(pod *workload.Pod) string { return pod.Namespace + "/" + pod.Name })
	m.budgets = newMirror(m, kube.Budgets, (*workload.Budget).String)
	m.controllers = map[string]*kube.Mirror[controller]{
		"Deployment":  newMirror(m, kube.Deployments, controllerKey),
		"StatefulSet": newMirror(m, kube.StatefulSets, controllerKey),
	}
	return m
}

func newMirror[T any](m *mirrors, resource kube.Resource, key func(*T) string) *kube.Mirror[T] {
	return &kube.Mirror[T]{Query: kube.Query{Resource: resource}, Key: key, Changed: m.signal}
}

func (m *mirrors) signal() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// run keeps the copies current until ctx ends.
func (m *mirrors) run(ctx context.Context, api *kube.Client, retry time.Duration) {
	var running sync.WaitGroup
	running.Go(func() { m.nodes.Run(ctx, api, retry) })
	running.Go(func() { m.pods.Run(ctx, api, retry) })
	running.Go(func() { m.budgets.Run(ctx, api, retry) })
	for _, mirror := range m.controllers {
		running.Go(func() { mirror.Run(ctx, api, retry) })
	}
	running.Wait()
}

// snapshot returns the copies, or an error if one of them is not current.
//
// A drain is safe without the right to read budgets and controllers, because
// the Eviction API enforces the budgets. It is only slower, and explains less.
func (m *mirrors) snapshot() (snapshot, error) {
	nodes, nodesErr := m.nodes.Objects()
	pods, podsErr := m.pods.Objects()
	budgets, budgetsErr := optional(m.budgets)
	failure := cmp.Or(nodesErr, podsErr, budgetsErr)

	replicas := map[workload.Workload]int{}
	for kind, mirror := range m.controllers {
		controllers, err := optional(mirror)
		failure = cmp.Or(failure, err)
		for _, c := range controllers {
			if c.Spec.Replicas != nil {
				replicas[workload.Workload{Kind: kind, Namespace: c.Metadata.Namespace, Name: c.Metadata.Name}] = *c.Spec.Replicas
			}
		}
	}
	return snapshot{nodes: nodes, pods: pods, budgets: budgets, replicas: replicas}, failure
}

// optional returns a mirror's objects, or none if the cluster withholds them.
func optional[T any](mirror *kube.Mirror[T]) ([]*T, error) {
	objects, err := mirror.Objects()
	if kube.IsDeniedOrAbsent(err) {
		return nil, nil
	}
	return objects, err
}

// refreshed returns the snapshot with its nodes and pods read afresh.
func (s snapshot) refreshed(ctx context.Context, api *kube.Client) (snapshot, error) {
	facts := workload.Read(ctx, api, workload.Nodes, workload.Pods)
	s.nodes, s.pods = facts.Nodes, facts.Pods
	return s, errors.Join(facts.Unread[workload.Nodes], facts.Unread[workload.Pods])
}
