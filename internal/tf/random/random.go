// Package random stands in for Terraform's random provider where there is no
// state to keep a value in: the value is derived, so every run finds it again.
//
// Derived values are part of the names of running clusters. Nothing that goes
// into one, here or in the word lists, may ever change; the golden test pins it.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc64"
	legacy "math/rand"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// format is the version of the derivation, and the first input of each hash.
const format = "slipway random 1"

// A generator is one resource type with its arguments. A value is the shortest
// text from which all the attributes follow.
type generator interface {
	draw(chooser) string
	// attributes returns false for a value that the arguments cannot yield.
	attributes(value string) (map[string]cty.Value, bool)
	// stored returns the value in a resource's attributes in Terraform's state.
	stored(attributes *model.Value) (string, bool)
	// arguments lists, with defaults filled in, all that shapes the value.
	arguments() []string
}

// Derivable reports whether values of the resource type can be derived.
func Derivable(resourceType string) bool { return parserFor(resourceType) != nil }

// Secret reports whether the resource type makes a secret. Anyone who knows
// the inputs can repeat a derivation, so these are never derived.
func Secret(resourceType string) bool {
	return resourceType == "random_password" || resourceType == "random_bytes"
}

// Resource is an instance of a derivable type whose arguments are all known.
type Resource struct {
	*model.Instance
	generator generator
	// keepers holds keys and values in turn, sorted by key.
	keepers []string
	seed    string
}

// Parse reads an instance of a derivable type. If an argument is wrong or not
// known it returns nil, and the reason.
func Parse(instance *model.Instance) (r *Resource, why string, diags hcl.Diagnostics) {
	args := &arguments{instance: instance}
	r = &Resource{Instance: instance, keepers: args.keepers(), generator: parserFor(instance.Type)(args)}
	r.seed = args.seed
	args.refuseOthers()
	switch {
	case args.unknown != "":
		return nil, args.unknown, args.diags
	case args.diags.HasErrors():
		return nil, instance.Address + " is not valid", args.diags
	}
	return r, "", nil
}

// Seeded returns the value that Terraform computes from the seed argument, if
// there is one.
func (r *Resource) Seeded() (string, bool) {
	if r.seed == "" {
		return "", false
	}
	sum := crc64.Checksum([]byte(r.seed), crc64.MakeTable(crc64.ISO))
	return r.generator.draw(legacy.New(legacy.NewSource(int64(sum)))), true
}

// Derive returns the value that the resource has at an address in a stack.
func (r *Resource) Derive(project, stack, address string) string {
	seed := digest(append([]string{project, stack, canonical(address)}, r.keepers...))
	return r.generator.draw(stableChooser{rand.NewChaCha8(seed)})
}

// Key returns the name under which a value for the resource at an address is
// kept. It changes whenever Terraform would draw a new value.
func (r *Resource) Key(address string) string {
	sum := digest(slices.Concat(r.generator.arguments(), []string{r.seed}, r.keepers))
	return canonical(address) + "@" + hex.EncodeToString(sum[:4])
}

// Attributes returns what the resource computes, given its value. It returns
// false if the value cannot be this resource's.
func (r *Resource) Attributes(value string) (map[string]cty.Value, bool) {
	return r.generator.attributes(value)
}

// Names lists the arguments and attributes of a derivable type.
func Names(resourceType string) []string {
	// Parsing an empty resource asks for every argument of its type.
	args := &arguments{instance: &model.Instance{}}
	args.keepers()
	computed := []string{"id"}
	switch parserFor(resourceType)(args).(type) {
	case identifier:
		computed = append(computed, "b64_std", "b64_url", "dec", "hex")
	case pet:
	default:
		computed = append(computed, "result")
	}
	return slices.Compact(slices.Sorted(slices.Values(append(computed, args.read...))))
}

// canonical makes x and x[0] one address: Terraform keeps the value when count
// is added to a resource or taken away.
func canonical(address string) string { return strings.TrimSuffix(address, "[0]") }

// digest hashes parts, each after its length, so that no two lists give the same input.
func digest(parts []string) [sha256.Size]byte {
	data := []byte(format)
	for _, part := range parts {
		data = append(binary.BigEndian.AppendUint64(data, uint64(len(part))), part...)
	}
	return sha256.Sum256(data)
}
