package ui

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway/internal/base/text"
)

// Format is a value of gcloud's --format. The zero Format is the command's own
// default, and prints nothing.
type Format struct {
	name string
	// keys are those of value(...), joined by commas.
	keys string
}

// JSON returns the Format of that name.
func JSON() Format { return Format{name: "json"} }

// YAML returns the Format of that name.
func YAML() Format { return Format{name: "yaml"} }

// ParseFormat reads json, yaml, none, or value(KEY,...) whose keys are dotted
// paths that may end in .basename().
func ParseFormat(format string) (Format, error) {
	format = strings.ReplaceAll(format, " ", "")
	if format == "json" || format == "yaml" || format == "none" {
		return Format{name: format}, nil
	}
	const key = `\w+(?:\.\w+)*(?:\.basename\(\))?`
	projection := regexp.MustCompile(`^(?:value|get)\((` + key + `(?:,` + key + `)*)\)$`)
	if match := projection.FindStringSubmatch(format); match != nil {
		return Format{name: "value", keys: match[1]}, nil
	}
	return Format{}, errors.New("of gcloud's formats, slipway has json, yaml, none and value(KEY,...)")
}

// IsDefault reports whether no format was given.
func (f Format) IsDefault() bool { return f.name == "" }

// Print prints one JSON document, with its keys in order as gcloud does.
func (f Format) Print(w io.Writer, document []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	var out []byte
	var err error
	switch f.name {
	case "json":
		out, err = json.MarshalIndent(value, "", "  ")
		out = append(out, '\n')
	case "yaml":
		out, err = yaml.Marshal(value)
	case "value":
		var cells []string
		for key := range strings.SplitSeq(f.keys, ",") {
			cells = append(cells, projected(value, key))
		}
		out = []byte(strings.Join(cells, "\t") + "\n")
	}
	if err == nil {
		_, err = io.WriteString(w, text.Clean(string(out)))
	}
	return err
}

// projected returns the value at a key in gcloud's spelling.
func projected(value any, key string) string {
	if inner, ok := strings.CutSuffix(key, ".basename()"); ok {
		if whole := projected(value, inner); whole != "" {
			return path.Base(whole)
		}
		return ""
	}
	for name := range strings.SplitSeq(key, ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return text.Line(value)
	case bool:
		if value {
			return "True"
		}
		return "False"
	default:
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
}
