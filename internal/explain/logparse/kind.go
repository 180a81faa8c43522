package logparse

import "bytes"

// kind is what a line is.
type kind int

const (
	plain kind = iota
	// failure opens an error.
	failure
	// mention has an error somewhere inside. It opens one only if it is not part of something else.
	mention
	// warning and debug open text that is not an error.
	warning
	debug
	// code is part of a plan, a configuration or a script, where any words may occur.
	code
	progress
	// applied and destroyed end a run that worked. planned ends one that changed nothing.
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

// classify says what an unframed line is, judged alone. Words are looked for
// without their first letter where that may be in either case.
func classify(line []byte) (kind, tool) {
	if len(line) < len("ERROR:") && line[0] != '+' {
		return plain, unknownTool
	}
	if line[0] == '{' {
		if kind, tool := classifyJSON(line); kind != plain {
			return kind, tool
		}
	}
	if kind, tool := classifyStart(line); kind != plain {
		return kind, tool
	}
	return classifyContent(line)
}

// classifyContent says what a line is from the words anywhere in it.
func classifyContent(line []byte) (kind, tool) {
	switch {
	case isCode(line):
		return code, unknownTool
	case contains(line, "ERROR: (gcloud"):
		return failure, gcloud
	case containsAny(line, " call failed: ", " UpdateFailed ", " DeleteFailed "):
		return failure, connector
	case containsAny(line, "rror", "xception"):
		return classifyMention(line), unknownTool
	case contains(line, "UpToDate") && contains(line, "Normal "):
		return applied, connector
	case contains(line, "UpToDate"):
		return planned, connector
	case isProgress(line):
		return progress, terraform
	}
	// Terraform's last line is too important to miss behind a frame that we do not know.
	if before, _, found := bytes.Cut(line, []byte(" complete! Resources: ")); found {
		verb := bytes.LastIndexByte(before, ' ') + 1
		return classifyStart(line[verb:])
	}
	return plain, unknownTool
}

// classifyMention says what a line is that speaks of an error after its start.
func classifyMention(line []byte) kind {
	// "Retry budget exhausted" is final, and so is kubectl's endless retry of an eviction.
	willRetry := containsAny(line, "etrying", "ill retry", "etryable") && !contains(line, "budget")
	switch {
	case willRetry:
		return warning
	case containsAny(line, "googleapi: Error", "ResponseError", " Error: ", "rpc error: ", ".exceptions."):
		return mention
	}
	return plain
}

// classifyStart says what a line is from its first words.
func classifyStart(line []byte) (kind, tool) {
	switch {
	case startsWithAny(line, "##[error]", "::error::", "[ERROR]", "[error]", "ERROR ", "FATAL", "fatal: ",
		"Error:", "ERROR:", "error:", "panic: "):
		return classifyError(line)
	case startsWithAny(line, "* google_", "* module."): // Terraform 0.11
		return failure, terraform
	case startsWithAny(line, "[DEBUG]", "[TRACE]", "[INFO]", "[WARN]", "[debug]", "[info]", "DEBUG", "TRACE", "INFO", "debug: ", "##[debug]"):
		return classifyLogged(line)
	case hasPrefix(line, "goroutine "):
		return debug, unknownTool
	case startsWithAny(line, "Warning: ", "WARNING", "WARN ", "warning: ", "Note: ", "##[warning]", "::warning"):
		return warning, unknownTool
	case startsWithAny(line, "Updating (", "Destroying ("):
		return progress, pulumi
	case startsWithAny(line, "make: *** ", "Finished: FAILURE", "Exited with code"):
		return jobFailed, unknownTool
	}
	return classifyEnd(line)
}

// classifyError tells a tool's error from a runner's remark that the tool failed.
func classifyError(line []byte) (kind, tool) {
	const headLength = 80
	switch {
	case containsAny(line[:min(len(line), headLength)], "completed with exit code", "exited with code", "Job failed",
		"script returned exit", "ERROR: build step", "error: update failed", "error: preview failed"):
		return jobFailed, unknownTool
	case contains(line, "(gcloud."):
		return failure, gcloud
	case hasPrefix(line, "error:"):
		return failure, pulumi
	case hasPrefix(line, "Error:"):
		return failure, terraform
	}
	return failure, unknownTool
}

// classifyLogged reads a line with a log level. Some runners give one to all that a tool prints.
func classifyLogged(line []byte) (kind, tool) {
	_, rest, _ := bytes.Cut(line, []byte(" "))
	rest = trimSpace(rest)
	if startsWithAny(rest, "Error: ", "ERROR: ", "Apply complete!") {
		return classifyStart(rest)
	}
	return debug, unknownTool
}

// classifyEnd recognises the last line of a run that worked.
func classifyEnd(line []byte) (kind, tool) {
	onlyDeleted := hasPrefix(line, "Apply complete! Resources: 0 added, 0 changed") && !contains(line, " 0 destroyed")
	switch {
	case startsWithAny(line, "Destroy complete!", "Destroy complete in "), onlyDeleted:
		return destroyed, terraform
	case startsWithAny(line, "Apply complete!", "Apply complete in "):
		return applied, terraform
	case startsWithAny(line, "Plan: ", "No changes. ", "Success! The configuration"):
		return planned, terraform
	case startsWithAny(line, "Created [", "Updated [") && containsAny(line, "/clusters/", "/krmApiHosts/"):
		return applied, gcloud
	case hasPrefix(line, "Created instance ["):
		return applied, gcloud
	case hasPrefix(line, "Deleted [") && contains(line, "/clusters/"), hasPrefix(line, "Deleted instance ["):
		return destroyed, gcloud
	case hasPrefix(line, "Duration: "):
		return planned, pulumi
	}
	return plain, unknownTool
}

// isProgress reports whether Terraform is saying how work on a resource goes.
func isProgress(line []byte) bool {
	_, rest, ok := bytes.Cut(line, []byte(": "))
	return ok && startsWithAny(rest, "Still ", "Creating...", "Modifying...", "Destroying...", "Reading...", "Refreshing state",
		"Creation complete", "Modifications complete", "Destruction complete", "Read complete")
}
