package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"slipway/internal/explain"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/ui"
)

type explainFlags struct {
	cloud   cloudFlags
	target  spec.ID
	json    bool
	offline bool
}

func (a *app) explainCommand() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain [FILE|-]",
		Short: "Give the cause of a failure and its fix, from a log or from the live project",
		Long: `Explain reads an error or a whole log from Terraform, OpenTofu, gcloud, Pulumi or
Config Connector. The log is not uploaded. Only if it says that a network is still
in use does explain call Google: it reads that project, to list what uses the network.

With --cluster it reads the live project instead of a log, which works even for a
cluster that Google has already removed.`,
		Example: `  slipway explain apply.log
  terraform apply -auto-approve 2>&1 | slipway explain
  slipway explain --cluster prod --project my-project`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			live := cmd.Flags().Changed("cluster")
			switch {
			case live && len(args) > 0:
				return errors.New("give either a file or --cluster, not both")
			case live:
				return a.explainCluster(a.interruptible(cmd.Context()), flags)
			case flags.target != spec.ID{}:
				return errors.New("--project and --location go with --cluster")
			case len(args) == 0:
				return a.explainLog(cmd.Context(), "-", flags)
			}
			return a.explainLog(cmd.Context(), args[0], flags)
		},
	}
	cmd.Flags().StringVar(&flags.target.Cluster, "cluster", "", "explain the cluster with this `NAME` from the live project")
	cmd.Flags().StringVar(&flags.target.Project, "project", "",
		"the `ID` of the cluster's project (default: GOOGLE_PROJECT, else gcloud's core/project)")
	cmd.Flags().StringVar(&flags.target.Location, "location", "", "the cluster's `REGION` or zone (default: wherever it is found)")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the causes as JSON")
	cmd.Flags().BoolVar(&flags.offline, "offline", false, "read only the log, and nothing from Google")
	flags.cloud.register(cmd)
	return cmd
}

func (a *app) explainLog(ctx context.Context, path string, flags explainFlags) error {
	log := a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil && strings.ContainsAny(path, " \n") {
			// It may be the error itself, secrets and all, so it is not repeated.
			return fmt.Errorf("cannot open that file: %w. To explain an error's text, send it on standard input", errors.Unwrap(err))
		}
		if err != nil {
			return err
		}
		defer file.Close()
		log = file
	} else if file, ok := log.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(a.Err, "Paste the error, then press Ctrl-D on a new line.")
	}
	result, err := explain.Log(log)
	if err != nil {
		return err
	}
	blocked, unread := a.readBlockers(ctx, result.Causes, flags)
	if flags.json {
		return ui.ExplanationJSON(a.Out, result, blocked)
	}
	ui.Explanation(a.Out, a.style(a.Out), result)
	ui.NetworkBlockers(a.Out, a.style(a.Out), blocked, unread)
	return nil
}

func (a *app) explainCluster(ctx context.Context, flags explainFlags) error {
	id := flags.target
	if full, ok := spec.ParseID(id.Cluster); ok {
		id = full.ClusterID()
	}
	if id.Cluster == "" {
		return errors.New("--cluster needs a name")
	}
	// The provider's variables come before gcloud's setting, as they did for the run that failed.
	client, project, err := a.clientFor(ctx, accountFlags{project: cmp.Or(id.Project, load.EnvProject(a.Environ))}, flags.cloud)
	if err != nil {
		return err
	}
	id.Project = project
	diagnosis, err := explain.Cluster(ctx, client, id)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if flags.json {
		return ui.CausesJSON(a.Out, diagnosis)
	}
	ui.Diagnosis(a.Out, a.style(a.Out), diagnosis)
	return nil
}
