package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/testenv"
)

// lateRefusals are settings that pass terraform validate, or fail only once other things are built.
func lateRefusals() []situation {
	const (
		identity = `workload_identity_config { workload_pool = "demo-project.svc.id.goog" }`
		spare    = `description = ""`
		windows  = `node_config { machine_type = "n2-standard-2"; image_type = "WINDOWS_LTSC_CONTAINERD" }`
		linux    = `resource "google_container_node_pool" "linux" { name = "linux"; cluster = google_container_cluster.c.id; node_count = 1 }` + "\n"
		longer   = `name = null; name_prefix = "fifteen-letters"`
	)
	invalid := cause.FieldInvalid
	provider := func(version string) string {
		return foreign + `terraform { required_providers { google = { source = "hashicorp/google", version = "` + version + `" } } }`
	}
	limits := `cluster_autoscaling { enabled = true; resource_limits { resource_type = "cpu"; maximum = 8 }; resource_limits { resource_type = "nvidia-l4"; maximum = 8 } }`
	authorized := func(cidr string) string {
		return cluster(`master_authorized_networks_config { cidr_blocks { cidr_block = "` + cidr + `" } }`)
	}
	return []situation{
		{name: "auto-provisioning without a limit on memory", cause: invalid, says: "none for memory", files: cluster(limits), swap: []string{"nvidia-l4", "memory"}},
		{name: "a limit below its minimum", cause: invalid, files: cluster(strings.NewReplacer("nvidia-l4", "memory", `"cpu"`, `"cpu"; minimum = 9`).Replace(limits)), swap: []string{"= 9", "= 1"}},
		{name: "Config Connector", cause: invalid, files: cluster(spare + `; addons_config { config_connector_config { enabled = true } }`), swap: []string{spare, identity}},
		{name: "Secret Manager", cause: invalid, warns: true, files: cluster(spare + `; secret_manager_config { enabled = true }`), swap: []string{spare, identity}},
		{name: "several networks", cause: invalid, files: cluster(spare + "; enable_multi_networking = true"), swap: []string{spare, `datapath_provider = "ADVANCED_DATAPATH"`}},
		{name: "Dataplane V2 on routes", cause: invalid, files: cluster(`datapath_provider = "ADVANCED_DATAPATH"; networking_mode = "ROUTES"`), swap: []string{"ROUTES", "VPC_NATIVE"}},
		{name: "a limit on pods on routes", cause: invalid, files: cluster(`networking_mode = "ROUTES"`) + pool("max_pods_per_node = 32"), swap: []string{"ROUTES", "VPC_NATIVE"}},
		{name: "a service beside a config", cause: invalid, swap: []string{foreign, ""},
			files: cluster(`monitoring_service = "monitoring.googleapis.com/kubernetes"; logging_config { enable_components = ["SYSTEM_COMPONENTS"] }`) + foreign},
		{name: "logs without the system's", cause: invalid, files: cluster(`logging_config { enable_components = ["WORKLOADS"] }`), swap: []string{`["`, `["SYSTEM_COMPONENTS", "`}},
		{name: "encryption without a key", cause: invalid, files: cluster(`database_encryption { state = "ENCRYPTED" }`), swap: []string{"ENCRYPTED", "DECRYPTED"}},
		{name: "notifications without a topic", cause: invalid, files: cluster(`notification_config { pubsub { enabled = true } }`), swap: []string{"true", "false"}},
		{name: "an address for a range", cause: invalid, files: authorized("203.0.113.7"), swap: []string{".7", ".7/32"}},
		{name: "a range that starts elsewhere", cause: invalid, says: "203.0.113.0/24", files: authorized("203.0.113.7/24") + foreign, swap: []string{".7/", ".0/"}},
		{name: "a pod range in two places", cause: invalid, files: cluster(`cluster_ipv4_cidr = "10.0.0.0/14"; ip_allocation_policy { }`) + foreign, swap: []string{foreign, ""}},
		{name: "tags for nodes that nothing provisions", cause: invalid, files: regional(`node_pool_auto_config { network_tags { tags = ["a"] } }`) + foreign, swap: []string{"initial_node_count = 1", "enable_autopilot = true"}},
		{name: "a long tag", cause: invalid, says: "64 characters", files: pooled(`node_config { tags = ["` + strings.Repeat("a", 63) + `z"] }`), swap: []string{`z"]`, `"]`}},
		{name: "a tag with an underscore", cause: invalid, files: pooled(`node_config { tags = ["web_server"] }`), swap: []string{"web_", "web-"}},
		{name: "too many tags", cause: invalid, files: pooled(`node_config { tags = [for i in range(65) : "t${i}"] }`), swap: []string{"65", "63"}},
		{name: "too many labels", cause: invalid, files: cluster(`resource_labels = {for i in range(65) : "k${i}" => "v"}`) + foreign, swap: []string{"65", "60"}},
		{name: "a taint's value", cause: invalid, files: pooled(`node_config { taint { key = "a"; value = "b c"; effect = "NO_SCHEDULE" } }`), swap: []string{"b c", "b-c"}},
		{name: "a metadata key", cause: invalid, files: pooled(`node_config { metadata = { "a.b" = "c" } }`), swap: []string{"a.b", "a_b"}},
		{name: "a kubelet limit", cause: invalid, files: pooled(`node_config { kubelet_config { pod_pids_limit = 100 } }`), swap: []string{"= 100", "= 1024"}},
		{name: "image thresholds in the wrong order", cause: invalid, swap: []string{"= 75", "= 50"},
			files: pooled(`node_config { kubelet_config { image_gc_low_threshold_percent = 75; image_gc_high_threshold_percent = 70 } }`)},
		{name: "a high threshold below the usual low one", cause: invalid, warns: true, files: pooled(`node_config { kubelet_config { image_gc_high_threshold_percent = 70 } }`), swap: []string{"= 70", "= 82"}},
		{name: "a large log", cause: invalid, files: pooled(`node_config { kubelet_config { container_log_max_size = "1Gi" } }`), swap: []string{"1Gi", "100Mi"}},
		{name: "a period with no unit", cause: invalid, files: pooled(`node_config { kubelet_config { cpu_cfs_quota_period = "100" } }`), swap: []string{"100", "100ms"}},
		{name: "a label for a tag", cause: invalid, files: pooled(`node_config { resource_manager_tags = { "env" = "prod" } }`), swap: []string{"env", "demo-project/env"}},
		{name: "a topic's short name", cause: invalid, warns: true, files: cluster(`notification_config { pubsub { enabled = true; topic = "news" } }`), swap: []string{"news", "projects/demo-project/topics/news"}},
		{name: "a key's short name", cause: invalid, warns: true, files: pooled(`node_config { boot_disk_kms_key = "disks" }`), swap: []string{`"disks"`, "null"}},
		{name: "Fast Socket without gVNIC", cause: invalid, warns: true, files: pooled(`node_config { fast_socket { enabled = true }; gvnic { enabled = false } }`), swap: []string{"enabled = false", "enabled = true"}},
		{name: "nested virtualization", cause: cause.MachineIncompatible, warns: true, swap: []string{"e2-", "n2-"},
			files: pooled(`node_config { machine_type = "e2-standard-2"; advanced_machine_features { threads_per_core = 2; enable_nested_virtualization = true } }`)},
		{name: "a huge disk", cause: invalid, files: pooled(`node_config { disk_size_gb = 70000 }`), swap: []string{"70000", "700"}},
		{name: "no way to upgrade", cause: invalid, warns: true, files: pooled(`upgrade_settings { max_surge = 0; max_unavailable = 0 }`), swap: []string{"unavailable = 0", "unavailable = 1"}},
		{name: "a reservation without a name", cause: invalid, files: pooled(`node_config { reservation_affinity { consume_reservation_type = "SPECIFIC_RESERVATION" } }`), swap: []string{"SPECIFIC", "ANY"}},
		{name: "a sandbox on Ubuntu", cause: invalid, files: cluster("") + pool(`node_config { machine_type = "n2-standard-2"; image_type = "UBUNTU_CONTAINERD"; sandbox_config { type = "GVISOR" } }`), swap: []string{"UBUNTU", "COS"}},
		{name: "Windows alone", cause: invalid, says: "no Linux pool", files: pooled(windows), swap: []string{"pool = true", "pool = false"}},
		{name: "Windows may come first", cause: invalid, warns: true, files: pooled(windows+"; depends_on = []") + linux + foreign, swap: []string{"[]", "[google_container_node_pool.linux]"}},
		{name: "a pod range outside RFC 1918", cause: invalid, files: cluster(`cluster_ipv4_cidr = "100.64.0.0/14"`) + foreign, swap: []string{"100.64", "10.64"}},
		{name: "a gateway without load balancing", cause: invalid, warns: true, swap: []string{"true", "false"},
			files: cluster(`gateway_api_config { channel = "CHANNEL_STANDARD" }; addons_config { http_load_balancing { disabled = true } }`)},
		{name: "upgrades in an alpha cluster", cause: invalid, swap: []string{"upgrade = true", "upgrade = false"},
			files: cluster("enable_kubernetes_alpha = true") + pool("management { auto_upgrade = true; auto_repair = false }")},
		{name: "network policy before its add-on", cause: cause.UpdateOutOfOrder, cloud: with(running("default-pool")), swap: []string{spare, "addons_config { network_policy_config { disabled = false } }"},
			files: cluster(spare+"; network_policy { enabled = true }") + foreign},
		{name: "compact placement", cause: cause.MachineIncompatible, files: pooled(`node_config { machine_type = "e2-standard-2" }; placement_policy { type = "COMPACT" }`), swap: []string{"e2-", "n2-"}},
		{name: "a long prefix", cause: cause.NameInvalid, files: pooled(longer) + provider("7.33.0"), swap: []string{"fifteen-letters", "fourteen-chars"}},
		{name: "a long prefix before version 8", cause: cause.NameInvalid, files: pooled(longer) + provider(">= 6.1, < 8"), swap: []string{">= 6.1, < 8", "~> 8.0"}},
		{name: "a long prefix with any version", cause: cause.NameInvalid, warns: true, files: pooled(longer) + provider(">= 6"), swap: []string{provider(">= 6"), ""}},
		{name: "a prefix in capitals", cause: cause.NameInvalid, files: pooled(`name = null; name_prefix = "Web-"`), swap: []string{"Web", "web"}},
		{name: "an hour of one digit", cause: cause.MaintenanceInvalid, says: `"03:00"`, files: cluster(`maintenance_policy { daily_maintenance_window { start_time = "3:00" } }`) + foreign, swap: []string{"3:00", "03:00"}},
	}
}

