package load_test

import (
	"strings"
	"testing"

	"slipway/internal/load"
	"slipway/internal/tf/planfile"
)

const planned = `{"format_version": "1.2", "terraform_version": "1.9.0",
"resource_changes": [
	{"address": "google_container_cluster.a", "mode": "managed", "type": "google_container_cluster", "name": "a",
	 "change": {"actions": ["no-op"], "before": {"name": "a"}, "after": {"name": "a", "project": "q", "location": "us-east1",
		"node_pool": [{"name": "kept"}, {"name": "gone"}, {"name": "console"}]}}},
	{"address": "google_container_node_pool.kept", "mode": "managed", "type": "google_container_node_pool", "name": "kept",
	 "change": {"actions": ["no-op"], "before": {"name": "kept"}, "after": {"name": "kept", "cluster": "a", "project": "q", "location": "us-east1"}}},
	{"address": "google_container_node_pool.gone", "mode": "managed", "type": "google_container_node_pool", "name": "gone",
	 "change": {"actions": ["delete"], "before": {"name": "gone", "cluster": "a", "id": "projects/q/locations/us-east1/clusters/a/nodePools/gone"}}},
	{"address": "google_container_cluster.b", "mode": "managed", "type": "google_container_cluster", "name": "b",
	 "change": {"actions": ["create"], "after": {"name": "b", "initial_node_count": 1}, "after_unknown": {"location": true, "project": true}}},
	{"address": "google_container_node_pool.new", "mode": "managed", "type": "google_container_node_pool", "name": "new",
	 "change": {"actions": ["create"], "after": {"name": "new"}, "after_unknown": {"cluster": true, "location": true}}},
	{"address": "google_compute_network.n", "mode": "managed", "type": "google_compute_network", "name": "n",
	 "change": {"actions": ["create"], "after": {"name": "n"}}}],
"configuration": {
	"provider_config": {"google": {"name": "google", "expressions": {"project": {"references": ["local.project"]}}}},
	"root_module": {"resources": [
		{"address": "google_container_cluster.b", "mode": "managed", "type": "google_container_cluster", "name": "b", "provider_config_key": "google"},
		{"address": "google_container_node_pool.new", "mode": "managed", "type": "google_container_node_pool", "name": "new", "provider_config_key": "google",
		 "expressions": {"cluster": {"references": ["google_container_cluster.b.id", "google_container_cluster.b"]}}}]}}}`

func TestFromPlan(t *testing.T) {
	dir := folder(t, cluster("b", `name = "b"`)+"locals { project = lower(\"Z\") }\n"+block(`provider "google"`, `project = local.project`))
	for dir, want := range map[string]string{"": "/us-east1/b +new, q/us-east1/a +kept", dir: "q/us-east1/a +kept, z/us-east1/b +new"} {
		plan, err := planfile.Read(strings.NewReader(planned), load.Keep)
		if err != nil {
			t.Fatal(err)
		}
		loaded, diags := load.FromPlan(plan, load.Options{Dir: dir, Environ: placed})
		wantErrors(t, diags)
		if got := layout(loaded.Stack); got != want || !loaded.Terraform || len(loaded.Others) != 1 || len(loaded.Deleted) != 1 || loaded.Projects["q"] == nil {
			t.Fatalf("got %s with %d others and %d deleted, want %s", got, len(loaded.Others), len(loaded.Deleted), want)
		}
		if pools := loaded.Clusters[0].Pools; len(pools) != 2 || pools[0].API.Name != "console" {
			t.Errorf("the existing cluster should keep two pools, and has %d", len(pools))
		}
		if line := loaded.Clusters[1].Where("name").Start.Line; (line == 2) != (dir != "") {
			t.Errorf("in folder %q the name is on line %d", dir, line)
		}
	}
}
