package logparse

import (
	"bytes"
	"encoding/json"
)

// classifyJSON says what a line of a structured log is, without decoding it. Other JSON is plain.
func classifyJSON(line []byte) (kind, tool) {
	if level, ok := jsonField(line, "@level"); ok {
		return classifyTerraformEvent(line, level), terraform
	}
	if hasPrefix(line, `{"format_version"`) {
		return planned, terraform
	}
	level, ok := jsonField(line, "severity")
	if !ok {
		level, ok = jsonField(line, "level")
	}
	switch {
	case !ok:
		return plain, unknownTool
	case contains(line, " call failed: "):
		return failure, connector
	case contains(line, "successfully finished reconcile"):
		return applied, connector
	case bytes.EqualFold(level, []byte("error")), bytes.EqualFold(level, []byte("fatal")):
		return failure, unknownTool
	}
	return warning, unknownTool
}

// classifyTerraformEvent says what a line of Terraform's -json output is.
func classifyTerraformEvent(line, level []byte) kind {
	if string(level) == "error" {
		return failure
	}
	message, _ := jsonField(line, "@message")
	if end, _ := classifyEnd(message); end != plain {
		return end
	}
	if isProgress(message) {
		return progress
	}
	return code
}

// jsonField returns the first string under a key in a line of JSON, up to any quote inside it.
func jsonField(line []byte, key string) ([]byte, bool) {
	for {
		before, after, found := bytes.Cut(line, []byte(key))
		if !found {
			return nil, false
		}
		if hasSuffix(before, `"`) && hasPrefix(after, `":`) {
			value, isString := bytes.CutPrefix(trimSpace(after[len(`":`):]), []byte(`"`))
			value, _, _ = bytes.Cut(value, []byte(`"`))
			return value, isString
		}
		line = after
	}
}

// jsonDiagnostic returns the words and the resource of an error in Terraform's
// -json output. It leaves out the snippet, which quotes the user's file.
func jsonDiagnostic(line []byte) (words, address []byte, ok bool) {
	var event struct {
		Diagnostic struct{ Summary, Detail, Address string }
	}
	if json.Unmarshal(line, &event) != nil || event.Diagnostic.Summary == "" {
		return nil, nil, false
	}
	diagnostic := event.Diagnostic
	return []byte("Error: " + diagnostic.Summary + " " + diagnostic.Detail), []byte(diagnostic.Address), true
}
