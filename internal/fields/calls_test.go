package fields_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"
	"google.golang.org/api/option"

	"slipway/internal/fields"
	"slipway/internal/spec"
)

// sent returns each call as it reaches a server: the method, what follows the
// resource's name in the URL, and the body.
func sent(t *testing.T, id spec.ID, calls []fields.Call) (requests []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, fmt.Sprintf("%s%s %s", r.Method, strings.TrimPrefix(r.URL.Path, "/v1/"+id.Path()), wire(t, json.RawMessage(body))))
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	service, err := container.NewService(t.Context(), option.WithEndpoint(server.URL), option.WithHTTPClient(server.Client()))
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		if _, err := call.Send(t.Context(), service, id); err != nil {
			t.Fatal(err)
		}
	}
	return requests
}

func TestClusterCalls(t *testing.T) {
	const policy = `network_policy { enabled = %t }; addons_config { network_policy_config { disabled = %t } }`
	for _, test := range []step{
		{name: "replacements and labels are not calls", now: `description = "d"; resource_labels = { a = "b" }`},
		{name: "the channel, then one minor version", now: `min_master_version = "1.36.1"; release_channel { channel = "RAPID" }`, want: []string{
			`PUT {"update":{"desiredReleaseChannel":{"channel":"RAPID"},"etag":"e1"}}`,
			`PUT {"update":{"desiredMasterVersion":"1.35","etag":"e1"}}`}},
		{name: "zones are added before any is removed", now: `node_locations = ["us-central1-c"]`, live: `"locations": ["us-central1-a", "us-central1-b"]`,
			want: []string{`PUT {"update":{"desiredLocations":["us-central1-a","us-central1-b","us-central1-c"],"etag":"e1"}}`}},
		{name: "both services go together", now: `logging_service = "none"`,
			want: []string{`PUT {"update":{"desiredLoggingService":"none","desiredMonitoringService":"monitoring.googleapis.com/kubernetes","etag":"e1"}}`}},
		{name: "the add-on starts before the policy", now: fmt.Sprintf(policy, true, false), want: []string{
			`PUT {"update":{"desiredAddonsConfig":{"gcePersistentDiskCsiDriverConfig":{"enabled":true},"networkPolicyConfig":{"disabled":false}},"etag":"e1"}}`,
			`POST:setNetworkPolicy {"networkPolicy":{"enabled":true}}`}},
		{name: "and stops after it", now: fmt.Sprintf(policy, false, true),
			live: `"networkPolicy": {"enabled": true, "provider": "CALICO"}, "addonsConfig": {"networkPolicyConfig": {"disabled": false}}`, want: []string{
				`POST:setNetworkPolicy {"networkPolicy":{"enabled":false}}`,
				`PUT {"update":{"desiredAddonsConfig":{"gcePersistentDiskCsiDriverConfig":{"enabled":true},"networkPolicyConfig":{"disabled":true}},"etag":"e1"}}`}},
		{name: "one call for the endpoints keeps what others set", now: `private_cluster_config { enable_private_endpoint = true }; master_authorized_networks_config {}`,
			live: `"controlPlaneEndpointsConfig": {"dnsEndpointConfig": {"allowExternalTraffic": true}, "ipEndpointsConfig": {"globalAccess": true}}`,
			want: []string{`PUT {"update":{"desiredControlPlaneEndpointsConfig":{"dnsEndpointConfig":{"allowExternalTraffic":true,"enableK8sCertsViaDns":false,"enableK8sTokensViaDns":false},` +
				`"ipEndpointsConfig":{"authorizedNetworksConfig":{"enabled":true},"enablePublicEndpoint":false,"enabled":true,"globalAccess":true}},"etag":"e1"}}`}},
		{name: "a window keeps others' exclusions", now: `maintenance_policy { daily_maintenance_window { start_time = "03:00" } }`,
			live: `"maintenancePolicy": {"window": {"recurringWindow": {"recurrence": "FREQ=DAILY"}, "maintenanceExclusions": {"theirs": {"startTime": "s", "endTime": "e"}}}}`,
			want: []string{`POST:setMaintenancePolicy {"maintenancePolicy":{"resourceVersion":"v1","window":{"dailyMaintenanceWindow":{"startTime":"03:00"},"maintenanceExclusions":{"theirs":{"endTime":"e","startTime":"s"}}}}}`}},
		{name: "a removed flag is sent as false", before: `enable_multi_networking = true`, live: `"networkConfig": {"enableMultiNetworking": true}`,
			want: []string{`PUT {"update":{"desiredEnableMultiNetworking":false,"etag":"e1"}}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			have := liveCluster(t, test.live)
			calls := fields.ClusterCalls(cluster(t, lines(test.now)), have, among(fields.Keys(cluster(t, lines(test.before)))))
			equal(t, test.want, sent(t, testID, calls))
			equal(t, wire(t, liveCluster(t, test.live)), wire(t, have))
		})
	}
}

func TestPoolCalls(t *testing.T) {
	for _, test := range []step{
		{name: "nodes are recreated once, under the new upgrade settings",
			now: `version = "1.35"; node_locations = ["us-central1-b"]; upgrade_settings { max_surge = 3 }; node_config { machine_type = "e2-small"; tags = ["a"] }`,
			want: []string{
				`PUT {"etag":"e2","upgradeSettings":{"maxSurge":3,"strategy":"SURGE"}}`,
				`PUT {"etag":"e2","machineType":"e2-small","nodeVersion":"1.35","tags":{"tags":["a"]}}`,
				`PUT {"etag":"e2","locations":["us-central1-b"]}`}},
		{name: "others' labels and taints stay",
			before: `node_config { labels = { old = "1" }; taint { key = "old"; value = ""; effect = "NO_EXECUTE" } }`, now: `node_config { labels = { new = "1" } }`,
			live: `"config": {"labels": {"old": "1", "theirs": "1"}, "taints": [{"key": "old", "effect": "NO_EXECUTE"}, {"key": "theirs", "effect": "NO_SCHEDULE"}]}`,
			want: []string{`PUT {"etag":"e2","labels":{"labels":{"new":"1","theirs":"1"}},"taints":{"taints":[{"effect":"NO_SCHEDULE","key":"theirs"}]}}`}},
		{name: "others' kubelet settings stay", now: `node_config { kubelet_config { cpu_cfs_quota = false; pod_pids_limit = 2048 } }`,
			live: `"config": {"kubeletConfig": {"containerLogMaxFiles": 4}}`,
			want: []string{`PUT {"etag":"e2","kubeletConfig":{"containerLogMaxFiles":4,"cpuCfsQuota":false,"insecureKubeletReadonlyPortEnabled":false,"maxParallelImagePulls":2,"podPidsLimit":"2048"}}`}},
		{name: "the autoscaler stops before the size is set", before: `autoscaling { max_node_count = 5 }`, now: `node_count = 0`,
			live: `"autoscaling": {"enabled": true, "maxNodeCount": 5}`,
			want: []string{`POST:setAutoscaling {"autoscaling":{"enabled":false}}`, `POST:setSize {"nodeCount":0}`}},
		{name: "a sandbox's own label is not sent back", now: `node_config { labels = { a = "b" } }`,
			live: `"config": {"sandboxConfig": {"type": "GVISOR"}, "labels": {"sandbox.gke.io/runtime": "gvisor"}}`, want: []string{`PUT {"etag":"e2","labels":{"labels":{"a":"b"}}}`}},
		{name: "a new disk stays in its storage pool", now: `node_config { disk_size_gb = 50 }`, live: `"config": {"storagePools": ["s"]}`,
			want: []string{`PUT {"diskSizeGb":"50","etag":"e2","storagePools":["s"]}`}},
		{name: "until that is removed", before: `node_config { storage_pools = ["s"] }`, now: `node_config {}`, live: `"config": {"storagePools": ["s"]}`,
			want: []string{`PUT {"diskType":"pd-balanced","etag":"e2","storagePools":[]}`}},
		{name: "management", now: `management { auto_upgrade = false }`, want: []string{`POST:setManagement {"management":{"autoRepair":true,"autoUpgrade":false}}`}},
		{name: "a strategy drops the other's settings", now: `upgrade_settings { strategy = "BLUE_GREEN" }`,
			want: []string{`PUT {"etag":"e2","upgradeSettings":{"strategy":"BLUE_GREEN"}}`}},
		{name: "the last tag goes", before: `node_config { tags = ["a"] }`, now: `node_config {}`, live: `"config": {"tags": ["a"]}`, want: []string{`PUT {"etag":"e2","tags":{}}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			have := livePool(t, test.live)
			calls := fields.PoolCalls(pool(t, lines(test.now)), have, new(int64(2)), among(fields.PoolKeys(pool(t, lines(test.before)))))
			equal(t, test.want, sent(t, testID.WithPool("x"), calls))
			equal(t, wire(t, livePool(t, test.live)), wire(t, have))
		})
	}
}

