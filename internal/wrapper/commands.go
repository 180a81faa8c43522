package wrapper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"slipway/internal/spec"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/repair"
)

// plan plans, and says what an apply would repair or refuse. It never writes
// the state. Its exit code is Terraform's, with repairs counting as changes.
func (r *run) plan(ctx context.Context) error {
	p, found, err := r.assess(ctx)
	if err != nil && r.lastPlan != nil && ctx.Err() == nil {
		// The plan itself is good, and is what was asked for.
		r.release()
		r.warn("The plan was not checked: %s", reason(err))
		return r.lastPlan.exit()
	}
	if err != nil {
		return err
	}
	shown, planErr := p, error(nil)
	if found.stuck() && p.probe {
		r.warn("Refreshing would fail on a stored operation, so this plan is made with -refresh=false. An apply will repair the state and plan again.")
		r.line = r.line.WithoutRefresh()
		shown, planErr = r.makePlan()
	} else if p.probe {
		planErr = exit(1) // Terraform has said why it cannot plan.
	}
	r.release()
	if planErr == nil && !shown.Empty() {
		r.unsavedNote()
	}

	if planErr == nil && r.line.Value("out") != "" {
		if err := r.noteNamed(ctx, shown, found); err != nil {
			r.warn("%s", reason(err))
		}
	}
	r.remark(p, found)
	mending := found.repairable()
	r.showRepairs(mending, "An apply would first make "+repairCount(found)+":")
	objections, err := r.objections(ctx, p, found)
	for _, o := range objections {
		r.object(r.style.Yellow("An apply would stop:"), o)
	}
	switch {
	case cmp.Or(err, planErr) != nil:
		return cmp.Or(err, planErr)
	case len(mending) > 0 && r.line.Bool("detailed-exitcode", false):
		return changesPending
	}
	return r.lastPlan.exit()
}

// apply is apply and destroy. Each round plans, and then either repairs or
// applies; there is another round only after a repair, and none is made twice.
func (r *run) apply(ctx context.Context) error {
	for {
		p, found, err := r.assess(ctx)
		if err != nil {
			return err
		}
		switch done, err := r.applyPrerequisites(ctx, found); {
		case err != nil:
			return err
		case done:
			continue
		}
		r.remark(p, found)
		mending := found.repairable()
		r.showRepairs(mending, "First, "+repairCount(found)+":")
		objections, err := r.objections(ctx, p, found)
		if err != nil {
			return err
		}
		if len(objections) > 0 {
			return r.stop(objections...)
		}
		asked, err := r.approve(ctx, p, found)
		if err != nil {
			return err
		}
		if asked {
			if found, err = r.lookAgain(ctx, p); err != nil {
				return err
			}
			if fresh := found.repairable(); len(fresh) != len(mending) || !fresh.confirm(mending) {
				r.say("GKE has changed since that plan was made. Planning again.")
				continue
			}
		}

		again := true
		if len(mending) > 0 {
			r.held = nil
			err = r.mend(ctx, mending)
		} else {
			r.release()
			again, err = r.execute(ctx, p, found)
		}
		switch {
		case err != nil || !again:
			return err
		case r.line.Operand != "":
			return r.stop(objection{
				reason:   "the repair changed the state, so the saved plan " + r.line.Operand + " is out of date.",
				remedies: []remedy{{"Plan again, with the options that you used before, and apply that plan:", r.command(false, cmdline.Plan, "-out="+r.line.Operand)}},
			})
		}
		r.say("Planning again, from the repaired state.")
	}
}

// lookAgain surveys a plan afresh after a question. The answer may have taken
// hours, and GKE has not stood still.
func (r *run) lookAgain(ctx context.Context, p *plan) (subjects, error) {
	r.forget()
	return r.survey(ctx, p)
}

// applyPrerequisites deals with a kill that lost more than the cluster. While
// something that it refers to is still to be created, a plan can only assume that
// an imported cluster must be replaced. So those resources are applied first.
func (r *run) applyPrerequisites(ctx context.Context, found subjects) (done bool, err error) {
	var waiting, prerequisites []string
	for _, s := range found {
		if s.verdict.Finding == repair.Doomed && s.change.ForcedByUnknowns() {
			waiting = append(waiting, s.Address)
		}
	}
	if len(waiting) == 0 || len(found.repairable()) > 0 || r.line.Operand != "" || !r.first("prerequisites") {
		return false, nil
	}
	whole, touched := r.line, r.touched
	defer func() { r.line, r.touched = whole, touched }()
	r.line, r.touched = whole.Targeting(waiting), map[string]*subject{}
	p, err := r.probe()
	if p == nil {
		return false, err
	}
	for _, change := range p.Resources {
		if change.Mode == "managed" && !spec.IsGKE(change.Type) && !change.Does("no-op") {
			prerequisites = append(prerequisites, change.Address)
		}
	}
	if len(prerequisites) == 0 {
		return false, nil
	}
	r.say("That plan is set aside: it would replace %s only because %s must be applied first. Doing that now.", listed(waiting), listed(prerequisites))
	r.line = whole.Targeting(prerequisites).WithoutReplacing(func(string) bool { return true })
	return true, r.apply(ctx)
}

