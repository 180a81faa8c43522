package fields

import (
	"reflect"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// PoolAfter returns a copy of have with the changes of DiffPool that can be
// made in place. Its size is left as it is.
func PoolAfter(want *spec.Pool, have *container.NodePool, was func(key string) bool) *container.NodePool {
	after := clone(have)
	if c := comparePool(want, have, nil, was); len(c.differences) > 0 {
		c.merge(reflect.ValueOf(after))
	}
	return after
}
