package logparse

import "bytes"

// kind is what a line is, judged alone.
type kind int

const (
	plain kind = iota
	// failure opens an error. mention is a line with an error somewhere inside,
	// which opens one only if it is not part of something else.
	failure
	mention
	// warning and debug open text that is not an error.
	warning
	debug
	// quoted is part of a plan, an output or a script, where any words may occur.
	quoted
	progress
	// applied and destroyed end a run that worked; planned, one that changed nothing.
	applied
	destroyed
	planned
	// jobFailed is a CI system's last word, which says no more than that.
	jobFailed
)

// tool is the program that wrote a line.
type tool int

const (
	unknownTool tool = iota
	terraform
	gcloud
	pulumi
	connector
)

// classify says what an unframed line is.
func classify(line []byte) (kind, tool) {
	if len(line) < len("ERROR:") && line[0] != '+' {
		return plain, unknownTool
	}
	if line[0] == '{' {
		if k, t, ok := classifyJSON(line); ok {
			return k, t
		}
	}
	if k, t := classifyStart(line); k != plain {
		return k, t
	}
	switch {
	case isQuoted(line):
		return quoted, unknownTool
	case contains(line, "ERROR: (gcloud"):
		return failure, gcloud
	case containsAny(line, " call failed: ", " UpdateFailed ", " DeleteFailed "):
		return failure, connector
	case containsAny(line, "rror", "xception"):
		if containsAny(line, "etrying", "ill retry", "etryable") && !contains(line, "budget") {
			return warning, unknownTool
		}
		if containsAny(line, "googleapi: Error", "ResponseError", " Error: ", "rpc error: ", ".exceptions.") {
			return mention, unknownTool
		}
	case contains(line, "UpToDate"):
		if contains(line, "Normal ") {
			return applied, connector
		}
		return planned, connector
	case isProgress(line):
		return progress, terraform
	}
	// Terraform's last line is too important to miss behind a prefix that we do not know.
	if verb, _, ok := bytes.Cut(line, []byte(" complete! Resources: ")); ok {
		return classifyStart(line[bytes.LastIndexByte(verb, ' ')+1:])
	}
	return plain, unknownTool
}

// classifyStart says what a line is from its first words.
func classifyStart(line []byte) (kind, tool) {
	switch {
	case startsWithAny(line, "##[error]", "::error::", "[ERROR]", "[error]", "ERROR ", "FATAL", "fatal: ", "Error:", "ERROR:", "error:", "panic: "):
		switch {
		case containsAny(line[:min(len(line), 80)], "completed with exit code", "exited with code", "Job failed", "script returned exit", "ERROR: build step", "error: update failed", "error: preview failed"):
			return jobFailed, unknownTool
		case contains(line, "(gcloud."):
			return failure, gcloud
		case line[0] == 'e':
			return failure, pulumi
		case hasPrefix(line, "Error:"):
			return failure, terraform
		}
		return failure, unknownTool
	case startsWithAny(line, "* google_", "* module."): // Terraform 0.11
		return failure, terraform
	case startsWithAny(line, "[DEBUG]", "[TRACE]", "[INFO]", "[WARN]", "[debug]", "[info]", "DEBUG", "TRACE", "INFO", "debug: ", "##[debug]"):
		// Some runners give all that a tool prints a level of their own.
		if _, rest, _ := bytes.Cut(line, []byte(" ")); startsWithAny(trimSpace(rest), "Error: ", "ERROR: ", "Apply complete!") {
			return classifyStart(trimSpace(rest))
		}
		return debug, unknownTool
	case hasPrefix(line, "goroutine "):
		return debug, unknownTool
	case startsWithAny(line, "Warning: ", "WARNING", "WARN ", "warning: ", "Note: ", "##[warning]", "::warning"):
		return warning, unknownTool
	case startsWithAny(line, "Destroy complete!", "Destroy complete in "), hasPrefix(line, "Apply complete! Resources: 0 added, 0 changed") && !contains(line, " 0 destroyed"):
		return destroyed, terraform
	case startsWithAny(line, "Apply complete!", "Apply complete in "):
		return applied, terraform
	case startsWithAny(line, "Plan: ", "No changes. ", "Success! The configuration"):
		return planned, terraform
	case startsWithAny(line, "Created [", "Updated [") && containsAny(line, "/clusters/", "/krmApiHosts/"), startsWithAny(line, "Created instance ["):
		return applied, gcloud
	case startsWithAny(line, "Deleted [") && contains(line, "/clusters/"), startsWithAny(line, "Deleted instance ["):
		return destroyed, gcloud
	case startsWithAny(line, "Duration: "):
		return planned, pulumi
	case startsWithAny(line, "Updating (", "Destroying ("):
		return progress, pulumi
	case startsWithAny(line, "make: *** ", "Finished: FAILURE", "Exited with code"):
		return jobFailed, unknownTool
	}
	return plain, unknownTool
}

