package sim

import (
	"slices"
	"time"

	"google.golang.org/api/container/v1"
)

// stockoutTime is how long an instance group goes on trying for VMs that a zone does not have.
const stockoutTime = 35 * time.Minute

// stock returns the failure that a create ends in if the pool needs VMs in a
// zone that is out of its machine type, and otherwise nil.
func (a admission) stock(pool *container.NodePool) *Outcome {
	hasStock := func(zone string) bool {
		out := a.project.OutOfStock
		return !slices.Contains(out, zone) && !slices.Contains(out, zone+"/"+pool.Config.MachineType)
	}
	short := Stockout()
	short.Zones = slices.DeleteFunc(slices.Clone(pool.Locations), hasStock)
	if len(short.Zones) == 0 || a.cluster.Nodes[pool.Name].total() == 0 {
		return nil
	}
	return &Outcome{Takes: stockoutTime, VMError: short}
}

func stockScenarios() []Scenario {
	return []Scenario{{
		Name:        "zone-stockout",
		Description: "Zone us-central1-a has run out of E2 standard machines, and stays so. A create that needs one fails after 35 minutes.",
		project: func(p *Project) {
			for _, size := range []string{"2", "4", "8", "16", "32"} {
				p.OutOfStock = append(p.OutOfStock, "us-central1-a/e2-standard-"+size)
			}
		},
	}}
}
