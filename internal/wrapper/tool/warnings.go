package tool

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/base/lazy"
)

// An apply that asks no question prints all its warnings at its end, each once.
// A plan prints its own at once, and the apply of that plan repeats some. This file
// keeps a plan's warnings back, and puts them where the one command has them: before
// the question if there is one, and otherwise at the end.

// A warning is the text of one, or of the list that -compact-warnings prints.
type warning []byte

// gist returns the lines that tell a warning from another.
func (w warning) gist() []string {
	var message struct{ Diagnostic json.RawMessage }
	if json.Unmarshal(w, &message) == nil {
		return []string{string(message.Diagnostic)}
	}
	var lines []string
	for line := range strings.Lines(ansi.Strip(string(w))) {
		if line = strings.Trim(line, "╷│╵ \r\n"); line != "" && !strings.HasPrefix(line, "(and ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// repeats reports whether w says nothing that earlier does not.
func (w warning) repeats(earlier warning) bool {
	said := earlier.gist()
	return !slices.ContainsFunc(w.gist(), func(line string) bool { return !slices.Contains(said, line) })
}

// isOfCheckBlock is true for a warning that an apply leaves out of its plan's, because it runs the checks again.
func (w warning) isOfCheckBlock() bool {
	return strings.Contains(ansi.Strip(string(w)), "Warning: Check block assertion")
}

var (
	// afterWarning matches what may follow a warning that has no box around it.
	afterWarning = lazy.Regexp(`^(?:\S.*: (?:Refreshing|Reading|Preparing|Opening|Listing)\b|` +
		`(?:var|provider)\.\S+$|\s*Enter a value:|No changes\.|Note: |Changes to Outputs:|` +
		`(?:Acquiring|Releasing) state lock|Planning failed\.|(?:Terraform|OpenTofu) (?:used the|will perform|planned the|detected the))`)
	summary = lazy.Regexp(`^(?:Apply|Destroy) complete!`)
)

// warningSplitter tells Terraform's warnings from the rest of its standard output, line by line.
type warningSplitter struct {
	json bool
	out  io.Writer
	// onWarning is given each whole warning.
	onWarning func(warning)
	// onSummary is called before the line that sums up an apply is written.
	onSummary func()

	// current is the warning being read, or nil.
	current warning
	boxed   bool
	// blank is an empty line that belongs with whatever comes next.
	blank []byte
	// ended is true after the summary, where an output's value could pass for a warning.
	ended bool
}

func (s *warningSplitter) line(line []byte) {
	switch {
	case s.ended:
		_, _ = s.out.Write(line)
	case s.json:
		s.jsonLine(line)
	default:
		s.textLine(line)
	}
}

func (s *warningSplitter) jsonLine(line []byte) {
	m := messageOf(line)
	if m.Type == "diagnostic" && m.Diagnostic.Severity == "warning" {
		s.onWarning(bytes.Clone(line))
		return
	}
	if m.Type == "diagnostic" || (m.Type == "change_summary" && m.Changes.Operation != "plan") {
		s.onSummary()
	}
	_, _ = s.out.Write(line)
}

func (s *warningSplitter) textLine(line []byte) {
	text := strings.TrimRight(ansi.Strip(string(line)), "\r\n")
	switch {
	case text == "":
		s.keep(nil)
		s.blank = bytes.Clone(line)
		return
	case text == "╷":
		s.flush()
		s.current, s.boxed = warning{}, true
	case strings.HasPrefix(text, "Warning: "), text == "Warnings:":
		s.endWarning()
		s.current = warning{}
	case summary().MatchString(text):
		s.endWarning()
		s.onSummary()
		s.ended = true
	case !s.boxed && afterWarning().MatchString(text):
		s.endWarning()
	}
	s.keep(line)
	if s.boxed && text == "╵" {
		s.endWarning()
	}
}

// keep adds any empty line that waits, and then line, to the warning being read or else to the output.
func (s *warningSplitter) keep(line []byte) {
	text := slices.Concat(s.blank, line)
	s.blank = nil
	if s.current != nil {
		s.current = append(s.current, text...)
	} else if len(text) > 0 {
		_, _ = s.out.Write(text)
	}
}

func (s *warningSplitter) endWarning() {
	if s.current != nil {
		s.onWarning(s.current)
	}
	s.current, s.boxed = nil, false
}

func (s *warningSplitter) flush() {
	s.keep(nil)
	s.endWarning()
}

// writer returns the splitter as a writer, and the function to call at the end of the output.
func (s *warningSplitter) writer() (io.Writer, func()) {
	lines := &lineWriter{each: s.line}
	return lines, func() {
		lines.flush()
		s.flush()
	}
}

// keepingWarnings returns a writer that passes a plan's output on to out, but for its warnings.
func (t *Tool) keepingWarnings(out io.Writer) (io.Writer, func()) {
	splitter := &warningSplitter{json: t.Line.JSON(), out: out, onSummary: func() {}}
	splitter.onWarning = func(w warning) {
		// OpenTofu gives some at the start of a plan, and again at its end.
		t.warnings = append(slices.DeleteFunc(t.warnings, func(earlier warning) bool { return earlier.repeats(w) }), w)
	}
	return splitter.writer()
}

// withWarnings returns a writer that passes an apply's output on to out, with the
// plan's warnings ahead of the apply's own, and without those that repeat them.
func (t *Tool) withWarnings(out io.Writer, ofPlan []warning) (io.Writer, func()) {
	ofPlan = slices.DeleteFunc(ofPlan, warning.isOfCheckBlock)
	printPlans := sync.OnceFunc(func() {
		for _, w := range ofPlan {
			_, _ = out.Write(w)
		}
	})
	splitter := &warningSplitter{json: t.Line.JSON(), out: out, onSummary: printPlans}
	splitter.onWarning = func(w warning) {
		printPlans()
		if !slices.ContainsFunc(ofPlan, w.repeats) {
			_, _ = out.Write(w)
		}
	}
	writer, flush := splitter.writer()
	return writer, func() {
		flush()
		printPlans()
	}
}
