package check

import (
	"cmp"
	"slices"
	"strings"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// subject is a declaration that findings are made about. Its methods take
// arguments as dotted paths, with "" for the declaration as a whole.
type subject struct {
	spec.Source
	pass *pass
	// creating is true for what will be created, or deleted and created again.
	creating bool
	// broken is true for what is in trouble and stays so. What may be the cause is worth checking.
	broken bool
	// changes lists what will change in place.
	changes []spec.Change

	// Each of these is a sentence that turns an error into a warning, or "".
	// mayNotBeBuilt is for a count that is unknown. mayExist is for what may exist
	// already and stay. mayBeProvided is for a script that runs first.
	mayNotBeBuilt, mayExist, mayBeProvided string

	// temporary is true for a default pool that is built only to be deleted.
	temporary bool
}

func (p *pass) newSubject(source spec.Source) subject {
	s := subject{Source: source, pass: p}
	if source.Uncertain != "" {
		s.mayNotBeBuilt = "It is not known whether this will be built: " + source.Uncertain + "."
	}
	return s
}

// at returns the subject as seen from one of its blocks, for a finding on that block's line.
func (s *subject) at(block *model.Value) *subject {
	inner := *s
	inner.Args = block
	return &inner
}

// asWritten returns the subject in the files' own spellings. Args has today's,
// which have no place for arguments that were removed.
func (s *subject) asWritten() *subject { return s.at(s.Body) }

func splitArgument(argument string) []string {
	if argument == "" {
		return nil
	}
	return strings.Split(argument, ".")
}

// arg returns an argument, or nil if it is not set.
func (s *subject) arg(argument string) *model.Value { return s.Args.Get(splitArgument(argument)...) }

// has reports whether an argument is known to be set.
func (s *subject) has(argument string) bool {
	value := s.arg(argument)
	return value != nil && !value.Unknown()
}

// text returns an argument that is set and known, or "".
func (s *subject) text(argument string) string { return s.arg(argument).TextOrEmpty() }

// texts returns the elements of a list argument that are known.
func (s *subject) texts(argument string) (known []string) {
	for _, element := range s.arg(argument).List() {
		if written, ok := element.Text(); ok {
			known = append(known, written)
		}
	}
	return known
}

// isTrue reports whether an argument is known to be set to true.
func (s *subject) isTrue(argument string) bool {
	value, known := s.arg(argument).Bool()
	return known && value
}

// isFalse reports whether an argument is known to be set to false. One that is not set is neither true nor false.
func (s *subject) isFalse(argument string) bool {
	value, known := s.arg(argument).Bool()
	return known && !value
}

// whyUnknown says why any of the arguments is not wholly known, or returns "".
// It does not look inside blocks.
func (s *subject) whyUnknown(arguments ...string) string {
	for _, argument := range arguments {
		value := s.arg(argument)
		if value == nil || value.Args != nil || value.Items != nil {
			continue
		}
		if !value.Cty.IsWhollyKnown() {
			return cmp.Or(value.Why, argument+" is not known until it is applied")
		}
	}
	return ""
}

// sends reports whether any of the arguments will be sent to GKE, by a create or an update.
func (s *subject) sends(arguments ...string) bool {
	return s.creating || slices.ContainsFunc(s.changes, func(change spec.Change) bool {
		return slices.ContainsFunc(arguments, func(argument string) bool {
			return isWithin(change.Argument, argument) || isWithin(argument, change.Argument)
		})
	})
}

// isWithin reports whether an argument is outer, or lies inside that block.
func isWithin(argument, outer string) bool {
	return argument == outer || strings.HasPrefix(argument, outer+".")
}

// fromPlan reports whether the arguments come from a Terraform plan, and not from files.
// A plan has passed the provider's validation, and also holds defaults and what GKE set.
func (s *subject) fromPlan() bool { return s.Planned != nil }

// underTerraform reports whether the provider, and not slipway, will make the requests.
func (s *subject) underTerraform() bool { return s.pass.stack.Terraform }
