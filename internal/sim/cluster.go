package sim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"
)

const gkeBase = "https://container.googleapis.com/v1/"

// Statuses of clusters and pools.
const (
	provisioning = "PROVISIONING"
	running      = "RUNNING"
	reconciling  = "RECONCILING"
	stopping     = "STOPPING"
	failed       = "ERROR"
)

type clusterID struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	Name     string `json:"name"`
}

// key identifies the cluster within its project.
func (id clusterID) key() string { return id.Location + "/" + id.Name }

// path is the cluster's name as GKE's links and messages spell it.
func (id clusterID) path() string { return id.locationPath(id.Project) + "/clusters/" + id.Name }

func (id clusterID) locationPath(project string) string {
	if isZone(id.Location) {
		return "projects/" + project + "/zones/" + id.Location
	}
	return "projects/" + project + "/locations/" + id.Location
}

// cluster is the record of a cluster and its pools.
type cluster struct {
	clusterID
	// Resource holds what was asked for and decided. What follows from that is added by view.
	Resource *container.Cluster `json:"resource"`
	// Nodes holds the VMs of each pool.
	Nodes map[string]*nodes `json:"nodes,omitempty"`
	// ChannelChosen is whether the user, rather than the default, picked the release channel.
	ChannelChosen bool `json:"channelChosen,omitempty"`
	// Ran is whether the cluster has ever been RUNNING. No API shows it.
	Ran bool `json:"ran,omitempty"`

	rendering sync.Once
	rendered  json.RawMessage
}

// nodes is the state of a pool's VMs.
type nodes struct {
	// Seed makes the names of this pool's groups differ from those of an earlier one.
	Seed int64 `json:"seed"`
	// Sizes is the target size in each zone.
	Sizes   map[string]int64 `json:"sizes"`
	Created time.Time        `json:"created"`
	// Up is when the VMs are running.
	Up time.Time `json:"up"`
	// Down is set when the VMs never come up.
	Down bool `json:"down,omitempty"`
	// Error is why, as the instance groups report it from ErrorFrom on.
	Error     *VMError  `json:"error,omitempty"`
	ErrorFrom time.Time `json:"errorFrom,omitzero"`
	// Unregistered is set when the VMs run but never join the cluster.
	Unregistered Unregistered `json:"unregistered,omitempty"`
	// Ran is whether the pool has ever been RUNNING. No API shows it.
	Ran bool `json:"ran,omitempty"`
}

// rememberWhatRuns marks the cluster and the pools that are RUNNING now.
func (c *cluster) rememberWhatRuns() {
	c.Ran = c.Ran || c.Resource.Status == running
	for _, pool := range c.Resource.NodePools {
		if n := c.Nodes[pool.Name]; n != nil && pool.Status == running {
			n.Ran = true
		}
	}
}

// runningAt reports whether the VMs are running.
func (n *nodes) runningAt(now time.Time) bool { return !n.Down && !now.Before(n.Up) }

// work reports whether the VMs come up and join the cluster.
func (n *nodes) work() bool { return !n.Down && n.Unregistered == "" }

func (n *nodes) total() (sum int64) {
	for _, size := range n.Sizes {
		sum += size
	}
	return sum
}

func (n *nodes) resize(perZone int64) {
	for zone := range n.Sizes {
		n.Sizes[zone] = perZone
	}
}

// isComplete reports whether a record read from disk can be served.
func (c *cluster) isComplete() bool {
	return c.Resource != nil && !slices.ContainsFunc(c.Resource.NodePools, func(pool *container.NodePool) bool {
		return pool == nil || c.Nodes[pool.Name] == nil
	})
}

func (c *cluster) pool(name string) *container.NodePool {
	for _, pool := range c.Resource.NodePools {
		if pool.Name == name {
			return pool
		}
	}
	return nil
}

func (c *cluster) autopilot() bool { return orZero(c.Resource.Autopilot).Enabled }

func (c *cluster) removePool(name string) {
	c.Resource.NodePools = slices.DeleteFunc(c.Resource.NodePools, func(pool *container.NodePool) bool { return pool.Name == name })
	delete(c.Nodes, name)
}

// syncNodes gives every pool one group in each of its zones, and no others.
func (c *cluster) syncNodes() {
	synced := map[string]*nodes{}
	for _, pool := range c.Resource.NodePools {
		n := orZero(c.Nodes[pool.Name])
		perZone := pool.InitialNodeCount
		if len(n.Sizes) > 0 {
			perZone = n.total() / int64(len(n.Sizes))
		}
		sizes := map[string]int64{}
		for _, zone := range pool.Locations {
			if size, ok := n.Sizes[zone]; ok {
				sizes[zone] = size
			} else {
				sizes[zone] = perZone
			}
		}
		n.Sizes, synced[pool.Name] = sizes, n
	}
	c.Nodes = synced
}

// groups yields the instance groups of every pool.
func (c *cluster) groups() iter.Seq[groupRef] {
	return func(yield func(groupRef) bool) {
		for _, pool := range c.Resource.NodePools {
			for _, zone := range pool.Locations {
				if !yield(c.group(pool.Name, zone)) {
					return
				}
			}
		}
	}
}

// endpoints are where a cluster's Kubernetes API answers.
type endpoints struct {
	// Public, Private and DNS are HOST:PORT, always on loopback.
	Public, Private, DNS string
	// CA is the base64 of the certificate authority's PEM.
	CA string
}

// closedEndpoints points at a loopback port where nothing listens.
func closedEndpoints(*cluster) endpoints {
	return endpoints{Public: "127.0.0.1:1", Private: "127.0.0.1:1", DNS: "127.0.0.1:2", CA: fakePEM("CERTIFICATE")}
}

