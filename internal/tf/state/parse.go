package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slipway/internal/base/text"
	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// currentVersion is the format of every state since Terraform 0.12.
const currentVersion = 4

// ErrEncrypted is returned for a state that OpenTofu has encrypted.
var ErrEncrypted = errors.New("the state is encrypted; `tofu state pull` prints it in the clear")

// Parse reads a state. Empty input has no instances: it is the state of a
// workspace that was never applied, or what a move to a backend leaves behind.
func Parse(content []byte) (*State, error) {
	raw, err := io.ReadAll(text.Decode(bytes.NewReader(content)))
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return &State{version: currentVersion}, nil
	}
	decoder := jsonvalue.Open(raw)
	p := &parser{decoder: decoder, budget: jsonvalue.NewBudget(decoder), state: &State{Raw: raw}}
	err = jsonvalue.Members(decoder, p.readMember)
	_, tooLarge := errors.AsType[*jsonvalue.LimitError](err)
	switch {
	case errors.Is(err, ErrEncrypted) || tooLarge:
		return nil, jsonvalue.Explain("state", err)
	case err != nil:
		return nil, fmt.Errorf("not a Terraform state: %w", jsonvalue.Explain("file", err))
	case p.state.version == 0:
		return nil, errors.New("not a Terraform state as `terraform state pull` prints it: it has no version")
	case p.state.version > currentVersion:
		return nil, fmt.Errorf("the state has version %d, and slipway reads up to version %d", p.state.version, currentVersion)
	}
	return p.state, nil
}

type parser struct {
	decoder *jsontext.Decoder
	budget  *jsonvalue.Budget
	state   *State
}

func (p *parser) readMember(name string) error {
	d := p.decoder
	switch name {
	case "encrypted_data":
		return ErrEncrypted
	case "version":
		return json.UnmarshalDecode(d, &p.state.version)
	case "lineage":
		return json.UnmarshalDecode(d, &p.state.Lineage)
	case "serial":
		return json.UnmarshalDecode(d, &p.state.Serial)
	case "resources":
		return jsonvalue.Elements(d, p.readResource)
	case "modules":
		return jsonvalue.Elements(d, func(int) error { return p.readLegacyModule() })
	}
	return d.SkipValue()
}

// bytesPerValue is the length of text that counts as one value in the budget.
const bytesPerValue = 400

func (p *parser) add(instance Instance) error {
	p.state.Instances = append(p.state.Instances, instance)
	return p.budget.Spend(1 + len(instance.Address)/bytesPerValue)
}

func (p *parser) readResource(index int) error {
	var resource struct {
		Module    string         `json:"module"`
		Mode      string         `json:"mode"`
		Type      string         `json:"type"`
		Name      string         `json:"name"`
		Instances jsontext.Value `json:"instances"`
	}
	if err := json.UnmarshalDecode(p.decoder, &resource); err != nil {
		return err
	}
	if resource.Mode == "data" || resource.Instances == nil {
		return nil
	}
	block := strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, ".")
	instances := jsonvalue.Open(resource.Instances)
	return jsonvalue.Elements(instances, func(instanceIndex int) error {
		var object struct {
			Key        jsontext.Value `json:"index_key"`
			Status     string         `json:"status"`
			Deposed    string         `json:"deposed"`
			Attributes jsontext.Value `json:"attributes"`
		}
		if err := json.UnmarshalDecode(instances, &object); err != nil || object.Deposed != "" {
			return err
		}
		return p.add(Instance{
			Address: block + subscript(object.Key), Type: resource.Type, Tainted: object.Status == "tainted",
			attributes: object.Attributes, position: position{index, instanceIndex},
		})
	})
}

// subscript writes an instance's key as it appears in an address.
func subscript(key jsontext.Value) string {
	switch key.Kind() {
	case '"':
		return model.Subscript(jsonvalue.Decode(key, nil).AsString())
	case '0':
		return "[" + string(key) + "]"
	}
	return ""
}

// readLegacyModule reads a module in a state of Terraform 0.11 or earlier.
func (p *parser) readLegacyModule() error {
	var module struct {
		// Path starts with "root".
		Path      []string `json:"path"`
		Resources map[string]struct {
			Primary struct {
				Attributes jsontext.Value `json:"attributes"`
			} `json:"primary"`
		} `json:"resources"`
	}
	if err := json.UnmarshalDecode(p.decoder, &module); err != nil {
		return err
	}
	prefix := ""
	if len(module.Path) > 1 {
		prefix = "module." + strings.Join(module.Path[1:], ".module.") + "."
	}
	for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
		steps := strings.SplitN(key, ".", 3)
		if steps[0] == "data" || len(steps) < 2 {
			continue
		}
		address := prefix + steps[0] + "." + steps[1]
		if len(steps) > 2 {
			address += "[" + steps[2] + "]"
		}
		if err := p.add(Instance{Address: address, Type: steps[0], attributes: module.Resources[key].Primary.Attributes}); err != nil {
			return err
		}
	}
	return nil
}
