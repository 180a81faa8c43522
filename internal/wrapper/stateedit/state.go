// Package stateedit reads the clusters and pools in a Terraform state, and makes
// the few edits for which Terraform has no command but `state push`. Unlike
// tfstate, which only reads, it keeps the whole document.
package stateedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// format is the version of every state since Terraform 0.12.
const format = "4"

// State is the output of `state pull`. Whatever is not edited is kept as it was.
type State struct {
	// Raw is the state as it was read, and is empty if there is none.
	Raw []byte
	// Instances are the current objects of clusters and pools, by address.
	Instances map[string]*Instance

	document map[string]any
	serial   int64
}

// Instance is a cluster or pool as the state held it when it was read.
type Instance struct {
	ID      spec.ID
	Tainted bool
	// Operation is the create that an interrupted run left for the next to resume.
	Operation string
	// Protected is deletion_protection.
	Protected bool
	// RemovesDefaultPool is remove_default_node_pool.
	RemovesDefaultPool bool
	// NeverRead is true if the provider gave up before it first read the resource.
	NeverRead bool
	// CreateTimeout is timeouts.create, or zero.
	CreateTimeout time.Duration

	object map[string]any
}

// Parse reads a state. Empty input is the state of a workspace never applied.
func Parse(raw []byte) (*State, error) {
	s := &State{Instances: map[string]*Instance{}}
	if len(bytes.TrimSpace(raw)) == 0 {
		return s, nil
	}
	s.Raw = raw
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&s.document); err != nil {
		return nil, fmt.Errorf("the state is not JSON: %w", err)
	}
	if version, _ := s.document["version"].(json.Number); version != format {
		return nil, fmt.Errorf("the state has format %q, and slipway knows only format %s", version, format)
	}
	serial, _ := s.document["serial"].(json.Number)
	s.serial, _ = serial.Int64()

	for _, resource := range objects(s.document["resources"]) {
		kind := str(resource["type"])
		if resource["mode"] != "managed" || !spec.IsGKE(kind) {
			continue
		}
		block := strings.TrimPrefix(str(resource["module"])+"."+kind+"."+str(resource["name"]), ".")
		for _, object := range objects(resource["instances"]) {
			if instance := newInstance(kind, object); instance != nil && str(object["deposed"]) == "" {
				s.Instances[block+key(object["index_key"])] = instance
			}
		}
	}
	return s, nil
}

func newInstance(kind string, object map[string]any) *Instance {
	attributes, ok := object["attributes"].(map[string]any)
	if !ok {
		return nil
	}
	i := &Instance{
		ID:                 IDOf(kind, attributes),
		Tainted:            object["status"] == "tainted",
		Operation:          str(attributes["operation"]),
		Protected:          attributes["deletion_protection"] == true,
		RemovesDefaultPool: attributes["remove_default_node_pool"] == true,
		object:             object,
	}
	// Every read sets these, if only to nothing.
	if kind == spec.ClusterType {
		i.NeverRead = attributes["endpoint"] == nil && attributes["master_version"] == nil
	} else {
		i.NeverRead = attributes["instance_group_urls"] == nil && attributes["version"] == nil
	}
	timeouts, _ := attributes["timeouts"].(map[string]any)
	i.CreateTimeout, _ = time.ParseDuration(str(timeouts["create"]))
	return i
}

// Unfinished reports whether the attributes of a cluster or pool show a create
// that was interrupted: a stored operation, or a default pool that should have gone.
func Unfinished(attributes map[string]any) bool {
	return str(attributes["operation"]) != "" || attributes["remove_default_node_pool"] == true &&
		slices.ContainsFunc(objects(attributes["node_pool"]), func(pool map[string]any) bool { return pool["name"] == spec.DefaultPoolName })
}

// IDs returns the set of clusters and pools that the state holds.
func (s *State) IDs() map[spec.ID]bool {
	ids := map[spec.ID]bool{}
	for _, instance := range s.Instances {
		ids[instance.ID] = true
	}
	return ids
}

// IDOf returns the ID in the attributes of a cluster or pool that exists.
func IDOf(kind string, attributes map[string]any) spec.ID {
	return spec.StoredID(kind, func(name string) string { return str(attributes[name]) })
}

func key(index any) string {
	switch index := index.(type) {
	case json.Number:
		return "[" + index.String() + "]"
	case string:
		return model.Subscript(index)
	}
	return ""
}

func str(value any) string {
	s, _ := value.(string)
	return s
}

func objects(value any) []map[string]any {
	list, _ := value.([]any)
	var found []map[string]any
	for _, element := range list {
		if object, ok := element.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

// Attributes returns the instance's attributes, edits included.
func (i *Instance) Attributes() map[string]any { return i.object["attributes"].(map[string]any) }

// Taint marks the instance for replacement.
func (i *Instance) Taint() { i.object["status"] = "tainted" }

// Setting is a new value for the attribute at a dotted path, such as
// "network_config.0.create_pod_range".
type Setting struct {
	Path  string
	Value any
}

// Set changes an attribute. It does nothing if this version of the provider has
// no such attribute.
func (i *Instance) Set(s Setting) {
	if holder, name, ok := locate(i.Attributes(), s.Path); ok {
		holder[name] = s.Value
	}
}

// Lookup returns the value at a dotted path, and whether there is such a place.
func Lookup(attributes map[string]any, path string) (any, bool) {
	holder, name, ok := locate(attributes, path)
	return holder[name], ok
}

// locate follows a path in which every block's name comes with an index.
func locate(holder map[string]any, path string) (map[string]any, string, bool) {
	steps := strings.Split(path, ".")
	for ; len(steps) > 2; steps = steps[2:] {
		blocks := objects(holder[steps[0]])
		index, err := strconv.Atoi(steps[1])
		if err != nil || index < 0 || index >= len(blocks) {
			return nil, "", false
		}
		holder = blocks[index]
	}
	_, ok := holder[steps[0]]
	return holder, steps[0], ok
}

// Next returns the edited state with the serial that follows the one read.
// Terraform refuses to push it if anyone has written the state in between.
func (s *State) Next() ([]byte, error) {
	s.document["serial"] = s.serial + 1
	return json.Marshal(s.document)
}

var storedOperation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"operation": ?"[^"]`) })

// MayHoldOperation is a quick look at a state file for a stored operation.
func MayHoldOperation(raw []byte) bool { return storedOperation().Match(raw) }
