package stateedit

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slipway/internal/spec"
)

const sample = `{"version":4,"serial":7,"lineage":"l","from_next_year":{"big":12345678901234567890},"resources":[
{"mode":"data","type":"google_container_cluster","name":"main","instances":[{"attributes":{"name":"other"}}]},
{"mode":"managed","type":"random_id","name":"r","instances":[{"attributes":{"operation":"no"}}]},
{"module":"module.gke[\"eu\"]","mode":"managed","type":"google_container_cluster","name":"main","instances":[
  {"index_key":0,"status":"tainted","attributes":{"id":"projects/p/locations/l/clusters/c","operation":"op-1","deletion_protection":true,"endpoint":null,"timeouts":{"create":"90s"}}},
  {"index_key":0,"deposed":"00000001","attributes":{"id":"projects/p/locations/l/clusters/old"}}]},
{"mode":"managed","type":"google_container_node_pool","name":"pool","instances":[
  {"index_key":"a \"b\" ${c}","attributes":{"id":"z/c/n","project":"p","zone":"z","cluster":"c","name":"n","version":"1","network_config":[{"create_pod_range":false}]}}]}]}`

const (
	cluster = `module.gke["eu"].google_container_cluster.main[0]`
	pool    = `google_container_node_pool.pool["a \"b\" $${c}"]`
)

func TestParse(t *testing.T) {
	s, err := Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]*Instance{
		cluster: {ID: spec.ID{Project: "p", Location: "l", Cluster: "c"}, Tainted: true, Operation: "op-1", Protected: true, NeverRead: true, CreateTimeout: 90 * time.Second},
		pool:    {ID: spec.ID{Project: "p", Location: "z", Cluster: "c", Pool: "n"}},
	}
	if diff := cmp.Diff(want, s.Instances, cmpopts.IgnoreUnexported(Instance{})); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditChangesNothingElse(t *testing.T) {
	s, _ := Parse([]byte(sample))
	s.Instances[cluster].Set(Setting{"operation", ""})
	s.Instances[pool].Set(Setting{"network_config.0.create_pod_range", true})
	s.Instances[pool].Set(Setting{"deletion_protection", false})
	s.Instances[pool].Set(Setting{"network_config.1.create_pod_range", true})
	s.Instances[pool].Taint()
	next, err := s.Next()
	if err != nil {
		t.Fatal(err)
	}
	got, _ := Parse(next)
	want, _ := Parse([]byte(strings.NewReplacer(
		`"serial":7`, `"serial":8`, `"op-1"`, `""`, `"create_pod_range":false`, `"create_pod_range":true`, `{"index_key":"a`, `{"status":"tainted","index_key":"a`,
	).Replace(sample)))
	if diff := cmp.Diff(want.document, got.document); diff != "" {
		t.Error(diff)
	}
}

func TestStatesThatCannotBeMended(t *testing.T) {
	for _, raw := range []string{`{"version":5}`, `{"version":3}`, `{"encrypted_data":"x"}`, `<html>`, `null`} {
		if _, err := Parse([]byte(raw)); err == nil {
			t.Errorf("%s was accepted", raw)
		}
	}
	if s, err := Parse([]byte("\n")); err != nil || len(s.Raw)+len(s.Instances) > 0 {
		t.Errorf("an empty state gave %+v, %v", s, err)
	}
}

func TestParseAddress(t *testing.T) {
	for address, want := range map[string]Address{
		cluster:                           {cluster, "module.gke.google_container_cluster.main", spec.ClusterType},
		pool:                              {pool, "google_container_node_pool.pool", spec.PoolType},
		`module.module.a.b[ "x" ]`:        {`module.module.a.b["x"]`, "module.module.a.b", "a"},
		"data." + spec.ClusterType + ".c": {"data." + spec.ClusterType + ".c", "data." + spec.ClusterType + ".c", "data"},
		"a.[":                             {Canonical: "a.["},
	} {
		if got := ParseAddress(address); got != want {
			t.Errorf("%s: got %+v", address, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample, cluster)
	f.Fuzz(func(t *testing.T, raw, address string) {
		ParseAddress(address)
		if s, err := Parse([]byte(raw)); err == nil && len(s.Instances) > 0 {
			next, _ := s.Next()
			if again, err := Parse(next); err != nil || len(again.Instances) != len(s.Instances) {
				t.Errorf("a round trip gave %v", err)
			}
		}
	})
}
