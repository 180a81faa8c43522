package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"
)

const (
	scopePrefix        = "https://www.googleapis.com/auth/"
	loggingService     = "logging.googleapis.com/kubernetes"
	monitoringService  = "monitoring.googleapis.com/kubernetes"
	gpuTaint           = "nvidia.com/gpu"
	sandboxKey         = "sandbox.gke.io/runtime"
	queuedTaint        = "cloud.google.com/gke-queued"
	ipEndpoints        = "controlPlaneEndpointsConfig.ipEndpointsConfig"
	authorizedNetworks = ipEndpoints + ".authorizedNetworksConfig"
)

// fallback is the JSON that GKE puts at a path where nothing was sent.
type fallback struct{ path, value string }

var clusterFallbacks = []fallback{
	{"addonsConfig.gcePersistentDiskCsiDriverConfig", `{"enabled":true}`},
	{"addonsConfig.kubernetesDashboard", `{"disabled":true}`},
	{"addonsConfig.networkPolicyConfig", `{"disabled":true}`},
	{"anonymousAuthenticationConfig.mode", `"LIMITED"`},
	{"autopilot", `{}`},
	{"autoscaling.autoscalingProfile", `"BALANCED"`},
	{"binaryAuthorization", `{}`},
	{"controlPlaneEgress.mode", `"VIA_CONTROL_PLANE"`},
	{ipEndpoints + ".enabled", `true`},
	{ipEndpoints + ".enablePublicEndpoint", `true`},
	{authorizedNetworks, `{}`},
	{"databaseEncryption.state", `"DECRYPTED"`},
	{"legacyAbac", `{}`},
	{"monitoringConfig.advancedDatapathObservabilityConfig", `{}`},
	{"monitoringConfig.managedPrometheusConfig", `{"enabled":true}`},
	{"networkConfig.defaultSnatStatus", `{}`},
	{"networkConfig.serviceExternalIpsConfig", `{}`},
	{"nodeCreationConfig.nodeCreationMode", `"VIA_KUBELET"`},
	{"nodePoolAutoConfig.nodeKubeletConfig", `{}`},
	{"nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant", `"DEFAULT"`},
	{"nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig", `{}`},
	{"notificationConfig.pubsub", `{}`},
	{"podAutoscaling.hpaProfile", `"PERFORMANCE"`},
	{"rbacBindingConfig.enableInsecureBindingSystemAuthenticated", `true`},
	{"rbacBindingConfig.enableInsecureBindingSystemUnauthenticated", `true`},
	{"securityPostureConfig.mode", `"BASIC"`},
	{"securityPostureConfig.vulnerabilityMode", `"VULNERABILITY_MODE_UNSPECIFIED"`},
	{"shieldedNodes", `{"enabled":true}`},
	{"userManagedKeysConfig", `{}`},
}

var autopilotFallbacks = []fallback{
	{"addonsConfig.dnsCacheConfig", `{"enabled":true}`},
	{"addonsConfig.gcpFilestoreCsiDriverConfig", `{"enabled":true}`},
	{"addonsConfig.gcsFuseCsiDriverConfig", `{"enabled":true}`},
	{"autoscaling.autoscalingProfile", `"OPTIMIZE_UTILIZATION"`},
	{"networkConfig.datapathProvider", `"ADVANCED_DATAPATH"`},
	{"networkConfig.gatewayApiConfig.channel", `"CHANNEL_STANDARD"`},
	{"verticalPodAutoscaling", `{"enabled":true}`},
}

var poolFallbacks = []fallback{
	{"config.kubeletConfig.maxParallelImagePulls", `2`},
	{"config.metadata.disable-legacy-endpoints", `"true"`},
	{"config.serviceAccount", `"default"`},
	{"config.shieldedInstanceConfig", `{"enableIntegrityMonitoring":true}`},
	{"config.windowsNodeConfig", `{}`},
	{"management", `{"autoRepair":true,"autoUpgrade":true}`},
	{"upgradeSettings", `{"maxSurge":1}`},
}

// fill supplies the fallbacks at or below a path; with under "", all of them.
func (d document) fill(fallbacks []fallback, under string) {
	for _, f := range fallbacks {
		if (under == "" || strings.HasPrefix(f.path+".", under+".")) && !d.has(f.path) {
			d.set(f.path, convert[any](json.RawMessage(f.value)))
		}
	}
}

