package funcs

import (
	"errors"
	"fmt"
	"os"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
)

const (
	// MaxFile is the most bytes that a file may have.
	MaxFile = 16 << 20
	// MaxNesting is how deeply blocks, expressions and values may be nested.
	MaxNesting = 500
	// MaxTokens is the most tokens, as Shape counts them, that are parsed at once.
	MaxTokens = 1_000_000
	// MaxSize is the largest Size that a value may have.
	MaxSize = 1_000_000

	bytesPerElement = 16
	maxExponent     = 4096
)

// ErrTooLarge is the error of a function whose result would exceed MaxSize.
var ErrTooLarge = errors.New("a value may hold 1 million elements or 16 MB of text, nested 500 deep, with numbers of up to 1,200 digits; " +
	"a set, unlike a list, may hold only 20,000 lists or objects")

// Size counts the elements of v at every depth, and 16 bytes of text as one.
// It stops counting soon after MaxSize.
func Size(v cty.Value) int { return size(v, MaxSize, 0) }

func size(v cty.Value, room, depth int) int {
	if v.IsMarked() {
		v, _ = v.Unmark()
	}
	const tooLarge = MaxSize + 1
	switch typ := v.Type(); {
	case depth > MaxNesting:
		return tooLarge
	case !v.IsKnown() || v.IsNull():
		return 1
	case typ == cty.String:
		return 1 + len(v.AsString())/bytesPerElement
	case typ == cty.Number && outOfRange(v):
		return tooLarge
	case typ.IsSetType() && typ.ElementType().IsPrimitiveType():
		// Going through a set sorts it, and its elements were measured on their way in.
		return 1 + v.LengthInt()
	case typ.IsSetType() && v.LengthInt() > maxCompoundSet:
		return tooLarge
	case v.CanIterateElements():
		return collectionSize(v, room, depth)
	}
	return 1
}

func collectionSize(v cty.Value, room, depth int) int {
	total := 1
	add := func(element cty.Value) bool {
		total += size(element, room-total, depth+1)
		return total <= room
	}
	if v.Type().IsObjectType() {
		// Elements would sort the names first.
		for name := range v.Type().AttributeTypes() {
			if !add(v.GetAttr(name)) {
				break
			}
		}
		return total
	}
	for _, element := range v.Elements() {
		if !add(element) {
			break
		}
	}
	return total
}

func outOfRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}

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
