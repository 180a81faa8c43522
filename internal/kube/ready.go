package kube

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"slipway/internal/track/event"
)

// PoolLabel is how GKE marks a node with its pool.
const PoolLabel = "cloud.google.com/gke-nodepool"

// anyObject is an object as kstatus reads it. Unlike unstructured.Unstructured
// it needs no kind, which the items of a list leave out.
type anyObject struct{ unstructured.Unstructured }

func (o *anyObject) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &o.Object) }

// Nodes counts the registered nodes and those that are Ready, by the name of
// their pool. Taints and cordons are passing states of scheduling, and do not count.
func (c *Client) Nodes(ctx context.Context) (map[string]event.Tally, error) {
	pools := map[string]event.Tally{}
	err := Each(ctx, c, Query{Resource: Nodes}, func(node *anyObject) {
		if node.GetDeletionTimestamp() != nil {
			return
		}
		pool := node.GetLabels()[PoolLabel]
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
func nodeReady(node *anyObject) bool {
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
	if s == SystemWorkloads {
		return comesWithCluster(namespace)
	}
	return s == AllWorkloads
}

// fleetNamespaces hold the agents of Google's services that are installed on a running cluster.
var fleetNamespaces = []string{
	"gke-connect", "gke-mcs", "gkebackup", "config-management-system", "config-management-monitoring", "resource-group-system",
}

// IsSystemNamespace reports whether Google manages what runs in a namespace.
func IsSystemNamespace(namespace string) bool {
	return comesWithCluster(namespace) || slices.Contains(fleetNamespaces, namespace)
}

// comesWithCluster reports whether GKE starts a namespace's workloads as part of the cluster.
func comesWithCluster(namespace string) bool {
	switch namespace {
	case "kube-system", "gmp-system", "cnrm-system", "configconnector-operator-system":
		return true
	}
	if strings.HasPrefix(namespace, "gke-managed-") {
		return true
	}
	return strings.HasPrefix(namespace, "gke-") && strings.HasSuffix(namespace, "-system")
}

// workloadKinds are the controllers whose rollout kstatus can judge.
var workloadKinds = []struct {
	kind     string
	resource Resource
}{{"Deployment", Deployments}, {"StatefulSet", StatefulSets}, {"DaemonSet", DaemonSets}}

// Workloads discovers the Deployments, StatefulSets and DaemonSets in scope and
// counts those that have rolled out. Pods and events are not read: one that
// cannot be scheduled yet only leaves its workload waiting.
func (c *Client) Workloads(ctx context.Context, scope Scope) (event.Tally, error) {
	var tally event.Tally
	err := c.EachWorkload(ctx, scope, func(name string, rolledOut bool) { count(&tally, name, rolledOut) })
	if err != nil {
		return event.Tally{}, err
	}
	slices.Sort(tally.Waiting)
	return tally, nil
}

// EachWorkload visits the Deployments, StatefulSets and DaemonSets in scope, as NAMESPACE/NAME.
func (c *Client) EachWorkload(ctx context.Context, scope Scope, visit func(name string, rolledOut bool)) error {
	unserved := 0
	for _, of := range workloadKinds {
		err := Each(ctx, c, Query{Resource: of.resource}, func(workload *anyObject) {
			if !scope.includes(workload.GetNamespace()) || workload.GetDeletionTimestamp() != nil {
				return
			}
			// kstatus chooses its rules by kind, which the items of a list need not state.
			workload.SetGroupVersionKind(of.resource.GroupVersion().WithKind(of.kind))
			result, err := status.Compute(&workload.Unstructured)
			visit(workload.GetNamespace()+"/"+workload.GetName(), err == nil && result.Status == status.CurrentStatus)
		})
		if StatusCode(err) == http.StatusNotFound {
			// A kind that is not served has no objects, but some kind must be served.
			unserved++
			if unserved < len(workloadKinds) {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// count adds one node or workload to a tally.
func count(tally *event.Tally, name string, ready bool) {
	tally.Total++
	if ready {
		tally.Ready++
	} else {
		tally.Waiting = append(tally.Waiting, name)
	}
}
