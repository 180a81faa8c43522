package eval

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/diag"
	"slipway/internal/tf/eval/funcs"
)

// blockLabels reports whether typ is a top-level block, and how many labels it has.
func blockLabels(typ string) (int, bool) {
	switch typ {
	case "resource", "data", "ephemeral", "action":
		return 2, true
	case "variable", "output", "module", "provider", "check":
		return 1, true
	case "locals", "terraform", "moved", "import", "removed":
		return 0, true
	}
	return 0, false
}

// ignored reports whether Terraform passes over a file: hidden, or an editor's.
func ignored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
}

// configFiles returns the names of a module's files, in order. As in OpenTofu,
// main.tofu takes the place of main.tf.
func configFiles(dir string) (primary, overrides []string, err error) {
	entries, err := os.ReadDir(dir)
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name()] = true
	}
	for _, entry := range entries {
		name := entry.Name()
		plain := strings.TrimSuffix(name, ".json")
		extension := filepath.Ext(plain)
		stem := strings.TrimSuffix(plain, extension)
		switch {
		case entry.IsDir(), ignored(name), extension != ".tf" && extension != ".tofu":
		case extension == ".tf" && present[stem+".tofu"+name[len(plain):]]:
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return primary, overrides, err
}

// reason is err without the operation and path, which the caller words itself.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// readSource reads a file of configuration or of values. CRLF becomes LF, so
// that a heredoc has the same value wherever the file was saved.
func (l *loader) readSource(path string) ([]byte, bool) {
	source, err := funcs.ReadText(path)
	if err != nil {
		l.fail(errorAt(hcl.Range{}, "Cannot read "+path, "%s.", reason(err)))
	}
	return source, err == nil
}

// readFolder returns a module's top-level blocks, with overrides merged in.
func (l *loader) readFolder(dir string, primary, overrides []string) hclsyntax.Blocks {
	var blocks hclsyntax.Blocks
	declared := map[string]*hclsyntax.Block{}
	locals := map[string]*hclsyntax.Block{}
	for i, name := range slices.Concat(primary, overrides) {
		overriding := i >= len(primary)
		for _, block := range l.readFile(filepath.Join(dir, name)) {
			identity := blockIdentity(block)
			base := declared[identity]
			switch {
			case block.Type == "locals":
				l.mergeLocals(locals, block, overriding)
				blocks = append(blocks, block)
			case base != nil && overriding:
				override(base.Body, block.Body)
				l.broken[base] = l.broken[base] || l.broken[block]
			case base != nil:
				l.report(errorAt(block.DefRange(), "Duplicate "+block.Type+" block", "%s is already declared at %s. Rename or remove one of them.", identity, diag.Place(base.DefRange())))
			case identity != "" && overriding && identity != "provider "+block.Labels[0]:
				l.report(errorAt(block.DefRange(), "Nothing to override", "No other file declares %s.", identity))
			default:
				blocks = append(blocks, block)
				if identity != "" {
					declared[identity] = block
				}
			}
		}
	}
	return blocks
}

// mergeLocals leaves each local value in just one block. holders has the block
// of each name so far.
func (l *loader) mergeLocals(holders map[string]*hclsyntax.Block, block *hclsyntax.Block, overriding bool) {
	blocksAsArguments(block.Body)
	for name, attribute := range block.Body.Attributes {
		switch holder := holders[name]; {
		case holder == nil && overriding:
			l.report(errorAt(attribute.NameRange, "Nothing to override", "No other file declares local.%s.", name))
		case holder == nil:
			holders[name] = block
			continue
		case overriding:
			holder.Body.Attributes[name] = attribute
		default:
			l.report(errorAt(attribute.NameRange, "Duplicate local value", "local.%s is already declared at %s.", name, diag.Place(holder.Body.Attributes[name].NameRange)))
		}
		delete(block.Body.Attributes, name)
	}
}

// readFile returns the well-formed top-level blocks of a file.
func (l *loader) readFile(path string) hclsyntax.Blocks {
	source, ok := l.readSource(path)
	if !ok {
		l.unparsed.file = true
		return nil
	}
	l.root.Files[path] = &hcl.File{Body: hcl.EmptyBody(), Bytes: source}
	var pieces []piece
	if strings.HasSuffix(path, ".json") {
		pieces = []piece{parseJSON(source, path)}
	} else {
		pieces = parseNative(source, path)
	}
	var blocks hclsyntax.Blocks
	for _, p := range pieces {
		if p.diags.HasErrors() {
			blocks = append(blocks, l.salvage(p, path)...)
			continue
		}
		for _, attribute := range p.body.Attributes {
			l.report(errorAt(attribute.NameRange, "Argument outside any block", "%q cannot be set here. Values of variables belong in a .tfvars file.", attribute.Name))
		}
		for _, block := range p.body.Blocks {
			if l.wellFormed(block) {
				blocks = append(blocks, block)
			} else {
				l.unparsed.add(block.Range().SliceBytes(source))
			}
		}
	}
	return blocks
}

func (l *loader) wellFormed(block *hclsyntax.Block) bool {
	want, known := blockLabels(block.Type)
	var problem *hcl.Diagnostic
	switch {
	case !known:
		problem = unexpected(block.TypeRange, "block type", block.Type,
			"resource", "data", "variable", "locals", "output", "module", "provider", "terraform", "moved", "import", "removed", "check")
	case len(block.Labels) != want:
		problem = errorAt(block.DefRange(), "Wrong number of labels", "A %s block takes %s.", block.Type, [...]string{"no label", "one label, its name", "two labels, its type and its name"}[want])
	case slices.ContainsFunc(block.Labels, func(label string) bool { return !validName().MatchString(label) }):
		problem = errorAt(block.DefRange(), "Invalid name", "A name may hold only letters, digits, underscores and dashes.")
	default:
		return true
	}
	if l.needed(block.Labels) {
		l.fail(problem)
	} else {
		l.report(problem)
	}
	return false
}

// validName also allows a leading digit, as Terraform 0.11 did.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pM\pN_-]+$`) })

// resourceTypes matches the types of the resources in text that does not parse.
var resourceTypes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*resource[ \t]+"?([\w-]+)|"([\w-]+)"\s*:\s*[{\[]`)
})

