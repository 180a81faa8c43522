package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/kube"
	"slipway/internal/load"
	"slipway/internal/spec"
)

type kubeconfigFlags struct {
	folderFlags
	entryFlags
	place   placeFlags
	cluster string
}

func (a *app) kubeconfigCommand() *cobra.Command {
	var flags kubeconfigFlags
	cmd := &cobra.Command{
		Use:   "kubeconfig [DIR | CLUSTER]",
		Short: "Give kubectl credentials for a cluster, as gcloud does",
		Long: `Adds the clusters that a folder declares, or one cluster by name, to your kubeconfig.
Other entries are kept and no token is stored. A single cluster becomes the current context.`,
		Example: `  slipway kubeconfig
  slipway kubeconfig infra/gke --cluster prod --dns-endpoint
  slipway kubeconfig prod --project my-project --location us-east4`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.kubeconfig(a.interruptible(cmd.Context()), flags, args)
		},
	}
	flags.folderFlags.register(cmd)
	flags.entryFlags.register(cmd)
	flags.place.register(cmd)
	cmd.Flags().StringVar(&flags.cluster, "cluster", "", "only the cluster with this `NAME` or resource address")
	return cmd
}

func (a *app) kubeconfig(ctx context.Context, flags kubeconfigFlags, args []string) error {
	flags.forKubectl = true
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return err
	}
	found, err := a.clustersForKubeconfig(ctx, connector, flags, args)
	if len(found) == 0 {
		return err
	}
	// One cluster that is missing does not keep the others from the user.
	return errors.Join(err, a.saveEntries(ctx, flags.entryFlags, connector.Simulated, found...))
}

