package wrapper

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/survey"
)

// Each start of Terraform and its providers costs about half of a small apply.
// In the two cases here slipway needs no plan, so Terraform is started only once.

// isPlainApply reports whether a line applies the whole configuration, unasked,
// with nothing left over from an earlier run.
func (j *job) isPlainApply(line *cmdline.Line) bool {
	special := line.SavedPlan() != "" || line.Destroys() || line.Narrowed() || line.Value("replace") != ""
	asksForMore := j.options.Adopt || j.options.Roll
	return line.AutoApprove() && !special && !asksForMore && !j.journal.HasOpen()
}

// applyIfUnchanged tries an apply that cannot be approved, if nothing has been
// edited since the last one. A wrong guess costs one plan, and changes nothing.
func (j *job) applyIfUnchanged(line *cmdline.Line) (done bool, err error) {
	// Output is held until the end, which a person at a terminal would notice.
	mayBeTried := !line.JSON() && !j.tool.Program.Script && line.Splittable()
	if j.tool.OnTerminal || !mayBeTried || !j.isPlainApply(line) {
		return false, nil
	}
	if !j.uneditedSince(j.lastApplied(), line) || j.mayBeStuck(line) {
		return false, nil
	}
	return j.tool.ApplyIfIdle()
}

// uneditedSince reports whether no input that slipway can date is newer than a time.
func (j *job) uneditedSince(applied time.Time, line *cmdline.Line) bool {
	edited, err := j.dir.LastEdited()
	if err != nil || applied.IsZero() || edited.After(applied) || line.Value("var") != "" {
		return false
	}
	return !slices.ContainsFunc(line.InputFiles(), func(path string) bool { return modified(j.dir.Resolve(path)).After(applied) })
}

// modified returns when the file at path was written, or the zero Time.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// lastApplied returns when this state was last applied, or the zero Time if that
// is not known. A local state has its own date, and a remote one has a mark.
func (j *job) lastApplied() time.Time {
	if j.dir.StateFile == "" {
		return modified(j.appliedMark())
	}
	if !j.dir.StateMentionsGKE() {
		return time.Time{}
	}
	return modified(j.dir.StateFile)
}

// appliedMark returns the path of the file that dates a remote state's last apply, or "".
func (j *job) appliedMark() string {
	home, err := j.options.Home()
	if err != nil || j.dir.StateFile != "" {
		return ""
	}
	return filepath.Join(home, "applied", j.stateKey())
}

// noteApplied dates an apply that has succeeded. Without the mark, a later run only takes longer.
func (j *job) noteApplied(found *survey.Survey) {
	switch mark := j.appliedMark(); {
	case mark == "":
	case found.Destroying() || found.Line.Narrowed():
		_ = os.Remove(mark)
	default:
		_ = private.Write(mark, nil)
	}
}

// applyIfFirstBuild checks a first build from the files, and runs the user's
// command as typed. It returns the line to plan next, or nil when the run is over.
// Only a real plan can stop a run, so any objection leads to one.
func (j *job) applyIfFirstBuild(ctx context.Context, line *cmdline.Line, past *history) (next *cmdline.Line, err error) {
	if !j.isPlainApply(line) || j.dir.StateMentionsGKE() || !j.lastApplied().IsZero() {
		return line, nil
	}
	found := j.surveyor.FirstBuild(ctx, line, j.vars())
	if found == nil {
		return line, nil
	}
	inspection := j.inspect(ctx, found, past)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(inspection.objections) > 0 {
		return line, nil
	}
	j.show(inspection, repairsFirst)
	result, err := j.applyWithAdvice(ctx, found, inspection, past)
	if err != nil {
		return nil, err
	}
	return j.verify(ctx, result, past)
}
