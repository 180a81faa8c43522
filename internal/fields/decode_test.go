package fields_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

func TestClusterRequest(t *testing.T) {
	for _, test := range []struct{ name, body, path, want string }{
		{"the network is default", ``, "network", `"projects/p/global/networks/default"`},
		{"a URL becomes a path", `subnetwork = "https://www.googleapis.com/compute/v1/projects/h/regions/r/subnetworks/s"`, "subnetwork", `"projects/h/regions/r/subnetworks/s"`},
		{"a subnet is in the cluster's region", `subnetwork = "s"`, "subnetwork", `"projects/p/regions/us-central1/subnetworks/s"`},
		{"a zonal cluster is in its own zone", `node_locations = ["us-central1-b"]`, "locations", `["us-central1-a","us-central1-b"]`},
		{"false is sent", `enable_shielded_nodes = false`, "shieldedNodes", `{"enabled":false}`},
		{"an empty block turns authorized networks on", `master_authorized_networks_config {}`, "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig", `{"enabled":true}`},
		{"a private endpoint is no public one", `private_cluster_config { enable_private_endpoint = true }`, "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint", `false`},
		{"a pod range alone means routes", `cluster_ipv4_cidr = "10.0.0.0/14"`, "ipAllocationPolicy", `{"stackType":"IPV4","useIpAliases":false,"useRoutes":true}`},
		{"a pod range given twice is sent once", `cluster_ipv4_cidr = "10.0.0.0/14"; ip_allocation_policy { cluster_ipv4_cidr_block = "10.0.0.0/14" }`, "clusterIpv4Cidr", `null`},
		{"a pod range moves into the policy", `cluster_ipv4_cidr = "10.0.0.0/14"; ip_allocation_policy {}`, "ipAllocationPolicy.clusterIpv4CidrBlock", `"10.0.0.0/14"`},
		{"a service waits when there is a config", `logging_service = "none"; monitoring_config { enable_components = [] }`, "loggingService", `null`},
		{"the disk driver cannot start off", `addons_config { gce_persistent_disk_csi_driver_config { enabled = false } }`, "addonsConfig.gcePersistentDiskCsiDriverConfig.enabled", `true`},
		{"an hour has two digits", `maintenance_policy { daily_maintenance_window { start_time = "3:00" } }`, "maintenancePolicy.window.dailyMaintenanceWindow.startTime", `"03:00"`},
		{"pools are not part of it", `initial_node_count = 2; node_config { spot = true }`, "nodeConfig", `null`},
		{"the old flag is a mode", `enable_binary_authorization = true`, "binaryAuthorization.evaluationMode", `"PROJECT_SINGLETON_POLICY_ENFORCE"`},
		{"alias IPs can be off the old way", `ip_allocation_policy { use_ip_aliases = false }`, "ipAllocationPolicy.useRoutes", `true`},
		{"an empty string is unset", `network = ""; datapath_provider = ""`, "network", `"projects/p/global/networks/default"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			equal(t, test.want, wire(t, cluster(t, lines(test.body)).API, test.path))
		})
	}
}

func TestPoolRequest(t *testing.T) {
	const gpu = `taint { key = "nvidia.com/gpu"; value = "present"; effect = "NO_SCHEDULE" }`
	defaults := wire(t, fields.DefaultScopes())
	for _, test := range []struct{ name, body, path, want string }{
		{"no node_config has the default scopes", ``, "config.oauthScopes", defaults},
		{"no scopes are the default scopes", `node_config { spot = true }`, "config.oauthScopes", defaults},
		{"scopes are expanded and not widened", `node_config { oauth_scopes = ["storage-ro", "https://www.googleapis.com/auth/devstorage.read_only"] }`, "config.oauthScopes", `["https://www.googleapis.com/auth/devstorage.read_only"]`},
		{"node_count is the starting size", `node_count = 3`, "initialNodeCount", `3`},
		{"zero is sent", `autoscaling { min_node_count = 0; max_node_count = 2 }`, "autoscaling", `{"enabled":true,"maxNodeCount":2,"minNodeCount":0}`},
		{"a block has its defaults", `management { auto_upgrade = false }`, "management", `{"autoRepair":true,"autoUpgrade":false}`},
		{"private nodes are inherited", `network_config { pod_range = "r" }`, "networkConfig", `{"podRange":"r"}`},
		{"GKE adds the GPU taint", `node_config { guest_accelerator { type = "t4"; count = 1 }; ` + gpu + ` }`, "config.taints", `null`},
		{"without a GPU it is the user's", `node_config { ` + gpu + `; ` + gpu + ` }`, "config.taints", `[{"effect":"NO_SCHEDULE","key":"nvidia.com/gpu","value":"present"}]`},
		{"GKE adds the sandbox label", `node_config { sandbox_config { type = "GVISOR" }; labels = { "sandbox.gke.io/runtime" = "gvisor", a = "b" } }`, "config.labels", `{"a":"b"}`},
		{"a count of 0 is no accelerator", `node_config { guest_accelerator { type = ""; count = 0 } }`, "config.accelerators", `null`},
		{"flags in metadata are strings", `node_config { metadata = { a = true, b = null } }`, "config.metadata", `{"a":"true"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			equal(t, test.want, wire(t, pool(t, lines(test.body)).API, test.path))
		})
	}
}

