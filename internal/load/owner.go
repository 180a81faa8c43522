package load

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/base/environ"
	"slipway/internal/base/text"
	"slipway/internal/owner"
)

const (
	stackVariable = "SLIPWAY_STACK"
	// settingsFile is committed beside the .tf files. Terraform does not read it.
	settingsFile  = "slipway.hcl"
	settingsLimit = 1 << 20
)

// findOwner returns who a run in the folder acts as: the stack that --stack,
// SLIPWAY_STACK or the settings file names, or else the folder itself.
func findOwner(options Options, workspace string) (owner.Owner, hcl.Diagnostics) {
	if options.Name != "" {
		return owner.Named(options.Name), nil
	}
	if name := environ.Get(options.Environ, stackVariable); name != "" {
		if err := owner.CheckStack(name); err != nil {
			return owner.Owner{}, hcl.Diagnostics{diag.Error(hcl.Range{}, "Invalid "+stackVariable, err.Error()+".")}
		}
		return owner.Named(name), nil
	}
	name, diags := committedStack(options.Dir)
	switch {
	case diags.HasErrors():
		return owner.Owner{}, diags
	case name != "":
		return owner.NamedInWorkspace(name, workspace), nil
	}
	folder, err := locateFolder(options.Dir)
	if err != nil {
		detail := text.Sentence(err.Error()) + " The folder's place says whose its clusters are. Name a stack instead, with --stack NAME."
		return owner.Owner{}, hcl.Diagnostics{diag.Error(hcl.Range{}, "Cannot tell where this folder is", detail)}
	}
	folder.Workspace = workspace
	return owner.OfFolder(folder), nil
}

// committedStack returns the stack that the folder's settings file names, or "" if it has no such file.
func committedStack(dir string) (string, hcl.Diagnostics) {
	path := filepath.Join(dir, settingsFile)
	content, err := text.ReadFile(path, settingsLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", hcl.Diagnostics{diag.Error(hcl.Range{}, "Cannot read "+settingsFile, err.Error()+".")}
	}
	file, diags := hclsyntax.ParseConfig(content, path, hcl.InitialPos)
	if diags.HasErrors() {
		return "", diags
	}
	settings, diags := file.Body.Content(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "stack", Required: true}}})
	if diags.HasErrors() {
		return "", diags
	}
	expression := settings.Attributes["stack"].Expr
	value, diags := expression.Value(nil)
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() {
		return "", hcl.Diagnostics{diag.Error(expression.Range(), "Invalid stack", `Write a name in quotes, as in stack = "shop".`)}
	}
	if err := owner.CheckStack(value.AsString()); err != nil {
		return "", hcl.Diagnostics{diag.Error(expression.Range(), "Invalid stack", err.Error()+".")}
	}
	return value.AsString(), nil
}
