package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/health/probe"
	"slipway/internal/kcc"
	"slipway/internal/kube"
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

type controllerCreateFlags struct {
	controllerWriteFlags
	entry     entryFlags
	settings  kcc.Settings
	checkOnly bool
	skip      []cause.ID
}

func (a *app) controllerCreateCommand() *cobra.Command {
	var flags controllerCreateFlags
	cmd := a.instanceCommand(&cobra.Command{
		Use:   "create",
		Short: "Check, create and wait until every workload is up",
		Long: `Checks the project first, and writes nothing if the create would fail.
Running the same command again is safe: it attaches to the instance that exists.`,
		Example: `  slipway controller create kcc --location us-east4 --full-management
  slipway controller create kcc --location us-east4 --network vpc --subnet sn --check`,
	}, &flags.controllerFlags, func(ctx context.Context, call instanceCall) error {
		return a.createInstance(a.limited(ctx, flags.timeout), call, flags)
	})
	flags.registerWaiting(cmd)
	flags.entry.register(cmd)
	set, s := cmd.Flags(), &flags.settings
	set.BoolVar(&flags.checkOnly, "check", false, "run the checks and stop")
	registerSkip(cmd, &flags.skip)
	set.BoolVar(&s.FullManagement, "full-management", false, "use an Autopilot cluster")
	set.BoolVar(&s.UsePrivateEndpoint, "use-private-endpoint", false, "give the control plane no public endpoint")
	negatable(cmd, "use-private-endpoint", &s.UsePrivateEndpoint)
	set.StringVar(&s.Network, "network", "", "the VPC `NETWORK` (default \"default\")")
	set.StringVar(&s.Subnet, "subnet", "", "the `SUBNET`; needs --network")
	set.StringVar(&s.MasterCIDR, "master-ipv4-cidr-block", "", "the control plane's /28 `RANGE` (default 172.16.0.128/28 for a standard instance)")
	set.StringVar(&s.ClusterCIDR, "cluster-ipv4-cidr-block", "", "the pods' `RANGE`, or its size (default /20)")
	set.StringVar(&s.ServicesCIDR, "services-ipv4-cidr-block", "", "the services' `RANGE`, or its size (default /24)")
	set.StringVar(&s.ClusterRange, "cluster-named-range", "", "the subnet's secondary range for pods, by `NAME`")
	set.StringVar(&s.ServicesRange, "services-named-range", "", "the subnet's secondary range for services, by `NAME`")
	set.StringVar(&s.ManBlock, "man-block", "", "one authorized `RANGE`; deprecated for --man-blocks")
	// As in gcloud, the last use of the flag replaces any before it.
	set.Func("man-blocks", "the `RANGES` that may reach the control plane, joined by commas (default 0.0.0.0/0)", func(list string) error {
		s.ManBlocks = strings.Split(strings.TrimSuffix(list, ","), ",")
		for i, block := range s.ManBlocks {
			s.ManBlocks[i] = strings.TrimSpace(block)
		}
		return nil
	})
	return cmd
}

// instanceRun returns a run whose events are shown. Each of its waits closes
// its own work, so the screen is free between them.
func (a *app) instanceRun(call instanceCall, json bool) *kcc.Run {
	progress := a.progress(call.client.Clock, json)
	a.onExit(progress.Close)
	return &kcc.Run{Client: call.client, ID: call.id, Emit: progress.Emit}
}

func (a *app) createInstance(ctx context.Context, call instanceCall, flags controllerCreateFlags) error {
	if err := flags.settings.Validate(); err != nil {
		return err
	}
	for _, note := range flags.settings.Notes() {
		a.note(note)
	}
	run := a.instanceRun(call, flags.json)

	// Google refuses this read for a bad region or a disabled API, which the checks put better.
	unread := run.Observe(ctx)
	if run.Deleting() && !flags.checkOnly {
		if err := run.AwaitDeletion(ctx); err != nil {
			return a.instanceFailed(ctx, call, run, err)
		}
	}
	if err := run.Conflict(flags.settings); err != nil && !run.Deleting() {
		return err
	}
	var report check.Report
	if run.Instance == nil {
		report = check.Controller(ctx, flags.settings.Spec(call.id, call.access), check.Options{Connector: call.connector, Skip: flags.skip})
	}
	if ctx.Err() != nil && run.Instance == nil {
		return fmt.Errorf("%w; this run created nothing", context.Cause(ctx))
	}
	if flags.checkOnly {
		if flags.json {
			flags.format = ui.JSON()
		}
		return a.instanceChecked(run, report, flags.format)
	}
	ui.InstanceFindings(a.Err, a.style(a.Err), report)
	switch {
	case report.Failed():
		fmt.Fprintln(a.Err, "Nothing was created. Mend the errors above and run the same command again; --skip CAUSE overrides one.")
		return exitFailed
	case unread != nil:
		return a.instanceFailed(ctx, call, run, unread)
	}

	if run.Instance != nil {
		a.note("Instance " + call.id.Name + " already exists with these settings.")
	}
	if err := run.Create(ctx, flags.settings); err != nil {
		return a.instanceFailed(ctx, call, run, err)
	}
	if flags.async {
		return a.leaveRunning(run, flags.format)
	}
	if err := run.AwaitReady(ctx); err != nil {
		return a.instanceFailed(ctx, call, run, err)
	}
	if err := flags.format.Print(a.Out, run.Instance.Raw); err != nil {
		return err
	}
	if err := a.pointKubectl(ctx, call, flags.entry, run.Cluster); err != nil {
		// The next lines of a script would act on whichever cluster was current before.
		return fmt.Errorf("instance %s is running, but kubectl is not set up for it: %w\nTry again with: %s", call.id.Name, err, call.command("get-credentials"))
	}
	return nil
}

