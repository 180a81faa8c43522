package handover

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/load"
	"slipway/internal/owner"
)

const (
	importsName    = load.ExportedImports
	importsPreface = "# Once `terraform apply` has run, this file can go. It needs Terraform 1.5 or any OpenTofu.\n"
	receiptPrefix  = "# slipway: "
	receiptFormat  = 1
)

// Import is one import block.
type Import struct{ Address, ID string }

// Receipt is what an export notes in its imports file. Once the labels are
// released, nothing else says which clusters were the stack's, or what their
// adopted random values are.
type Receipt struct {
	Format int    `json:"format"`
	Stack  string `json:"stack"`
	// Clusters holds the paths of the clusters that are released.
	Clusters []string          `json:"clusters"`
	Randoms  map[string]string `json:"randoms,omitempty"`

	file File
}

// ReadReceipt returns the receipt of the export that was last begun in dir. If
// there was none, its Stack is "".
func ReadReceipt(dir string) (Receipt, error) {
	file, err := openOwn(dir, importsName)
	receipt := Receipt{file: file}
	for line := range strings.Lines(string(file.before)) {
		note, found := strings.CutPrefix(line, receiptPrefix)
		if !found {
			continue
		}
		err := json.Unmarshal([]byte(note), &receipt)
		if receipt.Format > receiptFormat {
			return receipt, fmt.Errorf("%s was written by a newer slipway; upgrade slipway", file.Path)
		}
		if err != nil {
			return receipt, fmt.Errorf("%s: the line that starts with %q is damaged: %w", file.Path, receiptPrefix, err)
		}
	}
	return receipt, err
}

// Path returns the name of the imports file.
func (r Receipt) Path() string { return r.file.Path }

// isOf reports whether the receipt is from an export of that stack. Release
// 0.1.0 wrote "default" for a folder that named none.
func (r Receipt) isOf(stack owner.Owner) bool {
	return r.Stack == stack.Stack || (r.Stack == owner.SharedStack && !stack.Named)
}

// RandomsOf returns the random values that the receipt keeps for a stack.
func (r Receipt) RandomsOf(stack owner.Owner) map[string]string {
	if !r.isOf(stack) {
		return nil
	}
	return r.Randoms
}

// importsFile returns the file that holds the receipt and the imports.
func (r Receipt) importsFile(imports []Import) (File, error) {
	r.Format = receiptFormat
	note, err := json.Marshal(r)
	blocks := hclwrite.NewEmptyFile()
	for _, i := range imports {
		blocks.Body().AppendNewline()
		block := blocks.Body().AppendNewBlock("import", nil).Body()
		block.SetAttributeTraversal("to", parseAddress(i.Address))
		block.SetAttributeValue("id", cty.StringVal(i.ID))
	}
	file := r.file
	file.Content = fmt.Appendf(nil, "%s\n%s%s%s\n%s", signature, importsPreface, receiptPrefix, note, blocks.Bytes())
	file.Purpose = "import blocks"
	return file, err
}