func TestKindsOfPool(t *testing.T) {
	describe := func(c *spec.Cluster) (kept []string, throwaway bool) {
		for _, p := range c.Pools {
			kept = append(kept, []string{"separate", "inline", "default"}[p.Kind]+" "+p.API.Name+p.NamePrefix)
		}
		return kept, c.RemovedDefaultPool != nil
	}
	for body, want := range map[string]struct {
		kept      []string
		throwaway bool
	}{
		`initial_node_count = 1`:                                                                         {kept: []string{"default default-pool"}},
		`initial_node_count = 1; remove_default_node_pool = true`:                                        {throwaway: true},
		`node_pool { name = "a" }; node_pool { name_prefix = "b-" }`:                                     {kept: []string{"inline a", "inline b-"}},
		`remove_default_node_pool = true; node_pool { name = "default-pool" }; node_pool { name = "a" }`: {[]string{"inline a"}, true},
		`enable_autopilot = true`:                                                                        {},
	} {
		kept, throwaway := describe(cluster(t, lines(body)))
		equal(t, want.kept, kept)
		equal(t, want.throwaway, throwaway)
	}
}

func TestClientArguments(t *testing.T) {
	equal(t, true, cluster(t, "").DeletionProtection)
	c := cluster(t, lines(`deletion_protection = "false"; deletion_policy = "PREVENT"; timeouts { create = "1h30m" }`))
	equal(t, []bool{false, true, false}, []bool{c.DeletionProtection, c.PreventDestroy, c.Abandon})
	equal(t, spec.Timeouts{Create: 90 * time.Minute}, c.Pools[0].Timeouts)
}

