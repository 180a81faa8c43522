package eval_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

func TestTheCasesEvaluate(t *testing.T) {
	dirs, _ := filepath.Glob("../../../testdata/cases/[1-4]*")
	equal(t, "cases", len(dirs), 4)
	for _, dir := range dirs {
		for _, instance := range read(t, dir, eval.Options{}, nil).clean().Instances {
			if strings.HasPrefix(instance.Type, "google_container") && instance.Body.Get("name") == nil {
				t.Errorf("%s in %s has no name", instance.Address, dir)
			}
		}
	}
}

func TestCountForEachAndDynamic(t *testing.T) {
	o := strict(t, `
resource "cloud_pool" "p" {
  for_each = { b = ["x", "y"], "a \"1\"" = [] }
  cluster  = cloud_cluster.c[length(each.value) > 0 ? 1 : 0].name
  taint { key = "fixed" }
  dynamic "taint" {
    for_each = each.value
    iterator = t
    content {
      key = "${each.key}-${t.key}-${t.value}"
      dynamic "inner" {
        for_each = t.key == 0 ? [] : [1]
        content { v = "${t.value}${inner.value}" }
      }
    }
  }
}
resource "cloud_cluster" "c" {
  count = "2"
  name  = "c${count.index}"
}
resource "cloud_cluster" "none" { count = 0 }
resource "cloud_cluster" "off" {
  lifecycle { enabled = false }
}
output "names" { value = [cloud_cluster.c[*].name, cloud_cluster.c.*.name, cloud_cluster.none[*].id, [for p in cloud_pool.p : p.cluster], cloud_cluster.off] }`)
	equal(t, "order", o.addresses(), []string{"cloud_cluster.c[0]", `cloud_pool.p["a \"1\""]`, "cloud_cluster.c[1]", `cloud_pool.p["b"]`})
	equal(t, "body", flat(o.instance(`cloud_pool.p["b"]`).Body), "cluster=c1 taint.key=fixed taint.key=b-0-x taint.inner.v=y1 taint.key=b-1-y")
	equal(t, "depends on", o.instance(`cloud_pool.p["b"]`).DependsOn, []string{"cloud_cluster.c[1]"})
	equal(t, "output", o.output("names"), `[["c0","c1"],["c0","c1"],[],["c0","c1"],null]`)
	equal(t, "blocks", len(o.Blocks), 4)
}

func TestRefsNameOnlyWhatAnArgumentIsMadeOf(t *testing.T) {
	for expression, want := range map[string]string{
		`cloud_net.n["a"].id`:                              `[cloud_net.n["a"].id]`,
		`local.all.net`:                                    `[cloud_net.n["a"].id]`,
		`merge(local.all, {x = 1})["account"]`:             `[cloud_account.s.email]`,
		`lookup(local.all, "net", null)`:                   `[cloud_net.n["a"].id]`,
		`"x/${lower(cloud_net.n["b"].name)}"`:              `[cloud_net.n["b"].name]`,
		`true ? cloud_net.n["b"].id : local.all.net`:       `[cloud_net.n["b"].id]`,
		`false ? cloud_net.n["b"].id : "default"`:          `[]`,
		`try(cloud_net.n["zz"].id, cloud_net.n["b"].id)`:   `[cloud_net.n["b"].id]`,
		`[for n in cloud_net.n : n.self_link][1]`:          `[cloud_net.n["b"].self_link]`,
		`values(cloud_net.n)[0].name`:                      `[cloud_net.n["a"].name]`,
		`lookup(cloud_net.n["a"], "self_link", "")`:        `[cloud_net.n["a"].self_link]`,
		`element(concat(cloud_account.s[*].id, [""]), 0)`:  `[cloud_account.s.id]`,
		`coalesce(cloud_account.s.email, "x")`:             `[cloud_account.s.email]`,
		`format("%s", cloud_account.s.email)`:              `[cloud_account.s.email]`,
		`one(cloud_account.s[*].email)`:                    `[cloud_account.s.email]`,
		`module.m.passed`:                                  `[cloud_net.n["b"].self_link]`,
		`cloud_account.s.key[0].secret`:                    `[cloud_account.s.key]`,
		`[for x in cloud_account.s.list : x]`:              `[cloud_account.s.list]`,
		`cloud_account.s.number + 1`:                       `[cloud_account.s.number]`,
		`"%{for x in cloud_account.s.list}${x}%{endfor}."`: `[cloud_account.s.list]`,
	} {
		o := files{"main.tf": `
resource "cloud_net" "n" {
  for_each = toset(["a", "b"])
  name     = each.key
}
resource "cloud_account" "s" {
  key { size = 1 }
}
locals { all = { net = cloud_net.n["a"].id, account = cloud_account.s.email } }
module "m" {
  source = "./m"
  net    = cloud_net.n["b"]
}
resource "cloud_cluster" "c" { arg = ` + expression + ` }`,
			"m/main.tf": `
variable "net" { type = object({ self_link = string }) }
output "passed" { value = var.net.self_link }`,
		}.read(t, eval.Options{}).clean()
		arg := o.instance("cloud_cluster.c").Body.Get("arg")
		equal(t, expression, fmt.Sprint(arg.Refs), want)
		if arg.Unknown() != strings.HasSuffix(arg.Why, "is known only after apply") {
			t.Errorf("%s: Why is %q", expression, arg.Why)
		}
	}
}

