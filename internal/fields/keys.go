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
		// The arguments of an atomic block are reverted without a record, and
		// a required one cannot be removed from a block that stays.
		removable := v != nil && !child.is(computed) && !a.is(atomic) && (!child.is(required) || !a.is(computed))
		switch {
		case child.is(noField | output | uncompared):
		case child.keyed():
			for _, e := range child.entries(child.read(root)) {
				if child.serverKey == nil || !child.serverKey(e.key) {
					keys = append(keys, child.path+"."+e.key)
				}
			}
		case child.kind == aBlock:
			if removable && child.is(atomic) && child.inUse(root) {
				keys = append(keys, child.path)
			}
			keys = child.keys(keys, v, root)
		case removable && !child.same(child.standard, child.read(root)):
			keys = append(keys, child.path)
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
