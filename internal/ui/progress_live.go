package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/base/text"
	"slipway/internal/track/event"
)

const (
	spinner  = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	barWidth = 12
	// stageWidth fits "health-checking", so that columns hold still as stages pass.
	stageWidth     = 15
	leastNameWidth = 8
)

// liveView keeps a line for each open subject at the foot of the screen, and
// lets everything else scroll above them. It changes no terminal mode and
// leaves the cursor visible, so there is nothing to restore after a kill.
type liveView struct {
	out   io.Writer
	style Style
	// drawn is how many live lines are at the foot of the screen now.
	drawn int
	frame int
}

func (v *liveView) interval() time.Duration { return 100 * time.Millisecond }

func (v *liveView) clear() { v.redraw("", nil) }

func (v *liveView) show(e event.Event, w *work) {
	var mark string
	words := outcome(e)
	switch e.Kind {
	case event.Started, event.Progress:
		return // The next tick draws it.
	case event.Note:
		mark, words = v.style.Dim("·"), e.Message
	case event.Evidence:
		mark, words = v.style.Yellow("!"), e.Message
	case event.Finished:
		mark = v.style.Green("✓")
	case event.Failed:
		mark = v.style.Red("✗")
	default:
		mark = v.style.Yellow("…")
	}
	if e.Kind != event.Note && w.elapsed >= time.Second {
		words += " " + v.style.Dim("("+Duration(w.elapsed)+")")
	}
	if w.name != "" {
		words = v.style.Bold(w.name) + ": " + words
	}
	// The mark takes the place of the first space of the indent.
	// The next tick brings the live lines back, without this subject if it is done.
	v.redraw(mark+strings.TrimPrefix(v.style.Wrap(words, "  "), " ")+"\n", nil)
}

func (v *liveView) tick(open []*work) {
	height := usualHeight
	if width, rows, ok := terminalSize(v.out); ok {
		v.style.Width, height = width, rows
	}
	v.frame++
	// The cursor cannot climb above the screen, and what scrolled needs room too.
	room := max(1, height*2/3)
	var rest []*work
	if len(open) > room {
		open, rest = open[:room-1], open[room-1:]
	}
	// The last column stays empty: terminals disagree on whether filling it wraps.
	width := max(1, cmp.Or(v.style.Width, usualWidth)-1)
	lines := v.table(open, width)
	if len(rest) > 0 {
		lines = append(lines, "  "+v.style.Dim(others(rest)))
	} else if len(open) < room {
		lines = v.withWaiting(lines, open, room)
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	v.redraw("", lines)
}

// columns holds the widths that all the live lines share.
type columns struct {
	name, stage int
	// spare is what is left of the screen's width. It is negative if the columns do not fit.
	spare int
}

func measure(open []*work, width int) columns {
	c, counts := columns{stage: stageWidth}, 0
	for _, w := range open {
		c.name = max(c.name, ansi.StringWidth(w.name))
		c.stage = max(c.stage, ansi.StringWidth(w.Stage))
		counts = max(counts, len(strings.Join(tallies(w.Event), ", ")))
	}
	// Names get at most two fifths of the screen.
	c.name = min(c.name, max(leastNameWidth, width*2/5))
	const fixed = len("* ") + len("  verifying") + len("  ") + len(" 100%") + len("  59m59s") + len("  ")
	c.spare = width - fixed - c.name - c.stage - counts
	return c
}

// table returns a line for each subject, with as many columns as fit.
func (v *liveView) table(open []*work, width int) []string {
	widths := measure(open, width)
	lines := make([]string, len(open))
	for i, w := range open {
		lines[i] = v.row(w, widths)
	}
	return lines
}

func (v *liveView) row(w *work, widths columns) string {
	frames := []rune(spinner)
	name := v.style.Cyan(string(frames[v.frame%len(frames)])) + " " + v.style.Bold(Pad(shorten(w.name, widths.name), widths.name))
	percent := ""
	if w.Percent != nil {
		percent = fmt.Sprintf("%d%%", *w.Percent)
	}
	if widths.spare < 0 {
		return text.Join(" ", name, cmp.Or(w.Stage, w.Action), percent, v.style.Dim(Duration(w.elapsed)), fractions(w.Event))
	}
	gauge := fmt.Sprintf("%4s", percent)
	if widths.spare > barWidth {
		gauge = v.bar(w.Percent) + " " + gauge
	}
	return text.Join("  ", name, Pad(w.Action, len(event.Verifying)), Pad(w.Stage, widths.stage)+" "+gauge,
		v.style.Dim(fmt.Sprintf("%6s", Duration(w.elapsed))), strings.Join(tallies(w.Event), ", "))
}

// withWaiting adds, under each line and while there is room, what its subject is waiting for.
func (v *liveView) withWaiting(lines []string, open []*work, room int) []string {
	spare := room - len(lines)
	var out []string
	for i, w := range open {
		out = append(out, lines[i])
		if detail := text.Join(", ", text.Line(w.Message), waitingFor(w.Event)); detail != "" && spare > 0 {
			out = append(out, "    "+v.style.Dim(detail))
			spare--
		}
	}
	return out
}

func (v *liveView) bar(percent *int) string {
	if percent == nil {
		return strings.Repeat(" ", barWidth)
	}
	full := *percent * barWidth / 100
	return v.style.Cyan(strings.Repeat("━", full)) + v.style.Dim(strings.Repeat("─", barWidth-full))
}

// fractions is tallies for a narrow screen: "2/3".
func fractions(e event.Event) string {
	t := cmp.Or(e.Pods, e.Workloads, e.Nodes)
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d", t.Ready, t.Total)
}

// shorten cuts the start off a name, since names differ at the end.
func shorten(name string, width int) string {
	if over := ansi.StringWidth(name) - width; over > 0 {
		return ansi.TruncateLeft(name, over+1, "…")
	}
	return name
}

// redraw replaces the live lines with scrolled, which stays, and then lines.
// It is one write, and erases only after drawing, so that nothing flickers.
func (v *liveView) redraw(scrolled string, lines []string) {
	if scrolled == "" && len(lines) == 0 && v.drawn == 0 {
		return
	}
	var b strings.Builder
	if v.drawn > 0 {
		b.WriteString("\r" + ansi.CursorUp(v.drawn))
		if scrolled != "" {
			b.WriteString(ansi.EraseScreenBelow)
		}
	}
	b.WriteString(scrolled)
	for _, line := range lines {
		b.WriteString(line + ansi.EraseLineRight + "\n")
	}
	if v.drawn > 0 {
		b.WriteString(ansi.EraseScreenBelow)
	}
	v.drawn = len(lines)
	_, _ = io.WriteString(v.out, b.String())
}
