// Package process runs the user's Terraform so that it behaves as if the shell
// had started it: in our process group, and with each signal delivered once.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

// ErrInterrupted is why a Supervisor's context ends.
var ErrInterrupted = errors.New("interrupted")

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
	var toGroup os.Signal
	// repeats counts the signals that were queued when one was found to have gone
	// to the whole group. A sender that signals us and then our group means one signal.
	repeats := 0
	for sig := range s.signals {
		repeats--
		if repeats >= 0 && sig == toGroup {
			continue
		}
		if s.deliver(sig) {
			toGroup, repeats = sig, len(s.signals)
		}
	}
}

// deliver stops the run, and passes sig on to the child unless the whole group
// has had it. Terraform takes a second interrupt as an order to quit without
// saving its state.
func (s *Supervisor) deliver(sig os.Signal) (groupHadIt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.cancel(ErrInterrupted)
	if s.child == nil {
		return false
	}
	if s.witness.saw(sig) {
		return true
	}
	_ = s.child.Signal(sig) // It may just have ended.
	return false
}

// Resume lets commands start although a signal has come. Another signal stops them again.
func (s *Supervisor) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = false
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
	if cmd.ProcessState == nil {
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
