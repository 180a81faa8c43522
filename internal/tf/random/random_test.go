package random

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"slipway/internal/tf/model"
)

// instance builds TYPE.x from arguments written as an HCL object's content.
func instance(t rapid.TB, resourceType, arguments string) *model.Instance {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte("{"+arguments+"}"), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	object, diags := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"later": cty.DynamicVal}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return &model.Instance{Address: resourceType + ".x", Type: resourceType, Body: &model.Value{Cty: object}}
}

func parse(t rapid.TB, resourceType, arguments string) *Resource {
	t.Helper()
	r, why, diags := Parse(instance(t, resourceType, arguments))
	if r == nil {
		t.Fatalf("%s {%s}: %s: %v", resourceType, arguments, why, diags)
	}
	return r
}

// These values are in the names and labels of running clusters. If this test
// fails, mend the code: never the table.
func TestDerivationIsPinned(t *testing.T) {
	for _, c := range []struct{ resourceType, arguments, value, key string }{
		{"random_string", `length = 6, special = false, upper = false`, "gh0xus", "89d78577"},
		{"random_string", `length = 12, min_special = 2, min_upper = 1, override_special = "-_", keepers = {a = "1", b = "2"}`, "IS-LwGDiJQL_", "09321bf1"},
		{"random_id", `byte_length = 4, prefix = "p-"`, "dfmjAA", "3d848914"},
		{"random_pet", ``, "fresh-cougar", "2ff735d2"},
		{"random_pet", `length = 4, prefix = "gke", separator = "_"`, "gke_fondly_mildly_rugged_turtle", "93b20b7e"},
		{"random_integer", `min = 1000, max = 9999`, "9948", "1146221f"},
		{"random_shuffle", `input = ["a", "b", "c", "d"], result_count = 6`, "2-0-3-1-1-2", "6718bbc9"},
		{"random_uuid", ``, "a3e892b8-a151-4817-804c-a811239100e1", "f92ac3ad"},
	} {
		r := parse(t, c.resourceType, c.arguments)
		if value, key := r.Derive("shop", "blue", r.Address), r.Key(r.Address); value != c.value || key != r.Address+"@"+c.key {
			t.Errorf("%s {%s} = %q under %q, want %q under @%s", c.resourceType, c.arguments, value, key, c.value, c.key)
		}
	}
	if got := fmt.Sprintf("%x", digest(strings.Fields(adverbs+adjectives+animals)))[:16]; got != "fa9275600c41c48f" {
		t.Errorf("the word lists changed: their digest is %s", got)
	}
}

func TestEachInputChangesTheValue(t *testing.T) {
	plain, kept := parse(t, "random_id", `byte_length = 8`), parse(t, "random_id", `byte_length = 8, keepers = {image = "a"}`)
	seen := map[string]bool{}
	for _, value := range []string{
		plain.Derive("p", "s", "a"), plain.Derive("q", "s", "a"), plain.Derive("p", "t", "a"),
		plain.Derive("p", "s", "a[1]"), plain.Derive("ps", "", "a"), kept.Derive("p", "s", "a"),
	} {
		if seen[value] {
			t.Errorf("%s was derived twice", value)
		}
		seen[value] = true
	}
	if plain.Key("a") == kept.Key("a") {
		t.Error("an adopted value would outlive a change of keepers")
	}
}

func TestWhatTerraformKeepsAValueThroughChangesNothing(t *testing.T) {
	short := parse(t, "random_string", `length = 8, number = false`)
	long := parse(t, "random_string", `length = "8", numeric = "false", upper = true, min_lower = 0, keepers = {unset = null}`)
	if short.Derive("p", "s", "x") != long.Derive("p", "s", "x[0]") || short.Key("x") != long.Key("x[0]") {
		t.Error("spelling out defaults or adding count = 1 changed the value or its key")
	}
}

