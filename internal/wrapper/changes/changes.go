// Package changes reads what a Terraform plan would do to resources of every
// type, and tells whether the approval of one plan covers another.
package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"slipway/internal/wrapper/stateedit"
)

// Plan is part of the output of `show -json`.
type Plan struct {
	Errored   bool                                       `json:"errored"`
	Variables map[string]struct{ Value json.RawMessage } `json:"variables"`
	Resources []Resource                                 `json:"resource_changes"`
	Outputs   map[string]Change                          `json:"output_changes"`
	Actions   []struct{}                                 `json:"action_invocations"`
	Values    struct {
		Root values `json:"root_module"`
	} `json:"planned_values"`
	Config struct {
		Root module `json:"root_module"`
	} `json:"configuration"`
}

// Resource is one resource instance's entry in a plan.
type Resource struct {
	Address  string          `json:"address"`
	Previous string          `json:"previous_address"`
	Mode     string          `json:"mode"`
	Type     string          `json:"type"`
	Deposed  string          `json:"deposed"`
	Module   string          `json:"module_address"`
	Name     string          `json:"name"`
	Index    json.RawMessage `json:"index"`
	Provider string          `json:"provider_name"`
	// Reason is why it is replaced or deleted, such as "replace_because_tainted".
	Reason string `json:"action_reason"`
	Change `json:"change"`
}

// Change is what happens to a resource or an output.
type Change struct {
	Actions   []string        `json:"actions"`
	Before    json.RawMessage `json:"before"`
	After     json.RawMessage `json:"after"`
	Unknown   json.RawMessage `json:"after_unknown"`
	Importing *struct{}       `json:"importing"`
	Paths     [][]any         `json:"replace_paths"`
}

type values struct {
	Resources []struct {
		Address       string      `json:"address"`
		SchemaVersion json.Number `json:"schema_version"`
	} `json:"resources"`
	Children []values `json:"child_modules"`
}

type module struct {
	Resources []struct {
		Address      string     `json:"address"`
		Mode         string     `json:"mode"`
		Type         string     `json:"type"`
		Provisioners []struct{} `json:"provisioners"`
	} `json:"resources"`
	Calls map[string]struct {
		Module module `json:"module"`
	} `json:"module_calls"`
	Variables map[string]struct{ Default json.RawMessage } `json:"variables"`
}

// Read reads a plan.
func Read(content []byte) (*Plan, error) {
	plan := new(Plan)
	if err := json.Unmarshal(content, plan); err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	return plan, nil
}

// Does reports whether action is among what happens. A replacement both
// creates and deletes.
func (c Change) Does(action string) bool { return slices.Contains(c.Actions, action) }

// ForcedBy returns the dotted paths of the arguments that force a replacement.
func (c Change) ForcedBy() []string {
	var arguments []string
	for _, path := range c.Paths {
		var names []string
		for _, step := range path {
			if name, ok := step.(string); ok {
				names = append(names, name)
			}
		}
		arguments = append(arguments, strings.Join(names, "."))
	}
	slices.Sort(arguments)
	return slices.Compact(arguments)
}

// ForcedByUnknowns reports whether a replacement is planned only because values
// are not known yet, so that it may prove needless.
func (c Change) ForcedByUnknowns() bool {
	unknown := decode(c.Unknown)
	return len(c.Paths) > 0 && !slices.ContainsFunc(c.Paths, func(path []any) bool { return !unknownAt(unknown, path) })
}

// unknownAt reports whether marks shows anything unknown at, above or below path.
func unknownAt(marks any, path []any) bool {
	switch marks := marks.(type) {
	case map[string]any:
		for name, below := range marks {
			if (len(path) == 0 || path[0] == name) && unknownAt(below, path[min(1, len(path)):]) {
				return true
			}
		}
	case []any:
		for i, below := range marks {
			if (len(path) == 0 || path[0] == float64(i)) && unknownAt(below, path[min(1, len(path)):]) {
				return true
			}
		}
	}
	return marks == true
}

func (r Resource) changes() bool {
	return !r.Does("no-op") || r.Importing != nil || r.Previous != "" && r.Previous != r.Address
}

// Empty reports whether Terraform would apply the plan without asking.
func (p *Plan) Empty() bool {
	for _, output := range p.Outputs {
		if !output.Does("no-op") {
			return false
		}
	}
	return !slices.ContainsFunc(p.Resources, Resource.changes) && len(p.Actions) == 0
}

// Block is a resource block of the configuration.
type Block struct {
	Type        string
	Provisioned bool
}

// Blocks returns the managed resource blocks, by address without instance keys.
func (p *Plan) Blocks() map[string]Block {
	blocks := map[string]Block{}
	var walk func(string, module)
	walk = func(prefix string, m module) {
		for _, r := range m.Resources {
			if r.Mode == "managed" {
				blocks[prefix+r.Address] = Block{r.Type, len(r.Provisioners) > 0}
			}
		}
		for name, call := range m.Calls {
			walk(prefix+"module."+name+".", call.Module)
		}
	}
	walk("", p.Config.Root)
	return blocks
}

// Object returns a resource that the plan creates, with what is known of it.
func (p *Plan) Object(r Resource) stateedit.Object {
	o := stateedit.Object{Address: r.Address, Module: r.Module, Type: r.Type, Name: r.Name, Key: decode(r.Index), Provider: r.Provider, Attributes: r.Declared()}
	for queue := []values{p.Values.Root}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		for _, planned := range queue[0].Resources {
			if planned.Address == r.Address {
				o.SchemaVersion = planned.SchemaVersion
			}
		}
	}
	return o
}

// VarFile returns the variables that were given a value, as the content of a
// .tfvars.json file. An ephemeral one is never among them: a plan shows at most
// its default.
func (p *Plan) VarFile() ([]byte, error) {
	values := map[string]json.RawMessage{}
	for name, variable := range p.Variables {
		if declared, ok := p.Config.Root.Variables[name]; ok && !reflect.DeepEqual(decode(variable.Value), decode(declared.Default)) {
			values[name] = variable.Value
		}
	}
	return json.Marshal(values)
}

// Declared returns the known attributes that a resource is to have.
func (c Change) Declared() map[string]any { return attributes(c.After) }

// Prior returns the attributes that a resource has before the change.
func (c Change) Prior() map[string]any { return attributes(c.Before) }

func attributes(raw json.RawMessage) map[string]any {
	object, _ := decode(raw).(map[string]any)
	return object
}

func decode(raw json.RawMessage) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // It is part of a valid document, or absent.
	return value
}
