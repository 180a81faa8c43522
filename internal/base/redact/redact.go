// Package redact takes secrets out of free text, such as a log or a server's
// message, before it is shown.
package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// A secret is known by its own shape or by what introduces it. Each pattern's
// first group is kept and the rest of its match is replaced.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	const (
		name = `(?:pass(?:word|wd|phrase)|secret|token|credentials|assertion|signature|key[_-]?data|(?:private|client|api|access|secret|encryption|encrypted|account|raw|ssh)[_-]?key(?:[_-]?(?:id|data))?)`
		// Python, cty and JSON put these before a string.
		opening = `(?:[ub]|\[\s*|cty\.StringVal\()?`
		// Quotes may be escaped, once or more, by the log that holds them.
		quote  = `\\*["']`
		quoted = `\\+"(?:[^\\]|\\+[^"\\])*(?:\\+")?|"(?:[^"\\]|\\.)*"?|'[^']*'?`
	)
	var all []*regexp.Regexp
	for _, pattern := range []string{
		`(?s)()-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----`,
		`()-----BEGIN [A-Z0-9 ]+-----(?:\s|\\+[nr])*[A-Za-z0-9+/=]*(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})*`,
		`()(?:[A-Za-z0-9+/=]{16,}(?:\s|\\+[nr])*)+(?:[A-Za-z0-9+/=]+(?:\s|\\+[nr])*)?-----END [A-Z0-9 ]+-----`,
		`(?i)(\b(?:authorization|cookie)(?:` + quote + `)?\s*[:=]\s*\[?(?:` + quote + `)?(?:(?:bearer|basic|token|negotiate)\s+)?)[\w.~+/=%-]{8,}`,
		`(?i)(\bbearer\s+)(?:[\w.~+/=-]*[0-9._][\w.~+/=-]{6,}|[\w.~+/=-]{10,})`,
		`(?i)(` + name + `(?:` + quote + `)?\s*(?:=>|[:=])\s*)` + opening + `(?:` + quoted + `)(?:\s*[-=]>\s*(?:` + quoted + `))?`,
		`(?i)(` + name + `(?:=|%3D)|;\s*pwd=|[?&](?:key|sig)=|(?:pass(?:word|wd|phrase)|[a-z][_-](?:token|secret)|(?:access|refresh)token|(?:private|api)[_-]?key(?:[_-]?id)?)\s*[:=]\s*|--[a-z-]*(?:password|token|secret)\s+)[^\s&"'\\\[][^\s&"'\\]*`,
		// After a colon, prose is as likely as a value: "fetching token: Post ...".
		`(?i)(` + name + `\s*[:=]\s*)(?:[\w.~+/=-]{4,}[0-9][\w.~+/=-]{3,}|[\w.~+/=-]*[0-9][\w.~+/=-]{7,}|[\w+/=-]{24,})`,
		`(?i)(<` + name + `>)[^<]+`,
		`(\s(?:-u|--user)[ =][\w.@-]+:)[^\s"']+`,
		`(://[^/\s:@]*:)[^/\s]+(?P<after>@)`,
		`()(?:ya29\.[\w.-]+|\b1//[\w-]{20,}|AIza[\w-]{30,}|GOCSPX-[\w-]+|\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}|LS0tLS1CRUdJTi[\w+/=]*)`,
		`()\b(?:gh[pousr]_\w{20,}|github_pat_\w+|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|hvs\.[\w-]{20,}|sk-[\w-]{32,}|pul-[0-9a-f]{40}|\w+\.atlasv1\.[\w-]+)`,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

var base64Run = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/_-]{40,}={0,2}`) })

// String returns s with tokens, keys, PEM blocks and passwords replaced by
// Mark. Strip terminal escapes first, and shorten afterwards.
func String(s string) string {
	for _, pattern := range patterns() {
		s = replace(pattern, s)
	}
	s = base64Run().ReplaceAllStringFunc(s, func(run string) string {
		if random(run) {
			return Mark
		}
		return run
	})
	parts := strings.Split(s, Mark)
	for i := 1; i < len(parts); i++ {
		parts[i] = withoutRemainder(parts[i])
	}
	return strings.Join(parts, Mark)
}

var reference = sync.OnceValue(func() *regexp.Regexp {
	const start = `(?:(?:var|local|data|module|each)\.[a-z_]|file\()`
	// A string counts only if it is one interpolation and nothing else.
	return regexp.MustCompile(`^(?: ` + start + `|.?"\$\{` + start + `(?:[^{}]|\{[^{}]*\})*\}")`)
})

// replace hides what a pattern matches, unless that is a Terraform expression,
// which only says where the secret is.
func replace(pattern *regexp.Regexp, s string) string {
	var out []byte
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(s, -1) {
		// The byte before the value tells HCL's "name = var.x" from a flag's or YAML's value.
		if !strings.HasSuffix(strings.TrimRight(s[:at[3]], " "), "=") || !reference().MatchString(s[at[3]-1:]) {
			out = pattern.ExpandString(append(out, s[done:at[0]]...), "${1}"+Mark+"${after}", s, at)
			done = at[1]
		}
	}
	return string(out) + s[done:]
}

var nextWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s+([\w.+/=-]{4,})`) })

// withoutRemainder takes from the text after a secret what is left of it
// when a terminal has wrapped it.
func withoutRemainder(after string) string {
	for {
		m := nextWord().FindStringSubmatch(after)
		if m == nil || !random(m[1]) || m[1][1:] == strings.ToLower(m[1][1:]) {
			return after
		}
		after = after[len(m[0]):]
	}
}

// random tells key material, such as one line of a PEM block, from a resource
// path or an identifier: it changes case far more often than words do.
func random(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		if unicode.IsUpper(rune(run[i])) != unicode.IsUpper(rune(run[i-1])) && run[i] != '_' && run[i-1] != '_' {
			changes++
		}
	}
	return changes*4 >= len(run) && (strings.ContainsAny(run, "0123456789+") || changes*5 >= len(run)*2)
}
