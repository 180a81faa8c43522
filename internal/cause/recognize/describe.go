package recognize

import (
	"cmp"

	"slipway/internal/cause"
)

// particulars is what a message adds to the catalogue's entry.
type particulars struct {
	// lead is a sentence that goes before what happens in general.
	lead string
	// happens and fix, if set, replace the catalogue's.
	happens, fix string
	// commands is lines to paste, which follow the fix.
	commands string
	inUse    Network
}

// describe returns the catalogue's words for a cause, made particular. A cause
// that no topic knows has the catalogue's words alone.
func (f fault) describe(id cause.ID) Match {
	entry, _ := cause.Lookup(id)
	p := cmp.Or(
		f.describeCapacity(id), f.describePolicy(id), f.describeAccess(id),
		f.describeNetwork(id), f.describeSettings(id), f.describeLifecycle(id),
	)
	return Match{
		Cause:   id,
		Message: ifKnown("%s ", p.lead) + cmp.Or(p.happens, entry.Happens),
		Fix:     cmp.Or(p.fix, entry.Fix) + p.commands,
		InUse:   p.inUse,
	}
}

// lookCloser suggests the live project to someone who has shown only a message.
func (f fault) lookCloser() string {
	if f.Cluster != "" {
		return ""
	}
	return commandLine("slipway", "explain", "--cluster", f.cluster(), "--project", f.project())
}
