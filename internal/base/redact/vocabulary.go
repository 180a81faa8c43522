package redact

import (
	_ "embed"
	"strings"
	"sync"
)

// vocabulary has the words of slipway's own messages, in lower case, one to a
// line. A word that it lacks is hidden more often than it need be, never less.
//
//go:generate go test -run TestVocabulary -update
//go:embed vocabulary.txt
var vocabulary string

// sentenceWords has common words of other programs' errors, in the same form.
//
//go:embed sentence_words.txt
var sentenceWords string

var (
	ownWords   = wordSet(vocabulary)
	otherWords = wordSet(sentenceWords)
)

func wordSet(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			words[word] = true
		}
		return words
	})
}

// isSentenceWord reports whether a word, in some form, is one that error messages use.
// Any other may be a password.
func isSentenceWord(word string) bool {
	isListed := func(stem string) bool { return ownWords()[stem] || otherWords()[stem] }
	word = strings.ToLower(word)
	if end := strings.IndexAny(word, "'("); end >= 0 {
		word = word[:end] // As in "doesn't" and "node(s)".
	}
	for _, ending := range []string{"", "s", "es", "ed", "ing", "ly"} {
		stem, found := strings.CutSuffix(word, ending)
		if found && (isListed(stem) || isListed(stem+"e")) {
			return true
		}
	}
	return len(word) == 1
}

// isOwnWord reports whether slipway's own messages use a word, in any case.
func isOwnWord(word string) bool { return ownWords()[strings.ToLower(word)] }

// isPartOfOwnWord reports whether s occurs within such a word.
func isPartOfOwnWord(s string) bool { return strings.Contains(vocabulary, strings.ToLower(s)) }
