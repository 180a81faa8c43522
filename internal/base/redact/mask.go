package redact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"slipway/internal/base/lazy"
)

// reach says which occurrences of a value are taken to be that value, and not
// the same letters by chance.
type reach int

const (
	// whereQuoted is for a value that slipway says itself, such as "quota" or
	// "100". To hide it in a sentence would garble the sentence and give it away.
	whereQuoted reach = iota
	// asWholeWord is for a value that could be part of an unrelated word.
	asWholeWord
	everywhere
)

// Lengths in bytes.
const (
	// shortestSecret keeps a value such as "1" from being hidden at all.
	shortestSecret = 3
	// shortestUnique is where a number, or a mix of letters and other characters, stops occurring by chance.
	shortestUnique = 6
	// shortestUniqueWord is the same for a value that is all letters.
	shortestUniqueWord = 8
)

func reachOf(value string) reach {
	isNumber := strings.Trim(value, "0123456789.") == ""
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	switch {
	case isOwnWord(value), isNumber && len(value) < shortestUnique:
		return whereQuoted
	case isPartOfOwnWord(value), len(value) < shortestUnique, isWord && len(value) < shortestUniqueWord:
		return asWholeWord
	}
	return everywhere
}

type secret struct {
	value string
	reach reach
}

// Mask hides known values in text, and leaves alone the words that only happen to hold them.
type Mask struct {
	// secrets has the longest first, since one may hold another.
	secrets []secret
	mark    string
}

// NewMask returns a Mask that puts mark in place of each of the values.
func NewMask(values []string, mark string) *Mask {
	var spellings []string
	for _, value := range values {
		escaped := strconv.Quote(value)
		spellings = append(spellings, value, escaped[1:len(escaped)-1], strings.TrimSpace(value), strings.ReplaceAll(value, "'", `'"'"'`))
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	mask := &Mask{mark: mark}
	for _, value := range slices.Compact(spellings) {
		if len(value) >= shortestSecret {
			mask.secrets = append(mask.secrets, secret{value, reachOf(value)})
		}
	}
	return mask
}

// Replace returns text with the values hidden.
func (m *Mask) Replace(text string) string {
	for _, secret := range m.secrets {
		text = secret.replace(text, m.mark)
	}
	return text
}

// isSecret reports whether text is exactly one of the values.
func (m *Mask) isSecret(text string) bool {
	return slices.ContainsFunc(m.secrets, func(s secret) bool { return s.value == text })
}

func (s secret) replace(text, mark string) string {
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		offset := strings.Index(text[from:], s.value)
		if offset < 0 {
			break
		}
		start, end := from+offset, from+offset+len(s.value)
		from = start + 1
		if s.standsBetween(text[:start], text[end:]) {
			out.WriteString(text[copied:start] + mark)
			copied, from = end, end
		}
	}
	return out.String() + text[copied:]
}

// standsBetween reports whether the secret's letters, between these two texts, are the secret.
func (s secret) standsBetween(before, after string) bool {
	if s.reach == everywhere {
		return true
	}
	const context = 40
	before = trailingColour().ReplaceAllString(before[max(0, len(before)-context):], "")
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case isLetterOrDigit(previous), isLetterOrDigit(next):
		return false
	case s.reach == asWholeWord:
		return true
	case previous == '"' || previous == '\'':
		return next == previous || next == '\\'
	}
	return introducesName().MatchString(before)
}

var trailingColour = lazy.Regexp(`(?:\x1b\[[0-9;]*m)+$`)

// introducesName matches the end of a resource's path or of a flag, where a name comes next.
var introducesName = lazy.Regexp(`(?:\b(?:projects|clusters|nodePools|networks|subnetworks)/|--(?:project|cluster|network|stack)[= ])$`)

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
