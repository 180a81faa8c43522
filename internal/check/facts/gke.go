package facts

import (
	"context"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// gkeFailure returns the fact left by a failed read of GKE that needs a permission.
func gkeFailure[T any](permission string, err error) Fact[T] {
	return failure[T](request{service: "container", permission: permission}, err)
}

// Clusters lists a project's clusters, from the client's memory if it can.
func (c Cloud) Clusters(project string) Fact[*gcp.Listing] {
	return ask(c, "clusters "+project, func(ctx context.Context, client *gcp.Client) Fact[*gcp.Listing] {
		listing, err := client.Clusters(ctx, project)
		if err != nil {
			return gkeFailure[*gcp.Listing]("container.clusters.list", err)
		}
		return known(listing)
	})
}

// Managers reads the instance groups of a project's pools. All who ask about a
// project must name the same groups, since only the first question starts a read.
func (c Cloud) Managers(project string, groups []gcp.Group) Fact[gcp.Managers] {
	return ask(c, "managers "+project, func(ctx context.Context, client *gcp.Client) Fact[gcp.Managers] {
		return known(client.Managers(ctx, groups))
	})
}

// Operations lists a project's GKE operations.
func (c Cloud) Operations(project string) Fact[*gcp.History] {
	return ask(c, "operations "+project, func(ctx context.Context, client *gcp.Client) Fact[*gcp.History] {
		history, err := client.Operations(ctx, project, readLimit)
		if err != nil {
			return gkeFailure[*gcp.History]("container.operations.list", err)
		}
		return known(history)
	})
}

// ServerConfig reads the versions and images that GKE serves in a location.
func (c Cloud) ServerConfig(project, location string) Fact[container.ServerConfig] {
	r := request{
		service: "container", permission: "container.clusters.list",
		path: pathOf("v1/projects", project, "locations", location, "serverConfig"),
	}
	return get(c, r, func(config container.ServerConfig) (container.ServerConfig, bool) {
		config.Channels = gcp.Present(config.Channels)
		return config, true
	})
}
