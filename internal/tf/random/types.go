package random

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

func parser(resourceType string) func(*arguments) generator {
	switch resourceType {
	case "random_string":
		return parseCharacters
	case "random_id":
		return parseIdentifier
	case "random_pet":
		return parsePet
	case "random_integer":
		return parseInteger
	case "random_shuffle":
		return parseShuffle
	case "random_uuid", "random_uuid4":
		return func(*arguments) generator { return uuid{} }
	}
	return nil
}

// characters is a random_string. Its value is the string.
type characters struct {
	length  int
	classes [4]class
}

type class struct {
	name    string
	members string
	allowed bool
	least   int
}

func parseCharacters(a *arguments) generator {
	a.need("length")
	g := characters{length: a.length("length", 1, 1), classes: [...]class{
		{name: "upper", members: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", allowed: true},
		{name: "lower", members: "abcdefghijklmnopqrstuvwxyz", allowed: true},
		{name: "numeric", members: "0123456789", allowed: a.flag("number", true)},
		{name: "special", members: cmp.Or(a.text("override_special", ""), "!@#$%&*()-_=+[]{}<>:?"), allowed: true},
	}}
	least, some := 0, false
	for i := range g.classes {
		c := &g.classes[i]
		c.allowed, c.least = a.flag(c.name, c.allowed), a.length("min_"+c.name, 0, 0)
		least, some = least+c.least, some || c.allowed
	}
	a.require(some, "At least one of upper, lower, numeric and special must be true.")
	a.require(least <= g.length, "length must be at least the sum of min_upper, min_lower, min_numeric and min_special.")
	return g
}

func (g characters) draw(d dice) string {
	var drawn, allowed []rune
	for _, c := range g.classes {
		members := []rune(c.members)
		for range c.least {
			drawn = append(drawn, pick(d, members))
		}
		if c.allowed {
			allowed = append(allowed, members...)
		}
	}
	for len(drawn) < g.length {
		drawn = append(drawn, pick(d, allowed))
	}
	var mixed strings.Builder
	for _, i := range d.Perm(len(drawn)) {
		mixed.WriteRune(drawn[i])
	}
	return mixed.String()
}

func (g characters) attributes(value string) (map[string]cty.Value, bool) {
	attributes := map[string]cty.Value{"id": cty.StringVal(value), "result": cty.StringVal(value)}
	for _, c := range g.classes {
		attributes[c.name], attributes["min_"+c.name] = cty.BoolVal(c.allowed), cty.NumberIntVal(int64(c.least))
	}
	attributes["number"] = attributes["numeric"]
	return attributes, value != ""
}

func (characters) stored(attributes *model.Value) (string, bool) {
	return attributes.Get("result").Text()
}

func (g characters) arguments() []string {
	list := []string{strconv.Itoa(g.length)}
	for _, c := range g.classes {
		list = append(list, c.members, strconv.FormatBool(c.allowed), strconv.Itoa(c.least))
	}
	return list
}

// identifier is a random_id. Its value is the bytes in base64url.
type identifier struct {
	bytes  int
	prefix string
}

func parseIdentifier(a *arguments) generator {
	a.need("byte_length")
	return identifier{bytes: a.length("byte_length", 1, 1), prefix: a.text("prefix", "")}
}

func drawBytes(d dice, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(d.Intn(256))
	}
	return data
}

func (g identifier) draw(d dice) string {
	return base64.RawURLEncoding.EncodeToString(drawBytes(d, g.bytes))
}

func (g identifier) attributes(value string) (map[string]cty.Value, bool) {
	data, err := base64.RawURLEncoding.DecodeString(value)
	return map[string]cty.Value{
		"id":      cty.StringVal(value),
		"b64_url": cty.StringVal(g.prefix + value),
		"b64_std": cty.StringVal(g.prefix + base64.StdEncoding.EncodeToString(data)),
		"hex":     cty.StringVal(g.prefix + hex.EncodeToString(data)),
		"dec":     cty.StringVal(g.prefix + new(big.Int).SetBytes(data).String()),
	}, err == nil && len(data) > 0
}

func (identifier) stored(attributes *model.Value) (string, bool) {
	return attributes.Get("id").Text()
}

func (g identifier) arguments() []string { return []string{strconv.Itoa(g.bytes), g.prefix} }

// pet is a random_pet. Its value is the whole name.
type pet struct {
	words             int
	prefix, separator string
}

func parsePet(a *arguments) generator {
	return pet{words: a.length("length", 1, 2), prefix: a.text("prefix", ""), separator: a.text("separator", "-")}
}

func (g pet) draw(d dice) string {
	var words []string
	if g.prefix != "" {
		words = append(words, g.prefix)
	}
	for left := g.words; left > 0; left-- {
		lists := [...]string{animals, adjectives, adverbs}
		words = append(words, pick(d, strings.Fields(lists[min(left, len(lists))-1])))
	}
	return strings.Join(words, g.separator)
}

func (g pet) attributes(value string) (map[string]cty.Value, bool) {
	return map[string]cty.Value{
		"id": cty.StringVal(value), "length": cty.NumberIntVal(int64(g.words)), "separator": cty.StringVal(g.separator),
	}, value != ""
}

func (pet) stored(attributes *model.Value) (string, bool) { return attributes.Get("id").Text() }

func (g pet) arguments() []string { return []string{strconv.Itoa(g.words), g.prefix, g.separator} }

// integer is a random_integer. Its value is the number in decimal.
type integer struct{ min, max int }

func parseInteger(a *arguments) generator {
	a.need("min")
	a.need("max")
	a.seed = a.text("seed", "")
	g := integer{min: a.number("min", 0), max: a.number("max", 0)}
	a.require(g.min <= g.max, "min must not be greater than max.")
	a.require(g.max-g.min+1 > 0, "min and max are too far apart.")
	return g
}

func (g integer) draw(d dice) string { return strconv.Itoa(g.min + d.Intn(g.max-g.min+1)) }

func (integer) attributes(value string) (map[string]cty.Value, bool) {
	n, err := strconv.ParseInt(value, 10, 64)
	return map[string]cty.Value{"id": cty.StringVal(value), "result": cty.NumberIntVal(n)}, err == nil
}

func (integer) stored(attributes *model.Value) (string, bool) {
	return attributes.Get("result").Text()
}

func (g integer) arguments() []string { return []string{strconv.Itoa(g.min), strconv.Itoa(g.max)} }

// shuffle is a random_shuffle. Its value is the positions of the results in
// the input, with hyphens between them.
type shuffle struct {
	input []string
	count int
}

func parseShuffle(a *arguments) generator {
	a.need("input")
	a.seed = a.text("seed", "")
	input := a.list("input")
	return shuffle{input: input, count: a.length("result_count", 0, len(input))}
}

// draw repeats an element only once all have been used.
func (g shuffle) draw(d dice) string {
	var positions []string
	for len(positions) < g.count && len(g.input) > 0 {
		for _, i := range d.Perm(len(g.input)) {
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

// uuid is a random_uuid or random_uuid4. Its value is the UUID.
type uuid struct{}

func (uuid) draw(d dice) string {
	b := drawBytes(d, 16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (uuid) attributes(value string) (map[string]cty.Value, bool) {
	return map[string]cty.Value{"id": cty.StringVal(value), "result": cty.StringVal(value)}, value != ""
}

func (uuid) stored(attributes *model.Value) (string, bool) { return attributes.Get("result").Text() }

func (uuid) arguments() []string { return nil }
