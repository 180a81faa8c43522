package check

import (
	"cmp"
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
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
	// changes lists the arguments that will change in place.
	changes []string
	// maybe says, in a sentence, why the subject may not be built at all.
	maybe string
	// unseen says, in a sentence, why the subject may exist already and stay.
	unseen string
	// aside is added to each message.
	aside string
}

// found is a finding before it is filtered and cleaned.
type found struct {
	Finding
	source spec.Source
}

func steps(argument string) []string {
	if argument == "" {
		return nil
	}
	return strings.Split(argument, ".")
}

// arg returns an argument, or nil if it is not set.
func (s *subject) arg(argument string) *model.Value { return s.Args.Get(steps(argument)...) }

// text returns an argument that is set and known, or "".
func (s *subject) text(argument string) string { return textOf(s.arg(argument)) }

func textOf(v *model.Value) string {
	text, _ := v.Text()
	return text
}

// is reports whether an argument is known to be set to value.
func (s *subject) is(argument string, value bool) bool {
	written, ok := s.arg(argument).Bool()
	return ok && written == value
}

// whyUnknown says why any of the arguments is not wholly known, or returns "".
func (s *subject) whyUnknown(arguments ...string) string {
	for _, argument := range arguments {
		if v := s.arg(argument); v != nil && v.Args == nil && v.Items == nil && !v.Cty.IsWhollyKnown() {
			return cmp.Or(v.Why, argument+" is not known until it is applied")
		}
	}
	return ""
}

// knows reports whether the arguments are known, and if not notes that the
// cause was not checked.
func (s *subject) knows(id cause.ID, arguments ...string) bool {
	why := s.whyUnknown(arguments...)
	if why != "" {
		s.skip(why, id)
	}
	return why == ""
}

// touches reports whether any of the arguments will be sent to GKE anew.
func (s *subject) touches(arguments ...string) bool {
	within := func(inner, outer string) bool { return inner == outer || strings.HasPrefix(inner, outer+".") }
	return s.creating || slices.ContainsFunc(s.changes, func(change string) bool {
		return slices.ContainsFunc(arguments, func(argument string) bool { return within(change, argument) || within(argument, change) })
	})
}

// skip notes that causes were not checked.
func (s *subject) skip(why string, ids ...cause.ID) {
	for _, id := range ids {
		s.pass.unchecked[Unchecked{id, why}] = true
	}
}

// read reports whether a fact holds a value. If its read failed, it notes that
// the causes were not checked.
func read[T any](s *subject, fact facts.Fact[T], ids ...cause.ID) bool {
	if fact.Failed() {
		s.skip(fact.Why, ids...)
	}
	return fact.Known
}

// timeless reports whether a cause is a fault even if the cluster turns out to
// exist, or else proves that it cannot exist.
func timeless(id cause.ID) bool {
	switch id {
	case cause.APIDisabled, cause.BillingDisabled, cause.ProjectInvalid, cause.CredentialsRejected,
		cause.CallerPermissionMissing, cause.ServiceAgentRoleMissing, cause.LocationUnknown, cause.NameInvalid,
		cause.NetworkMissing, cause.SecondaryRangeInvalid, cause.FieldInvalid, cause.PrivateConfigInvalid,
		cause.AutopilotIncompatible, cause.MachineIncompatible, cause.MachineTypeUnknown, cause.ClusterNotFound:
		return true
	}
	return false
}

// report adds a finding. An error about something that may not be built, or
// may have been built already, is only a warning.
func (s *subject) report(severity Severity, id cause.ID, argument, message, fix string) {
	if v := s.arg(argument); v != nil && v.Sensitive && argument != "project" {
		// Even a suggestion made from the value would give it away.
		entry, _ := cause.Lookup(id)
		message, fix = entry.Happens+" The value of "+s.name(argument)+" is sensitive, so no more is shown.", entry.Fix
	}
	headline, details, _ := strings.Cut(message, "\n")
	headline += s.aside
	switch {
	case severity != Error:
	case s.maybe != "":
		severity, headline = Warning, headline+" "+s.maybe
	case s.unseen != "" && !timeless(id):
		severity, headline = Warning, headline+" "+s.unseen
	}
	where := s.Where(steps(argument)...)
	s.pass.found = append(s.pass.found, found{source: s.Source, Finding: Finding{
		Cause: id, Severity: severity, Address: s.Address, File: where.Filename, Line: where.Start.Line,
		Message: strings.TrimSuffix(headline+"\n"+details, "\n"), Fix: fix,
	}})
}

func (s *subject) fail(id cause.ID, argument, message, fix string) {
	s.report(Error, id, argument, message, fix)
}

func (s *subject) warn(id cause.ID, argument, message, fix string) {
	s.report(Warning, id, argument, message, fix)
}

// errorIf returns Error if sure, and otherwise Warning.
func errorIf(sure bool) Severity {
	if sure {
		return Error
	}
	return Warning
}

// unless reports whether a fault stands, given the reason, if any, why the
// same run may mend it. With a reason, the cause counts as not checked.
func (s *subject) unless(mayMend string, id cause.ID) bool {
	if mayMend != "" {
		s.skip(mayMend, id)
	}
	return mayMend == ""
}
