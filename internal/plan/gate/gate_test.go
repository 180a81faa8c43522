package gate

import (
	"testing"
	"time"

	"slipway/internal/health"
	"slipway/internal/owner"
)

var (
	this    = health.NewInstance("this", "today")
	another = health.NewInstance("another", "yesterday")
)

// A change alters one fact of a case.
type change func(*Facts)

func healthy(f *Facts) {
	*f = Facts{Ownership: Ours, Evidence: health.Evidence{Health: health.Health{Exists: true, Status: health.Running}, Instance: this}}
}

func broken(f *Facts) { healthy(f); f.Status = health.Error }

func failedCreate(f *Facts) {
	broken(f)
	f.Age, f.AgeKnown, f.HistoryComplete, f.CreateFound = time.Hour, true, true, true
	f.CreateError, f.ReportsCreateError = "Failed to create cluster", true
}

func failedPool(f *Facts)  { failedCreate(f); f.IsPool, f.VMsCounted = true, true }
func defaultPool(f *Facts) { healthy(f); f.IsPool, f.Origin = true, health.CameWithCluster }
func retiredPool(f *Facts) { healthy(f); f.IsPool, f.Recorded, f.SuccessorReady = true, true, true }

func forced(f *Facts)           { f.Forced = true }
func settling(f *Facts)         { f.Settling = true }
func declared(f *Facts)         { f.Declared = true }
func inState(f *Facts)          { f.Ownership = InState }
func protected(f *Facts)        { f.Protection.InFile = owner.DeletionProtection }
func wasProtected(f *Facts)     { f.Protection.LastApplied = owner.DeletionProtection }
func prevented(f *Facts)        { f.Protection.InFile = owner.PreventDestroy }
func wasPrevented(f *Facts)     { f.Protection.LastApplied = owner.PreventDestroy }
func poolPrevented(f *Facts)    { f.PoolProtection.InFile = owner.PreventDestroy }
func poolWasPrevented(f *Facts) { f.PoolProtection.LastApplied = owner.PreventDestroy }

func facts(changes ...change) (f Facts) {
	for _, apply := range changes {
		apply(&f)
	}
	return f
}

