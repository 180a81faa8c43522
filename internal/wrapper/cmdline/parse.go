package cmdline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Parse reads args, which hold none of slipway's own flags.
func Parse(args []string, getenv func(string) string) *Line {
	l := &Line{Args: args}
	start := slices.IndexFunc(args, func(word string) bool { return word != "" && word[0] != '-' })
	if start < 0 {
		l.Help = true
		return l
	}
	l.readGlobalOptions(args[:start])
	l.Subcommand = args[start]
	typed := args[start+1:]
	if l.Subcommand == "state" && len(typed) > 0 && typed[0] == "rm" {
		l.Subcommand, typed = StateRemove, typed[1:]
	}
	if !slices.Contains([]string{Plan, Apply, Destroy, Taint, StateRemove, Repair}, l.Subcommand) {
		return l
	}

	injected := l.injectedWords(getenv)
	words := slices.Concat(injected, typed)
	l.Help = l.Help || slices.ContainsFunc(words, isHelp)
	l.readWords(words, len(injected))
	if l.Refused == "" {
		l.Refused = l.conflict()
	}
	return l
}

func isHelp(word string) bool {
	return slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, word)
}

// readGlobalOptions reads the words before the subcommand.
func (l *Line) readGlobalOptions(words []string) {
	for _, word := range words {
		dir, isChdir := strings.CutPrefix(word, "-chdir=")
		switch {
		case isChdir && dir != "":
			l.Dir = dir
		case isHelp(word):
			l.Help = true
		case word != "":
			l.Refused = word + " cannot come before the subcommand"
		}
	}
}

// injectedWords returns what the environment adds. Terraform inserts each
// variable's words right after the subcommand, the general one first, so the
// specific one ends up ahead of it.
func (l *Line) injectedWords(getenv func(string) string) []string {
	var words []string
	for _, name := range []string{"TF_CLI_ARGS_" + strings.ReplaceAll(l.Subcommand, " ", "_"), "TF_CLI_ARGS"} {
		more, err := shellwords.Parse(getenv(name))
		if err != nil {
			l.Refused = name + ": " + err.Error()
		}
		words = append(words, more...)
	}
	return words
}

// readWords follows Go's flag package, in which the first operand ends the flags.
// The exceptions are the flags that Terraform picks out from anywhere in the
// line. The first injected words are the environment's.
func (l *Line) readWords(words []string, injected int) {
	flagsEnded := false
	for next := 0; next < len(words); {
		word := words[next]
		switch {
		case word == "--" && !flagsEnded:
			flagsEnded = true
			next++
		case isFlag(word, flagsEnded):
			f := l.readFlag(words[next:])
			f.fromEnvironment = next < injected
			l.flags = append(l.flags, f)
			next += len(f.words)
		default:
			l.Operands = append(l.Operands, word)
			flagsEnded = true
			next++
		}
	}
}

func isFlag(word string, flagsEnded bool) bool {
	if len(word) < 2 || word[0] != '-' {
		return false
	}
	name, _, _ := cutFlag(word)
	return !flagsEnded || ruleFor(name).anywhere
}

func cutFlag(word string) (name, value string, assigned bool) {
	return strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
}

// readFlag reads the flag that words start with.
func (l *Line) readFlag(words []string) flag {
	name, value, assigned := cutFlag(words[0])
	rule := ruleFor(name)
	f := flag{name: name, value: value, words: words[:1]}
	switch {
	case assigned:
	case !rule.takesValue:
		f.value = "true"
	case len(words) == 1:
		l.Refused = words[0] + " needs a value"
	default:
		f.value, f.words = words[1], words[:2]
	}
	isBoolean := !rule.unknown && !rule.takesValue
	if _, err := strconv.ParseBool(f.value); isBoolean && err != nil {
		l.Refused = words[0] + " is neither true nor false"
	}
	return f
}

// conflict returns why Terraform would refuse the line, or "". slipway runs an apply
// as a plan and an apply of that plan, each of which Terraform might accept.
func (l *Line) conflict() string {
	if l.Subcommand == Taint || l.Subcommand == StateRemove {
		return ""
	}
	for _, f := range l.flags {
		if !l.accepts(f.name) {
			return "-" + f.name + " is not an option of " + l.Subcommand
		}
	}
	mostOperands := 0
	if l.Subcommand == Apply {
		mostOperands = 1
	}
	setsMode := l.Bool("destroy", false) || l.RefreshOnly()
	switch {
	case len(l.Operands) > mostOperands:
		return "unexpected argument " + l.Operands[len(l.Operands)-1]
	case l.Subcommand == Destroy && setsMode:
		return "destroy takes no other mode"
	case l.Subcommand != Plan && l.JSON() && !l.Unattended():
		return "-json needs -auto-approve"
	}
	return ""
}

// accepts reports whether the subcommand takes a flag.
func (l *Line) accepts(name string) bool {
	rule := ruleFor(name)
	switch l.Subcommand {
	case Plan:
		return rule.toPlan
	case Repair:
		return !rule.planOnly && !rule.unknown && name != "destroy" && name != "refresh-only"
	}
	return !rule.planOnly
}