func TestCRLFInAHeredocIsNamedWhereTerraformKeepsIt(t *testing.T) {
	t.Parallel()
	files := "locals {\n  offices = <<-EOT\n    198.51.100.0/24\n    203.0.113.0/24\n  EOT\n}\n" + expand(cluster(
		`master_authorized_networks_config { dynamic "cidr_blocks" { for_each = split("\n", trimspace(local.offices)); content { cidr_block = cidr_blocks.value } } }`))
	for _, c := range []struct {
		newline, others string
		fails           bool
	}{{"\r\n", foreign, true}, {"\n", foreign, false}, {"\r\n", "", false}} {
		e := testenv.Offline(t)
		dir := testenv.Dir(t, map[string]string{"main.tf": strings.ReplaceAll(files+expand(c.others), "\n", c.newline)})
		report := reportOf(t, e, e.Run(dir, "slipway", "check", "--offline", "--json"))
		if report.Failed() != c.fails || strings.Contains(fmt.Sprint(report.Findings), "CRLF line endings") != c.fails {
			t.Errorf("%q: %+v", c.newline, report.Findings)
		}
	}
}

// A variable of type list(map(any)) turns numbers and booleans into strings.
func TestNumbersAndFlagsMayComeAsStrings(t *testing.T) {
	t.Parallel()
	for count, findings := range map[string]int{"1": 0, `"lots"`: 1} {
		files := `variable "pools" { type = list(map(any)); default = [{name = "p", count = ` + count + `, repair = true}] }` + "\n" +
			pooled("node_count = var.pools[0].count; management { auto_repair = var.pools[0].repair }")
		if report := runBinary(t, testenv.Offline(t), files, "--offline"); len(report.Findings) != findings {
			t.Errorf("%s: %+v", count, report.Findings)
		}
	}
}

func TestFoldersFromPublicReports(t *testing.T) {
	t.Parallel()
	outcomes, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "inputs", "reports"), "*", "EXPECTED.md"))
	if len(outcomes) == 0 {
		t.Fatal("no folders")
	}
	for _, outcome := range outcomes {
		expected, err := os.ReadFile(outcome)
		if err != nil {
			t.Fatal(err)
		}
		want := ""
		if match := regexp.MustCompile("Right outcome: an error on `([^`]+)`").FindSubmatch(expected); match != nil {
			want = string(match[1])
		}
		e := testenv.Offline(t)
		report := reportOf(t, e, e.Run(filepath.Dir(outcome), "slipway", "check", "--offline", "--json"))
		got := ""
		if severityOf(report.Findings) == check.Error {
			got = report.Findings[0].Address
		}
		if got != want || report.Failed() != (want != "") {
			t.Errorf("%s: want an error on %q; got %+v", filepath.Base(filepath.Dir(outcome)), want, report.Findings)
		}
	}
}