func TestTheResolverIsAskedOnlyForWhatIsUsed(t *testing.T) {
	dir := files{"main.tf": `
resource "cloud_pool" "p" {
  cluster = cloud_cluster.c[0].name
  zones   = cloud_cluster.c[*].zone
  key     = "k:${cloud_cluster.c[0].key}"
  later   = cloud_cluster.c[0].endpoint
}
resource "cloud_cluster" "c" {
  count = 1
  name  = "one"
}
output "typo" { value = cloud_cluster.c[0].endpont }`}.write(t)
	var asked []string
	o := read(t, dir, eval.Options{}, func(instance *model.Instance) *eval.Attributes {
		asked = append(asked, instance.Address)
		return &eval.Attributes{Names: []string{"zone", "key", "endpoint", "costly"}, Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
			asked = append(asked, name)
			return map[string]cty.Value{"zone": cty.StringVal("z"), "key": cty.StringVal("s").Mark(model.Sensitive), "endpoint": cty.DynamicVal}[name], "it is not built yet", nil
		}}
	})
	equal(t, "calls", asked, []string{"cloud_cluster.c[0]", "name", "zone", "key", "endpoint", "cloud_pool.p"})
	body := o.instance("cloud_pool.p").Body
	equal(t, "body", flat(body), "cluster=one key=k:s later=? zones=z")
	equal(t, "sensitive", []bool{body.Get("key").Sensitive, body.Get("cluster").Sensitive}, []bool{true, false})
	equal(t, "why", []string{body.Get("later").Why, body.Get("zones").Why}, []string{"it is not built yet", ""})
	o.wantProblems(`main.tf:12 error Unsupported attribute ... Did you mean "endpoint"?`)
}

func TestModules(t *testing.T) {
	o := files{"main.tf": `
provider "cloud" { region = "default" }
provider "cloud" {
  alias  = "west"
  region = "west"
}
resource "cloud_api" "on" {}
module "a" {
  source = "./m"
  name   = "a"
  peer   = module.b["x"].name
}
module "b" {
  source     = "./m"
  for_each   = toset(["x"])
  name       = each.key
  peer       = module.a.name
  providers  = { cloud = cloud.west }
  depends_on = [cloud_api.on]
}
module "remote" { source = "example/thing/cloud" }
output "paths" { value = [module.a.path, module.remote.path, path.module, terraform.workspace] }`,
		"m/main.tf": `
variable "name" { type = string }
variable "peer" {}
variable "size" {
  default  = 3
  nullable = false
}
resource "cloud_cluster" "c" { name = "${var.name}+${var.peer}+${var.size}" }
output "name" { value = var.name }
output "path" { value = path.module }`,
		".terraform/environment":            "staging",
		".terraform/modules/modules.json":   `{"Modules":[{"Key":"remote","Dir":".terraform/modules/remote"}]}`,
		".terraform/modules/remote/main.tf": `output "path" { value = path.module }`,
	}.read(t, eval.Options{}).clean()
	a, b := o.instance("module.a.cloud_cluster.c"), o.instance(`module.b["x"].cloud_cluster.c`)
	equal(t, "names", flat(a.Body)+" "+flat(b.Body), "name=a+x+3 name=x+a+3")
	equal(t, "providers", flat(a.Provider.Body)+" "+flat(b.Provider.Body), "region=default region=west")
	equal(t, "shared provider", a.Provider == o.instance("cloud_api.on").Provider, true)
	equal(t, "depends on", b.DependsOn, []string{"cloud_api.on"})
	equal(t, "paths", o.output("paths"), `["m",".terraform/modules/remote",".","staging"]`)
}

