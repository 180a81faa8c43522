package impact

import (
	"fmt"
	"slices"
	"strings"
)

// Effect is what a change does to a running cluster or pool. A greater one is graver.
type Effect int

// The effects, mildest first.
const (
	None Effect = iota
	NodesAdded
	ControlPlane
	NodesRemoved
	NodesRecreated
	PoolReplaced
	PoolDeleted
	ClusterReplaced
	ClusterDeleted
)

var effectNames = []string{
	"none", "nodes-added", "control-plane", "nodes-removed", "nodes-recreated",
	"pool-replaced", "pool-deleted", "cluster-replaced", "cluster-deleted",
}

func (e Effect) String() string { return effectNames[e] }

// MarshalText returns the effect's name.
func (e Effect) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// ParseEffect returns the effect with a name.
func ParseEffect(name string) (Effect, error) {
	i := slices.Index(effectNames, name)
	if i < 0 {
		return None, fmt.Errorf("use one of %s", strings.Join(effectNames, ", "))
	}
	return Effect(i), nil
}
