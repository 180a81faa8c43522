//go:build !linux

package private

import (
	"errors"
	"os"
)

func memoryFile(string) (*os.File, string, error) { return nil, "", errors.ErrUnsupported }
