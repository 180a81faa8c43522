// Package fields is the one table of the arguments of google_container_cluster
// and google_container_node_pool, and everything that is derived from it:
// decoding into the GKE API's types, comparing with a live cluster, the calls
// that close the gap, and the attributes that expressions see.
//
// An entry names an argument. A naming rule finds its field in the API type,
// which also gives its type; options state only what the rule cannot know.
package fields

import (
	"reflect"

	"slipway/internal/spec"
)

// An argument is one entry of the table: an attribute or a block.
type argument struct {
	name     string
	traits   trait
	children []*argument

	// Each of these is set by the option in its comment.
	apiPath     string            // at
	kind        kind              // local; otherwise found by bind
	defaultText string            // byDefault
	blank       string            // blankIs
	enum        []string          // oneOf
	synonyms    map[string]string // synonym
	flagWords   []string          // worded
	formerly    []string          // formerly
	excludes    []string          // excludes
	inherits    []string          // inherits
	least       int64             // atLeast
	most        int               // atMost
	switchedBy  string            // switchedBy
	keyedBy     string            // keyedBy
	countedBy   string            // countedBy
	refusal     string            // refused
	retired     *retirement       // retired
	route       *route            // update, updateAs, viaUpdate
	effect      *spec.Disruption  // recreates, undisruptive and their like

	clean     func(string) (string, error)   // cleanedBy
	equal     func(want, have string) bool   // equalIf
	equalSet  func(want, have []string) bool // sameSetIf
	serverKey func(key string) bool          // serverKeys
	idleIf    func(*comparison) bool         // idleIf
	fixedIf   func(*comparison) bool         // fixedIf
	harmless  func(*comparison) bool         // undisruptiveIf

	// The rest is filled in by bind.

	// path is the dotted path from the resource.
	path   string
	parent *argument
	byName map[string]*argument
	// attributeNames is set for a whole table.
	attributeNames []string
	// field locates the value in the resource, or in the element of the
	// nearest repeated block. part locates the nearest object around it that
	// GKE always sends, and switchField the flag named by switchedBy.
	field, part, switchField location
	// zero is the zero value of the field, and whenUnset its value when the
	// argument is not written.
	zero, whenUnset reflect.Value
}

// kind is the type of an argument as it is written.
type kind uint8

const (
	aString kind = iota + 1
	aBool
	anInteger
	aNumber
	aList // of strings
	aMap  // of strings
	aBlock
	manyBlocks
)

// An option is one statement about an argument. A nested argument is one too.
type option interface{ apply(*argument) }

// arg returns an entry. Without options it is optional, has the API field of
// the same name, is reverted when removed from the file, and changes as the
// block around it does: by replacement, unless something says otherwise.
func arg(name string, options ...option) *argument {
	a := &argument{name: name}
	group(options).apply(a)
	return a
}

func (a *argument) apply(parent *argument) { parent.children = append(parent.children, a) }

func (a *argument) is(t trait) bool { return a.traits&t != 0 }

func (a *argument) isBlock() bool { return a.kind == aBlock || a.kind == manyBlocks }

// group is several options that are used together.
type group []option

func (g group) apply(a *argument) {
	for _, o := range g {
		o.apply(a)
	}
}

type setter func(*argument)

func (s setter) apply(a *argument) { s(a) }

// A trait is an option that takes no value.
type trait uint32

func (t trait) apply(a *argument) { a.traits |= t }

const (
	required trait = 1 << iota
	// nonEmpty: a string that may not be "".
	nonEmpty
	// computed: GKE chooses when the argument is unset, and removing it from
	// the file changes nothing.
	computed
	// output: it can be read but not written. With computed, the provider lets
	// it be written and ignores it.
	output
	// always: GKE always sends this value, so its absence means "not known".
	always
	// atomic: the block is one setting. While it is declared its unset
	// arguments have their defaults, and removing it clears all of it.
	atomic
	// fixed: a change needs a replacement, though the block around it has an update.
	fixed
	// oneWay: it can be turned on or added to in place, but not back.
	oneWay
	// uncompared: it matters only at creation, or is compared elsewhere.
	uncompared
	// outlivesBlock: it stays when the whole block around it is removed.
	outlivesBlock
	// leavesWithBlock: it is removed with the computed block around it, whose
	// other arguments stay as they are.
	leavesWithBlock
	// inverted: the API's flag says the opposite.
	inverted
	// explicit: GKE tells false from absent here, so an update always says which.
	explicit
	// omitZero: false or 0 is what people write for "unset", and GKE refuses it.
	omitZero
	// keepZero: a computed argument for which 0 or an empty list is a real value.
	keepZero
	// ordered: the order of the elements matters.
	ordered
	// secret: its value is never shown.
	secret
	// standardOnly: it conflicts with enable_autopilot.
	standardOnly
	// autopilotDecides: Autopilot sets this itself, whatever is written.
	autopilotDecides
	// noField: the API has no field for it.
	noField
)

