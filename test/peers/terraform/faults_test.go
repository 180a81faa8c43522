//go:build peers && unix

package terraform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// row is a line of the table in docs/reference/terraform.md.
type row struct{ fault, bare, slipway string }

// trial runs the faults of some rows in one folder, each on a cluster or pool of
// its own: once with the bare tool, and once with slipway.
type trial struct {
	name   string
	rows   []row
	config string
	// strike brings the faults about, and is the same for both.
	strike        func(*stage)
	bare, slipway func(*stage)
}

const failedCreate = "Failed to create cluster"

func creating(name string, fault sim.Fault) sim.Fault {
	return fault.On("clusters.create", "nodePools.create").Named(name).Times(1)
}

var trials = []trial{{
	name: "false-failures",
	rows: []row{
		{"A create ends with an error, but the cluster is healthy", "Taints. With `deletion_protection`, every later run fails; without, it deletes the healthy cluster", "Untaints, and carries on in the same run"},
		{"A create outlasts `timeouts.create`", "The same", "Waits, untaints, and carries on"},
		{"A create's operation answers 404", "The same", "Untaints, and carries on"},
		{"A pool shows ERROR before RUNNING", "Taints, then deletes the healthy pool", "Lets it settle, untaints, and carries on"},
		{"The reply to a create is lost", "\"Already exists\" on every run", "Imports it in the same run"},
	},
	config: cluster("guarded", removeDefault) + pool("later", "guarded", `name = "later"`) + cluster("exposed", unprotected) +
		cluster("slow", unprotected, `timeouts { create = "1s" }`) + cluster("unrecorded", unprotected) +
		cluster("host") + pool("settling", "host", `name = "settling"`) + cluster("unanswered"),
	strike: func(s *stage) {
		complains := sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})
		s.Cloud.Inject(
			creating("guarded", complains), creating("exposed", complains),
			creating("slow", sim.End(sim.Outcome{Takes: 3 * time.Second * testenv.Speed})),
			creating("unrecorded", sim.End(sim.Outcome{Unrecorded: true})),
			creating("settling", sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Settling, After: forever})),
			creating("unanswered", sim.LoseReply()),
		)
		// The pool recovers the moment that the provider has judged it.
		s.Cloud.Inject(sim.After(func(sim.Request) {
			s.Cloud.EditPool("host", "settling", recovered)
		}).On("nodePools.get").Named("settling").If(fromProvider).Skip(2).Times(1))
	},
	bare: func(s *stage) {
		s.run(1, apply, "is unhealthy", "timeout while waiting", "couldn't find resource", "created in the error state", "EOF")
		s.Cloud.Finish()
		s.run(1, apply, "Cannot destroy cluster because deletion_protection", "Already exists")
		s.wantDeleted("exposed RUNNING", "host/settling RUNNING", "slow RUNNING", "unrecorded RUNNING")
	},
	slipway: func(s *stage) {
		s.run(0, apply, "Untaint it", "Import it", "Apply complete!")
		s.converged()
	},
}, {
	name: "real-failures",
	rows: []row{
		{"A create really fails", "Taints. Protection blocks the replacement, even once it is off in the file", "Explains, and deletes nothing. The next run rebuilds it"},
		{"A pool fails on quota", "The error gives the pool's status, not the reason", "Names the quota while the create is running. The next run rebuilds it"},
	},
	config: cluster("failing") + cluster("host") + pool("short", "host", `name = "short"`),
	strike: func(s *stage) {
		s.Cloud.Inject(
			creating("failing", sim.End(sim.Outcome{Message: failedCreate})),
			creating("short", sim.End(sim.Outcome{VMError: sim.QuotaExceeded("CPUS", 24), Takes: 2 * time.Second * testenv.Speed})),
		)
	},
	bare: func(s *stage) {
		if first := s.run(1, apply, failedCreate, `NodePool short was created in the error state "ERROR"`); strings.Contains(first.Output(), "CPUS") {
			s.t.Error("the provider now gives the reason")
		}
		s.write(cluster("failing", unprotected) + cluster("host"))
		s.run(1, apply, "Cannot destroy cluster because deletion_protection")
	},
	slipway: func(s *stage) {
		first := s.run(1, apply, "quota-cpu", "costs money")
		if shown, failed := strings.Index(first.Stderr, "CPUS"), strings.Index(first.Stderr, "created in the error state"); shown < 0 || shown > failed {
			s.t.Error("the quota was not named before the provider gave up")
		}
		s.wantDeleted()
		s.run(0, apply, "This overrides deletion_protection")
		s.converged("failing ERROR", "host/short ERROR")
	},
}, {
	name: "killed",
	rows: []row{
		{"SIGKILL during a cluster's create", "\"Already exists\" on every run", "Waits for it, imports it, and removes its default pool"},
		{"SIGKILL during a pool's create", "The same, and the finished cluster may be missing from the state too", "Imports both, even under a `name_prefix`"},
	},
	config: cluster("cut", removeDefault) + cluster("host", unprotected, removeDefault) +
		pool("named", "host", `name = "named"`) + pool("prefixed", "host", `name_prefix = "prefixed-"`),
	strike: func(s *stage) {
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"cut": {}, "named": {}, "prefixed-": {}})
	},
	bare: func(s *stage) {
		s.Cloud.Finish()
		second := s.run(1, apply, "Already exists: projects/demo-project/zones/us-central1-a/clusters/cut")
		if output := second.Output(); !strings.Contains(output, "clusters/host") {
			s.t.Error("neither the pool nor its cluster is said to exist")
		}
	},
	slipway: func(s *stage) {
		s.untouched(func() { s.run(3, "--timeout=300ms "+apply, "To attach again") })
		// The creates end only once slipway is waiting for them.
		s.Cloud.Inject(sim.After(func(sim.Request) { s.Cloud.Finish() }).On("operations.get").Skip(3).Times(1))
		s.run(0, apply, "Import it")
		s.converged()
	},
}, {
	name: "interrupted",
	rows: []row{
		{"SIGINT, and then the create fails", "`plan`, `apply` and `destroy` all fail with \"resuming GKE cluster\"", "Clears the operation, and rebuilds the cluster"},
		{"SIGINT, and then the operation expires", "The same", "Clears the operation, and keeps the cluster"},
		{"SIGINT with `remove_default_node_pool`", "Exits with 0 and an empty plan, and never removes the default pool", "Removes it"},
	},
	config: cluster("fails") + cluster("expires") + cluster("leftover", removeDefault),
	strike: func(s *stage) {
		s.cutShort(syscall.SIGINT, map[string]sim.Outcome{"fails": {Message: failedCreate}, "expires": {Expires: true}, "leftover": {}})
		s.Cloud.Finish()
	},
	bare: func(s *stage) {
		for _, command := range []string{"plan", "apply -auto-approve", "destroy -auto-approve"} {
			s.run(1, command+" -no-color", "resuming GKE cluster: "+failedCreate, "resuming GKE cluster: couldn't find resource")
		}
		s.run(0, apply+" -target=google_container_cluster.leftover", "No changes")
		if s.Cloud.Pool("leftover", "default-pool") == nil {
			s.t.Error("the provider now removes the default pool")
		}
	},
	slipway: func(s *stage) {
		s.untouched(func() {
			s.run(2, "plan -no-color -detailed-exitcode -out=saved", "An apply would first make 4 repairs")
		})
		s.run(1, "apply -no-color saved", "the saved plan saved is out of date")
		s.run(0, apply)
		s.converged("fails ERROR")
	},
}, {
	name: "crash",
	rows: []row{
		{"Replies lack `legacyAbac`, `networkConfig` and `ipEndpointsConfig`", "The provider panics. Once the replies are whole: \"Already exists\"", "Names the crash. Once the replies are whole, imports the cluster"},
	},
	config: cluster("sparse"),
	strike: func(s *stage) { s.Cloud.Inject(sim.DropFields("legacyAbac", "networkConfig", "ipEndpointsConfig")) },
	bare: func(s *stage) {
		// The error is "Plugin did not respond" or "Request cancelled", and the stack trace may be lost. Both name the call.
		s.run(1, apply, "plugin.(*GRPCProvider).ApplyResourceChange")
		s.Cloud.ClearFaults()
		s.run(1, apply, "Already exists")
	},
	slipway: func(s *stage) {
		s.run(1, apply, "provider-crash")
		s.Cloud.ClearFaults()
		s.run(0, apply, "Import it")
		s.converged()
	},
}, {
	name: "lost-state",
	rows: []row{
		{"Bursts of 429 and 503", "Retries, and succeeds", "The same"},
		{"`destroy` of a protected cluster", "Deletes its pools, and is then refused", "Stops first, with the cluster whole"},
		{"The state file is lost", "\"Already exists\" on every run", "Stops before any write and names `--adopt`, which imports everything"},
	},
	config: cluster("kept", removeDefault) + pool("main", "kept", `name = "main"`),
	strike: func(s *stage) {
		defer s.Cloud.Inject(sim.Refuse(429).Service("container").Bursts(1, 9), sim.Refuse(503).Service("container").Skip(3).Bursts(1, 11))()
		s.run(0, apply)
		for _, status := range []int{429, 503} {
			if !slices.ContainsFunc(s.Cloud.Requests(), func(r sim.Request) bool { return r.Status == status }) {
				s.t.Errorf("no request met a %d", status)
			}
		}
	},
	bare: func(s *stage) {
		s.run(1, "destroy -auto-approve -no-color", "Cannot destroy cluster because deletion_protection")
		s.wantDeleted("kept/main RUNNING")
		s.loseState()
		s.run(1, apply, "Already exists")
	},
	slipway: func(s *stage) {
		s.untouched(func() {
			s.run(1, "destroy -auto-approve -no-color", "deletion-protection", "Stopped, with nothing changed")
		})
		s.loseState()
		s.untouched(func() { s.run(1, apply, "--adopt apply", "clusters/kept, RUNNING, created") })
		s.run(0, "--adopt "+apply)
		s.converged()
	},
}}

