package tool

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/wrapper/cmdline"
)

// An apply may run as a plan and then the apply of that plan. The writers here
// make their standard output, taken together, that of the one command.

// tail keeps the end of what is written to it. It is safe for concurrent use.
type tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 1 << 20

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if len(t.text) > 2*tailSize {
		t.text = append(t.text[:0], t.text[len(t.text)-tailSize:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.text) }

// lineWriter calls each with every whole line that is written to it.
type lineWriter struct {
	each    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	// Terraform waits for an answer in the middle of this line.
	if bytes.Contains(w.partial, []byte("Enter a value:")) {
		w.flush()
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.each(w.partial)
	}
	w.partial = w.partial[:0]
}

// editing returns a writer that prints what edit makes of each line, and a
// function that does so for an unfinished last line.
func (t *Tool) editing(edit func(line []byte) []byte) (io.Writer, func()) {
	w := &lineWriter{each: func(line []byte) { _, _ = t.Out.Write(edit(line)) }}
	return w, w.flush
}

// message is the part of a line of -json output that slipway reads.
type message struct {
	Type string
	Hook struct {
		Action   string
		Resource struct{ Addr string }
	}
	Diagnostic struct{ Severity string }
	Changes    struct{ Operation string }
}

// messageOf returns the zero message for a line that is not JSON.
func messageOf(line []byte) message {
	var m message
	if bytes.HasPrefix(line, []byte("{")) {
		_ = json.Unmarshal(line, &m)
	}
	return m
}

// keepingDiagnostics returns a writer that copies the diagnostics in -json output to kept.
func keepingDiagnostics(kept *tail) io.Writer {
	return &lineWriter{each: func(line []byte) {
		if messageOf(line).Type == "diagnostic" {
			_, _ = kept.Write(line)
		}
	}}
}

// announcing returns a writer that tells onCreate of each create that Terraform says it has started.
func announcing(onCreate func(address string)) io.Writer {
	return &lineWriter{each: func(line []byte) {
		if m := messageOf(line); m.Type == "apply_start" && m.Hook.Action != "delete" {
			onCreate(m.Hook.Resource.Addr)
		}
		if address, starts := strings.CutSuffix(strings.TrimSpace(ansi.Strip(string(line))), ": Creating..."); starts {
			onCreate(address)
		}
	}}
}

// planOutput returns where a plan that the user sees is to write.
func (t *Tool) planOutput(line *cmdline.Line) (io.Writer, func()) {
	t.Discard()
	out, flush := t.holdingChanges(line)
	// Terraform lays its output out for a terminal only if it writes straight to it.
	direct := t.OnTerminal && !line.JSON()
	if line.Subcommand == cmdline.Plan || direct {
		return out, flush
	}
	out, flushWarnings := t.keepingWarnings(out)
	return out, inTurn(flushWarnings, flush)
}

func inTurn(first, second func()) func() {
	return func() {
		first()
		second()
	}
}

// holdingChanges returns a writer that, under -json, holds back what a plan would
// change until the plan is known to stand.
func (t *Tool) holdingChanges(line *cmdline.Line) (io.Writer, func()) {
	if !line.JSON() {
		return t.Out, func() {}
	}
	return t.editing(func(line []byte) []byte {
		switch kind := messageOf(line).Type; {
		case kind == "version" && t.printedVersion:
			return nil
		case kind == "version":
			t.printedVersion = true
		case kind == "planned_change", kind == "change_summary", t.held != nil:
			t.held = append(t.held, line...)
			return nil
		}
		return line
	})
}

// Release prints what was held back of the last plan's output.
func (t *Tool) Release() {
	if t.held != nil {
		_, _ = t.Out.Write(t.held)
	}
	for _, w := range t.warnings {
		_, _ = t.Out.Write(w)
	}
	t.Discard()
}

// Discard drops what was held back of the last plan's output.
func (t *Tool) Discard() { t.held, t.warnings = nil, nil }

// applyOutput prints what was held back of slipway's own plan, but for its
// warnings, and returns where the apply of that plan is to write.
func (t *Tool) applyOutput(line *cmdline.Line) (io.Writer, func()) {
	ofPlan := t.warnings
	t.warnings = nil
	t.Release()
	out, flush := t.asOneCommand(line)
	if len(ofPlan) == 0 {
		return out, flush
	}
	out, flushWarnings := t.withWarnings(out, ofPlan)
	return out, inTurn(flushWarnings, flush)
}

// asOneCommand returns a writer that makes the apply of a plan print what the user's command would.
func (t *Tool) asOneCommand(line *cmdline.Line) (io.Writer, func()) {
	// `apply -destroy` ends with the words of an apply.
	isDestroy := line.Subcommand == cmdline.Destroy
	if !line.JSON() && !isDestroy {
		return t.Out, func() {}
	}
	return t.editing(func(output []byte) []byte {
		kind := messageOf(output).Type
		stale := kind == "diagnostic" && (&Failure{Text: string(output)}).Stale()
		switch {
		case kind == "version", kind == "planned_change":
			return nil // The plan has printed these.
		case stale:
			return nil // slipway plans again.
		case isDestroy:
			return asDestroy(kind, output)
		}
		return output
	})
}

var applySummary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\{.*"@message":"|(?:\x1b\[\d+m)*)Apply complete! Resources: 0 added, 0 changed,`)
})

// asDestroy rewrites a line of an apply's output as destroy would have printed it.
func asDestroy(kind string, line []byte) []byte {
	switch kind {
	case "outputs":
		return nil
	case "change_summary":
		line = bytes.Replace(line, []byte(`"operation":"apply"`), []byte(`"operation":"destroy"`), 1)
	}
	return applySummary().ReplaceAll(line, []byte("${1}Destroy complete! Resources:"))
}
