package handover

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/load"
)

type seededState struct {
	Version          int               `json:"version"`
	TerraformVersion string            `json:"terraform_version"`
	Serial           int               `json:"serial"`
	Lineage          string            `json:"lineage"`
	Resources        []*seededResource `json:"resources"`
}

type seededResource struct {
	Module    string           `json:"module,omitempty"`
	Mode      string           `json:"mode"`
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	Provider  string           `json:"provider"`
	Instances []seededInstance `json:"instances"`
}

type seededInstance struct {
	Key        *ctyjson.SimpleJSONValue `json:"index_key,omitempty"`
	Attributes ctyjson.SimpleJSONValue  `json:"attributes"`
}

// seedState returns a first Terraform state that holds the random values which
// the random provider cannot import.
func seedState(randoms []load.Random) ([]byte, error) {
	var resources []*seededResource
	blocks := map[string]*seededResource{}
	for _, r := range randoms {
		instance := seededInstance{Attributes: ctyjson.SimpleJSONValue{Value: r.State(r.Value)}}
		steps := parseAddress(r.Address)
		if index, ok := steps[len(steps)-1].(hcl.TraverseIndex); ok {
			instance.Key = &ctyjson.SimpleJSONValue{Value: index.Key}
			steps = steps[:len(steps)-1]
		}
		address, name := string(hclwrite.TokensForTraversal(steps).Bytes()), blockAt(r.Address).name
		if blocks[address] == nil {
			blocks[address] = &seededResource{
				Module: strings.TrimSuffix(strings.TrimSuffix(address, r.Type+"."+name), "."), Mode: "managed", Type: r.Type, Name: name,
				// OpenTofu takes this for the same provider in its own registry.
				Provider: `provider["registry.terraform.io/hashicorp/random"]`,
			}
			resources = append(resources, blocks[address])
		}
		blocks[address].Instances = append(blocks[address].Instances, instance)
	}
	first := seededState{Version: 4, TerraformVersion: "1.5.0", Serial: 1, Lineage: strings.ToLower(rand.Text()), Resources: resources}
	return json.MarshalIndent(first, "", "  ")
}
