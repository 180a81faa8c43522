package eval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
)

// loader is the state of one Load.
type loader struct {
	root  *Root
	diags hcl.Diagnostics
	// modules are by folder.
	modules map[string]*module
	// targets remembers the results of withoutLinks.
	targets map[string]string
	// installed gives the folder of each module that `terraform init` fetched,
	// by the names of the calls that lead to it: "gke.network".
	installed map[string]installedModule
	// broken holds the blocks of which only the header could be read.
	broken map[*hclsyntax.Block]bool
	// unparsed is that of the folder being read.
	unparsed unparsed
}

// Load parses the root module in dir, the modules that it calls and the values
// of its variables. The Root is never nil. It can be evaluated even after
// errors, to find the remaining ones; Eval does not repeat those of Load.
func Load(dir string, options Options) (*Root, hcl.Diagnostics) {
	root := &Root{Dir: dir, Files: map[string]*hcl.File{}, options: options, tree: &tree{module: &module{}, path: "."}}
	l := &loader{root: root, modules: map[string]*module{}, targets: map[string]string{}, broken: map[*hclsyntax.Block]bool{}}
	m, err := l.module(".")
	switch {
	case err != nil && isFile(dir):
		return root, hcl.Diagnostics{errorAt(hcl.Range{}, dir+" is a file", "slipway reads all the .tf files of a folder together. Name the folder: %s", text.Command(filepath.Dir(dir)))}
	case err != nil:
		return root, hcl.Diagnostics{errorAt(hcl.Range{}, "Cannot read the folder "+dir, "%s. Name the folder that holds the .tf files.", reason(err))}
	case m == nil:
		return root, hcl.Diagnostics{errorAt(hcl.Range{}, "No Terraform files", "The folder %s has no .tf or .tf.json file.%s", dir, whereFilesAre(dir))}
	}
	l.readDataDir()
	root.tree.module, root.Backend = m, m.backend
	l.descend(root.tree, nil, []*module{m})
	l.readInputs()
	return root, tidy(l.diags)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// whereFilesAre returns a sentence on where a folder's Terraform files may be:
// under another name, as Notepad saves them, or in a subfolder.
func whereFilesAre(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		inner := filepath.Join(dir, entry.Name())
		if plain := strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt"); !entry.IsDir() && !ignored(plain) && strings.HasSuffix(plain, ".tf") {
			return " Rename " + entry.Name() + " to " + plain + "."
		}
		if entry.IsDir() && !ignored(entry.Name()) {
			if files, _, _ := configFiles(inner); len(files) > 0 {
				return " Did you mean " + inner + "?"
			}
		}
	}
	return " Name the folder that holds them."
}

// fail records an error that not even a lenient reader can pass over.
func (l *loader) fail(diags ...*hcl.Diagnostic) { l.diags = append(l.diags, bare(diags)...) }

// report records problems, which to a lenient reader are warnings.
func (l *loader) report(diags ...*hcl.Diagnostic) {
	for i, d := range bare(diags) {
		if _, limit := diags[i].Extra.(tooLarge); l.root.options.Lenient && !limit {
			d.Severity = hcl.DiagWarning
		}
		l.diags = append(l.diags, d)
	}
}

// needed reports whether the caller cannot do without one of the resource types.
func (l *loader) needed(types []string) bool {
	return l.root.options.Needed != nil && slices.ContainsFunc(types, l.root.options.Needed)
}

// Path returns the file that a path relative to the root module names.
func (r *Root) Path(name string) string { return funcs.Locate(r.Dir, name) }

// module reads a folder once. It returns nil if there are no Terraform files.
func (l *loader) module(relative string) (*module, error) {
	dir := l.root.Path(relative)
	if m := l.modules[dir]; m != nil {
		return m, nil
	}
	primary, overrides, err := configFiles(dir)
	if err != nil || len(primary)+len(overrides) == 0 {
		return nil, err
	}
	l.unparsed = unparsed{}
	l.modules[dir] = l.declare(l.readFolder(dir, primary, overrides))
	return l.modules[dir], nil
}

// descend lists what the module at the end of some calls declares, and reads
// the modules that it calls in turn.
func (l *loader) descend(t *tree, calls []string, ancestors []*module) {
	prefix := ""
	for _, name := range calls {
		prefix += "module." + name + "."
	}
	root := l.root
	root.Modules = append(root.Modules, Module{Address: strings.TrimSuffix(prefix, "."), Dir: root.Path(t.path)})
	for _, address := range t.resources.names {
		r := t.resources.by[address]
		if r.mode != "ephemeral" {
			root.Blocks = append(root.Blocks, Block{Address: prefix + address, Type: r.typ, Data: r.mode == "data", Range: r.at})
		}
		if r.body == nil {
			root.Unread = append(root.Unread, Unread{Address: prefix + address, Reason: "it does not parse", Range: r.at})
		}
	}
	for _, extra := range t.extras {
		if extra.Address != "" {
			extra.Address = prefix + extra.Address
		}
		root.Extras = append(root.Extras, extra)
	}
	t.children = map[string]*tree{}
	for _, name := range t.calls.names {
		c, path := t.calls.by[name], append(slices.Clip(calls), name)
		if len(path) > maxModuleDepth || len(root.Modules) > maxModuleCalls || len(root.Blocks) > maxInstances {
			l.fail(limitError(c.at, "Modules may be nested %d deep, with %d calls and %d resource blocks in all.", maxModuleDepth, maxModuleCalls, maxInstances))
			return
		}
		child, problem := l.called(t, c, strings.Join(path, "."))
		if child != nil && slices.Contains(ancestors, child.module) {
			child, problem = nil, "it calls a module that it is itself part of"
		}
		if child == nil {
			root.Unread = append(root.Unread, Unread{Address: prefix + "module." + name, Source: withoutSecrets(c.source), Reason: problem, Range: c.at})
			if !root.options.Lenient && !c.broken {
				l.fail(diag.Error(c.at, "Cannot read module."+name, text.Sentence(problem)))
			}
			continue
		}
		t.children[name] = child
		l.descend(child, path, append(slices.Clip(ancestors), child.module))
		l.checkArguments(c, child.module)
	}
}

// checkArguments holds a call to the variables of the module that it calls.
func (l *loader) checkArguments(c *call, called *module) {
	misspelt := map[string]bool{}
	for name, a := range c.arguments {
		if called.variables.by[name] == nil && !called.unparsed.mayDeclare(name) {
			misspelt[called.nearest(name, called.variables.names)] = true
			l.report(errorAt(a.at, "Unsupported argument", "module.%s has no variable %q.%s", c.name, name, called.suggest(name, called.variables.names)))
		}
	}
	for _, name := range called.variables.names {
		if v := called.variables.by[name]; v.required() && c.arguments[name] == nil && !misspelt[name] {
			l.report(errorAt(c.at, "Missing argument "+name, "module.%s needs %q, which is declared at %s with no default.", c.name, name, diag.Place(v.at)))
		}
	}
}
