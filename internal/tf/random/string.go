package random

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// characters is a random_string. Its value is the string.
type characters struct {
	length  int
	classes [4]class
}

// class is one kind of character, with its arguments such as upper and min_upper.
type class struct {
	name    string
	members string
	allowed bool
	minimum int
}

func parseCharacters(a *arguments) generator {
	a.requirePresent("length")
	g := characters{length: a.length("length", 1, 1), classes: [...]class{
		{name: "upper", members: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", allowed: true},
		{name: "lower", members: "abcdefghijklmnopqrstuvwxyz", allowed: true},
		{name: "numeric", members: "0123456789", allowed: a.flag("number", true)},
		{name: "special", members: cmp.Or(a.text("override_special", ""), "!@#$%&*()-_=+[]{}<>:?"), allowed: true},
	}}
	required, anyAllowed := 0, false
	for i := range g.classes {
		c := &g.classes[i]
		c.allowed = a.flag(c.name, c.allowed)
		c.minimum = a.length("min_"+c.name, 0, 0)
		required += c.minimum
		anyAllowed = anyAllowed || c.allowed
	}
	a.require(anyAllowed, "At least one of upper, lower, numeric and special must be true.")
	a.require(required <= g.length, "length must be at least the sum of min_upper, min_lower, min_numeric and min_special.")
	return g
}

func (g characters) draw(choices chooser) string {
	var drawn, allowed []rune
	for _, c := range g.classes {
		members := []rune(c.members)
		for range c.minimum {
			drawn = append(drawn, pick(choices, members))
		}
		if c.allowed {
			allowed = append(allowed, members...)
		}
	}
	for len(drawn) < g.length {
		drawn = append(drawn, pick(choices, allowed))
	}
	var mixed strings.Builder
	for _, i := range choices.Perm(len(drawn)) {
		mixed.WriteRune(drawn[i])
	}
	return mixed.String()
}

func (g characters) attributes(value string) (map[string]cty.Value, bool) {
	attributes := map[string]cty.Value{"id": cty.StringVal(value), "result": cty.StringVal(value)}
	for _, c := range g.classes {
		attributes[c.name], attributes["min_"+c.name] = cty.BoolVal(c.allowed), cty.NumberIntVal(int64(c.minimum))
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
		list = append(list, c.members, strconv.FormatBool(c.allowed), strconv.Itoa(c.minimum))
	}
	return list
}