func TestStringsHonourTheirArguments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := map[string]string{"upper": "A-Z", "lower": "a-z", "numeric": "0-9", "special": "_é"}
		arguments, length, least := `override_special = "_é"`, rapid.IntRange(1, 20).Draw(t, "spare"), map[string]int{}
		allowed := ""
		for _, name := range []string{"upper", "lower", "numeric", "special"} {
			on := name == "lower" || rapid.Bool().Draw(t, name)
			if on {
				allowed, least[name] = allowed+classes[name], rapid.IntRange(0, 3).Draw(t, "least")
			}
			arguments, length = arguments+fmt.Sprintf(", %s = %t, min_%[1]s = %[3]d", name, on, least[name]), length+least[name]
		}
		value := parse(t, "random_string", fmt.Sprintf("%s, length = %d", arguments, length)).Derive("p", rapid.String().Draw(t, "stack"), "x")
		if !regexp.MustCompile(fmt.Sprintf("^[%s]{%d}$", allowed, length)).MatchString(value) {
			t.Fatalf("%q is not %d of [%s]", value, length, allowed)
		}
		for name, n := range least {
			if len(regexp.MustCompile("["+classes[name]+"]").FindAllString(value, -1)) < n {
				t.Fatalf("%q has fewer than %d %s characters", value, n, name)
			}
		}
	})
}

func TestAttributesOfAStoredValue(t *testing.T) {
	for _, c := range []struct{ resourceType, arguments, state, attribute, want, importID string }{
		{"random_id", `byte_length = 4, prefix = "p-"`, `id = "p-9hUg"`, "hex", `p-a7ef6152`, "p-,p-9hUg"},
		{"random_id", `byte_length = 4`, `id = "p-9hUg"`, "dec", `2817483090`, "p-9hUg"},
		{"random_id", `byte_length = 4`, `id = "p-9hUg"`, "b64_std", `p+9hUg==`, "p-9hUg"},
		{"random_integer", `min = -5, max = 5`, `result = -2`, "result", `-2`, "-2,-5,5"},
		{"random_string", `length = 3`, `result = "A_b"`, "id", `A_b`, "A_b"},
		{"random_shuffle", `input = ["a", "b", "c"], result_count = 2`, `result = ["c", "a"]`, "result", `c`, ""},
		{"random_pet", ``, `id = "game-ox"`, "id", `game-ox`, ""},
	} {
		r := parse(t, c.resourceType, c.arguments)
		value, ok := r.Stored(instance(t, c.resourceType, c.state).Body)
		attributes, _ := r.Attributes(value)
		got, _ := (&model.Value{Cty: attributes[c.attribute]}).List()[0].Text()
		if id, _ := r.Import(value); !ok || got != c.want || id != c.importID {
			t.Errorf("%s {%s}: %s = %q, imported as %q; want %q and %q", c.resourceType, c.state, c.attribute, got, id, c.want, c.importID)
		}
	}
	shuffle := parse(t, "random_shuffle", `input = ["a"]`)
	if _, ok := shuffle.Stored(instance(t, "", `result = ["z"]`).Body); ok {
		t.Error("a result that is not in the input was accepted")
	}
	if _, ok := shuffle.Attributes("7"); ok {
		t.Error("a position outside the input was accepted")
	}
}

func TestBadArguments(t *testing.T) {
	for _, c := range []struct{ resourceType, arguments, want string }{
		{"random_string", ``, `"length" is required`},
		{"random_string", `length = 4, uper = false`, `Did you mean "upper"?`},
		{"random_string", `length = 1e9`, "between 1 and"},
		{"random_string", `length = 2, min_upper = 3`, "at least the sum"},
		{"random_string", `length = 2, upper = false, lower = false, numeric = false, special = false`, "At least one"},
		{"random_id", `byte_length = "four"`, "whole number"},
		{"random_integer", `min = 2, max = 1`, "not be greater"},
		{"random_integer", `min = -9223372036854775807, max = 9223372036854775807`, "too far apart"},
		{"random_pet", `keepers = {a = ["x"]}`, "must be a string"},
		{"random_pet", `keepers = "x"`, "map of strings"},
	} {
		if r, _, diags := Parse(instance(t, c.resourceType, c.arguments)); r != nil || !strings.Contains(diags.Error(), c.want) {
			t.Errorf("%s {%s}: got %v, want an error with %q", c.resourceType, c.arguments, diags, c.want)
		}
	}
	if r, why, diags := Parse(instance(t, "random_pet", `keepers = {a = later}`)); r != nil || why == "" || diags != nil {
		t.Errorf("an unknown keeper gave %v, %q, %v; want only a reason", r, why, diags)
	}
}
