package sim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/container/v1"
)

// By rule, desiredX of a ClusterUpdate replaces the cluster's x, or else its
// networkConfig.x; and x of a pool's update replaces the pool's config.x, or
// else its x. The tables here hold the exceptions.

// destination is where a field of an update is stored.
type destination struct {
	path string
	// from is the part of the value that is taken, when it comes wrapped.
	from string
	// merges is how many levels of the value are merged into what is there; below that they replace it.
	merges int
}

const nodeDefaults = "nodePoolDefaults.nodeConfigDefaults"

var clusterDestinations = map[string]destination{
	"desiredAdditionalIpRangesConfig": {path: "ipAllocationPolicy.additionalIpRangesConfigs",
		from: "additionalIpRangesConfigs"},
	"desiredAddonsConfig":                          {path: "addonsConfig", merges: 1},
	"desiredAutoIpamConfig":                        {path: "ipAllocationPolicy.autoIpamConfig"},
	"desiredAutopilotClusterPolicyConfig":          {path: "autopilot.clusterPolicyConfig"},
	"desiredAutopilotWorkloadPolicyConfig":         {path: "autopilot.workloadPolicyConfig"},
	"desiredClusterAutoscaling":                    {path: "autoscaling"},
	"desiredContainerdConfig":                      {path: nodeDefaults + ".containerdConfig"},
	"desiredControlPlaneEndpointsConfig":           {path: "controlPlaneEndpointsConfig", merges: 2},
	"desiredEmulatedVersion":                       {path: "currentEmulatedVersion"},
	"desiredGcfsConfig":                            {path: nodeDefaults + ".gcfsConfig"},
	"desiredIntraNodeVisibilityConfig":             {path: "networkConfig.enableIntraNodeVisibility", from: "enabled"},
	"desiredL4ilbSubsettingConfig":                 {path: "networkConfig.enableL4ilbSubsetting", from: "enabled"},
	"desiredLoggingConfig":                         {path: "loggingConfig", merges: 1},
	"desiredMasterAuthorizedNetworksConfig":        {path: authorizedNetworks},
	"desiredMonitoringConfig":                      {path: "monitoringConfig", merges: 1},
	"desiredNetworkTierConfig":                     {path: "ipAllocationPolicy.networkTierConfig"},
	"desiredNodeKubeletConfig":                     {path: nodeDefaults + ".nodeKubeletConfig"},
	"desiredNodePoolAutoConfigKubeletConfig":       {path: "nodePoolAutoConfig.nodeKubeletConfig"},
	"desiredNodePoolAutoConfigLinuxNodeConfig":     {path: "nodePoolAutoConfig.linuxNodeConfig"},
	"desiredNodePoolAutoConfigNetworkTags":         {path: "nodePoolAutoConfig.networkTags"},
	"desiredNodePoolAutoConfigResourceManagerTags": {path: "nodePoolAutoConfig.resourceManagerTags"},
	"desiredNodePoolLoggingConfig":                 {path: nodeDefaults + ".loggingConfig"},
	"desiredPrivateClusterConfig":                  {path: ipEndpoints + ".globalAccess", from: "masterGlobalAccessConfig.enabled"},
	"desiredPrivilegedAdmissionConfig":             {path: "autopilot.privilegedAdmissionConfig"},
	"desiredRbacBindingConfig":                     {path: "rbacBindingConfig", merges: 1},
	"desiredSecurityPostureConfig":                 {path: "securityPostureConfig", merges: 1},
	"desiredStackType":                             {path: "ipAllocationPolicy.stackType"},
}

// poolFieldsOfClusterUpdate are the fields of a ClusterUpdate that concern one pool, and what a pool's update calls them.
var poolFieldsOfClusterUpdate = map[string]string{
	"desiredNodePoolAutoscaling": "autoscaling",
	"desiredNodeVersion":         "nodeVersion",
	"desiredImageType":           "imageType",
	"desiredImage":               "image",
	"desiredImageProject":        "imageProject",
}

