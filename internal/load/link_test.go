package load_test

import (
	"testing"

	"slipway/internal/spec"
)

func TestPoolsFindTheirClusters(t *testing.T) {
	one := cluster("a", `name = "a"; project = "q"; location = "eu-west1-b"`)
	two := one + cluster("b", `name = "a"; project = "q"; location = "eu-north1"`)
	aliased := cluster("a", `name = "a"`) + block(`provider "google"`, `alias = "z"; project = "z"`) + block(`provider "google"`, `alias = "far"; region = "asia-east1"`)
	const first, second = "q/eu-north1/a, q/eu-west1-b/a +x", "q/eu-north1/a +x, q/eu-west1-b/a"
	for name, c := range map[string]struct{ clusters, pool, want, refused string }{
		"reference to the name":        {two, `cluster = google_container_cluster.a.name`, first, ""},
		"reference to the id":          {two, `cluster = google_container_cluster.b.id`, second, ""},
		"through a local":              {two + "locals { c = google_container_cluster.b }\n", `cluster = local.c.name`, second, ""},
		"full id":                      {two, `cluster = "projects/q/locations/eu-north1/clusters/a"`, second, ""},
		"name and location":            {two, `cluster = "a"; project = "q"; location = "eu-west1-b"`, first, ""},
		"the only one so named":        {one, `cluster = "a"; project = "q"`, "q/eu-west1-b/a +x", ""},
		"in the default project":       {one, `cluster = "a"`, "p/us-east1/a external +x, q/eu-west1-b/a", ""},
		"in its provider's project":    {aliased, `cluster = "a"; provider = google.z`, "p/us-east1/a, z/us-east1/a external +x", ""},
		"in its provider's region":     {aliased, `cluster = "a"; provider = google.far`, "p/asia-east1/a external +x, p/us-east1/a", ""},
		"against its provider":         {aliased, `cluster = google_container_cluster.a.name; provider = google.z`, "p/us-east1/a +x", `"z" from its provider`},
		"an id overrules its provider": {aliased, `cluster = google_container_cluster.a.id; provider = google.z`, "p/us-east1/a +x", ""},
		"another by name":              {one, `cluster = "b"`, "p/us-east1/b external +x, q/eu-west1-b/a", ""},
		"named after a declared":       {one, `cluster = "${google_container_cluster.a.name}2"`, "p/us-east1/a2 external +x, q/eu-west1-b/a", ""},
		"a namesake far away":          {one, `cluster = "a"; location = "asia-east1"`, "p/asia-east1/a external +x, q/eu-west1-b/a", ""},
		"a namesake by full id":        {one, `cluster = "projects/q/locations/eu-west1/clusters/a"`, "q/eu-west1-b/a, q/eu-west1/a external +x", ""},
		"either of two":                {two, `cluster = "a"; project = "q"`, "//a external +x, q/eu-north1/a, q/eu-west1-b/a", "Ambiguous cluster"},
		"another location":             {one, `cluster = google_container_cluster.a.name; location = "asia-east1"`, "q/eu-west1-b/a +x", `has location "asia-east1"`},
		"region for zone":              {one, `cluster = "a"; project = "q"; location = "eu-west1"`, "q/eu-west1-b/a +x", "node_locations"},
		"another project":              {one, `cluster = google_container_cluster.a.name; project = "z"`, "q/eu-west1-b/a +x", `has project "z"`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, c.clusters+pool("x", `name = "x";`+c.pool))
			if got := layout(loadFolder(t, lenient, dir).Stack); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			_, diags := try(t, strict, dir)
			if c.refused == "" {
				wantErrors(t, diags)
			} else {
				wantErrors(t, diags, c.refused)
			}
		})
	}
}

func TestACheckSeesWhereTerraformWouldLook(t *testing.T) {
	zonal, network := cluster("a", `name = "a"; location = "us-east1-b"; remove_default_node_pool = true`), block(`resource "google_compute_network" "n"`, ``)
	regional := spec.ID{Project: "p", Location: "us-east1", Cluster: "a"}
	for name, c := range map[string]struct {
		source string
		want   spec.ID
	}{
		"written":                {pool("x", `cluster = google_container_cluster.a.name; location = "us-east1"`), regional},
		"left to slipway":        {pool("x", `cluster = google_container_cluster.a.name`), spec.ID{}},
		"left to the provider":   {pool("x", `cluster = google_container_cluster.a.name`) + network, regional},
		"overruled by a full id": {pool("x", `cluster = google_container_cluster.a.id; location = "us-east1"`) + network, spec.ID{}},
		"taken from the cluster": {pool("x", `cluster = google_container_cluster.a.name; location = google_container_cluster.a.location`) + network, spec.ID{}},
	} {
		if got := loadFolder(t, lenient, folder(t, zonal+c.source)).Clusters[0].Pools[0].Elsewhere; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAPoolFollowsAClusterWhoseNameIsUnknown(t *testing.T) {
	dir := folder(t, `variable "n" {}`+"\n"+cluster("a", `count = 2; name = var.n; location = "r-${count.index}"`)+
		pool("x", `count = 2; name = "x${count.index}"; cluster = google_container_cluster.a[count.index].id`)+
		block(`resource "google_compute_network" "n"`, ``))
	loaded := loadFolder(t, lenient, dir)
	if got := layout(loaded.Stack); got != "p/r-0/ +x0, p/r-1/ +x1" {
		t.Errorf("got %s", got)
	}
	if elsewhere := loaded.Clusters[0].Pools[0].Elsewhere; elsewhere != (spec.ID{}) {
		t.Errorf("an id that is not known yet was taken to mean %v", elsewhere)
	}
}

func TestDuplicates(t *testing.T) {
	_, diags := try(t, strict, folder(t, cluster("a", `name = "a"`)+cluster("b", `name = "a"; location = "us-east1"`)+
		cluster("c", `name = "a"; location = "us-west1"`)+pool("x", `name = "default-pool"; cluster = google_container_cluster.c.id`)))
	wantErrors(t, diags, "google_container_cluster.b declares the cluster a in us-east1, and so does google_container_cluster.a", "the pool a/default-pool")
}
