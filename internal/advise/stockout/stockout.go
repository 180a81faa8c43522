// Package stockout finds a way out when a zone has no VMs left for a pool: other
// zones, and another machine family. It only reads.
//
// Google publishes what a zone offers, and never what it has in stock. So nothing
// here says that an alternative will work, only that nothing known rules it out.
package stockout

import (
	"cmp"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/check"
	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/machine"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Advice is the ways out of one pool's stockout.
type Advice struct {
	Pool    spec.ID      `json:"pool"`
	Machine machine.Type `json:"machine_type"`
	GPUs    []string     `json:"gpus,omitempty"`
	// Failed are the zones that ran out.
	Failed []string `json:"failed_zones"`
	// Zones are the others of the region that offer the hardware and that policy allows.
	Zones []string `json:"other_zones"`
	// OtherMachine is the nearest type of another family that fits the quota, or "".
	OtherMachine machine.Type `json:"other_machine_type,omitempty"`
	// Edits are alternatives: any one of them is enough to try again.
	Edits []Edit `json:"edits"`
}

// shortage is a pool that met a stockout, with what is known around it.
type shortage struct {
	cloud facts.Cloud
	// step is the step that asked for the VMs.
	step *plan.Step
	node machine.Node
	// zones are the pool's, and failed those that ran out.
	zones, failed []string
}

// advise works out the advice for a step. live may be nil.
// With no failed zone known, all of the pool's count.
func advise(cloud facts.Cloud, step *plan.Step, live *container.Cluster, failed []string) Advice {
	s := shortage{cloud: cloud, step: step, node: machine.NodeOf(step.WantPool().API.Config), failed: failed}
	s.zones = s.poolZones(live)
	if len(s.failed) == 0 {
		s.failed = s.zones
	}
	advice := Advice{Pool: step.ID, Machine: s.node.Type, Failed: s.failed, Zones: s.otherZones(), Edits: []Edit{}}
	for _, gpu := range s.node.AllGPUs() {
		advice.GPUs = append(advice.GPUs, gpu.Type)
	}
	if edit, possible := s.zoneEdit(advice.Zones); possible {
		advice.Edits = append(advice.Edits, edit)
	}
	advice.OtherMachine = s.otherMachine()
	if advice.OtherMachine != "" {
		advice.Edits = append(advice.Edits, s.machineEdit(advice.OtherMachine))
	}
	return advice
}

func (s shortage) project() string { return s.step.ID.Project }

// poolZones returns the zones that the pool asks for, or else those that GKE gave it.
func (s shortage) poolZones(live *container.Cluster) []string {
	if declared := s.step.WantPool().API.Locations; len(declared) > 0 {
		return declared
	}
	live = cmp.Or(live, s.step.WantCluster().API, &container.Cluster{})
	if pool := gcp.PoolOf(live, s.step.ID.Pool); pool != nil && len(pool.Locations) > 0 {
		return pool.Locations
	}
	if len(live.Locations) == 0 && spec.IsZone(s.step.ID.Location) {
		return []string{s.step.ID.Location}
	}
	return live.Locations
}

// otherZones returns the zones of the region that have not failed, are known to offer
// the hardware, and that policy is not known to forbid.
func (s shortage) otherZones() []string {
	region := s.cloud.Region(s.project(), spec.Region(s.step.ID.Location))
	policy := s.cloud.Policy(s.project(), "gcp.resourceLocations").Value
	zones := []string{}
	for _, zone := range slices.Sorted(slices.Values(region.Value.Zones)) {
		allowed, _ := check.LocationAllowed(policy, zone)
		if !slices.Contains(s.failed, zone) && allowed && s.offersHardware(zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (s shortage) offersHardware(zone string) bool {
	// A custom type is not listed, so its family's smallest standard type stands for it.
	listed := s.node.Type
	if listed.Custom() {
		listed = machine.Type(string(listed.Family()) + "-standard-2")
	}
	offered := s.offers(zone, listed)
	for _, gpu := range s.node.GPUs {
		offered = s.cloud.Accelerator(s.project(), zone, gpu.Type).Known && offered
	}
	return offered
}

func (s shortage) offers(zone string, machineType machine.Type) bool {
	return s.cloud.MachineType(s.project(), zone, string(machineType)).Known
}
