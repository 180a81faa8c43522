package logparse

import "bytes"

// report is what is known of a bug report or a chat thread, in which someone's
// own words surround pieces of logs and configuration.
type report struct {
	// seen is true once there has been Markdown or someone's own words.
	seen bool
	// fenced is true between two lines of ```, and blockquote on a line that starts with ">".
	fenced, blockquote bool
	inComment          bool
	// introduced is true after a sentence that ends with a colon.
	introduced bool
	// errors are those of earlier pieces. A success in a later piece, such as
	// the behaviour that the writer expected, does not outdate them.
	errors store
}

// setsOff reports whether the writer has marked the present line as a quotation.
func (r *report) setsOff() bool { return r.fenced || r.blockquote || r.introduced }

func (p *parser) mayBeReport(l line) bool { return p.bytesRead <= reportBytes && !l.continues }

// keepErrors puts the errors so far out of reach of any later success.
func (p *parser) keepErrors() {
	p.errors.moveTo(&p.report.errors, func(*record) bool { return true })
}

// endPiece ends a piece of a log that a report quotes.
func (p *parser) endPiece() {
	p.endSection()
	p.keepErrors()
	p.run = run{}
	p.report.seen, p.report.introduced = true, false
}

const fence = "```"

// readMarkdown takes a line that is only Markdown, or has a fence on it, and reports whether it was one.
func (p *parser) readMarkdown(l line, raw []byte) bool {
	text := trimEnd(l.text)
	p.report.blockquote = hasPrefix(raw, ">")
	switch {
	case contains(text, fence):
		p.readFences(l)
	case p.report.fenced:
		return false
	case p.report.inComment, hasPrefix(text, "<!--"):
		p.report.inComment = !contains(text, "-->")
	case startsWithAny(text, "## ", "### ", "#### ") && !containsAny(text, "Error:", "Error 4"):
		// Scripts print such headings too, between one attempt and the next, so the piece goes on.
		p.endSection()
		p.report.introduced = containsAny(bytes.ToLower(text), "actual", "error", "output")
	default:
		return false
	}
	return true
}

// readFences takes a line with fences on it, and any text between them.
func (p *parser) readFences(l line) {
	for i, part := range bytes.Split(l.text, []byte(fence)) {
		if i > 0 {
			p.endPiece()
			p.report.fenced = !p.report.fenced
		}
		l.text = trimSpace(bytes.Trim(part, "`"))
		namesLanguage := i > 0 && !containsAny(trimEnd(l.text), " ", "_")
		if len(l.text) > 0 && !namesLanguage {
			p.classify(&l)
			p.dispatch(l)
		}
	}
}

// readSentence keeps what a line of prose quotes. It reports whether the line
// is the writer's own, and so is no evidence of anything in itself.
func (p *parser) readSentence(l line) bool {
	if p.report.fenced || l.edge != outsideBox {
		return false
	}
	withinMessage := p.open.destination != nil && p.open.destination != &p.prose && !p.afterBlank
	if withinMessage && !startsConversation(l.text) {
		return false
	}
	own := isConversation(l.text)
	switch {
	case own:
		p.endPiece()
	case p.inError() || p.asideKind != plain || p.run.finished || l.kind == mention:
		return false
	}
	if isNumberedItem(l.text) {
		// Such a list holds steps or remarks, even where a colon introduces it.
		p.report.seen, p.report.introduced = true, false
	}
	quotes := quotesIn(l.text, own)
	for _, quote := range quotes {
		p.quotations.put(&record{text: quote, line: p.lineNumber})
	}
	if own {
		p.openLastQuote(l.text, quotes)
	}
	if hasSuffix(trimEnd(l.text), ":") && (own || reportingVerb().Match(l.text)) {
		p.report.introduced = true
	}
	return own
}

// openLastQuote lets a quotation that reaches the end of its line go on in the next.
func (p *parser) openLastQuote(sentence []byte, quotes [][]byte) {
	if len(quotes) == 0 {
		return
	}
	last := quotes[len(quotes)-1]
	if bytes.HasSuffix(trimEnd(sentence), last) && !hasSuffix(last, ".") {
		p.startMessage(&p.quotations, unknownTool, nil)
		p.addLine(last)
	}
}
