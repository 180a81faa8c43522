package cmdline

import "slices"

// flag is one option, with the one or two words that it was written as.
type flag struct {
	name, value string
	words       []string
}

// destination is a set of commands that accept a flag.
type destination int

const (
	toPlan destination = 1 << iota
	// toApply is an apply of a saved plan.
	toApply
	// toWriters is import, untaint and state push.
	toWriters
)

type rule struct {
	to         destination
	known      bool
	takesValue bool
	// anywhere is true for a flag that may follow an operand.
	anywhere bool
	// planOnly is true for a flag that apply and destroy reject.
	planOnly bool
	narrows  bool
	// prints is true for a flag that only shapes the output or exit code.
	prints bool
}

// ruleFor describes an option of plan, apply or destroy in either Terraform or
// OpenTofu. One that is newer than this table goes to the plan, which either
// records it in the plan file or rejects it before anything has changed.
func ruleFor(name string) rule {
	var r rule
	switch name {
	case "destroy", "refresh-only", "refresh":
		r = rule{to: toPlan}
	case "var", "var-file", "replace", "invoke":
		r = rule{to: toPlan, takesValue: true}
	case "target", "target-file", "exclude", "exclude-file":
		r = rule{to: toPlan, takesValue: true, narrows: true}
	case "out", "generate-config-out":
		r = rule{to: toPlan, takesValue: true, planOnly: true, prints: true}
	case "detailed-exitcode":
		r = rule{to: toPlan, planOnly: true, prints: true}
	case "auto-approve", "suppress-forget-errors":
		r = rule{to: toApply}
	case "backup", "state-out":
		r = rule{to: toApply, takesValue: true}
	case "lock-timeout":
		r = rule{to: toPlan | toApply | toWriters, takesValue: true}
	case "input", "lock":
		r = rule{to: toPlan | toApply}
	case "parallelism", "state":
		r = rule{to: toPlan | toApply, takesValue: true}
	case "json", "show-sensitive":
		r = rule{to: toPlan | toApply, prints: true}
	case "json-into":
		r = rule{to: toPlan | toApply, takesValue: true, prints: true}
	case "deprecation":
		r = rule{to: toPlan | toApply, takesValue: true, anywhere: true, prints: true}
	case "no-color", "compact-warnings", "consolidate-warnings", "consolidate-errors", "concise":
		r = rule{to: toPlan | toApply, anywhere: true, prints: true}
	default:
		return rule{to: toPlan}
	}
	r.known = true
	return r
}

func (l *Line) words(keep func(flag, rule) bool) []string {
	var words []string
	for _, f := range l.flags {
		if keep(f, ruleFor(f.name)) {
			words = append(words, f.words...)
		}
	}
	return words
}

// PlanFlags returns the flags that make the plan which the line stands for.
func (l *Line) PlanFlags() []string {
	words := l.words(func(_ flag, r rule) bool { return r.to&toPlan != 0 })
	if l.Subcommand == Destroy {
		words = append(words, "-destroy")
	}
	return words
}

// ProbeFlags returns the flags of a plan that nobody sees, made only to learn
// what the configuration declares: in normal mode, and reading nothing.
func (l *Line) ProbeFlags() []string {
	return append(l.words(func(f flag, r rule) bool {
		return r.to&toPlan != 0 && r.known && !r.prints && !slices.Contains([]string{"destroy", "refresh-only", "replace", "invoke"}, f.name)
	}), "-refresh=false", "-input=false", "-no-color")
}

// ApplyFlags returns the flags that go with a saved plan.
func (l *Line) ApplyFlags() []string {
	return l.words(func(_ flag, r rule) bool { return r.to&toApply != 0 })
}

// LockFlags returns the flags for a command that mends the state. Such a
// command always takes the lock, so -lock=false is not among them.
func (l *Line) LockFlags() []string {
	return l.words(func(_ flag, r rule) bool { return r.to&toWriters != 0 })
}

// VarFlags returns -var and -var-file, in order.
func (l *Line) VarFlags() []string {
	return l.words(func(f flag, _ rule) bool { return f.name == "var" || f.name == "var-file" })
}

// ScopeFlags returns the flags that a suggested command needs to mean the same
// configuration and state. -var is left out, since its value may be a secret.
func (l *Line) ScopeFlags() []string {
	return l.words(func(f flag, _ rule) bool { return f.name == "var-file" || f.name == "state" })
}

// TargetFlags returns the flags that narrow the plan.
func (l *Line) TargetFlags() []string {
	return l.words(func(_ flag, r rule) bool { return r.narrows })
}

// AllFlags returns every flag, those from the environment included.
func (l *Line) AllFlags() []string { return l.words(func(flag, rule) bool { return true }) }

// Targeting returns a copy of the line whose plan covers only addresses.
func (l *Line) Targeting(addresses []string) *Line {
	narrowed := *l
	narrowed.flags = slices.DeleteFunc(slices.Clone(l.flags), func(f flag) bool { return ruleFor(f.name).narrows })
	for _, address := range addresses {
		narrowed.flags = append(narrowed.flags, flag{"target", address, []string{"-target=" + address}})
	}
	return &narrowed
}

// WithoutReplacing returns a copy of the line that no longer has -replace for
// the addresses that done accepts.
func (l *Line) WithoutReplacing(done func(address string) bool) *Line {
	rest := *l
	rest.flags = slices.DeleteFunc(slices.Clone(l.flags), func(f flag) bool { return f.name == "replace" && done(f.value) })
	return &rest
}

// WithoutRefresh returns a copy of the line with -refresh=false.
func (l *Line) WithoutRefresh() *Line {
	stale := *l
	stale.flags = append(slices.Clone(l.flags), flag{"refresh", "false", []string{"-refresh=false"}})
	return &stale
}
