package sim

import (
	"encoding/json"
	"slices"
)

// missingZones are the locations that a list cannot reach; all of them when empty.
type missingZones struct{ locations []string }

func (m *missingZones) has(location string) bool {
	return m != nil && (len(m.locations) == 0 || slices.Contains(m.locations, location))
}

// listing joins encoded resources into a list reply without parsing them again.
type listing struct {
	field   string
	items   []json.RawMessage
	hidden  *missingZones
	missing []string
}

func newListing(field string, call *call) *listing {
	l := &listing{field: field, hidden: call.missing}
	if l.hidden != nil {
		l.missing = slices.Clone(l.hidden.locations)
		if len(l.missing) == 0 {
			l.missing = zonesIn(call.vars["location"])
		}
	}
	return l
}

func (l *listing) add(location string, item json.RawMessage) {
	if !l.hidden.has(location) {
		l.items = append(l.items, item)
	}
}

func (l *listing) encode() json.RawMessage {
	const framing = 64
	size := framing
	for _, item := range l.items {
		size += len(item) + 1
	}
	out := append(make([]byte, 0, size), '{')
	if len(l.items) > 0 {
		out = append(out, `"`+l.field+`":[`...)
		for _, item := range l.items {
			out = append(append(out, item...), ',')
		}
		out[len(out)-1] = ']'
	}
	if len(l.missing) > 0 {
		if len(l.items) > 0 {
			out = append(out, ',')
		}
		out = append(append(out, `"missingZones":`...), encode(l.missing)...)
	}
	return append(out, '}')
}
