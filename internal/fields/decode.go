package fields

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// A decoder reads one resource into an API object, and rewrites its arguments
// in today's spellings. In the rewritten form a block is always Args and
// repeated blocks are always Items, unless unknown, and what counts as unset
// is absent.
type decoder struct {
	instance  *model.Instance
	table     *argument
	mode      Mode
	autopilot bool
	diags     hcl.Diagnostics
}

// planned reports whether the resource comes from a Terraform plan, and not from files.
func (d *decoder) planned() bool { return d.instance.Planned != nil }

// decode fills object, a pointer to the table's API type.
func (d *decoder) decode(object any) *model.Value {
	body := d.instance.Body
	if body.Unknown() {
		if d.mode == Strict && !body.Failed {
			d.fail(body, "Unknown value", "The arguments of %s cannot be read.", d.instance.Address)
		}
		return body
	}
	if body.Absent() {
		body = &model.Value{Args: map[string]*model.Value{}}
	}
	return d.fields(d.table, body, reflect.ValueOf(object))
}

// fields reads the content of one block into root, the object that its fields are located from.
func (d *decoder) fields(block *argument, v *model.Value, root reflect.Value) *model.Value {
	out := &model.Value{Range: v.Range, Args: map[string]*model.Value{}}
	// writtenAs holds the name under which each argument was found, which may be a former one.
	writtenAs := map[*argument]string{}
	for _, name := range v.Keys() {
		value, a := v.Get(name), block.byName[name]
		switch {
		case value == nil || hasNoBlocks(value):
		case a == nil:
			d.unrecognized(block, name, value)
		case out.Args[a.name] != nil:
			if first := writtenAs[a]; isNonZero(value) {
				d.conflict(name, value, first, v.Get(first), "Keep only "+a.name+".")
			}
		default:
			writtenAs[a] = name
			if name != a.name {
				d.oldSpelling(value, "%s is now called %s.", name, a.name)
			}
			if today := d.argument(a, value, root); today != nil {
				out.Args[a.name] = today
			}
		}
	}
	for _, a := range block.children {
		if a.is(required) && writtenAs[a] == "" {
			d.fail(v, "Missing required argument", "%s is required.", a.path)
		} else {
			d.finishArgument(a, out, root)
		}
	}
	return out
}

func hasNoBlocks(v *model.Value) bool { return v.Items != nil && len(v.Items) == 0 }

// finishArgument gives an unset argument its default, and reports the arguments
// of the block that conflict with a set one.
func (d *decoder) finishArgument(a *argument, block *model.Value, root reflect.Value) {
	if a.defaultText == "" && a.excludes == nil {
		return
	}
	v := block.Args[a.name]
	leftToAutopilot := d.autopilot && a.is(autopilotDecides)
	if v == nil && a.defaultText != "" && !leftToAutopilot {
		a.field.set(root, a.whenUnset)
		a.field.forceSend(root)
	}
	for _, name := range a.excludes {
		// Each pair is reported once.
		if other := block.Args[name]; name > a.name && isNonZero(v) && isNonZero(other) {
			d.conflict(a.path, v, name, other, "Set only one of them.")
		}
	}
}

// argument reads one argument, and returns it rewritten, or nil if it is unset.
func (d *decoder) argument(a *argument, v *model.Value, root reflect.Value) *model.Value {
	if !d.settable(a, v) {
		return nil
	}
	if v.Unknown() {
		// A plan shows an unset block that the provider will compute as unknown.
		leftToProvider := d.planned() && a.isBlock() && a.is(computed) && len(v.Refs) == 0
		if leftToProvider || a.refersOnlyToInherited(v) {
			return nil
		}
		d.unknown(a, v)
		return v
	}
	if a.isBlock() {
		return d.blocks(a, v, root)
	}
	value, today := d.attribute(a, v)
	if !value.IsValid() {
		return today
	}
	if d.countsAsUnset(a, value, today) {
		return nil
	}
	if !a.is(noField) {
		a.field.set(root, value)
		a.field.forceSend(root)
	}
	return today
}

