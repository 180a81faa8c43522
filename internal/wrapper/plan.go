package wrapper

import (
	"context"
	"os"
	"regexp"
	"slices"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// plan makes the plan that a line stands for, and surveys it. If a fault that
// can be repaired keeps Terraform from planning, it surveys a probe instead.
func (j *job) plan(ctx context.Context, line *cmdline.Line, past *history) (*survey.Survey, error) {
	if j.mayBeStuck(line) {
		found, err := j.surveyProbe(ctx, line, nil)
		if err != nil || found.Stuck() {
			return found, err
		}
	}
	plan, err := j.tool.Plan(line)
	if failure := tool.AsFailure(err); failure != nil && ctx.Err() == nil {
		return j.afterRefusal(ctx, line, failure)
	}
	if err != nil {
		return nil, err
	}
	if plan.Idle && !j.journal.HasOpen() && !j.options.Roll {
		// Reading the plan would start every provider, only to show nothing.
		return j.surveyor.Before(ctx, line, plan)
	}
	if err := j.tool.Read(plan); err != nil {
		return j.unread(ctx, line, plan, past, err)
	}
	return j.surveyor.Before(ctx, line, plan)
}

// unread goes on without a plan that Terraform has made but slipway cannot read.
func (j *job) unread(ctx context.Context, line *cmdline.Line, plan *tool.Plan, past *history, err error) (*survey.Survey, error) {
	if ctx.Err() != nil || past.changedSomething() {
		// After a repair, nothing but the plan shows that it has had its effect.
		return nil, err
	}
	why := obstacle("the plan could not be read: " + tool.Reason(err))
	if plan.Origin != tool.Shown {
		return nil, why
	}
	plan.Unread = true
	return &survey.Survey{Line: line, Plan: plan, Moment: survey.MomentOf(line, plan)}, noteObstacle(j.console, j.options, line, why)
}

// afterRefusal looks for a repair that would let Terraform plan.
func (j *job) afterRefusal(ctx context.Context, line *cmdline.Line, refusal *tool.Failure) (*survey.Survey, error) {
	if refusal.Says(spec.ClusterType, spec.PoolType) && j.stateHolds((*repair.Stored).Faulty) {
		found, err := j.surveyProbe(ctx, line, refusal)
		if err != nil || len(found.Repairs()) > 0 {
			return found, err
		}
	}
	if refusal.Hidden != "" && !refusal.Locked() {
		// The user's own command will fail in its own words, or else succeed.
		return nil, obstacle("slipway's own plan failed")
	}
	return nil, refusal
}

// surveyProbe surveys a probe. refusal is why Terraform made no real plan, or nil.
func (j *job) surveyProbe(ctx context.Context, line *cmdline.Line, refusal *tool.Failure) (*survey.Survey, error) {
	probe, err := j.tool.Probe(line)
	if err != nil {
		return nil, err
	}
	switch {
	case probe.Refusal == nil:
		probe.Refusal = refusal
	case refusal != nil:
		probe.Refusal.Text += refusal.Text
	}
	return j.surveyor.Before(ctx, line, probe)
}

// mayBeStuck reports whether the state holds an operation that a plan would try
// to resume. It reads a remote state only if there is reason to think so.
func (j *job) mayBeStuck(line *cmdline.Line) bool {
	if line.SavedPlan() != "" || !line.Bool("refresh", true) {
		return false
	}
	local, _ := os.ReadFile(j.dir.StateFile)
	if !j.journal.HasOpen() && !regexp.MustCompile(`"operation": ?"[^"]`).Match(local) {
		return false
	}
	return j.stateHolds(func(stored *repair.Stored) bool { return stored.Operation != "" })
}

// stateHolds is false if the state cannot be read, which a plan will then report.
func (j *job) stateHolds(match func(*repair.Stored) bool) bool {
	current, err := j.tool.State()
	if err != nil {
		return false
	}
	for _, stored := range repair.StoredIn(current) {
		if match(stored) {
			return true
		}
	}
	return false
}

// overtaken reports whether another run has created what the plan would, since it
// was made. Terraform holds its lock from plan to apply, so it never meets that.
// It is asked only where slipway would otherwise stop or repair.
func (j *job) overtaken(found *survey.Survey, inspection inspection) bool {
	creating := found.Subjects.Where(func(s *survey.Subject) bool { return s.Action == model.Create })
	alarmed := len(inspection.objections)+len(inspection.repairs) > 0
	if !alarmed || len(creating) == 0 || found.Plan.Origin == tool.Saved || found.Line.Value("lock-timeout") == "" {
		return false
	}
	// A probe waits for the lock, and so for the other run to end.
	probe, err := j.tool.Probe(found.Line)
	if err != nil {
		return false
	}
	held := map[string]bool{}
	for _, change := range probe.Changes {
		held[change.Address] = change.Action() != model.Create
	}
	if !creating.Any(func(s *survey.Subject) bool { return held[s.Address] }) {
		return false
	}
	j.console.Say(overtakenNote)
	return true
}

const overtakenNote = "Another run has changed the state since that plan was made. Planning again."

// prerequisites deals with a kill that lost more than the cluster. While something
// that it refers to is still to be created, a plan can only assume that an imported
// cluster must be replaced. It returns the line that applies those resources, or nil.
func (j *job) prerequisites(found *survey.Survey, past *history) *cmdline.Line {
	waiting := found.Subjects.Where(func(s *survey.Subject) bool {
		return s.Verdict.Finding == repair.ReplacesImport && s.Change != nil && s.Change.ForcedByUnknowns()
	}).Addresses()
	if len(waiting) == 0 || len(found.Repairs()) > 0 || found.Plan.Origin == tool.Saved || past.triedPrerequisites {
		return nil
	}
	past.triedPrerequisites = true
	probe, err := j.tool.Probe(found.Line.Targeting(waiting))
	if err != nil {
		return nil
	}
	var first []string
	for _, change := range probe.Changes {
		if change.Managed && !spec.IsGKE(change.Type) && change.Action() != model.NoOp {
			first = append(first, change.Address)
		}
	}
	if len(first) == 0 {
		return nil
	}
	j.console.Say("That plan is set aside: it would replace %s only because %s must be applied first. Doing that now.",
		console.Few(waiting), console.Few(slices.Compact(first)))
	return found.Line.Targeting(first).WithoutReplacing(func(string) bool { return true })
}

// applyPrerequisites applies a line from prerequisites. What the run has built is verified later.
func (j *job) applyPrerequisites(ctx context.Context, line *cmdline.Line, past *history) error {
	built := past.built
	past.built = map[string]*survey.Subject{}
	defer func() { past.built = built }()
	return j.applyInRounds(ctx, line, past)
}
