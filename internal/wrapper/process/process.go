// Package process runs the user's Terraform so that it behaves as if the shell
// had started it: in our process group, and with each signal delivered once.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
)

// ErrInterrupted is why a Supervisor's context ends.
var ErrInterrupted = errors.New("interrupted")

// Find returns the program called name on path, a list such as $PATH. It passes
// over whatever would only lead back to slipway: a link to it, or a script that
// stands in for an alias.
func Find(name, path string) (string, error) {
	executable, _ := os.Executable()
	self, _ := os.Stat(executable)
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		found, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if info, err := os.Stat(found); err == nil && !os.SameFile(self, info) && !callsSlipway(found, info.Size(), name) {
			return found, nil
		}
	}
	return "", fmt.Errorf("there is no %s on PATH", name)
}

// largestScript is far below the size of any real Terraform.
const largestScript = 64 << 10

func callsSlipway(path string, size int64, name string) bool {
	if size > largestScript {
		return false
	}
	script, _ := os.ReadFile(path)
	return regexp.MustCompile(`(?im)^[^#\n]*slipway(\.exe)?\}?["']?[ \t]+` + regexp.QuoteMeta(name) + `\b`).Match(script)
}

// Attend runs the program at path to its end, and returns its exit code.
func Attend(ctx context.Context, path string, args, environ []string, in io.Reader, out, errOut io.Writer) (int, error) {
	s, _ := Supervise(ctx)
	defer s.Close()
	cmd := exec.Command(path, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environ, in, out, errOut
	return s.Run(cmd)
}

// Supervisor runs commands, one at a time, and takes over the signals that ask
// a program to stop. After the first such signal it starts nothing more.
type Supervisor struct {
	signals chan os.Signal
	pipes   chan os.Signal
	cancel  context.CancelCauseFunc
	done    chan struct{}

	mu      sync.Mutex
	child   *os.Process
	witness *witness
	stopped bool
}

// Supervise returns a Supervisor, and a context that ends at the first signal.
func Supervise(ctx context.Context) (*Supervisor, context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &Supervisor{signals: make(chan os.Signal, 4), pipes: make(chan os.Signal, 1), cancel: cancel, done: make(chan struct{})}
	signal.Notify(s.signals, stopSignals()...)
	// A reader that has gone must not kill us while Terraform is at work.
	signal.Notify(s.pipes, syscall.SIGPIPE)
	go s.relay()
	return s, ctx
}

func (s *Supervisor) relay() {
	defer close(s.done)
	var shared os.Signal
	echoes := 0
	for sig := range s.signals {
		// A sender that signals us and then our group has meant one signal.
		if echoes--; echoes >= 0 && sig == shared {
			continue
		}
		s.mu.Lock()
		s.stopped = true
		s.cancel(ErrInterrupted)
		// Terraform takes a second interrupt as an order to quit without saving
		// its state, so a signal that it has already had must not be repeated.
		switch {
		case s.child == nil:
		case s.witness.saw(sig):
			shared, echoes = sig, len(s.signals)
		default:
			_ = s.child.Signal(sig) // It may just have ended.
		}
		s.mu.Unlock()
	}
}

// Close gives the signals back.
func (s *Supervisor) Close() {
	signal.Stop(s.signals)
	signal.Stop(s.pipes)
	close(s.signals)
	<-s.done
	s.witness.dismiss()
	s.cancel(nil)
}

// Run runs cmd and returns its exit code. It returns ErrInterrupted, and runs
// nothing, once a signal has come.
func (s *Supervisor) Run(cmd *exec.Cmd) (int, error) {
	if err := s.start(cmd); err != nil {
		return 1, err
	}
	err := cmd.Wait()
	s.mu.Lock()
	s.child = nil
	s.mu.Unlock()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) && !errors.Is(err, exec.ErrWaitDelay) {
		return 1, err
	}
	return exitCode(cmd.ProcessState), nil
}

func (s *Supervisor) start(cmd *exec.Cmd) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return ErrInterrupted
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.child = cmd.Process
	// The first witness starts after the child, so whatever it sees, the child saw.
	if s.witness == nil {
		s.witness = newWitness()
	}
	return nil
}
