package plan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// This file plans the two halves of a roll around Terraform's own apply. Both are
// plans for the engine to run, on clusters that need not be slipway's. They
// delete nothing but bridges that are on record.

// Bridges plans what comes before the apply of terraform, a plan from
// FromTerraform: each pool that it replaces gets a bridge and is drained. So does
// each that it deletes, if it also creates a pool there. Otherwise that is only drained.
func Bridges(terraform *Plan, world World, command Command) *Plan {
	p := newRollPlanner(world, command)
	clusters := map[spec.ID]*Cluster{}
	for _, step := range terraform.Steps() {
		id := step.ID.ClusterID()
		if clusters[id] == nil {
			clusters[id] = &Cluster{Decision: Decision{ID: id, Action: Keep}, Seen: world.Clusters[id]}
		}
		c := clusters[id]
		if step.Kind != DeletePool || step.LivePool == nil || !p.drains(c, gcp.PoolOf(c.Seen.Cluster, step.ID.Pool)) {
			continue
		}
		if len(c.Pools) == 0 {
			p.Clusters = append(p.Clusters, c)
		}
		p.orderEvacuation(c, step)
	}
	return p.Plan
}

// MayHoldBridge reports whether a cluster of Terraform's plan exists both before and after its apply.
func (c *Cluster) MayHoldBridge() bool {
	return (c.Action == Keep || c.Action == Update) && c.ID.Complete()
}

// IncludeRoll adds the steps of bridges, a plan from Bridges, to the Terraform
// plan that it was made for. Checks and impact then see the whole of the work.
func (p *Plan) IncludeRoll(bridges *Plan) {
	for _, deletion := range p.Steps() {
		if deletion.Kind != DeletePool {
			continue
		}
		for _, c := range bridges.Clusters {
			if c.ID == deletion.ID.ClusterID() {
				deletion.Cluster.Seen.Unreachable = c.Seen.Unreachable
				putBefore(deletion, c.Steps)
			}
		}
	}
}

// putBefore makes copies of the steps that empty a pool come before Terraform's delete of it.
func putBefore(deletion *Step, roll []*Step) {
	c := deletion.Cluster
	for _, step := range roll {
		if step.Pool.ID != deletion.ID {
			continue
		}
		copied := *step
		copied.Cluster, copied.Pool, copied.Needs = c, deletion.Pool, deletion.Needs
		deletion.Needs = []*Step{&copied}
		c.Steps = slices.Insert(c.Steps, slices.Index(c.Steps, deletion), &copied)
	}
}

func newRollPlanner(world World, command Command) *planner {
	p := newPlanner(&spec.Stack{}, world, Named{Command: command})
	p.Terraform = true
	return p
}

// orderEvacuation adds the steps that empty the pool which a step of Terraform's deletes.
func (p *planner) orderEvacuation(c *Cluster, deletion *Step) {
	live := c.Seen.Cluster
	pool := c.addPool(nil, deletion.ID.Pool, deletion.Pool.Action)
	pool.Address, pool.Have, pool.Before = deletion.Address(), gcp.PoolOf(live, deletion.ID.Pool), deletion.Pool.Before
	steps := &sequence{cluster: c, pool: pool}

	buildsPool := slices.ContainsFunc(deletion.Cluster.Steps, func(step *Step) bool { return step.Kind == CreatePool })
	if buildsPool && pool.Before != nil {
		bridge, recorded := owner.Read(WithBridgesRestored(live)).BridgeFor(pool.ID.Pool)
		pool.Bridge = bridge.Name
		if !recorded {
			pool.Bridge = BridgeName(live, pool.ID.Pool)
		}
		p.orderBridge(steps, p.copyOfStored(c, pool))
	}
	steps.add(drainKind(c), deletion.Purpose)
}

