//go:build peers && unix

// Package roll holds rolls and drains to the real etcd, kube-apiserver,
// kube-controller-manager and kube-scheduler. slipway signs in with only the
// Kubernetes rights that docs/reference/permissions.md lists.
package roll

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube"
	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/test/peers/controlplane"
)

// TestMain runs several tests at once on any machine, since they mostly wait for pods.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	m.Run()
}

// documentedRole returns the ClusterRole of docs/reference/permissions.md, bound to the limited user.
func documentedRole(t testing.TB) string {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "reference", "permissions.md"))
	must(t, err)
	role := regexp.MustCompile("(?s)```yaml\r?\n(apiVersion: rbac[^`]*)```").FindSubmatch(page)
	if role == nil {
		t.Fatal("docs/reference/permissions.md has no ClusterRole")
	}
	return string(role[1]) + fmt.Sprintf(`
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: slipway},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway}, subjects: [{kind: User, name: %s}]}
`, controlplane.LimitedUser)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stage is one test's cluster, folder and namespace. All three, and the start
// of its pools' names, are its name. Its pods select its own nodes by a label.
type stage struct {
	*testenv.Env
	t     testing.TB
	name  string
	dir   string
	plane *controlplane.Plane
	link  *controlplane.Link

	workloads []workload
	record    *controlplane.Record
}

// workload is an app, with the fewest ready pods that it may ever have.
type workload struct {
	controlplane.App
	least int
}

func (w workload) id() string { return w.Namespace + "/" + w.Name }

// stopsSlowly is for a StatefulSet. If its pod is replaced before the budget's
// controller has seen it stop, the budget is charged for two minutes.
const stopsSlowly = controlplane.StopsAfter + ": 1500ms"

// shop has 15 pods whose budgets ask for 11, two pods with no budget, and a DaemonSet.
func shop() []workload {
	return []workload{
		{controlplane.App{Name: "web", Replicas: 8, Budget: "minAvailable: 6"}, 6},
		{controlplane.App{Name: "api", Replicas: 4, Budget: "maxUnavailable: 25%"}, 3},
		{controlplane.App{Name: "db", Kind: "StatefulSet", Replicas: 3, Budget: "maxUnavailable: 1", Annotations: stopsSlowly}, 2},
		{controlplane.App{Name: "worker", Replicas: 2}, 1},
		{controlplane.App{Name: "logs", Kind: "DaemonSet"}, 0},
	}
}

func newStage(t testing.TB, plane *controlplane.Plane, name string) *stage {
	s := &stage{Env: testenv.Start(t, sim.Options{Speed: 600}), t: t, name: name, dir: t.TempDir(), plane: plane}
	s.link = plane.Attach(t, s.Cloud, name)
	s.Set("GOOGLE_OAUTH_ACCESS_TOKEN=" + controlplane.LimitedToken)
	return s
}

// write writes the folder: a cluster in two zones, and pools.
func (s *stage) write(pools ...string) {
	testenv.Write(s.t, filepath.Join(s.dir, "main.tf"), fmt.Sprintf(`
provider "google" {
  project       = "demo-project"
  poll_interval = "100ms"
}

resource "google_container_cluster" "main" {
  name                     = %q
  location                 = "us-east4-a"
  node_locations           = ["us-east4-b"]
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}
%s`, s.name, strings.Join(pools, "")))
}

// edit replaces the first of some words in the folder.
func (s *stage) edit(old, replacement string) {
	path := filepath.Join(s.dir, "main.tf")
	file, err := os.ReadFile(path)
	must(s.t, err)
	testenv.Write(s.t, path, strings.Replace(string(file), old, replacement, 1))
}

const autoscaled = "initial_node_count = 1\n  autoscaling {\n    min_node_count = 1\n    max_node_count = 4\n  }"

// pool returns an autoscaled pool. naming is "name" or "name_prefix". A change of spot replaces it.
func (s *stage) pool(label, naming string, spot bool) string {
	return fmt.Sprintf(`
resource "google_container_node_pool" %q {
  cluster = google_container_cluster.main.id
  %s = "%s-%[1]s"
  %[4]s
  node_config {
    machine_type = "e2-standard-4"
    spot         = %[5]t
    labels       = { team = %[3]q }
  }
}
`, label, naming, s.name, autoscaled, spot)
}

// build builds the folder with slipway.
func (s *stage) build(pools ...string) {
	s.write(pools...)
	s.slipway(0, "apply --auto-approve")
}

// deploy runs workloads, waits until they are ready, and starts the record.
func (s *stage) deploy(workloads ...workload) {
	manifest := ""
	for _, w := range workloads {
		w.Namespace, w.Spec = s.name, fmt.Sprintf("nodeSelector: {team: %s}, %s", s.name, w.Spec)
		manifest += w.String()
		s.workloads = append(s.workloads, w)
	}
	s.plane.Apply(s.t, manifest)
	s.startRecord()
}

