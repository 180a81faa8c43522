package explain

import (
	"cmp"
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/cause/recognize"
)

// rank puts causes likeliest first, without repeats, and without a wrapper
// whose resource has a better explanation.
func rank(causes []Cause) []Cause {
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.weight(), a.weight()) })
	ranked := []Cause{}
	shown := map[cause.ID]int{}
	for _, candidate := range causes {
		if shown[candidate.Cause] == mostAlike || slices.ContainsFunc(ranked, candidate.addsNothingTo) {
			continue
		}
		shown[candidate.Cause]++
		ranked = append(ranked, candidate)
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

// addsNothingTo reports whether c repeats a likelier cause, or is only a wrapper of it.
func (c Cause) addsNothingTo(likelier Cause) bool {
	// A message starts with its particulars, so one that ends the other has none of its own.
	repeats := likelier.Cause == c.Cause && (c.Suspected || strings.HasSuffix(likelier.Message, c.Message))
	if repeats {
		return true
	}
	otherResource := isResource(c.Address) && isResource(likelier.Address) && c.Address != likelier.Address
	isWrapper := c.strength <= recognize.Vague && likelier.Evidence != c.Evidence
	return isWrapper && !otherResource && likelier.conclusive()
}

// conclusive reports whether a cause is more than a wrapper's.
func (c Cause) conclusive() bool {
	return c.strength > recognize.Vague && c.Cause != cause.StoredOperationStuck
}

func anyConclusive(causes []Cause) bool { return slices.ContainsFunc(causes, Cause.conclusive) }

func isResource(address string) bool { return address != "" && !strings.HasPrefix(address, "gcloud.") }
