package funcs

import (
	"errors"
	"fmt"
	"os"

	"slipway/internal/base/text"
)

const (
	// MaxFile is the most bytes that a file may have.
	MaxFile = 16 << 20
	// MaxTokens is the most tokens, as Shape counts them, that are parsed at once.
	MaxTokens = 1_000_000
)

// ErrTooLarge is the error of a function whose result would exceed MaxSize.
var ErrTooLarge = errors.New("a value may hold 1 million elements or 16 MB of text, nested 500 deep, with numbers of up to 1,200 digits; " +
	"a set, unlike a list, may hold only 100,000 elements, or 20,000 lists or objects")

// checkFile returns an error unless path is an ordinary file of at most
// MaxFile bytes. A device or a pipe could be read for ever.
func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not an ordinary file")
	case info.Size() > MaxFile:
		return fileTooLarge()
	}
	return nil
}

func fileTooLarge() error { return fmt.Errorf("it is larger than the limit of %d MB", MaxFile>>20) }

// ReadText returns an ordinary file as UTF-8, with its line endings as they are.
func ReadText(path string) ([]byte, error) {
	if err := checkFile(path); err != nil {
		return nil, err
	}
	return ReadStream(path)
}

// ReadStream is ReadText for a file that the user named, which may be a pipe.
func ReadStream(path string) ([]byte, error) {
	source, err := text.ReadFile(path, MaxFile)
	if _, large := errors.AsType[*text.TooLargeError](err); large {
		return nil, fileTooLarge()
	}
	return source, err
}
