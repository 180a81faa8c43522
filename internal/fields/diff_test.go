package fields_test

import (
	"cmp"
	"fmt"
	"testing"

	"slipway/internal/fields"
	"slipway/internal/spec"
)

func describe(changes []spec.Change) (list []string) {
	for _, c := range changes {
		line := fmt.Sprintf("%s: %s -> %s", c.Argument, c.From, c.To)
		if c.Replaces {
			line += " (replaces)"
		}
		if c.RecreatesNodes {
			line += " (recreates)"
		}
		list = append(list, line)
	}
	return list
}

// A step is a file as it was last applied, the file now, and how the live
// object differs from a plain one.
type step struct {
	name, before, now, live string
	want                    []string
}

func TestDiffCluster(t *testing.T) {
	const daily = `"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "03:00", "duration": "PT4H0M0S"},
		"maintenanceExclusions": {"sale": {"startTime": "2027-01-01T00:00:00Z"}}}}`
	for _, test := range []step{
		{name: "what is not declared is not compared", live: `"legacyAbac": {"enabled": true}, "resourceLabels": {"a": "b"}, "description": "d", ` + daily},
		{name: "normalised values are the same", now: `network = "default"; subnetwork = "default"; min_master_version = "1.34"
			ip_allocation_policy { cluster_ipv4_cidr_block = "/14" }; datapath_provider = "LEGACY_DATAPATH"
			logging_config { enable_components = ["WORKLOADS", "SYSTEM_COMPONENTS"] }; network_policy { enabled = false; provider = "CALICO" }
			maintenance_policy { daily_maintenance_window { start_time = "3:00" } }`, live: daily},
		{name: "daily is every day of the week",
			now:  `maintenance_policy { recurring_window { start_time = "2027-01-01T01:00:00+01:00"; end_time = "2027-01-01T08:00:00Z"; recurrence = "FREQ=DAILY" } }`,
			live: `"maintenancePolicy": {"window": {"recurringWindow": {"recurrence": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU", "window": {"startTime": "2027-01-01T00:00:00Z", "endTime": "2027-01-01T08:00:00Z"}}}}`},
		{name: "a version is never lowered", now: `min_master_version = "1.33.9-gke.5"`},
		{name: "a fleet needs a project", now: `fleet { membership_type = "LIGHTWEIGHT" }`},
		{name: "IP endpoints come back as the file has them", now: `control_plane_endpoints_config { ip_endpoints_config { enabled = true } }`,
			live: `"controlPlaneEndpointsConfig": {"ipEndpointsConfig": {"enabled": false}}`, want: []string{`control_plane_endpoints_config.ip_endpoints_config: null -> { enabled = true }`}},
		{name: "latest is what there is", now: `min_master_version = "latest"`},
		{name: "a version is a number", now: `min_master_version = "1.34.10"`, want: []string{`min_master_version: "1.34.2-gke.100" -> "1.34.10"`}},
		{name: "another network replaces", now: `network = "projects/host/global/networks/default"`,
			want: []string{`network: "projects/p/global/networks/default" -> "projects/host/global/networks/default" (replaces)`}},
		{name: "removal reverts", before: `enable_shielded_nodes = false; enable_legacy_abac = true`, live: `"shieldedNodes": {"enabled": false}, "legacyAbac": {"enabled": true}`,
			want: []string{`enable_legacy_abac: true -> false`, `enable_shielded_nodes: false -> true (recreates)`}},
		{name: "removing a computed argument does nothing", before: `release_channel { channel = "RAPID" }`, live: `"releaseChannel": {"channel": "RAPID"}`},
		{name: "exclusions outlive their policy", live: daily,
			before: `maintenance_policy { daily_maintenance_window { start_time = "03:00" }; maintenance_exclusion { exclusion_name = "sale"; start_time = "2027-01-01T00:00:00Z"; end_time = "2027-01-02T00:00:00Z" } }`,
			want:   []string{`maintenance_policy.daily_maintenance_window: { duration = "PT4H0M0S", start_time = "03:00" } -> null`}},
		{name: "labels go one by one", before: `resource_labels = { a = "1", b = "1" }`, now: `resource_labels = { a = "2" }`,
			live: `"resourceLabels": {"a": "1", "b": "1", "theirs": "1"}`, want: []string{`resource_labels: { a = "1", b = "1" } -> { a = "2" }`}},
		{name: "ignore_changes", now: `description = "d"; resource_labels = { a = "2", b = "2" }; lifecycle { ignore_changes = [description, resource_labels["a"]] }`,
			want: []string{`resource_labels: {} -> { b = "2" }`}},
		{name: "ignore_changes = all", now: `description = "d"; lifecycle { ignore_changes = all }`},
		{name: "secrets are hidden", now: `resource_labels = { a = var.secret }`, want: []string{`resource_labels: (sensitive value) -> (sensitive value)`}},
		{name: "subsetting does not turn off", now: `enable_l4_ilb_subsetting = false`, live: `"networkConfig": {"enableL4ilbSubsetting": true}`,
			want: []string{`enable_l4_ilb_subsetting: true -> false (replaces)`}},
		{name: "what a create cannot carry shows after it", now: `addons_config { gce_persistent_disk_csi_driver_config { enabled = false } }`,
			want: []string{`addons_config.gce_persistent_disk_csi_driver_config.enabled: true -> false`}},
		{name: "the default pool is not the cluster's business", now: `initial_node_count = 9; node_config { spot = true }`},
		{name: "a missing part is not known", now: `datapath_provider = "ADVANCED_DATAPATH"; networking_mode = "VPC_NATIVE"; network = "other"
			enable_shielded_nodes = true; private_cluster_config { enable_private_nodes = true; master_ipv4_cidr_block = "172.16.0.0/28" }`,
			live: `"networkConfig": null, "network": null, "ipAllocationPolicy": null, "shieldedNodes": null`},
		{name: "half of the old place will not", now: `private_cluster_config { enable_private_endpoint = true }; master_authorized_networks_config {}`,
			live: `"controlPlaneEndpointsConfig": null, "privateClusterConfig": {"masterIpv4CidrBlock": "172.16.0.0/28"}`},
		{name: "the old place of a fact will do", now: `private_cluster_config { enable_private_nodes = true; enable_private_endpoint = true }; master_authorized_networks_config {}`,
			live: `"controlPlaneEndpointsConfig": null, "privateClusterConfig": {"enablePrivateNodes": true}, "masterAuthorizedNetworksConfig": {"enabled": true}`,
			want: []string{`private_cluster_config.enable_private_endpoint: false -> true`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			was := among(fields.Keys(cluster(t, lines(cmp.Or(test.before, test.now)))))
			equal(t, test.want, describe(fields.DiffCluster(cluster(t, lines(test.now)), liveCluster(t, test.live), was)))
		})
	}
}