// classifyJSON says what a line of a structured log is, without decoding it.
func classifyJSON(line []byte) (kind, tool, bool) {
	if level, ok := field(line, "@level"); ok {
		message, _ := field(line, "@message")
		k, _ := classifyStart(message)
		switch {
		case string(level) == "error":
			return failure, terraform, true
		case k == applied || k == destroyed || k == planned:
			return k, terraform, true
		case isProgress(message):
			return progress, terraform, true
		}
		return quoted, terraform, true
	}
	if hasPrefix(line, `{"format_version"`) {
		return planned, terraform, true
	}
	level, ok := field(line, "severity")
	if !ok {
		level, ok = field(line, "level")
	}
	switch {
	case !ok:
		return plain, unknownTool, false
	case contains(line, " call failed: "):
		return failure, connector, true
	case contains(line, "successfully finished reconcile"):
		return applied, connector, true
	case bytes.EqualFold(level, []byte("error")) || bytes.EqualFold(level, []byte("fatal")):
		return failure, unknownTool, true
	}
	return warning, unknownTool, true
}

// field returns the start of the first string under a key in a line of JSON,
// up to any quote inside it.
func field(line []byte, key string) ([]byte, bool) {
	for rest := line; ; {
		i := bytes.Index(rest, []byte(key))
		if i < 1 {
			return nil, false
		}
		opened := rest[i-1] == '"'
		if rest = rest[i+len(key):]; opened && hasPrefix(rest, `":`) {
			value, ok := bytes.CutPrefix(trimSpace(rest[2:]), []byte(`"`))
			if end := bytes.IndexByte(value, '"'); end >= 0 {
				value = value[:end]
			}
			return value, ok
		}
	}
}

// isProgress reports whether Terraform is saying how work on a resource goes.
func isProgress(line []byte) bool {
	_, rest, ok := bytes.Cut(line, []byte(": "))
	return ok && startsWithAny(rest, "Still ", "Creating...", "Modifying...", "Destroying...", "Reading...", "Refreshing state",
		"Creation complete", "Modifications complete", "Destruction complete", "Read complete")
}

// isQuoted reports whether a line belongs to a plan or a traced script, or sets a name to a value.
func isQuoted(line []byte) bool {
	if startsWithAny(line, "+ ", "++ ", "~ ", "# ", "-/+ ", "+/- ", "<= ", "$ ", "echo ", `- "`) {
		return true
	}
	line = bytes.TrimPrefix(line, []byte("- "))
	n := 0
	for n < len(line) && (isLetter(line[n]) || isDigit(line[n]) || line[n] == '_' || line[n] == '-' || line[n] == '"' || line[n] == '.' || line[n] == '/') {
		n++
	}
	// A wrapped gRPC error may start a line with "code = " or "desc = ".
	return n > 0 && hasPrefix(trimSpace(line[n:]), "= ") && !startsWithAny(line, "code = ", "desc = ")
}
