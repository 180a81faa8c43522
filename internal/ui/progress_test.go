package ui

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"slipway/internal/base/clock"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

var demoCluster = spec.ID{Project: "p", Location: "us-east4", Cluster: "demo"}

// recording keeps what a view writes.
type recording struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *recording) Write(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(b)
}

func (r *recording) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// screen replays the recording as a terminal of unlimited width would, spinners as "*".
func (r *recording) screen(t *testing.T) []string {
	t.Helper()
	rows, row, column := [][]rune{nil}, 0, 0
	for rest := r.String(); rest != ""; {
		token, _, n, _ := ansi.DecodeSequence(rest, ansi.NormalState, nil)
		rest = rest[n:]
		switch up := 1; {
		case token == "\r":
			column = 0
		case token == "\n":
			if row, column = row+1, 0; row == len(rows) {
				rows = append(rows, nil)
			}
		case token == ansi.EraseLineRight:
			rows[row] = rows[row][:column]
		case token == ansi.EraseScreenBelow:
			rows = append(rows[:row], rows[row][:column])
		case token[0] == ansi.ESC && strings.HasSuffix(token, "A"):
			_, _ = fmt.Sscanf(token, "\x1b[%dA", &up)
			row -= up
		case token[0] < ' ':
			t.Fatalf("unexpected control sequence %q", token)
		default:
			if strings.Contains(spinner, token) {
				token = "*"
			}
			rows[row] = append(append(rows[row][:column:column], []rune(token)[0]), rows[row][min(column+1, len(rows[row])):]...)
			column++
		}
	}
	var lines []string
	for _, runes := range rows[:len(rows)-1] {
		lines = append(lines, string(runes))
	}
	return lines
}

func watchProgress(t *testing.T, opts ProgressOptions, run func(*testing.T, *Progress, *recording)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var out recording
		p := NewProgress(&out, opts)
		defer p.Close()
		run(t, p, &out)
	})
}

func letPass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func (r *recording) lines() []string {
	return strings.Split(strings.TrimSuffix(r.String(), "\n"), "\n")
}

func TestLogHasALineOnChangeAndAHeartbeat(t *testing.T) {
	watchProgress(t, ProgressOptions{Prefix: "slipway: "}, func(t *testing.T, p *Progress, out *recording) {
		p.Emit(event.Event{Kind: event.Started, Subject: demoCluster, Action: "creating"})
		letPass(10 * time.Second)
		for range 35 {
			p.Emit(event.Event{Kind: event.Progress, Subject: demoCluster, Stage: "deploying", Percent: new(55), Nodes: &event.Tally{Ready: 1, Total: 3}})
			p.Emit(event.Event{Kind: event.Evidence, Subject: demoCluster, Message: "out of \x1b[31mCPUs\n::error::forged"})
			letPass(time.Second)
		}
		p.Emit(event.Event{Kind: event.Finished, Subject: demoCluster})
		letPass(time.Hour)
		wantLines(t, out.lines(),
			"slipway: demo: creating",
			"slipway: demo: creating, deploying 55%, 1 of 3 nodes [10s]",
			"slipway: demo: problem: out of CPUs",
			"slipway: demo:   ::error::forged",
			"slipway: demo: still creating, deploying 55%, 1 of 3 nodes [40s]",
			"slipway: demo: created [45s]")
	})
}

func TestElapsedTimeIsModelledAndCountsFromTheRealStart(t *testing.T) {
	watchProgress(t, ProgressOptions{Clock: clock.Clock{Speed: 60}}, func(t *testing.T, p *Progress, out *recording) {
		p.Emit(event.Event{Kind: event.Started, Subject: demoCluster, Action: "creating", Since: time.Now().Add(-2 * time.Second)})
		letPass(time.Second)
		p.Emit(event.Event{Kind: event.Detached, Subject: demoCluster})
		wantLines(t, out.lines(), "demo: creating [2m00s]", "demo: still creating [3m00s]")
	})
}

func TestClustersOfOneNameAreToldApart(t *testing.T) {
	watchProgress(t, ProgressOptions{}, func(t *testing.T, p *Progress, out *recording) {
		for _, id := range []spec.ID{demoCluster, {Project: "p", Location: "eu", Cluster: "demo", Pool: "a"}, {Project: "q", Location: "eu", Cluster: "demo"}} {
			p.Emit(event.Event{Kind: event.Failed, Subject: id, Action: "deleting", Message: "no"})
		}
		wantLines(t, out.lines(), "demo: failed while deleting: no", "eu/demo/a: failed while deleting: no", "q/eu/demo: failed while deleting: no")
	})
}

