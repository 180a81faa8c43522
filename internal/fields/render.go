package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// hidden stands for a value that must not be shown.
const hidden = "(sensitive value)"

// toCty returns an API value of the argument as Terraform would hold it.
func (a *argument) toCty(v reflect.Value) cty.Value {
	result := a.plainCty(v)
	if a.is(secret) {
		return result.Mark(model.Sensitive)
	}
	return result
}

func (a *argument) plainCty(v reflect.Value) cty.Value {
	switch a.kind {
	case aBool:
		return cty.BoolVal(v.Bool() != a.is(inverted))
	case anInteger:
		return cty.NumberIntVal(v.Int())
	case aNumber:
		return cty.NumberFloatVal(v.Float())
	case aList:
		return model.StringList(stringsOf(v))
	case aMap:
		return model.StringMap(stringMapOf(v))
	case manyBlocks:
		var elements []cty.Value
		for _, e := range a.entries(v) {
			attributes := a.attributes(e.value)
			if a.keyedBy != "" {
				attributes[a.keyedBy] = cty.StringVal(e.key)
			}
			elements = append(elements, cty.ObjectVal(attributes))
		}
		return cty.TupleVal(elements)
	}
	switch {
	case a.flagWords != nil && v.Bool():
		return cty.StringVal(a.flagWords[1])
	case a.flagWords != nil:
		return cty.StringVal(a.flagWords[0])
	}
	return cty.StringVal(v.String())
}

// attributes returns the content of the block in root.
func (a *argument) attributes(root reflect.Value) map[string]cty.Value {
	attributes := map[string]cty.Value{}
	for _, child := range a.children {
		switch {
		case child.is(noField):
		case child.kind != aBlock:
			attributes[child.name] = child.toCty(child.read(root))
		case child.on(root):
			attributes[child.name] = oneBlock(child.attributes(root))
		default:
			attributes[child.name] = cty.EmptyTupleVal
		}
	}
	return attributes
}

func oneBlock(attributes map[string]cty.Value) cty.Value {
	return cty.TupleVal([]cty.Value{cty.ObjectVal(attributes)})
}

// show returns an API value of the argument in HCL syntax.
func (a *argument) show(v reflect.Value) string {
	showsNull := a.kind == aBlock || (a.kind == aString && a.flagWords == nil)
	if showsNull && empty(v) {
		return "null"
	}
	if a.kind != aBlock {
		return render(a.toCty(v))
	}
	// The block's arguments are located from the resource, so it is put into an empty one.
	table := a
	for table.parent != nil {
		table = table.parent
	}
	root := reflect.New(table.zero.Type().Elem())
	a.field.set(root, v)
	return render(cty.ObjectVal(a.attributes(root)))
}

// render returns a known value in HCL syntax on one line. Blocks are shown
// without their empty arguments.
func render(v cty.Value) string {
	var parts []string
	switch t := v.Type(); {
	case v.IsMarked():
		return hidden
	case model.IsSequence(t):
		for _, element := range v.AsValueSlice() {
			parts = append(parts, render(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case t.IsObjectType() || t.IsMapType():
		attributes := v.AsValueMap()
		for _, key := range slices.Sorted(maps.Keys(attributes)) {
			element := attributes[key]
			if t.IsObjectType() && !element.IsMarked() && isZero(element) {
				continue
			}
			if !hclsyntax.ValidIdentifier(key) {
				key = render(cty.StringVal(key))
			}
			parts = append(parts, key+" = "+render(element))
		}
		if len(parts) == 0 {
			return "{}"
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return string(hclwrite.TokensForValue(v).Bytes())
}
