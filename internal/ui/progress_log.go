package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/track/event"
)

const (
	// heartbeat is how long a subject may go unmentioned in a log, in modelled time.
	heartbeat = 30 * time.Second
	// fastestHeartbeat keeps a sped-up clock from flooding the log.
	fastestHeartbeat = 5 * time.Second
	// heartbeatLines is how many subjects one heartbeat lists.
	heartbeatLines = 10
)

// plainView prints a line when something changes, and a heartbeat when nothing
// has. Each line is one write, so it can share a stream with another program.
type plainView struct {
	out  io.Writer
	opts ProgressOptions
	// lastProblem is the last error that was printed in full.
	lastProblem string
}

func (v *plainView) period() time.Duration {
	return max(v.opts.Clock.Wall(heartbeat), fastestHeartbeat)
}

// interval looks several times in a period, so that no heartbeat comes much too late.
func (v *plainView) interval() time.Duration { return v.period() / 3 }

func (v *plainView) clear() {}

func (v *plainView) show(e event.Event, w *work) {
	style := v.opts.Style
	if e.Kind == event.Evidence || e.Kind == event.Failed {
		e.Message = v.unlessRepeated(e.Message)
	}
	switch e.Kind {
	case event.Started, event.Progress:
		v.print(w, state(e))
	case event.Note:
		v.line(w.name, "note: "+e.Message)
	case event.Evidence:
		v.line(w.name, style.Yellow("problem:")+" "+e.Message)
	default:
		v.print(w, outcome(e))
	}
}

// unlessRepeated returns an error, or a reference to it if it is long and was the
// last to be printed. GKE gives one error for a cluster, its pool and their operation.
func (v *plainView) unlessRepeated(problem string) string {
	const long = 200
	if len(problem) > long && problem == v.lastProblem {
		return "the same error as above"
	}
	v.lastProblem = problem
	return problem
}

func (v *plainView) tick(open []*work) {
	var quiet []*work
	for _, w := range open {
		if time.Since(w.shown) >= v.period() {
			quiet = append(quiet, w)
			w.shown = time.Now()
		}
	}
	for i, w := range quiet {
		if i == heartbeatLines {
			v.line("", others(quiet[i:]))
			return
		}
		v.print(w, "still "+state(w.Event))
	}
}

func (v *plainView) print(w *work, words string) {
	w.shown = time.Now()
	if w.elapsed >= time.Second {
		words += " [" + Duration(w.elapsed) + "]"
	}
	v.line(w.name, words)
}

func (v *plainView) line(name, words string) {
	// Further lines of a server's words carry the name too, so that none can pass
	// for another program's output or a CI runner's command.
	start := v.opts.Prefix + v.opts.Style.Bold(name)
	if name != "" {
		start += ": "
	} else {
		words = strings.ReplaceAll(words, "\n", " ")
	}
	_, _ = io.WriteString(v.out, start+strings.ReplaceAll(words, "\n", "\n"+start+"  ")+"\n")
}

// state returns "creating, deploying 55%, 2 of 3 nodes".
func state(e event.Event) string {
	stage := e.Stage
	if e.Percent != nil {
		stage = text.Join(" ", stage, fmt.Sprintf("%d%%", *e.Percent))
	}
	parts := append([]string{cmp.Or(e.Action, event.Waiting), stage}, tallies(e)...)
	return text.Join(", ", append(parts, text.Line(e.Message), waitingFor(e))...)
}

// jsonView prints one event a line.
type jsonView struct{ w io.Writer }

func (v jsonView) show(e event.Event, w *work) {
	_ = JSONLine(v.w, struct {
		Time time.Time `json:"time"`
		event.Event
		Elapsed int `json:"elapsed_seconds"`
	}{time.Now().UTC().Truncate(time.Millisecond), e, int(max(w.elapsed, 0) / time.Second)})
}

func (jsonView) tick([]*work)            {}
func (jsonView) interval() time.Duration { return 0 }
func (jsonView) clear()                  {}
