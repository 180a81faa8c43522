package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestFilesMayBeSavedAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.tf": "resource \"google_container_cluster\" \"c\" {\nname = var.name\nlocation = \"us-central1-a\"\n" +
			"initial_node_count = var.nodes\ndescription = \"Café\"\n}\n",
		"variables.tf.json":     `{"variable": {"name": {}, "nodes": {}}}`,
		"terraform.tfvars":      "name = \"shop\"\n",
		"terraform.tfvars.json": `{"nodes": 2}`,
		"terraform.tfstate":     `{"version": 4, "resources": []}`,
		"slipway.hcl":           "# The owner.\nstack = \"shop\"\n",
		"key.json":              `{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}`,
	}
	e := testenv.Start(t, sim.Options{})
	e.Unset("GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN")
	e.Set("GOOGLE_APPLICATION_CREDENTIALS=key.json")
	dir := testenv.Dir(t, files)
	want := e.Must(dir, "slipway", "plan").Stdout
	if !strings.Contains(want, "Café") {
		t.Fatal(want)
	}

	for name, encode := range map[string]func(string) (string, error){
		"UTF-8 with a mark": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16":            unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		for file, content := range files {
			saved, err := encode(strings.ReplaceAll(content, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			testenv.Write(t, filepath.Join(dir, file), saved)
		}
		if result := e.Run(dir, "slipway", "plan"); result.Stdout != want {
			t.Errorf("%s: %s", name, result)
		}
	}

	testenv.Write(t, filepath.Join(dir, "key.json"), "{")
	if result := e.Run(dir, "slipway", "plan"); result.Code != 1 || !strings.Contains(result.Stderr, "key.json is not") {
		t.Errorf("a damaged key is not named: %s", result)
	}
}
