package wrapper

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"slipway/internal/load"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/changes"
	"slipway/internal/wrapper/stateedit"
	"slipway/internal/wrapper/workdir"
)

// plan is a plan that Terraform has made.
type plan struct {
	*changes.Plan
	path string
	// probe is true for a plan made only to be read, which is never applied.
	probe bool
	// partial is true if a resource may be declared and yet not be in it.
	partial bool
	// refusal is what Terraform said of the plan that a probe stands in for.
	refusal string

	json   []byte
	loaded *load.Loaded
}

// stackOf returns the clusters and pools that a plan wants, and how to reach them.
func (r *run) stackOf(p *plan) (*load.Loaded, error) {
	if p.loaded != nil {
		return p.loaded, nil
	}
	read := new(planfile.Plan)
	if p.json != nil {
		var err error
		if read, err = planfile.Read(bytes.NewReader(p.json), load.Keep); err != nil {
			return nil, err
		}
	}
	options := load.Options{Dir: r.folder(), Environ: r.Environ, Simulated: r.Connector.Simulated}
	if r.varFile != "" {
		options.Vars = []eval.Var{{File: r.varFile}}
	}
	// Terraform has accepted the files, so what slipway makes of them stops nothing.
	p.loaded, _ = load.FromPlan(read, options)
	return p.loaded, nil
}

// folder is the working directory as the user would write it.
func (r *run) folder() string {
	if r.line.Dir == "" {
		return "."
	}
	return r.line.Dir
}

// show reads the plan file at path.
func (r *run) show(path string) (*plan, error) {
	shown, err := r.helper(call{}, []string{"show", "-json"}, path)
	if err != nil {
		return nil, err
	}
	read, err := changes.Read(shown.stdout)
	if err != nil {
		return nil, err
	}
	if r.varFile == "" && len(read.Variables) > 0 {
		content, err := read.VarFile()
		if err == nil {
			r.varFile, err = r.scratch.File("planned.tfvars.json", content)
		}
		if err != nil {
			return nil, err
		}
	}
	return &plan{Plan: read, path: path, json: shown.stdout, partial: read.Errored || r.line.Narrowed()}, nil
}

// withVariables adds to a plan's flags the values that an earlier plan prompted for.
func (r *run) withVariables(flags []string) []string {
	if r.varFile != "" {
		flags = append(flags, "-var-file="+r.varFile)
	}
	return flags
}

// makePlan runs the plan that the command line stands for, in the user's sight.
func (r *run) makePlan() (*plan, error) {
	c := call{args: append([]string{"plan"}, r.withVariables(r.line.PlanFlags())...), stdin: r.In, stdout: r.planOutput()}
	path := r.dir.Resolve(r.line.Value("out"))
	if r.line.Value("out") == "" {
		var err error
		if path, err = r.scratch.File("tfplan", nil); err != nil {
			return nil, err
		}
		// The variable silences Terraform's advice on how to apply our file.
		c.args, c.environ = append(c.args, "-out="+path), []string{"TF_IN_AUTOMATION=1"}
	}
	c.args = append(c.args, "-detailed-exitcode")
	made, err := r.terraform(c)
	pending := exit(made.code) == changesPending
	if err != nil && !pending {
		return nil, err
	}
	if !r.line.Bool("detailed-exitcode", false) {
		made.code = 0
	}
	r.lastPlan = &made
	if !pending && r.allIsWell(path) {
		return &plan{Plan: new(changes.Plan), path: path}, nil
	}
	return r.show(path)
}

// allIsWell spares the commonest run, in which Terraform finds nothing to do,
// the cost of `show`, which starts every provider. The file must agree with the
// exit code, because some wrappers turn 2 into 0.
func (r *run) allIsWell(path string) bool {
	file := workdir.ReadPlanFile(path)
	if !file.Idle || r.destroying() || len(r.openEntries()) > 0 {
		return false
	}
	refreshed, err := stateedit.Parse(file.State)
	if err != nil {
		return false
	}
	for _, instance := range refreshed.Instances {
		if stateedit.Unfinished(instance.Attributes()) {
			return false
		}
	}
	return true
}

