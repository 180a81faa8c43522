package eval

import (
	"bytes"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/tf/eval/funcs"
)

// piece is a part of a file that is parsed on its own, as a rule one top-level
// block. A syntax error then spoils one block and no more, and the parser
// never holds a large file's tokens at once.
type piece struct {
	source []byte
	start  hcl.Pos
	body   *hclsyntax.Body
	diags  hcl.Diagnostics
}

func (p *piece) parse(filename string) {
	if len(p.source) > maxPiece {
		at := hcl.Range{Filename: filename, Start: p.start, End: p.start}
		p.body, p.diags = &hclsyntax.Body{}, hcl.Diagnostics{limitError(at, "One block, or a .tfvars file, may be %d MB.", maxPiece>>20)}
		return
	}
	if at, deep := funcs.TooDeep(p.source, filename, p.start, hclsyntax.LexConfig); deep {
		p.body, p.diags = &hclsyntax.Body{}, hcl.Diagnostics{nestingError(at)}
		return
	}
	file, diags := hclsyntax.ParseConfig(p.source, filename, p.start)
	p.body, p.diags = file.Body.(*hclsyntax.Body), diags
}

func nestingError(at hcl.Range) *hcl.Diagnostic {
	return limitError(at, "Blocks and expressions may be nested %d deep.", funcs.MaxNesting)
}

// parseNative parses a file in Terraform's own syntax.
func parseNative(source []byte, filename string) []piece {
	pieces := split(source)
	var workers sync.WaitGroup
	for share := range slices.Chunk(pieces, max(32, len(pieces)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			for i := range share {
				share[i].parse(filename)
			}
		})
	}
	workers.Wait()
	if len(pieces) > 1 && slices.ContainsFunc(pieces, func(p piece) bool { return p.diags.HasErrors() }) {
		// The fault may be in where the file was cut.
		whole := piece{source: source, start: hcl.InitialPos}
		if whole.parse(filename); !whole.diags.HasErrors() {
			return []piece{whole}
		}
	}
	return pieces
}

var (
	// header matches the start of a top-level block. An indented one must be
	// unmistakable.
	header = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[ \t]*(resource|data|ephemeral)[ \t]+"?([\w-]+)["\t ]+([\w-]+)` +
			`|[ \t]*(variable|output|module|provider|check)[ \t]+"?([\w-]+)"?[ \t]*\{` +
			`|(locals|terraform|moved|import|removed)[ \t]*\{)`)
	})
	heredoc = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<<-?([\pL_][\pL\d_-]*)\r?\n`) })
)

// headerOf returns the type and labels of the block that a line starts, or nil.
func headerOf(line []byte) []string {
	word, _, _ := bytes.Cut(bytes.TrimLeft(line, " \t"), []byte(" "))
	if _, known := blockLabels(strings.TrimRight(string(word), "{\r\n")); !known {
		return nil
	}
	var words []string
	for i, match := range header().FindSubmatch(line) {
		if i > 0 && match != nil {
			words = append(words, string(match))
		}
	}
	return words
}

// split cuts source before each top-level block. It looks at one line at a
// time, so that an unclosed quote or bracket does not hide the later blocks.
func split(source []byte) []piece {
	var (
		pieces []piece
		start  = hcl.InitialPos
		at     = hcl.InitialPos
		inside enclosure
	)
	for line := range bytes.Lines(source) {
		if at.Byte > start.Byte && inside == (enclosure{}) && headerOf(line) != nil {
			pieces = append(pieces, piece{source: source[start.Byte:at.Byte], start: start})
			start = at
		}
		inside.pass(line)
		at.Line++
		at.Byte += len(line)
	}
	return append(pieces, piece{source: source[start.Byte:], start: start})
}

// withoutEnclosures drops the lines inside comments and heredocs. If one is
// never closed, it reports false and drops nothing.
func withoutEnclosures(source []byte) (code []byte, closed bool) {
	var inside enclosure
	for line := range bytes.Lines(source) {
		if inside == (enclosure{}) {
			code = append(code, line...)
		}
		inside.pass(line)
	}
	if inside != (enclosure{}) {
		return source, false
	}
	return code, true
}

// enclosure is the comment or heredoc that is open at the start of a line.
type enclosure struct {
	comment bool
	heredoc string
}

func (e *enclosure) pass(line []byte) {
	if e.heredoc != "" {
		if string(bytes.TrimSpace(line)) == e.heredoc {
			e.heredoc = ""
		}
		return
	}
	quoted := false
	for i := 0; i < len(line)-1; i++ {
		switch pair := string(line[i : i+2]); {
		case e.comment:
			if pair == "*/" {
				e.comment = false
				i++
			}
		case line[i] == '"':
			quoted = !quoted
		case quoted:
			if line[i] == '\\' {
				i++
			}
		case line[i] == '#' || pair == "//":
			return
		case pair == "/*":
			e.comment = true
			i++
		case pair == "<<":
			if match := heredoc().FindSubmatch(line[i:]); match != nil {
				e.heredoc = string(match[1])
				return
			}
		}
	}
}
