package eval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/diag"
	"slipway/internal/base/memory"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
)

// loader is the state of one Load.
type loader struct {
	root  *Root
	diags hcl.Diagnostics
	// modules are by folder.
	modules map[string]*module
	// linkTargets remembers the results of withoutLinks.
	linkTargets map[string]string
	// installed gives the folder of each module that `terraform init` fetched,
	// by the names of the calls that lead to it: "gke.network".
	installed map[string]installedModule
	// broken holds the blocks of which only the header could be read.
	broken map[*hclsyntax.Block]bool
	// unparsed collects what syntax errors hide in the folder being read. declare moves it to the module.
	unparsed unparsed
	// tokens is the number of HCL tokens in the files read so far.
	tokens int
	// exceeded is the first error about a limit.
	exceeded *hcl.Diagnostic
}

// Load parses the root module in dir, the modules that it calls and the values
// of its variables. The Root is never nil. It can be evaluated even after
// errors, to find the remaining ones; Eval does not repeat those of Load.
func Load(dir string, options Options) (*Root, hcl.Diagnostics) {
	l := newLoader(dir, options)
	m, err := l.module(".")
	if m == nil {
		return l.root, hcl.Diagnostics{noModuleError(dir, err)}
	}
	l.readDataDir()
	l.root.tree.module, l.root.Backend = m, m.backend
	l.descend(l.root.tree, nil, []*module{m})
	l.readInputs()
	l.readProviderVersions()
	if l.exceeded != nil {
		// Nothing is evaluated, and no line shown: one line can be most of the input.
		return newLoader(dir, options).root, hcl.Diagnostics{l.exceeded}
	}
	return l.root, tidy(l.diags)
}

func newLoader(dir string, options Options) *loader {
	return &loader{
		root: &Root{
			Dir: dir, Files: map[string]*hcl.File{},
			options: options, tree: &tree{module: &module{}, path: "."}, heapBefore: memory.Live(),
		},
		modules: map[string]*module{}, linkTargets: map[string]string{}, broken: map[*hclsyntax.Block]bool{},
	}
}

// noModuleError says why dir gave no module. err is nil if it could be listed.
func noModuleError(dir string, err error) *hcl.Diagnostic {
	if err == nil {
		return errorAt(hcl.Range{}, "No Terraform files", "The folder %s has no .tf or .tf.json file.%s", dir, whereFilesAre(dir))
	}
	if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
		return errorAt(hcl.Range{}, dir+" is a file",
			"slipway reads all the .tf files of a folder together. Name the folder: %s", text.Command(filepath.Dir(dir)))
	}
	return errorAt(hcl.Range{}, "Cannot read the folder "+dir, "%s. Name the folder that holds the .tf files.", reason(err))
}

// whereFilesAre returns a sentence on where a folder's Terraform files may be:
// under another name, as Notepad saves them, or in a subfolder.
func whereFilesAre(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isIgnoredFile(entry.Name()) {
			continue
		}
		if entry.IsDir() {
			inner := filepath.Join(dir, entry.Name())
			if files, _, _ := configFiles(inner); len(files) > 0 {
				return " Did you mean " + inner + "?"
			}
			continue
		}
		if meant := strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt"); strings.HasSuffix(meant, ".tf") {
			return " Rename " + entry.Name() + " to " + meant + "."
		}
	}
	return " Name the folder that holds them."
}

// fail records errors that not even a lenient reader can pass over.
func (l *loader) fail(diags ...*hcl.Diagnostic) { l.record(diags, false) }

// report records problems, which to a lenient reader are warnings.
func (l *loader) report(diags ...*hcl.Diagnostic) { l.record(diags, l.root.options.Lenient) }

// record keeps problems until one is about a limit, or there are too many.
func (l *loader) record(diags hcl.Diagnostics, asWarnings bool) {
	for i, d := range withoutContext(diags) {
		switch {
		case l.exceeded != nil:
			return
		case isLimitError(diags[i]): // The copy has lost the mark of a limit.
			l.exceeded = d
		case len(l.diags) == maxProblems:
			l.exceeded = limitError(diag.Range(l.diags[0]), "The files have more than %d problems. The first is: %s",
				maxProblems, sentence(l.diags[0]))
		case asWarnings:
			d.Severity = hcl.DiagWarning
		}
		l.diags = append(l.diags, d)
	}
}

// reportIn records a problem in text that declares resources of some types. It
// is an error even to a lenient reader if the caller needs one of them.
func (l *loader) reportIn(types []string, problem *hcl.Diagnostic) {
	if needed := l.root.options.Needed; needed != nil && slices.ContainsFunc(types, needed) {
		l.fail(problem)
	} else {
		l.report(problem)
	}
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

// descend lists what a module declares, and reads the modules that it calls.
// calls are the names of the calls that lead to it, through ancestors.
func (l *loader) descend(t *tree, calls []string, ancestors []*module) {
	prefix := ""
	for _, name := range calls {
		prefix += "module." + name + "."
	}
	l.listDeclarations(t, prefix)
	root := l.root
	t.children = map[string]*tree{}
	for _, name := range t.calls.names {
		c, path := t.calls.by[name], append(slices.Clip(calls), name)
		modules, blocks := len(root.Modules)+len(root.Unread), len(root.Blocks)+len(root.Extras)
		if len(path) > maxModuleDepth || modules > maxModuleCalls || blocks > maxInstances {
			l.fail(limitError(c.at, "Modules may be nested %d deep, with %d calls and %d resource blocks in all.",
				maxModuleDepth, maxModuleCalls, maxInstances))
		}
		if l.exceeded != nil {
			return
		}
		child, problem := l.called(t, c, strings.Join(path, "."))
		if child != nil && slices.Contains(ancestors, child.module) {
			child, problem = nil, "it calls a module that it is itself part of"
		}
		if child == nil {
			l.noteUnreadModule(prefix, c, problem)
			continue
		}
		t.children[name] = child
		l.descend(child, path, append(slices.Clip(ancestors), child.module))
		l.checkArguments(c, child.module)
	}
}

// listDeclarations adds a module and its blocks to the lists in the Root.
func (l *loader) listDeclarations(t *tree, prefix string) {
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
}

func (l *loader) noteUnreadModule(prefix string, c *call, problem string) {
	unread := Unread{Address: prefix + "module." + c.name, Source: withoutSecrets(c.source), Reason: problem, Range: c.at}
	l.root.Unread = append(l.root.Unread, unread)
	if !l.root.options.Lenient && !c.broken {
		l.fail(diag.Error(c.at, "Cannot read module."+c.name, text.Sentence(problem)))
	}
}

// checkArguments holds a call to the variables of the module that it calls.
func (l *loader) checkArguments(c *call, called *module) {
	declared := called.variables.names
	misspelt := map[string]bool{}
	for name, a := range c.arguments {
		if called.variables.by[name] == nil && !called.unparsed.mayDeclare(name) {
			misspelt[called.nearest(name, declared)] = true
			l.report(errorAt(a.at, "Unsupported argument", "module.%s has no variable %q.%s", c.name, name, called.suggest(name, declared)))
		}
	}
	for _, v := range called.requiredVariables {
		if c.arguments[v.name] == nil && !misspelt[v.name] {
			l.report(errorAt(c.at, "Missing argument "+v.name,
				"module.%s needs %q, which is declared at %s with no default.", c.name, v.name, diag.Place(v.at)))
		}
	}
}