func TestOldSpellingsGiveTheSameCluster(t *testing.T) {
	old, diags := fields.Cluster(instance(t, "cluster", `zone = "us-central1-a"
additional_zones = ["us-central1-b"]
initial_node_count = "3"
release_channel { channel = "regular" }
workload_identity_config { identity_namespace = "p.svc.id.goog" }
master_auth { username = "" }
node_config {
  preemptible = "true"
  labels { team = "a" }
  taint = [{ key = "k", value = "v", effect = "NO_SCHEDULE" }]
  workload_metadata_config { node_metadata = "GKE_METADATA_SERVER" }
}`), fields.Strict)
	today, _ := fields.Cluster(instance(t, "cluster", lines(`location = "us-central1-a"; node_locations = ["us-central1-b"]
initial_node_count = 3; release_channel { channel = "REGULAR" }; workload_identity_config { workload_pool = "p.svc.id.goog" }; master_auth {}
node_config { preemptible = true; labels = { team = "a" }; taint { key = "k"; value = "v"; effect = "NO_SCHEDULE" }
workload_metadata_config { mode = "GKE_METADATA" } }`)), fields.Strict)

	equal(t, today.ID, old.ID)
	equal(t, wire(t, today.API), wire(t, old.API))
	equal(t, wire(t, today.Pools[0].API), wire(t, old.Pools[0].API))
	equal(t, fields.PoolKeys(today.Pools[0]), fields.PoolKeys(old.Pools[0]))
	equal(t, 3, old.Where("node_locations").Start.Line)
	equal(t, []string{
		`10 old spelling: node_config.labels is a map: write labels = { ... }.`,
		`11 old spelling: node_config.taint is a block: write taint { ... }, without the equals sign.`,
		`12 old spelling: node_config.workload_metadata_config.mode takes "GKE_METADATA", not "GKE_METADATA_SERVER".`,
		`12 old spelling: node_metadata is now called mode.`,
		`2 old spelling: zone is now called location.`,
		`3 old spelling: additional_zones is now called node_locations.`,
		`5 old spelling: release_channel.channel takes "REGULAR", not "regular".`,
		`6 old spelling: identity_namespace is now called workload_pool.`,
		`7 old spelling: master_auth.username is no longer an argument. GKE has had no basic authentication since 1.19: remove it.`,
	}, messages(diags))
}

func TestJSONIsNotAnOldSpelling(t *testing.T) {
	c, diags := fields.Cluster(instances(t, map[string]string{"main.tf.json": `{"resource": {"google_container_cluster": {"x": {
		"name": "c", "node_config": {"labels": {"a": "b"}, "taint": [{"key": "k", "value": "v", "effect": "NO_EXECUTE"}]}}}}}`})[0], fields.Strict)
	equal(t, nil, messages(diags))
	equal(t, []string{"node_config.labels.a", "node_config.taint.k"}, fields.PoolKeys(c.Pools[0]))
}

func TestEveryMistakeIsReportedInEitherMode(t *testing.T) {
	mistakes := instance(t, "cluster", `initial_node_cont = 1
machine_type = "e2-small"
enable_tpu = "maybe"
node_locations = "us-central1-b"
release_channel { channel = "REGULR" }
release_channel { channel = "RAPID" }
network_policy {}
endpoint = "here"
cluster_ipv4_cidr = "10.0.0.0/14"
ip_allocation_policy { cluster_ipv4_cidr_block = "10.4.0.0/14" }
resource_labels = ["a"]
datapath_provider = var.secret
logging_service = "none"
logging_config { enable_components = ["WORKLOADS"] }
timeouts { create = "soon" }
node_config { disk_size_gb = 5.5 }
lifecycle { ignore_changes = [node_confg] }
addons_config = true`)
	for _, mode := range []fields.Mode{fields.Strict, fields.Lenient} {
		_, diags := fields.Cluster(mistakes, mode)
		equal(t, []string{
			`1 error: ignore_changes names node_confg, which google_container_cluster does not have. Did you mean "node_config"?`,
			`10 error: cluster_ipv4_cidr (main.tf:10) conflicts with ip_allocation_policy.cluster_ipv4_cidr_block (main.tf:11). They give different pod ranges: keep only the second.`,
			`12 error: resource_labels must be a map of strings, such as { key = "value" }.`,
			`13 error: datapath_provider must be one of DATAPATH_PROVIDER_UNSPECIFIED, LEGACY_DATAPATH, ADVANCED_DATAPATH.`,
			`14 error: logging_service (main.tf:14) conflicts with logging_config.enable_components (main.tf:15). One turns logging on and the other off: keep only logging_config.`,
			`16 error: timeouts.create must be a duration such as "45m", not "soon".`,
			`17 error: node_config.disk_size_gb must be a whole number, not "5.5".`,
			`19 error: addons_config must be a block: addons_config { ... }.`,
			`2 error: google_container_cluster has no argument initial_node_cont. Did you mean "initial_node_count"?`,
			`3 error: google_container_cluster has no argument machine_type. Did you mean "node_config.machine_type"?`,
			`4 error: enable_tpu must be true or false, not "maybe".`,
			`5 error: node_locations must be a list of strings, in square brackets.`,
			`6 error: release_channel.channel must be one of UNSPECIFIED, RAPID, REGULAR, STABLE, EXTENDED, not "REGULR". Did you mean "REGULAR"?`,
			`7 error: Only one release_channel block is allowed; there is another (main.tf:6).`,
			`8 error: network_policy.enabled is required.`,
			`9 error: endpoint is decided by GKE and cannot be set.`,
		}, messages(diags))
	}
}

