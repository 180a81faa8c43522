package journal

import (
	"strings"
	"time"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Stage is how far an entry's resource is known to have come.
type Stage string

// The stages. Only the first two can prove anything.
const (
	// Creating is noted before Terraform may send the create.
	Creating Stage = "creating"
	// Tainted means that the apply which slipway watched left the resource tainted.
	Tainted Stage = "tainted"
	// Importing is noted before an import, and lasts until a plan keeps the resource.
	Importing Stage = "importing"
	// Repaired means that its entry in the state was repaired, and it has yet to be seen working.
	Repaired Stage = "repaired"
	// Closed means that the resource was sound in state, or that the user took
	// charge of it by tainting it. It shows that a later taint is not the create's doing.
	Closed Stage = "closed"
	// Named means that a saved plan was made with -replace for a tainted
	// resource. The plan itself gives only the taint as its reason.
	Named Stage = "named"
)

// Entry is what the journal says of one cluster or pool.
type Entry struct {
	Address string `json:"address"`
	// ID lacks the parts that the plan did not know.
	ID spec.ID `json:"id"`
	// Prefix is how the pool's name starts, if the provider makes up the rest.
	Prefix string    `json:"prefix,omitempty"`
	Stage  Stage     `json:"stage"`
	Noted  time.Time `json:"noted"`
	// From and Until bound the time in which the run can have sent the create.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Begun is true once Terraform has started on the address, or may have unseen.
	Begun bool `json:"begun,omitempty"`
	// Waits is true if the plan has resources of other types, which the create may wait for.
	Waits bool `json:"waits,omitempty"`
	// Held is true once the state has been seen to hold the resource. If the
	// state lacks it later, someone has removed it on purpose.
	Held bool `json:"held,omitempty"`
	// Failed is true if the apply that slipway watched left it in ERROR, after time to settle.
	Failed bool `json:"failed,omitempty"`
	// Absent is true if GKE was seen not to have the resource just before Noted.
	Absent bool `json:"absent,omitempty"`
	// Replaces is true if the state held an earlier resource at Address.
	Replaces bool `json:"replaces,omitempty"`
	// Plan is the digest of the plan file that a Named entry is about.
	Plan string `json:"plan,omitempty"`
}

// clockSkew is how far this machine's clock may be from Google's. It is a little
// more than the five minutes that signed tokens commonly tolerate.
const clockSkew = 6 * time.Minute

// Now returns the time in the form that an entry has after it is stored and read.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Open reports whether the entry's resource has yet to be seen sound in state.
func (e Entry) Open() bool { return e.Stage != Closed && e.Stage != Named }

// IsIntent reports whether the entry was noted for a create.
func (e Entry) IsIntent() bool { return e.Stage == Creating || e.Stage == Tainted }

// Concerns reports whether e is about the resource id, declared at address.
// A whole ID decides alone, so an entry follows a resource that is moved.
func (e Entry) Concerns(address string, id spec.ID) bool {
	if e.ID == id && isWhole(address, id) && isWhole(e.Address, id) {
		return true
	}
	hasPrefix := id.Pool == "" || strings.HasPrefix(id.Pool, e.Prefix)
	return e.Address == address && mayBeSame(e.ID, id) && hasPrefix
}

// isWhole reports whether id lacks nothing as the ID of the resource at address.
func isWhole(address string, id spec.ID) bool {
	isPool := model.ParseAddress(address).Type == spec.PoolType
	return id.Complete() && isPool == (id.Pool != "")
}

// mayBeSame reports whether two IDs agree in every part that both have.
func mayBeSame(a, b spec.ID) bool {
	agree := func(x, y string) bool { return x == "" || y == "" || x == y }
	return agree(a.Project, b.Project) && agree(a.Location, b.Location) && agree(a.Cluster, b.Cluster) && agree(a.Pool, b.Pool)
}

// Proves reports whether a resource that e concerns began while e's run was
// creating it. created is zero if GKE does not say when; seen is when it was seen.
func (e Entry) Proves(created, seen time.Time) bool {
	switch {
	case !e.IsIntent():
		return false
	case e.Waits && !e.Begun:
		// One that waits for nothing else may have begun in the instant before a kill.
		return false
	case created.IsZero():
		// It was not there before the run, and it was there by the run's end.
		return e.Absent && e.Begun && (e.Held || !seen.After(e.Until))
	case created.After(e.Until):
		return false
	case !created.Before(e.From.Truncate(time.Second)): // GKE gives whole seconds.
		return true
	}
	// A date from when it was seen to be absent shows that Google's clock is behind.
	clocksDisagree := e.Absent && created.Before(e.Noted.Truncate(time.Second))
	return e.Begun && clocksDisagree && created.After(e.Noted.Add(-clockSkew))
}

// Lapsed reports whether no create can follow from the entry any more.
func (e Entry) Lapsed(now time.Time) bool { return now.After(e.Until) }
