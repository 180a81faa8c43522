package redact

import (
	"flag"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite vocabulary.txt")

var wordInString = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// addWords adds the words in the string literals of a Go file.
func addWords(words map[string]bool, source []byte) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, literal := tokens.Scan(); kind != token.EOF; _, kind, literal = tokens.Scan() {
		if kind != token.STRING {
			continue
		}
		text, _ := strconv.Unquote(literal)
		for _, word := range wordInString.FindAllString(text, -1) {
			words[strings.ToLower(word)] = true
		}
	}
}

// wordsInSource returns the words that the program can print. The simulator's are a user's or Google's.
func wordsInSource(t *testing.T) []string {
	words := map[string]bool{}
	internal := os.DirFS("../..")
	err := fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if path == "sim" || path == "testenv" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(internal, path)
		addWords(words, source)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(maps.Keys(words))
}

// The list may lag a little, so that not every new message has to touch it.
func TestVocabularyIsNearlyCurrent(t *testing.T) {
	words := wordsInSource(t)
	if *update {
		if err := os.WriteFile("vocabulary.txt", []byte(strings.Join(words, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	missing := slices.DeleteFunc(slices.Clone(words), isOwnWord)
	if len(missing)*4 > len(words) {
		t.Errorf("vocabulary.txt lacks %d of %d words: run go generate ./internal/base/redact", len(missing), len(words))
	}
}
