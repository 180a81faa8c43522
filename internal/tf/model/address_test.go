package model

import "testing"

func TestParseAddress(t *testing.T) {
	const cluster, pool = `module.gke["eu"].google_container_cluster.main[0]`, `google_container_node_pool.pool["a \"b\" $${c}"]`
	for address, want := range map[string]Address{
		cluster:                    {cluster, "module.gke.google_container_cluster.main", "google_container_cluster"},
		pool:                       {pool, "google_container_node_pool.pool", "google_container_node_pool"},
		`module.module.a.b[ "x" ]`: {`module.module.a.b["x"]`, "module.module.a.b", "a"},
		"data.a.c":                 {"data.a.c", "data.a.c", "data"},
		"a.[":                      {Canonical: "a.["},
	} {
		if got := ParseAddress(address); got != want {
			t.Errorf("%s: got %+v", address, got)
		}
	}
}
