package wrapper

import (
	"context"

	"slipway/internal/advise/leftover"
	"slipway/internal/advise/stockout"
	"slipway/internal/explain"
	"slipway/internal/track/event"
	"slipway/internal/ui"
	"slipway/internal/wrapper/survey"
)

// applyWithAdvice is apply, with ways out of any stockout as soon as it shows. Afterwards
// it repeats those if Terraform failed, and lists what outlived the clusters that were deleted.
func (j *job) applyWithAdvice(ctx context.Context, found *survey.Survey, inspected inspection, past *history) (applied, error) {
	if inspected.steps == nil {
		return j.apply(ctx, found, past)
	}
	advisor := stockout.NewAdvisor(j.cloud.Connector(), inspected.steps, ui.NoteWayOut(j.cloud.Emit))
	stopListening := j.cloud.Listen(func(e event.Event) { advisor.Hear(ctx, e) })
	result, err := j.apply(ctx, found, past)
	stopListening()

	if waysOut := advisor.Wait(); result.failure != nil {
		ui.WaysOut(j.console.Err, j.console.Style, waysOut)
	}
	if ctx.Err() == nil {
		outlived, unread := inspected.outliving.Outcomes(ctx)
		ui.Outlived(j.console.Err, j.console.Style, outlived, unread)
	}
	return result, err
}

// showBlockers lists all that is in the way of the networks that Terraform could not delete.
func (j *job) showBlockers(ctx context.Context, causes []explain.Cause) {
	var blocked []leftover.Blocked
	client, err := j.cloud.Connector().Client(ctx, j.cloud.DefaultAccess())
	if err == nil {
		blocked, err = leftover.Blockers(ctx, client, explain.NetworksInUse(causes))
	}
	ui.NetworkBlockers(j.console.Err, j.console.Style, blocked, err)
}