// at gives the API path where the naming rule does not find it. The path is
// relative to the enclosing block's; "." is that block's own object, and a
// leading "/" starts from the resource.
func at(path string) option { return setter(func(a *argument) { a.apiPath = path }) }

// local marks an argument that is for the client and not for GKE.
func local(k kind) option {
	return setter(func(a *argument) { a.kind, a.traits = k, a.traits|noField })
}

// byDefault gives the value that the provider sends when the block is written
// without the argument.
func byDefault(value string) option { return setter(func(a *argument) { a.defaultText = value }) }

// blankIs gives the value that GKE means when it leaves the field out.
// A computed enum that is written as unspecified matches anything, unless that
// is its blank.
func blankIs(value string) option { return setter(func(a *argument) { a.blank = value }) }

func oneOf(values ...string) option { return setter(func(a *argument) { a.enum = values }) }

// synonym accepts an old enum value. If today is "", GKE has dropped it.
func synonym(old, today string) option {
	return setter(func(a *argument) {
		if a.synonyms == nil {
			a.synonyms = map[string]string{}
		}
		a.synonyms[old] = today
	})
}

// worded marks an API flag that is written as one of two words.
func worded(no, yes string) option {
	return setter(func(a *argument) { a.flagWords, a.enum = []string{no, yes}, []string{no, yes} })
}

// formerly gives old names of the argument.
func formerly(names ...string) option { return setter(func(a *argument) { a.formerly = names }) }

// excludes names arguments of the same block that cannot be set with this one.
// An update that sets this one clears them.
func excludes(names ...string) option { return setter(func(a *argument) { a.excludes = names }) }

// inherits names the attributes of a cluster that the argument takes when it is
// unset, so that a reference to one of them need not be known beforehand.
func inherits(attributes ...string) option {
	return setter(func(a *argument) { a.inherits = attributes })
}

// atLeast gives the smallest number allowed, which is otherwise 0.
func atLeast(n int64) option { return setter(func(a *argument) { a.least = n }) }

// atMost limits the number of repeated blocks.
func atMost(n int) option { return setter(func(a *argument) { a.most = n }) }

// switchedBy names the API flag that is on exactly when the block is written.
func switchedBy(field string) option { return setter(func(a *argument) { a.switchedBy = field }) }

// keyedBy names the argument that identifies each of the repeated blocks.
// Like the entries of a map, those that were never declared are left alone.
func keyedBy(name string) option { return setter(func(a *argument) { a.keyedBy = name }) }

// countedBy names the argument that, when 0, leaves a repeated block out.
func countedBy(name string) option { return setter(func(a *argument) { a.countedBy = name }) }

// refused marks an argument that slipway cannot apply, with a sentence saying why.
func refused(reason string) option {
	return setter(func(a *argument) { a.refusal, a.traits = reason, a.traits|noField })
}

// beta returns entries for arguments that only the google-beta provider has.
func beta(names ...string) option {
	var g group
	for _, name := range names {
		g = append(g, arg(name, refused("It exists only in the google-beta provider and GKE's beta API.")))
	}
	return g
}

// cleanedBy gives the function that checks each string and makes it canonical.
// Its error completes the sentence "X must be ...".
func cleanedBy(f func(string) (string, error)) option {
	return setter(func(a *argument) { a.clean = f })
}

// equalIf gives the test for two different, non-empty strings meaning the same.
func equalIf(f func(want, have string) bool) option {
	return setter(func(a *argument) { a.equal = f })
}

// sameSetIf replaces the comparison of a list of strings.
func sameSetIf(f func(want, have []string) bool) option {
	return setter(func(a *argument) { a.equalSet = f })
}

// serverKeys identifies the keys that GKE adds itself, which are never removed.
func serverKeys(f func(key string) bool) option {
	return setter(func(a *argument) { a.serverKey = f })
}

// idleIf says when the argument has no effect, and so is not compared.
func idleIf(f func(*comparison) bool) option { return setter(func(a *argument) { a.idleIf = f }) }

// fixedIf says when a change needs a replacement after all.
func fixedIf(f func(*comparison) bool) option { return setter(func(a *argument) { a.fixedIf = f }) }

// toggle returns a block that holds only "enabled".
func toggle(name string, options ...option) *argument {
	return arg(name, group(options), arg("enabled", required))
}

// each returns an entry for each name, all with the same options.
func each(names []string, options ...option) option {
	var g group
	for _, name := range names {
		g = append(g, arg(name, options...))
	}
	return g
}
