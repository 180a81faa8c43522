//go:build peers

// Package language_test holds slipway's reading of files and plans to the real
// OpenTofu and Terraform.
package language_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/testenv"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

func copyOf(t *testing.T, path string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), path))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheExpectedResultsAreOpenTofus(t *testing.T) {
	t.Parallel()
	env, dir := testenv.Offline(t), copyOf(t, "internal/tf/eval/testdata/language")
	env.Must(dir, "tofu", "apply", "-auto-approve")
	expected, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	if json.Unmarshal([]byte(env.Must(dir, "tofu", "output", "-json", "results").Stdout), &got) != nil || json.Unmarshal(expected, &want) != nil {
		t.Fatal("the results are not lists of strings")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// agree checks that the program plans the instances that slipway finds in dir,
// with the value that slipway computes for every argument that it knows.
func agree(t *testing.T, env *testenv.Env, program, dir string, vars []eval.Var) {
	args := []string{"plan", "-refresh=false", "-out=tfplan"}
	for _, v := range vars {
		if v.File != "" {
			args = append(args, "-var-file="+v.File)
		} else {
			args = append(args, "-var="+v.Assignment)
		}
	}
	env.Init(dir, program)
	env.Must(dir, program, args...)
	plan, err := planfile.Read(strings.NewReader(env.Must(dir, program, "show", "-json", "tfplan").Stdout), func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	root, diags := eval.Load(dir, eval.Options{Vars: vars, Environ: env.Vars})
	result, more := root.Eval(t.Context(), nil)
	if diags = append(diags, more...); len(diags) > 0 || len(result.Instances) != len(plan.Instances) {
		t.Fatalf("%d instances, but the plan has %d: %v", len(result.Instances), len(plan.Instances), diags)
	}
	planned := map[string]*model.Value{}
	for _, instance := range plan.Instances {
		planned[instance.Address] = instance.Body
	}
	for _, instance := range result.Instances {
		compare(t, instance.Address, instance.Body, planned[instance.Address])
	}
}

func compare(t *testing.T, path string, ours, theirs *model.Value) {
	switch {
	case theirs == nil:
		t.Errorf("%s is not in the plan", path)
	case len(ours.Keys()) > 0:
		for _, name := range ours.Keys() {
			compare(t, path+"."+name, ours.Get(name), theirs.Get(name))
		}
	case ours.Unknown() || theirs.Unknown():
		if !ours.Unknown() || !theirs.Unknown() {
			t.Errorf("%s is unknown to only one", path)
		}
	default:
		got, _ := ctyjson.SimpleJSONValue{Value: ours.Cty}.MarshalJSON()
		want, _ := ctyjson.SimpleJSONValue{Value: theirs.Cty}.MarshalJSON()
		if string(got) != string(want) || ours.Sensitive != theirs.Sensitive {
			t.Errorf("%s is %s (sensitive: %t), but the plan has %s (%t)", path, got, ours.Sensitive, want, theirs.Sensitive)
		}
	}
}

func TestAFolderAgreesWithItsPlan(t *testing.T) {
	for _, program := range []string{"tofu", "terraform"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			agree(t, testenv.Offline(t), program, copyOf(t, "internal/tf/planfile/testdata/folder"), nil)
		})
	}
}

func TestPrecedenceOverridesAndAddresses(t *testing.T) {
	for _, program := range []string{"tofu", "terraform"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			var declarations strings.Builder
			for _, name := range strings.Fields("a b c d e f g h i") {
				declarations.WriteString(`variable "` + name + `" { default = "default" }` + "\n")
			}
			dir := testenv.Dir(t, map[string]string{
				"variables.tf": declarations.String(),
				"main.tf": `
variable "list" { type = list(number) }
locals { over = "base" }
resource "terraform_data" "values" {
  input            = [var.a, var.b, var.c, var.d, var.e, var.f, var.g, var.h, var.i, var.list, local.over]
  triggers_replace = "base"
}
module "m" {
  source   = "./m/../m"
  for_each = toset(["plain", "a \"b\" \\ é", "$${x} %%{y}", "tab\t", "]."])
  key      = each.key
  size     = null
}`,
				"x_override.tf.json": `{"locals": {"over": "over"}, "resource": {"terraform_data": {"values": {"//": "why", "triggers_replace": "${upper(local.over)}"}}}}`,
				"m/main.tf": `
variable "key" {}
variable "size" {
  default  = 2
  nullable = false
}
resource "terraform_data" "in" {
  count = var.size
  input = [var.key, count.index, path.module, path.root, terraform.workspace]
}`,
				"terraform.tfvars":      "c = 1\nd = 1\ne = 1\nf = 1\ng = 1\nh = 1\ni = 1",
				"terraform.tfvars.json": `{"d": 2, "e": 2, "f": 2}`,
				"a.auto.tfvars.json":    `{"e": "${3}", "f": 3}`,
				"b.auto.tfvars":         "f = 4\ng = 4",
				"named.tfvars":          "h = 5\ni = 5",
			})
			env := testenv.Offline(t)
			env.Set("TF_VAR_b=[env]", "TF_VAR_c=env", `TF_VAR_list=[1, "2"]`)
			agree(t, env, program, dir, []eval.Var{{Assignment: "g=a=b"}, {Assignment: "h=flag"}, {File: filepath.Join(dir, "named.tfvars")}, {Assignment: "i=last"}})
		})
	}
}
