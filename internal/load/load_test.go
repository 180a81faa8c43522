package load_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/testenv"
)

// folder writes main.tf and then other files, given as name and content in turn.
func folder(t testing.TB, main string, others ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(append(others, "main.tf", main), 2) {
		testenv.Write(t, filepath.Join(dir, file[0]), file[1])
	}
	return dir
}

// block writes a block whose arguments are separated by semicolons.
func block(header, arguments string) string {
	return header + " {\n" + strings.ReplaceAll(arguments, ";", "\n") + "\n}\n"
}

func cluster(name, arguments string) string {
	return block(fmt.Sprintf(`resource "google_container_cluster" %q`, name), arguments+"; initial_node_count = 1")
}

func pool(name, arguments string) string {
	return block(fmt.Sprintf(`resource "google_container_node_pool" %q`, name), arguments)
}

func output(value string) string {
	return block(`output "o"`, "value = "+value)
}

var (
	placed  = []string{"GOOGLE_PROJECT=p", "GOOGLE_REGION=us-east1", "GOOGLE_OAUTH_ACCESS_TOKEN=test-token"}
	strict  = load.Options{Mode: fields.Strict, Environ: placed}
	lenient = load.Options{Mode: fields.Lenient, Environ: placed}
)

func try(t testing.TB, options load.Options, dir string) (*load.Loaded, hcl.Diagnostics) {
	options.Dir = dir
	return load.Load(t.Context(), options)
}

func loadFolder(t testing.TB, options load.Options, dir string) *load.Loaded {
	t.Helper()
	loaded, diags := try(t, options, dir)
	if diags.HasErrors() {
		t.Fatalf("unexpected errors: %v", diags.Errs())
	}
	return loaded
}

// wantErrors checks that the errors are exactly those described, in any order.
func wantErrors(t *testing.T, diags hcl.Diagnostics, want ...string) {
	t.Helper()
	errs := diags.Errs()
	for _, part := range want {
		if !slices.ContainsFunc(errs, func(err error) bool { return strings.Contains(err.Error(), part) }) {
			t.Errorf("no error says %q", part)
		}
	}
	if t.Failed() || len(errs) != len(want) {
		t.Errorf("got %d errors, want %d: %q", len(errs), len(want), errs)
	}
}

