// Package facts is what check knows about Google Cloud, and how it finds out.
//
// Rules never wait for a read. Settle runs them against the facts at hand; a
// fact that is not there yet is pending, and asking for it starts its read.
// When the reads are in, the rules run again from the start. So reads are
// concurrent and shared without any rule arranging it, and the only round trips
// made in sequence are those where one answer decides the next question.
package facts

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/gcp"
)

// Offline is the reason for every fact of a run that reads nothing.
const Offline = "offline"

// Fact is a value, a confirmed absence, or neither.
type Fact[T any] struct {
	Value T
	// Known is true if Value holds the answer.
	Known bool
	// Absent is true if Google itself said that there is no such thing.
	Absent bool
	// Pending is true while the read is under way. What rules conclude from a
	// pending fact is thrown away.
	Pending bool
	// Why says why the fact is neither known nor absent.
	Why string
	// Status is the HTTP status of a failed read, or 0.
	Status int
	// Anonymous is true if nothing was sent, for want of credentials.
	Anonymous bool
}

// Failed reports whether the read is over and told nothing.
func (f Fact[T]) Failed() bool { return !f.Known && !f.Absent && !f.Pending }

// Outcome reports whether the fact holds a value, and if its read failed, why.
func (f Fact[T]) Outcome() (known bool, whyFailed string) {
	if f.Failed() {
		return false, f.Why
	}
	return f.Known, ""
}

// Withheld reports whether the read failed although there may be an answer. A
// 404 or a 501 means that the server keeps no such record, so nothing is hidden.
func (f Fact[T]) Withheld() bool {
	return f.Failed() && f.Status != http.StatusNotFound && f.Status != http.StatusNotImplemented
}

func known[T any](value T) Fact[T] { return Fact[T]{Value: value, Known: true} }

// withoutValue returns a fact of another type that is absent, pending or failed as f is.
func withoutValue[T, F any](f Fact[F]) Fact[T] {
	return Fact[T]{Absent: f.Absent, Pending: f.Pending, Why: f.Why, Status: f.Status, Anonymous: f.Anonymous}
}

// anonymous returns the fact left by a read that had no credentials to send.
func anonymous[T any](err error) Fact[T] {
	reason := gcp.Message(err)
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok && len(diags) > 0 {
		reason = cmp.Or(diags[0].Detail, diags[0].Summary)
	}
	return Fact[T]{Why: "there are no usable credentials (" + strings.TrimSuffix(reason, ".") + ")", Anonymous: true}
}

// Answer is a truth that may be unknown. Its values are ordered from No to Yes.
type Answer int

// The answers.
const (
	No Answer = iota
	Perhaps
	Yes
)

// AnswerOf returns Yes or No.
func AnswerOf(truth bool) Answer {
	if truth {
		return Yes
	}
	return No
}

// Or is Yes if either answer is, No if both are, and otherwise Perhaps.
func (a Answer) Or(b Answer) Answer { return max(a, b) }

// And is No if either answer is, Yes if both are, and otherwise Perhaps.
func (a Answer) And(b Answer) Answer { return min(a, b) }

// Not swaps Yes and No.
func (a Answer) Not() Answer { return Yes - a }
