package fields_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

const variables = `
variable "unset" {}
variable "secret" {
  default   = "hunter2"
  sensitive = true
}`

// instances evaluates a folder of the given files.
func instances(t testing.TB, files map[string]string) []*model.Instance {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root, diags := eval.Load(dir, eval.Options{Lenient: true})
	result, more := root.Eval(t.Context(), func(*model.Instance) *eval.Attributes { return nil })
	if diags = append(diags, more...); diags.HasErrors() {
		t.Fatal(diags)
	}
	return result.Instances
}

// instance evaluates one resource, whose body starts on line 2.
func instance(t testing.TB, kind, body string) *model.Instance {
	t.Helper()
	head := `name = "c"`
	if kind == "node_pool" {
		head = `cluster = "c"`
	}
	return instances(t, map[string]string{
		"main.tf":      fmt.Sprintf("resource \"google_container_%s\" \"x\" {\n%s\n%s\n}\n", kind, body, head),
		"variables.tf": variables,
	})[0]
}

var testID = spec.ID{Project: "p", Location: "us-central1-a", Cluster: "c"}

func cluster(t testing.TB, body string) *spec.Cluster {
	t.Helper()
	c, diags := fields.Cluster(instance(t, "cluster", body), fields.Strict)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	c.ID = testID
	fields.Complete(c)
	return c
}

func pool(t testing.TB, body string) *spec.Pool {
	t.Helper()
	p, diags := fields.Pool(instance(t, "node_pool", body), fields.Strict)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return p
}

// messages returns each diagnostic as "LINE KIND: detail", without folders.
func messages(diags hcl.Diagnostics) []string {
	var lines []string
	for _, d := range diags {
		kind := "error"
		if d.Severity == hcl.DiagWarning {
			kind = string(d.Extra.(fields.Note))
		}
		if d.Subject == nil {
			lines = append(lines, kind+": "+d.Detail)
			continue
		}
		detail := strings.ReplaceAll(d.Detail, filepath.Dir(d.Subject.Filename)+string(filepath.Separator), "")
		lines = append(lines, fmt.Sprintf("%d %s: %s", d.Subject.Start.Line, kind, detail))
	}
	slices.Sort(lines)
	return lines
}

// parse lays JSON documents over one another.
func parse[T any](t testing.TB, documents ...string) *T {
	t.Helper()
	merged := map[string]any{}
	for _, document := range documents {
		var layer map[string]any
		if err := json.Unmarshal([]byte(document), &layer); err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		overlay(merged, layer)
	}
	object := new(T)
	if err := json.Unmarshal([]byte(wire(t, merged)), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func overlay(base, layer map[string]any) {
	for key, value := range layer {
		inner, isObject := value.(map[string]any)
		if under, ok := base[key].(map[string]any); ok && isObject {
			overlay(under, inner)
		} else {
			base[key] = value
		}
	}
}

// wire returns the JSON that is sent for v, or the part of it at a dotted path.
func wire(t testing.TB, v any, path ...string) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	var part any
	if err := json.Unmarshal(data, &part); err != nil {
		t.Fatal(err)
	}
	for _, step := range strings.FieldsFunc(strings.Join(path, "."), func(r rune) bool { return r == '.' }) {
		object, _ := part.(map[string]any)
		part = object[step]
	}
	data, _ = json.Marshal(part)
	return string(data)
}

func equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func among(keys []string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

// What GKE answers for a cluster and a pool that were given no settings.
const (
	plainCluster = `{
		"name": "c", "etag": "e1", "locations": ["us-central1-a"], "currentMasterVersion": "1.34.2-gke.100",
		"network": "default", "subnetwork": "default", "clusterIpv4Cidr": "10.96.0.0/14", "endpoint": "127.0.0.1",
		"addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": true}, "networkPolicyConfig": {"disabled": true}},
		"autopilot": {}, "autoscaling": {"autoscalingProfile": "BALANCED"}, "legacyAbac": {}, "shieldedNodes": {"enabled": true},
		"controlPlaneEndpointsConfig": {"dnsEndpointConfig": {"endpoint": "c.gke.goog"},
			"ipEndpointsConfig": {"enabled": true, "enablePublicEndpoint": true, "authorizedNetworksConfig": {}, "privateEndpoint": "10.0.0.2"}},
		"databaseEncryption": {"state": "DECRYPTED", "currentState": "CURRENT_STATE_DECRYPTED"},
		"defaultMaxPodsConstraint": {"maxPodsPerNode": "110"},
		"ipAllocationPolicy": {"useIpAliases": true, "clusterIpv4CidrBlock": "10.96.0.0/14", "stackType": "IPV4"},
		"loggingService": "logging.googleapis.com/kubernetes", "monitoringService": "monitoring.googleapis.com/kubernetes",
		"loggingConfig": {"componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"]}},
		"monitoringConfig": {"componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS"]}, "managedPrometheusConfig": {"enabled": true}},
		"maintenancePolicy": {"resourceVersion": "v1"}, "masterAuth": {"clusterCaCertificate": "Q0E="},
		"networkConfig": {"network": "projects/p/global/networks/default", "subnetwork": "projects/p/regions/us-central1/subnetworks/default"},
		"nodePoolDefaults": {}, "releaseChannel": {"channel": "REGULAR"}}`
	plainPool = `{
		"name": "x", "etag": "e2", "initialNodeCount": 1, "version": "1.34.2-gke.100", "locations": ["us-central1-a"],
		"config": {"machineType": "e2-medium", "diskSizeGb": 100, "diskType": "pd-balanced", "imageType": "COS_CONTAINERD",
			"bootDisk": {"diskType": "pd-balanced", "sizeGb": "100"}, "kubeletConfig": {"maxParallelImagePulls": 2},
			"metadata": {"disable-legacy-endpoints": "true"}, "serviceAccount": "default",
			"oauthScopes": ["https://www.googleapis.com/auth/monitoring", "https://www.googleapis.com/auth/compute"],
			"resourceLabels": {"goog-gke-node-pool-provisioning-model": "on-demand"},
			"shieldedInstanceConfig": {"enableIntegrityMonitoring": true}},
		"management": {"autoRepair": true, "autoUpgrade": true}, "maxPodsConstraint": {"maxPodsPerNode": "110"},
		"networkConfig": {"podRange": "pods", "podIpv4CidrBlock": "10.96.0.0/14"}, "upgradeSettings": {"maxSurge": 1, "strategy": "SURGE"}}`
)

func liveCluster(t testing.TB, changes string) *container.Cluster {
	t.Helper()
	return parse[container.Cluster](t, plainCluster, "{"+changes+"}")
}

func livePool(t testing.TB, changes string) *container.NodePool {
	t.Helper()
	return parse[container.NodePool](t, plainPool, "{"+changes+"}")
}

// lines lets a test write a block's arguments on one line, parted by semicolons.
func lines(body string) string {
	return strings.NewReplacer("; ", "\n", "{ ", "{\n", " }", "\n}").Replace(body)
}
