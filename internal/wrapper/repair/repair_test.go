package repair

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/stateedit"
)

var born = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

func entry(stage journal.Stage, sinceCreate time.Duration) journal.Entry {
	return journal.Entry{Stage: stage, Noted: born.Add(sinceCreate), Absent: true}
}

// facts are the words that the rules below are written in.
var facts = map[string]func(*Subject){
	"missing":     func(s *Subject) { s.State, s.Action = nil, model.Create },
	"undeclared":  func(s *Subject) { s.Action = "" },
	"tainted":     func(s *Subject) { s.State.Tainted, s.Action = true, model.Replace },
	"never-read":  func(s *Subject) { s.State.NeverRead = true },
	"protected":   func(s *Subject) { s.State.Protected = true },
	"replaced":    func(s *Subject) { s.Action = model.Replace },
	"deleted":     func(s *Subject) { s.Action = model.Delete },
	"named":       func(s *Subject) { s.Named = true },
	"provisioned": func(s *Subject) { s.Provisioned = true },
	"incomplete":  func(s *Subject) { s.Unrecorded = []stateedit.Setting{{Path: "name_prefix", Value: "a-"}} },
	"removes-default": func(s *Subject) {
		s.RemovesDefaultPool = true
		if s.State != nil {
			s.State.RemovesDefaultPool = true
		}
	},
	"will-remove-default": func(s *Subject) { s.RemovesDefaultPool, s.Action = true, model.Update },

	"stored-failed":    func(s *Subject) { s.State.Operation, s.Stored, s.Create = "op", Failed, Failed },
	"stored-expired":   func(s *Subject) { s.State.Operation, s.Stored, s.Create = "op", Expired, Expired },
	"stored-succeeded": func(s *Subject) { s.State.Operation, s.Stored = "op", Succeeded },

	"noted":          func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Creating, -time.Minute)) },
	"noted-later":    func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Creating, 10*time.Minute)) },
	"noted-long-ago": func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Creating, -48*time.Hour)) },
	"noted-replacing": func(s *Subject) {
		s.Entries = append(s.Entries, journal.Entry{Stage: journal.Creating, Noted: born.Add(-time.Minute), Replaces: true})
	},
	"seen-tainted":   func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Tainted, -time.Minute)) },
	"imported":       func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Importing, 0)) },
	"closed":         func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Closed, time.Hour)) },
	"closed-earlier": func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Closed, -time.Hour)) },

	"unreadable":       func(s *Subject) { s.Sight = Sight{} },
	"absent":           func(s *Subject) { s.Health = Absent },
	"ailing":           func(s *Subject) { s.Health = Ailing },
	"broken":           func(s *Subject) { s.Health = Broken },
	"imported-undated": func(s *Subject) { s.Entries = append(s.Entries, entry(journal.Importing, time.Hour)) },
	"undated":          func(s *Subject) { s.Created = time.Time{} },
	"create-failed":    func(s *Subject) { s.Create = Failed },
	"create-expired":   func(s *Subject) { s.Create = Expired },
	"create-untold":    func(s *Subject) { s.Create = Untold },
	"overran":          func(s *Subject) { s.Took, s.State.CreateTimeout = time.Hour, time.Minute },
	"default-pool":     func(s *Subject) { s.DefaultPool = true },
	"labelled":         func(s *Subject) { s.Owner = "default" },
}

// given starts from a healthy cluster that is in the state and needs no change.
func given(words string) (Subject, Moment) {
	s := Subject{Action: model.NoOp, State: &stateedit.Instance{}, Sight: Sight{Health: Healthy, Created: born, Create: Succeeded}}
	moment := BeforeApply
	for _, word := range strings.Fields(words) {
		switch word {
		case "on-destroy":
			moment = BeforeDestroy
		case "after-apply":
			moment = AfterApply
		default:
			facts[word](&s)
		}
	}
	return s, moment
}

func summary(v Verdict) string {
	var words []string
	for _, kind := range v.Repairs {
		words = append(words, string(kind))
	}
	if v.Unproven {
		words = append(words, "needs-adopt")
	}
	if v.Finding != Nothing {
		words = append(words, map[Finding]string{Sound: "close", Orphan: "orphan", Unjudged: "unjudged", Doomed: "doomed"}[v.Finding])
	}
	return strings.Join(words, " ")
}

