package fields

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"
)

// The two tables are bound to the API's types on first use.
var (
	clusterTable = sync.OnceValue(func() *argument {
		return bindTable(clusterArguments(), binder{
			root:    reflect.TypeFor[*container.Cluster](),
			request: reflect.TypeFor[*container.ClusterUpdate](),
			prefix:  "desired",
		}, clusterParts)
	})
	poolTable = sync.OnceValue(func() *argument {
		return bindTable(separatePoolArguments(), binder{
			root:    reflect.TypeFor[*container.NodePool](),
			request: reflect.TypeFor[*container.UpdateNodePoolRequest](),
		}, poolParts)
	})
)

// The objects that GKE sends for every cluster or pool, even when they are
// empty. A reply without one says nothing of the arguments inside it.
const (
	clusterParts = `addonsConfig autopilot autoscaling controlPlaneEndpointsConfig
		controlPlaneEndpointsConfig.ipEndpointsConfig controlPlaneEndpointsConfig.dnsEndpointConfig
		databaseEncryption ipAllocationPolicy legacyAbac loggingConfig maintenancePolicy masterAuth
		monitoringConfig networkConfig nodePoolDefaults shieldedNodes`
	poolParts = `config config.shieldedInstanceConfig management networkConfig upgradeSettings`
)

// A binder resolves entries against one API type.
type binder struct {
	root reflect.Type
	// request is the type of an update, and prefix starts its field names.
	// There is none inside a block that is only ever sent whole.
	request reflect.Type
	prefix  string
	parts   []location
}

func bindTable(arguments option, b binder, parts string) *argument {
	for part := range strings.FieldsSeq(parts) {
		l, _ := locate(b.root, part)
		b.parts = append(b.parts, l)
	}
	table := arg("", arguments)
	table.kind, table.zero = aBlock, reflect.Zero(b.root)
	b.bindChildren(table, "")
	for _, a := range table.children {
		if a.readable() {
			table.attributeNames = append(table.attributeNames, a.name)
		}
	}
	table.attributeNames = slices.Clip(table.attributeNames)
	return table
}

// bindChildren binds the arguments of a block whose object is at the API path base.
func (b binder) bindChildren(block *argument, base string) {
	block.byName = map[string]*argument{}
	for _, a := range block.children {
		a.parent, a.path = block, strings.TrimPrefix(block.path+"."+a.name, ".")
		a.traits |= block.traits & (atomic | output | autopilotDecides | noField)
		for _, name := range append([]string{a.name}, a.formerly...) {
			block.byName[name] = a
		}
		b.bind(a, base)
	}
	for _, a := range block.children {
		for _, name := range a.excludes {
			if other := block.byName[name]; !slices.Contains(other.excludes, a.name) {
				other.excludes = append(slices.Clip(other.excludes), a.name)
			}
		}
	}
}

// bind finds the argument's field and type, and then those of its children.
func (b binder) bind(a *argument, base string) {
	if a.is(noField) {
		b.bindChildren(a, base)
		return
	}
	path := a.fullAPIPath(base)
	var t reflect.Type
	a.field, t = locate(b.root, path)
	a.kind, a.zero = kindOf(t), reflect.Zero(t)
	if a.flagWords != nil {
		a.kind = aString
	}
	a.whenUnset = a.unwrittenValue()
	for _, part := range b.parts {
		if part.holds(a.field) && len(part) > len(a.part) {
			a.part = part
		}
	}
	if a.switchedBy != "" {
		a.switchField, _ = locate(b.root, path+"."+a.switchedBy)
	}
	b.bindRoute(a, path)

	switch {
	case a.kind == manyBlocks:
		binder{root: a.newElement().Type()}.bindChildren(a, "")
	case a.is(uncompared):
		binder{root: b.root}.bindChildren(a, path)
	default:
		b.bindChildren(a, path)
	}
}

// fullAPIPath returns the path of the argument's field, in a block whose object is at base.
func (a *argument) fullAPIPath(base string) string {
	if a.apiPath == "." {
		return base
	}
	if absolute, ok := strings.CutPrefix(a.apiPath, "/"); ok {
		return absolute
	}
	return strings.TrimPrefix(base+"."+cmp.Or(a.apiPath, a.name), ".")
}

// unwrittenValue returns the value of the argument's field when it is not written.
func (a *argument) unwrittenValue() reflect.Value {
	if a.defaultText != "" {
		parsed, err := a.parse(cty.StringVal(a.defaultText))
		if err != nil {
			panic(fmt.Sprintf("fields: the default of %s must be %s", a.path, err))
		}
		return parsed.api
	}
	if a.is(inverted) {
		return reflect.ValueOf(true)
	}
	return a.zero
}

// bindRoute gives the argument the route of its block, unless it has its own.
func (b binder) bindRoute(a *argument, path string) {
	switch r := a.route; {
	case a.is(fixed) || b.request == nil:
		a.route = nil
	case r == nil:
		a.route = a.parent.route
	case r.generic():
		if r.name == "" {
			r.name = b.prefix + path[strings.LastIndex(path, ".")+1:]
		}
		var t reflect.Type
		r.owner = a
		r.field, t = locate(b.request, r.name)
		if t != a.zero.Type() {
			panic(fmt.Sprintf("fields: %s does not fit %s", a.path, r.name))
		}
	}
}

func kindOf(t reflect.Type) kind {
	switch t.Kind() {
	case reflect.String:
		return aString
	case reflect.Bool:
		return aBool
	case reflect.Int64:
		return anInteger
	case reflect.Float64:
		return aNumber
	case reflect.Pointer:
		return aBlock
	}
	switch {
	case t.Elem().Kind() != reflect.String:
		return manyBlocks
	case t.Kind() == reflect.Map:
		return aMap
	}
	return aList
}

// read returns the argument's value in root, or its zero value.
func (a *argument) read(root reflect.Value) reflect.Value {
	if v := a.field.get(root); v.IsValid() {
		return v
	}
	return a.zero
}

// on reports whether the block exists in root and is not switched off.
func (a *argument) on(root reflect.Value) bool {
	if a.switchField != nil {
		return !empty(a.switchField.get(root))
	}
	return a.field.present(root)
}

// newElement returns a pointer to an empty element of a repeated block.
func (a *argument) newElement() reflect.Value {
	t := a.zero.Type().Elem()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return reflect.New(t)
}
