package handover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// signature is the first line of the Terraform files that export writes. It
// changes no others.
const signature = "# Written by `slipway export`."

// File is a file that export writes.
type File struct {
	Path    string
	Purpose string
	Content []byte

	// before is the content that Content was made from, nil if there was no file.
	before []byte
	// private is true for a file that only its owner may read.
	private bool
}

// New reports whether the file does not exist yet.
func (f File) New() bool { return f.before == nil }

func (f File) changes() bool { return !bytes.Equal(f.before, f.Content) }

// open returns the file at a path, which need not exist.
func open(path string) (File, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{Path: path}, nil
	}
	return File{Path: path, before: content}, err
}

// isExported reports whether an export wrote a file with this content.
func isExported(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(content, []byte("\ufeff")), []byte(signature))
}

func isExportedFile(path string) bool {
	f, err := open(path)
	return err == nil && isExported(f.before)
}

// openOwn returns the file of that name in dir. If that is the user's, it
// returns one with a longer name.
func openOwn(dir, name string) (File, error) {
	for {
		f, err := open(filepath.Join(dir, name))
		if err != nil || f.New() || isExported(f.before) {
			return f, err
		}
		name = "slipway_" + name
	}
}

// unignore returns the folder's .gitignore with an exception for file. The
// usual rules for Terraform ignore every name that an override can have, and a
// checkout without it would plan a replacement. The exception is written
// whatever git says here, since other machines have rules of their own.
func unignore(file string) (File, error) {
	f, err := open(filepath.Join(filepath.Dir(file), ".gitignore"))
	if err != nil {
		return File{}, err
	}
	exception := "!/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(filepath.Base(file))
	f.Content, f.Purpose = f.before, "an exception, so that git does not ignore "+filepath.Base(file)
	isLastRule := strings.HasSuffix("\n"+strings.TrimSpace(string(f.before)), "\n"+exception)
	if isLastRule {
		return f, nil
	}
	newline := "\n"
	if bytes.Contains(f.before, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(f.before) > 0 && !bytes.HasSuffix(f.before, []byte("\n")) {
		exception = newline + exception
	}
	f.Content = slices.Concat(f.before, []byte(exception+newline))
	return f, nil
}

// write saves the file whole or not at all, unless it was changed after it was read.
func (f File) write() error {
	now, err := open(f.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now.before, f.before) {
		return fmt.Errorf("%s has changed since it was read; export again", f.Path)
	}
	target := f.Path
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	if f.private {
		return maybe.WriteFile(target, f.Content, 0o600)
	}
	return maybe.WriteFile(target, f.Content, 0o644)
}
