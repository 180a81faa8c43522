package spec

import "testing"

func TestVersionsCompareAsFarAsBothGo(t *testing.T) {
	for _, c := range []struct {
		a, b Version
		want int
	}{
		{"1.9.1", "1.10.0", -1},
		{"1.34.2-gke.1000", "1.34.2-gke.900", 1},
		{"1.34", "1.34.2-gke.100", 0},
		{"1.35", "1.34.2-gke.100", 1},
		{"latest", "1.34", 0},
	} {
		if got := c.a.Compare(c.b); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
