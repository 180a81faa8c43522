package facts

import (
	"net/http"
	"slices"
	"strings"
)

// This file decides when a 404 means that there is no such thing. A 404 may also
// come from a proxy, or from an endpoint that serves only part of an API. So it
// counts only if its message names the resource, or if another read confirms it.

// saysMissing reports whether a message says that the resource whose path ends
// in tail does not exist.
func saysMissing(message, tail string) bool {
	message, tail = strings.ToLower(message), strings.ToLower(tail)
	if !strings.Contains(message, "not found") && !strings.Contains(message, "does not exist") {
		return false
	}
	if strings.Contains(message, "v1/projects/") {
		return false // It repeats the request's URL, and so says only that nothing is served there.
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" '\"`[],:", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix("/"+strings.TrimSuffix(word, "."), "/"+tail)
	})
}

// A confirmation is another read, whose value is true if it confirms a 404.
// It is a function so that it is made only when there is a 404 to confirm.
type confirmation func() Fact[bool]

// confirmsIf returns the result of a confirmation that holds if a fact is known and meets a condition.
func confirmsIf[T any](fact Fact[T], condition bool) Fact[bool] {
	return Fact[bool]{Value: fact.Known && condition, Pending: fact.Pending}
}

// siblingFound confirms a 404 if the same read of another resource succeeds,
// which shows that such reads are served.
func siblingFound[T any](read func() Fact[T]) confirmation {
	return func() Fact[bool] { return confirmsIf(read(), true) }
}

// notListed confirms a 404 if a list lacks the name. It is for lists that are
// never really empty, so an empty one confirms nothing.
func notListed(name string, list func() Fact[[]string]) confirmation {
	return func() Fact[bool] {
		names := list()
		return confirmsIf(names, len(names.Value) > 0 && lacksName(names.Value, name))
	}
}

// lacksName reports whether a list has neither the name nor an item whose name was left out.
func lacksName(names []string, name string) bool {
	return !slices.Contains(names, name) && !slices.Contains(names, "")
}

// confirmAbsence turns a 404 that proves nothing alone into an absence, if any confirmation holds.
func confirmAbsence[T any](fact Fact[T], confirmations ...confirmation) Fact[T] {
	if !fact.Failed() || fact.Status != http.StatusNotFound {
		return fact
	}
	for _, confirm := range confirmations {
		confirmed := confirm()
		if confirmed.Value {
			return Fact[T]{Absent: true, Status: fact.Status}
		}
		fact.Pending = fact.Pending || confirmed.Pending
	}
	return fact
}

// Doubted returns an absence as a read that told nothing.
func (f Fact[T]) Doubted() Fact[T] {
	if f.Absent {
		return Fact[T]{Status: http.StatusNotFound, Why: `Compute Engine's "not found" is not borne out by its other answers`}
	}
	return f
}

// getResource reads one Compute Engine resource. If the service has answered
// nothing else and does not even find the project, its message proves no absence.
func getResource[T any](c Cloud, project string, r request, confirmations ...confirmation) Fact[T] {
	fact := get(c, r, wholeReply[T])
	if fact.Absent && !c.set.answering[r.service] {
		record := c.ProjectQuotas(project)
		if record.Pending {
			return withoutValue[T](record)
		}
		if record.Status == http.StatusNotFound {
			fact = fact.Doubted()
		}
	}
	return confirmAbsence(fact, confirmations...)
}