// settable reports whether the argument can be set in this resource. If not, it says why.
func (d *decoder) settable(a *argument, v *model.Value) bool {
	switch {
	case a.refusal != "":
		d.unsupported(a.path, v, a.refusal)
	case a.retired != nil:
		d.retired(a, v)
	case a.is(output) && a.is(computed):
		d.note(NoEffect, v, "Argument has no effect", "%s is decided by GKE.", a.path)
	case a.is(output):
		d.fail(v, "Read-only attribute", "%s is decided by GKE and cannot be set.", a.path)
	case d.autopilot && a.is(autopilotDecides):
		d.note(NoEffect, v, "Argument has no effect", "Autopilot decides %s itself.", a.path)
	case d.autopilot && a.is(standardOnly):
		if isNonZero(v) {
			d.conflict(a.path, v, "enable_autopilot", d.instance.Body.Get("enable_autopilot"), "Autopilot manages this itself.")
		}
	default:
		return true
	}
	return false
}

// refersOnlyToInherited reports whether v is made only of those attributes of a
// cluster that the argument takes when it is unset. A pool's version that is set
// to the cluster's master_version is an example.
func (a *argument) refersOnlyToInherited(v *model.Value) bool {
	for _, ref := range v.Refs {
		ofCluster := strings.Contains(ref.Address, spec.ClusterType+".")
		if !ofCluster || !slices.Contains(a.inherits, ref.Attribute) {
			return false
		}
	}
	return len(v.Refs) > 0
}

// countsAsUnset reports whether a written value stands for no value at all. The
// provider cannot tell most zero values from absent ones, and modules rely on that.
func (d *decoder) countsAsUnset(a *argument, value reflect.Value, written *model.Value) bool {
	switch {
	case a.flagWords != nil:
		// The word for "off" is false in the API, and is still a choice.
		return !isNonZero(written)
	case a.is(inverted):
		// A written false is true in the API. A plan also has false for what the file leaves out.
		return !isNonZero(written) && d.planned()
	case !empty(value) || a.is(required):
		return false
	}
	return d.zeroMeansUnset(a)
}

// zeroMeansUnset reports whether "", 0, false or an empty collection leaves an optional argument unset.
func (d *decoder) zeroMeansUnset(a *argument) bool {
	// Left unset, such an argument gets its value from GKE, from slipway or from a default.
	hasOwnDefault := a.is(computed|noField) || a.defaultText != ""
	switch {
	case a.is(omitZero):
		return true
	case a.kind == aString && (hasOwnDefault || a.enum != nil):
		return true
	case a.kind == aString:
		return d.planned()
	case a.is(keepZero):
		return false
	case a.kind == aBool && hasOwnDefault:
		return false // False is how the default is turned off.
	case a.is(computed) && a.kind != aMap:
		return true
	}
	// A plan holds zero values for what the file leaves out.
	return d.planned()
}

// attribute reads an argument that is not a block. The value is invalid if
// there is nothing to send.
func (d *decoder) attribute(a *argument, v *model.Value) (reflect.Value, *model.Value) {
	switch a.kind {
	case aList:
		return d.list(a, v), v
	case aMap:
		return d.stringMap(a, v), v
	}
	return d.scalar(a, v)
}

// scalar reads a string, a number or a flag, which may be an element of a list or a map.
func (d *decoder) scalar(a *argument, v *model.Value) (reflect.Value, *model.Value) {
	written := v.Cty
	isFlagOrNumber := a.kind == aBool || a.kind == anInteger || a.kind == aNumber
	switch {
	case isBlockSyntax(v):
		written = cty.EmptyObjectVal
	case v.Unknown():
		d.unknown(a, v)
		return reflect.Value{}, v
	case isFlagOrNumber && !a.is(required) && written.Type() == cty.String && written.AsString() == "":
		return reflect.Value{}, nil // Terraform 0.11 had no null.
	}
	s, err := a.parse(written)
	if err != nil {
		d.invalid(a, v, err)
		return s.api, v
	}
	if s.oldSpelling && !v.Sensitive {
		d.oldSpelling(v, "%s takes %s, not %s.", a.path, render(s.today), render(written))
	}
	wasQuoted := isFlagOrNumber && written.Type() == cty.String
	if !s.oldSpelling && !wasQuoted {
		return s.api, v
	}
	today := *v
	today.Cty = s.today
	return s.api, &today
}

