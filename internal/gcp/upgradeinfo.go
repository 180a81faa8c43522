package gcp

import (
	"context"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

// UpgradeInfo returns when support for a cluster's version ends, and what GKE will upgrade it to.
func (c *Client) UpgradeInfo(ctx context.Context, id spec.ID) (*container.ClusterUpgradeInfo, error) {
	call := c.GKE.Projects.Locations.Clusters.FetchClusterUpgradeInfo(id.ClusterID().Path())
	return call.Context(asOptionalRead(ctx, "upgrade info")).Do()
}
