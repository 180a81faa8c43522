package kube

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

const (
	// lockMark is the content of a lock that slipway holds. kubectl's is empty.
	lockMark = "slipway\n"
	// lockWait is how long another program's lock is waited for.
	lockWait  = 10 * time.Second
	lockRetry = 20 * time.Millisecond
	// At these ages a lock's holder is taken for dead. We hold ours for
	// milliseconds; of other programs we know less.
	staleOwnLock   = 5 * time.Second
	staleOtherLock = 30 * time.Minute
)

// lock takes the lock that client-go, and so kubectl, takes to change path.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	name := path + ".lock"
	began := time.Now()
	for {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		switch {
		case err == nil:
			// If the mark cannot be written, the file is still a lock.
			_, _ = file.WriteString(lockMark)
			_ = file.Close()
			return func() { _ = os.Remove(name) }, nil
		case !errors.Is(err, fs.ErrExist):
			return nil, err
		case removeIfAbandoned(name):
			continue
		case time.Since(began) > lockWait:
			return nil, fmt.Errorf("another program is changing %s, so it was left as it is; if none is, remove %s", path, name)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lockRetry):
		}
	}
}

// removeIfAbandoned removes a lock whose holder is taken for dead, and reports whether it did.
func removeIfAbandoned(lock string) bool {
	limit := staleOtherLock
	if content, _ := os.ReadFile(lock); string(content) == lockMark {
		limit = staleOwnLock
	}
	info, err := os.Lstat(lock)
	if err != nil || time.Since(info.ModTime()) <= limit {
		return false
	}
	return os.Remove(lock) == nil
}