func TestConflicts(t *testing.T) {
	for _, test := range []struct{ kind, body, want string }{
		{"node_pool", `name = "a"; name_prefix = "b"`, "name (main.tf:2) conflicts with name_prefix (main.tf:3)"},
		{"node_pool", `initial_node_count = 1; node_count = 2`, "initial_node_count (main.tf:2) conflicts with node_count"},
		{"node_pool", `upgrade_settings { strategy = "BLUE_GREEN"; max_surge = 1 }`, "SURGE strategy only"},
		{"node_pool", `node_config { disk_size_gb = 20; boot_disk { size_gb = 30 } }`, "the same disk"},
		{"cluster", `enable_autopilot = true; remove_default_node_pool = true`, "conflicts with enable_autopilot (main.tf:2)"},
		{"cluster", `initial_node_count = 1; node_pool { name = "a" }`, "has no default pool"},
		{"cluster", `node_pool { name = "a" }; node_pool { name = "a" }`, "has the same name"},
		{"cluster", `zone = "a"; location = "b"`, "Keep only location"},
		{"cluster", `ip_allocation_policy { cluster_ipv4_cidr_block = "/14"; cluster_secondary_range_name = "r" }`, "Set only one"},
	} {
		var diags hcl.Diagnostics
		if in := instance(t, test.kind, lines(test.body)); test.kind == "cluster" {
			_, diags = fields.Cluster(in, fields.Strict)
		} else {
			_, diags = fields.Pool(in, fields.Strict)
		}
		if !diags.HasErrors() || !strings.Contains(strings.Join(messages(diags), "\n"), test.want) {
			t.Errorf("%s: want an error with %q, got %q", test.body, test.want, messages(diags))
		}
	}
}

func TestOnlyLenientToleratesWhatCannotBeApplied(t *testing.T) {
	in := instance(t, "cluster", `protect_config {}
addons_config {
  no_such_addon_config { enabled = true }
}
network = var.unset
node_config { oauth_scopes = ["monitoring", var.unset] }
`+strings.Repeat(lines(`dynamic "fleet" { for_each = var.unset; content {} }; `), 2))

	_, diags := fields.Cluster(in, fields.Strict)
	equal(t, []string{"2 error", "4 error", "6 error", "7 error", "8 error"}, heads(diags))
	if !strings.Contains(diags.Error()+strings.Join(messages(diags), ""), "only in the google-beta provider") {
		t.Errorf("no reason in %q", messages(diags))
	}

	c, diags := fields.Cluster(in, fields.Lenient)
	equal(t, []string{"2 unchecked", "4 unchecked"}, heads(diags))
	equal(t, "", c.API.Network)
	equal(t, true, c.Args.Get("network").Unknown())
	equal(t, nil, c.Pools[0].API.Config.OauthScopes)
}

func TestOnlyLenientToleratesWhatGKEHasDropped(t *testing.T) {
	in := instance(t, "cluster", `master_auth { password = var.secret }
node_config {
  workload_metadata_config { mode = "SECURE" }
}`)
	for mode, want := range map[fields.Mode][]string{fields.Strict: {"2 error", "4 error"}, fields.Lenient: {"2 old spelling", "4 old spelling"}} {
		_, diags := fields.Cluster(in, mode)
		equal(t, want, heads(diags))
		equal(t, false, strings.Contains(strings.Join(messages(diags), ""), "hunter2"))
	}
}

