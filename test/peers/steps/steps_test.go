//go:build peers

// Package steps holds slipway's ways of finding a change's steps to each other,
// and to the real provider's plan.
package steps

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/base/clock"
	_ "slipway/internal/cli" // So that a change to the binary is not met with a cached result.
	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/testenv"
	"slipway/internal/tf/planfile"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the generated folders and clouds")
	rounds = flag.Int("rounds", 3, "how many edited folders to compare")
)

const stack = "shop"

// A site is a cloud that OpenTofu has built, and that slipway has then adopted from a second folder.
type site struct {
	*testenv.Env
	t                 *testing.T
	terraform, native string
}

func (s *site) write(f folder) {
	testenv.Write(s.t, s.terraform+"/main.tf", f.String())
	testenv.Write(s.t, s.native+"/main.tf", f.String())
}

func (s *site) connector() *gcp.Connector {
	return gcp.NewConnector(gcp.Options{Endpoint: s.URL, Simulated: true, Clock: clock.Clock{Speed: testenv.Speed}})
}

func (s *site) load(dir string, mode fields.Mode) *spec.Stack {
	loaded, diags := load.Load(s.t.Context(), load.Options{Dir: dir, Name: stack, Mode: mode, Environ: s.Vars, Connector: s.connector()})
	if diags.HasErrors() {
		s.t.Fatal(diags)
	}
	return loaded.Stack
}

// planned returns the plan of `slipway plan`.
func (s *site) planned(named plan.Named) *plan.Plan {
	p, err := engine.PlanApply(s.t.Context(), s.connector(), s.load(s.native, fields.Strict), named)
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

// checked returns the plan of `slipway check DIR`.
func (s *site) checked(dir string) *plan.Plan {
	wanted := s.load(dir, fields.Lenient)
	return plan.Preview(wanted, engine.Survey(s.t.Context(), s.connector(), wanted))
}

// fromTerraform returns the plan of `slipway check --plan`.
func (s *site) fromTerraform() *plan.Plan {
	s.Must(s.terraform, "tofu", "plan", "-out=plan")
	written, err := planfile.Read(strings.NewReader(s.Must(s.terraform, "tofu", "show", "-json", "plan").Stdout), load.Keep)
	if err != nil {
		s.t.Fatal(err)
	}
	loaded, diags := load.FromPlan(written, load.Options{Environ: s.Vars})
	if diags.HasErrors() {
		s.t.Fatal(diags)
	}
	return plan.FromTerraform(loaded.Stack, engine.Survey(s.t.Context(), s.connector(), loaded.Stack))
}

// describe returns a line for each step that changes a cluster or pool, in order, by what it acts on.
func describe(p *plan.Plan, leftOut ...plan.Purpose) map[string][]string {
	changing := []plan.Kind{plan.CreateCluster, plan.UpdateCluster, plan.DeleteCluster, plan.CreatePool, plan.UpdatePool, plan.DeletePool, plan.Drain}
	lines := map[string][]string{}
	for _, step := range p.Steps() {
		if !slices.Contains(changing, step.Kind) || slices.Contains(leftOut, step.Purpose) {
			continue
		}
		var arguments []string
		for _, change := range step.Changes {
			// In a replacement, only what forces it bears on the steps.
			if change.Replaces || step.Purpose != plan.Replacing {
				arguments = append(arguments, fmt.Sprintf("%s/%d", change.Argument, change.Disruption))
			}
		}
		slices.Sort(arguments)
		lines[step.ID.Name()] = append(lines[step.ID.Name()], fmt.Sprint(step.Kind, " ", step.Purpose, " ", arguments))
	}
	return lines
}

// consentTo names all that a refused plan would replace, and all that it lists as undeclared.
func consentTo(p *plan.Plan) plan.Named {
	var named plan.Named
	for _, step := range p.Steps() {
		if step.Decision().Unconsented && !slices.Contains(named.Replace, step.Address()) {
			named.Replace = append(named.Replace, step.Address())
		}
	}
	for _, id := range p.Undeclared {
		named.Prune = append(named.Prune, p.PruneName(id))
	}
	return named
}

func TestCheckPlanAndTerraformAgreeOnTheSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	s := &site{Env: testenv.Start(t, sim.Options{}), t: t, terraform: t.TempDir(), native: t.TempDir()}
	built := newFolder(random)
	s.write(built)
	s.Init(s.terraform, "tofu")
	s.Must(s.terraform, "tofu", "apply", "-auto-approve", "-parallelism=40")
	s.Must(s.native, "slipway", "adopt", "--stack", stack, "--auto-approve")

	agree := func(what string, want, got map[string][]string) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("seed %d: %s:\n%s", *seed, what, diff)
		}
	}
	kinds := map[plan.Kind]bool{}
	for range *rounds {
		s.write(built.edited(random))
		drift(random, s.Cloud)

		unconsented := s.planned(plan.Named{})
		named := consentTo(unconsented)
		consented := s.planned(named)
		if consented.Problems.HasErrors() {
			t.Fatal(consented.Problems)
		}
		agree("plan, and check of the same folder", describe(unconsented), describe(s.checked(s.native)))
		agree("plan without and with consent", describe(unconsented), describe(consented, plan.Pruning))

		// Terraform moves no pods, and builds a default pool that slipway can do without.
		named.NoRoll = true
		terraform := s.fromTerraform()
		agree("plan --no-roll, and Terraform's", describe(s.planned(named), plan.TemporaryDefault), describe(terraform, plan.TemporaryDefault))
		// The folder alone does not say what the state holds beyond it.
		agree("Terraform's plan, and check of its folder", describe(terraform, plan.Pruning), describe(s.checked(s.terraform)))
		for _, step := range consented.Steps() {
			kinds[step.Kind] = true
		}
	}
	for _, kind := range []plan.Kind{plan.CreateCluster, plan.UpdateCluster, plan.DeleteCluster, plan.CreatePool, plan.UpdatePool, plan.DeletePool, plan.Drain} {
		if !kinds[kind] {
			t.Errorf("seed %d: no folder needed a step of kind %s", *seed, kind)
		}
	}
}
