package load_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/api/container/v1"

	"slipway/internal/load"
	"slipway/internal/tf/model"
)

var dataBlocks = block(`data "google_project" "p"`, ``) + block(`data "google_client_config" "c"`, ``) +
	block(`data "google_compute_zones" "z"`, `status = "UP"`) + block(`data "google_service_account" "s"`, `account_id = "nodes"`) +
	block(`data "google_container_engine_versions" "v"`, `version_prefix = "1.33."`) +
	block(`data "google_container_engine_versions" "old"`, `version_prefix = "1.8."`)

func dataReplies() map[string]string {
	return map[string]string{
		"/cloudresourcemanager/v1/projects/p":                                `{"projectNumber": "42", "parent": {"type": "folder", "id": "7"}}`,
		"/cloudbilling/v1/projects/p/billingInfo":                            `{"billingAccountName": "billingAccounts/0A"}`,
		"/iam/v1/projects/-/serviceAccounts/nodes@p.iam.gserviceaccount.com": `{"uniqueId": "9"}`,
		"/compute/compute/v1/projects/p/zones": `{"items": [null, {"name": "us-east1-d"}, {"name": "us-east1-c", "status": "DOWN"},
			{"name": "us-east1-b", "region": "x/regions/us-east1", "status": "UP"}, {"name": "us-east10-a", "region": "x/regions/us-east10"}]}`,
		"/container/v1/projects/p/locations/us-east1/serverConfig": `{"defaultClusterVersion": "1.34.1",
			"validMasterVersions": ["1.34.1", "1.33.9", "1.33.2"], "validNodeVersions": ["1.34.1", "1.33.8"],
			"channels": [null, {"channel": "RAPID", "validVersions": ["1.34.1"]}, {"channel": "STABLE", "defaultVersion": "1.33.2", "validVersions": ["1.34.1", "1.33.2"]}]}`,
	}
}

// outputs returns each output in JSON, or the reason that it is unknown.
func outputs(t *testing.T, loaded *load.Loaded) map[string]string {
	t.Helper()
	list, diags := loaded.FreshOutputs(t.Context())
	wantErrors(t, diags)
	shown := map[string]string{}
	for _, o := range list {
		value, marks := o.Value.UnmarkDeep()
		encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		switch shown[o.Name] = string(encoded); {
		case err != nil:
			shown[o.Name] = o.Why
		case marks.Equal(cty.NewValueMarks(model.Sensitive)):
			shown[o.Name] += " (sensitive)"
		}
	}
	return shown
}

func TestDataSourcesReadOnlyWhatIsUsedAndOnlyOnce(t *testing.T) {
	for expression, c := range map[string]struct {
		want     string
		requests int
	}{
		`[data.google_project.p.project_id, data.google_client_config.c.region]`:                                                                  {`["p","us-east1"]`, 0},
		`data.google_client_config.c.access_token; sensitive = true`:                                                                              {`"test-token" (sensitive)`, 0},
		`[data.google_project.p.number, data.google_project.p.folder_id]`:                                                                         {`["42","7"]`, 1},
		`data.google_project.p.billing_account`:                                                                                                   {`"0A"`, 1},
		`data.google_compute_zones.z.names`:                                                                                                       {`["us-east1-b","us-east1-d"]`, 1},
		`[data.google_service_account.s.member, data.google_service_account.s.unique_id]`:                                                         {`["serviceAccount:nodes@p.iam.gserviceaccount.com","9"]`, 1},
		`[data.google_container_engine_versions.v.latest_master_version, data.google_container_engine_versions.v.latest_node_version]`:            {`["1.33.9","1.33.8"]`, 1},
		`[data.google_container_engine_versions.v.release_channel_latest_version, data.google_container_engine_versions.old.valid_node_versions]`: {`[{"STABLE":"1.33.2"},[]]`, 1},
		`data.google_container_engine_versions.v.default_cluster_version`:                                                                         {`"1.34.1"`, 1},
	} {
		g := newGoogle(t, dataReplies())
		got := outputs(t, loadFolder(t, g.online(strict), folder(t, dataBlocks+output(expression))))["o"]
		if got != c.want || len(g.requests) != c.requests {
			t.Errorf("%s = %s after %q, want %s after %d requests", expression, got, g.requests, c.want, c.requests)
		}
	}
}

