package owner

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const address = `module.gke["EU"].google_container_cluster.main[0]`

// formatOne and formatTwo are on users' clusters. They must never change.
var (
	formatOne = map[string]string{
		"slipway-address":             "module-gke-eu-google_container_cluster-main-0-irlbnwlcvb",
		"slipway-format":              "1",
		"slipway-keys-0":              "alcv6f3xpl",
		"slipway-protected":           "true",
		"slipway-random-o76aw35jis-0": "ifrf6oi",
		"slipway-stack":               "team",
		"team":                        "web",
	}
	uncounted = with(formatOne, "slipway-format", "2", "slipway-protected-pools-0", "l6xwlpc", "slipway-adopted-0", "hy6qrhxlx")
	formatTwo = with(uncounted, "slipway-protected", "true_1")
)

func with(labels map[string]string, pairs ...string) map[string]string {
	labels = copyOf(labels)
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	return labels
}

func claim() Claim {
	return Claim{
		Owner: Named("team"), Address: address, Protection: DeletionProtection,
		Keys:    []Key{{Name: "resource_labels.team"}, {Pool: "web", Name: "autoscaling"}},
		Pools:   []Pool{{Name: "web", Protected: true}, {Name: "jobs-2026", AdoptedAt: "pool.jobs"}},
		Randoms: map[string]string{"random_id.suffix": "Ab_9"},
	}
}

func stamp(t *testing.T, labels map[string]string, claim Claim) map[string]string {
	t.Helper()
	stamped, err := Stamp(labels, claim)
	if err != nil {
		t.Fatal(err)
	}
	return stamped
}

func want(t *testing.T, claims map[string]bool) {
	t.Helper()
	for what, holds := range claims {
		if !holds {
			t.Errorf("want: %s", what)
		}
	}
}

func TestFormatTwoIsWritten(t *testing.T) {
	if diff := cmp.Diff(formatTwo, stamp(t, map[string]string{"team": "web"}, claim())); diff != "" {
		t.Errorf("the format changed:\n%s", diff)
	}
	record := Read(formatTwo)
	want(t, map[string]bool{
		"the pool is protected":   record.PoolProtection("web") == PreventDestroy,
		"and no other":            record.PoolProtection("jobs-2026") == Unprotected,
		"the pool was adopted":    record.Adopted("jobs-2026", "pool.moved", "pool.jobs"),
		"for that address only":   !record.Adopted("jobs-2026", "pool.other"),
		"and no pool of its kind": !record.Adopted("jobs-2027", "pool.jobs"),
	})
}

func TestBothFormatsAreRead(t *testing.T) {
	for _, stored := range []map[string]string{formatOne, formatTwo} {
		record := Read(stored)
		random, _ := record.Random("random_id.suffix")
		_, absent := record.Random("random_id.other")
		want(t, map[string]bool{
			"it is the stack's":           record.RelationTo(Named("team"), "other", address) == Ours,
			"it is protected":             record.Protection == DeletionProtection,
			"the pool's key was declared": record.Was("web")("autoscaling"),
			"but not for another pool":    !record.Was("jobs")("autoscaling"),
			"the random value is kept":    random == "Ab_9" && !absent,
			"releasing leaves the user's": maps.Equal(Release(stored), map[string]string{"team": "web"}),
		})
	}
}

func TestWhoseAClusterIs(t *testing.T) {
	folder := func(repository string) Owner {
		return OfFolder(Folder{Path: "infra", InRepository: true, Repository: repository, Workspace: "default"})
	}
	here := folder("shop")
	mine := stamp(t, nil, Claim{Owner: here, Address: address})
	shared := with(formatOne, "slipway-stack", "default")
	for _, c := range []struct {
		rule      string
		labels    map[string]string
		owner     Owner
		addresses []string
		want      Relation
		only      bool
	}{
		{"no labels mean nobody's", nil, here, nil, Unmanaged, false},
		{"a later format is refused", with(mine, "slipway-format", "3"), here, nil, NewerFormat, false},
		{"a folder owns what it labelled", mine, here, []string{address}, Ours, true},
		{"another stack does not", formatTwo, Named("other"), []string{address}, OtherStack, false},
		{"nor a folder that names none", formatOne, here, []string{address}, OtherStack, false},
		{"nor a similar address", mine, here, []string{strings.ToLower(address)}, OtherAddress, true},
		{"nor the same path in another repository", mine, folder("blog"), []string{address}, OtherRepository, false},
		{"a checkout with no remote opens it but cannot prune it", mine, folder(""), []string{address}, Ours, false},
		{"0.1.0's default opens at its address", shared, here, []string{address}, Ours, false},
		{"and at no other", shared, here, []string{"other"}, OtherAddress, false},
		{"and not for a named stack", shared, Named("team"), []string{address}, OtherStack, false},
		{"nobody can prune it", shared, Named("default"), nil, Ours, false},
		{"today default is a name like any other", with(shared, "slipway-format", "2"), here, []string{address}, OtherStack, false},
	} {
		record := Read(c.labels)
		relation := record.RelationTo(c.owner, c.addresses...)
		if relation != c.want || record.OnlyOf(c.owner) != c.only || (record.Explain(relation, c.owner) == "") != (c.want == Ours) {
			t.Errorf("%s: relation %d, only ours %t", c.rule, relation, record.OnlyOf(c.owner))
		}
	}
	if taken := Read(stamp(t, shared, Claim{Owner: here, Address: address})); !taken.OnlyOf(here) {
		t.Errorf("an apply left 0.1.0's default as %q", taken.Stack)
	}
	if again := stamp(t, mine, Claim{Owner: folder(""), Address: address}); !maps.Equal(again, mine) {
		t.Errorf("a checkout with no remote rewrote the labels: %v", again)
	}
}

