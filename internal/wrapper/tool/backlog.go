package tool

import (
	"io"
	"sync"
)

// backlog passes output on to a reader that may be slow or gone, such as a pager.
// Terraform's pipe is thus always read at once. Otherwise a reader that has gone
// would kill Terraform before it has saved its state, and a slow one would miss
// what is still in the pipe when outputGrace ends.
type backlog struct {
	// written wakes the goroutine that passes the output on, which closes done when it ends.
	written, done chan struct{}

	mu      sync.Mutex
	waiting []byte
}

func newBacklog(out io.Writer) *backlog {
	b := &backlog{written: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(b.done)
		for range b.written {
			_, _ = out.Write(b.take())
		}
	}()
	return b
}

// Write neither waits nor fails.
func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 && len(p) > 0 {
		b.written <- struct{}{} // There is room: the last wake-up was received before waiting was emptied.
	}
	b.waiting = append(b.waiting, p...)
	return len(p), nil
}

func (b *backlog) take() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.waiting
	b.waiting = nil
	return taken
}

// drain returns once everything has been passed on. No Write may follow it.
func (b *backlog) drain() {
	close(b.written)
	<-b.done
}
