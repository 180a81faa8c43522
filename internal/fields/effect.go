package fields

import (
	"slices"
	"strings"

	"slipway/internal/spec"
)

// An effect is the option that says what a change in place does to the running
// cluster. Every argument that can change in place has one, its own or that of
// the block around it.
type effect spec.Disruption

const (
	undisruptive                  = effect(spec.Undisruptive)
	restartsControlPlane          = effect(spec.RestartsControlPlane)
	resizes                       = effect(spec.Resizes)
	recreates                     = effect(spec.Recreates)
	recreatesBySurge              = effect(spec.RecreatesBySurge)
	recreatesAutoprovisioned      = effect(spec.RecreatesAutoprovisioned)
	recreatesInWindow             = effect(spec.RecreatesInWindow)
	restartsThenRecreatesInWindow = effect(spec.RestartsThenRecreatesInWindow)
	// unknownEffect states that Google does not document the effect.
	unknownEffect = effect(spec.MayRecreate)
)

func (e effect) apply(a *argument) { a.effect = new(spec.Disruption(e)) }

// undisruptiveIf says when a change does not have the argument's effect after all.
func undisruptiveIf(f func(*comparison) bool) option {
	return setter(func(a *argument) { a.harmless = f })
}

// statedEffect returns the effect in the argument's entry or in that of the
// nearest block around it, and whether there is one.
func (a *argument) statedEffect() (disruption spec.Disruption, stated bool) {
	for ; a != nil; a = a.parent {
		if a.effect != nil {
			return *a.effect, true
		}
	}
	return spec.MayRecreate, false
}

// disruption returns what settling one difference in place would do.
func (c *comparison) disruption(d difference) spec.Disruption {
	if d.harmless != nil && d.harmless(c) {
		return spec.Undisruptive
	}
	disruption, _ := d.statedEffect()
	return disruption
}

// DisruptionOf returns what a change in place of the argument at a dotted path
// can do. For an argument that is not in the table it is spec.MayRecreate.
func DisruptionOf(resourceType, path string) spec.Disruption {
	a := entryAt(resourceType, path)
	if a == nil {
		return spec.MayRecreate
	}
	if a.isForClientOnly() {
		return spec.Undisruptive
	}
	disruption, _ := a.statedEffect()
	return disruption
}

// Replaces reports whether the argument at a dotted path can change only by
// replacing its cluster or pool. It is false for one that is not in the table.
// Ask of a pool for the arguments of a cluster's node_config and node_pool.
func Replaces(resourceType, path string) bool {
	a := entryAt(resourceType, path)
	if a == nil || a.isForClientOnly() || a.is(output) {
		return false
	}
	replaces := !a.changesInPlace()
	a.walk(func(inner *argument) { replaces = replaces && !inner.changesInPlace() })
	return replaces
}

// changesInPlace reports whether there is a call that changes the argument. The
// elements of a repeated block change as the whole list does.
func (a *argument) changesInPlace() bool {
	unit := a
	for outer := a.parent; outer != nil; outer = outer.parent {
		if outer.kind == manyBlocks {
			unit = outer
		}
	}
	return unit.route != nil
}

func (a *argument) isForClientOnly() bool { return a.is(noField) && a.route == nil }

// entryAt returns the supported argument that a dotted path leads to or into, or nil.
func entryAt(resourceType, path string) *argument {
	a := poolTable()
	if resourceType == spec.ClusterType {
		a = clusterTable()
	}
	for name := range strings.SplitSeq(path, ".") {
		if len(a.children) == 0 {
			// The rest of the path is a key of a map, or an index.
			break
		}
		a = a.byName[name]
		if a == nil || a.refusal != "" {
			return nil
		}
	}
	return a
}

// keepsControlPlaneLogs reports whether a change of logging components leaves
// those of the control plane as they are.
func keepsControlPlaneLogs(c *comparison) bool {
	want := orZero(orZero(c.wantCluster.LoggingConfig).ComponentConfig).EnableComponents
	have := orZero(orZero(c.haveCluster.LoggingConfig).ComponentConfig).EnableComponents
	changed := slices.Concat(without(want, have), without(have, want))
	return len(without(changed, []string{"SYSTEM_COMPONENTS", "WORKLOADS"})) == 0
}

// isStandard reports whether the cluster is not in Autopilot mode.
func isStandard(c *comparison) bool { return !c.autopilot() }
