package redact

import (
	"slices"
	"strings"

	"slipway/internal/base/lazy"
)

// Quote returns one line of a user's log with only what is known to be safe:
// the words that errors use, and what has the shape of a number, an address, an
// error code or the name of a Google resource. The rest becomes Mark. So does
// whatever a command line gives to a variable or to a flag.
func Quote(line string) string {
	var shown []string
	previous := ""
	for _, field := range fieldPattern().FindAllString(String(line), -1) {
		safe := quoteField(previous, field)
		previous = field
		repeatsMark := safe == Mark && len(shown) > 0 && strings.HasSuffix(shown[len(shown)-1], Mark)
		if !repeatsMark {
			shown = append(shown, safe)
		}
	}
	return strings.Join(shown, " ")
}

// fieldPattern splits a line at spaces, but keeps a quoted value with the name or flag that it is given to.
var fieldPattern = lazy.Regexp(`(?:\S+ ?= ?|-[\w-]+ )(?:"[^"]*"?|'[^']*'?)\S*|\S+`)

// messageFields are the names under which clients print the parts of an error.
var messageFields = []string{"code", "message", "desc", "reason", "status", "error", "err", "msg", "level", "id", "project", "name"}

// quoteField returns what may be shown of a field, given the one before it.
func quoteField(previous, field string) string {
	if address, query, hasQuery := strings.Cut(field, "?"); hasQuery && isSafeURL(address) && !isValueOf(previous, field) {
		closing := query[len(strings.TrimRight(query, `"':,`)):]
		return address + "?" + Mark + closing
	}
	if name, value, assigns := strings.Cut(field, "="); assigns && strings.Trim(name, "<>!") != "" {
		return quoteAssignment(name, value)
	}
	if flag, _, hasValue := strings.Cut(field, " "); hasValue {
		return quoteWord("", flag) + " " + Mark
	}
	if isValueOf(previous, field) {
		return Mark
	}
	return quoteWord(previous, field)
}

func isSafeURL(address string) bool {
	address = strings.TrimLeft(address, punctuation)
	return strings.HasPrefix(address, "http") && hasSafeShape(address)
}

func quoteAssignment(name, value string) string {
	shownName := quoteWord("", strings.TrimSpace(name))
	if !slices.Contains(messageFields, strings.ToLower(strings.Trim(name, punctuation+" "))) {
		return shownName + "=" + Mark
	}
	previous := name
	words := strings.Fields(value)
	for i, word := range words {
		words[i] = quoteField(previous, word)
		previous = word
	}
	return shownName + "=" + strings.Join(words, " ")
}

// wordsAfterFlags follow a flag where an error speaks of it: "one of --zone or --region must be given".
var wordsAfterFlags = []string{"or", "and", "is", "are", "flag", "must", "can", "cannot", "to", "with", "when", "requires", "|"}

var (
	flagPattern = lazy.Regexp(`^["'(\[]*--?[A-Za-z][\w-]*["',]*$`)
	// secretNoun matches a word after which a sentence may give the secret itself.
	secretNoun = lazy.Regexp(`(?i)(?:pass(?:word|wd|phrase)|\bpwd|\bpin)\W*$`)
	// grpcValue matches what follows the equals sign in "code = NotFound desc = Cluster".
	grpcValue = lazy.Regexp(`^(?:[A-Z][a-z]+)+:?$`)
)

// isValueOf reports whether a field is the value of the flag, equals sign or name before it.
func isValueOf(previous, field string) bool {
	if previous == "=" || previous == "=>" {
		return !grpcValue().MatchString(field) || !isMadeOfOwnWords(strings.TrimSuffix(field, ":"))
	}
	if flagPattern().MatchString(field) || slices.Contains(wordsAfterFlags, field) {
		return false
	}
	return flagPattern().MatchString(previous) || secretNoun().MatchString(previous)
}

const punctuation = "\"'`()[]{}<>,.;:!?*…"

// quoteWord returns a word as it is, or with Mark inside its punctuation.
func quoteWord(previous, word string) string {
	if before, _, hidden := strings.Cut(word, Mark); hidden {
		return quoteWord(previous, before) + Mark
	}
	core := strings.Trim(word, punctuation)
	if core == "" {
		return word
	}
	opening, closing, _ := strings.Cut(word, core)
	// A quoted word is a value, unless it is a key of JSON.
	isValue := strings.ContainsAny(opening, "\"'`") && strings.ContainsAny(closing, "\"'`") && !strings.HasSuffix(closing, ":")
	switch {
	case hasSafeShape(core), isResourceName(previous, core), isConstant(core):
		return word
	case !isValue && (isPlainWord(core) || isIdentifier(core)):
		return word
	case isValue && strings.ContainsAny(core, "._") && isIdentifier(core):
		return word
	}
	return opening + Mark + closing
}

