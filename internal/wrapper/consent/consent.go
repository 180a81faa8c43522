// Package consent remembers what the user has approved in a run, so that a plan
// made after a repair is shown for approval only if it does something new.
package consent

import (
	"slices"

	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

// Consent is what the user has approved so far. The zero Consent covers nothing.
type Consent struct {
	approved map[object][]approval
	allowed  map[object]Allowance
}

// object is the current object at an address, or a deposed one.
type object struct{ address, deposed string }

func objectOf(change *planfile.Change) object { return object{change.Address, change.Deposed} }

// approval is an approved change, with those of its actions that may still be taken.
type approval struct {
	change  *planfile.Change
	actions []model.Action
}

func (a approval) includes(action model.Action) bool { return slices.Contains(a.actions, action) }

// Allowance is what an approved repair lets a later plan do to its resource.
type Allowance struct {
	// Delete and Create allow those actions, whatever the values.
	Delete, Create bool
	// Attribute names an attribute that may change.
	Attribute string
}

// Approve records that the user has approved a plan.
func (c *Consent) Approve(plan *planfile.Plan) {
	if c.approved == nil {
		c.approved = map[object][]approval{}
	}
	for _, change := range plan.Changes {
		if change.Pending() {
			key := objectOf(change)
			c.approved[key] = append(c.approved[key], approval{change, slices.Clone(change.Actions)})
		}
	}
}

// Allow records that the user has approved a repair.
func (c *Consent) Allow(address string, allowance Allowance) {
	if c.allowed == nil {
		c.allowed = map[object]Allowance{}
	}
	c.allowed[object{address: address}] = allowance
}

// WithdrawDelete withdraws every approval to delete the resource at address.
func (c *Consent) WithdrawDelete(address string) {
	key := object{address: address}
	for i, earlier := range c.approved[key] {
		c.approved[key][i].actions = slices.DeleteFunc(earlier.actions, func(action model.Action) bool { return action == model.Delete })
	}
	if allowance, ok := c.allowed[key]; ok {
		c.allowed[key] = Allowance{Attribute: allowance.Attribute}
	}
}

// Covers reports whether a plan does nothing but what has been approved: it
// deletes only what was to be deleted, and sets only values that were shown.
func (c *Consent) Covers(plan *planfile.Plan) bool {
	if c.approved == nil && c.allowed == nil {
		return false
	}
	return !slices.ContainsFunc(plan.Changes, func(change *planfile.Change) bool {
		return change.Managed && change.Pending() && !c.covers(change)
	})
}

func (c *Consent) covers(change *planfile.Change) bool {
	key := objectOf(change)
	if c.allowed[key].covers(change) {
		return true
	}
	return slices.ContainsFunc(c.approved[key], func(earlier approval) bool { return earlier.covers(change) })
}

func (a Allowance) covers(change *planfile.Change) bool {
	switch change.Action() {
	case model.Replace:
		return a.Delete && a.Create
	case model.Delete:
		return a.Delete
	case model.Create:
		return a.Create
	case model.Update:
		return a.Attribute != "" && change.ChangesOnly(a.Attribute)
	}
	return false
}

func (a approval) covers(change *planfile.Change) bool {
	for _, action := range change.Actions {
		// What was to be created may now need only an update to get there.
		finishesCreate := a.includes(model.Create) && (action == model.Update || action == model.NoOp)
		if !a.includes(action) && !finishesCreate {
			return false
		}
	}
	return change.SetsOnlyValuesOf(a.change)
}

// CoversDeletes reports whether a plan deletes only what was to be deleted.
func (c *Consent) CoversDeletes(plan *planfile.Plan) bool {
	return !slices.ContainsFunc(plan.Changes, func(change *planfile.Change) bool {
		return change.Managed && change.Does(model.Delete) && !c.coversDelete(change)
	})
}

func (c *Consent) coversDelete(change *planfile.Change) bool {
	key := objectOf(change)
	// A deposed object is the old half of a replacement at its address.
	earlier := slices.Concat(c.approved[key], c.approved[object{address: change.Address}])
	return c.allowed[key].Delete || slices.ContainsFunc(earlier, func(a approval) bool { return a.includes(model.Delete) })
}
