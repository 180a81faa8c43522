package recognize

import "strings"

// A phrase is the stable part of a message, written as:
//
//	a|b      either of two fragments
//	a … b    a, then b soon after
//	a & b    both, anywhere
//	a & !b   a, with b nowhere
//
// Fragments are compared with folded text. Plain substring search keeps a few
// hundred phrases cheap where as many regular expressions would not be.
type phrase []term

// term is a part of a phrase between two "&". Each of its steps has alternative fragments.
type term struct {
	absent bool
	steps  [][]string
}

// maxGap is the most bytes between two steps: room for a resource's full URL.
const maxGap = 200

func parsePhrase(source string) phrase {
	var p phrase
	for part := range strings.SplitSeq(source, " & ") {
		part, absent := strings.CutPrefix(part, "!")
		t := term{absent: absent}
		for step := range strings.SplitSeq(part, " … ") {
			t.steps = append(t.steps, strings.Split(step, "|"))
		}
		p = append(p, t)
	}
	return p
}

// fold evens out the spellings of one message without moving any byte: case,
// the kind of quote, and snake_case against words.
func fold(s string) string {
	folded := []byte(s)
	for i, c := range folded {
		switch {
		case 'A' <= c && c <= 'Z':
			folded[i] = c + 'a' - 'A'
		case c == '\'' || c == '`':
			folded[i] = '"'
		case c == '_':
			folded[i] = ' '
		}
	}
	return string(folded)
}

// span is a range of bytes.
type span struct{ start, end int }

// find returns where the phrase's first term is in folded text.
func (p phrase) find(folded string) (span, bool) {
	var first span
	for i, t := range p {
		at, found := findSteps(folded, t.steps, 0, len(folded))
		if found == t.absent {
			return span{}, false
		}
		if i == 0 {
			first = at
		}
	}
	return first, true
}

// findSteps finds steps in order, the first of them starting between from and limit.
func findSteps(s string, steps [][]string, from, limit int) (span, bool) {
	// A text that repeats a fragment endlessly must not cost its square.
	const tries = 32
	for _, fragment := range steps[0] {
		window := s[:min(len(s), limit+len(fragment))]
		for at, try := from, 0; try < tries; try++ {
			i := strings.Index(window[at:], fragment)
			if i < 0 {
				break
			}
			start := at + i
			at = start + len(fragment)
			if len(steps) == 1 {
				return span{start, at}, true
			}
			if rest, ok := findSteps(s, steps[1:], at, at+maxGap); ok {
				return span{start, rest.end}, true
			}
		}
	}
	return span{}, false
}
