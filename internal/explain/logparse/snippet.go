package logparse

import "bytes"

// snippet follows the part of a Terraform error that points into the
// configuration. It quotes the user's files and values, which may be secret and
// are no part of the message:
//
//	with google_container_cluster.main,
//	on main.tf line 3, in resource "google_container_cluster" "main":
//	 3:   name = var.name
//	  ├────────────────
//	  │ var.name is "shop"
type snippet struct{ open bool }

// read reports whether an unframed line is part of a snippet, and returns the resource if it names one.
func (s *snippet) read(line []byte) (address []byte, isPart bool) {
	line = trimEnd(line)
	if address, ok := withLine(line); ok {
		return address, true
	}
	switch {
	case hasPrefix(line, "on ") && contains(line, " line "):
		s.open = true
		return resourceOfPlace(line), true
	case startsWithAny(line, "├", "│"), isNumberedCode(line):
		s.open = true
	case s.open && endsSnippet(line):
		s.open = false
	}
	return nil, s.open
}

// withLine returns the address in a line such as "with google_container_cluster.main,".
func withLine(line []byte) ([]byte, bool) {
	rest, ok := bytes.CutPrefix(line, []byte("with "))
	if !ok || !hasSuffix(rest, ",") || !contains(firstWord(rest, " "), ".") {
		return nil, false
	}
	// Only the key of an instance may hold a space.
	return rest[:len(rest)-1], !contains(rest, " ") || contains(rest, `["`)
}

// resourceOfPlace returns "a.b" for a line that ends with `in resource "a" "b":`.
func resourceOfPlace(line []byte) []byte {
	_, labels, _ := bytes.Cut(line, []byte(`in resource "`))
	return bytes.ReplaceAll(bytes.TrimRight(labels, `": `), []byte(`" "`), []byte("."))
}

// isNumberedCode recognises a quoted line by itself. An error that wraps
// before "403: Insufficient quota" has a number too, but no code after it.
func isNumberedCode(line []byte) bool {
	afterNumber := skipWhile(line, isDigit)
	if len(afterNumber) == len(line) || !hasPrefix(afterNumber, ": ") {
		return false
	}
	source := trimSpace(afterNumber[1:])
	return isAssignment(source) || hasPrefix(source, `"`) || hasSuffix(source, "{")
}

// endsSnippet recognises what follows a snippet where the blank line between them was lost.
func endsSnippet(line []byte) bool {
	if isDigit(line[0]) && hasPrefix(skipWhile(line, isDigit), ": ") {
		return false
	}
	const fewestSpaces = 3
	isSentence := 'A' <= line[0] && line[0] <= 'Z' && bytes.Count(line, []byte(" ")) >= fewestSpaces
	kind, _ := classify(line)
	return isSentence || (kind != plain && kind != code) || hasPrefix(line, "```")
}
