# Functions and operators. expected.json is what OpenTofu makes of them, and
# test/peers/language keeps it so.

variable "typed" {
  type = list(object({
    name  = string
    size  = optional(number, 1)
    inner = optional(object({ on = optional(bool, true) }), {})
  }))
  default = [{ name = 1, size = "2", extra = true }, { name = "b", size = null }]
}

variable "empty" {
  type    = object({ a = optional(string, "x") })
  default = null
}

variable "strict" {
  type     = map(any)
  default  = { a = 1, b = "x" }
  nullable = false
}

locals {
  pools    = { a = { size = 1 }, b = {} }
  template = "a is $${a}"
}

output "results" {
  value = [
    try(jsonencode([abs(-1.5), ceil(1.2), floor(-1.2), log(8, 2), max(1, 3), min([2, 1]...), pow(2, 10), signum(-3), parseint("ff", 16), 7 % 3, 1 / 4, "2" * 3]), "error"),
    try(jsonencode([alltrue([]), alltrue([true, "true"]), alltrue([true, null]), anytrue([]), anytrue([false, true]), anytrue([null])]), "error"),
    try(jsonencode([base64encode("é"), base64decode("w6k="), base64gunzip(base64gzip("x")), base64sha256("a"), base64sha512("a")]), "error"),
    try(jsonencode(base64gzip("test")), "error"),
    try(jsonencode(base64decode("/w==")), "error"),
    try(jsonencode([md5("a"), sha1("a"), sha256("a"), sha512("a"), uuidv5("dns", "example.com")]), "error"),
    try(jsonencode([basename("a/b.tf"), dirname("a/b.tf"), basename(abspath("x/y")), pathexpand("a")]), "error"),
    try(jsonencode([file("greeting.tpl"), filebase64("greeting.tpl"), filemd5("greeting.tpl"), filesha1("greeting.tpl"), filesha256("greeting.tpl")]), "error"),
    try(jsonencode([filesha512("greeting.tpl"), filebase64sha256("greeting.tpl"), filebase64sha512("greeting.tpl")]), "error"),
    try(jsonencode([fileexists("greeting.tpl"), fileexists("absent"), fileset(".", "*.tpl"), fileset(path.module, "**/*.none")]), "error"),
    try(jsonencode(file("absent")), "error"),
    try(jsonencode(templatefile("${path.module}/greeting.tpl", { name = "x", items = ["a", "b"] })), "error"),
    try(jsonencode(templatefile("greeting.tpl", { name = "x" })), "error"),
    try(jsonencode(templatestring(local.template, { a = 1 })), "error"),
    try(jsonencode([can(1 + 1), can([][0]), try({}.a, [][0], "last"), try(local.pools.a.size, 0), try(local.pools.b.size, 0)]), "error"),
    try(jsonencode([chomp("a\n"), indent(2, "a\nb"), lower("A"), upper("a"), title("a b"), strrev("abc"), substr("hello", 1, -1), substr("hello", 0, 40)]), "error"),
    try(jsonencode([trim("-a-", "-"), trimprefix("ab", "a"), trimsuffix("ab", "b"), trimspace(" a "), startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "b")]), "error"),
    try(jsonencode([replace("a.b", ".", "-"), replace("a1b22", "/([0-9]+)/", "<$1>"), replace("a/b", "/", ""), replace("ab", "", "-")]), "error"),
    try(jsonencode([regex("[a-z]+", "1ab"), regex("(?P<x>a)(?P<y>b)", "ab"), regexall("([0-9])", "1a2"), split(",", ""), split(",", "a,b"), join("-", ["a", 1], ["b"])]), "error"),
    try(jsonencode([format("%03d %s %q %.1f %v %%", 7, "a", "b", 1.25, [1]), format("%[2]s%[1]s", "a", "b"), formatlist("%s-%s", ["a", "b"], "x"), format("%v", null)]), "error"),
    try(jsonencode([cidrhost("10.0.0.0/24", -2), cidrnetmask("10.0.0.0/12"), cidrsubnet("10.0.0.0/8", 8, 2), cidrsubnets("10.0.0.0/16", 4, 8, 4), cidrsubnet("fd00::/48", 16, 1)]), "error"),
    try(jsonencode([cidrcontains("10.0.0.0/8", "10.1.0.0/16"), cidrcontains("10.0.0.0/16", "10.0.0.0/8"), cidrcontains("10.0.0.0/8", "11.0.0.1")]), "error"),
    try(jsonencode(cidrsubnet("10.0.0.0/30", 8, 0)), "error"),
    try(jsonencode([coalesce("", null, "a"), coalesce(null, 1, "b"), coalescelist([], ["a"]), compact(["a", "", null]), concat(["a"], [1], [])]), "error"),
    try(jsonencode(coalesce("", null)), "error"),
    try(jsonencode([chunklist([1, 2, 3], 2), contains(["a"], "a"), contains(["a"], "b"), contains(toset(["a"]), "a"), contains([1], "1"), distinct(["a", "b", "a"])]), "error"),
    try(jsonencode(distinct([for i in range(40) : i % 7 == 0 ? "x" : "n${i % 3}"])), "error"),
    try(jsonencode([element(["a", "b"], 3), element(tolist(["a", "b"]), "0"), element(["a", "b"], -1), index(["a", "b"], "b"), index([1, 2], 2)]), "error"),
    try(jsonencode(element([], 0)), "error"),
    try(jsonencode(element(toset(["a"]), 0)), "error"),
    try(jsonencode(index(["a"], "b")), "error"),
    try(jsonencode([flatten([["a"], [[1]], []]), keys(local.pools), values({ b = 1, a = 2 }), zipmap(["a"], [1]), reverse([1, "a"]), slice([1, 2, 3], 1, 2), sort(["b", 10, 9])]), "error"),
    try(jsonencode([length("é😀"), length([]), length({ a = 1 }), length(toset([1, 1])), length(tomap({ a = 1 }))]), "error"),
    try(jsonencode(length(1)), "error"),
    try(jsonencode(length(null)), "error"),
    try(jsonencode([lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", null), lookup(tomap({ a = "x" }), "b", 1), lookup({ a = null }, "a", 1), lookup({ "1" = 2 }, 1, 0), lookup({}, "a", [])]), "error"),
    try(jsonencode(lookup({ a = 1 }, "b")), "error"),
    try(jsonencode(lookup(tomap({ a = "x" }), "b", [])), "error"),
    try(jsonencode(lookup(null, "a", 1)), "error"),
    try(jsonencode(lookup(["a"], "0", 1)), "error"),
    try(jsonencode([matchkeys(["x", "y"], ["a", "b"], ["b"]), matchkeys(["x"], ["a"], []), transpose({ a = ["1", "2"], b = ["2"] }), transpose({})]), "error"),
    try(jsonencode([merge({ a = 1 }, null, { a = "x", b = 2 }), merge(), merge([{ a = 1 }, { b = 2 }]...)]), "error"),
    try(jsonencode([one([]), one(["a"]), one(toset(["a"])), sum([1, "2", 0.5]), range(3), range(5, 0, -2)]), "error"),
    try(jsonencode(one([1, 2])), "error"),
    try(jsonencode(sum([])), "error"),
    try(jsonencode([setintersection(["a", "b"], ["b"]), setproduct(["a"], [1, 2]), setsubtract(["a", "b"], ["a"]), setunion(["b"], ["a"])]), "error"),
    try(jsonencode([tobool("true"), tonumber("1.50"), tostring(1), tostring(null), tolist(["a", 1]), tomap({ a = 1, b = "x" }), toset(["b", "a", "b"]), tolist([]), toset(null)]), "error"),
    try(jsonencode([tolist([for i in range(20) : i < 19 ? i : "x"]), toset([for i in range(20) : i % 3]), tomap({ for i in range(20) : i => [i] })["7"], join("", [for i in range(20) : i])]), "error"),
    try(jsonencode(tonumber("x")), "error"),
    try(jsonencode(tobool("yes")), "error"),
    try(jsonencode(tolist([1, []])), "error"),
    try(jsonencode([jsonencode({ b = "<", a = [1.0, null] }), jsondecode("{\"a\":[1,true]}"), yamlencode({ a = ["x", 1] }), yamldecode("a: &x [1, yes]\nb: *x"), csvdecode("a,b\n1,2")]), "error"),
    try(jsonencode([urlencode("a b/é"), urldecode("a+b%2F"), textencodebase64("é", "UTF-16LE"), textdecodebase64("6QA=", "UTF-16LE")]), "error"),
    try(jsonencode([formatdate("YYYY-MM-DD hh:mm", "2020-01-02T03:04:05Z"), timeadd("2020-01-01T00:00:00Z", "36h"), timecmp("2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00Z")]), "error"),
    try(jsonencode([nonsensitive(sensitive("a")), nonsensitive("a"), issensitive(sensitive(1)), issensitive(1), core::upper("a")]), "error"),
    try(jsonencode([true ? 1 : "a", false ? [] : ["a"], true ? null : 1, true ? "a" : [][0], "true" ? 1 : 2, false && [][0], true || [][0], 1 == "1", [] == tolist([])]), "error"),
    try(jsonencode([(true ? [for i in range(20) : i] : []) == tolist(range(20)), false ? { for i in range(20) : i => [i] } : {}, (true ? { for i in range(20) : i => [i] } : {})["3"], "a" != "a", "a" == "a"]), "error"),
    try(jsonencode(true ? [] : {}), "error"),
    try(jsonencode([[for k, v in local.pools : k if can(v.size)], { for s in ["a", "b", "a"] : s => 1... }, [for i, s in toset(["b", "a"]) : i], [for x in [[1, 2]] : [for x in x : x]]]), "error"),
    try(jsonencode({ for s in ["a", "a"] : s => 1 }), "error"),
    try(jsonencode([[{ a = 1 }][*].a, [{ a = [1] }].*.a[0], [{ a = [1] }][*].a[0], null[*], "a"[*], [[1]].0[0], local.pools["a"]["size"], { "a" = 1, (local.template) = 2, 3 = 4, null = 5 }]), "error"),
    try(jsonencode(["${1}", "${1}${true}", "$${a} %%{b}", "%{if false}a%{else}b%{endif}", "%{for i, x in ["a", "b"]}${i}${x} %{~endfor}", "${[1]}", -(-1), !false]), "error"),
    try(jsonencode("a${null}"), "error"),
    try(jsonencode([var.typed, var.empty, var.strict]), "error"),
  ]
}