// layout describes each cluster and its separate pools.
func layout(s *spec.Stack) string {
	var lines []string
	for _, c := range s.Clusters {
		line := c.ID.Project + "/" + c.ID.Location + "/" + c.ID.Cluster
		if c.DeclaredElsewhere {
			line += " external"
		}
		for _, pool := range c.Pools {
			if pool.Kind == spec.Separate {
				line += " +" + pool.API.Name
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

// google answers each path with a fixed reply, and refuses the others.
type google struct {
	mu       sync.Mutex
	replies  map[string]string
	requests []string
	url      string
}

func newGoogle(t *testing.T, replies map[string]string) *google {
	g := &google{replies: replies}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *google) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests = append(g.requests, r.URL.Path)
	reply, ok := g.replies[r.URL.Path]
	if !ok || r.Method != http.MethodGet {
		w.WriteHeader(http.StatusForbidden)
		reply = `{"error": {"code": 403, "message": "Permission denied"}}`
	}
	fmt.Fprint(w, reply)
}

// list makes clusters the content of a project.
func (g *google) list(project string, clusters ...*container.Cluster) {
	g.mu.Lock()
	defer g.mu.Unlock()
	reply, _ := json.Marshal(container.ListClustersResponse{Clusters: clusters})
	g.replies["/container/v1/projects/"+project+"/locations/-/clusters"] = string(reply)
}

// online returns options for a new run against g.
func (g *google) online(options load.Options) load.Options {
	options.Connector = gcp.NewConnector(gcp.Options{Endpoint: g.url, Clock: clock.Clock{Speed: 1000}})
	return options
}

func TestFoundingCases(t *testing.T) {
	for name, want := range map[string]string{
		"1-pool-error-but-running": "demo-project/europe-west1-c/shop-01 +front-01, demo-project/us-east1-b/empty",
		"2-nodes-never-register":   "demo-project/europe-west1-c/quiet-ru7jei",
		"3-sparse-reply":           "demo-project/us-central1-a/private +apps +jobs",
		"4-failed-create":          "demo-project/us-central1-a/identity",
	} {
		loaded := loadFolder(t, load.Options{Mode: fields.Strict, Simulated: true}, filepath.Join("../../testdata/cases", name))
		if got := layout(loaded.Stack); got != want || loaded.Terraform {
			t.Errorf("%s: got %s (Terraform: %t), want %s", name, got, loaded.Terraform, want)
		}
	}
}

func TestFoldersThatAreTerraforms(t *testing.T) {
	const held = `{"version": 4, "resources": [{"mode": "managed", "type": "google_container_cluster", "name": "a", "instances": [{}]}]}`
	base := cluster("a", `name = "a"`)
	for name, c := range map[string]struct {
		extra string
		files []string
		want  []string
	}{
		"other types, once each": {
			extra: block(`resource "google_compute_network" "a"`, `count = 0`) + block(`resource "google_compute_network" "b"`, ``) +
				block(`data "http" "a"`, ``) + block(`resource "random_password" "a"`, `length = 9`),
			want: []string{"main.tf:5,1-38: Unsupported resource type google_compute_network", "Unsupported data source http", "makes a secret"},
		},
		"a misspelt type": {extra: block(`resource "google_container_nodepool" "a"`, ``), want: []string{`Did you mean "google_container_node_pool"?`}},
		"a provisioner":   {extra: cluster("b", `name = "b"; provisioner "local-exec" {; command = "true"; }`), want: []string{"Unsupported provisioner"}},
		"a backend":       {extra: block("terraform", `backend "gcs" {}`), want: []string{"slipway adopt"}},
		"a cloud block":   {extra: block("terraform", `cloud {}`), want: []string{"slipway adopt"}},
		"an import":       {extra: block("import", `to = google_container_cluster.a; id = "x"`), want: []string{"slipway adopt"}},
		"a state":         {files: []string{"terraform.tfstate", held}, want: []string{"holds 1 resource"}},
		"a workspace":     {files: []string{"terraform.tfstate.d/prod/terraform.tfstate", held}, want: []string{"holds 1 resource"}},
		"a damaged state": {files: []string{"terraform.tfstate", held[:40]}, want: []string{"Cannot tell"}},
		"an empty state":  {files: []string{"terraform.tfstate", `{"version": 4, "resources": []}`}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, base+c.extra, c.files...)
			_, diags := try(t, strict, dir)
			wantErrors(t, diags, c.want...)
			for _, err := range diags.Errs() {
				if !strings.Contains(err.Error(), "slipway terraform apply") {
					t.Errorf("no way forward in %q", err)
				}
			}
			if checked := loadFolder(t, lenient, dir); checked.Terraform != (c.want != nil) || checked.Clusters[0].ID.Cluster != "a" {
				t.Errorf("for a check, Terraform is %t and the stack is %s", checked.Terraform, layout(checked.Stack))
			}
		})
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	_, diags := try(t, load.Options{Mode: fields.Strict}, folder(t,
		block(`provider "google"`, `regoin = "us-east1"`)+cluster("a", `count = 3; name = "a${count.index}"`)+
			cluster("b", `name = "b"; project = "p"; location = "us-east1"; dezcription = ""`)+
			pool("x", `name = "x"; cluster = google_container_cluster.a[0].id`)))
	wantErrors(t, diags, `Did you mean "region"?`, "GOOGLE_PROJECT", "GOOGLE_REGION", "dezcription")
}

func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{250, 1000, 4000} {
		source := block(`resource "random_id" "suffix"`, fmt.Sprintf(`count = %d; byte_length = 4`, size)) +
			cluster("c", fmt.Sprintf(`count = %d; name = "c-${random_id.suffix[count.index].hex}"; remove_default_node_pool = true`, size))
		for _, name := range []string{"a", "b", "c"} {
			source += pool(name, fmt.Sprintf(`count = %d; name = %q; cluster = google_container_cluster.c[count.index].id`, size, name))
		}
		dir, options := folder(b, source), strict
		options.Name = "fleet"
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if loaded := loadFolder(b, options, dir); len(loaded.Clusters) != size || len(loaded.Randoms[0].Users) != 1 {
					b.Fatalf("%d clusters, %d users of one value", len(loaded.Clusters), len(loaded.Randoms[0].Users))
				}
			}
		})
	}
}

