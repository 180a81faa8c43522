package stateedit

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
)

// Object is a resource instance, in the terms of a plan.
type Object struct {
	Address, Module, Type, Name string
	// Key is nil, a json.Number or a string.
	Key any
	// Provider is the provider's source address.
	Provider      string
	SchemaVersion json.Number
	Attributes    map[string]any
}

// Add puts a cluster or pool into the state as an interrupted create would have
// left it: with its id and its arguments, for the next refresh to fill in.
func (s *State) Add(o Object) error {
	if s.Instances[o.Address] != nil {
		return fmt.Errorf("the state already holds %s", o.Address)
	}
	if s.document == nil {
		s.document = map[string]any{"version": json.Number(format), "lineage": rand.Text()}
	}
	resources := objects(s.document["resources"])
	at := slices.IndexFunc(resources, func(r map[string]any) bool {
		return r["mode"] == "managed" && str(r["module"]) == o.Module && r["type"] == o.Type && r["name"] == o.Name
	})
	if at < 0 {
		// Terraform takes the provider's configuration from the files, and corrects this.
		resource := map[string]any{"mode": "managed", "module": o.Module, "type": o.Type, "name": o.Name, "provider": fmt.Sprintf("provider[%q]", o.Provider)}
		at, resources = len(resources), append(resources, resource)
		list, _ := s.document["resources"].([]any)
		s.document["resources"] = append(list, resource)
	}
	object := map[string]any{"index_key": o.Key, "schema_version": o.SchemaVersion, "attributes": o.Attributes}
	instances, _ := resources[at]["instances"].([]any)
	resources[at]["instances"] = append(instances, object)
	s.Instances[o.Address] = newInstance(o.Type, object)
	return nil
}
