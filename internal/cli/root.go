package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/internal/base/text"
	"slipway/internal/wrapper"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Get GKE clusters from Terraform files to running and verified, or hear at once why not",
		Example: `  slipway check                 what would fail, and the fix
  slipway apply --sim           try it all on the built-in simulator
  slipway terraform apply       stay in Terraform, with checks and repairs`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().BoolFunc("no-color", "print without colour, as NO_COLOR does", func(value string) error {
		plain, err := strconv.ParseBool(value)
		if plain {
			a.Environ = append(a.Environ, "NO_COLOR=1")
		}
		return err
	})
	root.PersistentFlags().BoolFunc("debug", "log each request and reply to standard error, without secrets", a.setDebug)
	root.PersistentFlags().Var(new(workingDir), "chdir", "run in `DIR`, as Terraform's -chdir does")
	root.AddCommand(
		a.newCommand(),
		a.checkCommand(),
		a.planCommand(),
		a.applyCommand(),
		a.destroyCommand(),
		a.statusCommand(),
		a.outputCommand(),
		a.drainCommand(),
		a.adoptCommand(),
		a.exportCommand(),
		a.explainCommand(),
		a.leftoversCommand(),
		a.simCommand(),
		a.controllerCommand(),
		a.kubeconfigCommand(),
		a.authPluginCommand(),
		a.terraformCommand(wrapper.Terraform, "Terraform"),
		a.terraformCommand(wrapper.OpenTofu, "OpenTofu"),
		a.versionCommand(),
	)
	return root
}

// workingDir is the value of --chdir. Setting it changes the process's directory.
type workingDir string

func (d *workingDir) String() string { return string(*d) }
func (d *workingDir) Type() string   { return "string" }

func (d *workingDir) Set(dir string) error {
	*d = workingDir(dir)
	return os.Chdir(dir)
}

// handsOver reports whether args run another program, which gets the flags and the streams as they are.
func handsOver(root *cobra.Command, args []string) bool {
	cmd, _, err := root.Find(args)
	return err == nil && cmd.DisableFlagParsing
}

func flagError(cmd *cobra.Command, err error) error {
	suggestion := ""
	if name, unknown := strings.CutPrefix(err.Error(), "unknown flag: "); unknown {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, "--"+flag.Name)
			}
		})
		suggestion = text.DidYouMean(name, names)
	}
	return fmt.Errorf("%w.%s See `%s --help`", err, suggestion, cmd.CommandPath())
}

// withLongFlags respells Terraform's single-dash flags, such as -auto-approve,
// with two dashes. A command that parses its own flags gets them as typed.
func withLongFlags(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd.DisableFlagParsing {
		return args
	}
	respelt := append([]string{}, args...) // With nil, cobra would read os.Args.
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !strings.HasPrefix(args[i], "-") || len(name) < 2 {
			continue
		}
		respelt[i] = "--" + strings.TrimLeft(args[i], "-")
		flag := cmd.Flag(name)
		needsValue := flag != nil && flag.NoOptDefVal == ""
		if needsValue && !hasValue {
			i++ // The next word is this flag's value.
		}
	}
	return respelt
}
