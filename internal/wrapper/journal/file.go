package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"slipway/internal/wrapper/private"
)

// InDir returns the journal called key in a directory on this machine.
func InDir(dir, key string) *Journal {
	path := filepath.Join(dir, key+".json")
	return &Journal{Place: path, store: file(path)}
}

type file string

func (f file) read(context.Context) ([]byte, error) {
	content, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (f file) update(ctx context.Context, change func([]byte) ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(f) + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	content, err := f.read(ctx)
	if err == nil {
		content, err = change(content)
	}
	if err != nil {
		return err
	}
	return private.Write(string(f), content)
}
