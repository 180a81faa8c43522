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

var ownWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(vocabulary) {
		words[word] = true
	}
	return words
})

// isOwnWord reports whether slipway's own messages use a word, in any case.
func isOwnWord(word string) bool { return ownWords()[strings.ToLower(word)] }

// isPartOfOwnWord reports whether s occurs within such a word.
func isPartOfOwnWord(s string) bool { return strings.Contains(vocabulary, strings.ToLower(s)) }
