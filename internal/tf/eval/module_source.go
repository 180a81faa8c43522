package eval

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"

	"slipway/internal/base/environ"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/state"
)

// installedModule is an entry in the list that `terraform init` keeps.
type installedModule struct{ Key, Source, Version, Dir string }

// serves reports whether m is what c asks for, rather than what it asked for
// before an edit. Terraform rewrites a source before it lists it, so only the
// parts that survive are compared.
func (m installedModule) serves(c *call) bool {
	have, errHave := version.NewVersion(m.Version)
	want, errWant := version.NewConstraint(c.version)
	if errHave == nil && errWant == nil && !want.Check(have) {
		return false
	}
	return m.Source == "" || c.source == "" || identifySource(m.Source) == identifySource(c.source)
}

// sourceIdentity is the last part of a module's source, and its git ref.
type sourceIdentity struct{ name, ref string }

func identifySource(source string) sourceIdentity {
	address, query, _ := strings.Cut(source, "?")
	values, _ := url.ParseQuery(query)
	return sourceIdentity{name: strings.ToLower(strings.TrimSuffix(path.Base(path.Clean(address)), ".git")), ref: values.Get("ref")}
}

// readDataDir reads what `terraform init` and `terraform workspace` left. A
// list of modules that cannot be read leaves them not installed.
func (l *loader) readDataDir() {
	dir := l.root.Path(cmp.Or(environ.Get(l.root.options.Environ, "TF_DATA_DIR"), ".terraform"))
	selected, _ := funcs.ReadText(filepath.Join(dir, "environment"))
	l.root.Workspace = cmp.Or(environ.Get(l.root.options.Environ, "TF_WORKSPACE"), strings.TrimSpace(string(selected)), state.DefaultWorkspace)

	var manifest struct{ Modules []installedModule }
	source, _ := funcs.ReadText(filepath.Join(dir, "modules", "modules.json"))
	if json.Unmarshal(source, &manifest) == nil {
		l.installed = map[string]installedModule{}
		for _, m := range manifest.Modules {
			l.installed[m.Key] = m
		}
	}
}

// withoutSecrets drops the parts of a module's source that can hold a password or a key.
func withoutSecrets(source string) string {
	source, _, _ = strings.Cut(source, "?")
	if scheme, rest, ok := strings.Cut(source, "://"); ok {
		host, _, _ := strings.Cut(rest, "/")
		return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
	}
	return source
}

// called reads the module that c calls, or says why it cannot.
func (l *loader) called(parent *tree, c *call, key string) (*tree, string) {
	source := strings.ReplaceAll(c.source, `\`, "/")
	installed, isInstalled := l.installed[key]
	var dir string
	switch {
	case c.broken:
		return nil, "its block has an error"
	case strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") || source == "." || source == "..":
		dir = l.withoutLinks(path.Join(parent.path, source))
	case filepath.IsAbs(c.source):
		dir = source
	case isInstalled && !installed.serves(c):
		return nil, "another version of it is installed: run `terraform init`"
	case isInstalled:
		dir = installed.Dir
	default:
		// Terraform 0.11 needed no "./".
		dir = path.Join(parent.path, source)
		if info, err := os.Stat(l.root.Path(dir)); source == "" || err != nil || !info.IsDir() {
			return nil, "it is not installed: run `terraform get` or `terraform init` first"
		}
	}
	m, err := l.module(dir)
	switch {
	case err != nil:
		return nil, "the folder " + l.root.Path(dir) + " cannot be read: " + reason(err).Error()
	case m == nil:
		return nil, "the folder " + l.root.Path(dir) + " has no Terraform files"
	}
	return &tree{module: m, path: dir}, ""
}

// withoutLinks returns the folder that a local module really is in. Terraform
// resolves links there, so the module's own "../x" is beside the target.
func (l *loader) withoutLinks(dir string) string {
	if known := l.linkTargets[dir]; known != "" {
		return known
	}
	l.linkTargets[dir] = dir
	root, target := l.realPath("."), l.realPath(dir)
	if root == "" || target == "" || target == filepath.Join(root, dir) {
		return dir
	}
	if relative, err := filepath.Rel(root, target); err == nil {
		l.linkTargets[dir] = filepath.ToSlash(relative)
	}
	return l.linkTargets[dir]
}

// realPath returns the absolute path of a folder, without links, or "". Reading
// the folder reports what is wrong.
func (l *loader) realPath(dir string) string {
	working, _ := filepath.Abs(".")
	target, _ := filepath.EvalSymlinks(funcs.Locate(working, l.root.Path(dir)))
	return target
}
