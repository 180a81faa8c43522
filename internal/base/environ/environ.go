// Package environ looks up variables in an environment that is passed around
// as NAME=VALUE entries, so that no package depends on the process's own.
package environ

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
)

// Get returns the last value of a variable, or "".
func Get(entries []string, name string) string {
	return get(entries, name, runtime.GOOS == "windows")
}

// get with anyCase finds Windows's "Path" under PATH.
func get(entries []string, name string, anyCase bool) string {
	for _, entry := range slices.Backward(entries) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || (anyCase && strings.EqualFold(key, name)) {
			return value
		}
	}
	return ""
}

// Home returns the user's home folder, or "".
func Home(getenv func(name string) string) string {
	return cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
}
