package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/internal/cause"
)

// demand is what the moves of a run take from one limited thing, such as a
// quota or a range of addresses, and what they give back.
type demand []charge

// charge is one move's part in a demand.
type charge struct {
	*move
	// each is what one node takes, and unit is how to write that: "4 vCPUs".
	each int64
	unit string
	// reserved is how many of the nodes come out of a reservation, and so take nothing.
	reserved int64
}

func (c charge) amount() int64 { return c.each * (c.nodes.total - c.reserved) }

// supply is what a limited thing has to give.
type supply struct{ limit, used int64 }

func (s supply) free() int64 { return s.limit - s.used }

// String returns a clause on the limit and on how much of it is left.
func (s supply) String() string {
	if s.used == 0 {
		return fmt.Sprintf("the limit is %d", s.limit)
	}
	return fmt.Sprintf("the limit is %d and %d is free", s.limit, max(s.free(), 0))
}

// likelihood is how surely a shortfall comes about.
type likelihood int

const (
	certain likelihood = iota
	// ifAllIsBuilt counts what may not be built, or may exist already.
	ifAllIsBuilt
	// ifUnlucky needs steps that may run in any order to fall badly.
	ifUnlucky
	// whenGrown comes about only when the autoscaler or a later upgrade adds nodes.
	whenGrown
)

// shortfall is the time at which a demand most exceeds its supply.
type shortfall struct {
	likelihood likelihood
	// held are the charges for the nodes that have been added by then, greatest first.
	held []charge
	// needed is their sum, and returned is what has come back from deleted nodes.
	needed, returned int64
	// returnedIsGuessed is true if the size of a deleted pool could not be read.
	returnedIsGuessed bool
}

// against returns the likeliest way in which the demand exceeds a supply, if there is one.
func (d demand) against(s supply) (shortfall, bool) {
	if d.total() <= s.free() {
		return shortfall{}, false
	}
	during := d.without(func(c charge) bool { return c.role == fullSize }).withOneSurge()
	// slipway starts each step as soon as it may. Terraform's order cannot be foreseen.
	expected := addingFirst
	if d[0].cluster.pass.plan.Terraform {
		expected = removingFirst
	}
	for _, attempt := range []struct {
		likelihood likelihood
		peak       shortfall
	}{
		{certain, during.without(charge.doubtful).peak(expected, s)},
		{ifAllIsBuilt, during.peak(expected, s)},
		{ifUnlucky, during.peak(addingFirst, s)},
		{whenGrown, d.grown(s)},
	} {
		if attempt.peak.needed > 0 && attempt.peak.needed-attempt.peak.returned > s.free() {
			attempt.peak.likelihood = attempt.likelihood
			return attempt.peak, true
		}
	}
	return shortfall{}, false
}

// total returns what the added nodes would take if all existed at once.
func (d demand) total() (sum int64) {
	for _, c := range d {
		if !c.removes {
			sum += c.amount()
		}
	}
	return sum
}

func (d demand) without(drop func(charge) bool) demand {
	return slices.DeleteFunc(slices.Clone(d), drop)
}

// doubtful reports whether the charge is for nodes that may never be added.
func (c charge) doubtful() bool {
	return !c.removes && (c.role == blueGreen || c.pool.mayNotBeBuilt != "" || c.pool.mayExist != "")
}

// withOneSurge keeps only the surge of the pool whose nodes are greatest, since pools can take turns.
func (d demand) withOneSurge() demand {
	var greatest charge
	for _, c := range d {
		if c.role == surge && c.each > greatest.each {
			greatest = c
		}
	}
	return d.without(func(c charge) bool { return c.role == surge && (greatest.move == nil || c.pool != greatest.pool) })
}

