package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/api/container/v1"
)

// Modelled durations. Creates and deletes are published samples from real GKE;
// no sample of an update was found, so those are assumed.
const (
	createZonalTime     = 6*time.Minute + 29*time.Second
	createRegionalTime  = 6*time.Minute + 18*time.Second
	createAutopilotTime = 8*time.Minute + 4*time.Second
	createPoolTime      = 90 * time.Second
	deletePoolTime      = 4*time.Minute + 17*time.Second
	deleteClusterTime   = 3*time.Minute + 9*time.Second

	settingTime       = 10 * time.Second
	resizeTime        = time.Minute
	updateClusterTime = 2 * time.Minute
	updateNodesTime   = 3 * time.Minute
	upgradeMasterTime = 8 * time.Minute

	settleTime = 90 * time.Second
)

// maxConcurrent is how many operations one cluster runs at once.
const maxConcurrent = 5

const (
	createClusterOp = "CREATE_CLUSTER"
	deleteClusterOp = "DELETE_CLUSTER"
	createPoolOp    = "CREATE_NODE_POOL"
	deletePoolOp    = "DELETE_NODE_POOL"
	updateClusterOp = "UPDATE_CLUSTER"
	upgradeMasterOp = "UPGRADE_MASTER"
	upgradeNodesOp  = "UPGRADE_NODES"
)

