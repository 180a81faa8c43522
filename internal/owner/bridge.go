package owner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Bridge is the record of a temporary pool that holds another's pods during a
// roll. It is written before that pool is created, and removed once it is gone.
// A cluster need not be slipway's to carry one.
type Bridge struct {
	// Pool is the name of the pool that is being replaced or deleted.
	Pool string
	// Name is the bridge's.
	Name string
	// Replaces is the instance of Pool that the roll began with, or "". It tells a
	// later run whether the pool of that name is still the old one.
	Replaces string
}

// bridgeSeparator is in no pool's name and no instance.
const bridgeSeparator = "_"

// Bridges returns the bridges on record, ordered by the pool that each stands in for.
func (r Record) Bridges() []Bridge {
	var bridges []Bridge
	for _, key := range slices.Sorted(maps.Keys(r.labels)) {
		if pool, found := strings.CutPrefix(key, bridgePrefix); found {
			bridge, _ := r.BridgeFor(pool)
			bridges = append(bridges, bridge)
		}
	}
	return bridges
}

// BridgeFor returns the bridge on record for the pool of that name.
func (r Record) BridgeFor(pool string) (Bridge, bool) {
	value, found := r.labels[bridgePrefix+pool]
	name, replaces, _ := strings.Cut(value, bridgeSeparator)
	return Bridge{Pool: pool, Name: name, Replaces: replaces}, found
}

// IsBridge reports whether the pool of that name is on record as a bridge.
func (r Record) IsBridge(name string) bool {
	return slices.ContainsFunc(r.Bridges(), func(bridge Bridge) bool { return bridge.Name == name })
}

// WithBridge returns labels with the bridge on record, and an error if they do
// not fit. It never replaces the record of another bridge, which would orphan that.
func WithBridge(labels map[string]string, bridge Bridge) (map[string]string, error) {
	if earlier, found := Read(labels).BridgeFor(bridge.Pool); found && earlier.Name != bridge.Name {
		return labels, fmt.Errorf("another run has begun to roll pool %s, with the bridge %s; run the same command again to finish that",
			bridge.Pool, earlier.Name)
	}
	recorded := copyOf(labels)
	recorded[bridgePrefix+bridge.Pool] = bridge.Name + bridgeSeparator + bridge.Replaces
	return recorded, checkFit(recorded)
}

// WithoutBridge returns labels without the record of the bridge for that pool.
func WithoutBridge(labels map[string]string, pool string) map[string]string {
	remaining := copyOf(labels)
	delete(remaining, bridgePrefix+pool)
	return remaining
}

// BridgeCopiedIn returns the record that the pool of that name carries in its own
// labels. The record names its bridge, so it says nothing of a pool that was made
// by copying a bridge's settings.
func BridgeCopiedIn(poolName string, poolLabels map[string]string) (Bridge, bool) {
	for _, bridge := range (Record{labels: poolLabels}).Bridges() {
		if bridge.Name == poolName {
			return bridge, true
		}
	}
	return Bridge{}, false
}
