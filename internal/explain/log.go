package explain

import (
	"strings"

	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
	"slipway/internal/explain/logparse"
)

const (
	// mostDescribed bounds the messages that are worked out in full.
	mostDescribed = 64
	// mostAlike bounds the entries shown for one cause, and the unexplained errors.
	mostAlike = 3
)

// explainSummary looks for causes in a log's errors first, and then in ever less certain text.
func explainSummary(log logparse.Summary, known recognize.Context) Result {
	causes, unknown := causesOf(log.Errors, known, recognize.Vague)
	// Beside an error, other text counts only if it names a cause outright.
	weakest := recognize.Vague
	if len(log.Errors) > 0 {
		weakest = recognize.Specific
	}
	if !anyConclusive(causes) {
		causes = append(causes, quotedCauses(log, known, len(causes) > 0)...)
	}
	// In a report, the prose around a known error is only its writer's guess.
	proseIsGuess := log.Report && len(causes) > 0
	if !anyConclusive(causes) && !proseIsGuess {
		inProse, _ := causesOf(log.Prose, known.With(standingOfProse(log, known)), weakest)
		causes = append(causes, inProse...)
	}
	if len(causes) == 0 && len(log.Errors) == 0 {
		causes, _ = causesOf(log.Asides, known, recognize.Broad)
	}
	return Result{
		Causes:      rank(causes),
		Unexplained: unexplained(unknown, len(causes) > 0),
		Succeeded:   log.Succeeded && len(causes) == 0,
	}
}

// quotedCauses returns the causes in what a log or a report quotes.
func quotedCauses(log logparse.Summary, known recognize.Context, haveWrapper bool) []Cause {
	if !log.Report && len(log.Errors) > 0 {
		return nil // A program's quotes are no more than the prose that they are in.
	}
	weakest := recognize.Vague
	if haveWrapper {
		weakest = recognize.Specific
	}
	causes, _ := causesOf(log.Quotations, known.With(recognize.Quoted), weakest)
	return causes
}

// standingOfProse says how far text that is not marked as an error is believed.
func standingOfProse(log logparse.Summary, known recognize.Context) recognize.Standing {
	switch {
	case log.Paste && known.Cluster != "":
		return recognize.Marked // A few lines from work on a known cluster are its error.
	case log.Paste && !log.Report && len(log.Errors) == 0:
		return recognize.Pasted
	}
	return recognize.Passing
}

// unexplained returns the errors to show as not recognised.
func unexplained(unknown []logparse.Entry, haveCause bool) []string {
	var lines []string
	for _, entry := range unknown {
		// An unknown error with no resource of its own is most often a wrapper of a known one.
		if haveCause && !isResource(entry.About) {
			continue
		}
		lines = append(lines, recognize.Quote(entry.Text))
		if len(lines) == mostAlike {
			break
		}
	}
	return lines
}

// causesOf returns the causes of the entries that point to one at least as
// firmly as weakest, and the entries that do not.
func causesOf(entries []logparse.Entry, known recognize.Context, weakest recognize.Strength) (causes []Cause, unknown []logparse.Entry) {
	described := map[cause.ID]int{}
	total := 0
	for _, entry := range entries {
		known.Address = entry.About
		reading := bestReading(entry.Text, known)
		if reading.strength < weakest {
			unknown = append(unknown, entry)
			continue
		}
		// Twice as many are described as are shown, since some turn out to be repeats.
		if described[reading.cause] >= 2*mostAlike || total >= mostDescribed {
			continue
		}
		described[reading.cause]++
		total++
		for _, match := range recognize.Find(reading.message, known) {
			found := fromMatch(match)
			found.Address, found.Line = recognize.Brief(entry.About), entry.Line
			causes = append(causes, found)
		}
	}
	return causes, unknown
}

// reading is one way to join a message's lines, and what it then points to.
type reading struct {
	message  string
	cause    cause.ID
	strength recognize.Strength
}

func readAs(message string, known recognize.Context) reading {
	id, strength := recognize.Weigh(message, known)
	return reading{message, id, strength}
}

// bestReading joins a message's lines. They break at spaces, unless a terminal
// broke them at its edge, in mid-word. The reading that makes more sense wins.
func bestReading(lines string, known recognize.Context) reading {
	const narrowestTerminal = 30
	spaced := readAs(lines, known)
	first, _, hasMore := strings.Cut(lines, "\n")
	if !hasMore || len(first) < narrowestTerminal {
		return spaced
	}
	glued := readAs(strings.ReplaceAll(lines, "\n", ""), known)
	if glued.strength > spaced.strength || (glued.strength == spaced.strength && hasFixedWidth(lines)) {
		return glued
	}
	return spaced
}

// hasFixedWidth reports whether the first two or three full lines are of one length.
func hasFixedWidth(lines string) bool {
	rows := strings.SplitN(lines, "\n", 4)
	full := rows[:len(rows)-1]
	for _, row := range full {
		if len(row) != len(full[0]) {
			return false
		}
	}
	return len(full) >= 2
}