func fakePEM(kind string) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "-----BEGIN %s-----\nc2ltdWxhdGVk\n-----END %[1]s-----\n", kind))
}

// render returns the cluster as GKE reports it. Call it without the lock.
func (c *Cloud) render(record *cluster) json.RawMessage {
	record.rendering.Do(func() { record.rendered = encode(record.view(c.endpoints(record))) })
	return record.rendered
}

// view returns a copy of the resource with its links, mirrors and tags.
func (c *cluster) view(at endpoints) *container.Cluster {
	v := clone(c.Resource)
	v.SelfLink, v.Etag, v.LabelFingerprint = gkeBase+c.path(), c.etag(), c.labelFingerprint()
	v.Location, v.Zone = c.Location, c.Location
	ensure(&v.MaintenancePolicy).ResourceVersion = c.maintenanceVersion()
	v.CurrentNodeVersion = v.CurrentMasterVersion
	for i, pool := range v.NodePools {
		c.completePool(pool)
		v.InstanceGroupUrls = append(v.InstanceGroupUrls, pool.InstanceGroupUrls...)
		if n := c.Nodes[pool.Name]; pool.Status != provisioning && n.work() {
			v.CurrentNodeCount += n.total()
		}
		if i == 0 {
			v.NodeConfig, v.CurrentNodeVersion = pool.Config, pool.Version
		}
	}
	if v.Status == provisioning {
		at = endpoints{}
	}
	showEndpoints(v, at)
	showReadonlyPort(orZero(v.NodePoolAutoConfig).NodeKubeletConfig)
	showReadonlyPort(orZero(orZero(v.NodePoolDefaults).NodeConfigDefaults).NodeKubeletConfig)
	return v
}

// completePool adds what follows from a copy of one of the cluster's pools.
func (c *cluster) completePool(pool *container.NodePool) *container.NodePool {
	pool.Etag = poolEtag(c.pool(pool.Name))
	pool.SelfLink = gkeBase + c.path() + "/nodePools/" + pool.Name
	pool.InstanceGroupUrls = nil
	for _, zone := range pool.Locations {
		pool.InstanceGroupUrls = append(pool.InstanceGroupUrls, c.group(pool.Name, zone).link("instanceGroupManagers"))
	}
	showReadonlyPort(orZero(pool.Config).KubeletConfig)
	return pool
}

// showReadonlyPort reports the setting even when it is false, as GKE does.
func showReadonlyPort(kubelet *container.NodeKubeletConfig) {
	if kubelet != nil {
		kubelet.ForceSendFields = []string{"InsecureKubeletReadonlyPortEnabled"}
	}
}

// showEndpoints fills in the addresses, and the older fields that mirror controlPlaneEndpointsConfig.
func showEndpoints(v *container.Cluster, at endpoints) {
	config := ensure(&v.ControlPlaneEndpointsConfig)
	dns, ip := ensure(&config.DnsEndpointConfig), ensure(&config.IpEndpointsConfig)
	dns.ForceSendFields = []string{"AllowExternalTraffic", "EnableK8sCertsViaDns", "EnableK8sTokensViaDns"}
	ip.ForceSendFields = []string{"Enabled"}
	dns.Endpoint, v.Endpoint = at.DNS, at.DNS
	ip.PrivateEndpoint, ip.PublicEndpoint = "", ""
	if ip.Enabled {
		ip.ForceSendFields = append(ip.ForceSendFields, "EnablePublicEndpoint")
		ip.PrivateEndpoint, v.Endpoint = at.Private, at.Private
		if ip.EnablePublicEndpoint {
			ip.PublicEndpoint, v.Endpoint = at.Public, at.Public
		}
	}

	private := ensure(&v.PrivateClusterConfig)
	// GKE reports a public address here even when that endpoint is off.
	private.PrivateEndpoint, private.PublicEndpoint = at.Private, at.Public
	private.EnablePrivateEndpoint = ip.Enabled && !ip.EnablePublicEndpoint
	private.EnablePrivateNodes = orZero(v.NetworkConfig).DefaultEnablePrivateNodes
	private.PrivateEndpointSubnetwork = ip.PrivateEndpointSubnetwork
	private.MasterGlobalAccessConfig = nil
	if ip.GlobalAccess {
		private.MasterGlobalAccessConfig = &container.PrivateClusterMasterGlobalAccessConfig{Enabled: true}
	}
	v.MasterAuthorizedNetworksConfig = ip.AuthorizedNetworksConfig
	if networks := ip.AuthorizedNetworksConfig; networks != nil {
		networks.ForceSendFields = []string{"GcpPublicCidrsAccessEnabled"}
	}

	auth := ensure(&v.MasterAuth)
	auth.ClusterCaCertificate = at.CA
	if ensure(&auth.ClientCertificateConfig).IssueClientCertificate && at.CA != "" {
		auth.ClientCertificate, auth.ClientKey = fakePEM("CERTIFICATE"), fakePEM("PRIVATE KEY")
	}
}

func (c *cluster) etag() string { return uuid(digest(32, string(encode(c.Resource)))) }

func poolEtag(pool *container.NodePool) string { return uuid(digest(32, string(encode(pool)))) }

func (c *cluster) labelFingerprint() string { return digest(8, c.Resource.ResourceLabels) }

func (c *cluster) maintenanceVersion() string {
	policy := *orZero(c.Resource.MaintenancePolicy)
	policy.ResourceVersion = ""
	return digest(8, string(encode(policy)))
}

func uuid(hex string) string {
	return strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:32]}, "-")
}
