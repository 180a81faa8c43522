package load_test

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

const suffixState = `{"version": 4, "resources": [{"mode": "managed", "type": "random_id", "name": "s", "instances": [{"attributes": {"id": "q80"}}]}]}`

func suffix(arguments string) string {
	return block(`resource "random_id" "s"`, "byte_length = 2;"+arguments)
}

func suffixed(name, project string) string {
	return cluster(name, `name = "c-${random_id.s.hex}"; project = "`+project+`"`)
}

func named(options load.Options, name string) load.Options {
	options.Name = name
	return options
}

// built returns c as apply or adopt would leave it.
func built(c *spec.Cluster, stackName string) *container.Cluster {
	labels, _ := owner.Stamp(nil, owner.Claim{Owner: owner.Named(stackName), Address: c.Address, Randoms: c.Randoms})
	return &container.Cluster{Name: c.ID.Cluster, Location: c.ID.Location, ResourceLabels: labels}
}

func TestADerivedNameDependsOnTheClustersProjectAndNotTheMachines(t *testing.T) {
	name := func(options load.Options, source string) string {
		return loadFolder(t, options, folder(t, source)).Clusters[0].ID.Cluster
	}
	blue, elsewhere := named(strict, "blue"), named(strict, "blue")
	elsewhere.Environ = []string{"GOOGLE_PROJECT=other", "GOOGLE_REGION=us-east1"}
	source := suffix("") + suffixed("a", "q")
	want := name(blue, source)
	if name(elsewhere, source) != want || name(named(lenient, "blue"), source) != want {
		t.Error("the name depends on who derives it")
	}
	if name(named(strict, "green"), source) == want || name(blue, suffix("")+suffixed("a", "r")) == want {
		t.Error("another stack or project derives the same name")
	}
}

func TestWhenRandomValuesAreUnknown(t *testing.T) {
	source := suffix("") + suffixed("a", "q")
	_, diags := try(t, strict, folder(t, source))
	wantErrors(t, diags, "--stack NAME")
	for why, c := range map[string]struct {
		options load.Options
		extra   string
	}{
		"--stack was not given": {lenient, ""},
		"drawn by Terraform":    {named(lenient, "blue"), block(`resource "google_compute_network" "n"`, "")},
	} {
		if name := loadFolder(t, c.options, folder(t, source+c.extra)).Clusters[0].Args.Get("name"); !name.Unknown() || !strings.Contains(name.Why, why) {
			t.Errorf("got %#v because %q, want an unknown because %q", name.Cty, name.Why, why)
		}
	}
	if got := outputs(t, loadFolder(t, named(strict, "blue"), folder(t, suffix("")+output("random_id.s.hex"))))["o"]; !strings.Contains(got, "part of no cluster") {
		t.Errorf("a value that may be meant as a secret is %s", got)
	}
}

func TestAnAdoptedValueLivesInTheLabels(t *testing.T) {
	g := newGoogle(t, map[string]string{})
	dir := folder(t, suffix("")+suffixed("a", "p"), "terraform.tfstate", suffixState)
	adopting := g.online(named(strict, "blue"))
	adopting.Handover = &load.Handover{Adopt: true}
	adopted := loadFolder(t, adopting, dir).Clusters[0]
	g.list("p", built(adopted, "blue"))

	// A state that holds only the same value is no obstacle.
	if got := layout(loadFolder(t, g.online(named(strict, "blue")), dir).Stack); got != "p/us-east1/c-abcd" {
		t.Errorf("after adopting: %s", got)
	}
	whole, _ := json.Marshal(built(adopted, "blue"))
	sparse := newGoogle(t, map[string]string{"/container/v1/" + adopted.ID.Path(): string(whole)})
	sparse.list("p", &container.Cluster{Name: adopted.ID.Cluster, Location: adopted.ID.Location})
	if got := layout(loadFolder(t, sparse.online(named(strict, "blue")), dir).Stack); got != "p/us-east1/c-abcd" {
		t.Errorf("with the labels left out of the listing: %s", got)
	}
	_, diags := try(t, g.online(named(strict, "green")), dir)
	wantErrors(t, diags, "Terraform manages this folder")
	rotated := loadFolder(t, g.online(named(strict, "blue")), folder(t, suffix(`keepers = {v = 2}`)+suffixed("a", "p"))).Clusters[0]
	if rotated.ID == adopted.ID || rotated.Randoms != nil {
		t.Errorf("new keepers gave %s, keeping %v", rotated.ID.Cluster, rotated.Randoms)
	}
}

func TestLabelsThatCannotBeReadAreNotTakenAsAbsent(t *testing.T) {
	dir := folder(t, suffix("")+suffixed("a", "p"))
	for want, replies := range map[string]map[string]string{
		"Permission denied":  nil,
		"could not list all": {"/container/v1/projects/p/locations/-/clusters": `{"missingZones": ["us-east1-b"]}`},
	} {
		g := newGoogle(t, replies)
		_, diags := try(t, g.online(named(strict, "blue")), dir)
		wantErrors(t, diags, want)
		if got := loadFolder(t, g.online(named(lenient, "blue")), dir).Clusters[0].ID.Cluster; got != "" {
			t.Errorf("a check took the name to be %s", got)
		}
	}
}

func TestANameSurvivesEditsThatKeepItInTerraform(t *testing.T) {
	g := newGoogle(t, map[string]string{})
	g.list("p")
	g.list("q")
	renamed := strings.ReplaceAll(strings.ReplaceAll(suffix("")+suffixed("b", "p"), "random_id.s", "random_id.t"), `"s"`, `"t"`)
	want := ""
	for i, source := range []string{
		suffix("") + suffixed("a", "q"),
		suffix("") + suffixed("a", "q") + suffixed("b", "p"),
		suffix("") + suffixed("b", "p"),
		renamed + block("moved", "from = random_id.s; to = random_id.t"),
		renamed,
	} {
		clusters := loadFolder(t, g.online(named(strict, "blue")), folder(t, source)).Clusters
		g.list("q")
		for _, c := range clusters {
			if i == 0 {
				want = c.ID.Cluster
			}
			if c.ID.Cluster != want {
				t.Fatalf("edit %d renamed %s from %s to %s", i, c.Address, want, c.ID.Cluster)
			}
			g.list(c.ID.Project, built(c, "blue"))
		}
	}
}

func TestEachClusterOfAFleetUsesOnlyItsOwnValue(t *testing.T) {
	for _, pick := range []string{
		`random_id.s[count.index].hex`,
		`random_id.s.*.hex[count.index]`,
		`element(random_id.s.*.hex, count.index)`,
		`lookup({for i, id in random_id.s : "k${i}" => id.hex}, "k${count.index}", "")`,
		`[for id in random_id.s : lower(id.hex)][count.index]`,
		`concat(random_id.s.*.hex, [""])[count.index]`,
	} {
		loaded := loadFolder(t, named(strict, "blue"), folder(t, suffix("count = 3")+cluster("a", `count = 3; project = "p${count.index}"; name = "c-${`+pick+`}"`)))
		for _, r := range loaded.Randoms {
			if len(r.Users) != 1 {
				t.Errorf("through %s, %s is used by %q", pick, r.Address, r.Users)
			}
		}
	}
}
