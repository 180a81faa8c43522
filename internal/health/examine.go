package health

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/base/lazy"
	"slipway/internal/gcp"
	"slipway/internal/owner"
)

// clockSkew is how far this machine's clock may be behind Google's.
const clockSkew = 6 * time.Minute

// Reading is one look at a cluster and at GKE's record of operations.
type Reading struct {
	// Cluster is nil if it does not exist.
	Cluster *container.Cluster
	// Operations are those on the cluster and its pools, as gcp.History.Of gives them.
	Operations []*container.Operation
	// HistoryComplete is true if the list of operations was read, and had no missingZones.
	HistoryComplete bool
	// VMs has an entry for each pool whose machines could be counted.
	VMs map[string]gcp.VMs
	// HasWorkloads is true if the cluster's Kubernetes API shows a workload that is not Google's.
	HasWorkloads bool
	// At is when the look was taken.
	At    time.Time
	Clock clock.Clock
	// Waited is true if the caller has already given the resource its time to settle.
	Waited bool
}

// Origin is how a pool came to be in its cluster.
type Origin int

// The origins.
const (
	OriginUnknown Origin = iota
	CameWithCluster
	AddedLater
)

// Evidence is what a Reading shows of one cluster or pool. What could not be
// read keeps its zero value, which proves nothing.
type Evidence struct {
	Health
	IsPool   bool
	Instance Instance
	// Age is the time since its create began. It is wall time even in the simulator.
	Age      time.Duration
	AgeKnown bool
	// HistoryComplete is true if GKE's record of operations was read whole.
	HistoryComplete bool
	// CreateFound is true if that record holds the create of this very instance.
	CreateFound bool
	// CreateError is what that create ended with, or "" if it has not failed.
	CreateError string
	// ReportsCreateError is true if the resource's own message is that error.
	ReportsCreateError bool
	// OtherWork is true if any operation but a delete has been on it since, even one that failed.
	OtherWork bool
	// Settling is true while it has time left to recover from "component … is unhealthy".
	Settling bool

	// Recovered and HasWorkloads show that a cluster has run. They are false for a pool.
	Recovered, HasWorkloads bool

	// The rest is for pools only.
	VMsCounted bool
	VMsRunning int
	Origin     Origin
}

// Examine derives the evidence on the cluster, or on its pool of that name.
func Examine(reading Reading, poolName string) Evidence {
	pool := gcp.PoolOf(reading.Cluster, poolName)
	if poolName != "" && slices.ContainsFunc(reading.Operations, hidesItsPool) {
		reading.HistoryComplete = false
	}
	evidence := Evidence{Health: OfCluster(reading.Cluster), IsPool: poolName != "", HistoryComplete: reading.HistoryComplete}
	if evidence.IsPool {
		evidence.Health = OfPool(pool)
	}
	if !evidence.Exists {
		return evidence
	}

	create := reading.createOf(poolName)
	if create != nil {
		evidence.CreateFound = true
		evidence.CreateError = gcp.Complaint(create)
		evidence.ReportsCreateError = sameError(evidence.CreateError, evidence.Message)
		evidence.OtherWork = reading.otherWork(create, poolName)
	}
	if created := reading.created(create, poolName); !created.IsZero() {
		evidence.Age = reading.At.Sub(created)
		evidence.AgeKnown = evidence.Age > -clockSkew
	}
	evidence.Settling = reading.settling(evidence.Health, poolName)
	if !evidence.IsPool {
		evidence.Instance = ClusterInstance(reading.Cluster)
		evidence.Recovered, evidence.HasWorkloads = owner.Read(reading.Cluster.ResourceLabels).Recovered(), reading.HasWorkloads
		return evidence
	}

	vms, counted := reading.VMs[poolName]
	evidence.VMsCounted, evidence.VMsRunning = counted, vms.Running
	if !reading.showsEveryCreate() {
		create = nil
	}
	evidence.Instance = poolInstance(pool, create)
	evidence.Origin = origin(pool, create)
	return evidence
}

// hidesItsPool reports whether op creates or deletes a pool, and does not say which.
func hidesItsPool(op *container.Operation) bool {
	onPool := op.OperationType == gcp.CreatePool || op.OperationType == gcp.DeletePool
	return onPool && gcp.Target(op) == ""
}

