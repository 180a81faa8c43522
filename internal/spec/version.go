package spec

import (
	"slices"
	"strconv"
	"strings"

	"slipway/internal/base/lazy"
)

// Version is a GKE version as it is written or reported: "1.34", "1.34.2",
// "1.34.2-gke.100", or an alias such as "latest".
type Version string

var versionForm = lazy.Regexp(`^\d{1,4}\.\d{1,4}(\.\d{1,4}(-.*)?)?$`)

// Valid reports whether v is 1.X, 1.X.Y or 1.X.Y-gke.N. An alias is not.
func (v Version) Valid() bool { return versionForm().MatchString(string(v)) }

// Minor returns the X of 1.X, or 0 for an alias.
func (v Version) Minor() int {
	if numbers := v.numbers(); len(numbers) >= 2 {
		return numbers[1]
	}
	return 0
}

// MinorVersion returns the version 1.minor, which stands for each of its patches.
func MinorVersion(minor int) Version { return Version("1." + strconv.Itoa(minor)) }

// Compare orders two versions as far as both go, so that "1.34" and "latest"
// equal all that they stand for.
func (v Version) Compare(other Version) int {
	first, second := v.numbers(), other.numbers()
	shared := min(len(first), len(second))
	return slices.Compare(first[:shared], second[:shared])
}

func (v Version) numbers() []int {
	var numbers []int
	for digits := range strings.FieldsFuncSeq(string(v), func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(digits) // Too many digits give the largest int.
		numbers = append(numbers, number)
	}
	return numbers
}
