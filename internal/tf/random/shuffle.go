package random

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// shuffle is a random_shuffle. Its value is the positions of the results in
// the input, with hyphens between them.
type shuffle struct {
	input []string
	count int
}

func parseShuffle(a *arguments) generator {
	a.requirePresent("input")
	a.seed = a.text("seed", "")
	input := a.list("input")
	return shuffle{input: input, count: a.length("result_count", 0, len(input))}
}

// draw repeats an element only once all have been used.
func (g shuffle) draw(choices chooser) string {
	var positions []string
	for len(positions) < g.count && len(g.input) > 0 {
		for _, i := range choices.Perm(len(g.input)) {
			positions = append(positions, strconv.Itoa(i))
		}
	}
	return strings.Join(positions[:min(g.count, len(positions))], "-")
}

func (g shuffle) attributes(value string) (map[string]cty.Value, bool) {
	attributes := map[string]cty.Value{"id": cty.StringVal("-"), "result": cty.ListValEmpty(cty.String)}
	if value == "" {
		return attributes, true
	}
	var result []cty.Value
	for position := range strings.SplitSeq(value, "-") {
		i, err := strconv.Atoi(position)
		if err != nil || i >= len(g.input) {
			return nil, false
		}
		result = append(result, cty.StringVal(g.input[i]))
	}
	attributes["result"] = cty.ListVal(result)
	return attributes, true
}

func (g shuffle) stored(attributes *model.Value) (string, bool) {
	var positions []string
	for _, element := range attributes.Get("result").List() {
		s, _ := element.Text()
		i := slices.Index(g.input, s)
		if i < 0 {
			return "", false
		}
		positions = append(positions, strconv.Itoa(i))
	}
	return strings.Join(positions, "-"), attributes.Get("result") != nil
}

func (g shuffle) arguments() []string { return append([]string{strconv.Itoa(g.count)}, g.input...) }
