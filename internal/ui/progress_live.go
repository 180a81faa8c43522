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
	stageWidth = 15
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
	// The next tick brings the live lines back, without this subject if it is done.
	v.redraw(mark+v.style.Wrap(words, "  ")[1:]+"\n", nil)
}

func (v *liveView) tick(open []*work) {
	height := 24
	if columns, rows, ok := terminalSize(v.out); ok {
		v.style.Width, height = columns, rows
	}
	v.frame++
	// The cursor cannot climb above the screen, and what scrolled needs room too.
	room := max(1, height*2/3)
	var rest []*work
	if len(open) > room {
		open, rest = open[:room-1], open[room-1:]
	}
	// The last column stays empty: terminals disagree on whether filling it wraps.
	width := max(1, cmp.Or(v.style.Width, 80)-1)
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

// table returns a line for each subject, with as many columns as fit.
func (v *liveView) table(open []*work, width int) []string {
	nameWidth, stages, tail := 0, stageWidth, 0
	for _, w := range open {
		nameWidth = max(nameWidth, ansi.StringWidth(w.name))
		stages = max(stages, ansi.StringWidth(w.Stage))
		tail = max(tail, len(strings.Join(tallies(w.Event), ", ")))
	}
	nameWidth = min(nameWidth, max(8, width*2/5))
	const fixed = len("* ") + len("  verifying") + len("  ") + len(" 100%") + len("  59m59s") + len("  ")
	spare := width - fixed - nameWidth - stages - tail

	frames := []rune(spinner)
	mark := v.style.Cyan(string(frames[v.frame%len(frames)]))
	lines := make([]string, len(open))
	for i, w := range open {
		name := mark + " " + v.style.Bold(Pad(shorten(w.name, nameWidth), nameWidth))
		percent := ""
		if w.Percent != nil {
			percent = fmt.Sprintf("%d%%", *w.Percent)
		}
		if spare < 0 {
			lines[i] = text.Join(" ", name, cmp.Or(w.Stage, w.Action), percent, v.style.Dim(Duration(w.elapsed)), fractions(w.Event))
			continue
		}
		gauge := fmt.Sprintf("%4s", percent)
		if spare > barWidth {
			gauge = v.bar(w.Percent) + " " + gauge
		}
		lines[i] = text.Join("  ", name, Pad(w.Action, len("verifying")), Pad(w.Stage, stages)+" "+gauge,
			v.style.Dim(fmt.Sprintf("%6s", Duration(w.elapsed))), strings.Join(tallies(w.Event), ", "))
	}
	return lines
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
