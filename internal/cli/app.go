// Package cli is slipway's commands and flags. A command reads its flags,
// calls the package that does the work, and hands the result to package ui.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/environ"
	"slipway/internal/base/httplog"
	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/explain"
	"slipway/internal/gcp"
	"slipway/internal/ui"
)

// Process is what a run may know of the world outside.
type Process struct {
	Args     []string
	Environ  []string
	In       io.Reader
	Out, Err io.Writer
	// Network replaces the real network, if set.
	Network http.RoundTripper
	// Interrupts, if set, has Ctrl-C delivered to a channel until stop is called.
	Interrupts func(chan<- os.Signal) (stop func())
}

// exit is an error that only sets the exit code: the command has already said why.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

const (
	exitFailed exit = 1
	// exitPending is for changes pending, under --detailed-exitcode.
	exitPending exit = 2
	// exitRunning is for work still running when we stopped waiting.
	exitRunning exit = 3
)

// app is one run of the program.
type app struct {
	Process
	// files gives diagnostics their source excerpts.
	files map[string]*hcl.File
	// jsonErrors repeats the error that ends a command as an event on standard output.
	jsonErrors bool
	// debug is the log of --debug, or nil.
	debug *httplog.Log
	// stdout is what Out ends in, unless another program is given the stream itself.
	stdout   ui.CheckedWriter
	cleanups []func()
}

// Run runs the command line and returns the exit code.
func Run(ctx context.Context, process Process) int {
	a := &app{Process: process}
	defer func() {
		for _, cleanup := range slices.Backward(a.cleanups) {
			cleanup()
		}
	}()
	root := a.rootCommand()
	if !handsOver(root, a.Args) {
		a.stdout.Out = a.Out
		a.Out = &a.stdout
		root.SetOut(a.Out)
	}
	root.SetArgs(withLongFlags(root, a.Args))
	err := root.ExecuteContext(ctx)
	// Success and "changes pending" are results, which a reader of the output would rely on.
	if err == nil || errors.Is(err, exitPending) {
		err = cmp.Or(a.outputError(), err)
	}
	code := a.conclude(err)
	if scenario := detachedScenario(a.Args); scenario != "" && code == exitFailed {
		a.note("To choose a scenario, write --sim=" + scenario + ", with an equals sign.")
	}
	return int(code)
}

// outputError returns an error if anything could not be written to standard output.
func (a *app) outputError() error {
	if err := a.stdout.Err(); err != nil {
		return fmt.Errorf("cannot write to standard output: %w", err)
	}
	return nil
}

// conclude prints a command's error, the one place where that is done.
func (a *app) conclude(err error) exit {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exit](err); ok {
		return code
	}
	diags, ok := errors.AsType[hcl.Diagnostics](err)
	if !ok {
		diags = hcl.Diagnostics{{Severity: hcl.DiagError, Summary: gcp.Message(err)}}
	}
	a.diagnose(diags)
	if a.jsonErrors {
		a.printErrors(diags)
	}
	if _, whileObserving := errors.AsType[unobserved](err); whileObserving && gcp.Code(err) != 0 {
		if causes := explain.Text(err.Error()); len(causes) > 0 {
			fmt.Fprintln(a.Err)
			ui.Causes(a.Err, a.style(a.Err), causes)
		}
	}
	return exitFailed
}

// printJSON prints one line of JSON on standard output.
func (a *app) printJSON(value any) {
	_ = ui.JSONLine(a.Out, value) // A write that fails is reported when the command ends.
}

// printErrors prints each error as an event.
func (a *app) printErrors(diags hcl.Diagnostics) {
	type errorEvent struct {
		Event   string `json:"event"`
		Message string `json:"message"`
		Detail  string `json:"detail,omitempty"`
		File    string `json:"file,omitempty"`
		Line    int    `json:"line,omitempty"`
	}
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		e := errorEvent{Event: "error", Message: redact.String(text.Clean(diag.Summary)), Detail: redact.String(text.Clean(diag.Detail))}
		if diag.Subject != nil {
			e.File, e.Line = diag.Subject.Filename, diag.Subject.Start.Line
		}
		a.printJSON(e)
	}
}

// diagnose prints problems in the user's files.
func (a *app) diagnose(diags hcl.Diagnostics) { ui.Diagnostics(a.Err, a.style(a.Err), a.files, diags) }

// onExit runs cleanup when the command has ended.
func (a *app) onExit(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

func (a *app) getenv(name string) string { return environ.Get(a.Environ, name) }

func (a *app) style(w io.Writer) ui.Style {
	if a.debug != nil {
		return ui.Style{} // Lines that are redrawn would overwrite the log.
	}
	return ui.StyleFor(w, a.Environ)
}
