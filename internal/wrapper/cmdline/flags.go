package cmdline

import "slices"

// rule describes a flag.
type rule struct {
	// toPlan and toApply say whether plan and the apply of a saved plan take it.
	toPlan, toApply bool
	// planOnly is true for a flag that apply and destroy reject.
	planOnly   bool
	takesValue bool
	// anywhere is true for a flag that may follow an operand.
	anywhere  bool
	narrows   bool
	readsFile bool
	// prints is true for a flag that only shapes the output or exit code.
	prints bool
	// unknown is true for a flag that is newer than this table.
	unknown bool
}

// ruleFor describes an option of plan, apply or destroy in either Terraform or OpenTofu.
func ruleFor(name string) rule {
	switch name {
	case "destroy", "refresh-only", "refresh":
		return rule{toPlan: true}
	case "var", "replace", "invoke":
		return rule{toPlan: true, takesValue: true}
	case "var-file":
		return rule{toPlan: true, takesValue: true, readsFile: true}
	case "target", "exclude":
		return rule{toPlan: true, takesValue: true, narrows: true}
	case "target-file", "exclude-file":
		return rule{toPlan: true, takesValue: true, narrows: true, readsFile: true}
	case "out", "generate-config-out":
		return rule{toPlan: true, takesValue: true, planOnly: true, prints: true}
	case "detailed-exitcode":
		return rule{toPlan: true, planOnly: true, prints: true}
	case "auto-approve", "suppress-forget-errors":
		return rule{toApply: true}
	case "backup", "state-out":
		return rule{toApply: true, takesValue: true}
	case "input", "lock":
		return rule{toPlan: true, toApply: true}
	case "lock-timeout", "parallelism", "state":
		return rule{toPlan: true, toApply: true, takesValue: true}
	case "json", "show-sensitive":
		return rule{toPlan: true, toApply: true, prints: true}
	case "json-into":
		return rule{toPlan: true, toApply: true, takesValue: true, prints: true}
	case "deprecation":
		return rule{toPlan: true, toApply: true, takesValue: true, anywhere: true, prints: true}
	case "no-color", "compact-warnings", "consolidate-warnings", "consolidate-errors", "concise":
		return rule{toPlan: true, toApply: true, anywhere: true, prints: true}
	}
	return rule{toPlan: true, unknown: true}
}

// words returns the flags that keep accepts, as they were written.
func (l *Line) words(keep func(flag, rule) bool) []string {
	var words []string
	for _, f := range l.flags {
		if keep(f, ruleFor(f.name)) {
			words = append(words, f.words...)
		}
	}
	return words
}

// Flags returns the flags of the given names, as they were written.
func (l *Line) Flags(names ...string) []string {
	return l.words(func(f flag, _ rule) bool { return slices.Contains(names, f.name) })
}

// AllFlags returns every flag, those from the environment included.
func (l *Line) AllFlags() []string { return l.words(func(flag, rule) bool { return true }) }

// TypedFlags returns the flags that are not from the environment.
func (l *Line) TypedFlags() []string {
	return l.words(func(f flag, _ rule) bool { return !f.fromEnvironment })
}

// PlanFlags returns the flags that make the plan which the line stands for.
func (l *Line) PlanFlags() []string {
	return l.withMode(l.words(func(_ flag, r rule) bool { return r.toPlan }))
}

// RehearsalFlags returns the flags that make the same plan out of the user's
// sight. It writes none of the user's files and prompts for nothing.
func (l *Line) RehearsalFlags() []string {
	words := l.words(func(f flag, r rule) bool {
		writesFile := r.planOnly || f.name == "json-into"
		return r.toPlan && !writesFile
	})
	return append(l.withMode(words), "-input=false")
}

func (l *Line) withMode(words []string) []string {
	if l.Subcommand == Destroy {
		return append(words, "-destroy")
	}
	return words
}

// ProbeFlags returns the flags of a plan that is made only to learn what the
// configuration declares. It is in normal mode, and reads no resource.
func (l *Line) ProbeFlags() []string {
	words := l.words(func(f flag, r rule) bool {
		asksForWork := slices.Contains([]string{"destroy", "refresh-only", "replace", "invoke"}, f.name)
		return r.toPlan && !r.unknown && !r.prints && !asksForWork
	})
	return append(words, "-refresh=false", "-input=false", "-no-color")
}

// ApplyFlags returns the flags that go with a saved plan.
func (l *Line) ApplyFlags() []string { return l.words(func(_ flag, r rule) bool { return r.toApply }) }

// VarFlags returns -var and -var-file, in order.
func (l *Line) VarFlags() []string { return l.Flags("var", "var-file") }

// TargetFlags returns the flags that narrow the plan.
func (l *Line) TargetFlags() []string { return l.words(func(_ flag, r rule) bool { return r.narrows }) }

// Splittable reports whether a plan, followed by the apply of that plan, would
// do and print what the one command does.
func (l *Line) Splittable() bool {
	return !slices.ContainsFunc(l.flags, func(f flag) bool {
		rule := ruleFor(f.name)
		// The environment reaches the second command too, which may refuse a plan's flags.
		reachesApply := f.fromEnvironment && !rule.toApply
		// Each half would print its own warning about the flag, or overwrite the other's file.
		printsTwice := rule.narrows || f.name == "state" || f.name == "json-into"
		return rule.unknown || reachesApply || printsTwice
	})
}
