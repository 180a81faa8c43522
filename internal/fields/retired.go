package fields

import (
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// A retirement describes an argument that the provider no longer has.
type retirement struct {
	// advice is a sentence that says what became of it.
	advice string
	// harmless reports whether the value asks for nothing that is gone. If it
	// is nil, the resource's own decoding gives every value its meaning.
	harmless func(*model.Value) bool
}

// retired returns the entry of an argument that the provider no longer has.
func retired(name, advice string, harmless func(*model.Value) bool) *argument {
	return arg(name, noField, setter(func(a *argument) { a.retired = &retirement{advice, harmless} }))
}

// retired reports an argument that the provider no longer has. It is an error only if its value would be lost.
func (d *decoder) retired(a *argument, v *model.Value) {
	decodedElsewhere := a.retired.harmless == nil
	asksForNothing := !decodedElsewhere && a.retired.harmless(v)
	mayPinOldProvider := d.mode == Lenient
	switch {
	case asksForNothing && isBlockSyntax(v) && d.mode == Lenient:
		// google-beta still has such blocks, and modules write them where their users cannot remove them.
	case decodedElsewhere || asksForNothing || mayPinOldProvider:
		d.oldSpelling(v, "%s is no longer an argument. %s", a.path, a.retired.advice)
	case partlyUnknown(v):
		d.unknown(a, v)
	default:
		d.fail(v, "Removed argument", "%s is no longer an argument. %s", a.path, a.retired.advice)
	}
}

func whenEmpty(v *model.Value) bool { return !v.Unknown() && !isNonZero(v) }

func whenOff(v *model.Value) bool {
	on, known := flag(v)
	return known && !on
}

func whenDisabled(v *model.Value) bool { return isOn(v.Get("disabled")) }

// flag reads a flag that has not been decoded yet.
func flag(v *model.Value) (on, known bool) {
	if v.Absent() || v.Unknown() || isBlockSyntax(v) || v.Cty.Type() == cty.DynamicPseudoType {
		return false, false
	}
	return truth(v.Cty)
}

func isOn(v *model.Value) bool {
	on, _ := flag(v)
	return on
}

func whenNotEnabled(v *model.Value) bool { return whenOff(v.Get("enabled")) }
