package stateedit

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"slipway/internal/spec"
)

// Address is a resource address, taken apart.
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
	own := names
	for len(own) > 2 && own[0] == "module" {
		own = own[2:]
	}
	return Address{string(hclwrite.TokensForTraversal(steps).Bytes()), strings.Join(names, "."), own[0]}
}

// Whole reports whether id lacks nothing as the ID of the resource at address.
func Whole(address string, id spec.ID) bool {
	return id.Complete() && (id.Pool != "") == (ParseAddress(address).Type == spec.PoolType)
}
