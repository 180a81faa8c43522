package tool

import (
	"bytes"
	"io"
	"slices"

	"slipway/internal/wrapper/cmdline"
)

// RunUsersCommand runs the user's command, with its own arguments and environment.
// onCreate, if not nil, is told each address that Terraform starts to create.
func (t *Tool) RunUsersCommand(onCreate func(address string)) error {
	t.Discard()
	return t.visible(t.Line.Args, t.Environ, t.Out, onCreate)
}

// Apply carries out a plan that line stands for. onCreate is as for RunUsersCommand.
func (t *Tool) Apply(line *cmdline.Line, plan *Plan, onCreate func(address string)) error {
	if plan.Origin != Shown {
		return t.RunUsersCommand(onCreate)
	}
	args := slices.Concat(line.Chdir(), []string{"apply"}, line.ApplyFlags())
	// The apply needs ephemeral variables and encryption keys again. It also
	// compares the plan with TF_VAR_ and the .tfvars files, which these may override.
	if vars := line.VarFlags(); len(vars) > 0 && t.accepts().varsWithSavedPlan {
		args = append(args, vars...)
	}
	environment := t.Environ
	if !t.environmentSuitsApply(line) {
		environment = withoutInjectedFlags(environment)
	}
	stdout, flush := t.applyOutput(line)
	defer flush()
	return t.visible(append(args, plan.Path), environment, stdout, onCreate)
}

// environmentSuitsApply reports whether the apply of a saved plan can run with
// TF_CLI_ARGS as it is, which is how provisioners should see it.
func (t *Tool) environmentSuitsApply(line *cmdline.Line) bool {
	injected := cmdline.Parse([]string{cmdline.Apply}, t.getenv)
	meantForIt := line.Subcommand == cmdline.Apply || t.getenv("TF_CLI_ARGS_apply") == ""
	return meantForIt && slices.Equal(injected.AllFlags(), injected.ApplyFlags())
}

// AnnouncesCreates reports whether Terraform says which resources it creates.
func (t *Tool) AnnouncesCreates() bool { return !t.Line.Bool("concise", false) }

// AnnouncesAtOnce reports whether slipway hears that as it happens. A script may hold output back.
func (t *Tool) AnnouncesAtOnce() bool { return t.AnnouncesCreates() && !t.Program.Script }

// ApplyIfIdle runs the user's apply with no way to approve it. Terraform then
// succeeds only if there is nothing to approve. done is false, and nothing is
// printed, if it is worth running the apply again in earnest.
func (t *Tool) ApplyIfIdle() (done bool, err error) {
	args := slices.Concat(t.Line.Chdir(), []string{"apply"}, t.Line.TypedFlags(), []string{"-auto-approve=false", "-input=false"})
	var stdout, stderr bytes.Buffer
	quiet := Tool{Program: t.Program, Line: t.Line, Supervisor: t.Supervisor, Err: &stderr}
	err = quiet.visible(args, t.Environ, &stdout, nil)
	if failure := AsFailure(err); failure != nil && !failure.Locked() && !failure.Halted() {
		return false, nil
	}
	_, _ = io.Copy(t.Err, &stderr)
	_, _ = io.Copy(t.Out, &stdout)
	return true, err
}