// operation is the record of work on a cluster, or on one of its pools.
type operation struct {
	clusterID
	Pool  string    `json:"pool,omitempty"`
	ID    string    `json:"id"`
	Type  string    `json:"type"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Done  bool      `json:"done,omitempty"`
	// StatusBefore is the target's status before the operation.
	StatusBefore string `json:"was,omitempty"`
	// Call and Body are the update to make at the end.
	Call string   `json:"call,omitempty"`
	Body document `json:"body,omitempty"`
	// Nodes is how many nodes the update recreates.
	Nodes int64 `json:"nodes,omitempty"`
	// Outcome is how it ends, and Affected the pools that this concerns.
	Outcome  Outcome  `json:"outcome,omitzero"`
	Affected []string `json:"spoils,omitempty"`
	// Aftermath is when the resource that it left in ERROR recovers or is removed.
	Aftermath time.Time `json:"aftermath,omitzero"`
	// Expired hides the record from the API.
	Expired bool `json:"expired,omitempty"`

	rendering sync.Once
	rendered  json.RawMessage
}

// due returns when the operation next changes the world; zero if never.
func (op *operation) due() time.Time {
	if op.Done {
		return op.Aftermath
	}
	return op.End
}

// busyWith has the words for those kinds of operation that GKE names when it refuses other work.
var busyWith = map[string]string{
	createPoolOp: "creating a node pool for", deletePoolOp: "deleting a node pool for", upgradeMasterOp: "upgrading",
}

// checkIdle refuses work on a pool, or with pool "" on the whole cluster, that must wait.
func (p *project) checkIdle(record *cluster, pool string) error {
	ops := p.running[record.key()]
	for _, op := range ops {
		if pool != "" && op.Pool != "" && op.Pool != pool {
			continue
		}
		if doing, named := busyWith[op.Type]; named {
			return busy("Operation %s is currently %s cluster %s. Please wait and try again once it is done.", op.ID, doing, record.Name)
		}
		return busy("Cluster is running incompatible operation %s.", op.ID)
	}
	if len(ops) >= maxConcurrent {
		return exhausted("Too many operations: cluster %q hits the concurrent operations quota %d.", record.Name, maxConcurrent)
	}
	return nil
}

// start begins op on a private copy of its cluster, and puts both in the world.
func (c *Cloud) start(op *operation, record *cluster, usual time.Duration, now time.Time) *operation {
	c.advanceKubernetes(record.clusterID, now)
	serial := c.world.nextSerial()
	op.clusterID = record.clusterID
	op.ID = fmt.Sprintf("operation-%d-%s", now.UnixMilli(), uuid(fmt.Sprintf("%08x", serial)+digest(24, serial, op.path())))
	op.Start, op.End = now, now.Add(c.wall(cmp.Or(op.Outcome.Takes, usual)))
	op.Expired = op.Outcome.Unrecorded

	status := record.statusOf(op.Pool)
	op.StatusBefore = *status
	switch op.Type {
	case createClusterOp, createPoolOp:
		*status = provisioning
		c.provision(op, record)
	case deleteClusterOp, deletePoolOp:
		c.world.commit(change{Deletions: []Deletion{record.deletion(op.Pool, now)}})
		*status = stopping
	default:
		*status = reconciling
	}
	c.world.commit(change{Cluster: record, Operation: op})
	return op
}

// provision schedules the VMs of the pools that op creates.
func (c *Cloud) provision(op *operation, record *cluster) {
	o := op.Outcome
	for _, pool := range record.Resource.NodePools {
		if op.Pool != "" && op.Pool != pool.Name {
			continue
		}
		pool.Status = provisioning
		n := record.Nodes[pool.Name]
		n.Seed, n.Created = c.world.serial, op.Start
		n.Up = op.Start.Add(op.End.Sub(op.Start) * 6 / 10) // VMs run before the health checks begin.
		if o.Pools != nil && !o.Pools(pool) {
			continue
		}
		op.Affected = append(op.Affected, pool.Name)
		n.Unregistered = o.Unregistered
		n.Down = o.Unregistered == "" && (o.leaves() == Broken || o.leaves() == Nothing)
		if o.VMError != nil {
			n.Error, n.ErrorFrom = o.VMError, op.Start.Add(min(c.wall(20*time.Second), op.End.Sub(op.Start)/2))
		}
	}
	if o.VMError != nil && o.Message == "" && o.leaves() != Healthy {
		op.Outcome.Message = record.vmFailure(op.Affected, o)
	}
}

// advance finishes whatever was due by now.
func (c *Cloud) advance(now time.Time) {
	w := c.world
	for len(w.agenda) > 0 && !w.agenda[0].due().After(now) {
		if op, isCurrent := w.popAgenda(); isCurrent {
			c.step(op, op.due())
		}
	}
}

// step ends an operation, or carries out its aftermath.
func (c *Cloud) step(previous *operation, now time.Time) {
	c.advanceKubernetes(previous.clusterID, now)
	op := clone(previous)
	op.Done, op.Aftermath, op.Body = true, time.Time{}, nil
	op.Expired = op.Expired || op.Outcome.Expires
	if !previous.Done {
		op.End = now
	}
	record := c.world.project(op.Project).clusters[op.key()]
	if record == nil || (op.Pool != "" && record.pool(op.Pool) == nil) {
		c.world.commit(change{Operation: op})
		return
	}

	record = clone(record)
	leaves, gone := op.Outcome.leaves(), false
	switch {
	case previous.Done && leaves == Settling:
		op.moveStatus(record, failed, running)
	case previous.Done:
		gone = *record.statusOf(op.Pool) == failed
	case op.Type == createClusterOp || op.Type == createPoolOp:
		gone = c.finishCreate(op, record)
	case op.Type == deleteClusterOp || op.Type == deletePoolOp:
		gone = leaves != Broken
		*record.statusOf(op.Pool) = op.StatusBefore
	default:
		*record.statusOf(op.Pool) = op.StatusBefore
		if leaves != Broken {
			record = c.finishUpdate(previous, record)
		}
	}

	if gone && op.Pool == "" {
		c.world.commit(change{Operation: op, Removed: &op.clusterID})
		return
	}
	if gone {
		record.removePool(op.Pool)
	}
	c.world.commit(change{Operation: op, Cluster: record})
	if !previous.Done && op.Outcome.ThenBusy > 0 {
		c.start(&operation{Type: upgradeMasterOp}, clone(record), op.Outcome.ThenBusy, now)
	}
}

// statusOf points at the status of a pool, or with pool "" of the cluster.
func (c *cluster) statusOf(pool string) *string {
	if pool == "" {
		return &c.Resource.Status
	}
	return &c.pool(pool).Status
}

// finishCreate leaves what the outcome says, and reports whether that is nothing.
func (c *Cloud) finishCreate(op *operation, record *cluster) (gone bool) {
	for _, pool := range record.Resource.NodePools {
		if pool.Status == provisioning && (op.Pool == "" || op.Pool == pool.Name) {
			pool.Status = running
			if n := record.Nodes[pool.Name]; n.Up.After(op.End) {
				n.Up = op.End
			}
		}
	}
	*record.statusOf(op.Pool) = running
	switch o := op.Outcome; o.leaves() {
	case Nothing:
		return true
	case Settling:
		op.Aftermath = op.End.Add(c.wall(cmp.Or(o.After, settleTime)))
		op.moveStatus(record, running, failed)
	case Broken:
		if o.After > 0 {
			op.Aftermath = op.End.Add(c.wall(o.After))
		}
		op.moveStatus(record, running, failed)
	}
	return false
}

// moveStatus moves what op's outcome concerns from one status to another.
func (op *operation) moveStatus(record *cluster, from, to string) {
	var message string
	var conditions []*container.StatusCondition
	if to == failed {
		message, conditions = op.Outcome.Message, op.Outcome.conditions()
	}
	if r := record.Resource; op.Pool == "" && !op.Outcome.SparesCluster && r.Status == from {
		r.Status, r.StatusMessage, r.Conditions = to, message, conditions
	}
	for _, pool := range record.Resource.NodePools {
		if slices.Contains(op.Affected, pool.Name) && pool.Status == from {
			pool.Status, pool.StatusMessage, pool.Conditions = to, message, conditions
		}
	}
}