var plainWord = lazy.Regexp(`^[A-Za-z][a-z]{0,15}(?:'[a-z]{1,2}|\(s)?$`)

func isPlainWord(word string) bool { return plainWord().MatchString(word) && isSentenceWord(word) }

var safeShape = lazy.Regexp(`^(?:` + strings.Join([]string{
	`[-+|/=<>&#%]{1,3}`,                                            // A sign.
	`[-/]?\d{1,5}(?:\.\d+)?(?:%|[KMGT]i?B?)?`,                      // An amount.
	`(?:\d{1,4}(?:\.\d+)?(?:ms|[dhms]))+`,                          // A duration.
	`(?:\d{1,3}(?:\.\d{1,3}){3}|::1\]?|1\])(?:[/:]\d{1,5})?`,       // An IP address or range.
	`v?\d+\.\d+(?:\.\d+)?(?:-gke\.\d+)?`,                           // A version.
	`[a-z]{2,12}-[a-z]{4,9}\d{1,2}(?:-[a-z])?`,                     // A region or a zone.
	`[a-z]\d[a-z]?-[a-z]+(?:-\d+[a-z]?)*|(?:nvidia|pd)-[a-z0-9-]+`, // Hardware.
	`(?:gke|gk3|k8s|operation)-[a-z0-9-]+`,                         // A name that GKE made.
	`[a-z0-9-]+@[a-z0-9.-]+\.gserviceaccount\.com`,
	`[a-z0-9-]+\.svc\.id\.goog`,
	`(?:projects|(?:custom)?[cC]onstraints|roles|locations)/[\w./-]+`,
	`(?:https://)?[a-z0-9.-]+\.(?:googleapis\.com|google\.com|terraform\.io|k8s\.io)(?:/[\w./-]*(?::[a-zA-Z]+)?)?`,
	`https?://(?:localhost|[\d.]+)(?::\d+)?/(?:apis?|version|openapi)[a-z0-9./-]*`, // A path of Kubernetes.
	`(?:module\.|(?:data\.)?(?:google|kubernetes|helm)_\w+\.)[\w.\[\]"-]+`,         // A Terraform address.
}, "|") + `)$`)

func hasSafeShape(word string) bool { return safeShape().MatchString(word) }

var (
	resourceNoun = lazy.Regexp(`(?i)(?:cluster|pool|network|subnet|range|project|instance|region|zone|location|reservation|` +
		`component|endpoint|named|account|channel|field|argument)s?\W*$`)
	resourceName = lazy.Regexp(`^[a-z0-9][a-z0-9-]{0,62}$`)
)

// isResourceName reports whether a word is a name that comes after its kind, as in `network "shared"`.
func isResourceName(previous, word string) bool {
	return resourceNoun().MatchString(previous) && resourceName().MatchString(word)
}

var (
	constantPattern = lazy.Regexp(`^[A-Z][A-Z0-9]*(?:[_-][A-Z0-9]+)*$`)
	identifierShape = lazy.Regexp(`^[A-Za-z0-9_./:\[\]()-]+$`)
	identifierPart  = lazy.Regexp(`[A-Z]\d+[A-Z]?\b|[A-Z]?[a-z]+|[A-Z]+|\d+`)
	// modelOrIndex matches the short parts that are not words: N2D, A100, the 4 of ipv4, an index.
	modelOrIndex = lazy.Regexp(`^(?:[A-Z]\d{1,3}[A-Z]?|\d)$`)
	secretHint   = lazy.Regexp(`(?i)secret|pass|pwd`)
)

// isConstant reports whether a word is a code such as SSD_TOTAL_GB.
func isConstant(word string) bool { return constantPattern().MatchString(word) && isIdentifier(word) }

// isIdentifier reports whether a word is an argument, permission or code, such
// as node_config.0.disk_type or badRequest, in words that slipway itself uses.
func isIdentifier(word string) bool {
	return identifierShape().MatchString(word) && !secretHint().MatchString(word) && isMadeOfOwnWords(word)
}

func isMadeOfOwnWords(word string) bool {
	parts := identifierPart().FindAllString(strings.ReplaceAll(word, "_", " "), -1)
	short := 0
	for _, part := range parts {
		if !isOwnWord(part) && !modelOrIndex().MatchString(part) {
			return false
		}
		if len(part) <= 2 {
			short++
		}
	}
	// Random text also falls into known parts, but into parts of a letter or two.
	return len(parts) == 1 || short*2 <= len(parts)
}
