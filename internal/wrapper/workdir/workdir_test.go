package workdir

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func folder(t *testing.T, files map[string]string, environ map[string]string) *Dir {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	d, err := Open(root, "", func(name string) string { return environ[name] })
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func backend(kind, config string) map[string]string {
	return map[string]string{".terraform/terraform.tfstate": `{"backend":{"type":"` + kind + `","config":` + config + `}}`}
}

func TestWhereALocalStateIs(t *testing.T) {
	for want, d := range map[string]*Dir{
		"terraform.tfstate": folder(t, nil, nil),
		"elsewhere/s":       folder(t, backend("local", `{"path":"elsewhere/s"}`), nil),
		"terraform.tfstate.d/dev/terraform.tfstate":  folder(t, map[string]string{".terraform/environment": "dev\n"}, nil),
		"terraform.tfstate.d/prod/terraform.tfstate": folder(t, map[string]string{".terraform/environment": "dev"}, map[string]string{"TF_WORKSPACE": "prod"}),
		"terraform.tfstate.d/own/terraform.tfstate":  folder(t, map[string]string{"data/environment": "own"}, map[string]string{"TF_DATA_DIR": "data"}),
	} {
		if d.StateFile != filepath.Join(d.Path, want) {
			t.Errorf("got %s, want %s", d.StateFile, want)
		}
	}
}

func TestIdentityIsThePlaceOfTheStateAlone(t *testing.T) {
	identity := func(config string, environ map[string]string) string {
		return strings.Join(folder(t, backend("gcs", config), environ).Identity(), " ")
	}
	const want = "gcs default bucket=b prefix=env/prod"
	if got := identity(`{"bucket":"b","prefix":"env/prod/","access_token":"secret","path":null}`, nil); got != want {
		t.Errorf("got %q, so existing journals would not be found", got)
	}
	if identity(`{"bucket":"b","prefix":"env/dev"}`, nil) == want || identity(`{"bucket":"b","prefix":"env/prod"}`, map[string]string{"TF_WORKSPACE": "w"}) == want {
		t.Error("two states share an identity")
	}
	if slices.Equal(folder(t, nil, nil).Identity(), folder(t, nil, nil).Identity()) {
		t.Error("two folders share an identity")
	}
}

func TestMentionsGKE(t *testing.T) {
	const cluster = `resource "google_container_cluster" "c" {}`
	for name, c := range map[string]struct {
		files map[string]string
		want  bool
	}{
		"other resources": {map[string]string{"main.tf": `resource "google_compute_network" "n" {}`, "README.md": cluster, "unused/main.tf": cluster}, false},
		"the root":        {map[string]string{"gke.tofu": cluster}, true},
		"JSON":            {map[string]string{"gke.tf.json": `{"resource":{"google_container_node_pool":{}}}`}, true},
		"a module":        {map[string]string{"m/main.tf": cluster, ".terraform/modules/modules.json": `{"Modules":[{"Dir":"."},{"Dir":"m"}]}`}, true},
		"only the state":  {map[string]string{"terraform.tfstate": `{"resources":[{"type":"google_container_cluster"}]}`}, true},
		"a bad manifest":  {map[string]string{".terraform/modules/modules.json": `{`}, true},
	} {
		if got := folder(t, c.files, nil).MentionsGKE(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRunsElsewhere(t *testing.T) {
	if !folder(t, backend("cloud", "{}"), nil).RunsElsewhere() || folder(t, backend("remote", "{}"), map[string]string{"TF_FORCE_LOCAL_BACKEND": "1"}).RunsElsewhere() {
		t.Error("wrong about where plans run")
	}
}

func planFile(t testing.TB, message string) PlanFile {
	path := filepath.Join(t.TempDir(), "plan")
	file, _ := os.Create(path)
	archive := zip.NewWriter(file)
	err := archive.AddFS(fstest.MapFS{"tfplan": {Data: []byte(message)}, "tfstate": {Data: []byte("{}")}})
	if err != nil || archive.Close() != nil || file.Close() != nil {
		t.Fatal(err)
	}
	return ReadPlanFile(path)
}

func TestReadPlanFile(t *testing.T) {
	// A version, destroy mode, and a field cut short.
	if got := planFile(t, "\x08\x03\x88\x01\x01\x1a\x7f"); got.MentionsGKE || !got.Destroys {
		t.Errorf("got %+v", got)
	}
	for name, c := range map[string]struct {
		message string
		idle    bool
	}{
		"a no-op":              {"\x08\x03\x1a\x02\x4a\x00", true},
		"a create":             {"\x08\x03\x1a\x04\x4a\x02\x08\x01", false},
		"a changed output":     {"\x08\x03\x22\x04\x12\x02\x08\x03", false},
		"a change in new form": {"\x08\x03\x1a\x00", false},
		"a newer format":       {"\x08\x04", false},
	} {
		if got := planFile(t, c.message); got.Idle != c.idle {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	encrypted := folder(t, map[string]string{"plan": `{"encrypted_data":""}`}, nil)
	if got := ReadPlanFile(encrypted.Resolve("plan")); !got.MentionsGKE || got.Idle {
		t.Errorf("an encrypted plan gave %+v", got)
	}
}
