package ui

import (
	"cmp"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/internal/base/clock"
	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// ProgressOptions chooses a view. The zero value gives plain lines.
type ProgressOptions struct {
	// Style gives the live view if it is a terminal's.
	Style Style
	Clock clock.Clock
	// JSON prints one event a line, whatever the Style.
	JSON bool
	// Plain prints whole lines even on a terminal, for a screen that another
	// program is writing to as well.
	Plain bool
	// Prefix starts each plain line, such as "slipway: ".
	Prefix string
}

// Progress shows events as they happen. While no work is open it draws
// nothing, so the terminal is free for a prompt.
type Progress struct {
	clock clock.Clock
	stop  chan struct{}

	mu     sync.Mutex
	view   progressView
	open   map[spec.ID]*work
	names  map[string]spec.ID
	said   map[remark]bool
	closed bool
}

// progressView is one way to show progress. Its methods are called one at a time.
type progressView interface {
	// show reports e, which has already been applied to w.
	show(e event.Event, w *work)
	// tick is called every interval with the work that is open, in order.
	tick(open []*work)
	interval() time.Duration
	// clear removes whatever the view would otherwise draw over.
	clear()
}

// work is what is known of one subject.
type work struct {
	// Event is the latest state, cleaned.
	event.Event
	name    string
	elapsed time.Duration
	// shown is when the plain view last mentioned it.
	shown time.Time
}

// remark identifies a note or a piece of evidence, which is shown only once.
type remark struct {
	subject spec.ID
	message string
}

// NewProgress returns a view that writes to w until it is closed.
func NewProgress(w io.Writer, opts ProgressOptions) *Progress {
	p := &Progress{
		clock: opts.Clock,
		stop:  make(chan struct{}),
		open:  map[spec.ID]*work{},
		names: map[string]spec.ID{},
		said:  map[remark]bool{},
	}
	switch {
	case opts.JSON:
		p.view = jsonView{w}
	case opts.Style.Terminal && !opts.Plain:
		p.view = &liveView{out: w, style: opts.Style}
	default:
		p.view = &plainView{out: w, opts: opts}
	}
	if every := p.view.interval(); every > 0 {
		go p.run(every)
	}
	return p
}

func (p *Progress) run(every time.Duration) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
			p.tick()
		}
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	open := slices.SortedFunc(maps.Values(p.open), func(a, b *work) int {
		x, y := a.Subject, b.Subject
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Location, y.Location),
			cmp.Compare(x.Project, y.Project), cmp.Compare(x.Pool, y.Pool))
	})
	for _, w := range open {
		w.elapsed = p.clock.Since(w.Since)
	}
	p.view.tick(open)
}

// Emit is the event.Sink of the view. A Progress event is a whole snapshot:
// only the action and the time of the start carry over from earlier events.
func (p *Progress) Emit(e event.Event) {
	e = cleaned(e)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	w := p.open[e.Subject]
	if w == nil {
		w = &work{name: p.name(e.Subject)}
	}
	e = w.complete(e)
	w.elapsed = p.clock.Since(e.Since)
	isNews := p.record(e, w)
	if isNews {
		p.view.show(e, w)
	}
}

// complete gives an event the action and the starting time of the work that it belongs to.
func (w *work) complete(e event.Event) event.Event {
	if e.Kind != event.Started {
		e.Action, e.Since = cmp.Or(e.Action, w.Action), cmp.Or(e.Since, w.Since)
	}
	if e.Since.IsZero() {
		e.Since = time.Now()
	}
	return e
}

// record applies an event to the open work, and reports whether it tells anything new.
func (p *Progress) record(e event.Event, w *work) (isNews bool) {
	switch e.Kind {
	case event.Started, event.Progress:
		repeat := w.Event
		repeat.Kind, repeat.Since = event.Progress, e.Since
		isNews = p.open[e.Subject] == nil || !reflect.DeepEqual(repeat, e)
		w.Event, p.open[e.Subject] = e, w
		return isNews
	case event.Note, event.Evidence:
		key := remark{e.Subject, e.Message}
		isNews = !p.said[key]
		p.said[key] = true
		return isNews
	}
	delete(p.open, e.Subject)
	if len(p.open) == 0 {
		p.view.clear()
	}
	return true
}

// Close ends the view and leaves the cursor at the start of a clean line.
// Later events are dropped. It may be called more than once.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.stop)
		p.view.clear()
	}
}

// Above returns a writer for whole lines that must reach w, which may be on
// the same screen, while work is open.
func (p *Progress) Above(w io.Writer) io.Writer { return above{p, w} }

type above struct {
	progress *Progress
	out      io.Writer
}

func (a above) Write(b []byte) (int, error) {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.view.clear()
	return a.out.Write(b)
}

// name returns the short name of id, or a longer one if another cluster has it.
func (p *Progress) name(id spec.ID) string {
	first, seen := p.names[id.Cluster]
	switch {
	case !seen:
		p.names[id.Cluster] = id
	case first.Project != id.Project:
		return text.Line(id.Project + "/" + id.Location + "/" + id.Name())
	case first.Location != id.Location:
		return text.Line(id.Location + "/" + id.Name())
	}
	return text.Line(id.Name())
}

// cleaned returns a copy of e that is safe to print and shares no memory with it.
func cleaned(e event.Event) event.Event {
	e.Action, e.Stage = text.Line(e.Action), text.Line(e.Stage)
	e.Message = strings.TrimSpace(redact.String(text.Clean(e.Message)))
	if e.Percent != nil {
		e.Percent = new(min(max(*e.Percent, 0), 100))
	}
	e.Nodes, e.Workloads, e.Pods = cleanedTally(e.Nodes), cleanedTally(e.Workloads), cleanedTally(e.Pods)
	return e
}

func cleanedTally(t *event.Tally) *event.Tally {
	if t == nil {
		return nil
	}
	clean := &event.Tally{Ready: t.Ready, Total: t.Total}
	for _, name := range t.Waiting {
		clean.Waiting = append(clean.Waiting, text.Line(name))
	}
	return clean
}
