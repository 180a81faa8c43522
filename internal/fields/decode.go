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

// fields reads the content of one block.
func (d *decoder) fields(block *argument, v *model.Value, root reflect.Value) *model.Value {
	out := &model.Value{Range: v.Range, Args: map[string]*model.Value{}}
	written := map[*argument]string{}
	for _, name := range v.Keys() {
		value := v.Get(name)
		if value == nil || value.Items != nil && len(value.Items) == 0 {
			continue
		}
		a := block.byName[name]
		if a == nil {
			d.stranger(block, name, value)
			continue
		}
		if first, twice := written[a]; twice {
			if substantial(value) && out.Args[a.name] != nil {
				d.conflict(name, value, first, v.Get(first), "Keep only "+a.name+".")
			}
			if out.Args[a.name] != nil {
				continue
			}
		}
		written[a] = name
		if name != a.name {
			d.dated(value, "%s is now called %s.", name, a.name)
		}
		if today := d.argument(a, value, root); today != nil {
			out.Args[a.name] = today
		}
	}
	for _, a := range block.children {
		_, seen := written[a]
		switch value := out.Args[a.name]; {
		case value != nil:
			d.exclusions(a, out)
		case a.is(required) && !seen:
			d.fail(v, "Missing required argument", "%s is required.", a.path)
		case a.fallback != "" && (!d.autopilot || !a.is(autopilotDecides)):
			a.field.set(root, a.standard)
			a.field.insist(root)
		}
	}
	return out
}

// exclusions reports the arguments of the block that conflict with a.
func (d *decoder) exclusions(a *argument, block *model.Value) {
	v := block.Args[a.name]
	for _, name := range a.excludes {
		if other := block.Args[name]; name > a.name && substantial(v) && substantial(other) {
			d.conflict(a.path, v, name, other, "Set only one of them.")
		}
	}
}

// argument reads one argument, and returns it rewritten, or nil if it is unset.
func (d *decoder) argument(a *argument, v *model.Value, root reflect.Value) *model.Value {
	switch {
	case a.refusal != "":
		d.unsupported(a.path, v, a.refusal)
		return nil
	case a.retired != nil:
		d.retired(a, v)
		return nil
	case a.is(output) && a.is(computed):
		d.note(NoEffect, v, "Argument has no effect", "%s is decided by GKE.", a.path)
		return nil
	case a.is(output):
		d.fail(v, "Read-only attribute", "%s is decided by GKE and cannot be set.", a.path)
		return nil
	case d.autopilot && a.is(autopilotDecides):
		d.note(NoEffect, v, "Argument has no effect", "Autopilot decides %s itself.", a.path)
		return nil
	case d.autopilot && a.is(standardOnly):
		if substantial(v) {
			d.conflict(a.path, v, "enable_autopilot", d.instance.Body.Get("enable_autopilot"), "Autopilot manages this itself.")
		}
		return nil
	case v.Unknown():
		if a.inherited(v) || d.planned() && a.isBlock() && a.is(computed) && len(v.Refs) == 0 {
			return nil
		}
		d.unknown(a, v)
		return v
	case a.isBlock():
		return d.blocks(a, v, root)
	}
	value, today := d.attribute(a, v)
	switch {
	case !value.IsValid():
		return today
	case d.unset(a, value, today):
		return nil
	case !a.is(noField):
		a.field.set(root, value)
		a.field.insist(root)
	}
	return today
}

// inherited reports whether v refers only to what the argument gets anyway.
func (a *argument) inherited(v *model.Value) bool {
	return len(v.Refs) > 0 && !slices.ContainsFunc(v.Refs, func(ref model.Ref) bool {
		return !slices.Contains(a.inherits, ref.Attribute) || !strings.Contains(ref.Address, spec.ClusterType+".")
	})
}