// approve gets the user's approval of a plan and of the repairs before it,
// unless it has been given already.
func (r *run) approve(ctx context.Context, p *plan, found subjects) (asked bool, err error) {
	mending := found.repairable()
	query, description, refusal := r.question()
	needed := !p.probe && !p.Empty() && !r.consent.Covers(p.Plan)
	if slices.ContainsFunc(mending, r.isNewRepair) {
		description = "slipway will make the repairs described above. " + r.product() + " will then plan again,\n" +
			"and you will be asked again if it would do anything not shown here.\nOnly 'yes' will be accepted to approve."
		needed = true
	}
	if p.probe {
		query = "Do you want to make these repairs?"
	}
	if asked = needed && !r.unattended(); asked {
		if err := r.ask(ctx, query, description, refusal); err != nil {
			return true, err
		}
	}
	if !p.probe {
		r.consent.Approve(p.Plan)
	}
	return asked, nil
}

// unattended reports whether nobody will be asked.
func (r *run) unattended() bool { return r.line.AutoApprove() || r.line.Operand != "" }

// isNewRepair is false for a repair that only finishes one approved in this run.
func (r *run) isNewRepair(s *subject) bool {
	return !slices.Contains(r.made[s.Address], repair.Import) || slices.ContainsFunc(s.verdict.Repairs, func(kind repair.Kind) bool { return kind != repair.Complete })
}

// repair offers each repair by itself, and applies nothing but what finishes them.
func (r *run) repair(ctx context.Context) error {
	declined := map[string]bool{}
	var unfinished []string
	for {
		p, err := r.probe()
		if p == nil || err != nil && !r.stateHolds(faulty) {
			return err
		}
		if failed, ok := errors.AsType[*failure](err); ok {
			p.refusal = failed.errors
		}
		found, err := r.survey(ctx, p)
		if err != nil {
			return err
		}
		r.remark(p, found)
		accepted, err := r.offer(ctx, found.repairable(), declined)
		if err != nil {
			return err
		}
		if len(accepted) == 0 {
			r.closeEntries(ctx, found)
			break
		}
		if !r.unattended() {
			if found, err = r.lookAgain(ctx, p); err != nil {
				return err
			}
			if !found.confirm(accepted) {
				r.say("GKE has changed since that was shown. Looking again.")
				continue
			}
		}
		if err := r.mend(ctx, accepted); err != nil {
			return err
		}
		for _, s := range accepted {
			if (s.verdict.Has(repair.Rebuild) || s.verdict.Has(repair.RemoveDefaultPool)) && s.Action != "" {
				unfinished = append(unfinished, s.Address)
			}
		}
		// Only an import can bring more to light: the pools of a cluster whose id was not known.
		if !slices.ContainsFunc(accepted, func(s *subject) bool { return s.verdict.Has(repair.Import) }) {
			break
		}
	}

	if len(unfinished) > 0 {
		r.say("The state is mended. %s now finishes the repairs in GKE.", r.product())
		r.line = r.line.Targeting(unfinished)
		if err := r.apply(ctx); err != nil {
			return err
		}
	}
	switch {
	case len(declined) > 0:
		r.say("Not repaired: %s.", listed(slices.Sorted(maps.Keys(declined))))
		return exit(1)
	case len(r.made) == 0:
		r.say("There is nothing to repair.")
	default:
		r.say("Repaired. To carry on:")
		r.showCommand(r.command(false, cmdline.Apply))
	}
	return nil
}

// offer asks about each subject's repairs, and returns those approved. A yes
// to a repair whose evidence is on screen is the user's word that it is theirs.
func (r *run) offer(ctx context.Context, mending subjects, declined map[string]bool) (subjects, error) {
	mending = slices.DeleteFunc(mending, func(s *subject) bool { return declined[s.Address] })
	if r.line.AutoApprove() {
		r.showRepairs(mending, "Making "+repairCount(mending)+":")
		// What the state already holds needs no more than this command to claim it.
		strangers := slices.DeleteFunc(slices.Clone(mending), func(s *subject) bool { return !s.verdict.Unproven || s.State != nil || r.Adopt })
		if len(strangers) > 0 {
			return nil, r.stop(r.unproven(strangers))
		}
		return mending, nil
	}
	var accepted subjects
	for _, s := range mending {
		if !r.isNewRepair(s) {
			accepted = append(accepted, s)
			continue
		}
		r.showRepairs(subjects{s}, "A repair is needed:")
		description := "Only 'yes' will be accepted to approve."
		if s.verdict.Unproven && !r.Adopt {
			description = "Nothing proves that this state created it, so check the evidence above.\n" + description
		}
		err := r.ask(ctx, fmt.Sprintf("Do you want to repair %s?", s.label()), description, "Skipped.")
		switch {
		case err == nil:
			accepted = append(accepted, s)
		case errors.Is(err, exit(1)):
			declined[s.Address] = true
		default:
			return nil, err
		}
	}
	return accepted, nil
}

// taint records that a taint is the user's own, so that no repair undoes it.
func (r *run) taint(ctx context.Context) error {
	if _, err := r.terraform(call{args: slices.Concat([]string{"taint"}, r.line.AllFlags(), []string{r.line.Operand}), stdin: r.In, stdout: r.Out}); err != nil {
		return err
	}
	if err := r.noteTaint(ctx, r.line.Operand); err != nil {
		r.warn("%v", err)
	}
	return nil
}
