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
	// charged is what the record counts for on its shelf.
	charged int
}

// store keeps a bounded choice of messages: on each shelf, the first to come
// and the latest. The zero store is empty.
type store struct {
	// shelves keep messages that sound like Google's from being crowded out by others.
	shelves [2]shelf
	byShape map[uint64]*record
	// last is the line of the latest message.
	last int
}

type shelf struct {
	first, latest           []*record
	firstBytes, latestBytes int
}

const (
	// shelfBytes is the room for a shelf's first messages, and again for its latest.
	shelfBytes = 96 << 10
	// recordBytes is charged for each message besides its text, which bounds their number.
	recordBytes = 256
)

// shapeOf hashes a message's letters with FNV-1a, so that repeats which differ
// in times, counts or spacing are one.
func shapeOf(r *record) uint64 {
	hash := uint64(14695981039346656037)
	for _, part := range [][]byte{r.about, r.text} {
		for _, c := range part {
			if isLetter(c) {
				hash = (hash ^ uint64(c)) * 1099511628211
			}
		}
	}
	return hash
}

func (s *store) empty() bool { return len(s.byShape) == 0 }

// put keeps a copy of r, in place of any earlier message of the same shape.
func (s *store) put(r *record) {
	s.last = r.line
	shape := shapeOf(r)
	kept, seen := s.byShape[shape]
	if !seen {
		shelf := &s.shelves[0]
		if containsAny(r.text, "oogle", "gcloud", "GKE", "gke-", "projects/", "uota") && containsAny(r.text, "rror", "ail", "xceed", "iolat", "nsufficient") {
			shelf = &s.shelves[1]
		}
		kept = s.place(shelf, len(r.text)+recordBytes)
		if s.byShape == nil {
			s.byShape = map[uint64]*record{}
		}
		s.byShape[shape] = kept
	}
	text := r.text
	if seen && len(text) > kept.charged {
		text = kept.text // Padding alone must not make the store grow.
	}
	kept.text, kept.about = append(kept.text[:0], text...), append(kept.about[:0], r.about...)
	kept.line, kept.by, kept.deleting, kept.shape = r.line, r.by, r.deleting, shape
}

// place makes room on a shelf for a message of a size, and returns its record.
func (s *store) place(on *shelf, size int) *record {
	if on.firstBytes+size <= shelfBytes {
		on.first, on.firstBytes = append(on.first, &record{charged: size}), on.firstBytes+size
		return on.first[len(on.first)-1]
	}
	var free *record
	for on.latestBytes += size; on.latestBytes > shelfBytes && len(on.latest) > 0; on.latest = on.latest[1:] {
		free = on.latest[0]
		on.latestBytes -= free.charged
		delete(s.byShape, free.shape)
	}
	if free == nil {
		free = &record{}
	}
	free.charged = size
	on.latest = append(on.latest, free)
	return free
}

// drop removes the messages that outdated picks, and puts them in to unless that is nil.
func (s *store) drop(to *store, outdated func(*record) bool) {
	for i := range s.shelves {
		on := &s.shelves[i]
		for _, part := range []struct {
			list  *[]*record
			bytes *int
		}{{&on.first, &on.firstBytes}, {&on.latest, &on.latestBytes}} {
			*part.list = slices.DeleteFunc(*part.list, func(r *record) bool {
				if !outdated(r) {
					return false
				}
				if to != nil {
					to.put(r)
				}
				*part.bytes -= r.charged
				delete(s.byShape, r.shape)
				return true
			})
		}
	}
}

func (s *store) entries() []Entry {
	var entries []Entry
	for _, on := range s.shelves {
		for _, r := range slices.Concat(on.first, on.latest) {
			entries = append(entries, Entry{Text: string(r.text), About: string(r.about), Line: r.line})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Line, b.Line) })
	return entries
}
