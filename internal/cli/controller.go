package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/kcc"
	"slipway/internal/kube"
	"slipway/internal/ui"
)

// controllerFlags are the flags that gcloud gives every controller command.
type controllerFlags struct {
	cloudFlags
	accountFlags
	location string
	quiet    bool
	format   ui.Format
}

func (f *controllerFlags) register(cmd *cobra.Command) {
	f.cloudFlags.register(cmd)
	f.accountFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.location, "location", "", "the instance's `REGION`")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not ask for approval")
	flags.Func("format", "print the result as `FORMAT`: json, yaml, none or value(KEY,...)", func(value string) (err error) {
		f.format, err = ui.ParseFormat(value)
		return err
	})
	flags.String("verbosity", "", "accepted for gcloud's sake, and ignored")
	_ = flags.MarkHidden("verbosity")
}

func (a *app) controllerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "controller",
		Short:   "Manage Config Controller, with the arguments of `gcloud anthos config controller`",
		Example: "  slipway controller create kcc --location us-east4 --full-management",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("controller has no command %q.%s It has %s", args[0], text.DidYouMean(args[0], names), strings.Join(names, ", "))
		},
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	cmd.AddCommand(a.controllerCreateCommand(), a.controllerDeleteCommand(), a.controllerListCommand(),
		a.controllerDescribeCommand(), a.controllerCredentialsCommand(), a.controllerIdentityCommand())
	return cmd
}

// instanceCall is a command's way to the instance that it names.
type instanceCall struct {
	account
	id        kcc.ID
	connector *gcp.Connector
	client    *gcp.Client
}

// instanceCommand completes a command that takes NAME --location.
func (a *app) instanceCommand(cmd *cobra.Command, flags *controllerFlags, run func(context.Context, instanceCall) error) *cobra.Command {
	flags.register(cmd)
	cmd.Use += " NAME --location REGION"
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give the name of one instance: %s", cmd.UseLine())
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// A full name carries its own project.
		if full, err := kcc.ParseID(args[0], "", ""); err == nil {
			flags.project = full.Project
		}
		account, err := a.account(flags.accountFlags, flags.simulated())
		if err != nil {
			return err
		}
		id, err := kcc.ParseID(args[0], account.project, flags.location)
		if err != nil {
			return err
		}
		connector, client, err := a.controllerClient(cmd.Context(), *flags, account)
		if err != nil {
			return err
		}
		call := instanceCall{account: account, id: id, connector: connector, client: client}
		return refusalIn(cmd.Context(), id.Location, run(a.interruptible(cmd.Context()), call))
	}
	return cmd
}

func (a *app) controllerClient(ctx context.Context, flags controllerFlags, account account) (*gcp.Connector, *gcp.Client, error) {
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return nil, nil, err
	}
	client, err := connector.Client(ctx, account.access)
	return connector, client, err
}

// command returns another controller command about the same instance, ready to paste.
func (c instanceCall) command(verb string) string {
	words := []string{"slipway", "controller", verb, c.id.Name, "--location", c.id.Location, "--project", c.id.Project}
	return text.Command(append(words, c.connector.CloudFlags()...)...)
}

// missing returns the error for an instance that does not exist.
func (c instanceCall) missing(ctx context.Context) error {
	return fmt.Errorf("there is no instance %s in %s of project %s.%s",
		c.id.Name, c.id.Location, c.id.Project, kcc.LocationHint(ctx, c.id.Location))
}

// refusalIn adds to a refusal from Google what is wrong with the location, or
// else marks it to be explained.
func refusalIn(ctx context.Context, location string, err error) error {
	if gcp.Code(err) == 0 {
		return err
	}
	if hint := kcc.LocationHint(ctx, location); hint != "" {
		return fmt.Errorf("%w%s", err, hint)
	}
	return unobserved{err}
}

// cluster reads the backing cluster, which must exist.
func (c instanceCall) cluster(ctx context.Context) (liveCluster, error) {
	resource, err := c.client.Cluster(ctx, c.id.Cluster())
	if err == nil && resource == nil {
		err = c.missing(ctx)
		if instance, _ := kcc.Get(ctx, c.client, c.id); instance != nil {
			err = fmt.Errorf("instance %s is %s, and has no cluster now", c.id.Name, cmp.Or(instance.State, "there"))
		}
	}
	return liveCluster{c.id.Cluster(), c.access, resource}, err
}

