package environ

import "testing"

func TestTheLastEntryWinsAndOnlyWindowsIgnoresCase(t *testing.T) {
	entries := []string{"A=1", "AB=2", "A=x=y", "B=1", "B=", "Path=bin"}
	for _, c := range []struct {
		name    string
		anyCase bool
		want    string
	}{{"A", false, "x=y"}, {"B", false, ""}, {"C", true, ""}, {"PATH", false, ""}, {"PATH", true, "bin"}} {
		if got := get(entries, c.name, c.anyCase); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
