package recognize

import (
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

// withoutCommand leaves out the script that a provisioner's error repeats. It
// may hold any secret, and any word that a rule looks for.
func withoutCommand(message string) string {
	const (
		opening = "Error running command"
		closing = `['"]: ?(?:exit ?status|signal:|exec:|fork/exec)`
	)
	switch {
	case strings.Contains(message, opening):
		return pattern(opening+` ?['"].*?(`+closing+`|$)`).ReplaceAllString(message, opening+" '…$1")
	case strings.Contains(message, ". Output:"):
		// The start of a script of several lines may be in another message.
		return pattern(`^.*?(`+closing+`)`).ReplaceAllString(message, opening+" '…$1")
	}
	return message
}

// briefSize is the most bytes that are shown of one message.
const briefSize = 400

// Brief returns a server's message as one short line that is safe to show,
// without its stack trace or dump of details.
func Brief(message string) string {
	return shorten(withoutTrace(redact.String(Tidy(message))), briefSize)
}

// Quote is Brief for an error from a user's log. It shows only what is known to
// be safe, and nothing of what a provisioner ran or printed.
func Quote(message string) string {
	line := withoutCommand(Tidy(message))
	line, _, _ = strings.Cut(line, ". Output:")
	return shorten(redact.Quote(withoutTrace(line)), briefSize)
}

func withoutTrace(line string) string {
	const trace = `(?i)\bgoroutine \d+|\bstack ?trace\b|\btraceback \(|(?:\bat )?(?:\S+ )?\S+\.(?:go|java|cc|py):\d+|\bDetails: \[`
	at := pattern(trace).FindStringIndex(line)
	if at == nil || at[0] == 0 {
		return line
	}
	return strings.TrimRight(line[:at[0]], " ,:;([")
}

// shorten cuts s at a space so that it has at most n bytes and an ellipsis.
func shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if space := strings.LastIndexByte(s[:n], ' '); space > n/2 {
		n = space
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// excerpt returns the words of clause around a match. It goes no further than
// a secret on either side, where it is likely to find only more of them.
func excerpt(clause string, at span, in Context) string {
	wordStart := strings.LastIndexByte(clause[:at.start], ' ') + 1
	before := clause[:wordStart]
	after, _, _ := strings.Cut(clause[at.end:], redact.Mark)
	from := clause[wordStart:at.end] + after
	if in.FromLog {
		before, from = redact.Quote(before)+" ", redact.Quote(withoutTrace(from))
	}
	return Brief(leadIn(before) + from)
}

// leadIn returns the end of the text before a match: from the start of a sentence if it can, else of a word.
func leadIn(before string) string {
	const longest = 120
	cut := max(0, len(before)-longest)
	if secret := strings.LastIndex(before, redact.Mark); secret >= 0 {
		cut = max(cut, secret+len(redact.Mark))
	}
	if cut == 0 {
		return before
	}
	if _, sentence, found := strings.Cut(before[cut:], ". "); found {
		return sentence
	}
	_, words, _ := strings.Cut(before[cut:], " ")
	return "…" + words
}
