package plan

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// Kind is what a step does.
type Kind string

// The kinds of step that change clusters, pools and what runs on them.
const (
	CreateCluster Kind = "create-cluster"
	UpdateCluster Kind = "update-cluster"
	// DeleteCluster takes all the pools of LiveCluster with it.
	DeleteCluster Kind = "delete-cluster"
	CreatePool    Kind = "create-pool"
	UpdatePool    Kind = "update-pool"
	DeletePool    Kind = "delete-pool"
	// Drain moves a pool's pods to the other nodes, within their disruption budgets.
	Drain Kind = "drain"
	// RespectBudgets has GKE honour disruption budgets when it deletes the pool.
	// It stands in for Drain where the Kubernetes API cannot be used.
	RespectBudgets Kind = "respect-budgets"
)

// The kinds of step that keep records, wait and look.
const (
	// RecordRoll writes into the cluster's labels which pool is about to be a bridge.
	RecordRoll Kind = "record-roll"
	// Uncordon takes back a drain that will not be finished.
	Uncordon Kind = "uncordon"
	// WriteLabels writes the user's labels and slipway's record of what is declared.
	WriteLabels Kind = "write-labels"
	// Await waits for work that is already running.
	Await Kind = "await"
	// Reconcile makes the in-place changes that can be known only once the steps
	// before it are done, such as what a create call cannot carry. Often there are none.
	Reconcile Kind = "reconcile"
	// Verify proves that a pool, or a cluster with its pools, is ready.
	Verify Kind = "verify"
	// ReportBroken explains a resource that is in trouble and is kept. It always fails.
	ReportBroken Kind = "report-broken"
)

// Purpose is why a step is taken.
type Purpose string

// The purposes.
const (
	// AsDeclared is a plain create or update of what the files declare.
	AsDeclared Purpose = ""
	// Replacing deletes a cluster or pool, then creates it again.
	Replacing Purpose = "replacing"
	// ReplacingCreateFirst creates a successor beside the old cluster or pool, then deletes that.
	ReplacingCreateFirst Purpose = "succeeding"
	// Rebuilding deletes what never came up, then creates it again.
	Rebuilding Purpose = "rebuilding"
	// Bridging is for the temporary pool that holds a replaced pool's pods.
	Bridging Purpose = "bridging"
	// TemporaryDefault is for a default pool that is built only to be deleted.
	TemporaryDefault Purpose = "temporary-default"
	// RemovingDefault deletes an existing default pool, for remove_default_node_pool.
	RemovingDefault Purpose = "removing-default"
	// Pruning deletes what is no longer declared, or what Terraform's plan deletes.
	Pruning Purpose = "pruning"
	// Destroying deletes what is declared, for slipway destroy.
	Destroying Purpose = "destroying"
	// Preparing makes way for a later step. It is a minor version that the control
	// plane passes through, a pool that has to keep up with it, or the proof of
	// readiness that comes before a delete.
	Preparing Purpose = "preparing"
	// Vacating waits for a delete that GKE has already begun, which frees a name.
	Vacating Purpose = "vacating"
)

// Step is one piece of work on one cluster or pool.
type Step struct {
	Kind    Kind
	Purpose Purpose
	// ID is what the step acts on: for a bridge or a superseded pool, that pool.
	ID spec.ID
	// Cluster and Pool hold the decision that the step serves. Pool is nil for
	// a step on the cluster itself.
	Cluster *Cluster
	Pool    *Pool

	// LiveCluster and LivePool are what ID names now. They are nil for what does
	// not exist yet, and for what could not be read.
	LiveCluster *container.Cluster
	LivePool    *container.NodePool
	// Changes is what an update changes. On the delete and the create of a
	// replacement, it is what differs.
	Changes []spec.Change
	// Request is the pool that CreatePool asks for, with its name and starting size.
	Request *container.NodePool
	// Inline is true for a CreatePool that is part of its cluster's create call.
	Inline bool
	// Version is the minor version that a Preparing UpdateCluster stops at.
	Version spec.Version
	// Prepares lists the cluster's arguments that a Preparing UpdatePool makes way for.
	Prepares []string
	// Deletion is what a drain or a delete asks of the gate.
	Deletion gate.Request
	// InPlaceOf is the delete that a successor is created for, as if it came first.
	// It is never run. The successor is built only if the gate would still allow it.
	InPlaceOf *Step
	// Operation is what Await waits for. It is nil if only the status tells of work.
	Operation *container.Operation

	// Needs lists the steps that must have succeeded before this one starts.
	Needs []*Step
	// After lists the steps that must have ended, well or not.
	After []*Step
}