func TestAFileGivenAsTheFolderIsNamedAsSuch(t *testing.T) {
	_, diags := try(t, strict, filepath.Join(folder(t, cluster("a", `name = "a"`)), "main.tf"))
	wantErrors(t, diags, "main.tf is a file")
}

func TestProblemsComeInTheOrderOfTheirLinesWithoutEchoes(t *testing.T) {
	_, diags := try(t, load.Options{Mode: fields.Strict}, folder(t,
		cluster("a", `name = "a"; project = "p"; location = "us-east1"; enable_tpu = 7; descriptio = ""; network = var.none`)+
			pool("p", `name = "p"; cluster = google_container_cluster.b.id`)))
	var lines []int
	for _, d := range diags {
		lines = append(lines, d.Subject.Start.Line)
	}
	if !slices.Equal(lines, []int{5, 6, 7, 12}) {
		t.Errorf("got problems on lines %v: %v", lines, diags.Errs())
	}
}

func TestAMistakeAboutAProviderIsReportedOnce(t *testing.T) {
	_, diags := try(t, strict, folder(t, block(`provider "google"`, `alias = "eu"`)+cluster("a", `name = "a"; provider = google.ue`)))
	wantErrors(t, diags, `Did you mean "google.eu"?`)
	_, diags = try(t, strict, folder(t, block(`variable "p"`, ``)+block(`provider "google"`, `project = var.p`)+cluster("a", `name = "a"`)))
	wantErrors(t, diags, "No value for var.p")
}

func TestAMisspeltArgumentOfTerraformsOwnGetsASuggestion(t *testing.T) {
	for _, options := range []load.Options{strict, lenient} {
		_, diags := try(t, options, folder(t, cluster("a", `name = "a"; dependson = []; lifecyle { prevent_destroy = true }`)))
		wantErrors(t, diags, `Did you mean "depends_on"?`, `Did you mean "lifecycle"?`)
	}
}

func TestAHeredocKeepsItsCROnlyForTerraform(t *testing.T) {
	source := cluster("a", "name = \"a\"; description = <<EOT\none\nEOT\n")
	for other, want := range map[string]string{"": "one\n", block(`resource "terraform_data" "d"`, ""): "one\r\n"} {
		loaded := loadFolder(t, lenient, folder(t, strings.ReplaceAll(source+other, "\n", "\r\n")))
		if got := loaded.Clusters[0].API.Description; got != want {
			t.Errorf("beside %q: got %q, want %q", other, got, want)
		}
	}
}

func TestAProvidersVersionIsTheLockedOne(t *testing.T) {
	source := cluster("a", `name = "a"`) + "terraform {\n required_providers {\n google = { source = \"hashicorp/google\", version = \">= 5.0\" }\n }\n}\n" +
		block(`provider "google"`, `version = "< 8"`)
	for lock, want := range map[string]string{"": "< 8, >= 5.0", block(`provider "registry.opentofu.org/hashicorp/google"`, `version = "7.1.0"`): "7.1.0"} {
		if got := loadFolder(t, lenient, folder(t, source, ".terraform.lock.hcl", lock)).Clusters[0].Provider.Version; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStackPastALimitIsRefusedWhole(t *testing.T) {
	for source, want := range map[string]string{
		cluster("a", `name = "a"`) + pool("p", `count = 1001; name = "p${count.index}"; cluster = "a"`): "may have 1000 pools",
		cluster("a", `name = "a"; node_locations = flatten([for i in range(101) : range(1000)])`):       "may hold 100000 arguments",
	} {
		loaded, diags := try(t, lenient, folder(t, source))
		wantErrors(t, diags, want)
		if len(loaded.Clusters) > 0 {
			t.Errorf("%s: part of the stack is left", want)
		}
	}
}
