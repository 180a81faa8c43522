package planfile

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/jsonvalue"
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
	Version       string     `json:"version_constraint"`
	ModuleAddress string     `json:"module_address"`
	Expressions   expression `json:"expressions"`
}

type module struct {
	Resources []*resourceBlock       `json:"resources"`
	Calls     map[string]*moduleCall `json:"module_calls"`
	Outputs   map[string]struct {
		Expression *expression `json:"expression"`
	} `json:"outputs"`
	Variables map[string]struct {
		Default   jsontext.Value `json:"default"`
		Sensitive bool           `json:"sensitive"`
	} `json:"variables"`

	byAddress map[string]*resourceBlock
}

type resourceBlock struct {
	Address      string      `json:"address"`
	Mode         string      `json:"mode"`
	Type         string      `json:"type"`
	Provider     string      `json:"provider_config_key"`
	ForEach      *expression `json:"for_each_expression"`
	DependsOn    []string    `json:"depends_on"`
	Provisioners []struct{}  `json:"provisioners"`
	// Expressions is decoded into body only if an instance is kept.
	Expressions jsontext.Value `json:"expressions"`
	body        *expression
}

type moduleCall struct {
	ForEach     *expression            `json:"for_each_expression"`
	Expressions map[string]*expression `json:"expressions"`
	DependsOn   []string               `json:"depends_on"`
	Module      module                 `json:"module"`
}

// piecesPerValue is how many members or elements of the configuration take the
// memory of one value in the budget.
const piecesPerValue = 6

func (r *reader) readConfiguration() error {
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return err
	}
	if err := r.budget.Spend(jsonvalue.Pieces(raw) / piecesPerValue); err != nil {
		return err
	}
	return json.Unmarshal(raw, &r.plan.configuration, r.decoder.Options())
}

// resource returns the block at an address inside the module, or nil.
func (m *module) resource(address string) *resourceBlock {
	if m.byAddress == nil {
		m.byAddress = map[string]*resourceBlock{}
		for _, block := range m.Resources {
			if block != nil {
				m.byAddress[block.Address] = block
			}
		}
	}
	return m.byAddress[address]
}

// arguments returns what the block's arguments and nested blocks are made of.
func (b *resourceBlock) arguments() (*expression, error) {
	if b.body != nil {
		return b.body, nil
	}
	b.body = &expression{}
	if len(b.Expressions) == 0 {
		return b.body, nil
	}
	return b.body, b.body.UnmarshalJSONFrom(jsonvalue.Open(b.Expressions))
}

// Block is a managed resource block of the configuration.
type Block struct {
	Type string
	// Provisioned is true if it has a provisioner.
	Provisioned bool
}

// Blocks returns the managed resource blocks, by address without instance keys.
func (p *Plan) Blocks() map[string]Block {
	blocks := map[string]Block{}
	if p.configuration != nil {
		p.configuration.Root.collectBlocks("", blocks)
	}
	return blocks
}

func (m *module) collectBlocks(prefix string, blocks map[string]Block) {
	for _, block := range m.Resources {
		if block != nil && block.Mode == "managed" {
			blocks[prefix+block.Address] = Block{Type: block.Type, Provisioned: len(block.Provisioners) > 0}
		}
	}
	for name, call := range m.Calls {
		if call != nil {
			call.Module.collectBlocks(prefix+"module."+name+".", blocks)
		}
	}
}

// Variable is a variable of the root module, with its value.
type Variable struct {
	Name      string
	Value     cty.Value
	Sensitive bool
	// Required is true if it has no default, so that Terraform may have prompted for it.
	Required bool
}

// GivenVariables returns, sorted by name, the declared variables whose value is
// not their default. An ephemeral one is never among them: a plan shows at most
// its default.
func (p *Plan) GivenVariables() []Variable {
	if p.configuration == nil {
		return nil
	}
	var given []Variable
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		declared, ok := p.configuration.Root.Variables[name]
		value := p.Variables[name]
		if ok && !same(value, jsonvalue.Decode(declared.Default, nil)) {
			given = append(given, Variable{Name: name, Value: value, Sensitive: declared.Sensitive, Required: len(declared.Default) == 0})
		}
	}
	return given
}

// SensitiveVariables returns the values of the root module's variables that are declared sensitive.
func (p *Plan) SensitiveVariables() []cty.Value {
	if p.configuration == nil {
		return nil
	}
	var values []cty.Value
	for name, value := range p.Variables {
		if p.configuration.Root.Variables[name].Sensitive {
			values = append(values, value)
		}
	}
	return values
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
		return jsonvalue.Elements(d, func(int) error {
			item := &expression{}
			e.items = append(e.items, item)
			return item.UnmarshalJSONFrom(d)
		})
	}
	return jsonvalue.Members(d, func(name string) error {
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
