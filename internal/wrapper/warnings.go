package wrapper

import (
	"slices"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// warnings returns what is worth knowing about a plan but does not stop it.
func (j *job) warnings(found *survey.Survey, past *history) []console.Problem {
	var warnings []console.Problem
	if found.StateErr != nil {
		warnings = append(warnings, console.Problem{
			Reason: "Nothing can be repaired, because the state could not be read.", Facts: []string{tool.Reason(found.StateErr)},
		})
	}
	for _, s := range found.Subjects {
		switch {
		case s.Verdict.Finding == repair.Orphan:
			warnings = append(warnings, orphan(s))
		case s.Verdict.Finding == repair.KeptDefaultPool:
			warnings = append(warnings, keptDefaultPool(s, s.Verdict.Refusal.String()))
		case s.Verdict.Finding == repair.KeptBroken && !isBlockedByProtection(s) && !s.NeedsRepair():
			warnings = append(warnings, j.keptBroken(s, found.Moment))
		case ignoresDefaultPoolRemoval(s, past):
			warnings = append(warnings, keptDefaultPool(s, "remove_default_node_pool is in ignore_changes"))
		case replacesWhatMayRun(s) && j.options.Roll && s.ID.Pool != "":
			// Its pods are moved first, as the impact says.
		case replacesWhatMayRun(s) && found.Plan.Origin != tool.Probed:
			warnings = append(warnings, console.Problem{
				Reason: "This plan deletes and rebuilds " + s.Address + " (" + s.ID.Name() + "), and whatever runs on it, because " +
					whyReplaced(s) + ".",
			})
		case mayBeLostUnseen(s):
			warnings = append(warnings, console.Problem{
				Reason: "An earlier run may have created " + s.Address + ", and GKE cannot be read to find out.", Facts: []string{s.Status},
			})
		}
	}
	return warnings
}

func orphan(s *survey.Subject) console.Problem {
	problem := console.Problem{
		Reason:   "This state created " + s.ID.Path() + " as " + s.Address + ", but does not have it now. It still costs money.",
		Remedies: []console.Remedy{{Sentence: "Declare it again to have it imported, or delete it:", Command: console.DeleteWithGcloud(s.ID)}},
	}
	if s.Action != "" {
		problem.Remedies[0].Sentence = "The files protect it, so it is kept. Take its protection off and destroy again, or delete it:"
	}
	return problem
}

func keptDefaultPool(s *survey.Subject, reason string) console.Problem {
	return console.Problem{
		Reason: "The default-pool of " + s.Address + " is kept, because " + reason + ".",
		Remedies: []console.Remedy{
			{Sentence: "If nothing needs it, delete it:", Command: console.DeleteWithGcloud(s.ID.WithPool(spec.DefaultPoolName))},
		},
	}
}

// ignoresDefaultPoolRemoval reports whether the plan fails to take up a repair that was to remove the pool.
func ignoresDefaultPoolRemoval(s *survey.Subject, past *history) bool {
	return slices.Contains(past.repairs[s.Address], repair.RemoveDefaultPool) && s.DefaultPool.Exists && !s.RemovesDefaultPool
}

func replacesWhatMayRun(s *survey.Subject) bool {
	neverRan := s.Health == repair.Absent || (s.Health == repair.Broken && s.Create == repair.Failed)
	return s.Action == model.Replace && !s.NeedsRepair() && !neverRan && !isBlockedByProtection(s)
}

func mayBeLostUnseen(s *survey.Subject) bool {
	unreadable := s.Findable() && s.Health == repair.Unknown && s.Status != ""
	return s.State == nil && s.Lags() && unreadable
}
