package ui

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/lazy"
	"slipway/internal/base/redact"
	"slipway/internal/base/text"
)

const (
	// maxDiagnostics is how many problems of one severity are worth reading.
	maxDiagnostics = 50
	maxExcerpt     = 160
)

// Place returns "file:line", or "" for a range that names no file.
func Place(r hcl.Range) string { return text.Line(diag.Place(r)) }

// Diagnostics prints problems in the user's files: notes in brief, then errors
// with their source lines. One that a block's instances share is shown once.
func Diagnostics(w io.Writer, style Style, files map[string]*hcl.File, diags hcl.Diagnostics) {
	seen := map[string]bool{}
	diags = slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool {
		repeated := seen[d.Error()]
		seen[d.Error()] = true
		return repeated
	})
	for _, severity := range []hcl.DiagnosticSeverity{hcl.DiagWarning, hcl.DiagError} {
		shown := 0
		for _, d := range diags {
			if d.Severity != severity {
				continue
			}
			shown++
			if shown <= maxDiagnostics {
				diagnostic(w, style, files, d)
			}
		}
		if shown > maxDiagnostics {
			fmt.Fprintf(w, "… and %d more.\n", shown-maxDiagnostics)
		}
	}
}

func safe(words string) string { return redact.String(text.Clean(words)) }

func diagnostic(w io.Writer, style Style, files map[string]*hcl.File, d *hcl.Diagnostic) {
	place := ""
	if d.Subject != nil {
		place = Place(*d.Subject)
	}
	if d.Severity == hcl.DiagWarning {
		// A command to paste keeps a line of its own.
		detail, command, hasCommand := strings.Cut(safe(d.Detail), ":\n  ")
		words := strings.TrimSpace(strings.TrimSuffix(safe(d.Summary), ".") + ". " + text.Line(detail))
		if hasCommand {
			words += ":\n  " + text.Line(command)
		}
		if place != "" {
			words = place + ": " + words
		}
		fmt.Fprintf(w, "%s %s\n", style.Yellow("Note:"), words)
		return
	}
	fmt.Fprintf(w, "%s %s\n", style.Red("Error:"), style.Bold(safe(d.Summary)))
	if place != "" {
		fmt.Fprintf(w, "  on %s\n", place)
		if line := excerpt(files[d.Subject.Filename], *d.Subject); line != "" {
			fmt.Fprintf(w, "  %s %s\n", style.Dim(fmt.Sprintf("%4d |", d.Subject.Start.Line)), line)
		}
	}
	for line := range strings.Lines(safe(d.Detail)) {
		line = strings.TrimSuffix(line, "\n")
		// An indented line is something to paste.
		if strings.HasPrefix(line, " ") {
			fmt.Fprintln(w, "  "+style.Cyan(line))
		} else {
			fmt.Fprintln(w, style.Wrap(line, "  "))
		}
	}
	if place != "" || d.Detail != "" {
		fmt.Fprintln(w)
	}
}

// secretLiteral matches an argument whose name suggests a secret, and the quoted text that it is set to.
var secretLiteral = lazy.Regexp(`(?i)\b((?:\w*(?:password|secret|token)|credentials|private_key|client_key)"?\s*[=:]\s*)` +
	`"[^$"](?:[^"\\]|\\.)*"?`)

// excerpt returns the line on which r starts, or the part of it around r.
func excerpt(file *hcl.File, r hcl.Range) string {
	if file == nil || r.Start.Byte > len(file.Bytes) {
		return ""
	}
	start := bytes.LastIndexByte(file.Bytes[:r.Start.Byte], '\n') + 1
	if r.Start.Byte-start > maxExcerpt {
		start = r.Start.Byte
	}
	line, _, _ := bytes.Cut(file.Bytes[start:], []byte("\n"))
	// Far more is redacted than is shown, so that a secret is seen whole.
	const redactedSize = 64 << 10
	shown := safe(strings.ToValidUTF8(string(line[:min(len(line), redactedSize)]), "?"))
	return ansi.Truncate(secretLiteral().ReplaceAllString(shown, `$1(sensitive)`), maxExcerpt, "…")
}
