package repair

import (
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
	"slipway/internal/tf/state"
	"slipway/internal/wrapper/journal"
)

var created = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

// noted adds an entry of a run that began some time after the create, and lasted ten minutes.
func noted(stage journal.Stage, sinceCreate time.Duration) func(*Subject) {
	at := created.Add(sinceCreate)
	return func(s *Subject) {
		s.Entries = append(s.Entries, journal.Entry{Stage: stage, Noted: at, From: at, Until: at.Add(10 * time.Minute), Begun: true, Absent: true})
	}
}

func lastEntry(s *Subject) *journal.Entry { return &s.Entries[len(s.Entries)-1] }

// facts are the words that the rules below are written in.
var facts = map[string]func(*Subject){
	"missing":    func(s *Subject) { s.State, s.Action, s.Protection.LastApplied = nil, model.Create, owner.Unprotected },
	"undeclared": func(s *Subject) { s.Action = "" },
	"tainted":    func(s *Subject) { s.State.Tainted, s.Action = true, model.Replace },
	"never-read": func(s *Subject) { s.State.NeverRead = true },
	"protected": func(s *Subject) {
		s.State.Protection, s.Protection.InFile, s.Protection.LastApplied = owner.DeletionProtection, owner.DeletionProtection, owner.DeletionProtection
	},
	"protected-in-file": func(s *Subject) { s.Protection.InFile = owner.DeletionProtection },
	"false-in-file":     func(s *Subject) { s.Protection.InFile = owner.Unprotected },
	"prevented":         func(s *Subject) { s.Protection.InFile = owner.PreventDestroy },
	"pool-prevented":    func(s *Subject) { s.PoolProtection.InFile = owner.PreventDestroy },
	"replaced":          func(s *Subject) { s.Action = model.Replace },
	"deleted":           func(s *Subject) { s.Action = model.Delete },
	"named":             func(s *Subject) { s.Named = true },
	"provisioned":       func(s *Subject) { s.Provisioned = true },
	"incomplete":        func(s *Subject) { s.Unrecorded = []state.Setting{{Path: "name_prefix", Value: cty.StringVal("a-")}} },
	"removes-default": func(s *Subject) {
		s.RemovesDefaultPool = true
		if s.State != nil {
			s.State.RemovesDefaultPool = true
		}
	},
	"will-remove-default": func(s *Subject) { s.RemovesDefaultPool, s.Action = true, model.Update },

	"stored-failed":    func(s *Subject) { s.State.Operation, s.StoredOperation, s.Create = "op", Failed, Failed },
	"stored-expired":   func(s *Subject) { s.State.Operation, s.StoredOperation, s.Create = "op", Expired, Expired },
	"stored-succeeded": func(s *Subject) { s.State.Operation, s.StoredOperation = "op", Succeeded },

	"noted":            noted(journal.Creating, -time.Minute),
	"noted-later":      noted(journal.Creating, 10*time.Minute),
	"noted-long-ago":   noted(journal.Creating, -3*time.Hour),
	"seen-tainted":     noted(journal.Tainted, -time.Minute),
	"imported":         noted(journal.Importing, 0),
	"imported-undated": noted(journal.Importing, time.Hour),
	"closed":           noted(journal.Closed, time.Hour),
	"closed-earlier":   noted(journal.Closed, -time.Hour),
	"noted-replacing": func(s *Subject) {
		noted(journal.Creating, -time.Minute)(s)
		lastEntry(s).Absent, lastEntry(s).Replaces = false, true
	},
	"once-held": func(s *Subject) { noted(journal.Creating, -time.Minute)(s); lastEntry(s).Held = true },

	"unreadable": func(s *Subject) { s.Observed = Observed{} },
	"absent":     func(s *Subject) { s.Health = Absent },
	"broken":     broken,
	"failed-create": func(s *Subject) {
		broken(s)
		s.Create, s.Evidence.CreateError, s.Evidence.ReportsCreateError = Failed, "Failed to create cluster", true
	},
	"old":            func(s *Subject) { s.Evidence.Age = 7 * 24 * time.Hour },
	"worked-on":      func(s *Subject) { s.Evidence.OtherWork = true },
	"no-history":     func(s *Subject) { s.Create, s.Evidence.HistoryComplete, s.Evidence.CreateFound = Untold, false, false },
	"undated":        func(s *Subject) { s.Created = time.Time{} },
	"create-failed":  func(s *Subject) { s.Create = Failed },
	"create-expired": func(s *Subject) { s.Create, s.Evidence.CreateFound = Expired, false },
	"overran":        func(s *Subject) { s.Took, s.State.CreateTimeout = time.Hour, time.Minute },
	"misfit":         func(s *Subject) { s.Differences = []spec.Change{{Argument: "network", Replaces: true}} },
	"labelled":       func(s *Subject) { s.Owner = "default" },

	"default-pool":         defaultPool(health.CameWithCluster),
	"later-default-pool":   defaultPool(health.AddedLater),
	"undated-default-pool": defaultPool(health.OriginUnknown),
}

