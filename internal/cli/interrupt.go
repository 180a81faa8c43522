package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errInterrupted = errors.New("interrupted")

// Signals is the Process.Interrupts of a real process: Ctrl-C and SIGTERM.
func Signals(to chan<- os.Signal) (stop func()) {
	signal.Notify(to, os.Interrupt, syscall.SIGTERM)
	return func() { signal.Stop(to) }
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends, with
// errInterrupted as its cause. A second one kills the process as usual.
func (a *app) interruptible(ctx context.Context) context.Context {
	if a.Interrupts == nil {
		return ctx
	}
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	stop := a.Interrupts(signals)
	go func() {
		defer stop()
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	a.onExit(func() { cancel(nil) })
	return ctx
}

// withTimeout returns a context that ends after --timeout, in wall time. Zero is no limit.
func (a *app) withTimeout(ctx context.Context, timeout time.Duration) context.Context {
	if timeout <= 0 {
		return ctx
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the --timeout of %s has passed", timeout))
	a.onExit(cancel)
	return ctx
}
