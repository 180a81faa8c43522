package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"
)

// Outcome is how an operation ends. The zero value is success in the usual time.
type Outcome struct {
	// Takes is its modelled duration.
	Takes time.Duration `json:"takes,omitempty"`
	// Message is the error that it ends with.
	Message string `json:"message,omitempty"`
	// Leaves defaults to Broken when there is a Message or a VMError, and to Healthy otherwise.
	Leaves Remains `json:"leaves,omitempty"`
	// After is how long a Settling resource takes (90 s by default), or when
	// GKE removes a Broken one (by default never).
	After time.Duration `json:"after,omitempty"`
	// VMError keeps the VMs of a create from coming up. The instance groups
	// report it after 20 modelled seconds, and it gives Message its default.
	VMError *VMError `json:"vmError,omitempty"`
	// Unregistered has the VMs of a create run without ever joining the cluster.
	Unregistered Unregistered `json:"unregistered,omitempty"`
	// Pools limits the harm of a create to the pools that it picks. It must not call the Cloud.
	Pools func(*container.NodePool) bool `json:"-"`
	// SparesCluster leaves a new cluster RUNNING whatever becomes of its pools.
	SparesCluster bool `json:"sparesCluster,omitempty"`
	// Unrecorded makes the operation answer 404 from the start, and Expires from its end.
	Unrecorded bool `json:"unrecorded,omitempty"`
	Expires    bool `json:"expires,omitempty"`
	// ThenBusy has GKE follow it with an operation of its own, for this long.
	ThenBusy time.Duration `json:"thenBusy,omitempty"`
}

// Remains is what an operation leaves.
type Remains string

const (
	// Healthy means that the work was done, whatever the operation says.
	Healthy Remains = "healthy"
	// Broken means ERROR with no VM running after a create, and no effect after an update or delete.
	Broken Remains = "broken"
	// Settling means that what was created shows ERROR for a while, and then RUNNING.
	Settling Remains = "settling"
	// Nothing means that what was being created is gone.
	Nothing Remains = "nothing"
)

// Unregistered is why running VMs do not become nodes.
type Unregistered string

const (
	// NoEgress means that they reach neither Google's APIs nor the control plane.
	NoEgress Unregistered = "no-egress"
	// NoScopes means that their network is fine and their credentials are not.
	NoScopes Unregistered = "no-scopes"
)

// VMError is why Compute Engine cannot create a VM.
type VMError struct {
	// Code is Compute Engine's, such as QUOTA_EXCEEDED.
	Code string `json:"code"`
	// Message may hold {project}, {region}, {zone} and {instance}.
	Message string `json:"message"`
	// Zones are those whose instance groups report it. With none, all do.
	Zones []string `json:"zones,omitempty"`
}

func vmError(code, message string) *VMError { return &VMError{Code: code, Message: message} }

// showsIn reports whether the instance group of a zone reports the error.
func (e *VMError) showsIn(zone string) bool {
	return len(e.Zones) == 0 || slices.Contains(e.Zones, zone)
}

// Stockout is the error of a zone that has run out of a machine type.
func Stockout() *VMError {
	return vmError("ZONE_RESOURCE_POOL_EXHAUSTED", "The zone 'projects/{project}/zones/{zone}' does not have enough resources "+
		"available to fulfill the request. Try a different zone, or try again later.")
}

// QuotaExceeded is the error of a VM that would pass a regional quota.
func QuotaExceeded(metric string, limit float64) *VMError {
	return vmError("QUOTA_EXCEEDED", fmt.Sprintf("Quota '%s' exceeded.  Limit: %.1f in region {region}.", metric, limit))
}

// RangeExhausted is the error of a VM for which a subnet's range has no room.
func RangeExhausted(subnetwork string) *VMError {
	return vmError("IP_SPACE_EXHAUSTED", fmt.Sprintf("IP space of '%s' is exhausted.", subnetwork))
}

// Unhealthy is the complaint that GKE has ended creates with even though they worked.
const Unhealthy = "All cluster resources were brought up, but the cluster API is reporting that: " +
	`component "kube-apiserver" from endpoint "gke-3f9c2a7e51d04b68a1c7-84d2" is unhealthy
goroutine 7214503 [running]:
runtime/debug.Stack(0xc0241b7a10, 0x3, 0x30)
	third_party/go/gc/src/runtime/debug/stack.go:24 +0xa7
google3/cloud/kubernetes/engine/common/errdesc.(*GKEErrorDescriptor).createErr(0xc000a3c280, 0xc01d5e2f60)
	cloud/kubernetes/engine/common/error_desc.go:199 +0x26
created by google3/cloud/kubernetes/engine/server.(*ClusterServer).CreateNodePool
	cloud/kubernetes/engine/server/server.go:1802 +0xe31
`

func (o Outcome) leaves() Remains {
	if o.Message != "" || o.VMError != nil {
		return cmp.Or(o.Leaves, Broken)
	}
	return cmp.Or(o.Leaves, Healthy)
}

// failureCode is one kind of failure in each of GKE's vocabularies.
type failureCode struct {
	// number and canonical are a google.rpc.Code and its name.
	number    int64
	canonical string
	// condition is the code of a StatusCondition, if GKE has one for it.
	condition string
}

func (o Outcome) code() failureCode {
	switch code := orZero(o.VMError).Code; {
	case strings.HasPrefix(code, "ZONE_RESOURCE_POOL_EXHAUSTED"):
		return failureCode{8, "RESOURCE_EXHAUSTED", "GCE_STOCKOUT"}
	case code == "QUOTA_EXCEEDED":
		return failureCode{8, "RESOURCE_EXHAUSTED", "GCE_QUOTA_EXCEEDED"}
	case code != "":
		return failureCode{9, "FAILED_PRECONDITION", ""}
	}
	return failureCode{13, "INTERNAL", ""}
}

func (o Outcome) conditions() []*container.StatusCondition {
	if o.Message == "" {
		return nil
	}
	return []*container.StatusCondition{{CanonicalCode: o.code().canonical, Code: o.code().condition, Message: o.Message}}
}

// vmFailure returns the error message of a create whose pools got no VMs.
func (c *cluster) vmFailure(pools []string, o Outcome) string {
	for ref := range c.groups() {
		if len(pools) > 0 && ref.pool == pools[0] && o.VMError.showsIn(ref.zone) {
			size := max(ref.size(), 1)
			return fmt.Sprintf("Google Compute Engine: Not all instances running in IGM after %s. Expected %d, running 0, "+
				"transitioning %[2]d. Current errors: [%s]: %s",
				cmp.Or(o.Takes, createPoolTime), size, cmp.Or(o.code().condition, o.VMError.Code), ref.describe(o.VMError, 0))
		}
	}
	return "Failed to create cluster"
}
