package fields

import (
	"reflect"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// DiffCluster returns the arguments of the cluster itself that differ from
// have. An argument that is not declared counts only if was reports that its
// key, one of Keys, was declared at the last apply.
func DiffCluster(want *spec.Cluster, have *container.Cluster, was func(key string) bool) []spec.Change {
	return compareCluster(want, have, was).changes()
}

// DiffPool is DiffCluster for a pool, whose present size is nodesPerZone, or
// nil if that is not known.
func DiffPool(want *spec.Pool, have *container.NodePool, nodesPerZone *int64, was func(key string) bool) []spec.Change {
	return comparePool(want, have, nodesPerZone, was).changes()
}

// Unseen returns the declared arguments that DiffCluster cannot compare, since
// have lacks a part that GKE always sends.
func Unseen(want *spec.Cluster, have *container.Cluster) []string {
	return compareCluster(want, have, nil).unseen
}

// PoolUnseen is Unseen for a pool.
func PoolUnseen(want *spec.Pool, have *container.NodePool) []string {
	return comparePool(want, have, nil, nil).unseen
}

// A comparison is one wanted object set against the live one.
type comparison struct {
	table      *argument
	source     spec.Source
	want, have reflect.Value
	// wantCluster and haveCluster are want and have, unless these are pools.
	wantCluster, haveCluster *container.Cluster
	// wantPool and havePool are want and have otherwise.
	wantPool, havePool *container.NodePool
	was                func(key string) bool
	differences        []difference
	// unseen are the declared arguments that have says nothing about.
	unseen []string
}

// A difference is an argument that has to change.
type difference struct {
	*argument
	declared *model.Value
	// from and to are what differs, and next is the field's whole new value:
	// more than to, for a map that others have added to.
	from, to, next reflect.Value
	replaces       bool
}

func compareCluster(want *spec.Cluster, have *container.Cluster, was func(string) bool) *comparison {
	if want == nil || want.Final == nil || have == nil {
		return &comparison{}
	}
	c := &comparison{table: clusterTable(), source: want.Source, was: was, wantCluster: want.Final, haveCluster: normalized(have)}
	c.run(c.wantCluster, c.haveCluster)
	return c
}

func comparePool(want *spec.Pool, have *container.NodePool, nodesPerZone *int64, was func(string) bool) *comparison {
	if want == nil || want.Final == nil || have == nil {
		return &comparison{}
	}
	c := &comparison{table: poolTable(), source: want.Source, was: was, wantPool: want.Final, havePool: have}
	c.run(want.Final, have)
	c.size(want, have, nodesPerZone)
	return c
}

func (c *comparison) run(want, have any) {
	c.want, c.have = reflect.ValueOf(want), reflect.ValueOf(have)
	if c.source.Args != nil && !ignoresAll(c.source) {
		c.fields(c.table, c.source.Args)
	}
}

func (c *comparison) autopilot() bool {
	return spec.Autopilot(c.wantCluster)
}

func (c *comparison) wasDeclared(key string) bool { return c.was != nil && c.was(key) }

// ignored reports whether ignore_changes covers path.
func ignored(source spec.Source, path string) bool {
	return ignoresAll(source) || slices.ContainsFunc(source.Ignored, func(entry string) bool {
		rest, ok := strings.CutPrefix(path, entry)
		return ok && (rest == "" || rest[0] == '.')
	})
}

func ignoresAll(source spec.Source) bool { return source.Instance != nil && source.Lifecycle.IgnoreAll }

// fields compares the arguments of a block, which may be undeclared (nil).
func (c *comparison) fields(block *argument, declared *model.Value) {
	for _, a := range block.children {
		switch {
		case a.is(noField | output | uncompared):
		case declared != nil:
			c.argument(a, declared.Args[a.name], true)
		case !a.is(outlivesBlock):
			c.argument(a, nil, false)
		}
	}
}

// argument compares one argument, whose declared value v may be nil.
func (c *comparison) argument(a *argument, v *model.Value, inDeclaredBlock bool) {
	switch {
	case v.Unknown():
	case v == nil && a.is(computed):
		c.removedComputedBlock(a)
	case c.missingFromReply(a):
		asksForSomething := v != nil && (a.kind == aBlock || !empty(a.read(c.want)))
		if asksForSomething && !ignored(c.source, a.path) {
			c.unseen = append(c.unseen, a.path)
		}
	case c.hasNoEffect(a):
	case a.kind == aBlock:
		c.block(a, v)
	case a.keyed():
		c.keyed(a, v)
	default:
		c.attribute(a, v, inDeclaredBlock)
	}
}

// removedComputedBlock compares the few arguments that leave with such a block.
func (c *comparison) removedComputedBlock(block *argument) {
	for _, a := range block.children {
		if a.is(leavesWithBlock) {
			c.argument(a, nil, false)
		}
	}
}

// missingFromReply reports whether GKE's reply says nothing of the argument.
func (c *comparison) missingFromReply(a *argument) bool {
	return !a.part.present(c.have) || (a.is(always) && empty(a.read(c.have)))
}

func (c *comparison) hasNoEffect(a *argument) bool {
	if a.is(autopilotDecides) && c.autopilot() {
		return true
	}
	return a.idleIf != nil && a.idleIf(c)
}

func (c *comparison) block(a *argument, v *model.Value) {
	switched := v != nil && a.switchField != nil && a.on(c.want) != a.on(c.have)
	if switched {
		from := a.zero
		if a.on(c.have) {
			from = a.read(c.have)
		}
		c.add(difference{argument: a, declared: v, from: from, to: a.read(c.want), next: a.read(c.want)})
		return
	}
	if v != nil || !a.is(atomic) {
		c.fields(a, v)
		return
	}
	// An atomic block that has been removed from the file is cleared whole.
	if a.inUse(c.have) && (a.parent.is(atomic) || c.wasDeclared(a.path)) {
		c.add(difference{argument: a, from: a.read(c.have), to: a.zero, next: a.zero})
	}
}

// inUse reports whether the block in root is any different from having none.
func (a *argument) inUse(root reflect.Value) bool {
	return a.on(root) && (a.switchField != nil || !a.sameFields(reflect.Value{}, root))
}

func (c *comparison) attribute(a *argument, v *model.Value, inDeclaredBlock bool) {
	want, have := a.whenUnset, a.read(c.have)
	if v != nil {
		want = a.read(c.want)
	}
	if a.same(want, have) {
		return
	}
	if v == nil && !a.parent.is(atomic) {
		addsBlock := inDeclaredBlock && !a.parent.field.present(c.have)
		if !addsBlock && !c.wasDeclared(a.path) {
			return
		}
	}
	c.add(difference{argument: a, declared: v, from: have, to: want, next: a.forUpdate(want), replaces: a.goesBack(want, have)})
}

// forUpdate spells out an empty value, which in an update would mean "no change".
func (a *argument) forUpdate(want reflect.Value) reflect.Value {
	switch {
	case a.blank == "" || !empty(want):
		return want
	case a.kind == aList:
		return reflect.ValueOf([]string{a.blank})
	}
	return reflect.ValueOf(a.blank)
}

// goesBack reports whether a one-way argument would be turned off, or lose an element.
func (a *argument) goesBack(want, have reflect.Value) bool {
	if !a.is(oneWay) {
		return false
	}
	losesElement := a.kind == aList && len(without(stringsOf(have), stringsOf(want))) > 0
	return empty(want) || losesElement
}

// keyed compares a map key by key, so that what others put in it stays.
func (c *comparison) keyed(a *argument, v *model.Value) {
	want, have := a.read(c.want), a.read(c.have)
	if empty(want) && empty(have) {
		return
	}
	if a.kind == aMap && c.settled(a, stringMapOf(want), stringMapOf(have)) {
		return
	}
	wantKeys, wanted := byKey(a.entries(want))
	haveKeys, had := byKey(a.entries(have))
	var from, to, next []entry
	for _, key := range wantKeys {
		if a.sameEntries(wanted[key], had[key]) || ignored(c.source, a.path+"."+key) {
			next = append(next, had[key]...)
			continue
		}
		from, to, next = append(from, had[key]...), append(to, wanted[key]...), append(next, wanted[key]...)
	}
	for _, key := range haveKeys {
		switch {
		case wanted[key] != nil:
		case c.dropped(a, key):
			from = append(from, had[key]...)
		default:
			next = append(next, had[key]...)
		}
	}
	if len(from)+len(to) > 0 {
		c.add(difference{argument: a, declared: v, from: a.collect(from), to: a.collect(to), next: a.collect(next)})
	}
}

// settled is the quick way to see that a map of strings needs no change.
func (c *comparison) settled(a *argument, want, have map[string]string) bool {
	for key, value := range want {
		if had, ok := have[key]; !ok || had != value {
			return false
		}
	}
	for key := range have {
		if _, ok := want[key]; !ok && c.dropped(a, key) {
			return false
		}
	}
	return true
}

// dropped reports whether an entry that is no longer declared has to go.
func (c *comparison) dropped(a *argument, key string) bool {
	if a.serverKey != nil && a.serverKey(key) {
		return false
	}
	path := a.path + "." + key
	return c.wasDeclared(path) && !ignored(c.source, path)
}

func byKey(entries []entry) (keys []string, groups map[string][]entry) {
	groups = make(map[string][]entry, len(entries))
	for _, e := range entries {
		if groups[e.key] == nil {
			keys = append(keys, e.key)
		}
		groups[e.key] = append(groups[e.key], e)
	}
	return keys, groups
}

func (c *comparison) add(d difference) {
	if ignored(c.source, d.path) || partlyUnknown(d.declared) {
		return
	}
	if d.route == nil || (d.fixedIf != nil && d.fixedIf(c)) {
		d.replaces = true
	}
	c.differences = append(c.differences, d)
}

func (c *comparison) changes() []spec.Change {
	var changes []spec.Change
	for _, d := range c.differences {
		change := spec.Change{
			Argument:       d.path,
			From:           d.show(d.from),
			To:             d.show(d.to),
			Replaces:       d.replaces,
			RecreatesNodes: c.disruption(d).RecreatesNodes() && !d.replaces,
			Disruption:     c.disruption(d),
		}
		if d.is(secret) || partlySensitive(d.declared) {
			change.From, change.To = hidden, hidden
		}
		changes = append(changes, change)
	}
	return changes
}
