package wrapper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/wrapper/changes"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// mend makes approved repairs. Each step is one Terraform command under the
// state's lock, and leaves things so that the next run can take the rest.
func (r *run) mend(ctx context.Context, mending subjects) error {
	for _, s := range mending {
		for _, kind := range s.verdict.Repairs {
			if made := r.made[s.Address]; slices.Contains(made, kind) {
				return fmt.Errorf("%s needs the repair %q again, which this run has already made", s.label(), kind)
			}
		}
	}
	if err := r.noteRepairs(ctx, mending); err != nil {
		return r.stop(r.unrecorded(err))
	}

	r.mending = true

	// The edits go first, and onto the very state that the verdicts were made
	// from: a stored operation would also trip up the commands that follow.
	held := mending.where(func(s *subject) bool { return s.State != nil })
	if err := r.backUp(); err != nil {
		return err
	}
	if err := r.edit(held, func(s *subject, _ *stateedit.Instance) []stateedit.Setting { return s.Unrecorded }); err != nil {
		return err
	}
	for _, s := range held {
		if s.verdict.Has(repair.Untaint) {
			if err := r.untaint(s.held); err != nil {
				return err
			}
		}
		r.mended(s)
	}

	missing := mending.where(func(s *subject) bool { return s.State == nil })
	if err := r.importAll(missing); err != nil {
		return err
	}
	err := r.edit(missing, func(s *subject, imported *stateedit.Instance) []stateedit.Setting {
		return repair.Unrecorded(s.Subject, s.declared(), imported.Attributes())
	})
	if err != nil {
		return err
	}
	for _, s := range missing {
		r.mended(s)
	}
	r.mending = false
	r.forget()
	return nil
}

// importAll imports the subjects. `import` evaluates the whole configuration, and
// refuses one in which anything that it needs waits for an apply, such as a
// Kubernetes provider for a cluster yet to come. They are then entered as the
// provider itself enters a create that is interrupted, for the next plan to read.
func (r *run) importAll(missing subjects) error {
	for i, s := range missing {
		r.say("Importing %s.", s.label())
		err := r.importResource(s.Address, s.importID())
		if failed, ok := errors.AsType[*failure](err); ok && strings.Contains(text.Line(failed.errors), "determined until apply") {
			r.say("%s cannot import before more of this configuration is applied, so the import is made with state push.", r.product())
			return r.enter(missing[i:])
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) enter(missing subjects) error {
	current, err := r.pull()
	if err != nil {
		return err
	}
	for _, s := range missing {
		o := s.plan.Object(s.change)
		o.Attributes = s.declared()
		maps.Copy(o.Attributes, map[string]any{"id": s.ID.Path(), "project": s.ID.Project, "location": s.ID.Location, "name": cmp.Or(s.ID.Pool, s.ID.Cluster)})
		if s.DefaultPool && s.RemovesDefaultPool {
			o.Attributes["remove_default_node_pool"] = false
		}
		if err := current.Add(o); err != nil {
			return err
		}
	}
	return r.push(current)
}

// backUp saves the state as it is, outside the work tree and for its owner alone.
func (r *run) backUp() error {
	current, err := r.pull()
	if err != nil || len(current.Raw) == 0 {
		return err
	}
	home, err := r.Home()
	if err != nil {
		return err
	}
	path, err := private.Backup(filepath.Join(home, "backups", r.key()), current.Raw)
	if err != nil {
		return fmt.Errorf("backing up the state, so nothing was repaired: %w", err)
	}
	r.say("The state is backed up in %s", path)
	return nil
}

// edit makes, in one push, the repairs that Terraform has no other command for.
func (r *run) edit(mending subjects, unrecorded func(*subject, *stateedit.Instance) []stateedit.Setting) error {
	if len(mending) == 0 {
		return nil
	}
	current, err := r.pull()
	if err != nil {
		return err
	}
	edited := false
	for _, s := range mending {
		instance := current.Instances[s.held]
		if instance == nil || instance.ID.Name() != s.ID.Name() {
			return fmt.Errorf("the state no longer holds %s as expected: is another run at work?", s.label())
		}
		var settings []stateedit.Setting
		if s.verdict.Has(repair.Import) || s.verdict.Has(repair.Complete) {
			settings = unrecorded(s, instance)
		}
		if s.verdict.Has(repair.ClearOperation) {
			settings = append(settings, stateedit.Setting{Path: "operation", Value: ""})
		}
		if s.verdict.Has(repair.RemoveDefaultPool) {
			settings = append(settings, stateedit.Setting{Path: "remove_default_node_pool", Value: false})
		}
		if s.verdict.Has(repair.Rebuild) {
			instance.Taint()
			settings = append(settings, stateedit.Setting{Path: "deletion_protection", Value: false})
		}
		for _, setting := range settings {
			instance.Set(setting)
			edited = true
		}
	}
	if !edited {
		return nil
	}
	return r.push(current)
}

// mended notes a subject's repairs as made, with what they let the next plan do.
func (r *run) mended(s *subject) {
	r.made[s.Address] = append(r.made[s.Address], s.verdict.Repairs...)
	if s.Exists() {
		r.touched[s.Address] = s
	}
	// A replacement that was shown only because of a taint is not approved.
	r.consent.Spend(s.Address)
	switch {
	case s.verdict.Has(repair.Rebuild):
		r.consent.Allow(s.Address, changes.Licence{Delete: true, Create: !r.destroying()})
	case r.destroying():
		r.consent.Allow(s.Address, changes.Licence{Delete: true})
	case s.verdict.Has(repair.RemoveDefaultPool):
		r.consent.Allow(s.Address, changes.Licence{Set: "remove_default_node_pool"})
	case s.Health == repair.Absent:
		r.consent.Allow(s.Address, changes.Licence{Create: true})
	}
	r.say("Repaired %s.", s.label())
}

// importID is the form of ID that every version of the provider can import.
func (s *subject) importID() string { return s.ID.Project + "/" + s.ID.Location + "/" + s.ID.Name() }

// declared returns the attributes that the plan gives the subject.
func (s *subject) declared() map[string]any {
	declared := s.change.Declared()
	// A pool's cluster is unknown while the cluster is missing too, and is then
	// its id: a name would have been known.
	if _, known := declared["cluster"]; declared != nil && s.ID.Pool != "" && !known {
		declared["cluster"] = s.ID.WithPool("").Path()
	}
	return declared
}

// label is the subject's address, safe to print.
func (s *subject) label() string { return text.Line(s.Address) }