func heads(diags hcl.Diagnostics) (list []string) {
	for _, message := range messages(diags) {
		head, _, _ := strings.Cut(message, ":")
		list = append(list, head)
	}
	return list
}

func TestAPlanGivesWhatItsFileGives(t *testing.T) {
	blocks := func(attributes map[string]cty.Value) cty.Value {
		return cty.ListVal([]cty.Value{cty.ObjectVal(attributes)})
	}
	planned, diags := fields.Pool(&model.Instance{
		Planned: &model.Planned{Action: model.Create},
		Body: &model.Value{Cty: cty.ObjectVal(map[string]cty.Value{
			"cluster": cty.StringVal("c"), "name": cty.StringVal("x"), "name_prefix": cty.UnknownVal(cty.String),
			"node_count": cty.NumberIntVal(2), "initial_node_count": cty.UnknownVal(cty.Number), "id": cty.UnknownVal(cty.String),
			"autoscaling": cty.ListValEmpty(cty.EmptyObject), "management": cty.DynamicVal, "from_the_future": cty.False,
			"node_config": blocks(map[string]cty.Value{
				"spot": cty.True, "preemptible": cty.False, "node_group": cty.StringVal(""), "tags": cty.ListValEmpty(cty.String),
				"host_maintenance_policy": cty.ListValEmpty(cty.EmptyObject), "effective_taints": cty.DynamicVal,
			}),
		})},
	}, fields.Lenient)
	equal(t, nil, messages(diags))
	equal(t, wire(t, pool(t, lines(`name = "x"; node_count = 2; node_config { spot = true }`)).API), wire(t, planned.API))
}

func TestQuotedNumbersAndFlagsNeedNoNote(t *testing.T) {
	quoted, diags := fields.Pool(instance(t, "node_pool", lines(`node_count = "2"; node_config { spot = "true"; disk_size_gb = "30" }`)), fields.Lenient)
	equal(t, nil, messages(diags))
	equal(t, wire(t, pool(t, lines(`node_count = 2; node_config { spot = true; disk_size_gb = 30 }`)).API), wire(t, quoted.API))

	_, diags = fields.Pool(instance(t, "node_pool", `node_count = "lots"`), fields.Lenient)
	equal(t, []string{`2 error: node_count must be a number, not "lots".`}, messages(diags))
}

func TestAListInsideAListOfBlocksIsFlattened(t *testing.T) {
	nested := cluster(t, "master_authorized_networks_config {\n"+`cidr_blocks = [[{cidr_block = "10.0.0.0/8"}], {cidr_block = "10.1.0.0/16"}]`+"\n}")
	equal(t, `[{"cidrBlock":"10.0.0.0/8"},{"cidrBlock":"10.1.0.0/16"}]`,
		wire(t, nested.API, "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.cidrBlocks"))
}

func TestAnEmptyNameIsAnError(t *testing.T) {
	declared := instances(t, map[string]string{"main.tf": "resource \"google_container_cluster\" \"c\" { name = \"\" }\n" +
		`resource "google_container_node_pool" "p" { cluster = "" }`})
	_, ofCluster := fields.Cluster(declared[0], fields.Strict)
	_, ofPool := fields.Pool(declared[1], fields.Strict)
	equal(t, []string{`1 error: name must be some text, not "".`, `2 error: cluster must be some text, not "".`}, messages(append(ofCluster, ofPool...)))
}

func TestACheckIsSilentOnARetiredBlockThatIsTurnedOff(t *testing.T) {
	for disabled, notes := range map[string]int{"true": 0, "false": 1} {
		_, diags := fields.Cluster(instance(t, "cluster", lines("addons_config { istio_config { disabled = "+disabled+" } }")), fields.Lenient)
		equal(t, notes, len(diags))
	}
}
