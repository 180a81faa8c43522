package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/tf/model"
)

// move is a moved block, with addresses relative to its module.
type move struct {
	from string
	// exact is true if either end has an instance key. Otherwise the move takes
	// every instance along, each keeping its key.
	exact bool
}

// addressOf spells the address that e names.
func addressOf(e hclsyntax.Expression) (string, bool) {
	traversal, diags := hcl.AbsTraversalForExpr(unquoted(e))
	var address strings.Builder
	for i, step := range traversal {
		switch index, isIndex := step.(hcl.TraverseIndex); {
		case isIndex && index.Key.Type() == cty.String:
			address.WriteString(model.Subscript(stepText(step)))
		case isIndex:
			address.WriteString("[" + stepText(step) + "]")
		case i > 0:
			address.WriteString("." + stepText(step))
		default:
			address.WriteString(stepText(step))
		}
	}
	return address.String(), !diags.HasErrors() && len(traversal) > 1
}

func (d declarer) moved(block *hclsyntax.Block) {
	from, to := d.requireAddress(block, "from"), d.requireAddress(block, "to")
	d.rejectUnread(block.Body, "from", "to")
	if from == "" || to == "" {
		return
	}
	if still := d.m.resources.by[from]; still != nil && !strings.HasPrefix(to, from+"[") {
		d.report(errorAt(block.DefRange(), "Moved object still exists",
			"%s is still declared at %s. Remove that block or this one.", from, diag.Place(still.at)))
		return
	}
	d.m.moves[to] = append(d.m.moves[to], move{from: from, exact: strings.HasSuffix(from, "]") || strings.HasSuffix(to, "]")})
}

// requireAddress takes an argument that must be an address. It returns "" if it is not.
func (d declarer) requireAddress(block *hclsyntax.Block, name string) string {
	e := d.require(block, name)
	if e == nil {
		return ""
	}
	address, ok := addressOf(e)
	if !ok {
		d.report(errorAt(e.Range(), "Invalid address", "%s must be the address of a resource or a module.", name))
		return ""
	}
	return address
}

// earlierAddresses follows the moved blocks of m and its callers backwards
// from the address of an instance in m, latest first.
func (m *moduleInstance) earlierAddresses(address string) []string {
	// Moves that feed each other could go on for ever.
	const maxAddresses = 100
	chain := []string{address}
	for i := 0; i < len(chain); i++ {
		for _, earlier := range m.previousAddresses(chain[i]) {
			if len(chain) < maxAddresses && !slices.Contains(chain, earlier) {
				chain = append(chain, earlier)
			}
		}
	}
	if len(chain) == 1 {
		return nil
	}
	return chain[1:]
}

// previousAddresses returns the addresses that one moved block, in m or in one
// of its callers, turns into address.
func (m *moduleInstance) previousAddresses(address string) []string {
	var previous []string
	if relative, ok := strings.CutPrefix(address, m.prefix); ok && len(m.moves) > 0 {
		for _, earlier := range m.movedTo(relative) {
			previous = append(previous, m.prefix+earlier)
		}
	}
	if m.from == nil {
		return previous
	}
	return append(previous, m.from.module.previousAddresses(address)...)
}

// movedTo returns the addresses that one moved block turns into address.
func (m *module) movedTo(address string) []string {
	var earlier []string
	for end := 1; end <= len(address); end++ {
		rest := address[end:]
		if rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		for _, move := range m.moves[address[:end]] {
			if !move.exact || !strings.HasPrefix(rest, "[") {
				earlier = append(earlier, move.from+rest)
			}
		}
	}
	return earlier
}