func TestProviders(t *testing.T) {
	o := strict(t, `
terraform {
  required_providers {
    beta = { source = "hashicorp/cloud-beta" }
  }
}
locals { key = file("key.json") }
provider "cloud" {
  credentials = local.key
  project     = "p"
}
provider "cloud" {
  alias    = "each"
  for_each = { eu = "europe" }
  region   = each.value
}
resource "cloud_a" "plain" {}
resource "cloud_a" "beta" { provider = beta }
resource "cloud_a" "keyed" {
  for_each = toset(["eu"])
  provider = cloud.each[each.key]
}`)
	p := o.instance("cloud_a.plain").Provider
	equal(t, "body", flat(p.Body), "credentials=? project=p")
	if !strings.Contains(p.Failed["credentials"].Error(), "key.json") || !strings.Contains(p.Body.Get("credentials").Why, "key.json") {
		t.Errorf("the missing file is not named: %v", p.Failed)
	}
	equal(t, "implied", *o.instance("cloud_a.beta").Provider, model.Provider{Name: "cloud-beta"})
	equal(t, "keyed", flat(o.instance(`cloud_a.keyed["eu"]`).Provider.Body), "region=europe")

	files{"main.tf": `
locals { key = file("key.json") }
provider "cloud" { credentials = local.key }
resource "cloud_a" "a" { key = local.key }
resource "cloud_a" "b" { provider = cloud.west }`}.read(t, eval.Options{}).wantProblems("main.tf:2 error ... no file exists at key.json", "main.tf:5 error Provider configuration not present")
}

func TestLifecycleAndWhatEvalDoesNotActOn(t *testing.T) {
	o := strict(t, `
terraform {
  backend "gcs" {}
}
resource "cloud_a" "new" {
  depends_on = ["cloud_a.old"]
  timeouts { create = "5m" }
  provisioner "local-exec" { command = self.id }
  lifecycle {
    prevent_destroy      = true
    ignore_changes       = [node_config[0].labels["a"], size]
    replace_triggered_by = [cloud_a.old]
    postcondition {
      condition     = self.id != ""
      error_message = "no id"
    }
  }
}
resource "cloud_a" "old" {
  lifecycle {
    create_before_destroy = "true"
    ignore_changes        = ["node_config.0.labels.%", "node_config.0.tags", "*"]
  }
}
import {
  to = cloud_a.new
  id = "x"
}
removed { from = cloud_a.gone }
check "up" {}`)
	equal(t, "new", o.instance("cloud_a.new").Lifecycle, model.Lifecycle{PreventDestroy: true, IgnoreChanges: [][]string{{"node_config", "0", "labels", "a"}, {"size"}}})
	equal(t, "old", o.instance("cloud_a.old").Lifecycle, model.Lifecycle{CreateBeforeDestroy: true, IgnoreAll: true, IgnoreChanges: [][]string{{"node_config", "0", "labels"}, {"node_config", "0", "tags"}}})
	equal(t, "body", flat(o.instance("cloud_a.new").Body), "timeouts.create=5m")
	equal(t, "order", o.addresses(), []string{"cloud_a.old", "cloud_a.new"})
	var extras []string
	for _, extra := range append(o.Extras, o.Undecided...) {
		extras = append(extras, fmt.Sprint(extra.Kind, " ", extra.Address, " ", extra.Range.Start.Line))
	}
	equal(t, "extras", strings.Join(extras, ", "), "provisioner cloud_a.new 8, replace_triggered_by cloud_a.new 12, import cloud_a.new 25, removed cloud_a.gone 29, check up 30, postcondition cloud_a.new 14")
	equal(t, "backend", o.Backend.Type, "gcs")
}

func TestMoved(t *testing.T) {
	move := func(from, to string) string { return fmt.Sprintf("moved {\n from = %s\n to = %s\n}\n", from, to) }
	o := files{
		"main.tf": move("cloud_a.first", "cloud_a.second") + move("cloud_a.second", "cloud_a.third") + move("cloud_a.single", `cloud_a.each["x"]`) +
			move("module.old", "module.new") + `
resource "cloud_a" "third" { count = 2 }
resource "cloud_a" "each" { for_each = toset(["x", "y"]) }
module "new" { source = "./m" }`,
		"m/main.tf": move("cloud_a.was", "cloud_a.is") + `resource "cloud_a" "is" {}`,
	}.read(t, eval.Options{}).clean()
	for address, want := range map[string][]string{
		"cloud_a.third[1]":      {"cloud_a.second[1]", "cloud_a.first[1]"},
		`cloud_a.each["x"]`:     {"cloud_a.single"},
		`cloud_a.each["y"]`:     nil,
		"module.new.cloud_a.is": {"module.new.cloud_a.was", "module.old.cloud_a.is", "module.old.cloud_a.was"},
	} {
		equal(t, address, o.instance(address).MovedFrom, want)
	}
}

