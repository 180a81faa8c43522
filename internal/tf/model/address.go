package model

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Step is a module call or a resource in an address.
type Step struct {
	// Name is "module.gke", "google_compute_network.main" or "data.google_project.this".
	Name string
	// Key is as written, with its brackets: "", "[0]" or `["eu"]`.
	Key string
}

// SplitAddress returns the module calls in an address, and then its resource.
func SplitAddress(address string) []Step {
	var steps []Step
	for address != "" {
		var step Step
		step, address = CutStep(address)
		steps = append(steps, step)
	}
	return steps
}

// BlockAddress returns the address of an instance's block, without any keys.
func BlockAddress(address string) string {
	var names []string
	for _, step := range SplitAddress(address) {
		names = append(names, step.Name)
	}
	return strings.Join(names, ".")
}

// ToggleCount returns the address that an instance would have if `count = 1`
// were added to its block, or removed from it.
func ToggleCount(address string) string {
	if uncounted, counted := strings.CutSuffix(address, "[0]"); counted {
		return uncounted
	}
	return address + "[0]"
}

// Subscript returns a for_each key as an address has it: `["eu"]`.
func Subscript(key string) string {
	unprintable := func(c rune) bool { return c < ' ' || c > '~' }
	if strings.ContainsAny(key, `"\{`) || strings.ContainsFunc(key, unprintable) {
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
	}
	return `["` + key + `"]`
}

// CutStep returns the first step of an address or a reference, and what
// follows it without the dot between.
func CutStep(address string) (step Step, rest string) {
	words := 2
	if strings.HasPrefix(address, "data.") || strings.HasPrefix(address, "ephemeral.") {
		words = 3
	}
	end := 0
	for ; end < len(address) && address[end] != '['; end++ {
		if address[end] == '.' {
			words--
		}
		if words == 0 {
			break
		}
	}
	step.Name, rest = address[:end], address[end:]
	if strings.HasPrefix(rest, "[") {
		end = keyLength(rest)
		step.Key, rest = rest[:end], rest[end:]
	}
	return step, strings.TrimPrefix(rest, ".")
}

// keyLength returns the length of the bracketed key that s starts with.
func keyLength(s string) int {
	quoted := false
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case s[i] == '"':
			quoted = !quoted
		case s[i] == ']' && !quoted:
			return i + 1
		}
	}
	return len(s)
}

// Address is a resource address that a user has typed, taken apart.
type Address struct {
	// Canonical is the address as Terraform prints it.
	Canonical string
	// Block is the address without any instance key.
	Block string
	// Type is "data" for a data source.
	Type string
}

// ParseAddress reads an address. One that is malformed has no Block or Type.
func ParseAddress(address string) Address {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if diags.HasErrors() {
		return Address{Canonical: address}
	}
	names := []string{steps.RootName()}
	for _, step := range steps {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	resource := names
	for len(resource) > 2 && resource[0] == "module" {
		resource = resource[2:]
	}
	return Address{Canonical: string(hclwrite.TokensForTraversal(steps).Bytes()), Block: strings.Join(names, "."), Type: resource[0]}
}
