package sim

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"google.golang.org/api/container/v1"
)

// A create can go wrong in two ways. An error refuses the request at once. Or
// the request is accepted, and admit finds in the project's state, such as its
// quota, the failure that the operation will end in later.

const defaultPool = "default-pool"

func (c *Cloud) createCluster(call *call) (any, error) {
	record, err := c.world.buildCluster(call.project, call.vars["location"], call.doc.object("cluster"), call.now)
	if err != nil {
		return nil, err
	}
	laterFailure, err := c.world.admit(record, nil, "")
	if err != nil {
		return nil, err
	}
	op := &operation{Type: createClusterOp, Outcome: c.outcomeOf(call, laterFailure)}
	return call.report(c.start(op, record, record.createTime(), call.now)), nil
}

// createTime is how long the cluster usually takes to create.
func (c *cluster) createTime() time.Duration {
	switch {
	case c.autopilot():
		return createAutopilotTime
	case isZone(c.Location):
		return createZonalTime
	}
	return createRegionalTime
}

func (c *Cloud) createPool(call *call) (any, error) {
	before, err := call.target()
	if err != nil {
		return nil, err
	}
	request := call.doc.object("nodePool")
	name := request.text("name")
	if err := checkName("node_pool", name); err != nil {
		return nil, err
	}
	if before.pool(name) != nil {
		return nil, alreadyExists("Already exists: %s/nodePools/%s.", before.path(), name)
	}
	if err := call.project.checkWritable(before, name); err != nil {
		return nil, err
	}
	record := clone(before)
	pool, err := c.world.addPool(record, request)
	if err != nil {
		return nil, err
	}
	if record.reservesGPUs(pool) {
		if hasTaint(pool.Config, gpuTaint) {
			return nil, duplicateTaint(gpuTaint, "NO_SCHEDULE")
		}
		addTaint(pool.Config, gpuTaint, "present")
	}
	record.syncNodes()
	laterFailure, err := c.world.admit(record, before, name)
	if err != nil {
		return nil, err
	}
	op := &operation{Type: createPoolOp, Pool: name, Outcome: c.outcomeOf(call, laterFailure)}
	return call.report(c.start(op, record, createPoolTime, call.now)), nil
}

// reservesGPUs reports whether GKE taints the pool: it has GPUs and another has none.
func (c *cluster) reservesGPUs(pool *container.NodePool) bool {
	return len(pool.Config.Accelerators) > 0 && slices.ContainsFunc(c.Resource.NodePools, func(other *container.NodePool) bool {
		return len(orZero(other.Config).Accelerators) == 0
	})
}

// buildCluster turns a request into the record of a new cluster, or refuses it. It consumes request.
func (w *world) buildCluster(p *project, location string, request document, now time.Time) (*cluster, error) {
	id := clusterID{p.ID, location, request.text("name")}
	if err := cmp.Or(checkLocation(location), checkName("cluster", id.Name)); err != nil {
		return nil, err
	}
	if p.clusters[id.key()] != nil {
		return nil, alreadyExists("Already exists: %s.", id.path())
	}
	pools, err := takePools(request)
	if err != nil {
		return nil, err
	}
	usesServices := request.has("loggingService") || request.has("monitoringService")
	if err := cmp.Or(checkObservability(request), adoptOlderEndpointFields(request)); err != nil {
		return nil, err
	}
	record := &cluster{clusterID: id, ChannelChosen: request.has("releaseChannel")}
	fillCluster(request, p.ID)
	r := convert[*container.Cluster](request)
	record.Resource = r
	r.Id, r.CreateTime, r.Etag, r.LabelFingerprint = digest(64, id.path(), w.serial), timestamp(now), "", ""
	if usesServices {
		setComponentsFromServices(r)
	} else {
		setServicesFromComponents(r)
	}

	if !record.ChannelChosen {
		r.ReleaseChannel = &container.ReleaseChannel{Channel: defaultChannel(p.Versions, r.InitialClusterVersion)}
	}
	r.InitialClusterVersion, err = masterVersion(p.Versions, r.ReleaseChannel.Channel, r.InitialClusterVersion)
	if err != nil {
		return nil, err
	}
	r.CurrentMasterVersion = r.InitialClusterVersion
	if len(r.Locations) == 0 {
		r.Locations = defaultZones(location)
	}
	if err := cmp.Or(record.checkNew(), record.check()); err != nil {
		return nil, err
	}
	if err := w.placeInNetwork(record); err != nil {
		return nil, err
	}
	if err := w.addFirstPools(record, pools); err != nil {
		return nil, err
	}
	record.normalize(p.Number)
	return record, nil
}

