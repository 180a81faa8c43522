package jsonvalue

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestAMaskMakesPartsUnknownWhetherOrNotTheyAreWritten(t *testing.T) {
	d := Open([]byte(`{"absent":true,"list":[false,true],"known":false}`))
	mask, err := ReadMask(d, NewBudget(d))
	if err != nil {
		t.Fatal(err)
	}
	want := cty.ObjectVal(map[string]cty.Value{
		"absent": cty.DynamicVal, "list": cty.TupleVal([]cty.Value{cty.True, cty.DynamicVal}), "known": cty.MustParseNumberVal("0.1"),
	})
	if got := Decode([]byte(`{"list":[true,null],"known":0.1}`), mask); !got.RawEquals(want) {
		t.Errorf("got %#v", got)
	}
}

func TestTheBudgetGrowsWithTheDocument(t *testing.T) {
	for element, refused := range map[string]bool{`1`: true, `"` + strings.Repeat("x", 40) + `"`: false} {
		d := Open([]byte("[" + strings.Repeat(element+",", 400_000) + "1]"))
		_, err := Read(d, nil, NewBudget(d))
		if (err != nil) != refused || (refused && !strings.Contains(Explain("plan", err).Error(), "the plan holds more values than the limit")) {
			t.Errorf("%s: got %v", element, err)
		}
	}
}
