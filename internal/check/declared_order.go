package check

import (
	"slices"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// dependencies is the order in which Terraform builds. Terraform orders whole
// blocks, so the addresses here have no instance keys.
type dependencies struct {
	stack *spec.Stack
	// direct holds what each block depends on, and all holds what it waits for
	// in the end. Both are filled when they are first needed.
	direct, all map[string]map[string]bool
}

// waitsFor reports whether Terraform builds instance only after other.
func (d *declarations) waitsFor(instance, other *model.Instance) bool {
	return d.dependencies.of(model.BlockAddress(instance.Address))[model.BlockAddress(other.Address)]
}

// waitsForAny reports whether Terraform builds instance only after one of others.
func (d *declarations) waitsForAny(instance *model.Instance, others []*model.Instance) bool {
	return slices.ContainsFunc(others, func(other *model.Instance) bool { return d.waitsFor(instance, other) })
}

// of returns the blocks that a block depends on, directly or not.
func (d *dependencies) of(block string) map[string]bool {
	if d.direct == nil {
		d.index()
	}
	if found, done := d.all[block]; done {
		return found
	}
	found := map[string]bool{}
	for queue := []string{block}; len(queue) > 0; queue = queue[1:] {
		for next := range d.direct[queue[0]] {
			if !found[next] {
				found[next] = true
				queue = append(queue, next)
			}
		}
	}
	d.all[block] = found
	return found
}

func (d *dependencies) index() {
	d.direct, d.all = map[string]map[string]bool{}, map[string]map[string]bool{}
	instances := slices.Clone(d.stack.Others)
	for _, c := range d.stack.Clusters {
		instances = append(instances, c.Instance)
		for _, pool := range c.Pools {
			instances = append(instances, pool.Instance)
		}
	}
	for _, instance := range instances {
		d.add(instance.Address, instance.DependsOn)
	}
	for address, dependsOn := range d.stack.Dependencies {
		d.add(address, dependsOn)
	}
}

func (d *dependencies) add(address string, dependsOn []string) {
	block := model.BlockAddress(address)
	if d.direct[block] == nil {
		d.direct[block] = map[string]bool{}
	}
	for _, other := range dependsOn {
		d.direct[block][model.BlockAddress(other)] = true
	}
}
