package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/internal/sim/kubeapi"
)

const (
	hostService       = "krmapihosting"
	hostClusterPrefix = "krmapihost-"
	hostType          = "type.googleapis.com/google.cloud.krmapihosting.v1."

	// createHostTime is a published sample. The other is assumed.
	createHostTime = 21 * time.Minute
	deleteHostTime = 5 * time.Minute
	// requestIDTime is how long a request id is remembered.
	requestIDTime = time.Hour
)

// hostID identifies a Config Controller instance, which the API calls a KrmApiHost.
type hostID struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	Name     string `json:"name"`
}

func (id hostID) parent() string { return "projects/" + id.Project + "/locations/" + id.Location }
func (id hostID) path() string   { return id.parent() + "/krmApiHosts/" + id.Name }
func (id hostID) cluster() clusterID {
	return clusterID{id.Project, id.Location, hostClusterPrefix + id.Name}
}

// hostResource is a KrmApiHost on the wire.
type hostResource struct {
	Name               string            `json:"name,omitempty"`
	State              string            `json:"state,omitempty"`
	GKEResourceLink    string            `json:"gkeResourceLink,omitempty"`
	Labels             map[string]string `json:"labels,omitempty"`
	UsePrivateEndpoint bool              `json:"usePrivateEndpoint,omitempty"`
	BundlesConfig      struct {
		ConfigControllerConfig struct {
			Enabled bool `json:"enabled"`
		} `json:"configControllerConfig"`
	} `json:"bundlesConfig"`
	ManagementConfig struct {
		Full     *hostManagement `json:"fullManagementConfig,omitempty"`
		Standard *hostManagement `json:"standardManagementConfig,omitempty"`
	} `json:"managementConfig"`
}

type hostManagement struct {
	BootDiskKmsKey      string `json:"bootDiskKmsKey,omitempty"`
	Network             string `json:"network,omitempty"`
	Subnet              string `json:"subnet,omitempty"`
	MasterIpv4CidrBlock string `json:"masterIpv4CidrBlock,omitempty"`
	ClusterCidrBlock    string `json:"clusterCidrBlock,omitempty"`
	ClusterNamedRange   string `json:"clusterNamedRange,omitempty"`
	ServicesCidrBlock   string `json:"servicesCidrBlock,omitempty"`
	ServicesNamedRange  string `json:"servicesNamedRange,omitempty"`
	ManBlock            string `json:"manBlock,omitempty"`
	AuthorizedNetworks  *struct {
		CidrBlocks []struct {
			CidrBlock   string `json:"cidrBlock"`
			DisplayName string `json:"displayName,omitempty"`
		} `json:"cidrBlocks"`
	} `json:"masterAuthorizedNetworksConfig,omitempty"`
}

// host is the record of an instance. Its state follows from the time.
type host struct {
	hostID
	Resource hostResource `json:"resource"`
	// Built is when its cluster is running, and Created when the instance is.
	Built   time.Time `json:"built"`
	Created time.Time `json:"created"`
	// Gone is when a delete, or the clean-up after a failed create, ends.
	Gone     time.Time `json:"gone,omitzero"`
	Deleting bool      `json:"deleting,omitempty"`
}

func (h *host) existsAt(now time.Time) bool { return h.Gone.IsZero() || now.Before(h.Gone) }

func (h *host) view(now time.Time) hostResource {
	v := h.Resource
	v.Name, v.State = h.path(), running
	v.GKEResourceLink = gkeBase + h.cluster().path()
	if h.Deleting {
		v.State = "DELETING"
	} else if now.Before(h.Created) {
		v.State = "CREATING"
	}
	return v
}

// install replaces a cluster's workloads with Config Controller's. They come up
// one by one, so that twelve of the fifteen are up when the create ends.
// Config Connector's own appear only once its operator has run.
func (h *host) install(state *kubeapi.Cluster, projectNumber int64, now time.Time) {
	const deployment, set, daemon = kubeapi.Deployment, kubeapi.StatefulSet, kubeapi.DaemonSet
	// One workload comes up at each step, and 12.5 steps pass while the instance is created.
	steps := 12.5 * float64(now.Sub(h.Built)) / float64(max(h.Created.Sub(h.Built), 1))
	all := []struct{ kind, namespace, name string }{
		{deployment, "krmapihosting-system", "bootstrap"},
		{daemon, "krmapihosting-monitoring", "krmapihosting-metrics-agent"},
		{set, "configconnector-operator-system", "configconnector-operator"},
		{deployment, "config-management-system", "config-management-operator"},
		{deployment, "config-management-system", "reconciler-manager"},
		{deployment, "config-management-monitoring", "otel-collector"},
		{deployment, "configsync-healthcheck-system", "configsync-healthcheck-service"},
		{deployment, "resource-group-system", "resource-group-controller-manager"},
		{deployment, "gatekeeper-system", "gatekeeper-audit"},
		{deployment, "gatekeeper-system", "gatekeeper-controller-manager"},
		{deployment, "cnrm-system", "cnrm-resource-stats-recorder"},
		{deployment, "cnrm-system", "cnrm-webhook-manager"},
		{set, "cnrm-system", "cnrm-deletiondefender"},
		{set, "cnrm-system", "cnrm-unmanaged-detector"},
		{set, "cnrm-system", "cnrm-controller-manager-" + digest(10, h.path())},
	}
	operatorUp := steps >= 3
	state.Workloads = nil
	for i, w := range all {
		if operatorUp || w.namespace != "cnrm-system" {
			state.Workloads = append(state.Workloads, kubeapi.Workload{
				Kind: w.kind, Namespace: w.namespace, Name: w.name, Ready: steps >= float64(i+1),
			})
		}
	}
	if operatorUp {
		state.ConfigConnector = fmt.Sprintf("service-%d@gcp-sa-yakima.iam.gserviceaccount.com", projectNumber)
	}
	if steps < float64(len(all)) && len(state.Nodes) > 0 {
		state.Nodes[0].Taint = "cloud.google.com/gke-quick-remove"
	}
}

