// Package cmdline reads a Terraform command line as Terraform does, and says
// which of its flags belong to each of the commands that slipway runs for it.
package cmdline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
)

// The subcommands that slipway takes part in.
const (
	Plan    = "plan"
	Apply   = "apply"
	Destroy = "destroy"
	Taint   = "taint"
	// Repair is slipway's own.
	Repair = "repair"
)

// Line is a command line, with what TF_CLI_ARGS adds to it.
type Line struct {
	// Args are the words as typed, without slipway's own flags.
	Args []string
	// Dir is the value of -chdir.
	Dir        string
	Subcommand string
	// Operand is the saved plan of an apply, or the address of a taint.
	Operand string
	// Help is true when Terraform would print help or its version.
	Help bool
	// Refused says why Terraform would reject the line. Such a line is handed
	// over as typed, so that the message is Terraform's own.
	Refused string

	flags []flag
}

// Parse reads args, which hold none of slipway's own flags.
func Parse(args []string, getenv func(string) string) *Line {
	l := &Line{Args: args}
	at := slices.IndexFunc(args, func(word string) bool { return word != "" && word[0] != '-' })
	if at < 0 {
		l.Help = true
		return l
	}
	l.Subcommand = args[at]
	for _, word := range args[:at] {
		if dir, ok := strings.CutPrefix(word, "-chdir="); ok && dir != "" {
			l.Dir = dir
		} else if isHelp(word) {
			l.Help = true
		} else if word != "" {
			l.Refused = word + " cannot come before the subcommand"
		}
	}
	if !slices.Contains([]string{Plan, Apply, Destroy, Taint, Repair}, l.Subcommand) {
		return l
	}

	// Terraform inserts each variable's words right after the subcommand, the
	// general one first, so the specific one ends up ahead of it.
	var words []string
	for _, name := range []string{"TF_CLI_ARGS_" + l.Subcommand, "TF_CLI_ARGS"} {
		extra, err := shellwords.Parse(getenv(name))
		if err != nil {
			l.Refused = name + ": " + err.Error()
		}
		words = append(words, extra...)
	}
	words = append(words, args[at+1:]...)
	l.Help = l.Help || slices.ContainsFunc(words, isHelp)
	l.read(words)
	if l.Refused == "" {
		l.Refused = l.conflict()
	}
	return l
}

func isHelp(word string) bool {
	return slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, word)
}

// read follows Go's flag package, but for the flags that Terraform picks out
// from anywhere in the line.
func (l *Line) read(words []string) {
	var operands []string
	ended := false
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, assigned := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
		rule := ruleFor(name)
		switch {
		case word == "--" && !ended:
			ended = true
			continue
		case len(word) < 2 || word[0] != '-' || ended && !rule.anywhere:
			operands, ended = append(operands, word), true
			continue
		}
		f := flag{name: name, value: value, words: []string{word}}
		switch {
		case assigned:
		case !rule.takesValue:
			f.value = "true"
		case i+1 == len(words):
			l.Refused = word + " needs a value"
		default:
			i++
			f.value, f.words = words[i], []string{word, words[i]}
		}
		if _, err := strconv.ParseBool(f.value); err != nil && rule.known && !rule.takesValue {
			l.Refused = word + " is neither true nor false"
		}
		l.flags = append(l.flags, f)
	}
	switch {
	case len(operands) == 1 && (l.Subcommand == Apply || l.Subcommand == Taint):
		l.Operand = operands[0]
	case len(operands) > 0:
		l.Refused = "unexpected argument " + operands[len(operands)-1]
	}
}

// conflict finds the mistakes that splitting a command in two would hide.
func (l *Line) conflict() string {
	if l.Subcommand == Taint {
		return ""
	}
	for _, f := range l.flags {
		rule := ruleFor(f.name)
		switch {
		case l.Subcommand == Plan && rule.to&toPlan == 0, l.Subcommand != Plan && rule.planOnly:
			return "-" + f.name + " is not an option of " + l.Subcommand
		case l.Subcommand == Repair && (!rule.known || f.name == "destroy" || f.name == "refresh-only"):
			return "-" + f.name + " is not an option of repair"
		}
	}
	switch {
	case l.Subcommand == Destroy && (l.Bool("destroy", false) || l.RefreshOnly()):
		return "destroy takes no other mode"
	case l.Subcommand != Plan && l.JSON() && !l.AutoApprove() && l.Operand == "":
		return "-json needs -auto-approve"
	}
	return ""
}

// Values returns every value given to a flag, in order.
func (l *Line) Values(name string) []string {
	var values []string
	for _, f := range l.flags {
		if f.name == name {
			values = append(values, f.value)
		}
	}
	return values
}

// Value returns the last value given to a flag, or "".
func (l *Line) Value(name string) string {
	if values := l.Values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Bool returns a boolean flag's value, or unset.
func (l *Line) Bool(name string, unset bool) bool {
	if value, err := strconv.ParseBool(l.Value(name)); err == nil {
		return value
	}
	return unset
}

// JSON reports whether stdout is to be machine-readable.
func (l *Line) JSON() bool { return l.Bool("json", false) }

// AutoApprove reports whether the user has approved in advance.
func (l *Line) AutoApprove() bool { return l.Bool("auto-approve", false) }

// Destroys reports whether the plan is made in destroy mode.
func (l *Line) Destroys() bool { return l.Subcommand == Destroy || l.Bool("destroy", false) }

// RefreshOnly reports whether the plan can change nothing but the state.
func (l *Line) RefreshOnly() bool { return l.Bool("refresh-only", false) }

// Narrowed reports whether the plan covers only part of the configuration.
func (l *Line) Narrowed() bool {
	return slices.ContainsFunc(l.flags, func(f flag) bool { return ruleFor(f.name).narrows })
}