// addFirstPools adds the pools that come in a cluster's own create.
func (w *world) addFirstPools(record *cluster, requests []document) error {
	for _, request := range requests {
		if _, err := w.addPool(record, request); err != nil {
			return err
		}
	}
	for _, pool := range record.Resource.NodePools {
		// It is not known whether GKE refuses a repeated GPU taint here too, so it is accepted.
		if record.reservesGPUs(pool) {
			addTaint(pool.Config, gpuTaint, "present")
		}
	}
	return nil
}

// takePools removes the pools from a cluster's request and returns them.
func takePools(request document) (pools []document, err error) {
	listed, config := request.list("nodePools"), request.object("nodeConfig")
	count, _ := request["initialNodeCount"].(int64)
	delete(request, "nodePools")
	delete(request, "nodeConfig")
	switch {
	case request.flag("autopilot.enabled"):
		if len(listed) > 1 || (len(listed) == 1 && asDocument(listed[0]).text("name") != defaultPool) {
			return nil, invalid("Node pools cannot be specified for Autopilot clusters.")
		}
		shielded := document{"enableSecureBoot": true, "enableIntegrityMonitoring": true}
		return []document{{"name": defaultPool, "config": document{"shieldedInstanceConfig": shielded}}}, nil
	case len(listed) > 0 && (config != nil || count != 0):
		return nil, invalid("It's invalid to specify both cluster.node_config or cluster.initial_node_count and a node pool. " +
			"Please only provide a node pool.")
	case len(listed) == 0 && count <= 0:
		return nil, invalid("Cluster.initial_node_count must be greater than zero.")
	case len(listed) == 0:
		return []document{{"name": defaultPool, "initialNodeCount": count, "config": config}}, nil
	}
	for _, pool := range listed {
		pools = append(pools, asDocument(pool))
	}
	if first := pools[0]; first.has("config.sandboxConfig.type") {
		return nil, invalid("The first node pool of a cluster cannot use GKE Sandbox.")
	}
	if !slices.ContainsFunc(pools, func(pool document) bool { return !isWindows(pool.text("config.imageType")) }) {
		return nil, invalid("Windows node pools require at least one Linux node pool in the cluster.")
	}
	return pools, nil
}

// adoptOlderEndpointFields moves what privateClusterConfig and
// masterAuthorizedNetworksConfig say to the fields that have replaced them.
func adoptOlderEndpointFields(request document) error {
	if networks := request.object("masterAuthorizedNetworksConfig"); len(networks) > 0 {
		if len(request.object(authorizedNetworks)) > 0 {
			return invalid("Cluster.master_authorized_networks_config and " +
				"control_plane_endpoints_config.ip_endpoints_config.authorized_networks_config cannot both be specified.")
		}
		request.set(authorizedNetworks, networks)
	}
	delete(request, "masterAuthorizedNetworksConfig")
	private := request.object("privateClusterConfig")
	if private.flag("enablePrivateEndpoint") {
		request.set(ipEndpoints+".enablePublicEndpoint", false)
	}
	for older, newer := range map[string]string{
		"enablePrivateNodes":               "networkConfig.defaultEnablePrivateNodes",
		"privateEndpointSubnetwork":        ipEndpoints + ".privateEndpointSubnetwork",
		"masterGlobalAccessConfig.enabled": ipEndpoints + ".globalAccess",
	} {
		if value, _ := private.get(older); private.has(older) && value != false {
			request.set(newer, value)
		}
	}
	request["privateClusterConfig"] = document{"masterIpv4CidrBlock": private.text("masterIpv4CidrBlock")}
	return nil
}

// fillCluster supplies the defaults that depend on whether a field was sent.
func fillCluster(request document, project string) {
	if request.flag("autopilot.enabled") {
		request.fill(autopilotFallbacks, "")
		request.set("autoscaling.enableNodeAutoprovisioning", true)
		request.set("workloadIdentityConfig.workloadPool", workloadPoolOf(project))
	}
	request.fill(clusterFallbacks, "")
	networks, hasMasterRange := request.object(authorizedNetworks), request.has("privateClusterConfig.masterIpv4CidrBlock")
	if !networks.has("gcpPublicCidrsAccessEnabled") {
		networks["gcpPublicCidrsAccessEnabled"] = !networks.flag("enabled") && !hasMasterRange
	}
	if !networks.has("privateEndpointEnforcementEnabled") {
		networks["privateEndpointEnforcementEnabled"] = hasMasterRange
	}
	if !request.has("loggingConfig.componentConfig") {
		request.set("loggingConfig.componentConfig.enableComponents", defaultLogComponents())
	}
	if !request.has("monitoringConfig.componentConfig") {
		request.set("monitoringConfig.componentConfig.enableComponents", defaultMetricComponents())
	}
}

