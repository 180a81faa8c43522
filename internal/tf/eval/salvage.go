package eval

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/lazy"
)

// salvage reports a piece's syntax error. If the header of its block can be
// read, it returns that block with an empty body, so that references to it are
// merely unknown.
func (l *loader) salvage(p piece, path string) hclsyntax.Blocks {
	problem := p.diags[0]
	nameStrayText(problem, l.root.Files[path].Bytes)
	code, closed := withoutEnclosures(p.source)
	l.reportIn(resourceTypesIn(code, path), problem)

	line, _, _ := bytes.Cut(p.source, []byte("\n"))
	end := hcl.Pos{Line: p.start.Line, Column: 1 + len(line), Byte: p.start.Byte + len(line)}
	at := hcl.Range{Filename: path, Start: p.start, End: end}
	words := headerOf(line)
	isNamed := len(words) >= 2
	if isOneBlock := isNamed && len(p.body.Blocks) <= 1 && closed; !isOneBlock {
		l.unparsed.add(p.source)
		l.root.Unread = append(l.root.Unread, Unread{Reason: "it does not parse: " + sentence(problem), Range: at})
	}
	if isVariable := isNamed && words[0] == "variable"; isVariable || isJSON(path) {
		blotSensitiveDefault(p.source)
	}
	if !isNamed {
		return nil
	}
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	if words[0] == "provider" && len(p.body.Blocks) > 0 && p.body.Blocks[0].Body != nil {
		if alias := p.body.Blocks[0].Body.Attributes["alias"]; alias != nil {
			body.Attributes["alias"] = alias
		}
	}
	block := &hclsyntax.Block{Type: words[0], Labels: words[1:], TypeRange: at, OpenBraceRange: at, Body: body}
	l.broken[block] = true
	return hclsyntax.Blocks{block}
}

var (
	nativeResourceType = lazy.Regexp(`(?m)^[ \t]*resource[ \t]+"?([\w-]+)`)
	// In JSON, the name of any object may be a resource type.
	jsonResourceType = lazy.Regexp(`"([\w-]+)"\s*:\s*[{\[]`)
)

// resourceTypesIn returns the types of the resources in text that does not parse.
func resourceTypesIn(code []byte, path string) []string {
	matches := nativeResourceType().FindAllSubmatch(code, -1)
	if isJSON(path) {
		matches = append(matches, jsonResourceType().FindAllSubmatch(code, -1)...)
	}
	var types []string
	for _, match := range matches {
		types = append(types, string(match[1]))
	}
	return types
}

// blotSensitiveDefault hides all that follows a default in text that does not
// parse and may declare a sensitive variable. There is no telling where it ends.
func blotSensitiveDefault(source []byte) {
	if bytes.Contains(source, []byte("sensitive")) {
		_, after, _ := bytes.Cut(source, []byte("default"))
		maskSource(after)
	}
}
