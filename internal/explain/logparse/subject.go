package logparse

import (
	"bytes"
	"encoding/json"
	"slices"
)

// word returns the start of b, up to any of the stop bytes, if it is short
// enough to be a name.
func word(b []byte, stops string) []byte {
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

// subjectOf returns what the first line of an error or a success says it is about.
func subjectOf(line []byte, by tool) []byte {
	switch by {
	case gcloud:
		_, command, _ := bytes.Cut(line, []byte("(gcloud."))
		if command = word(command, ") "); len(command) > 0 {
			return append([]byte("gcloud."), command...)
		}
	case terraform:
		if address, ok := bytes.CutPrefix(line, []byte("* ")); ok {
			return word(address, ": ")
		}
	case connector:
		if name, ok := field(line, "name"); ok {
			return name
		}
		for _, kind := range []string{"containercluster/", "containernodepool/"} {
			if i := bytes.Index(line, []byte(kind)); i >= 0 {
				return word(line[i:], " \t")
			}
		}
	}
	return nil
}

// pulumiHeading returns the resource that a heading in Pulumi's diagnostics
// names, such as "gcp:container:Cluster (main):".
func pulumiHeading(line []byte) ([]byte, bool) {
	if line = trimEnd(line); !hasSuffix(line, "):") || bytes.Count(word(line, " "), []byte(":")) != 2 {
		return nil, false
	}
	if hasPrefix(line, "pulumi:") {
		return nil, true
	}
	return line[:len(line)-1], true
}

// sourceNote reports whether a line of a Terraform error points into the
// configuration, and returns the resource if it names one. Such lines quote
// the user's files and values, which are no part of the message.
func sourceNote(line []byte) (address []byte, ok bool) {
	line = trimEnd(line)
	if rest, ok := bytes.CutPrefix(line, []byte("with ")); ok && hasSuffix(rest, ",") && contains(word(rest, " "), ".") && (!contains(rest, " ") || contains(rest, `["`)) {
		return rest[:len(rest)-1], true
	}
	if hasPrefix(line, "on ") && contains(line, " line ") {
		if _, block, ok := bytes.Cut(line, []byte(`in resource "`)); ok {
			return bytes.ReplaceAll(bytes.TrimRight(block, `": `), []byte(`" "`), []byte(".")), true
		}
		return nil, true
	}
	digits := len(line) - len(bytes.TrimLeft(line, "0123456789"))
	isSource := digits > 0 && hasPrefix(line[digits:], ": ") && (contains(line, " = ") || hasSuffix(line, "{"))
	return nil, isSource || startsWithAny(line, "├", "│")
}

// diagnostic returns the words and the resource of an error in Terraform's JSON output.
func diagnostic(line []byte) (words, address []byte, ok bool) {
	var event struct {
		Diagnostic struct{ Summary, Detail, Address string }
	}
	if json.Unmarshal(line, &event) != nil || event.Diagnostic.Summary == "" {
		return nil, nil, false
	}
	d := event.Diagnostic
	return slices.Concat([]byte("Error: "), []byte(d.Summary), []byte(" "), []byte(d.Detail)), []byte(d.Address), true
}
