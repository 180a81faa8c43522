// Package state reads the managed resources in a Terraform or OpenTofu state,
// and makes the few edits for which those have no command but `state push`.
package state

import (
	"fmt"
	"os"
	"path/filepath"

	"slipway/internal/tf/jsonvalue"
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

// State is a state file, or the output of `state pull`.
type State struct {
	// Raw is the state as it was read, in UTF-8. It is empty if there is none.
	Raw []byte
	// Lineage identifies the state through all its writes, which Serial counts.
	Lineage string
	Serial  int64
	// Instances are the current objects of the managed resources, of every type.
	Instances []Instance

	version int
}

// Instance is one instance of a managed resource.
type Instance struct {
	Address string
	Type    string
	Tainted bool

	attributes []byte
	position   position
}

// position locates an instance in a document: resources[resource].instances[instance].
type position struct{ resource, instance int }

// Attributes returns what the state records of the instance. Sensitive values
// are not marked. It decodes them at each call.
func (i Instance) Attributes() *model.Value {
	return &model.Value{Cty: jsonvalue.Decode(i.attributes, nil)}
}

// Index holds a state's instances by address.
type Index map[string]Instance

// NewIndex indexes instances.
func NewIndex(instances []Instance) Index {
	index := Index{}
	for _, instance := range instances {
		index[instance.Address] = instance
	}
	return index
}

// Find returns the entry that Terraform would take for a declared instance: at
// its address or one that it was moved from, with or without a count of one.
func (x Index) Find(declared *model.Instance) (Instance, bool) {
	for _, address := range append([]string{declared.Address}, declared.MovedFrom...) {
		for _, candidate := range []string{address, model.ToggleCount(address)} {
			if instance, ok := x[candidate]; ok {
				return instance, true
			}
		}
	}
	return Instance{}, false
}

// ReadFile returns the managed instances in a state file.
func ReadFile(path string) ([]Instance, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	state, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return state.Instances, nil
}
