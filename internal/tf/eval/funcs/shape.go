package funcs

import (
	"bytes"
	"unicode/utf8"

	"slipway/internal/base/lazy"
	"slipway/internal/tf/model"
)

// Shape is what source would cost to parse. It is found beforehand, in one pass
// and little memory, because HCL's parser takes some hundred bytes for a token
// and a stack frame for each level of nesting.
type Shape struct {
	// Tokens is about the number of words, signs and line ends outside comments.
	// The plain text in a string counts once for each line. A very long string or
	// number counts for more, since the time to parse one grows with its square.
	Tokens int
	// TooDeep is true if the nesting passes MaxNesting, which it does at Offset.
	TooDeep bool
	Offset  int
}

// MeasureHCL returns the shape of a file or an expression.
func MeasureHCL(source []byte) Shape { return measure(source, inCode) }

// MeasureTemplate returns the shape of a template, which starts as plain text.
func MeasureTemplate(source []byte) Shape { return measure(source, inTemplate) }

// A context says how the next bytes are read.
type context int

const (
	inCode context = iota
	inQuotes
	inHeredoc
	inTemplate
)

// A frame is a string, a heredoc or a pair of braces that is still open.
type frame struct {
	context context
	// marker ends a heredoc.
	marker []byte
	// textBytes is the length of its plain text so far.
	textBytes int
}

// These say how much quadratic work takes as long as one token: the bytes
// copied to join two pieces of text, and the square of a number's digits.
const (
	bytesCopiedPerToken   = 10_000
	squaredDigitsPerToken = 500_000
)

// digitTokens returns what the long runs of digits in source count for. Those
// in strings count too, since a string may be converted to a number.
func digitTokens(source []byte) int {
	tokens, run := 0, 0
	for _, c := range source {
		if !isDigit(c) {
			tokens, run = tokens+run*run/squaredDigitsPerToken, 0
			continue
		}
		run++
	}
	return tokens + run*run/squaredDigitsPerToken
}

type measurer struct {
	shape  Shape
	source []byte
	frames []frame
	// invalid is true if source is not UTF-8. HCL makes a token of each such byte.
	invalid bool
	// unclosedComment is true once a search for the end of a comment has failed.
	unclosedComment bool

	// depth counts the open brackets, and the operators on which the parser recurses.
	depth int
	// itemDepths holds, for each open bracket, the depth at which its items start.
	itemDepths []int
	// directives counts the open %{if} and %{for}.
	directives int
	// afterStar is true if the last token was a star.
	afterStar bool
}

func measure(source []byte, start context) Shape {
	m := &measurer{source: source, frames: []frame{{context: start}}, invalid: !utf8.Valid(source)}
	m.shape.Tokens = digitTokens(source)
	for at := 0; at < len(source); {
		var next int
		if top := &m.frames[len(m.frames)-1]; top.context == inCode {
			next = m.readCode(at)
		} else {
			next = m.readText(at, top)
		}
		if max(m.depth+m.directives, len(m.frames)/2) > model.MaxNesting {
			return Shape{Tokens: m.shape.Tokens, TooDeep: true, Offset: at}
		}
		at = next
	}
	return m.shape
}

func (m *measurer) push(c context, marker []byte) {
	m.frames = append(m.frames, frame{context: c, marker: marker})
}

func (m *measurer) pop() { m.frames = m.frames[:max(1, len(m.frames)-1)] }

func (m *measurer) openBracket() {
	m.depth++
	m.itemDepths = append(m.itemDepths, m.depth)
}

func (m *measurer) closeBracket() {
	if last := len(m.itemDepths) - 1; last >= 0 {
		m.depth, m.itemDepths = m.itemDepths[last]-1, m.itemDepths[:last]
	}
}

// HeredocStart matches the start of a heredoc, and captures its marker.
var HeredocStart = lazy.Regexp(`^<<-?([\pL_][\pL\d_-]*)\r?\n`)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c == '_' || (c|' ' >= 'a' && c|' ' <= 'z') }

