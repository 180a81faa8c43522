package repair

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway/internal/owner"
	"slipway/internal/wrapper/journal"
)

// Describe says in one sentence what a repair does to s.
func Describe(s Subject, kind Kind, moment Moment) string {
	switch kind {
	case Import:
		return describeImport(s, moment)
	case Complete:
		var paths []string
		for _, setting := range s.Unrecorded {
			paths = append(paths, setting.Path)
		}
		return "Finish its import: record " + strings.Join(paths, ", ") + ", which GKE does not keep."
	case Untaint:
		return describeUntaint(s)
	case ClearOperation:
		ended := "failed"
		if s.StoredOperation == Expired {
			ended = "GKE has forgotten"
		}
		return fmt.Sprintf("Clear the stored operation %s, which %s: every plan tries to resume it.", s.State.Operation, ended)
	case Rebuild:
		return describeRebuild(s, moment)
	case RemoveDefaultPool:
		return "Delete its default-pool, as remove_default_node_pool asks: its create stopped before doing so."
	}
	return string(kind)
}

func describeImport(s Subject, moment Moment) string {
	switch {
	case s.Health == Busy:
		return "Wait for it, then import it: GKE is still building it, and the state does not have it."
	case moment == BeforeDestroy:
		return "Import it, so that it is destroyed too: GKE has it, and the state does not."
	}
	return "Import it, and not create it again: GKE has it, and the state does not."
}

func describeUntaint(s Subject) string {
	sentence := "Untaint it, and keep it: its create tainted it, but it is healthy."
	if s.Health == Busy {
		sentence = "Wait for it, and untaint it if it turns out healthy: its create tainted it, but GKE has not finished."
	}
	if s.Provisioned {
		sentence += " Its provisioners have not run, and will not."
	}
	return sentence
}

func describeRebuild(s Subject, moment Moment) string {
	action, reason := "Delete it and build it again", "its create failed, and it never ran"
	if moment == BeforeDestroy {
		action = "Let it be destroyed"
	}
	if s.Named {
		reason = "it is broken, and you have named it"
	}
	sentence := action + ": " + reason + "."
	if max(s.Protection.InFile, s.Protection.LastApplied) == owner.DeletionProtection {
		sentence += " This overrides deletion_protection."
	}
	return sentence
}

// Evidence returns the facts that a verdict on s rests on. They hold GKE's
// words, uncleaned.
func Evidence(s Subject) []string {
	facts := []string{describeObserved(s)}
	if s.Complaint != "" {
		facts = append(facts, "its create ended with: "+s.Complaint)
	}
	if s.outlastedTimeout() {
		facts = append(facts, fmt.Sprintf("its create took %s, and timeouts.create is %s", s.Took.Round(time.Second), s.State.CreateTimeout))
	}
	if s.Owner != "" {
		facts = append(facts, fmt.Sprintf("its labels say that it belongs to the slipway stack %q", s.Owner))
	}
	for _, difference := range s.Differences {
		fact := fmt.Sprintf("%s is %s, and the plan has %s", difference.Argument, difference.From, difference.To)
		if difference.Replaces {
			fact += ", which forces replacement"
		}
		facts = append(facts, fact)
	}
	if s.Exists() {
		facts = append(facts, "journal: "+describeEntries(s))
	}
	return facts
}

func describeObserved(s Subject) string {
	switch s.Health {
	case Unknown:
		return "GKE could not be read: " + s.Status
	case Absent:
		return "GKE: " + s.ID.Path() + " does not exist"
	}
	fact := "GKE: " + s.ID.Path()
	if s.Status != "" {
		fact += ", " + s.Status
	}
	if !s.Created.IsZero() {
		fact += ", created " + stamp(s.Created)
	}
	return fact
}

func describeEntries(s Subject) string {
	if at := slices.IndexFunc(s.Entries, s.ProvenBy); at >= 0 {
		fact := "this state set out to create it at " + stamp(s.Entries[at].Noted)
		if s.Entries[at].Failed {
			fact += ", and saw that fail"
		}
		return fact
	}
	at := slices.IndexFunc(s.Entries, journal.Entry.IsIntent)
	switch {
	case at >= 0 && s.Entries[at].Held && s.State == nil:
		return "the state held it once, so it may have been removed on purpose"
	case at >= 0:
		return "the create noted at " + stamp(s.Entries[at].Noted) + " cannot be shown to have made it"
	case s.Imported():
		return "an earlier run began to import it"
	}
	return "no record that this state was creating it"
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