func (s *stage) loseState() {
	if err := os.Remove(s.statePath()); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) wantDeleted(want ...string) {
	s.t.Helper()
	if got := s.deleted(); !slices.Equal(got, want) {
		s.t.Errorf("deleted %q, want %q", got, want)
	}
}

func TestFaults(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		for i, trial := range trials {
			ways := map[string]func(*stage){"slipway": trial.slipway}
			// What happens without slipway is the provider's doing, so the tools take turns at it.
			if hasTurn(tool, i) {
				ways["bare"] = trial.bare
			}
			for how, then := range ways {
				t.Run(trial.name+"/"+how, func(t *testing.T) {
					t.Parallel()
					s := newStage(t, tool, trial.config)
					s.bare = how == "bare"
					trial.strike(s)
					then(s)
				})
			}
		}
	})
}

func TestThePublishedTableIsTheTestedOne(t *testing.T) {
	table := "| Fault | Bare Terraform or OpenTofu | With slipway |\n|---|---|---|\n"
	for _, trial := range trials {
		for _, r := range trial.rows {
			table += "| " + r.fault + " | " + r.bare + " | " + r.slipway + " |\n"
		}
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "reference", "terraform.md"))
	if err != nil || !strings.Contains(string(page), "\n"+table+"\n") {
		t.Errorf("docs/reference/terraform.md lacks this table (%v):\n%s", err, table)
	}
}

func recovered(pool *container.NodePool) {
	pool.Status, pool.StatusMessage, pool.Conditions = "RUNNING", "", nil
}
