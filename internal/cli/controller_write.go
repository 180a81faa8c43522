package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/internal/base/text"
	"slipway/internal/health/probe"
	"slipway/internal/kcc"
	"slipway/internal/track"
	"slipway/internal/ui"
)

// controllerWriteFlags are the flags of create and delete.
type controllerWriteFlags struct {
	controllerFlags
	async, json bool
	timeout     time.Duration
}

func (f *controllerWriteFlags) registerWaiting(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.async, "async", false, "return once Google has accepted the request")
	flags.BoolVar(&f.json, "json", false, "print progress on standard output as JSON, one event a line")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop waiting after this long, with exit code 3; nothing is deleted (default: no limit)")
	negatable(cmd, "async", &f.async)
}

// negatable adds the hidden --no-NAME that gcloud gives a switch.
func negatable(cmd *cobra.Command, name string, value *bool) {
	cmd.Flags().BoolFunc("no-"+name, "", func(word string) error {
		off, err := strconv.ParseBool(word)
		*value = !off
		return err
	})
	_ = cmd.Flags().MarkHidden("no-" + name)
}

// instanceRun returns a run whose events are shown. Each of its waits closes
// its own work, so the screen is free between them.
func (a *app) instanceRun(call instanceCall, json bool) *kcc.Run {
	progress := a.progress(call.client.Clock, json)
	a.onExit(progress.Close)
	return &kcc.Run{Client: call.client, ID: call.id, Emit: progress.Emit}
}

// leaveRunning ends a command that has --async.
func (a *app) leaveRunning(run *kcc.Run, format ui.Format) error {
	isAsync := func(word string) bool { return word == "--async" || strings.HasPrefix(word, "--async=") }
	words := slices.DeleteFunc(append([]string{"slipway"}, a.Args...), isAsync)
	if run.Operation != nil {
		fmt.Fprintf(a.Err, "Google is working on %s.\n", text.Line(run.Operation.Name))
	}
	fmt.Fprintf(a.Err, "To wait for it: %s\n", a.style(a.Err).Cyan(text.Command(words...)))
	if run.Operation == nil {
		return format.Print(a.Out, run.Instance.Raw)
	}
	return format.Print(a.Out, run.Operation.Raw)
}

// instanceFailed says what became of work that did not succeed, and why.
func (a *app) instanceFailed(ctx context.Context, call instanceCall, run *kcc.Run, err error) error {
	_, conflict := errors.AsType[*kcc.ConflictError](err)
	_, kept := errors.AsType[*kcc.KeptError](err)
	if conflict || kept {
		return err
	}
	if _, detached := errors.AsType[*kcc.DetachedError](err); detached {
		fmt.Fprintf(a.Err, "Stopped waiting: %s.\n", strings.TrimSuffix(probe.Brief(err.Error()), "."))
		if run.Workloads != nil && len(run.Workloads.Waiting) > 0 {
			fmt.Fprintln(a.Err, a.style(a.Err).Wrap(text.Line("Not up yet: "+strings.Join(run.Workloads.Waiting, ", ")+"."), ""))
		}
		fmt.Fprintln(a.Err, "Google goes on with any work that it accepted. Run the same command again to attach.")
		return exitRunning
	}
	ui.InstanceFailure(a.Err, a.style(a.Err), run.Explain(ctx, err))
	if run.Operation != nil && run.Operation.Name != "" {
		fmt.Fprintf(a.Err, "The operation was %s.\n", text.Line(run.Operation.Name))
	}
	_, ended := errors.AsType[*track.Failure](err)
	switch {
	case run.Deleting():
		fmt.Fprintf(a.Err, "Google is deleting instance %s.\n", call.id.Name)
	case run.Instance != nil:
		fmt.Fprintf(a.Err, "Instance %s still exists, and costs money. To delete it: %s\n", call.id.Name, call.command("delete"))
	case ended:
		fmt.Fprintf(a.Err, "Google has removed instance %s. Fix the cause and run the same command again.\n", call.id.Name)
	}
	return exitFailed
}
