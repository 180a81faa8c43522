package plan

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// This file gathers the facts that the gate decides on. Planning asks it about
// what was observed. The engine asks again, on a fresh read, before each delete.

// A target is a cluster or pool that may be deleted.
type target struct {
	cluster *Cluster
	// pool is the pool's name, or "" for the cluster itself.
	pool string
	// want is the declaration that the pool belongs to, or nil.
	want *spec.Pool
}

// Witnessed is what a run has seen for itself.
type Witnessed struct {
	// SuccessorReady is true if it has verified the declared pool that the step serves.
	SuccessorReady bool
	// Created is the cluster as the run's own create left it, or nil.
	Created *container.Cluster
}

// Ask asks the gate whether the pool or cluster that step drains or deletes may go, as reading shows it.
func (p *Plan) Ask(step *Step, reading health.Reading, witnessed Witnessed) gate.Decision {
	t := target{cluster: step.Cluster, pool: step.ID.Pool}
	if step.Purpose != Bridging && step.Purpose != TemporaryDefault {
		t.want = step.WantPool()
	}
	facts := p.facts(t, reading)
	if facts.Origin == health.OriginUnknown && cameWith(witnessed.Created, reading.Cluster, step) {
		facts.Origin = health.CameWithCluster
	}
	if witnessed.SuccessorReady {
		successor := health.OfPool(gcp.PoolOf(reading.Cluster, step.Pool.ID.Pool))
		facts.SuccessorReady = successor.Exists && !successor.Troubled() && successor.Status != health.Stopping
	}
	return gate.Decide(step.Deletion, facts)
}

// cameWith reports whether the temporary pool that step deletes is still the one
// that this run's create made. created and now are the cluster then, and as just read.
func cameWith(created, now *container.Cluster, step *Step) bool {
	if created == nil || step.Pool == nil || !step.Pool.Temporary {
		return false
	}
	instance := func(cluster *container.Cluster) health.Instance {
		return health.Examine(health.Reading{Cluster: cluster}, step.ID.Pool).Instance
	}
	return !health.ClusterInstance(created).Differs(health.ClusterInstance(now)) && !instance(created).Differs(instance(now))
}

// ask asks the gate about what was observed.
func (p *Plan) ask(t target, request gate.Request) gate.Decision {
	return gate.Decide(request, p.facts(t, p.World.reading(t.cluster.Seen)))
}

// instance returns the instance of a target as it was observed, or "".
func (p *Plan) instance(t target) health.Instance {
	return examine(p.World.reading(t.cluster.Seen), t.pool).Instance
}

// examine is health.Examine, but something broken always has an instance, since
// naming that may be the only way past its protection. Where GKE gives nothing
// better, it is known by its trouble, which a replacement does not have.
func examine(reading health.Reading, pool string) health.Evidence {
	evidence := health.Examine(reading, pool)
	if evidence.Instance == "" && evidence.Troubled() {
		evidence.Instance = health.NewInstance(evidence.Status+": "+evidence.Message, "")
	}
	return evidence
}

// Instance returns the ID that --replace ADDRESS@ID takes for the cluster as it
// was observed, or for its pool of that name. It is "" if there is none.
func (p *Plan) Instance(c *Cluster, pool string) health.Instance {
	return p.instance(target{cluster: c, pool: pool})
}

func (p *Plan) facts(t target, reading health.Reading) gate.Facts {
	facts := gate.Facts{Evidence: examine(reading, t.pool)}
	if !facts.Exists {
		return facts
	}
	live := reading.Cluster
	record := owner.Read(live.ResourceLabels)
	switch {
	case p.Terraform:
		facts.Ownership = gate.InState
	case t.cluster.Owned(p.Owner, live) == nil:
		facts.Ownership = gate.Ours
	default:
		facts.Ownership = gate.NotOurs
	}
	if t.pool == "" {
		addClusterFacts(&facts, t.cluster.Want, live, record)
	} else {
		addPoolFacts(&facts, t, live, record)
	}
	return facts
}

