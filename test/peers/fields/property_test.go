//go:build peers

package fields_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/fields"
	"slipway/internal/load"
	"slipway/internal/testenv"
)

var (
	pairs = flag.Int("pairs", 40, "how many pairs of configurations to try")
	seed  = flag.Uint64("seed", 1, "the seed of the first pair")
)

// A palette holds, for each argument of a resource, the ways in which
// testdata/arguments writes it.
type palette struct {
	table   []fields.Argument
	choices map[string][]string
}

func newPalette(t *testing.T, resourceType string, table []fields.Argument) palette {
	p := palette{table, map[string][]string{}}
	for _, name := range []string{"set.tf", "changed.tf", "removed.tf", "fixed.tf"} {
		source := []byte(fixture(t, name))
		file, diags := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Labels[0] == resourceType {
				p.collect(source, "", block.Body)
			}
		}
	}
	return p
}

func (p palette) collect(source []byte, prefix string, body *hclsyntax.Body) {
	written := map[string]string{}
	for name, attribute := range body.Attributes {
		written[name] = string(attribute.Range().SliceBytes(source)) + "\n"
	}
	for _, block := range body.Blocks {
		written[block.Type] += string(block.Range().SliceBytes(source)) + "\n"
		p.collect(source, prefix+block.Type+".", block.Body)
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		p.choices[prefix+name] = append(p.choices[prefix+name], written[name])
	}
}

// placed are the arguments that the frame of a configuration gives.
var placed = []string{"name", "name_prefix", "project", "location", "cluster", "initial_node_count", "remove_default_node_pool",
	"node_pool", "node_version", "enable_autopilot"}

// draw writes a random body for the block at prefix. What needs a replacement
// depends only on family, so that most changes within one can be made in place.
func (p palette) draw(random *rand.Rand, family uint64, prefix string, share float64) string {
	var body strings.Builder
	for _, a := range p.table {
		name, inside := strings.CutPrefix(a.Path, prefix)
		choices := p.choices[a.Path]
		if !inside || strings.Contains(name, ".") || len(choices) == 0 || slices.Contains(placed, a.Path) {
			continue
		}
		dice, chance := random, share
		if !slices.ContainsFunc(p.table, func(b fields.Argument) bool { return b.InPlace && strings.HasPrefix(b.Path+".", a.Path+".") }) {
			hash := fnv.New64a()
			hash.Write([]byte(a.Path))
			dice, chance = rand.New(rand.NewPCG(family, hash.Sum64())), share/8
		}
		switch {
		case a.Path == "node_config" && len(p.choices["cluster"]) > 0:
			fmt.Fprintf(&body, "node_config {\n%s}\n", p.draw(dice, family, "node_config.", 0.3))
		case !a.Required && dice.Float64() > chance:
		case a.Type == "block":
			fmt.Fprintf(&body, "%s {\n%s}\n", name, p.draw(dice, family, a.Path+".", 0.6))
		default:
			body.WriteString(choices[dice.IntN(len(choices))])
		}
	}
	return body.String()
}

// drawValid draws until it has a folder that builds on a fresh cloud.
func drawValid(t *testing.T, clusters, pools palette, random *rand.Rand, family uint64) (env *testenv.Env, dir, file string) {
	for attempt := range uint64(400) {
		family := family + attempt/40<<32
		file = fmt.Sprintf("resource \"google_container_cluster\" \"c\" {\nname = \"c\"\nlocation = local.zone\n"+
			"initial_node_count = 1\nremove_default_node_pool = true\n%s}\n"+
			"resource \"google_container_node_pool\" \"p\" {\nname = \"p\"\ncluster = google_container_cluster.c.id\n%s}\n",
			clusters.draw(random, family, "", 0.25), pools.draw(random, family, "", 0.4))
		dir = testenv.Dir(t, map[string]string{"provider.tf": fixture(t, "provider.tf"), "main.tf": file})
		if _, diags := load.Load(t.Context(), load.Options{Dir: dir}); diags.HasErrors() {
			continue
		}
		env = newCloud(t)
		result := apply(env, dir)
		if result.Code == 0 {
			return env, dir, file
		}
		if !slices.ContainsFunc(env.Cloud.Writes(), refusedByGKE) && len(env.Cloud.Writes()) > 0 {
			t.Fatalf("GKE took every request, yet %s\n%s", result, file)
		}
	}
	t.Fatal("no valid configuration was found")
	return nil, "", ""
}

func TestAnyValidChangeConvergesOrIsRefusedBeforeAWrite(t *testing.T) {
	t.Parallel()
	clusters := newPalette(t, "google_container_cluster", fields.ClusterArguments())
	pools := newPalette(t, "google_container_node_pool", fields.PoolArguments())

	var converged, refused atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d converged, %d were refused", converged.Load(), refused.Load())
		if 3*converged.Load() < int64(*pairs) {
			t.Error("too few changes were made for the test to mean much")
		}
	})
	for n := *seed; n < *seed+uint64(*pairs); n++ {
		t.Run(fmt.Sprint("seed-", n), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(n, 0))
			env, _, from := drawValid(t, clusters, pools, random, n)
			_, dir, to := drawValid(t, clusters, pools, random, n)
			env.Cloud.ClearRequests()

			result := apply(env, dir)
			switch {
			case result.Code == 1 && len(env.Cloud.Writes()) == 0:
				refused.Add(1)
				return
			case result.Code == 0:
				if result = env.Run(dir, "slipway", "plan", "--detailed-exitcode"); result.Code == 0 {
					converged.Add(1)
					return
				}
			}
			t.Errorf("%s\n--- from\n%s--- to\n%s", result, from, to)
		})
	}
}
