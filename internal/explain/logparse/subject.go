package logparse

import "bytes"

// subjectOf returns what the first line of an error or a success says it is about.
func subjectOf(line []byte, by tool) []byte {
	switch by {
	case gcloud:
		_, rest, _ := bytes.Cut(line, []byte("(gcloud."))
		if command := firstWord(rest, ") "); len(command) > 0 {
			return append([]byte("gcloud."), command...)
		}
	case terraform:
		if rest, isListed := bytes.CutPrefix(line, []byte("* ")); isListed {
			return firstWord(rest, ": ")
		}
	case connector:
		return connectorObject(line)
	}
	return nil
}

// connectorObject returns the object that a log line or an event of Config Connector names.
func connectorObject(line []byte) []byte {
	if name, ok := jsonField(line, "name"); ok {
		return name
	}
	for _, kind := range []string{"containercluster/", "containernodepool/"} {
		if i := bytes.Index(line, []byte(kind)); i >= 0 {
			return firstWord(line[i:], " \t")
		}
	}
	return nil
}

// pulumiHeading returns the resource that a heading in Pulumi's diagnostics
// names, such as "gcp:container:Cluster (main):". The stack's own heading names none.
func pulumiHeading(line []byte) (resource []byte, isHeading bool) {
	line = trimEnd(line)
	if !hasSuffix(line, "):") || bytes.Count(firstWord(line, " "), []byte(":")) != 2 {
		return nil, false
	}
	if hasPrefix(line, "pulumi:") {
		return nil, true
	}
	return line[:len(line)-1], true
}
