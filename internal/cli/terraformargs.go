package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/internal/wrapper"
	"slipway/internal/wrapper/cmdline"
)

// This file tells slipway's arguments from Terraform's.

// endOfOwnFlags says that every word after it is Terraform's.
const endOfOwnFlags = "--"

// Arguments returns the arguments of a process, given with its name first. Under
// the name terraform or tofu, slipway is that command.
func Arguments(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe")
	if name != wrapper.Terraform && name != wrapper.OpenTofu {
		return argv[1:]
	}
	return slices.Concat([]string{name, endOfOwnFlags}, argv[1:])
}

// splitOwnFlags takes slipway's flags from among the words before the subcommand,
// and from those after repair, which is slipway's too.
func splitOwnFlags(flags *pflag.FlagSet, args []string) (own, rest []string) {
	inRepair := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		isFlag := strings.HasPrefix(word, "-")
		inRepair = inRepair || word == cmdline.Repair
		switch {
		case word == endOfOwnFlags && !inRepair:
			return own, append(rest, args[i+1:]...)
		case !isFlag && !inRepair:
			return own, append(rest, args[i:]...)
		case !isFlag || !isOwnFlag(flags, word, inRepair, i == len(args)-1):
			rest = append(rest, word)
		case takesNextWord(flags, word) && i+1 < len(args):
			i++
			own = append(own, withTwoDashes(word)+"="+args[i])
		default:
			own = append(own, withTwoDashes(word))
		}
	}
	return own, rest
}

func withTwoDashes(word string) string { return "--" + strings.TrimLeft(word, "-") }

func isOwnFlag(flags *pflag.FlagSet, word string, inRepair, isLast bool) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	switch name {
	case "help":
		return word == "--help" && isLast
	case "version", "chdir", "no-color":
		return false
	}
	// Terraform has no other flag before its subcommand, so two dashes there are a misspelling of ours.
	misspelt := !inRepair && strings.HasPrefix(word, "--")
	return flags.Lookup(name) != nil || misspelt
}

func takesNextWord(flags *pflag.FlagSet, word string) bool {
	flag := flags.Lookup(strings.TrimLeft(word, "-"))
	return flag != nil && flag.NoOptDefVal == ""
}

// setFlagsFromEnviron gives each flag that was not typed the value of its
// variable: SLIPWAY_ADOPT for --adopt, and so on.
func (a *app) setFlagsFromEnviron(cmd *cobra.Command) error {
	var err error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := "SLIPWAY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := a.getenv(variable)
		if value == "" || flag.Changed || err != nil || slices.Contains([]string{"help", "chdir"}, flag.Name) {
			return
		}
		// A flag whose value is optional, such as --sim, is turned on with 1 and left off with 0.
		if on, notBoolean := strconv.ParseBool(value); notBoolean == nil && flag.NoOptDefVal != "" {
			if !on {
				return
			}
			value = flag.NoOptDefVal
		}
		if setErr := cmd.Flags().Set(flag.Name, value); setErr != nil {
			err = fmt.Errorf("%s: %w", variable, setErr)
		}
	})
	return err
}
