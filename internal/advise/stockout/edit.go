package stockout

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/machine"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Consequence is what an edit does to what exists.
type Consequence string

// The consequences.
const (
	// BuildsAgain is for a pool that has not come up. Nothing that has run is replaced.
	BuildsAgain Consequence = "builds-again"
	// MovesNodes adds nodes in the new zones and removes those in the zones that are left.
	MovesNodes Consequence = "moves-nodes"
	// RecreatesNodes keeps the pool and recreates each of its nodes.
	RecreatesNodes Consequence = "recreates-nodes"
	// MakesNewCluster is for another location, which is part of a cluster's identity.
	MakesNewCluster Consequence = "makes-new-cluster"
)

// Edit is one change to the user's files.
type Edit struct {
	Address string `json:"address"`
	// File is "" if the files are not at hand.
	File string `json:"file"`
	Line int    `json:"line"`
	// Adds is true if HCL goes into the block that starts at Line. Otherwise it takes the place of the argument there.
	Adds        bool        `json:"adds"`
	HCL         string      `json:"hcl"`
	Consequence Consequence `json:"consequence"`
}

// newEdit returns the edit that sets the argument at a path of a declaration, with any blocks around it that are missing.
func newEdit(source spec.Source, path []string, value cty.Value, consequence Consequence) Edit {
	written := 0
	for written < len(path) && source.Args.Get(path[:written+1]...) != nil {
		written++
	}
	file := hclwrite.NewEmptyFile()
	body, last := file.Body(), len(path)-1
	for _, block := range path[min(written, last):last] {
		body = body.AppendNewBlock(block, nil).Body()
	}
	body.SetAttributeValue(path[last], value)
	where := source.Where(path...)
	return Edit{
		Address: source.Address, File: where.Filename, Line: where.Start.Line, Adds: written < len(path),
		HCL: strings.TrimSpace(string(file.Bytes())), Consequence: consequence,
	}
}

// ifRunning returns the consequence of an edit to a pool that has been running.
func (s shortage) ifRunning(consequence Consequence) Consequence {
	if s.step.Kind == plan.CreatePool {
		return BuildsAgain
	}
	return consequence
}

// zoneEdit swaps the failed zones for others, keeping their number where it can.
func (s shortage) zoneEdit(others []string) (edit Edit, possible bool) {
	kept := slices.DeleteFunc(slices.Clone(s.zones), func(zone string) bool { return slices.Contains(s.failed, zone) })
	spare := slices.DeleteFunc(slices.Clone(others), func(zone string) bool { return slices.Contains(kept, zone) })
	missing := max(len(s.zones), 1) - len(kept)
	zones := slices.Concat(kept, spare[:min(missing, len(spare))])
	if len(zones) == 0 {
		return Edit{}, false
	}

	pool, location := s.step.WantPool(), s.step.ID.Location
	if pool.Kind != spec.Default {
		return newEdit(pool.Source, []string{"node_locations"}, zoneList(zones), s.ifRunning(MovesNodes)), true
	}
	// The default pool is wherever its cluster is.
	cluster := s.step.WantCluster().Source
	if slices.Contains(s.failed, location) {
		if len(spare) == 0 {
			return Edit{}, false
		}
		return newEdit(cluster, []string{"location"}, cty.StringVal(spare[0]), MakesNewCluster), true
	}
	// A zonal cluster's node_locations leaves out its own zone.
	zones = slices.DeleteFunc(zones, func(zone string) bool { return zone == location })
	return newEdit(cluster, []string{"node_locations"}, zoneList(zones), s.ifRunning(MovesNodes)), true
}

func zoneList(zones []string) cty.Value {
	var elements []cty.Value
	for _, zone := range slices.Sorted(slices.Values(zones)) {
		elements = append(elements, cty.StringVal(zone))
	}
	return cty.TupleVal(elements)
}

func (s shortage) machineEdit(other machine.Type) Edit {
	argument := []string{"node_config", "machine_type"}
	return newEdit(s.step.WantPool().Source, argument, cty.StringVal(string(other)), s.ifRunning(RecreatesNodes))
}
