package ui

import (
	"fmt"
	"regexp"
	"strings"

	"slipway/internal/base/text"
)

// This file keeps text from files and servers from becoming markup, a link or
// a mention when it is put into Markdown.

// longestQuoted is the most characters of one text that are kept.
const longestQuoted = 1500

var (
	// token is a phrase between backticks, with what clings to it, or else a word.
	token = regexp.MustCompile("\\(?`[^`]+`[.,;:)]*(?:\\s|$)|\\S+")
	// punctuated splits a token from the punctuation of the sentence around it.
	punctuated = regexp.MustCompile(`^(\(?)(.*?)([.,;:?)]*)$`)
	// plainWord matches what means nothing to Markdown or GitHub: a word or a number.
	plainWord = regexp.MustCompile(`^([\pL']+(-[\pL']+)*|[+-]?\d+(\.\d+)*%?)$`)
	backticks = regexp.MustCompile("`+")
)

// prose returns one line in which all but plain words are code spans.
func prose(s string) string {
	words := token.FindAllString(shortened(text.Line(s)), -1)
	for i, word := range words {
		parts := punctuated.FindStringSubmatch(strings.TrimSpace(word))
		opening, core, closing := parts[1], parts[2], parts[3]
		if core != "" && !plainWord.MatchString(core) {
			core = codeSpan(withoutBackticks(core))
		}
		words[i] = opening + core + closing
	}
	return strings.Join(words, " ")
}

// withoutBackticks returns what a pair of backticks holds, or else s.
func withoutBackticks(s string) string {
	if len(s) > 2 && strings.HasPrefix(s, "`") && strings.HasSuffix(s, "`") {
		return s[1 : len(s)-1]
	}
	return s
}

// codeSpan returns s as inline code.
func codeSpan(s string) string {
	s = shortened(text.Line(s))
	if s == "" {
		// Two backticks with nothing between would open a longer span.
		return ""
	}
	fence := fenceFor(s, 1)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

// codeBlock returns s as a fenced block.
func codeBlock(s string) string {
	s = shortened(text.Clean(s))
	fence := fenceFor(s, 3)
	return fence + "text\n" + s + "\n" + fence + "\n"
}

// fenceFor returns a run of backticks that is longer than any in s.
func fenceFor(s string, shortest int) string {
	for _, run := range backticks.FindAllString(s, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

func shortened(s string) string {
	if short := fmt.Sprintf("%.*s", longestQuoted, s); short != s {
		return short + " …"
	}
	return s
}
