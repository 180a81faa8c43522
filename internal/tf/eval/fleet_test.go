package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"slipway/internal/tf/eval"
)

const (
	clusterBody = `
  location                 = "europe-west1"
  remove_default_node_pool = true
  initial_node_count       = 1
  release_channel { channel = "REGULAR" }
}
`
	poolBody = `
  location = "europe-west1"
  autoscaling {
    min_node_count = 1
    max_node_count = 3
  }
  node_config {
    machine_type = "e2-standard-4"
    labels       = { team = "shop" }
  }
}
`
)

// fleets returns the ways in which people write n clusters of three pools.
func fleets(n int) map[string]files {
	var written, values strings.Builder
	for i := range n {
		fmt.Fprintf(&written, "resource \"cloud_cluster\" \"c%d\" {\n  name = \"c%[1]d\"%s", i, clusterBody)
		for p := range 3 {
			fmt.Fprintf(&written, "resource \"cloud_pool\" \"c%dp%d\" {\n  name = \"p%[2]d\"\n  cluster = cloud_cluster.c%[1]d.name%[3]s", i, p, poolBody)
		}
		fmt.Fprintf(&values, "c%d = { pools = [\"p0\", \"p1\", \"p2\"] }\n", i)
	}
	const variable = "variable \"fleet\" { type = map(object({ pools = list(string), tier = optional(string, \"a\") })) }\n"
	tfvars := "fleet = {\n" + values.String() + "}"
	cluster := func(arguments string) string {
		return `resource "cloud_cluster" "c" {` + "\n" + arguments + clusterBody
	}
	pool := func(arguments string) string { return `resource "cloud_pool" "p" {` + "\n" + arguments + poolBody }
	return map[string]files{
		"written": {"main.tf": written.String()},
		"for_each": {"terraform.tfvars": tfvars, "main.tf": variable +
			`locals { pools = merge([for c, v in var.fleet : { for p in v.pools : "${c}/${p}" => { cluster = c, name = p } }]...) }` + "\n" +
			cluster("for_each = toset(keys(var.fleet))\nname = each.key\ntier = lookup(var.fleet, each.key).tier\nrange = cidrsubnet(\"10.0.0.0/8\", 12, index(keys(var.fleet), each.key))") +
			pool("for_each = local.pools\nname = each.value.name\ncluster = cloud_cluster.c[each.value.cluster].name")},
		"chained": {"terraform.tfvars": tfvars, "main.tf": variable +
			`locals { pools = flatten([for c in cloud_cluster.c : [for p in ["p0", "p1", "p2"] : { cluster = c.name, name = p }]]) }` + "\n" +
			cluster("for_each = var.fleet\nname = each.key") +
			pool("for_each = { for p in local.pools : \"${p.cluster}/${p.name}\" => p }\nname = each.value.name\ncluster = each.value.cluster")},
		"filtered": {"terraform.tfvars": tfvars,
			"main.tf": variable + `locals { pools = flatten([for c, v in var.fleet : [for p in v.pools : { cluster = c, name = p }]]) }` +
				"\nmodule \"m\" {\nsource = \"./m\"\nfor_each = var.fleet\nname = each.key\npools = local.pools\n}",
			"m/main.tf": "variable \"pools\" {}\nvariable \"name\" {}\n" + cluster("name = var.name") +
				pool("for_each = { for p in var.pools : p.name => p if p.cluster == var.name }\nname = each.key\ncluster = cloud_cluster.c.name")},
		"count": {"main.tf": fmt.Sprintf("locals { names = [for i in range(%d) : \"c${i}\"] }\n", n) +
			cluster("count = length(local.names)\nname = element(local.names, count.index)") +
			pool("count = 3 * length(local.names)\nname = format(\"p%d\", count.index % 3)\ncluster = element(cloud_cluster.c[*].name, floor(count.index / 3))")},
		"modules": {"terraform.tfvars": tfvars,
			"main.tf": variable + "module \"m\" {\nsource = \"./m\"\nfor_each = var.fleet\nname = each.key\nfleet = var.fleet\n}\n" +
				"output \"names\" { value = { for k, m in module.m : k => m.name } }",
			"m/main.tf": variable + "variable \"name\" {}\noutput \"name\" { value = cloud_cluster.c.name }\n" + cluster("name = var.name") +
				pool("for_each = toset(var.fleet[var.name].pools)\nname = each.key\ncluster = cloud_cluster.c.name")},
	}
}

func TestEachPoolOfAFleetKnowsJustItsCluster(t *testing.T) {
	for name, f := range fleets(50) {
		o := f.read(t, eval.Options{}).clean()
		equal(t, name, len(o.Instances), 200)
		for _, pool := range o.Instances {
			if cluster := pool.Body.Get("cluster"); cluster != nil {
				if len(cluster.Refs) != 1 || len(pool.DependsOn) != 1 {
					t.Fatalf("%s: %s refers to %v and depends on %v", name, pool.Address, cluster.Refs, pool.DependsOn)
				}
				equal(t, pool.Address, flat(o.instance(cluster.Refs[0].Address).Body.Get("name")), flat(cluster))
			}
		}
	}
}

func BenchmarkFleet(b *testing.B) {
	for _, n := range []int{100, 1000} {
		for name, f := range fleets(n) {
			dir := f.write(b)
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					read(b, dir, eval.Options{}, nil).clean()
				}
			})
		}
	}
}
