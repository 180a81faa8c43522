package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Program is a Terraform or OpenTofu that was found on the PATH.
type Program struct {
	Path string
	// Script is true if it is a script that runs the real binary.
	Script bool
}

// Find returns the first program called name on path, a list such as $PATH. It
// passes over whatever would only lead back to slipway: a link, a copy, or a
// script that stands in for an alias.
func Find(name, path string) (Program, error) {
	for _, dir := range filepath.SplitList(path) {
		found := programIn(dir, name)
		if found == "" || isSelf(found) {
			continue
		}
		script := readScript(found)
		if !callsSlipway(script, name) {
			return Program{Path: found, Script: script != nil}, nil
		}
	}
	return Program{}, fmt.Errorf("there is no %s on PATH", name)
}

// PastLink reorders path so that it starts after the first link to slipway that
// is called name. A script ahead of the link may be what started it.
func PastLink(name, path string) string {
	dirs := filepath.SplitList(path)
	link := slices.IndexFunc(dirs, func(dir string) bool { return isSelf(programIn(dir, name)) })
	return strings.Join(slices.Concat(dirs[link+1:], dirs[:link+1]), string(filepath.ListSeparator))
}

// programIn returns the absolute path of the program called name in dir, or "".
func programIn(dir, name string) string {
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err == nil {
		path, err = exec.LookPath(path)
	}
	if err != nil {
		return ""
	}
	return path
}

// isSelf reports whether the program at path is this one, or a copy of it.
func isSelf(path string) bool {
	executable, err := os.Executable()
	if err != nil {
		return false
	}
	self, selfErr := os.Stat(executable)
	other, otherErr := os.Stat(path)
	return selfErr == nil && otherErr == nil && self.Size() == other.Size()
}

// scriptPrefix is how much of a script is searched for a call of slipway.
const scriptPrefix = 64 << 10

// readScript returns the start of the program at path, or nil unless it is a script.
func readScript(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, scriptPrefix))
	isBatchFile := slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(path)))
	if !isBatchFile && !bytes.HasPrefix(start, []byte("#!")) {
		return nil
	}
	return start
}

func callsSlipway(script []byte, name string) bool {
	if script == nil {
		return false
	}
	return regexp.MustCompile(`(?im)^[^#\n]*slipway(\.exe)?\}?["']?[ \t]+` + regexp.QuoteMeta(name) + `\b`).Match(script)
}
