// Package console is what the wrapper says and asks, in a terminal that it
// shares with Terraform. Its own words go to standard error.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/ui"
)

// Prefix tells slipway's lines from Terraform's.
const Prefix = "slipway: "

// Console is the user's terminal, or whatever stands for it.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	Style    ui.Style
	// JSON and NoColor are Terraform's -json and -no-color.
	JSON, NoColor bool

	mentioned map[string]bool
}

// Say prints one line.
func (c *Console) Say(format string, args ...any) {
	fmt.Fprintln(c.Err, Prefix+safeLine(fmt.Sprintf(format, args...)))
}

// Warn prints a warning.
func (c *Console) Warn(format string, args ...any) {
	fmt.Fprintln(c.Err, "\n"+Prefix+c.Style.Yellow("Warning:"), safeLine(fmt.Sprintf(format, args...)))
}

// Heading starts a section.
func (c *Console) Heading(heading string) { fmt.Fprintln(c.Err, "\n"+Prefix+c.Style.Bold(heading)) }

// Item prints one entry of a section, with the facts that it rests on.
func (c *Console) Item(title string, sentences, facts []string) {
	fmt.Fprintln(c.Err, "\n  "+c.Style.Bold(text.Line(title)))
	for _, sentence := range sentences {
		fmt.Fprintln(c.Err, c.Style.Wrap(text.Line(sentence), "    "))
	}
	c.facts(facts)
}

func (c *Console) facts(facts []string) {
	for _, fact := range facts {
		fmt.Fprintln(c.Err, "      "+c.Style.Dim(safeLine(fact)))
	}
}

func safeLine(s string) string { return redact.String(text.Line(s)) }

// FirstMention reports whether a topic comes up for the first time. A run may
// plan several times, and says each thing once.
func (c *Console) FirstMention(topic ...string) bool {
	if c.mentioned == nil {
		c.mentioned = map[string]bool{}
	}
	key := strings.Join(topic, "\x00")
	first := !c.mentioned[key]
	c.mentioned[key] = true
	return first
}

// Problem is something that is wrong, with the ways on.
type Problem struct {
	Reason   string
	Facts    []string
	Remedies []Remedy
}

// Remedy is a sentence, and the command that it introduces, if any.
type Remedy struct {
	Sentence string
	Command  Command
}

// Report prints a problem after a heading.
func (c *Console) Report(heading string, problem Problem) {
	fmt.Fprintln(c.Err, "\n"+Prefix+heading, text.Line(problem.Reason))
	c.facts(problem.Facts)
	c.Advise(problem.Remedies...)
}

// Advise prints remedies.
func (c *Console) Advise(remedies ...Remedy) {
	for _, remedy := range remedies {
		fmt.Fprintln(c.Err, c.Style.Wrap(text.Line(remedy.Sentence), "  "))
		c.Suggest(remedy.Command)
	}
}

// Suggest prints a command for the user to run.
func (c *Console) Suggest(command Command) {
	if command.Text == "" {
		return
	}
	fmt.Fprintln(c.Err, "    "+c.Style.Cyan(command.Text))
	if len(command.Withheld) > 0 {
		fmt.Fprintln(c.Err, c.Style.Wrap("Add what is not printed here: "+text.Line(strings.Join(command.Withheld, ", "))+".", "  "))
	}
}

// Diagnostic tells a reader of -json output why slipway stopped.
func (c *Console) Diagnostic(summary string) {
	if !c.JSON {
		return
	}
	summary = safeLine(summary)
	_ = json.NewEncoder(c.Out).Encode(map[string]any{
		"@level": "error", "@message": "Error: " + summary, "@module": "slipway", "@timestamp": time.Now().Format(time.RFC3339Nano),
		"type": "diagnostic", "diagnostic": map[string]string{"severity": "error", "summary": summary, "detail": ""},
	})
}

// Few returns the first few names, and how many more there are.
func Few(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
