//go:build unix

package wrapper_test

import (
	"path/filepath"
	"strings"
	"testing"
)

// sensitivePlan creates a cluster whose project is a sensitive variable, and whose name is made of another secret.
const sensitivePlan = `{"format_version":"1.2","variables":{"project":{"value":"demo-project"}},
	"configuration":{"root_module":{"variables":{"project":{"sensitive":true}}}},
	"resource_changes":[{"address":"google_container_cluster.main","mode":"managed","type":"google_container_cluster","name":"main",
		"provider_name":"registry.opentofu.org/hashicorp/google","change":{"actions":["create"],"before":null,"after_sensitive":{"name":true},
		"after":{"name":"swordfish-gke","location":"us-central1-a","project":"demo-project","initial_node_count":1}}}]}`

func TestSensitiveNamesAreInNothingThatSlipwayPrints(t *testing.T) {
	const folder = `variable "project" { sensitive = true }
variable "name" { sensitive = true }
resource "google_container_cluster" "main" {
  project            = var.project
  name               = "${var.name}-gke"
  location           = "us-central1-a"
  initial_node_count = 1
}`
	s := newStage(t, folder, sensitivePlan)
	s.Set("TF_VAR_project=demo-project", "TF_VAR_name=swordfish")
	for _, line := range []string{
		"check --debug --plan plan.json", "tofu --debug plan", "tofu --debug apply -auto-approve", "tofu --debug apply -auto-approve -json -target=a.b",
	} {
		said := s.Run(s.dir, "slipway", strings.Fields(line)...).Output()
		if !strings.Contains(said, "/projects/(sensitive)/") || strings.Contains(said, "demo-project") || strings.Contains(said, "swordfish") {
			t.Errorf("%s printed\n%s", line, said)
		}
	}
}

func TestAScriptThatRecordsOutputSeesOnlyTheUsersCommand(t *testing.T) {
	for name, c := range map[string]struct{ setUp, calls string }{
		"slipway goes around it":      {"", "plan show apply"},
		"or else it has no part here": {"export TF_WORKSPACE=default\n", "apply"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, gkeFolder, otherChange)
			ahead := t.TempDir()
			s.script(filepath.Join(ahead, "tofu"), "#!/bin/sh\n"+c.setUp+`echo "$*" >> recorded; `+s.bin+`/tofu "$@" | tee -a recorded`)
			s.Set("PATH="+ahead+":/usr/bin:/bin", "ON_APPLY=echo applied")
			result := s.run("apply", "-auto-approve")
			if result.Code != 0 || s.read("recorded") != "apply -auto-approve\napplied" || s.subcommands() != c.calls {
				t.Errorf("calls %q, recorded %q\n%v", s.read("calls"), s.read("recorded"), result)
			}
			if steppedAside := strings.Contains(result.Stderr, "tofu-bin"); steppedAside != (c.setUp != "") {
				t.Error(result)
			}
		})
	}
}
