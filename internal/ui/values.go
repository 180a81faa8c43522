package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

const hidden = "(sensitive value)"

// Literal returns a value in HCL syntax, marked or not.
func Literal(value cty.Value) string {
	value, _ = value.UnmarkDeep()
	if !value.IsWhollyKnown() {
		return "(known after apply)"
	}
	return text.Clean(string(hclwrite.TokensForValue(value).Bytes()))
}

// arguments lists a block's arguments as additions, then its nested blocks.
func arguments(w io.Writer, style Style, block *model.Value, indent int) {
	margin := strings.Repeat(" ", indent)
	var plain, nested []string
	width := 0
	for _, name := range block.Keys() {
		switch v := block.Get(name); {
		case v == nil:
		case v.Args != nil || v.Items != nil:
			nested = append(nested, name)
		default:
			plain, width = append(plain, name), max(width, len(name))
		}
	}
	for _, name := range plain {
		shown := hidden
		if v := block.Get(name); !v.Sensitive {
			shown = strings.ReplaceAll(safe(Literal(v.Cty)), "\n", "\n"+margin+"  ")
		}
		fmt.Fprintf(w, "%s%s %s = %s\n", margin, style.Green("+"), Pad(text.Line(name), width), shown)
	}
	for _, name := range nested {
		for _, item := range block.Get(name).List() {
			fmt.Fprintf(w, "%s%s %s {\n", margin, style.Green("+"), text.Line(name))
			arguments(w, style, item, indent+4)
			fmt.Fprintf(w, "%s  }\n", margin)
		}
	}
}

// Outputs lists outputs as Terraform does, hiding those with a sensitive part.
func Outputs(w io.Writer, outputs []model.Output) {
	for _, output := range outputs {
		shown := "<sensitive>"
		if !output.Value.ContainsMarked() {
			shown = Literal(output.Value)
		}
		fmt.Fprintf(w, "%s = %s\n", text.Line(output.Name), shown)
	}
}

// OutputJSON is an output in the form of `terraform output -json`.
type OutputJSON struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type,omitempty"`
	// Value is null if it is sensitive or unknown.
	Value json.RawMessage `json:"value"`
}

// OutputsJSON returns outputs by name, without the values of sensitive ones.
func OutputsJSON(outputs []model.Output) map[string]OutputJSON {
	all := map[string]OutputJSON{}
	for _, output := range outputs {
		entry := OutputJSON{Sensitive: output.Value.ContainsMarked()}
		entry.Type, _ = ctyjson.MarshalType(output.Value.Type()) // Only capsule types fail, and HCL has none.
		if !entry.Sensitive {
			entry.Value, _ = ValueJSON(output.Value) // An unknown stays null.
		}
		all[output.Name] = entry
	}
	return all
}

// ValueJSON returns a known value as JSON, marked or not.
func ValueJSON(value cty.Value) (json.RawMessage, error) {
	value, _ = value.UnmarkDeep()
	return ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
}
