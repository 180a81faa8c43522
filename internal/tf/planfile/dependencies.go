package planfile

import (
	"maps"
	"slices"
	"strings"

	"slipway/internal/tf/model"
)

// explicitDependencies returns the addresses in a block's depends_on, and in
// those of the module calls above it.
func (s *scope) explicitDependencies(dependsOn []string) []string {
	if s.budget.Spend(len(dependsOn)/referencesPerValue) != nil {
		return nil
	}
	var addresses []string
	for _, address := range dependsOn {
		addresses = append(addresses, s.prefix+address)
	}
	if s.caller == nil {
		return addresses
	}
	return append(addresses, s.caller.explicitDependencies(s.call.DependsOn)...)
}

// dependenciesBeyond returns Plan.Dependencies. s is the root.
func (s *scope) dependenciesBeyond(instances []*model.Instance) map[string][]string {
	kept := map[string]bool{}
	var queue []string
	for _, instance := range instances {
		kept[instance.Address] = true
		queue = append(queue, instance.DependsOn...)
	}
	dependencies := map[string][]string{}
	for ; len(queue) > 0 && s.budget.Err() == nil; queue = queue[1:] {
		address := queue[0]
		if _, seen := dependencies[address]; seen || kept[address] {
			continue
		}
		found := s.dependenciesOf(address)
		if s.budget.Spend(1+len(found)/referencesPerValue) == nil {
			dependencies[address] = found
			queue = append(queue, found...)
		}
	}
	return dependencies
}

// dependenciesOf returns what the thing at an address in s depends on directly.
func (s *scope) dependenciesOf(address string) []string {
	step, rest := model.CutStep(address)
	whole := s.prefix + step.Name
	if keys := s.instanceKeys[whole]; step.Key == "" && len(keys) > 0 && !keys[""] {
		var instances []string
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			instances = append(instances, whole+key)
		}
		return instances
	}
	if !strings.HasPrefix(step.Name, "module.") {
		return s.resourceDependencies(step)
	}
	child := s.child(step)
	if child == nil {
		return nil
	}
	if rest == "" {
		return child.parts()
	}
	return child.dependenciesOf(rest)
}

// parts returns the sorted addresses of the resource blocks and module calls in s.
func (s *scope) parts() []string {
	var addresses []string
	for _, block := range s.module.Resources {
		if block != nil {
			addresses = append(addresses, s.prefix+block.Address)
		}
	}
	for name := range s.module.Calls {
		addresses = append(addresses, s.prefix+"module."+name)
	}
	slices.Sort(addresses)
	return addresses
}

func (s *scope) resourceDependencies(step model.Step) []string {
	place, block := s.find(step.Name + step.Key)
	if block == nil {
		return nil
	}
	addresses := s.explicitDependencies(block.DependsOn)
	// Arguments that cannot be read name nothing.
	if written, err := block.arguments(); err == nil {
		addresses = place.appendReferred(addresses, written)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// appendReferred appends the addresses that e, and everything in it, refers to.
func (p *place) appendReferred(addresses []string, e *expression) []string {
	if p.budget.Spend((len(e.args)+len(e.items))/referencesPerValue) != nil {
		return addresses
	}
	for _, ref := range p.trace(e).refs {
		addresses = append(addresses, ref.Address)
	}
	for _, arg := range e.args {
		addresses = p.appendReferred(addresses, arg)
	}
	for _, item := range e.items {
		addresses = p.appendReferred(addresses, item)
	}
	return addresses
}