func TestAPoolLeavesWorkloadIdentityBeforeItsCluster(t *testing.T) {
	live := liveCluster(t, `"workloadIdentityConfig": {"workloadPool": "p.svc.id.goog"}`)
	off := fields.ClusterCalls(cluster(t, `workload_identity_config {}`), live, nil)[0]
	have := livePool(t, `"config": {"workloadMetadataConfig": {"mode": "GKE_METADATA"}}`)
	leaving := pool(t, lines(`node_config { workload_metadata_config { mode = "GCE_METADATA" } }`))
	equal(t, []string{`PUT {"etag":"e2","workloadMetadataConfig":{"mode":"GCE_METADATA"}}`},
		sent(t, testID.WithPool("x"), fields.CatchUp(off, live, leaving, have)))
	equal(t, 0, len(fields.CatchUp(off, live, pool(t, ""), have)))
}

func TestARefusedUpdateFallsBackToItsFirstGroup(t *testing.T) {
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, wire(t, json.RawMessage(body)))
		http.Error(w, "{}", http.StatusBadRequest)
	}))
	defer server.Close()
	service, err := container.NewService(t.Context(), option.WithEndpoint(server.URL), option.WithHTTPClient(server.Client()))
	if err != nil {
		t.Fatal(err)
	}
	for config, want := range map[string][]string{
		`machine_type = "e2-small"; disk_size_gb = 50; tags = ["a"]`: {
			`{"diskSizeGb":"50","etag":"e2","machineType":"e2-small","tags":{"tags":["a"]}}`, `{"diskSizeGb":"50","etag":"e2","machineType":"e2-small"}`},
		`tags = ["a"]`: {`{"etag":"e2","tags":{"tags":["a"]}}`},
	} {
		bodies = nil
		call := fields.PoolCalls(pool(t, lines("node_config { "+config+" }")), livePool(t, ""), nil, nil)[0]
		if _, err := call.Send(t.Context(), service, testID.WithPool("x")); err == nil {
			t.Error("the second refusal was lost")
		}
		equal(t, want, bodies)
	}
}