func broken(s *Subject) {
	if s.Exists() {
		s.Health, s.Evidence.Status = Broken, health.Error
	}
}

func defaultPool(origin health.Origin) func(*Subject) {
	return func(s *Subject) {
		s.DefaultPool = health.Evidence{Health: health.Health{Exists: true, Status: health.Running}, IsPool: true, Origin: origin}
	}
}

var moments = map[string]Moment{"on-destroy": BeforeDestroy, "after-apply": AfterApply, "in-repair": InRepair, "asked": InAskedRepair}

// given starts from a healthy cluster that is an hour old, is in the state and needs no change.
func given(words string) (Subject, Moment) {
	s := Subject{Action: model.NoOp, State: &Stored{}, Observed: Observed{At: created, Health: Healthy, Created: created, Create: Succeeded}}
	s.Evidence = health.Evidence{
		Health: health.Health{Exists: true, Status: health.Running}, Instance: health.NewInstance("id", "time"),
		Age: time.Hour, AgeKnown: true, HistoryComplete: true, CreateFound: true,
	}
	moment := BeforeApply
	for _, word := range strings.Fields(words) {
		if named, isMoment := moments[word]; isMoment {
			moment = named
		} else {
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
		words = append(words, map[Finding]string{Sound: "close", Orphan: "orphan", Unjudged: "unjudged", ReplacesImport: "replaces-import", KeptBroken: "kept", KeptDefaultPool: "keeps-pool"}[v.Finding])
	}
	return strings.Join(words, " ")
}

func TestRules(t *testing.T) {
	for _, rule := range []struct{ name, given, want string }{
		{"nothing is wrong", "", ""},
		{"an entry closes once its resource is sound in state", "noted", "close"},
		{"an error that the provider forgave closes too", "noted create-failed", "close"},
		{"an entry stays open while the resource is broken", "noted broken", "kept"},

		{"what we started is imported", "missing noted", "import"},
		{"so it is for a destroy", "missing noted on-destroy", "import"},
		{"and after a lost reply, in the same run", "missing noted after-apply", "import"},
		{"what never came to exist is left to Terraform", "missing noted absent", ""},
		{"not knowing is not presence", "missing noted unreadable", ""},
		{"without an entry it must be adopted", "missing", "import needs-adopt"},
		{"an entry proves nothing older than itself", "missing noted-later", "import needs-adopt"},
		{"nor anything built hours after its run", "missing noted-long-ago", "import needs-adopt"},
		{"nor what differs from the plan", "missing noted misfit", "import needs-adopt"},
		{"nor what the state has had, and the user removed", "missing once-held", "import needs-adopt"},
		{"a destroy takes nothing unproven", "missing on-destroy", ""},
		{"nor what the user removed", "missing once-held on-destroy", ""},
		{"unless it is named", "missing named on-destroy", "import needs-adopt"},
		{"and nothing protected", "missing noted protected-in-file on-destroy", "orphan"},
		{"what is adopted broken is kept", "missing failed-create", "import needs-adopt"},
		{"a closed entry proves nothing", "missing closed", "import needs-adopt"},
		{"a cluster with a stack's labels is not Terraform's", "missing noted labelled", "import needs-adopt"},
		{"with no date, having seen it absent is the proof", "missing noted undated", "import"},
		{"and without that there is none", "missing noted-replacing undated", "import needs-adopt"},
		{"ours but no longer declared is reported", "missing noted undeclared", "orphan"},
		{"someone else's and not declared is no concern", "missing noted-later undeclared", ""},
		{"a lost create that failed is rebuilt", "missing noted failed-create", "import rebuild"},
		{"but not by the run that saw it fail", "missing noted failed-create after-apply", ""},
		{"a lost create still has its default pool", "missing noted removes-default default-pool", "import remove-default-pool"},

		{"an import that was cut short is finished", "imported incomplete replaced", "complete"},
		{"an import is not replaced unseen", "imported replaced", "replaces-import"},
		{"even if GKE cannot be read", "imported replaced unreadable", "replaces-import"},
		{"even if an earlier state once held it", "imported replaced closed", "replaces-import"},
		{"even if GKE gave no date at the import", "imported-undated replaced", "replaces-import"},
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
		{"what is not healthy keeps its taint", "tainted noted create-failed broken", ""},
		{"a taint that cannot be looked into stops the run", "tainted noted unreadable", "unjudged"},
		{"unless it is none of ours", "tainted unreadable", ""},

		{"a failed operation is cleared", "stored-failed", "clear-operation"},
		{"so is an expired one", "stored-expired", "clear-operation"},
		{"and one whose cluster is gone", "stored-failed absent", "clear-operation"},
		{"one that succeeded is left to the provider", "stored-succeeded noted", ""},
		{"it stays if the cluster cannot be judged", "stored-failed unreadable", ""},
		{"clearing never passes a failed cluster as sound", "stored-failed noted failed-create", "clear-operation rebuild"},
		{"an expired record shows no failure", "stored-expired noted broken", "clear-operation kept"},
		{"a create that failed under bare Terraform is kept", "stored-failed failed-create protected", "clear-operation kept"},
		{"also by a repair that asks nobody", "stored-failed failed-create protected in-repair", "clear-operation kept"},
		{"until the user approves that very rebuild", "stored-failed failed-create protected asked", "clear-operation rebuild"},
		{"or names it", "stored-failed failed-create protected named", "clear-operation rebuild"},

		{"a failed create is rebuilt despite protection", "tainted protected noted failed-create", "rebuild"},
		{"or destroyed", "tainted protected noted failed-create on-destroy", "rebuild"},
		{"but only by a later run", "tainted protected noted failed-create after-apply", ""},
		{"and only if it is ours", "tainted protected failed-create", "kept"},
		{"which an import does not show", "imported protected failed-create", "kept"},
		{"never despite prevent_destroy", "protected prevented noted failed-create named", "kept"},
		{"nor that of a pool", "protected pool-prevented noted failed-create", "kept"},
		{"unprotected, Terraform replaces it unaided", "tainted noted failed-create", ""},
		{"what broke after a good create is kept", "tainted protected noted broken", "kept"},
		{"what has been sound is kept", "tainted protected noted closed failed-create", "kept"},
		{"what is old is kept", "tainted protected noted failed-create old", "kept"},
		{"even if the user would approve", "tainted protected failed-create old asked", "kept"},
		{"what has been worked on is kept", "tainted protected noted failed-create worked-on", "kept"},
		{"an expired record shows no failure", "tainted protected noted failed-create create-expired", "kept"},
		{"nor does an unreadable one", "tainted protected noted failed-create no-history", "kept"},
		{"naming last week's failure is not enough", "tainted protected failed-create old named", "kept"},
		{"nor is false in the file", "tainted protected false-in-file failed-create old", "kept"},
		{"both together lift its protection", "tainted protected false-in-file failed-create old named", "rebuild"},
		{"also for a destroy", "deleted protected false-in-file broken named on-destroy", "rebuild"},
		{"but never that of something healthy", "replaced protected false-in-file named", ""},
		{"a broken import is not replaced unseen", "imported replaced broken", "replaces-import"},

		{"a default pool left behind is removed", "noted stored-succeeded removes-default default-pool", "remove-default-pool"},
		{"without proof it is kept", "removes-default default-pool", "keeps-pool"},
		{"until the user asks for the repair", "removes-default default-pool in-repair", "remove-default-pool"},
		{"which an import does not amount to", "imported removes-default default-pool in-repair", "keeps-pool"},
		{"an adoption leaves it", "missing removes-default default-pool", "import needs-adopt"},
		{"a later pool of that name is kept", "noted removes-default later-default-pool asked", "keeps-pool"},
		{"and so is one that may be later", "noted removes-default undated-default-pool asked", "keeps-pool"},
		{"or that came after the cluster was sound", "closed removes-default default-pool", ""},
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

func dangers(s Subject, moment Moment, v Verdict) map[string]bool {
	neverRan := s.Evidence.CreateError != "" && s.Evidence.HistoryComplete && s.Evidence.Age < 24*time.Hour
	leadsToDelete := v.Has(Rebuild) || (v.Has(Import) && moment == BeforeDestroy)
	return map[string]bool{
		"rebuilds what is not broken":         v.Has(Rebuild) && (s.Health != Broken || moment == AfterApply),
		"rebuilds what may have run":          v.Has(Rebuild) && !s.Named && !neverRan,
		"deletes without proof or a name":     leadsToDelete && !s.Named && !s.Proven(),
		"takes over without the user's word":  (v.Has(Import) || v.Has(Untaint)) && !v.Unproven && !s.Proven(),
		"removes a pool that was added later": v.Has(RemoveDefaultPool) && s.DefaultPool.Origin != health.CameWithCluster,
		"repairs without looking":             s.Health == Unknown && len(v.Repairs) > 0,
	}
}

func TestNoMixOfFactsEndangersWhatRuns(t *testing.T) {
	words := []string{
		"tainted", "never-read", "protected", "named", "removes-default", "stored-failed", "stored-expired", "noted", "noted-later",
		"seen-tainted", "imported", "closed", "broken", "failed-create", "old", "no-history", "undated", "create-failed", "create-expired",
		"default-pool", "later-default-pool", "on-destroy", "after-apply", "in-repair", "unreadable", "once-held", "false-in-file",
	}
	rapid.Check(t, func(t *rapid.T) {
		mix := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 8).Draw(t, "facts"), " ")
		s, moment := given(mix + rapid.SampledFrom([]string{"", " missing"}).Draw(t, "state"))
		v := Decide(s, moment)
		for danger, happens := range dangers(s, moment, v) {
			if happens {
				t.Error(danger)
			}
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
	for _, c := range []struct{ name, given, pool, declared, imported, want string }{
		{
			"a cluster", "", "",
			`{"deletion_protection":false,"remove_default_node_pool":true,"initial_node_count":3,"node_pool":[{"name_prefix":"a-"}]}`,
			`{"deletion_protection":true,"remove_default_node_pool":null,"initial_node_count":1,"node_pool":[{"name":"a-1","name_prefix":""}]}`,
			`deletion_protection=cty.False remove_default_node_pool=cty.True node_pool.0.name_prefix=cty.StringVal("a-")`,
		},
		{
			"a default pool that the plan is to remove", "noted removes-default default-pool", "",
			`{"remove_default_node_pool":true}`, `{"remove_default_node_pool":null}`, "",
		},
		{
			"a default pool that has to stay", "imported removes-default default-pool", "",
			`{"remove_default_node_pool":true}`, `{"remove_default_node_pool":null}`, "remove_default_node_pool=cty.True",
		},
		{"an older provider", "", "", `{"deletion_protection":false}`, `{}`, ""},
		{
			"a pool", "", "a-1",
			`{"name_prefix":"a-","cluster":"projects/p/locations/l/clusters/c","network_config":[{"create_pod_range":true}]}`,
			`{"name":"a-1","name_prefix":"","cluster":"c","network_config":[{"create_pod_range":false}]}`,
			`name_prefix=cty.StringVal("a-") network_config.0.create_pod_range=cty.True cluster=cty.StringVal("projects/p/locations/l/clusters/c")`,
		},
		{
			"a real difference is not papered over", "", "a-1",
			`{"name_prefix":"b-","cluster":"projects/p/locations/l/clusters/other"}`, `{"name":"a-1","name_prefix":"","cluster":"c"}`, "",
		},
	} {
		s, moment := given(c.given)
		s.ID = cluster.WithPool(c.pool)
		value := func(raw string) *model.Value { return &model.Value{Cty: jsonvalue.Decode([]byte(raw), nil)} }
		var got []string
		for _, setting := range Unrecorded(s, value(c.declared), value(c.imported), moment) {
			got = append(got, setting.Path+"="+setting.Value.GoString())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
