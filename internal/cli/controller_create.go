package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/kcc"
	"slipway/internal/kube"
	"slipway/internal/ui"
)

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
		return a.createInstance(a.withTimeout(ctx, flags.timeout), call, flags)
	})
	flags.registerWaiting(cmd)
	flags.entry.register(cmd)
	cmd.Flags().BoolVar(&flags.checkOnly, "check", false, "run the checks and stop")
	registerSkip(cmd, &flags.skip)
	registerInstanceSettings(cmd, &flags.settings)
	return cmd
}

// registerInstanceSettings adds gcloud's flags for the settings of an instance.
func registerInstanceSettings(cmd *cobra.Command, s *kcc.Settings) {
	set := cmd.Flags()
	set.BoolVar(&s.FullManagement, "full-management", false, "use an Autopilot cluster")
	set.BoolVar(&s.UsePrivateEndpoint, "use-private-endpoint", false, "give the control plane no public endpoint")
	negatable(cmd, "use-private-endpoint", &s.UsePrivateEndpoint)
	set.StringVar(&s.Network, "network", "", "the VPC `NETWORK` (default \"default\")")
	set.StringVar(&s.Subnet, "subnet", "", "the `SUBNET`; needs --network")
	set.StringVar(&s.MasterCIDR, "master-ipv4-cidr-block", "",
		"the control plane's /28 `RANGE` (default 172.16.0.128/28 for a standard instance)")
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
}

// createInstance checks the project, asks for the instance and waits until it is ready.
func (a *app) createInstance(ctx context.Context, call instanceCall, flags controllerCreateFlags) error {
	if err := flags.settings.Validate(); err != nil {
		return err
	}
	for _, note := range flags.settings.Notes() {
		a.note(note)
	}
	run := a.instanceRun(call, flags.json)

	// Google refuses this read for a bad region or a disabled API. The checks
	// explain those better, so its error is reported only if they pass.
	readErr := run.Observe(ctx)
	if run.Deleting() && !flags.checkOnly {
		if err := run.AwaitDeletion(ctx); err != nil {
			return a.instanceFailed(ctx, call, run, err)
		}
	}
	report, err := checkInstance(ctx, call, run, flags)
	if err != nil {
		return err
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
		fmt.Fprintln(a.Err, "Nothing was created. Fix the errors above and run the same command again; --skip CAUSE overrides one.")
		return exitFailed
	case readErr != nil:
		return a.instanceFailed(ctx, call, run, readErr)
	}
	return a.buildInstance(ctx, call, run, flags)
}

// checkInstance checks the project for a new instance, or compares the settings with one that exists.
func checkInstance(ctx context.Context, call instanceCall, run *kcc.Run, flags controllerCreateFlags) (check.Report, error) {
	switch {
	case run.Deleting():
		return check.Report{}, nil
	case run.Instance != nil:
		return check.Report{}, run.Conflict(flags.settings)
	}
	report := check.Controller(ctx, flags.settings.Spec(call.id, call.access), check.Options{Connector: call.connector, Skip: flags.skip})
	if ctx.Err() != nil {
		return report, fmt.Errorf("%w; this run created nothing", context.Cause(ctx))
	}
	return report, nil
}

// buildInstance creates the instance or attaches to it, waits for it and points kubectl at it.
func (a *app) buildInstance(ctx context.Context, call instanceCall, run *kcc.Run, flags controllerCreateFlags) error {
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
		return fmt.Errorf("instance %s is running, but kubectl is not set up for it: %w\nTry again with: %s",
			call.id.Name, err, call.command("get-credentials"))
	}
	return nil
}

// pointKubectl makes an instance the current context. It does so even if GKE
// gives too little for an entry, so that kubectl stops rather than act on
// another cluster. cluster may be nil.
func (a *app) pointKubectl(ctx context.Context, call instanceCall, flags entryFlags, cluster *container.Cluster) error {
	whyNoEntry := errors.New("its cluster could not be read")
	if cluster != nil {
		_, whyNoEntry = kube.ServerOf(cluster, flags.route())
	}
	if whyNoEntry == nil {
		return a.saveEntries(ctx, flags, call.connector.Simulated, liveCluster{call.id.Cluster(), call.access, cluster})
	}
	file, err := a.kubeconfigFile(flags, call.connector.Simulated)
	if err == nil {
		err = kube.Save(ctx, file.path, kube.Entry{ID: call.id.Cluster()}.Name())
	}
	if err == nil {
		a.note(fmt.Sprintf("Instance %s is running, but no kubeconfig entry was written, because %v. "+
			"It is the current context all the same, so that kubectl acts on no other cluster.", call.id.Name, whyNoEntry))
		fmt.Fprintf(a.Err, "Next: %s\n", a.style(a.Err).Cyan(call.command("get-credentials")))
	}
	return err
}

// instanceChecked ends a create --check.
func (a *app) instanceChecked(run *kcc.Run, report check.Report, format ui.Format) error {
	if err := a.printInstanceReport(run, report, format); err != nil {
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

func (a *app) printInstanceReport(run *kcc.Run, report check.Report, format ui.Format) error {
	if format.IsDefault() {
		if run.Instance == nil {
			ui.Report(a.Out, a.style(a.Out), report)
		}
		return nil
	}
	var document bytes.Buffer
	if err := ui.ReportJSON(&document, report); err != nil {
		return err
	}
	return format.Print(a.Out, document.Bytes())
}
