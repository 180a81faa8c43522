// Package journal records which clusters and pools a Terraform state was about
// to gain, so that a later run can tell its own lost work from someone else's.
package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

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

// Journal is the journal of one backend and workspace. It is safe for concurrent use.
type Journal struct {
	// Place is its path or gs:// URL.
	Place string
	store store

	mu sync.Mutex
	// entries are those last read or written, with any change that could not be stored.
	entries []Entry
}

// Unavailable returns a journal that remembers for one run only. Every read and
// write of its store fails with err.
func Unavailable(err error) *Journal { return &Journal{store: unavailable{err}} }

type unavailable struct{ err error }

func (u unavailable) read(context.Context) ([]byte, error) { return nil, u.err }

func (u unavailable) update(context.Context, func([]byte) ([]byte, error)) error { return u.err }

// Load reads the stored entries.
func (j *Journal) Load(ctx context.Context) error {
	content, err := j.store.read(ctx)
	if err != nil {
		return j.describe("reading", err)
	}
	entries, err := decode(content)
	if err != nil {
		return j.describe("reading", err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = entries
	return nil
}

func (j *Journal) describe(doing string, err error) error {
	return fmt.Errorf("%s: %w", strings.TrimSpace(doing+" the journal "+j.Place), err)
}

// Entries returns the entries that keep accepts.
func (j *Journal) Entries(keep func(Entry) bool) []Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.entries), func(e Entry) bool { return !keep(e) })
}

// HasOpen reports whether any entry is open.
func (j *Journal) HasOpen() bool { return len(j.Entries(Entry.Open)) > 0 }

// Edit is a change to a journal.
type Edit struct{ Remove, Add []Entry }

// Replace adds the exchange of one entry for another to the edit.
func (e *Edit) Replace(old, updated Entry) {
	if old != updated {
		e.Remove = append(e.Remove, old)
		e.Add = append(e.Add, updated)
	}
}

// identity tells entries apart, however another run has updated them since they were read.
type identity struct {
	address string
	stage   Stage
	noted   int64
}

func (e Entry) identity() identity { return identity{e.Address, e.Stage, e.Noted.UnixNano()} }

func (e Edit) applyTo(entries []Entry) []Entry {
	gone := map[identity]bool{}
	for _, entry := range slices.Concat(e.Remove, e.Add) {
		gone[entry.identity()] = true
	}
	kept := slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return gone[entry.identity()] })
	return append(kept, e.Add...)
}

// writeTime bounds one write.
const writeTime = time.Minute

// Write makes an edit durable, and keeps what other runs have added meanwhile.
// It goes on through an interrupt, since that is when the record matters most.
// If it fails, the edit still holds for this run.
func (j *Journal) Write(ctx context.Context, edit Edit) error {
	if len(edit.Remove)+len(edit.Add) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTime)
	defer cancel()
	j.mu.Lock()
	defer j.mu.Unlock()
	var written []Entry
	err := j.store.update(ctx, func(content []byte) ([]byte, error) {
		stored, err := decode(content)
		if err != nil {
			return nil, err
		}
		written = edit.applyTo(stored)
		return encode(written)
	})
	if err != nil {
		j.entries = edit.applyTo(j.entries)
		return j.describe("writing", err)
	}
	j.entries = written
	return nil
}
