package kube

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"slipway/internal/track/event"
)

// poolLabel is how GKE marks a node with its pool.
const poolLabel = "cloud.google.com/gke-nodepool"

var nodesResource = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}

// Nodes counts the registered nodes and those that are Ready, by the name of
// their pool. Taints and cordons are passing states of scheduling, and do not count.
func (c *Client) Nodes(ctx context.Context) (map[string]event.Tally, error) {
	pools := map[string]event.Tally{}
	err := c.each(ctx, nodesResource, "", func(node *unstructured.Unstructured) {
		if node.GetDeletionTimestamp() != nil {
			return
		}
		pool := node.GetLabels()[poolLabel]
		tally := pools[pool]
		count(&tally, node.GetName(), nodeReady(node))
		pools[pool] = tally
	})
	if err != nil {
		return nil, err
	}
	return pools, nil
}

// nodeReady insists on the condition: kstatus calls a node that has not yet
// reported any Current.
func nodeReady(node *unstructured.Unstructured) bool {
	object, err := status.GetObjectWithConditions(node.Object)
	return err == nil && slices.ContainsFunc(object.Status.Conditions, func(c status.BasicCondition) bool {
		return c.Type == "Ready" && c.Status == "True"
	})
}

// Scope is which workloads matter.
type Scope int

// The scopes.
const (
	NoWorkloads Scope = iota
	// SystemWorkloads are those in the namespaces that GKE manages.
	SystemWorkloads
	AllWorkloads
)

func (s Scope) includes(namespace string) bool {
	switch namespace {
	case "kube-system", "gmp-system", "cnrm-system", "configconnector-operator-system":
		return true
	}
	return s == AllWorkloads || strings.HasPrefix(namespace, "gke-managed-") ||
		strings.HasPrefix(namespace, "gke-") && strings.HasSuffix(namespace, "-system")
}

// Workloads discovers the Deployments, StatefulSets and DaemonSets in scope and
// counts those that have rolled out. Pods and events are not read: one that
// cannot be scheduled yet only leaves its workload waiting.
func (c *Client) Workloads(ctx context.Context, scope Scope) (event.Tally, error) {
	var tally event.Tally
	kinds, unserved := []string{"Deployment", "StatefulSet", "DaemonSet"}, 0
	for _, kind := range kinds {
		resource := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: strings.ToLower(kind) + "s"}
		err := c.each(ctx, resource, "", func(workload *unstructured.Unstructured) {
			if !scope.includes(workload.GetNamespace()) || workload.GetDeletionTimestamp() != nil {
				return
			}
			// kstatus chooses its rules by kind, which the items of a list need not state.
			workload.SetGroupVersionKind(resource.GroupVersion().WithKind(kind))
			result, err := status.Compute(workload)
			count(&tally, workload.GetNamespace()+"/"+workload.GetName(), err == nil && result.Status == status.CurrentStatus)
		})
		if statusCode(err) == http.StatusNotFound {
			// A kind that is not served has no objects, but some kind must be.
			if unserved++; unserved < len(kinds) {
				continue
			}
		}
		if err != nil {
			return event.Tally{}, err
		}
	}
	slices.Sort(tally.Waiting)
	return tally, nil
}

func count(tally *event.Tally, name string, ready bool) {
	tally.Total++
	if ready {
		tally.Ready++
	} else {
		tally.Waiting = append(tally.Waiting, name)
	}
}
