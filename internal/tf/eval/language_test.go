package eval_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"slipway/internal/tf/eval"
)

func TestFunctionsAndOperatorsAgreeWithOpenTofu(t *testing.T) {
	const dir = "testdata/language"
	var got, want []string
	expected, err := os.ReadFile(dir + "/expected.json")
	if err != nil {
		t.Fatal(err)
	}
	o := read(t, dir, eval.Options{}, nil).clean()
	if json.Unmarshal(expected, &want) != nil || json.Unmarshal([]byte(o.output("results")), &got) != nil || len(got) != len(want) {
		t.Fatalf("got %d results, want %d", len(got), len(want))
	}
	for i := range want {
		equal(t, fmt.Sprint("result ", i+1), got[i], want[i])
	}
}

func TestImpureFunctionsAreUnknown(t *testing.T) {
	for _, call := range []string{"timestamp()", "plantimestamp()", "uuid()", `bcrypt("x")`} {
		x := strict(t, `resource "c_a" "a" { x = upper(`+call+`) }`).instance("c_a.a").Body.Get("x")
		if !x.Unknown() || !strings.Contains(x.Why, "new value on every run") {
			t.Errorf("%s is %#v because %q", call, x.Cty, x.Why)
		}
	}
}
