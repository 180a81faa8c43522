package kube

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotListed is what a Mirror gives until its first list has ended.
var ErrNotListed = errors.New("the first list has not ended")

// restPerList keeps a mirror that cannot watch from listing all the time: it
// rests for this many times as long as a list took.
const restPerList = 3

// Mirror is a copy of a collection that a watch keeps current. An object that
// changes is replaced, never edited, so readers may keep what they are given.
type Mirror[T any] struct {
	Query Query
	// Key tells the objects apart.
	Key func(*T) string
	// Changed is called after each change to the copy or to its error.
	Changed func()

	mu      sync.Mutex
	objects map[string]*T
	err     error
}

// Objects returns the copy, in no order. After an error it is out of date.
func (m *Mirror[T]) Objects() ([]*T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil && m.err == nil {
		return nil, ErrNotListed
	}
	return slices.Collect(maps.Values(m.objects)), m.err
}

// Run keeps the copy current until ctx ends. It lists, then watches, and starts
// again whenever the watch ends, at most once in each interval. A server that
// allows no watch is therefore polled.
func (m *Mirror[T]) Run(ctx context.Context, client *Client, interval time.Duration) {
	for ctx.Err() == nil {
		began := time.Now()
		version, err := m.list(ctx, client)
		rest := max(interval, restPerList*time.Since(began))
		if err == nil {
			m.watch(ctx, client, version)
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest - time.Since(began)):
		}
	}
}

func (m *Mirror[T]) list(ctx context.Context, client *Client) (version string, err error) {
	objects := map[string]*T{}
	version, err = list(ctx, client, m.Query, func(object *T) { objects[m.Key(object)] = object })
	m.edit(func() {
		m.err = err
		if err == nil {
			m.objects = objects
		}
	})
	return version, err
}

// watch applies changes until the stream ends. Why it ended does not matter,
// since the next list shows whether the server still answers.
func (m *Mirror[T]) watch(ctx context.Context, client *Client, version string) {
	request := client.request(http.MethodGet, m.Query).Param("watch", "true").Param("resourceVersion", version)
	stream, err := request.MaxRetries(0).Stream(ctx)
	if err != nil {
		return
	}
	defer stream.Close()
	events := jsontext.NewDecoder(stream, lenientJSON)
	for {
		var event struct {
			Type   string `json:"type"`
			Object *T     `json:"object"`
		}
		if json.UnmarshalDecode(events, &event) != nil || event.Object == nil {
			return
		}
		switch event.Type {
		case "ADDED", "MODIFIED":
			m.edit(func() { m.objects[m.Key(event.Object)] = event.Object })
		case "DELETED":
			m.edit(func() { delete(m.objects, m.Key(event.Object)) })
		default:
			return
		}
	}
}

func (m *Mirror[T]) edit(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	m.Changed()
}