// copyOfStored returns a request for a pool like the one in Terraform's state, at its
// live size. What the plan will build cannot be copied, since parts of it may be unknown.
func (p *planner) copyOfStored(c *Cluster, pool *Pool) *container.NodePool {
	request := *pool.Before.API
	// GKE may no longer offer the pool's version for new pools.
	request.Version = ""
	request.InitialNodeCount = max(1, request.InitialNodeCount)
	if nodes, counted := p.World.Nodes(pool.Have); counted {
		request.InitialNodeCount = divideUp(nodes, zoneCount(c, pool.Have))
	}
	config := *request.Config
	config.ResourceLabels = maps.Clone(config.ResourceLabels)
	maps.DeleteFunc(config.ResourceLabels, func(key, _ string) bool { return strings.HasPrefix(key, "goog-") })
	bridge := owner.Bridge{Pool: pool.ID.Pool, Name: pool.Bridge, Replaces: string(p.Instance(c, pool.ID.Pool))}
	// Where the pool's labels leave no room for the copy, the cluster's record has to do.
	if labels, err := owner.WithBridge(config.ResourceLabels, bridge); err == nil {
		config.ResourceLabels = labels
	}
	request.Config = &config
	if request.NetworkConfig != nil {
		// The state also holds what GKE filled in, which a request may not repeat.
		network := *request.NetworkConfig
		network.PodIpv4CidrBlock = ""
		if path.Base(network.Subnetwork) == path.Base(c.Seen.Cluster.Subnetwork) {
			network.Subnetwork = ""
		}
		request.NetworkConfig = &network
	}
	return &request
}

// WithBridgesRestored returns a cluster's labels with every bridge on record. A
// provider that owns all of a cluster's labels removes the records when it applies.
// So each bridge is created with a copy of its record among its own labels.
func WithBridgesRestored(live *container.Cluster) map[string]string {
	labels := live.ResourceLabels
	for _, pool := range live.NodePools {
		if pool.Config == nil {
			continue
		}
		bridge, isBridge := owner.BridgeCopiedIn(pool.Name, pool.Config.ResourceLabels)
		if !isBridge || owner.Read(labels).IsBridge(pool.Name) {
			continue
		}
		if restored, err := owner.WithBridge(labels, bridge); err == nil {
			labels = restored
		}
	}
	return labels
}

// Unbridge plans what comes after Terraform's apply: each bridge that is on record
// in the given clusters gives its pods back and is deleted. If Terraform did not
// get as far as replacing a pool, that is put back in service.
func Unbridge(ids []spec.ID, world World, command Command) *Plan {
	p := newRollPlanner(world, command)
	for _, id := range ids {
		c := &Cluster{Decision: Decision{ID: id, Action: Keep}, Seen: world.Clusters[id], Relabel: true}
		record := recordOf(c.Seen.Cluster)
		for _, bridge := range record.Bridges() {
			p.orderUnbridge(c, bridge, record)
		}
		if len(c.Steps) > 0 {
			removals := slices.Clone(c.Steps)
			(&sequence{cluster: c}).add(WriteLabels, AsDeclared).After = removals
			p.Clusters = append(p.Clusters, c)
		}
	}
	return p.Plan
}

func (p *planner) orderUnbridge(c *Cluster, bridge owner.Bridge, record owner.Record) {
	takers := takersOf(c.Seen.Cluster, bridge, record)
	if len(takers) == 0 {
		p.note(noPlace, "The bridge "+c.ID.WithPool(bridge.Name).Name()+" is kept", "The cluster has no other working pool to take its pods.")
		return
	}
	pool := c.addPool(nil, takers[0], Keep)
	pool.Bridge = bridge.Name
	steps := &sequence{cluster: c, pool: pool}
	for _, name := range takers[1:] {
		steps.addOn(name, Verify, Preparing)
	}
	p.orderBridgeRemoval(steps, pool.ID.Pool == bridge.Pool)
}

// takersOf returns the pools that take a bridge's pods back: the one that it stood
// in for, or if that name is gone, all the working pools that are not bridges.
func takersOf(live *container.Cluster, bridge owner.Bridge, record owner.Record) []string {
	if gcp.PoolOf(live, bridge.Pool) != nil {
		return []string{bridge.Pool}
	}
	var names []string
	for _, pool := range live.NodePools {
		if pool.Status == health.Running && !record.IsBridge(pool.Name) {
			names = append(names, pool.Name)
		}
	}
	return names
}