// addClusterFacts adds what the files and the labels say of a cluster. want is nil if it is not declared.
func addClusterFacts(facts *gate.Facts, want *spec.Cluster, live *container.Cluster, record owner.Record) {
	facts.Protection.LastApplied = record.Protection
	declared := declarations(want, live)
	for _, pool := range live.NodePools {
		wanted := declared[pool.Name]
		// ABANDON keeps a pool from being deleted by itself. It still goes with its cluster.
		if wanted == nil || !wanted.Abandon {
			facts.PoolProtection.LastApplied = max(facts.PoolProtection.LastApplied, record.PoolProtection(pool.Name))
		}
		if wanted == nil {
			continue
		}
		if wanted.Kind == spec.Separate && wanted.PreventDestroy {
			facts.PoolProtection.InFile = owner.PreventDestroy
		}
		// As in Terraform, a pool that is written inside its cluster can force that to be replaced.
		facts.Forced = facts.Forced || (wanted.Kind != spec.Separate && poolNeedsReplacing(wanted, pool, record))
	}
	if want != nil {
		facts.Declared = true
		facts.Protection.InFile = clusterProtection(want)
		facts.Forced = facts.Forced || slices.ContainsFunc(fields.DiffCluster(want, live, record.ClusterDeclared), forces)
	}
}

func addPoolFacts(facts *gate.Facts, t target, live *container.Cluster, record owner.Record) {
	facts.Protection.LastApplied = record.PoolProtection(t.pool)
	facts.Declared = declarations(t.cluster.Want, live)[t.pool] != nil
	if record.ClusterDeclared(owner.NoDefaultPool) {
		facts.Origin = health.AddedLater
	}
	if t.want == nil {
		facts.Recorded = record.IsBridge(t.pool)
		return
	}
	facts.Protection.InFile = owner.ProtectionOf(false, poolProtected(t.want))
	facts.Forced = poolNeedsReplacing(t.want, gcp.PoolOf(live, t.pool), record)
	facts.Recorded = namedByUs(t.cluster.Want, t.want, t.pool) || record.Adopted(t.pool, poolAddresses(t.want)...)
}

func poolNeedsReplacing(want *spec.Pool, live *container.NodePool, record owner.Record) bool {
	return slices.ContainsFunc(fields.DiffPool(want, live, nil, record.Was(PoolKey(want))), forces)
}

func clusterProtection(want *spec.Cluster) owner.Protection {
	return owner.ProtectionOf(want.DeletionProtection, want.PreventDestroy || want.Abandon)
}

func poolProtected(want *spec.Pool) bool { return want.PreventDestroy || want.Abandon }

// deletion returns the request that a step makes of the gate, for the pool of
// that name or with "" for the cluster.
func (p *planner) deletion(steps *sequence, name string, purpose Purpose) gate.Request {
	c := steps.cluster
	decision := &c.Decision
	if steps.pool != nil {
		decision = &steps.pool.Decision
	}
	request := gate.Request{Ground: map[Purpose]gate.Ground{
		Replacing: gate.Replace, Rebuilding: gate.FailedCreate, ReplacingCreateFirst: gate.Superseded, Bridging: gate.Bridge,
		TemporaryDefault: gate.DefaultPool, RemovingDefault: gate.DefaultPool, Pruning: gate.Prune, Destroying: gate.Destroy,
	}[purpose]}
	t := target{cluster: c, pool: name}
	named := p.namedInstance(decision.Address, t)
	if named != "" && purpose == ReplacingCreateFirst && troubled(gcp.PoolOf(c.Seen.Cluster, name)) {
		request.Ground = gate.Replace // Naming a broken instance lifts protection, which superseding does not.
	}
	if request.Ground == gate.Replace || request.Ground == gate.Destroy {
		request.Named = named
	}
	if request.Ground == gate.Prune {
		request.Named = decision.prunedInstance
	}
	// A bridge, or a pool of a new cluster, may be built in this run. One that moves zone gets new instance groups.
	mayBecomeAnother := purpose == Bridging || c.Action.Builds() || changes(c.Changes, "node_locations")
	if name == "" || !mayBecomeAnother {
		request.Planned = p.instance(t)
	}
	return request
}
