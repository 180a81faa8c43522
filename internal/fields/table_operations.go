package fields

// operationsArguments say how a cluster is watched, maintained and accounted for.
func operationsArguments() option {
	services := viaUpdate(setServices)
	service := func(name string) *argument {
		host := name + ".googleapis.com"
		// GKE has moved every cluster from the legacy service to the new one.
		return arg(name+"_service", computed, always, undisruptive, services, oneOf(host+"/kubernetes", host, "none"),
			equalIf(func(want, have string) bool { return want == host && have == host+"/kubernetes" }))
	}
	components := at("componentConfig.enableComponents")
	return group{
		service("logging"),
		service("monitoring"),
		arg("logging_config", computed, undisruptive, update(),
			arg("enable_components", required, components, restartsControlPlane, undisruptiveIf(keepsControlPlaneLogs),
				oneOf("SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER", "CONTROLLER_MANAGER",
					"SCHEDULER", "KCP_CONNECTION", "KCP_HPA", "KCP_SSHD", "KCP_VPA"))),
		arg("monitoring_config", computed, undisruptive, update(),
			arg("enable_components", computed, keepZero, components, oneOf("SYSTEM_COMPONENTS", "APISERVER", "CONTROLLER_MANAGER", "SCHEDULER",
				"STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT", "STATEFULSET", "CADVISOR", "KUBELET", "DCGM", "JOBSET")),
			toggle("managed_prometheus", computed, at("managedPrometheusConfig"),
				arg("auto_monitoring_config", computed, arg("scope", required, blankIs("NONE"), oneOf("ALL", "NONE")))),
			arg("advanced_datapath_observability_config", computed, arg("enable_metrics", required), arg("enable_relay", required))),

		arg("notification_config", computed, atomic, undisruptive, update(),
			toggle("pubsub", required,
				arg("topic"),
				arg("filter", arg("event_type", required,
					oneOf("UPGRADE_AVAILABLE_EVENT", "UPGRADE_EVENT", "UPGRADE_INFO_EVENT", "SECURITY_BULLETIN_EVENT"))))),

		arg("maintenance_policy", undisruptive, &route{cluster: setMaintenancePolicy},
			arg("daily_maintenance_window", atomic, at("window.dailyMaintenanceWindow"), excludes("recurring_window"),
				arg("start_time", required, timeOfDay()),
				arg("duration", output)),
			arg("recurring_window", atomic, at("window.recurringWindow"),
				arg("start_time", required, at("window.startTime"), timestamp()),
				arg("end_time", required, at("window.endTime"), timestamp()),
				arg("recurrence", required, equalIf(sameRecurrence))),
			arg("maintenance_exclusion", at("window.maintenanceExclusions"), keyedBy("exclusion_name"), atMost(20), outlivesBlock,
				arg("exclusion_name", required, local(aString)),
				arg("start_time", required, timestamp()),
				arg("end_time", computed, timestamp()),
				arg("exclusion_options", at("maintenanceExclusionOptions"),
					arg("scope", required, blankIs("NO_UPGRADES"), oneOf("NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES")),
					arg("end_time_behavior", oneOf("UNTIL_END_OF_SUPPORT")))),
			arg("disruption_budget",
				each([]string{"minor_version_disruption_interval", "patch_version_disruption_interval"}, duration()),
				each([]string{"last_disruption_time", "last_minor_version_disruption_time"}, output))),

		toggle("cost_management_config", computed, undisruptive, update()),
		arg("resource_usage_export_config", atomic, undisruptive, update(),
			arg("bigquery_destination", required, arg("dataset_id", required)),
			arg("enable_network_egress_metering"),
			arg("enable_resource_consumption_metering", at("consumptionMeteringConfig.enabled"), byDefault("true"))),
		arg("enterprise_config", computed,
			arg("desired_tier", computed, blankIs("STANDARD"), oneOf("STANDARD", "ENTERPRISE"), undisruptive,
				updateAs("desiredEnterpriseConfig.desiredTier")),
			arg("cluster_tier", output)),
		// A cluster that was registered through the fleet's own API belongs to it.
		arg("fleet", atomic, undisruptive, update(), idleIf(func(c *comparison) bool { return orZero(c.haveCluster.Fleet).PreRegistered }),
			arg("project", equalIf(sameProject)),
			arg("membership_type", oneOf("LIGHTWEIGHT")),
			each([]string{"membership", "pre_registered"}, output),
			each([]string{"membership_id", "membership_location"}, output, local(aString))),
	}
}