// peak returns the round in which the most is taken, when steps fall in a given order.
func (d demand) peak(o order, s supply) (highest shortfall) {
	rounds := map[int]bool{}
	for _, c := range d {
		if !c.removes {
			rounds[c.from[o]] = true
		}
	}
	for _, round := range slices.Sorted(maps.Keys(rounds)) {
		level := d.without(func(c charge) bool { return round < c.from[o] || round >= c.until[o] }).sum(s)
		if highest.needed == 0 || level.needed-level.returned > highest.needed-highest.returned {
			highest = level
		}
	}
	return highest
}

// grown returns what is taken once the run is over and every pool is at its full size.
func (d demand) grown(s supply) shortfall {
	return d.without(func(c charge) bool { return c.role != fullSize && !c.removes }).sum(s)
}

// sum adds up charges that all apply at one time.
func (d demand) sum(s supply) (level shortfall) {
	for _, c := range d {
		switch {
		case c.removes:
			level.returned += c.amount()
			level.returnedIsGuessed = level.returnedIsGuessed || c.guessed
		case c.amount() > 0:
			level.needed += c.amount()
			level.held = append(level.held, c)
		}
	}
	level.returned = min(level.returned, s.used) // A pool that never got its VMs holds nothing.
	slices.SortStableFunc(level.held, func(a, b charge) int { return cmp.Compare(b.amount(), a.amount()) })
	return level
}

// greatest returns the charge that asks for most. The finding is about its pool.
func (s shortfall) greatest() charge { return s.held[0] }

// needs returns how a message begins to say that the demand arises.
func (s shortfall) needs() string {
	if s.likelihood == whenGrown {
		return "At full size the pools would need"
	}
	return "This needs"
}

// arithmetic returns a line for each charge, each after a newline.
func (s shortfall) arithmetic() string {
	const shown = 5
	var lines strings.Builder
	for _, c := range s.held[:min(shown, len(s.held))] {
		name, product := c.pool.describe(), c.nodes.sum
		switch {
		case c.role == surge && c.live != nil:
			name += ", the last old node, which stays until the new ones are ready"
		case c.role != lasting && c.role != fullSize:
			name += ", " + string(c.role)
		}
		if c.reserved > 0 {
			product = fmt.Sprintf("(%s - %d reserved)", product, c.reserved)
		}
		if c.unit != "" {
			product += " x " + c.unit
		}
		fmt.Fprintf(&lines, "\n%s: %s = %d", name, product, c.amount())
	}
	if len(s.held) > shown {
		fmt.Fprintf(&lines, "\nand %d more: %d", len(s.held)-shown, demand(s.held[shown:]).total())
	}
	return lines.String()
}

// doubt returns a sentence on why the shortfall may not come about during the run, or "".
func (s shortfall) doubt() string {
	switch p := s.greatest().pool; s.likelihood {
	case ifAllIsBuilt:
		return cmp.Or(p.mayNotBeBuilt, p.mayExist, "That counts nodes that may not be added.")
	case ifUnlucky:
		return "It fits only if what goes is gone before the rest comes, and nothing sets that order."
	}
	if s.returnedIsGuessed {
		return "More may come back from what is deleted, whose size could not be read."
	}
	return ""
}

// report makes the finding. argument is the one to point at if the pool sets it,
// and doubt is a further reason not to be sure, or "".
func (s shortfall) report(id cause.ID, argument, message, doubt, fix string) {
	doubt = cmp.Or(s.doubt(), doubt)
	if doubt != "" && s.likelihood != whenGrown {
		message += " " + doubt
	}
	severity := errorIf(s.likelihood == certain && doubt == "")
	s.greatest().pool.report(severity, id, s.argument(argument), message+s.arithmetic(), fix)
}

// argument returns the pool's argument that is most to blame.
func (s shortfall) argument(preferred string) string {
	c := s.greatest()
	switch {
	case c.role == fullSize && c.pool.autoscaled():
		return "autoscaling"
	case c.role == fullSize || c.role == surge || c.role == blueGreen:
		return "upgrade_settings"
	case preferred != "" && c.pool.arg(preferred) != nil:
		return preferred
	case c.pool.arg("node_count") != nil:
		return "node_count"
	}
	return "initial_node_count"
}
