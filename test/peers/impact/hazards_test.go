//go:build peers

package impact

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
	"slipway/test/peers/controlplane"
)

// shop is a zonal cluster. Pool web has two nodes in each of two zones, and pool spare one.
const shop = `resource "google_container_cluster" "main" {
name = "shop"
location = "us-east4-a"
initial_node_count = 1
remove_default_node_pool = true
deletion_protection = false
release_channel { channel = "UNSPECIFIED" }
min_master_version = "1.32"
}
resource "google_container_node_pool" "web" {
name = "web"
cluster = google_container_cluster.main.id
node_locations = ["us-east4-a", "us-east4-b"]
node_count = 2
node_config {
machine_type = "e2-standard-4"
labels = { role = "web", tier = "gold" }
}
}
resource "google_container_node_pool" "spare" {
name = "spare"
cluster = google_container_cluster.main.id
node_count = 1
node_config {
machine_type = "e2-standard-2"
labels = { role = "spare" }
}
}
`

// app is a Deployment on pool web, unless its spec has a nodeSelector or nodeName.
type app struct {
	namespace, name string
	replicas        int
	// spec and container are entries of YAML flow mappings.
	spec, container, image, budget string
}

func (a app) String() string {
	if !strings.Contains(a.spec, "nodeSelector") {
		a.spec = "nodeSelector: {role: web}, " + a.spec
	}
	if a.image == "" {
		a.image = "registry.k8s.io/pause"
	}
	manifest := fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %[1]s, name: %[2]s}, spec: {replicas: %[3]d, selector: {matchLabels: {app: %[2]s}},
 template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: %[4]s, %[5]s}], %[6]s}}}}`,
		a.namespace, a.name, a.replicas, a.image, a.container, a.spec)
	if a.budget != "" {
		manifest += controlplane.Budget(a.namespace, a.name, a.name, a.budget)
	}
	return manifest
}

func inZone(zone string) string {
	return "nodeSelector: {role: web, topology.kubernetes.io/zone: " + zone + "}"
}

func withVolume(namespace, name, source, path string) app {
	return app{namespace: namespace, name: name, replicas: 1,
		spec: "volumes: [{name: v, " + source + "}]", container: "volumeMounts: [{name: v, mountPath: " + path + "}]"}
}

// disk returns a claim that is bound to a volume in a zone.
func disk(namespace, zone string) string {
	return fmt.Sprintf(`
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-disk}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
 csi: {driver: pd.csi.storage.gke.io, volumeHandle: %[1]s},
 nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%[2]s]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %[1]s, name: disk},
 spec: {volumeName: %[1]s-disk, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, namespace, zone)
}

// webhook returns a webhook whose backends are those of an app. It is asked
// about no namespace that exists, so that the API server never calls it.
func webhook(namespace, name, policy string) string {
	return fmt.Sprintf(`
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: %[2]s}, spec: {selector: {app: %[2]s}, ports: [{port: 443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s-%[2]s},
 webhooks: [{name: %[2]s.%[1]s.example.com, failurePolicy: %[3]s, sideEffects: None, admissionReviewVersions: [v1],
  namespaceSelector: {matchLabels: {guarded: "true"}}, clientConfig: {service: {namespace: %[1]s, name: %[2]s}},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`, namespace, name, policy)
}

// deploy runs, in namespace risky, one workload for each hazard, and in
// namespace quiet its twin. GKE's own namespace gets a copy of the worst.
func deploy(t *testing.T, plane *controlplane.Plane, nodeInB string) {
	const spread, claim = "maxUnavailable: 1", "persistentVolumeClaim: {claimName: disk}"
	onOneNode := "nodeName: " + nodeInB
	apps := []app{
		{namespace: "risky", name: "budget", replicas: 2, budget: "minAvailable: 2"},
		{namespace: "quiet", name: "budget", replicas: 3, budget: "minAvailable: 2"},
		{namespace: "kube-system", name: "budget", replicas: 2, budget: "minAvailable: 2", image: "k8s.gcr.io/pause"},
		{namespace: "risky", name: "together", replicas: 2, spec: onOneNode},
		{namespace: "quiet", name: "together", replicas: 2, spec: onOneNode, budget: spread},
		{namespace: "risky", name: "large", replicas: 1, container: `resources: {requests: {cpu: "3"}}`},
		{namespace: "quiet", name: "large", replicas: 1, container: `resources: {requests: {cpu: "1"}}`},
		{namespace: "risky", name: "selector", replicas: 1, spec: "nodeSelector: {tier: gold}"},
		{namespace: "quiet", name: "selector", replicas: 1, spec: inZone("us-east4-a")},
		{namespace: "risky", name: "registry", replicas: 1, image: "k8s.gcr.io/pause"},
		{namespace: "risky", name: "hook", replicas: 1},
		{namespace: "quiet", name: "hook", replicas: 2, budget: spread},
		{namespace: "quiet", name: "optional-hook", replicas: 1},
		withVolume("risky", "data", "emptyDir: {}", "/var/lib/mysql"),
		withVolume("quiet", "data", "emptyDir: {}", "/tmp"),
		withVolume("risky", "git", "gitRepo: {repository: r}", "/src"),
		withVolume("risky", "disk", claim, "/data"),
		withVolume("quiet", "disk", claim, "/data"),
	}
	manifest := disk("risky", "us-east4-b") + disk("quiet", "us-east4-a") + fmt.Sprintf(`
---
{apiVersion: v1, kind: Pod, metadata: {namespace: risky, name: bare}, spec: {%s, containers: [{name: main, image: pause}]}}`, onOneNode)
	for _, a := range apps {
		manifest += a.String()
	}
	plane.Apply(t, manifest+controlplane.App{Kind: "DaemonSet", Namespace: "quiet", Name: "agent"}.String())
	for _, a := range apps {
		plane.AwaitReady(t, a.namespace+"/"+a.name, a.replicas)
	}
	for _, namespace := range []string{"risky", "quiet", "kube-system"} {
		plane.AwaitBudgets(t, namespace)
	}
	plane.Apply(t, webhook("risky", "hook", "Fail")+webhook("quiet", "hook", "Fail")+webhook("quiet", "optional-hook", "Ignore"))
}

