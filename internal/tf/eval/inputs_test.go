package eval_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

func TestPrecedence(t *testing.T) {
	// Each source sets its own variable and those of the sources that outrank it.
	sources := []string{"default", "env", "tfvars", "json", "auto_a", "auto_b", "flag", "file", "last"}
	set := func(source int, format, separator string) string {
		var lines []string
		for _, name := range sources[source:] {
			lines = append(lines, fmt.Sprintf(format, name, sources[source]))
		}
		return strings.Join(lines, separator)
	}
	dir := files{
		"main.tf":               set(0, "variable %q { default = %q }", "\n") + "\noutput \"all\" { value = [var." + strings.Join(sources, ", var.") + "] }",
		"terraform.tfvars":      set(2, "%s = %q", "\n"),
		"terraform.tfvars.json": "{" + set(3, "%q: %q", ",") + "}",
		"a.auto.tfvars.json":    "{" + set(4, "%q: %q", ",") + "}",
		"b.auto.tfvars":         set(5, "%s = %q", "\n"),
		"prod.tfvars":           set(7, "%s = %q", "\n"),
	}.write(t)
	options := eval.Options{Environ: strings.Fields(set(1, "TF_VAR_%s=%s", " ") + " TF_VAR_undeclared=1")}
	for assignment := range strings.FieldsSeq(set(6, "%s=%s", " ")) {
		options.Vars = append(options.Vars, eval.Var{Assignment: assignment})
	}
	options.Vars = append(options.Vars, eval.Var{File: filepath.Join(dir, "prod.tfvars")}, eval.Var{Assignment: "last=last"})
	equal(t, "values", read(t, dir, options, nil).clean().output("all"), `["`+strings.Join(sources, `","`)+`"]`)
}

func TestFlagsAreReadAsTheTypeRequires(t *testing.T) {
	for _, c := range [][3]string{
		{"", `["a"]`, `"[\"a\"]"`},
		{"type = string", "a=b", `"a=b"`},
		{"type = number", "3", "3"},
		{"type = any", `["a"]`, `["a"]`},
		{"type = set(string)", `["b", 1, "b"]`, `["1","b"]`},
		{"type = map(object({ a = optional(number, 1), b = optional(bool) }))", "{x = {}}", `{"x":{"a":1,"b":null}}`},
		{"type = list(string)\nnullable = false\ndefault = []", "null", "[]"},
		{"type = list(string)\ndefault = []", "null", "null"},
	} {
		f := files{"main.tf": "variable \"v\" {\n" + c[0] + "\n}\noutput \"v\" { value = var.v }"}
		equal(t, c[0], f.read(t, eval.Options{Vars: []eval.Var{{Assignment: "v=" + c[1]}}}).clean().output("v"), c[2])
	}
}