func defaultScopes() []string {
	return scopes("devstorage.read_only", "logging.write", "monitoring", "service.management.readonly", "servicecontrol", "trace.append")
}

func scopes(names ...string) (urls []string) {
	for _, name := range names {
		urls = append(urls, scopePrefix+name)
	}
	return urls
}

func canMonitor(granted []string) bool {
	enough := scopes("monitoring", "monitoring.write", "cloud-platform")
	return slices.ContainsFunc(enough, func(s string) bool { return slices.Contains(granted, s) })
}

// normalize derives what follows from the cluster's settings. It runs after
// every create and update, so it must be idempotent.
func (c *cluster) normalize(projectNumber int64) {
	r := c.Resource
	if policy := r.NetworkPolicy; policy != nil && !policy.Enabled && policy.Provider == "" {
		r.NetworkPolicy = nil
	}
	if identity := r.WorkloadIdentityConfig; identity != nil && identity.WorkloadPool == "" {
		r.WorkloadIdentityConfig = nil
	}
	if orZero(r.ResourceUsageExportConfig).BigqueryDestination == nil {
		r.ResourceUsageExportConfig = nil
	}
	if ip := orZero(orZero(r.ControlPlaneEndpointsConfig).IpEndpointsConfig); !ip.Enabled {
		ip.EnablePublicEndpoint = false
	}

	encryption := ensure(&r.DatabaseEncryption)
	encryption.CurrentState = "CURRENT_STATE_" + cmp.Or(encryption.State, "DECRYPTED")
	tier := ensure(&r.EnterpriseConfig)
	tier.ClusterTier = cmp.Or(tier.DesiredTier, "STANDARD")
	if fleet := orZero(r.Fleet); fleet.Project == "" {
		r.Fleet = nil
	} else {
		fleet.Membership = fmt.Sprintf("//gkehub.googleapis.com/projects/%d/locations/%s/memberships/%s",
			projectNumber, regionOf(c.Location), c.Name)
	}
	if extra := orZero(r.IpAllocationPolicy).AdditionalPodRangesConfig; extra != nil && len(extra.PodRangeNames) == 0 {
		r.IpAllocationPolicy.AdditionalPodRangesConfig = nil
	}

	normalizeMaintenance(ensure(&r.MaintenancePolicy))
	normalizeAutoprovisioning(ensure(&r.Autoscaling))
	for _, pool := range r.NodePools {
		normalizePool(pool)
	}
	c.syncNodes()
}

func normalizeMaintenance(policy *container.MaintenancePolicy) {
	policy.ResourceVersion = ""
	if string(encode(policy.Window)) == "{}" {
		policy.Window = nil
	}
	if daily := orZero(policy.Window).DailyMaintenanceWindow; daily != nil {
		daily.Duration = "PT4H0M0S"
		if start, err := time.Parse("15:04", daily.StartTime); err == nil {
			daily.StartTime = start.Format("15:04")
		}
	}
}

func normalizeAutoprovisioning(autoscaling *container.ClusterAutoscaling) {
	d := ensure(&autoscaling.AutoprovisioningNodePoolDefaults)
	d.ImageType = strings.ToUpper(cmp.Or(d.ImageType, "COS_CONTAINERD"))
	d.ServiceAccount = cmp.Or(d.ServiceAccount, "default")
	if d.Management == nil {
		d.Management = &container.NodeManagement{AutoRepair: true, AutoUpgrade: true}
	}
	switch {
	case len(d.OauthScopes) == 0 && autoscaling.EnableNodeAutoprovisioning:
		d.OauthScopes = scopes("userinfo.email", "cloud-platform")
	case len(d.OauthScopes) == 0:
		d.OauthScopes = defaultScopes()
	case !canMonitor(d.OauthScopes):
		d.OauthScopes = append(d.OauthScopes, scopePrefix+"monitoring.write")
	}
	if d.UpgradeSettings != nil {
		d.UpgradeSettings.Strategy = cmp.Or(d.UpgradeSettings.Strategy, "SURGE")
	}
}

// systemComponents is the component without which logging or monitoring is off.
const systemComponents = "SYSTEM_COMPONENTS"

