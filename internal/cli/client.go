package cli

import (
	"context"

	"slipway/internal/gcp"
)

// clientFor returns the client and the project of a command that reads no folder.
func (a *app) clientFor(ctx context.Context, flags accountFlags, cloud cloudFlags) (client *gcp.Client, project string, err error) {
	who, err := a.account(flags, cloud.simulated())
	if err != nil {
		return nil, "", err
	}
	connector, err := a.connector(cloud)
	if err != nil {
		return nil, "", err
	}
	client, err = connector.Client(ctx, who.access)
	return client, who.project, err
}
