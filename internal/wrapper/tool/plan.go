package tool

import (
	"bytes"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"slipway/internal/load"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/cmdline"
)

// Origin is how a plan came about.
type Origin int

// The origins.
const (
	// Shown was made in the user's sight. An apply applies that very plan.
	Shown Origin = iota
	// Rehearsed was made out of sight. The user's command, as typed, makes its own.
	Rehearsed
	// Foreseen was not made at all, because the files say what it would hold. The
	// user's command, as typed, makes its own.
	Foreseen
	// Saved is the file that the user gave to apply.
	Saved
	// Probed was made out of sight and without reading any resource, only to
	// learn what is declared. It is never applied.
	Probed
)

// Plan is a plan that Terraform has made.
type Plan struct {
	// Plan is empty until Read fills it.
	*planfile.Plan
	Origin Origin
	Path   string
	// Idle is true if Terraform's exit code says that there is nothing to do.
	Idle bool
	// Unread is true if Terraform could not show it.
	Unread bool
	// Partial is true if a resource may be declared and yet not be in it.
	Partial bool
	// Refusal is the failure of a probe, or of the plan that a probe stands in for.
	Refusal *Failure
}

// ChangesPending is the exit code of a plan with changes, under -detailed-exitcode.
const ChangesPending = 2

// Splits reports whether an apply runs as a plan and then the apply of that
// plan. If not, it runs as typed, after a rehearsal.
func (t *Tool) Splits(line *cmdline.Line) bool {
	switch {
	case t.MustSplit, line.Derived:
		return true
	case t.Program.Script:
		// A script may record, add to or react to each call, so it gets only the user's.
		return false
	case line.Subcommand == cmdline.Plan:
		return true
	case line.Subcommand == cmdline.Destroy && t.getenv("TF_CLI_ARGS_apply") != "":
		// Those flags are not meant for a destroy, but a provisioner must still see the variable.
		return false
	}
	return line.Splittable()
}

// Plan makes the plan that a command line stands for.
func (t *Tool) Plan(line *cmdline.Line) (*Plan, error) {
	switch {
	case line.SavedPlan() != "":
		return &Plan{Plan: new(planfile.Plan), Origin: Saved, Path: t.Dir.Resolve(line.SavedPlan()), Partial: true}, nil
	case t.Splits(line):
		return t.planInSight(line)
	}
	return t.rehearse(line)
}

func (t *Tool) planInSight(line *cmdline.Line) (*Plan, error) {
	plan := &Plan{Plan: new(planfile.Plan), Origin: Shown, Path: t.Dir.Resolve(line.Value("out")), Partial: line.Narrowed()}
	args := slices.Concat(line.Chdir(), []string{"plan"}, t.answerFlags(), line.PlanFlags(), []string{"-detailed-exitcode"})
	environment := withoutInjectedFlags(t.Environ)
	if line.Value("out") == "" {
		var err error
		plan.Path, err = t.Scratch.File("tfplan", nil)
		if err != nil {
			return nil, err
		}
		args = append(args, "-out="+plan.Path)
		// This silences Terraform's advice on how to apply slipway's file.
		environment = append(environment, "TF_IN_AUTOMATION=1")
	}
	stdout, flush := t.planOutput(line)
	err := t.visible(args, environment, stdout, nil)
	flush()
	if failure := AsFailure(err); failure != nil && failure.Code == ChangesPending {
		return plan, nil
	}
	// Some scripts turn exit code 2 into 0.
	plan.Idle = !t.Program.Script
	return plan, err
}

// rehearse makes the plan out of sight. Its output is held, in case slipway has
// to show what it objects to.
func (t *Tool) rehearse(line *cmdline.Line) (*Plan, error) {
	path, err := t.Scratch.File("tfplan", nil)
	if err != nil {
		return nil, err
	}
	args := append(line.RehearsalFlags(), "-detailed-exitcode", "-out="+path)
	output, err := t.hidden(hiddenCall{command: []string{"plan"}, args: args})
	failure := AsFailure(err)
	pending := failure != nil && failure.Code == ChangesPending
	if err != nil && !pending {
		return nil, err
	}
	t.held = output
	idle := !pending && !t.Unseen.Script
	return &Plan{Plan: new(planfile.Plan), Origin: Rehearsed, Path: path, Idle: idle, Partial: line.Narrowed()}, nil
}

// Probe makes and reads a plan that reads no resource, so that a stored operation
// cannot stop it. If Terraform refuses it, the plan is partial or empty and has
// its Refusal. Only a held lock, or an interrupt, is an error.
func (t *Tool) Probe(line *cmdline.Line) (*Plan, error) {
	path, err := t.Scratch.File("probe.tfplan", nil)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(t.answerFlags(), line.ProbeFlags(), []string{"-out=" + path})
	_, err = t.hidden(hiddenCall{command: []string{"plan"}, args: args})
	refusal := AsFailure(err)
	if err != nil && (refusal == nil || refusal.Locked()) {
		return nil, err
	}
	plan := &Plan{Plan: new(planfile.Plan), Origin: Probed, Path: path, Partial: line.Narrowed() || refusal != nil, Refusal: refusal}
	if info, _ := os.Stat(path); info == nil || info.Size() == 0 {
		return plan, nil // Terraform gave up before it had any plan to write.
	}
	if err := t.Read(plan); err != nil && refusal == nil {
		return nil, err
	}
	return plan, nil
}

// Read fills a plan with what `show -json` says of it. That starts every provider.
func (t *Tool) Read(plan *Plan) error {
	args := slices.Concat([]string{"-json"}, t.staticVarFlags(), []string{plan.Path})
	output, err := t.hidden(hiddenCall{command: []string{"show"}, args: args})
	if err != nil {
		return err
	}
	read, err := planfile.ReadWhole(bytes.NewReader(output), load.Keep)
	if err != nil {
		return err
	}
	plan.Plan, plan.Partial = read, plan.Partial || read.Errored
	return t.keepAnswers(plan)
}

// keepAnswers saves the variables that a plan may have prompted for. A saved
// plan's are kept too, since the line that applies it need not repeat them.
func (t *Tool) keepAnswers(plan *Plan) error {
	mayPrompt := plan.Origin == Shown && t.Line.Bool("input", true) && !t.Line.JSON()
	// Where they would be on a disk in the clear, a later plan has to do without.
	mayKeep := t.Scratch.InMemory || !t.Dir.Encrypted()
	if t.answers != "" || !mayKeep || (!mayPrompt && plan.Origin != Saved) {
		return nil
	}
	file := hclwrite.NewEmptyFile()
	for _, variable := range plan.GivenVariables() {
		if variable.Value.IsWhollyKnown() && (variable.Required || plan.Origin == Saved) {
			file.Body().SetAttributeValue(variable.Name, variable.Value)
		}
	}
	if len(file.Body().Attributes()) == 0 {
		return nil
	}
	var err error
	t.answers, err = t.Scratch.File("answers.tfvars", file.Bytes())
	return err
}

// Destroys reports whether a plan was made in destroy mode. `show -json` does not
// say, but only in that mode does it give no reason for a delete.
func (p *Plan) Destroys() bool {
	deletes := false
	for _, change := range p.Changes {
		switch {
		case !change.Managed || change.Deposed != "" || !change.Pending():
		case change.Action() != model.Delete || change.Reason != "":
			return false
		default:
			deletes = true
		}
	}
	return deletes
}
