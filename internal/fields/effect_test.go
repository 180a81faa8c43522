package fields

import (
	"testing"

	"slipway/internal/spec"
)

func TestEveryArgumentThatChangesInPlaceStatesItsEffect(t *testing.T) {
	checked := 0
	for _, table := range []*argument{clusterTable(), poolTable()} {
		table.walk(func(a *argument) {
			if a.route == nil || a.is(output) {
				return
			}
			checked++
			if _, stated := a.statedEffect(); !stated {
				t.Errorf("%s has no effect in its entry; if Google documents none, write unknownEffect", a.path)
			}
		})
	}
	if checked < 300 {
		t.Errorf("only %d arguments were looked at", checked)
	}
}

func TestEffectsAreThoseThatGoogleDocuments(t *testing.T) {
	for resourceType, byEffect := range map[string]map[spec.Disruption][]string{
		spec.PoolType: {
			spec.Recreates: {"version", "node_config.image_type", "node_config.machine_type", "node_config.boot_disk.size_gb"},
			spec.RecreatesBySurge: {"node_config.resource_labels", "node_config.resource_labels.team", "node_config.kubelet_config.pod_pids_limit",
				"node_config.linux_node_config.sysctls", "node_config.gcfs_config.enabled", "node_config.gvnic", "node_config.confidential_nodes.enabled",
				"network_config.network_performance_config"},
			spec.Undisruptive: {"node_config.labels", "node_config.taint", "node_config.tags", "management.auto_repair", "upgrade_settings.max_surge",
				"autoscaling.max_node_count", "deletion_policy", "timeouts.create"},
			spec.Resizes:     {"node_count", "node_locations"},
			spec.MayRecreate: {"node_config.not_yet_invented", "network_config.not_yet_invented", "not_yet_invented", "node_config.ephemeral_storage_config"},
		},
		spec.ClusterType: {
			spec.RestartsControlPlane:          {"min_master_version", "logging_config.enable_components"},
			spec.RestartsThenRecreatesInWindow: {"enable_shielded_nodes"},
			spec.RecreatesInWindow: {"network_policy.enabled", "enable_intranode_visibility", "addons_config.dns_cache_config.enabled",
				"addons_config.lustre_csi_driver_config.enabled", "node_pool_defaults.node_config_defaults.gcfs_config.enabled",
				"node_pool_defaults.node_config_defaults.containerd_config"},
			spec.RecreatesAutoprovisioned: {"node_pool_auto_config.node_kubelet_config.insecure_kubelet_readonly_port_enabled"},
			spec.Undisruptive:             {"resource_labels", "maintenance_policy", "release_channel.channel", "deletion_protection"},
			spec.MayRecreate:              {"protect_config", "enable_multi_networking", "addons_config.not_yet_invented"},
		},
	} {
		for want, paths := range byEffect {
			for _, path := range paths {
				if got := DisruptionOf(resourceType, path); got != want {
					t.Errorf("%s: got %d, want %d", path, got, want)
				}
			}
		}
	}
}
