package health

import (
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/gcp"
)

// stuckAfter is how long an operation may run on a resource that says RUNNING
// before it is no longer waited for. If GKE is still at work, it refuses our
// next write as busy, and that write is repeated.
const stuckAfter = time.Hour

// Stuck reports whether op has been open for long, at the time now, although its
// resource is RUNNING. GKE has been seen to leave such an operation open for a month.
func Stuck(op *container.Operation, resource Health, now time.Time, c clock.Clock) bool {
	if op == nil || resource.Status != Running {
		return false
	}
	started := gcp.Time(op.StartTime)
	return !started.IsZero() && c.Modelled(now.Sub(started)) > stuckAfter
}
