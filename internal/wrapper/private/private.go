// Package private keeps files that may hold secrets, such as plans and copies
// of a state, where only their owner can read them.
package private

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

// Write puts content at path, whole or not at all, and durably.
func Write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := maybe.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	// The new name is durable once its directory is, where that can be asked for.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}

// keptBackups is how many copies of one state are kept.
const keptBackups = 20

// Backup saves a copy of a state in dir, and returns its path.
func Backup(dir string, state []byte) (string, error) {
	path := filepath.Join(dir, time.Now().UTC().Format("20060102T150405.000000Z")+".tfstate")
	if err := Write(path, state); err != nil {
		return "", err
	}
	copies, _ := os.ReadDir(dir)
	for _, old := range copies[:max(0, len(copies)-keptBackups)] {
		os.Remove(filepath.Join(dir, old.Name()))
	}
	return path, nil
}

// Scratch is a directory that lasts for one run.
type Scratch struct {
	Path string
	lock *flock.Flock
}

const (
	scratchPattern = "slipway-run-*"
	lockName       = "in-use"
)

// NewScratch makes a scratch directory in parent, and removes those that killed
// runs left there.
func NewScratch(parent string) (*Scratch, error) {
	abandoned, _ := filepath.Glob(filepath.Join(parent, scratchPattern, lockName))
	for _, path := range abandoned {
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		// A run writes to the file once it holds the lock.
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		if free, _ := lock.TryLock(); free {
			(&Scratch{filepath.Dir(path), lock}).Remove()
		}
	}

	path, err := os.MkdirTemp(parent, scratchPattern)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	s := &Scratch{path, flock.New(filepath.Join(path, lockName))}
	// Without the lock, the directory is still ours: it is only never swept.
	if s.lock.Lock() == nil {
		_ = os.Truncate(s.lock.Path(), 1)
	}
	return s, nil
}

// File makes an owner-only file with content, and returns its path.
func (s *Scratch) File(name string, content []byte) (string, error) {
	path := filepath.Join(s.Path, name)
	return path, os.WriteFile(path, content, 0o600)
}

// Remove deletes the directory.
func (s *Scratch) Remove() {
	s.lock.Close()
	os.RemoveAll(s.Path)
}