// Decision returns the decision that the step serves.
func (s *Step) Decision() *Decision {
	if s.Pool != nil {
		return &s.Pool.Decision
	}
	return &s.Cluster.Decision
}

// Address returns the Terraform address that the step serves, or "".
func (s *Step) Address() string { return s.Decision().Address }

// WantCluster returns the declared cluster, or nil.
func (s *Step) WantCluster() *spec.Cluster { return s.Cluster.Want }

// WantPool returns the declared pool that the step serves, or nil.
func (s *Step) WantPool() *spec.Pool {
	if s.Pool == nil {
		return nil
	}
	return s.Pool.Want
}

// Follows reports whether s starts only once other has ended. If neither of two
// steps follows the other, they may run at the same time.
func (s *Step) Follows(other *Step) bool {
	return s != other && slices.Contains(inOrder([]*Step{s}), other)
}

// Steps returns all the steps of the plan, each after those that it waits for.
func (p *Plan) Steps() []*Step {
	var steps []*Step
	for _, c := range p.Clusters {
		steps = append(steps, c.Steps...)
	}
	return inOrder(steps)
}

// inOrder returns steps with all that they wait for, each after its own predecessors.
func inOrder(steps []*Step) []*Step {
	ordered := make([]*Step, 0, len(steps))
	visited := make(map[*Step]bool, len(steps))
	var visit func([]*Step)
	visit = func(steps []*Step) {
		for _, step := range steps {
			if visited[step] {
				continue
			}
			visited[step] = true
			visit(step.Needs)
			visit(step.After)
			ordered = append(ordered, step)
		}
	}
	visit(steps)
	return ordered
}

// A sequence adds steps to a cluster, each needing the one before. A copy of a
// sequence is a branch, which runs beside the original.
type sequence struct {
	cluster *Cluster
	// pool is nil for steps on the cluster itself.
	pool *Pool
	// last holds what the next step needs.
	last []*Step
}

// branch returns a sequence for the steps of pool, which starts where s is now.
func (s *sequence) branch(pool *Pool) *sequence {
	return &sequence{cluster: s.cluster, pool: pool, last: s.last}
}

// add adds a step on the sequence's own cluster or pool.
func (s *sequence) add(kind Kind, purpose Purpose) *Step {
	if s.pool == nil {
		return s.addOn("", kind, purpose)
	}
	return s.addOn(s.pool.ID.Pool, kind, purpose)
}

// addOn adds a step on the pool of that name, or with "" on the cluster.
func (s *sequence) addOn(pool string, kind Kind, purpose Purpose) *Step {
	c := s.cluster
	step := &Step{Kind: kind, Purpose: purpose, ID: c.ID.WithPool(pool), Cluster: c, Pool: s.pool, Needs: slices.Clip(s.last)}
	// A cluster that is built anew has nothing live until then.
	if !c.Action.Builds() || kind == DeleteCluster {
		step.LiveCluster = c.Seen.Cluster
	}
	if pool != "" && kind != CreatePool {
		step.LivePool = gcp.PoolOf(step.LiveCluster, pool)
	}
	if decision := step.Decision(); decision.first == nil {
		decision.first = step
	}
	c.Steps = append(c.Steps, step)
	s.last = []*Step{step}
	return step
}

// end returns the sequence's latest step, or nil.
func (s *sequence) end() *Step {
	if len(s.last) == 0 {
		return nil
	}
	return s.last[len(s.last)-1]
}
