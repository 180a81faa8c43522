package eval_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"slipway/internal/tf/eval"
)

func TestJSONMeansTheSameAsNativeSyntax(t *testing.T) {
	native := strict(t, `
variable "zones" {
  type    = list(object({ name = string, size = optional(number, 2) }))
  default = [{ name = "$${a}" }]
}
locals { prefix = "p" }
resource "cloud_net" "n" {}
resource "cloud_cluster" "c" {
  count      = 1
  name       = "${local.prefix}-${count.index}"
  depends_on = [cloud_net.n]
  node_config {
    labels  = { (local.prefix) = "x" }
    network = cloud_net.n.id
  }
  pool { name = "a" }
  pool { name = "b" }
  outer {
    dynamic "zone" {
      for_each = var.zones
      content { text = "${zone.value.name}${zone.value.size}" }
    }
  }
  lifecycle { ignore_changes = [node_config[0].labels] }
}
output "label" { value = cloud_cluster.c[0].node_config[0].labels.p }`)
	json := files{"main.tf.json": `{
  "//": "a comment",
  "variable": {"zones": {"type": "list(object({name = string, size = optional(number, 2)}))", "default": [{"name": "${a}"}]}},
  "locals": [{"prefix": "p"}],
  "resource": [{"cloud_net": {"n": {}}}, {"cloud_cluster": {"c": {
    "//": {"metadata": "from a generator"},
    "count": 1,
    "name": "${local.prefix}-${count.index}",
    "depends_on": ["cloud_net.n"],
    "node_config": {
      "//": "another",
      "labels": {"${local.prefix}": "x"},
      "network": "${cloud_net.n.id}"
    },
    "pool": {"name": "a"},
    "pool": {"name": "b"},
    "outer": [{"dynamic": {"zone": {"for_each": "${var.zones}", "content": {"text": "${zone.value.name}${zone.value.size}"}}}}],
    "lifecycle": {"ignore_changes": ["node_config[0].labels"]}
  }}}],
  "output": {"label": {"value": "${cloud_cluster.c[0].node_config[0].labels.p}"}}
}`}.read(t, eval.Options{}).clean()
	for _, o := range []outcome{native, json} {
		c := o.instance("cloud_cluster.c[0]")
		equal(t, "body", flat(c.Body), "name=p-0 node_config.labels.p=x node_config.network=? outer.zone.text=${a}2 pool.name=a pool.name=b")
		equal(t, "ignored", c.Lifecycle.IgnoreChanges, [][]string{{"node_config", "0", "labels"}})
		equal(t, "depends on", c.DependsOn, []string{"cloud_net.n"})
		equal(t, "refs of labels", len(c.Body.Get("node_config", "labels").Refs), 0)
		equal(t, "output", o.output("label"), `"x"`)
	}
	equal(t, "line", json.instance("cloud_cluster.c[0]").Body.Get("node_config", "network").Range.Start.Line, 13)
}

func TestWhichFilesAreReadAndHowOverridesMerge(t *testing.T) {
	o := files{
		"main.tf": `
variable "size" {
  type    = number
  default = 1
}
locals {
  a = "base"
  b = "base"
}
resource "cloud_cluster" "c" {
  kept = "${local.a} ${local.b} ${var.size} ${local.tool}"
  name = "base"
  pool { name = "one" }
  dynamic "pool" {
    for_each = [1]
    content { name = "two" }
  }
  other { x = 1 }
  lifecycle { prevent_destroy = true }
}`,
		"a_override.tf": `
variable "size" { default = "2" }
locals { b = "over" }
resource "cloud_cluster" "c" {
  name = "first"
  pool { size = 3 }
  lifecycle { ignore_changes = [name] }
}`,
		"override.tf.json": `{"resource": {"cloud_cluster": {"c": {"name": "last"}}}}`,
		"tool.tf":          `locals { tool = "terraform" }`,
		"tool.tofu":        `locals { tool = "tofu" }`,
		".hidden.tf":       "!", "main.tf~": "!", "#main.tf#": "!", "main.tf.bak": "!", "sub.tf/main.tf": "!", "package.json": "!",
	}.read(t, eval.Options{}).clean()
	c := o.instance("cloud_cluster.c")
	equal(t, "body", flat(c.Body), "kept=base over 2 tofu name=last other.x=1 pool.size=3")
	equal(t, "protected", c.Lifecycle.PreventDestroy, true)
	equal(t, "ignored", c.Lifecycle.IgnoreChanges, [][]string{{"name"}})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const source = "variable \"who\" {}\nresource \"cloud_a\" \"é\" {\n  text = <<-END\n    café ${var.who}\n  END\n}"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"CRLF":  crlf,
		"CR":    strings.NewReplacer("\n", "\r").Replace,
		"BOM":   func(s string) string { return "\ufeff" + s },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return encoded
		},
	} {
		dir := files{"my földer/main.tf": save(source), "my földer/terraform.tfvars.json": save("{\n\"who\": \"me\"}")}.write(t)
		o := read(t, filepath.Join(dir, "my földer"), eval.Options{}, nil).clean()
		equal(t, name, flat(o.instance("cloud_a.é").Body), `text=café me\n`)
	}
	files{"main.tf": "\nlocals { a = \"caf\xe9\" }"}.read(t, eval.Options{}).wantProblems("main.tf:2 error Invalid character encoding")
}

