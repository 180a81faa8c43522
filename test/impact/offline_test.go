package impact

import (
	"fmt"
	"testing"

	"slipway/internal/testenv"
)

// poolPlan returns a Terraform plan that takes pool web from one set of JSON attributes to another.
func poolPlan(actions, before, after, more string) string {
	const common = `"id": "projects/p/locations/us-east4/clusters/main/nodePools/web", "project": "p", "location": "us-east4",
"cluster": "main", "name": "web"`
	return fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "google_container_node_pool.web", "mode": "managed",
"type": "google_container_node_pool", "name": "web", "provider_name": "registry.terraform.io/hashicorp/google",
"change": {"actions": %s, "before": {%s, %s}, "after": {%[2]s, %[4]s} %[5]s}}]}`, actions, common, before, after, more)
}

func TestAPlanFileIsJudgedOffline(t *testing.T) {
	t.Parallel()
	const sized = `"node_count": 15, "node_locations": ["us-east4-a", "us-east4-b", "us-east4-c"], `
	config := func(attributes string) string {
		return `"node_config": [{"machine_type": "e2-standard-4"` + attributes + `}]`
	}
	labelled := config(`, "resource_labels": {"team": "shop"}`)
	for name, c := range map[string]struct {
		plan, want string
		says       []string
	}{
		"counted from the state": {poolPlan(`["update"]`, sized+config(""), sized+labelled, ""), "web nodes-recreated 45 node_config.resource_labels",
			[]string{"| **nodes-recreated** | `google_container_node_pool.web` | 45 | All 45 nodes are recreated now, one at a time (45 rounds)",
				"Not checked:", "pdb-blocks-drain"}},
		"a state without a size": {poolPlan(`["update"]`, config(""), labelled, ""), "web nodes-recreated ? node_config.resource_labels",
			[]string{"| not counted |"}},
		"an argument that slipway does not know": {poolPlan(`["update"]`, sized+config(`, "novelty": 1`), sized+config(`, "novelty": 2`), ""),
			"web nodes-recreated 45 node_config.novelty", []string{"### slipway: may recreate nodes"}},
		"a replacement": {
			poolPlan(`["delete", "create"]`, sized+config(""), sized+config(`, "spot": true`), `, "replace_paths": [["node_config", 0, "spot"]]`),
			"web pool-replaced 45 node_config.spot", []string{"GKE ignores disruption budgets"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &stage{testenv.Offline(t), t, testenv.Dir(t, map[string]string{"plan.json": c.plan})}
			if got := s.report("check --offline --plan plan.json").impact(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			s.expect(1, "check --offline --plan plan.json --format markdown --fail-on nodes-recreated", c.says...)
			s.expect(0, "check --offline --plan plan.json --fail-on pool-deleted")
		})
	}
}

// In the plan of an update, node_pool shows the default pool as it is now, whatever happens to it.
func TestAPlanChangesTheDefaultPoolThroughItsCluster(t *testing.T) {
	t.Parallel()
	cluster := func(version, machine string) string {
		return fmt.Sprintf(`{"id": "projects/p/locations/us-east4-a/clusters/main", "project": "p", "location": "us-east4-a", "name": "main",
"master_version": "1.34.1", "node_version": %q, "node_config": [{"machine_type": %q}], "node_pool": [
{"name": "default-pool", "node_count": 3, "version": "1.33.1", "node_config": [{"machine_type": "e2-standard-2"}]},
{"name": "other", "node_count": 9, "version": "1.33.1"}]}`, version, machine)
	}
	for after, want := range map[string]string{
		cluster("1.34.1", "e2-standard-2"): "main nodes-recreated 3 node_version",
		cluster("1.33.1", "e2-standard-4"): "main nodes-recreated 3 node_config.machine_type",
	} {
		plan := fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "google_container_cluster.main", "mode": "managed",
"type": "google_container_cluster", "name": "main", "change": {"actions": ["update"], "before": %s, "after": %s}}]}`,
			cluster("1.33.1", "e2-standard-2"), after)
		s := &stage{testenv.Offline(t), t, testenv.Dir(t, map[string]string{"plan.json": plan})}
		if got := s.report("check --offline --plan plan.json").impact(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
