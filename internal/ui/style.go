// Package ui shows events and results to people and to programs.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"slipway/internal/base/environ"
	"slipway/internal/base/redact"
	"slipway/internal/base/text"
)

// Style is what a stream can show. The zero Style is a log: no colour, no
// cursor movement and no limit on width.
//
// Its methods decorate text and do not clean it: pass a server's or a file's
// words through text.Clean or text.Line first.
type Style struct {
	// Terminal is true when the cursor can be moved.
	Terminal bool
	Color    bool
	// Width is in columns; 0 means no limit.
	Width int
}

// StyleFor returns the Style of w. It asks the system, never the terminal, so
// it reads no input.
func StyleFor(w io.Writer, env []string) Style {
	width, _, ok := terminalSize(w)
	if !ok || environ.Get(env, "TERM") == "dumb" {
		return Style{}
	}
	return Style{Terminal: true, Color: environ.Get(env, "NO_COLOR") == "", Width: width}
}

// The size that a terminal is taken to have if it does not say.
const usualWidth, usualHeight = 80, 24

// terminalSize returns the present size of w, if it is a terminal.
func terminalSize(w io.Writer) (width, height int, ok bool) {
	if masked, ok := w.(*redact.Writer); ok {
		w = masked.Out
	}
	if checked, ok := w.(*CheckedWriter); ok {
		w = checked.Out
	}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		// Containers often start with a terminal of no size.
		return usualWidth, usualHeight, true
	}
	return width, height, true
}

// Bold marks a name or a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim marks detail that can be skipped.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Red marks a failure or a deletion.
func (s Style) Red(text string) string { return s.paint("31", text) }

// Green marks a success or an addition.
func (s Style) Green(text string) string { return s.paint("32", text) }

// Yellow marks a warning or a change.
func (s Style) Yellow(text string) string { return s.paint("33", text) }

// Cyan marks work under way, or a command to paste.
func (s Style) Cyan(text string) string { return s.paint("36", text) }

func (s Style) paint(code, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Wrap puts indent before each line of prose and breaks it at spaces to fit
// the width. Words are never split, so links survive; a command to paste
// should not be wrapped at all.
func (s Style) Wrap(prose, indent string) string {
	room := s.Width - ansi.StringWidth(indent)
	var rows []string
	for line := range strings.SplitSeq(prose, "\n") {
		if room <= 0 || ansi.StringWidth(line) <= room {
			rows = append(rows, line)
		} else {
			rows = append(rows, breakAtSpaces(line, room)...)
		}
	}
	return indent + strings.Join(rows, "\n"+indent)
}

// breakAtSpaces returns a line as rows of at most room columns, but for words that
// are longer. ansi.Wordwrap would also break at hyphens, which are in most names.
func breakAtSpaces(line string, room int) []string {
	var rows []string
	row := ""
	for word := range strings.FieldsSeq(line) {
		if row != "" && ansi.StringWidth(row+" "+word) > room {
			rows, row = append(rows, row), ""
		}
		row = text.Join(" ", row, word)
	}
	return append(rows, row)
}

// Pad returns text followed by enough spaces to fill width columns.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// Duration returns d to the second: "45s", "6m05s", "1h02m".
func Duration(d time.Duration) string {
	seconds := int(max(d, 0) / time.Second)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}
