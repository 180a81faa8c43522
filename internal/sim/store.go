package sim

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

const (
	worldFormat = 1
	worldFile   = "world.jsonl"
	lockFile    = "world.lock"
)

// store keeps a world as a journal: a header line, then a line of changes for
// each transaction. Appending keeps a write's cost independent of the world's
// size, a line torn by a kill is discarded whole, and processes that share the
// file catch up by reading what follows their own offset.
type store struct {
	path string
	lock *flock.Flock

	file    *os.File // open during a transaction
	epoch   string
	offset  int64
	changes int // how many the journal holds
}

type header struct {
	Format int `json:"format"`
	// Epoch differs each time the file is written afresh.
	Epoch string `json:"epoch"`
}

// Reset forgets the world kept in dir. Clouds that are using it start afresh.
func Reset(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	err := os.Remove(filepath.Join(dir, worldFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, lock.Unlock())
}

// openStore loads dir into w, and compacts a journal that is mostly history.
func openStore(dir string, w *world) (*store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("keeping the simulated world: %w", err)
	}
	s := &store{path: filepath.Join(dir, worldFile), lock: flock.New(filepath.Join(dir, lockFile))}
	if err := s.begin(w); err != nil {
		return nil, err
	}
	err := s.file.Close()
	live := w.snapshot()
	mostlyHistory := s.changes > 3*len(live)+100
	if err == nil && mostlyHistory {
		err = s.rewrite(live)
	}
	return s, errors.Join(err, s.lock.Unlock())
}

// begin takes the lock and brings w up to date with the file.
func (s *store) begin(w *world) error {
	if err := s.lock.Lock(); err != nil {
		return fmt.Errorf("locking the simulated world: %w", err)
	}
	err := s.open()
	if err == nil {
		err = s.catchUp(w)
		if err != nil {
			s.epoch = "" // w may be half read.
			err = errors.Join(err, s.file.Close())
		}
	}
	if err != nil {
		return errors.Join(err, s.lock.Unlock())
	}
	w.unsaved = []change{}
	return nil
}

func (s *store) open() (err error) {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		if err := s.rewrite(nil); err != nil {
			return err
		}
	}
	s.file, err = os.OpenFile(s.path, os.O_RDWR, 0)
	return err
}

// catchUp applies to w what has been written since this store last looked.
func (s *store) catchUp(w *world) error {
	h, size, err := s.readHeader()
	if err != nil {
		return err
	}
	if h.Epoch != s.epoch {
		*w = *newWorld(w.scenarios)
		s.epoch, s.offset, s.changes = h.Epoch, size, 0
	}
	if _, err := s.file.Seek(s.offset, io.SeekStart); err != nil {
		return err
	}
	reader := bufio.NewReader(s.file)
	for {
		line, err := reader.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF) && len(line) > 0:
			return s.file.Truncate(s.offset) // A kill tore the last line.
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := s.applyLine(w, line); err != nil {
			return s.damaged(err)
		}
		s.offset += int64(len(line))
	}
}

// readHeader returns the file's first line, and its size in bytes.
func (s *store) readHeader() (h header, size int64, err error) {
	line, err := bufio.NewReader(s.file).ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &h)
	}
	switch {
	case err != nil, h.Format < 1, h.Format == worldFormat && h.Epoch == "":
		return h, 0, s.damaged(errors.New("it has no header"))
	case h.Format > worldFormat:
		return h, 0, fmt.Errorf("the simulated world %s has format %d and this slipway reads up to %d: "+
			"upgrade slipway, or start afresh with `slipway sim --reset`", s.path, h.Format, worldFormat)
	}
	return h, int64(len(line)), nil
}

// applyLine applies the changes of one transaction. A blank line holds none.
func (s *store) applyLine(w *world, line []byte) error {
	var changes []change
	if err := decode(line, &changes); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, c := range changes {
		if !c.isComplete() {
			return errors.New("a record is incomplete")
		}
		w.apply(c)
	}
	s.changes += len(changes)
	return nil
}

// isComplete reports whether c has the parts that the world relies on.
func (c change) isComplete() bool {
	return (c.Project == nil || c.Project.Plain != nil) && (c.Cluster == nil || c.Cluster.isComplete())
}

func (s *store) damaged(cause error) error {
	return fmt.Errorf("the simulated world %s is damaged (%w): start afresh with `slipway sim --reset`", s.path, cause)
}

// end writes what the transaction changed and releases the lock.
func (s *store) end(w *world) (err error) {
	if len(w.unsaved) > 0 {
		line := append(encode(w.unsaved), '\n')
		_, err = s.file.WriteAt(line, s.offset)
		if err != nil {
			s.epoch = "" // Memory is ahead of the file, so read it again.
		}
		s.offset += int64(len(line))
	}
	return errors.Join(err, s.file.Close(), s.lock.Unlock())
}

// rewrite replaces the journal. The new epoch makes every process, this one included, read it again.
func (s *store) rewrite(changes []change) error {
	lines := [][]byte{encode(header{Format: worldFormat, Epoch: rand.Text()})}
	for _, c := range changes {
		lines = append(lines, encode([]change{c}))
	}
	return maybe.WriteFile(s.path, append(bytes.Join(lines, []byte("\n")), '\n'), 0o600)
}

// snapshot returns the fewest changes that rebuild w.
func (w *world) snapshot() []change {
	changes := []change{{Serial: w.serial, Deletions: w.deletions, Spent: w.spent, Records: w.records}}
	for _, p := range w.allProjects() {
		if p.saved != nil {
			changes = append(changes, change{Project: p.saved})
		}
		for _, key := range slices.Sorted(maps.Keys(p.clusters)) {
			changes = append(changes, change{Cluster: p.clusters[key]})
		}
		for _, id := range slices.Sorted(maps.Keys(p.operations)) {
			changes = append(changes, change{Operation: p.operations[id]})
		}
	}
	return changes
}
