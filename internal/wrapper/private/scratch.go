package private

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Scratch holds the files that slipway and Terraform pass between them in one
// run. Where the system allows it, they are in memory and never reach a disk.
// Elsewhere they are in an owner-only directory.
type Scratch struct {
	// InMemory is true if no file reaches a disk.
	InMemory bool

	parent string
	open   []*os.File
	// dir is "" until it is needed. Its lock tells other runs that it is in use.
	dir  string
	lock *flock.Flock
}

const (
	dirPattern = "slipway-run-*"
	lockName   = "in-use"
)

// NewScratch returns an empty Scratch, whose directory would be made in parent.
func NewScratch(parent string) *Scratch { return &Scratch{InMemory: InMemory(), parent: parent} }

// InMemory reports whether this system lets a Scratch keep its files off the disk.
func InMemory() bool {
	file, _, err := memoryFile("trial")
	if err == nil {
		file.Close()
	}
	return err == nil
}

// File makes a file with content, and returns a path by which Terraform can open it.
func (s *Scratch) File(name string, content []byte) (string, error) {
	if !s.InMemory {
		dir, err := s.Dir()
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, name)
		return path, os.WriteFile(path, content, 0o600)
	}
	file, path, err := memoryFile(name)
	if err != nil {
		return "", err
	}
	s.open = append(s.open, file)
	_, err = file.Write(content)
	return path, err
}

// Dir returns the run's directory. The first call makes it, and removes the
// directories that killed runs have left.
func (s *Scratch) Dir() (string, error) {
	if s.dir != "" {
		return s.dir, nil
	}
	removeAbandoned(s.parent)
	dir, err := os.MkdirTemp(s.parent, dirPattern)
	if err != nil {
		return "", err
	}
	s.dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// A byte in the file shows that its lock was taken. Without the lock the
	// directory still works, but no later run will remove it.
	s.lock = flock.New(filepath.Join(s.dir, lockName))
	if s.lock.Lock() == nil {
		_ = os.Truncate(s.lock.Path(), 1)
	}
	return s.dir, nil
}

// removeAbandoned removes the directories whose lock was taken and is free again.
func removeAbandoned(parent string) {
	locks, _ := filepath.Glob(filepath.Join(parent, dirPattern, lockName))
	for _, path := range locks {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if free, _ := lock.TryLock(); free {
			lock.Close()
			os.RemoveAll(filepath.Dir(path))
		}
	}
}

// Remove discards every file.
func (s *Scratch) Remove() {
	for _, file := range s.open {
		file.Close()
	}
	if s.dir != "" {
		s.lock.Close()
		os.RemoveAll(s.dir)
	}
}
