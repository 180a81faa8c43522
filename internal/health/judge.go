// Package health decides how work on a cluster or pool went. An operation's
// word is evidence, not a verdict: the resource is always looked at too.
package health

import (
	"cmp"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/lazy"
	"slipway/internal/gcp"
)

const (
	// SettleTime is how long a resource that GKE called unhealthy gets to recover.
	SettleTime = 5 * time.Minute
	// lagTime is how long a status may trail the operation that changed it.
	lagTime = 30 * time.Second
)

// The statuses of clusters and pools that slipway acts on.
const (
	Provisioning = "PROVISIONING"
	Running      = "RUNNING"
	Reconciling  = "RECONCILING"
	Stopping     = "STOPPING"
	Error        = "ERROR"
)

// Health is how a cluster or pool looks. The zero Health is one that is absent.
type Health struct {
	Exists bool
	// Status is "" if GKE gave none.
	Status  string
	Message string
}

func newHealth(status, message string, conditions []*container.StatusCondition) Health {
	if status == "STATUS_UNSPECIFIED" {
		status = ""
	}
	return Health{Exists: true, Status: status, Message: cmp.Or(message, gcp.Conditions(conditions))}
}

// OfCluster returns the health of a cluster, which may be nil.
func OfCluster(cluster *container.Cluster) Health {
	if cluster == nil {
		return Health{}
	}
	return newHealth(cluster.Status, cluster.StatusMessage, cluster.Conditions)
}

// OfPool returns the health of a pool, which may be nil.
func OfPool(pool *container.NodePool) Health {
	if pool == nil {
		return Health{}
	}
	return newHealth(pool.Status, pool.StatusMessage, pool.Conditions)
}

// InFlux reports whether GKE is working on the resource.
func (h Health) InFlux() bool {
	return h.Status == Provisioning || h.Status == Reconciling || h.Status == Stopping
}

// Troubled reports whether the resource has come to rest short of RUNNING.
func (h Health) Troubled() bool { return h.Status != "" && h.Status != Running && !h.InFlux() }

// Goal is what work was meant to achieve.
type Goal int

// The goals.
const (
	Present Goal = iota
	Absent
)

// State is where work stands.
type State int

// The states. Pending and Settling mean: look again.
const (
	Pending State = iota
	Settling
	Succeeded
	Failed
)

// Verdict is how work went.
type Verdict struct {
	State State
	// Complaint is GKE's own words, whole. With Succeeded they are only a note.
	Complaint string
}

var unhealthy = lazy.Regexp(`(?is)\bcomponent\b.{0,300}?\bis\s+unhealthy`)

// MaySettle reports whether a complaint is of the one kind that tends to pass.
func MaySettle(complaint string) bool { return unhealthy().MatchString(complaint) }

// Outcome judges work from its operation, which is nil if unknown or forgotten,
// and from the resource as read after it. sinceEnd is the time since the
// operation ended or, without one, since the resource was first seen at rest.
func Outcome(goal Goal, op *container.Operation, resource Health, sinceEnd time.Duration) Verdict {
	if op != nil && !gcp.Done(op) {
		return Verdict{State: Pending}
	}
	if goal == Absent {
		return deleteOutcome(gcp.Complaint(op), resource, sinceEnd)
	}
	return buildOutcome(gcp.Complaint(op), resource, sinceEnd)
}

// mayStillChange reports whether a status that shows work under way is to be
// believed. After an operation has failed, it is believed only briefly.
func mayStillChange(complaint string, sinceEnd time.Duration) bool {
	return complaint == "" || sinceEnd < lagTime
}

func deleteOutcome(complaint string, resource Health, sinceEnd time.Duration) Verdict {
	switch {
	case !resource.Exists:
		return Verdict{Succeeded, complaint}
	case resource.Status == Stopping && mayStillChange(complaint, sinceEnd):
		return Verdict{State: Pending}
	}
	return Verdict{Failed, cmp.Or(complaint, resource.Message, "the delete ended, but it still exists")}
}

// buildOutcome judges a create or an update.
func buildOutcome(complaint string, resource Health, sinceEnd time.Duration) Verdict {
	switch {
	case !resource.Exists:
		return Verdict{Failed, cmp.Or(complaint, "the work ended without an error, but it does not exist")}
	case resource.Status == Running:
		return Verdict{Succeeded, complaint}
	case resource.Status == "" && complaint == "":
		return Verdict{State: Succeeded}
	case resource.Status == Stopping:
		return Verdict{Failed, cmp.Or(complaint, resource.Message, "it is being deleted")}
	case resource.Status == Reconciling:
		return Verdict{State: Pending}
	case resource.Status == Provisioning && mayStillChange(complaint, sinceEnd):
		return Verdict{State: Pending}
	}
	complaint = cmp.Or(complaint, resource.Message, "its status is "+resource.Status)
	if MaySettle(complaint) && sinceEnd < SettleTime {
		return Verdict{Settling, complaint}
	}
	return Verdict{Failed, complaint}
}
