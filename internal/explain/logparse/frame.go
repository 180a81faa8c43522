package logparse

import "bytes"

// This file takes off what terminals and CI systems put around a line. It runs
// on every line of a log, and so uses no regular expressions.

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

// escapes are the ways in which the byte before a colour code survives quoting and copying.
var escapes = []string{"\x1b", `\u001b`, `\u001B`, `\x1b`, `\033`, `\e`, "^[", "␛", "←", "\ufffd"}

// uncolour returns line without colour codes, including those that have lost
// their escape byte. It builds its result in scratch only if there are any.
func uncolour(line []byte, scratch *[]byte) []byte {
	out, copied := (*scratch)[:0], 0
	for at := 0; ; {
		i := bytes.IndexByte(line[at:], '[')
		if i < 0 {
			break
		}
		open := at + i
		for at = open + 1; at < len(line) && (isDigit(line[at]) || line[at] == ';'); {
			at++
		}
		if at == len(line) || line[at] != 'm' && line[at] != 'K' {
			continue
		}
		start := open
		for _, escape := range escapes {
			if hasSuffix(line[copied:open], escape) {
				start -= len(escape)
				break
			}
		}
		// Without an escape, "[m" starts a word and "[1m0s" is a duration.
		if start == open && (at == open+1 || at+1 < len(line) && isDigit(line[at+1])) {
			continue
		}
		out = append(out, line[copied:start]...)
		at++
		copied = at
	}
	if copied == 0 {
		return line
	}
	out = append(out, line[copied:]...)
	*scratch = out
	return out
}

// edge is a line's place in one of Terraform's boxes.
type edge int

const (
	unboxed edge = iota
	side
	topOrBottom
)

var edges = []struct {
	mark string
	edge edge
}{
	{"│", side}, {"╷", topOrBottom}, {"╵", topOrBottom},
	{`\u2502`, side}, {`\u2577`, topOrBottom}, {`\u2575`, topOrBottom},
	// As Windows shows UTF-8 in its own code pages.
	{"â”‚", side}, {"â•·", topOrBottom}, {"â•µ", topOrBottom}, {"Γöé", side}, {"Γò╖", topOrBottom}, {"Γò╡", topOrBottom},
}

// unframe returns line without the timestamps, job names and box side before it.
func unframe(line []byte) ([]byte, edge) {
	const longestFrame = 200
	head := line[:min(len(line), longestFrame)]
	for i, c := range head {
		if c < 0x80 && c != '\\' {
			continue
		}
		if hasPrefix(head[i:], `\n`) {
			break // What follows is a quoted log, with frames of its own.
		}
		for _, e := range edges {
			if hasPrefix(head[i:], e.mark) && !contains(head[:i], "rror") {
				return trimSpace(line[i+len(e.mark):]), e.edge
			}
		}
	}
	const mostFrames = 8
	for range mostFrames {
		line = trimSpace(line)
		n := frameLength(line)
		if n == 0 {
			break
		}
		line = line[n:]
	}
	return line, unboxed
}

// frameLength returns the length of the one frame that starts line, or 0.
func frameLength(line []byte) int {
	if len(line) == 0 {
		return 0
	}
	if n := stampLength(line); n > 0 {
		return n
	}
	head := line[:min(len(line), 120)]
	switch {
	case line[0] == '>' || line[0] == '|':
		return 1
	case startsWithAny(line, "STDOUT ", "STDERR ", "stdout ", "stderr "):
		return len("STDOUT ")
	case startsWithAny(line, "terraform: ", "tofu: "):
		return bytes.IndexByte(line, ' ')
	case hasPrefix(line, "Step #"): // Cloud Build
		return bytes.IndexByte(head, ':') + 1
	case line[0] == '[': // A job's or a module's name, unless it is a level or an error code.
		if end := bytes.Index(head, []byte("] ")); end > 0 && bytes.ContainsAny(head[:end], "abcdefghijklmnopqrstuvwxyz") && !startsWithAny(line, "[error", "[debug", "[info", "[warn") {
			return end + 1
		}
	}
	// "job<TAB>step<TAB>time" from gh, and "service-1  | " from Compose.
	if tab := bytes.LastIndexByte(head, '\t'); tab > 0 && stampLength(line[tab+1:]) > 0 {
		return tab + 1
	}
	if space := bytes.IndexByte(head, ' '); space > 0 && hasPrefix(trimSpace(head[space:]), "| ") {
		return space
	}
	return 0
}

// stampLength returns the length of the date or time that starts line, or 0.
func stampLength(line []byte) int {
	n, digits, marks := 0, 0, 0
	if hasPrefix(line, "[") {
		n++
	}
	bracketed := n == 1
	if n == len(line) || !isDigit(line[n]) {
		return 0
	}
scan:
	for ; n < len(line); n++ {
		switch c := line[n]; {
		case isDigit(c):
			digits++
		case c == ':' || c == '-' || c == '/':
			marks++
		case c != '.' && c != ',' && c != 'T' && c != 'Z' && c != '+' && (c != ' ' || !bracketed):
			break scan
		}
	}
	if bracketed && hasPrefix(line[n:], "]") {
		return n + 1
	}
	if digits < 6 || marks < 2 || n < len(line) && line[n] != ' ' && line[n] != '\t' {
		return 0
	}
	// GitLab follows the time with a stream: " 01O " or " 01E+".
	if rest := line[n:]; len(rest) >= 4 && isDigit(rest[1]) && isDigit(rest[2]) && (rest[3] == 'O' || rest[3] == 'E') {
		return min(len(line), n+5)
	}
	return n
}
