package repair

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/state"
)

// Unrecorded returns the declared arguments that an imported resource lacks
// because GKE does not keep them. Without them the next plan would replace it,
// remove a pool that has to stay, or refuse to destroy what is not protected.
func Unrecorded(s Subject, declared, imported *model.Value, moment Moment) []state.Setting {
	paths := []string{"deletion_policy"}
	if s.ID.Pool != "" {
		paths = append(paths, poolArguments("", declared, imported)...)
	} else {
		paths = append(paths, clusterArguments(s, declared, imported, moment)...)
	}
	var settings []state.Setting
	for _, path := range paths {
		if want := declared.At(path); imported.Has(path) && differs(want, imported.At(path)) {
			settings = append(settings, state.Setting{Path: path, Value: want.Cty})
		}
	}
	if cluster := clusterReference(s, declared); cluster != nil && differs(cluster, imported.Get("cluster")) {
		settings = append(settings, state.Setting{Path: "cluster", Value: cluster.Cty})
	}
	return settings
}

// differs reports whether a declared string or bool is known, and is not what the state has.
func differs(want, have *model.Value) bool {
	switch {
	case want.Absent() || want.Unknown():
		return false
	case have.Absent():
		return !want.Cty.RawEquals(cty.StringVal("")) && !want.Cty.RawEquals(cty.False)
	}
	return !want.Cty.RawEquals(have.Cty)
}

func clusterArguments(s Subject, declared, imported *model.Value, moment Moment) []string {
	var paths []string
	// An import turns deletion_protection on. Turning it on again would undo a rebuild.
	if protected, _ := declared.Get("deletion_protection").Bool(); !protected {
		paths = append(paths, "deletion_protection")
	}
	// The plan's change from unset to true is what removes a default pool. It is
	// left for the plan only if the gate allows that.
	if !s.mayRemoveDefaultPool(moment) {
		paths = append(paths, "remove_default_node_pool")
	}
	for i := range declared.Get("node_pool").List() {
		paths = append(paths, poolArguments(fmt.Sprintf("node_pool.%d.", i), declared, imported)...)
	}
	return paths
}

// poolArguments returns the paths of a pool's arguments, which start with block.
func poolArguments(block string, declared, imported *model.Value) []string {
	var paths []string
	prefix, _ := declared.At(block + "name_prefix").Text()
	name, _ := imported.At(block + "name").Text()
	if strings.HasPrefix(name, prefix) {
		paths = append(paths, block+"name_prefix")
	}
	return append(paths, block+"network_config.0.create_pod_range")
}

// clusterReference returns a pool's cluster argument if that is the id of the
// pool's own cluster, and otherwise nil. An import always writes the name.
func clusterReference(s Subject, declared *model.Value) *model.Value {
	if s.ID.Pool == "" {
		return nil
	}
	cluster := declared.Get("cluster")
	if cluster.Unknown() {
		// The cluster is missing too. Its name would have been known, so this is its id.
		return &model.Value{Cty: cty.StringVal(s.ID.ClusterID().Path())}
	}
	reference, _ := cluster.Text()
	id, isID := spec.ParseID(reference)
	if !isID || id.Cluster != s.ID.Cluster || id.Location != s.ID.Location {
		return nil
	}
	return cluster
}
