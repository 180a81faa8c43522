package impact

import (
	"slices"
	"strings"

	"slipway/internal/spec"
)

// explain gives an entry whose Pools are worked out the gravest effect of some
// changes in place, and the arguments behind it.
func (e *Entry) explain(changes []spec.Change, recreates bool) {
	having := func(test func(spec.Disruption) bool) []Argument {
		return arguments(e.Source, changes, func(change spec.Change) bool { return test(change.Disruption) })
	}
	resizes := func(d spec.Disruption) bool { return d == spec.Resizes }
	switch {
	case recreates:
		e.Effect, e.Because = NodesRecreated, having(spec.Disruption.RecreatesNodes)
		if len(e.Because) == 0 {
			e.Uncertain = true
			e.Because = having(func(d spec.Disruption) bool { return d == spec.MayRecreate })
		}
	case slices.ContainsFunc(e.Pools, func(pool *Pool) bool { return pool.Method == Shrunk }):
		e.Effect, e.Because = NodesRemoved, having(resizes)
	case e.RestartsControlPlane:
		e.Effect, e.Because = ControlPlane, having(spec.Disruption.RestartsControlPlane)
	case slices.ContainsFunc(e.Pools, (*Pool).grows):
		e.Effect, e.Because = NodesAdded, having(resizes)
	default:
		e.Effect, e.Because = None, having(func(spec.Disruption) bool { return true })
	}
}

// arguments returns the arguments of the changes that pass a test, each once.
func arguments(source spec.Source, changes []spec.Change, test func(spec.Change) bool) []Argument {
	var found []Argument
	for _, change := range changes {
		listed := slices.ContainsFunc(found, func(a Argument) bool { return a.Name == change.Argument })
		if listed || !test(change) {
			continue
		}
		argument := Argument{Name: change.Argument}
		if source.Instance != nil {
			argument.Range = source.Where(strings.Split(change.Argument, ".")...)
		}
		found = append(found, argument)
	}
	return found
}

func forcesReplacement(change spec.Change) bool { return change.Replaces }

func disruptionsOf(changes []spec.Change) []spec.Disruption {
	var disruptions []spec.Disruption
	for _, change := range changes {
		disruptions = append(disruptions, change.Disruption)
	}
	return disruptions
}

// mayRecreate reports whether nodes are recreated, or nobody says that they are not.
func mayRecreate(d spec.Disruption) bool { return d.RecreatesNodes() || d == spec.MayRecreate }

func (p *Pool) isUpgraded() bool { return p.Method == Surge || p.Method == BlueGreen }