// unset reports whether a value stands for no value at all. The provider
// cannot tell most zero values from absent ones, and modules rely on that.
func (d *decoder) unset(a *argument, value reflect.Value, written *model.Value) bool {
	if a.words != nil || a.is(inverted) {
		return !substantial(written) && (a.words != nil || d.planned())
	}
	switch {
	case !empty(value) || a.is(required):
		return false
	case a.is(omitZero):
		return true
	case a.kind == aString:
		return a.is(computed|noField) || a.fallback != "" || a.enum != nil || d.planned()
	case a.is(keepZero) || a.kind == aBool && (a.is(computed|noField) || a.fallback != ""):
		return false
	}
	return a.is(computed) && a.kind != aMap || d.planned()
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

func (d *decoder) scalar(a *argument, v *model.Value) (reflect.Value, *model.Value) {
	written := v.Cty
	switch {
	case isBlockSyntax(v):
		written = cty.EmptyObjectVal
	case v.Unknown():
		d.unknown(a, v)
		return reflect.Value{}, v
	case a.kind != aString && a.kind != aList && a.kind != aMap && !a.is(required) && written.RawEquals(cty.StringVal("")):
		return reflect.Value{}, nil // Terraform 0.11 had no null.
	}
	s, err := a.parse(written)
	if err != nil {
		d.invalid(a, v, err)
		return s.api, v
	}
	if !s.dated {
		return s.api, v
	}
	if !v.Sensitive {
		d.dated(v, "%s takes %s, not %s.", a.path, render(s.today), render(written))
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
	var add func(*model.Value)
	add = func(v *model.Value) {
		for _, element := range v.List() {
			if model.IsSequence(element.Cty.Type()) {
				d.dated(element, "%s takes one list: remove the outer brackets, or use flatten().", a.path)
				add(element)
			} else if s, _ := d.scalar(a, element); s.IsValid() && (a.is(ordered) || !seen[s.String()]) {
				seen[s.String()] = true
				list = append(list, s.String())
			}
		}
	}
	add(v)
	return reflect.ValueOf(list)
}

// stringMap reads a map of strings, without the entries that are unknown.
func (d *decoder) stringMap(a *argument, v *model.Value) reflect.Value {
	if isBlockSyntax(v) {
		d.dated(v, "%s is a map: write %s = { ... }.", a.path, a.name)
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

func (d *decoder) blocks(a *argument, v *model.Value, root reflect.Value) *model.Value {
	items := v.List()
	if slices.ContainsFunc(items, func(item *model.Value) bool { return !item.Unknown() && !isObject(item) }) {
		d.fail(v, "Invalid value", "%s must be a block: %s { ... }.", a.path, a.name)
		return nil
	}
	if !isBlockSyntax(v) && v.Range.Filename != "" && !strings.HasSuffix(v.Range.Filename, ".json") && !d.inAttribute(v) {
		d.dated(v, "%s is a block: write %s { ... }, without the equals sign.", a.path, a.name)
	}
	switch {
	case len(items) == 0 && a.kind == manyBlocks && !a.is(computed) && !d.planned():
		return &model.Value{Range: v.Range, Items: []*model.Value{}}
	case len(items) == 0:
		return nil
	case a.kind == manyBlocks:
		return d.repeated(a, v, root)
	}
	// An unknown may stand for no block at all.
	if i := slices.IndexFunc(items, (*model.Value).Unknown); i >= 0 {
		unknown := items[i]
		d.unknown(a, unknown)
		if items = slices.DeleteFunc(slices.Clone(items), (*model.Value).Unknown); len(items) == 0 {
			return unknown
		}
	}
	if len(items) > 1 {
		d.fail(items[1], "Too many blocks", "Only one %s block is allowed; there is another%s.", a.path, line(items[0]))
	}
	if !a.is(noField) {
		a.field.open(root)
	}
	if a.switchField != nil {
		a.switchField.set(root, reflect.ValueOf(true))
	}
	return d.fields(a, items[0], root)
}

// inAttribute reports whether v is inside the value that was last noted.
func (d *decoder) inAttribute(v *model.Value) bool {
	return len(d.diags) > 0 && d.diags[len(d.diags)-1].Subject != nil && *d.diags[len(d.diags)-1].Subject == v.Range
}

func (d *decoder) repeated(a *argument, v *model.Value, root reflect.Value) *model.Value {
	out := &model.Value{Range: v.Range, Items: []*model.Value{}}
	var entries []entry
	items := v.List()
	if a.most > 0 && len(items) > a.most {
		d.fail(items[a.most], "Too many blocks", "At most %d %s blocks are allowed.", a.most, a.path)
		items = items[:a.most]
	}
	for _, item := range items {
		if item.Unknown() {
			d.unknown(a, item)
			out.Items = append(out.Items, item)
			continue
		}
		element := a.newElement()
		today := d.fields(a, item, element)
		if count, known := today.Args[a.counted].Int(); known && count == 0 {
			continue
		}
		key, _ := today.Args[a.keyedBy].Text()
		if a.zero.Kind() == reflect.Map && slices.ContainsFunc(entries, func(e entry) bool { return e.key == key && key != "" }) {
			d.fail(item, "Duplicate block", "Another %s has the same %s.", a.path, a.keyedBy)
		}
		out.Items = append(out.Items, today)
		entries = append(entries, entry{key, element})
	}
	if len(entries) > 0 {
		a.field.set(root, a.collect(entries))
	}
	return out
}

func isBlockSyntax(v *model.Value) bool { return v.Args != nil || v.Items != nil }

func isObject(v *model.Value) bool {
	return v.Args != nil || v.Items == nil && (v.Cty.Type().IsObjectType() || v.Cty.Type().IsMapType())
}

// substantial reports whether v is known to be more than a zero value.
func substantial(v *model.Value) bool {
	switch {
	case v.Absent() || v.Unknown():
		return false
	case isBlockSyntax(v):
		return v.Args != nil || len(v.Items) > 0
	}
	return !blank(v.Cty)
}

// blank reports whether a known value is null, false, 0 or empty.
func blank(v cty.Value) bool {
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
