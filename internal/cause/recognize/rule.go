package recognize

import (
	"regexp"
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
	// beside marks a wrapper that is a fault in itself, and so is reported
	// along with what it wraps.
	beside bool
	// ours marks slipway's own words for a failure, which need no other sign of one.
	ours bool
	// each, if set, captures names in the clause, and classify gives the cause of each, or "".
	each     *regexp.Regexp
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

func (r *rule) or(suspects ...cause.ID) *rule {
	r.suspects = suspects
	return r
}

func (r *rule) onlyGKE() *rule {
	r.scope = gkeOnly
	return r
}

func (r *rule) anyProduct() *rule {
	r.scope = anyGoogle
	return r
}

func (r *rule) ourOwn() *rule {
	r.ours = true
	return r
}

func (r *rule) anywhere() *rule {
	r.scope = anything
	return r
}

func (r *rule) alone() *rule {
	r.longest = fragment
	return r
}

func (r *rule) besideOthers() *rule {
	r.beside = true
	return r
}

func (r *rule) naming(pattern string, classify func(string) cause.ID) *rule {
	r.each, r.classify = regexp.MustCompile(pattern), classify
	return r
}

// rules are tried in order, so a wording comes before any that it contains.
var rules = sync.OnceValue(func() []*rule {
	return slices.Concat(clientRules(), policyRules(), capacityRules(), accessRules(), networkRules(), settingRules(), lifecycleRules(), fragmentRules(), topicRules(), fallbackRules())
})

func (r *rule) find(folded string, about scope) (span, bool) {
	if about > r.scope || r.longest > 0 && len(folded) > r.longest {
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
	if r.each == nil {
		return []hit{{r, r.cause, clause, at}}
	}
	// The first mention of each name starts the part of the clause that is about it.
	var names []string
	var starts []span
	for _, m := range r.each.FindAllStringSubmatchIndex(clause, maxClauses) {
		if name := clause[m[2]:m[3]]; !slices.Contains(names, name) {
			names, starts = append(names, name), append(starts, span{m[0], m[1]})
		}
	}
	var hits []hit
	for i, name := range names {
		part := span{0, len(clause)}
		if i > 0 {
			part.start = starts[i].start
		}
		if i+1 < len(names) {
			part.end = starts[i+1].start
		}
		if id := r.classify(name); id != "" {
			hits = append(hits, hit{r, id, clause[part.start:part.end], span{starts[i].start - part.start, starts[i].end - part.start}})
		}
	}
	return hits
}
