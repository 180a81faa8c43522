//go:build peers && unix

package terraform

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestTerragruntRunsThroughTheLink(t *testing.T) {
	t.Parallel()
	s := emptyStage(t, "tofu")
	for _, unit := range []string{"first", "second"} {
		s.file(unit+"/main.tf", provider+`variable "label" {}`+cluster(unit, unprotected, removeDefault, "resource_labels = { unit = var.label }"))
		s.file(unit+"/terragrunt.hcl", `inputs = { label = "`+unit+`" }`)
	}
	s.Set("TG_TF_PATH="+s.link(), "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TF_CLI_ARGS_init=-plugin-dir="+testenv.PluginDir(t, s.tool))
	terragrunt := extra(t, "terragrunt", "1.0.6")
	first := "cd first; " + terragrunt

	planned := s.shell(first + " plan")
	s.wantCode(0, planned)
	s.says(planned, "1 to add", "no-node-pool")

	s.cutCommandShort(s.Command(s.dir, "bash", "-c", first+" apply -auto-approve"), syscall.SIGKILL, map[string]sim.Outcome{"first": {}})
	s.Cloud.Finish()
	repaired := s.shell(first + " apply -auto-approve")
	s.wantCode(0, repaired)
	s.says(repaired, "Import it")

	s.wantCode(0, s.shell(terragrunt+" run --all apply"))
	for _, name := range []string{"first", "second"} {
		if c := s.Cloud.Cluster(name); c == nil || c.ResourceLabels["unit"] != name || len(c.NodePools) > 0 {
			t.Errorf("%s is %+v", name, c)
		}
	}
	s.wantDeleted()
}

func TestOlderProvidersReachTheSimulatorAndAreRepaired(t *testing.T) {
	t.Parallel()
	for version, config := range map[string]string{"2.18.1": "", "7.25.0": provider} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := emptyStage(t, "tofu")
			s.install(extra(t, "terraform-provider-google", version))
			// A cluster's id was its name alone until version 3.
			work := strings.Replace(pool("work", "main", `name_prefix = "work-"`, `location = "us-central1-a"`), ".id", ".name", 1)
			s.file("main.tf", config+cluster("main")+work)
			s.Cloud.Inject(creating("main", sim.LoseReply()))
			s.run(0, apply, "Import it", "main: ready")
			s.converged()

			s.Set("SLIPWAY_SIM_DIR=" + filepath.Join(s.Home, "sim"))
			s.run(0, "--sim plan -no-color -out=saved")
			s.run(0, "--sim apply -no-color saved", "main: ready")
		})
	}
}
