package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A location is the way from one of the API's structs to a field inside it,
// as field indexes. The empty location is the struct itself.
type location []int

// fieldNamed is the naming rule: names match if they differ only in case and
// underscores.
func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return reflect.StructField{}, false
	}
	name = strings.ReplaceAll(name, "_", "")
	return t.FieldByNameFunc(func(field string) bool { return len(field) == len(name) && strings.EqualFold(field, name) })
}

// locate follows a dotted path from the type t. The paths are the table's, so
// a wrong one is a bug that any test of this package finds.
func locate(t reflect.Type, path string) (location, reflect.Type) {
	l := location{}
	for name := range strings.SplitSeq(path, ".") {
		if name == "" {
			continue
		}
		field, ok := fieldNamed(t, name)
		if !ok {
			panic(fmt.Sprintf("fields: %s has no %s", t, path))
		}
		l, t = append(l, field.Index[0]), field.Type
	}
	return l, t
}

// get returns the field, or the invalid Value if an object on the way is nil.
func (l location) get(v reflect.Value) reflect.Value {
	for _, i := range l {
		v = reflect.Indirect(v)
		if !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v
}

// holds reports whether inner is the field at l, or inside it.
func (l location) holds(inner location) bool {
	return len(l) <= len(inner) && slices.Equal(l, inner[:len(l)])
}

// present reports whether the object at l exists.
func (l location) present(root reflect.Value) bool { return reflect.Indirect(l.get(root)).IsValid() }

// open returns the object at l, making it and those around it as needed.
func (l location) open(v reflect.Value) reflect.Value {
	v = reflect.Indirect(v)
	for _, i := range l {
		field := v.Field(i)
		if field.IsNil() {
			field.Set(reflect.New(field.Type().Elem()))
		}
		v = field.Elem()
	}
	return v
}

// set stores value, making the objects on the way.
func (l location) set(root, value reflect.Value) {
	last := len(l) - 1
	l[:last].open(root).Field(l[last]).Set(value)
}

// clear empties the field if the object that holds it exists.
func (l location) clear(root reflect.Value) {
	if v := l.get(root); v.IsValid() {
		v.SetZero()
	}
}

// forceSend makes the client send the field although it is false or 0.
func (l location) forceSend(root reflect.Value) {
	v := l.get(root)
	isFlagOrNumber := v.Kind() == reflect.Bool || v.CanInt() || v.CanFloat()
	if !isFlagOrNumber || !v.IsZero() {
		return
	}
	last := len(l) - 1
	holder := l[:last].open(root)
	forced := holder.FieldByName("ForceSendFields").Addr().Interface().(*[]string)
	name := holder.Type().Field(l[last]).Name
	if !slices.Contains(*forced, name) {
		*forced = append(*forced, name)
	}
}

// empty reports whether v is absent, zero or without elements.
func empty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	}
	return v.IsZero()
}

// stringsOf returns a []string field without copying it.
func stringsOf(v reflect.Value) []string {
	list, _ := reflect.TypeAssert[[]string](v)
	return list
}

// clone returns a copy of an API object that shares no object with it. Lists
// and maps are shared, so they are replaced and never edited.
func clone[T any](object *T) *T {
	return cloneValue(reflect.ValueOf(object)).Interface().(*T)
}

func cloneValue(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v
	}
	copied := reflect.New(v.Type().Elem())
	copied.Elem().Set(v.Elem())
	if copied.Elem().Kind() == reflect.Struct {
		for i := range copied.Elem().NumField() {
			switch field := copied.Elem().Field(i); field.Kind() {
			case reflect.Pointer:
				field.Set(cloneValue(field))
			case reflect.Slice:
				field.Set(field.Slice3(0, field.Len(), field.Len())) // so that append copies
			}
		}
	}
	return copied
}
