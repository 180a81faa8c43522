package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"
)

// An update is made twice: on a scratch copy when it is requested, to refuse
// what is wrong, and for good when its operation ends.

func (c *Cloud) updateResource(call *call) (any, error) {
	before, err := call.target()
	if err != nil {
		return nil, err
	}
	op := &operation{Call: call.Call, Body: call.doc, Pool: call.vars["pool"]}
	takes, err := op.classify(before)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(call.project.checkWritable(before, op.Pool), op.checkNotStale(before)); err != nil {
		return nil, err
	}
	after, err := c.world.updated(before, op)
	if err != nil {
		return nil, err
	}
	if err := call.project.checkQuota(after, before); err != nil {
		return nil, err
	}
	op.Outcome = c.outcomeOf(call, nil)
	return call.report(c.start(op, clone(before), takes, call.now)), nil
}

// finishUpdate returns record with op's update made, or as it is if that has become impossible.
func (c *Cloud) finishUpdate(op *operation, record *cluster) *cluster {
	if op.Call == "" {
		return record
	}
	after, err := c.world.updated(record, op)
	if err != nil {
		return record
	}
	// An update that succeeds clears the ERROR of a pool whose nodes work.
	if pool := after.pool(op.Pool); pool != nil && pool.Status == failed && after.Nodes[op.Pool].work() {
		pool.Status, pool.StatusMessage, pool.Conditions = running, "", nil
	}
	return after
}

// classify settles the operation's type and target, and returns how long it takes.
func (op *operation) classify(record *cluster) (time.Duration, error) {
	op.Type = updateClusterOp
	switch op.Call {
	case "clusters.update":
		return op.classifyClusterUpdate(record)
	case "clusters.updateMaster":
		op.Type = upgradeMasterOp
		return upgradeMasterTime, nil
	case "clusters.setResourceLabels", "clusters.setMaintenancePolicy", "nodePools.setAutoscaling":
		return settingTime, nil
	case "nodePools.setManagement":
		op.Type = "SET_NODE_POOL_MANAGEMENT"
		return settingTime, nil
	case "nodePools.setSize":
		op.Type = "SET_NODE_POOL_SIZE"
		return resizeTime, nil
	case "nodePools.update":
		op.Type = upgradeNodesOp
		fields := poolUpdateFields(op.Body)
		if len(fields) == 0 {
			return 0, invalid("At least one of ['node_version', 'image_type', 'updated_node_pool', 'locations', " +
				"'workload_metadata_config', 'upgrade_settings', 'kubelet_config', 'linux_node_config', 'tags', 'taints', " +
				"'labels'] must be specified.")
		}
		inPlace := []string{"labels", "taints", "tags", "upgradeSettings", "locations", "nodeDrainConfig", "maintenancePolicy"}
		if isSubset(fields, inPlace) {
			return settingTime, nil
		}
		op.Nodes = record.Nodes[op.Pool].total()
		return updateNodesTime, nil
	}
	return updateClusterTime, nil
}

// updateGroups are the fields of a ClusterUpdate that may travel together. Any other goes alone.
var updateGroups = [][]string{
	{"desiredLoggingService", "desiredMonitoringService"},
	{"desiredLoggingConfig", "desiredMonitoringConfig"},
	{"desiredNodeVersion", "desiredImageType", "desiredImage", "desiredImageProject"},
	{"additionalPodRangesConfig", "removedAdditionalPodRangesConfig"},
	{"desiredControlPlaneEndpointsConfig", "desiredDefaultEnablePrivateNodes"},
}

// clusterUpdateFields returns the fields of a ClusterUpdate that ask for something.
func clusterUpdateFields(update document) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(update)), func(name string) bool {
		if update[name] == "" && name != "etag" {
			// An enum that was sent as its zero value counts only if it is the sole field.
			return len(update) > 1 || !isEnum("ClusterUpdate", name)
		}
		return name == "etag" || name == "desiredNodePoolId" || isEmptyList(update[name])
	})
}

func poolUpdateFields(request document) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(request)), func(name string) bool {
		return slices.Contains([]string{"name", "projectId", "zone", "clusterId", "nodePoolId", "etag"}, name) || request[name] == ""
	})
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

func isEmptyList(value any) bool {
	items, ok := value.([]any)
	return ok && len(items) == 0
}

func (op *operation) classifyClusterUpdate(record *cluster) (time.Duration, error) {
	update := op.Body.object("update")
	fields := clusterUpdateFields(update)
	if len(fields) == 0 {
		return 0, invalid("Must specify a field to update.")
	}
	inOneGroup := slices.ContainsFunc(updateGroups, func(group []string) bool { return isSubset(fields, group) })
	if len(fields) > 1 && !inOneGroup {
		return 0, invalid("Only one update can be applied to a cluster with each request, got %s.", snakeCase(strings.Join(fields, ", ")))
	}
	if fields[0] == "desiredMasterVersion" {
		op.Type = upgradeMasterOp
		return upgradeMasterTime, nil
	}
	if _, ok := poolFieldsOfClusterUpdate[fields[0]]; !ok {
		return updateClusterTime, nil
	}

	op.Pool = update.text("desiredNodePoolId")
	if op.Pool == "" {
		if len(record.Resource.NodePools) != 1 {
			return 0, invalid("Node_pool_id must be specified.")
		}
		op.Pool = record.Resource.NodePools[0].Name
	}
	if record.pool(op.Pool) == nil {
		return 0, poolNotFound(op.Pool)
	}
	if fields[0] == "desiredNodePoolAutoscaling" {
		return settingTime, nil
	}
	op.Type, op.Nodes = upgradeNodesOp, record.Nodes[op.Pool].total()
	return updateNodesTime, nil
}

