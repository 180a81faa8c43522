package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/internal/check"
	"slipway/internal/track"
	"slipway/internal/wrapper"
	"slipway/internal/wrapper/cmdline"
)

const terraformHelp = `Run your own %[1]s with the same arguments and output. The exit code is its own
too, unless slipway stops the run, has a repair pending or cannot verify the result.

Around a plan, apply or destroy that touches GKE, slipway runs its checks, shows
GKE's progress, verifies the result, and repairs what an interrupted or failed
create left behind. Every other command passes straight through.

slipway's flags go before the subcommand. It adds one subcommand, repair, which
offers each repair in turn, and takes -auto-approve, -target and the variables.
For %[1]s's own help, use -help.

Run through a link named %[2]s, slipway is this command. Its flags then come from
the environment: SLIPWAY_ADOPT=1 for --adopt, SLIPWAY_SKIP=CAUSE for --skip, and so on.`

const terraformExamples = `  alias %[1]s='slipway %[1]s'
  slipway %[1]s apply
  slipway %[1]s --adopt apply     also import what the journal cannot prove is yours
  slipway %[1]s --roll apply      move the pods off a pool before it is replaced
  slipway %[1]s repair`

// wrapperFlags are slipway's own flags under `slipway terraform`.
type wrapperFlags struct {
	options wrapper.Options
	cloud   cloudFlags
	skip    []string
	wait    string
}

// terraformCommand returns the command that drives tool, terraform or tofu.
func (a *app) terraformCommand(tool, product string) *cobra.Command {
	own := &wrapperFlags{options: wrapper.Options{Tool: tool, Home: a.stateHome}}
	cmd := &cobra.Command{
		Use:                   tool + " [flags] [-chdir=DIR] SUBCOMMAND [ARGS]",
		Short:                 "Run your own " + product + ", with checks before, progress during and repairs after",
		Long:                  fmt.Sprintf(terraformHelp, product, tool),
		Example:               fmt.Sprintf(terraformExamples, tool),
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, args []string) error { return a.runTerraform(cmd, own, args) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&own.options.Adopt, "adopt", false, "import and untaint what the journal cannot prove this state created")
	flags.BoolVar(&own.options.Roll, "roll", false, "move the pods off each pool before it is replaced or deleted, using a temporary pool")
	flags.StringVar(&own.options.Journal, "journal", "", "keep the journal in this `PLACE`: a directory, or gs://BUCKET/PREFIX")
	flags.StringSliceVar(&own.skip, "skip", nil, "do not check for `CAUSE`; repeat it, or separate ids with commas")
	flags.DurationVar(&own.options.Timeout, "timeout", 0, "limit each of slipway's own waits, and exit with 3 when it passes")
	flags.StringVar(&own.wait, "wait", "", "verify as far as `DEPTH`: vms, nodes or workloads (default: nodes, if the endpoint answers)")
	own.cloud.register(cmd)
	return cmd
}

func (a *app) runTerraform(cmd *cobra.Command, own *wrapperFlags, args []string) error {
	typed, terraformArgs := splitOwnFlags(cmd.Flags(), args)
	if err := cmd.Flags().Parse(typed); err != nil {
		return flagError(cmd, err)
	}
	if err := a.setFlagsFromEnviron(cmd); err != nil {
		return err
	}
	line := cmdline.Parse(terraformArgs, a.getenv)
	wantsHelp, _ := cmd.Flags().GetBool("help")
	if wantsHelp || (line.Help && line.Subcommand == cmdline.Repair) {
		return cmd.Help()
	}

	options, err := a.wrapperOptions(own)
	if err != nil {
		return err
	}
	options.Args, options.Linked = terraformArgs, len(args) > 0 && args[0] == endOfOwnFlags
	options.Own = slices.DeleteFunc(typed, func(word string) bool { return strings.HasPrefix(word, "--adopt") })
	code, err := wrapper.Run(cmd.Context(), options)
	if err == nil && code != 0 {
		return exit(code)
	}
	return err
}

func (a *app) wrapperOptions(own *wrapperFlags) (wrapper.Options, error) {
	options := own.options
	options.Environ, options.In, options.Out, options.Err = a.Environ, a.In, a.Out, a.Err
	options.Wait = track.Wait(own.wait)
	if !slices.Contains([]track.Wait{"", track.WaitVMs, track.WaitNodes, track.WaitWorkloads}, options.Wait) {
		return options, fmt.Errorf("--wait is %q, and must be vms, nodes or workloads", own.wait)
	}
	var err error
	options.Skip, err = check.ParseSkip(own.skip)
	if err != nil {
		return options, err
	}
	options.Connector, err = a.connector(own.cloud)
	return options, err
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
	if filepath.IsAbs(base) {
		return filepath.Join(base, "slipway"), nil
	}
	home := a.getenv("HOME")
	if info, err := os.Stat(home); err != nil || !info.IsDir() {
		return "", errors.New("there is no home directory for the journal and state backups: set SLIPWAY_STATE_DIR")
	}
	return filepath.Join(home, ".local", "state", "slipway"), nil
}
