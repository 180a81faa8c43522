package consent

import (
	"fmt"
	"strings"
	"testing"

	"slipway/internal/tf/planfile"
)

// planOf makes a plan from changes written as "ADDRESS ACTIONS BEFORE AFTER [UNKNOWN]".
func planOf(t *testing.T, lines ...string) *planfile.Plan {
	t.Helper()
	var resources []string
	for _, line := range lines {
		f := append(strings.Fields(line), "{}")
		resources = append(resources, fmt.Sprintf(`{"address":%q,"mode":"managed","change":{"actions":["%s"],"before":%s,"after":%s,"after_unknown":%s}}`,
			f[0], strings.ReplaceAll(f[1], ",", `","`), f[2], f[3], f[4]))
	}
	p, err := planfile.ReadWhole(strings.NewReader(`{"resource_changes":[`+strings.Join(resources, ",")+`]}`), func(string) bool { return false })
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
	consent.WithdrawDelete("c")
	if consent.Covers(replace) || consent.CoversDeletes(replace) {
		t.Error("the new resource may be deleted too")
	}
}

func TestWhatARepairAllows(t *testing.T) {
	for _, c := range []struct {
		allowance Allowance
		next      string
		covered   bool
	}{
		{Allowance{Delete: true, Create: true}, `c delete,create {} {"size":1}`, true},
		{Allowance{Delete: true}, `c delete {} null`, true},
		{Allowance{Delete: true}, `c delete,create {} {}`, false},
		{Allowance{Create: true}, `c delete,create {} {}`, false},
		{Allowance{Attribute: "remove"}, `c update {"remove":false,"size":1} {"remove":true,"size":1}`, true},
		{Allowance{Attribute: "remove"}, `c update {"remove":false,"size":1} {"remove":true,"size":2}`, false},
	} {
		var consent Consent
		consent.Allow("c", c.allowance)
		if got := consent.Covers(planOf(t, c.next)); got != c.covered {
			t.Errorf("%+v: %s: covered = %v", c.allowance, c.next, got)
		}
	}
}