// probe makes a plan that nobody sees, to learn what is declared and how to
// reach it. It reads no resource, so a stored operation cannot stop it. If it
// fails for another reason than the lock, the plan is partial or empty, and
// comes with the error.
func (r *run) probe() (*plan, error) {
	path, err := r.scratch.File("probe.tfplan", nil)
	if err != nil {
		return nil, err
	}
	_, err = r.terraform(call{args: slices.Concat([]string{"plan"}, r.withVariables(r.line.ProbeFlags()), []string{"-out=" + path})})
	if failed, ok := errors.AsType[*failure](err); err != nil && (!ok || failed.locked()) {
		return nil, err
	}
	p := &plan{Plan: new(changes.Plan)}
	if info, _ := os.Stat(path); info != nil && info.Size() > 0 {
		shown, showErr := r.show(path)
		if showErr == nil {
			p = shown
		} else if err == nil {
			return nil, showErr
		}
	}
	p.probe, p.partial = true, p.partial || err != nil
	return p, err
}

// mayBeStuck reports whether the state holds an operation that a plan would try
// to resume. It asks Terraform only if there is reason to think so.
func (r *run) mayBeStuck() bool {
	suspect := len(r.openEntries()) > 0
	if !suspect && r.dir.StateFile != "" {
		content, _ := os.ReadFile(r.dir.StateFile)
		suspect = stateedit.MayHoldOperation(content)
	}
	return suspect && r.stateHolds(func(i *stateedit.Instance) bool { return i.Operation != "" })
}

func faulty(i *stateedit.Instance) bool { return i.Operation != "" || i.Tainted }

// stateHolds is false if the state cannot be read, which a plan will then report.
func (r *run) stateHolds(match func(*stateedit.Instance) bool) bool {
	if pulled, err := r.pull(); err == nil {
		for _, instance := range pulled.Instances {
			if match(instance) {
				return true
			}
		}
	}
	return false
}

// assess makes the next plan and surveys it. If a fault that can be repaired
// keeps Terraform from planning, the plan is a probe.
func (r *run) assess(ctx context.Context) (*plan, subjects, error) {
	if r.line.Operand != "" {
		p, err := r.show(r.dir.Resolve(r.line.Operand))
		if err != nil {
			return nil, nil, err
		}
		p.partial = true
		found, err := r.survey(ctx, p)
		return p, found, err
	}

	if r.line.Bool("refresh", true) && r.mayBeStuck() {
		if p, found, err := r.assessUnplanned(ctx, ""); err != nil || found.stuck() {
			return p, found, err
		}
	}
	p, err := r.makePlan()
	r.state = nil // Whoever held the lock before the plan may have written it.
	if err == nil {
		found, err := r.survey(ctx, p)
		return p, found, err
	}
	failed, ok := errors.AsType[*failure](err)
	if !ok || failed.command != "" || ctx.Err() != nil || !strings.Contains(failed.errors, "google_container_") || !r.stateHolds(faulty) {
		return nil, nil, err
	}
	if p, found, probeErr := r.assessUnplanned(ctx, failed.errors); probeErr != nil || len(found.repairable()) > 0 {
		return p, found, probeErr
	}
	return nil, nil, err
}

// assessUnplanned surveys a probe. refusal is what Terraform said of the real plan.
func (r *run) assessUnplanned(ctx context.Context, refusal string) (*plan, subjects, error) {
	p, err := r.probe()
	if p == nil {
		return nil, nil, err
	}
	if failed, ok := errors.AsType[*failure](err); ok {
		refusal += failed.errors
	}
	p.refusal = refusal
	found, err := r.survey(ctx, p)
	return p, found, err
}
