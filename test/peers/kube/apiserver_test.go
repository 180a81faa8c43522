//go:build peers

// Package kube_test holds readiness and kubeconfig to the real kube-apiserver,
// etcd, kubectl and gcloud.
package kube_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"slipway/internal/base/clock"
	"slipway/internal/kube"
	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/testenv"
	"slipway/internal/track/event"
	"slipway/test/peers/controlplane"
)

type token string

func (t token) Token(context.Context) (string, time.Time, error) { return string(t), time.Time{}, nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const objects = `
{apiVersion: v1, kind: Namespace, metadata: {name: gmp-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: gke-managed-cim}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: one, labels: {cloud.google.com/gke-nodepool: web}},
 spec: {taints: [{key: cloud.google.com/gke-quick-remove, effect: NoSchedule}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: two, labels: {cloud.google.com/gke-nodepool: web}}}
`

func workload(kind, namespace, name string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {namespace: %s, name: %s}, spec: {selector: {matchLabels: {app: a}},
 template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: unused}]}}}}
`, kind, namespace, name)
}

func TestAgainstARealAPIServer(t *testing.T) {
	t.Parallel()
	e := testenv.Offline(t)
	cluster := controlplane.StartAPIServer(t).Cluster()
	gke := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(cluster) }))
	defer gke.Close()
	e.Set("SLIPWAY_ENDPOINT=" + gke.URL)

	// Every change below goes through the real kubectl, our kubeconfig and our plugin.
	e.Must("", "slipway", "kubeconfig", "real", "--location", "us-east4", "--auth-plugin", "slipway")
	manifest := objects + workload("Deployment", "gmp-system", "operator") + workload("DaemonSet", "gmp-system", "collector") +
		workload("StatefulSet", "gke-managed-cim", "metrics") + workload("Deployment", "shop", "never-ready")
	e.Must(testenv.Dir(t, map[string]string{"all.yaml": manifest}), "kubectl", "create", "--validate=false", "-f", "all.yaml")

	const nodeReady = `{"conditions":[{"type":"Ready","status":"True"}]}`
	const pods = `"observedGeneration":1,"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1`
	steps := []struct{ seen, object, status string }{
		{"nodes 0/2, workloads 0/3", "node/one", nodeReady},
		{"nodes 1/2, workloads 0/3", "node/two", nodeReady},
		{"nodes 2/2, workloads 0/3", "-n gmp-system deployment/operator",
			`{` + pods + `,"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`},
		{"nodes 2/2, workloads 1/3", "-n gmp-system daemonset/collector",
			`{"observedGeneration":1,"desiredNumberScheduled":2,"currentNumberScheduled":2,"updatedNumberScheduled":2,"numberReady":2,"numberAvailable":2}`},
		{"nodes 2/2, workloads 2/3", "-n gke-managed-cim statefulset/metrics", `{` + pods + `,"currentReplicas":1}`},
		{seen: "nodes 2/2, workloads 3/3"},
	}
	client, err := kube.Connect(t.Context(), cluster, token(sim.Token))
	must(t, err)
	defer client.Close()
	goal := kube.Goal{Nodes: map[string]int{"web": 2}, Workloads: kube.SystemWorkloads}
	state, err := client.Wait(t.Context(), goal, clock.Clock{Speed: 500}, spec.ID{}, func(p event.Event) {
		seen := fmt.Sprintf("nodes %d/%d, workloads %d/%d", p.Nodes.Ready, p.Nodes.Total, p.Workloads.Ready, p.Workloads.Total)
		if len(steps) == 0 || seen != steps[0].seen {
			t.Fatalf("saw %s with these steps left: %v", seen, steps)
		}
		if step := steps[0]; step.object != "" {
			e.Must("", "kubectl", append([]string{"patch", "--subresource=status", "--type=merge", "-p", `{"status":` + step.status + `}`}, strings.Fields(step.object)...)...)
		}
		steps = steps[1:]
	})
	if err != nil || !state.Met || len(steps) > 0 {
		t.Fatalf("the wait ended with %+v, %v and steps %v", state, err, steps)
	}

	for who, reason := range map[token]string{"stranger": "did not accept our credentials", controlplane.LimitedToken: "cannot list resource"} {
		client, err := kube.Connect(t.Context(), cluster, who)
		if err == nil {
			_, err = client.Wait(t.Context(), goal, clock.Clock{}, spec.ID{}, func(event.Event) {})
			client.Close()
		}
		if unverified, ok := errors.AsType[*kube.NotVerifiedError](err); !ok || !strings.Contains(unverified.Reason, reason) {
			t.Errorf("%s: got %v", who, err)
		}
	}
}
