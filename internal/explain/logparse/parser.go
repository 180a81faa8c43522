package logparse

import "bytes"

// line is a line of the log, or a piece of a long one, without its colours and frames.
type line struct {
	text []byte
	// kind is failure for a line that opens an error, and mention for one with an error somewhere inside.
	kind kind
	// by is the program that wrote the line.
	by tool
	// edge is the line's place in the box that Terraform draws around an error.
	edge edge
	// indented is true if the line started with a space or a tab.
	indented bool
	// continues is true for each piece of a long line but the first.
	continues bool
}

// parser turns lines into messages, and drops those that a later success outdates.
type parser struct {
	// Each message goes into one of these stores. Quotations and prose are what a
	// person wrote around the log. Asides are warnings and lines of debug output.
	errors, quotations, prose, asides store

	// open is the message that is being read.
	open message
	// run knows whether the logged command has finished.
	run run
	// report is for a text that is not a bare log, but a bug report in Markdown that quotes one.
	report report
	// code knows whether a line is part of a plan, a configuration or a script.
	code codeTracker
	// snippet knows whether a line is Terraform's quotation of the user's files.
	snippet snippet

	// asideKind is warning or debug while unmarked lines belong to such a text, and otherwise plain.
	asideKind kind
	// skipLine is true while the rest of a long line is of no interest.
	skipLine   bool
	afterBlank bool
	// boxed is true within one of Terraform's boxes.
	boxed bool
	// commented is true within a comment that opens the text and quotes an error.
	commented bool
	// pulumiResource is what Pulumi's latest heading named.
	pulumiResource []byte

	lineNumber int
	// filledLines counts those that are neither blank nor the body of debug output, such as a stack trace.
	filledLines int
	bytesRead   int64
	// errorsReviewed counts each time that an error has been held against a success.
	errorsReviewed int64
	scratch        []byte
}

// read takes a line, or with continues a further piece of one.
func (p *parser) read(raw []byte, continues bool) {
	p.bytesRead += int64(len(raw))
	if !continues {
		p.lineNumber++
		p.skipLine = false
	}
	if p.skipLine {
		return
	}
	raw = p.uncomment(withoutColour(raw, &p.scratch))
	l := line{indented: startsWithAny(raw, " ", "\t"), continues: continues}
	l.text, l.edge = unframe(raw)
	if l.edge == boxTopOrBottom {
		p.endSection()
	}
	if len(l.text) == 0 {
		p.readBlank(l.edge)
		return
	}
	p.readText(l, raw)
	p.afterBlank = false
}

// readText takes a line that is not blank.
func (p *parser) readText(l line, raw []byte) {
	if !l.continues && p.skipSnippet(l.text) {
		p.skipLine = true
		return
	}
	if p.mayBeReport(l) && p.readMarkdown(l, raw) {
		return
	}
	// A line that was wrapped at a fixed width may break just before a space.
	brokeBeforeSpace := len(raw) == len(l.text)+1 && raw[0] == ' '
	p.classify(&l)
	if l.kind == plain && brokeBeforeSpace {
		l.text = raw
	}
	p.dispatch(l)
}

func (p *parser) classify(l *line) {
	l.kind, l.by = p.code.classify(l.text, l.edge, l.indented)
	if l.kind != plain || p.asideKind != debug {
		p.filledLines++
	}
	if l.continues && l.kind != failure && l.kind != mention {
		l.kind = plain
	}
}

func (p *parser) dispatch(l line) {
	switch l.kind {
	case plain, mention, failure:
		p.readMessage(l)
	case warning, debug:
		p.readAside(l)
	case code:
		p.readCode(l)
	default:
		p.readMilestone(l)
	}
}

// endSection forgets what the lines so far said of those to come.
func (p *parser) endSection() {
	p.closeMessage()
	p.code.reset()
	p.asideKind, p.boxed = plain, false
}

// uncomment takes the "#" off an error that was pasted from a comment in a file.
func (p *parser) uncomment(raw []byte) []byte {
	if p.filledLines > 0 && !p.commented {
		return raw
	}
	text, isComment := bytes.CutPrefix(trimSpace(raw), []byte("#"))
	// "##[error]" is GitHub's mark, and "### " a heading of Markdown.
	if !isComment || hasPrefix(text, "#") {
		p.commented = false
		return raw
	}
	if !p.commented && !containsAny(text, "Error", "ERROR") {
		return raw
	}
	p.commented = true
	return trimSpace(text)
}

// readBlank takes a blank line. One may be inside an error; two end it.
func (p *parser) readBlank(edge edge) {
	p.snippet.open = false
	if edge != outsideBox {
		return
	}
	if !p.boxed && (p.afterBlank || !p.inError()) {
		p.closeMessage()
	}
	if !p.boxed && p.asideKind == warning {
		p.asideKind = plain
	}
	p.afterBlank = true
}

// skipSnippet reports whether a line is Terraform's quotation of the user's
// files. Of that, only the resource's address is kept.
func (p *parser) skipSnippet(text []byte) bool {
	address, isPart := p.snippet.read(text)
	if isPart && p.open.destination != nil && len(p.open.about) == 0 {
		p.open.about = append(p.open.about, address...)
	}
	return isPart
}

// readAside takes the first line of a warning or of debug output.
func (p *parser) readAside(l line) {
	if p.inError() && p.boxed && l.kind == debug {
		return // Debug output lands in the middle of boxes.
	}
	if p.inError() && l.kind == warning && !startsWithAny(l.text, "Warning", "WARN", "warning", "{", "Note: ") {
		p.addLine(l.text) // This is the error's own advice on retrying.
		return
	}
	p.closeMessage()
	p.asideKind, p.boxed, p.skipLine = l.kind, l.edge == boxSide, true
	p.keepAside(l.text)
}

// keepAside keeps a line of a warning or of debug output that speaks of an
// error, if a person chose the line: it is in a short paste, or in a report's code fence.
func (p *parser) keepAside(text []byte) {
	pickedOut := p.filledLines <= pasteLines || p.report.fenced
	if pickedOut && containsAny(text, "rror", "statusMessage") {
		p.startMessage(&p.asides, unknownTool, nil)
		p.addLine(text)
	}
}

// readCode takes a line of a plan, a configuration or a script, which ends any message.
func (p *parser) readCode(l line) {
	// "- " starts a removal in a plan, but in an error it starts an item of a list.
	isItemOfError := p.inError() && hasPrefix(l.text, "- ") && len(p.code.heredocEnd) == 0
	if l.edge == boxSide || isItemOfError {
		l.kind = plain
		p.readMessage(l)
		return
	}
	p.closeMessage()
	p.skipLine = true
}

// summary ends the log.
func (p *parser) summary() Summary {
	p.closeMessage()
	p.keepErrors()
	summary := Summary{
		Errors:     p.report.errors.entries(),
		Quotations: p.quotations.entries(),
		Prose:      p.prose.entries(),
		Paste:      p.filledLines <= pasteLines && p.bytesRead <= pasteBytes,
		Report:     p.report.seen,
	}
	summary.Succeeded = p.run.finished && len(summary.Errors) == 0
	if (summary.Paste || summary.Report) && !p.run.finished {
		summary.Asides = p.asides.entries()
	}
	return summary
}
