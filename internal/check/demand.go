package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/cause"
)

// demand is what the pools of a run ask of one limited thing, such as a quota
// or a range of addresses.
type demand []share

// share is one pool's part in a demand.
type share struct {
	pool *pool
	// each is what one node takes, and unit how to write that: "4 vCPUs".
	each int64
	unit string
}

// shortfall is a demand that cannot be met.
type shortfall struct {
	// blamed is the pool that asks for most.
	blamed *pool
	needed int64
	// sure is false if the limit is met only by what may not be built, and
	// later is true if it is met only when pools grow.
	sure, later bool
	// sums has a line of arithmetic for each pool, each after a newline.
	sums string
}

// against returns the shortfall, if the demand exceeds what is available.
func (d demand) against(available int64) (shortfall, bool) {
	certain := func(p *pool) nodes {
		if p.maybe != "" || p.unseen != "" {
			return nodes{}
		}
		return p.adds
	}
	possible := func(p *pool) nodes { return p.adds }
	grown := func(p *pool) nodes {
		if p.throwaway {
			return p.adds
		}
		return p.peak
	}
	for i, size := range []func(*pool) nodes{certain, possible, grown} {
		if s := d.total(size); s.needed > available && s.blamed != nil {
			s.sure, s.later = i == 0, i == 2
			return s, true
		}
	}
	return shortfall{}, false
}

// total sums the demand. A throwaway pool is gone before its cluster's real
// pools come, so of the two only the greater counts.
func (d demand) total(size func(*pool) nodes) (s shortfall) {
	amount := func(l share) int64 { return l.each * size(l.pool).count }
	excess := map[*cluster]int64{}
	for _, l := range d {
		if l.pool.throwaway {
			excess[l.pool.cluster] += amount(l)
		} else {
			excess[l.pool.cluster] -= amount(l)
		}
	}
	counted := slices.DeleteFunc(slices.Clone(d), func(l share) bool { return amount(l) <= 0 || l.pool.throwaway != (excess[l.pool.cluster] > 0) })
	slices.SortStableFunc(counted, func(a, b share) int { return cmp.Compare(amount(b), amount(a)) })
	const shown = 5
	var sums strings.Builder
	rest := int64(0)
	for i, l := range counted {
		s.needed += amount(l)
		switch {
		case i >= shown:
			rest += amount(l)
		case l.unit == "":
			fmt.Fprintf(&sums, "\n%s: %s = %d", l.pool.describe(), size(l.pool).sum, amount(l))
		default:
			fmt.Fprintf(&sums, "\n%s: %s x %s = %d", l.pool.describe(), size(l.pool).sum, l.unit, amount(l))
		}
	}
	if len(counted) > shown {
		fmt.Fprintf(&sums, "\nand %d more: %d", len(counted)-shown, rest)
	}
	if s.sums = sums.String(); len(counted) > 0 {
		s.blamed = counted[0].pool
	}
	return s
}

// verb returns how a message says that the demand arises.
func (s shortfall) verb() string {
	if s.later {
		return "At full size the pools would need"
	}
	return "This needs"
}

// report makes the finding about the blamed pool.
func (s shortfall) report(confirmed bool, id cause.ID, argument, message, fix string) {
	p := s.blamed
	switch {
	case s.later && p.autoscaled():
		argument = "autoscaling"
	case s.later:
		argument = "upgrade_settings"
	case p.arg(argument) != nil && argument != "":
	case p.arg("node_count") != nil:
		argument = "node_count"
	default:
		argument = "initial_node_count"
	}
	if !s.sure && !s.later {
		message += " " + cmp.Or(p.maybe, p.unseen, "That counts what may not be built, or may exist already.")
	}
	p.report(errorIf(confirmed && s.sure), id, argument, message+s.sums, fix)
}
