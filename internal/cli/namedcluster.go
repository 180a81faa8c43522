package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/spec"
)

// placeFlags say where a cluster is that the command line names.
type placeFlags struct {
	project, location string
}

func (f *placeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.project, "project", "", "the project `ID` of a cluster given by name")
	flags.StringVar(&f.location, "location", "", "the `REGION` or zone of a cluster given by name (default: wherever it is found)")
	for _, alias := range []string{"region", "zone"} {
		flags.StringVar(&f.location, alias, "", "the same as --location `REGION`")
	}
	cmd.MarkFlagsMutuallyExclusive("location", "region", "zone")
}

func (f placeFlags) clusterID(name string) spec.ID {
	return spec.ID{Project: f.project, Location: f.location, Cluster: name}
}

// liveCluster is a cluster that exists, and how it was reached.
type liveCluster struct {
	id       spec.ID
	access   *spec.Access
	resource *container.Cluster
}

// foundCluster is a liveCluster with the client that found it.
type foundCluster struct {
	liveCluster
	client *gcp.Client
}

// namedCluster finds a cluster whose project and location may have been left out.
func (a *app) namedCluster(ctx context.Context, connector *gcp.Connector, id spec.ID) (foundCluster, error) {
	account, err := a.account(accountFlags{project: cmp.Or(id.Project, load.EnvProject(a.Environ))}, connector.Simulated)
	if err != nil {
		return foundCluster{}, err
	}
	client, err := connector.Client(ctx, account.access)
	if err != nil {
		return foundCluster{}, err
	}
	id.Project = account.project
	var resource *container.Cluster
	if id.Location == "" {
		id, resource, err = findAnywhere(ctx, client, id)
	} else {
		resource, err = findInLocation(ctx, client, id)
	}
	return foundCluster{liveCluster{id, account.access, resource}, client}, err
}

func findInLocation(ctx context.Context, client *gcp.Client, id spec.ID) (*container.Cluster, error) {
	resource, err := client.Cluster(ctx, id)
	if err != nil || resource != nil {
		return resource, err
	}
	// The list only serves to word the error.
	listing, err := client.Clusters(ctx, id.Project)
	if err != nil {
		listing = &gcp.Listing{}
	}
	return nil, notFoundIn(listing, id)
}

// findAnywhere returns the project's only cluster with a name, and its whole ID.
func findAnywhere(ctx context.Context, client *gcp.Client, id spec.ID) (spec.ID, *container.Cluster, error) {
	listing, err := client.Clusters(ctx, id.Project)
	if err != nil {
		return id, nil, err
	}
	if !listing.Complete {
		return id, nil, fmt.Errorf("GKE could not list every location of project %s; add --location", id.Project)
	}
	locations := locationsOf(listing, id.Cluster)
	if len(locations) != 1 {
		return id, nil, notFoundIn(listing, id)
	}
	id.Location = locations[0]
	return id, listing.Clusters[id], nil
}

// locationsOf returns where the clusters with a name are.
func locationsOf(listing *gcp.Listing, name string) (locations []string) {
	for id := range listing.Clusters {
		if id.Cluster == name {
			locations = append(locations, id.Location)
		}
	}
	slices.Sort(locations)
	return locations
}

// notFoundIn returns the error for an id that picks out no one cluster.
func notFoundIn(listing *gcp.Listing, id spec.ID) error {
	if locations := locationsOf(listing, id.Cluster); len(locations) > 0 {
		return fmt.Errorf("project %s has a cluster %s in %s; choose with --location", id.Project, id.Cluster, strings.Join(locations, " and "))
	}
	var names []string
	for other := range listing.Clusters {
		names = append(names, other.Cluster)
	}
	where := cmp.Or(id.Location, "any location")
	return fmt.Errorf("there is no cluster %q in %s of project %s.%s", id.Cluster, where, id.Project, text.DidYouMean(id.Cluster, names))
}
