package wrapper

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/health"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// execute applies an approved plan, and then looks at what came of it. again is
// true if a repair has cleared the way for the rest of the work.
func (r *run) execute(ctx context.Context, p *plan, found subjects) (again bool, err error) {
	r.closeEntries(ctx, found)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	creating := found.where((*subject).creates)
	if err := r.noteIntents(ctx, creating); err != nil {
		return false, r.stop(r.unrecorded(err))
	}
	work := found.where(func(s *subject) bool { return s.Action != model.NoOp && s.Action != "" })
	for _, s := range creating {
		r.touched[s.Address] = s
	}

	args := append([]string{"apply"}, r.line.ApplyFlags()...)
	if r.line.Operand != "" {
		args = append([]string{"apply"}, r.line.AllFlags()...)
	} else if r.dir.NeedsVariablesTwice() {
		args = append(args, r.line.VarFlags()...)
	}
	r.applied = true
	stopWatching := r.watch(ctx, work)
	_, err = r.terraform(call{args: append(args, p.path), stdin: r.In, stdout: r.applyOutput()})
	stopWatching()
	r.forget()

	failed, _ := errors.AsType[*failure](err)
	switch {
	case err != nil && failed == nil:
		return false, err
	case ctx.Err() != nil || failed != nil && failed.halted():
		if len(creating) > 0 {
			r.say("GKE goes on with what it has started, and the journal has it. To pick it up:")
			r.showCommand(r.again(false))
		}
		return false, err
	case failed == nil:
		r.forgetDeleted(ctx, work)
	}
	if len(creating) == 0 && len(r.openEntries()) == 0 {
		if failed != nil {
			r.explainApply(ctx, failed, work, nil)
			return false, err
		}
		return false, r.verify(ctx, work)
	}
	return r.review(ctx, p, found, failed)
}

// halted reports whether someone stopped Terraform itself, and not through us.
func (f *failure) halted() bool {
	return f.code > 128 || strings.Contains(f.errors, "execution halted") || strings.Contains(f.errors, "operation canceled")
}

// mentions reports whether Terraform's errors name the resource at address.
func (f *failure) mentions(address string) bool {
	quoted, _ := json.Marshal(address)
	return strings.Contains(f.errors, "with "+address+",") || strings.Contains(f.errors, string(quoted))
}

// review follows an apply that created something: it closes entries, and
// repairs what the provider took for a failure.
func (r *run) review(ctx context.Context, p *plan, found subjects, failed *failure) (again bool, err error) {
	applyErr := error(nil)
	if failed != nil {
		applyErr = failed
	}
	found = found.where(func(s *subject) bool { return s.Action != "" && s.Action != model.Delete })
	for _, s := range found {
		s.verdict, s.Unrecorded = repair.Verdict{}, nil
		if failed != nil && failed.mentions(s.Address) {
			// Terraform wraps its errors, and draws a rule down their side.
			s.reported = text.Line(strings.ReplaceAll(failed.errors, "│", ""))
		}
	}
	clear(r.settled)
	whole := *p
	whole.partial = true
	if found, err = r.examine(ctx, &whole, asApplied(found), repair.AfterApply); err != nil {
		if _, detached := errors.AsType[exit](err); detached || ctx.Err() != nil {
			return false, err
		}
		r.warn("The state could not be read back, so the journal's entries stay open: %s", reason(err))
		return false, applyErr
	}
	r.closeEntries(ctx, found)
	if failed == nil {
		// An empty plan is no success while what we created has yet to work.
		for _, s := range found.where(func(s *subject) bool { return s.Status == health.Error && s.Proven() }) {
			r.touched[s.Address] = s
		}
		return false, r.verify(ctx, found)
	}

	// The user approved these very creates, and a repair only completes them.
	ours := found.where(r.createdNow)
	mending := ours.repairable().where(func(s *subject) bool { return !s.verdict.Unproven && !forcesReplacement(s.Differences) })
	broken := found.where(func(s *subject) bool {
		unsound := s.State != nil && s.State.Tainted || s.State == nil && s.Exists()
		return !slices.Contains(mending, s) && unsound && r.createdNow(s)
	})
	if len(mending) > 0 {
		r.showRepairs(mending, r.product()+" reported a failure, but GKE shows otherwise. Making "+repairCount(mending)+":")
		if err := r.mend(ctx, mending); err != nil {
			return false, err
		}
	}
	if len(mending) == 0 || len(broken) > 0 {
		// A failure deletes nothing, so another plan is for a later run.
		r.explainApply(ctx, failed, found, broken)
		return false, failed
	}

	recreated := map[string]bool{}
	for _, s := range ours {
		recreated[s.Address] = true
		r.consent.Spend(s.Address)
	}
	r.line = r.line.WithoutReplacing(func(address string) bool { return recreated[stateedit.ParseAddress(address).Canonical] })
	if rest := r.line.Values("replace"); len(rest) > 0 && r.line.Operand == "" {
		return false, r.stop(objection{
			reason:   "the repair is made, but to plan again with -replace might replace " + listed(rest) + " twice.",
			remedies: []remedy{{"Carry on, with -replace for whatever still needs it:", r.command(false, cmdline.Apply)}},
		})
	}
	return true, nil
}

// asApplied returns the subjects with the plan's replacements taken as done.
func asApplied(found subjects) subjects {
	for _, s := range found {
		if s.Action == model.Replace {
			s.Action, s.Named = model.Create, false
		}
	}
	return found
}

// createdNow reports whether what GKE has was made by this run's last apply.
func (r *run) createdNow(s *subject) bool {
	return s.Exists() && slices.ContainsFunc(s.Entries, func(e journal.Entry) bool { return e.Noted.Equal(r.noted) && e.Proves(s.Created) })
}

// forgetDeleted drops the entries of what an apply has deleted.
func (r *run) forgetDeleted(ctx context.Context, work subjects) {
	var remove []journal.Entry
	deleted := work.where(func(s *subject) bool { return s.Action == model.Delete })
	r.attachEntries(deleted)
	for _, s := range deleted {
		delete(r.touched, s.Address)
		// An entry of this apply is for a new resource of the same name.
		remove = append(remove, slices.DeleteFunc(s.Entries, func(e journal.Entry) bool { return e.Noted.Equal(r.noted) })...)
	}
	if err := r.rewrite(ctx, remove, nil); err != nil {
		r.warn("%v", err)
	}
}

// worked returns what this run has created or repaired.
func (r *run) worked() subjects {
	return slices.SortedFunc(maps.Values(r.touched), func(a, b *subject) int { return strings.Compare(a.Address, b.Address) })
}
