package recognize

import (
	"slices"
	"sync"

	"slipway/internal/cause"
)

// A rule ties the wordings of a fault to its cause.
type rule struct {
	cause    cause.ID
	strength Strength
	phrases  []phrase
	// suspects are other causes that give the same words.
	suspects []cause.ID
	// scope limits the rule, since other resources say the same words about other things.
	scope scope
	// longest, if set, limits the rule to a message that says little else.
	longest int
	// reportedWithInner marks a wrapper that is a fault in itself, and so is reported
	// along with what it wraps.
	reportedWithInner bool
	// unmistakable marks words that only an error has, which need no other sign of one.
	unmistakable bool
	// names, if set, is a pattern that captures names in the clause. classify gives the cause of each, or "".
	names    string
	classify func(name string) cause.ID
}

func newRule(id cause.ID, strength Strength, phrases []string) *rule {
	r := &rule{cause: id, strength: strength, scope: foundation}
	for _, source := range phrases {
		r.phrases = append(r.phrases, parsePhrase(source))
	}
	return r
}

func specific(id cause.ID, phrases ...string) *rule { return newRule(id, Specific, phrases) }
func broad(id cause.ID, phrases ...string) *rule    { return newRule(id, Broad, phrases) }
func vague(id cause.ID, phrases ...string) *rule    { return newRule(id, Vague, phrases) }

// orPerhaps names other causes that give the same words.
func (r *rule) orPerhaps(suspects ...cause.ID) *rule {
	r.suspects = suspects
	return r
}

// within limits or widens what a message may be about. The default is foundation.
func (r *rule) within(widest scope) *rule {
	r.scope = widest
	return r
}

// evenInProse makes the rule count in text that has no other sign of a failure.
func (r *rule) evenInProse() *rule {
	r.unmistakable = true
	return r
}

// alone limits the rule to a message of a few words.
func (r *rule) alone() *rule {
	r.longest = fragmentSize
	return r
}

// besideOthers lets later rules match the same clause.
func (r *rule) besideOthers() *rule {
	r.reportedWithInner = true
	return r
}

// naming takes the cause from each name that a pattern captures, such as a quota's metric.
func (r *rule) naming(names string, classify func(string) cause.ID) *rule {
	r.names, r.classify = names, classify
	return r
}

// rules are tried in order, so a wording comes before any that it contains.
var rules = sync.OnceValue(func() []*rule {
	return slices.Concat(
		terraformRules(), clientRules(), changeRules(), policyRules(), capacityRules(), accessRules(), networkRules(),
		settingRules(), lifecycleRules(), looseChangeRules(), fragmentRules(), topicRules(), fallbackRules(),
	)
})

// find returns where the first of the rule's phrases to match is, in the folded text of a message about something.
func (r *rule) find(folded string, about scope) (span, bool) {
	tooLong := r.longest > 0 && len(folded) > r.longest
	if about > r.scope || tooLong {
		return span{}, false
	}
	for _, p := range r.phrases {
		if at, ok := p.find(folded); ok {
			return at, true
		}
	}
	return span{}, false
}

// hits returns what the rule makes of a clause that it matched at a span.
func (r *rule) hits(clause string, at span) []hit {
	if r.names == "" {
		return []hit{{r, r.cause, clause, at}}
	}
	// The first mention of each name starts the part of the clause that is about it.
	var names []string
	var mentions []span
	for _, match := range pattern(r.names).FindAllStringSubmatchIndex(clause, maxClauses) {
		if name := clause[match[2]:match[3]]; !slices.Contains(names, name) {
			names, mentions = append(names, name), append(mentions, span{match[0], match[1]})
		}
	}
	var hits []hit
	for i, name := range names {
		part := span{0, len(clause)}
		if i > 0 {
			part.start = mentions[i].start
		}
		if i+1 < len(names) {
			part.end = mentions[i+1].start
		}
		if id := r.classify(name); id != "" {
			inPart := span{mentions[i].start - part.start, mentions[i].end - part.start}
			hits = append(hits, hit{r, id, clause[part.start:part.end], inPart})
		}
	}
	return hits
}
