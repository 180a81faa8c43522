package fields

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// ClusterAttributeNames lists the names that ClusterAttribute knows. The list is shared.
func ClusterAttributeNames() []string { return clusterTable().attributeNames }

// PoolAttributeNames lists the names that PoolAttribute knows. The list is shared.
func PoolAttributeNames() []string { return poolTable().attributeNames }

func (a *argument) readable() bool { return a != nil && a.refusal == "" && a.retired == nil }

// ClusterAttribute returns an attribute as it will be once want is applied, and
// whether the resource has one of that name. While have is nil, what only GKE
// can say is unknown. Secrets are marked model.Sensitive.
func ClusterAttribute(want *spec.Cluster, have *container.Cluster, name string) (cty.Value, bool) {
	a := clusterTable().byName[name]
	if !a.readable() || want == nil {
		return cty.NilVal, false
	}
	if v, ok := identity(want.ID, a.name); ok {
		return v, true
	}
	final := withDefaultPool(want)
	declared, v := want.Args.Get(a.name), view{want: reflect.ValueOf(final)}
	switch a.name {
	case "deletion_protection":
		return cty.BoolVal(want.DeletionProtection), true
	case "terraform_labels":
		return model.StringMap(final.ResourceLabels), true
	case "min_master_version", "initial_node_count":
		return v.attribute(a, declared), true // These stay as they are written.
	case "node_pool":
		declared = nil // It lists the live pools.
	}
	if have != nil {
		live := normalized(have)
		if live.ControlPlaneEndpointsConfig == nil {
			live.ControlPlaneEndpointsConfig = oldEndpoints(live)
		}
		v.have = reflect.ValueOf(live)
	}
	result := v.attribute(a, declared)
	switch {
	case !result.IsKnown() || result.IsMarked():
	case a.name == "node_locations":
		locations := final.Locations
		if locations == nil {
			locations = orZero(have).Locations
		}
		result = model.StringList(without(locations, []string{want.ID.Location}))
	case a.name == "fleet" && have != nil && result.LengthInt() > 0:
		result = withMembership(result, orZero(have.Fleet).Membership)
	}
	return result, true
}

// withDefaultPool returns a copy of the wanted cluster with the fields that
// decoding moved into its default pool.
func withDefaultPool(want *spec.Cluster) *container.Cluster {
	final := orZero(want.Final)
	for _, pool := range want.Pools {
		if pool.Kind == spec.Default {
			final.NodeConfig, final.InitialNodeCount = pool.Final.Config, pool.Final.InitialNodeCount
			final.CurrentNodeVersion = pool.Final.Version
		}
	}
	if pool := want.RemovedDefaultPool; pool != nil && pool.Kind == spec.Default {
		final.NodeConfig, final.InitialNodeCount = pool.Final.Config, pool.Final.InitialNodeCount
	}
	return &final
}

// withMembership adds the parts of a fleet membership's name to the fleet block.
func withMembership(fleet cty.Value, membership string) cty.Value {
	attributes := fleet.Index(cty.Zero).AsValueMap()
	_, rest, _ := strings.Cut(membership, "/locations/")
	location, id, _ := strings.Cut(rest, "/memberships/")
	attributes["membership_location"], attributes["membership_id"] = cty.StringVal(location), cty.StringVal(id)
	return oneBlock(attributes)
}

// PoolAttribute is ClusterAttribute for a pool of the given cluster.
func PoolAttribute(cluster spec.ID, want *spec.Pool, have *container.NodePool, name string) (cty.Value, bool) {
	a := poolTable().byName[name]
	if !a.readable() || want == nil {
		return cty.NilVal, false
	}
	poolName := cmp.Or(orZero(have).Name, orZero(want.API).Name)
	if poolName == "" && (a.name == "id" || a.name == "name") {
		return cty.UnknownVal(cty.String), true
	}
	if v, ok := identity(cluster.WithPool(poolName), a.name); ok {
		return v, true
	}
	v := view{want: reflect.ValueOf(want.Final)}
	if have != nil {
		v.have = reflect.ValueOf(have)
	}
	switch {
	case have == nil:
	case a.name == "managed_instance_group_urls":
		var groups []string
		for _, manager := range have.InstanceGroupUrls {
			groups = append(groups, strings.Replace(manager, "/instanceGroupManagers/", "/instanceGroups/", 1))
		}
		return model.StringList(groups), true
	case a.name == "node_count" && want.NodeCount == nil:
		return cty.NumberIntVal(have.InitialNodeCount), true
	}
	return v.attribute(a, want.Args.Get(a.name)), true
}

// identity returns the attributes that a resource's ID gives.
func identity(id spec.ID, name string) (cty.Value, bool) {
	var s string
	switch name {
	case "project":
		s = id.Project
	case "location":
		s = id.Location
	case "name":
		s = cmp.Or(id.Pool, id.Cluster)
	case "id":
		if id.Complete() {
			s = id.Path()
		}
	case "operation":
		return cty.NullVal(cty.String), true
	default:
		return cty.NilVal, false
	}
	if s == "" {
		return cty.UnknownVal(cty.String), true
	}
	return cty.StringVal(s), true
}

// A view lays what is wanted over what exists, if anything does.
type view struct{ want, have reflect.Value }

func (v view) exists() bool { return v.have.IsValid() }

// leftToGKE reports whether GKE decides the argument's value.
func (a *argument) leftToGKE(declared *model.Value) bool {
	return declared == nil && a.is(computed|output)
}

func (v view) attribute(a *argument, declared *model.Value) cty.Value {
	if declared.Unknown() || (!v.exists() && a.leftToGKE(declared)) {
		return cty.DynamicVal
	}
	if a.kind == aBlock {
		return v.block(a, declared)
	}
	if !v.exists() && partlyUnknown(declared) {
		return cty.DynamicVal
	}
	result := v.leaf(a, declared)
	if partlySensitive(declared) {
		return result.Mark(model.Sensitive)
	}
	return result
}

func (v view) block(a *argument, declared *model.Value) cty.Value {
	if declared == nil && !a.leftToGKE(declared) {
		if a.is(noField) || !a.inUse(v.have) {
			return cty.EmptyTupleVal
		}
	}
	attributes := map[string]cty.Value{}
	for _, child := range a.children {
		if child.readable() {
			attributes[child.name] = v.attribute(child, declared.Get(child.name))
		}
	}
	return oneBlock(attributes)
}

// leaf returns anything but a single block.
func (v view) leaf(a *argument, declared *model.Value) cty.Value {
	if a.is(noField) {
		if declared == nil {
			return cty.NullVal(cty.DynamicPseudoType)
		}
		return declared.Cty
	}
	want, have := a.read(v.want), a.read(v.have)
	switch {
	case a.keyed() && !a.leftToGKE(declared):
		return a.toCty(want) // Without the entries that others have added.
	case v.exists() && declared == nil:
		return a.toCty(have)
	case v.exists() && a.same(want, have) && !empty(have):
		return a.toCty(have) // In GKE's own spelling.
	case declared != nil || !empty(want):
		return a.toCty(want)
	}
	return a.toCty(a.whenUnset)
}
