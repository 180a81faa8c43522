package check

import (
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file is how a rule ends: with a finding, or with a cause that was not checked.

// found is a finding before it is filtered and cleaned.
type found struct {
	Finding
	source spec.Source
}

// fail reports what Google or the provider is known to refuse.
func (s *subject) fail(id cause.ID, argument, message, fix string) {
	s.report(Error, id, argument, message, fix)
}

// warn reports what may fail.
func (s *subject) warn(id cause.ID, argument, message, fix string) {
	s.report(Warning, id, argument, message, fix)
}

// failUnless reports an error. Given a doubt, which is a sentence, it reports a warning that ends with it.
func (s *subject) failUnless(doubt string, id cause.ID, argument, message, fix string) {
	s.report(errorIf(doubt == ""), id, argument, addToHeadline(message, doubt), fix)
}

// errorIf returns Error if sure, and otherwise Warning.
func errorIf(sure bool) Severity {
	if sure {
		return Error
	}
	return Warning
}

// report adds a finding on the line of an argument.
func (s *subject) report(severity Severity, id cause.ID, argument, message, fix string) {
	value := s.arg(argument)
	// A project is part of every resource's name, so hiding it here would hide nothing.
	isSecret := value != nil && value.Sensitive && argument != "project"
	switch {
	case isSecret:
		// Even a suggestion made from the value would give it away.
		entry, _ := cause.Lookup(id)
		message, fix = entry.Happens+" The value of "+s.nameOf(argument)+" is sensitive, so no more is shown.", entry.Fix
	case argument != "" && holdsCarriageReturn(value):
		message = addToHeadline(message, "The cause is CRLF line endings: Terraform keeps the carriage return in a heredoc or a file.")
		fix = "Save the file with LF line endings, or pass each value through trimspace()."
	}
	if s.temporary {
		message = addToHeadline(message, "This is the default pool, which is built from the cluster's own node_config and then removed.")
	}
	if doubt := s.doubtAbout(id); severity == Error && doubt != "" {
		severity, message = Warning, addToHeadline(message, doubt)
	}
	where := s.Where(splitArgument(argument)...)
	s.pass.found = append(s.pass.found, found{source: s.Source, Finding: Finding{
		Cause: id, Severity: severity, Address: s.Address, File: where.Filename, Line: where.Start.Line, Message: message, Fix: fix,
	}})
}

// addToHeadline adds a sentence to the first line of a message, unless it is there already.
func addToHeadline(message, sentence string) string {
	if strings.Contains(message, sentence) {
		return message
	}
	headline, details, _ := strings.Cut(message, "\n")
	return text.Join("\n", headline+" "+sentence, details)
}

func holdsCarriageReturn(argument *model.Value) bool {
	return slices.ContainsFunc(stringsIn(argument), func(value string) bool { return strings.HasSuffix(value, "\r") })
}

// doubtAbout returns a sentence on why an error of this cause may not come true, or "".
func (s *subject) doubtAbout(id cause.ID) string {
	switch {
	case s.mayNotBeBuilt != "":
		return s.mayNotBeBuilt
	case s.mayExist != "" && !slices.Contains(causesEvenIfExisting, id):
		return s.mayExist
	case slices.Contains(causesScriptsCanRemove, id):
		return s.mayBeProvided
	}
	return ""
}

// causesEvenIfExisting are faults even if the cluster turns out to exist, or else prove that it cannot exist.
var causesEvenIfExisting = []cause.ID{
	cause.APIDisabled, cause.BillingDisabled, cause.ProjectInvalid, cause.CredentialsRejected,
	cause.CallerPermissionMissing, cause.ServiceAgentRoleMissing, cause.LocationUnknown, cause.NameInvalid,
	cause.NetworkMissing, cause.SecondaryRangeInvalid, cause.FieldInvalid, cause.PrivateConfigInvalid,
	cause.AutopilotIncompatible, cause.MachineIncompatible, cause.MachineTypeUnknown, cause.ClusterNotFound,
}

// causesScriptsCanRemove are things missing from the project, which one gcloud command would supply.
var causesScriptsCanRemove = []cause.ID{
	cause.APIDisabled, cause.BillingDisabled, cause.ServiceAgentRoleMissing, cause.SharedVPCPermission, cause.DefaultSAMissing,
	cause.NetworkMissing, cause.SecondaryRangeInvalid, cause.NodesNoEgress, cause.KMSPermission, cause.ClusterNotFound,
}

// notChecked notes that causes were not checked.
func (s *subject) notChecked(why string, ids ...cause.ID) {
	for _, id := range ids {
		s.pass.unchecked[Unchecked{id, why}] = true
	}
}

// canCheck reports whether whyNot is empty. If it is not, the causes are noted as not checked.
func (s *subject) canCheck(whyNot string, ids ...cause.ID) bool {
	if whyNot != "" {
		s.notChecked(whyNot, ids...)
	}
	return whyNot == ""
}

// canCheckArguments reports whether the arguments are known. If they are not, the cause is noted as not checked.
func (s *subject) canCheckArguments(id cause.ID, arguments ...string) bool {
	return s.canCheck(s.whyUnknown(arguments...), id)
}

// anyFact is a facts.Fact of any type.
type anyFact interface {
	Outcome() (known bool, whyFailed string)
}

// canCheckFact reports whether a fact holds a value. If its read failed, the causes are noted as not checked.
func (s *subject) canCheckFact(fact anyFact, ids ...cause.ID) bool {
	s.noteFailure(fact, ids...)
	known, _ := fact.Outcome()
	return known
}

// noteFailure notes causes as not checked if the read of a fact failed.
func (s *subject) noteFailure(fact anyFact, ids ...cause.ID) {
	if _, why := fact.Outcome(); why != "" {
		s.notChecked(why, ids...)
	}
}
