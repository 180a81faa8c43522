package gcp

import (
	"context"
	"sync"
	"time"
)

// anyTime accepts a read however old.
var anyTime time.Time

// memo shares the result of a read between all who ask for it.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	done  chan struct{}
	began time.Time
	value V
	err   error
	// abandoned is true if the reader's context ended, so that err says
	// nothing to the others.
	abandoned bool
}

// get returns the result of a read that began after the given time, calling
// read if there is none. Reads of one key never overlap.
func (m *memo[K, V]) get(ctx context.Context, key K, after time.Time, read func() (V, error)) (V, error) {
	var rejected *entry[V]
	for {
		e, mine := m.current(key, rejected)
		if mine {
			e.value, e.err = read()
			e.abandoned = e.err != nil && ctx.Err() != nil
			close(e.done)
			return e.value, e.err
		}
		select {
		case <-e.done:
			// A read that follows a rejected one began after this call did.
			recent := e.began.After(after) || rejected != nil
			if recent && !e.abandoned {
				return e.value, e.err
			}
			rejected = e
		case <-ctx.Done():
			var zero V
			return zero, context.Cause(ctx)
		}
	}
}

// current returns the latest read of a key. If there is none, or it is the
// rejected one, it starts another, which the caller must then make.
func (m *memo[K, V]) current(key K, rejected *entry[V]) (e *entry[V], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[key] != rejected {
		return m.entries[key], false
	}
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	m.entries[key] = &entry[V]{done: make(chan struct{}), began: time.Now()}
	return m.entries[key], true
}
