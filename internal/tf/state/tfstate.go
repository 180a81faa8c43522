// Package state reads the managed resources in a Terraform or OpenTofu state.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

const (
	// DefaultWorkspace is the workspace that every folder has.
	DefaultWorkspace = "default"
	// WorkspacesDir holds the local states of the others, a folder for each.
	WorkspacesDir = "terraform.tfstate.d"
)

// LocalPath returns where a folder without a backend keeps a workspace's state.
func LocalPath(dir, workspace string) string {
	if workspace != DefaultWorkspace && workspace != "" {
		dir = filepath.Join(dir, WorkspacesDir, workspace)
	}
	return filepath.Join(dir, "terraform.tfstate")
}

// Instance is one instance of a managed resource.
type Instance struct {
	Address string
	Type    string

	attributes json.RawMessage
}

// Attributes returns what the state records of the instance.
func (i Instance) Attributes() *model.Value {
	var value ctyjson.SimpleJSONValue
	if err := value.UnmarshalJSON(i.attributes); err != nil {
		return nil
	}
	return &model.Value{Cty: value.Value}
}

// Index holds a state's instances by address.
type Index map[string]Instance

// NewIndex indexes instances.
func NewIndex(instances []Instance) Index {
	index := Index{}
	for _, i := range instances {
		index[i.Address] = i
	}
	return index
}

// Find returns the entry that Terraform would take for a declared instance: at
// its address or one that it was moved from, with or without a count of one.
func (x Index) Find(declared *model.Instance) (Instance, bool) {
	for _, address := range append([]string{declared.Address}, declared.MovedFrom...) {
		for _, candidate := range []string{address, address + "[0]", strings.TrimSuffix(address, "[0]")} {
			if i, ok := x[candidate]; ok {
				return i, true
			}
		}
	}
	return Instance{}, false
}

// file is the part of a state that is read. Resources is version 4's list;
// Modules is that of Terraform 0.11 and earlier.
type file struct {
	Version   int             `json:"version"`
	Encrypted json.RawMessage `json:"encrypted_data"`
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key        json.RawMessage `json:"index_key"`
			Deposed    string
			Attributes json.RawMessage
		}
	}
	Modules []struct {
		Path      []string
		Resources map[string]struct {
			Primary struct{ Attributes json.RawMessage }
		}
	}
}

// ReadFile returns the managed instances in a state file. An empty file, which
// is what moving a state to a backend leaves behind, has none.
func ReadFile(path string) ([]Instance, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	instances, err := read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return instances, nil
}

func read(r io.Reader) ([]Instance, error) {
	var state file
	switch err := json.NewDecoder(text.Decode(r)).Decode(&state); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("not a Terraform state: %w", err)
	case state.Encrypted != nil:
		return nil, errors.New("the state is encrypted; `tofu state pull` prints it in the clear")
	case state.Version == 0:
		return nil, errors.New("not a Terraform state as `terraform state pull` prints it: it has no version")
	case state.Version > 4:
		return nil, fmt.Errorf("the state has version %d, and slipway reads up to version 4", state.Version)
	}
	return append(state.current(), state.legacy()...), nil
}

func (f file) current() []Instance {
	var instances []Instance
	for _, r := range f.Resources {
		block := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
		for _, i := range r.Instances {
			if r.Mode != "data" && i.Deposed == "" {
				instances = append(instances, Instance{Address: block + subscript(i.Key), Type: r.Type, attributes: i.Attributes})
			}
		}
	}
	return instances
}

// subscript writes an instance's key as it appears in an address.
func subscript(key json.RawMessage) string {
	var name string
	switch {
	case key == nil || string(key) == "null":
		return ""
	case json.Unmarshal(key, &name) == nil:
		return model.Subscript(name)
	}
	return "[" + string(key) + "]"
}

func (f file) legacy() []Instance {
	var instances []Instance
	for _, module := range f.Modules {
		prefix := ""
		for _, name := range module.Path[min(1, len(module.Path)):] {
			prefix += "module." + name + "."
		}
		for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
			steps := strings.Split(key, ".")
			if steps[0] == "data" || len(steps) < 2 {
				continue
			}
			address := prefix + steps[0] + "." + steps[1]
			if len(steps) > 2 {
				address += "[" + steps[2] + "]"
			}
			instances = append(instances, Instance{Address: address, Type: steps[0], attributes: module.Resources[key].Primary.Attributes})
		}
	}
	return instances
}
