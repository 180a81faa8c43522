package lifecycle

import (
	"strings"
	"testing"

	"slipway/internal/testenv"
)

// These tests hold what slipway advises after a slip, which must not lead to a loss.

var namedByVariable = `variable "name" { default = "staging" }` + "\n" +
	strings.Replace(cluster("main", unprotected), `name = "main"`, "name = var.name", 1) + pool("web", one)

func TestAnotherStacksClusterIsPutDownToASlipBeforeAdoptIsOffered(t *testing.T) {
	s := start(t, "", namedByVariable)
	s.built()
	s.built("--stack dev --var name=dev")
	for args, slip := range map[string]string{
		"destroy --stack dev":               "variables are probably wrong",
		"plan --stack other --var name=dev": "run this with --stack dev",
	} {
		said := s.expect(1, args, slip, "takes it away from stack").Output()
		if strings.Index(said, "slipway adopt") < strings.Index(said, slip) {
			t.Errorf("adopt comes first in:\n%s", said)
		}
	}
	s.dir = testenv.Dir(t, map[string]string{"main.tf": namedByVariable})
	s.expect(1, "plan", "costs one `slipway adopt`")
	s.writes()
}

func TestACopyUnderTheSameStackIsNotToldToPruneTheOriginal(t *testing.T) {
	s := start(t, "", namedByVariable)
	s.built("--stack shop")
	const copied = " --stack shop --var name=copy"
	lacks(t, s.expect(0, "plan"+copied, "copied from", "stack name of its own"), "--prune staging")
	lacks(t, s.expect(1, "destroy"+copied, "If this folder is a copy"), "--prune staging")
	s.expect(0, "plan --prune staging"+copied, "will be destroyed")
}

func TestOnlyAPoolsLowerVersionIsNotedAndOnlyOnce(t *testing.T) {
	files := func(master, nodes string) string {
		version := `version = "` + nodes + `"`
		return cluster("main", `min_master_version = "`+master+`"`) + pool("a", one, version) + pool("b", one, version)
	}
	s := start(t, "", files("1.35", "1.35"))
	s.built()
	s.edit(files("1.34", "1.35"))
	lacks(t, s.expect(0, "plan --detailed-exitcode"), "never lowered")
	s.edit(files("1.34", "1.34"))
	result := s.expect(0, "plan --detailed-exitcode", "No changes.", "declares 1.34", "1 other pool")
	equal(t, "notes", strings.Count(result.Output(), "never lowered"), 1)

	s.edit(files("1.60", "1.35"))
	lacks(t, s.expect(0, "plan", "not offered"), "upgrade the control plane to", "version-skew")
	lacks(t, s.expect(1, "check", "not offered"), "minor versions behind")

	s.edit(files("1.60", "1.35") + cluster("second"))
	s.expect(0, "plan", "not offered", "google_container_cluster.second")
}

func TestARefusedDestroyDoesNotApproveAnApply(t *testing.T) {
	s := start(t, "", cluster("main")+pool("web", one))
	s.built()
	result := s.expect(1, "destroy --auto-approve", "would be deleted", "slipway apply\n", "slipway destroy --auto-approve")
	lacks(t, result, "apply --auto-approve")
}

func TestADrainWithNowhereToGoCordonsNothing(t *testing.T) {
	s := start(t, "workloads", cluster("main")+pool("web", "node_count = 3"))
	s.built()
	s.expect(3, "drain main/web --auto-approve", "nothing was cordoned", "Add a pool")
	s.writes()
	s.expect(0, "drain --undo main/web", "no cordon of slipway's")
	s.expect(0, "plan --no-roll --replace google_container_node_pool.web@"+s.instance("main/web"),
		"slipway drain main/web --project demo-project --location us-central1-a")
}

func TestACheckThatCouldNotReadSaysSoFirst(t *testing.T) {
	s := start(t, "reads-forbidden", cluster("main")+pool("web", one))
	s.expect(0, "check", "\nThe project could not be read")
	lacks(t, s.expect(0, "check --offline"), "could not be read")
}

func TestSlipsOfTheCommandLineAreNamed(t *testing.T) {
	s := start(t, "", cluster("main")+pool("web", one))
	s.Set("SLIPWAY_SIM_DIR=" + t.TempDir())
	s.expect(1, "check --sim low-quota", "--sim=low-quota")
	lacks(t, s.expect(1, "check --sim no-such-folder"), "--sim=")
	s.built()
	s.expect(0, "export --auto-approve")
	lacks(t, s.expect(1, "plan", "was exported"), "Unsupported")
}

func TestALongErrorIsNotRepeatedAtEveryTurn(t *testing.T) {
	s := start(t, "stockout", cluster("main")+pool("web", one))
	const words = "transitioning"
	if result := s.expect(1, apply); strings.Count(result.Output(), words) > 2 {
		t.Error(result)
	}
	equal(t, "errors in the status", strings.Count(s.expect(0, "status", "see [1]").Stdout, words), 1)
}
