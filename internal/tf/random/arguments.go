package random

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// maxLength bounds every length and count, far above any use in a cluster.
const maxLength = 1 << 16

// arguments reads an instance's arguments, and collects what is wrong with them.
type arguments struct {
	instance *model.Instance
	// read holds the names that have been asked for, which are all that the type has.
	read []string
	seed string
	// unknown says why some argument is not known.
	unknown string
	diags   hcl.Diagnostics
}

func (a *arguments) fail(v *model.Value, format string, args ...any) {
	where := a.instance.Range
	if v != nil {
		where = v.Range
	}
	a.diags = append(a.diags, diag.Error(where, "Invalid argument in "+a.instance.Address, fmt.Sprintf(format, args...)))
}

// require reports a problem between arguments, unless one of them is unknown
// or already wrong.
func (a *arguments) require(ok bool, problem string) {
	if !ok && a.unknown == "" && len(a.diags) == 0 {
		a.fail(nil, "%s", problem)
	}
}

// known returns v, or nil if it is unknown.
func (a *arguments) known(v *model.Value) *model.Value {
	if v.Unknown() {
		a.unknown = cmp.Or(a.unknown, v.Why, "an argument of "+a.instance.Address+" is not known")
		return nil
	}
	return v
}

func (a *arguments) get(name string) *model.Value {
	a.read = append(a.read, name)
	return a.known(a.instance.Body.Get(name))
}

func (a *arguments) requirePresent(name string) {
	if a.instance.Body.Get(name) == nil {
		a.fail(nil, "The argument %q is required.", name)
	}
}

// convert returns v as a T, or fallback if v is nil or cannot be one. kind names T for the user.
func convert[T any](a *arguments, v *model.Value, name, kind string, as func(*model.Value) (T, bool), fallback T) T {
	if v == nil {
		return fallback
	}
	value, ok := as(v)
	if !ok {
		a.fail(v, "%s must be %s.", name, kind)
		return fallback
	}
	return value
}

func (a *arguments) text(name, fallback string) string {
	return convert(a, a.get(name), name, "a string", (*model.Value).Text, fallback)
}

func (a *arguments) flag(name string, fallback bool) bool {
	return convert(a, a.get(name), name, "true or false", (*model.Value).Bool, fallback)
}

func (a *arguments) number(name string, fallback int) int {
	return int(convert(a, a.get(name), name, "a whole number", (*model.Value).Int, int64(fallback)))
}

func (a *arguments) length(name string, minimum, fallback int) int {
	n := a.number(name, fallback)
	if n < minimum || n > maxLength {
		a.fail(a.instance.Body.Get(name), "%s must be between %d and %d.", name, minimum, maxLength)
		return fallback
	}
	return n
}

func (a *arguments) list(name string) []string {
	var list []string
	for _, element := range a.get(name).List() {
		list = append(list, convert(a, a.known(element), "Each element of "+name, "a string", (*model.Value).Text, ""))
	}
	return list
}

// keepers leaves out null entries, which Terraform ignores too.
func (a *arguments) keepers() []string {
	var pairs []string
	keepers := a.get("keepers")
	if _, primitive := keepers.Text(); primitive {
		a.fail(keepers, "keepers must be a map of strings.")
	}
	for _, key := range keepers.Keys() {
		if v := a.known(keepers.Get(key)); v != nil {
			pairs = append(pairs, key, convert(a, v, "Each of the keepers", "a string", (*model.Value).Text, ""))
		}
	}
	return pairs
}

// refuseOthers reports the arguments that nothing has read.
func (a *arguments) refuseOthers() {
	for _, name := range a.instance.Body.Keys() {
		if v := a.instance.Body.Get(name); v != nil && !slices.Contains(a.read, name) {
			a.fail(v, "%s has no argument %q.%s", a.instance.Type, name, text.DidYouMean(name, a.read))
		}
	}
}