func continuesName(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' }

func continuesNumber(c byte) bool { return isDigit(c) || c == 'e' || c == 'E' }

// skip returns the offset of the first byte from at on that fails a test.
func (m *measurer) skip(at int, test func(byte) bool) int {
	for at < len(m.source) && test(m.source[at]) {
		at++
	}
	return at
}

// readCode reads the token at an offset, and returns the offset after it.
func (m *measurer) readCode(at int) int {
	rest := m.source[at:]
	c := rest[0]
	if c == ' ' || c == '\t' || c == '\r' {
		return at + 1
	}
	m.shape.Tokens++
	afterStar := m.afterStar
	m.afterStar = c == '*'
	switch {
	case c >= utf8.RuneSelf && m.invalid:
		m.assumeWorst(rest)
		return len(m.source)
	case isLetter(c):
		return m.skip(at, continuesName)
	case isDigit(c):
		return m.skip(at, continuesNumber)
	case c == '#' || bytes.HasPrefix(rest, []byte("//")):
		return m.skip(at, func(c byte) bool { return c != '\n' }) + 1
	case bytes.HasPrefix(rest, []byte("/*")) && !m.unclosedComment:
		if end := bytes.Index(rest[2:], []byte("*/")); end >= 0 {
			return at + end + len("/**/")
		}
		m.unclosedComment = true
	case bytes.HasPrefix(rest, []byte("<<")):
		if match := HeredocStart().FindSubmatch(rest); match != nil {
			m.push(inHeredoc, match[1])
			return at + len(match[0])
		}
	case c == ']' && afterStar:
		// A splat's star is inside brackets, but the parser recurses after them.
		m.closeBracket()
		m.depth++
		return at + 1
	case len(rest) > 1 && rest[1] == '=' && bytes.IndexByte([]byte("=!<>"), c) >= 0:
		return at + 2 // A comparison.
	}
	m.readSign(c)
	return at + 1
}

// assumeWorst counts the rest of the source without reading it. In a name, HCL
// may take the byte after a broken character for a part of that, even a quote.
func (m *measurer) assumeWorst(rest []byte) {
	// The parser survives this many times the limit on nesting.
	const tolerance = 20
	m.shape.Tokens += len(rest)
	for _, opener := range []byte("([{!-?*") {
		m.depth += bytes.Count(rest, []byte{opener}) / tolerance
	}
}

func (m *measurer) readSign(c byte) {
	switch c {
	case '"':
		m.push(inQuotes, nil)
	case '{':
		m.push(inCode, nil)
		m.openBracket()
	case '}':
		m.pop()
		m.closeBracket()
	case '(', '[':
		m.openBracket()
	case ')', ']':
		m.closeBracket()
	case '!', '-', '?', '*':
		m.depth++
	case ',', '=':
		m.depth = 0
		if len(m.itemDepths) > 0 {
			m.depth = m.itemDepths[len(m.itemDepths)-1]
		}
	}
}

// readText reads on in a string, a heredoc or a template, and returns the offset reached.
func (m *measurer) readText(at int, in *frame) int {
	rest := m.source[at:]
	if in.context == inHeredoc && m.source[at-1] == '\n' {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		if bytes.Equal(bytes.TrimSpace(line), in.marker) {
			m.pop()
			return at + len(line)
		}
	}
	m.shape.Tokens++
	switch c := rest[0]; {
	case c >= utf8.RuneSelf && m.invalid && in.context == inHeredoc:
		// HCL starts a new line after a broken character, so the marker may follow it.
		m.assumeWorst(rest)
		return len(m.source)
	case c == '"' && in.context == inQuotes:
		m.pop()
	case c == '\\' && in.context == inQuotes:
		return at + 2
	case c == '$' || c == '%':
		m.joinText(in)
		return at + m.readSequence(rest)
	case c == '\n':
		m.joinText(in)
	case c != '\r':
		end := m.skip(at+1, m.isPlainText)
		in.textBytes += end - at
		return end
	}
	return at + 1
}

// joinText accounts for a place at which HCL cuts text, to join it again later.
func (m *measurer) joinText(in *frame) {
	const bytesPerPiece = 16
	in.textBytes += bytesPerPiece
	m.shape.Tokens += in.textBytes / bytesCopiedPerToken
}

func (m *measurer) isPlainText(c byte) bool {
	switch c {
	case '"', '\\', '$', '%', '\n', '\r':
		return false
	}
	return c < utf8.RuneSelf || !m.invalid
}

// readSequence reads what starts with $ or % in text, and returns its length.
func (m *measurer) readSequence(rest []byte) int {
	if bytes.HasPrefix(rest, []byte("$${")) || bytes.HasPrefix(rest, []byte("%%{")) {
		return 3
	}
	if len(rest) < 2 || rest[1] != '{' {
		return 1
	}
	m.push(inCode, nil)
	m.openBracket()
	if rest[0] == '%' {
		keyword := bytes.TrimLeft(rest[2:], "~ \t\r\n")
		if bytes.HasPrefix(keyword, []byte("end")) {
			m.directives = max(0, m.directives-1)
		} else if !bytes.HasPrefix(keyword, []byte("else")) {
			m.directives++
		}
	}
	return 2
}

// jsonTokenWeight is how many tokens of HCL cost as much as one JSON value or name.
const jsonTokenWeight = 3

// MeasureJSON returns the shape of a JSON document.
func MeasureJSON(source []byte) Shape {
	shape := Shape{Tokens: digitTokens(source)}
	depth, quoted := 0, false
	for i := 0; i < len(source); i++ {
		c := source[i]
		switch {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
			quoted = c >= ' ' // The parser ends a string at a control character.
		case c == '[' || c == '{':
			depth++
			shape.Tokens += jsonTokenWeight
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		case c == ',' || c == ':':
			shape.Tokens += jsonTokenWeight
		}
		if depth > model.MaxNesting {
			return Shape{Tokens: shape.Tokens, TooDeep: true, Offset: i}
		}
	}
	return shape
}
