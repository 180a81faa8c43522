package wrapper

import (
	"slices"

	"slipway/internal/cause"
	"slipway/internal/explain"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
)

// A kubernetes, helm or kubectl provider takes its host from a cluster. When a
// plan replaces that cluster the host is unknown, and the provider dials
// localhost. Its error ends the plan, and so hides the replacement.

func isUnconfiguredProvider(c explain.Cause) bool { return c.Cause == cause.KubeProviderUnconfigured }

// explainUnconfiguredProvider plans the clusters alone, which needs no other
// provider, and says what the failed plan would have done to them.
func (j *job) explainUnconfiguredProvider() {
	clusters := j.clustersInState()
	if len(clusters) == 0 {
		return
	}
	probe, err := j.tool.Probe(j.tool.Line.Targeting(clusters))
	if err != nil {
		return // The cause has been shown, and its fix says how to look by hand.
	}
	for _, change := range probe.Changes {
		if !change.Managed || change.Type != spec.ClusterType || change.Deposed != "" {
			continue
		}
		if problem, found := j.hiddenChange(change); found {
			j.console.Report(j.console.Style.Red("What that error hides:"), problem)
		}
	}
}

// clustersInState returns the addresses of the state's clusters, or none if it cannot be read.
func (j *job) clustersInState() []string {
	current, err := j.tool.State()
	if err != nil {
		return nil
	}
	var addresses []string
	for _, instance := range current.Instances {
		if instance.Type == spec.ClusterType {
			addresses = append(addresses, instance.Address)
		}
	}
	return addresses
}

// hiddenChange describes a change of a cluster that can leave a provider without a host.
func (j *job) hiddenChange(change *planfile.Change) (problem console.Problem, found bool) {
	target := "-target=" + change.Address
	subject := &survey.Subject{Change: change}
	subject.Named = slices.Contains(j.tool.Line.Values("replace"), change.Address)
	subject.State = &repair.Stored{Tainted: change.Reason == "replace_because_tainted"}
	switch {
	case change.Action() == model.Delete:
		problem.Reason = change.Address + " would be deleted, since the files no longer declare it."
		problem.Remedies = []console.Remedy{{
			Sentence: "If it is to go, put it back for now. Destroy what runs in it, or take that out of the state, and then remove it.",
		}}
	case change.Action() == model.Replace, subject.Named:
		problem.Reason = change.Address + " would be replaced, with everything that runs in it, because " + whyReplaced(subject) + "."
		problem.Remedies = []console.Remedy{{
			Sentence: "To keep the cluster, undo that. To see its plan alone:",
			Command:  j.commands.Run(cmdline.Plan, append(j.tool.Line.Flags("replace"), target)...),
		}}
	case change.Action() == model.Update:
		problem.Reason = change.Address + " would only be changed in place, but any data source that reads it must wait for that."
		problem.Remedies = []console.Remedy{{
			Sentence: "Apply the cluster alone, and then the rest:", Command: j.commands.Run(cmdline.Apply, target),
		}}
	default:
		return problem, false
	}
	return problem, true
}
