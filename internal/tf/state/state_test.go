package state

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"slipway/internal/tf/model"
)

const current = `{"version": 4, "resources": [
	{"mode": "data", "type": "google_project", "name": "p", "instances": [{"attributes": {}}]},
	{"mode": "managed", "type": "random_pet", "name": "released", "instances": []},
	{"mode": "managed", "type": "random_id", "name": "a", "instances": [
		{"index_key": 0, "attributes": {"id": "new"}}, {"index_key": 0, "deposed": "0a1b", "attributes": {"id": "old"}}]},
	{"module": "module.m[\"eu\"]", "mode": "managed", "type": "random_id", "name": "b", "instances": [{"index_key": "<x\"y>"}]}]}`

const legacy = `{"version": 3, "modules": [
	{"path": ["root"], "resources": {"data.google_project.p": {}, "random_id.a": {"primary": {"attributes": {"id": "new"}}}}},
	{"path": ["root", "m"], "resources": {"random_id.b.1": {}}}]}`

func read(content string) ([]Instance, error) {
	state, err := Parse([]byte(content))
	if err != nil {
		return nil, err
	}
	return state.Instances, nil
}

func TestRead(t *testing.T) {
	redirected, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(current, "\n", "\r\n"))
	addresses := []string{"random_id.a[0]", `module.m["eu"].random_id.b["<x\"y>"]`}
	for name, c := range map[string]struct {
		state string
		want  []string
	}{
		"version 4":       {current, addresses},
		"from PowerShell": {redirected, addresses},
		"Terraform 0.11":  {legacy, []string{"random_id.a", "module.m.random_id.b[1]"}},
	} {
		instances, err := read(c.state)
		var got []string
		for _, i := range instances {
			got = append(got, i.Address)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
		found, _ := NewIndex(instances).Find(&model.Instance{Address: "random_id.c", MovedFrom: []string{"random_id.a"}})
		if id, _ := found.Attributes().Get("id").Text(); id != "new" {
			t.Errorf("%s: the moved resource's id is %q", name, id)
		}
	}
	if instances, err := read(""); instances != nil || err != nil {
		t.Errorf("an empty file gave %v, %v", instances, err)
	}
}

func TestWhatCannotBeReadIsNotEmpty(t *testing.T) {
	for state, want := range map[string]string{
		current[:90]:     "not a Terraform state",
		`{"version": 5}`: "version 5",
		`<html>`:         "not a Terraform state",
		`null`:           "no version",
		`{"version": 4, "resources": [{"instances": [` + strings.Repeat("{},", 400_000) + `{}]}]}`: "limit of 300000",
		`{"format_version": "1.0", "values": {}}`:                                                  "state pull",
		`{"encrypted_data": "AAAA"}`:                                                               "encrypted",
	} {
		if _, err := read(state); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.90s: got %v, want an error with %q", state, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(current)
	f.Add(legacy)
	f.Fuzz(func(t *testing.T, state string) {
		instances, err := read(state)
		if err != nil && instances != nil {
			t.Error("an error came with instances")
		}
		for _, i := range instances {
			i.Attributes().Get("id").Text()
		}
		if parsed, err := Parse([]byte(state)); err == nil {
			if editor, err := parsed.Edit(); err == nil {
				for _, i := range instances {
					_ = editor.Taint(i.Address)
				}
			}
		}
	})
}
