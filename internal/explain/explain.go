// Package explain says why work on a cluster failed and how to fix it, from a
// pasted error, a whole log, or the live project.
package explain

import (
	"io"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
	"slipway/internal/explain/logparse"
)

// Cause is one reason for a failure. Its texts are safe to print.
type Cause struct {
	Cause cause.ID `json:"cause"`
	Title string   `json:"title"`
	// Message says what happened, with the particulars that are known.
	Message string `json:"message"`
	// Fix is prose, with lines to paste indented by two spaces.
	Fix string `json:"fix"`
	// Evidence is the words that point to the cause.
	Evidence string `json:"evidence"`
	// Suspected is true for a cause that gives the same words but is not named by them.
	Suspected bool `json:"suspected,omitempty"`
	// Address is the resource or command that failed, and Line where the log says so.
	Address string `json:"address,omitempty"`
	Line    int    `json:"line,omitempty"`
	// InUse is the network or subnetwork that leftovers keep from being deleted, if the message names it.
	InUse recognize.Network `json:"-"`

	strength recognize.Strength
}

// Result is what a log or a live cluster comes to.
type Result struct {
	// Causes has the likeliest first. It is empty, never nil, if none is known.
	Causes []Cause `json:"causes"`
	// Unexplained holds errors that were found and not recognised, a line each.
	Unexplained []string `json:"unexplained,omitempty"`
	// Succeeded is true if there is no failure to explain.
	Succeeded bool `json:"succeeded,omitempty"`
}

// Text explains an error or a log that is already in memory.
func Text(s string) []Cause { return explainText(s, recognize.Context{FromLog: true}).Causes }

func explainText(s string, known recognize.Context) Result {
	var scanner logparse.Scanner
	_, _ = io.WriteString(&scanner, s) // A Scanner takes any write.
	return explainSummary(scanner.Summary(), known)
}

// Log explains a log of any size, in UTF-8 or with a byte order mark.
func Log(r io.Reader) (Result, error) {
	var scanner Scanner
	if _, err := io.Copy(&scanner, text.Decode(r)); err != nil {
		return Result{}, err
	}
	return scanner.Result(), nil
}

// Scanner explains a log as it is written. The zero Scanner is ready for use.
// It is not safe for concurrent use.
type Scanner struct{ logparse.Scanner }

// Result ends the log and explains it.
func (s *Scanner) Result() Result {
	return explainSummary(s.Summary(), recognize.Context{FromLog: true})
}

// Causes ends the log and returns its causes.
func (s *Scanner) Causes() []Cause { return s.Result().Causes }

func fromMatch(match recognize.Match) Cause {
	entry, _ := cause.Lookup(match.Cause)
	return Cause{
		Cause: match.Cause, Title: entry.Title, Message: match.Message, Fix: match.Fix, Evidence: match.Excerpt,
		Suspected: match.Strength == recognize.Suspected, InUse: match.InUse, strength: match.Strength,
	}
}
