package console

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/tf/state"
	"slipway/internal/ui"
)

// This file prints what Terraform itself would have, had slipway not split its command.

// Question is a request for approval.
type Question struct {
	Query, Description string
	// Refusal is printed after any answer but "yes".
	Refusal string
}

// ApplyQuestion returns what Terraform asks before it applies or destroys.
func ApplyQuestion(product, workspace string, destroys bool) Question {
	where := ""
	if workspace != state.DefaultWorkspace {
		where = fmt.Sprintf(" in workspace %q", workspace)
	}
	if destroys {
		return Question{
			Query: "Do you really want to destroy all resources" + where + "?",
			Description: product + " will destroy all your managed infrastructure, as shown above.\n" +
				"There is no undo. Only 'yes' will be accepted to confirm.",
			Refusal: "Destroy cancelled.",
		}
	}
	return Question{
		Query:       "Do you want to perform these actions" + where + "?",
		Description: product + " will perform the actions described above.\nOnly 'yes' will be accepted to approve.",
		Refusal:     "Apply cancelled.",
	}
}

// Terraform's escapes, which only -no-color turns off.
const (
	reset = "\x1b[0m"
	bold  = "\x1b[1m"
	grey  = "\x1b[90m"
)

func (c *Console) printAsTerraform(coloured string) {
	if c.NoColor {
		coloured = ansi.Strip(coloured)
	}
	fmt.Fprint(c.Out, coloured)
}

// Ask prompts as Terraform does, and reports whether the answer is "yes".
func (c *Console) Ask(ctx context.Context, question Question) (bool, error) {
	c.printAsTerraform(reset + bold + "\n" + question.Query + reset + "\n")
	c.printAsTerraform("  " + strings.ReplaceAll(question.Description, "\n", "\n  ") + "\n\n")
	c.printAsTerraform("  " + bold + "Enter a value:" + reset + " " + reset)

	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	go func() {
		line, err := readLine(c.In)
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(c.Out)
		return false, context.Cause(ctx)
	case answer := <-replies:
		if answer.err != nil && answer.line == "" {
			return false, fmt.Errorf("error asking for approval: %w", answer.err)
		}
		fmt.Fprintln(c.Out)
		if answer.line != "yes" {
			fmt.Fprintln(c.Out, question.Refusal)
		}
		return answer.line == "yes", nil
	}
}

// readLine reads a byte at a time, because the rest of the input is Terraform's.
func readLine(in io.Reader) (string, error) {
	var line []byte
	next := make([]byte, 1)
	for {
		_, err := io.ReadFull(in, next)
		if err != nil || next[0] == '\n' {
			return strings.TrimRight(string(line), " \t\r"), err
		}
		line = append(line, next[0])
	}
}

// defaultColumns is the width that Terraform assumes without a terminal.
const defaultColumns = 78

// NoteUnsavedPlan ends a plan that the user did not ask to save, as Terraform does.
func (c *Console) NoteUnsavedPlan(product, program string) {
	columns := defaultColumns
	if style := ui.StyleFor(c.Out, nil); style.Terminal && style.Width > 1 {
		columns = style.Width
	}
	note := fmt.Sprintf("Note: You didn't use the -out option to save this plan, "+
		"so %s can't guarantee to take exactly these actions if you run \"%s apply\" now.", product, program)
	rule := grey + "\n" + strings.Repeat("─", columns-1) + reset
	c.printAsTerraform(rule + "\n\n" + ui.Style{Width: columns - 1}.Wrap(note, "") + "\n")
}
