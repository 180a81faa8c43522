// Package transcript runs the commands on a page of the manual, and compares
// what they print with what the page shows.
//
// In an "sh" block, each line is a command. In a "console" block, a command
// starts with "$ " and its output follows. There, a line of "..." stands for any
// number of lines, and " ..." at the end of a line stands for the rest of it.
// A command must succeed, unless it ends in a comment such as "# exits with 1".
package transcript

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

// Step is one command on a page.
type Step struct {
	Command  string
	ExitCode string
	// Shown is the output that the page shows.
	Shown []string
}

var (
	codeBlock   = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")
	exitComment = regexp.MustCompile(`# exits with (\d+)$`)
	peerProgram = regexp.MustCompile(`(^|\s)(terraform|tofu|kubectl)\s`)
	// The tests stand on a built slipway and are part of its suite, so they leave these out.
	buildOrTest = regexp.MustCompile(`\bgo (install|test) `)
)

// Pages returns the pages whose commands are run, relative to the repository's root.
func Pages(t *testing.T) []string {
	t.Helper()
	guides, err := os.ReadDir(filepath.Join(testenv.Root(), "docs", "guides"))
	if err != nil {
		t.Fatal(err)
	}
	pages := []string{"README.md", "docs/getting-started.md"}
	for _, guide := range guides {
		pages = append(pages, "docs/guides/"+guide.Name())
	}
	return pages
}

// Read returns the steps of a page.
func Read(t *testing.T, page string) []Step {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	if err != nil {
		t.Fatal(err)
	}
	var steps []Step
	for _, block := range codeBlock.FindAllStringSubmatch(string(content), -1) {
		steps = append(steps, parseBlock(block[1], block[2])...)
	}
	steps = slices.DeleteFunc(steps, func(step Step) bool { return buildOrTest.MatchString(step.Command) })
	if len(steps) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	return steps
}

func parseBlock(language, body string) []Step {
	var steps []Step
	for _, line := range strings.Split(strings.TrimSpace(body), "\n") {
		command, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case language == "sh":
			steps = append(steps, newStep(line, anyLines))
		case prompted || len(steps) == 0:
			steps = append(steps, newStep(command))
		default:
			last := &steps[len(steps)-1]
			last.Shown = append(last.Shown, line)
		}
	}
	return steps
}

func newStep(command string, shown ...string) Step {
	step := Step{Command: strings.ReplaceAll(command, "go run ./cmd/slipway", "slipway"), ExitCode: "0", Shown: shown}
	if stated := exitComment.FindStringSubmatch(command); stated != nil {
		step.ExitCode = stated[1]
	}
	return step
}

// WithoutPeers returns the steps before the first that needs Terraform, OpenTofu or kubectl.
func WithoutPeers(steps []Step) []Step {
	for i, step := range steps {
		if peerProgram.MatchString(step.Command) {
			return steps[:i]
		}
	}
	return steps
}
