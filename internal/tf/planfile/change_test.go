package planfile_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

func readWhole(t *testing.T, content string) *planfile.Plan {
	t.Helper()
	plan, err := planfile.ReadWhole(strings.NewReader(content), func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// changeOf makes a change that is written as "BEFORE AFTER [UNKNOWN]".
func changeOf(t *testing.T, line string) *planfile.Change {
	t.Helper()
	f := append(strings.Fields(line), "{}")
	return readWhole(t, fmt.Sprintf(`{"resource_changes":[{"change":{"before":%s,"after":%s,"after_unknown":%s}}]}`, f[0], f[1], f[2])).Changes[0]
}

func TestAWholePlanHasEveryChange(t *testing.T) {
	for _, tool := range tools {
		plan, err := planfile.ReadWhole(bytes.NewReader(sample(t, tool)), keep)
		if err != nil {
			t.Fatal(err)
		}
		by := map[string]*planfile.Change{}
		for _, change := range plan.Changes {
			by[change.Address+change.Deposed] = change
		}
		moved, cluster := by["google_container_node_pool.moved"], by["google_container_cluster.indirect"]
		expect(t,
			len(plan.Instances), 7,
			plan.Empty(), false,
			by[`google_service_account.nodes["us"]`].Action(), model.Create,
			moved.Action(), model.Replace,
			moved.Does(model.Delete), true,
			moved.StateAddress(), "google_container_node_pool.old",
			show(moved.Before().Get("cluster")), "first",
			show(cluster.After().Get("id")), "?",
			cluster.Before().Absent(), true,
			cluster.SchemaVersion, 2,
		)
	}
}

func TestSetsOnlyValuesOf(t *testing.T) {
	approved := changeOf(t, `null {"size":1,"tags":["a"],"labels":{"k":"v"},"note":null} {"id":true}`)
	for next, want := range map[string]bool{
		`null {"size":1,"tags":["a"],"labels":{"k":"v"},"id":"x"}`:                                        true,
		`{"size":1,"tags":[],"zone":"z"} {"size":1,"tags":["a"],"zone":"z","note":"","labels":{"k":"v"}}`: true,
		`{"size":1} null`: true,
		`null {"size":2,"tags":["a"],"labels":{"k":"v"}}`:     false,
		`null {"size":1,"tags":["a","b"],"labels":{"k":"v"}}`: false,
		`null {"size":1,"tags":[],"labels":{"k":"v"}}`:        false,
		`null {"size":1,"tags":["a"],"labels":{}}`:            false,
	} {
		if got := changeOf(t, next).SetsOnlyValuesOf(approved); got != want {
			t.Errorf("%s: got %v", next, got)
		}
	}
}

func TestChangesOnly(t *testing.T) {
	expect(t,
		changeOf(t, `{"remove":false,"size":1} {"remove":true,"size":1}`).ChangesOnly("remove"), true,
		changeOf(t, `{"remove":false,"size":1} {"remove":true,"size":2}`).ChangesOnly("remove"), false,
		changeOf(t, `{"remove":false,"size":1} null`).ChangesOnly("remove"), false,
	)
}

func TestEmpty(t *testing.T) {
	for content, empty := range map[string]bool{
		`{"errored":false}`: true,
		`{"resource_changes":[{"address":"a","change":{"actions":["no-op"]}}],"output_changes":{"o":{"actions":["no-op"]}}}`: true,
		`{"output_changes":{"o":{"actions":["create"]}}}`:                                                                    false,
		`{"errored":false,"action_invocations":[{}]}`:                                                                        false,
		`{"resource_changes":[{"address":"a","previous_address":"b","change":{"actions":["no-op"]}}]}`:                       false,
		`{"resource_changes":[{"address":"a","change":{"actions":["no-op"],"importing":{"id":"x"}}}]}`:                       false,
	} {
		if readWhole(t, content).Empty() != empty {
			t.Errorf("%s: want empty = %v", content, empty)
		}
	}
}

func TestConfiguration(t *testing.T) {
	plan := readWhole(t, `{
		"variables":{"a":{"value":12345678901234567890123},"stray":{"value":"x"},"token":{"value":""}},
		"resource_changes":[{"change":{"replace_paths":[["node_config",0,"oauth_scopes"],["name"]]}}],
		"configuration":{"root_module":{"variables":{"a":{"sensitive":true},"token":{"default":""}},
			"module_calls":{"m":{"module":{"resources":[{"address":"t.n","mode":"managed","type":"t","provisioners":[{"type":"local-exec"}]}]}}}}}}`)
	given := plan.GivenVariables()
	expect(t,
		len(given), 1,
		given[0].Value.AsBigFloat().Text('f', 0), "12345678901234567890123",
		given[0].Sensitive && given[0].Required, true,
		plan.Blocks()["module.m.t.n"], planfile.Block{Type: "t", Provisioned: true},
		plan.Changes[0].ForcedBy(), "[name node_config.oauth_scopes]",
	)
}

func TestForcedByUnknowns(t *testing.T) {
	for paths, want := range map[string]bool{
		`[["network"]]`: true, `[["node_config",0,"scopes"]]`: true, `[["ranges",0,"name"]]`: true,
		`[["network"],["name"]]`: false, `[["node_config",0,"spot"]]`: false, `[]`: false,
	} {
		plan := readWhole(t, `{"resource_changes":[{"change":{"replace_paths":`+paths+
			`,"after_unknown":{"network":true,"ranges":true,"node_config":[{"scopes":[false,true]}]}}}]}`)
		if plan.Changes[0].ForcedByUnknowns() != want {
			t.Errorf("%s: want %v", paths, want)
		}
	}
}

func TestDependenciesLeadThroughWhatIsNotKept(t *testing.T) {
	entry := func(address, typ string) string {
		return fmt.Sprintf(`{"address":%q,"type":%q,"change":{"actions":["create"],"after":{}}}`, address, typ)
	}
	plan, by := read(t, []byte(`{"resource_changes":[`+entry("a.cluster", "a")+","+entry(`module.apis.a.api["gke"]`, "a")+","+
		entry("google_service_account.wait", "google_service_account")+`],"configuration":{"root_module":{"resources":[
		{"address":"a.cluster","depends_on":["data.a.read"]},
		{"address":"data.a.read","expressions":{"b":[{"x":{"references":["google_service_account.wait.id"]}}]}},
		{"address":"google_service_account.wait","depends_on":["module.apis"]}],
		"module_calls":{"apis":{"module":{"resources":[{"address":"a.api"}]}}}}}}`))
	var chain []string
	for next := by["a.cluster"].DependsOn; len(next) == 1; next = plan.Dependencies[next[0]] {
		chain = append(chain, next[0])
	}
	expect(t, chain, `[data.a.read google_service_account.wait module.apis module.apis.a.api module.apis.a.api["gke"]]`)
}
