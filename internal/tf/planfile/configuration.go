package planfile

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
)

// configuration is the plan's outline of the files. It records what each
// argument refers to, but not how, and leaves out locals and dynamic blocks.
type configuration struct {
	Providers map[string]*providerConfig `json:"provider_config"`
	Root      module                     `json:"root_module"`
}

type providerConfig struct {
	Name          string     `json:"name"`
	FullName      string     `json:"full_name"`
	Alias         string     `json:"alias"`
	ModuleAddress string     `json:"module_address"`
	Expressions   expression `json:"expressions"`
}

type module struct {
	Resources []block          `json:"resources"`
	Calls     map[string]*call `json:"module_calls"`
	Outputs   map[string]struct {
		Expression *expression `json:"expression"`
	} `json:"outputs"`

	byAddress map[string]*block
}

type repetition struct {
	ForEach   *expression `json:"for_each_expression"`
	DependsOn []string    `json:"depends_on"`
}

type block struct {
	repetition
	Address  string `json:"address"`
	Provider string `json:"provider_config_key"`
	// Expressions is decoded into body only if an instance is kept.
	Expressions jsontext.Value `json:"expressions"`
	body        *expression
}

type call struct {
	repetition
	Expressions map[string]*expression `json:"expressions"`
	Module      module                 `json:"module"`
}

func (m *module) block(address string) *block {
	if m.byAddress == nil {
		m.byAddress = make(map[string]*block, len(m.Resources))
		for i := range m.Resources {
			m.byAddress[m.Resources[i].Address] = &m.Resources[i]
		}
	}
	return m.byAddress[address]
}

// expression is an argument, a block or a list of blocks. One with no field
// set is an empty block, or an argument that calls a function on constants.
type expression struct {
	constant   jsontext.Value
	references []string
	args       map[string]*expression
	items      []*expression
}

func (e *expression) isArgument() bool { return e.constant != nil || e.references != nil }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (e *expression) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, &e.items)
	}
	return members(d, func(name string) error {
		switch name {
		case "constant_value":
			return json.UnmarshalDecode(d, &e.constant)
		case "references":
			return json.UnmarshalDecode(d, &e.references)
		}
		if kind := d.PeekKind(); kind != '{' && kind != '[' {
			return d.SkipValue()
		}
		if e.args == nil {
			e.args = map[string]*expression{}
		}
		e.args[name] = &expression{}
		return e.args[name].UnmarshalJSONFrom(d)
	})
}

// decode returns a constant, or an unknown if there is none.
func decode(raw jsontext.Value) cty.Value {
	v, err := plain(newDecoder(bytes.NewBuffer(raw)), nil)
	if err != nil {
		return cty.DynamicVal
	}
	return v
}
