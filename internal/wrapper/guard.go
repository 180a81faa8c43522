package wrapper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/gcp"
	typed "slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/ui"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/repair"
)

// objection is a reason not to go on, with the ways out.
type objection struct {
	reason   string
	facts    []string
	remedies []remedy
}

// remedy is a sentence, and the command that it introduces, if any.
type remedy struct{ sentence, command string }

// objections runs the checks, and returns every reason not to apply a plan and
// the repairs before it.
func (r *run) objections(ctx context.Context, p *plan, found subjects) ([]objection, error) {
	var all []objection
	if strangers := found.where(func(s *subject) bool { return s.verdict.Unproven }); len(strangers) > 0 && !r.Adopt {
		all = append(all, r.unproven(strangers))
	}
	for _, s := range found {
		switch {
		case s.verdict.Finding == repair.Unjudged:
			all = append(all, objection{
				reason:   s.label() + " was tainted by its create and may be healthy, but GKE cannot be read to find out.",
				facts:    repair.Evidence(s.Subject),
				remedies: []remedy{{"Run again once GKE can be read. To replace it whatever its health:", r.replacing(s)}},
			})
		case len(s.strays) > 0 && !slices.Contains(r.Skip, cause.AlreadyExists):
			all = append(all, r.strayed(s))
		case r.unattended() && s.verdict.Finding == repair.Doomed:
			all = append(all, r.misfit(s, "was imported, and this plan would replace it because of "+strings.Join(s.change.ForcedBy(), ", ")+"."))
		case r.unattended() && s.verdict.Has(repair.Import) && !s.verdict.Has(repair.Rebuild) && !r.destroying() && !s.Named && forcesReplacement(s.Differences):
			all = append(all, r.misfit(s, "differs from the plan, so importing it would lead to its replacement."))
		}
	}
	switch {
	case !r.unattended() || p.probe || r.consent.CoversDeletes(p.Plan):
	case r.line.Subcommand == cmdline.Repair:
		// -target takes in whatever its targets depend on.
		all = append(all, objection{
			reason:   "the plan that finishes the repairs also deletes something that they do not name.",
			remedies: []remedy{{"Read it above. If it is what you want:", r.command(false, cmdline.Apply, r.line.TargetFlags()...)}},
		})
	case r.applied:
		all = append(all, objection{
			reason:   "the plan that follows the repair deletes something that the first plan did not.",
			remedies: []remedy{{"Read it above. If it is what you want:", r.again(false)}},
		})
	}
	report, err := r.check(ctx, p, found)
	if report.Failed() {
		all = append(all, objection{
			reason:   "the checks found " + text.Count(report.Count(check.Error), "error") + ".",
			remedies: []remedy{{"If a check is mistaken, put --skip CAUSE before the subcommand.", ""}},
		})
	}
	return all, err
}

// check runs the checks on what the plan and the repairs will build or change.
func (r *run) check(ctx context.Context, p *plan, found subjects) (check.Report, error) {
	mended, work := map[string]bool{}, false
	for _, s := range found {
		mended[s.Address] = len(s.verdict.Repairs) > 0
		work = work || s.verdict.Has(repair.Rebuild) || s.Action != model.NoOp && s.Action != ""
		s.anticipate(r.destroying())
	}
	// A plan that Terraform refused is checked once the repairs let it be made.
	if !work || p.probe && (p.Errored || r.destroying()) {
		return check.Report{}, nil
	}
	loaded, err := r.stackOf(p)
	if err != nil {
		return check.Report{}, err
	}
	steps := typed.FromTerraform(loaded.Stack, engine.Survey(ctx, r.Connector, loaded.Stack))
	report := check.Run(ctx, loaded.Stack, steps, check.Options{Connector: r.Connector, Files: loaded.Files, Skip: r.Skip})
	report.Findings = slices.DeleteFunc(report.Findings, func(f check.Finding) bool {
		return mended[f.Address] && slices.Contains([]cause.ID{cause.AlreadyExists, cause.DeletionProtection, cause.StoredOperationStuck}, f.Cause)
	})
	fresh := report
	fresh.Findings = slices.DeleteFunc(slices.Clone(report.Findings), func(f check.Finding) bool { return !r.first(f.Address + f.Message) })
	fresh.Unchecked = slices.DeleteFunc(slices.Clone(report.Unchecked), func(u check.Unchecked) bool { return !r.first(string(u.Cause) + u.Reason) })
	if len(fresh.Findings)+len(fresh.Unchecked) > 0 {
		fmt.Fprintln(r.Err)
		ui.Findings(r.Err, r.style, fresh)
	}
	return report, context.Cause(ctx)
}

// anticipate shows the checks the plan as it will be after the repairs. What is
// imported or untainted is not built after all, and must not be counted twice.
func (s *subject) anticipate(destroying bool) {
	if s.cluster == nil || destroying {
		return
	}
	planned := s.cluster.Planned
	if s.pool != nil {
		planned = s.pool.Planned
	}
	switch {
	case s.verdict.Has(repair.Rebuild) && s.State != nil:
		planned.Action = model.Replace
	case s.verdict.Has(repair.Rebuild):
	case s.verdict.Has(repair.Import), s.verdict.Has(repair.Untaint), s.verdict.Has(repair.Complete):
		planned.Action = model.NoOp
	}
}

