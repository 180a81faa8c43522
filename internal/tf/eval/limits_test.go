package eval_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/tf/eval"
)

// chain returns n locals, each made from the one before by a format, and a
// resource that uses the last.
func chain(n int, first, format string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "resource \"cloud_cluster\" \"c\" { x = local.v%d }\nlocals {\n v0 = %s\n", n, first)
	for i := range n {
		fmt.Fprintf(&b, " v%d = %s\n", i+1, strings.ReplaceAll(format, "@", fmt.Sprint("local.v", i)))
	}
	return b.String() + "}"
}

func TestWhatRunsAwayIsRefused(t *testing.T) {
	use := func(expression string) files {
		return files{"main.tf": `resource "cloud_cluster" "c" { x = ` + expression + " }", "self.tpl": `${templatefile("self.tpl", {})}`}
	}
	const deep = 200_000
	repeat := strings.Repeat
	modules := files{}
	for i := range 30 {
		modules[repeat("m/", i)+"main.tf"] = "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m\" }"
	}
	modules[repeat("m/", 30)+"main.tf"] = ""
	for name, f := range map[string]files{
		"parentheses":      use(repeat("(", deep) + "1" + repeat(")", deep)),
		"negations":        use(repeat("!", deep) + "true"),
		"conditionals":     use(repeat("a ? b : ", deep) + "1"),
		"splats":           use("[]" + repeat("[*]", deep)),
		"sums":             use("1" + repeat("+1", 2000)),
		"directives":       use(`"` + repeat("%{if true}", deep) + `"`),
		"blocks":           {"main.tf": `resource "cloud_cluster" "c" {` + repeat("\nb {", deep)},
		"one block":        use("[" + repeat("1,", 3<<20) + "]"),
		"JSON":             {"main.tf.json": repeat(`{"a":`, deep)},
		"JSON template":    {"main.tf.json": `{"locals": {"a": "${` + repeat("(", deep) + `"}}`},
		"values":           {"main.tf": `variable "v" {}`, "terraform.tfvars": "v = " + repeat("[", deep)},
		"count":            {"main.tf": `resource "cloud_cluster" "c" { count = 1e12 }`},
		"modules":          modules,
		"doubled text":     {"main.tf": chain(60, `"x"`, `"${@}${@}"`)},
		"doubled list":     {"main.tf": chain(60, `1`, `[@, @]`)},
		"squared number":   {"main.tf": chain(60, `10`, `@ * @`)},
		"nested value":     {"main.tf": chain(1000, `1`, `[@]`)},
		"long chain":       {"main.tf": chain(12_000, `1`, `@`)},
		"huge number":      use(`"x${1e99999999}"`),
		"huge quoted":      use(`"1e99999999" % 7`),
		"loops":            use("[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : a + b if c < 0]]]"),
		"format":           use(`format("%999999999d", 1)`),
		"indent":           use(`indent(1e10, "a\nb")`),
		"product":          use("setproduct(range(1000), range(1000), range(1000))"),
		"set of pairs":     use("setproduct(toset(range(1000)), range(100))"),
		"replace":          use(`replace(format("%99999s", ""), " ", format("%99999s", ""))`),
		"jsondecode":       use(`jsondecode(replace(format("%999999s", ""), " ", "["))`),
		"yamldecode":       use(`yamldecode(replace(format("%999999s", ""), " ", "["))`),
		"yaml aliases":     use(`yamldecode(join("\n", concat(["a0: &a0 [1, 1]"], [for i in range(60) : "a${i + 1}: &a${i + 1} [*a${i}, *a${i}]"])))`),
		"template":         use(`templatefile("self.tpl", {})`),
		"inside try":       use(`try(format("%999999999d", 1), "")`),
		"dynamic in depth": {"main.tf": `resource "cloud_cluster" "c" {` + repeat("\ndynamic \"b\" {\nfor_each = range(1000)\ncontent {", 4) + repeat("\n}", 9)},
	} {
		t.Run(name, func(t *testing.T) {
			o := f.read(t, lenient)
			if !o.diags.HasErrors() || !strings.Contains(o.problems()[0], "error Limit exceeded") {
				t.Errorf("got %.300q", o.problems())
			}
		})
	}
}