var poolDestinations = map[string]destination{
	"bootDisk":          {path: "config.bootDisk", merges: 1},
	"image":             {path: "config.nodeImageConfig.image"},
	"imageProject":      {path: "config.nodeImageConfig.imageProject"},
	"labels":            {path: "config.labels", from: "labels"},
	"nodeNetworkConfig": {path: "networkConfig", merges: 1},
	"nodeVersion":       {path: "version"},
	"resourceLabels":    {path: "config.resourceLabels", from: "labels"},
	"tags":              {path: "config.tags", from: "tags"},
	"taints":            {path: "config.taints", from: "taints"},
}

func clusterDestination(name string) (destination, bool) {
	if to, ok := clusterDestinations[name]; ok {
		return to, true
	}
	field := strings.TrimPrefix(name, "desired")
	field = strings.ToLower(field[:1]) + field[1:]
	if hasField("Cluster", field) {
		return destination{path: field}, true
	}
	return destination{path: "networkConfig." + field}, hasField("NetworkConfig", field)
}

func poolDestination(name string) (destination, bool) {
	if to, ok := poolDestinations[name]; ok {
		return to, true
	}
	if hasField("NodeConfig", name) {
		return destination{path: "config." + name}, true
	}
	return destination{path: name}, hasField("NodePool", name)
}

// store puts value in doc, and the fallbacks for what it leaves out.
func (to destination) store(doc document, value any, fallbacks []fallback) {
	if to.from != "" {
		value, _ = asDocument(value).get(to.from)
	}
	object := asDocument(value)
	if object == nil || to.merges == 0 {
		doc.set(to.path, value)
		doc.fill(fallbacks, to.path)
		return
	}
	for name, inner := range object {
		if inner != "" { // In Google's APIs, an empty string is a field that was not set.
			destination{path: to.path + "." + name, merges: to.merges - 1}.store(doc, inner, fallbacks)
		}
	}
}

func notSimulated(field string) error {
	return unimplemented("The simulator cannot update %s.", field)
}

// applyClusterField carries out one field of a ClusterUpdate.
func (w *world) applyClusterField(record *cluster, name string, value any) error {
	r := record.Resource
	switch name {
	case "desiredMasterVersion":
		return record.upgradeMaster(w.project(record.Project).Versions, convert[string](value))
	case "desiredLocations":
		r.Locations = convert[[]string](value)
		for _, pool := range r.NodePools {
			pool.Locations = slices.Clone(r.Locations)
		}
		return nil
	case "desiredEnablePrivateEndpoint":
		ensure(&ensure(&r.ControlPlaneEndpointsConfig).IpEndpointsConfig).EnablePublicEndpoint = value != true
		return nil
	case "desiredK8sBetaApis", "enableK8sBetaApis":
		// These can only be switched on.
		apis := ensure(&r.EnableK8sBetaApis)
		apis.EnabledApis = union(apis.EnabledApis, convert[container.K8sBetaAPIConfig](value).EnabledApis)
		return nil
	case "additionalPodRangesConfig", "removedAdditionalPodRangesConfig":
		names := convert[container.AdditionalPodRangesConfig](value).PodRangeNames
		config := ensure(&ensure(&r.IpAllocationPolicy).AdditionalPodRangesConfig)
		if name == "additionalPodRangesConfig" {
			config.PodRangeNames = union(config.PodRangeNames, names)
			return w.checkPodRanges(record, names)
		}
		config.PodRangeNames = slices.DeleteFunc(config.PodRangeNames, func(n string) bool { return slices.Contains(names, n) })
		return nil
	}

	to, ok := clusterDestination(name)
	if !ok {
		return notSimulated(name)
	}
	before := record.Resource
	doc := convert[document](before)
	// These two keep their values when the message that holds them is replaced without them.
	kept := slices.Clone(clusterFallbacks)
	for _, field := range []string{"gcpPublicCidrsAccessEnabled", "privateEndpointEnforcementEnabled"} {
		path := authorizedNetworks + "." + field
		kept = append(kept, fallback{path, strconv.FormatBool(doc.flag(path))})
	}
	to.store(doc, value, kept)
	record.Resource = convert[*container.Cluster](doc)
	record.followUpdate(name, value, before)
	return nil
}

