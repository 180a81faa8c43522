package transcript

import (
	"regexp"
	"strings"
)

const anyLines = "..."

// varying matches what differs from run to run: times, dates and generated names.
var varying = regexp.MustCompile(`\b(\d+[hm])?\d+[ms]\b|\d{4}-\d\d-\d\d|bridge-\w+|folder-[\w-]+|@\w{10}`)

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Shows reports whether output is what the step's page shows.
func (s Step) Shows(output string) bool {
	pattern := `\A`
	for _, line := range s.Shown {
		pattern += linePattern(line)
	}
	printed := varying.ReplaceAllString(colour.ReplaceAllString(output, ""), "*")
	return regexp.MustCompile(pattern + `\z`).MatchString(printed)
}

func linePattern(shown string) string {
	if shown == anyLines {
		return `(?:.*\n)*`
	}
	start, shortened := strings.CutSuffix(varying.ReplaceAllString(shown, "*"), " ...")
	if shortened {
		return regexp.QuoteMeta(start) + `.*\n`
	}
	return regexp.QuoteMeta(start) + ` *\n`
}
