package wrapper

import (
	"maps"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// This file holds the reasons not to apply a plan. Each comes with a way on.

// objectToVerdicts returns what is wrong with single clusters and pools.
func (j *job) objectToVerdicts(found *survey.Survey) []console.Problem {
	var objections []console.Problem
	unproven := found.Subjects.Where(func(s *survey.Subject) bool { return s.Verdict.Unproven })
	if len(unproven) > 0 && !j.options.Adopt {
		objections = append(objections, j.unproven(found, unproven))
	}
	unattended, hasRepairs := found.Line.Unattended(), len(found.Repairs()) > 0
	for _, s := range found.Subjects {
		switch {
		case s.Verdict.Finding == repair.Unjudged:
			objections = append(objections, j.unjudged(s))
		case isBlockedByProtection(s) && !hasRepairs:
			// Repairs of other resources are made first, and this comes up again after them.
			objections = append(objections, j.keptBroken(s, found.Moment))
		case len(s.Strays) > 0 && !j.surveyor.LeaveUnproven && !found.Destroying():
			objections = append(objections, j.strayed(s))
		case unattended && s.Verdict.Finding == repair.ReplacesImport:
			objections = append(objections, j.misfit(s, "was imported, and this plan would replace it because "+whyReplaced(s)+"."))
		case unattended && importLeadsToReplacement(s) && !found.Destroying():
			objections = append(objections, j.misfit(s, "differs from the plan, so importing it would lead to its replacement."))
		}
	}
	return objections
}

// isBlockedByProtection reports whether the plan deletes something broken that the provider will refuse to delete.
func isBlockedByProtection(s *survey.Subject) bool {
	if s.Verdict.Finding != repair.KeptBroken || !s.Deletes() {
		return false
	}
	return s.State.Protection != owner.Unprotected && !s.State.Abandoned()
}

func importLeadsToReplacement(s *survey.Subject) bool {
	return s.Verdict.Has(repair.Import) && s.Misfits() && !s.Named && !s.Verdict.Has(repair.Rebuild)
}

// skipAdvice says how to have slipway leave out a check.
func (j *job) skipAdvice(id string) string {
	if j.options.Linked {
		return "set SLIPWAY_SKIP=" + id
	}
	return "put --skip " + id + " before the subcommand"
}

func (j *job) unproven(found *survey.Survey, subjects survey.Subjects) console.Problem {
	adopt := "If the evidence above shows that it is yours, let slipway make the repairs:"
	if j.options.Linked {
		adopt = "If the evidence above shows that it is yours, run again with SLIPWAY_ADOPT=1, or:"
	}
	remedies := []console.Remedy{
		{Sentence: adopt, Command: j.commands.Adopting().Again(found.Destroying())},
		{Sentence: "Or decide on each in turn:", Command: j.commands.Run(cmdline.Repair)},
	}
	if tainted := subjects.Needing(repair.Untaint); len(tainted) > 0 {
		remedies = append(remedies, console.Remedy{
			Sentence: "If you tainted it yourself and want it replaced:", Command: j.commands.Replacing(tainted[0].Address),
		})
	}
	remedies = append(remedies, console.Remedy{Sentence: "To leave it alone and go on, " + j.skipAdvice(string(cause.AlreadyExists)) + "."})
	return console.Problem{
		Reason:   "nothing in the journal proves that this state created " + console.Few(subjects.Addresses()) + ".",
		Remedies: remedies,
	}
}

func (j *job) unjudged(s *survey.Subject) console.Problem {
	return console.Problem{
		Reason: s.Address + " was tainted by its create and may be healthy, but GKE cannot be read to find out.",
		Facts:  repair.Evidence(s.Subject),
		Remedies: []console.Remedy{
			{Sentence: "Run again once GKE can be read. To replace it whatever its health:", Command: j.commands.Replacing(s.Address)},
		},
	}
}

// keptBroken says why something broken is kept, and how to name it.
func (j *job) keptBroken(s *survey.Subject, moment repair.Moment) console.Problem {
	verb, command := "delete it and build it again", j.commands.Replacing(s.Address)
	switch {
	case moment == repair.BeforeDestroy:
		verb, command = "destroy it", j.commands.Destroying(s.Address)
	case s.Action == model.Delete:
		verb, command = "delete it", j.commands.Run(cmdline.Apply, "-target="+s.Address)
	}
	first := ""
	switch {
	case s.WouldRebuildIfNamed(moment):
	case max(s.Protection.InFile, s.PoolProtection.InFile) == owner.PreventDestroy:
		first = "take prevent_destroy and deletion_policy off it and its pools, set deletion_protection = false, and "
	default:
		first = "set deletion_protection = false in the file, and "
	}
	return console.Problem{
		Reason:   s.Address + " is broken, and is kept because " + s.Verdict.Refusal.String() + ".",
		Facts:    repair.Evidence(s.Subject),
		Remedies: []console.Remedy{{Sentence: "To " + verb + ", with whatever is on it, " + first + "name it:", Command: command}},
	}
}

func (j *job) strayed(s *survey.Subject) console.Problem {
	problem := console.Problem{
		Reason: "an earlier run was creating " + s.Address +
			", and the state has lost the value that its name was made from, so this run would not find it.",
		Remedies: []console.Remedy{
			{Sentence: "To keep it, put that value back (a random_id or random_string can be imported), or write the name out. " +
				"The next apply then imports it."},
			{Sentence: "To start afresh, delete it, if it is yours:", Command: console.DeleteWithGcloud(s.Strays[0])},
			{Sentence: "If it is someone else's, " + j.skipAdvice(string(cause.AlreadyExists)) + "."},
		},
	}
	for _, id := range s.Strays {
		problem.Facts = append(problem.Facts, "GKE: "+id.Path()+" was created after that run began, and is not in the state")
	}
	return problem
}

func (j *job) misfit(s *survey.Subject, trouble string) console.Problem {
	return console.Problem{
		Reason: s.Address + " " + trouble + " That needs more than an approval given in advance.",
		Remedies: []console.Remedy{
			{Sentence: "To keep it, make the files match it, or list those arguments in ignore_changes."},
			{Sentence: "To replace it, name it:", Command: j.commands.Replacing(s.Address)},
		},
	}
}

// objectToUnseenLosses finds the pools in the state that would be deleted although the plan keeps them.
func (j *job) objectToUnseenLosses(found *survey.Survey, steps *plan.Plan) []console.Problem {
	// A plan that follows a repair is inspected in its turn.
	if steps == nil || len(found.Repairs()) > 0 {
		return nil
	}
	var objections []console.Problem
	for _, step := range steps.Steps() {
		removesDefault := step.Kind == plan.DeletePool && step.Purpose == plan.RemovingDefault
		if step.Kind != plan.DeleteCluster && !removesDefault {
			continue
		}
		lost := poolsKeptByPlan(found, step.ID)
		switch {
		case len(lost) == 0:
		case removesDefault:
			objections = append(objections, lostToRemoveDefault(lost[0]))
		default:
			objections = append(objections, j.lostWithCluster(found, step, lost))
		}
	}
	return objections
}

// poolsKeptByPlan returns the addresses of the pools in the state that id names or
// contains, and that the plan neither deletes nor drops from the state.
func poolsKeptByPlan(found *survey.Survey, id spec.ID) []string {
	going := map[string]bool{}
	for _, change := range found.Plan.Changes {
		if change.Deposed == "" && (change.Does(model.Delete) || change.Does(model.Forget)) {
			going[change.StateAddress()] = true
		}
	}
	var kept []string
	for _, address := range slices.Sorted(maps.Keys(found.Stored())) {
		stored := found.Stored()[address]
		if stored.ID == id && id.Pool == "" && stored.Abandoned() {
			return nil
		}
		within := stored.ID == id || stored.ID.ClusterID() == id
		if within && stored.ID.Pool != "" && !going[address] {
			kept = append(kept, address)
		}
	}
	return kept
}

func lostToRemoveDefault(address string) console.Problem {
	return console.Problem{
		Reason: "turning remove_default_node_pool on would delete " + address + ", which is called default-pool. The plan does not show that.",
		Remedies: []console.Remedy{
			{Sentence: "To keep the pool, leave remove_default_node_pool off. To delete it, take its resource out of the files."},
		},
	}
}

func (j *job) lostWithCluster(found *survey.Survey, step *plan.Step, lost []string) console.Problem {
	problem := console.Problem{
		Reason: "deleting the cluster " + step.ID.Cluster + " would delete " + console.Few(lost) + " with it. The plan does not show that.",
	}
	both := append([]string{step.Address()}, lost...)
	switch {
	case found.Destroying():
		problem.Remedies = []console.Remedy{{Sentence: "To destroy them together:", Command: j.commands.Destroying(both...)}}
	case step.Purpose == plan.Pruning:
		problem.Remedies = []console.Remedy{{Sentence: "Take them out of the files too, or keep the cluster."}}
	default:
		problem.Remedies = []console.Remedy{
			{Sentence: "Have each pool refer to its cluster by id, as in cluster = " + blockName(step.Address()) + ".id, and plan them together."},
			{Sentence: "Or replace them by name:", Command: j.commands.Replacing(both...)},
		}
	}
	return problem
}

// blockName returns how a resource is referred to inside its own module.
func blockName(address string) string {
	steps := model.SplitAddress(address)
	if len(steps) == 0 {
		return spec.ClusterType + ".NAME"
	}
	return steps[len(steps)-1].Name
}

// objectToNewDeletes keeps an approval given in advance from covering a delete that only a repair has led to.
func (j *job) objectToNewDeletes(found *survey.Survey, past *history) []console.Problem {
	if !found.Line.Unattended() || found.Plan.Origin == tool.Probed || past.consent.CoversDeletes(found.Plan.Plan) {
		return nil
	}
	const advice = "Read it above. If it is what you want:"
	switch {
	case found.Line.Subcommand == cmdline.Repair:
		// -target takes in whatever its targets depend on.
		return []console.Problem{{
			Reason:   "the plan that finishes the repairs also deletes something that they do not name.",
			Remedies: []console.Remedy{{Sentence: advice, Command: j.commands.Run(cmdline.Apply, found.Line.TargetFlags()...)}},
		}}
	case past.applied:
		return []console.Problem{{
			Reason:   "the plan that follows the repair deletes something that the first plan did not.",
			Remedies: []console.Remedy{{Sentence: advice, Command: j.commands.Again(found.Destroying())}},
		}}
	}
	return nil
}

func (j *job) objectToFindings(report check.Report) []console.Problem {
	if !report.Failed() {
		return nil
	}
	return []console.Problem{{
		Reason:   "the checks found " + text.Count(report.Count(check.Error), "error") + ".",
		Remedies: []console.Remedy{{Sentence: "If a check is mistaken, " + j.skipAdvice("CAUSE") + "."}},
	}}
}

func whyReplaced(s *survey.Subject) string {
	switch {
	case s.Change != nil && len(s.Change.ForcedBy()) > 0:
		return "a change to " + strings.Join(s.Change.ForcedBy(), ", ") + " forces replacement"
	case s.Named:
		return "you asked for that with -replace"
	case s.Change != nil && s.Change.Reason == "replace_by_triggers":
		return "of its replace_triggered_by"
	case s.State != nil && s.State.Tainted:
		return "it is tainted"
	}
	return "the provider cannot make the change in place"
}
