package transcript

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// readersSpeed is the speed of --sim for someone who follows the page.
const readersSpeed = 120

// endOfStep is printed after each command, with its exit code.
const endOfStep = "@@ exit code "

// ForEachPage runs test for all pages at once. They mostly wait for the
// simulator, so t.Parallel's limit of one test for each core is too low.
func ForEachPage(t *testing.T, test func(t *testing.T, steps []Step)) {
	var running sync.WaitGroup
	for _, page := range Pages(t) {
		running.Go(func() {
			t.Run(page, func(t *testing.T) { test(t, Read(t, page)) })
		})
	}
	running.Wait()
}

// Run runs steps in one shell, beside a copy of the examples, and answers "yes"
// to each question. A served simulator stands in for the reader's real project.
// variables are added to the environment.
func Run(t *testing.T, steps []Step, variables ...string) {
	t.Helper()
	env := testenv.Start(t, sim.Options{Speed: readersSpeed})
	env.Set(variables...)
	dir := t.TempDir()
	examples := os.DirFS(filepath.Join(testenv.Root(), "examples"))
	if err := os.CopyFS(filepath.Join(dir, "examples"), examples); err != nil {
		t.Fatal(err)
	}
	answers := filepath.Join(t.TempDir(), "answers")
	testenv.Write(t, answers, "yes\n")
	env.Set("SLIPWAY_BIN="+filepath.Dir(testenv.Binary(t)), "ANSWERS="+answers)

	shell := exec.CommandContext(t.Context(), "sh", "-c", script(steps))
	shell.Dir, shell.Env = dir, env.Vars
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	compare(t, steps, string(output))
}

func script(steps []Step) string {
	lines := []string{`PATH="$SLIPWAY_BIN:$PATH"`}
	for _, step := range steps {
		lines = append(lines, fmt.Sprintf("{ %s\n} <\"$ANSWERS\"; echo \"%s$?\"", step.Command, endOfStep))
	}
	return strings.Join(lines, "\n")
}

func compare(t *testing.T, steps []Step, output string) {
	t.Helper()
	for _, step := range steps {
		printed, rest, _ := strings.Cut(output, endOfStep)
		code, rest, _ := strings.Cut(rest, "\n")
		output = rest
		if code != step.ExitCode {
			t.Fatalf("$ %s\nexited with %s:\n%s", step.Command, code, printed)
		}
		if !step.Shows(printed) {
			t.Errorf("$ %s\nThe page shows:\n%s\n\nIt printed:\n%s", step.Command, strings.Join(step.Shown, "\n"), printed)
		}
	}
}