func TestJSONIsOneCleanEventALine(t *testing.T) {
	watchProgress(t, ProgressOptions{JSON: true, Style: Style{Terminal: true, Color: true}}, func(t *testing.T, p *Progress, out *recording) {
		p.Emit(event.Event{Kind: event.Started, Subject: demoCluster, Action: "creating"})
		letPass(90 * time.Second)
		p.Emit(event.Event{Kind: event.Progress, Subject: demoCluster, Percent: new(0), Message: "a\x1b]0;x\a\nb"})
		const subject = `"subject":{"project":"p","location":"us-east4","cluster":"demo"},"action":"creating"`
		wantLines(t, out.lines(),
			`{"time":"2000-01-01T00:00:00Z","event":"started",`+subject+`,"elapsed_seconds":0}`,
			`{"time":"2000-01-01T00:01:30Z","event":"progress",`+subject+`,"percent":0,"message":"a\nb","elapsed_seconds":90}`)
		if !json.Valid([]byte(out.lines()[1])) {
			t.Error("not JSON")
		}
	})
}

func TestTerminalKeepsLiveLinesBelowWhatScrolls(t *testing.T) {
	watchProgress(t, ProgressOptions{Style: Style{Terminal: true, Width: 100}}, func(t *testing.T, p *Progress, out *recording) {
		pool := demoCluster.WithPool("web")
		p.Emit(event.Event{Kind: event.Started, Subject: pool, Action: "creating", Nodes: &event.Tally{Ready: 2, Total: 3, Waiting: []string{"n3"}}})
		p.Emit(event.Event{Kind: event.Started, Subject: demoCluster, Action: "creating", Stage: "deploying", Percent: new(55)})
		letPass(65 * time.Second)
		p.Emit(event.Event{Kind: event.Evidence, Subject: pool, Message: "no stock"})
		_, _ = fmt.Fprintln(p.Above(out), "a result")
		letPass(time.Second)
		wantLines(t, out.screen(t),
			"! demo/web: no stock (1m05s)",
			"a result",
			"* demo      creating   deploying       ━━━━━━──────  55%   1m06s",
			"* demo/web  creating                                       1m06s  2 of 3 nodes",
			"    waiting for n3")

		p.Emit(event.Event{Kind: event.Finished, Subject: demoCluster})
		p.Emit(event.Event{Kind: event.Failed, Subject: pool, Message: "gave up"})
		wantLines(t, out.screen(t), "! demo/web: no stock (1m05s)", "a result",
			"✓ demo: created (1m06s)", "✗ demo/web: failed while creating: gave up (1m06s)")

		before := out.String()
		letPass(time.Minute)
		if out.String() != before {
			t.Error("the view drew with no work open, which would spoil a prompt")
		}
	})
}

func TestTerminalFitsAFleetAtAnyWidth(t *testing.T) {
	for _, width := range []int{1, 10, 30, 60, 80, 200} {
		watchProgress(t, ProgressOptions{Style: Style{Terminal: true, Width: width}}, func(t *testing.T, p *Progress, out *recording) {
			for i := range 1000 {
				id := demoCluster.WithPool(fmt.Sprintf("a-pool-with-quite-a-long-name-%03d", i))
				p.Emit(event.Event{Kind: event.Started, Subject: id, Action: "creating", Percent: new(250), Nodes: &event.Tally{Total: 3}})
			}
			letPass(time.Second)
			lines := out.screen(t)
			if len(lines) != 16 {
				t.Errorf("width %d: %d lines, want two thirds of 24", width, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > max(width-1, 1) {
					t.Errorf("width %d: %q would wrap", width, line)
				}
			}
			if width >= 60 && (lines[15] != "  and 985 more: 985 creating" || !strings.Contains(lines[0], "-000") || !strings.Contains(lines[0], "100%")) {
				t.Errorf("width %d:\n%s", width, strings.Join(lines, "\n"))
			}
			p.Close()
			wantLines(t, out.screen(t))
		})
	}
}

func TestHeartbeatOfAFleetIsShort(t *testing.T) {
	watchProgress(t, ProgressOptions{}, func(t *testing.T, p *Progress, out *recording) {
		for i := range 500 {
			p.Emit(event.Event{Kind: event.Started, Subject: demoCluster.WithPool(fmt.Sprint(i)), Action: "deleting"})
		}
		letPass(45 * time.Second)
		wantLines(t, out.lines()[500+heartbeatLines:], "and 490 more: 490 deleting")
	})
}

func TestWrapKeepsWordsWhole(t *testing.T) {
	got := Style{Width: 20}.Wrap("see --a-very-long-hyphenated-flag for more of it\nnext", "  ")
	wantLines(t, strings.Split(got, "\n"), "  see", "  --a-very-long-hyphenated-flag", "  for more of it", "  next")
}

func TestColourNeedsATerminalThatWantsIt(t *testing.T) {
	if got := StyleFor(new(recording), nil); got != (Style{}) {
		t.Errorf("a log got %+v", got)
	}
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer func() { _ = terminal.Close() }()
	if _, _, ok := terminalSize(terminal); !ok {
		t.Skip("this system's pseudo-terminal is not a terminal until its other end is open")
	}
	for variable, want := range map[string]Style{
		"NO_COLOR=":  {Terminal: true, Color: true, Width: 80},
		"NO_COLOR=1": {Terminal: true, Width: 80},
		"TERM=dumb":  {},
	} {
		if got := StyleFor(terminal, []string{variable}); got != want {
			t.Errorf("%s: got %+v", variable, got)
		}
	}
}
