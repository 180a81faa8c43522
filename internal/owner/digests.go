package owner

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A digestList is a set of digests of one size, packed into labels that are
// numbered from 0. A label's value is filled first. Its key then takes more,
// after the number and a dash.
type digestList struct {
	prefix string
	size   int
}

// The lists.
var (
	keyList           = digestList{keysPrefix, 5}
	protectedPoolList = digestList{protectedPoolsPrefix, 7}
	adoptedList       = digestList{adoptedPrefix, 9}
)

func (l digestList) digest(parts ...string) string { return Digest(l.size, parts...) }

func (l digestList) perValue() int { return maxLength / l.size }

func (l digestList) perLabel() int {
	const number = len("63-")
	return l.perValue() + (maxLength-len(l.prefix)-number)/l.size
}

func (l digestList) read(labels map[string]string) map[string]bool {
	digests := map[string]bool{}
	for key, value := range labels {
		numbered, found := strings.CutPrefix(key, l.prefix)
		if !found {
			continue
		}
		_, inKey, _ := strings.Cut(numbered, "-")
		for packed := value + inKey; len(packed) >= l.size; packed = packed[l.size:] {
			digests[packed[:l.size]] = true
		}
	}
	return digests
}

// write replaces the list in labels.
func (l digestList) write(labels map[string]string, digests map[string]bool) {
	deletePrefix(labels, l.prefix)
	number := 0
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(digests)), l.perLabel()) {
		key := l.prefix + strconv.Itoa(number)
		if len(chunk) > l.perValue() {
			key += "-" + strings.Join(chunk[l.perValue():], "")
			chunk = chunk[:l.perValue()]
		}
		labels[key] = strings.Join(chunk, "")
		number++
	}
}
