package planfile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

// The plans in testdata are what OpenTofu 1.11 and Terraform 1.15, with the
// Google provider 7.33, make of testdata/folder and its before.tfstate.
var tools = []string{"tofu", "terraform"}

func keep(typ string) bool { return typ != "google_service_account" }

func sample(t testing.TB, tool string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", tool+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t testing.TB, data []byte) (*planfile.Plan, map[string]*model.Instance) {
	t.Helper()
	plan, err := planfile.Read(iotest.HalfReader(bytes.NewReader(data)), keep)
	if err != nil {
		t.Fatal(err)
	}
	by := map[string]*model.Instance{}
	for _, instance := range plan.Instances {
		by[instance.Address+instance.Planned.Deposed] = instance
	}
	return plan, by
}

// show is "absent", or the text or "?" followed by the references.
func show(v *model.Value) string {
	if v == nil {
		return "absent"
	}
	s, ok := v.Text()
	if !ok {
		s = "?"
	}
	if len(v.Refs) > 0 {
		s += fmt.Sprint(v.Refs)
	}
	return s
}

func expect(t *testing.T, gotAndWant ...any) {
	t.Helper()
	for i := 0; i < len(gotAndWant); i += 2 {
		if got, want := fmt.Sprint(gotAndWant[i]), fmt.Sprint(gotAndWant[i+1]); got != want {
			t.Errorf("pair %d: got %s, want %s", i/2+1, got, want)
		}
	}
}

func TestRealPlans(t *testing.T) {
	for _, tool := range tools {
		t.Run(tool, func(t *testing.T) {
			plan, by := read(t, sample(t, tool))
			us, indirect := by[`module.gke["us"].google_container_cluster.main`], by["google_container_cluster.indirect"]
			extra, moved, deposed := by["google_container_node_pool.extra"], by["google_container_node_pool.moved"], by["google_container_node_pool.moved0000abcd"]
			expect(t,
				len(plan.Instances), 7,
				us.Planned.Action, model.Create,
				show(us.Body.Get("name")), "us",
				show(us.Body.Get("network")), "?[google_compute_network.main.id]",
				us.Body.Get("network").Why, "google_compute_network.main.id is known only after apply",
				show(us.Body.Get("node_config", "service_account")), `?[google_service_account.nodes["us"]]`,
				show(us.Body.Get("node_config", "machine_type")), "absent",
				show(us.Body.Get("subnetwork")), "absent",
				show(us.Body.Get("fleet")), "absent",
				show(indirect.Body.Get("network")), "?",
				show(indirect.Body.Get("private_cluster_config", "master_ipv4_cidr_block")), "?",
				show(extra.Body.Get("cluster")), `?[module.gke["eu"].google_container_cluster.main.id]`,
				extra.DependsOn, `[google_service_account.nodes module.gke["eu"].google_container_cluster.main]`,
				extra.Body.Get("node_config", "metadata", "token").Sensitive, true,
				extra.Body.Get("name").Sensitive, false,
				show(extra.Body.Get("node_config", "taint", "value")), "?",
			)
			expect(t,
				moved.Planned.Action, model.Replace,
				moved.Planned.Reason, "replace_because_cannot_update",
				moved.Planned.ForcedBy, "[cluster]",
				moved.MovedFrom, "[google_container_node_pool.old]",
				show(moved.Planned.Before.Get("cluster")), "first",
				show(moved.Body.Get("node_count")), "1",
				deposed.Planned.Action, model.Delete,
				show(deposed.Body.Get("name")), "left",
			)
			expect(t,
				indirect.Provider == extra.Provider, true,
				indirect.Provider.Name, "google",
				show(indirect.Provider.Body.Get("project")), "demo-project",
				show(indirect.Provider.Body.Get("zone")), "europe-west1-b",
				show(indirect.Provider.Body.Get("region")), "?",
				us.Provider.Alias, "other",
			)
		})
	}
}

func TestAProviderArgumentIsLearntFromItsResources(t *testing.T) {
	// The block says "${var.project}-other", which a plan shows as var.project.
	_, by := read(t, bytes.ReplaceAll(sample(t, "tofu"), []byte(`"provider_config_key":"google"`), []byte(`"provider_config_key":"google.other"`)))
	expect(t, show(by["google_compute_network.main"].Provider.Body.Get("project")), "demo-project")
	data := bytes.Replace(sample(t, "tofu"), []byte(`{"value":"demo-project"}`), []byte(`{"value":"demo"}`), 1)
	_, by = read(t, data)
	expect(t, show(by["google_container_cluster.indirect"].Provider.Body.Get("project")), "demo-project")
}

