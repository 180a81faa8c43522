package testenv

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// build compiles slipway to a path that depends only on the checkout, so that
// the Go command can skip the link when nothing has changed. The lock keeps the
// test binaries of several packages from building it at once.
var build = sync.OnceValues(func() (path string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "slipway-tests", fmt.Sprintf("%.6x", sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	path = filepath.Join(dir, executable("slipway"))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/slipway")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building slipway: %w\n%s", err, output)
	}
	return path, nil
})

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Binary returns the path of the slipway binary, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Command prepares a program to run in dir: "slipway", or a peer such as
// "tofu". It is killed if it outlives the test.
func (e *Env) Command(dir, program string, args ...string) *exec.Cmd {
	e.t.Helper()
	var path string
	if program == "slipway" {
		path = Binary(e.t)
	} else {
		path = Peer(e.t, program)
	}
	// Under nohup or in the background, the program would inherit these as
	// ignored, and no test could stop it with them. Handling them undoes that.
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	cmd := exec.CommandContext(e.t.Context(), path, args...)
	cmd.Dir, cmd.Env = cmp.Or(dir, e.Home), e.Vars
	// A killed program's children may hold its output open.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code; -1 after a signal.
	Code int

	command string
}

// Output returns both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Want ends the test unless the program exited with code and printed each of the phrases.
func (r Result) Want(t testing.TB, code int, phrases ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit code %d: %s", code, r)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Output(), phrase) {
			t.Fatalf("want %q: %s", phrase, r)
		}
	}
	return r
}

func (r Result) String() string {
	return fmt.Sprintf("%s: exit %d\n--- stdout\n%s--- stderr\n%s", r.command, r.Code, r.Stdout, r.Stderr)
}

// Process is a program that has been started.
type Process struct {
	*os.Process
	wait func() Result
}

// Wait waits for the program to end. It may be called more than once.
func (p *Process) Wait() Result { return p.wait() }

// Spawn starts a command from Command, capturing its output.
func (e *Env) Spawn(cmd *exec.Cmd) *Process {
	e.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		e.t.Fatal(err)
	}
	p := &Process{cmd.Process, sync.OnceValue(func() Result {
		_ = cmd.Wait() // The exit code says how it went.
		command := filepath.Base(cmd.Path) + " " + strings.Join(cmd.Args[1:], " ")
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), command}
	})}
	e.t.Cleanup(func() { p.Wait() })
	return p
}

// Run runs a program in dir to its end.
func (e *Env) Run(dir, program string, args ...string) Result {
	e.t.Helper()
	return e.Spawn(e.Command(dir, program, args...)).Wait()
}

// Must is Run for a program that has to succeed.
func (e *Env) Must(dir, program string, args ...string) Result {
	e.t.Helper()
	result := e.Run(dir, program, args...)
	if result.Code != 0 {
		e.t.Fatal(result)
	}
	return result
}