func TestAFailedReadStopsAnApplyAndIsUnknownToACheck(t *testing.T) {
	for name, c := range map[string]struct {
		replies          map[string]string
		expression, want string
	}{
		"refused":      {nil, "data.google_project.p.number", "Permission denied"},
		"sparse":       {map[string]string{"/cloudresourcemanager/v1/projects/p": "{}"}, "data.google_project.p.number", "no project number"},
		"none matches": {dataReplies(), "data.google_container_engine_versions.old.latest_master_version", `starts with "1.8."`},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := newGoogle(t, c.replies), folder(t, dataBlocks+cluster("a", `name = "a"; description = `+c.expression))
			_, diags := try(t, g.online(strict), dir)
			wantErrors(t, diags, c.want)
			for want, options := range map[string]load.Options{c.want: g.online(lenient), "offline": lenient} {
				if v := loadFolder(t, options, dir).Clusters[0].Args.Get("description"); !v.Unknown() || !strings.Contains(v.Why, want) {
					t.Errorf("got %#v because %q, want an unknown because of %q", v.Cty, v.Why, want)
				}
			}
		})
	}
}

func TestAVersionThatIsGoneStopsOnlyBuilding(t *testing.T) {
	const old = "data.google_container_engine_versions.old."
	g := newGoogle(t, dataReplies())
	g.list("p")
	existing := g.online(strict)
	building := existing
	existing.Existing = true
	for _, version := range []string{old + "latest_master_version", old + "valid_node_versions[0]", old + `release_channel_latest_version["STABLE"]`} {
		dir := folder(t, dataBlocks+output(version)+
			cluster("a", `name = "a"; min_master_version = `+version)+
			pool("p", `name = "p"; cluster = google_container_cluster.a.id; version = `+version))
		if _, diags := try(t, building, dir); !diags.HasErrors() {
			t.Errorf("%s can be built", version)
		}
		loaded, diags := try(t, existing, dir)
		wantErrors(t, diags)
		if len(diags) != 2 || !strings.Contains(diags[0].Detail, `starts with "1.8."`) || loaded.Clusters[0].API.InitialClusterVersion != "" {
			t.Errorf("%s gives %v", version, diags)
		}
		if got := outputs(t, loaded)["o"]; !strings.Contains(got, `starts with "1.8."`) {
			t.Errorf("the output of %s is %s", version, got)
		}

		// Which cluster is meant must never be a guess.
		_, diags = try(t, existing, folder(t, dataBlocks+cluster("a", `name = "a${`+version+`}"`)))
		wantErrors(t, diags, "name must be known")
		loaded = loadFolder(t, existing, folder(t, dataBlocks+cluster("a", `name = "a${length(`+old+`valid_node_versions)}"`)))
		if got := loaded.Clusters[0].ID.Cluster; got != "a0" {
			t.Errorf("files that work as they are name the cluster %q", got)
		}
	}
}

func TestComputedAttributesAreLookedUp(t *testing.T) {
	g := newGoogle(t, map[string]string{})
	g.list("p")
	first := cluster("a", `name = "a"`) + output("google_container_cluster.a.endpoint")
	second := folder(t, first+cluster("b", `name = "b"; description = google_container_cluster.a.endpoint`))
	_, diags := try(t, g.online(strict), second)
	wantErrors(t, diags, "google_container_cluster.a does not exist yet")

	before := loadFolder(t, g.online(strict), folder(t, first))
	if got := outputs(t, before)["o"]; !strings.Contains(got, "does not exist yet") {
		t.Errorf("before the apply, the output is %s", got)
	}
	g.list("p", &container.Cluster{Name: "a", Location: "us-east1", Endpoint: "127.0.0.9"})
	if got := outputs(t, before)["o"]; got != `"127.0.0.9"` {
		t.Errorf("after the apply, the output is %s", got)
	}
	if got := loadFolder(t, g.online(strict), second).Clusters[1].API.Description; got != "127.0.0.9" {
		t.Errorf("the reference gave %q", got)
	}
}
