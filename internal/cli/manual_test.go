package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var updateManual = flag.Bool("update", false, "rewrite docs/reference/commands.md")

const manualHead = `# Commands

<!-- Generated from internal/cli: go test ./internal/cli -run Manual -update -->

` + "`slipway COMMAND --help`" + ` has examples. [Scripting](scripting.md) has exit codes, JSON and the environment.

| Command | Job |
|---|---|
`

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	const page = "../../docs/reference/commands.md"
	want := manual(new(app).rootCommand())
	if *updateManual {
		if err := os.WriteFile(page, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	have, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(have), "\r\n", "\n") != want {
		t.Error("docs/reference/commands.md is out of date: run go test ./internal/cli -run Manual -update")
	}
}

// manual lists each flag once, with all the commands in which it means the same.
func manual(root *cobra.Command) string {
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	page.WriteString(manualHead)
	commandsWith := map[string][]string{}
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { commandsWith[flagCells(f)] = []string{"all"} })
	for _, cmd := range visibleCommands(root) {
		name := strings.TrimPrefix(cmd.CommandPath(), "slipway ")
		arguments := strings.TrimPrefix(cmd.Use, cmd.Name())
		fmt.Fprintf(&page, "| `%s` | %s |\n", tableCell(name+arguments), tableCell(cmd.Short))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && f.Name != "help" {
				commandsWith[flagCells(f)] = append(commandsWith[flagCells(f)], name)
			}
		})
	}
	page.WriteString("\n## Flags\n\n| Flag | Meaning | Commands |\n|---|---|---|\n")
	for _, cells := range slices.Sorted(maps.Keys(commandsWith)) {
		fmt.Fprintf(&page, "| %s | %s |\n", cells, joinCommands(root, commandsWith[cells]))
	}
	return page.String()
}

func visibleCommands(parent *cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	for _, cmd := range parent.Commands() {
		switch {
		case cmd.Hidden:
		case cmd.HasSubCommands() && cmd.Name() != "completion":
			commands = append(commands, visibleCommands(cmd)...)
		default:
			commands = append(commands, cmd)
		}
	}
	return commands
}

// joinCommands names only the parent if all its subcommands are among names.
func joinCommands(root *cobra.Command, names []string) string {
	joined := strings.Join(names, ", ")
	for _, parent := range root.Commands() {
		var children []string
		for _, child := range visibleCommands(parent) {
			children = append(children, parent.Name()+" "+child.Name())
		}
		if len(children) > 0 {
			joined = strings.Replace(joined, strings.Join(children, ", "), parent.Name(), 1)
		}
	}
	return joined
}

func flagCells(f *pflag.Flag) string {
	value, meaning := pflag.UnquoteUsage(f)
	spelling := "--" + f.Name
	if f.NoOptDefVal == "" {
		spelling += " " + strings.ToUpper(value)
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		meaning += " (default: " + f.DefValue + ")"
	}
	return fmt.Sprintf("`%s` | %s", spelling, tableCell(meaning))
}

func tableCell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }
