// Package journal records which clusters and pools a Terraform state was about
// to gain, so that a later run can tell its own lost work from someone else's.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/spec"
	"slipway/internal/wrapper/stateedit"
)

// Version is the format that this release reads and writes.
const Version = 1

// Stage is how far an entry's resource is known to have come.
type Stage string

// The stages. The first three are open.
const (
	// Creating is noted before Terraform may send the create.
	Creating Stage = "creating"
	// Tainted means that the apply which we watched left the resource tainted.
	Tainted Stage = "tainted"
	// Importing is noted before an import, and lasts until a plan keeps the resource.
	Importing Stage = "importing"
	// Closed means that the resource was sound in state, or that the user took
	// charge of it by tainting it. A closed entry proves no ownership: it is
	// kept to show that a later taint is not the create's doing.
	Closed Stage = "closed"
	// Named means that a saved plan was made with -replace for a tainted
	// resource. The plan itself gives only the taint as its reason.
	Named Stage = "named"
)

// Entry is one intent to create a cluster or pool.
type Entry struct {
	Address string `json:"address"`
	// ID lacks the parts that the plan did not know.
	ID spec.ID `json:"id"`
	// Prefix is how the pool's name starts, if the provider makes up the rest.
	Prefix string    `json:"prefix,omitempty"`
	Stage  Stage     `json:"stage"`
	Noted  time.Time `json:"noted"`
	// Failed is true if the apply that we watched left it in ERROR, after time to settle.
	Failed bool `json:"failed,omitempty"`
	// Absent is true if GKE was seen not to have the resource at that time.
	Absent bool `json:"absent,omitempty"`
	// Replaces is true if the state held an earlier resource at Address.
	Replaces bool `json:"replaces,omitempty"`
	// Plan is the digest of the plan file that a Named entry is about.
	Plan string `json:"plan,omitempty"`
}

// Lifetime is how long after an entry its create may begin. It keeps the entry
// of a run that died early from claiming what someone builds weeks later.
const Lifetime = 24 * time.Hour

// skew is how far our clock may be ahead of Google's. It is allowed for only
// when GKE itself has shown that the resource came later. It is a little more
// than the five minutes that signed tokens commonly tolerate.
const skew = 6 * time.Minute

// Open reports whether the entry's resource has yet to be seen sound in state.
func (e Entry) Open() bool { return e.Stage != Closed && e.Stage != Named }

// Concerns reports whether e is about the resource id, declared at address.
// A whole ID decides alone, so an entry follows a resource that is moved.
func (e Entry) Concerns(address string, id spec.ID) bool {
	if e.ID == id && stateedit.Whole(address, id) && stateedit.Whole(e.Address, id) {
		return true
	}
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return e.Address == address && agree(e.ID.Project, id.Project) && agree(e.ID.Location, id.Location) &&
		agree(e.ID.Cluster, id.Cluster) && agree(e.ID.Pool, id.Pool) && (id.Pool == "" || strings.HasPrefix(id.Pool, e.Prefix))
}

// Proves reports whether a resource that e concerns is the one that e led to.
// created is zero if GKE does not say when the resource was made.
func (e Entry) Proves(created time.Time) bool {
	if !e.Open() || created.IsZero() {
		return e.Open() && e.Absent
	}
	earliest := e.Noted.Truncate(time.Second) // GKE gives whole seconds.
	if e.Absent {
		earliest = earliest.Add(-skew)
	}
	return !created.Before(earliest) && created.Before(e.Noted.Add(Lifetime))
}

// Key returns the name of the journal of the state that identity describes.
func Key(identity []string) string {
	sum := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// store keeps the bytes of one journal. Empty content is a journal not yet written.
type store interface {
	read(ctx context.Context) ([]byte, error)
	// update replaces the content with what change makes of it, durably and
	// without losing a concurrent update. It may call change more than once.
	update(ctx context.Context, change func([]byte) ([]byte, error)) error
}

// Journal is the journal of one backend and workspace.
type Journal struct {
	// Place is its path or gs:// URL.
	Place string
	store store
}

// NewerError says that a later release wrote the journal.
type NewerError struct{ Version int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("it has format %d, and this release of slipway knows only format %d: upgrade slipway", e.Version, Version)
}

type document struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
}

// Read returns the entries.
func (j *Journal) Read(ctx context.Context) (entries []Entry, err error) {
	content, err := j.store.read(ctx)
	if err == nil {
		entries, err = decode(content)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the journal %s: %w", j.Place, err)
	}
	return entries, nil
}

// Update replaces the entries with what change makes of the latest ones, and
// returns the result once it is durable. It may call change more than once.
func (j *Journal) Update(ctx context.Context, change func([]Entry) []Entry) (entries []Entry, err error) {
	err = j.store.update(ctx, func(content []byte) ([]byte, error) {
		old, err := decode(content)
		if err != nil {
			return nil, err
		}
		entries = append([]Entry{}, change(old)...)
		slices.SortStableFunc(entries, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Address, b.Address), a.Noted.Compare(b.Noted))
		})
		content, err = json.MarshalIndent(document{Version, entries}, "", "  ")
		return append(content, '\n'), err
	})
	if err != nil {
		return nil, fmt.Errorf("writing the journal %s: %w", j.Place, err)
	}
	return entries, nil
}

func decode(content []byte) ([]Entry, error) {
	if len(content) == 0 {
		return nil, nil
	}
	var d document
	err := json.NewDecoder(text.Decode(bytes.NewReader(content))).Decode(&d)
	switch {
	case d.Version > Version:
		return nil, &NewerError{d.Version}
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case d.Version != Version:
		return nil, fmt.Errorf("it is damaged: format version %d", d.Version)
	}
	for _, e := range d.Entries {
		if !slices.Contains([]Stage{Creating, Tainted, Importing, Closed, Named}, e.Stage) {
			return nil, fmt.Errorf("it is damaged: unknown stage %q", e.Stage)
		}
	}
	return d.Entries, nil
}
