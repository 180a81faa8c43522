// Package tool runs the user's Terraform or OpenTofu, through its documented
// commands, flags and environment variables.
package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"slipway/internal/base/environ"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/process"
	"slipway/internal/wrapper/workdir"
)

// The programs that can be driven.
const (
	Terraform = "terraform"
	OpenTofu  = "tofu"
)

// Product returns the name that a program calls itself.
func Product(name string) string {
	if name == OpenTofu {
		return "OpenTofu"
	}
	return "Terraform"
}

// Tool is the user's binary, set up for one folder and one command line.
type Tool struct {
	// Name is Terraform or OpenTofu.
	Name    string
	Program process.Program
	// Unseen runs the commands that the user did not ask for. It differs from Program only if that is a script.
	Unseen process.Program
	Dir    *workdir.Dir
	// Line gives the flags that every command of the run shares: -chdir, the
	// variables, -state and -lock-timeout.
	Line       *cmdline.Line
	Environ    []string
	In         io.Reader
	Out, Err   io.Writer
	Supervisor *process.Supervisor
	Scratch    *private.Scratch
	// MustSplit is true if the caller has to act between approval and apply.
	MustSplit bool
	// OnTerminal is true if Out is a terminal.
	OnTerminal bool

	// answers is a file with the variables that the first plan prompted for, or "".
	answers string
	// release is nil until the binary has been asked for its version.
	release *release
	// held is the part of a plan's output that is printed only if the plan stands.
	held []byte
	// warnings are those of the last plan, if they wait for the end of its apply.
	warnings []warning
	// printedVersion is true once -json output has had its first line.
	printedVersion bool
}

// Product returns the name that the tool calls itself.
func (t *Tool) Product() string { return Product(t.Name) }

func (t *Tool) getenv(name string) string { return environ.Get(t.Environ, name) }

// outputGrace is how long to wait for output from something that Terraform has
// left running, such as a provisioner's background job.
const outputGrace = time.Second

// visible runs a command that the user sees. stdout is t.Out, or leads to it.
// onCreate is as for RunUsersCommand. The error is a *Failure if the exit code is not 0.
func (t *Tool) visible(args, environment []string, stdout io.Writer, onCreate func(address string)) error {
	errorText, stderr := new(tail), newBacklog(t.Err)
	defer stderr.drain()
	cmd := exec.Command(t.Program.Path, args...)
	cmd.Env, cmd.WaitDelay = environment, outputGrace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.In, stdout, io.MultiWriter(errorText, stderr)

	var listeners []io.Writer
	if t.Line.JSON() {
		listeners = append(listeners, keepingDiagnostics(errorText))
	}
	if onCreate != nil {
		listeners = append(listeners, announcing(onCreate))
	}
	// Terraform writes straight to a file or terminal that slipway need not listen to.
	if _, isFile := stdout.(*os.File); !isFile || len(listeners) > 0 {
		passedOn := newBacklog(stdout)
		defer passedOn.drain()
		cmd.Stdout = io.MultiWriter(append(listeners, passedOn)...)
	}
	code, err := t.Supervisor.Run(cmd)
	if err != nil || code == 0 {
		return err
	}
	return &Failure{Code: code, Text: errorText.String()}
}

// hiddenCall is a command that the user did not ask for and does not see.
type hiddenCall struct {
	command []string
	args    []string
	// dir, if set, is used in place of the user's folder and workspace.
	dir   string
	stdin []byte
}

// hidden runs a call and returns its standard output. The error is a *Failure if
// the exit code is not 0.
func (t *Tool) hidden(call hiddenCall) ([]byte, error) {
	chdir, environment := t.Line.Chdir(), withoutInjectedFlags(t.Environ)
	if call.dir != "" {
		chdir = []string{"-chdir=" + call.dir}
		environment = append(environment, "TF_WORKSPACE=", "TF_DATA_DIR=")
	}
	cmd := exec.Command(t.Unseen.Path, slices.Concat(chdir, call.command, call.args)...)
	// A script may record each call's output, which here holds secrets, in the file
	// that GITHUB_OUTPUT names. Without the variable it would print it instead.
	environment = append(environment, "GITHUB_OUTPUT="+os.DevNull, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1")
	// These calls are brief, and mostly load providers' schemas. Collecting less garbage makes them briefer.
	environment = append(environment, "GOGC="+cmp.Or(t.getenv("GOGC"), "200"))
	cmd.Env = environment
	var stdout bytes.Buffer
	errorText := new(tail)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(call.stdin), &stdout, errorText, outputGrace
	code, err := t.Supervisor.Run(cmd)
	if err != nil || code == 0 {
		return stdout.Bytes(), err
	}
	return stdout.Bytes(), &Failure{Code: code, Text: errorText.String(), Hidden: t.Name + " " + strings.Join(call.command, " ")}
}

// withoutInjectedFlags is the environment of a command whose arguments already
// include every flag from TF_CLI_ARGS that it should have.
func withoutInjectedFlags(environment []string) []string {
	return slices.DeleteFunc(slices.Clone(environment), func(entry string) bool { return strings.HasPrefix(entry, "TF_CLI_ARGS") })
}

// release is what a version of the tool accepts.
type release struct {
	// varsWithSavedPlan is true if the apply of a saved plan takes -var and -var-file.
	varsWithSavedPlan bool
	// varsEverywhere is true if show, untaint and the state commands take them.
	// They may name OpenTofu's backend or its encryption key.
	varsEverywhere bool
}

// accepts asks the tool for its version, once. One that does not answer is taken to be recent.
func (t *Tool) accepts() release {
	if t.release != nil {
		return *t.release
	}
	var reply struct {
		Version string `json:"terraform_version"`
	}
	output, _ := t.hidden(hiddenCall{command: []string{"version"}, args: []string{"-json"}})
	_ = json.Unmarshal(output, &reply)
	running, err := version.NewVersion(reply.Version)
	since := func(least string) bool {
		return err != nil || running.Core().GreaterThanOrEqual(version.Must(version.NewVersion(least)))
	}
	t.release = &release{varsWithSavedPlan: since("1.10")}
	if t.Name == OpenTofu {
		t.release = &release{varsWithSavedPlan: since("1.11"), varsEverywhere: since("1.8")}
	}
	return *t.release
}

// answerFlags passes on what the first plan prompted for, so that nobody is asked twice.
func (t *Tool) answerFlags() []string {
	if t.answers == "" {
		return nil
	}
	return []string{"-var-file=" + t.answers}
}

// staticVarFlags returns the variables for a command that evaluates no resource.
func (t *Tool) staticVarFlags() []string {
	flags := slices.Concat(t.answerFlags(), t.Line.VarFlags())
	if t.Name != OpenTofu || len(flags) == 0 || !t.accepts().varsEverywhere {
		return nil
	}
	return flags
}