// remark says what is worth knowing about a plan but does not stop it.
func (r *run) remark(p *plan, found subjects) {
	for _, s := range found {
		switch {
		case s.verdict.Finding == repair.Orphan && r.first("orphan "+s.ID.Path()):
			r.warn("This state created %s as %s, but neither the state nor the files have it now. It still costs money. Declare it again to have it imported, or delete it:", s.ID.Path(), s.Address)
			r.showCommand(deleteCommand(s.ID))
		case slices.Contains(r.made[s.Address], repair.RemoveDefaultPool) && s.DefaultPool && !s.RemovesDefaultPool && r.first("ignored "+s.Address):
			r.warn("%s will not remove the default pool of %s, since remove_default_node_pool is in ignore_changes. To remove it:", r.product(), s.Address)
			r.showCommand(deleteCommand(s.ID.WithPool(spec.DefaultPoolName)))
		case s.Action == model.Replace && len(s.verdict.Repairs) == 0 && s.Health != repair.Broken && s.Health != repair.Absent && !p.probe:
			if why := s.whyReplaced(); r.first(s.Address + why) {
				r.warn("This plan deletes and rebuilds %s (%s), and whatever runs on it, because %s.", s.Address, s.ID.Name(), why)
			}
		case s.State == nil && s.Health == repair.Unknown && s.Lags() && s.findable() && s.Status != "" && r.first("unread "+s.Address):
			r.warn("An earlier run may have created %s, and GKE cannot be read to find out: %s", s.Address, s.Status)
		}
	}
}

func (s *subject) whyReplaced() string {
	if forced := s.change.ForcedBy(); len(forced) > 0 {
		return "a change to " + strings.Join(forced, ", ") + " forces replacement"
	}
	switch {
	case s.Named:
		return "you asked for that with -replace"
	case s.change.Reason == "replace_by_triggers":
		return "of its replace_triggered_by"
	case s.State != nil && s.State.Tainted:
		return "it is tainted"
	}
	return "the provider cannot make the change in place"
}

func deleteCommand(id spec.ID) string {
	words := []string{"gcloud", "container", "clusters", "delete", id.Cluster}
	if id.Pool != "" {
		words = []string{"gcloud", "container", "node-pools", "delete", id.Pool, "--cluster=" + id.Cluster}
	}
	return text.Command(append(words, "--location="+id.Location, "--project="+id.Project)...)
}

func (r *run) unproven(strangers subjects) objection {
	var addresses []string
	for _, s := range strangers {
		addresses = append(addresses, s.Address)
	}
	o := objection{
		reason: "nothing in the journal proves that this state created " + listed(addresses) + ".",
		remedies: []remedy{
			{"If the evidence above shows that it is yours, let slipway make the repairs:", r.again(true)},
			{"Or decide on each in turn:", r.command(false, cmdline.Repair)},
		},
	}
	if at := slices.IndexFunc(strangers, func(s *subject) bool { return s.verdict.Has(repair.Untaint) }); at >= 0 {
		o.remedies = append(o.remedies, remedy{"If you tainted it yourself and want it replaced:", r.replacing(strangers[at])})
	}
	o.remedies = append(o.remedies, remedy{"To leave it alone and go on, put --skip " + string(cause.AlreadyExists) + " before the subcommand.", ""})
	return o
}

func (r *run) strayed(s *subject) objection {
	o := objection{
		reason: "an earlier run was creating " + s.label() + ", and the state has lost the value that its name was made from, so this run would not find it.",
		remedies: []remedy{
			{"To keep it, put that value back (a random_id or random_string can be imported), or write the name out. The next apply then imports it.", ""},
			{"To start afresh, delete it, if it is yours:", deleteCommand(s.strays[0])},
			{"If it is someone else's, put --skip " + string(cause.AlreadyExists) + " before the subcommand.", ""},
		},
	}
	for _, id := range s.strays {
		o.facts = append(o.facts, "GKE: "+id.Path()+" was created after that run began, and is not in the state")
	}
	return o
}

func (r *run) misfit(s *subject, problem string) objection {
	return objection{
		reason: s.label() + " " + problem + " That needs more than an approval given in advance.",
		remedies: []remedy{
			{"To keep it, make the files match it, or list those arguments in ignore_changes.", ""},
			{"To replace it, name it:", r.replacing(s)},
		},
	}
}

func (r *run) unrecorded(err error) objection {
	return objection{
		reason:   "the journal cannot be written, and without it an interrupted create could be lost.",
		facts:    []string{gcp.Message(err)},
		remedies: []remedy{{"Mend that, or put --journal DIR or --journal gs://BUCKET/PREFIX before the subcommand.", ""}},
	}
}
