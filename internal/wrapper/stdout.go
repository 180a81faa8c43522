package wrapper

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/tf/state"
	"slipway/internal/ui"
)

// An apply runs as a plan and then the apply of that plan. What is here makes
// their standard output, taken together, that of the one command.

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 1 << 20

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > 2*tailSize {
		t.text = append(t.text[:0], t.text[len(t.text)-tailSize:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.text) }

// lossy drops what cannot be written, since a pipe that we stopped reading
// would kill Terraform before it has saved its state.
type lossy struct{ io.Writer }

func (l lossy) Write(p []byte) (int, error) {
	_, _ = l.Writer.Write(p)
	return len(p), nil
}

// lineFilter passes on what edit makes of each line.
type lineFilter struct {
	to   io.Writer
	edit func(line []byte) []byte
	// diagnostics receives the lines that are JSON diagnostics.
	diagnostics io.Writer
	partial     []byte
}

func (f *lineFilter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if f.partial = append(f.partial, piece...); bytes.HasSuffix(piece, []byte("\n")) {
			f.flush()
		}
	}
	return len(p), nil
}

func (f *lineFilter) flush() {
	if messageType(f.partial) == "diagnostic" {
		_, _ = f.diagnostics.Write(f.partial)
	}
	_, _ = f.to.Write(f.edit(f.partial)) // As for lossy.
	f.partial = f.partial[:0]
}

// messageType returns the type of a line of -json output, or "".
func messageType(line []byte) string {
	var message struct{ Type string }
	_ = json.Unmarshal(line, &message)
	return message.Type
}

// planOutput returns where a plan that the user sees is to write. Under -json,
// what it would change is held back until the plan is known to stand.
func (r *run) planOutput() io.Writer {
	if !r.line.JSON() {
		return r.Out
	}
	r.held = nil
	return &lineFilter{to: r.Out, edit: func(line []byte) []byte {
		switch kind := messageType(line); {
		case kind == "version" && r.announced:
			return nil
		case kind == "version":
			r.announced = true
		case kind == "planned_change" || r.held != nil || kind == "change_summary":
			r.held = append(r.held, line...)
			return nil
		}
		return line
	}}
}

// release prints what planOutput held back.
func (r *run) release() {
	if r.held != nil {
		_, _ = r.Out.Write(r.held)
		r.held = nil
	}
}

var appliedLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^Apply complete! Resources: 0 added, 0 changed, (\d+ destroyed)`)
})

// applyOutput returns where the apply of a plan is to write.
func (r *run) applyOutput() io.Writer {
	ours, destroy := r.line.Operand == "", r.line.Operand == "" && r.line.Destroys()
	if !r.line.JSON() && !destroy {
		return r.Out
	}
	return &lineFilter{to: r.Out, edit: func(line []byte) []byte {
		switch kind := messageType(line); {
		case ours && (kind == "version" || kind == "planned_change"), destroy && kind == "outputs":
			return nil
		case destroy && kind == "change_summary":
			line = bytes.Replace(line, []byte("Apply complete! Resources: 0 added, 0 changed,"), []byte("Destroy complete! Resources:"), 1)
			return bytes.Replace(line, []byte(`"operation":"apply"`), []byte(`"operation":"destroy"`), 1)
		case destroy:
			return appliedLine().ReplaceAll(line, []byte("Destroy complete! Resources: $1"))
		}
		return line
	}}
}

// diagnostic tells a reader of -json output why slipway stopped.
func (r *run) diagnostic(summary string) {
	if !r.line.JSON() {
		return
	}
	_ = json.NewEncoder(r.Out).Encode(map[string]any{
		"@level": "error", "@message": "Error: " + summary, "@module": "slipway", "@timestamp": time.Now().Format(time.RFC3339Nano),
		"type": "diagnostic", "diagnostic": map[string]string{"severity": "error", "summary": summary, "detail": ""},
	})
}

// paint prints Terraform's colours, which only -no-color turns off.
func (r *run) paint(coloured string) {
	if r.line.Bool("no-color", false) {
		coloured = ansi.Strip(coloured)
	}
	fmt.Fprint(r.Out, coloured)
}

// defaultColumns is the width that Terraform assumes without a terminal.
const defaultColumns = 78

// unsavedNote ends a plan that the user did not ask to save, as Terraform does.
func (r *run) unsavedNote() {
	if r.line.JSON() || r.line.Value("out") != "" || r.getenv("TF_IN_AUTOMATION") != "" {
		return
	}
	columns := defaultColumns
	if style := ui.StyleFor(r.Out, nil); style.Terminal && style.Width > 1 {
		columns = style.Width
	}
	note := fmt.Sprintf("Note: You didn't use the -out option to save this plan, so %s can't guarantee to take exactly these actions if you run \"%s apply\" now.", r.product(), r.Tool)
	r.paint("\x1b[90m\n" + strings.Repeat("─", columns-1) + "\x1b[0m\n\n" + ui.Style{Width: columns - 1}.Wrap(note, "") + "\n")
}

// question returns what Terraform would ask before applying, and what it says to a no.
func (r *run) question() (query, description, refusal string) {
	workspace := ""
	if r.dir.Workspace != state.DefaultWorkspace {
		workspace = fmt.Sprintf(" in workspace %q", r.dir.Workspace)
	}
	if r.line.Destroys() {
		return "Do you really want to destroy all resources" + workspace + "?",
			r.product() + " will destroy all your managed infrastructure, as shown above.\nThere is no undo. Only 'yes' will be accepted to confirm.",
			"Destroy cancelled."
	}
	return "Do you want to perform these actions" + workspace + "?",
		r.product() + " will perform the actions described above.\nOnly 'yes' will be accepted to approve.",
		"Apply cancelled."
}

// ask prompts as Terraform does, and returns nil only for "yes".
func (r *run) ask(ctx context.Context, query, description, refusal string) error {
	r.paint("\x1b[0m\x1b[1m\n" + query + "\x1b[0m\n  " + strings.ReplaceAll(description, "\n", "\n  ") + "\n\n  \x1b[1mEnter a value:\x1b[0m \x1b[0m")
	type reading struct {
		line string
		err  error
	}
	done := make(chan reading, 1)
	go func() {
		// A byte at a time, since the rest of the input is not ours.
		var line []byte
		var err error
		for next := make([]byte, 1); err == nil && !bytes.HasSuffix(line, []byte("\n")); {
			if _, err = io.ReadFull(r.In, next); err == nil {
				line = append(line, next...)
			}
		}
		done <- reading{strings.TrimRight(string(line), " \t\r\n"), err}
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(r.Out)
		return context.Cause(ctx)
	case answer := <-done:
		if answer.err != nil && answer.line == "" {
			return fmt.Errorf("error asking for approval: %w", answer.err)
		}
		fmt.Fprintln(r.Out)
		if answer.line != "yes" {
			fmt.Fprintln(r.Out, refusal)
			return exit(1)
		}
		return nil
	}
}
