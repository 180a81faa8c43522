package cmdline

import (
	"slices"
	"strings"
)

func (l *Line) clone() *Line {
	copied := *l
	copied.flags = slices.Clone(l.flags)
	return &copied
}

// derive returns a copy of the line without the flags that drop accepts,
// marked as something that the user did not type.
func (l *Line) derive(drop func(flag) bool) *Line {
	derived := l.clone()
	derived.flags = slices.DeleteFunc(derived.flags, drop)
	derived.Derived = true
	return derived
}

// Targeting returns a line whose plan covers only addresses.
func (l *Line) Targeting(addresses []string) *Line {
	derived := l.derive(func(f flag) bool { return ruleFor(f.name).narrows })
	for _, address := range addresses {
		derived.flags = append(derived.flags, newFlag("target", address))
	}
	return derived
}

// WithoutReplacing returns a line that has no -replace for the addresses that done accepts.
func (l *Line) WithoutReplacing(done func(address string) bool) *Line {
	if !slices.ContainsFunc(l.Values("replace"), done) {
		return l
	}
	return l.derive(func(f flag) bool { return f.name == "replace" && done(f.value) })
}

// WithoutRefresh returns a line with -refresh=false.
func (l *Line) WithoutRefresh() *Line {
	derived := l.derive(func(f flag) bool { return f.name == "refresh" })
	derived.flags = append(derived.flags, newFlag("refresh", "false"))
	return derived
}

// Reading returns the same line, but with copyPath wherever a flag names the input file at path.
func (l *Line) Reading(path, copyPath string) *Line {
	redirected := l.clone()
	for i, f := range redirected.flags {
		if ruleFor(f.name).readsFile && f.value == path {
			redirected.flags[i] = newFlag(f.name, copyPath)
		}
	}
	redirected.Args = slices.Concat(l.Chdir(), strings.Fields(l.Subcommand), redirected.TypedFlags(), l.Operands)
	return redirected
}

// Chdir returns the -chdir option, if the line has one.
func (l *Line) Chdir() []string {
	if l.Dir == "" {
		return nil
	}
	return []string{"-chdir=" + l.Dir}
}
