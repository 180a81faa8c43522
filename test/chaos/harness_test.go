// Package chaos runs slipway's commands against a simulator that misbehaves at
// random, and stops them at any request. A seed decides one story, and repeats
// exactly. What may be deleted is judged by the simulator's own record.
package chaos

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slipway/internal/cli"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

var (
	runs      = flag.Int("runs", 200, "how many seeds to try")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
)

// TestMain trades memory for time: a story's heap is small and short-lived.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

// speed is high enough for a create to take some tens of polls. Under synctest
// no real time passes either way.
const speed = 1500

// forSeeds calls test for each of count seeds, in parallel.
func forSeeds(t *testing.T, count int, test func(t *testing.T, seed uint64)) {
	for i := range uint64(max(1, count)) {
		seed := *firstSeed + i
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

// play runs a story on a fake clock, and returns the world as the story left it.
func play(t *testing.T, seed uint64, traced bool, story func(*world)) (w *world) {
	home := t.TempDir()
	// This timer is on the real clock. The fake one stops while anything waits for a sync.Mutex or sync.Once.
	watchdog := time.AfterFunc(time.Minute, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprintf("seed %d is stuck: look for a lock that is held across a request", seed))
	})
	defer watchdog.Stop()
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{Speed: speed})
		if err != nil {
			t.Fatal(err)
		}
		defer cloud.Close()
		w = &world{
			t: t, seed: seed, dice: newDice(seed), cloud: cloud, transport: cloud.Transport(),
			home: home, dir: filepath.Join(home, "infra"), traced: traced, oracle: newOracle(),
		}
		story(w)
	})
	return w
}

// dice makes a story's choices. Only the story's own goroutine may use it.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) upTo(n int) int   { return d.IntN(n) }
func (d dice) oneIn(n int) bool { return d.upTo(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.upTo(len(from))] }

// chance makes the choices for requests, which run concurrently. Each choice
// follows from what is asked and when, so their order does not matter.
type chance uint64

func (c chance) upTo(n int, about ...string) int {
	hash := fnv.New64a()
	for _, part := range about {
		hash.Write([]byte(part))
	}
	return int(rand.NewPCG(uint64(c)^hash.Sum64(), uint64(time.Now().UnixNano())).Uint64() % uint64(n))
}

// world is one story's cloud and folder.
type world struct {
	t         *testing.T
	seed      uint64
	dice      dice
	cloud     *sim.Cloud
	transport http.RoundTripper
	oracle    *oracle
	home, dir string
	// environ is added to the environment of every run.
	environ []string
	// failures is how many creates the cloud is set to fail for real.
	failures int

	mu  sync.Mutex
	log bytes.Buffer
	// trace has a line for each request and each exit code, if traced is set.
	trace  []string
	traced bool
}

func (w *world) logf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fmt.Fprintf(&w.log, format+"\n", args...)
}

// story returns all that has been logged so far.
func (w *world) story() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *world) tracef(format string, args ...any) {
	if w.traced {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.trace = append(w.trace, fmt.Sprint(time.Now().UnixNano(), " ", fmt.Sprintf(format, args...)))
	}
}

func (w *world) fatalf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\n\nseed %d: %s", w.story(), w.seed, fmt.Sprintf(format, args...))
}

// ending is how one run of a command went.
type ending struct {
	code   int
	killed bool
	output string
}

// run runs a command in this process, as on a new machine.
func (w *world) run(f fate, args ...string) ending {
	// A run that needs more than this has hung.
	ctx, kill := context.WithTimeout(context.Background(), 24*time.Hour/speed)
	defer kill()
	network := &network{world: w, fate: f, kill: kill}
	output := new(transcript)
	environ := append(sim.Environ("http://"+testenv.Refused, speed),
		"GOOGLE_PROJECT="+testenv.Project, "HOME="+w.home, "KUBECONFIG="+filepath.Join(w.home, "kubeconfig"))
	code := cli.Run(ctx, cli.Process{
		Args: args, In: strings.NewReader(""), Out: output, Err: output, Network: network, Environ: append(environ, w.environ...),
		Interrupts: func(to chan<- os.Signal) func() {
			network.interrupts = to
			return func() {}
		},
	})
	end := ending{code: code, killed: network.isDead(), output: output.String()}
	w.logf("$ slipway %s  (fate %+v)\n%sexit %d\n", strings.Join(args, " "), f, end.output, code)
	if !end.killed {
		w.tracef("exit %d", code)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		w.t.Errorf("%s\n\nseed %d: a run hung", w.story(), w.seed)
	}
	return end
}

// transcript collects what a run prints on both streams.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
