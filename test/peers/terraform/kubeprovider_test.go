//go:build peers && unix

package terraform

import (
	"strings"
	"testing"
)

// dialsLocalhost fails a plan with the kubernetes provider's words. The real
// provider would connect to port 80 of the machine that runs the test.
const dialsLocalhost = `
resource "terraform_data" "namespace" {
  lifecycle {
    precondition {
      condition     = terraform.workspace == "none"
      error_message = "Get \"http://localhost/api/v1/namespaces/shop\": dial tcp 127.0.0.1:80: connect: connection refused"
    }
  }
}
`

func TestDebugLogsTheWrappersOwnRequests(t *testing.T) {
	s := newStage(t, "tofu", cluster("main", unprotected))
	s.run(0, "--debug plan -no-color", "[DEBUG] #1 ", "200 OK after")
}

func TestAProviderThatDialsLocalhostDoesNotHideAReplacement(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", unprotected))
		s.runBare(0, apply)
		s.Cloud.ClearRequests()

		s.write(cluster("main", unprotected, `description = "new"`) + dialsLocalhost)
		const replaced = "google_container_cluster.main would be replaced, with everything that runs in it, because a change to description forces"
		s.run(1, "plan -no-color", "[kube-provider-unconfigured]", replaced, "plan -target=google_container_cluster.main")
		s.run(1, apply, replaced)

		s.write(cluster("main", unprotected, `resource_labels = { team = "shop" }`) + dialsLocalhost)
		s.run(1, "plan -no-color", "would only be changed in place", "apply -target=google_container_cluster.main")

		s.write(dialsLocalhost)
		s.run(1, "plan -no-color", "google_container_cluster.main would be deleted")

		s.write(cluster("main", unprotected) + dialsLocalhost)
		if result := s.run(1, "plan -no-color", "[kube-provider-unconfigured]"); strings.Contains(result.Output(), "error hides") {
			t.Error("an unchanged cluster is blamed")
		}
		if writes := s.Cloud.Writes(); len(writes) > 0 {
			t.Errorf("wrote %v", writes)
		}
	})
}
