package process

import (
	"context"
	"os"
	"syscall"
)

// Become runs the program at path in our place, and returns its exit code.
func Become(path string, args, environ []string) (int, error) {
	return Attend(context.Background(), path, args, environ, os.Stdin, os.Stdout, os.Stderr)
}

func stopSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// witness has nothing to find out on Windows, where a console's events reach
// every process attached to it.
type witness struct{}

func newWitness() *witness { return &witness{} }

func (*witness) saw(os.Signal) bool { return true }

func (*witness) dismiss() {}
