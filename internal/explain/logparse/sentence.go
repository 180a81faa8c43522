package logparse

import (
	"bytes"

	"slipway/internal/base/lazy"
)

// startsConversation recognises the first words of a person's remark, even right after an error.
func startsConversation(line []byte) bool {
	return startsWithAny(line, "I ", "I'", "I’", "i ", "My ", "We ", "We'", "Our ", "Any ", "Anyone ", "Has anyone", "Does anyone",
		"Hi ", "Hi,", "Hello", "Hey", "Thanks", "Thank you", "Same ", "Maybe ", "Perhaps ", "Could ", "Is this", "Is there", "How ",
		"Have you", "Did you", "Can you", "FYI", "Edit:", "EDIT:") && !startsWithAny(line, "Could not", "We recommend")
}

// isConversation reports whether a line is in a person's own voice, which errors never are.
func isConversation(line []byte) bool {
	asksQuestion := hasSuffix(trimEnd(line), "?") && !contains(line, "you mean") && !contains(line, "Do you ")
	if startsConversation(line) || asksQuestion {
		return true
	}
	if containsAny(line, " I ", " I'", " I’", " my ", " we ", " we'") {
		return true
	}
	// Google speaks of "our systems" and "our troubleshooting doc".
	return contains(line, " our ") && !containsAny(line, " our systems", " our troubleshooting", " our doc")
}

// isNumberedItem recognises an item of a numbered list in Markdown.
func isNumberedItem(line []byte) bool {
	rest := skipWhile(line, isDigit)
	return len(rest) < len(line) && hasPrefix(rest, ". ")
}

// reportingVerb matches the words with which a writer turns to what a program said.
var reportingVerb = lazy.Regexp(`(?i)\b(?:(?:fail|end|error|die|abort|stop)\w* (?:\w+ ){0,4}with|says|said|saying|reports?|shows|returns|` +
	`returned|throws|get|gets|got|getting|see|seeing|receiv\w+|(?:error|message|output)(?: is| was)?:)(?:[ :]|$)`)

// quotesIn returns what a sentence quotes. In the writer's own sentence, that
// includes what follows words such as "fails with".
func quotesIn(sentence []byte, own bool) [][]byte {
	sentence = trimEnd(sentence)
	var quotes [][]byte
	for i, part := range bytes.Split(sentence, []byte("`")) {
		if betweenBackticks := i%2 == 1; betweenBackticks && isQuotable(part) {
			quotes = append(quotes, part)
		}
	}
	for _, marks := range [][2]string{{`"`, `"`}, {"“", "”"}, {"'", "'"}} {
		if quote := widestQuote(sentence, marks[0], marks[1]); isQuotable(quote) {
			quotes = append(quotes, quote)
		}
	}
	if own {
		if reported := reportedSpeech(sentence); isQuotable(reported) {
			quotes = append(quotes, reported)
		}
	}
	return quotes
}

// isQuotable tells a message or an error code from a name or a setting that a sentence quotes.
func isQuotable(text []byte) bool {
	isErrorCode := contains(text, "_") && bytes.Equal(text, bytes.ToUpper(text))
	return isErrorCode || (bytes.Count(text, []byte(" ")) >= 2 && !isCode(text))
}

// widestQuote returns the text from the first opening mark to the last closing
// one, since errors have quotes of their own. Only a quotation of several
// words counts: a name in quotes says that the sentence is itself the error.
func widestQuote(sentence []byte, opening, closing string) []byte {
	_, rest, found := bytes.Cut(sentence, []byte(" "+opening))
	if !found {
		return nil
	}
	first, _, closed := bytes.Cut(rest, []byte(closing))
	if !closed {
		return rest
	}
	if !contains(first, " ") {
		return first
	}
	return rest[:bytes.LastIndex(rest, []byte(closing))]
}

// reportedSpeech returns the rest of a sentence from where it turns to what a program said.
func reportedSpeech(sentence []byte) []byte {
	start := startOfError(sentence)
	if start < 0 {
		verb := reportingVerb().FindIndex(sentence)
		if verb == nil {
			return nil
		}
		const near = 16
		if containsAny(sentence[max(0, verb[0]-near):verb[0]], "n't ", "not ", "never ", " if ", "If ", "would ", "should ", " to ") {
			return nil
		}
		start = verb[1]
	}
	speech := trimSpace(sentence[start:])
	for _, ownWordsResume := range []string{" I ", " I'", " we ", " We ", " my ", " My ", " Any "} {
		speech, _, _ = bytes.Cut(speech, []byte(ownWordsResume))
	}
	if startsWithAny(speech, "no ", "that ", "why ", "how ") {
		return nil
	}
	return speech
}

// startOfError returns where a client's own prefix starts in a sentence, or -1.
func startOfError(sentence []byte) int {
	for _, prefix := range []string{"Error: ", "ERROR: ", "Error waiting", "googleapi: ", "ResponseError", "Error 4", "Error 5"} {
		if i := bytes.Index(sentence, []byte(prefix)); i >= 0 {
			return i
		}
	}
	return -1
}
