package cli

import (
	"context"
	"fmt"

	"slipway/internal/advise/leftover"
	"slipway/internal/base/text"
	"slipway/internal/explain"
	"slipway/internal/gcp"
)

// readBlockers lists what keeps each network that the causes name from being deleted.
// If the project cannot be read, it says so, and the causes stand as they are.
func (a *app) readBlockers(ctx context.Context, causes []explain.Cause, cloud cloudFlags) []leftover.Blocked {
	networks := explain.NetworksInUse(causes)
	if len(networks) == 0 {
		return nil
	}
	var blocked []leftover.Blocked
	client, _, err := a.clientFor(ctx, accountFlags{project: networks[0].Project}, cloud)
	if err == nil {
		blocked, err = leftover.Blockers(ctx, client, networks)
	}
	if err != nil {
		fmt.Fprintf(a.Err, "Compute Engine names one blocker at a time. The others could not be listed: %s\n", text.Line(gcp.Message(err)))
	}
	return blocked
}
