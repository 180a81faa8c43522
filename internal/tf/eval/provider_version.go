package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/tf/eval/funcs"
)

// requiredProviders reads a required_providers block.
func (d declarer) requiredProviders(body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		// Terraform 0.12 took a bare version.
		version, _ := constantString(attribute.Expr)
		if entry := argumentAsBody(attribute.Expr); entry != nil {
			version, _ = constantString(take(entry, "version"))
			if source, ok := constantString(take(entry, "source")); ok {
				d.m.providerTypes[name] = providerTypeOf(source)
			}
		}
		d.constrainProvider(name, version)
	}
}

func providerTypeOf(source string) string { return strings.ToLower(path.Base(source)) }

func (d declarer) constrainProvider(name, version string) {
	if version != "" {
		d.m.providerConstraints[name] = append(d.m.providerConstraints[name], version)
	}
}

// readProviderVersions finds the version of each provider: the one in the lock
// file, or else what the constraints of all the modules allow.
func (l *loader) readProviderVersions() {
	constraints := map[string][]string{}
	for _, m := range l.modules {
		for name, versions := range m.providerConstraints {
			constraints[m.providerType(name)] = append(constraints[m.providerType(name)], versions...)
		}
	}
	l.root.providerVersions = map[string]string{}
	for typ, versions := range constraints {
		slices.Sort(versions)
		l.root.providerVersions[typ] = strings.Join(slices.Compact(versions), ", ")
	}

	// A lock file that is absent or damaged locks nothing.
	source, _ := funcs.ReadText(l.root.Path(".terraform.lock.hcl"))
	lock := piece{source: source, start: hcl.InitialPos}
	lock.parse(".terraform.lock.hcl")
	if lock.diags.HasErrors() {
		return
	}
	for _, block := range takeBlocks(lock.body, "provider") {
		if version, ok := constantString(take(block.Body, "version")); ok && len(block.Labels) == 1 {
			l.root.providerVersions[providerTypeOf(block.Labels[0])] = version
		}
	}
}
