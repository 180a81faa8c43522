package wrapper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/owner"
	"slipway/internal/tf/state"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/consent"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
)

// repair makes approved repairs. Each step is one Terraform command under the
// state's lock, and leaves things so that the next run can take the rest.
func (j *job) repair(ctx context.Context, found *survey.Survey, repairs survey.Subjects, past *history) error {
	for _, s := range repairs {
		for _, kind := range s.Verdict.Repairs {
			if slices.Contains(past.repairs[s.Address], kind) {
				return fmt.Errorf("%s needs the repair %q again, which this run has already made", text.Line(s.Address), kind)
			}
		}
	}
	j.tool.Discard()
	j.record(ctx, repairs.RepairEntries())
	if err := j.backUp(found.State); err != nil {
		return fmt.Errorf("backing up the state, so nothing was repaired: %w", err)
	}

	// Edits go first, and onto the very state that the verdicts rest on. A stored
	// operation would also trip up the commands that follow.
	err := j.repairHeld(found, repairs.Where(func(s *survey.Subject) bool { return s.State != nil }))
	if err == nil {
		err = j.repairMissing(found, repairs.Needing(repair.Import))
	}
	if failure := tool.AsFailure(err); failure != nil {
		code := j.explainFailure(ctx, failure)
		j.console.Say("The repair is unfinished, and nothing is lost. To take it up again:")
		j.console.Suggest(j.commands.Again(found.Destroying()))
		return code
	}
	if err != nil {
		return err
	}
	for _, s := range repairs {
		past.noteRepaired(s, found.Destroying())
		j.console.Say("Repaired %s.", s.Address)
	}
	return nil
}

// afterRepair returns the line to plan next, once the state has been repaired.
func (j *job) afterRepair(line *cmdline.Line, past *history) (*cmdline.Line, error) {
	if saved := line.SavedPlan(); saved != "" {
		return nil, j.stop(past, console.Problem{
			Reason: "the repair changed the state, so the saved plan " + saved + " is out of date.",
			Remedies: []console.Remedy{{
				Sentence: "Plan again, with the options that you used before, and apply that plan:",
				Command:  j.commands.Run(cmdline.Plan, "-out="+saved),
			}},
		})
	}
	j.console.Say("Planning again, from the repaired state.")
	return line, nil
}

// backUp saves the state outside the work tree, for its owner alone. What the
// user keeps encrypted is copied only as it is stored.
func (j *job) backUp(current *state.State) error {
	content := current.Raw
	if len(content) == 0 {
		return nil
	}
	if j.dir.Encrypted() {
		content, _ = os.ReadFile(j.dir.StateFile)
	}
	if len(content) == 0 {
		j.console.Say("The state is encrypted and remote, so slipway keeps no backup of it.")
		return nil
	}
	home, err := j.options.Home()
	if err != nil {
		return err
	}
	path, err := private.Backup(filepath.Join(home, "backups", j.stateKey()), content)
	if err != nil {
		return err
	}
	j.console.Say("The state is backed up in %s", path)
	return nil
}

