package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

// State is what the Kubernetes API shows of one pool.
type State struct {
	Nodes int
	// Ready counts the nodes that are Ready, and Cordoned those that a drain has cordoned.
	Ready, Cordoned int
	// Pods counts the pods that a drain would have to move.
	Pods int
	// SavedAutoscaling holds the settings that a drain has turned off, or is nil.
	SavedAutoscaling *container.NodePoolAutoscaling

	// Stranded is true if no node outside the pool could take any of its pods, and
	// none would be added. Only ReadState sets it.
	Stranded bool

	marked bool
}

// Marked reports whether a drain of the pool has begun and has not been undone.
func (s State) Marked() bool { return s.marked }

// Check returns nil if the pools of a cluster can be drained from here. The
// error is a *kube.NotVerifiedError if the API does not answer, which costs
// about three seconds, or denies us a right that a drain needs. It changes nothing.
func Check(ctx context.Context, client *gcp.Client, cluster *container.Cluster) error {
	api, err := kube.Connect(ctx, cluster, client)
	if err != nil {
		return err
	}
	defer api.Close()
	return checkRights(ctx, api)
}

// ReadStates returns the state of each pool that has a node, by the pool's name. It changes nothing.
func ReadStates(ctx context.Context, client *gcp.Client, cluster *container.Cluster) (map[string]State, error) {
	facts, err := readNodesAndPods(ctx, client, cluster)
	if err != nil {
		return nil, err
	}
	return statesOf(facts), nil
}

// ReadState returns the state of one pool that is to be drained with nothing put in its place.
func ReadState(ctx context.Context, client *gcp.Client, cluster *container.Cluster, pool string) (State, error) {
	facts, err := readNodesAndPods(ctx, client, cluster)
	if err != nil {
		return State{}, err
	}
	state := statesOf(facts)[pool]
	state.Stranded = state.Pods > 0 && !anyPodCanLeave(facts, cluster, pool)
	return state, nil
}

func readNodesAndPods(ctx context.Context, client *gcp.Client, cluster *container.Cluster) (*workload.Facts, error) {
	api, err := kube.Connect(ctx, cluster, client)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	facts := workload.Read(ctx, api, workload.Nodes, workload.Pods)
	return facts, cmp.Or(facts.Unread[workload.Nodes], facts.Unread[workload.Pods])
}

func statesOf(facts *workload.Facts) map[string]State {
	nodesByPool, podsByNode := map[string][]*workload.Node{}, map[string]int{}
	for _, node := range facts.Nodes {
		nodesByPool[node.Pool()] = append(nodesByPool[node.Pool()], node)
	}
	for _, pod := range facts.Pods {
		if pod.Moves() {
			podsByNode[pod.Node]++
		}
	}
	states := map[string]State{}
	for pool, nodes := range nodesByPool {
		state := stateOf(nodes)
		for _, node := range nodes {
			state.Pods += podsByNode[node.Name]
		}
		states[pool] = state
	}
	return states
}

// stateOf returns all that a pool's nodes say, which leaves out its pods.
func stateOf(nodes []*workload.Node) State {
	state := State{Nodes: len(nodes), SavedAutoscaling: savedAutoscaling(nodes)}
	for _, node := range nodes {
		if node.Ready {
			state.Ready++
		}
		if node.Cordoned && hasMark(node, cordonMark) {
			state.Cordoned++
		}
		if hasMark(node, cordonMark) || hasMark(node, readyMark) || hasMark(node, autoscalingMark) {
			state.marked = true
		}
	}
	return state
}

var errRightMissing = errors.New("a right is missing")

// writeRights are the writes that a drain makes.
var writeRights = []kube.Right{
	{Verb: "patch", Resource: "nodes"},
	{Verb: "create", Resource: "pods", Subresource: "eviction"},
}

// checkRights returns an error unless we may list nodes and pods, and make a drain's writes.
func checkRights(ctx context.Context, api *kube.Client) error {
	var checks errgroup.Group
	for _, resource := range []kube.Resource{kube.Nodes, kube.Pods} {
		checks.Go(func() error { return api.TryList(ctx, resource) })
	}
	for _, right := range writeRights {
		checks.Go(func() error {
			if !api.Denies(ctx, right) {
				return nil
			}
			action := right.Verb + " " + path.Join(right.Resource, right.Subresource)
			reason := fmt.Sprintf("the Kubernetes API does not let us %s, which roles/container.developer allows", action)
			return &kube.NotVerifiedError{Reason: reason, Err: errRightMissing}
		})
	}
	return checks.Wait()
}
