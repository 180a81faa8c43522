package ui

import (
	"io"
	"sync"
)

// CheckedWriter remembers the first write that failed. Views print without
// looking at errors, and the command asks once whether all of it arrived.
type CheckedWriter struct {
	Out io.Writer

	mu  sync.Mutex
	err error
}

func (w *CheckedWriter) Write(b []byte) (int, error) {
	n, err := w.Out.Write(b)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = err
	}
	return n, err
}

// Err returns the error of the first write that failed, or nil.
func (w *CheckedWriter) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
