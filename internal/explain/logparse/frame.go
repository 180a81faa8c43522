package logparse

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A frame is what a terminal or a CI system puts before a line: a timestamp,
// a job's name, or the side of the box that Terraform draws around an error.

// edge is a line's place in one of Terraform's boxes.
type edge int

const (
	outsideBox edge = iota
	boxSide
	boxTopOrBottom
)

var boxMarks = []struct {
	mark string
	edge edge
}{
	{"│", boxSide}, {"╷", boxTopOrBottom}, {"╵", boxTopOrBottom},
	{`\u2502`, boxSide}, {`\u2577`, boxTopOrBottom}, {`\u2575`, boxTopOrBottom},
	// As Windows shows UTF-8 in its own code pages.
	{"â”‚", boxSide}, {"â•·", boxTopOrBottom}, {"â•µ", boxTopOrBottom},
	{"Γöé", boxSide}, {"Γò╖", boxTopOrBottom}, {"Γò╡", boxTopOrBottom},
}

// unframe returns line without its frames.
func unframe(line []byte) ([]byte, edge) {
	if inside, edge := cutBox(line); edge != outsideBox {
		return inside, edge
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
	return line, outsideBox
}

// cutBox returns what follows the mark of a box near the start of a line.
func cutBox(line []byte) ([]byte, edge) {
	const longestFrame = 200
	head := line[:min(len(line), longestFrame)]
	for i, c := range head {
		if c < utf8.RuneSelf && c != '\\' {
			continue
		}
		if hasPrefix(head[i:], `\n`) {
			break // What follows is a quoted log, with frames of its own.
		}
		for _, box := range boxMarks {
			if hasPrefix(head[i:], box.mark) && !contains(head[:i], "rror") {
				return trimSpace(line[i+len(box.mark):]), box.edge
			}
		}
	}
	return line, outsideBox
}

// frameLength returns the length of the one frame that starts line, or 0.
func frameLength(line []byte) int {
	if len(line) == 0 {
		return 0
	}
	if n := timestampLength(line); n > 0 {
		return n
	}
	const longestName = 120
	head := line[:min(len(line), longestName)]
	switch {
	case line[0] == '>' || line[0] == '|':
		return 1
	case startsWithAny(line, "STDOUT ", "STDERR ", "stdout ", "stderr ", "terraform: ", "tofu: "): // Terragrunt
		return bytes.IndexByte(line, ' ')
	case hasPrefix(line, "Step #"): // Cloud Build
		return bytes.IndexByte(head, ':') + 1
	case startsWithJobName(head):
		return bytes.Index(head, []byte("] ")) + 1
	}
	// gh writes "job<TAB>step<TAB>time".
	if tab := bytes.LastIndexByte(head, '\t'); tab > 0 && timestampLength(line[tab+1:]) > 0 {
		return tab + 1
	}
	// Compose writes "service-1  | ".
	if space := bytes.IndexByte(head, ' '); space > 0 && hasPrefix(trimSpace(head[space:]), "| ") {
		return space
	}
	return 0
}

// startsWithJobName tells "[envs/prod] " from a level or an error code in brackets.
func startsWithJobName(line []byte) bool {
	if line[0] != '[' || startsWithAny(line, "[error", "[debug", "[info", "[warn") {
		return false
	}
	name, _, closed := bytes.Cut(line, []byte("] "))
	return closed && bytes.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz")
}

func isTimestampByte(c byte) bool { return isDigit(c) || strings.IndexByte(":-/.,TZ+", c) >= 0 }

// timestampLength returns the length of the date or time that starts line, or 0.
func timestampLength(line []byte) int {
	if len(line) > 1 && line[0] == '[' && isDigit(line[1]) {
		rest := skipWhile(line[1:], func(c byte) bool { return c == ' ' || isTimestampByte(c) })
		if !hasPrefix(rest, "]") {
			return 0
		}
		return len(line) - len(rest) + 1
	}
	if len(line) == 0 || !isDigit(line[0]) {
		return 0
	}
	rest := skipWhile(line, isTimestampByte)
	n := len(line) - len(rest)
	endsWord := len(rest) == 0 || startsWithAny(rest, " ", "\t")
	switch {
	case !endsWord || !isDateOrTime(line[:n]):
		return 0
	case startsWithStream(rest):
		return min(len(line), n+len(" 01O "))
	}
	return n
}

// isDateOrTime reports whether a run of digits and signs has at least as much as "10:00:00".
func isDateOrTime(run []byte) bool {
	digits, separators := 0, 0
	for _, c := range run {
		switch {
		case isDigit(c):
			digits++
		case c == ':' || c == '-' || c == '/':
			separators++
		}
	}
	return digits >= 6 && separators >= 2
}

// startsWithStream recognises the " 01O " or " 01E+" with which GitLab follows a time.
func startsWithStream(b []byte) bool {
	return len(b) >= 4 && isDigit(b[1]) && isDigit(b[2]) && startsWithAny(b[3:], "O", "E")
}