func (j *job) repairHeld(found *survey.Survey, held survey.Subjects) error {
	err := j.edit(found.State, held, func(s *survey.Subject) []state.Setting { return s.Unrecorded })
	if err != nil {
		return err
	}
	for _, s := range held.Needing(repair.Untaint) {
		if err := j.tool.Untaint(s.StateAddress); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) repairMissing(found *survey.Survey, missing survey.Subjects) error {
	if len(missing) == 0 {
		return nil
	}
	if err := j.importAll(missing); err != nil {
		return err
	}
	current, err := j.tool.State()
	if err != nil {
		return err
	}
	stored := repair.StoredIn(current)
	for _, s := range missing {
		if imported := stored[s.Address]; imported == nil || imported.ID.Name() != s.ID.Name() {
			return fmt.Errorf("the state does not hold %s after its import: is another run at work?", text.Line(s.Address))
		}
	}
	return j.edit(current, missing, func(s *survey.Subject) []state.Setting {
		return repair.Unrecorded(s.Subject, s.Declared, stored[s.Address].Attributes, found.Moment)
	})
}

// importAll imports the subjects. `import` evaluates the whole configuration, and
// refuses one in which anything that it needs waits for an apply, such as a
// Kubernetes provider for a cluster yet to come.
func (j *job) importAll(missing survey.Subjects) error {
	for i, s := range missing {
		j.console.Say("Importing %s.", s.Address)
		// Every version of the provider takes this form of ID.
		err := j.tool.Import(s.Address, s.ID.Project+"/"+s.ID.Location+"/"+s.ID.Name())
		if tool.AsFailure(err).Says("determined until apply") {
			j.console.Say("%s cannot import before more of this configuration is applied, so the import is made with state push.", j.tool.Product())
			return j.importByPush(missing[i:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// importByPush enters the subjects as the provider itself enters a create that
// is interrupted, for the next plan to read.
func (j *job) importByPush(missing survey.Subjects) error {
	current, err := j.tool.State()
	if err != nil {
		return err
	}
	editor, err := current.Edit()
	if err != nil {
		return err
	}
	for _, s := range missing {
		if s.Change == nil {
			return errors.New("no plan shows what " + text.Line(s.Address) + " is to be")
		}
		attributes := s.Declared.Cty.AsValueMap()
		attributes["id"], attributes["name"] = cty.StringVal(s.ID.Path()), cty.StringVal(cmp.Or(s.ID.Pool, s.ID.Cluster))
		attributes["project"], attributes["location"] = cty.StringVal(s.ID.Project), cty.StringVal(s.ID.Location)
		object := state.Object{Address: s.Address, Provider: s.Change.Provider, SchemaVersion: s.Change.SchemaVersion, Attributes: attributes}
		if s.Verdict.Has(repair.RemoveDefaultPool) {
			attributes["remove_default_node_pool"] = cty.False
		}
		if s.IsPool && s.Declared.Get("cluster").Unknown() {
			attributes["cluster"] = cty.StringVal(s.ID.ClusterID().Path())
		}
		if err := editor.Add(object); err != nil {
			return err
		}
	}
	return j.tool.Push(editor)
}

// edit makes, in one push, the repairs that Terraform has no other command for.
func (j *job) edit(current *state.State, subjects survey.Subjects, unrecorded func(*survey.Subject) []state.Setting) error {
	editor, err := current.Edit()
	if err != nil {
		return err
	}
	edited := false
	for _, s := range subjects {
		if s.Verdict.Has(repair.Rebuild) {
			err = errors.Join(err, editor.Taint(s.StateAddress))
		}
		for _, setting := range slices.Concat(unrecorded(s), settingsFor(s)) {
			err = errors.Join(err, editor.Set(s.StateAddress, setting))
			edited = true
		}
	}
	if err != nil || !edited {
		return err
	}
	return j.tool.Push(editor)
}

func settingsFor(s *survey.Subject) []state.Setting {
	var settings []state.Setting
	if s.Verdict.Has(repair.ClearOperation) {
		settings = append(settings, state.Setting{Path: "operation", Value: cty.StringVal("")})
	}
	if s.Verdict.Has(repair.RemoveDefaultPool) {
		settings = append(settings, state.Setting{Path: "remove_default_node_pool", Value: cty.False})
	}
	if s.Verdict.Has(repair.Rebuild) {
		settings = append(settings, state.Setting{Path: "deletion_protection", Value: cty.False})
	}
	// The gate allows this only for what the user has named, and has unprotected in the files.
	if s.Verdict.Has(repair.Rebuild) && s.Protection.LastApplied == owner.PreventDestroy {
		settings = append(settings, state.Setting{Path: "deletion_policy", Value: cty.StringVal("DELETE")})
	}
	return settings
}

// noteRepaired records a subject's repairs, with what they let the next plan do unasked.
func (h *history) noteRepaired(s *survey.Subject, destroying bool) {
	h.repairs[s.Address] = append(h.repairs[s.Address], s.Verdict.Repairs...)
	if s.Exists() {
		h.built[s.Address] = s
	}
	// A replacement that was shown only because of a taint is not approved.
	h.consent.WithdrawDelete(s.Address)
	switch {
	case s.Verdict.Has(repair.Rebuild):
		h.consent.Allow(s.Address, consent.Allowance{Delete: true, Create: !destroying})
	case destroying:
		h.consent.Allow(s.Address, consent.Allowance{Delete: true})
	case s.Verdict.Has(repair.RemoveDefaultPool):
		h.consent.Allow(s.Address, consent.Allowance{Attribute: "remove_default_node_pool"})
	case s.Health == repair.Absent:
		h.consent.Allow(s.Address, consent.Allowance{Create: true})
	}
}

// showRepairs prints repairs with their evidence. heading has a %s for their number.
func (j *job) showRepairs(repairs survey.Subjects, moment repair.Moment, heading string) {
	count := 0
	for _, s := range repairs {
		count += len(s.Verdict.Repairs)
	}
	if count == 0 {
		return
	}
	j.console.Heading(fmt.Sprintf(heading, text.Count(count, "repair")))
	for _, s := range repairs {
		var sentences []string
		for _, kind := range s.Verdict.Repairs {
			sentences = append(sentences, repair.Describe(s.Subject, kind, moment))
		}
		j.console.Item(s.Address, sentences, repair.Evidence(s.Subject))
	}
	fmt.Fprintln(j.console.Err)
}
