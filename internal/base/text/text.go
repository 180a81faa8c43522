// Package text makes words from servers and files safe and helpful to print.
package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/agext/levenshtein"
	"github.com/charmbracelet/x/ansi"
)

// Clean removes terminal escapes and control characters, but for newlines and tabs.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if isHarmful(r) {
			return -1
		}
		return r
	}, ansi.Strip(s))
}

// isHarmful reports whether a character could move a terminal's cursor or reorder what it shows.
func isHarmful(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Line returns s cleaned and on one line.
func Line(s string) string { return strings.Join(strings.Fields(Clean(s)), " ") }

// Command returns a command line that is safe to paste into a POSIX shell. It
// is one line: were a word to break it, the rest could pass for a command of its own.
func Command(words ...string) string {
	clean := make([]string, len(words))
	for i, word := range words {
		clean[i] = strings.ReplaceAll(Clean(word), "\n", " ")
	}
	return shellescape.QuoteCommand(clean)
}

// Nearest returns the candidate that word is most likely a misspelling of, or "".
func Nearest(word string, candidates []string) string {
	// A third of the letters may be wrong: at least two, and at most four.
	mostEdits := max(2, min(4, len(word)/3))
	best, bestDistance := "", mostEdits+1
	for _, candidate := range candidates {
		if len(word) > len(candidate)+mostEdits*utf8.UTFMax {
			continue // This spares comparing a huge word letter by letter.
		}
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		winsTie := distance == bestDistance && candidate < best
		if distance < bestDistance || winsTie {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// DidYouMean returns a sentence suggesting the nearest candidate, with a
// leading space, or "" if none is near.
func DidYouMean(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return ""
}

// Count returns "1 pool" or "2 pools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Join joins those of the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Sentence returns a clause, such as an error's, with a capital and a full stop.
func Sentence(clause string) string {
	_, first := utf8.DecodeRuneInString(clause)
	return strings.ToUpper(clause[:first]) + clause[first:] + "."
}