func TestLenientExplainsWhatIsUnknown(t *testing.T) {
	o := files{"main.tf": `
variable "region" {}
variable "n" { type = number }
module "far" { source = "git::https://me:secret@example.com/m.git?sshkey=secret" }
module "maybe" {
  source = "./m"
  count  = var.n
}
resource "cloud_cluster" "c" {
  unset      = "${var.region}-a"
  undeclared = local.nothing
  failing    = [1][2]
  remote     = module.far.network
  impure     = "x${timestamp()}"
  through    = module.maybe[0].name
  function   = provider::cloud::region("x")
  dynamic "taint" {
    for_each = split(",", var.region)
    content {}
  }
}`, "m/main.tf": `
resource "cloud_pool" "p" { name = "fixed" }
output "name" { value = cloud_pool.p.name }`}.read(t, lenient).clean()
	body := o.instance("cloud_cluster.c").Body
	for name, want := range map[string]string{
		"unset": "var.region has no value", "undeclared": `no local value named "nothing"`, "failing": "main.tf:12: Invalid index",
		"remote": "module.far was not read", "impure": "timestamp()", "taint": "var.region has no value", "function": "provider::cloud::region",
	} {
		if v := body.Get(name); !v.Unknown() || v.Failed || !strings.Contains(v.Why, want) {
			t.Errorf("%s is %#v because %q, want an unknown because %q", name, v.Cty, v.Why, want)
		}
	}
	equal(t, "through", flat(body.Get("through")), "=fixed")
	equal(t, "uncertain", o.instance("module.maybe.cloud_pool.p").Uncertain, "var.n has no value")
	equal(t, "unread", o.Unread[0].Address+" "+o.Unread[0].Source, "module.far git::https://example.com/m.git")
}

func TestAStaleInstalledModuleIsNotRead(t *testing.T) {
	for _, c := range []struct {
		call, entry string
		stale       bool
	}{
		{`source = "a/b/c//modules/d"` + "\nversion = \"~> 2.0\"", `"Source":"registry.terraform.io/a/b/c//modules/d","Version":"2.1.0"`, false},
		{`source = "a/b/c"` + "\nversion = \"~> 3.0\"", `"Source":"registry.terraform.io/a/b/c","Version":"2.1.0"`, true},
		{`source = "github.com/a/b?ref=v1"`, `"Source":"git::https://github.com/a/b.git?ref=v1"`, false},
		{`source = "github.com/a/b?ref=v2"`, `"Source":"git::https://github.com/a/b.git?ref=v1"`, true},
	} {
		o := files{
			"main.tf": "module \"m\" {\n" + c.call + "\n}", "m/main.tf": "",
			".terraform/modules/modules.json": `{"Modules":[{"Key":"m","Dir":"m",` + c.entry + `}]}`,
		}.read(t, lenient).clean()
		equal(t, c.call, len(o.Unread) == 1, c.stale)
	}
}

func TestAMistakeInADynamicBlockMattersOnlyIfItGeneratesBlocks(t *testing.T) {
	source := func(items string) string {
		return "resource \"c_a\" \"a\" {\n dynamic \"b\" {\n for_each = " + items + "\n content { x = try(var.nothing, 1) }\n}\n}"
	}
	strict(t, source("[]"))
	files{"main.tf": source("[1, 2]")}.read(t, eval.Options{}).wantProblems("main.tf:4 error Reference to undeclared variable")
}

func TestWrittenBlocksMayHaveMoreAttributes(t *testing.T) {
	o := strict(t, `
resource "c_vm" "a" {
  nic { network = "n" }
}
output "written" { value = [for nic in c_vm.a.nic : nic.network] }
output "computed" { value = [for nic in c_vm.a.nic : nic.address] }`)
	equal(t, "outputs", o.output("written")+o.output("computed"), `["n"]?`)
}

func TestUnusedProvidersAndSecretsAreListed(t *testing.T) {
	o := strict(t, `
variable "s" {
  default   = { a = ["k2", "k1", "k1"], b = 1 }
  sensitive = true
}
variable "open" { default = "x" }
provider "c" { project = var.open }`)
	equal(t, "secrets", o.Secrets, []string{"k1", "k2"})
	equal(t, "provider", flat(o.Providers[0].Body), "project=x")
}

func TestEvalStopsWhenCancelled(t *testing.T) {
	root, _ := eval.Load(files{"main.tf": `resource "cloud_a" "a" {}`}.write(t), eval.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, diags := root.Eval(ctx, nil); !diags.HasErrors() || len(result.Instances) > 0 {
		t.Errorf("got %v and %v", result, diags)
	}
}
