package transcript

import (
	"regexp"
	"strings"
)

const anyLines = "..."

// varying matches what differs from run to run: times, dates and generated names.
var varying = regexp.MustCompile(`\b(\d+[hm])?\d+[ms]\b|\d{4}-\d\d-\d\d|bridge-\w+|folder-[\w-]+|@\w{10}`)

// optional matches what a line may or may not have: colour, and the time that a step took.
var optional = regexp.MustCompile(`\x1b\[[0-9;]*m| \[[0-9hms]+\]`)

func normalise(text string) string {
	return varying.ReplaceAllString(optional.ReplaceAllString(text, ""), "*")
}

// Shows reports whether output is what the step's page shows.
func (s Step) Shows(output string) bool {
	pattern := `\A`
	for _, line := range s.Shown {
		pattern += linePattern(line)
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(normalise(output))
}

func linePattern(shown string) string {
	if shown == anyLines {
		return `(?:.*\n)*`
	}
	start, shortened := strings.CutSuffix(normalise(shown), " ...")
	if shortened {
		return regexp.QuoteMeta(start) + `.*\n`
	}
	return regexp.QuoteMeta(start) + ` *\n`
}
