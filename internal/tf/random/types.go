package random

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// parserFor returns what reads the arguments of a resource type, or nil if the type cannot be derived.
func parserFor(resourceType string) func(*arguments) generator {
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

// identifier is a random_id. Its value is the bytes in base64url.
type identifier struct {
	bytes  int
	prefix string
}

func parseIdentifier(a *arguments) generator {
	a.requirePresent("byte_length")
	return identifier{bytes: a.length("byte_length", 1, 1), prefix: a.text("prefix", "")}
}

func drawBytes(choices chooser, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(choices.Intn(256))
	}
	return data
}

func (g identifier) draw(choices chooser) string {
	return base64.RawURLEncoding.EncodeToString(drawBytes(choices, g.bytes))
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

func (g pet) draw(choices chooser) string {
	var words []string
	if g.prefix != "" {
		words = append(words, g.prefix)
	}
	// The last word is an animal, the one before it an adjective, and any others are adverbs.
	lists := [...]string{animals, adjectives, adverbs}
	for left := g.words; left > 0; left-- {
		words = append(words, pick(choices, strings.Fields(lists[min(left, len(lists))-1])))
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
	a.requirePresent("min")
	a.requirePresent("max")
	a.seed = a.text("seed", "")
	g := integer{min: a.number("min", 0), max: a.number("max", 0)}
	a.require(g.min <= g.max, "min must not be greater than max.")
	overflows := g.max-g.min+1 <= 0
	a.require(!overflows, "min and max are too far apart.")
	return g
}

func (g integer) draw(choices chooser) string {
	return strconv.Itoa(g.min + choices.Intn(g.max-g.min+1))
}

func (integer) attributes(value string) (map[string]cty.Value, bool) {
	n, err := strconv.ParseInt(value, 10, 64)
	return map[string]cty.Value{"id": cty.StringVal(value), "result": cty.NumberIntVal(n)}, err == nil
}

func (integer) stored(attributes *model.Value) (string, bool) {
	return attributes.Get("result").Text()
}

func (g integer) arguments() []string { return []string{strconv.Itoa(g.min), strconv.Itoa(g.max)} }

// uuid is a random_uuid or random_uuid4. Its value is the UUID.
type uuid struct{}

func (uuid) draw(choices chooser) string {
	b := drawBytes(choices, 16)
	b[6] = b[6]&0x0f | 0x40 // Version 4.
	b[8] = b[8]&0x3f | 0x80 // The variant of RFC 4122.
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (uuid) attributes(value string) (map[string]cty.Value, bool) {
	return map[string]cty.Value{"id": cty.StringVal(value), "result": cty.StringVal(value)}, value != ""
}

func (uuid) stored(attributes *model.Value) (string, bool) { return attributes.Get("result").Text() }

func (uuid) arguments() []string { return nil }