func TestOwnersDoNotCollide(t *testing.T) {
	long := strings.Repeat("Ünï/x", 40)
	seen := map[string]bool{}
	owners := []Owner{NamedInWorkspace("a", "default"), NamedInWorkspace("a", "b-c"), NamedInWorkspace("a-b", "c"), NamedInWorkspace("a", long)}
	for _, path := range []string{".", "root", "a/b", "a-b", "A-B", "a", "1" + long, "2" + long} {
		for _, workspace := range []string{"default", "b"} {
			owners = append(owners, OfFolder(Folder{Path: path, Workspace: workspace}), OfFolder(Folder{Path: path, Workspace: workspace, InRepository: true}))
		}
	}
	for _, owner := range owners {
		if err := CheckStack(owner.Stack); err != nil || seen[owner.Stack] {
			t.Errorf("%s: repeated, or %v", owner.Stack, err)
		}
		seen[owner.Stack] = true
	}
	stored := Owner{Stack: "folder-envs-prod-eu-ugaolykzex", Repository: "nqbtmkq5vs"}
	if got := OfFolder(Folder{Path: "envs/prod", InRepository: true, Repository: "shop", Workspace: "eu"}); got != stored {
		t.Errorf("the format changed: %+v", got)
	}
}

func TestKeysAreForgottenOnlyWhenFinished(t *testing.T) {
	for _, unfinished := range []bool{false, true} {
		record := Read(stamp(t, formatTwo, Claim{Owner: Named("team"), Address: address, Unfinished: unfinished}))
		if _, kept := record.Random("random_id.suffix"); record.Was("web")("autoscaling") != unfinished || !kept || record.Protection != Unprotected {
			t.Errorf("with Unfinished %t: %v", unfinished, record)
		}
	}
}

func TestAPoolsProtectionLastsUntilAnApplyLiftsIt(t *testing.T) {
	undeclared := Read(stamp(t, formatTwo, Claim{Owner: Named("team"), Address: address, Protection: PreventDestroy}))
	lifted, err := StampPools(formatTwo, []Pool{{Name: "web"}})
	want(t, map[string]bool{
		"removing the pool from the files lifts nothing": undeclared.PoolProtection("web") == PreventDestroy,
		"prevent_destroy is told from the weaker kind":   undeclared.Protection == PreventDestroy,
		"declaring it unprotected does":                  err == nil && Read(lifted).PoolProtection("web") == Unprotected,
		"and changes nothing else":                       len(lifted) == len(formatTwo)-1,
	})
}

func TestAMissingLabelLiftsNoProtection(t *testing.T) {
	without := func(labels map[string]string, keys ...string) Protection {
		labels = copyOf(labels)
		for _, key := range keys {
			delete(labels, key)
		}
		return Read(labels).Protection
	}
	want(t, map[string]bool{
		"today's format says false":      without(with(formatTwo, "slipway-protected", "false")) == Unprotected,
		"so silence is protection":       without(formatTwo, "slipway-protected") == PreventDestroy,
		"also if the format is left out": without(formatTwo, "slipway-protected", "slipway-format") == PreventDestroy,
		"the first format said nothing":  without(formatOne, "slipway-protected") == Unprotected,
		"nobody's cluster has no record": without(nil) == Unprotected,
	})
}

func TestAShortListOfProtectedPoolsLiftsNoProtection(t *testing.T) {
	whole := stamp(t, nil, Claim{Owner: Named("team"), Address: address, Pools: []Pool{{Name: "db", Protected: true}}})
	short, _ := WithBridge(whole, Bridge{Pool: "web", Name: "web-bridge"})
	delete(short, "slipway-protected-pools-0")
	want(t, map[string]bool{
		"the length is on record":        whole["slipway-protected"] == "false_1" && Read(whole).Protection == Unprotected,
		"adding the length is no change": OnlyChangesFormat(uncounted, formatTwo),
		"a whole list is believed":       Read(whole).PoolProtection("web") == Unprotected,
		"a short one covers any pool":    Read(short).PoolProtection("db") == PreventDestroy,
		"but a bridge is never listed":   Read(short).PoolProtection("web-bridge") == Unprotected,
	})
}

