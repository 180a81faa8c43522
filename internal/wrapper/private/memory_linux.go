package private

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns an empty file that exists only in memory, for as long as it
// is open. Any process of the same user can open it by the path.
func memoryFile(name string) (*os.File, string, error) {
	descriptor, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, "", err
	}
	file := os.NewFile(uintptr(descriptor), name)
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor)
	// This fails in a sandbox that has no /proc.
	if err := os.Chmod(path, 0o600); err != nil {
		file.Close()
		return nil, "", err
	}
	return file, path, nil
}
