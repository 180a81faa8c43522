package fields

import (
	"maps"
	"reflect"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// A key is the dotted path of a declared argument or map entry. A cluster's labels
// record its keys, so that a later run can tell a setting that was removed from
// the file, which it reverts, from one that was never declared, which it leaves.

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

// keys appends the keys of the arguments in a declared block. root is
// the API object, a cluster or a pool, that the file was decoded into.
func (a *argument) keys(keys []string, declared *model.Value, root reflect.Value) []string {
	if declared == nil {
		return keys
	}
	for _, child := range a.children {
		v := declared.Args[child.name]
		switch {
		case child.is(noField | output | uncompared):
			// It is never compared with the live cluster.
		case child.keyed():
			keys = child.entryKeys(keys, root)
		case v == nil:
			// It is not declared.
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

// needsKey reports whether the argument's removal can be noticed only by its recorded key.
func (a *argument) needsKey() bool {
	switch {
	case a.is(computed):
		return false // GKE keeps the value, so removing it changes nothing.
	case a.parent.is(atomic):
		return false // The block is one setting, and its unset arguments are always reverted.
	case a.is(required) && a.parent.is(computed):
		return false // It can be removed only with its block, whose removal changes nothing.
	}
	return true
}

// entryKeys appends the keys of the entries of a map or of keyed blocks.
func (a *argument) entryKeys(keys []string, root reflect.Value) []string {
	for _, e := range a.entries(a.read(root)) {
		addedByGKE := a.serverKey != nil && a.serverKey(e.key)
		if !addedByGKE {
			keys = append(keys, a.path+"."+e.key)
		}
	}
	return keys
}

// Labels returns the whole set of labels that the cluster should have: those
// of have, with the declared ones set and those no longer declared taken out.
// was reports whether an earlier run recorded a key. The caller may change the map.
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
