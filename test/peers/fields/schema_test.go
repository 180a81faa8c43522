//go:build peers

package fields_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/fields"
	"slipway/internal/testenv"
)

// providerArgument is what the provider's schema says of one argument or block.
type providerArgument struct {
	kind             string
	required, output bool
}

func providerArguments(into map[string]providerArgument, prefix string, block *tfjson.SchemaBlock) {
	for name, a := range block.Attributes {
		kind := a.AttributeType.FriendlyName()
		switch t := a.AttributeType; {
		case t.IsMapType():
			kind = "map"
		case t.IsCollectionType() && t.ElementType() == cty.String:
			kind = "list"
		case t.IsCollectionType():
			kind = "blocks"
		}
		into[prefix+name] = providerArgument{kind, a.Required, !a.Required && !a.Optional}
	}
	for name, nested := range block.NestedBlocks {
		kind := "blocks"
		if nested.MaxItems == 1 || nested.NestingMode == tfjson.SchemaNestingModeSingle {
			kind = "block"
		}
		into[prefix+name] = providerArgument{kind: kind, required: nested.MinItems > 0}
		providerArguments(into, prefix+name+".", nested.Block)
	}
}

func TestEveryArgumentIsSupportedOrRefusedByName(t *testing.T) {
	t.Parallel()
	env := testenv.Offline(t)
	dir := testenv.Dir(t, map[string]string{"main.tf": `provider "google" {}`})
	env.Init(dir, "tofu")
	var schemas tfjson.ProviderSchemas
	if err := json.Unmarshal([]byte(env.Must(dir, "tofu", "providers", "schema", "-json").Stdout), &schemas); err != nil {
		t.Fatal(err)
	}
	resources := schemas.Schemas["registry.opentofu.org/hashicorp/google"].ResourceSchemas

	settable, supported := 0, 0
	for resource, table := range map[string][]fields.Argument{
		"google_container_cluster":   fields.ClusterArguments(),
		"google_container_node_pool": fields.PoolArguments(),
	} {
		theirs, ours := map[string]providerArgument{}, map[string]fields.Argument{}
		providerArguments(theirs, "", resources[resource].Block)
		for _, a := range table {
			ours[a.Path] = a
			if _, known := theirs[a.Path]; !known && a.Refused == "" && !a.Output {
				t.Errorf("%s: the provider has no %s", resource, a.Path)
			}
		}
		for _, path := range slices.Sorted(maps.Keys(theirs)) {
			isSupported := checkArgument(t, resource, path, theirs[path], ours)
			if want := theirs[path]; want.output || strings.HasPrefix(want.kind, "block") {
				continue
			}
			settable++
			if isSupported {
				supported++
			}
		}
	}
	t.Logf("%d of %d settable argument paths are supported", supported, settable)
	if 100*supported < 97*settable {
		t.Error("fewer than 97% are supported")
	}
}

// checkArgument holds the table to one argument of the provider, and reports whether it can be set.
func checkArgument(t *testing.T, resource, path string, want providerArgument, ours map[string]fields.Argument) bool {
	// The provider takes several of these blocks but reads only the first, and
	// the API has one upgrade_options.
	single := []string{"ray_operator_config", "node_drain_config", "upgrade_options"}
	parent, name := "", path
	if i := strings.LastIndex(path, "."); i >= 0 {
		parent, name = path[:i], path[i+1:]
	}
	got, known := ours[path]
	switch {
	case got.Refused != "" || ours[parent].Refused != "":
		return false
	case !known:
		t.Errorf("%s: %s is neither supported nor refused", resource, path)
	case got.Type != want.kind && !slices.Contains(single, name):
		t.Errorf("%s: %s is a %s, not a %s", resource, path, want.kind, got.Type)
	case got.Required && !want.required, want.output && !got.Output:
		t.Errorf("%s: %s is %+v, but the table has %+v", resource, path, want, got)
	}
	return known && !got.Output
}