// addPool gives a requested pool its defaults and adds it to record, or refuses it.
func (w *world) addPool(record *cluster, request document) (pool *container.NodePool, err error) {
	p, r := w.project(record.Project), record.Resource
	if err := record.checkPoolRequest(request); err != nil {
		return nil, err
	}
	if !request.has("networkConfig.enablePrivateNodes") {
		request.set("networkConfig.enablePrivateNodes", orZero(r.NetworkConfig).DefaultEnablePrivateNodes)
	}
	request.fill(poolFallbacks, "")
	pool = convert[*container.NodePool](request)
	pool.Version, err = record.poolVersion(p.Versions, pool.Version)
	if err != nil {
		return nil, err
	}
	fillPool(pool, r, p.Versions)
	if err := checkBootDisk(pool.Config); err != nil {
		return nil, err
	}
	normalizePool(pool)
	if err := cmp.Or(record.checkPool(pool, p.Project), checkImage(pool, p.Versions)); err != nil {
		return nil, err
	}
	if err := w.placePoolInNetwork(record, pool); err != nil {
		return nil, err
	}
	r.NodePools = append(r.NodePools, pool)
	return pool, nil
}

// checkPoolRequest holds the rules that depend on which of a new pool's fields were sent.
func (c *cluster) checkPoolRequest(request document) error {
	name := request.text("name")
	if err := checkName("node_pool", name); err != nil {
		return err
	}
	switch {
	case c.pool(name) != nil:
		return invalid("Node pool name %q is used more than once.", name)
	case request.has("maxPodsConstraint") && !vpcNative(c.Resource):
		return invalid("Max pods constraint on node pools can only be set on clusters that use IP aliases.")
	case len(request.list("config.accelerators")) > 0 && !request.has("config.machineType"):
		return invalid("Cannot use default machine type (e2-medium) with GPUs; choose a different machine type.")
	}
	return nil
}

// fillPool supplies the defaults that come from a pool's cluster, version and machine type.
func fillPool(pool *container.NodePool, r *container.Cluster, offer *container.ServerConfig) {
	if len(pool.Locations) == 0 {
		pool.Locations = slices.Clone(r.Locations)
	}
	config := pool.Config
	config.MachineType = cmp.Or(config.MachineType, "e2-medium")
	config.ImageType = cmp.Or(config.ImageType, offer.DefaultImageType)
	// This stages an old fault: with monitoring off, such a pool gets no scope and never registers.
	getsNoScopes := needsMonitoringScope(pool) && r.MonitoringService == "none"
	if len(config.OauthScopes) == 0 && !getsNoScopes {
		config.OauthScopes = defaultScopes()
	}
	if orZero(r.WorkloadIdentityConfig).WorkloadPool != "" && orZero(config.WorkloadMetadataConfig).Mode == "" {
		config.WorkloadMetadataConfig = &container.WorkloadMetadataConfig{Mode: "GKE_METADATA"}
	}
	if m, _ := findMachine(config.MachineType); m.gpus > 0 && len(config.Accelerators) == 0 {
		config.Accelerators = []*container.AcceleratorConfig{{AcceleratorType: m.gpu, AcceleratorCount: m.gpus}}
	}
	pool.PodIpv4CidrSize = 24
	if vpcNative(r) {
		limit := ensure(&pool.MaxPodsConstraint)
		limit.MaxPodsPerNode = cmp.Or(limit.MaxPodsPerNode, orZero(r.DefaultMaxPodsConstraint).MaxPodsPerNode, 110)
		// Each node gets the least power of two that holds twice its pods.
		pool.PodIpv4CidrSize = int64(32 - bits.Len64(uint64(2*limit.MaxPodsPerNode-1)))
	}
}

// needsMonitoringScope reports whether the pool is older than 1.9, when nodes without that scope could not register.
func needsMonitoringScope(pool *container.NodePool) bool { return minorOf(pool.Version) < 9 }

func vpcNative(r *container.Cluster) bool { return !orZero(r.IpAllocationPolicy).UseRoutes }
