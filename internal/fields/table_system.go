package fields

// nodeSystem is the part of node_config that configures a node's software.
func nodeSystem() option {
	return group{
		arg("image_type", computed, always, imageType(), recreates, update()),
		toggle("gcfs_config", computed, recreatesBySurge, update()),
		loggingVariant(recreates, updateAs("loggingConfig.variantConfig.variant")),
		containerdConfig(recreates, update()),
		kubeletConfig(),
		linuxNodeConfig(),
		arg("windows_node_config", computed, recreates, update(),
			arg("osversion", oneOf("OS_VERSION_UNSPECIFIED", "OS_VERSION_LTSC2019", "OS_VERSION_LTSC2022"))),
	}
}

func loggingVariant(options ...option) option {
	return arg("logging_variant", computed, at("loggingConfig.variantConfig.variant"), blankIs("DEFAULT"),
		oneOf("DEFAULT", "MAX_THROUGHPUT"), group(options))
}

func readOnlyPort(options ...option) option {
	return arg("insecure_kubelet_readonly_port_enabled", computed, explicit, worded("FALSE", "TRUE"), group(options))
}

func kubeletConfig() option {
	signals := []string{"imagefs_available", "imagefs_inodes_free", "memory_available", "nodefs_available", "nodefs_inodes_free",
		"pid_available"}
	return arg("kubelet_config", computed, recreatesBySurge, update(),
		arg("cpu_manager_policy", blankIs("none"), oneOf("none", "static")),
		arg("cpu_cfs_quota", computed, byDefault("true")),
		each([]string{"cpu_cfs_quota_period", "image_maximum_gc_age", "image_minimum_gc_age"}, equalIf(sameDuration)),
		each([]string{"allowed_unsafe_sysctls", "container_log_max_files", "container_log_max_size", "eviction_max_pod_grace_period_seconds",
			"image_gc_high_threshold_percent", "image_gc_low_threshold_percent", "pod_pids_limit", "single_process_oom_kill"}),
		arg("max_parallel_image_pulls", computed),
		readOnlyPort(byDefault("FALSE")),
		arg("memory_manager", atomic, arg("policy", blankIs("None"), oneOf("None", "Static"))),
		arg("topology_manager", atomic,
			arg("policy", blankIs("none"), oneOf("none", "restricted", "single-numa-node", "best-effort")),
			arg("scope", blankIs("container"), oneOf("container", "pod"))),
		arg("eviction_soft", atomic, each(signals)),
		arg("eviction_soft_grace_period", atomic, each(signals, equalIf(sameDuration))),
		arg("eviction_minimum_reclaim", atomic, each(signals)))
}

func cgroupMode() option {
	return arg("cgroup_mode", computed, blankIs("CGROUP_MODE_UNSPECIFIED"),
		oneOf("CGROUP_MODE_UNSPECIFIED", "CGROUP_MODE_V1", "CGROUP_MODE_V2"))
}

func kernelModuleLoading() option {
	return arg("node_kernel_module_loading", atomic,
		arg("policy", oneOf("POLICY_UNSPECIFIED", "ENFORCE_SIGNED_MODULES", "DO_NOT_ENFORCE_SIGNED_MODULES")))
}

func linuxNodeConfig() option {
	const enabled, defrag = "TRANSPARENT_HUGEPAGE_ENABLED_", "TRANSPARENT_HUGEPAGE_DEFRAG_"
	swapSize := func() option {
		return group{arg("swap_size_gib", omitZero, excludes("swap_size_percent")), arg("swap_size_percent", omitZero)}
	}
	return arg("linux_node_config", computed, recreatesBySurge, update(),
		arg("sysctls"),
		cgroupMode(),
		kernelModuleLoading(),
		arg("accurate_time_config", atomic, arg("enable_ptp_kvm_time_sync")),
		arg("hugepages_config", atomic, at("hugepages"), each([]string{"hugepage_size_1g", "hugepage_size_2m"}, omitZero)),
		arg("transparent_hugepage_enabled", computed, blankIs(enabled+"UNSPECIFIED"),
			oneOf(enabled+"UNSPECIFIED", enabled+"ALWAYS", enabled+"MADVISE", enabled+"NEVER")),
		arg("transparent_hugepage_defrag",
			oneOf(defrag+"UNSPECIFIED", defrag+"ALWAYS", defrag+"DEFER", defrag+"DEFER_WITH_MADVISE", defrag+"MADVISE", defrag+"NEVER")),
		arg("swap_config", atomic,
			arg("enabled", byDefault("false")),
			arg("encryption_config", arg("disabled", byDefault("false"))),
			arg("boot_disk_profile", swapSize(), excludes("ephemeral_local_ssd_profile", "dedicated_local_ssd_profile")),
			arg("ephemeral_local_ssd_profile", swapSize(), excludes("dedicated_local_ssd_profile")),
			arg("dedicated_local_ssd_profile", arg("disk_count", omitZero))))
}

func containerdConfig(options ...option) option {
	const secretURI = "gcp_secret_manager_secret_uri"
	return arg("containerd_config", computed, group(options),
		toggle("writable_cgroups", atomic),
		toggle("private_registry_access_config", atomic,
			arg("certificate_authority_domain_config",
				arg("fqdns", required),
				arg("gcp_secret_manager_certificate_config", required, arg("secret_uri", required)))),
		arg("registry_hosts",
			arg("server", required),
			arg("hosts", ordered,
				arg("host", required),
				arg("capabilities", oneOf("HOST_CAPABILITY_UNSPECIFIED", "HOST_CAPABILITY_PULL", "HOST_CAPABILITY_RESOLVE", "HOST_CAPABILITY_PUSH")),
				arg("dial_timeout", duration()),
				arg("override_path"),
				arg("header", arg("key", required), arg("value", required, ordered, secret)),
				arg("ca", arg(secretURI)),
				arg("client", arg("cert", required, arg(secretURI)), arg("key", arg(secretURI))))))
}