func TestOnlyOrdinaryFilesOfBoundedSizeAreRead(t *testing.T) {
	dir := files{"main.tf": `locals { a = file("big.txt") }`, "big.txt": "", "big.tf": ""}.write(t)
	for _, name := range []string{"big.txt", "big.tf"} {
		if err := os.Truncate(filepath.Join(dir, name), 17<<20); err != nil {
			t.Fatal(err)
		}
	}
	read(t, dir, eval.Options{}, nil).wantProblems("big.tf ... limit of 16 MB", "big.txt ... limit of 16 MB")
	files{"main.tf": `locals { a = file(".") }`}.read(t, eval.Options{}).wantProblems("not an ordinary file")
}

func TestLargeButOrdinaryFilesAreWithinTheLimits(t *testing.T) {
	strict(t, chain(2000, "1", "@ + 1")+"\nlocals {\n list = ["+strings.Repeat("-1, true ? 1 : 2, ", 2000)+"]\n}")
}

func FuzzLoad(f *testing.F) {
	f.Add(`variable "v" {
  type    = map(object({ a = optional(number, 1) }))
  default = { k = {} }
  validation {
    condition     = length(var.v) > 0
    error_message = "m"
  }
}
provider "c" { alias = "x" }
locals { l = [for k, v in var.v : "${k}%{if v.a > 0}y%{endif}" if can(v.a)] }
resource "c_a" "a" {
  for_each = var.v
  provider = c.x
  n        = try(c_a.b[*].id[0], local.l[0]) == null ? 1 : -2
  dynamic "d" {
    for_each = local.l
    content { x = d.value }
  }
  lifecycle { ignore_changes = [n] }
}
resource "c_a" "b" { count = 1 }
module "m" {
  source     = "./m"
  depends_on = [c_a.b[0]]
}
moved {
  from = c_a.z
  to   = c_a.b[0]
}
output "o" { value = c_a.a }
`, `{"resource":{"c_a":{"j":{"count":"${1}","b":[{"k":"${c_a.j}"}],"dynamic":{"d":{"for_each":[1],"content":{}}},"lifecycle":{"ignore_changes":"all"}}}},"terraform":{"required_providers":{"c":{"source":"x/c"}}}}`)
	dir := files{"m/main.tf": `output "o" { value = 1 }`}.write(f)
	f.Fuzz(func(t *testing.T, native, json string) {
		// These functions would read the machine's files.
		if strings.Contains(native+json, "file") || strings.Contains(native+json, "..") || strings.Contains(native+json, `"/`) {
			t.Skip()
		}
		for name, content := range map[string]string{"main.tf": native, "more.tf.json": json} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		for _, options := range []eval.Options{{}, lenient} {
			read(t, dir, options, nil).wantWhole()
		}
	})
}

// wantWhole checks what holds for any input.
func (o outcome) wantWhole() {
	if problems := strings.Join(o.problems(), "\n"); strings.Contains(problems, "runtime error") {
		o.t.Error(problems)
	}
	for _, instance := range o.Instances {
		if instance.Provider == nil || instance.Body == nil {
			o.t.Errorf("%s is incomplete", instance.Address)
		}
	}
}

// FuzzValues reads any text as each kind of file that is not configuration.
func FuzzValues(f *testing.F) {
	f.Add("v = { k = { a = 1, b = [\"x\"] } }\r\ns = <<-EOT\n  a\n  EOT\n")
	f.Add(`{"v": {"k": {"a": "2"}}, "s": "${x}"}`)
	f.Add("provider \"registry.terraform.io/hashicorp/google\" {\n version = \"7.0.0\"\n}")
	const main = "variable \"v\" { type = map(object({ a = number, b = optional(set(string)) })) }\nvariable \"s\" { sensitive = true }\n" +
		`resource "google_a" "a" { v = [var.v, var.s] }`
	dirs := map[string]string{}
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json", ".terraform.lock.hcl"} {
		dirs[name] = files{"main.tf": main}.write(f)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for name, dir := range dirs {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
			read(t, dir, eval.Options{}, nil).wantWhole()
		}
	})
}
