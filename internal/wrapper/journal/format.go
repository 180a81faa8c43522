package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"slipway/internal/base/text"
)

// Version is the format that this release writes. It reads every earlier one.
const Version = 2

type document struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
}

func encode(entries []Entry) ([]byte, error) {
	sorted := append([]Entry{}, entries...)
	slices.SortStableFunc(sorted, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), a.Noted.Compare(b.Noted))
	})
	content, err := json.MarshalIndent(document{Version, sorted}, "", "  ")
	return append(content, '\n'), err
}

func decode(content []byte) ([]Entry, error) {
	if len(content) == 0 {
		return nil, nil
	}
	var stored document
	err := json.NewDecoder(text.Decode(bytes.NewReader(content))).Decode(&stored)
	switch {
	case stored.Version > Version:
		return nil, fmt.Errorf("it has format %d, and this release knows only up to %d: upgrade slipway", stored.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case stored.Version < 1:
		return nil, fmt.Errorf("it is damaged: format version %d", stored.Version)
	}
	for i, entry := range stored.Entries {
		if !slices.Contains([]Stage{Creating, Tainted, Importing, Repaired, Closed, Named}, entry.Stage) {
			return nil, fmt.Errorf("it is damaged: unknown stage %q", entry.Stage)
		}
		if stored.Version == 1 {
			stored.Entries[i] = fromVersion1(entry)
		}
	}
	return stored.Entries, nil
}

// version1Run is how long the run behind an entry of format 1 is taken to have
// lasted, since that format does not say. It allows for a cluster and then its pools.
const version1Run = time.Hour

func fromVersion1(entry Entry) Entry {
	if entry.IsIntent() {
		entry.From, entry.Until = entry.Noted, entry.Noted.Add(version1Run)
		entry.Begun = true
		entry.Held = entry.Stage == Tainted
	}
	return entry
}