func TestEveryProblemAtOnceAndNoneTwice(t *testing.T) {
	o := files{"main.tf": `variable "region" {}
variable "size" { type = number }
variable "tier" {
  default = "gold"
  validation {
    condition     = var.tier == "free"
    error_message = "Only free is offered, not ${var.tier}."
  }
}
locals {
  a = local.b
  b = upper(local.a)
  c = { name = 1 }
}
resource "cloud_cluster" "main" {
  count = 3
  a     = "${var.regoin}-a"
  b     = lowr(local.a)
  c     = local.c.nmae
  d     = upper(var.region) + var.size
  e     = each.key
  f     = locals.a
  g     = cloud_cluster.mian.id
  h     = module.m.nam
  lifecycle { prevent_destro = true }
}
resource "cloud_cluster" "main" {}
resource "cloud_pool" "p" {
  for_each = ["a"]
  name     = each.value
}
resource "cloud_pool" "q" { cluster = cloud_cluster.main.name }
module "m" {
  source = "./m"
  nam    = "x"
}
module "far" { source = "example/thing/cloud" }
resorce "a" "b" {}
`, "m/main.tf": `
variable "name" {}
output "name" { value = var.name }`,
		"terraform.tfvars": "size = \"big\"\nteir = 1",
	}.read(t, eval.Options{Vars: []eval.Var{{Assignment: "reigon=x"}}})
	o.diags = sorted(o.diags)
	o.wantProblems(
		`- error Value for undeclared variable ... Did you mean "region"?`,
		"main.tf:1 error No value for var.region ... --var region=VALUE",
		"main.tf:6 error Failed validation: var.tier: Only free is offered, not gold.",
		"main.tf:11 error Cycle ... local.a -> local.b -> local.a",
		`main.tf:17 error ... Did you mean "region"?`,
		`main.tf:18 error ... Did you mean "lower"?`,
		`main.tf:19 error ... Did you mean "name"?`,
		"main.tf:21 error ... only in a block that has for_each",
		`main.tf:22 error ... Did you mean "local.a"?`,
		`main.tf:23 error ... Did you mean "cloud_cluster.main"?`,
		`main.tf:24 error ... Did you mean "name"?`,
		`main.tf:25 error ... Did you mean "prevent_destroy"?`,
		"main.tf:27 error Duplicate resource ... main.tf:15",
		"main.tf:29 error Invalid for_each ... toset()",
		"main.tf:32 error Missing instance key",
		`main.tf:35 error ... Did you mean "name"?`,
		"main.tf:37 error Cannot read module.far ... terraform init",
		`main.tf:38 error ... Did you mean "resource"?`,
		"terraform.tfvars:1 error Invalid value for var.size ... a number is required",
		`terraform.tfvars:2 warning ... Did you mean "tier"?`,
	)
	for _, name := range strings.Fields("a b c d e f g h") {
		if v := o.instance("cloud_cluster.main[0]").Body.Get(name); !v.Failed {
			t.Errorf("%s is not marked as reported: %+v", name, v)
		}
	}
}

func TestCycles(t *testing.T) {
	for source, want := range map[string]string{
		`resource "c_a" "a" { x = c_a.a.id }`:                                                      "c_a.a -> c_a.a",
		`resource "c_a" "a" { count = length(c_a.a) }`:                                             "c_a.a -> c_a.a",
		"resource \"c_a\" \"a\" { depends_on = [c_a.b] }\nresource \"c_a\" \"b\" { x = c_a.a.id }": "c_a.a -> c_a.b -> c_a.a",
		"provider \"c\" { x = c_a.a.id }\nresource \"c_a\" \"a\" {}":                               "c_a.a -> provider.c -> c_a.a",
		"module \"m\" {\nsource = \"./m\"\nv = module.m.v\n}":                                      "module.m.var.v -> module.m.output.v -> module.m.var.v",
		"module \"m\" {\nsource = \"./m\"\nv = 1\ndepends_on = [module.m]\n}":                      "module.m",
	} {
		files{"main.tf": source, "m/main.tf": "variable \"v\" {}\noutput \"v\" { value = var.v }\nresource \"d_a\" \"a\" {}"}.read(t, eval.Options{}).wantProblems("error Cycle ... " + want)
	}
	files{"main.tf": `module "m" { source = "./" }`}.read(t, eval.Options{}).wantProblems("main.tf:1 error ... itself")
}

func TestConditions(t *testing.T) {
	files{"main.tf": `
resource "cloud_a" "a" {
  count = 2
  name  = ["only"][count.index]
  lifecycle {
    precondition {
      condition     = count.index < 1
      error_message = "There is one name."
    }
    postcondition {
      condition     = self.name != "only"
      error_message = "Not ${self.name}."
    }
  }
}`}.read(t, eval.Options{}).wantProblems("main.tf:7 error Failed precondition: cloud_a.a[1]: There is one name.", "main.tf:11 error Failed postcondition: cloud_a.a[0]: Not only.")
}

func TestAFolderWithNothingToRead(t *testing.T) {
	files{"infra/main.tf": ""}.read(t, lenient).wantProblems("error No Terraform files ... Did you mean infra?")
	read(t, filepath.Join(t.TempDir(), "absent"), lenient, nil).wantProblems("error Cannot read the folder")
}

