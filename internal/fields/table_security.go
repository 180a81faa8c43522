package fields

import "google.golang.org/api/container/v1"

// anyPartner is the allowlist that Autopilot has unless it is given another.
const anyPartner = "gke://*"

func securityArguments() option {
	const noBasicAuth = "GKE has had no basic authentication since 1.19: remove it."
	secrets := func(name string) *argument {
		return toggle(name, atomic, undisruptive, update(), toggle("rotation_config", computed, arg("rotation_interval", computed, duration())))
	}
	return group{
		// Several add-ons need Workload Identity.
		arg("workload_identity_config", computed, atomic, undisruptive,
			&route{rank: func(next *container.Cluster) int {
				return early(orZero(next.WorkloadIdentityConfig).WorkloadPool != "")
			}},
			arg("workload_pool", formerly("identity_namespace"))),
		arg("identity_service_config", computed, atomic, undisruptive, update(), arg("enabled")),
		arg("authenticator_groups_config", computed, undisruptive, update(), arg("security_group", required)),
		arg("anonymous_authentication_config", computed, undisruptive, update(), arg("mode", required, always, oneOf("ENABLED", "LIMITED"))),
		arg("rbac_binding_config", computed, atomic, undisruptive, update(),
			each([]string{"enable_insecure_binding_system_authenticated", "enable_insecure_binding_system_unauthenticated"}, explicit,
				byDefault("false"))),
		arg("enable_legacy_abac", at("legacyAbac.enabled"), byDefault("false"), undisruptive, &route{cluster: setLegacyAbac}),
		arg("master_auth", computed,
			arg("client_certificate_config", computed, arg("issue_client_certificate", required)),
			arg("client_certificate", output),
			arg("client_key", output, secret),
			arg("cluster_ca_certificate", output),
			retired("username", noBasicAuth, whenEmpty),
			retired("password", noBasicAuth, whenEmpty)),

		arg("enable_shielded_nodes", at("shieldedNodes.enabled"), byDefault("true"), standardOnly, restartsThenRecreatesInWindow,
			updateAs("desiredShieldedNodes.enabled")),
		confidentialNodes(),
		arg("binary_authorization", undisruptive, update(),
			arg("enabled", omitZero, standardOnly, excludes("evaluation_mode")),
			arg("evaluation_mode", computed, blankIs("DISABLED"), oneOf("DISABLED", "PROJECT_SINGLETON_POLICY_ENFORCE"))),
		arg("security_posture_config", computed, undisruptive, update(),
			arg("mode", computed, blankIs("DISABLED"), oneOf("MODE_UNSPECIFIED", "DISABLED", "BASIC", "ENTERPRISE")),
			arg("vulnerability_mode", computed, blankIs("VULNERABILITY_DISABLED"),
				oneOf("VULNERABILITY_MODE_UNSPECIFIED", "VULNERABILITY_DISABLED", "VULNERABILITY_BASIC", "VULNERABILITY_ENTERPRISE"))),
		arg("mesh_certificates", computed, undisruptive, update(), arg("enable_certificates", required)),

		secrets("secret_manager_config"),
		secrets("secret_sync_config"),
		arg("database_encryption", computed, atomic, restartsControlPlane, update(),
			// GKE may report either of the two encrypted states for the other.
			arg("state", required, blankIs("DECRYPTED"), oneOf("ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED", "DECRYPTED"),
				equalIf(func(want, have string) bool { return want != "DECRYPTED" && have != "DECRYPTED" })),
			arg("key_name", idleIf(func(c *comparison) bool { return orZero(c.wantCluster.DatabaseEncryption).State == "DECRYPTED" }))),
		arg("user_managed_keys_config", undisruptive, update(),
			each([]string{"aggregation_ca", "cluster_ca", "etcd_api_ca", "etcd_peer_ca"}, fixed),
			each([]string{"control_plane_disk_encryption_key", "gkeops_etcd_backup_encryption_key",
				"service_account_signing_keys", "service_account_verification_keys"}),
			arg("control_plane_disk_encryption_key_versions", output)),

		arg("allow_net_admin", omitZero, undisruptive, at("autopilot.workloadPolicyConfig.allowNetAdmin"),
			viaUpdate(func(next, _ *container.Cluster) *container.ClusterUpdate {
				return &container.ClusterUpdate{DesiredAutopilotWorkloadPolicyConfig: next.Autopilot.WorkloadPolicyConfig}
			})),
		arg("autopilot_privileged_admission", at("autopilot.privilegedAdmissionConfig.allowlistPaths"), blankIs(anyPartner), undisruptive,
			updateAs("desiredPrivilegedAdmissionConfig.allowlistPaths")),
		arg("autopilot_cluster_policy_config", computed, at("autopilot.clusterPolicyConfig"), undisruptive,
			updateAs("desiredAutopilotClusterPolicyConfig"),
			each([]string{"no_standard_node_pools", "no_system_impersonation", "no_system_mutation", "no_unsafe_webhooks"})),
	}
}

func confidentialNodes(options ...option) option {
	return toggle("confidential_nodes", computed, group(options),
		arg("confidential_instance_type", fixed, blankIs("SEV"), oneOf("SEV", "SEV_SNP", "TDX")))
}