func TestTerraform011(t *testing.T) {
	o := strict(t, `
variable "zones" {
  type    = "list"
  default = ["a"]
}
variable "labels" {
  type = "map"
  default { team = "x" }
}
provider "cloud" {
  alias   = "b"
  version = "~> 1"
}
resource "cloud_a" "1st" {
  provider  = "cloud.b"
  zones     = ["${var.zones[0]}"]
  labels    = "${merge(var.labels, map("k", element(list("v"), 0)))}"
  lifecycle = { prevent_destroy = true }
}`)
	a := o.instance("cloud_a.1st")
	equal(t, "body", flat(a.Body), "labels.k=v labels.team=x zones=a")
	equal(t, "alias", a.Provider.Alias+" "+a.Provider.Version, "b ~> 1")
	equal(t, "protected", a.Lifecycle.PreventDestroy, true)
}

func TestASyntaxErrorSpoilsOnlyItsBlock(t *testing.T) {
	const rest = `
/*
resource "cloud_cluster" "commented" {
}
*/
resource "cloud_cluster" "c" {
  name   = "after"
  net    = cloud_net.n.id
  script = <<END
resource "cloud_cluster" "quoted" {
END
}`
	for name, broken := range map[string]string{
		"quoted block name": "  \"metadata\" {\n  }\n}",
		"repeated argument": "  a = {}\n  a = {}\n}",
		"dotted key":        "  a.xml = 1\n}",
		"open quote":        "  a = \"b\n}",
		"open bracket":      "  a = [\n}",
		"open block":        "  a = 1",
	} {
		t.Run(name, func(t *testing.T) {
			f := files{"main.tf": "resource \"cloud_net\" \"n\" {\n" + broken + rest}
			o := f.read(t, lenient)
			o.wantProblems("main.tf: ... warning")
			equal(t, "instances", o.addresses(), []string{"cloud_net.n", "cloud_cluster.c"})
			equal(t, "refs", o.instance("cloud_cluster.c").Body.Get("net").Refs[0].Address, "cloud_net.n")
			equal(t, "unread", o.Unread[0].Address, "cloud_net.n")
			equal(t, "nothing is known", o.instance("cloud_net.n").Body.Get("a").Unknown(), true)

			f.read(t, eval.Options{}).wantProblems("main.tf: ... error")
			files{"main.tf": "resource \"cloud_cluster\" \"n\" {\n" + broken + rest}.read(t, lenient).wantProblems("main.tf: ... error")
		})
	}
}

func TestAnUnclosedHeredocThatSwallowsANeededBlockIsAnError(t *testing.T) {
	files{"main.tf": "locals {\n a = <<END\n}\nresource \"cloud_cluster\" \"c\" {}\n"}.read(t, lenient).wantProblems("error Unterminated template")
}

func TestNamesInABlockThatDoesNotParseAreNotCalledUndeclared(t *testing.T) {
	files{"main.tf": "locals {\n a = = 1\n b = 2\n}\noutput \"o\" { value = [local.b, local.c] }"}.read(t, eval.Options{}).
		wantProblems("main.tf:2 error Invalid expression", `main.tf:5 error ... named "c"`)
}

func TestABlockThatOnlyLooksTopLevelIsNotCutOff(t *testing.T) {
	o := strict(t, "resource \"cloud_a\" \"a\" {\nimport {\nx = 1\n}\n}\n")
	equal(t, "body", flat(o.instance("cloud_a.a").Body), "import.x=1")
}
