package logparse

import "bytes"

// escapes are the ways in which the byte before a colour code survives quoting and copying.
var escapes = []string{"\x1b", `\u001b`, `\u001B`, `\x1b`, `\033`, `\e`, "^[", "␛", "←", "\ufffd"}

// withoutColour returns line without colour codes, including those that have
// lost their escape byte. It builds its result in scratch only if there are any.
func withoutColour(line []byte, scratch *[]byte) []byte {
	start, end, found := findColour(line)
	if !found {
		return line
	}
	out := (*scratch)[:0]
	for found {
		out = append(out, line[:start]...)
		line = line[end:]
		start, end, found = findColour(line)
	}
	out = append(out, line...)
	*scratch = out
	return out
}

// findColour returns where the first colour code of a line is.
func findColour(line []byte) (start, end int, found bool) {
	for from := 0; ; {
		offset := bytes.IndexByte(line[from:], '[')
		if offset < 0 {
			return 0, 0, false
		}
		bracket := from + offset
		from = bracket + 1
		rest := skipWhile(line[from:], func(c byte) bool { return isDigit(c) || c == ';' })
		if !startsWithAny(rest, "m", "K") {
			continue
		}
		end = len(line) - len(rest) + 1
		if n := escapeLength(line[:bracket]); n > 0 {
			return bracket - n, end, true
		}
		// Without an escape, "[m" starts a word and "[1m0s" is a duration.
		startsWord := end == bracket+len("[m")
		isDuration := end < len(line) && isDigit(line[end])
		if !startsWord && !isDuration {
			return bracket, end, true
		}
	}
}

// escapeLength returns the length of the escape that ends b, or 0.
func escapeLength(b []byte) int {
	for _, escape := range escapes {
		if hasSuffix(b, escape) {
			return len(escape)
		}
	}
	return 0
}
