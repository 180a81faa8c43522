package sim

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEveryScenario(t *testing.T) {
	const path, heading = "../../docs/reference/simulator.md", "| Scenario | What happens |\n|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), heading)
	listed, after, _ := strings.Cut(rest, "\n\n")
	var rows []string
	for _, s := range Scenarios() {
		rows = append(rows, "| `"+s.Name+"` | "+s.Description+" |")
	}
	if table := strings.Join(rows, "\n"); *update {
		if err := os.WriteFile(path, []byte(before+heading+table+"\n\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != table {
		t.Error("docs/reference/simulator.md is out of date: go test ./internal/sim -run Manual -update")
	}
}
