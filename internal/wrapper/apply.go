package wrapper

import (
	"context"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// applied is how one apply ended.
type applied struct {
	before *survey.Survey
	// attempt is the time on the journal's entries for its creates.
	attempt time.Time
	// failure is nil if Terraform succeeded.
	failure *tool.Failure
}

// err returns the failure, or a nil error.
func (a applied) err() error {
	if a.failure == nil {
		return nil
	}
	return a.failure
}

// apply has Terraform carry out an approved plan. Meanwhile it keeps the journal
// true and shows GKE's side of the work. That Terraform fails is no error here.
func (j *job) apply(ctx context.Context, found *survey.Survey, past *history) (applied, error) {
	j.record(ctx, found.Updates(time.Time{}))
	intents := found.Intents()
	attempt, err := j.journal.Begin(ctx, intents, j.tool.AnnouncesAtOnce())
	if err != nil {
		j.warnOfJournal(err)
	}
	var onCreate func(address string)
	if len(intents) > 0 {
		onCreate = attempt.Creating
	}

	stopWatching := j.cloud.Watch(ctx, found.Subjects.Where((*survey.Subject).Changes), func(project string, err error) {
		j.console.Say("GKE's progress in %s cannot be shown: %s", project, gcp.Message(err))
	})
	err = j.tool.Apply(found.Line, found.Plan, onCreate)
	stopWatching()

	result := applied{before: found, attempt: attempt.Noted, failure: tool.AsFailure(err)}
	j.endAttempt(ctx, attempt, err)
	if err != nil && result.failure == nil {
		return result, err
	}
	if !result.failure.Stale() {
		past.applied = true
		for _, s := range found.Subjects.Where((*survey.Subject).Creates) {
			past.built[s.Address] = s
		}
	}
	return result, nil
}

// endAttempt drops the entries of the creates that Terraform is known not to have begun.
func (j *job) endAttempt(ctx context.Context, attempt *journal.Attempt, applyErr error) {
	failure := tool.AsFailure(applyErr)
	// A script that is killed takes the output that it held back with it.
	heardAll := j.tool.AnnouncesAtOnce() || (j.tool.AnnouncesCreates() && !failure.Killed())
	err := attempt.End(ctx, func(address string) bool { return applyErr == nil || !heardAll || failure.Mentions(address) })
	if err != nil {
		j.warnOfJournal(err)
	}
}
