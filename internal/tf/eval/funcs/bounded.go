package funcs

import (
	"regexp"
	"strconv"
	"strings"

	"slipway/internal/base/lazy"
	"slipway/internal/tf/model"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v2"
)

// bounded guards a function whose result can be far larger than its arguments.
// estimate gives the result's Size from known, unmarked arguments, none null.
func bounded(f function.Function, estimate func(args []cty.Value) float64) function.Function {
	params, rest := f.Params(), f.VarParam()
	open := func(p *function.Parameter) { p.AllowMarked, p.AllowUnknown, p.AllowDynamicType = true, true, true }
	for i := range params {
		open(&params[i])
	}
	if rest != nil {
		open(rest)
	}
	return raw(func(args []cty.Value) (cty.Value, error) {
		plain := make([]cty.Value, len(args))
		for i, arg := range args {
			if !arg.IsKnown() {
				return f.Call(args)
			}
			plain[i], _ = arg.Unmark()
		}
		if estimate(plain) > model.MaxSize {
			return cty.NilVal, ErrTooLarge
		}
		return f.Call(args)
	}, rest, params...)
}

// count returns the number of elements in v, or 1 if it has no elements.
func count(v cty.Value) float64 {
	if v.IsNull() || !v.CanIterateElements() {
		return 1
	}
	return float64(v.LengthInt())
}

func textSize(s cty.Value) float64 { return float64(len(s.AsString())) / model.BytesPerElement }

var verb = lazy.Regexp(`%[-+# 0]*(\d*)(?:\.(\d*))?(\[)?`)

func formatSize(args []cty.Value) float64 {
	each, times, largest := textSize(args[0]), 1.0, 0.0
	for _, arg := range args[1:] {
		times, largest = max(times, count(arg)), max(largest, float64(model.Size(arg))/max(1, count(arg)))
	}
	for _, match := range verb().FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(match[1], 64)
		precision, _ := strconv.ParseFloat(match[2], 64)
		each += (width + precision) / model.BytesPerElement
		if match[3] != "" {
			each += largest // An argument chosen by number can be repeated.
		}
	}
	return each * times
}

func indentSize(args []cty.Value) float64 {
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces * float64(1+strings.Count(args[1].AsString(), "\n")) / model.BytesPerElement
}

func joinSize(args []cty.Value) float64 { return concatenatedSize(args[1:]) * textSize(args[0]) }

func splitSize(args []cty.Value) float64 {
	return float64(strings.Count(args[1].AsString(), args[0].AsString()))
}

func replaceSize(args []cty.Value) float64 {
	s, old := args[0].AsString(), args[1].AsString()
	pattern, isPattern := slashed(old)
	if !isPattern {
		return float64(strings.Count(s, old)) * textSize(args[2])
	}
	groups := float64(strings.Count(args[2].AsString(), "$")) * textSize(args[0])
	if most := float64(len(s)+1)*textSize(args[2]) + groups; most <= model.MaxSize {
		return most
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return 0
	}
	return float64(len(re.FindAllStringIndex(s, model.MaxSize)))*textSize(args[2]) + groups
}

func jsonSize(args []cty.Value) float64 {
	shape := MeasureJSON([]byte(args[0].AsString()))
	if shape.TooDeep {
		return model.MaxSize + 1
	}
	return float64(shape.Tokens)
}

// yamlSize counts the places at which a value can start. It then tries a parser
// that limits nesting and aliases, as cty's does not.
func yamlSize(args []cty.Value) float64 {
	source := args[0].AsString()
	values := 0
	for _, separator := range []string{"\n", ",", ":", "[", "{", "- "} {
		values += strings.Count(source, separator)
	}
	if values*jsonTokenWeight > model.MaxSize {
		return model.MaxSize + 1
	}
	err := yaml.Unmarshal([]byte(source), new(any))
	if err != nil && (strings.Contains(err.Error(), "max depth") || strings.Contains(err.Error(), "excessive aliasing")) {
		return model.MaxSize + 1
	}
	return 0
}

func csvSize(args []cty.Value) float64 {
	source := args[0].AsString()
	return float64((strings.Count(source, ",") + strings.Count(source, "\n")) * jsonTokenWeight)
}

// matchesSize bounds the result of regexall.
func matchesSize(args []cty.Value) float64 {
	pattern, err := regexp.Compile(args[0].AsString())
	if err != nil {
		return 0
	}
	each := 1 + pattern.NumSubexp()
	return float64(len(pattern.FindAllStringIndex(args[1].AsString(), model.MaxSize/each+1)) * each)
}

// concatenatedSize bounds a result that holds the elements of all the arguments.
func concatenatedSize(args []cty.Value) float64 {
	elements := 0.0
	for _, list := range args {
		elements += count(list)
	}
	return elements
}
