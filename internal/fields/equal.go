package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// same reports whether GKE's value have is what want asks for. It is for
// everything but single blocks, whose arguments are compared one by one.
func (a *argument) same(want, have reflect.Value) bool {
	switch {
	case a.kind == manyBlocks:
		return a.sameEntries(a.entries(want), a.entries(have))
	case a.kind == aList:
		return a.sameList(stringsOf(want), stringsOf(have))
	case a.kind == aMap:
		return maps.Equal(stringMapOf(want), stringMapOf(have))
	case want.Kind() == reflect.String:
		return a.sameString(want.String(), have.String())
	case a.kind == aNumber:
		return float32(want.Float()) == float32(have.Float()) // GKE keeps single precision.
	}
	return want.Equal(have)
}

func stringMapOf(v reflect.Value) map[string]string {
	m, _ := reflect.TypeAssert[map[string]string](v)
	return m
}

func (a *argument) sameString(want, have string) bool {
	if want == have {
		return true
	}
	if a.unspecified(want) {
		if a.is(computed) && want != a.blank {
			return true
		}
		want = a.blank
	}
	if a.unspecified(have) {
		have = a.blank
	}
	if want == "" || have == "" || a.equal == nil {
		return want == have
	}
	return want == have || a.equal(want, have)
}

func (a *argument) unspecified(s string) bool {
	return s == "" || (a.enum != nil && strings.HasSuffix(s, "UNSPECIFIED"))
}

func (a *argument) sameList(want, have []string) bool {
	if a.blank != "" && len(want) == 0 {
		want = []string{a.blank}
	}
	if a.blank != "" && len(have) == 0 {
		have = []string{a.blank}
	}
	switch {
	case a.equalSet != nil:
		return a.equalSet(want, have)
	case a.is(ordered):
		return slices.Equal(want, have)
	}
	return sameSet(want, have)
}

// sameEntries pairs off the elements of a repeated block, or the values of a map.
func (a *argument) sameEntries(want, have []entry) bool {
	if len(want) != len(have) {
		return false
	}
	have = slices.Clone(have)
	for _, w := range want {
		i := slices.IndexFunc(have, func(h entry) bool {
			if a.kind == aMap {
				return w.value.String() == h.value.String()
			}
			return a.sameFields(w.value, h.value)
		})
		if i < 0 || (i > 0 && a.is(ordered)) {
			return false
		}
		have[i] = have[0]
		have = have[1:]
	}
	return true
}

// sameFields compares every argument of the block, but for the computed ones
// that want leaves to GKE.
func (a *argument) sameFields(wantRoot, haveRoot reflect.Value) bool {
	for _, child := range a.children {
		leftToGKE := child.is(computed) && empty(child.read(wantRoot))
		if child.is(noField|output|uncompared) || leftToGKE {
			continue
		}
		if child.kind == aBlock {
			if !child.sameFields(wantRoot, haveRoot) {
				return false
			}
		} else if !child.same(child.read(wantRoot), child.read(haveRoot)) {
			return false
		}
	}
	return true
}

// An entry is one element of a repeated block, or one value of a map.
type entry struct {
	// key is "" for an element that nothing identifies.
	key   string
	value reflect.Value
}

func (a *argument) keyed() bool { return a.kind == aMap || a.keyedBy != "" }

// entries lists the content of a map, by key, or of a repeated block.
func (a *argument) entries(v reflect.Value) []entry {
	var list []entry
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			list = append(list, entry{key.String(), value})
		}
		slices.SortFunc(list, func(a, b entry) int { return strings.Compare(a.key, b.key) })
		return list
	}
	for i := range v.Len() {
		e := entry{value: v.Index(i)}
		if a.keyedBy != "" {
			e.key = a.byName[a.keyedBy].read(e.value).String()
		}
		if !e.value.IsNil() {
			list = append(list, e)
		}
	}
	return list
}

// collect is the reverse of entries.
func (a *argument) collect(entries []entry) reflect.Value {
	if a.zero.Kind() == reflect.Map {
		m := reflect.MakeMapWithSize(a.zero.Type(), len(entries))
		for _, e := range entries {
			m.SetMapIndex(reflect.ValueOf(e.key), reflect.Indirect(e.value))
		}
		return m
	}
	list := a.zero
	for _, e := range entries {
		list = reflect.Append(list, e.value)
	}
	return list
}
