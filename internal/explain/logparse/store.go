package logparse

import (
	"cmp"
	"slices"
)

// record is a message as the parser holds it.
type record struct {
	text, about []byte
	line        int
	by          tool
	// deleting is true if the message came while something was being deleted.
	deleting bool
	shape    uint64
	// size is what the record counts for in its queue.
	size   int
	origin origin
}

// origin is whose a message seems to be. Each has room of its own, so that others cannot crowd out Google's.
type origin int

const (
	fromElsewhere origin = iota
	likeGoogle
	fromGoogleAPI
	origins
)

// store keeps a bounded choice of messages: the first to come and the latest.
// The zero store is empty.
type store struct {
	selections [origins]selection
	byShape    map[uint64]*record
	// lastLine is the line of the latest message.
	lastLine int
}

type selection struct{ first, latest queue }

type queue struct {
	records []*record
	size    int
}

const (
	// queueSize is the room in each queue, in bytes.
	queueSize = 128 << 10
	// recordOverhead is counted for each message besides its text. It bounds
	// their number, and with it the work of dropping those that are outdated.
	recordOverhead = 1 << 10
)

// shapeOf hashes a message's letters with FNV-1a, so that repeats which differ
// in times, counts or spacing are one.
func shapeOf(r *record) uint64 {
	const offsetBasis, prime = 14695981039346656037, 1099511628211
	hash := uint64(offsetBasis)
	for _, part := range [][]byte{r.about, r.text} {
		for _, c := range part {
			if isLetter(c) {
				hash = (hash ^ uint64(c)) * prime
			}
		}
	}
	return hash
}

func originOf(text []byte) origin {
	switch {
	case containsAny(text, "googleapi: Error", "ResponseError", "Error waiting for"):
		return fromGoogleAPI
	case !containsAny(text, "oogle", "gcloud", "GKE", "gke-", "projects/", "uota"):
		return fromElsewhere
	case containsAny(text, "rror", "ail", "xceed", "iolat", "nsufficient"):
		return likeGoogle
	}
	return fromElsewhere
}

func (s *store) count() int { return len(s.byShape) }

func (s *store) queues() (all [2 * origins]*queue) {
	for i := range s.selections {
		all[2*i], all[2*i+1] = &s.selections[i].first, &s.selections[i].latest
	}
	return all
}

// put keeps a copy of r, in place of any earlier message of the same shape.
func (s *store) put(r *record) {
	s.lastLine = r.line
	shape := shapeOf(r)
	kept := s.byShape[shape]
	if kept == nil {
		kept = &record{shape: shape, size: len(r.text) + recordOverhead, origin: originOf(r.text)}
		s.insert(kept)
	}
	// A repeat that is longer only by its padding must not make the store grow.
	if len(r.text) <= kept.size {
		kept.text = append(kept.text[:0], r.text...)
	}
	kept.about = append(kept.about[:0], r.about...)
	kept.line, kept.by, kept.deleting = r.line, r.by, r.deleting
}

// insert takes a record of a new shape. Once the first messages have filled
// their queue, it takes the place of the oldest of the latest.
func (s *store) insert(r *record) {
	into := &s.selections[r.origin].first
	if into.size+r.size > queueSize {
		into = &s.selections[r.origin].latest
	}
	for into.size+r.size > queueSize && len(into.records) > 0 {
		oldest := into.records[0]
		into.records = into.records[1:]
		into.size -= oldest.size
		delete(s.byShape, oldest.shape)
	}
	into.records = append(into.records, r)
	into.size += r.size
	if s.byShape == nil {
		s.byShape = map[uint64]*record{}
	}
	s.byShape[r.shape] = r
}

// remove drops the messages that picked is true of.
func (s *store) remove(picked func(*record) bool) { s.moveTo(nil, picked) }

// moveTo moves the messages that picked is true of to another store, unless that is nil.
func (s *store) moveTo(other *store, picked func(*record) bool) {
	for _, queue := range s.queues() {
		queue.records = slices.DeleteFunc(queue.records, func(r *record) bool {
			if !picked(r) {
				return false
			}
			if other != nil && other.byShape[r.shape] == nil {
				other.insert(r)
			}
			queue.size -= r.size
			delete(s.byShape, r.shape)
			return true
		})
	}
}

func (s *store) entries() []Entry {
	var entries []Entry
	for _, queue := range s.queues() {
		for _, r := range queue.records {
			entries = append(entries, Entry{Text: string(r.text), About: string(r.about), Line: r.line})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Line, b.Line) })
	return entries
}
