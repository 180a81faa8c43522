package state

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/tf/model"
)

// jsonObject is an object of the document. It is untyped so that whatever this
// package does not know is written back as it was.
type jsonObject = map[string]any

// Editor makes the next version of a state. It leaves the State as it was read.
type Editor struct {
	document jsonObject
	// instances holds the objects of the document by address.
	instances map[string]jsonObject
}

// Edit starts the state's next version, with the serial that follows the one
// read. Terraform refuses to push that if anyone has written the state in between.
func (s *State) Edit() (*Editor, error) {
	if s.version != currentVersion {
		return nil, fmt.Errorf("the state has version %d, and slipway edits only version %d", s.version, currentVersion)
	}
	e := &Editor{instances: map[string]jsonObject{}}
	if len(s.Raw) == 0 {
		e.document = jsonObject{"version": currentVersion, "lineage": rand.Text()}
	} else if err := decodeExactly(s.Raw, &e.document); err != nil {
		return nil, fmt.Errorf("the state is not JSON: %w", err)
	}
	e.document["serial"] = s.Serial + 1
	for _, instance := range s.Instances {
		resource := objectAt(e.document["resources"], instance.position.resource)
		e.instances[instance.Address] = objectAt(resource["instances"], instance.position.instance)
	}
	return e, nil
}

// decodeExactly decodes JSON without rounding its numbers.
func decodeExactly(raw []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// objectAt returns an element of a JSON array, or nil unless that is an object.
func objectAt(array any, index int) jsonObject {
	elements, _ := array.([]any)
	if index < 0 || index >= len(elements) {
		return nil
	}
	object, _ := elements[index].(jsonObject)
	return object
}

// encode returns a value in the document's form. What is unknown becomes null.
func encode(value cty.Value) (any, error) {
	raw, err := ctyjson.SimpleJSONValue{Value: cty.UnknownAsNull(value)}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var encoded any
	err = decodeExactly(raw, &encoded)
	return encoded, err
}

func (e *Editor) instance(address string) (jsonObject, error) {
	if e.instances[address] == nil {
		return nil, fmt.Errorf("the state does not hold %s", address)
	}
	return e.instances[address], nil
}

// Taint marks an instance for replacement.
func (e *Editor) Taint(address string) error {
	instance, err := e.instance(address)
	if err != nil {
		return err
	}
	instance["status"] = "tainted"
	return nil
}

// Setting is a new value for the attribute at a dotted path in which each block
// has its index, such as "network_config.0.create_pod_range".
type Setting struct {
	Path  string
	Value cty.Value
}

// Set changes an attribute of an instance. It does nothing if the instance has
// no such attribute, as with an older version of its provider.
func (e *Editor) Set(address string, setting Setting) error {
	instance, err := e.instance(address)
	if err != nil {
		return err
	}
	holder, _ := instance["attributes"].(jsonObject)
	steps := strings.Split(setting.Path, ".")
	for ; len(steps) > 2; steps = steps[2:] {
		index, err := strconv.Atoi(steps[1])
		if err != nil {
			return fmt.Errorf("the path %s lacks the index of %s", setting.Path, steps[0])
		}
		holder = objectAt(holder[steps[0]], index)
	}
	if _, exists := holder[steps[0]]; !exists {
		return nil
	}
	holder[steps[0]], err = encode(setting.Value)
	return err
}

// Object is a resource instance to be added to a state.
type Object struct {
	Address string
	// Provider is the provider's source address.
	Provider      string
	SchemaVersion int64
	// Attributes may be partly unknown, which is stored as null.
	Attributes map[string]cty.Value
}

// Add puts an instance into the state as an interrupted create would have left
// it: with its id and its arguments, for the next refresh to fill in.
func (e *Editor) Add(object Object) error {
	if e.instances[object.Address] != nil {
		return fmt.Errorf("the state already holds %s", object.Address)
	}
	steps := model.SplitAddress(object.Address)
	if len(steps) == 0 {
		return fmt.Errorf("%q is not an address", object.Address)
	}
	last := steps[len(steps)-1]
	key, err := encodeKey(last.Key)
	if err != nil {
		return fmt.Errorf("the key of %s: %w", object.Address, err)
	}
	attributes, err := encode(cty.ObjectVal(object.Attributes))
	if err != nil {
		return fmt.Errorf("the attributes of %s: %w", object.Address, err)
	}
	module := strings.TrimSuffix(strings.TrimSuffix(object.Address, last.Name+last.Key), ".")
	resourceType, name, _ := strings.Cut(last.Name, ".")
	resource := e.resource(module, resourceType, name, object.Provider)

	instance := jsonObject{"index_key": key, "schema_version": object.SchemaVersion, "attributes": attributes}
	instances, _ := resource["instances"].([]any)
	resource["instances"] = append(instances, instance)
	e.instances[object.Address] = instance
	return nil
}

// encodeKey turns the subscript of an address into an index_key.
func encodeKey(subscript string) (any, error) {
	if subscript == "" {
		return nil, nil
	}
	steps, diags := hclsyntax.ParseTraversalAbs([]byte("resource"+subscript), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	index, _ := steps[len(steps)-1].(hcl.TraverseIndex)
	return encode(index.Key)
}

// resource returns the entry of a resource block, which it adds if there is none.
func (e *Editor) resource(module, resourceType, name, provider string) jsonObject {
	resources, _ := e.document["resources"].([]any)
	index := slices.IndexFunc(resources, func(element any) bool {
		resource, _ := element.(jsonObject)
		itsModule, _ := resource["module"].(string)
		return resource["mode"] == "managed" && itsModule == module && resource["type"] == resourceType && resource["name"] == name
	})
	if index >= 0 {
		return objectAt(resources, index)
	}
	// Terraform takes the provider's configuration from the files, and corrects this.
	resource := jsonObject{
		"mode": "managed", "module": module, "type": resourceType, "name": name, "provider": fmt.Sprintf("provider[%q]", provider),
	}
	e.document["resources"] = append(resources, resource)
	return resource
}

// Bytes returns the edited state, for `state push`.
func (e *Editor) Bytes() ([]byte, error) { return json.Marshal(e.document) }