// hostOperation is the record of a create or a delete.
type hostOperation struct {
	hostID
	ID        string    `json:"id"`
	Delete    bool      `json:"delete,omitempty"`
	RequestID string    `json:"requestId,omitempty"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Error     string    `json:"error,omitempty"`
	// Hidden is when the API forgets it, if ever.
	Hidden   time.Time     `json:"hidden,omitzero"`
	Response *hostResource `json:"response,omitempty"`
}

func (op *hostOperation) path() string { return op.parent() + "/operations/" + op.ID }

func (op *hostOperation) visibleAt(now time.Time) bool {
	return op.Hidden.IsZero() || now.Before(op.Hidden)
}

func (op *hostOperation) view(now time.Time) document {
	v := document{"name": op.path(), "done": !now.Before(op.End), "metadata": document{
		"@type": hostType + "OperationMetadata", "apiVersion": "v1", "createTime": timestamp(op.Start), "target": op.hostID.path(),
	}}
	if now.Before(op.End) {
		return v
	}
	v.set("metadata.endTime", timestamp(op.End))
	switch {
	case op.Error != "":
		v["error"] = document{"code": 9, "message": op.Error}
	case op.Delete:
		v.set("response.@type", "type.googleapis.com/google.protobuf.Empty")
	default:
		v["response"] = convert[document](op.Response)
		v.set("response.@type", hostType+"KrmApiHost")
	}
	return v
}

// hostFailure returns the error of a failed create as the service gives it: with the log of the
// Terraform that it runs itself, in which the cause, if it is there at all, is one line.
func hostFailure(id hostID, cause string) string {
	const resource = "google_container_cluster.acp_cluster"
	var log strings.Builder
	log.WriteString("unexpected error occurred while waiting for SLM operation: errored while waiting for operation: " +
		"Operation failed with error:\n" +
		"generic::invalid_argument: terraform apply failed, error: exit status 1, stderr:\n\n")
	fmt.Fprintf(&log, "Error: Error waiting for creating GKE cluster: %s\n\n", cmp.Or(cause, "Failed to create cluster"))
	log.WriteString(`  on main.tf line 32, in resource "google_container_cluster" "acp_cluster":` + "\n\n, stdout:\n")
	fmt.Fprintf(&log, "%s: Creating...\n", resource)
	for elapsed := 10 * time.Second; elapsed <= 5*time.Minute; elapsed += 10 * time.Second {
		fmt.Fprintf(&log, "%s: Still creating... [%s elapsed]\n", resource, elapsed)
	}
	fmt.Fprintf(&log, "\nSubsequent cleanup of %s succeeded", id.path())
	return log.String()
}

// keepRecord puts one of this service's records in the world.
func (w *world) keepRecord(path string, record any) {
	w.commit(change{Records: map[string]json.RawMessage{hostService + "/" + path: encode(record)}})
}

// recordAt returns the record at path, or nil.
func recordAt[T any](w *world, path string) *T {
	record := new(T)
	if decode(w.records[hostService+"/"+path], record) != nil {
		return nil
	}
	return record
}

// recordsOf returns, in order, a collection's records in a location, or with "-" in all.
func recordsOf[T any](w *world, project, location, collection string) (found []*T) {
	for _, key := range slices.Sorted(maps.Keys(w.records)) {
		path, ours := strings.CutPrefix(key, hostService+"/")
		atLocation := location == "-" || segmentAfter(path, "locations") == location
		prefix := hostID{Project: project, Location: segmentAfter(path, "locations")}.parent() + "/" + collection + "/"
		if !ours || !atLocation || !strings.HasPrefix(path, prefix) {
			continue
		}
		if record := recordAt[T](w, path); record != nil {
			found = append(found, record)
		}
	}
	return found
}

// host returns an instance that exists now, or nil.
func (w *world) host(id hostID, now time.Time) *host {
	if h := recordAt[host](w, id.path()); h != nil && h.existsAt(now) {
		return h
	}
	return nil
}