// hazards returns "SEVERITY CAUSE SUBJECT" for each finding of the causes given, or of all.
func (r report) hazards(causes ...string) []string {
	var lines []string
	for _, finding := range r.Findings {
		if subject, _, _ := strings.Cut(finding.Message, ": "); len(causes) == 0 || slices.Contains(causes, finding.Cause) {
			lines = append(lines, finding.Severity+" "+finding.Cause+" "+subject)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestEachHazardAndItsQuietTwin(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t)
	e := testenv.Start(t, sim.Options{})
	plane.Attach(t, e.Cloud, "shop")
	dir := testenv.Dir(t, map[string]string{"main.tf": shop})
	e.Must(dir, "slipway", "apply", "--auto-approve")
	nodes := e.Cloud.Kubernetes("shop").Nodes
	deploy(t, plane, nodes[slices.IndexFunc(nodes, func(n kubeapi.Node) bool { return n.Zone == "us-east4-b" })].Name)
	if err := plane.Do(http.MethodGet, "/apis/networking.k8s.io/v1beta1/servicecidrs", nil, nil); err != nil {
		t.Fatal(err)
	}

	const gold = `labels = { role = "web", tier = "gold" }`
	for _, c := range []struct {
		name string
		// edit is pairs of old and new text. causes narrows the findings that are compared.
		edit, causes, want []string
		// version is that of the live cluster, if it is not the file's.
		version string
	}{
		{name: "a harmless change", edit: []string{gold, gold + "\ntags = [\"a\"]"}},
		{name: "GKE recreates the nodes", edit: []string{gold, gold + "\nresource_labels = { a = \"b\" }"}, want: []string{
			"warning bare-pod risky/bare", "warning node-local-data risky/data", "warning pdb-blocks-drain risky/budget",
			"warning replicas-go-together risky/together", "warning retired-registry risky/registry", "warning webhook-fails-closed risky/hook",
		}},
		{name: "slipway rolls the pool", edit: []string{gold, gold + "\nspot = true"}, want: []string{
			"error bare-pod risky/bare", "error pdb-blocks-drain risky/budget",
			"warning node-local-data risky/data", "warning retired-registry risky/registry", "warning webhook-fails-closed risky/hook",
		}},
		{name: "GKE recreates another pool", edit: []string{`role = "spare" }`, `role = "spare" }` + "\ndisk_size_gb = 200"}},
		{name: "smaller machines", edit: []string{"e2-standard-4", "e2-standard-2"}, causes: []string{"no-room-for-pods"},
			want: []string{"warning no-room-for-pods risky/large"}},
		{name: "a label goes", edit: []string{gold, `labels = { role = "web" }`}, want: []string{"warning node-selector-lost risky/selector"}},
		{name: "a zone goes", edit: []string{`, "us-east4-b"]`, "]"}, causes: []string{"zonal-volume-stranded", "node-selector-lost", "no-room-for-pods"},
			want: []string{"warning zonal-volume-stranded risky/disk"}},
		{name: "an upgrade to 1.33", edit: []string{"1.32", "1.33"},
			want: []string{"warning removed-volume-type risky/git", "warning zonal-control-plane shop"}},
		{name: "an upgrade to 1.36", version: "1.35.3-gke.1389000", edit: []string{"1.32", "1.36"}, want: []string{"warning zonal-control-plane shop"}},
		{name: "an upgrade to 1.37", version: "1.36.2-gke.1346000", edit: []string{"1.32", "1.37"}, causes: []string{"removed-api-in-use"},
			want: []string{"warning removed-api-in-use networking.k8s.io/v1beta1 servicecidrs"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.version != "" {
				setVersion(e.Cloud, c.version)
			}
			testenv.Write(t, filepath.Join(dir, "main.tf"), strings.NewReplacer(c.edit...).Replace(shop))
			r := reportOf(t, e.Run(dir, "slipway", "check", "--json", "--skip", "end-of-support"))
			if diff := cmp.Diff(c.want, r.hazards(c.causes...)); diff != "" || len(r.Unchecked) > 0 {
				t.Errorf("(-want +got):\n%s\n%+v", diff, r)
			}
		})
	}
}

func setVersion(cloud *sim.Cloud, version string) {
	cloud.EditCluster("shop", func(c *container.Cluster) {
		c.CurrentMasterVersion = version
		for _, pool := range c.NodePools {
			pool.Version = version
		}
	})
}
