// Package wrapper runs the user's Terraform or OpenTofu, with slipway's checks
// before, its progress during, and its repairs and explanations after.
//
// An apply goes through six phases, each in the file of its name: prepare, plan,
// inspect, repair, apply and verify. command_apply.go puts them in order.
//
// Nothing sits between the provider and Google. slipway looks at GKE, repairs the
// state with Terraform's own commands, and leaves every create and delete to a
// plan that the user approves.
package wrapper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/track"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
	"slipway/internal/wrapper/workdir"
)

// The programs that can be driven.
const (
	Terraform = tool.Terraform
	OpenTofu  = tool.OpenTofu
)

// Options is one command for Terraform.
type Options struct {
	// Tool is Terraform or OpenTofu.
	Tool string
	// Linked is true if slipway was started through a link of that name.
	Linked bool
	// Own are slipway's flags as typed, but for --adopt. Args are Terraform's.
	Own, Args []string
	Environ   []string
	In        io.Reader
	Out, Err  io.Writer

	// Adopt is the user's word that what the journal cannot prove is theirs.
	Adopt bool
	// Roll moves the pods off each pool before Terraform deletes it.
	Roll bool
	Skip []cause.ID
	// Journal is a directory or a gs:// location, or "" for the default.
	Journal string
	// Home returns the directory for journals and state backups.
	Home func() (string, error)
	// Timeout limits each of slipway's own waits. Zero is no limit.
	Timeout time.Duration
	// Wait is how deep verifying goes.
	Wait track.Wait

	Connector *gcp.Connector
}

// job is what the phases work with. prepare makes it, and no phase changes its fields.
type job struct {
	options  Options
	dir      *workdir.Dir
	tool     *tool.Tool
	journal  *journal.Journal
	cloud    *survey.Cloud
	surveyor *survey.Surveyor
	console  *console.Console
	commands console.Commands
}

// exit is an error that only sets the exit code: the reason has been given.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

const (
	failed exit = 1
	// changesPending is for a plan under -detailed-exitcode.
	changesPending exit = tool.ChangesPending
	// stillRunning is for work that goes on after slipway stopped waiting.
	stillRunning exit = 3
)

// obstacle is why slipway cannot do its part. The user's command then runs without it.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// Run carries out the command and returns its exit code. A command that slipway
// has no part in replaces this process, where the system allows that.
func Run(ctx context.Context, options Options) (int, error) {
	request, err := readRequest(options)
	if err != nil {
		return 1, err
	}
	if !request.concernsGKE() {
		return request.handOver(ctx)
	}
	if why := request.obstacle(); why != "" {
		return request.stepAside(ctx, why)
	}
	j, ctx, finish := request.prepare(ctx)
	defer finish()
	return j.conclude(ctx, j.run(ctx))
}

func (j *job) run(ctx context.Context) error {
	err := j.readInputs(ctx)
	if err == nil {
		err = j.runSubcommand(ctx, j.tool.Line)
	}
	why, stepsAside := errors.AsType[obstacle](err)
	if !stepsAside {
		return err
	}
	if err := noteObstacle(j.console, j.options, j.tool.Line, why); err != nil {
		return err
	}
	return j.tool.RunUsersCommand(nil)
}

func (j *job) runSubcommand(ctx context.Context, line *cmdline.Line) error {
	switch line.Subcommand {
	case cmdline.Plan:
		return j.planCommand(ctx, line)
	case cmdline.Repair:
		return j.repairCommand(ctx, line)
	case cmdline.Taint:
		return j.taintCommand(ctx, line)
	case cmdline.StateRemove:
		return j.stateRemoveCommand(ctx, line)
	}
	return j.applyCommand(ctx, line)
}

// conclude turns what ended a run into its exit code.
func (j *job) conclude(ctx context.Context, err error) (int, error) {
	j.tool.Release()
	if err == nil {
		return 0, nil
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code), nil
	}
	if detached, ok := errors.AsType[*survey.DetachedError](err); ok {
		j.console.Say("Stopped waiting: %s. GKE goes on, and nothing is lost. To attach again:", detached)
		j.console.Suggest(j.commands.Again(j.tool.Line.Destroys()))
		return int(stillRunning), nil
	}
	if failure := tool.AsFailure(err); failure != nil {
		return int(j.explainFailure(ctx, failure)), nil
	}
	j.console.Diagnostic(gcp.Message(err))
	return 1, err
}
