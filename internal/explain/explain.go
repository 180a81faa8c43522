// Package explain says why work on a cluster failed and how to fix it, from a
// pasted error, a whole log, or the live project.
package explain

import (
	"cmp"
	"io"
	"slices"
	"strings"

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

const (
	// mostDescribed bounds the messages that are worked out in full, and
	// mostAlike the entries for one cause.
	mostDescribed = 64
	mostAlike     = 3
)

// Text explains an error or a log that is already in memory.
func Text(s string) []Cause { return read(s, recognize.Context{}).Causes }

func read(s string, known recognize.Context) Result {
	var scanner logparse.Scanner
	_, _ = io.WriteString(&scanner, s) // A Scanner takes any write.
	return summarise(scanner.Summary(), known)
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
func (s *Scanner) Result() Result { return summarise(s.Summary(), recognize.Context{}) }

// Causes ends the log and returns its causes.
func (s *Scanner) Causes() []Cause { return s.Result().Causes }

func summarise(log logparse.Summary, known recognize.Context) Result {
	causes, unknown := causesOf(log.Errors, known, recognize.Vague)
	// Text that is not marked as an error is believed only where someone has
	// picked it out, or where it names a cause outright.
	least, unmarked := recognize.Specific, known
	switch {
	case !log.Paste:
		unmarked.Standing = recognize.Passing
	case known.Cluster == "": // A few lines from work on a known cluster are its error.
		unmarked.Standing = recognize.Pasted
	}
	if log.Paste && len(log.Errors) == 0 {
		least = recognize.Vague
	}
	if !conclusive(causes) {
		more, _ := causesOf(log.Prose, unmarked, least)
		causes = append(causes, more...)
	}
	if len(causes) == 0 && len(log.Errors) == 0 {
		causes, _ = causesOf(log.Asides, known, recognize.Broad)
	}
	result := Result{Causes: rank(causes), Succeeded: log.Succeeded && len(causes) == 0}
	for _, entry := range unknown {
		// An unknown error with no resource of its own is most often a wrapper of a known one.
		if len(result.Unexplained) < mostAlike && (len(causes) == 0 || entry.About != "" && !strings.HasPrefix(entry.About, "gcloud.")) {
			result.Unexplained = append(result.Unexplained, recognize.Brief(entry.Text))
		}
	}
	return result
}

// conclusive reports whether any cause is more than a wrapper's.
func conclusive(causes []Cause) bool {
	return slices.ContainsFunc(causes, func(c Cause) bool { return c.strength > recognize.Vague && c.Cause != cause.StoredOperationStuck })
}

// causesOf returns the causes of the entries that point to one at least so
// firmly, and the entries that point to none.
func causesOf(entries []logparse.Entry, known recognize.Context, least recognize.Strength) (causes []Cause, unknown []logparse.Entry) {
	described := map[cause.ID]int{}
	total := 0
	for _, entry := range entries {
		known.Address = entry.About
		message, id, strength := unwrap(entry.Text, known)
		if strength < least {
			unknown = append(unknown, entry)
			continue
		}
		if described[id]++; described[id] > 2*mostAlike || total >= mostDescribed {
			continue
		}
		total++
		for _, match := range recognize.Find(message, known) {
			c := fromMatch(match)
			c.Address, c.Line = recognize.Brief(entry.About), entry.Line
			causes = append(causes, c)
		}
	}
	return causes, unknown
}

// unwrap joins a message's lines, and says what it then points to. Lines
// break at spaces unless a terminal broke them at its edge, in mid-word; the
// reading that makes more sense wins.
func unwrap(lines string, known recognize.Context) (string, cause.ID, recognize.Strength) {
	id, strength := recognize.Weigh(lines, known)
	rows := strings.SplitN(lines, "\n", 4)
	const narrowest = 30
	if len(rows) == 1 || len(rows[0]) < narrowest {
		return lines, id, strength
	}
	glued := strings.ReplaceAll(lines, "\n", "")
	gluedID, gluedStrength := recognize.Weigh(glued, known)
	sameWidth := len(rows) > 2 && len(rows[0]) == len(rows[1]) && (len(rows) == 3 || len(rows[1]) == len(rows[2]))
	if gluedStrength > strength || gluedStrength == strength && sameWidth {
		return glued, gluedID, gluedStrength
	}
	return lines, id, strength
}

func fromMatch(match recognize.Match) Cause {
	entry, _ := cause.Lookup(match.Cause)
	return Cause{
		Cause: match.Cause, Title: entry.Title, Message: match.Message, Fix: match.Fix, Evidence: match.Excerpt,
		Suspected: match.Strength == recognize.Suspected, strength: match.Strength,
	}
}

// rank puts causes likeliest first, without repeats, and without a wrapper
// whose resource has a better explanation.
func rank(causes []Cause) []Cause {
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.weight(), a.weight()) })
	ranked := []Cause{}
	for _, c := range causes {
		alike, covered := 0, false
		for _, kept := range ranked {
			sameResource := kept.Address == c.Address || !isResource(kept.Address) || !isResource(c.Address)
			if kept.Cause == c.Cause {
				alike++
				// A message that ends with the other's adds no particulars to it.
				covered = covered || strings.HasSuffix(kept.Message, c.Message) || c.Suspected
			}
			covered = covered || sameResource && c.strength <= recognize.Vague && conclusive([]Cause{kept}) && kept.Evidence != c.Evidence
		}
		if !covered && alike < mostAlike {
			ranked = append(ranked, c)
		}
	}
	return ranked
}

// weight orders causes by strength. Of the vague ones, "internal error" says least.
func (c Cause) weight() int {
	if c.Cause == cause.GoogleInternal {
		return 2*int(c.strength) - 1
	}
	return 2 * int(c.strength)
}

func isResource(address string) bool { return address != "" && !strings.HasPrefix(address, "gcloud.") }