// salvage reports a piece's syntax error, and returns its block with an empty
// body if the header can be read, so that references to it are merely unknown.
func (l *loader) salvage(p piece, path string) hclsyntax.Blocks {
	// What follows a first syntax error is mostly the parser finding its feet.
	problem := p.diags[0]
	nameStrayText(problem, l.root.Files[path].Bytes)
	code, closed := withoutEnclosures(p.source)
	var types []string
	for _, match := range resourceTypes().FindAllSubmatch(code, -1) {
		if types = append(types, string(match[1])); strings.HasSuffix(path, ".json") {
			types = append(types, string(match[2]))
		}
	}
	if l.needed(types) {
		l.fail(problem)
	} else {
		l.report(problem)
	}

	line, _, _ := strings.Cut(string(p.source), "\n")
	end := hcl.Pos{Line: p.start.Line, Column: 1 + len(line), Byte: p.start.Byte + len(line)}
	at := hcl.Range{Filename: path, Start: p.start, End: end}
	words := headerOf([]byte(line))
	if len(words) < 2 || len(p.body.Blocks) > 1 || !closed {
		l.unparsed.add(p.source)
		l.root.Unread = append(l.root.Unread, Unread{Reason: "it does not parse: " + sentence(problem), Range: at})
	}
	if (strings.HasSuffix(path, ".json") || len(words) > 0 && words[0] == "variable") && bytes.Contains(p.source, []byte("sensitive")) {
		// There is no telling where a sensitive default ends.
		if _, after, found := bytes.Cut(p.source, []byte("default")); found {
			blot(after)
		}
	}
	if len(words) < 2 {
		return nil
	}
	block := &hclsyntax.Block{Type: words[0], Labels: words[1:], TypeRange: at, OpenBraceRange: at, Body: &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}}
	if block.Type == "provider" && len(p.body.Blocks) > 0 && p.body.Blocks[0].Body != nil {
		if alias := p.body.Blocks[0].Body.Attributes["alias"]; alias != nil {
			block.Body.Attributes["alias"] = alias
		}
	}
	l.broken[block] = true
	return hclsyntax.Blocks{block}
}