// createOf returns the operation that created the resource that exists now. It
// returns nil if the latest create on record was an earlier resource's.
func (r Reading) createOf(pool string) *container.Operation {
	create := LatestCreate(r.Operations, pool)
	if create == nil {
		return nil
	}
	// GKE gives some times in whole seconds, so only those are compared.
	ended, clusterCreated := gcp.Time(create.EndTime), gcp.Time(r.Cluster.CreateTime).Truncate(time.Second)
	if !ended.IsZero() && clusterCreated.After(ended) {
		return nil
	}
	deletedSince := slices.ContainsFunc(r.Operations, func(op *container.Operation) bool {
		succeeded := gcp.Done(op) && gcp.Complaint(op) == ""
		return succeeded && deletes(op, pool) && follows(op, create)
	})
	if deletedSince {
		return nil
	}
	return create
}

// deletes reports whether op deletes the pool or its whole cluster.
func deletes(op *container.Operation, pool string) bool {
	if op.OperationType == gcp.DeletePool {
		return pool != "" && gcp.Target(op) == pool
	}
	return op.OperationType == gcp.DeleteCluster
}

// otherWork reports whether any operation on the resource may have followed its
// create. Work on a pool is work on its cluster too.
func (r Reading) otherWork(create *container.Operation, pool string) bool {
	return slices.ContainsFunc(r.Operations, func(op *container.Operation) bool {
		if op == create || deletes(op, pool) {
			return false
		}
		if pool != "" && gcp.Target(op) != pool {
			return false
		}
		started := gcp.Time(op.StartTime)
		// Any other create of the name was an earlier instance's, even where the times are too coarse to show it.
		builtEarlierOne := op.OperationType == create.OperationType && gcp.Target(op) == gcp.Target(create)
		return started.IsZero() || (!builtEarlierOne && !started.Before(gcp.Time(create.StartTime)))
	})
}

// created returns the earliest time that GKE gives for the resource's creation,
// or the zero Time. create may be nil.
func (r Reading) created(create *container.Operation, pool string) time.Time {
	var times []time.Time
	if create != nil {
		times = append(times, gcp.Time(create.StartTime))
	}
	createdWithCluster := create != nil && create.OperationType == gcp.CreateCluster
	if pool == "" || createdWithCluster {
		times = append(times, gcp.Time(r.Cluster.CreateTime))
	}
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (r Reading) settling(resource Health, pool string) bool {
	last := Latest(r.Operations, pool)
	if last == nil || r.Waited {
		return false
	}
	// An operation that does not say when it ended may have ended just now.
	var sinceEnd time.Duration
	if ended := gcp.Time(last.EndTime); !ended.IsZero() {
		sinceEnd = r.Clock.Modelled(r.At.Sub(ended))
	}
	return Outcome(Present, last, resource, sinceEnd).State == Settling
}

// showsEveryCreate reports whether the latest create in the record is sure to
// be the latest that there was.
func (r Reading) showsEveryCreate() bool {
	return r.HistoryComplete && !slices.ContainsFunc(r.Operations, func(op *container.Operation) bool {
		return op.OperationType == "" || gcp.Time(op.StartTime).IsZero()
	})
}

// origin says where a pool came from. create is nil unless it is surely the pool's.
func origin(pool *container.NodePool, create *container.Operation) Origin {
	switch {
	case pool.Config != nil && owner.MarksTemporaryPool(pool.Config.ResourceLabels):
		return CameWithCluster
	case create == nil:
		return OriginUnknown
	case create.OperationType == gcp.CreateCluster:
		return CameWithCluster
	}
	return AddedLater
}

// sameError reports whether an operation and a resource tell of one error. GKE
// may shorten either, or put the error's source in front of it.
func sameError(ofOperation, ofResource string) bool {
	operation, resource := gist(ofOperation), gist(ofResource)
	if operation == "" || resource == "" {
		return false
	}
	return strings.HasPrefix(operation, resource) || strings.HasPrefix(resource, operation)
}

// errorSource matches short labels such as "Google Compute Engine: " or "us-east1-b: Deploy error: ".
var errorSource = lazy.Regexp(`^([^\s:]+( [^\s:]+){0,2}: )+`)

// gist returns an error's first line, without its source and its full stop.
// A line that ends in a colon heads many errors, so the next is taken with it.
func gist(message string) string {
	var line string
	for next := range strings.Lines(strings.TrimSpace(message)) {
		line = strings.TrimSpace(line + " " + next)
		if !strings.HasSuffix(line, ":") {
			break
		}
	}
	line = strings.Join(strings.Fields(line), " ")
	return strings.TrimRight(errorSource().ReplaceAllString(line, ""), ".…")
}
