package recognize

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
)

var unescaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\\\"`, `"`, `\\n`, " ", `\\t`, " ", `\"`, `"`, `\'`, `'`, `\n`, " ", `\r`, " ", `\t`, " ",
		`\u0027`, `'`, `\u0022`, `"`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u003d`, "=", `\u2502`, " ",
		"&quot;", `"`, "&#34;", `"`, "&#39;", `'`, "“", `"`, "”", `"`, "‘", `'`, "’", `'`, "│", " ", "\r", " ",
	)
})

// Tidy returns a message on one line, without terminal escapes and without the
// quoting that JSON, Python or HTML put on it.
func Tidy(message string) string {
	return text.Line(unescaper().Replace(strings.ToValidUTF8(message, " ")))
}

var stackTrace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bgoroutine \d+|\bstack ?trace\b|\btraceback \(|(?:\bat )?(?:\S+ )?\S+\.(?:go|java|cc|py):\d+|\bDetails: \[`)
})

// Brief returns a server's message as one short line that is safe to show,
// without its stack trace or dump of details.
func Brief(message string) string {
	const most = 400
	line := redact.String(Tidy(message))
	if at := stackTrace().FindStringIndex(line); at != nil && at[0] > 0 {
		line = strings.TrimRight(line[:at[0]], " ,:;([")
	}
	return shorten(line, most)
}

// shorten cuts s at a space so that it has at most n bytes and an ellipsis.
func shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if space := strings.LastIndexByte(s[:n], ' '); space > n/2 {
		n = space
	}
	for !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// excerpt returns the words of clause around a match. It goes no further than
// a secret on either side, where it is likely to find only more of them.
func excerpt(clause string, at span) string {
	const lead = 120
	before, after := clause[:at.start], clause[at.end:]
	cut := max(0, len(before)-lead)
	if i := strings.LastIndex(before, redact.Mark); i >= 0 {
		cut = max(cut, min(len(before), i+len(redact.Mark)+1))
	}
	if before = before[cut:]; cut > 0 {
		if _, sentence, ok := strings.Cut(before, ". "); ok {
			before = sentence
		} else if _, rest, ok := strings.Cut(before, " "); ok {
			before = "…" + rest
		} else {
			before = ""
		}
	}
	after, _, _ = strings.Cut(after, redact.Mark)
	return Brief(before + clause[at.start:at.end] + after)
}