// list reads a list of strings. One that is partly unknown is left out whole.
func (d *decoder) list(a *argument, v *model.Value) reflect.Value {
	if isBlockSyntax(v) || !model.IsSequence(v.Cty.Type()) {
		d.fail(v, "Invalid value", "%s must be a list of strings, in square brackets.", a.path)
		return reflect.Value{}
	}
	if !v.Cty.IsWhollyKnown() {
		d.unknown(a, v)
		return reflect.Value{}
	}
	var list []string
	seen := map[string]bool{}
	for _, element := range d.flattened(a, v) {
		s, _ := d.scalar(a, element)
		if s.IsValid() && (a.is(ordered) || !seen[s.String()]) {
			seen[s.String()] = true
			list = append(list, s.String())
		}
	}
	return reflect.ValueOf(list)
}

// flattened returns the elements or blocks of v. A list inside the list gives
// its own elements, as in Terraform 0.11.
func (d *decoder) flattened(a *argument, v *model.Value) []*model.Value {
	isList := func(v *model.Value) bool { return !isBlockSyntax(v) && !v.Unknown() && model.IsSequence(v.Cty.Type()) }
	elements := v.List()
	if !slices.ContainsFunc(elements, isList) {
		return elements
	}
	var flat []*model.Value
	for _, element := range elements {
		if !isList(element) {
			flat = append(flat, element)
			continue
		}
		d.oldSpelling(element, "%s takes one list: remove the outer brackets, or use flatten().", a.path)
		flat = append(flat, d.flattened(a, element)...)
	}
	return flat
}

// stringMap reads a map of strings, without the entries that are unknown.
func (d *decoder) stringMap(a *argument, v *model.Value) reflect.Value {
	if isBlockSyntax(v) {
		d.oldSpelling(v, "%s is a map: write %s = { ... }.", a.path, a.name)
	}
	entries := map[string]string{}
	parts := v.List()
	if len(parts) > 1 {
		d.fail(parts[1], "Invalid value", "%s must be one map of strings.", a.path)
	}
	for _, part := range parts {
		switch {
		case part.Unknown():
			d.unknown(a, part)
		case !isObject(part):
			d.fail(v, "Invalid value", "%s must be a map of strings, such as { key = \"value\" }.", a.path)
			return reflect.Value{}
		}
		for _, key := range part.Keys() {
			if entry := part.Get(key); entry != nil {
				if s, _ := d.scalar(a, entry); s.IsValid() {
					entries[key] = s.String()
				}
			}
		}
	}
	return reflect.ValueOf(entries)
}

func isBlockSyntax(v *model.Value) bool { return v.Args != nil || v.Items != nil }

func isObject(v *model.Value) bool {
	if isBlockSyntax(v) {
		return v.Args != nil
	}
	return model.IsMapping(v.Cty.Type())
}

// isNonZero reports whether v is known to be more than a zero value.
func isNonZero(v *model.Value) bool {
	switch {
	case v.Absent() || v.Unknown():
		return false
	case isBlockSyntax(v):
		return v.Args != nil || len(v.Items) > 0
	}
	return !isZero(v.Cty)
}

// isZero reports whether a known value is null, false, 0 or empty.
func isZero(v cty.Value) bool {
	switch {
	case v.IsNull():
		return true
	case v.Type() == cty.String:
		return v.AsString() == ""
	case v.Type() == cty.Bool:
		return v.False()
	case v.Type() == cty.Number:
		return v.AsBigFloat().Sign() == 0
	}
	return v.CanIterateElements() && v.LengthInt() == 0
}

// anywhere reports whether test holds for v or for any part of it.
func anywhere(v *model.Value, test func(*model.Value) bool) bool {
	if v == nil {
		return false
	}
	for _, part := range v.Args {
		if anywhere(part, test) {
			return true
		}
	}
	return slices.ContainsFunc(v.Items, func(item *model.Value) bool { return anywhere(item, test) }) || test(v)
}

func partlyUnknown(v *model.Value) bool {
	return anywhere(v, func(v *model.Value) bool { return !isBlockSyntax(v) && !v.Cty.IsWhollyKnown() })
}

func partlySensitive(v *model.Value) bool {
	return anywhere(v, func(v *model.Value) bool { return v.Sensitive })
}
