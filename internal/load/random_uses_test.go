package load_test

import (
	"strings"
	"testing"

	"slipway/internal/testenv"
)

func TestARandomValueThatMayBeASecretIsNotDerived(t *testing.T) {
	const (
		plainName = "name = \"c\"\n"
		suffixed  = "name = \"c-${random_string.x.result}\"\n"
		others    = `
variable "hidden" {
  default   = "hush"
  sensitive = true
}
resource "random_string" "x" {
  length  = 8
  special = false
  upper   = false
}
resource "random_id" "api_token" { byte_length = 4 }
resource "random_pet" "prefixed" { prefix = var.hidden }
resource "random_pet" "made_of_x" { prefix = random_string.x.result }
resource "random_pet" "kept_by_x" { keepers = { v = random_string.x.result } }
`
	)
	node := func(arguments string) string { return "node_config {\n" + arguments + "\n}" }
	for _, c := range []struct{ arguments, refusedBecause string }{
		{suffixed, ""},
		{suffixed + node(`metadata = { cluster = random_string.x.result, token = "none" }`), ""},
		{plainName + `resource_labels = { build = random_string.x.result, token = "none" }`, ""},
		{plainName + node(`tags = ["web-${random_string.x.result}"]`), ""},
		{`name = random_pet.made_of_x.id`, ""},
		{`name = "c-${random_id.api_token.hex}"`, ""},
		{`name = "${var.hidden}-${random_string.x.result}"`, ""},

		{plainName + node(`metadata = { k = sensitive(random_string.x.result) }`), "sensitive"},
		{plainName + `description = sensitive(random_string.x.result)`, "sensitive"},
		{suffixed + node(`metadata = sensitive({ for k in ["a"] : k => random_string.x.result })`), "sensitive"},
		{suffixed + node(`metadata = { db_password = random_string.x.result }`), "node_config.metadata.db_password"},
		{plainName + node(`labels = { apiKey = random_string.x.result }`), "node_config.labels.apiKey"},
		{plainName + node(`metadata = { k = base64encode(random_string.x.result) }`), "into no name"},
		{plainName + node(`metadata = { k = random_pet.made_of_x.id }`), "into no name"},
		{plainName + "node_pool {\nname = \"p\"\n" + node(`metadata = jsondecode(jsonencode({ k = random_string.x.result }))`) + "\n}", "into no name"},
		{`name = random_pet.kept_by_x.id`, "keepers.v"},
		{plainName + `description = random_id.api_token.hex`, "its name"},
		{`name = random_pet.prefixed.id`, "its prefix"},
	} {
		source := others + "resource \"google_container_cluster\" \"c\" {\nproject = \"p\"\nlocation = \"us-east1\"\n" + c.arguments + "\n}\n"
		dir := testenv.Dir(t, map[string]string{"main.tf": source})
		if c.refusedBecause == "" {
			loadFolder(t, named(strict, "blue"), dir)
			continue
		}
		_, diags := try(t, named(strict, "blue"), dir)
		if !diags.HasErrors() || !strings.Contains(diags.Errs()[0].Error(), c.refusedBecause) {
			t.Errorf("%s\nwant a refusal with %q, got %v", c.arguments, c.refusedBecause, diags)
		}
		for _, err := range diags.Errs() {
			if !strings.Contains(err.Error(), "may be a secret") {
				t.Errorf("%s\nthe refusal is echoed: %v", c.arguments, err)
			}
		}
		destroying := named(strict, "blue")
		destroying.Existing = true
		loadFolder(t, destroying, dir)
		loadFolder(t, named(lenient, "blue"), dir)
	}
}
