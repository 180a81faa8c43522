package handover

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

const overridesPreface = `# An import cannot read these arguments back as they are written, and Terraform
# would replace running clusters and pools to mend that. Keep this file, and commit it.
# Each list replaces the resource's own ignore_changes, so it repeats those entries.
`

// blockName identifies a resource block within its module.
type blockName struct{ kind, name string }

// overrides holds the ignore_changes entries, in HCL, of each block in each
// module's folder. All the instances of a block share one list, in every call
// of the module.
type overrides map[string]map[blockName][]string

// add has Terraform ignore arguments of an instance, besides those that it
// ignores already.
func (o overrides) add(instance *model.Instance, ignores []path) {
	own := instance.Lifecycle.IgnoreChanges
	ignores = slices.DeleteFunc(ignores, func(ignore path) bool {
		return slices.ContainsFunc(own, func(outer path) bool { return covers(outer, ignore) })
	})
	if len(ignores) == 0 || instance.Lifecycle.IgnoreAll {
		return
	}
	dir, block := filepath.Dir(instance.Range.Filename), blockAt(instance.Address)
	if o[dir] == nil {
		o[dir] = map[blockName][]string{}
	}
	for _, ignore := range slices.Concat(own, ignores) {
		if entry := spell(ignore); !slices.Contains(o[dir][block], entry) {
			o[dir][block] = append(o[dir][block], entry)
		}
	}
}

// covers reports whether ignoring outer ignores inner too.
func covers(outer, inner path) bool {
	return len(outer) <= len(inner) && slices.Equal(outer, inner[:len(outer)])
}

func parseAddress(address string) hcl.Traversal {
	traversal, _ := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	return traversal
}

// blockAt returns the block at an instance's address.
func blockAt(address string) blockName {
	steps := model.SplitAddress(address)
	kind, name, _ := strings.Cut(steps[len(steps)-1].Name, ".")
	return blockName{kind, name}
}

// spell writes an ignore_changes entry. Blocks are always indexed, so a name
// that directly follows another is a map's key.
func spell(p path) string {
	traversal, indexed := hcl.Traversal{hcl.TraverseRoot{Name: p[0]}}, false
	for _, step := range p[1:] {
		n, err := strconv.ParseUint(step, 10, 31)
		switch {
		case err == nil:
			traversal = append(traversal, hcl.TraverseIndex{Key: cty.NumberUIntVal(n)})
		case indexed && hclsyntax.ValidIdentifier(step):
			traversal = append(traversal, hcl.TraverseAttr{Name: step})
		default:
			traversal = append(traversal, hcl.TraverseIndex{Key: cty.StringVal(step)})
		}
		indexed = err == nil
	}
	return string(hclwrite.TokensForTraversal(traversal).Bytes())
}

// files returns the override file of each folder that needs one, after the
// .gitignore that keeps it visible.
func (o overrides) files() ([]File, error) {
	var files []File
	for _, dir := range slices.Sorted(maps.Keys(o)) {
		if slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), ".terraform") {
			return nil, fmt.Errorf("the module in %s needs an override, which the next `terraform init` would discard; "+
				"copy the module next to your files, point source at the copy, and export again", dir)
		}
		override, err := overrideFile(dir, o[dir])
		if err != nil {
			return nil, err
		}
		gitignore, err := unignore(override.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, gitignore, override)
	}
	return files, nil
}

// overrideFile adds to the folder's file from an earlier export, if it has one:
// another root module may have needed other entries in a module that both call.
func overrideFile(dir string, blocks map[blockName][]string) (File, error) {
	name, err := lastOverride(dir)
	if err != nil {
		return File{}, err
	}
	file, err := openOwn(dir, name)
	if err != nil {
		return File{}, err
	}
	source := file.before
	if source == nil {
		source = []byte(signature + "\n" + overridesPreface)
	}
	parsed, diags := hclwrite.ParseConfig(source, file.Path, hcl.InitialPos)
	if diags.HasErrors() {
		return File{}, diags
	}
	byName := func(a, b blockName) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) }
	for _, name := range slices.SortedFunc(maps.Keys(blocks), byName) {
		setIgnoreChanges(parsed.Body(), name, blocks[name])
	}
	file.Content, file.Purpose = parsed.Bytes(), "ignore_changes for what an import cannot read back"
	return file, nil
}

// setIgnoreChanges sets the list in a resource block of an override file, adding the block if need be.
func setIgnoreChanges(file *hclwrite.Body, name blockName, entries []string) {
	labels := []string{name.kind, name.name}
	block := file.FirstMatchingBlock("resource", labels)
	if block == nil {
		file.AppendNewline()
		block = file.AppendNewBlock("resource", labels)
	}
	lifecycle := block.Body().FirstMatchingBlock("lifecycle", nil)
	if lifecycle == nil {
		lifecycle = block.Body().AppendNewBlock("lifecycle", nil)
	}
	var list []hclwrite.Tokens
	for _, entry := range entries {
		list = append(list, hclwrite.TokensForTraversal(parseAddress(entry)))
	}
	lifecycle.Body().SetAttributeRaw("ignore_changes", hclwrite.TokensForTuple(list))
}

// lastOverride returns a name for our override file that sorts after all the
// user's, since the last one to set ignore_changes wins.
func lastOverride(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	name := "slipway_override.tf"
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), ".json")
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
		isLaterOverride := strings.HasSuffix(stem, "_override") && entry.Name() >= name
		switch {
		case !isLaterOverride:
		case isExportedFile(filepath.Join(dir, entry.Name())):
			name = entry.Name() // An earlier export wrote it.
		default:
			name = stem + "_slipway_override.tf" // "_" sorts after the "." of the user's file.
		}
	}
	return name, err
}
