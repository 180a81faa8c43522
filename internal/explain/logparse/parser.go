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

// parser turns lines into messages, and drops those that a later success outdates.
type parser struct {
	errors, prose, asides store
	// passed holds the errors that a success followed. If the job then fails,
	// that success was of something else.
	passed store

	// open is the message being read, and into the store that it is for, or nil.
	open  record
	into  *store
	lines int
	blank bool

	// muted is the kind of text, not an error, that unmarked lines now belong to.
	muted kind
	// skipLine is true while the rest of a long line is of no interest.
	skipLine bool
	boxed    bool
	heredoc  bool
	inPlan   bool
	// commented is true within a comment that opens the text and quotes an error.
	commented bool
	// nested is true once an error has said that it quotes a Terraform log.
	nested bool
	// finished is true while the last thing to happen was the good end of a run.
	finished bool
	deleting bool
	heading  []byte
	// attempt is the line where Pulumi's latest run began.
	attempt int

	// number counts lines, and filled those that are neither blank nor the body
	// of debug output, such as a stack trace.
	number, filled int
	scratch        []byte
}

// piece reads a line, or with midLine a further part of one.
func (p *parser) piece(raw []byte, midLine bool) {
	if !midLine {
		p.number++
		p.skipLine = false
	}
	if len(raw) == 0 {
		p.gap()
		return
	}
	if p.skipLine {
		return
	}
	raw = uncolour(raw, &p.scratch)
	raw = p.uncomment(raw)
	line, edge := unframe(raw)
	if edge == topOrBottom {
		p.close()
		p.muted, p.heredoc, p.boxed = plain, false, false
	}
	if len(line) == 0 {
		if edge == unboxed {
			p.gap()
		}
		return
	}
	k, by := p.classify(line, edge)
	if k != plain || p.muted != debug {
		p.filled++
	}
	if midLine && k != failure && k != mention {
		k = plain
	}
	if k == plain && len(raw) == len(line)+1 && raw[0] == ' ' {
		line = raw // A line wrapped at a fixed width may break just before a space.
	}
	switch k {
	case plain, mention, failure:
		p.message(line, k, by, edge, midLine)
	case warning, debug:
		p.aside(line, k, edge)
	case quoted:
		if edge == side || p.into == &p.errors && hasPrefix(line, "- ") && !p.heredoc {
			p.message(line, plain, by, edge, midLine)
			break
		}
		p.close()
		p.skipLine = true
	default:
		p.milestone(line, k, by)
	}
}

// uncomment takes the "#" off an error that was pasted from a comment in a file.
func (p *parser) uncomment(raw []byte) []byte {
	if p.filled > 0 && !p.commented {
		return raw
	}
	line, ok := bytes.CutPrefix(trimSpace(raw), []byte("#"))
	p.commented = ok && !hasPrefix(line, "#[") && (p.commented || containsAny(line, "Error", "ERROR"))
	if p.commented {
		return trimSpace(line)
	}
	return raw
}

// classify says what a line is in the light of those before it: the elements
// of a list in a plan, and a heredoc's lines, could be anything.
func (p *parser) classify(line []byte, edge edge) (kind, tool) {
	switch {
	case edge != unboxed:
		p.heredoc, p.inPlan = false, false
		return classify(line)
	case p.heredoc:
		p.heredoc = !hasPrefix(line, "EOT")
		return quoted, unknownTool
	case p.inPlan && startsWithAny(line, `"`, "]", "}", ")"):
		return quoted, unknownTool
	}
	k, by := classify(line)
	p.inPlan = k == quoted
	p.heredoc = p.inPlan && (hasSuffix(trimEnd(line), "-EOT") || hasSuffix(trimEnd(line), "<<EOT"))
	return k, by
}

// gap reads a blank line. One may be inside an error; two end it.
func (p *parser) gap() {
	if p.into != nil && !p.boxed && (p.blank || p.into != &p.errors) {
		p.close()
	}
	if p.blank = true; p.muted == warning && !p.boxed {
		p.muted = plain
	}
}

// aside reads the first line of a warning or of debug output.
func (p *parser) aside(line []byte, k kind, edge edge) {
	if p.into == &p.errors && p.boxed && k == debug {
		return // Debug output lands in the middle of boxes.
	}
	if p.into == &p.errors && k == warning && !startsWithAny(line, "Warning", "WARN", "warning", "{") {
		p.add(line) // An error's own advice on retrying.
		return
	}
	p.close()
	p.muted, p.boxed, p.skipLine = k, edge == side, true
	if p.filled <= pasteLines && containsAny(line, "rror", "statusMessage") {
		p.start(&p.asides, unknownTool, nil)
		p.add(line)
	}
}

