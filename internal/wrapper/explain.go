package wrapper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/explain"
	"slipway/internal/health/probe"
	"slipway/internal/plan/gate"
	"slipway/internal/ui"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// explainFailure says what its words alone tell of a Terraform command that
// failed, and returns the exit code for it.
func (j *job) explainFailure(ctx context.Context, failure *tool.Failure) exit {
	code := exit(failure.Code)
	if failure.Hidden != "" {
		code = failed
	}
	if ctx.Err() != nil {
		return code
	}
	if failure.Hidden != "" {
		said := strings.TrimSpace(redact.String(text.Clean(failure.Text)))
		fmt.Fprintf(j.console.Err, "\n%s%s\n%s\n", console.Prefix, j.console.Style.Red(failure.Error()+":"), said)
		j.console.Diagnostic(failure.Error())
	}
	causes := explain.Text(failure.Text)
	switch {
	case failure.Locked():
		j.explainLock(failure)
	case slices.ContainsFunc(causes, isUnconfiguredProvider):
		j.showCauses(causes)
		j.explainUnconfiguredProvider()
	case len(explain.NetworksInUse(causes)) > 0:
		j.showCauses(causes)
		j.showBlockers(ctx, causes)
	case len(causes) > 0 && failure.Says("google", "Plugin did not respond"):
		j.showCauses(causes)
	}
	return code
}

// explainLock prints the command that would force the lock. Only the user can know that its holder is dead.
func (j *job) explainLock(failure *tool.Failure) {
	problem := console.Problem{Reason: "another run holds it, or was killed while holding it. slipway never forces a lock."}
	switch id := failure.LockID(); {
	case j.dir.Backend == "local":
		problem.Reason = "a process that is still running holds it. The lock goes when that process ends."
	case id != "":
		problem.Remedies = []console.Remedy{{Sentence: "If you are sure that no run is at work:", Command: j.commands.Plain("force-unlock", id)}}
	}
	j.console.Report(j.console.Style.Red("The state is locked:"), problem)
}

// explainApply ends a failed apply with its causes, what it has left, and the next step.
func (j *job) explainApply(ctx context.Context, result applied, after *survey.Survey, unsound survey.Subjects, past *history) error {
	deleted := result.before.Subjects.Where(func(s *survey.Subject) bool { return after != result.before && after.Deletes(s.Address) })
	mentioned := slices.Concat(after.Subjects, deleted).Where(func(s *survey.Subject) bool {
		return result.failure.Mentions(s.Address) && !slices.Contains(unsound, s) && past.repairs[s.Address] == nil
	})
	about := slices.Concat(unsound, mentioned)
	if len(about) == 0 || result.failure.Locked() {
		return result.failure
	}
	j.explainWork(ctx, result.failure.Text, about)
	for _, s := range unsound {
		j.console.Say("%s exists (%s), is kept for you to look into, and costs money.", s.Address, s.Status)
		j.adviseOnBroken(s)
	}
	return exit(result.failure.Code)
}

// adviseOnBroken says how to go on with something that the run leaves unsound.
func (j *job) adviseOnBroken(s *survey.Subject) {
	again := j.commands.Run(cmdline.Apply, j.commands.Line.TargetFlags()...)
	if s.Health != repair.Broken {
		j.console.Advise(console.Remedy{Sentence: "To carry on:", Command: again})
		return
	}
	decision := s.AskToRebuild(repair.BeforeApply)
	if decision == gate.Allowed {
		j.console.Advise(console.Remedy{Sentence: "Once the cause is mended, an apply within a day rebuilds it:", Command: again})
		return
	}
	kept := *s
	kept.Verdict.Refusal = decision
	j.console.Advise(j.keptBroken(&kept, repair.BeforeApply).Remedies...)
}

const (
	// mostExplained is how many failed subjects get the live checks that explain them.
	mostExplained = 3
	// recentEvidence is how far back errors are gathered that were not seen as they happened.
	recentEvidence = time.Hour
)

// explainWork shows the causes of a complaint about subjects, from its words,
// from the evidence gathered while they were watched, and from the project.
func (j *job) explainWork(ctx context.Context, complaint string, about survey.Subjects) {
	ctx, cancel := context.WithTimeout(ctx, survey.ReadTime)
	defer cancel()
	var causes []explain.Cause
	for _, s := range about[:min(len(about), mostExplained)] {
		for _, found := range explain.Failure(ctx, j.failedRun(ctx, complaint, s)) {
			repeated := slices.ContainsFunc(causes, func(c explain.Cause) bool { return c.Cause == found.Cause && c.Message == found.Message })
			if !repeated {
				causes = append(causes, found)
			}
		}
	}
	j.showCauses(causes)
}

func (j *job) failedRun(ctx context.Context, complaint string, s *survey.Subject) explain.Run {
	run := explain.Run{Error: complaint + "\n" + s.Complaint, ID: s.ID, Cluster: s.Live}
	run.Evidence, _ = j.cloud.Evidence(s.ID)
	if run.Cluster == nil && s.Cluster != nil {
		run.Cluster = s.Cluster.API
	}
	client, err := j.cloud.Client(ctx, s)
	if err != nil || !s.Findable() {
		return run
	}
	since := slices.MaxFunc([]time.Time{s.Created, time.Now().Add(-recentEvidence)}, time.Time.Compare)
	run.Client = client
	run.Evidence = slices.Concat(run.Evidence, probe.NewGatherer(client, s.ID, since).Gather(ctx, s.Live).New)
	return run
}

func (j *job) showCauses(causes []explain.Cause) {
	j.console.Heading("What went wrong:")
	ui.Causes(j.console.Err, j.console.Style, causes)
}
