// Package redact keeps secrets out of what is shown. It has three tools:
//
//   - String hides what looks like a secret in a server's message.
//   - Quote shows only what is known to be safe of text from a user's log.
//   - Mask and Writer hide values that are known to be secret.
package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"slipway/internal/base/lazy"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// Parts of the patterns below.
const (
	// secretName ends the name of a setting that holds a secret.
	secretName = `(?:pass(?:word|wd|phrase)|secret|token|credentials|assertion|signature|key[_-]?data|` +
		`(?:private|client|api|access|secret|encryption|encrypted|account|raw|ssh)[_-]?key(?:[_-]?(?:id|data))?)`
	// secretWord may be anywhere in the name of a variable, between underscores.
	secretWord = `(?:\w+_)?(?:[a-z]*pass(?:word|wd|phrase)|(?:db|ssh)?pass|pwd|pw|secrets?|token|creds?|api_?key)(?:_\w+)?`
	// A quote may be escaped, once or more, by the log that holds it.
	quoteMark = `\\*["']`
	// quotedValue may lack its closing quote, if the log was cut.
	quotedValue = `(?:\\+"(?:[^\\]|\\+[^"\\])*(?:\\+")?|"(?:[^"\\]|\\.)*"?|'[^']*'?)`
	bareValue   = `[^\s&"'\\\[][^\s&"'\\]*`
	anyValue    = `(?:` + quotedValue + `|` + bareValue + `)`
	// stringPrefix is what Python, JSON and cty put before a string.
	stringPrefix = `(?:[ub]|\[\s*|cty\.StringVal\()?`
	lineBreak    = `(?:\s|\\+[nr])`
	base64Char   = `[A-Za-z0-9+/=]`
	tokenChar    = `[\w.~+/=-]`
)

// secretPatterns match a secret by its own shape or by what introduces it. The
// first group is kept, as is a group named "after". The rest is hidden.
var secretPatterns = sync.OnceValue(func() []*regexp.Regexp {
	sources := []string{
		// An access token comes first, since another pattern could take its start and leave the rest.
		`()ya29\.[\w.-]+`,

		// A PEM block: whole, without its end, and without its start.
		`(?s)()-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----`,
		`()-----BEGIN [A-Z0-9 ]+-----` + lineBreak + `*` + base64Char + `*(?:` + lineBreak + `+` + base64Char + `{16,})*`,
		`()(?:` + base64Char + `{16,}` + lineBreak + `*)+(?:` + base64Char + `+` + lineBreak + `*)?-----END [A-Z0-9 ]+-----`,

		// HTTP headers.
		`(?i)(\b(?:authorization|cookie)(?:` + quoteMark + `)?\s*[:=]\s*\[?(?:` + quoteMark + `)?` +
			`(?:(?:bearer|basic|token|negotiate)\s+)?)[\w.~+/=%-]{8,}`,
		`(?i)(\bbearer\s+)(?:` + tokenChar + `*[0-9._]` + tokenChar + `{6,}|` + tokenChar + `{10,})`,

		// A quoted setting, and its new value if a plan shows one.
		`(?i)(` + secretName + `(?:` + quoteMark + `)?\s*(?:=>|[:=])\s*)` + stringPrefix + quotedValue + `(?:\s*[-=]>\s*` + quotedValue + `)?`,
		// A parameter of a URL or of a connection string.
		`(?i)(` + secretName + `(?:=|%3D)|[?&](?:key|sig)=)` + bareValue,
		// A setting whose name is not also a word of ordinary errors.
		`(?i)((?:pass(?:word|wd|phrase)|[a-z][_-](?:token|secret)|(?:access|refresh)token|(?:private|api)[_-]?key(?:[_-]?id)?)` +
			`\s*[:=]\s*)` + bareValue,
		// Any other name needs a value that is not a word, since prose may follow it: "fetching token: Post ...".
		`(?i)(` + secretName + `\s*[:=]\s*)(?:` + tokenChar + `{4,}[0-9]` + tokenChar + `{3,}|` +
			tokenChar + `*[0-9]` + tokenChar + `{7,}|[\w+/=-]{24,})`,
		`(?i)(<` + secretName + `>)[^<]+`,

		// The variables and flags of a command line.
		`(?i)(\b(?:` + secretWord + `|TF_VAR_\w+)=)` + anyValue,
		`(?i)(--(?:[a-z-]*(?:pass(?:word|wd|phrase)|token|secret|(?:api|access|secret|private|license)-?key)|(?:[a-z-]+-)?pass)[\s=]+)` +
			anyValue,
		`(\b(?:login|sshpass|mysql\w*)\s(?:[^|;&\n]{0,200}\s)?-p[\s=]*)` + anyValue,
		`(\s(?:-u|--user)[ =][\w.@-]+:)[^\s"']+`,

		// The password in a URL.
		`(://[^/\s:@]*:)[^/\s]+(?P<after>@)`,
		// Google's other tokens and keys, a JSON web token, and a PEM block in base64.
		`()(?:\b1//[\w-]{20,}|AIza[\w-]{30,}|GOCSPX-[\w-]+|\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}|LS0tLS1CRUdJTi[\w+/=]*)`,
		// The tokens of other services that CI jobs use.
		`()\b(?:gh[pousr]_\w{20,}|github_pat_\w+|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|` +
			`hvs\.[\w-]{20,}|sk-[\w-]{32,}|pul-[0-9a-f]{40}|\w+\.atlasv1\.[\w-]+)`,
	}
	patterns := make([]*regexp.Regexp, len(sources))
	for i, source := range sources {
		patterns[i] = regexp.MustCompile(source)
	}
	return patterns
})

