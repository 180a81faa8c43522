package sim

import (
	"cmp"
	"slices"
	"strings"
)

// Paths below a location.
const (
	clusterPattern = "/clusters/{cluster}"
	poolPattern    = clusterPattern + "/nodePools/{pool}"
)

// The permissions that GKE's methods need.
const (
	mayGet    = "container.clusters.get"
	mayList   = "container.clusters.list"
	mayCreate = "container.clusters.create"
	mayUpdate = "container.clusters.update"
	mayDelete = "container.clusters.delete"
)

func gkeRoutes() []route {
	return slices.Concat(gkeReadRoutes(), gkeWriteRoutes(), gkeUpdateRoutes())
}

// inLocation returns a route under locations/, and again under the older zones/.
// The patterns are "METHOD /path". olderPattern is "" if it is the same.
func inLocation(pattern, olderPattern string, r route) []route {
	under := func(collection, pattern string) route {
		r.pattern = strings.Replace(pattern, " ", " container/{version}/projects/{project}/"+collection+"/{location}", 1)
		return r
	}
	return []route{under("locations", pattern), under("zones", cmp.Or(olderPattern, pattern))}
}

func gkeReadRoutes() []route {
	read := func(path, name, permission string, handle handler) []route {
		return inLocation("GET "+path, "", route{name: name, permission: permission, handle: handle})
	}
	return slices.Concat(
		inLocation("GET /serverConfig", "GET /serverconfig",
			route{name: "locations.getServerConfig", permission: mayList, handle: (*Cloud).getServerConfig}),
		read("/clusters", "clusters.list", mayList, (*Cloud).listClusters),
		read(clusterPattern, "clusters.get", mayGet, (*Cloud).getCluster),
		read(clusterPattern+":fetchClusterUpgradeInfo", "clusters.fetchClusterUpgradeInfo", mayGet, (*Cloud).fetchUpgradeInfo),
		read(clusterPattern+"/nodePools", "nodePools.list", mayGet, (*Cloud).listPools),
		read(poolPattern, "nodePools.get", mayGet, (*Cloud).getPool),
		read("/operations", "operations.list", "container.operations.list", (*Cloud).listOperations),
		read("/operations/{operation}", "operations.get", "container.operations.get", (*Cloud).getOperation),
		[]route{{
			pattern: "GET container/{version}/projects/{project}/aggregated/usableSubnetworks",
			name:    "usableSubnetworks.list", permission: mayCreate, handle: (*Cloud).listUsableSubnetworks,
		}},
	)
}

func gkeWriteRoutes() []route {
	write := func(pattern, name, permission, schema string, handle handler) []route {
		return inLocation(pattern, "", route{name: name, permission: permission, schema: schema, handle: handle})
	}
	return slices.Concat(
		write("POST /clusters", "clusters.create", mayCreate, "CreateClusterRequest", (*Cloud).createCluster),
		write("DELETE "+clusterPattern, "clusters.delete", mayDelete, "", (*Cloud).deleteResource),
		write("POST "+clusterPattern+"/nodePools", "nodePools.create", mayUpdate, "CreateNodePoolRequest", (*Cloud).createPool),
		write("DELETE "+poolPattern, "nodePools.delete", mayUpdate, "", (*Cloud).deleteResource),
		write("POST /operations/{operation}:cancel", "operations.cancel", mayUpdate, "CancelOperationRequest", (*Cloud).cancelOperation),
	)
}

// updateMethods change a cluster or a pool. "update" is a PUT to the resource,
// and any other a POST to RESOURCE:VERB. Under zones/, some are a POST to
// RESOURCE/olderSegment instead.
var updateMethods = []struct{ name, schema, olderSegment string }{
	{"clusters.update", "UpdateClusterRequest", ""},
	{"clusters.setAddons", "SetAddonsConfigRequest", "addons"},
	{"clusters.setLegacyAbac", "SetLegacyAbacRequest", "legacyAbac"},
	{"clusters.setLocations", "SetLocationsRequest", "locations"},
	{"clusters.setLogging", "SetLoggingServiceRequest", "logging"},
	{"clusters.setMonitoring", "SetMonitoringServiceRequest", "monitoring"},
	{"clusters.setResourceLabels", "SetLabelsRequest", "resourceLabels"},
	{"clusters.updateMaster", "UpdateMasterRequest", "master"},
	{"clusters.setMaintenancePolicy", "SetMaintenancePolicyRequest", ""},
	{"clusters.setMasterAuth", "SetMasterAuthRequest", ""},
	{"clusters.setNetworkPolicy", "SetNetworkPolicyRequest", ""},
	{"nodePools.update", "UpdateNodePoolRequest", "update"},
	{"nodePools.setAutoscaling", "SetNodePoolAutoscalingRequest", "autoscaling"},
	{"nodePools.setManagement", "SetNodePoolManagementRequest", "setManagement"},
	{"nodePools.setSize", "SetNodePoolSizeRequest", "setSize"},
}

func gkeUpdateRoutes() []route {
	var routes []route
	for _, method := range updateMethods {
		collection, verb, _ := strings.Cut(method.name, ".")
		resource := clusterPattern
		if collection == "nodePools" {
			resource = poolPattern
		}
		pattern, olderPattern := "POST "+resource+":"+verb, ""
		if verb == "update" {
			pattern = "PUT " + resource
		}
		if method.olderSegment != "" {
			olderPattern = "POST " + resource + "/" + method.olderSegment
		}
		r := route{name: method.name, permission: mayUpdate, schema: method.schema, handle: (*Cloud).updateResource}
		routes = append(routes, inLocation(pattern, olderPattern, r)...)
	}
	return routes
}
