package logparse

import "bytes"

// These helpers compare bytes with strings. They run on every line of a log,
// and so neither allocate nor use regular expressions.

func hasPrefix(b []byte, s string) bool { return len(b) >= len(s) && string(b[:len(s)]) == s }

func hasSuffix(b []byte, s string) bool { return len(b) >= len(s) && string(b[len(b)-len(s):]) == s }

func contains(b []byte, s string) bool { return len(b) >= len(s) && bytes.Contains(b, []byte(s)) }

func startsWithAny(b []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(b) > 0 && b[0] == prefix[0] && hasPrefix(b, prefix) {
			return true
		}
	}
	return false
}

func containsAny(b []byte, parts ...string) bool {
	for _, part := range parts {
		if contains(b, part) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func trimSpace(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	return b
}

// trimEnd removes the padding that a copy from a terminal has.
func trimEnd(b []byte) []byte { return bytes.TrimRight(b, " \t") }

// skipWhile returns b from its first byte that is not wanted.
func skipWhile(b []byte, wanted func(byte) bool) []byte {
	for len(b) > 0 && wanted(b[0]) {
		b = b[1:]
	}
	return b
}

// isOneOf reports whether b is exactly one of the words.
func isOneOf(b []byte, words ...string) bool {
	for _, word := range words {
		if string(b) == word {
			return true
		}
	}
	return false
}

// firstWord returns the start of b, up to any of the stop bytes, if it is
// short enough to be a name.
func firstWord(b []byte, stops string) []byte {
	const longest = 256
	b = b[:min(len(b), longest)]
	if end := bytes.IndexAny(b, stops); end >= 0 {
		return b[:end]
	}
	if len(b) == longest {
		return nil
	}
	return b
}