// followUpdate makes the changes that follow from one field of a ClusterUpdate.
func (c *cluster) followUpdate(name string, value any, before *container.Cluster) {
	next := c.Resource
	switch name {
	case "desiredLoggingService", "desiredMonitoringService":
		setComponentsFromServices(next)
	case "desiredLoggingConfig":
		setServicesFromComponents(next)
	case "desiredMonitoringConfig":
		setServicesFromComponents(next)
		// Once both are off, switching monitoring on brings logging back with it.
		if before.LoggingService == "none" && before.MonitoringService == "none" && next.MonitoringService != "none" {
			next.LoggingService = ""
			setComponentsFromServices(next)
		}
	case "desiredReleaseChannel":
		c.ChannelChosen = true
	case "desiredClusterAutoscaling":
		scaling, was := next.Autoscaling, orZero(before.Autoscaling)
		scaling.EnableNodeAutoprovisioning = scaling.EnableNodeAutoprovisioning || c.autopilot()
		// Clients leave out the defaults that do not change.
		defaults := orZero(was.AutoprovisioningNodePoolDefaults)
		if sent := scaling.AutoprovisioningNodePoolDefaults; sent != nil {
			sent.Management = cmp.Or(sent.Management, defaults.Management)
			sent.UpgradeSettings = cmp.Or(sent.UpgradeSettings, defaults.UpgradeSettings)
		} else {
			scaling.AutoprovisioningNodePoolDefaults = defaults
		}
		scaling.AutoscalingProfile = cmp.Or(asDocument(value).text("autoscalingProfile"), was.AutoscalingProfile)
	}
}

func union(have, more []string) []string {
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// applyPoolFields carries out the fields of a pool's update, in place.
func (w *world) applyPoolFields(record *cluster, pool *container.NodePool, request document) (err error) {
	offer, was := w.project(record.Project).Versions, *pool
	if alias := request.text("nodeVersion"); alias != "" && alias != pool.Version {
		request["nodeVersion"], err = record.poolVersion(offer, alias)
		if err != nil {
			return err
		}
	}
	mirrorBootDisk(request)

	doc := convert[document](pool)
	for _, name := range poolUpdateFields(request) {
		to, ok := poolDestination(name)
		switch {
		case name == "nodeConfigUpdateMode": // It says how the other fields are rolled out.
		case name == "locations" && isEmptyList(request[name]):
		case !ok:
			return notSimulated(name)
		default:
			to.store(doc, request[name], poolFallbacks)
		}
	}
	*pool = convert[container.NodePool](doc)

	// GKE's own taint on GPU nodes outlives an update that replaces the pool's taints.
	if hasTaint(orZero(was.Config), gpuTaint) && record.reservesGPUs(pool) {
		addTaint(pool.Config, gpuTaint, "present")
	}
	if upgrade := pool.UpgradeSettings; upgrade != nil {
		upgrade.Strategy = cmp.Or(upgrade.Strategy, orZero(was.UpgradeSettings).Strategy)
	}
	normalizePool(pool)
	if request.has("imageType") {
		return checkImage(pool, offer)
	}
	return nil
}

// mirrorBootDisk copies a boot disk's size and type to their older fields, since either field sets both.
func mirrorBootDisk(request document) {
	for older, newer := range map[string]string{"diskSizeGb": "bootDisk.sizeGb", "diskType": "bootDisk.diskType"} {
		if value, _ := request.get(newer); request.has(newer) && !request.has(older) {
			request[older] = value
		}
	}
	if request.has("diskSizeGb") {
		// The request has this number as a JSON string, and a pool has it as a number.
		request["diskSizeGb"] = convert[container.UpdateNodePoolRequest](request).DiskSizeGb
	}
}
