// Package cmdline reads a Terraform command line as Terraform does, and says
// which of its flags belong to each of the commands that slipway runs for it.
package cmdline

import (
	"slices"
	"strconv"
)

// The subcommands that slipway takes part in.
const (
	Plan        = "plan"
	Apply       = "apply"
	Destroy     = "destroy"
	Taint       = "taint"
	StateRemove = "state rm"
	// Repair is slipway's own.
	Repair = "repair"
)

// Line is a command line, with what TF_CLI_ARGS adds to it. It is never changed:
// the methods that derive another line return a copy.
type Line struct {
	// Args are the words as typed, without slipway's own flags.
	Args []string
	// Dir is the value of -chdir.
	Dir        string
	Subcommand string
	// Operands are the saved plan of an apply, or the addresses of a taint or a state rm.
	Operands []string
	// Help is true when Terraform would print help or its version.
	Help bool
	// Refused says why Terraform would reject the line. Such a line is handed
	// over as typed, so that the message is Terraform's own.
	Refused string
	// Derived is true if the line asks for something that the user did not type.
	Derived bool

	flags []flag
}

// flag is one option.
type flag struct {
	name, value string
	// words are the one or two words that it was written as.
	words []string
	// fromEnvironment is true if TF_CLI_ARGS or one of its kind gave it.
	fromEnvironment bool
}

func newFlag(name, value string) flag {
	return flag{name: name, value: value, words: []string{"-" + name + "=" + value}}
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
	values := l.Values(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// Bool returns a boolean flag's value, or unset if the line does not give it.
func (l *Line) Bool(name string, unset bool) bool {
	value, err := strconv.ParseBool(l.Value(name))
	if err != nil {
		return unset
	}
	return value
}

// SavedPlan returns the plan file that an apply names, or "".
func (l *Line) SavedPlan() string {
	if l.Subcommand != Apply || len(l.Operands) == 0 {
		return ""
	}
	return l.Operands[0]
}

// JSON reports whether stdout is to be machine-readable.
func (l *Line) JSON() bool { return l.Bool("json", false) }

// AutoApprove reports whether the user has approved in advance.
func (l *Line) AutoApprove() bool { return l.Bool("auto-approve", false) }

// Unattended reports whether Terraform would apply without asking.
func (l *Line) Unattended() bool { return l.AutoApprove() || l.SavedPlan() != "" }

// Destroys reports whether the plan is made in destroy mode.
func (l *Line) Destroys() bool { return l.Subcommand == Destroy || l.Bool("destroy", false) }

// RefreshOnly reports whether the plan can change nothing but the state.
func (l *Line) RefreshOnly() bool { return l.Bool("refresh-only", false) }

// Narrowed reports whether the plan covers only part of the configuration.
func (l *Line) Narrowed() bool { return len(l.TargetFlags()) > 0 }

// Variable is a -var or a -var-file flag.
type Variable struct {
	// Assignment is NAME=VALUE. It is "" for a -var-file.
	Assignment string
	File       string
}

// Variables returns the -var and -var-file flags, in order.
func (l *Line) Variables() []Variable {
	var variables []Variable
	for _, f := range l.flags {
		switch f.name {
		case "var":
			variables = append(variables, Variable{Assignment: f.value})
		case "var-file":
			variables = append(variables, Variable{File: f.value})
		}
	}
	return variables
}

// InputFiles returns the files that flags tell Terraform to read.
func (l *Line) InputFiles() []string {
	var paths []string
	for _, f := range l.flags {
		if ruleFor(f.name).readsFile {
			paths = append(paths, f.value)
		}
	}
	return paths
}

// EnvironmentNames reports whether a flag from the environment names an input file.
func (l *Line) EnvironmentNames(path string) bool {
	return slices.ContainsFunc(l.flags, func(f flag) bool {
		return f.fromEnvironment && ruleFor(f.name).readsFile && f.value == path
	})
}