func TestNoProblemShowsASensitiveValue(t *testing.T) {
	const secret = "hunter2"
	const declaration = "variable \"s\" {\n sensitive = true\n}\n"
	values := `s = "` + secret + `"`
	cases := []files{
		{"main.tf": "variable \"s\" {\n sensitive = true\n type = number\n}", "terraform.tfvars": values},
		{"main.tf": "variable \"s\" {\n sensitive = true\n type = map(number)\n}", "terraform.tfvars": "s = { " + secret + ` = "x" }`},
		{"main.tf": "variable \"s\" {\n sensitive = true\n type = number\n default = \"" + secret + "\"\n}"},
		{"main.tf": declaration, "terraform.tfvars": values + " oops"},
		{"main.tf": declaration, "terraform.tfvars": "s = " + secret},
		{"main.tf": declaration, "terraform.tfvars": "misspelt_" + values},
		{"main.tf": declaration + `variable "n" { type = number }`, "terraform.tfvars.json": `{"n": "x", "s": "` + secret + `"}`},
		{"main.tf": declaration, "terraform.tfvars.json": `{"s": ` + secret + `}`},
		{"main.tf": "variable \"s\" {\n sensitive = true\n validation {\n condition = var.s == \"\"\n error_message = var.s\n }\n}", "terraform.tfvars": values},
		{"main.tf": declaration + `resource "c_a" "a" { for_each = toset([var.s]) }`, "terraform.tfvars": values},
		{"main.tf": "variable \"s\" {}\nmodule \"m\" {\n source = \"./m\"\n s = var.s\n}", "m/main.tf": declaration + "locals { a = file(var.s) }", "terraform.tfvars": values + " oops"},
	}
	for _, expression := range []string{
		"file(var.s)", "tonumber(var.s)", `cidrhost(var.s, 1)`, `lookup({}, var.s)`, `{a = 1}[var.s]`, `regex("(${var.s}", "")`, `parseint(var.s, 2)`,
		`{for x in [1, 2] : var.s => x}`, `try(file(var.s))`, `c_a.b[var.s]`, `timeadd(var.s, "1h")`, `jsondecode(var.s)`, `[for x in [var.s] : file(x)]`,
		`templatestring("$${file(x)}", {x = var.s})`, `file(c_a.b["k"].copy)`, `{(var.s) = 1}.hunter`,
	} {
		cases = append(cases, files{"terraform.tfvars": values, "main.tf": declaration +
			"resource \"c_a\" \"b\" {\n for_each = {k = 1}\n copy = var.s\n}\nresource \"c_a\" \"a\" { x = " + expression + " }"})
	}
	for _, f := range cases {
		var shown strings.Builder
		o := f.read(t, eval.Options{})
		if err := hcl.NewDiagnosticTextWriter(&shown, o.Files, 0, false).WriteDiagnostics(o.diags); err != nil || !o.diags.HasErrors() {
			t.Errorf("%v: no error was shown: %v", f, err)
		}
		for _, instance := range f.read(t, lenient).Instances {
			if x := instance.Body.Get("x"); x != nil {
				shown.WriteString(x.Why)
			}
		}
		if strings.Contains(shown.String(), secret) {
			t.Errorf("%v shows the secret:\n%s", f, &shown)
		}
	}
}

func TestSensitiveMarksReachOutputs(t *testing.T) {
	o := strict(t, `
variable "s" {
  default   = "x"
  sensitive = true
}
resource "c_a" "a" { name = "n" }
output "declared" {
  value     = "x"
  sensitive = true
}
output "inside" { value = { key = upper(var.s), name = c_a.a.name } }
output "revealed" { value = nonsensitive(var.s) }`)
	declared, inside, revealed := o.Outputs[0].Value, o.Outputs[1].Value, o.Outputs[2].Value
	equal(t, "marks", []bool{declared.HasMark(model.Sensitive), inside.GetAttr("key").HasMark(model.Sensitive), inside.GetAttr("name").IsMarked(), revealed.IsMarked()}, []bool{true, true, false, false})
}