// message reads a line that starts or continues an error or prose.
func (p *parser) message(line []byte, k kind, by tool, edge edge, midLine bool) {
	if k == failure && line[0] == '{' && by == terraform {
		if words, address, ok := diagnostic(line); ok {
			p.start(&p.errors, by, address)
			p.add(words)
			p.close()
			return
		}
	}
	if heading, ok := pulumiHeading(line); ok && k == plain {
		p.close()
		p.heading, p.muted = append(p.heading[:0], heading...), plain
		return
	}
	if p.boxed && edge == unboxed && p.blank || !midLine && p.lines >= mostLines {
		p.close()
		p.boxed = false
	}
	// In a box only Terraform's own heading starts an error; the rest is wrapped text.
	inError := p.into == &p.errors
	if k == failure && (!inError || edge == unboxed && by != connector || by == terraform || by == connector && !p.boxed) || k == mention && !inError && p.muted == plain {
		var before []byte
		if k == mention && p.into == &p.prose {
			// The message may have begun on the line before, and so may a secret.
			before = p.open.text[bytes.LastIndexByte(p.open.text, '\n')+1:]
		}
		p.start(&p.errors, by, subjectOf(line, by))
		p.open.text = append(p.open.text, before...)
		p.muted, p.finished, p.boxed = plain, false, edge == side
		if by == pulumi {
			p.open.about = append(p.open.about, p.heading...)
		}
	}
	switch {
	case p.into == nil && (p.muted != plain || p.finished):
		return
	case p.into == nil:
		p.start(&p.prose, unknownTool, nil)
	}
	if p.into == &p.errors && contains(line, "terraform apply failed") {
		p.nested = true
	}
	p.blank = false
	first, rest, more := bytes.Cut(line, []byte(`\n`))
	p.add(first)
	for more {
		first, rest, more = bytes.Cut(rest, []byte(`\n`))
		p.embedded(first)
	}
}

// embedded reads a line of a log that a message quotes with escaped newlines.
// Whatever that log says of success is not the outcome of ours.
func (p *parser) embedded(raw []byte) {
	line, edge := unframe(bytes.TrimRight(raw, `\`))
	if len(line) == 0 {
		return
	}
	if p.inPlan && hasPrefix(line, `\"`) {
		line = line[1:]
	}
	switch k, by := p.classify(line, edge); k {
	case failure:
		p.start(&p.errors, max(by, p.open.by), nil)
		p.add(line)
	case plain, mention, warning:
		p.add(line)
	}
}

// milestone reads a line that says how a run is going or how it ended.
func (p *parser) milestone(line []byte, k kind, by tool) {
	if k == progress && p.boxed {
		return
	}
	p.close()
	p.muted, p.boxed = plain, false
	if p.nested && by == terraform {
		return
	}
	switch k {
	case progress:
		p.finished, p.deleting = false, contains(line, "estroying")
		if by == pulumi {
			p.attempt = p.number
		}
		if !p.errors.empty() && contains(line, " complete after ") {
			if message, ok := field(line, "@message"); ok {
				line = message
			}
			address, _, _ := bytes.Cut(line, []byte(": "))
			p.errors.drop(nil, func(r *record) bool {
				return bytes.Equal(r.about, address) && r.deleting == contains(line, "Destruction")
			})
		}
		return
	case jobFailed:
		if p.finished = false; p.errors.empty() {
			p.errors, p.passed = p.passed, store{}
		}
		return
	case planned:
		// Pulumi ends a failed run with the same words, but then this attempt has errors.
		if by == pulumi && p.errors.last < p.attempt {
			p.errors = store{}
		}
	case applied, destroyed:
		p.succeed(subjectOf(line, by), by, k == destroyed)
	}
	p.finished, p.skipLine, p.prose = true, true, store{}
}

// succeed drops the errors that a success outdates. Cleaning up after a failed
// create is no such success.
func (p *parser) succeed(subject []byte, by tool, deleted bool) {
	p.nested = false
	// An error of the same tool that names no resource has been tried again.
	p.errors.drop(nil, func(r *record) bool {
		return r.by == by && (!deleted || r.deleting) && (by == gcloud || len(r.about) == 0 || bytes.Equal(r.about, subject))
	})
	if by == connector {
		return
	}
	p.errors.drop(&p.passed, func(r *record) bool {
		return (!deleted || r.deleting) && (by == terraform || r.by != terraform || len(r.about) == 0)
	})
}

func (p *parser) start(into *store, by tool, about []byte) {
	p.close()
	p.into, p.lines = into, 0
	p.open = record{text: p.open.text[:0], about: append(p.open.about[:0], about...), line: p.number, by: by}
	p.open.deleting = p.deleting || hasSuffix(about, ".delete")
}

// add puts a line into the open message.
func (p *parser) add(line []byte) {
	if p.into == &p.errors || p.filled <= pasteLines {
		if address, ok := sourceNote(line); ok {
			if len(p.open.about) == 0 {
				p.open.about = append(p.open.about, address...)
			}
			return
		}
	}
	if held := len(p.open.text); held > overlap && held+len(line) > messageSize {
		p.into.put(&p.open)
		tail := p.open.text[held-overlap:]
		// The repeated part starts with a whole word, or half a secret would go unrecognised.
		tail = tail[len(tail)-len(bytes.TrimLeftFunc(tail, func(r rune) bool { return r > ' ' })):]
		p.open.text, p.open.line = append(p.open.text[:0], tail...), p.number
	}
	if len(p.open.text) > 0 {
		p.open.text = append(p.open.text, '\n')
	}
	p.open.text = append(p.open.text, line...)
	p.lines++
}

func (p *parser) close() {
	if p.into != nil && len(p.open.text) > 0 {
		p.into.put(&p.open)
	}
	p.into, p.lines = nil, 0
}
