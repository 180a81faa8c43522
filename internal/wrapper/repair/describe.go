package repair

import (
	"fmt"
	"strings"
	"time"

	"slipway/internal/wrapper/journal"
)

// Describe says in one sentence what a repair does to s.
func Describe(s Subject, kind Kind, moment Moment) string {
	switch kind {
	case Import:
		switch {
		case s.Health == Busy:
			return "Wait for it, then import it: GKE is still building it, and the state does not have it."
		case moment == BeforeDestroy:
			return "Import it, so that it is destroyed too: GKE has it, and the state does not."
		}
		return "Import it, and not create it again: GKE has it, and the state does not."
	case Complete:
		var paths []string
		for _, setting := range s.Unrecorded {
			paths = append(paths, setting.Path)
		}
		return "Finish its import: record " + strings.Join(paths, ", ") + ", which GKE does not keep."
	case Untaint:
		sentence := "Untaint it, and keep it: its create tainted it, but it is healthy."
		if s.Health == Busy {
			sentence = "Wait for it, and untaint it if it turns out healthy: its create tainted it, but GKE has not finished."
		}
		if s.Provisioned {
			sentence += " Its provisioners have not run, and will not."
		}
		return sentence
	case ClearOperation:
		ended := "failed"
		if s.Stored == Expired {
			ended = "GKE has forgotten"
		}
		return fmt.Sprintf("Clear the stored operation %s, which %s: every plan tries to resume it.", s.State.Operation, ended)
	case Rebuild:
		sentence := "Delete it and build it again: its create failed, and it never ran."
		if moment == BeforeDestroy {
			sentence = "Let it be destroyed: its create failed, and it never ran."
		}
		if s.ID.Pool == "" && (s.State == nil || s.State.Protected) {
			sentence += " This overrides deletion_protection."
		}
		return sentence
	case RemoveDefaultPool:
		return "Delete its default-pool, as remove_default_node_pool asks: its create stopped before doing so."
	}
	return string(kind)
}

// Evidence returns the facts that a verdict on s rests on. They hold GKE's
// words, uncleaned.
func Evidence(s Subject) []string {
	var facts []string
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	stamp := func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

	status := ""
	if s.Status != "" {
		status = ", " + s.Status
	}
	switch {
	case s.Health == Unknown:
		add("GKE could not be read: %s", s.Status)
	case s.Health == Absent:
		add("GKE: %s does not exist", s.ID.Path())
	case s.Created.IsZero():
		add("GKE: %s%s", s.ID.Path(), status)
	default:
		add("GKE: %s%s, created %s", s.ID.Path(), status, stamp(s.Created))
	}
	if s.Complaint != "" {
		add("its create ended with: %s", s.Complaint)
	}
	if s.State != nil && s.State.CreateTimeout > 0 && s.Took > s.State.CreateTimeout {
		add("its create took %s, and timeouts.create is %s", s.Took.Round(time.Second), s.State.CreateTimeout)
	}
	if s.Owner != "" {
		add("its labels say that it belongs to the slipway stack %q", s.Owner)
	}
	for _, d := range s.Differences {
		forces := ""
		if d.Replaces {
			forces = ", which forces replacement"
		}
		add("%s is %s, and the plan has %s%s", d.Argument, d.From, d.To, forces)
	}

	var latest *journal.Entry
	for _, e := range s.Entries {
		if e.Open() && (e.Proves(s.Created) || !s.Proven()) && (latest == nil || !isImport(e)) {
			latest = &e
		}
	}
	switch {
	case !s.Exists():
	case latest == nil:
		add("journal: no record that this state was creating it")
	case isImport(*latest):
		add("journal: an earlier run began to import it")
	case s.Proven():
		add("journal: this state set out to create it at %s", stamp(latest.Noted))
	default:
		add("journal: the create noted at %s cannot be shown to have made it", stamp(latest.Noted))
	}
	return facts
}
