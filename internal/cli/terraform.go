package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/internal/check"
	"slipway/internal/track"
	"slipway/internal/wrapper"
	"slipway/internal/wrapper/cmdline"
)

// terraformCommand returns the command that drives tool, terraform or tofu.
func (a *app) terraformCommand(tool, product string) *cobra.Command {
	var (
		options = wrapper.Options{Tool: tool, Home: a.stateHome}
		cloud   cloudFlags
		skip    []string
		wait    string
	)
	cmd := &cobra.Command{
		Use:   tool + " [flags] [-chdir=DIR] SUBCOMMAND [ARGS]",
		Short: "Run your own " + product + ", with checks before, progress during and repairs after",
		Long: fmt.Sprintf(`Run your own %[1]s with the same arguments, output and exit codes.

Around a plan, apply or destroy that touches GKE, slipway runs its checks, shows
GKE's progress, verifies the result, and repairs what an interrupted or failed
create left behind. Every other command passes straight through.

slipway's flags go before the subcommand. It adds one subcommand, repair, which
offers each repair in turn, and takes -auto-approve, -target and the variables.
For %[1]s's own help, use -help.`, product),
		Example: fmt.Sprintf(`  alias %[1]s='slipway %[1]s'
  slipway %[1]s apply
  slipway %[1]s --adopt apply     also repair what the journal cannot prove is yours
  slipway %[1]s repair`, tool),
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Adopt, "adopt", false, "repair clusters and pools that the journal cannot prove this state created")
	flags.StringVar(&options.Journal, "journal", "", "keep the journal in this directory or gs://BUCKET/PREFIX (or set SLIPWAY_JOURNAL)")
	flags.StringSliceVar(&skip, "skip", nil, "do not check for this cause")
	flags.DurationVar(&options.Timeout, "timeout", 0, "limit each of slipway's own waits, and exit with 3 when it passes")
	flags.StringVar(&wait, "wait", "", "how far to verify: vms, nodes or workloads (default: nodes, if the endpoint answers)")
	cloud.register(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Own, options.Args = splitOwnFlags(flags, args)
		if err := flags.Parse(options.Own); err != nil {
			return flagError(cmd, err)
		}
		line := cmdline.Parse(options.Args, a.getenv)
		if help, _ := flags.GetBool("help"); help || line.Help && line.Subcommand == cmdline.Repair {
			return cmd.Help()
		}
		options.Own = slices.DeleteFunc(options.Own, func(word string) bool { return strings.HasPrefix(word, "--adopt") })
		options.Journal = cmp.Or(options.Journal, a.getenv("SLIPWAY_JOURNAL"))
		if options.Wait = track.Wait(wait); !slices.Contains([]track.Wait{"", track.WaitVMs, track.WaitNodes, track.WaitWorkloads}, options.Wait) {
			return fmt.Errorf("--wait is %q, and must be vms, nodes or workloads", wait)
		}
		if options.Skip, err = check.ParseSkip(skip); err != nil {
			return err
		}
		if options.Connector, err = a.connector(cloud); err != nil {
			return err
		}
		options.Environ, options.In, options.Out, options.Err = a.Environ, a.In, a.Out, a.Err
		code, err := wrapper.Run(cmd.Context(), options)
		if err == nil && code != 0 {
			return exit(code)
		}
		return err
	}
	return cmd
}

// splitOwnFlags takes slipway's flags from among the words before the subcommand,
// and from those after repair, which is slipway's too.
func splitOwnFlags(flags *pflag.FlagSet, args []string) (own, rest []string) {
	for i := 0; i < len(args); i++ {
		word := args[i]
		ours := word == cmdline.Repair || slices.Contains(rest, cmdline.Repair)
		if !strings.HasPrefix(word, "-") && !ours {
			return own, append(rest, args[i:]...)
		}
		name, _, assigned := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flag := flags.Lookup(name)
		switch {
		case name == "help" && (word != "--help" || i+1 < len(args)), name == "version", name == "chdir", name == "no-color":
			rest = append(rest, word)
		case !strings.HasPrefix(word, "-"), flag == nil && (ours || !strings.HasPrefix(word, "--")):
			rest = append(rest, word)
		case flag != nil && flag.NoOptDefVal == "" && !assigned && i+1 < len(args):
			i++
			own = append(own, "--"+name+"="+args[i])
		default:
			own = append(own, "--"+strings.TrimLeft(word, "-"))
		}
	}
	return own, rest
}

// stateHome returns the directory for what slipway must keep between runs.
func (a *app) stateHome() (string, error) {
	if dir := a.getenv("SLIPWAY_STATE_DIR"); dir != "" {
		return dir, nil
	}
	base := a.getenv("XDG_STATE_HOME")
	if runtime.GOOS == "windows" {
		base = a.getenv("LOCALAPPDATA")
	}
	if !filepath.IsAbs(base) {
		home := a.getenv("HOME")
		if info, err := os.Stat(home); err != nil || !info.IsDir() {
			return "", errors.New("there is no home directory for the journal and state backups: set SLIPWAY_STATE_DIR")
		}
		base = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(base, "slipway"), nil
}
