// Package leftover finds what deleted clusters left in Compute Engine: the disks
// of their volumes and the parts of their load balancers. It only reads.
//
// Most of these names cannot be derived once the cluster is gone. So resources
// are tied to one another by the marks that Kubernetes puts in their names, and
// to a cluster by any of them that carries the cluster's ID.
package leftover

// Kind is a kind of Compute Engine resource.
type Kind string

// The kinds of resource that a cluster can leave.
const (
	ForwardingRule   Kind = "forwarding-rule"
	TargetHTTPProxy  Kind = "target-http-proxy"
	TargetHTTPSProxy Kind = "target-https-proxy"
	URLMap           Kind = "url-map"
	BackendService   Kind = "backend-service"
	TargetPool       Kind = "target-pool"
	HealthCheck      Kind = "health-check"
	HTTPHealthCheck  Kind = "http-health-check"
	EndpointGroup    Kind = "network-endpoint-group"
	InstanceGroup    Kind = "instance-group"
	Address          Kind = "address"
	Disk             Kind = "disk"
	FirewallRule     Kind = "firewall-rule"
)

// scope says where the resources of a collection can be.
type scope int

const (
	// onlyGlobal resources have one list, and gcloud takes no flag for their place.
	onlyGlobal scope = iota
	// onlyLocal resources are in zones or regions, and have an aggregated list.
	onlyLocal
	// globalOrLocal resources have both lists.
	globalOrLocal
)

// collection is how one kind is listed and removed.
type collection struct {
	kind Kind
	// name is the collection's name in Compute Engine's API.
	name string
	// command is the gcloud command group, below "gcloud compute".
	command string
	scope   scope
	// usedBy are the kinds whose resources can refer to one of this kind.
	usedBy []Kind
}

// collections returns the kinds in an order in which they can be deleted: each
// comes before those that it refers to. Firewall rules are last, because they are
// often all that ties the other parts of a load balancer to its cluster.
func collections() []collection {
	proxies := []Kind{TargetHTTPProxy, TargetHTTPSProxy}
	return []collection{
		{ForwardingRule, "forwardingRules", "forwarding-rules", globalOrLocal, nil},
		{TargetHTTPProxy, "targetHttpProxies", "target-http-proxies", globalOrLocal, []Kind{ForwardingRule}},
		{TargetHTTPSProxy, "targetHttpsProxies", "target-https-proxies", globalOrLocal, []Kind{ForwardingRule}},
		{URLMap, "urlMaps", "url-maps", globalOrLocal, proxies},
		{BackendService, "backendServices", "backend-services", globalOrLocal, []Kind{ForwardingRule, URLMap}},
		{TargetPool, "targetPools", "target-pools", onlyLocal, []Kind{ForwardingRule}},
		{HealthCheck, "healthChecks", "health-checks", globalOrLocal, []Kind{BackendService}},
		{HTTPHealthCheck, "httpHealthChecks", "http-health-checks", onlyGlobal, []Kind{BackendService, TargetPool}},
		{EndpointGroup, "networkEndpointGroups", "network-endpoint-groups", onlyLocal, []Kind{BackendService}},
		{InstanceGroup, "instanceGroups", "instance-groups unmanaged", onlyLocal, []Kind{BackendService}},
		{Address, "addresses", "addresses", globalOrLocal, nil},
		{Disk, "disks", "disks", onlyLocal, nil},
		{FirewallRule, "firewalls", "firewall-rules", onlyGlobal, nil},
	}
}
