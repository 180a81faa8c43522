// Package recognize recognises the cause of a failure in one error message.
package recognize

import (
	"cmp"
	"slices"
	"strings"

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
	// InUse is set for cause.LeftoverResources, if the message names what could not be deleted.
	InUse Network
}

// Network names a network, or one of its subnetworks.
type Network struct {
	Project, Name string
	// Region is "" for a network.
	Region string
}

// Context is what is known of a message from outside it. Any part may be "".
type Context struct {
	// Address is the resource or command that the message is about.
	Address                    string
	Project, Location, Cluster string
	Standing                   Standing
	// FromLog is true for text from a user's log, which unlike Google's own
	// messages may hold any secret. Only what is known to be safe is quoted of it.
	FromLog bool
}

// With returns the context with another standing.
func (c Context) With(standing Standing) Context {
	c.Standing = standing
	return c
}

// Standing is how sure it is that a text is an error at all.
type Standing int

// The standings, surest first.
const (
	// Marked text is known to be an error.
	Marked Standing = iota
	// Pasted text was picked out by someone, and counts if it reads as a complaint.
	Pasted
	// Quoted text was set off in a report, as configuration is too. It counts if it
	// reads as a complaint, but unlike a paste, a few words alone are not enough.
	Quoted
	// Passing text is part of a long log, and counts if it says outright that something failed.
	Passing
)

// fragmentSize is the most bytes in a paste that is too short to be anything
// but a piece of an error, such as its code.
const fragmentSize = 40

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
	hits := findHits(withoutCommand(Tidy(message)), in)
	if len(hits) == 0 {
		return "", Suspected
	}
	return hits[0].cause, hits[0].rule.strength
}

// Find returns the causes that message points to, likeliest first. A wrapper
// is left out when what it wraps is recognised.
func Find(message string, in Context) []Match {
	message = redact.String(withoutCommand(Tidy(message)))
	var matches, suspects []Match
	for _, hit := range findHits(message, in) {
		fault := fault{Context: in, clause: hit.clause, whole: message}
		match := fault.describe(hit.cause)
		match.Strength, match.Excerpt = hit.rule.strength, excerpt(hit.clause, hit.at, in)
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.Cause == match.Cause && m.Message == match.Message }) {
			matches = append(matches, match)
		}
		for _, id := range hit.rule.suspects {
			suspect := fault.describe(id)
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

// maxClauses bounds the work on a message that lists a fault for every VM.
const maxClauses = 16

// clauses splits a message in which Google lists several faults: as
// "(1) … (2) …", as bullets, or as "[CODE]: …; [CODE]: …".
func clauses(message string) []string {
	if !containsAny(message, ") ", "]:", ". - ", ". * ") {
		return []string{message}
	}
	const separators = " ;,.-*"
	var parts []string
	start := 0
	for _, item := range pattern(`\(\d\) |\. [-*] |[;,.] \[[A-Z_]{6,}\]:`).FindAllStringIndex(message, maxClauses-1) {
		parts = append(parts, strings.Trim(message[start:item[0]], separators))
		start = item[0]
	}
	return append(parts, strings.TrimLeft(message[start:], separators))
}

// findHits returns what the rules make of a message, strongest first.
func findHits(message string, in Context) []hit {
	about := scopeOf(in, message)
	if in.Standing == Pasted && len(message) <= fragmentSize {
		in.Standing = Marked
	}
	var hits, wrappers []hit
	for _, clause := range clauses(message) {
		found, around := matchClause(clause, about, in.Standing)
		hits, wrappers = append(hits, found...), append(wrappers, around...)
	}
	hits = append(withoutSideEffects(hits, message), wrappers...)
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.rule.strength, a.rule.strength) })
	return hits
}

// matchClause returns the hits of the first rule that matches a clause. A rule for
// an error that wraps another does not end the search: its hits are the wrappers.
func matchClause(clause string, about scope, standing Standing) (hits, wrappers []hit) {
	folded := fold(clause)
	for _, rule := range rules() {
		at, found := rule.find(folded, about)
		if !found || (!rule.unmistakable && !readsAsFailure(folded, at, standing)) {
			continue
		}
		if rule.reportedWithInner {
			wrappers = append(wrappers, rule.hits(clause, at)...)
			continue
		}
		hits = rule.hits(clause, at)
		if len(hits) > 0 {
			break
		}
	}
	return hits, wrappers
}

// withoutSideEffects drops the hits that only introduce, or follow from, a stronger one.
func withoutSideEffects(hits []hit, message string) []hit {
	strongest, networkMissing := Suspected, false
	for _, hit := range hits {
		strongest = max(strongest, hit.rule.strength)
		networkMissing = networkMissing || hit.cause == cause.NetworkMissing
	}
	return slices.DeleteFunc(hits, func(h hit) bool {
		if networkMissing && h.cause == cause.NodesNoEgress {
			return true // GKE also says of a network that is not there that it has no route.
		}
		// A later clause is a fault of its own. The first is often only a preamble.
		mayBeWrapper := h.rule.strength == Vague || strings.HasPrefix(message, h.clause)
		return mayBeWrapper && h.rule.strength < strongest
	})
}
