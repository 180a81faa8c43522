package load_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/fields"
	"slipway/internal/load"
	"slipway/internal/spec"
)

func TestProjectAndLocation(t *testing.T) {
	for name, c := range map[string]struct{ provider, environ, own, want string }{
		"own":                {`project = "b"; region = "r-b"`, "GOOGLE_PROJECT=e", `project = "o"; location = "r-o"`, "o/r-o/a"},
		"provider":           {`project = "b"; region = "r-b"; zone = "r-b-z"`, "GOOGLE_PROJECT=e GOOGLE_REGION=r-e", ``, "b/r-b/a"},
		"region before zone": {`project = "b"; zone = "r-b-z"`, "CLOUDSDK_COMPUTE_REGION=r-e", ``, "b/r-e/a"},
		"order of variables": {``, "CLOUDSDK_CORE_PROJECT=c GOOGLE_PROJECT= GCLOUD_PROJECT=g GCLOUD_ZONE=r-e-z", ``, "g/r-e-z/a"},
		"empty is unset":     {`project = ""; region = null`, "GOOGLE_PROJECT=e GOOGLE_REGION=r-e", `project = ""`, "e/r-e/a"},
	} {
		dir := folder(t, block(`provider "google"`, c.provider)+cluster("a", `name = "a";`+c.own))
		if got := layout(loadFolder(t, load.Options{Mode: fields.Strict, Environ: strings.Fields(c.environ)}, dir).Stack); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUnknownProjectHidesTheEnvironments(t *testing.T) {
	dir := folder(t, `variable "p" {}`+"\n"+block(`provider "google"`, `project = var.p`)+cluster("a", `name = "a"`))
	if got := layout(loadFolder(t, lenient, dir).Stack); got != "/us-east1/a" {
		t.Errorf("got %s", got)
	}
}

func TestEqualConfigurationsShareAnAccess(t *testing.T) {
	options := strict
	options.Environ = append([]string{"GOOGLE_COMPUTE_CUSTOM_ENDPOINT=https://c/", "GOOGLE_CONTAINER_CUSTOM_ENDPOINT=https://e/", "USER_PROJECT_OVERRIDE=1"}, placed...)
	dir := folder(t, block(`provider "google"`, `alias = "other"; credentials = "key.json"; container_custom_endpoint = "https://b/";
		impersonate_service_account = "x@y"; impersonate_service_account_delegates = ["d@y"]; user_project_override = false`)+
		cluster("a", `name = "a"`)+cluster("b", `name = "b"; provider = google-beta`)+cluster("c", `name = "c"; provider = google.other`),
		"key.json", "{}")
	access := map[string]*spec.Access{}
	for _, c := range loadFolder(t, options, dir).Clusters {
		access[c.ID.Cluster] = c.Access
	}
	if access["a"] != access["b"] {
		t.Error("google and google-beta, configured alike, have two clients")
	}
	want := map[string]*spec.Access{
		"a": {AccessToken: "test-token", UserProjectOverride: true, Endpoints: map[string]string{"compute": "https://c/", "container": "https://e/"}},
		"b": load.EnvAccess(options.Environ),
		"c": {
			Credentials: filepath.Join(dir, "key.json"), Impersonate: "x@y", Delegates: []string{"d@y"},
			Endpoints: map[string]string{"compute": "https://c/", "container": "https://b/"},
		},
	}
	if diff := cmp.Diff(want, access); diff != "" {
		t.Error(diff)
	}
}

func TestUnusableCredentialsMatterOnlyToARequest(t *testing.T) {
	secret := strings.Repeat("c2VjcmV0", 40)
	for arguments, want := range map[string]string{
		`credentials = file("key.json")`:            "key.json",
		`credentials = "key.json"`:                  "main.tf:2",
		`credentials = "` + secret + `"`:            "main.tf:1",
		`credentials = "{}"; access_token = "t"`:    "not both",
		`universe_domain = "example.test"`:          "only googleapis.com",
		`prefer_regional_endpoints = true`:          "regional endpoints",
		`external_credentials {; audience = "a"; }`: "external_credentials",
		`user_project_override = "perhaps"`:         "true or false",
	} {
		dir := folder(t, block(`provider "google"`, arguments)+cluster("a", `name = "a"`))
		access := loadFolder(t, strict, dir).Clusters[0].Access
		wantErrors(t, access.Problem, want)
		if strings.Contains(access.Problem.Error(), secret) {
			t.Error("a key was repeated in the message")
		}
		if simulated := loadFolder(t, load.Options{Mode: fields.Strict, Environ: placed, Simulated: true}, dir); !cmp.Equal(simulated.Clusters[0].Access, &spec.Access{}) {
			t.Errorf("%s: a simulated run has credentials", arguments)
		}
	}
}

func TestProviderDefaultsReachWhatIsBuilt(t *testing.T) {
	loaded := loadFolder(t, strict, folder(t, block(`provider "google"`, `default_labels = {team = "a", tier = 1}; deletion_policy = "PREVENT"`)+
		cluster("a", `name = "a"; resource_labels = {team = "b"}; remove_default_node_pool = true`)+
		pool("a", `name = "a"; cluster = "a"`)+pool("b", `name = "b"; cluster = "a"; deletion_policy = "DELETE"`)))
	c := loaded.Clusters[0]
	if diff := cmp.Diff(map[string]string{"team": "b", "tier": "1"}, c.API.ResourceLabels); diff != "" {
		t.Error(diff)
	}
	if !c.PreventDestroy || !c.Pools[0].PreventDestroy || c.Pools[1].PreventDestroy {
		t.Errorf("protected: cluster %t, pools %t and %t", c.PreventDestroy, c.Pools[0].PreventDestroy, c.Pools[1].PreventDestroy)
	}
}

func TestProjectsOutliveTheirLastCluster(t *testing.T) {
	none := cluster("a", `count = 0; name = "a"`)
	for source, want := range map[string]string{
		block(`provider "google"`, `alias = "x"; project = "x"; misspelt = 1`) + block(`provider "helm"`, `project = "h"`): "p x",
		block(`provider "google"`, `project = "b"`): "b",
	} {
		if got := slices.Sorted(maps.Keys(loadFolder(t, strict, folder(t, source+none)).Projects)); strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
