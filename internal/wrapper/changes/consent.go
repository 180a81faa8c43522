package changes

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Consent is what the user has approved so far in a run.
type Consent struct {
	approved map[string][]Change
	repaired map[string]Licence
}

// Licence is what an approved repair lets a later plan do to its resource.
type Licence struct {
	// Delete and Create allow those actions, whatever the values.
	Delete, Create bool
	// Set names an attribute that may change.
	Set string
}

func (r Resource) key() string { return strings.TrimSpace(r.Address + " " + r.Deposed) }

// Approve records that the user has approved p.
func (c *Consent) Approve(p *Plan) {
	if c.approved == nil {
		c.approved = map[string][]Change{}
	}
	for _, r := range p.Resources {
		if r.changes() {
			c.approved[r.key()] = append(c.approved[r.key()], r.Change)
		}
	}
}

// Allow records that the user has approved a repair.
func (c *Consent) Allow(address string, l Licence) {
	if c.repaired == nil {
		c.repaired = map[string]Licence{}
	}
	c.repaired[address] = l
}

// Spend withdraws every approval to delete the resource at address, since the
// resource that it was given for has gone.
func (c *Consent) Spend(address string) {
	for i, change := range c.approved[address] {
		c.approved[address][i].Actions = slices.DeleteFunc(slices.Clone(change.Actions), func(a string) bool { return a == "delete" })
	}
	if l, ok := c.repaired[address]; ok {
		c.repaired[address] = Licence{Set: l.Set}
	}
}

// Covers reports whether p does nothing but what has been approved: it deletes
// only what was to be deleted, and sets only values that were shown.
func (c *Consent) Covers(p *Plan) bool {
	if c.approved == nil && c.repaired == nil {
		return false
	}
	for _, r := range p.Resources {
		if r.Mode == "managed" && r.changes() && !c.covers(r) {
			return false
		}
	}
	return true
}

// CoversDeletes reports whether p deletes only what was to be deleted.
func (c *Consent) CoversDeletes(p *Plan) bool {
	return !slices.ContainsFunc(p.Resources, func(r Resource) bool {
		deletes := func(was Change) bool { return was.Does("delete") }
		// A deposed object is the old half of a replacement.
		return r.Mode == "managed" && r.Does("delete") && !c.repaired[r.key()].Delete &&
			!slices.ContainsFunc(c.approved[r.key()], deletes) && !slices.ContainsFunc(c.approved[r.Address], deletes)
	})
}

func (c *Consent) covers(r Resource) bool {
	licence := c.repaired[r.key()]
	if licence.Delete && r.Does("delete") && (licence.Create || !r.Does("create")) || licence.Create && r.Does("create") && !r.Does("delete") {
		return true
	}
	before, after := r.Prior(), r.Declared()
	if before != nil && after != nil && licence.Set != "" {
		before[licence.Set] = after[licence.Set]
	}
	if r.Does("update") && licence.Set != "" && shown(before, after, before, nil) {
		return true
	}
	return slices.ContainsFunc(c.approved[r.key()], func(was Change) bool {
		for _, action := range r.Actions {
			// What was to be created may now need only an update to get there.
			if !was.Does(action) && (action == "delete" || action == "create" || action == "forget" || !was.Does("create")) {
				return false
			}
		}
		return after == nil || shown(before, after, decode(was.After), decode(was.Unknown))
	})
}

// shown reports whether every value that differs between before and after was
// in approved, or was marked in unknown as not yet known.
func shown(before, after, approved, unknown any) bool {
	if unknown == true || reflect.DeepEqual(before, after) || reflect.DeepEqual(after, approved) {
		return true
	}
	switch after := after.(type) {
	case map[string]any:
		at := func(in any, name string) any { object, _ := in.(map[string]any); return object[name] }
		for name, value := range after {
			if !shown(at(before, name), value, at(approved, name), at(unknown, name)) {
				return false
			}
		}
		kept, _ := approved.(map[string]any)
		for name, value := range kept {
			if _, still := after[name]; !still && !blank(value) {
				return false
			}
		}
		return true
	case []any:
		at := func(in any, i int) any {
			if list, _ := in.([]any); i < len(list) {
				return list[i]
			}
			return nil
		}
		for i, value := range after {
			if !shown(at(before, i), value, at(approved, i), at(unknown, i)) {
				return false
			}
		}
		return at(approved, len(after)) == nil
	}
	// Providers turn null into a type's zero value and back.
	return blank(after) && blank(approved)
}

func blank(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == json.Number("0")
}
