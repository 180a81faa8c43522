package console

import (
	"slices"
	"strings"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/spec"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/workdir"
)

// Command is a command for the user to paste.
type Command struct {
	Text string
	// Withheld describes the flags that it needs and that cannot be printed.
	Withheld []string
}

// Commands spells commands that mean the same configuration and state as the user's.
type Commands struct {
	// Tool is "terraform" or "tofu".
	Tool string
	// Own are slipway's flags, but for --adopt.
	Own   []string
	Adopt bool
	// Line is the user's command line, as typed.
	Line *cmdline.Line
	Dir  *workdir.Dir
	// IsPublic reports whether a variable is known not to be a secret.
	IsPublic func(variable string) bool
}

// Adopting returns Commands that have --adopt.
func (c Commands) Adopting() Commands {
	c.Adopt = true
	return c
}

// Run returns a plan, apply, destroy or repair.
func (c Commands) Run(subcommand string, args ...string) Command {
	variables, withheld := c.variableFlags()
	command := c.Plain(subcommand, slices.Concat(variables, c.Line.Flags("state"), args)...)
	command.Withheld = withheld
	return command
}

// Plain returns a subcommand that takes no variables.
func (c Commands) Plain(subcommand string, args ...string) Command {
	words := slices.Concat([]string{"slipway", c.Tool}, c.Own)
	if c.Adopt {
		words = append(words, "--adopt")
	}
	return Command{Text: text.Command(slices.Concat(words, c.Line.Chdir(), []string{subcommand}, args)...)}
}

// Again returns the command that would carry on from here.
func (c Commands) Again(destroying bool) Command {
	subcommand := cmdline.Apply
	switch {
	case c.Line.Subcommand == cmdline.Repair:
		subcommand = cmdline.Repair
	case destroying:
		subcommand = cmdline.Destroy
	}
	return c.Run(subcommand, c.Line.TargetFlags()...)
}

// Replacing returns an apply that replaces the resources at addresses.
func (c Commands) Replacing(addresses ...string) Command {
	return c.Run(cmdline.Apply, withFlag("-replace=", addresses)...)
}

// Destroying returns a destroy of the resources at addresses.
func (c Commands) Destroying(addresses ...string) Command {
	return c.Run(cmdline.Destroy, withFlag("-target=", addresses)...)
}

func withFlag(flag string, values []string) []string {
	var words []string
	for _, value := range values {
		words = append(words, flag+value)
	}
	return words
}

// variableFlags returns the user's -var and -var-file flags, but for secrets and
// for files that could be read only once.
func (c Commands) variableFlags() (words, withheld []string) {
	for _, variable := range c.Line.Variables() {
		name, _, _ := strings.Cut(variable.Assignment, "=")
		switch {
		case variable.File != "" && c.Dir.IsStream(variable.File):
			withheld = append(withheld, "the -var-file that was a pipe")
		case variable.File != "":
			words = append(words, "-var-file="+variable.File)
		case c.IsPublic(name) && redact.String(variable.Assignment) == variable.Assignment:
			words = append(words, "-var", variable.Assignment)
		default:
			withheld = append(withheld, "your -var for "+name)
		}
	}
	return words, withheld
}

// DeleteWithGcloud returns the command that deletes a cluster or pool without Terraform.
func DeleteWithGcloud(id spec.ID) Command {
	words := []string{"gcloud", "container", "clusters", "delete", id.Cluster}
	if id.Pool != "" {
		words = []string{"gcloud", "container", "node-pools", "delete", id.Pool, "--cluster=" + id.Cluster}
	}
	return Command{Text: text.Command(append(words, "--location="+id.Location, "--project="+id.Project)...)}
}