func TestEachRule(t *testing.T) {
	destroy, replace, prune := Request{Ground: Destroy}, Request{Ground: Replace}, Request{Ground: Prune}
	rebuild, removeDefault := Request{Ground: FailedCreate}, Request{Ground: DefaultPool}
	superseded, bridge := Request{Ground: Superseded}, Request{Ground: Bridge}
	replaceThis, destroyThis := Request{Ground: Replace, Named: this}, Request{Ground: Destroy, Named: this}
	for _, c := range []struct {
		rule    string
		request Request
		facts   Facts
		want    Decision
	}{
		{"a request needs a ground", Request{}, facts(healthy), NoGround},
		{"it must have been seen", destroy, facts(healthy, func(f *Facts) { f.Exists = false }), NotSeen},
		{"it must be what the plan showed", Request{Ground: Prune, Planned: another}, facts(healthy), ChangedSincePlan},
		{"what the plan showed may go", Request{Ground: Prune, Planned: this}, facts(healthy), Allowed},
		{"its owner must be known", destroy, facts(healthy, func(f *Facts) { f.Ownership = OwnerUnknown }), OwnershipUnknown},
		{"it must be ours", destroyThis, facts(healthy, func(f *Facts) { f.Ownership = NotOurs }), SomeoneElses},
		{"a controller has no owner", Request{Ground: ControllerDelete}, facts(healthy, func(f *Facts) { f.Ownership = OwnerUnknown }), Allowed},
		{"a controller must be the one confirmed", Request{Ground: ControllerDelete, Planned: another}, facts(healthy), ChangedSincePlan},

		{"destroy takes what is ours", destroy, facts(healthy), Allowed},
		{"protection in the file counts", destroy, facts(healthy, protected), ProtectedInFile},
		{"protection at the last apply counts", destroy, facts(healthy, wasProtected), ProtectedAtLastApply},
		{"a pool's protection keeps its cluster", destroy, facts(healthy, poolPrevented), PoolProtectedInFile},
		{"also as last applied", destroy, facts(healthy, poolWasPrevented), PoolProtectedAtLastApply},
		{"naming a healthy instance lifts nothing", destroyThis, facts(healthy, wasProtected), ProtectedAtLastApply},
		{"pruning a broken instance by name lifts the last apply's", Request{Ground: Prune, Named: this}, facts(broken, wasPrevented), Allowed},
		{"pruning a healthy one lifts nothing", Request{Ground: Prune, Named: this}, facts(healthy, wasPrevented), ProtectedAtLastApply},
		{"a cluster that was seen to recover is kept", rebuild, facts(failedCreate, func(f *Facts) { f.Recovered = true }), Recovered},
		{"so is one with workloads", rebuild, facts(failedCreate, func(f *Facts) { f.HasWorkloads = true }), HasWorkloads},
		{"being broken lifts nothing", destroy, facts(broken, wasProtected), ProtectedAtLastApply},
		{"naming a broken instance lifts the last apply's", destroyThis, facts(broken, wasPrevented, poolWasPrevented), Allowed},
		{"but not the file's", destroyThis, facts(broken, protected), ProtectedInFile},
		{"a failed create needs only false in the file", destroy, facts(failedCreate, wasProtected), Allowed},
		{"but it does need that", destroy, facts(failedCreate, protected), ProtectedInFile},
		{"and prevent_destroy holds", destroy, facts(failedCreate, wasPrevented), ProtectedAtLastApply},

		{"an address replaces what the files force", replace, facts(healthy, forced), Allowed},
		{"an address replaces what is broken", replace, facts(broken), Allowed},
		{"an address is safe to repeat", replace, facts(healthy), NothingToReplace},
		{"also while the replacement settles", replace, facts(broken, settling), MayRecover},
		{"an instance replaces what is healthy", replaceThis, facts(healthy), Allowed},
		{"an instance is safe to repeat", Request{Ground: Replace, Named: another}, facts(broken, forced), OtherInstance},
		{"an instance must be told", replaceThis, facts(healthy, func(f *Facts) { f.Instance = "" }), InstanceUnknown},
		{"a replacement respects protection", replace, facts(healthy, forced, wasProtected), ProtectedAtLastApply},
		{"also of what is broken", replace, facts(broken, wasProtected), ProtectedAtLastApply},
		{"unless its instance is named", replaceThis, facts(broken, wasProtected, inState), Allowed},
		{"naming a failed create overrides deletion_protection", replace, facts(failedCreate, protected, wasProtected, inState), Allowed},

		{"prune takes what is undeclared", prune, facts(healthy), Allowed},
		{"and nothing declared", prune, facts(healthy, declared), StillDeclared},
		{"and nothing protected", prune, facts(broken, wasPrevented), ProtectedAtLastApply},

		{"a failed create is rebuilt", rebuild, facts(failedCreate, protected, wasProtected), Allowed},
		{"a failed pool is rebuilt", rebuild, facts(failedPool), Allowed},
		{"being in state is no proof", rebuild, facts(failedCreate, inState), NotProvenOurs},
		{"it must be in ERROR", rebuild, facts(failedCreate, func(f *Facts) { f.Status = "DEGRADED" }), NotInError},
		{"it must be young", rebuild, facts(failedCreate, func(f *Facts) { f.Age = 24 * time.Hour }), TooOld},
		{"just under a day is young", rebuild, facts(failedCreate, func(f *Facts) { f.Age = 24*time.Hour - time.Second }), Allowed},
		{"its age must be known", rebuild, facts(failedCreate, func(f *Facts) { f.AgeKnown = false }), AgeUnknown},
		{"the record must be whole", rebuild, facts(failedCreate, func(f *Facts) { f.HistoryComplete = false }), HistoryUnknown},
		{"the create must be on it", rebuild, facts(failedCreate, func(f *Facts) { f.CreateFound = false }), CreateNotOnRecord},
		{"the create must have failed", rebuild, facts(failedCreate, func(f *Facts) { f.CreateError = "" }), CreateDidNotFail},
		{"nothing may have followed", rebuild, facts(failedCreate, func(f *Facts) { f.OtherWork = true }), OtherWorkSince},
		{"the error must be the create's", rebuild, facts(failedCreate, func(f *Facts) { f.ReportsCreateError = false }), OtherError},
		{"a pool's VMs must be counted", rebuild, facts(failedPool, func(f *Facts) { f.VMsCounted = false }), VMsUnknown},
		{"and none may run", rebuild, facts(failedPool, func(f *Facts) { f.VMsRunning = 1 }), VMsRunning},
		{"missing proof is the reason before protection is", rebuild, facts(broken, prevented), HistoryUnknown},
		{"it must have settled", rebuild, facts(failedCreate, settling), MayRecover},
		{"prevent_destroy is never overridden", rebuild, facts(failedCreate, prevented), ProtectedInFile},
		{"nor as last applied", rebuild, facts(failedCreate, wasPrevented), ProtectedAtLastApply},
		{"nor promised for later", rebuild, facts(failedCreate, settling, prevented), ProtectedInFile},

		{"the create's default pool is removed", removeDefault, facts(defaultPool), Allowed},
		{"not on the state's word alone", removeDefault, facts(defaultPool, inState), NotProvenOurs},
		{"not if it is declared", removeDefault, facts(defaultPool, declared), StillDeclared},
		{"not a later one", removeDefault, facts(defaultPool, func(f *Facts) { f.Origin = health.AddedLater }), AddedLater},
		{"not one that may be later", removeDefault, facts(defaultPool, func(f *Facts) { f.Origin = health.OriginUnknown }), OriginUnknown},
		{"not a protected one", removeDefault, facts(defaultPool, wasPrevented), ProtectedAtLastApply},

		{"a superseded pool goes", superseded, facts(retiredPool), Allowed},
		{"a bridge goes", bridge, facts(retiredPool, inState), Allowed},
		{"a name is no record", bridge, facts(retiredPool, func(f *Facts) { f.Recorded = false }), NotRecorded},
		{"a superseded pool may be protected", superseded, facts(retiredPool, wasPrevented), ProtectedAtLastApply},
		{"its successor must be ready", superseded, facts(retiredPool, func(f *Facts) { f.SuccessorReady = false }), SuccessorNotReady},
	} {
		t.Run(c.rule, func(t *testing.T) {
			if got := Decide(c.request, c.facts); got != c.want {
				t.Errorf("got: %s\nwant: %s", got, c.want)
			}
		})
	}
}

func TestNoFactsAllowNothing(t *testing.T) {
	for ground := range ControllerDelete + 2 {
		if got := Decide(Request{Ground: ground}, Facts{}); got.AllowedOrLater() {
			t.Errorf("ground %d: %s", ground, got)
		}
	}
}

func TestEveryDecisionHasItsOwnWords(t *testing.T) {
	seen := map[string]bool{"": true}
	for decision := range SuccessorNotReady + 1 {
		if seen[decision.String()] {
			t.Errorf("decision %d says %q", int(decision), decision)
		}
		seen[decision.String()] = true
	}
}
