// Package recognize recognises the cause of a failure in one error message.
package recognize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slipway/internal/base/redact"
	"slipway/internal/cause"
)

// Strength is how firmly a message points to a cause.
type Strength int

// The strengths, weakest first.
const (
	// Suspected causes are known to hide behind the message, which does not name them.
	Suspected Strength = iota
	// Vague messages wrap or follow many causes, like "Failed to create cluster".
	Vague
	// Broad messages name a kind of cause, like "permission denied".
	Broad
	// Specific messages name the cause.
	Specific
)

// Match is a cause that a message points to. Its texts are clean and hold no secret.
type Match struct {
	Cause    cause.ID
	Strength Strength
	// Message says what happened, with whatever particulars the error gave.
	Message string
	// Fix is prose. Lines to paste are indented by two spaces.
	Fix string
	// Excerpt is the part of the error that matched.
	Excerpt string
}

// Context is what is known of a message from outside it. Any part may be "".
type Context struct {
	// Address is the resource or command that the message is about.
	Address                    string
	Project, Location, Cluster string
	Standing                   Standing
}

// Standing is how sure it is that a text is an error at all.
type Standing int

// The standings, surest first.
const (
	// Marked text is known to be an error.
	Marked Standing = iota
	// Pasted text was picked out by someone, and counts if it reads as a complaint.
	Pasted
	// Passing text is part of a long log, and counts if it says outright that something failed.
	Passing
)

// fragment is the most bytes in a paste that is too short to be anything but
// a piece of an error, such as its code.
const fragment = 40

// hit is a rule's match in one clause.
type hit struct {
	rule   *rule
	cause  cause.ID
	clause string
	at     span
}

// Weigh returns the likeliest cause of a message and how firmly it is pointed
// to, or "" and the least Strength. It is much cheaper than Find, and so suits
// sifting many messages.
func Weigh(message string, in Context) (cause.ID, Strength) {
	hits := recognise(Tidy(message), in)
	if len(hits) == 0 {
		return "", Suspected
	}
	return hits[0].cause, hits[0].rule.strength
}

// Find returns the causes that message points to, likeliest first. A wrapper
// is left out when what it wraps is recognised.
func Find(message string, in Context) []Match {
	message = redact.String(Tidy(message))
	var matches, suspects []Match
	for _, h := range recognise(message, in) {
		facts := facts{Context: in, clause: h.clause, whole: message}
		match := facts.describe(h.cause)
		match.Strength, match.Excerpt = h.rule.strength, excerpt(h.clause, h.at)
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.Cause == match.Cause && m.Message == match.Message }) {
			matches = append(matches, match)
		}
		for _, id := range h.rule.suspects {
			suspect := facts.describe(id)
			suspect.Excerpt = match.Excerpt
			suspects = append(suspects, suspect)
		}
	}
	for _, suspect := range suspects {
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.Cause == suspect.Cause }) {
			matches = append(matches, suspect)
		}
	}
	return matches
}

// Google lists several faults in one message as "(1) … (2) …", as bullets, or
// as "[CODE]: …; [CODE]: …".
var listItem = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\d\) |\. [-*] |[;,.] \[[A-Z_]{6,}\]:`) })

// maxClauses bounds the work on a message that lists a fault for every VM.
const maxClauses = 16

func clauses(message string) []string {
	if !strings.Contains(message, ") ") && !strings.Contains(message, "]:") && !strings.Contains(message, ". - ") && !strings.Contains(message, ". * ") {
		return []string{message}
	}
	var parts []string
	start := 0
	for _, at := range listItem().FindAllStringIndex(message, maxClauses-1) {
		parts = append(parts, strings.Trim(message[start:at[0]], " ;,.-*"))
		start = at[0]
	}
	return append(parts, strings.TrimLeft(message[start:], " ;,.-*"))
}

// recognise gives each clause to the first rule that matches it, and returns
// the hits strongest first.
func recognise(message string, in Context) []hit {
	var hits, wrappers []hit
	about := scopeOf(in, message)
	sure := in.Standing == Marked || in.Standing == Pasted && len(message) <= fragment
	for _, clause := range clauses(message) {
		folded := fold(clause)
		for _, r := range rules() {
			at, ok := r.find(folded, about)
			if !ok || !sure && !r.ours && !complains(folded, at, in.Standing == Passing) {
				continue
			}
			found := r.hits(clause, at)
			if r.beside {
				wrappers = append(wrappers, found...)
				continue
			}
			if hits = append(hits, found...); len(found) > 0 {
				break
			}
		}
	}
	strongest := Suspected
	for _, h := range hits {
		strongest = max(strongest, h.rule.strength)
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool {
		// A later clause is a fault of its own; the first is often only a preamble.
		return h.rule.strength < strongest && (h.rule.strength == Vague || strings.HasPrefix(message, h.clause))
	})
	if slices.ContainsFunc(hits, func(h hit) bool { return h.cause == cause.NetworkMissing }) {
		// GKE also says of a network that is not there that it has no route.
		hits = slices.DeleteFunc(hits, func(h hit) bool { return h.cause == cause.NodesNoEgress })
	}
	hits = append(hits, wrappers...)
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.rule.strength, a.rule.strength) })
	return hits
}
