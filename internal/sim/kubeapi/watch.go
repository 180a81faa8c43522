package kubeapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"
)

// watchView is what a watch's selectors show at one moment.
type watchView struct {
	objects map[string]fields
	// version is that of a list made at the same moment.
	version string
	// changesAt is when the cluster next changes by itself, or zero.
	changesAt time.Time
}

// view returns false if the cluster does not answer, or the request is malformed.
func (s *Server) view(key string, r request) (view watchView, ok bool) {
	var err error
	serving := s.world.Use(key, func(c *Cluster) {
		var objects []object
		objects, err = c.selected(r)
		items := c.renderAll(r.resource, objects)
		view = watchView{objects: map[string]fields{}, version: versionOf(items), changesAt: c.nextChange(c.Now)}
		for i, o := range objects {
			view.objects[o.key()] = items[i]
		}
	})
	return view, serving && err == nil
}

// watch streams changes until the client leaves. No history is kept, so a
// watch can go on from a list only if nothing has changed since.
func (s *Server) watch(key string, w http.ResponseWriter, r request) {
	changed := s.world.Changed()
	view, ok := s.view(key, r)
	if !ok {
		notServing().writeTo(w)
		return
	}
	var sent map[string]fields
	switch r.URL.Query().Get("resourceVersion") {
	case "", "0":
	case view.version:
		sent = view.objects
	default:
		failure(http.StatusGone, "too old resource version").writeTo(w)
		return
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusOK)
	for ok {
		if sendChanges(w, sent, view.objects) != nil {
			return
		}
		pause := s.world.Recheck()
		if !view.changesAt.IsZero() {
			pause = min(pause, time.Until(view.changesAt))
		}
		select {
		case <-r.Context().Done():
			return
		case <-changed:
		case <-time.After(pause):
		}
		sent, changed = view.objects, s.world.Changed()
		view, ok = s.view(key, r)
	}
}

// sendChanges sends the events that turn one set of objects into the next.
func sendChanges(w http.ResponseWriter, before, after map[string]fields) error {
	var events []fields
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if after[key] == nil {
			events = append(events, fields{"type": "DELETED", "object": before[key]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if !reflect.DeepEqual(before[key], after[key]) {
			events = append(events, fields{"type": either(before[key] == nil, "ADDED", "MODIFIED"), "object": after[key]})
		}
	}
	for _, event := range events {
		if err := json.NewEncoder(w).Encode(event); err != nil {
			return err
		}
	}
	return http.NewResponseController(w).Flush()
}
