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
	var ends []string
	for _, name := range []string{"from", "to"} {
		if e := d.require(block, name); e != nil {
			if address, ok := addressOf(e); ok {
				ends = append(ends, address)
			} else {
				d.report(errorAt(e.Range(), "Invalid address", "%s must be the address of a resource or a module.", name))
			}
		}
	}
	d.leftovers(block.Body, "from", "to")
	if len(ends) == 2 {
		from, to := ends[0], ends[1]
		if d.m.resources.by[from] != nil && !strings.HasPrefix(to, from+"[") {
			d.report(errorAt(block.DefRange(), "Moved object still exists", "%s is still declared at %s. Remove that block or this one.", from, diag.Place(d.m.resources.by[from].at)))
			return
		}
		d.m.moves[to] = append(d.m.moves[to], move{from, strings.HasSuffix(from, "]") || strings.HasSuffix(to, "]")})
	}
}

// earlierAddresses follows the moved blocks of m and its callers backwards
// from the address of an instance in m, latest first.
func (m *moduleInstance) earlierAddresses(address string) []string {
	// Moves that feed each other could go on for ever.
	const most = 100
	chain := []string{address}
	for i := 0; i < len(chain) && len(chain) < most; i++ {
		for holder := m; ; holder = holder.from.module {
			if relative, ok := strings.CutPrefix(chain[i], holder.prefix); ok && len(holder.moves) > 0 {
				for _, earlier := range holder.movedTo(relative) {
					if !slices.Contains(chain, holder.prefix+earlier) {
						chain = append(chain, holder.prefix+earlier)
					}
				}
			}
			if holder.from == nil {
				break
			}
		}
	}
	if len(chain) == 1 {
		return nil
	}
	return chain[1:]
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
