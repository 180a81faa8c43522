package fields

import (
	"maps"
	"reflect"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Keys returns the sorted names of the cluster's own arguments and map entries
// whose removal from the file would change something. The names are stored, so
// they stay the same from one release to the next.
func Keys(cluster *spec.Cluster) []string {
	if cluster == nil || cluster.Final == nil {
		return nil
	}
	return sortedKeys(cluster.Source, clusterTable().keys(nil, cluster.Args, reflect.ValueOf(cluster.Final)))
}

// PoolKeys is Keys for a pool.
func PoolKeys(pool *spec.Pool) []string {
	if pool == nil || pool.Final == nil {
		return nil
	}
	keys := poolTable().keys(nil, pool.Args, reflect.ValueOf(pool.Final))
	if key := initialCountKey(pool); key != "" {
		keys = append(keys, key)
	}
	return sortedKeys(pool.Source, keys)
}

func sortedKeys(source spec.Source, keys []string) []string {
	keys = slices.DeleteFunc(keys, func(key string) bool { return ignored(source, key) })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// keys appends the keys of the arguments in a declared block.
func (a *argument) keys(keys []string, declared *model.Value, root reflect.Value) []string {
	if declared == nil {
		return keys
	}
	for _, child := range a.children {
		v := declared.Args[child.name]
		switch {
		case child.is(noField | output | uncompared):
		case child.keyed():
			keys = child.entryKeys(keys, root)
		case v == nil:
		case child.kind == aBlock:
			if child.needsKey() && child.is(atomic) && child.inUse(root) {
				keys = append(keys, child.path)
			}
			keys = child.keys(keys, v, root)
		case child.needsKey() && !child.same(child.whenUnset, child.read(root)):
			keys = append(keys, child.path)
		}
	}
	return keys
}

// needsKey reports whether the argument's removal can be told only from a
// record. That of a computed one changes nothing, the arguments of an atomic
// block are always reverted, and a required one cannot leave a block that stays.
func (a *argument) needsKey() bool {
	cannotLeave := a.is(required) && a.parent.is(computed)
	return !a.is(computed) && !a.parent.is(atomic) && !cannotLeave
}

// entryKeys appends the keys of the entries of a map or of keyed blocks.
func (a *argument) entryKeys(keys []string, root reflect.Value) []string {
	for _, e := range a.entries(a.read(root)) {
		if a.serverKey == nil || !a.serverKey(e.key) {
			keys = append(keys, a.path+"."+e.key)
		}
	}
	return keys
}

// Labels returns the whole set of labels that the cluster should have: those
// of have, with the declared ones set and those no longer declared taken out.
// The caller may change the map.
func Labels(want *spec.Cluster, have *container.Cluster, was func(key string) bool) map[string]string {
	labels := map[string]string{}
	if have == nil {
		if want != nil && want.Final != nil {
			maps.Copy(labels, want.Final.ResourceLabels)
		}
		return labels
	}
	next := have.ResourceLabels
	for _, d := range compareCluster(want, have, was).differences {
		if d.path == "resource_labels" {
			next = stringMapOf(d.next)
		}
	}
	maps.Copy(labels, next)
	return labels
}