func claimOf(keys int) Claim {
	claim := Claim{Owner: Named("s"), Address: address}
	for i := range keys {
		claim.Keys = append(claim.Keys, Key{Name: fmt.Sprint("key", i)})
	}
	return claim
}

func userLabels(n int) map[string]string {
	labels := map[string]string{}
	for i := range n {
		labels[fmt.Sprint("user", i)] = "x"
	}
	return labels
}

func TestALargeClaimIsRecordedWholeOrRefused(t *testing.T) {
	long := strings.Repeat("Ünï.", 40)
	large := claimOf(840)
	large.Address, large.Randoms = long, map[string]string{long: long, "empty": ""}
	for i := range 50 {
		large.Pools = append(large.Pools, Pool{Name: fmt.Sprint("pool", i), Protected: true, AdoptedAt: long})
	}
	labels := stamp(t, nil, large)
	record := Read(labels)
	for _, key := range large.Keys {
		want(t, map[string]bool{key.Name: record.ClusterDeclared(key.Name)})
	}
	for _, pool := range large.Pools {
		want(t, map[string]bool{pool.Name: record.PoolProtection(pool.Name) == PreventDestroy && record.Adopted(pool.Name, long)})
	}
	random, _ := record.Random(long)
	_, tooManyKeys := Stamp(nil, claimOf(841))
	_, tooManyLabels := Stamp(userLabels(61), claimOf(0))
	want(t, map[string]bool{"the value is kept": random == long, "841 keys are refused": tooManyKeys != nil, "65 labels are refused": tooManyLabels != nil})
	valid := regexp.MustCompile(`^[a-z][-_a-z0-9]{0,62}=[-_a-z0-9]{0,63}$`)
	for key, value := range labels {
		if !valid.MatchString(key+"="+value) || !Reserved(key) {
			t.Errorf("GKE would refuse %s=%s, or it is not reserved", key, value)
		}
	}
}

func TestRoomIsExact(t *testing.T) {
	for keys := 0; keys < 300; keys += 7 {
		room := Room(stamp(t, nil, claimOf(keys)))
		stamp(t, userLabels(room), claimOf(keys+room))
		if _, err := Stamp(userLabels(room+1), claimOf(keys+room+1)); err == nil {
			t.Errorf("with %d keys there is room for more than %d", keys, room)
		}
	}
}

func TestAnUpgradeIsToldFromAChange(t *testing.T) {
	after := func(edit func(*Claim)) bool {
		next := claim()
		edit(&next)
		return OnlyChangesFormat(formatOne, stamp(t, formatOne, next))
	}
	want(t, map[string]bool{
		"the same files only upgrade":     after(func(*Claim) {}),
		"also with prevent_destroy":       after(func(c *Claim) { c.Protection = PreventDestroy }),
		"lifting protection is a change":  !after(func(c *Claim) { c.Protection = Unprotected }),
		"so is a new key":                 !after(func(c *Claim) { c.Keys = append(c.Keys, Key{Name: "new"}) }),
		"so is another key":               !after(func(c *Claim) { c.Keys[0].Name = "new" }),
		"so is a move":                    !after(func(c *Claim) { c.Address = "moved" }),
		"so is a label of the user's":     !OnlyChangesFormat(formatOne, with(formatTwo, "team", "data")),
		"today's format needs no upgrade": !OnlyChangesFormat(formatTwo, formatTwo),
	})
}

func TestABridgeIsRecordedUntilRemoved(t *testing.T) {
	bridge := Bridge{Pool: strings.Repeat("p", 40), Name: strings.Repeat("b", 40), Replaces: "abcde00000"}
	labels, err := WithBridge(formatTwo, bridge)
	record := Read(stamp(t, labels, claim()))
	_, second := WithBridge(labels, Bridge{Pool: bridge.Pool, Name: "second"})
	_, again := WithBridge(labels, bridge)
	_, full := WithBridge(userLabels(64), bridge)
	want(t, map[string]bool{
		"it outlives an apply":          err == nil && cmp.Equal(record.Bridges(), []Bridge{bridge}),
		"it names one pool":             record.IsBridge(bridge.Name) && !record.IsBridge(bridge.Pool),
		"it is stored as it always was": labels["slipway-bridge-"+bridge.Pool] == bridge.Name+"_abcde00000",
		"removing it leaves the rest":   maps.Equal(WithoutBridge(labels, bridge.Pool), formatTwo),
		"no other replaces it":          second != nil && again == nil,
		"it needs room":                 full != nil,
	})
}
