package cli

import (
	"context"

	"slipway/internal/advise/leftover"
	"slipway/internal/explain"
)

// readBlockers lists what keeps each network that the causes name from being deleted.
func (a *app) readBlockers(ctx context.Context, causes []explain.Cause, flags explainFlags) ([]leftover.Blocked, error) {
	networks := explain.NetworksInUse(causes)
	if flags.offline || len(networks) == 0 {
		return nil, nil
	}
	client, _, err := a.clientFor(ctx, accountFlags{project: networks[0].Project}, flags.cloud)
	if err != nil {
		return nil, err
	}
	return leftover.Blockers(ctx, client, networks)
}