func TestDiffPool(t *testing.T) {
	const scaling = `"autoscaling": {"enabled": true, "maxNodeCount": 5, "locationPolicy": "BALANCED"}`
	for _, test := range []step{
		{name: "what GKE adds is no change", now: `version = "1.34"; node_config { image_type = "cos_containerd"; oauth_scopes = ["compute-rw"]; metadata = {}; resource_labels = {} }`,
			live: `"config": {"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE"}]}`},
		{name: "a version is never lowered", now: `version = "1.33.1-gke.1"`},
		{name: "size", now: `node_count = 3`, want: []string{`node_count: 2 -> 3`}},
		{name: "the autoscaler owns the size", now: `node_count = 3; autoscaling { max_node_count = 5 }`, live: scaling},
		{name: "so does someone else's", now: `node_count = 3`, live: scaling},
		{name: "until it is removed", before: `autoscaling { max_node_count = 5 }`, now: `node_count = 3`, live: scaling,
			want: []string{`autoscaling: { location_policy = "BALANCED", max_node_count = 5 } -> null`, `node_count: 2 -> 3`}},
		{name: "a resize by someone else is no replacement", now: `initial_node_count = 3`},
		{name: "a new initial_node_count is", before: `initial_node_count = 1`, now: `initial_node_count = 3`, want: []string{`initial_node_count: 1 -> 3 (replaces)`}},
		{name: "limits of one kind clear the other", now: `autoscaling { total_max_node_count = 6 }`, live: scaling,
			want: []string{`autoscaling.max_node_count: 5 -> 0`, `autoscaling.total_max_node_count: 0 -> 6`}},
		{name: "a default that someone changed stays", now: `management { auto_upgrade = true }`, live: `"management": {"autoRepair": false}`},
		{name: "which changes recreate nodes", now: `node_config { machine_type = "e2-small"; labels = { a = "b" }; spot = true }`,
			want: []string{`node_config.machine_type: "e2-medium" -> "e2-small" (recreates)`, `node_config.spot: false -> true (replaces)`, `node_config.labels: {} -> { a = "b" }`}},
		{name: "a scope replaces", now: `node_config { oauth_scopes = ["monitoring"] }`,
			want: []string{`node_config.oauth_scopes: ["https://www.googleapis.com/auth/monitoring", "https://www.googleapis.com/auth/compute"] -> ["https://www.googleapis.com/auth/monitoring"] (replaces)`}},
		{name: "GKE's metadata need not be declared", before: `node_config { metadata = { disable-legacy-endpoints = "true" } }`, now: `node_config { metadata = {} }`},
		{name: "a driver that GKE chose", now: `node_config { guest_accelerator { type = "t4"; count = 1 } }`,
			live: `"config": {"accelerators": [null, {"acceleratorType": "t4", "acceleratorCount": "1", "gpuDriverInstallationConfig": {"gpuDriverVersion": "DEFAULT"}}]}`},
		{name: "a GPU keeps its machine series", now: `node_config { machine_type = "n2-standard-2" }`, live: `"config": {"machineType": "n1-standard-2", "accelerators": [{}]}`,
			want: []string{`node_config.machine_type: "n1-standard-2" -> "n2-standard-2" (replaces)`}},
		{name: "a range that is not created is not compared", now: `network_config { pod_ipv4_cidr_block = "10.0.0.0/20" }`},
		{name: "unspecified resets the cgroup mode", now: `node_config { linux_node_config { cgroup_mode = "CGROUP_MODE_UNSPECIFIED" } }`,
			live: `"config": {"linuxNodeConfig": {"cgroupMode": "CGROUP_MODE_V1"}}`,
			want: []string{`node_config.linux_node_config.cgroup_mode: "CGROUP_MODE_V1" -> "CGROUP_MODE_UNSPECIFIED" (recreates)`}},
		{name: "a missing config is not known", now: `max_pods_per_node = 8; node_config { spot = true; service_account = "a" }`, live: `"config": null, "maxPodsConstraint": null`},
		{name: "a header is a secret", now: `node_config { containerd_config { registry_hosts { server = "s"; hosts { host = "h"; header { key = "k"; value = ["token"] } } } } }`,
			want: []string{`node_config.containerd_config.registry_hosts: [] -> [{ hosts = [{ header = [{ key = "k", value = (sensitive value) }], host = "h" }], server = "s" }] (recreates)`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			was := among(fields.PoolKeys(pool(t, lines(cmp.Or(test.before, test.now)))))
			equal(t, test.want, describe(fields.DiffPool(pool(t, lines(test.now)), livePool(t, test.live), new(int64(2)), was)))
		})
	}
}

