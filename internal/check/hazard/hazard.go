// Package hazard says which workloads would suffer from a change to a running
// cluster. Each rule is a pure function of the change and of facts about what
// runs there. ReadAndJudge reads the facts that the change needs, and nothing else.
//
// GKE's own pods never cause a hazard: their owner is not the user.
package hazard

import (
	"cmp"
	"context"
	"slices"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

// Hazard is one way in which a change would hurt what runs on the cluster. Its
// text is safe to print.
type Hazard struct {
	Cause cause.ID
	// Pool is the live pool whose change brings it about, or "" for the cluster's.
	Pool string
	// Subject is what suffers, such as the NAMESPACE/NAME of a workload.
	Subject string
	// StopsDrain is true if slipway's own drain could not finish because of it.
	StopsDrain bool
	// DrainHelps is true if moving the pool's pods beforehand avoids it.
	DrainHelps bool
	// Message starts with the subject.
	Message string
	// Fix is prose, followed by commands on lines indented by two spaces.
	Fix string
}

// Result is what the rules found.
type Result struct {
	// Hazards has those that stop a drain first.
	Hazards []Hazard
	// Unchecked says, for each cause that could not be ruled out, why not.
	Unchecked map[cause.ID]string
}

// Stopping returns the hazards that would stop slipway's own drain.
func (r Result) Stopping() []Hazard {
	return slices.DeleteFunc(slices.Clone(r.Hazards), func(h Hazard) bool { return !h.StopsDrain })
}

// A rule finds the hazards of one cause.
type rule struct {
	cause cause.ID
	// applies reports whether a change could bring the hazard about.
	applies func(Change) bool
	// needs lists the facts without which the rule cannot tell.
	needs []workload.Part
	find  func(*scene) []Hazard
}

// withPods returns the parts that say which pods run on which pool, and more.
func withPods(more ...workload.Part) []workload.Part {
	return append([]workload.Part{workload.Nodes, workload.Pods}, more...)
}

var rules = []rule{
	{cause.PDBBlocksDrain, Change.movesPods, withPods(workload.Budgets), blockingBudgets},
	{cause.NoRoomForPods, Change.movesPods, withPods(), missingRoom},
	{cause.NodeSelectorLost, Change.changesPlacement, withPods(), lostSelectors},
	{cause.NodeSelectorLost, Change.movesPods, withPods(), lostNodeAgents},
	{cause.ZonalVolumeStranded, Change.movesPods, withPods(workload.Disks), strandedDisks},
	{cause.ReplicasGoTogether, Change.movesPods, withPods(workload.Budgets), replicasGoingTogether},
	{cause.ReplicasGoTogether, Change.addsEvictingTaint, withPods(), replicasEvictedByTaint},
	{cause.ReplicasGoTogether, Change.deletesCluster, withPods(), workloadsGoingWithCluster},
	{cause.NodeLocalData, Change.movesPods, withPods(), dataOnNodes},
	{cause.NodeLocalData, Change.movesPods, withPods(workload.Disks), localDisks},
	{cause.BarePod, Change.movesPods, withPods(), barePods},
	{cause.WebhookFailsClosed, Change.movesPods, withPods(workload.Budgets, workload.Webhooks), failingWebhooks},
	{cause.RetiredRegistry, Change.movesPods, withPods(), unpullableImages},
	{cause.DiskDriverOff, Change.movesPodsWithoutDiskDriver, withPods(workload.Disks), disksWithoutDriver},
	{cause.NetworkPolicyEnforced, Change.mayStartEnforcing, []workload.Part{workload.Nodes, workload.NetworkPolicies}, dormantPolicies},

	{cause.RemovedAPIInUse, Change.raisesMinor, []workload.Part{workload.DeprecatedAPIs}, removedAPIs},
	{cause.RemovedVolumeType, Change.raisesAnyMinor, withPods(), removedVolumeTypes},
	{cause.NodeSoftwareChanges, Change.changesNodeVersion, withPods(), runtimeSocketUsers},
	{cause.NodeSoftwareChanges, Change.changesNodeVersion, withPods(), newGPUDrivers},
	{cause.NodeSoftwareChanges, Change.leavesCgroupV1, withPods(), cgroupMigrations},
	{cause.VersionSkew, Change.raisesMinor, nil, trailingPools},
	{cause.ZonalControlPlane, Change.restartsControlPlane, nil, zonalControlPlane},
}

// Needs returns the facts that a change has to be judged by. With none, the
// Kubernetes API need not be asked.
func Needs(change Change) []workload.Part {
	var parts []workload.Part
	for _, r := range rules {
		if r.applies(change) {
			parts = append(parts, r.needs...)
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// ReadAndJudge reads what runs on the cluster, if the change needs that, and judges
// the change. A cluster that does not answer within three seconds leaves its
// causes unchecked.
func ReadAndJudge(ctx context.Context, tokens kube.Tokens, change Change) Result {
	parts := Needs(change)
	if len(parts) == 0 {
		return Judge(change, &workload.Facts{})
	}
	client, err := kube.Connect(ctx, change.Cluster, tokens)
	if err != nil {
		return Blind(change, err)
	}
	defer client.Close()
	return Judge(change, workload.Read(ctx, client, parts...))
}

// Blind judges a change by the rules that need no facts. The others are left
// unchecked, for the reason given.
func Blind(change Change, why error) Result {
	facts := &workload.Facts{Unread: map[workload.Part]error{}}
	for _, part := range Needs(change) {
		facts.Unread[part] = why
	}
	return Judge(change, facts)
}

// Judge applies every rule that the change calls for.
func Judge(change Change, facts *workload.Facts) Result {
	result := Result{Unchecked: map[cause.ID]string{}}
	scene := newScene(change, facts)
	for _, r := range rules {
		if !r.applies(change) {
			continue
		}
		if err := firstUnread(facts, r.needs); err != nil {
			result.Unchecked[r.cause] = kube.Reason(err)
			continue
		}
		for _, hazard := range onePerSubject(r.find(scene)) {
			hazard.Cause = r.cause
			hazard.Message = text.Line(hazard.Subject + ": " + hazard.Message)
			hazard.Subject, hazard.Fix = text.Line(hazard.Subject), text.Clean(hazard.Fix)
			result.Hazards = append(result.Hazards, hazard)
		}
	}
	slices.SortStableFunc(result.Hazards, stoppingFirst)
	return result
}

func firstUnread(facts *workload.Facts, parts []workload.Part) error {
	for _, part := range parts {
		if err := facts.Unread[part]; err != nil {
			return err
		}
	}
	return nil
}

// onePerSubject keeps the gravest hazard of each subject. A rule may report
// every pod of a workload.
func onePerSubject(hazards []Hazard) []Hazard {
	slices.SortStableFunc(hazards, func(a, b Hazard) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), stoppingFirst(a, b)) })
	return slices.CompactFunc(hazards, func(a, b Hazard) bool { return a.Subject == b.Subject })
}

func stoppingFirst(a, b Hazard) int {
	switch {
	case a.StopsDrain == b.StopsDrain:
		return 0
	case a.StopsDrain:
		return -1
	}
	return 1
}

// kubectl returns a command for the end of a fix.
func kubectl(words ...string) string {
	return "\n  " + text.Line(text.Command(append([]string{"kubectl"}, words...)...))
}
