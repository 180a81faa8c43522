package state

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
)

const editable = `{"version":4,"serial":7,"lineage":"l","from_next_year":{"big":12345678901234567890},"resources":[
{"mode":"data","type":"google_container_cluster","name":"main","instances":[{"attributes":{"name":"other"}}]},
{"module":"module.gke[\"eu\"]","mode":"managed","type":"google_container_cluster","name":"main","instances":[
  {"index_key":0,"deposed":"00000001","attributes":{"operation":"op-0"}},
  {"index_key":0,"status":"tainted","attributes":{"operation":"op-1","endpoint":null}}]},
{"mode":"managed","type":"google_container_node_pool","name":"pool","instances":[
  {"index_key":"a \"b\" ${c}","attributes":{"name":"n","network_config":[{"create_pod_range":false}]}}]}]}`

const (
	cluster = `module.gke["eu"].google_container_cluster.main[0]`
	pool    = `google_container_node_pool.pool["a \"b\" $${c}"]`
)

// edited applies edits to a state, and returns the result as read again.
func edited(t *testing.T, content string, edits func(*Editor) []error) *State {
	t.Helper()
	state, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	editor, err := state.Edit()
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range edits(editor) {
		if err != nil {
			t.Fatal(err)
		}
	}
	next, err := editor.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	state, err = Parse(next)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestAnEditChangesNothingElse(t *testing.T) {
	state := edited(t, editable, func(e *Editor) []error {
		return []error{
			e.Set(cluster, Setting{"operation", cty.StringVal("")}),
			e.Set(pool, Setting{"network_config.0.create_pod_range", cty.True}),
			e.Set(pool, Setting{"deletion_protection", cty.False}),
			e.Set(pool, Setting{"network_config.1.create_pod_range", cty.True}),
			e.Taint(pool),
		}
	})
	expected := strings.NewReplacer(
		`"serial":7`, `"serial":8`, `"op-1"`, `""`, `"create_pod_range":false`, `"create_pod_range":true`,
		`{"index_key":"a`, `{"status":"tainted","index_key":"a`,
	).Replace(editable)
	var got, want any
	if decodeExactly(state.Raw, &got) != nil || decodeExactly([]byte(expected), &want) != nil {
		t.Fatal("not JSON")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	held := NewIndex(state.Instances)
	if on, _ := held[pool].Attributes().At("network_config.0.create_pod_range").Bool(); !on || !held[pool].Tainted {
		t.Errorf("the pool reads as %+v", held[pool])
	}
	if attributes := held[cluster].Attributes(); !attributes.Has("endpoint") || attributes.Has("network_config.0.create_pod_range") {
		t.Error("Has does not tell a null attribute from a missing one")
	}
}

func TestAdd(t *testing.T) {
	addresses := []string{`module.gke["eu"].google_container_cluster.main[1]`, `google_container_node_pool.pool["x\"y"]`, "a.b"}
	for _, content := range []string{editable, ""} {
		state := edited(t, content, func(e *Editor) (errs []error) {
			for _, address := range addresses {
				object := Object{Address: address, Provider: "p", Attributes: map[string]cty.Value{"id": cty.StringVal(address), "later": cty.DynamicVal}}
				errs = append(errs, e.Add(object))
				if e.Add(object) == nil {
					t.Errorf("%s was added twice", address)
				}
			}
			return errs
		})
		for _, address := range addresses {
			attributes := NewIndex(state.Instances)[address].Attributes()
			if id, _ := attributes.Get("id").Text(); id != address || attributes.Get("later") != nil || state.Lineage == "" {
				t.Errorf("%s has the id %q in %s", address, id, state.Raw)
			}
		}
	}
}

func TestALegacyStateIsNotEdited(t *testing.T) {
	state, _ := Parse([]byte(legacy))
	if _, err := state.Edit(); err == nil {
		t.Error("version 3 was accepted")
	}
}