func TestIgnoreChangesReachesAClustersPools(t *testing.T) {
	changed := func(body string) (arguments []string) {
		for _, p := range cluster(t, lines(body)).Pools {
			for _, change := range fields.DiffPool(p, livePool(t, ""), nil, nil) {
				arguments = append(arguments, p.API.Name+" "+change.Argument)
			}
		}
		return arguments
	}
	const config = `node_config { spot = true; tags = ["a"] }`
	equal(t, []string{"default-pool node_config.tags"},
		changed(`initial_node_count = 5; node_version = "1.99"; `+config+`; lifecycle { ignore_changes = [initial_node_count, node_version, node_config[0].spot] }`))
	equal(t, []string{"b node_config.tags"},
		changed(`node_pool { name = "a"; `+config+` }; node_pool { name = "b"; `+config+` }; lifecycle { ignore_changes = [node_pool[0], node_pool[1].node_config[0].spot] }`))
}

func TestLabelsKeepOthers(t *testing.T) {
	c, _ := fields.Cluster(instances(t, map[string]string{"main.tf": lines(`provider "google" { default_labels = { fleet = "f", a = "0" } }
		resource "google_container_cluster" "x" { name = "c"; resource_labels = { a = "2" } }`)})[0], fields.Strict)
	fields.Complete(c)
	have := liveCluster(t, `"resourceLabels": {"a": "1", "old": "1", "theirs": "1"}`)
	equal(t, map[string]string{"a": "2", "fleet": "f", "theirs": "1"}, fields.Labels(c, have, among([]string{"resource_labels.old"})))
	equal(t, map[string]string{"a": "2", "fleet": "f"}, fields.Labels(c, nil, nil))
	equal(t, "1", have.ResourceLabels["a"])
}

