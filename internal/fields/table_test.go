package fields_test

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// everyArgument decodes one step of testdata/arguments.
func everyArgument(t *testing.T, step string) (clusters []*spec.Cluster, pools []*spec.Pool) {
	t.Helper()
	files := map[string]string{}
	for _, name := range []string{"provider.tf", "fixed.tf", step} {
		content, err := os.ReadFile(filepath.Join("../../testdata/arguments", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	for _, in := range instances(t, files) {
		if in.Type == "google_container_cluster" {
			c, diags := fields.Cluster(in, fields.Lenient)
			equal(t, nil, messages(diags))
			clusters = append(clusters, c)
		} else {
			p, diags := fields.Pool(in, fields.Lenient)
			equal(t, nil, messages(diags))
			pools = append(pools, p)
		}
	}
	return clusters, pools
}

func collectPaths(paths map[string]bool, prefix string, v *model.Value) {
	for _, item := range v.Items {
		collectPaths(paths, prefix, item)
	}
	for name, inner := range v.Args {
		paths[prefix+name] = true
		collectPaths(paths, prefix+name+".", inner)
	}
}

// The differential tests rest on this. The pool's arguments are the same
// entries wherever they appear, so they need setting only once.
func TestTheFilesSetEverySupportedArgument(t *testing.T) {
	inCluster, inPool := map[string]bool{}, map[string]bool{}
	for _, step := range []string{"set.tf", "changed.tf", "removed.tf"} {
		clusters, pools := everyArgument(t, step)
		for _, c := range clusters {
			collectPaths(inCluster, "", c.Args)
		}
		for _, p := range pools {
			collectPaths(inPool, "", p.Args)
		}
	}
	for _, a := range fields.ClusterArguments() {
		shared := strings.HasPrefix(a.Path, "node_config.") || strings.HasPrefix(a.Path, "node_pool.")
		if !a.Output && a.Refused == "" && !shared && !inCluster[a.Path] {
			t.Errorf("no cluster sets %s", a.Path)
		}
	}
	for _, a := range fields.PoolArguments() {
		if !a.Output && a.Refused == "" && !inPool[a.Path] {
			t.Errorf("no pool sets %s", a.Path)
		}
	}
}

// So does this: the steps change every argument that has an update.
func TestTheStepsChangeEveryArgumentThatCanChangeInPlace(t *testing.T) {
	changed := map[string]bool{}
	for _, steps := range [][2]string{{"set.tf", "changed.tf"}, {"changed.tf", "set.tf"}, {"changed.tf", "removed.tf"}, {"removed.tf", "changed.tf"}} {
		oldClusters, oldPools := everyArgument(t, steps[0])
		clusters, pools := everyArgument(t, steps[1])
		for i, c := range clusters {
			collectChanges(changed, "cluster ", oldClusters[i].Args, c.Args)
		}
		for i, p := range pools {
			collectChanges(changed, "pool ", oldPools[i].Args, p.Args)
		}
	}
	for kind, table := range map[string][]fields.Argument{"cluster ": fields.ClusterArguments(), "pool ": fields.PoolArguments()} {
		for _, a := range table {
			if a.InPlace && !a.Output && !strings.HasPrefix(a.Type, "block") && !changed[kind+a.Path] {
				t.Errorf("no step changes %s%s", kind, a.Path)
			}
		}
	}
}

func collectChanges(changed map[string]bool, prefix string, before, now *model.Value) {
	for name, v := range now.Args {
		old := before.Get(name)
		for _, item := range v.List() {
			collectChanges(changed, prefix+name+".", old, item)
		}
		isLeaf := v.Args == nil && v.Items == nil
		if old == nil || (isLeaf && !v.Cty.RawEquals(old.Cty)) {
			changed[prefix+name] = true
		}
	}
}

// Keys are recorded in the labels of users' clusters, so one that is renamed is
// an argument whose removal is never noticed.
func TestKeysNeverChange(t *testing.T) {
	var keys []string
	for _, step := range []string{"set.tf", "changed.tf"} {
		clusters, pools := everyArgument(t, step)
		for _, c := range clusters {
			keys = append(keys, fields.Keys(c)...)
		}
		for _, p := range pools {
			for _, key := range fields.PoolKeys(p) {
				keys = append(keys, "pool "+key)
			}
		}
	}
	slices.Sort(keys)
	got := strings.Join(slices.Compact(keys), "\n") + "\n"
	if *update {
		if err := os.WriteFile("testdata/keys.txt", []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/keys.txt")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, strings.ReplaceAll(string(want), "\r", ""), got)
}

// thin returns a copy of an API object with about one field in five dropped.
func thin[T any](t *testing.T, random *rand.Rand, object *T) *T {
	var drop func(any)
	drop = func(v any) {
		switch v := v.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if drop(v[key]); random.IntN(5) == 0 {
					delete(v, key)
				}
			}
		case []any:
			for i := range v {
				if drop(v[i]); random.IntN(5) == 0 {
					v[i] = nil
				}
			}
		}
	}
	document := *parse[map[string]any](t, wire(t, object))
	drop(document)
	return parse[T](t, wire(t, document))
}

func TestAnyFieldOfAReplyMayBeAbsent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	everything := func(string) bool { return true }
	oldClusters, oldPools := everyArgument(t, "set.tf")
	for _, step := range []string{"changed.tf", "removed.tf"} {
		clusters, pools := everyArgument(t, step)
		for i, c := range clusters {
			equal(t, nil, replacements(fields.DiffCluster(c, &container.Cluster{}, everything), "description", "user_managed_keys_config", "enable_tpu", "confidential_nodes"))
			for range 10 {
				have := thin(t, random, oldClusters[i].Final)
				fields.ClusterCalls(c, have, everything)
				fields.DiffCluster(c, have, everything)
				hasAttributes(t, fields.ClusterAttributeNames(), func(name string) (cty.Value, bool) { return fields.ClusterAttribute(c, have, name) })
			}
		}
		for i, p := range pools {
			equal(t, nil, replacements(fields.DiffPool(p, &container.NodePool{}, nil, everything), "placement_policy", "queued_provisioning"))
			for range 10 {
				have := thin(t, random, oldPools[i].Final)
				fields.PoolCalls(p, have, new(int64), everything)
				fields.DiffPool(p, have, new(int64), everything)
				hasAttributes(t, fields.PoolAttributeNames(), func(name string) (cty.Value, bool) { return fields.PoolAttribute(testID, p, have, name) })
			}
		}
	}
}

func hasAttributes(t *testing.T, names []string, get func(name string) (cty.Value, bool)) {
	t.Helper()
	for _, name := range names {
		if _, ok := get(name); !ok {
			t.Errorf("no attribute %s", name)
		}
	}
}

// replacements lists the changes that need one, but for those of arguments that
// GKE leaves out of a whole reply too when they are unset.
func replacements(changes []spec.Change, optional ...string) []string {
	return describe(slices.DeleteFunc(changes, func(c spec.Change) bool {
		top, _, _ := strings.Cut(c.Argument, ".")
		return !c.Replaces || slices.Contains(optional, top)
	}))
}

// FuzzDecode puts any value at any argument.
func FuzzDecode(f *testing.F) {
	arguments := fields.ClusterArguments()
	for i := range arguments {
		seeds := []string{`"x"`, `-1`, `[[{}], null, "a"]`, `{"a": [1]}`, `[{}, {}]`, `true`, `""`, `1e400`, `[]`, `{}`}
		f.Add(i, seeds[i%len(seeds)])
	}
	haveCluster, havePool := liveCluster(f, ""), livePool(f, "")
	f.Fuzz(func(t *testing.T, index int, document string) {
		var parsed ctyjson.SimpleJSONValue
		if index < 0 || len(document) > 200 || json.Unmarshal([]byte(document), &parsed) != nil {
			t.Skip()
		}
		for _, v := range []cty.Value{parsed.Value, cty.DynamicVal, cty.TupleVal([]cty.Value{parsed.Value, cty.DynamicVal})} {
			for _, name := range slices.Backward(strings.Split(arguments[index%len(arguments)].Path, ".")) {
				v = cty.ObjectVal(map[string]cty.Value{name: v})
			}
			c, diags := fields.Cluster(&model.Instance{Body: &model.Value{Cty: v}}, fields.Lenient)
			fields.Complete(c)
			fields.Keys(c)
			fields.DiffCluster(c, haveCluster, nil)
			fields.ClusterCalls(c, haveCluster, nil)
			for _, name := range c.Args.Keys() {
				fields.ClusterAttribute(c, nil, name)
			}
			for _, p := range c.Pools {
				fields.PoolKeys(p)
				fields.DiffPool(p, havePool, new(int64), nil)
			}
			if _, err := json.Marshal(c.API); err != nil && !diags.HasErrors() {
				t.Errorf("a request that cannot be sent: %v", err)
			}
		}
	})
}
