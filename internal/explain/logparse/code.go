package logparse

import (
	"bytes"
	"strings"
)

// isCode reports whether a line belongs to a plan, a configuration or a traced script.
func isCode(line []byte) bool {
	if startsWithAny(line, "+ ", "++ ", "~ ", "# ", "// ", "/* ", "-/+ ", "+/- ", "<= ", "$ ", "echo ", "export ", `- "`) {
		return true
	}
	return isAssignment(bytes.TrimPrefix(line, []byte("- "))) || startsBlock(line) || contains(line, "-exec): Executing: ")
}

func isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || strings.IndexByte(`_-"./`, c) >= 0
}

// cutName returns the name that starts a line, and what follows it.
func cutName(line []byte) (name, rest []byte) {
	rest = skipWhile(line, isNameByte)
	return line[:len(line)-len(rest)], rest
}

// isMessageField reports whether clients print a part of an error under a name.
func isMessageField(name []byte) bool {
	return isOneOf(bytes.Trim(name, `"`), "code", "desc", "message", "Message", "msg", "err", "error", "Error", "errors", "detail",
		"details", "reason", "Reason", "status", "statusMessage", "canonicalCode", "time")
}

// isAssignment reports whether a line starts as `name = value` or `name="value"`.
func isAssignment(line []byte) bool {
	name, rest := cutName(line)
	return len(name) > 0 && startsWithAny(trimSpace(rest), "= ", `="`) && !isMessageField(name)
}

// startsBlock recognises the first line of a top-level block of Terraform's language.
func startsBlock(line []byte) bool {
	if startsWithAny(line, `resource "`, `variable "`, `module "`, `data "`, `output "`, `provider "`, `check "`) {
		return contains(line, `" {`)
	}
	return startsWithAny(line, "locals {", "terraform {")
}

// isSetting reports whether a line of YAML or JSON has only a key, or a key and one word.
func isSetting(line []byte) bool {
	name, rest := cutName(bytes.TrimPrefix(line, []byte("- ")))
	startsInLowerCase := len(name) > 0 && (name[0] == '"' || name[0] >= 'a')
	if !startsInLowerCase || isMessageField(name) {
		return false
	}
	rest, _, _ = bytes.Cut(trimEnd(rest), []byte(" #"))
	value, hasValue := bytes.CutPrefix(rest, []byte(": "))
	return string(rest) == ":" || (hasValue && !contains(trimEnd(value), " "))
}

// codeTracker knows the lines that are code only because of the lines before
// them: those of a heredoc, of a list, and of a block.
type codeTracker struct {
	// heredocEnd is the word that will end the heredoc being read.
	heredocEnd []byte
	afterCode  bool
	inBlock    bool
}

// classify says what an unframed line is, in the light of those before it.
func (t *codeTracker) classify(line []byte, edge edge, indented bool) (kind, tool) {
	switch {
	case edge != outsideBox:
		t.reset()
		return classify(line)
	case len(t.heredocEnd) > 0:
		if bytes.HasPrefix(line, t.heredocEnd) {
			t.heredocEnd = t.heredocEnd[:0]
		}
		return code, unknownTool
	case t.afterCode && startsWithAny(line, `"`, "]", "}", ")"):
		t.inBlock = t.inBlock && indented
		return code, unknownTool
	}
	kind, tool := classify(line)
	staysInBlock := t.inBlock && indented && kind != failure
	t.inBlock = staysInBlock || (kind == code && startsBlock(line))
	if t.inBlock {
		kind = code
	}
	t.afterCode = kind == code
	if t.afterCode {
		t.heredocEnd = append(t.heredocEnd, heredocWord(line)...)
	}
	return kind, tool
}

func (t *codeTracker) reset() { *t = codeTracker{heredocEnd: t.heredocEnd[:0]} }

// heredocWord returns the EOT of a line that ends with "= <<EOT" or "= <<-EOT".
func heredocWord(line []byte) []byte {
	_, rest, found := bytes.Cut(line, []byte("= <<"))
	if !found {
		_, rest, found = bytes.Cut(line, []byte(`= \u003c\u003c`)) // As JSON escapes it.
	}
	word := bytes.TrimPrefix(trimEnd(rest), []byte("-"))
	if !found || len(skipWhile(word, isNameByte)) > 0 {
		return nil
	}
	return word
}