func BenchmarkDecodePool(b *testing.B) {
	in := instance(b, "node_pool", lines(`autoscaling { max_node_count = 5 }; node_config { machine_type = "e2-medium"; labels = { a = "b" }; oauth_scopes = ["monitoring"] }`))
	b.ReportAllocs()
	for b.Loop() {
		if _, diags := fields.Pool(in, fields.Strict); len(diags) > 0 {
			b.Fatal(diags)
		}
	}
}

// BenchmarkDiffFleet compares 1,000 unchanged clusters of three pools.
func BenchmarkDiffFleet(b *testing.B) {
	c := cluster(b, lines(`network = "default"; subnetwork = "default"; min_master_version = "1.34"; resource_labels = { team = "a" }
		ip_allocation_policy {}; release_channel { channel = "REGULAR" }; addons_config { http_load_balancing { disabled = false } }`))
	p := pool(b, lines(`autoscaling { max_node_count = 5 }; management { auto_repair = true }
		node_config { machine_type = "e2-medium"; disk_size_gb = 100; labels = { tier = "a" }; tags = ["a"]; oauth_scopes = ["compute-rw", "monitoring"] }`))
	haveCluster := liveCluster(b, `"resourceLabels": {"team": "a", "theirs": "b"}`)
	havePool := livePool(b, `"autoscaling": {"enabled": true, "maxNodeCount": 5}, "config": {"labels": {"tier": "a"}, "tags": ["a"]}`)
	wasCluster, wasPool := among(fields.Keys(c)), among(fields.PoolKeys(p))
	b.ReportAllocs()
	for b.Loop() {
		for range 1000 {
			changes := fields.DiffCluster(c, haveCluster, wasCluster)
			for range 3 {
				changes = append(changes, fields.DiffPool(p, havePool, nil, wasPool)...)
			}
			if len(changes) > 0 {
				b.Fatal(changes)
			}
		}
	}
}

func TestShortLivedUpgradesStayUnlessAStrategyIsNamed(t *testing.T) {
	have := livePool(t, `"upgradeSettings": {"strategy": "SHORT_LIVED", "maxSurge": 0}`)
	for settings, differences := range map[string]int{`max_surge = 1`: 0, `strategy = "SURGE"`: 1} {
		equal(t, differences, len(fields.DiffPool(pool(t, lines("upgrade_settings { "+settings+" }")), have, nil, nil)))
	}
}

func TestReplaces(t *testing.T) {
	for path, want := range map[string]bool{
		"node_config.spot": true, "node_config.metadata.key": true, "node_config.guest_accelerator.count": true,
		"node_config": false, "node_config.machine_type": false, "node_config.taint.key": false, "timeouts": false, "later": false,
	} {
		if got := fields.Replaces(spec.PoolType, path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
