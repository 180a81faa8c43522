package plan

import "slipway/internal/spec"

// This file makes steps wait for one another as the resources in the files depend on one another.

// linkDependencies makes each resource's first step need what it depends on.
func (p *planner) linkDependencies() {
	ready := p.readySteps()
	for _, c := range p.Clusters {
		if c.Want != nil && !c.Want.DeclaredElsewhere {
			c.dependOn(c.Want.DependsOn, ready)
		}
		for _, pool := range c.Pools {
			// Any other pool comes with its cluster.
			if pool.Stays() && !pool.Inline && pool.Want.Kind == spec.Separate {
				pool.dependOn(pool.Want.DependsOn, ready)
			}
		}
	}
}

// readySteps returns, by address, the step after which each resource is as declared.
func (p *planner) readySteps() map[string]*Step {
	ready := make(map[string]*Step, len(p.Clusters))
	for _, c := range p.Clusters {
		ready[c.Address] = c.ready
		for _, pool := range c.Pools {
			if pool.Stays() {
				ready[pool.Address] = pool.ready
			}
		}
	}
	return ready
}

func (d *Decision) dependOn(addresses []string, ready map[string]*Step) {
	if d.first == nil || d.Action == Keep {
		return
	}
	for _, address := range addresses {
		if needed := ready[address]; needed != nil {
			d.first.Needs = append(d.first.Needs, needed)
		}
	}
}

// linkDependents makes a cluster's deletion need that of the clusters that depend on it.
func (p *planner) linkDependents() {
	clusterOf := map[string]*Cluster{}
	for _, c := range p.Clusters {
		clusterOf[c.Address] = c
		for _, pool := range c.Pools {
			clusterOf[pool.Address] = c
		}
	}
	for _, c := range p.Clusters {
		if c.Action != Delete || c.Want == nil {
			continue
		}
		for _, address := range c.Want.DependsOn {
			if needed := clusterOf[address]; needed != nil && needed != c && needed.Action == Delete {
				needed.ready.Needs = append(needed.ready.Needs, c.ready)
			}
		}
	}
}
