package logparse

import "bytes"

const (
	// messageSize is the most of a message that one entry holds. A longer one
	// goes on in another, which repeats its last overlap bytes.
	messageSize = 4 << 10
	overlap     = 512
	// mostLines ends an error that has nothing else to end it.
	mostLines = 80
)

// message is the error, quotation or prose that is being read.
type message struct {
	record
	// destination is the store that it is for, or nil if no message is open.
	destination *store
	lines       int
	// paragraphs counts those after the first.
	paragraphs int
}

func (p *parser) inError() bool { return p.open.destination == &p.errors }

// readMessage takes a line that starts or continues an error or prose.
func (p *parser) readMessage(l line) {
	if p.readJSONDiagnostic(l) {
		return
	}
	if resource, isHeading := pulumiHeading(l.text); isHeading && l.kind == plain {
		p.closeMessage()
		p.pulumiResource, p.asideKind = append(p.pulumiResource[:0], resource...), plain
		return
	}
	if p.endsMessage(l) {
		p.closeMessage()
		p.boxed = false
	}
	if l.kind != failure && p.mayBeReport(l) && p.readSentence(l) {
		return
	}
	if p.startsError(l) {
		p.startError(l)
	}
	if !p.inError() && !p.prepareUnmarked(l) {
		return
	}
	if p.inError() && contains(l.text, "terraform apply failed") {
		p.run.nested = true
	}
	if p.afterBlank && p.open.lines > 0 {
		p.open.paragraphs++
	}
	p.addEscapedLines(l.text)
}

// readJSONDiagnostic takes an error of Terraform's -json output, and reports whether the line was one.
func (p *parser) readJSONDiagnostic(l line) bool {
	if l.kind != failure || l.by != terraform || l.text[0] != '{' {
		return false
	}
	words, address, ok := jsonDiagnostic(l.text)
	if ok {
		p.startMessage(&p.errors, terraform, address)
		p.addLine(words)
		p.closeMessage()
	}
	return ok
}

// endsMessage reports whether a line is past the end of the open message.
func (p *parser) endsMessage(l line) bool {
	switch {
	case l.continues:
		return false
	case p.open.lines >= mostLines:
		return true
	case !p.afterBlank || l.edge != outsideBox:
		return false
	}
	return p.boxed || (p.inError() && !p.open.takesParagraph(l))
}

// takesParagraph reports whether an error goes on after a blank line. What
// follows a complete error is more often the words of whoever pasted it.
func (m *message) takesParagraph(next line) bool {
	if next.indented || hasSuffix(trimEnd(m.text), ":") {
		return true
	}
	if startsWithAny(next.text, "* ", "{", "[", "(", "Details:", "Lock Info:", "Error message:", "This is a bug") {
		return true
	}
	return m.paragraphs == 0 && m.by == terraform && isHeading(bytes.TrimPrefix(m.text, []byte("Error: ")))
}

// isHeading recognises the few plain words with which Terraform's own errors start. Their detail follows.
func isHeading(text []byte) bool {
	const mostSpaces = 8
	return bytes.Count(trimEnd(text), []byte(" ")) <= mostSpaces && !bytes.ContainsAny(text, ":0123456789")
}

// startsError reports whether a line opens an error, as against being part of one.
func (p *parser) startsError(l line) bool {
	switch {
	case l.kind == mention:
		return !p.inError() && p.asideKind == plain
	case l.kind != failure:
		return false
	case !p.inError(), l.by == terraform:
		return true
	case l.by == connector:
		return !p.boxed
	}
	// In a box only Terraform's own heading starts an error. The rest is wrapped text.
	return l.edge == outsideBox
}

func (p *parser) startError(l line) {
	var lineBefore []byte
	if l.kind == mention && (p.open.destination == &p.prose || p.open.destination == &p.quotations) {
		// The message may have begun on the line before, and so may a secret.
		lineBefore = p.open.text[bytes.LastIndexByte(p.open.text, '\n')+1:]
	}
	p.startMessage(&p.errors, l.by, subjectOf(l.text, l.by))
	p.open.text = append(p.open.text, lineBefore...)
	if l.by == pulumi {
		p.open.about = append(p.open.about, p.pulumiResource...)
	}
	p.asideKind, p.boxed = plain, l.edge == boxSide
	p.run.finished, p.report.introduced = false, false
}

// prepareUnmarked opens a message for a line that is no part of an error, if
// none is open. It reports whether the line is worth keeping.
func (p *parser) prepareUnmarked(l line) bool {
	switch {
	case p.open.destination == &p.asides:
		return true
	case p.asideKind != plain:
		p.keepAside(l.text)
		return false
	case p.run.finished, isSetting(l.text):
		return false
	case p.open.destination != nil:
		return true
	case p.report.setsOff():
		p.startMessage(&p.quotations, unknownTool, nil)
	default:
		p.startMessage(&p.prose, unknownTool, nil)
	}
	p.report.introduced = false
	return true
}

// addEscapedLines adds a line that may quote a whole log, with `\n` between its lines.
func (p *parser) addEscapedLines(text []byte) {
	first, rest, more := bytes.Cut(text, []byte(`\n`))
	p.addLine(first)
	for more {
		first, rest, more = bytes.Cut(rest, []byte(`\n`))
		p.addEmbeddedLine(first)
	}
}

// addEmbeddedLine takes a line of a quoted log. Whatever that log says of
// success is not the outcome of ours.
func (p *parser) addEmbeddedLine(raw []byte) {
	text, edge := unframe(bytes.TrimRight(raw, `\`))
	if len(text) == 0 {
		p.snippet.open = false
		return
	}
	if p.skipSnippet(bytes.ReplaceAll(text, []byte(`\"`), []byte(`"`))) {
		return
	}
	if p.code.afterCode && hasPrefix(text, `\"`) {
		text = text[1:]
	}
	switch kind, by := p.code.classify(text, edge, false); kind {
	case failure:
		if p.open.by == connector {
			p.startMessage(&p.errors, connector, p.open.about)
		} else {
			p.startMessage(&p.errors, max(by, p.open.by), nil)
		}
		p.addLine(text)
	case plain, mention, warning:
		p.addLine(text)
	}
}

func (p *parser) startMessage(into *store, by tool, about []byte) {
	p.closeMessage()
	p.open.destination = into
	p.open.record = record{
		text:     p.open.text[:0],
		about:    append(p.open.about[:0], about...),
		line:     p.lineNumber,
		by:       by,
		deleting: p.run.deleting || hasSuffix(about, ".delete"),
	}
}

// addLine puts a line into the open message.
func (p *parser) addLine(text []byte) {
	m := &p.open
	if held := len(m.text); held > overlap && held+len(text) > messageSize {
		m.destination.put(&m.record)
		// The repeated part starts with a whole word, or half a secret would go unrecognised.
		repeated := skipWhile(m.text[held-overlap:], func(c byte) bool { return c > ' ' })
		m.text, m.line = append(m.text[:0], repeated...), p.lineNumber
	}
	if len(m.text) > 0 {
		m.text = append(m.text, '\n')
	}
	m.text = append(m.text, text...)
	m.lines++
}

func (p *parser) closeMessage() {
	m := &p.open
	if m.destination != nil && len(m.text) > 0 {
		m.destination.put(&m.record)
	}
	m.destination, m.lines, m.paragraphs = nil, 0, 0
}
