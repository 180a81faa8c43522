package recognize

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"slipway/internal/base/text"
	"slipway/internal/spec"
)

const (
	// metricPattern captures a quota metric, such as SSD_TOTAL_GB.
	metricPattern = `(?:(?i:quota|resource|metric|limit)(?: (?i:name))?[: =]*["'\x60]|(?i:quota|resource):? |` +
		`(?i:metric)[\w" ]*[:=] ?"?compute\.googleapis\.com/)` +
		`([A-Z][A-Z0-9]+(?:[_-][A-Z0-9]+)+\b|[A-Z]{4,}["'\x60]|CPUS|GPUS|[a-z0-9_]*(?:cpus|gpus|ssd_total|in_use_addresses)[a-z_]*)`
	// metricFirstPattern captures a metric that comes before the word, as in "'N2_CPUS' exceeded".
	metricFirstPattern = `\b([A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+|CPUS|GPUS)["'\x60]? (?:quota|exceeded)`
	// constraintPattern captures an organisation policy constraint.
	constraintPattern = `(?:[cC]onstraints/|[cC]onstraint ["'\x60]?)([a-z]+(?:\.[a-zA-Z][a-zA-Z0-9]+)+)`
)

// fault reads the particulars of one fault from its message. Every pattern that it is given
// captures a narrow set of characters, so what it returns is safe to print.
type fault struct {
	Context
	// clause is the part of the message that is about this fault.
	clause, whole string
}

var compiled sync.Map

// pattern compiles a regular expression the first time that it is needed. A run needs few of them.
func pattern(source string) *regexp.Regexp {
	re, ok := compiled.Load(source)
	if !ok {
		re, _ = compiled.LoadOrStore(source, regexp.MustCompile(source))
	}
	return re.(*regexp.Regexp)
}

// capture returns the first group of the first pattern that matches s, or "".
func capture(s string, patterns ...string) string {
	for _, source := range patterns {
		if m := pattern(source).FindStringSubmatch(s); m != nil {
			return shorten(m[1], maxGap)
		}
	}
	return ""
}

// capture captures from the clause.
func (f fault) capture(patterns ...string) string { return capture(f.clause, patterns...) }

// namedProject returns the project that the message names, by id or number.
func (f fault) namedProject() string {
	// Config Controller's errors and GKE's images name projects of Google's own.
	whole := pattern(`projects/(?:krmapihosting-|gke-prod-)|projects?[/ ]gke-node-images`).ReplaceAllString(f.whole, "")
	return capture(whole,
		`(?i)violated for (?:project )?\W?(?:projects/)?([a-z0-9][a-z0-9-]{4,})`, `[?&]project=([a-z0-9][a-z0-9-]+)`,
		`projects/([a-z0-9][a-z0-9-]+)`, `(?i)project[ :]+["'\[]([a-z0-9][a-z0-9-]+)`,
		`(?i:project|consumer)[ =](\d{6,}|[a-z][a-z0-9]*(?:-[a-z0-9]+)+)`, `add-iam-policy-binding ([a-z][a-z0-9-]+) `)
}

// project returns the project for a command: the one named, the one known, or a placeholder.
func (f fault) project() string { return cmp.Or(f.namedProject(), f.Project, "PROJECT") }

// projectNumber returns the project's number, which service agents are named by.
func (f fault) projectNumber() string {
	return cmp.Or(capture(f.whole, `service-(\d{6,})@`, `(\d{6,})(?:-compute)?@`, `(?i)projects?[/ ](\d{6,})`), "PROJECT_NUMBER")
}

// continents are the words that zones and regions start with.
func continents() []string {
	return []string{"africa", "asia", "australia", "europe", "me", "northamerica", "southamerica", "us"}
}

// place returns the zone or region that the message names.
func (f fault) place() string {
	name := `((?:` + strings.Join(continents(), "|") + `)-[a-z]+\d{1,2}(?:-[a-z]\b)?)`
	return cmp.Or(f.capture(`(?i:zone|region|location)s?[/ :="']+`+name, name), capture(f.whole, `(?:zones|regions|locations)/`+name))
}

// Zone returns the zone that a message names, or "".
func Zone(message string) string {
	place := fault{clause: message, whole: message}.place()
	if spec.Region(place) == place {
		return ""
	}
	return place
}

func (f fault) location() string { return cmp.Or(f.Location, f.place(), "LOCATION") }

func (f fault) region() string { return spec.Region(cmp.Or(f.place(), f.Location, "REGION")) }

func (f fault) cluster() string {
	return cmp.Or(f.Cluster, capture(f.whole, `/clusters/([a-z][a-z0-9-]*)`, `(?:for|ing|on) cluster "?([a-z][a-z0-9-]*)"?\.`), "CLUSTER")
}

func (f fault) account() string {
	return f.capture(`(?:^|[^\w-])([a-z0-9][a-z0-9-]*@[a-z0-9.-]+\.gserviceaccount\.com)`)
}

func (f fault) permission() string {
	return f.capture(`["'\[ ]([a-z]+\.[a-z][a-zA-Z]+\.(?:get|list|create|update|delete|use|set|act|add|remove)[a-zA-Z]*)\b`)
}

// amount captures a number, without the ".0" that Google gives whole ones.
func (f fault) amount(before string) string {
	return strings.TrimSuffix(f.capture(`(?i)`+before+`[ :=]*['"]?(\d+(?:\.\d+)?)`), ".0")
}

// commandLine returns a command as a line of a fix.
func commandLine(words ...string) string { return "\n  " + text.Command(words...) }

// gcloud is commandLine for a gcloud command, given as words and then values.
func gcloud(command string, values ...string) string {
	return commandLine(append(strings.Fields("gcloud "+command), values...)...)
}

// ifKnown fills the %s in format with value, or returns "" if there is no value.
func ifKnown(format, value string) string {
	if value == "" {
		return ""
	}
	return strings.ReplaceAll(format, "%s", value)
}
