package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// planOf makes a plan from changes written as "ADDRESS ACTIONS BEFORE AFTER [UNKNOWN]".
func planOf(t *testing.T, lines ...string) *Plan {
	t.Helper()
	var resources []string
	for _, line := range lines {
		f := append(strings.Fields(line), "{}")
		resources = append(resources, fmt.Sprintf(`{"address":%q,"mode":"managed","change":{"actions":["%s"],"before":%s,"after":%s,"after_unknown":%s}}`,
			f[0], strings.ReplaceAll(f[1], ",", `","`), f[2], f[3], f[4]))
	}
	p, err := Read([]byte(`{"resource_changes":[` + strings.Join(resources, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhatAnApprovalCovers(t *testing.T) {
	approved := []string{
		`new create null {"size":1,"tags":["a"],"labels":{"k":"v"},"note":null} {"id":true}`,
		`old delete {"size":1} null`,
		`same no-op {"size":1} {"size":1}`,
	}
	for _, c := range []struct {
		name, next string
		covered    bool
	}{
		{"the same create, with more known", `new create null {"size":1,"tags":["a"],"labels":{"k":"v"},"id":"x"}`, true},
		{"an update that finishes the create", `new update {"size":1,"tags":[],"zone":"z"} {"size":1,"tags":["a"],"zone":"z","note":"","labels":{"k":"v"}}`, true},
		{"the same delete", `old delete {"size":1} null`, true},
		{"another value", `new create null {"size":2,"tags":["a"],"labels":{"k":"v"}}`, false},
		{"a longer list", `new create null {"size":1,"tags":["a","b"],"labels":{"k":"v"}}`, false},
		{"a shorter list", `new create null {"size":1,"tags":[],"labels":{"k":"v"}}`, false},
		{"a key fewer", `new create null {"size":1,"tags":["a"],"labels":{}}`, false},
		{"a replacement of what was to be created", `new delete,create {"size":2} {"size":1,"tags":["a"],"labels":{"k":"v"}}`, false},
		{"a change to what was unchanged", `same update {"size":1} {"size":2}`, false},
		{"another resource", `other create null {}`, false},
	} {
		var consent Consent
		consent.Approve(planOf(t, approved...))
		if got := consent.Covers(planOf(t, c.next)); got != c.covered {
			t.Errorf("%s: covered = %v", c.name, got)
		}
	}
}

func TestAnApprovalToDeleteIsSpentOnce(t *testing.T) {
	replace := planOf(t, `c delete,create {"size":1} {"size":1}`)
	var consent Consent
	if consent.Covers(replace) {
		t.Error("covered before any approval")
	}
	consent.Approve(replace)
	if !consent.Covers(replace) || !consent.CoversDeletes(replace) {
		t.Error("a plan does not cover itself")
	}
	consent.Spend("c")
	if consent.Covers(replace) || consent.CoversDeletes(replace) {
		t.Error("the new resource may be deleted too")
	}
}

func TestWhatARepairAllows(t *testing.T) {
	for _, c := range []struct {
		licence Licence
		next    string
		covered bool
	}{
		{Licence{Delete: true, Create: true}, `c delete,create {} {"size":1}`, true},
		{Licence{Delete: true}, `c delete {} null`, true},
		{Licence{Delete: true}, `c delete,create {} {}`, false},
		{Licence{Create: true}, `c delete,create {} {}`, false},
		{Licence{Set: "remove"}, `c update {"remove":false,"size":1} {"remove":true,"size":1}`, true},
		{Licence{Set: "remove"}, `c update {"remove":false,"size":1} {"remove":true,"size":2}`, false},
	} {
		var consent Consent
		consent.Allow("c", c.licence)
		if got := consent.Covers(planOf(t, c.next)); got != c.covered {
			t.Errorf("%+v: %s: covered = %v", c.licence, c.next, got)
		}
	}
}

func TestEmpty(t *testing.T) {
	for content, empty := range map[string]bool{
		`{}`: true,
		`{"resource_changes":[{"address":"a","change":{"actions":["no-op"]}}],"output_changes":{"o":{"actions":["no-op"]}}}`: true,
		`{"output_changes":{"o":{"actions":["create"]}}}`:                                                                    false,
		`{"resource_changes":[{"address":"a","previous_address":"b","change":{"actions":["no-op"]}}]}`:                       false,
		`{"resource_changes":[{"address":"a","change":{"actions":["no-op"],"importing":{"id":"x"}}}]}`:                       false,
	} {
		if p, err := Read([]byte(content)); err != nil || p.Empty() != empty {
			t.Errorf("%s: want empty = %v (%v)", content, empty, err)
		}
	}
}

func TestConfiguration(t *testing.T) {
	p, err := Read([]byte(`{
		"variables":{"a":{"value":[1]},"stray":{"value":"x"},"token":{"value":""}},
		"resource_changes":[{"change":{"replace_paths":[["node_config",0,"oauth_scopes"],["name"]]}}],
		"configuration":{"root_module":{"variables":{"a":{},"token":{"default":""}},
			"module_calls":{"m":{"module":{"resources":[{"address":"t.n","mode":"managed","type":"t","provisioners":[{"type":"local-exec"}]}]}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if vars, _ := p.VarFile(); string(vars) != `{"a":[1]}` {
		t.Errorf("variables %s", vars)
	}
	if got := p.Blocks()["module.m.t.n"]; got != (Block{"t", true}) {
		t.Errorf("block %+v", got)
	}
	if got := p.Resources[0].ForcedBy(); !slices.Equal(got, []string{"name", "node_config.oauth_scopes"}) {
		t.Errorf("forced by %q", got)
	}
}

func TestForcedByUnknowns(t *testing.T) {
	for paths, want := range map[string]bool{
		`[["network"]]`: true, `[["node_config",0,"scopes"]]`: true, `[["ranges",0,"name"]]`: true,
		`[["network"],["name"]]`: false, `[["node_config",0,"spot"]]`: false, `[]`: false,
	} {
		p, err := Read([]byte(`{"resource_changes":[{"change":{"replace_paths":` + paths +
			`,"after_unknown":{"network":true,"ranges":true,"node_config":[{"scopes":[false,true]}]}}}]}`))
		if err != nil || p.Resources[0].ForcedByUnknowns() != want {
			t.Errorf("%s: want %v (%v)", paths, want, err)
		}
	}
}
