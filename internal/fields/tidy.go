package fields

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
)

// tidyCluster settles the fields that depend on one another, and drops those
// of a reply that a request may not hold.
func tidyCluster(c *container.Cluster) {
	tidyIPEndpoints(orZero(c.ControlPlaneEndpointsConfig).IpEndpointsConfig)
	if groups := c.AuthenticatorGroupsConfig; groups != nil {
		groups.Enabled = groups.SecurityGroup != ""
	}
	if policy := c.NetworkPolicy; policy != nil && !policy.Enabled {
		policy.Provider = ""
	}
	if encryption := c.DatabaseEncryption; encryption != nil {
		c.DatabaseEncryption = &container.DatabaseEncryption{State: encryption.State}
		if encryption.State != "DECRYPTED" {
			c.DatabaseEncryption.KeyName = encryption.KeyName
		}
	}
	if observability := orZero(c.MonitoringConfig).AdvancedDatapathObservabilityConfig; observability != nil {
		observability.RelayMode = "" // enableRelay took its place.
	}
	tidyMaintenance(orZero(c.MaintenancePolicy).Window)
	if defaults := orZero(c.Autoscaling).AutoprovisioningNodePoolDefaults; defaults != nil {
		tidyUpgrade(defaults.UpgradeSettings)
	}
}

// tidyIPEndpoints drops the settings of what is turned off.
func tidyIPEndpoints(ip *container.IPEndpointsConfig) {
	switch {
	case ip == nil:
	case !ip.Enabled:
		*ip = container.IPEndpointsConfig{ForceSendFields: []string{"Enabled"}}
	case !orZero(ip.AuthorizedNetworksConfig).Enabled:
		ip.AuthorizedNetworksConfig = &container.MasterAuthorizedNetworksConfig{}
	}
}

// tidyMaintenance leaves one kind of window, and one kind of end to each exclusion.
func tidyMaintenance(window *container.MaintenanceWindow) {
	if window == nil {
		return
	}
	if window.DailyMaintenanceWindow != nil || window.RecurringWindow != nil {
		window.RecurringMaintenanceWindow = nil
	}
	window.MaintenanceExclusions = maps.Clone(window.MaintenanceExclusions)
	for name, exclusion := range window.MaintenanceExclusions {
		if orZero(exclusion.MaintenanceExclusionOptions).EndTimeBehavior != "" {
			exclusion.EndTime = ""
			window.MaintenanceExclusions[name] = exclusion
		}
	}
}

// tidyPool is tidyCluster for the update of a pool that is now have.
func tidyPool(next, have *container.NodePool) {
	tidyUpgrade(next.UpgradeSettings)
	if network := next.NetworkConfig; network != nil {
		network.PodIpv4RangeUtilization, network.NetworkTierConfig = 0, nil
		network.Network, network.DatapathProvider = "", ""
	}
	if management := next.Management; management != nil {
		management.UpgradeOptions = nil
	}
	if next.Config != nil {
		dropSandboxKeys(next.Config)
	}
	// The boot disk's size and type each have two fields, which must agree.
	if config := next.Config; config != nil && config.BootDisk != nil {
		if config.DiskSizeGb != orZero(have.Config).DiskSizeGb {
			config.BootDisk.SizeGb = config.DiskSizeGb
		}
		if config.DiskType != orZero(have.Config).DiskType {
			config.BootDisk.DiskType = config.DiskType
		}
	}
}

// dropSandboxKeys removes the label and the taint that GKE keeps on a sandbox
// pool, and refuses in a request.
func dropSandboxKeys(config *container.NodeConfig) {
	if config.SandboxConfig != nil {
		config.Labels = maps.Clone(config.Labels)
		delete(config.Labels, sandboxKey)
		isSandbox := func(taint *container.NodeTaint) bool { return orZero(taint).Key == sandboxKey }
		config.Taints = slices.DeleteFunc(slices.Clone(config.Taints), isSandbox)
	}
}

// tidyUpgrade drops the settings of the strategy that is not in use.
func tidyUpgrade(settings *container.UpgradeSettings) {
	switch orZero(settings).Strategy {
	case "":
	case "BLUE_GREEN":
		settings.MaxSurge, settings.MaxUnavailable, settings.ForceSendFields = 0, 0, nil
	default:
		settings.BlueGreenSettings = nil
	}
}

// forCreate returns the cluster without what a create call cannot carry.
func forCreate(final *container.Cluster, mode Mode) *container.Cluster {
	c := *final
	if driver := orZero(c.AddonsConfig).GcePersistentDiskCsiDriverConfig; driver != nil && !driver.Enabled {
		c.AddonsConfig = clone(c.AddonsConfig)
		c.AddonsConfig.GcePersistentDiskCsiDriverConfig.Enabled = true
	}
	if policy := c.IpAllocationPolicy; policy != nil && (policy.AdditionalPodRangesConfig != nil || policy.AdditionalIpRangesConfigs != nil) {
		c.IpAllocationPolicy = clone(policy)
		c.IpAllocationPolicy.AdditionalPodRangesConfig, c.IpAllocationPolicy.AdditionalIpRangesConfigs = nil, nil
	}
	if orZero(orZero(c.NodePoolAutoConfig).LinuxNodeConfig).CgroupMode != "" {
		c.NodePoolAutoConfig = clone(c.NodePoolAutoConfig)
		c.NodePoolAutoConfig.LinuxNodeConfig.CgroupMode = ""
	}
	// GKE refuses a request that has both kinds. Terraform sends one all the
	// same, which a check has to see.
	if mode == Strict && (c.LoggingConfig != nil || c.MonitoringConfig != nil) {
		c.LoggingService, c.MonitoringService = "", ""
	}
	return &c
}

// poolForCreate returns the pool without the taints that GKE adds to it,
// since a request that has one of them too is refused. Where GKE does not add
// it after all, it shows as a change.
func poolForCreate(final *container.NodePool) *container.NodePool {
	config := *final.Config
	added := func(taint *container.NodeTaint) bool {
		switch taint.Key {
		case gpuTaint:
			return len(config.Accelerators) > 0 || hasBuiltInGPU(config.MachineType)
		case queuedTaint:
			return orZero(final.QueuedProvisioning).Enabled
		}
		return false
	}
	if config.SandboxConfig == nil && !slices.ContainsFunc(config.Taints, added) {
		return final
	}
	config.Taints = slices.DeleteFunc(slices.Clone(config.Taints), added)
	dropSandboxKeys(&config)
	pool := *final
	pool.Config = &config
	return &pool
}

// hasBuiltInGPU reports whether the machine is of an A or G series.
func hasBuiltInGPU(machineType string) bool {
	isGSeries := strings.HasPrefix(machineType, "g") && !strings.HasPrefix(machineType, "g1") // g1-small is older, and has none.
	return strings.HasPrefix(machineType, "a") || isGSeries
}
