// Package private keeps data that may hold secrets, such as plans and copies of
// a state, where only its owner can read it.
package private

import (
	"os"
	"path/filepath"
	"time"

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
	// The new name is durable once its directory is. Not every system can sync one.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}

// keptBackups is how many copies of one state are kept.
const keptBackups = 20

// Backup saves a copy of a state in dir, removes the oldest copies, and returns its path.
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