func TestAProviderArgumentThatUsesAVariableIsNotGuessed(t *testing.T) {
	plan, by := read(t, []byte(`{"variables":{"env":{"value":"shop"}},
		"resource_changes":[{"address":"a.c","type":"a","change":{"actions":["create"],"after":{},"after_unknown":{"project":true}}}],
		"configuration":{"provider_config":{"a":{"name":"a","expressions":{"project":{"references":["var.env"]},"zone":{"constant_value":"planned"}}}},
		"root_module":{"resources":[{"address":"a.c","provider_config_key":"a"}]}}}`))
	provider := by["a.c"].Provider
	expect(t, show(provider.Body.Get("project")), "?")

	dir := t.TempDir()
	source := "variable \"env\" { default = \"other\" }\nresource \"a\" \"c\" {}\nprovider \"a\" {\n project = \"${var.env}-prod\"\n zone = \"edited\"\n}"
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	root, _ := eval.Load(dir, eval.Options{Lenient: true, Values: plan.Variables})
	root.Locate(plan.Instances)
	expect(t, show(provider.Body.Get("project")), "shop-prod", show(provider.Body.Get("zone")), "planned")
}

func TestTheFolderAddsWhatAPlanLeavesOut(t *testing.T) {
	plan, by := read(t, sample(t, "terraform"))
	root, diags := eval.Load(filepath.Join("testdata", "folder"), eval.Options{Lenient: true, Values: plan.Variables})
	if len(diags) > 0 {
		t.Fatal(diags)
	}
	root.Locate(plan.Instances)
	at := func(v *model.Value) string {
		return fmt.Sprintf("%s:%d", strings.TrimPrefix(filepath.ToSlash(v.Range.Filename), "testdata/folder/"), v.Range.Start.Line)
	}
	us, indirect := by[`module.gke["us"].google_container_cluster.main`], by["google_container_cluster.indirect"]
	expect(t,
		us.Range.Start.Line, 5,
		at(us.Body.Get("node_config", "service_account")), "gke/main.tf:12",
		at(us.Body.Get("initial_node_count")), "gke/main.tf:9",
		at(indirect.Body.Get("initial_node_count")), "main.tf:65",
		at(indirect.Body.Get("deletion_protection")), "main.tf:62",
		show(us.Body.Get("node_config", "service_account")), `?[google_service_account.nodes["us"].unique_id]`,
		show(indirect.Body.Get("network")), "?[google_compute_network.main.id]",
		show(indirect.Body.Get("private_cluster_config", "master_ipv4_cidr_block")), "?[google_compute_network.main.gateway_ipv4]",
		show(indirect.Body.Get("private_cluster_config", "peering_name")), "absent",
		indirect.Lifecycle.PreventDestroy, true,
		show(indirect.Provider.Body.Get("region")), "europe-west1",
		show(us.Provider.Body.Get("project")), "demo-project-other",
	)
}

func TestTheFolderRestoresADynamicBlockThatWaits(t *testing.T) {
	plan, by := read(t, []byte(`{"variables":{},"resource_changes":[{"address":"a.c","type":"a","change":{"actions":["create"],"after":{},"after_unknown":{"rule":true}}}],
		"configuration":{"root_module":{"resources":[{"address":"a.c"}]}}}`))
	expect(t, show(by["a.c"].Body.Get("rule")), "absent")
	dir := t.TempDir()
	source := "resource \"a\" \"n\" {}\nresource \"a\" \"c\" {\n dynamic \"rule\" {\n for_each = a.n.list\n content {}\n }\n}"
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	root, _ := eval.Load(dir, eval.Options{Lenient: true, Values: plan.Variables})
	root.Locate(plan.Instances)
	expect(t, show(by["a.c"].Body.Get("rule")), "?[a.n.list]")
}

