package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(new(app).rootCommand())
}

func TestSingleDashFlagsAreRespelt(t *testing.T) {
	for typed, want := range map[string]string{
		"apply -auto-approve -var-file=a dir": "apply --auto-approve --var-file=a dir",
		"plan -var -x=1 -h":                   "plan --var -x=1 -h",
		"-chdir=d plan -json":                 "--chdir=d plan --json",
		"tofu -chdir=d apply -json":           "tofu -chdir=d apply -json",
		"explain -- -file":                    "explain -- -file",
	} {
		if got := withLongFlags(new(app).rootCommand(), strings.Fields(typed)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s became %v", typed, got)
		}
	}
}
