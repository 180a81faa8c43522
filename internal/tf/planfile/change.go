package planfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// Change is what a plan does to one object of a resource, of any type.
type Change struct {
	Address string
	// PreviousAddress is set if the plan moves the object.
	PreviousAddress string
	Type            string
	// Managed is false for a data source or an ephemeral resource.
	Managed bool
	// Provider is the provider's source address.
	Provider string
	// Deposed is the key of a left-over object, or "" for the current one.
	Deposed string
	// Actions are in Terraform's order. A replacement is a Create and a Delete.
	Actions []model.Action
	// Reason is Terraform's action_reason, such as "replace_because_tainted".
	Reason    string
	Importing bool
	// SchemaVersion is that of the attributes in After.
	SchemaVersion int64

	before, after []byte
	unknown       *jsonvalue.Mask
	replacePaths  []attributePath
}

// Does reports whether action is among the change's Actions.
func (c *Change) Does(action model.Action) bool { return slices.Contains(c.Actions, action) }

// Action sums up Actions in one word. A replacement is Replace.
func (c *Change) Action() model.Action { return summarize(c.Actions) }

// StateAddress returns the address at which the state holds the object now.
func (c *Change) StateAddress() string { return cmp.Or(c.PreviousAddress, c.Address) }

// Pending reports whether applying the plan would change the object or its entry in the state.
func (c *Change) Pending() bool {
	return !c.Does(model.NoOp) || c.Importing || c.StateAddress() != c.Address
}

// Before returns the object's attributes as they are, which is null for a
// create. Sensitive values are not marked. It decodes them at each call.
func (c *Change) Before() *model.Value { return &model.Value{Cty: jsonvalue.Decode(c.before, nil)} }

// After is Before for the planned attributes, which is null for a delete. What
// is known only after apply is unknown.
func (c *Change) After() *model.Value { return &model.Value{Cty: jsonvalue.Decode(c.after, c.unknown)} }

// ForcedBy returns the sorted arguments that force a replacement, as dotted
// paths without indexes.
func (c *Change) ForcedBy() []string {
	var arguments []string
	for _, path := range c.replacePaths {
		var names []string
		for _, step := range path {
			if !step.isIndex {
				names = append(names, step.key)
			}
		}
		arguments = append(arguments, strings.Join(names, "."))
	}
	slices.Sort(arguments)
	return slices.Compact(arguments)
}

// ForcedByUnknowns reports whether a replacement is planned only because values
// are not known yet, so that it may prove needless.
func (c *Change) ForcedByUnknowns() bool {
	for _, path := range c.replacePaths {
		unknown := c.unknown
		for _, step := range path {
			unknown = unknown.Part(step.key)
		}
		if unknown == nil {
			return false
		}
	}
	return len(c.replacePaths) > 0
}

// SetsOnlyValuesOf reports whether each value that c changes was shown in
// approved, an earlier plan's change, or was shown there as not yet known.
func (c *Change) SetsOnlyValuesOf(approved *Change) bool {
	after := jsonvalue.Decode(c.after, nil)
	if after.IsNull() {
		return true
	}
	return wasShown(c.Before().Cty, after, jsonvalue.Decode(approved.after, nil), approved.unknown)
}

// ChangesOnly reports whether c leaves every attribute but the named one as it is.
func (c *Change) ChangesOnly(attribute string) bool {
	before, after := members(c.Before().Cty), members(jsonvalue.Decode(c.after, nil))
	if before == nil || after == nil {
		return false
	}
	delete(before, attribute)
	delete(after, attribute)
	unchanged := cty.ObjectVal(before)
	return wasShown(unchanged, cty.ObjectVal(after), unchanged, nil)
}