var base64Run = lazy.Regexp(`[A-Za-z0-9+/_-]{40,}={0,2}`)

// String returns s with tokens, keys, PEM blocks and passwords replaced by
// Mark. Strip terminal escapes first, and shorten afterwards.
func String(s string) string {
	for _, pattern := range secretPatterns() {
		s = hideMatches(pattern, s)
	}
	s = base64Run().ReplaceAllStringFunc(s, func(run string) string {
		if looksRandom(run) {
			return Mark
		}
		return run
	})
	parts := strings.Split(s, Mark)
	for i := 1; i < len(parts); i++ {
		parts[i] = dropWrappedRemainder(parts[i])
	}
	return strings.Join(parts, Mark)
}

// hideMatches hides what one of secretPatterns matches.
func hideMatches(pattern *regexp.Regexp, s string) string {
	var out []byte
	copied := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		start, end, valueStart := match[0], match[1], match[3]
		if isTerraformReference(s, valueStart) {
			continue
		}
		out = append(out, s[copied:start]...)
		out = pattern.ExpandString(out, "${1}"+Mark+"${after}", s, match)
		copied = end
	}
	return string(out) + s[copied:]
}

const referenceStart = `(?:(?:var|local|data|module|each)\.[a-z_]|file\()`

// reference matches ` var.x`, or a string that is one interpolation and nothing else.
var reference = lazy.Regexp(`^(?: ` + referenceStart + `|.?"\$\{` + referenceStart + `(?:[^{}]|\{[^{}]*\})*\}")`)

// isTerraformReference reports whether the value at an index of s is an
// expression such as var.password, which only says where the secret is.
func isTerraformReference(s string, value int) bool {
	assigned := strings.HasSuffix(strings.TrimRight(s[:value], " "), "=")
	// The space before the value tells HCL's "name = var.x" from a flag's "name=var.x".
	return assigned && reference().MatchString(s[value-1:])
}

var nextWord = lazy.Regexp(`^\s+([\w.+/=-]{4,})`)

// dropWrappedRemainder takes the text after a secret, and removes the rest of
// that secret if a terminal has wrapped it onto further lines.
func dropWrappedRemainder(after string) string {
	for {
		match := nextWord().FindStringSubmatch(after)
		if match == nil {
			return after
		}
		word := match[1]
		hasInnerCapital := word[1:] != strings.ToLower(word[1:])
		if !hasInnerCapital || !looksRandom(word) {
			return after
		}
		after = after[len(match[0]):]
	}
}

// looksRandom tells key material, such as one line of a PEM block, from a
// resource path or an identifier: it changes case far more often than words do.
func looksRandom(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		besideUnderscore := run[i] == '_' || run[i-1] == '_'
		if !besideUnderscore && unicode.IsUpper(rune(run[i])) != unicode.IsUpper(rune(run[i-1])) {
			changes++
		}
	}
	rate := float64(changes) / float64(len(run))
	if strings.ContainsAny(run, "0123456789+") {
		return rate >= 0.25
	}
	return rate >= 0.4
}