func TestInferredInstancesAndNulls(t *testing.T) {
	entry := func(address, actions, more string) string {
		typ, _, _ := strings.Cut(address, ".")
		return fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"change":{"actions":[%s],%s}}`, address, typ, actions, more)
	}
	waiting := `"after":{},"after_unknown":{"each":true,"ambiguous":true,"null":true,"gone":true}`
	_, by := read(t, []byte(`{"format_version":"1.2","resource_changes":[`+strings.Join([]string{
		entry(`a.c["x"]`, `"no-op"`, `"before":{"n":1},"after":{"n":1},"importing":{"id":"x"}`),
		entry(`a.c["y"]`, `"create","delete"`, `"after":{}`),
		entry(`a.old[0]`, `"forget"`, `"before":{"n":2}`),
		entry(`a.p["y"]`, `"create"`, waiting),
	}, ",")+`],"configuration":{"root_module":{"resources":[{"address":"a.p","for_each_expression":{"references":["a.c"]},"expressions":{
		"each":{"references":["each.value.id","each.value"]},"ambiguous":{"references":["a.c","var.pick"]},
		"null":{"references":["var.unset"]},"gone":{"references":["a.old[0].id","a.old[0]","a.old","local.other"]}}}]}}}`))
	body := by[`a.p["y"]`].Body
	expect(t,
		show(body.Get("each")), `?[a.c["y"].id]`,
		show(body.Get("ambiguous")), "?[a.c]",
		show(body.Get("null")), "absent",
		show(body.Get("gone")), "?",
		by[`a.c["x"]`].Planned.Importing, true,
		show(by[`a.c["x"]`].Planned.Before.Get("n")), "1",
		by[`a.c["y"]`].Lifecycle.CreateBeforeDestroy, true,
		by["a.old[0]"].Planned.Action, model.Forget,
	)
}

func TestPlansAsShellsSaveThem(t *testing.T) {
	data := append(sample(t, "tofu"), '\r', '\n')
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	for _, saved := range [][]byte{append([]byte("\ufeff"), data...), utf16} {
		_, by := read(t, saved)
		expect(t, len(by), 7, show(by["google_container_node_pool.extra"].Body.Get("name")), "extra")
	}
}

func TestWhatIsNotAPlanIsNamed(t *testing.T) {
	plan := string(sample(t, "tofu"))
	deep := `{"resource_changes":[{"type":"a","change":{"actions":["create"],"after":{"a":` + strings.Repeat("[", 900) + strings.Repeat("]", 900) + `}}}]}`
	for _, c := range [][2]string{
		{" \n", "empty"},
		{"PK\x03\x04", "binary form"},
		{"Terraform will perform the following actions:", "not a plan in JSON"},
		{"[command]/home/runner/terraform-bin show -json\n" + plan, "terraform_wrapper"},
		{`{"version":4,"lineage":"x","resources":[]}`, "state, not a plan"},
		{`{"format_version":"1.0","values":{}}`, "state, not a plan"},
		{`{"@level":"info","@message":"Terraform 1.9.0"}` + "\n{}", "terraform plan -json"},
		{`{"meta":{},"encrypted_data":"x"}`, "encrypted"},
		{`{"name":"x"}`, "not a Terraform plan"},
		{`{"format_version":"2.0"}`, `version "2.0"`},
		{plan[:len(plan)/2], "cut short"},
		{plan + plan, "more after the plan"},
		{`{"variables":{"key":{"value":secret}}}`, "not valid JSON at byte"},
		{`{"resource_changes":{}}`, "/resource_changes"},
		{`{"resource_changes":[{"type":"a","change":{"actions":["explode"]}}]}`, `"explode"`},
		{deep, "nested deeper"},
		{`{"x":` + strings.Repeat("[", 1<<20), "not valid JSON"},
	} {
		if _, err := planfile.Read(strings.NewReader(c[0]), keep); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"variables":{"v":{"value":[1.5]}},"resource_changes":[{"address":"module.m[0].a.b[\"k\"]","type":"a","change":{"actions":["update"],"before":{"s":[{"x":1}]},` +
		`"after":{"s":[{"x":1},null],"m":{"k":"v"}},"after_unknown":{"s":[{"y":true},true],"m":{"z":true}},"after_sensitive":{"m":true},"replace_paths":[["s",0]]}}],` +
		`"configuration":{"provider_config":{"p":{"name":"p","expressions":{"x":{"references":["var.v"]},"b":[{"c":{"constant_value":1}}]}}},"root_module":{"module_calls":{"m":{"expressions":{"v":{"references":["module.m.o"]}},` +
		`"module":{"outputs":{"o":{"expression":{"references":["var.v"]}}},"resources":[{"address":"a.b","provider_config_key":"m:p","expressions":{"s":[{"y":{"references":["var.v","each.value"]}}]}}]}}}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := planfile.ReadWhole(bytes.NewReader(data), keep)
		if err != nil {
			return
		}
		plan.Blocks()
		plan.GivenVariables()
		for _, change := range plan.Changes {
			change.After().At("s.0.x")
			change.ForcedByUnknowns()
			change.ChangesOnly("s")
			change.SetsOnlyValuesOf(plan.Changes[0])
		}
		for _, instance := range plan.Instances {
			if instance.Body == nil || instance.Provider == nil || instance.Planned == nil {
				t.Errorf("%q is incomplete", instance.Address)
			}
		}
	})
}

// BenchmarkRead reads 100 MB of changes, of which all or none are kept.
func BenchmarkRead(b *testing.B) {
	head, rest, _ := bytes.Cut(sample(b, "tofu"), []byte(`"resource_changes":[`))
	changes, tail, _ := bytes.Cut(rest, []byte(`],"prior_state"`))
	data := fmt.Appendf(nil, `%s"resource_changes":[%s`, head, changes)
	for i := 0; len(data) < 100<<20; i++ {
		data = append(append(data, ','), bytes.ReplaceAll(changes, []byte(`module.gke[\"`), fmt.Appendf(nil, `module.gke[\"%d`, i))...)
	}
	data = fmt.Appendf(data, `],"prior_state"%s`, tail)
	for _, kept := range []bool{false, true} {
		b.Run(fmt.Sprint("kept=", kept), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := planfile.Read(bytes.NewReader(data), func(string) bool { return kept }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
