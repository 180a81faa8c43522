package sim

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// schemaText is what GKE's discovery documents say about requests, a field a
// line. TestSchemaMatchesDiscovery keeps it current.
//
//go:embed schema.txt
var schemaText string

// field describes one field of a message.
type field struct {
	// kind is a scalar's name, a message's name, "enum:A,B", or any of them after "[]" or "map:".
	kind     string
	readOnly bool
}

// schema maps "Message.field" to its description.
type schema map[string]field

var schemas = sync.OnceValues(func() (v1, beta schema) {
	v1, beta = schema{}, schema{}
	for line := range strings.Lines(schemaText) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] == "#" {
			continue
		}
		f := field{kind: words[1], readOnly: slices.Contains(words[2:], "output")}
		beta[words[0]] = f
		if !slices.Contains(words[2:], "beta") {
			v1[words[0]] = f
		}
	}
	return v1, beta
})

// hasField reports whether a message of the v1 API has the field.
func hasField(message, name string) bool {
	v1, _ := schemas()
	_, ok := v1[message+"."+name]
	return ok
}

func isEnum(message, name string) bool {
	v1, _ := schemas()
	return strings.HasPrefix(v1[message+"."+name].kind, "enum:")
}

// checkBody parses a request as Google's front end does. It refuses unknown
// fields and values, drops nulls and output-only fields, spells numbers and
// durations the canonical way, and turns an enum's zero value into "".
func checkBody(body []byte, message string, beta bool) (document, error) {
	doc := document{}
	if len(body) > 0 {
		if err := decode(body, &doc); err != nil || doc == nil {
			return nil, invalid("Invalid JSON payload received. The body is not a JSON object.")
		}
	}
	v1, betaSchema := schemas()
	c := checker{schema: v1}
	if beta {
		c.schema = betaSchema
	}
	c.message(doc, message, "")
	if len(c.problems) > 0 {
		slices.Sort(c.problems)
		refused := invalid("%s", strings.Join(c.problems, "\n"))
		refused.Errors[0].Reason = "invalid"
		return nil, refused
	}
	return doc, nil
}

// checker puts a request in canonical form, in place, and collects what is wrong with it.
type checker struct {
	schema   schema
	problems []string
}

func (c *checker) message(doc document, name, path string) {
	for key, value := range doc {
		f, ok := c.schema[name+"."+key]
		switch {
		case !ok:
			at := ""
			if path != "" {
				at = fmt.Sprintf(" at '%s'", snakeCase(path))
			}
			c.problems = append(c.problems, fmt.Sprintf("Invalid JSON payload received. Unknown name %q%s: Cannot find field.", key, at))
		case value == nil:
			delete(doc, key)
		default:
			doc[key] = c.value(value, f.kind, strings.TrimPrefix(path+"."+key, "."))
			if f.readOnly {
				delete(doc, key)
			}
		}
	}
}

// value returns the canonical form of a value, or notes that it is not of its kind.
func (c *checker) value(value any, kind, path string) any {
	if canonical, ok := c.canonical(value, kind, path); ok {
		return canonical
	}
	label, _, _ := strings.Cut(kind, ":")
	c.problems = append(c.problems, fmt.Sprintf("Invalid value at '%s' (%s), %s", snakeCase(path), label, encode(value)))
	return nil
}

func (c *checker) canonical(value any, kind, path string) (any, bool) {
	if element, isList := strings.CutPrefix(kind, "[]"); isList {
		items, ok := value.([]any)
		for i, item := range items {
			// In a list, an enum's zero value keeps its name.
			if canonical := c.value(item, element, fmt.Sprintf("%s[%d]", path, i)); canonical != "" {
				items[i] = canonical
			}
		}
		return items, ok
	}
	doc := asDocument(value)
	if element, isMap := strings.CutPrefix(kind, "map:"); isMap {
		maps.DeleteFunc(doc, func(_ string, entry any) bool { return entry == nil })
		for key, entry := range doc {
			doc[key] = c.value(entry, element, path+".value")
		}
		return doc, doc != nil
	}
	if isMessage := unicode.IsUpper(rune(kind[0])); isMessage {
		c.message(doc, kind, path)
		return doc, doc != nil
	}
	return scalar(value, kind)
}

// scalar returns the canonical form of value, if it is of the kind.
func scalar(value any, kind string) (any, bool) {
	text, isText := value.(string)
	if number, ok := value.(json.Number); ok {
		text = number.String()
	}
	switch kind {
	case "string":
		return text, isText
	case "boolean":
		_, ok := value.(bool)
		return value, ok
	case "int32":
		n, err := strconv.ParseInt(text, 10, 32)
		return n, err == nil
	case "int64":
		n, err := strconv.ParseInt(text, 10, 64)
		return strconv.FormatInt(n, 10), err == nil
	case "number":
		n, err := json.Number(text).Float64()
		return n, err == nil && json.Valid([]byte(text))
	case "duration":
		seconds, ok := strings.CutSuffix(text, "s")
		d, err := time.ParseDuration(text)
		if !ok || err != nil || strings.ContainsFunc(seconds, unicode.IsLetter) {
			return nil, false
		}
		return protoDuration(d), true
	case "datetime":
		t, err := time.Parse(time.RFC3339, text)
		return timestamp(t), err == nil
	}
	// The first name of an enum is its zero value.
	switch slices.Index(strings.Split(strings.TrimPrefix(kind, "enum:"), ","), text) {
	case -1:
		return nil, false
	case 0:
		return "", true
	}
	return text, true
}

// protoDuration spells d as protocol buffers do: seconds with 0, 3, 6 or 9 decimals.
func protoDuration(d time.Duration) string {
	text := fmt.Sprintf("%d.%09d", d/time.Second, (d % time.Second).Abs())
	for range 3 {
		text = strings.TrimSuffix(text, "000")
	}
	return strings.TrimSuffix(text, ".") + "s"
}

func snakeCase(name string) string {
	var b strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