// setComponentsFromServices makes the lists of components agree with the logging and monitoring services.
func setComponentsFromServices(r *container.Cluster) {
	r.LoggingService, r.MonitoringService = cmp.Or(r.LoggingService, loggingService), cmp.Or(r.MonitoringService, monitoringService)
	logs := ensure(&ensure(&r.LoggingConfig).ComponentConfig)
	if r.LoggingService == "none" {
		logs.EnableComponents = nil
	} else if len(logs.EnableComponents) == 0 {
		logs.EnableComponents = defaultLogComponents()
	}
	metrics := ensure(&ensure(&r.MonitoringConfig).ComponentConfig)
	if r.MonitoringService == "none" {
		// The other components stay listed.
		metrics.EnableComponents = slices.DeleteFunc(metrics.EnableComponents, func(name string) bool { return name == systemComponents })
	} else {
		metrics.EnableComponents = union([]string{systemComponents}, metrics.EnableComponents)
	}
}

// setServicesFromComponents makes the logging and monitoring services agree with the lists of components.
func setServicesFromComponents(r *container.Cluster) {
	service := func(current, usual string, components []string) string {
		switch {
		case !slices.Contains(components, systemComponents):
			return "none"
		case current == "none":
			return usual
		}
		return cmp.Or(current, usual)
	}
	r.LoggingService = service(r.LoggingService, loggingService, orZero(orZero(r.LoggingConfig).ComponentConfig).EnableComponents)
	r.MonitoringService = service(r.MonitoringService, monitoringService,
		orZero(orZero(r.MonitoringConfig).ComponentConfig).EnableComponents)
}

func defaultLogComponents() []string { return []string{systemComponents, "WORKLOADS"} }

func defaultMetricComponents() []string {
	return []string{systemComponents, "STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT",
		"STATEFULSET", "CADVISOR", "KUBELET", "DCGM", "JOBSET"}
}

// normalizePool is normalize for one pool.
func normalizePool(pool *container.NodePool) {
	config := ensure(&pool.Config)
	config.ImageType = strings.ToUpper(config.ImageType)

	disk := ensure(&config.BootDisk)
	config.DiskSizeGb = cmp.Or(config.DiskSizeGb, disk.SizeGb, 100)
	config.DiskType = cmp.Or(config.DiskType, disk.DiskType, defaultDiskType(config.MachineType))
	disk.SizeGb, disk.DiskType = config.DiskSizeGb, config.DiskType

	config.EffectiveCgroupMode = "EFFECTIVE_" + cmp.Or(orZero(config.LinuxNodeConfig).CgroupMode, "CGROUP_MODE_V2")
	model := "on-demand"
	if config.Spot || config.Preemptible {
		model = "spot"
	}
	ensureMap(&config.ResourceLabels)["goog-gke-node-pool-provisioning-model"] = model
	if len(config.Accelerators) > 0 {
		ensureMap(&config.ResourceLabels)["goog-gke-accelerator-type"] = config.Accelerators[0].AcceleratorType
	}
	if orZero(config.SandboxConfig).Type == "GVISOR" {
		ensureMap(&config.Labels)[sandboxKey] = "gvisor"
		addTaint(config, sandboxKey, "gvisor")
	}
	if orZero(pool.QueuedProvisioning).Enabled {
		addTaint(config, queuedTaint, "true")
	}

	scaling := orZero(pool.Autoscaling)
	switch {
	case !scaling.Enabled:
		*scaling = container.NodePoolAutoscaling{}
	case model == "spot":
		scaling.LocationPolicy = cmp.Or(scaling.LocationPolicy, "ANY")
	default:
		scaling.LocationPolicy = cmp.Or(scaling.LocationPolicy, "BALANCED")
	}
	upgrade := ensure(&pool.UpgradeSettings)
	upgrade.Strategy = cmp.Or(upgrade.Strategy, "SURGE")
}

func hasTaint(config *container.NodeConfig, key string) bool {
	return slices.ContainsFunc(config.Taints, func(t *container.NodeTaint) bool { return t.Key == key })
}

func addTaint(config *container.NodeConfig, key, value string) {
	if !hasTaint(config, key) {
		config.Taints = append(config.Taints, &container.NodeTaint{Key: key, Value: value, Effect: "NO_SCHEDULE"})
	}
}