// clustersForKubeconfig takes the argument as a folder if it is one, and otherwise as a cluster's name.
func (a *app) clustersForKubeconfig(
	ctx context.Context, connector *gcp.Connector, flags kubeconfigFlags, args []string,
) ([]liveCluster, error) {
	argument := folderArg(args)
	looksLikePath := strings.ContainsAny(argument, `/\.`)
	if flags.place == (placeFlags{}) && (looksLikePath || isDirectory(argument)) {
		return a.declaredClusters(ctx, connector, argument, flags)
	}
	namedByFlag := len(args) == 0 && flags.cluster != ""
	namedByArgument := len(args) > 0 && flags.cluster == "" && !looksLikePath
	if !namedByFlag && !namedByArgument {
		return nil, errors.New("give either a folder, or the name of one cluster with --project and --location")
	}
	found, err := a.namedCluster(ctx, connector, flags.place.clusterID(cmp.Or(flags.cluster, argument)))
	if err != nil {
		return nil, err
	}
	return []liveCluster{found.liveCluster}, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// declaredClusters returns those of a folder's clusters that exist, and an error for the rest.
func (a *app) declaredClusters(ctx context.Context, connector *gcp.Connector, dir string, flags kubeconfigFlags) ([]liveCluster, error) {
	loaded, err := a.load(ctx, dir, flags.folderFlags, fields.Lenient, connector)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseClusters(loaded.Clusters, flags.cluster, dir)
	if err != nil {
		return nil, err
	}
	var found []liveCluster
	var problems []error
	for _, want := range chosen {
		if !want.ID.Complete() {
			const unknown = "the files alone do not tell which cluster %s is; run `slipway kubeconfig NAME --project PROJECT`"
			problems = append(problems, fmt.Errorf(unknown, want.Address))
			continue
		}
		client, err := connector.Client(ctx, want.Access)
		if err != nil {
			return found, err
		}
		resource, err := client.Lookup(ctx, want.ID)
		switch id := want.ID; {
		case err != nil:
			problems = append(problems, err)
		case resource == nil:
			problems = append(problems, fmt.Errorf("cluster %s does not exist yet in %s of project %s", id.Cluster, id.Location, id.Project))
		default:
			found = append(found, liveCluster{id, want.Access, resource})
		}
	}
	return found, errors.Join(problems...)
}

// chooseClusters returns the clusters with a name or address, or with "" all of them. None is an error.
func chooseClusters(declared []*spec.Cluster, only, dir string) (chosen []*spec.Cluster, err error) {
	var names []string
	for _, want := range declared {
		names = append(names, want.ID.Cluster)
		if only == "" || only == want.ID.Cluster || only == want.Address {
			chosen = append(chosen, want)
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case only != "":
		return nil, fmt.Errorf("the folder %s declares no cluster %q.%s", dir, only, text.DidYouMean(only, names))
	}
	return nil, fmt.Errorf("the folder %s declares no cluster; to name one, run `slipway kubeconfig NAME --project PROJECT`", dir)
}

// saveEntries writes clusters into the kubeconfig and says what to try next.
func (a *app) saveEntries(ctx context.Context, flags entryFlags, simulated bool, clusters ...liveCluster) error {
	var entries []kube.Entry
	var problems []error
	for _, cluster := range clusters {
		server, err := kube.ServerOf(cluster.resource, flags.route())
		if err != nil {
			problems = append(problems, fmt.Errorf("no kubeconfig entry for %s: %w", cluster.id.Cluster, err))
			continue
		}
		plugin, err := a.authPlugin(flags.plugin, simulated, cluster.access)
		if err != nil {
			return err
		}
		a.noteWhyKubectlMayFail(cluster, server)
		entries = append(entries, kube.Entry{ID: cluster.id, Server: server, Plugin: plugin})
	}
	if len(entries) == 0 {
		return errors.Join(problems...)
	}
	file, err := a.kubeconfigFile(flags, simulated)
	if err != nil {
		return err
	}
	current := ""
	if len(clusters) == 1 {
		current = entries[0].Name()
	}
	if err := kube.Save(ctx, file.path, current, entries...); err != nil {
		return err
	}

	next := []string{"kubectl"}
	if !file.foundByKubectl {
		next = append(next, "--kubeconfig", file.path)
	}
	if current != "" {
		fmt.Fprintf(a.Err, "Wrote %s to %s, and made it the current context.\n", text.Line(current), text.Line(file.path))
	} else {
		fmt.Fprintf(a.Err, "Wrote %s to %s. The current context is unchanged.\n", text.Count(len(entries), "context"), text.Line(file.path))
		next = append(next, "--context", entries[0].Name())
	}
	a.noteHowKubectlSignsIn(clusters[0].access, simulated)
	fmt.Fprintf(a.Err, "Next: %s\n", a.style(a.Err).Cyan(text.Command(append(next, "get", "nodes")...)))
	return errors.Join(problems...)
}

func (a *app) noteWhyKubectlMayFail(cluster liveCluster, server kube.Server) {
	if status := health.OfCluster(cluster.resource).Status; status != health.Running && status != "" {
		a.note("Cluster " + cluster.id.Cluster + " is " + status + ", so it may not answer.")
	}
	if server.Unverifiable != "" {
		// The entry is written all the same. Without it, kubectl would act on the previous context.
		a.note("kubectl will refuse to talk to " + cluster.id.Cluster + ", because " + server.Unverifiable + ". Run this again later.")
	}
}

func (a *app) noteHowKubectlSignsIn(access *spec.Access, simulated bool) {
	if simulated {
		a.note("The simulator stops with this command. For kubectl to reach it, now start `slipway sim --keep` in another terminal.")
		return
	}
	fromEnvironment := load.EnvAccess(a.Environ)
	hasOwnToken := access.AccessToken != fromEnvironment.AccessToken
	hasOwnInlineKey := access.Credentials != fromEnvironment.Credentials && strings.Contains(access.Credentials, "{")
	if hasOwnToken || hasOwnInlineKey {
		a.note("No key or token is stored, so kubectl will sign in with the environment's credentials or gcloud's login.")
	}
}

// note prints something worth knowing that is about no place in a file.
func (a *app) note(words string) {
	a.diagnose(hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: words}})
}
