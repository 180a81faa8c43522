package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"slipway/internal/tf/eval"
)

const manyPools = `
locals {
  names = [for i in range(40) : "c${i}"]
  list  = flatten([for c in local.names : [for p in ["b", "a"] : { cluster = c, name = p }]])
  map   = { for p in local.list : "${p.cluster}/${p.name}" => p }
  mixed = concat(local.list, [{ cluster = 7, name = "n" }])
}
resource "cloud_pool" "p" {
  for_each = local.map
  cluster  = each.value.cluster
}
`

func TestAnIndexedFilterGivesWhatAWholePassGives(t *testing.T) {
	// "false ||" hides the equality, and so keeps a loop from using an index.
	for _, loop := range []string{
		`[for p in local.list : p.name if @ p.cluster == c]`,
		`[for i, p in local.list : i if @ c == p.cluster]`,
		`{ for k, p in local.map : k => p.name if @ p.name != "a" && p.cluster == c }`,
		`{ for k, p in local.map : p.cluster => k... if @ split("/", k)[0] == c }`,
		`[for k, p in toset(local.list) : k.name if @ p.cluster == c]`,
		`[for p in local.mixed : p.name if @ p.cluster == c]`,
		`[for p in local.list : p.name if @ "${p.cluster}${c}" == "c1c1"]`,
		`[for p in local.list : p.cluster if @ p.cluster == "c${length(p.name)}"]`,
		`[for p in [for q in local.list : { cluster = q.cluster, name = c }] : p.name if @ p.cluster == "c1"]`,
		`[for k, p in cloud_pool.p : k if @ p.cluster == c]`,
		`[for p in local.list : p.name if @ p.cluster == sensitive(c)]`,
		`[for p in sensitive(local.list) : p.name if @ p.cluster == c]`,
		`[for p in local.list : p.name if @ sensitive(p.cluster) == c]`,
	} {
		results := func(prefix string) string {
			e := strings.Replace(loop, "@", prefix, 1)
			return strict(t, manyPools+fmt.Sprintf(`output "o" { value = [for c in ["c1", "none", "c39", 7] : [%s, issensitive(%[1]s)]] }`, e)).output("o")
		}
		equal(t, loop, results(""), results("false ||"))
	}
}

func TestAFilterPerClusterStaysFarBelowTheLimitOnTurns(t *testing.T) {
	// A whole pass for each of these clusters would take 12 million turns.
	o := strict(t, `
locals {
  names = flatten([for a in range(2) : [for b in range(1000) : "c${a}-${b}"]])
  pools = flatten([for c in local.names : [for p in ["p0", "p1", "p2"] : { cluster = c, name = p }]])
}
output "o" { value = distinct([for c in local.names : [for p in local.pools : p.name if p.cluster == c]]) }`)
	equal(t, "pools", o.output("o"), `[["p0","p1","p2"]]`)
}

func TestEachInstanceOfAModuleFiltersItsOwnArgument(t *testing.T) {
	o := files{
		"main.tf": manyPools + `
module "m" {
  source   = "./m"
  for_each = toset(["c1", "c2"])
  name     = each.key
  same     = local.list
  own      = [for p in local.list : { cluster = p.cluster, name = each.key }]
}
output "o" { value = [for m in module.m : m.o] }`,
		"m/main.tf": `
variable "name" {}
variable "same" {}
variable "own" {}
output "o" {
  value = concat(
    [for p in var.same : p.cluster if p.cluster == var.name],
    [for p in var.own : p.name if p.cluster == "c0"],
    [for p in var.same : p.name if "${var.name}${p.cluster}" == "c2c0"],
  )
}`,
	}.read(t, eval.Options{}).clean()
	equal(t, "pools", o.output("o"), `[["c1","c1","c1","c1"],["c2","c2","c2","c2","b","a"]]`)
}

func TestALoopSeesAProductOfSetsInTheOrderOfTheSet(t *testing.T) {
	for _, factors := range []string{
		`toset(["a", "a b", "a!", "B", "é", "\n"]), [10, 9, 9, -1, 1.5]`,
		`[true, false], toset([{ a = 1 }, { a = 20 }, { a = 3 }]), ["x", 1, null]`,
		`toset(["a"]), []`,
	} {
		o := strict(t, fmt.Sprintf("output \"loop\" { value = [for p in setproduct(%s) : p] }\noutput \"set\" { value = setproduct(%[1]s) }", factors))
		equal(t, factors, o.output("loop"), o.output("set"))
	}
	o := strict(t, `output "o" { value = length([for p in setproduct(toset(range(1000)), range(100)) : 1]) }`)
	equal(t, "pairs", o.output("o"), "100000")
}

func TestALongBranchMeetsAShortOneAsAList(t *testing.T) {
	o := strict(t, manyPools+`output "o" {
  value = [(true ? local.names : ["x"]) == tolist(local.names), (false ? local.names : ["x"]) == tolist(["x"]), (false ? local.names : [1])[0]]
}`)
	equal(t, "branches", o.output("o"), `[true,true,"1"]`)
}
