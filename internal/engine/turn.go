package engine

import "sync"

// A turn is a lock that may be held across requests. Unlike a sync.Mutex, it
// lets a fake clock move on while others wait for it.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take() (release func()) {
	t <- struct{}{}
	return func() { <-t }
}

// once is sync.OnceValue for a function that makes requests. Later callers wait their turn.
func once[T any](read func() T) func() T {
	reading, cached := newTurn(), sync.OnceValue(read)
	return func() T {
		defer reading.take()()
		return cached()
	}
}