type controllerListFlags struct {
	controllerFlags
	fullName        bool
	limit, pageSize uint
}

func (a *app) controllerListCommand() *cobra.Command {
	var flags controllerListFlags
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List instances, in one region or in all",
		Example: "  slipway controller list --format 'value(name,state)'",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listInstances(cmd.Context(), flags) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.fullName, "full-name", false, "print each instance's full resource name")
	cmd.Flags().UintVar(&flags.limit, "limit", 0, "print at most `N` instances")
	cmd.Flags().UintVar(&flags.pageSize, "page-size", 0, "ask for `N` instances at a time")
	return cmd
}

func (a *app) listInstances(ctx context.Context, flags controllerListFlags) error {
	account, err := a.account(flags.accountFlags, flags.simulated())
	if err != nil {
		return err
	}
	_, client, err := a.controllerClient(ctx, flags.controllerFlags, account)
	if err != nil {
		return err
	}
	listing, err := kcc.List(a.interruptible(ctx), client, account.project, flags.location, flags.pageSize)
	if err != nil {
		return refusalIn(ctx, flags.location, err)
	}
	if flags.limit > 0 {
		listing.Instances = listing.Instances[:min(flags.limit, uint(len(listing.Instances)))]
	}
	switch {
	case len(listing.Unreachable) > 0:
		a.note("The list may be incomplete: Google could not reach " + strings.Join(listing.Unreachable, ", ") + ".")
	case len(listing.Instances) == 0 && flags.format.IsDefault():
		fmt.Fprintln(a.Err, "Listed 0 items.")
	}
	return ui.Instances(a.Out, flags.format, listing.Instances, flags.fullName)
}

func (a *app) controllerDescribeCommand() *cobra.Command {
	var flags controllerFlags
	return a.instanceCommand(&cobra.Command{
		Use:     "describe",
		Short:   "Print an instance, as YAML unless --format says otherwise",
		Example: "  slipway controller describe kcc --location us-east4 --format json",
	}, &flags, func(ctx context.Context, call instanceCall) error {
		instance, err := kcc.Get(ctx, call.client, call.id)
		switch {
		case err != nil:
			return err
		case instance == nil:
			return call.missing(ctx)
		}
		return cmp.Or(flags.format, ui.YAML()).Print(a.Out, instance.Raw)
	})
}

func (a *app) controllerCredentialsCommand() *cobra.Command {
	var flags controllerFlags
	flags.forKubectl = true
	var entry entryFlags
	cmd := a.instanceCommand(&cobra.Command{
		Use:     "get-credentials",
		Short:   "Give kubectl credentials for an instance",
		Example: "  slipway controller get-credentials kcc --location us-east4",
	}, &flags, func(ctx context.Context, call instanceCall) error {
		cluster, err := call.cluster(ctx)
		if err != nil {
			return err
		}
		return a.saveEntries(ctx, entry, call.connector.Simulated, cluster)
	})
	entry.register(cmd)
	return cmd
}

func (a *app) controllerIdentityCommand() *cobra.Command {
	var flags controllerFlags
	return a.instanceCommand(&cobra.Command{
		Use:     "get-config-connector-identity",
		Short:   "Print the service account that an instance's Config Connector acts as",
		Example: "  slipway controller get-config-connector-identity kcc --location us-east4",
	}, &flags, func(ctx context.Context, call instanceCall) error {
		cluster, err := call.cluster(ctx)
		if err != nil {
			return err
		}
		identity, err := kcc.Identity(ctx, call.client, cluster.resource)
		if unverified, ok := errors.AsType[*kube.NotVerifiedError](err); ok {
			return errors.New("the identity is kept in the instance's cluster, and " + unverified.Reason)
		}
		if err != nil {
			return err
		}
		grant := text.Command("gcloud", "projects", "add-iam-policy-binding", call.id.Project,
			"--member", "serviceAccount:"+identity, "--role", "ROLE")
		// Scripts look for gcloud's own line, which is on standard error.
		fmt.Fprintf(a.Err, "Default Config Connector identity: [%s].\nGrant it the roles that it needs, each with:\n  %s\n", identity, grant)
		return ui.Identity(a.Out, flags.format, identity)
	})
}