func TestRules(t *testing.T) {
	for _, rule := range []struct{ name, given, want string }{
		{"nothing is wrong", "", ""},
		{"an entry closes once its resource is sound in state", "noted", "close"},
		{"an error that the provider forgave closes too", "noted create-failed", "close"},
		{"an entry stays open while the resource ails", "noted ailing", ""},

		{"what we started is imported", "missing noted", "import"},
		{"so it is for a destroy", "missing noted on-destroy", "import"},
		{"and after a lost reply, in the same run", "missing noted after-apply", "import"},
		{"what never came to exist is left to Terraform", "missing noted absent", ""},
		{"not knowing is not presence", "missing noted unreadable", ""},
		{"without an entry it must be adopted", "missing", "import needs-adopt"},
		{"an entry proves nothing older than itself", "missing noted-later", "import needs-adopt"},
		{"nor anything built days later", "missing noted-long-ago", "import needs-adopt"},
		{"a closed entry proves nothing", "missing closed", "import needs-adopt"},
		{"a cluster with a stack's labels is not Terraform's", "missing noted labelled", "import needs-adopt"},
		{"with no date, having seen it absent is the proof", "missing noted undated", "import"},
		{"and without that there is none", "missing noted-replacing undated", "import needs-adopt"},
		{"ours but no longer declared is reported", "missing noted undeclared", "orphan"},
		{"someone else's and not declared is no concern", "missing noted-later undeclared", ""},
		{"a lost create that failed is rebuilt", "missing noted broken create-failed", "import rebuild"},
		{"but not by the run that saw it fail", "missing noted broken create-failed after-apply", ""},
		{"a lost create still has its default pool", "missing noted removes-default default-pool", "import remove-default-pool"},

		{"an import that was cut short is finished", "imported incomplete replaced", "complete"},
		{"an import is not replaced unseen", "imported replaced", "doomed"},
		{"even if GKE cannot be read", "imported replaced unreadable", "doomed"},
		{"even if an earlier state once held it", "imported replaced closed", "doomed"},
		{"even if GKE gave no date at the import", "imported-undated replaced", "doomed"},
		{"unless the user names it", "imported replaced named", ""},
		{"an import that the plan keeps is closed", "imported", "close"},

		{"an error that was not one is untainted", "tainted noted create-failed", "untaint"},
		{"in the same run", "tainted noted create-failed after-apply", "untaint"},
		{"even if its operation ended well", "tainted noted after-apply", "untaint"},
		{"but not a provisioner's taint", "tainted noted provisioned after-apply", ""},
		{"so is a create that outlasted its timeout", "tainted noted overran", "untaint"},
		{"and one whose record was lost", "tainted noted never-read create-expired", "untaint"},
		{"and any that we watched being tainted", "tainted seen-tainted", "untaint"},
		{"and the new half of a replacement cut short", "tainted noted-replacing closed-earlier", "untaint"},
		{"its default pool goes too", "tainted noted never-read removes-default default-pool", "untaint remove-default-pool"},
		{"a create's taint from before slipway needs the user's word", "tainted create-failed", "untaint needs-adopt"},
		{"a user's taint is respected", "tainted", ""},
		{"even if we died before closing the entry", "tainted noted", ""},
		{"even on a cluster whose create once complained", "tainted create-failed closed", ""},
		{"even on top of a create's", "tainted seen-tainted create-failed closed", ""},
		{"so is -replace", "tainted seen-tainted create-failed named", ""},
		{"and a provisioner's taint", "tainted seen-tainted provisioned", ""},
		{"a destroy needs no untaint", "tainted noted create-failed on-destroy", ""},
		{"what is not healthy keeps its taint", "tainted noted create-failed ailing", ""},
		{"a taint that cannot be looked into stops the run", "tainted noted unreadable", "unjudged"},
		{"unless it is none of ours", "tainted unreadable", ""},

		{"a failed operation is cleared", "stored-failed", "clear-operation"},
		{"so is an expired one", "stored-expired", "clear-operation"},
		{"and one whose cluster is gone", "stored-failed absent", "clear-operation"},
		{"one that succeeded is left to the provider", "stored-succeeded noted", ""},
		{"it stays if the cluster cannot be judged", "stored-failed unreadable", ""},
		{"clearing never passes a failed cluster as sound", "stored-failed noted broken", "clear-operation rebuild"},
		{"an expired record shows no failure", "stored-expired noted ailing", "clear-operation"},
		{"case 4 under bare Terraform", "stored-failed broken protected", "clear-operation rebuild needs-adopt"},

		{"a failed create is rebuilt despite protection", "tainted protected noted broken create-failed", "rebuild"},
		{"or destroyed", "tainted protected noted broken create-failed on-destroy", "rebuild"},
		{"but only by a later run", "tainted protected noted broken create-failed after-apply", ""},
		{"and only if it is ours", "tainted protected broken create-failed", "rebuild needs-adopt"},
		{"unprotected, Terraform replaces it unaided", "tainted noted broken create-failed", ""},
		{"what broke after a good create is kept", "tainted protected noted broken", ""},
		{"what has been sound is kept", "tainted protected closed broken create-failed", ""},
		{"also once it has been adopted again", "imported protected closed broken create-failed", ""},
		{"what may have run is kept", "tainted protected ailing create-expired", ""},
		{"an adoption does not show that it never ran", "imported protected ailing create-expired", ""},
		{"an unreadable record shows no failure", "tainted protected noted ailing create-untold", ""},
		{"what partly works is kept", "tainted protected noted ailing create-failed", ""},

		{"a default pool left behind is removed", "noted stored-succeeded removes-default default-pool", "remove-default-pool"},
		{"with the user's word if it predates slipway", "removes-default default-pool", "remove-default-pool needs-adopt"},
		{"a later pool of that name is kept", "closed removes-default default-pool", ""},
		{"a wanted default pool is kept", "noted default-pool", "close"},
		{"the entry stays open until the pool has gone", "noted will-remove-default default-pool", ""},
		{"it goes with a cluster that is replaced", "removes-default default-pool replaced", ""},
		{"or deleted", "removes-default default-pool deleted", ""},
	} {
		if got := summary(Decide(given(rule.given))); got != rule.want {
			t.Errorf("%s: given %q, got %q, want %q", rule.name, rule.given, got, rule.want)
		}
	}
}