// pointKubectl makes an instance the current context. It does so even if GKE
// gives too little for an entry, so that kubectl stops rather than act on
// another cluster. cluster may be nil.
func (a *app) pointKubectl(ctx context.Context, call instanceCall, flags entryFlags, cluster *container.Cluster) error {
	lacking := errors.New("its cluster could not be read")
	if cluster != nil {
		_, lacking = kube.ServerOf(cluster, flags.route())
	}
	if lacking == nil {
		return a.saveEntries(ctx, flags, call.connector.Simulated, liveCluster{call.id.Cluster(), call.access, cluster})
	}
	path, _, err := a.kubeconfigPath(flags, call.connector.Simulated)
	if err == nil {
		err = kube.Save(ctx, path, kube.Entry{ID: call.id.Cluster()}.Name())
	}
	if err == nil {
		a.note(fmt.Sprintf("Instance %s is running, but no kubeconfig entry was written, because %v. "+
			"It is the current context all the same, so that kubectl acts on no other cluster.", call.id.Name, lacking))
		fmt.Fprintf(a.Err, "Next: %s\n", a.style(a.Err).Cyan(call.command("get-credentials")))
	}
	return err
}

// instanceChecked ends a create --check.
func (a *app) instanceChecked(run *kcc.Run, report check.Report, format ui.Format) error {
	var document bytes.Buffer
	if format.IsDefault() {
		if run.Instance == nil {
			ui.Report(a.Out, a.style(a.Out), report)
		}
	} else if err := cmp.Or(ui.ReportJSON(&document, report), format.Print(a.Out, document.Bytes())); err != nil {
		return err
	}
	switch {
	case report.Failed():
		return exitFailed
	case run.Deleting():
		fmt.Fprintf(a.Err, "Not checked: instance %s is still being deleted.\n", run.ID.Name)
	case run.Instance != nil:
		fmt.Fprintf(a.Err, "Instance %s already exists with these settings, so there is nothing to check.\n", run.ID.Name)
	default:
		fmt.Fprintln(a.Err, "Run the same command without --check to create the instance.")
	}
	return nil
}

// leaveRunning ends a command that has --async.
func (a *app) leaveRunning(run *kcc.Run, format ui.Format) error {
	words := slices.DeleteFunc(append([]string{"slipway"}, a.Args...), func(word string) bool { return word == "--async" || strings.HasPrefix(word, "--async=") })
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
	if _, conflict := errors.AsType[*kcc.ConflictError](err); conflict {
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
	switch _, ended := errors.AsType[*track.Failure](err); {
	case run.Deleting():
		fmt.Fprintf(a.Err, "Google is deleting instance %s.\n", call.id.Name)
	case run.Instance != nil:
		fmt.Fprintf(a.Err, "Instance %s still exists, and costs money. To delete it: %s\n", call.id.Name, call.command("delete"))
	case ended:
		fmt.Fprintf(a.Err, "Google has removed instance %s. Mend the cause and run the same command again.\n", call.id.Name)
	}
	return exitFailed
}

func (a *app) controllerDeleteCommand() *cobra.Command {
	var flags controllerWriteFlags
	cmd := a.instanceCommand(&cobra.Command{
		Use:     "delete",
		Short:   "Delete an instance, after asking",
		Example: "  slipway controller delete kcc --location us-east4 --quiet",
	}, &flags.controllerFlags, func(ctx context.Context, call instanceCall) error {
		return a.deleteInstance(ctx, call, flags)
	})
	flags.registerWaiting(cmd)
	return cmd
}

func (a *app) deleteInstance(ctx context.Context, call instanceCall, flags controllerWriteFlags) error {
	run := a.instanceRun(call, flags.json)
	if err := run.Observe(ctx); err != nil {
		return err
	}
	if run.Instance != nil && !run.Deleting() && !flags.quiet && !call.promptsOff {
		if err := a.confirmDeletion(ctx, call.id); err != nil {
			return err
		}
	}
	ctx = a.limited(ctx, flags.timeout)
	if run.Instance != nil {
		if err := run.Delete(ctx); err != nil {
			return a.instanceFailed(ctx, call, run, err)
		}
	}
	switch {
	case run.Instance == nil:
		fmt.Fprintf(a.Err, "Nothing to delete: %s\n", call.missing(ctx))
		return nil
	case flags.async:
		return a.leaveRunning(run, flags.format)
	}
	if err := run.AwaitDeletion(ctx); err != nil {
		return a.instanceFailed(ctx, call, run, err)
	}
	fmt.Fprintf(a.Err, "Deleted instance %s.\n", call.id.Name)
	return nil
}

// confirmDeletion takes gcloud's answers, but never silence or Enter for a yes.
func (a *app) confirmDeletion(ctx context.Context, id kcc.ID) error {
	fmt.Fprintf(a.Err, "Instance %s in %s of project %s will be deleted, with its cluster and the configuration in it.\n"+
		"The Google Cloud resources that it manages will stay.\n\n%s ", id.Name, id.Location, id.Project, a.style(a.Err).Bold("Do you want to continue (y/N)?"))
	answer, err := a.readLine(ctx)
	fmt.Fprintln(a.Err)
	switch {
	case strings.EqualFold(answer, "y"), strings.EqualFold(answer, "yes"):
		return nil
	case answer == "" && err != nil && ctx.Err() == nil:
		return errors.New("approval is needed and there is nobody to ask, so nothing was deleted; add --quiet")
	}
	return errNotApproved
}
