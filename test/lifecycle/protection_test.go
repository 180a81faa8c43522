package lifecycle

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// elsewhere returns the stage of a second folder on the same cloud.
func (s *stage) elsewhere(file string) *stage {
	return &stage{s.Env, s.t, testenv.Dir(s.t, map[string]string{"main.tf": file})}
}

func TestCopiedFolderAndOtherWorkspaceDestroyNothing(t *testing.T) {
	file := cluster("main", unprotected)
	s := start(t, "", file)
	s.built()
	s.elsewhere(file).expect(1, destroy, "not ours", "slipway adopt")
	s.Set("TF_WORKSPACE=staging")
	s.expect(1, destroy, "not ours")
	s.writes()
	s.Unset("TF_WORKSPACE")
	s.expect(0, destroy)
	s.deleted("default-pool", "main")
}

func TestFolderNeitherSuggestsNorPrunesAnothersCluster(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.built()
	other := s.elsewhere(cluster("other", unprotected))
	other.built()
	equal(t, "a suggestion to prune", strings.Contains(other.expect(0, "plan").Output(), "--prune"), false)
	other.expect(1, apply+"--prune main", "cannot be pruned")
	other.expect(1, destroy+"--prune main", "cannot be pruned")
	s.writes()

	s.edit(`provider "google" {}`)
	s.expect(0, apply+"--prune main")
	s.deleted("default-pool", "main")
}

func TestLiftingProtectionTakesAnApplyOfItsOwn(t *testing.T) {
	s := start(t, "", `variable "protect" { default = true }`+"\n"+cluster("main", "deletion_protection = var.protect")+pool("a", one))
	s.built()
	refusal := s.expect(1, destroy+"--var protect=false", "at the last apply")
	s.writes()
	s.expect(0, s.printed(refusal, "apply")+" --auto-approve")
	s.deleted()
	s.paste(0, refusal, "destroy")
	s.deleted("main")
}

func TestPoolStaysProtectedOnceItLeavesTheFiles(t *testing.T) {
	for name, protection := range map[string]string{
		"prevent_destroy": block("lifecycle", "prevent_destroy = true"), "PREVENT": `deletion_policy = "PREVENT"`, "ABANDON": `deletion_policy = "ABANDON"`,
	} {
		t.Run(name, func(t *testing.T) {
			rest := cluster("main", unprotected) + pool("a", one)
			s := start(t, "", rest+pool("web", one, protection))
			s.built()
			s.edit(rest)
			s.expect(0, apply)
			s.expect(1, apply+"--prune web", "Pool main/web is protected", "Declare it again")
			s.expect(1, destroy, "One of its pools was protected")
			s.edit(rest + pool("web", one, spotConfig))
			s.expect(1, apply+"--replace "+webAddress, "at the last apply")
			s.deleted()

			s.edit(rest + pool("web", one))
			s.built()
			s.edit(rest)
			s.expect(0, apply+"--prune web")
			s.deleted("web")
		})
	}
}

func TestFolderOfPoolsRecordsTheirProtection(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.Set("SLIPWAY_STACK=shop")
	s.built()
	pools := s.elsewhere(poolsOnly(pool("web", one, `deletion_policy = "PREVENT"`)))
	pools.built()
	pools.settled()
	s.expect(1, apply+"--prune web", "protected")
	pools.edit(poolsOnly(pool("web", one)))
	pools.expect(1, destroy, "at the last apply")
	pools.built()
	pools.expect(0, destroy)
	s.deleted("web")
}

func TestProtectionIsRecordedBeforeThePoolIsCreated(t *testing.T) {
	rest := cluster("main") + pool("a", one)
	s := start(t, "", rest)
	s.built()
	s.edit(rest + pool("web", one, `deletion_policy = "PREVENT"`))
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: 100 * time.Hour}).On("nodePools.create"))
	s.expect(3, apply+"--timeout 2s")
	s.Cloud.Finish()
	s.edit(rest)
	s.expect(1, apply+"--prune web", "protected")
}

func TestDestroyNamesOurClusterAfterItsPlaceWasEdited(t *testing.T) {
	file := cluster("main", unprotected) + pool("a", one)
	for name, edited := range map[string]string{
		"name":     strings.Replace(file, `name = "main"`, `name = "renamed"`, 1),
		"location": strings.Replace(file, "us-central1-a", "us-central1-b", 1),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", file)
			s.built()
			s.edit(edited)
			refusal := s.expect(1, destroy, "was applied as cluster main in us-central1-a")
			s.writes()
			s.paste(0, refusal, "--prune")
			s.deleted("main")
			s.expect(0, destroy, "nothing to destroy")
		})
	}
}

// labels returns a map argument with count entries.
func labels(argument string, count int) string {
	var entries []string
	for i := range count {
		entries = append(entries, fmt.Sprintf("l%03d = \"x\"", i))
	}
	return argument + " = {\n" + strings.Join(entries, "\n") + "\n}"
}

func TestPlanSaysHowManyLabelsFit(t *testing.T) {
	file := func(count int) string { return cluster("main", labels("resource_labels", count)) + pool("a", one) }
	s := start(t, "", file(63))
	s.expect(1, apply, "do not fit", "GKE allows 64")
	s.edit(file(1))
	_, said, _ := strings.Cut(s.expect(0, "plan").Stdout, "room for ")
	var room int
	if _, err := fmt.Sscanf(said, "%d more", &room); err != nil {
		t.Fatal(err)
	}
	s.edit(file(1 + room + 1))
	s.expect(1, apply, "do not fit")
	s.writes()
	s.edit(file(1 + room))
	s.expect(0, apply, "room for 0 more")
	equal(t, "labels that fit", len(s.Cloud.Cluster("main").ResourceLabels) <= 64, true)
}

func TestNodeLabelsOfALargeDeclarationAreRemoved(t *testing.T) {
	file := func(count int) string {
		return cluster("main") + pool("a", one, block("node_config", labels("labels", count)))
	}
	s := start(t, "", file(320))
	s.built()
	s.Cloud.EditPool("main", "a", func(pool *container.NodePool) { pool.Config.Labels["theirs"] = "x" })
	s.edit(file(270))
	s.expect(0, apply)
	equal(t, "node labels", len(s.Cloud.Pool("main", "a").Config.Labels), 270+1)
	s.settled()
	s.edit(file(2000))
	s.expect(1, apply, "its labels can record")
	s.writes()
}

func TestUnwritableOutputIsAFailure(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one)+`output "name" { value = "x" }`)
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	for _, args := range []string{
		"plan", "plan --json --detailed-exitcode", apply, apply + "--json", "status", "output", "output --raw name", "check --offline", "version", "--help",
	} {
		cmd := s.Command(s.dir, "slipway", strings.Fields(args)...)
		var stderr strings.Builder
		cmd.Stdout, cmd.Stderr = readOnly, &stderr
		_ = cmd.Run() // The exit code is checked.
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "stdout") {
			t.Errorf("%s: exit code %d: %s", args, cmd.ProcessState.ExitCode(), &stderr)
		}
	}
	s.writes()
}

func TestDestroyNamesOurPoolsAfterTheirLocationWasEdited(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.Set("SLIPWAY_STACK=shop")
	s.built()
	file := poolsOnly(pool("a", one))
	pools := s.elsewhere(strings.Replace(file, "us-central1-a", "us-central1-b", 1))
	pools.expect(1, destroy, "The declared pools are in cluster "+testenv.Project+"/us-central1-a/main")
	s.writes()
}
