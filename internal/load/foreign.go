package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/random"
)

// ExportedImports is the file of import blocks that an export writes.
const ExportedImports = "slipway_imports.tf"

const useTerraform = "`slipway terraform apply` builds this folder with Terraform, with slipway's checks and explanations."

// foreign reports what in the files only Terraform can do. A hand-over accepts
// the blocks that are about Terraform's state, since they are its business.
func foreign(root *eval.Root, handover bool) hcl.Diagnostics {
	for _, extra := range root.Extras {
		if filepath.Base(extra.Range.Filename) == ExportedImports && !handover {
			return hcl.Diagnostics{diag.Error(extra.Range, "This folder was exported to Terraform",
				"`slipway export` wrote this file. Use `slipway terraform plan`, `apply` or `destroy` here. "+
					"To manage the clusters with slipway again, run `slipway adopt`, then remove this file.")}
		}
	}
	diags := foreignBlocks(root.Blocks, handover)
	if b := root.Backend; b != nil && !handover {
		diags = append(diags, diag.Error(b.Range, "This folder keeps a Terraform state",
			fmt.Sprintf("Its state is in the %s backend, and two tools must not manage one cluster. %s "+
				"To manage the clusters with slipway instead, run `slipway adopt`, then remove this block.", b.Type, useTerraform)))
	}
	for _, extra := range root.Extras {
		switch extra.Kind {
		case "check", "connection", "encryption":
			// None of these changes what is built.
		case "import", "removed":
			if !handover {
				diags = append(diags, diag.Error(extra.Range, "Unsupported "+extra.Kind+" block",
					"It is about Terraform's state, and slipway keeps none. "+useTerraform+
						" To manage existing clusters with slipway instead, run `slipway adopt`, then remove this block."))
			}
		default:
			diags = append(diags, diag.Error(extra.Range, "Unsupported "+extra.Kind,
				fmt.Sprintf("slipway does not carry out %q. %s", extra.Kind, useTerraform)))
		}
	}
	return diags
}

// foreignBlocks reports each type that slipway does not handle, at its first block.
func foreignBlocks(blocks []eval.Block, handover bool) hcl.Diagnostics {
	forward := useTerraform
	if handover {
		forward = "Only a folder of clusters and pools can change hands: move those to a folder of their own."
	}
	var diags hcl.Diagnostics
	seen := map[eval.Block]bool{}
	for _, b := range blocks {
		kind := eval.Block{Type: b.Type, Data: b.Data}
		if seen[kind] {
			continue
		}
		seen[kind] = true
		switch {
		case b.Data && dataSources()[b.Type] == nil:
			diags = append(diags, diag.Error(b.Range, "Unsupported data source "+b.Type,
				"slipway reads only "+strings.Join(dataSourceNames(), ", ")+"."+nearest(b.Type, dataSourceNames())+" "+forward))
		case b.Data || spec.IsGKE(b.Type) || random.Derivable(b.Type):
		case random.Secret(b.Type):
			diags = append(diags, diag.Error(b.Range, "Unsupported resource type "+b.Type,
				"It makes a secret, which slipway neither stores nor derives. "+forward))
		default:
			diags = append(diags, diag.Error(b.Range, "Unsupported resource type "+b.Type,
				"slipway itself builds only clusters and node pools."+nearest(b.Type, []string{spec.ClusterType, spec.PoolType})+" "+forward))
		}
	}
	return diags
}

// nearest suggests a type only for a slip of the keys: the names of real types
// can be close to each other too.
func nearest(name string, candidates []string) string {
	return text.DidYouMean(name, slices.DeleteFunc(candidates, func(c string) bool {
		return max(len(c)-len(name), len(name)-len(c)) > 2
	}))
}