func TestNoMixOfFactsEndangersWhatRuns(t *testing.T) {
	words := []string{
		"tainted", "never-read", "protected", "named", "removes-default", "stored-failed", "stored-expired", "noted", "noted-later",
		"seen-tainted", "imported", "closed", "ailing", "broken", "undated", "create-failed", "create-expired",
		"default-pool", "on-destroy", "after-apply", "unreadable",
	}
	rapid.Check(t, func(t *rapid.T) {
		mix := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 8).Draw(t, "facts"), " ")
		s, moment := given(mix + rapid.SampledFrom([]string{"", " missing"}).Draw(t, "state"))
		v := Decide(s, moment)
		if v.Has(Rebuild) && (s.Health != Broken || s.Create == Succeeded || moment == AfterApply) {
			t.Error("rebuilds what may have run")
		}
		if (v.Has(Rebuild) || v.Has(Import) || v.Has(Untaint) || v.Has(RemoveDefaultPool)) && !v.Unproven && !s.open() {
			t.Error("acts without an entry or the user's word")
		}
		if s.Health == Unknown && len(v.Repairs) > 0 {
			t.Error("repairs without looking")
		}
		for _, kind := range v.Repairs {
			if Describe(s, kind, moment) == string(kind) || len(Evidence(s)) == 0 {
				t.Errorf("%s is not explained", kind)
			}
		}
	})
}

func TestUnrecorded(t *testing.T) {
	cluster := spec.ID{Project: "p", Location: "l", Cluster: "c"}
	for _, c := range []struct {
		name               string
		subject            Subject
		declared, imported string
		want               []stateedit.Setting
	}{
		{
			"a cluster", Subject{ID: cluster},
			`{"deletion_protection":false,"remove_default_node_pool":true,"initial_node_count":3,"node_pool":[{"name_prefix":"a-"}]}`,
			`{"deletion_protection":true,"remove_default_node_pool":null,"initial_node_count":1,"node_pool":[{"name":"a-1","name_prefix":""}]}`,
			[]stateedit.Setting{{Path: "deletion_protection", Value: false}, {Path: "remove_default_node_pool", Value: true}, {Path: "node_pool.0.name_prefix", Value: "a-"}},
		},
		{
			"a default pool that is still there", Subject{ID: cluster, Sight: Sight{DefaultPool: true}},
			`{"remove_default_node_pool":true}`, `{"remove_default_node_pool":null}`, nil,
		},
		{"an older provider", Subject{ID: cluster}, `{"deletion_protection":false}`, `{}`, nil},
		{
			"a pool", Subject{ID: cluster.WithPool("a-1")},
			`{"name_prefix":"a-","cluster":"projects/p/locations/l/clusters/c","network_config":[{"create_pod_range":true}]}`,
			`{"name":"a-1","name_prefix":"","cluster":"c","network_config":[{"create_pod_range":false}]}`,
			[]stateedit.Setting{{Path: "name_prefix", Value: "a-"}, {Path: "network_config.0.create_pod_range", Value: true}, {Path: "cluster", Value: "projects/p/locations/l/clusters/c"}},
		},
		{
			"a real difference is not papered over", Subject{ID: cluster.WithPool("a-1")},
			`{"name_prefix":"b-","cluster":"projects/p/locations/l/clusters/other"}`, `{"name":"a-1","name_prefix":"","cluster":"c"}`, nil,
		},
	} {
		var declared, imported map[string]any
		if json.Unmarshal([]byte(c.declared), &declared) != nil || json.Unmarshal([]byte(c.imported), &imported) != nil {
			t.Fatal(c.name)
		}
		if diff := cmp.Diff(c.want, Unrecorded(c.subject, declared, imported)); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}