func (s *stage) startRecord() {
	for _, w := range s.workloads {
		if w.Replicas > 0 {
			s.plane.AwaitReady(s.t, w.id(), w.Replicas)
		}
	}
	s.plane.AwaitBudgets(s.t, s.name)
	s.record = s.plane.Record()
}

// slipway runs a command line, which must end with code and print each of the texts.
func (s *stage) slipway(code int, line string, texts ...string) testenv.Result {
	s.t.Helper()
	result := s.Run(s.dir, "slipway", strings.Fields(line)...).Want(s.t, code)
	words := strings.Join(strings.Fields(result.Output()), " ")
	for _, text := range texts {
		if !strings.Contains(words, text) {
			s.t.Errorf("want %q from %s", text, result)
		}
	}
	return result
}

// wantNoOutage checks that no workload ever had fewer ready pods than it may.
func (s *stage) wantNoOutage() {
	s.t.Helper()
	for _, w := range s.workloads {
		if fewest := s.record.Fewest(w.id()); fewest < w.least {
			s.t.Errorf("%s fell to %d ready pods, and needs %d", w.id(), fewest, w.least)
		}
	}
}

// fewestWithBudgets adds up the fewest ready pods of the workloads that have a budget.
func (s *stage) fewestWithBudgets() (fewest, needed, all int) {
	for _, w := range s.workloads {
		if w.Budget != "" {
			fewest, needed, all = fewest+s.record.Fewest(w.id()), needed+w.least, all+w.Replicas
		}
	}
	return fewest, needed, all
}

// nodes returns the stage's nodes.
func (s *stage) nodes() []corev1.Node {
	var list corev1.NodeList
	must(s.t, s.plane.Do(http.MethodGet, "/api/v1/nodes?labelSelector=team%3D"+s.name, nil, &list))
	return list.Items
}

// wantServing checks that every workload has all its pods ready.
func (s *stage) wantServing() {
	s.t.Helper()
	for _, w := range s.workloads {
		if w.Replicas > 0 {
			s.plane.AwaitReady(s.t, w.id(), w.Replicas)
		}
	}
}

// wantOnly checks that the cluster has one pool, which is in service as declared, and no trace of a roll.
func (s *stage) wantOnly(prefix string, spot bool) {
	s.t.Helper()
	cluster := s.Cloud.Cluster(s.name)
	if len(cluster.NodePools) != 1 {
		s.t.Fatalf("the cluster has %d pools", len(cluster.NodePools))
	}
	pool := cluster.NodePools[0]
	if !strings.HasPrefix(pool.Name, s.name+"-"+prefix) || strings.Contains(pool.Name, "bridge") || pool.Config.Spot != spot {
		s.t.Errorf("the pool is %s, with spot %t", pool.Name, pool.Config.Spot)
	}
	if pool.Autoscaling == nil || !pool.Autoscaling.Enabled || pool.Autoscaling.MaxNodeCount != 4 {
		s.t.Errorf("the autoscaler is left as %+v", pool.Autoscaling)
	}
	if labels := fmt.Sprint(cluster.ResourceLabels); strings.Contains(labels, "bridge") {
		s.t.Errorf("the labels still record a roll: %s", labels)
	}
	s.link.Sync()
	s.wantUnmarked()
	s.wantServing()
}

func (s *stage) wantUnmarked() {
	s.t.Helper()
	for _, node := range s.nodes() {
		if node.Spec.Unschedulable || strings.Contains(fmt.Sprint(node.Annotations), "slipway") {
			s.t.Errorf("node %s is left cordoned (%t) or marked: %v", node.Name, node.Spec.Unschedulable, node.Annotations)
		}
	}
}

// wantNothingDeleted checks that the pool with a label is as it was built.
func (s *stage) wantNothingDeleted(label string) {
	s.t.Helper()
	ofPool := func(d sim.Deletion) bool { return d.Pool == s.name+"-"+label }
	if slices.ContainsFunc(s.Cloud.Deletions(), ofPool) || s.Cloud.Pool(s.name, s.name+"-"+label) == nil {
		s.t.Errorf("pool %s was deleted: %+v", label, s.Cloud.Deletions())
	}
}

// podsOn counts the workloads' pods on the pool with a label, leaving out the DaemonSet's.
func (s *stage) podsOn(label string) (count int) {
	onPool := map[string]bool{}
	for _, node := range s.nodes() {
		onPool[node.Name] = node.Labels[kube.PoolLabel] == s.name+"-"+label
	}
	for _, w := range s.workloads {
		for _, pod := range s.plane.Pods(w.id()) {
			if w.Replicas > 0 && onPool[pod.Spec.NodeName] {
				count++
			}
		}
	}
	return count
}

// isEvicting reports whether a pod of the stage is terminating.
func (s *stage) isEvicting() bool {
	return slices.ContainsFunc(s.workloads, func(w workload) bool {
		return slices.ContainsFunc(s.plane.Pods(w.id()), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	})
}
