package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"
	"google.golang.org/api/container/v1"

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
	cluster, project, location string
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
	set := cmd.Flags()
	set.StringVar(&flags.cluster, "cluster", "", "only the cluster with this `NAME` or resource address")
	set.StringVar(&flags.project, "project", "", "the project of a cluster given by name")
	set.StringVar(&flags.location, "location", "", "the region or zone of a cluster given by name (default: wherever it is found)")
	for _, alias := range []string{"region", "zone"} {
		set.StringVar(&flags.location, alias, "", "the same as --location")
	}
	cmd.MarkFlagsMutuallyExclusive("location", "region", "zone")
	return cmd
}

// liveCluster is a cluster that exists, and how it was reached.
type liveCluster struct {
	id       spec.ID
	access   *spec.Access
	resource *container.Cluster
}

func (a *app) kubeconfig(ctx context.Context, flags kubeconfigFlags, args []string) error {
	connector, err := a.connector(flags.cloudFlags)
	if err != nil {
		return err
	}
	dir := folderArg(args)
	info, err := os.Stat(dir)
	isFolder := err == nil && info.IsDir() || strings.ContainsAny(dir, `/\.`)
	placed := flags.project != "" || flags.location != ""

	var found []liveCluster
	switch {
	case isFolder && !placed:
		found, err = a.declaredClusters(ctx, connector, dir, flags)
	case len(args) == 0 && flags.cluster == "", len(args) > 0 && (flags.cluster != "" || strings.ContainsAny(dir, `/\.`)):
		return errors.New("give either a folder, or the name of one cluster with --project and --location")
	default:
		found, err = a.namedCluster(ctx, connector, spec.ID{Project: flags.project, Location: flags.location, Cluster: cmp.Or(flags.cluster, dir)})
	}
	// One cluster that is missing does not keep the others from the user.
	if len(found) > 0 {
		err = errors.Join(err, a.saveEntries(ctx, flags.entryFlags, connector.Simulated, found...))
	}
	return err
}

// declaredClusters returns those of a folder's clusters that exist, and an error for the rest.
func (a *app) declaredClusters(ctx context.Context, connector *gcp.Connector, dir string, flags kubeconfigFlags) ([]liveCluster, error) {
	loaded, err := a.load(ctx, dir, flags.folderFlags, fields.Lenient, connector)
	if err != nil {
		return nil, err
	}
	var found []liveCluster
	var names []string
	var problems []error
	for _, want := range loaded.Clusters {
		id := want.ID
		if names = append(names, id.Cluster); flags.cluster != "" && flags.cluster != id.Cluster && flags.cluster != want.Address {
			continue
		}
		if !id.Complete() {
			problems = append(problems, fmt.Errorf("the files alone do not tell which cluster %s is; run `slipway kubeconfig NAME --project PROJECT`", want.Address))
			continue
		}
		client, err := connector.Client(ctx, want.Access)
		if err != nil {
			return found, err
		}
		resource, err := client.Lookup(ctx, id)
		if err == nil && resource == nil {
			err = fmt.Errorf("cluster %s does not exist yet in %s of project %s", id.Cluster, id.Location, id.Project)
		}
		if err != nil {
			problems = append(problems, err)
			continue
		}
		found = append(found, liveCluster{id, want.Access, resource})
	}
	switch {
	case len(found)+len(problems) > 0:
		return found, errors.Join(problems...)
	case flags.cluster != "":
		return nil, fmt.Errorf("the folder %s declares no cluster %q.%s", dir, flags.cluster, text.DidYouMean(flags.cluster, names))
	default:
		return nil, fmt.Errorf("the folder %s declares no cluster; to name one, run `slipway kubeconfig NAME --project PROJECT`", dir)
	}
}

// namedCluster finds a cluster whose project and location may have been left out.
func (a *app) namedCluster(ctx context.Context, connector *gcp.Connector, id spec.ID) ([]liveCluster, error) {
	account, err := a.account(accountFlags{project: cmp.Or(id.Project, load.EnvProject(a.Environ))}, connector.Simulated)
	if err != nil {
		return nil, err
	}
	client, err := connector.Client(ctx, account.access)
	if err != nil {
		return nil, err
	}
	if id.Project = account.project; id.Location != "" {
		resource, err := client.Cluster(ctx, id)
		if err != nil {
			return nil, err
		} else if resource != nil {
			return []liveCluster{{id, account.access, resource}}, nil
		}
	}
	listing, err := client.Clusters(ctx, id.Project)
	if err != nil && id.Location == "" {
		return nil, err
	}
	var names, locations []string
	if err == nil {
		for other := range maps.Keys(listing.Clusters) {
			if names = append(names, other.Cluster); other.Cluster == id.Cluster {
				locations = append(locations, other.Location)
			}
		}
		slices.Sort(locations)
	}
	switch {
	case id.Location == "" && !listing.Complete:
		return nil, fmt.Errorf("GKE could not list every location of project %s; add --location", id.Project)
	case id.Location == "" && len(locations) == 1:
		id.Location = locations[0]
		return []liveCluster{{id, account.access, listing.Clusters[id]}}, nil
	case len(locations) > 0:
		return nil, fmt.Errorf("project %s has a cluster %s in %s; choose with --location", id.Project, id.Cluster, strings.Join(locations, " and "))
	default:
		return nil, fmt.Errorf("there is no folder or cluster %q in %s of project %s.%s", id.Cluster, cmp.Or(id.Location, "any location"), id.Project, text.DidYouMean(id.Cluster, names))
	}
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
		if condition := health.OfCluster(cluster.resource); condition.Status != health.Running && condition.Status != "" {
			a.note("Cluster " + cluster.id.Cluster + " is " + condition.Status + ", so it may not answer.")
		}
		if server.Unverifiable != "" {
			// The entry fails safely, whereas without it kubectl would act on the previous context.
			a.note("kubectl will refuse to talk to " + cluster.id.Cluster + ", because " + server.Unverifiable + ". Run this again later.")
		}
		entries = append(entries, kube.Entry{ID: cluster.id, Server: server, Plugin: plugin})
	}
	if len(entries) == 0 {
		return errors.Join(problems...)
	}
	path, usual, err := a.kubeconfigPath(flags, simulated)
	if err != nil {
		return err
	}
	current, next := "", []string{"kubectl"}
	if !usual {
		next = append(next, "--kubeconfig", path)
	}
	if len(clusters) == 1 {
		current = entries[0].Name()
	} else {
		next = append(next, "--context", entries[0].Name())
	}
	if err := kube.Save(ctx, path, current, entries...); err != nil {
		return err
	}

	if current != "" {
		fmt.Fprintf(a.Err, "Wrote %s to %s, and made it the current context.\n", text.Line(current), text.Line(path))
	} else {
		fmt.Fprintf(a.Err, "Wrote %s to %s. The current context is unchanged.\n", text.Count(len(entries), "context"), text.Line(path))
	}
	if access, env := clusters[0].access, load.EnvAccess(a.Environ); simulated {
		a.note("The simulator stops with this command. For kubectl to reach it, now start `slipway sim --keep` in another terminal.")
	} else if access.AccessToken != env.AccessToken || access.Credentials != env.Credentials && strings.Contains(access.Credentials, "{") {
		a.note("No key or token is stored, so kubectl will sign in with the environment's credentials or gcloud's login.")
	}
	fmt.Fprintf(a.Err, "Next: %s\n", a.style(a.Err).Cyan(text.Command(append(next, "get", "nodes")...)))
	return errors.Join(problems...)
}

// note prints something worth knowing that is about no place in a file.
func (a *app) note(words string) {
	a.diagnose(hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: words}})
}
