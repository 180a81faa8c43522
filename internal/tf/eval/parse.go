package eval

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/lazy"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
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
	if problem := checkShape(funcs.MeasureHCL(p.source), p.source, filename, p.start); problem != nil {
		p.body, p.diags = &hclsyntax.Body{}, hcl.Diagnostics{problem}
		return
	}
	file, diags := hclsyntax.ParseConfig(p.source, filename, p.start)
	p.body = file.Body.(*hclsyntax.Body)
	if diags.HasErrors() {
		// Later errors are mostly consequences of the first.
		p.diags = hcl.Diagnostics{diags[0]}
	}
}

// checkShape returns an error if source, which begins at start, is too large or
// too deeply nested to parse at once.
func checkShape(shape funcs.Shape, source []byte, filename string, start hcl.Pos) *hcl.Diagnostic {
	at := start
	at.Line += bytes.Count(source[:shape.Offset], []byte("\n"))
	at.Byte += shape.Offset
	where := hcl.Range{Filename: filename, Start: at, End: at}
	switch {
	case shape.TooDeep:
		return nestingError(where)
	case shape.Tokens > funcs.MaxTokens:
		return limitError(where, "One block, a file of values or a JSON file may hold %d words and signs.", funcs.MaxTokens)
	}
	return nil
}

func nestingError(at hcl.Range) *hcl.Diagnostic {
	return limitError(at, "Blocks and expressions may be nested %d deep.", model.MaxNesting)
}

// minPiecesPerWorker keeps a small file from being spread over several goroutines.
const minPiecesPerWorker = 32

// parseNative parses a file in Terraform's own syntax.
func parseNative(source []byte, filename string) []piece {
	pieces := splitBlocks(source)
	var workers sync.WaitGroup
	for share := range slices.Chunk(pieces, max(minPiecesPerWorker, len(pieces)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			for i := range share {
				share[i].parse(filename)
			}
		})
	}
	workers.Wait()
	faulty := 0
	for _, p := range pieces {
		if p.diags.HasErrors() {
			faulty++
		}
	}
	// A piece may fail only because the file was cut in the wrong place, so the file is
	// tried whole. Past this many failures it is surely broken, and is not parsed again.
	const maxBadCuts = 100
	if faulty == 0 || faulty > maxBadCuts || len(pieces) == 1 {
		return pieces
	}
	whole := piece{source: source, start: hcl.InitialPos}
	whole.parse(filename)
	if whole.diags.HasErrors() {
		return pieces
	}
	return []piece{whole}
}

// header matches the start of a top-level block. An indented one must be
// unmistakable.
var header = lazy.Regexp(`^(?:[ \t]*(resource|data|ephemeral)[ \t]+"?([\w-]+)["\t ]+([\w-]+)` +
	`|[ \t]*(variable|output|module|provider|check)[ \t]+"?([\w-]+)"?[ \t]*\{` +
	`|(locals|terraform|moved|import|removed)[ \t]*\{)`)

// startsBlock reports whether a line starts a top-level block.
func startsBlock(line []byte) bool {
	word, _, _ := bytes.Cut(bytes.TrimLeft(line, " \t"), []byte(" "))
	_, isKeyword := blockLabels(strings.TrimRight(string(word), "{\r\n"))
	return isKeyword && header().Match(line)
}

// headerOf returns the type and labels of the block that a line starts, or nil.
func headerOf(line []byte) []string {
	var words []string
	for i, match := range header().FindSubmatch(line) {
		if i > 0 && match != nil {
			words = append(words, string(match))
		}
	}
	return words
}

// splitBlocks cuts a file before each top-level block. It looks at one line at
// a time, so that an unclosed quote or bracket does not hide the later blocks.
func splitBlocks(source []byte) []piece {
	var (
		pieces []piece
		start  = hcl.InitialPos
		at     = hcl.InitialPos
		inside enclosure
	)
	for line := range bytes.Lines(source) {
		if at.Byte > start.Byte && !inside.open() && startsBlock(line) {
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
		if !inside.open() {
			code = append(code, line...)
		}
		inside.pass(line)
	}
	if inside.open() {
		return source, false
	}
	return code, true
}

// enclosure is the comment or heredoc that is open at the start of a line.
type enclosure struct {
	comment bool
	// heredoc is the marker that ends it.
	heredoc string
}

func (e *enclosure) open() bool { return e.comment || e.heredoc != "" }

// pass moves e on to the end of a line.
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
		case e.comment && pair == "*/":
			e.comment = false
			i++
		case e.comment:
		case line[i] == '"':
			quoted = !quoted
		case quoted && line[i] == '\\':
			i++
		case quoted:
		case line[i] == '#' || pair == "//":
			return
		case pair == "/*":
			e.comment = true
			i++
		case pair == "<<":
			if match := funcs.HeredocStart().FindSubmatch(line[i:]); match != nil {
				e.heredoc = string(match[1])
				return
			}
		}
	}
}
