package eval

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/diag"
	"slipway/internal/base/lazy"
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

// isIgnoredFile reports whether Terraform passes over a file: hidden, or an editor's.
func isIgnoredFile(name string) bool {
	isAutosave := strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || isAutosave
}

func isJSON(path string) bool { return strings.HasSuffix(path, ".json") }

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
		hasTofuTwin := present[stem+".tofu"+name[len(plain):]]
		isRead := extension == ".tofu" || (extension == ".tf" && !hasTofuTwin)
		if !isRead || entry.IsDir() || isIgnoredFile(name) {
			continue
		}
		if stem == "override" || strings.HasSuffix(stem, "_override") {
			overrides = append(overrides, name)
		} else {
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

// admit makes the content of a file of configuration or of values ready to
// parse. It reports false if that would pass the limit on all the files.
func (l *loader) admit(path string, source []byte) ([]byte, bool) {
	measure := funcs.MeasureHCL
	if isJSON(path) {
		measure = funcs.MeasureJSON
	}
	source = l.convertLineEndings(source)
	shape := measure(source)
	l.tokens += shape.Tokens
	if shape.TooDeep {
		// The count stops there. An unclosed quote is enough, so each block is measured by itself.
		for _, p := range splitBlocks(source) {
			l.tokens += measure(p.source).Tokens
		}
	}
	if l.tokens > maxTokens {
		start := hcl.Range{Filename: path, Start: hcl.InitialPos, End: hcl.InitialPos}
		l.fail(limitError(start, "The files of a folder and its modules may hold %d words and signs in all.", maxTokens))
	}
	return source, l.exceeded == nil
}

// convertLineEndings turns CRLF, unless that is to be kept, and CR into LF.
func (l *loader) convertLineEndings(source []byte) []byte {
	if !bytes.ContainsRune(source, '\r') {
		return source
	}
	crlf := "\n"
	if bytes.Contains(source, []byte("\r\n")) && bytes.Contains(source, []byte("<<")) {
		l.root.HasCRLFHeredoc = true
		if l.root.options.KeepCRLF {
			crlf = "\r\n"
		}
	}
	return []byte(strings.NewReplacer("\r\n", crlf, "\r", "\n").Replace(string(source)))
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
				l.report(errorAt(block.DefRange(), "Duplicate "+block.Type+" block",
					"%s is already declared at %s. Rename or remove one of them.", identity, diag.Place(base.DefRange())))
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
			first := diag.Place(holder.Body.Attributes[name].NameRange)
			l.report(errorAt(attribute.NameRange, "Duplicate local value", "local.%s is already declared at %s.", name, first))
		}
		delete(block.Body.Attributes, name)
	}
}

// readFile returns the well-formed top-level blocks of a file.
func (l *loader) readFile(path string) hclsyntax.Blocks {
	source, err := funcs.ReadText(path)
	if err != nil {
		l.fail(errorAt(hcl.Range{}, "Cannot read "+path, "%s.", reason(err)))
	}
	source, admitted := l.admit(path, source)
	if err != nil || !admitted {
		l.unparsed.file = true
		return nil
	}
	l.root.Files[path] = &hcl.File{Body: hcl.EmptyBody(), Bytes: source}
	var pieces []piece
	if isJSON(path) {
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
			l.report(errorAt(attribute.NameRange, "Argument outside any block",
				"%q cannot be set here. Values of variables belong in a .tfvars file.", attribute.Name))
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
		labels := []string{"no label", "one label, its name", "two labels, its type and its name"}
		problem = errorAt(block.DefRange(), "Wrong number of labels", "A %s block takes %s.", block.Type, labels[want])
	case slices.ContainsFunc(block.Labels, func(label string) bool { return !validName().MatchString(label) }):
		problem = errorAt(block.DefRange(), "Invalid name", "A name may hold only letters, digits, underscores and dashes.")
	default:
		return true
	}
	l.reportIn(block.Labels, problem)
	return false
}

// validName also allows a leading digit, as Terraform 0.11 did.
var validName = lazy.Regexp(`^[\pL\pM\pN_-]+$`)