// checkNotStale refuses a write that was prepared from an older read.
func (op *operation) checkNotStale(record *cluster) error {
	stale := func(path, current string) bool { return op.Body.has(path) && op.Body.text(path) != current }
	switch op.Call {
	case "clusters.update":
		if stale("update.etag", record.etag()) {
			return aborted("The etag of cluster %s does not match: it has changed since it was read.", record.Name)
		}
	case "nodePools.update":
		if stale("etag", poolEtag(record.pool(op.Pool))) {
			return aborted("The etag of node pool %s does not match: it has changed since it was read.", op.Pool)
		}
	case "clusters.setResourceLabels":
		lacksFingerprint := !op.Body.has("labelFingerprint") && len(record.Resource.ResourceLabels) > 0
		if lacksFingerprint || stale("labelFingerprint", record.labelFingerprint()) {
			return precondition("Labels could not be set due to fingerprint mismatch.")
		}
	case "clusters.setMaintenancePolicy":
		if stale("maintenancePolicy.resourceVersion", record.maintenanceVersion()) {
			return precondition("The maintenance policy has changed since it was read: resource version mismatch.")
		}
	}
	return nil
}

// updated returns a copy of before with op's update made, or refuses the update.
func (w *world) updated(before *cluster, op *operation) (*cluster, error) {
	p, record, body := w.project(before.Project), clone(before), clone(op.Body)
	if op.Pool != "" {
		if err := w.updatePool(record, op.Pool, op.Call, body); err != nil {
			return nil, err
		}
		record.normalize(p.Number)
		return record, record.checkPool(record.pool(op.Pool), p.Project)
	}
	if err := w.updateCluster(record, op.Call, body); err != nil {
		return nil, err
	}
	record.normalize(p.Number)
	return record, record.check()
}

func (w *world) updateCluster(record *cluster, call string, body document) error {
	r := record.Resource
	update := body.object("update")
	switch call {
	case "clusters.setResourceLabels":
		r.ResourceLabels = convert[map[string]string](body["resourceLabels"])
		return nil
	case "clusters.setMaintenancePolicy":
		r.MaintenancePolicy = convert[*container.MaintenancePolicy](body["maintenancePolicy"])
		return nil
	case "clusters.setLegacyAbac":
		r.LegacyAbac = &container.LegacyAbac{Enabled: body.flag("enabled")}
		return nil
	case "clusters.setNetworkPolicy":
		r.NetworkPolicy = convert[*container.NetworkPolicy](body["networkPolicy"])
		return nil
	case "clusters.setMasterAuth":
		auth := ensure(&r.MasterAuth)
		auth.Password = update.text("password")
		if body.text("action") == "SET_USERNAME" {
			auth.Username = update.text("username")
		}
		if body.text("action") == "GENERATE_PASSWORD" {
			auth.Password = digest(16, r.Id, w.serial)
		}
		return nil
	case "clusters.update": // Its body holds the ClusterUpdate.
	default:
		update = asClusterUpdate(body)
		if len(update) == 0 {
			return invalid("Must specify a field to update.")
		}
	}
	for _, name := range clusterUpdateFields(update) {
		if err := w.applyClusterField(record, name, update[name]); err != nil {
			return err
		}
	}
	return nil
}

// asClusterUpdate turns the body of a call such as setAddons into the ClusterUpdate of one field that it stands for.
func asClusterUpdate(body document) document {
	update := document{}
	for _, name := range []string{"addonsConfig", "locations", "loggingService", "monitoringService", "masterVersion"} {
		if body.has(name) {
			update["desired"+strings.ToUpper(name[:1])+name[1:]] = body[name]
		}
	}
	return update
}

func (w *world) updatePool(record *cluster, name, call string, body document) error {
	pool := record.pool(name)
	switch call {
	case "nodePools.setSize":
		size := convert[container.SetNodePoolSizeRequest](body).NodeCount
		if size < 0 || size > maxZoneNodes {
			return invalid("Node_count must be between 0 and %d.", maxZoneNodes)
		}
		// GKE reports the last size that was asked for as the initial one.
		pool.InitialNodeCount = size
		record.Nodes[name].resize(size)
		return nil
	case "nodePools.setManagement":
		pool.Management = orZero(convert[*container.NodeManagement](body["management"]))
		return nil
	case "clusters.update":
		update := body.object("update")
		body = document{}
		for _, field := range clusterUpdateFields(update) {
			body[poolFieldsOfClusterUpdate[field]] = update[field]
		}
	}
	return w.applyPoolFields(record, pool, body)
}
