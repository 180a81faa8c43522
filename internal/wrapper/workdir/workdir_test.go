package workdir

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

func folder(t *testing.T, files map[string]string, environ map[string]string) *Dir {
	t.Helper()
	root := testenv.Dir(t, files)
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

func TestEncryption(t *testing.T) {
	const state = "terraform {\n  encryption {\n    key_provider \"pbkdf2\" \"k\" {}\n    state {}\n"
	for name, c := range map[string]struct {
		dir                  *Dir
		encrypted, stateOnly bool
	}{
		"none":                 {folder(t, backend("gcs", `{"encryption_key":null}`), nil), false, false},
		"the state":            {folder(t, map[string]string{"main.tf": state + "  }\n}\nplan {}"}, nil), true, true},
		"and the plan":         {folder(t, map[string]string{"main.tf": state + "    plan {}\n  }\n}"}, nil), true, false},
		"an external method":   {folder(t, map[string]string{"main.tf": `method "external" "m" { encrypt_command = ["e"] }`}, nil), true, true},
		"from the environment": {folder(t, nil, map[string]string{"TF_ENCRYPTION": `{"state":{},"plan":{}}`}), true, false},
		"the backend's key":    {folder(t, backend("gcs", `{"encryption_key":null}`), map[string]string{"GOOGLE_ENCRYPTION_KEY": "k"}), true, true},
	} {
		if c.dir.Encrypted() != c.encrypted || c.dir.EncryptsStateOnly() != c.stateOnly {
			t.Errorf("%s: encrypted %v, the state only %v", name, c.dir.Encrypted(), c.dir.EncryptsStateOnly())
		}
	}
}

func TestEveryKeyIsInTheEncryptionText(t *testing.T) {
	const provider = "key_provider \"pbkdf2\" \"k\" {\npassphrase = var.key\n}\n"
	for name, before := range map[string]string{
		"after a comment":      "# For the key_provider below.\nvariable \"key\" {\n}\n",
		"after an earlier one": strings.Replace(provider, "var.key", "var.old", 1),
	} {
		if text := folder(t, map[string]string{"main.tf": before + provider}, nil).EncryptionText(); !strings.Contains(text, "var.key") {
			t.Errorf("%s: got %q", name, text)
		}
	}
}
