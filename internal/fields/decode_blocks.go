package fields

import (
	"reflect"
	"slices"
	"strings"

	"slipway/internal/base/diag"
	"slipway/internal/tf/model"
)

// blocks reads the blocks of one type, and returns them rewritten, or nil if there is none.
func (d *decoder) blocks(a *argument, v *model.Value, root reflect.Value) *model.Value {
	items := d.flattened(a, v)
	if slices.ContainsFunc(items, func(item *model.Value) bool { return !item.Unknown() && !isObject(item) }) {
		d.fail(v, "Invalid value", "%s must be a block: %s { ... }.", a.path, a.name)
		return nil
	}
	inNativeFile := v.Range.Filename != "" && !strings.HasSuffix(v.Range.Filename, ".json")
	if inNativeFile && !isBlockSyntax(v) && !d.justReported(v) {
		d.oldSpelling(v, "%s is a block: write %s { ... }, without the equals sign.", a.path, a.name)
	}
	if len(items) == 0 {
		// An empty list of repeated blocks asks for none.
		if a.kind == manyBlocks && !a.is(computed) && !d.planned() {
			return &model.Value{Range: v.Range, Items: []*model.Value{}}
		}
		return nil
	}
	if a.kind == manyBlocks {
		return &model.Value{Range: v.Range, Items: d.repeatedBlocks(a, items, root)}
	}
	return d.singleBlock(a, items, root)
}

// justReported reports whether the last problem is at the place of v. The parts
// of an argument's value all have the argument's place.
func (d *decoder) justReported(v *model.Value) bool {
	return len(d.diags) > 0 && diag.Range(d.diags[len(d.diags)-1]) == v.Range
}

func (d *decoder) singleBlock(a *argument, items []*model.Value, root reflect.Value) *model.Value {
	// An unknown may stand for no block at all.
	if i := slices.IndexFunc(items, (*model.Value).Unknown); i >= 0 {
		unknown := items[i]
		d.unknown(a, unknown)
		items = slices.DeleteFunc(slices.Clone(items), (*model.Value).Unknown)
		if len(items) == 0 {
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

// repeatedBlocks returns the rewritten blocks. The list is never nil.
func (d *decoder) repeatedBlocks(a *argument, items []*model.Value, root reflect.Value) []*model.Value {
	if a.most > 0 && len(items) > a.most {
		d.fail(items[a.most], "Too many blocks", "At most %d %s blocks are allowed.", a.most, a.path)
		items = items[:a.most]
	}
	rewritten := []*model.Value{}
	var entries []entry
	seen := map[string]bool{}
	for _, item := range items {
		if item.Unknown() {
			d.unknown(a, item)
			rewritten = append(rewritten, item)
			continue
		}
		element := a.newElement()
		today := d.fields(a, item, element)
		if count, known := today.Args[a.countedBy].Int(); known && count == 0 {
			continue
		}
		key, _ := today.Args[a.keyedBy].Text()
		if a.zero.Kind() == reflect.Map && key != "" && seen[key] {
			d.fail(item, "Duplicate block", "Another %s has the same %s.", a.path, a.keyedBy)
		}
		seen[key] = true
		rewritten = append(rewritten, today)
		entries = append(entries, entry{key, element})
	}
	if len(entries) > 0 {
		a.field.set(root, a.collect(entries))
	}
	return rewritten
}
