//go:build unix

package process

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Become replaces this process with the program at path. It returns only if
// that fails.
func Become(path string, args, environ []string) (int, error) {
	return 1, &os.PathError{Op: "exec", Path: path, Err: syscall.Exec(path, append([]string{path}, args...), environ)}
}

func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup, which Terraform should inherit.
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// exitCode is the code that a shell would report.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// witness tells a signal sent to the whole process group, such as a terminal's
// Ctrl-C, from one sent to slipway alone. A Go program cannot ask who sent a
// signal, so an idle cat sits in the group: only the first kind kills it. It
// reads a pipe from us, and so never outlives us.
type witness struct {
	cat   *exec.Cmd
	input io.Closer
}

// groupDelay allows for senders, such as timeout(1), that signal a process and
// then its group.
const groupDelay = 50 * time.Millisecond

func newWitness() *witness {
	for _, name := range []string{"/bin/cat", "cat"} {
		cat := exec.Command(name)
		if input, err := cat.StdinPipe(); err == nil && cat.Start() == nil {
			return &witness{cat, input}
		}
	}
	return &witness{}
}

// saw reports whether the group got sig, and gets ready for the next signal.
func (w *witness) saw(sig os.Signal) bool {
	if w.cat == nil {
		return sig != syscall.SIGTERM && inForeground()
	}
	time.Sleep(groupDelay)
	old := *w
	*w = *newWitness()
	old.dismiss()
	return !old.cat.ProcessState.Exited()
}

func (w *witness) dismiss() {
	if w != nil && w.cat != nil {
		w.input.Close()
		_ = w.cat.Wait() // How it ended is read from its ProcessState.
	}
}

// inForeground reports whether a terminal's signals reach this process group.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	ours, _ := unix.Getpgid(0)
	return err == nil && foreground == ours
}
