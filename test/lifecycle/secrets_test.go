package lifecycle

import (
	"net/http"
	"strings"
	"testing"

	"slipway/internal/sim"
)

func TestASensitiveVariableThatGKERepeatsIsMasked(t *testing.T) {
	s := start(t, "", "variable \"secret\" {\nsensitive = true\n}\n"+cluster("main", "description = var.secret")+pool("a", one))
	s.Set("TF_VAR_secret=zebrafish")
	s.Cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "The word zebrafish is not allowed here.").On("clusters.create"))
	if result := s.expect(1, apply, "is not allowed here"); strings.Contains(result.Output(), "zebrafish") {
		t.Errorf("the secret is shown: %s", result)
	}
}

func TestAFindingMasksAValueThatAFunctionMadeSensitive(t *testing.T) {
	s := start(t, "", cluster("main", `network = sensitive("zebrafish")`)+pool("a", one, block("node_config", `machine_type = sensitive("zebrafish-8")`)))
	if result := s.expect(1, "check --format json", "sensitive value"); strings.Contains(result.Output(), "zebrafish") {
		t.Errorf("the secret is shown: %s", result)
	}
}
